"""Greek normalization, shared by training and serving.

A word has three spellings, each coarser than the previous one:

    normalize_form   Ἄγγελός   one canonical encoding of what the edition prints
    fold_form        ἄγγελος   independent of the word's position in a sentence
    get_bare_form    αγγελοσ   the letters only
"""

import re
import unicodedata

from deltos_core.memoization import memoize
from deltos_core.text import nomina_sacra, signs

APOSTROPHE = "\u02bc"
APOSTROPHES = "'\u2019\u02bc\u1fbd\u1fbf\u02be\uff07"
KERAIA = "\u02b9"  # The NFC form of the Greek numeral sign, U+0374.
LOWER_KERAIA = "\u0375"
UNDERDOT = "\u0323"
OVERLINE = "\u0305"
# Character classes for regular expressions.
LETTERS = (
    "\u0370-\u0373\u0376\u0377\u037b-\u037d\u037f\u0386\u0388-\u03e1\u03f0-\u03f5\u03f7-\u03ff"
    "\u1f00-\u1fbc\u1fbe\u1fc2-\u1fcc\u1fd0-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ffc"
    # The symbols that PDFs give for letters: µ, Ω, ∆, ∏, ∑ and the mathematical alphabets.
    "\u00b5\u2126\u2206\u220f\u2211\U0001d6a8-\U0001d7cb"
)
MARKS = "\u0300-\u036f\ufe24-\ufe26"
INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff"
# Breathings and accents typed as separate characters before a capital.
SPACING_MARKS = "\u02bd\u1ffe\u1fcd-\u1fcf\u1fdd-\u1fdf"
HYPHENS = "\\-\u2010\u2011\u00ad"
# Regular expressions.
LINE_NUMBER = r"\(?(?:[IVX]{1,6}\.)?\d++[a-z]?[.):]?"
LINE_TAG = r"<(?!(?:circa|ca?)\b)[A-Za-z0-9][A-Za-z0-9.,:_ -]{0,80} \d[A-Za-z0-9.,:_-]{0,24}>"
"""A line's citation in the Tesserae corpus, such as <hom. il. 1.1>."""
# Plain lists of characters.
VOWELS = "αεηιουω"
NUMBER_SIGNS = KERAIA + "\u0374\u0384\u00b4\u2032\u1ffd\u02ca"
DASHES = "\u2012\u2013\u2212"
HYPHEN_SUBSTITUTES = DASHES + "¬⸗"
HIGH_DOTS = "∙⋅•˙‧⸱"  # Common substitutes for the Greek colon.
OPENING_BRACKETS = "[⟨\u3008\u2329<⟦〚{⌊⌈⸢⸤"
CLOSING_BRACKETS = "]⟩\u3009\u232a>⟧〛}⌋⌉⸣⸥"
EDITORIAL_SIGNS = OPENING_BRACKETS + CLOSING_BRACKETS + "()†|\\/"
LOOKALIKES = dict(zip("ABEZHIKMNOPTYXaikouv", "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧαικουν", strict=True))

_CASED_VOWELS = VOWELS + VOWELS.upper()
_LETTER = re.compile(f"[{LETTERS}]|[A-Za-z][\u0313\u0314\u0342]")
_NORMALIZED_WORD = re.compile(
    "[Α-ΩἈ-ἏἘ-ἝἨ-ἯἸ-ἿὈ-ὍὙὝὨ-ὯῬ]?"
    "[α-ρσ-ωΐά-ΰϊ-ώἀ-ἇἐ-ἕἠ-ἧἰ-ἷὀ-ὅὐ-ὗὠ-ὧὰὲὴὶὸὺὼᾀ-ᾇᾐ-ᾗᾠ-ᾧᾳᾴᾶᾷῃῄῆῇῖῥῦῳῴῶῷ]++"
    f"[ς{APOSTROPHE}]?(?<![ἀἐἠἰὀὐὠ])"
)
_MARK = re.compile(f"[{MARKS}]")
_LINE_BREAK = re.compile(rf"[{HYPHENS}]?\s+\d*")
# Unspaced text divides a word across lines without a hyphen.
_UNMARKED_DIVISION = re.compile(
    rf"(?<=[{LETTERS}{MARKS}\])⟩⟧])[^\S\r\n]*+[\r\n]\s*+(?:{LINE_NUMBER}\s*+)?(?=[{LETTERS}\[(⟨⟦])"
)
_HYPHENATION = re.compile(
    rf"[{HYPHENS}{HYPHEN_SUBSTITUTES}](?:(?<=[\w{MARKS}{re.escape(CLOSING_BRACKETS)})?].)|(?<=\w\[.))"
    rf"([^\w\s]{{0,16}}+)\s++(?:(?:{LINE_TAG}|{LINE_NUMBER})\s*+)?(?=[^\w\s]{{0,16}}+[^\W\d])"
)
_SUPERFLUOUS_LETTERS = re.compile(r"\{[^{}]*\}")
_IGNORED_CHARACTER = re.compile(
    f"[{re.escape(EDITORIAL_SIGNS + signs.WORD_INTERNAL_SIGNS)}{INVISIBLE}"
    f"\\d\u0304\u0306{UNDERDOT}\u02c8\u2010-]"
)
_VARIANT_TABLE = str.maketrans(
    {
        **dict(zip("ϲϹϐϑϕϖϰϱϵϒϴµ\u0302\u0303", "σΣβθφπκρεΥΘμ\u0342\u0342", strict=True)),
        **dict(zip("∆∏∑ɑɛɣɩɸƩ\u0315", "ΔΠΣαεγιφΣ\u0313", strict=True)),
        **dict(zip("АВГЕКМНОПРТФХакопртфх", "ΑΒΓΕΚΜΗΟΠΡΤΦΧακοπρτφχ", strict=True)),  # Cyrillic.
        **dict.fromkeys("\u033f\u035e\ufe24\ufe25\ufe26", OVERLINE),
        **dict.fromkeys(APOSTROPHES, APOSTROPHE),
        **dict.fromkeys(NUMBER_SIGNS, KERAIA),
        **dict.fromkeys("\u02bd\u1ffe", "\u0314"),
    }
)
_MATHEMATICAL_LETTER = re.compile("[\U0001d6a8-\U0001d7cb]")
# A macron is a length mark on a vowel, and an overline on a consonant or on a whole word.
_MACRON_OVERLINE = re.compile("[βγδζθκλμνξπρσςτφχψϛϟϡ]\u0304|^(?:.\u0304){2,}$", re.IGNORECASE)
_HYPODIASTOLE = re.compile("(?<=^[οΟ]\u0314[\u0300\u0301]),τι$|(?<=^[οΟ]),τι$", re.IGNORECASE)
_LATIN_TO_GREEK = str.maketrans(LOOKALIKES)
_LEADING_MARKS = re.compile(f"^{APOSTROPHE}?[{MARKS}]*(?=[{_CASED_VOWELS}Ρρ])")
_MARK_RUN = re.compile(f"[{MARKS}]{{2,}}")
_MARK_ORDER = "\u0313\u0314\u0308\u0300\u0301\u0342"
# A final comma above is a breathing in οὐ and κοὐ, and an apostrophe in δύ̓ and παῤ.
_ONE_SYLLABLE = re.compile(
    f"[κχτθ]?[{_CASED_VOWELS}]{{1,2}}[\u0300\u0301\u0342]?\u0313", re.IGNORECASE
)
_FINAL_SIGMA = re.compile("(?<=.)σ$")
_DOUBLE_ACCENT = re.compile("([\u0301\u0342].*)\u0301")
_ADSCRIPT = re.compile(f"([ηω][\u0313\u0314\u0301\u0342]*)ι(?![{MARKS}])")
# Most words have one accent and no adscript, and so need no Unicode normalization, which is slow.
_UNACCENTED_LETTERS = "αβγδεζηθικλμνξοπρςστυφχψωἀἁἐἑἠἡἰἱὀὁὐὑὠὡϊϋῥᾳῃῳ"
_ACCENTED_LETTERS = "άέήίόύώἄἅἔἕἤἥἴἵὄὅὔὕὤὥᾶῆῖῦῶἆἇἦἧἶἷὖὗὦὧᾴῄῴᾷῇῷ"
_ACUTE_LETTERS = dict(zip("ὰὲὴὶὸὺὼἂἃἒἓἢἣἲἳὂὃὒὓὢὣ", _ACCENTED_LETTERS, strict=False))
_REGULAR_WORD = re.compile(
    f"(?!.*?[ηωήώὴὼῆῶἠ-ἧὠ-ὧ]ι)[{_UNACCENTED_LETTERS}]*+"
    f"(?:[{_ACCENTED_LETTERS}]|([{''.join(_ACUTE_LETTERS)}]))?+[{_UNACCENTED_LETTERS}]*+"
)
_BARE_LETTER_TABLE = {
    ord(letter): ord(unicodedata.normalize("NFD", letter)[0].replace("ς", "σ"))
    for letter in (*_UNACCENTED_LETTERS, *_ACCENTED_LETTERS, *_ACUTE_LETTERS)
}
_QUOTES = dict.fromkeys(["“", "”", "„", "«", "»", "‘", "’", "‹", "›", "'", "``", "''"], '"')
_PUNCTUATION = {**_QUOTES, "–": "—", "―": "—", "--": "—", "…": "...", "?": ";", "!": "."}
_PUNCTUATION |= dict.fromkeys(HIGH_DOTS, "·")
_HOMOGRAPH_SUFFIX = re.compile(r"(.*[^\W\d])#?(\d{1,2})")


def is_greek(text: str) -> bool:
    """Return whether `text` contains a Greek letter."""
    return _LETTER.search(text) is not None


def is_cased_letter(character: str) -> bool:
    """Return whether `character` of a surface is a letter of its form: Greek, or a look-alike."""
    return is_greek(character) or unicodedata.category(character) in ("Ll", "Lu")


def to_nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def to_nfd(text: str) -> str:
    return unicodedata.normalize("NFD", text)


@memoize
def normalize_form(surface: str) -> str:
    """Return a token's form: NFC, one kind of apostrophe, no editorial signs or length marks."""
    if _NORMALIZED_WORD.fullmatch(surface):
        return surface[:-1] + "ς" if surface[-1] == "σ" and len(surface) > 1 else surface
    if not is_greek(surface):
        return to_nfc(join_lines(surface) or surface)
    word = _MATHEMATICAL_LETTER.sub(_to_plain_letter, to_nfd(drop_deleted(surface)))
    word = _LINE_BREAK.sub("", word).translate(_VARIANT_TABLE).translate(_LATIN_TO_GREEK)
    if "\u0304" in word and _MACRON_OVERLINE.search(word):
        word = word.replace("\u0304", OVERLINE)
    word = _attach_leading_marks(_IGNORED_CHARACTER.sub("", word))
    if OVERLINE in word and (expansion := nomina_sacra.get_expansion(_MARK.sub("", word))):
        return expansion
    if "," in word:  # The pronoun ὅ,τι gets the spelling that the conjunction ὅτι seldom has.
        word = _HYPODIASTOLE.sub("ττι", word)
    if word.endswith("\u0313") and not _ONE_SYLLABLE.fullmatch(word):
        word = word[:-1] + APOSTROPHE
    word = _MARK_RUN.sub(_sort_marks, word).replace("ς" + KERAIA, "ϛ" + KERAIA)
    return to_nfc(_FINAL_SIGMA.sub("ς", word.replace("ς", "σ")))


def join_lines(surface: str) -> str:
    """Return `surface` on one line, with single spaces, and without the hyphen that divides it."""
    if surface.isprintable() and " " not in surface:
        return surface
    return " ".join(_UNMARKED_DIVISION.sub("", _HYPHENATION.sub(r"\1", surface)).split())


def drop_deleted(surface: str) -> str:
    """Replace superfluous letters, as in στρατη{τη}γός, with "|", which preserves offsets."""
    if "{" not in surface:
        return surface
    masked = _SUPERFLUOUS_LETTERS.sub(lambda letters: "|" * len(letters[0]), surface)
    return masked if is_greek(masked) else surface


def _to_plain_letter(letter: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", letter[0])


def _sort_marks(run: re.Match[str]) -> str:
    return "".join(sorted(dict.fromkeys(run[0]), key=_MARK_ORDER.find))


def _attach_leading_marks(word: str) -> str:
    """Move a breathing typed before its vowel onto the vowel: ᾿Οδυσσεύς becomes Ὀδυσσεύς."""
    match = _LEADING_MARKS.match(word)
    if match is None or not match[0] or (match[0] == APOSTROPHE and word[1] in "Ρρ"):
        return word
    rest = word[match.end() :]
    if "\u0313" in rest[:3] or "\u0314" in rest[:3]:
        return rest
    vowel_count = 2 if rest[:2].lower() in ("αι", "ει", "οι", "υι", "αυ", "ευ", "ου", "ηυ") else 1
    if vowel_count == 2 and ("\u0308" in rest[2:4] or "\u0301" in match[0]):
        vowel_count = 1
    return rest[:vowel_count] + match[0].replace(APOSTROPHE, "\u0313") + rest[vowel_count:]


@memoize
def get_spellings(form: str) -> tuple[str, str]:
    """Return the folded and the bare spelling of `form`."""
    if match := _REGULAR_WORD.fullmatch(lowercase := form.lower()):
        grave = match[1]
        folded = lowercase.replace(grave, _ACUTE_LETTERS[grave]) if grave else lowercase
        return folded, lowercase.translate(_BARE_LETTER_TABLE)
    return _compute_spellings(form)


def _compute_spellings(form: str) -> tuple[str, str]:
    word = to_nfd(_PUNCTUATION.get(form, form).lower()).replace("\u0300", "\u0301")
    if _ADSCRIPT.search(word):
        word = _ADSCRIPT.sub("\\1\u0345", word)
    if "\u0301" in word[-3:] and _DOUBLE_ACCENT.search(word):
        word = _DOUBLE_ACCENT.sub(r"\1", word)
    return to_nfc(word), _MARK.sub("", word).replace("ς", "σ")


def fold_form(form: str) -> str:
    """Lower-case `form`, with acute for grave, iota subscript, and no accent from an enclitic."""
    return get_spellings(form)[0]


def get_bare_form(form: str) -> str:
    """Lower-case `form`, without diacritics, final sigma, or the iota of ῃ, ῳ, ηι and ωι."""
    return get_spellings(form)[1]


def strip_marks(text: str) -> str:
    """Remove accents, breathings and iota subscripts from `text`."""
    return _MARK.sub("", to_nfd(text))


def split_homograph(lemma: str) -> tuple[str, int | None]:
    """Split a trailing homograph number from `lemma`: δέω2 gives ("δέω", 2)."""
    match = _HOMOGRAPH_SUFFIX.fullmatch(lemma) if lemma[-1:].isdigit() else None
    return (match[1], int(match[2])) if match else (lemma, None)

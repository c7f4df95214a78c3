"""The choice between an indefinite enclitic and its interrogative, such as τις and τίς.

The two have the same letters and often the same tag. The form's accent decides, except for the
acute that an enclitic takes from a following enclitic: εἴ τίς σοι (Smyth 185).
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from deltos_core.document import Alternative, Token
from deltos_core.text import greek

# Each indefinite, its interrogative, and the bare forms that they share.
_PAIRS = (
    ("τις", "τίς", "τισ τι τινοσ τινι τινα τινε τινοιν τινεσ τινων τισι τισιν τινασ τινʼ τισʼ"),
    ("τις", "τίς", "του τω τευ τεο τεω"),
    ("ποτέ", "πότε", "ποτε ποτʼ ποθʼ κοτε"),
    ("ποθεν", "πόθεν", "ποθεν κοθεν"),
    ("που", "ποῦ", "που κου"),
    ("πως", "πῶς", "πωσ κωσ"),
    ("ποι", "ποῖ", "ποι"),
    ("πη", "πῇ", "πη κη"),
)
_PAIR_BY_FORM = {form: pair[:2] for pair in _PAIRS for form in pair[2].split()}
LEMMAS = frozenset(lemma for pair in _PAIRS for lemma in pair[:2])
_ENCLITIC = re.compile(
    "(?:τιν?|τισ|τιν[αεοιω]|τισι|που|πω|ποι|πη|πο[τθ][εʼ]|μ(?:ε|ου|οι|ευ|ιν|ʼ)|σ(?:ε|ου|οι|ευ|ʼ)"
    "|σφ(?:ι|ε|ασ|εων|ισι|εασ|ʼ)|οι|ε|εθεν|νιν|[γτκ][εʼ]|[θχ]ʼ|τοι|περ|νυ|θην|ρα|του|τω"
    "|ειμι|εσ[τθ][ιεʼ]|εσμεν|εισι|εσσι|φη[μσ][ιʼ]|φασι|φαμεν|φατε)[νσ]?"
)
_VOWEL = f"[{greek.VOWELS}]"
_ACCENT = re.compile("[\u0300\u0301\u0342]")
_FINAL_ACUTE = re.compile(f"\u0301[^{greek.VOWELS}{greek.APOSTROPHE}]*$")
_SYLLABLE_BEFORE_ACCENT = re.compile(f"{_VOWEL}[νστθ]{_VOWEL}+[\u0300\u0301\u0342]")
# The probabilities of the indefinite where no accent proves it.
_LIKELY_PROBABILITY, _UNLIKELY_PROBABILITY, _CLAUSE_INITIAL_PROBABILITY = 0.8, 0.2, 0.05


def choose_lemma(tokens: Sequence[Token], index: int, lemma: str) -> tuple[Alternative, ...]:
    """Rank the indefinite and the interrogative for `tokens[index]`.

    Args:
        tokens: A sentence, with tags and relations if they are known.
        index: The token's index.
        lemma: The lemma that its form and tag suggest, which is in `LEMMAS`.

    Returns:
        The ranked lemmas, or an empty tuple if the sentence has no evidence.
    """
    pair = _PAIR_BY_FORM.get(greek.get_bare_form(tokens[index].form))
    if pair is None or lemma not in pair:
        return ()
    probability = _estimate_indefinite_probability(tokens, index)
    if probability is None:
        return ()
    ranking = (Alternative(pair[0], probability), Alternative(pair[1], round(1 - probability, 4)))
    return tuple(a for a in (ranking if probability > 0.5 else ranking[::-1]) if a.probability)


def _estimate_indefinite_probability(tokens: Sequence[Token], index: int) -> float | None:
    form = _decompose_form(tokens[index].form)
    previous = _decompose_form(tokens[index - 1].form) if index else ""
    if not _ACCENT.search(form):
        if any(_ACCENT.search(_decompose_form(t.form)) for t in tokens[max(index - 4, 0) : index]):
            return 1.0
        # In unaccented text, only the position is evidence: an enclitic does not begin a clause.
        return None if greek.is_greek(previous) else _CLAUSE_INITIAL_PROBABILITY
    if "\u0300" in form or _SYLLABLE_BEFORE_ACCENT.search(form):  # τὶς, τινός
        return 1.0
    if "\u0342" in form or _is_paroxytone(form):  # πῶς, τίνος
        return 0.0
    if not greek.get_bare_form(form).startswith(("τι", "ποτ", "ποθ")):  # πώς
        return 1.0
    following = tokens[index + 1] if index + 1 < len(tokens) else None
    if following is None or not is_enclitic(following.form) or not greek.is_greek(previous):
        return 0.0
    if "\u0300" in previous:  # A grave would be an acute before an enclitic.
        return 0.0
    if _FINAL_ACUTE.search(previous):
        return 1.0
    return _LIKELY_PROBABILITY if _has_indefinite_syntax(tokens, index) else _UNLIKELY_PROBABILITY


def _has_indefinite_syntax(tokens: Sequence[Token], index: int) -> bool:
    """Return whether the token follows a subordinator or a word that it agrees with."""
    previous, token, following = tokens[index - 1 : index + 2]
    if greek.get_bare_form(following.form).startswith(("ποτ", "ποθ")):  # τί ποτε, "what ever"
        return False
    if previous.relation == "AuxC" or token.relation == "ATR":
        return True
    previous_tag, tag = previous.xpos or "-" * 9, token.xpos or "-" * 9
    is_question = any(t.form in (";", "?") for t in tokens[index : index + 6])
    return not is_question and previous_tag[0] in "napc" and previous_tag[7] in ("-", tag[7])


def _is_paroxytone(form: str) -> bool:
    return re.search(f"\u0301.*{_VOWEL}", form) is not None


@lru_cache(1 << 10)
def is_enclitic(form: str) -> bool:
    """Return whether `form` is spelled as an enclitic: ἐστί is one, but ἔστι and σοῦ are not."""
    decomposed = _decompose_form(form)
    return (
        _ENCLITIC.fullmatch(greek.get_bare_form(form)) is not None
        and not _is_paroxytone(decomposed)
        and ("\u0342" not in decomposed or decomposed.startswith("τιν"))
    )


def _decompose_form(form: str) -> str:
    return greek.to_nfd(form.lower())

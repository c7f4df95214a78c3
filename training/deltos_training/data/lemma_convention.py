"""One lemma for each word, where the treebanks and GLAUx choose different headwords.

The convention changes only the spelling of a lemma, or the choice among headwords of one word.
docs/models.md describes it. The lists below are model-labelled, from the lemmas that share forms in
the training data.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cache
from itertools import zip_longest
from typing import Self

from deltos_core.corpus import conventions
from deltos_core.document import Sentence
from deltos_core.text import greek
from deltos_services.lemmatizer import accents, enclitics, morphology
from deltos_services.lemmatizer.headwords import Headwords

# Each line has a lemma, and then the other headwords of the same word.
_VARIANT_LINES = """
    λέγω εἶπον εἴπον ἐρῶ
    ὁράω εἶδον
    καθοράω κατοράω
    ἐσθίω φαγεῖν
    δέω δεῖ δέομαι
    ζάω ζῶ ζώω
    ἔθω εἴωθα
    ἔοικα εἰκός
    ἐθέλω θέλω
    αἴρω ἀείρω
    ἀφίστημι ἀφεστήξω
    ἐπέχω ἐπώχατο
    πάσχω πεπόνθα
    ἡσσάομαι ἡττάω
    ἡγέομαι ἁγέομαι
    ἄγω ἄγε
    ἐγώ ἡμεῖς μου μοι με ἐμέ ἐμοί ἐμοῦ
    σύ ὑμεῖς σου σοι σε σοί σέ σοῦ
    σεαυτοῦ σαυτοῦ
    ἑαυτοῦ αὑτοῦ
    ἐκεῖνος κεῖνος
    οὐ οὐκ οὐχ οὔ
    ἤ ἠέ
    που πού
    πως πώς
    πη πῄ πή
    πῇ πῆ
    ποι ποί
    ποθεν ποθέν
    ποτέ ποτε
    τε τέ
    γε γέ
    πέρ περ
    τοι τοί
    ἕνεκα ἕνεκεν εἵνεκα
    οὕτως οὕτω
    εἰκότως ἐοικότως
    μόνος μόνον
    πρῶτος πρῶτον
    πρότερος πρότερον
    ὕστερος ὕστερον
    πότερος πότερον
    πλησίος πλησίον
    ἀντίος ἀντίον
    ἐναντίος ἐναντίον
    μακρός μακράν
    ἀμφότερος ἀμφότεροι
    χίλιοι χίλιος
    ταχύς τάχιστος τάχιστα θάσσων
    ἡδύς ἥδιστος ἥδιστα ἡδίων
    φίλος φίλτατος φίλτερος
    νέος νεώτερος νεώτατος
    πρέσβυς πρεσβύτερος πρεσβύτατος
    ἐχθρός ἔχθιστος ἐχθίων
    μέγας μείζων μέγιστος μεγάλως
    καλός κάλλιστος καλλίων
    κακός κάκιστος κακίων
    αἰσχρός αἴσχιστος αἰσχίων
    ὠκύς ὤκιστος ὤκιστα
    ἐγγύς ἔγγιστος
    ἥκιστος ἥκιστα
    χείρων χερείων
    μικρός σμικρός
    ἥλιος ἠέλιος
    Ἥλιος Ἠέλιος
    Ἅδης ᾍδης Ἅιδης Ἀίδης Ἀΐδης
    νόσος νοῦσος
    ἱερός ἱρός
    ἴσος ἔισος
    πυκνός πυκινός
    φάος φῶς
    δένδρον δένδρεον
    ὀστέον ὀστόν ὀστοῦν
    ἁπλόος ἁπλός ἁπλοῦς
    ἀρήν ἀρνός
    ὀδούς ὀδών
    ὅμοιος ὁμοῖος
    ἐρῆμος ἔρημος
    ἑτοῖμος ἕτοιμος
    τρόπαιον τροπαῖον
    ψῦξις ψύξις
    ἀθρόος ἄθροος ἁθρόος
    ἁδινός ἀδινός
    ὀμίχλη ὁμίχλη
    ᾄδω ᾁδω
    ἅμα ἄμα
    αὐτός αὑτός
    ὁ ὀ
    Ἁθύρ Ἁθυρ Ἀθυρ Ἀθύρ
    Γάϊος Γάιος Γαῗος
"""
VARIANTS = {
    variant: lemma
    for lemma, *variants in map(str.split, _VARIANT_LINES.strip().splitlines())
    for variant in variants
}
# The variants of a simplex verb that also hold for its compounds.
_SIMPLEX_VARIANTS = {"ειδον": "ὁράω", "λιμπανω": "λείπω", "πιτνω": "πίπτω"}
# A stem that belongs to another entry in LSJ: that lemma, a pattern of its bare forms, and the lemmas under
# which some sources list those forms.
_SEPARATE_STEMS = (
    ("ἀμείνων", "αμειν", "ἀγαθός"),
    ("ἀρείων", "αρει[οω]", "ἀγαθός"),
    ("ἄριστος", "[αω]ριστ", "ἀγαθός"),
    ("βελτίων", "βελτι[οω]", "ἀγαθός"),
    ("βέλτιστος", "βελτιστ", "ἀγαθός βελτίων"),
    ("κρείσσων", "κρει?(σσ|ττ)", "ἀγαθός κρατύς"),
    ("κράτιστος", "κ(ρα|αρ)τιστ", "ἀγαθός κρατύς"),
    ("χείρων", "χειρ[οω]|χερει", "κακός"),
    ("χείριστος", "χειριστ", "κακός χείρων"),
    ("ἥσσων", "[ηε](σσ|ττ)", "κακός ἦκα"),
    ("ἥκιστος", "ηκιστ", "κακός ἦκα ἥσσων"),
    ("ἐλάσσων", "ελα(σσ|ττ)", "ἐλαχύς μικρός ὀλίγος"),
    ("ἐλάχιστος", "ελαχιστ", "ἐλαχύς μικρός ὀλίγος"),
    ("μείων", "μει[οω]", "μικρός ὀλίγος"),
    ("πλεῖστος", "πλειστ", "πολύς πλείων"),
    ("πλείων", "πλε(?!ιστ)", "πολύς"),
    ("μᾶλλον", "μαλλον", "μάλα"),
    ("μάλιστα", "μαλισ", "μάλα"),
    ("πρῶτος", "πρ[ωα]τ", "πρότερος"),
    ("λέγω", "ειρη[κμτνσ]|(ερ)?ρ[ηε]θ", "εἴρω ἐρέω ῥέομαι"),
    ("ἴσως", "ισωσ$", "ἴσος"),
    ("ἄλλως", "αλλωσ$", "ἄλλος"),
    ("εἰκότως", "(ε|ε?ο)ικοτωσ$", "ἔοικα"),
    ("ἐπειδή", "επειδη$", "ἐπεί"),
    ("ἐπείπερ", "επειπερ", "ἐπεί"),
    ("καθάπερ", "κα[θτ]απερ", "καθά"),
    ("ὅσπερ", ".+περ$", "ὅς"),
    ("γαῖα", "γαι", "γῆ"),
    ("γῆ", "γ[ηα][νσ]?$", "γαῖα"),
)
# The same for a simplex verb and its compounds: its bare form, a pattern, and the stem's lemma.
_SEPARATE_VERB_STEMS = (
    ("ερχομαι", "(?!.*(?:ρχ|λθ|νθ|λυθ|λευσ|λουθ|λυσ))", "εἶμι"),
    ("σκοπεω", ".*σκε[πψμφ]", "σκέπτομαι"),
)
_SEPARATE_COMPOUND_STEMS = (
    ("λεγω", "(?!.*λ[εο][γξχκλ]).*ειπ", "εἶπον"),
    ("λεγω", "(?!.*λ[εο][γξχκλ]).*(?:ειρη|ρ[ηε]θ|ερ[εωο])", "ἐρέω"),
)
_SPLIT_COMPOUNDS = {"ουδε", "μηδε", "ουτε", "μητε", "ειτε"}  # The treebanks split each in two.
SEPARATE_LEMMAS = frozenset(lemma for lemma, _, _ in _SEPARATE_STEMS)


class LemmaConvention:
    """Maps a source's lemma to the convention's.

    Args:
        variants: The lemma of each variant that was derived from the training data.
        lemmas: The known lemmas, to which a misspelled lemma is corrected.
    """

    def __init__(self, variants: Mapping[str, str], lemmas: Iterable[str] = ()) -> None:
        self._variants = variants
        self._lemmas_by_letters = defaultdict(set)
        for lemma in filter(None, lemmas):
            self._lemmas_by_letters[greek.get_bare_form(lemma)].add(lemma)

    @classmethod
    def from_headwords(cls, headwords: Headwords) -> Self:
        """Return the convention that the lemmatizer with these `headwords` was trained with."""
        lemmas = [headwords[lemma_id] for lemma_id in range(len(headwords))]
        preferred = [lemmas[lemma_id] for lemma_id in headwords.get_preferred_ids()]
        return cls({a: b for a, b in zip(lemmas, preferred, strict=True) if a != b}, lemmas)

    def map_sentence(self, sentence: Sentence) -> Sentence:
        """Copy a treebank's sentence, with the convention's lemmas."""
        tokens = [copy(token) for token in sentence]
        for token, following in zip_longest(tokens, tokens[1:]):
            if token.lemma and greek.is_greek(token.form):
                lemma = conventions.standardize_lemma(token.lemma) or token.lemma
                # Before an enclitic, the indefinite has the interrogative's accent.
                is_proven = not (following and enclitics.is_enclitic(following.form))
                if greek.get_bare_form(lemma) in _SPLIT_COMPOUNDS or (lemma == "τις" and is_proven):
                    lemma = conventions.resolve_shared_headword(lemma, token.form)
                token.lemma = self.map_lemma(lemma, token.form)
        return Sentence(tokens, sentence.metadata)

    def map_lemma(self, lemma: str, form: str) -> str:
        """Return the convention's lemma for a token that a source gives `lemma`."""
        lemma = find_listed_variant(self._correct_spelling(_join_segments(lemma), form))
        lemma = self._variants.get(lemma, lemma)
        for pattern, stem_lemma in _get_stem_rules(lemma):
            if pattern.match(greek.get_bare_form(form)):
                return self._variants.get(stem_lemma, stem_lemma)
        return lemma

    def _correct_spelling(self, lemma: str, form: str) -> str:
        """Replace an unknown lemma with the only known one that has its letters: πάτηρ, ζέυς."""
        known = self._lemmas_by_letters.get(greek.get_bare_form(lemma), ())
        if not known or lemma in known or lemma in VARIANTS:
            return lemma
        same_case = [word for word in known if word[0].isupper() == form[0].isupper()]
        matches = {self._variants.get(word, word) for word in same_case or known}
        return matches.pop() if len(matches) == 1 else lemma


@cache
def find_listed_variant(lemma: str) -> str:
    """Return the lemma that the lists in this module prefer to `lemma`, or else `lemma`."""
    if lemma.endswith(("ον", "νω")):
        for preverbs, stem in morphology.iter_preverb_splits(greek.get_bare_form(lemma)):
            if stem in _SIMPLEX_VARIANTS:
                return morphology.build_compound(preverbs, _SIMPLEX_VARIANTS[stem])
    return VARIANTS.get(lemma, lemma)


@cache
def _get_stem_rules(lemma: str) -> list[tuple[re.Pattern[str], str]]:
    rules = [
        (pattern, headword)
        for headword, pattern, lemmas in _SEPARATE_STEMS
        if lemma in lemmas.split()
    ]
    letters = greek.get_bare_form(lemma)
    if letters.endswith(("ερχομαι", "σκοπεω", "λεγω")):
        splits = {stem: preverbs for preverbs, stem in morphology.iter_preverb_splits(letters)}
        rules += [
            (pattern, headword)
            for stem, pattern, headword in _SEPARATE_VERB_STEMS
            if stem == letters
        ]
        rules += [
            (pattern, _build_compound(splits[stem], headword))
            for stem, pattern, headword in _SEPARATE_VERB_STEMS + _SEPARATE_COMPOUND_STEMS
            if stem in splits
        ]
    return [(re.compile(pattern), headword) for pattern, headword in rules]


def _join_segments(lemma: str) -> str:
    """Join a compound that is written as preverbs and a simplex: κατά-ἀντάω gives καταντάω."""
    *segments, simplex = lemma.split("-")
    preverbs = tuple(
        morphology.PREVERB_BY_SPELLING.get(greek.get_bare_form(s), "") for s in segments
    )
    return _build_compound(preverbs, simplex) if simplex and preverbs and all(preverbs) else lemma


def _build_compound(preverbs: tuple[str, ...], simplex: str) -> str:
    compound = morphology.build_compound(preverbs, simplex)
    if greek.get_bare_form(simplex) != "ειμι":
        return compound
    # The accent of a disyllable in -μι recedes to the preverb: ἄπειμι.
    letters = greek.get_bare_form(compound)
    return accents.add_diacritics(letters, 0, "\u0301", rough=False)

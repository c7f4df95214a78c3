"""Detection of capitals that open a sentence, a verse, a quotation or a speech, and mark no name."""

import re
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from deltos_core.document import Document, Token
from deltos_core.text import greek
from deltos_services.lexical_rules import vocabulary

_LINE_INITIAL = re.compile(f"^[^\n{greek.LETTERS}]*+([{greek.LETTERS}])", re.MULTILINE)
_VERBS_OF_SAYING = {
    *("λέγω", "εἶπον", "ἐρῶ", "φημί", "φάσκω", "ἠμί", "λαλέω", "ἀποκρίνω", "ἀποκρίνομαι", "βοάω"),
    *("ἀναβοάω", "κράζω", "ἀνακράζω", "κραυγάζω", "φωνέω", "ἐρωτάω", "ἐπερωτάω", "ἔρομαι", "γράφω"),
    *("προσεῖπον", "ἐπιλέγω", "εὔχομαι", "προσεύχομαι", "κηρύσσω", "ἀμείβω", "ὑπολαμβάνω"),
}
_MAX_ADDRESSEE_TOKENS = 8  # Between a verb of saying and its speech.
# The share of names among a form's analyses below which a capital is ignored: where the edition
# capitalizes every word, and where it capitalizes only some.
_MAX_NAME_SHARE_IF_REGULAR = 0.12
_MAX_NAME_SHARE = 0.06
_MIN_WORD_WEIGHT = 3
_PREFIX_LENGTH = 2  # Forms of one word share at least this many letters.
# Thresholds for the headwords that the ending rules derive from an unknown form.
_MIN_WORD_PROBABILITY, _MIN_NAME_PROBABILITY = 0.3, 0.05
# Personal endings that no name has.
_VERB_ENDING = re.compile(
    "..(θητ[ιεω]|ηθι|τωσαν|σθωσαν|[αεηω]σθε|[αε]σθω|μεθα|[οωη]μαι|[οω]νται|[αεοω]μεν|[σξψ]ατε"
    "|[ηω]σο|θησαν|[αο]ντο|[σξψ]ατο|σθαι|θηναι)$"
)


Position = tuple[list[Token], int]
"""The tokens of a sentence, and an index into them."""


class _Word(NamedTuple):
    """What the vocabulary has for a capitalized form."""

    lemma: str
    """The most probable lower-case lemma."""
    name_share: float
    is_declined: bool
    """Whether the form can have a case, as a name does."""
    is_certain: bool
    """Whether the lower-case word is probable enough to outweigh an occasional capital."""
    is_nominative: bool = False


class CapitalDetector:
    """Decides which capitals of `document` are due to their position alone."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def find_positional_capitals(self, capitals: list[Position]) -> list[Token]:
        """Return those of the capitalized tokens that the models should read in lower case."""
        candidates, inner_forms = [], defaultdict(set)
        for tokens, index in capitals:
            form = tokens[index].form
            if _is_name(form):
                continue
            is_regular = self._classify_position(tokens, index)
            if is_regular is None:
                inner_forms[greek.get_bare_form(form)[:_PREFIX_LENGTH]].add(form)
            elif (word := _look_up_word(form)) and _is_common_word(word, is_regular):
                candidates.append((tokens[index], word))

        @cache
        def get_inner_lemmas(prefix: str) -> set[str]:
            return {word.lemma for word in map(_look_up_word, inner_forms[prefix]) if word}

        # A word that is capitalized where nothing opens is a name in this document.
        return [
            token
            for token, word in candidates
            if not word.is_declined
            or word.lemma not in get_inner_lemmas(greek.get_bare_form(token.form)[:_PREFIX_LENGTH])
        ]

    def _classify_position(self, tokens: list[Token], index: int) -> bool | None:
        """Return whether every word is capitalized in this position, or None if it opens nothing."""
        if not any(greek.is_greek(tokens[i].form) for i in range(index - 1, -1, -1)):
            return self._capitalizes_sentences
        previous, document = tokens[index - 1], self._document
        gap = document.text[previous.end - document.offset : tokens[index].start - document.offset]
        if ("\n" in gap or previous.form.isdigit()) and self._capitalizes_lines:
            return True
        if not greek.is_greek(previous.form) and previous.form != ",":
            return False
        if _get_tag(previous.form)[0] in "lr":
            return None
        # A word that can be no name, such as a finite verb, needs no other sign of an opening.
        word = _look_up_inflection(tokens[index].form)
        if word and not (word.is_declined or word.name_share):
            return False
        return (
            False
            if _follows_verb_of_saying(tokens, index, bool(word and word.is_nominative))
            else None
        )

    @cached_property
    def _capitalizes_sentences(self) -> bool:
        first_words = (
            next((token.form for token in sentence.tokens if token.form[0].isalpha()), "")
            for sentence in self._document.sentences
        )
        return _is_mostly_upper(
            [word[0] for word in first_words if word and not word[1:].isupper()]
        )

    @cached_property
    def _capitalizes_lines(self) -> bool:
        return _is_mostly_upper(_LINE_INITIAL.findall(self._document.text))


def is_capitalized(form: str) -> bool:
    """Return whether `form` is a Greek word whose first letter, and no other, is a capital."""
    rest = form[1:]
    if form[0] == form[0].lower() or rest != rest.lower() or not greek.is_greek(form):
        return False
    return rest.islower() or not vocabulary.is_unmarked(form) or rest == greek.APOSTROPHE


def _is_mostly_upper(letters: list[str]) -> bool:
    return sum(letter != letter.lower() for letter in letters) > 0.7 * len(letters)


def _is_common_word(word: _Word, is_regular: bool) -> bool:
    if is_regular:
        return word.name_share < _MAX_NAME_SHARE_IF_REGULAR
    return word.name_share < _MAX_NAME_SHARE and (word.is_certain or not word.is_declined)


def _follows_verb_of_saying(tokens: list[Token], index: int, is_nominative: bool) -> bool:
    end = index - (tokens[index - 1].form == ",")
    for verb_index in range(end - 1, max(end - _MAX_ADDRESSEE_TOKENS - 2, -1), -1):
        form = tokens[verb_index].form
        if not greek.is_greek(form):
            break
        for lemma, tag, _ in vocabulary.get_analyses(form)[:1]:
            # λέγεται introduces a name, and a nominative right after a finite verb is its subject.
            if lemma in _VERBS_OF_SAYING and not (lemma == "λέγω" and tag[5:6] != "a"):
                return not (is_nominative and verb_index == index - 1 and tag[4:5] != "p")
    return False


def _get_tag(form: str) -> str:
    analyses = vocabulary.get_analyses(form)
    return (analyses[0].tag if analyses else "") or "-"


@lru_cache(1 << 14)
def _is_name(form: str) -> bool:
    """Return whether the lexicon has `form`, and only as a name."""
    analyses = vocabulary.get_analyses(form)
    return sum(analysis.weight for analysis in analyses) >= _MIN_WORD_WEIGHT and not any(
        analysis.lemma.islower() for analysis in analyses
    )


def _look_up_word(form: str) -> _Word | None:
    """Return the lower-case word that `form` may be, or None if there is none."""
    return _look_up_inflection(form) or _derive_word(form)


@lru_cache(1 << 14)
def _look_up_inflection(form: str) -> _Word | None:
    """Return the word that the lexicon or a personal ending shows `form` to be."""
    analyses = vocabulary.get_analyses(form)
    words = [analysis for analysis in analyses if analysis.lemma.islower()]
    total_weight = sum(analysis.weight for analysis in analyses)
    if words:
        lemma, tag, _ = words[0]
        name_share = 1 - sum(analysis.weight for analysis in words) / total_weight
        is_declined = tag[:1] in ("n", "a", "x", "") or tag[4] == "p"
        is_nominative = re.match("..s...[mfc]n", tag) is not None
        return _Word(
            lemma, name_share, is_declined, total_weight >= _MIN_WORD_WEIGHT, is_nominative
        )
    if _VERB_ENDING.search(greek.get_bare_form(form)):
        return _Word("", 0.0, is_declined=False, is_certain=True)
    return None


def _derive_word(form: str) -> _Word | None:
    derivations = vocabulary.derive_headwords(form)
    if (
        not derivations
        or derivations[0].probability < _MIN_WORD_PROBABILITY
        or any(p >= _MIN_NAME_PROBABILITY and not lemma.islower() for lemma, p in derivations)
    ):
        return None
    # Most Greek names are also possible adjectives, so only a derived verb outweighs a capital.
    is_verb = vocabulary.is_verb(derivations[0].lemma)
    return _Word(derivations[0].lemma, 0.0, is_declined=True, is_certain=is_verb)

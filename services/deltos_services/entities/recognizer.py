"""Selection of the tokens that are names."""

import re
from collections.abc import Sequence
from functools import lru_cache

from deltos_core.document import Sentence, Token
from deltos_core.text import greek
from deltos_services.entities import classifier, table

# Capitalized out of reverence, or as constellations.
_COMMON_NOUNS = frozenset(
    greek.get_bare_form(lemma)
    for lemma in (
        *("θεός", "κύριος", "υἱός", "πατήρ", "πνεῦμα", "λόγος", "σωτήρ", "δεσπότης", "ἐκκλησία"),
        *("εὐαγγέλιον", "γραφή", "ἀπόστολος", "ὕψιστος", "κριός", "δίδυμοι", "καρκίνος", "ζυγόν"),
        *("ζυγός", "σκορπίος", "τοξότης", "αἰγόκερως", "ὑδροχόος", "ἰχθύς", "παρθένος"),
    )
)
_LOCATIVE_ENDING = re.compile("(?:θεν?|δε|ζε|σιν?|οι|θι)$")
_MIN_KNOWN_COUNT = 3
_MIN_UNCASED_LETTERS = 4
_MIN_UNCASED_COUNT = 20


def mark_entities(sentences: Sequence[Sentence]) -> None:
    """Set `entity` and `pleiades_id` on each token of one chunk, in place.

    The tokens have their tags, heads and lemmas, and no capital that is due to position alone.
    """
    forms = {token.form for sentence in sentences for token in sentence.tokens}
    is_cased = any(form[0].isupper() and form[1:].islower() for form in forms)
    for sentence in sentences:
        tokens = sentence.tokens
        for index, token in enumerate(tokens):
            token.entity = token.pleiades_id = None
            if token.form.islower() and (is_cased or (token.lemma or "").islower()):
                continue
            if token.surface and not token.is_speaker_label:
                _mark_token(token, tokens, index)


def _mark_token(token: Token, tokens: list[Token], index: int) -> None:
    part_of_speech = (token.xpos or "-")[0]
    if not (lemma := _get_name_lemma(token.form, token.lemma or token.form, part_of_speech)):
        return
    if part_of_speech == "d" and _LOCATIVE_ENDING.search(greek.get_bare_form(token.form)):
        token.entity = "LOC"  # Ἀθήνησι, Τροίηθεν.
    elif part_of_speech != "d" or _count_occurrences(lemma):
        token.entity = classifier.classify_name(tokens, index, lemma)
    if token.entity == "LOC" and (entry := table.get_entry(greek.get_bare_form(lemma))):
        token.pleiades_id = entry.pleiades_id


@lru_cache(1 << 14)
def _get_name_lemma(form: str, lemma: str, part_of_speech: str) -> str | None:
    """Return the lemma to look up, or None if the token is not a name."""
    if not greek.is_greek(form) or len(form) < 2 or part_of_speech in "ulgcr":
        return None
    if greek.get_bare_form(lemma) in _COMMON_NOUNS:
        return None
    has_name_lemma = not lemma.islower() and not lemma.isupper()
    if form.islower():
        return lemma if has_name_lemma and _count_occurrences(lemma) >= _MIN_UNCASED_COUNT else None
    if form.isupper():  # A heading or an inscription, or the points of a figure.
        return lemma if has_name_lemma and len(form) >= _MIN_UNCASED_LETTERS else None
    if has_name_lemma:
        return lemma if part_of_speech != "v" or _count_occurrences(lemma) else None
    # A personification, or a name that the lemmatizer took for a word.
    spellings = (lemma, form) if part_of_speech in "nax" else (form,)
    known = (spelling for spelling in spellings if _count_occurrences(spelling) >= _MIN_KNOWN_COUNT)
    return next(known, None)


def _count_occurrences(lemma: str) -> int:
    entry = table.get_entry(greek.get_bare_form(lemma))
    return sum(entry.counts) if entry else 0

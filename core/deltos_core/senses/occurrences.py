"""Snippet extraction from one document, for disambiguation."""

from deltos_core.corpus.dates import compute_middle_year, parse_date
from deltos_core.document import Document
from deltos_core.senses import centuries
from deltos_core.senses.fit import SenseFit, Usage
from deltos_core.senses.snippets import (
    DEFAULT_WINDOW,
    Snippets,
    check_snippet_limits,
    get_lemma_key,
)
from deltos_core.text import greek


def make_query(
    document: Document, fit: SenseFit, date: int | None, genre: str | None
) -> tuple[Snippets, list[Usage]]:
    """Return the occurrences of the lemma of `fit`, with the text's year `date` and its `genre`.

    Raises:
        InputError: `date` is invalid, or `genre` is not one of the fit's.
    """
    snippets, usages = find_occurrences(document, fit.lemma, fit.settings.window or DEFAULT_WINDOW)
    snippets.genres = [genre or ""] * len(usages)
    if genre:
        fit.get_genre_index(genre)  # Reject an unknown genre even if there are no usages.
    if date is not None:
        century = centuries.get_century(compute_middle_year(parse_date(str(date))))
        snippets.times, snippets.epoch = [century] * len(usages), 0
    return snippets, usages


def find_occurrences(document: Document, lemma: str, window: int) -> tuple[Snippets, list[Usage]]:
    """Return a snippet and a `Usage` with empty probabilities for each occurrence of `lemma`.

    A token without a lemma uses its form as the lemma.
    """
    words = [
        token
        for token in document.tokens
        if token.surface and not token.is_speaker_label and get_lemma_key(token.lemma or token.form)
    ]
    keys = [get_lemma_key(token.lemma or token.form) for token in words]
    target_key = get_lemma_key(lemma)
    target_keys = {target_key, greek.strip_marks(target_key)}
    spans = [
        (max(index - window, 0), index, index + window + 1)
        for index, key in enumerate(keys)
        if key in target_keys
    ]
    check_snippet_limits(lemma, len(spans), window)
    contexts = ((keys[start:index], keys[index + 1 : end]) for start, index, end in spans)
    usages = []
    for start, index, end in spans:
        text_start = words[start].start - document.offset
        text_end = words[min(end, len(words)) - 1].end - document.offset
        context = " ".join(document.text[text_start:text_end].split())
        usages.append(Usage(words[index].start, words[index].end, context, []))
    return Snippets.from_contexts(lemma, contexts, [], [""] * len(spans)), usages

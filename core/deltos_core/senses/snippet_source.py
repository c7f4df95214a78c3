"""Snippets with their provenance, which stays on the client and is attached to the fit there."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from deltos_core.formats.table import MISSING_VALUES
from deltos_core.senses.fit import Quotation, SenseFit
from deltos_core.senses.snippets import Snippets, get_lemma_key

_PASSAGES_PER_SENSE = 5
_PROBABILITY_CAP = 0.9  # Above it, passages are ranked by their count of typical words.


class SnippetSource(NamedTuple):
    snippets: Snippets
    ids: Sequence[str]
    authors: Sequence[str | None]
    """A key that identifies each snippet's author. None if the snippet has no text to quote."""
    quote_snippets: Callable[[list[int]], list[tuple[str, str]]]
    """Returns the text and citation of each snippet index."""
    context_digests: Sequence[str] = ()
    """Set for a snippet table, because two tables may use the same ids."""

    def attach_to_fit(self, fit: SenseFit) -> None:
        """Add the snippet ids, example passages and extraction warnings to `fit`, in place."""
        candidates: list[list[int]] = [[] for _ in fit.senses]
        for index, (snippet, snippet_id) in enumerate(zip(fit.snippets, self.ids, strict=True)):
            snippet.id = snippet_id
            if self.context_digests:
                snippet.context_digest = self.context_digests[index]
            if self.authors[index] is not None:
                candidates[snippet.probabilities.index(max(snippet.probabilities))].append(index)
        selected = [
            (sense, index)
            for sense, indices in enumerate(candidates)
            for index in self._select_passages(fit, sense, indices)
        ]
        quotations = self.quote_snippets([index for _, index in selected])
        for (sense, index), quotation in zip(selected, quotations, strict=True):
            probability = fit.snippets[index].probabilities[sense]
            fit.senses[sense].passages.append(Quotation(self.ids[index], *quotation, probability))
        fit.warnings[:0] = self.snippets.warnings

    def _select_passages(self, fit: SenseFit, sense: int, indices: list[int]) -> list[int]:
        """Select the `indices` with the most typical words of `sense`, preferring distinct authors."""
        typical_keys = {get_lemma_key(word.lemma) for word in fit.senses[sense].words}
        typical_ids = {
            word_id
            for word_id, word in enumerate(self.snippets.words)
            if get_lemma_key(word) in typical_keys
        }
        width = 2 * self.snippets.window

        def score_snippet(index: int) -> tuple[float, int]:
            context = self.snippets.contexts[index * width : (index + 1) * width]
            probability = fit.snippets[index].probabilities[sense]
            return min(probability, _PROBABILITY_CAP), len(typical_ids.intersection(context))

        ranked = sorted(indices, key=score_snippet, reverse=True)
        best_by_author: dict[str | None, int] = {}
        for index in ranked[: len(ranked) // 2 + 1]:
            best_by_author.setdefault(self.authors[index], index)
        selected = dict.fromkeys([*best_by_author.values(), *ranked[:_PASSAGES_PER_SENSE]])
        return list(selected)[:_PASSAGES_PER_SENSE]


def unify_spellings(values: Sequence[str]) -> list[str]:
    """Replace values that differ only in case or a final full stop by their most frequent spelling.

    A missing value becomes the empty string.
    """
    spellings_by_key: dict[str, str] = {}
    replacements = dict.fromkeys(MISSING_VALUES, "")
    for value, _ in Counter(values).most_common():
        if value not in MISSING_VALUES:
            key = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
            replacements[value] = spellings_by_key.setdefault(key, value)
    return [replacements[value] for value in values]

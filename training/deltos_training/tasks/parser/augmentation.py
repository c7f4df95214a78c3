"""Data augmentation for the parser: token omission, accent removal and capitalization."""

import numpy as np
from numpy.typing import NDArray

from deltos_core.document import Token
from deltos_core.text import greek, tagset
from deltos_services.inference.lexicon import Indices
from deltos_training.data import spellings, trees
from deltos_training.data.corpus import RELATIONS, Corpus

# The probability of omitting: nothing; ellipsis nodes; those and punctuation; those and the final
# stop.
_OMISSION_PROBABILITIES = (0.69, 0.23, 0.05, 0.03)
_RESPELLING_PROBABILITIES = (0.05, 0.04)  # Unaccented, and in capitals.
_CAPITALIZATION_PROBABILITY = 0.05


class SentenceAugmenter:
    """Omissions are sampled first, so that sentences can be bucketed by their resulting length."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, tags = corpus, np.array(corpus.tags)
        is_ellipsis = (tags == tagset.ELLIPSIS_TAG)[corpus.tag]
        is_punctuation = (tags == tagset.PUNCTUATION_TAG)[corpus.tag]
        is_final_stop = corpus.relation == RELATIONS.index("AuxK")
        self._omission_masks = np.stack(
            [
                np.zeros_like(is_ellipsis),
                is_ellipsis,
                is_ellipsis | is_punctuation,
                is_ellipsis | is_final_stop,
            ]
        )
        omitted_counts = np.add.reduceat(self._omission_masks, corpus.start, 1, np.int16)
        self._lengths: NDArray[np.int16] = corpus.length - omitted_counts

    def sample_omissions(
        self, sentence_indices: Indices, rng: np.random.Generator
    ) -> tuple[Indices, list[int]]:
        """Return an omission type for each sentence, and the resulting lengths."""
        omissions = rng.choice(
            len(_OMISSION_PROBABILITIES), len(sentence_indices), p=_OMISSION_PROBABILITIES
        )
        omissions[self._lengths[omissions, sentence_indices] == 0] = 0
        return omissions, self._lengths[omissions, sentence_indices].tolist()

    def augment_tokens(
        self, sentence_index: int, omission: int, rng: np.random.Generator
    ) -> list[Token]:
        tokens, start = self._corpus.get_tokens(sentence_index), self._corpus.start[sentence_index]
        if self._lengths[omission, sentence_index] < len(tokens):
            mask = self._omission_masks[omission, start : start + len(tokens)]
            tokens = trees.remove_nodes(tokens, mask.tolist())
        sample = rng.random()
        if sample < sum(_RESPELLING_PROBABILITIES):
            for token in tokens:
                token.form = spellings.respell_form(token.form, sample, _RESPELLING_PROBABILITIES)
        elif sample > 1 - _CAPITALIZATION_PROBABILITY:
            tokens[0].form = greek.to_nfc(tokens[0].form.capitalize())
        return tokens

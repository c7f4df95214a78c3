"""The subword tokenizer of the pretrained models."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from deltos_services.inference import padding

if TYPE_CHECKING:
    from tokenizers import Tokenizer

UNKNOWN, START, END = range(3)


@dataclass
class SubwordTokenizer:
    """A Hugging Face tokenizer, restricted to the pruned vocabulary `kept_ids`."""

    FILES = ("tokenizer.json", "subwords.json")

    tokenizer: Tokenizer
    kept_ids: list[int]
    """The tokenizer's id for each embedding row. The first rows are UNKNOWN, START and END."""
    window: int
    """The maximum number of subword tokens in one input sequence."""

    @classmethod
    def load(cls, directory: Path) -> Self:
        from tokenizers import Tokenizer

        tokenizer_json, settings_json = (
            (directory / name).read_text("utf-8") for name in cls.FILES
        )
        settings = json.loads(settings_json)
        return cls(Tokenizer.from_str(tokenizer_json), settings["kept"], settings["window"])

    def save(self, directory: Path) -> None:
        self.tokenizer.save(str(directory / self.FILES[0]), pretty=False)
        (directory / self.FILES[1]).write_text(
            json.dumps({"kept": self.kept_ids, "window": self.window})
        )

    @cached_property
    def _row_by_id(self) -> dict[int, int]:
        return {token_id: row for row, token_id in enumerate(self.kept_ids)}

    def encode_word(self, word: str) -> list[int]:
        """Return at least one embedding row. A word longer than `window` is truncated in the middle."""
        token_ids = self.tokenizer.encode(" " + word, add_special_tokens=False).ids
        rows = [self._row_by_id.get(token_id, UNKNOWN) for token_id in token_ids] or [UNKNOWN]
        half = self.window // 2 - 1
        return rows[:half] + rows[half:][-half:]

    def decode_ids(self, rows: Sequence[int]) -> str:
        text: str = self.tokenizer.decode([self.kept_ids[row] for row in rows])
        return "".join(text.split())

    def iter_inputs(
        self, forms: Sequence[str], batches: Sequence[padding.PaddedBatch]
    ) -> Iterator[dict[str, NDArray[Any]]]:
        """Yield the parser's ONNX inputs for each batch of indices into `forms`.

        A sentence that is longer than `window` is split into several windows.
        """
        encoded_forms = list(map(self.encode_word, forms))
        for indices, lengths in batches:
            windows: list[list[int]] = []
            # Each word's window index, first subword and last subword.
            spans = np.zeros((3, *indices.shape), np.int64)
            for sentence, length in enumerate(lengths.tolist()):
                for position, form_index in enumerate(indices[:length, sentence].tolist()):
                    if (
                        not position
                        or len(windows[-1]) + len(encoded_forms[form_index]) >= self.window
                    ):
                        windows.append([START])
                    first = len(windows[-1])
                    windows[-1] += encoded_forms[form_index]
                    spans[:, position, sentence] = len(windows) - 1, first, len(windows[-1]) - 1
            subwords, sizes = pad_sequences([[*window, END] for window in windows])
            firsts, lasts = spans[0] * subwords.shape[1] + spans[1:]
            yield {  # The keys are ONNX input names stored in the artifact.
                "pieces": subwords,
                "sizes": sizes,
                "firsts": firsts,
                "lasts": lasts,
                "lengths": lengths,
            }


def pad_sequences(
    sequences: Sequence[Sequence[int]],
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the padded ids [sequences, subwords], and each sequence's length."""
    subwords, sizes = padding.pad_batch(sequences)
    return np.ascontiguousarray(subwords.T, np.int32), sizes

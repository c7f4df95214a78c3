"""Loading of a pretrained checkpoint, with its vocabulary pruned to what Greek needs."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import AddedToken, Tokenizer
from torch import Tensor

from deltos_core.artifact import Dataset
from deltos_core.errors import ModelError
from deltos_core.text import greek, tagset
from deltos_services.inference.subword_tokenizer import SubwordTokenizer
from deltos_training.data import spellings
from deltos_training.data.corpus import Corpus
from deltos_training.run_identity import compute_files_digest

ENCODER_TYPES = ("bert", "electra", "roberta", "xlm-roberta")
SEQ2SEQ_TYPES = ("mt5", "t5")
MASKED_SCORE = -1e9
_MAX_WINDOW_SUBWORDS = 512


class Checkpoint(NamedTuple):
    model: Any
    tokenizer: SubwordTokenizer
    original_vocabulary_size: int
    credit: Dataset

    def select_embedding_rows(self, matrix: Tensor) -> Tensor:
        """Return the rows of `matrix` for the pruned vocabulary.

        An added token's row is sampled with the mean and standard deviation of the other rows.
        """
        kept_ids = torch.tensor(self.tokenizer.kept_ids)
        is_original = kept_ids < self.original_vocabulary_size
        rows = matrix.detach()[kept_ids.clamp(max=self.original_vocabulary_size - 1)]
        std, mean = torch.std_mean(rows[is_original], 0)
        return torch.where(is_original[:, None], rows, mean + std * torch.randn_like(rows))


def make_attention_mask(lengths: Tensor, padded_length: int) -> Tensor:
    """Return an additive attention mask for the padding. [N] -> [N, 1, 1, padded_length]"""
    positions = torch.arange(padded_length, device=lengths.device)
    return (positions >= lengths[:, None, None, None]).float() * MASKED_SCORE


def identify_checkpoint(name: str) -> str:
    """Return the digest of a local checkpoint's files, or else its Hugging Face `name`."""
    if name and (directory := Path(name)).is_dir():
        return compute_files_digest(directory, directory.iterdir())
    return name


def load_checkpoint(
    name: str, model_types: tuple[str, ...], corpus: Corpus, layer_count: int | None
) -> Checkpoint:
    """Load the first `layer_count` layers of the Hugging Face model or directory `name`.

    Raises:
        ModelError: The checkpoint cannot be loaded, or its type is not in `model_types`.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    is_seq2seq = model_types == SEQ2SEQ_TYPES
    try:
        config = transformers.AutoConfig.from_pretrained(name)
        if config.model_type not in model_types:
            raise ModelError(
                f"{name} has model type {config.model_type}: "
                f"use a checkpoint of type {' or '.join(model_types)}"
            )
        for field in ("num_hidden_layers", "num_decoder_layers"):
            if layer_count and hasattr(config, field):
                setattr(config, field, min(layer_count, getattr(config, field)))
        model_class = transformers.AutoModelForSeq2SeqLM if is_seq2seq else transformers.AutoModel
        model = model_class.from_pretrained(
            name, config=config, attn_implementation="eager", dtype=torch.float32
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"cannot load {name} ({str(error).splitlines()[0]}): pass the name of a Hugging Face "
            "model, or a checkpoint directory"
        ) from None
    start_id, end_id = (
        (tokenizer.pad_token_id, tokenizer.eos_token_id)
        if is_seq2seq
        else (tokenizer.cls_token_id, tokenizer.sep_token_id)
    )
    original_vocabulary_size = len(tokenizer)
    special_ids = [tokenizer.unk_token_id, start_id, end_id]
    kept_ids = _adapt_vocabulary(tokenizer.backend_tokenizer, special_ids, corpus)
    position_count = getattr(config, "max_position_embeddings", _MAX_WINDOW_SUBWORDS)
    window_length = min(position_count - 2, _MAX_WINDOW_SUBWORDS)  # RoBERTa's positions start at 2.
    credit = Dataset(
        name=Path(name).resolve().name if Path(name).is_dir() else name,
        licence="that of the checkpoint",
    )
    subword_tokenizer = SubwordTokenizer(tokenizer.backend_tokenizer, kept_ids, window_length)
    return Checkpoint(model, subword_tokenizer, original_vocabulary_size, credit)


def _adapt_vocabulary(tokenizer: Tokenizer, special_ids: list[int], corpus: Corpus) -> list[int]:
    """Add the characters of `corpus` that `tokenizer` lacks, and return the ids to keep.

    These are `special_ids`, of which the first is the unknown token, and the subwords whose letters
    are all Greek or that spell a character of `corpus` or a part of speech.
    """
    tokenizer.no_padding()
    tokenizer.no_truncation()

    def encode_text(text: str) -> list[int]:
        ids: list[int] = tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    characters = spellings.collect_characters(corpus.forms + corpus.lemmas)
    missing = [character for character in characters if special_ids[0] in encode_text(character)]
    tokenizer.add_tokens([AddedToken(character, normalized=False) for character in missing])
    subwords = tokenizer.decode_batch([[index] for index in range(tokenizer.get_vocab_size())])
    kept_ids = {
        subword_id
        for subword_id, subword in enumerate(subwords)
        if all(not c.isalpha() or greek.is_greek(c) or c == greek.APOSTROPHE for c in subword)
    }
    kept_ids.update(encode_text(" " + " ".join([*characters, *tagset.TAG_LETTERS[0]])))
    return [*special_ids, *sorted(kept_ids.difference(special_ids))]

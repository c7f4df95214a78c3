"""Lemma unification and construction of the lexicon from the training data."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import marisa_trie
import numpy as np
from numpy.typing import NDArray

from deltos_core.errors import InputError
from deltos_core.text import greek
from deltos_services.inference.lexicon import MAX_COUNT, Lexicon, hash_diacritics
from deltos_training.data.corpus import Corpus

GOLD_WEIGHT = 5
"""The weight of a treebank token. An automatically annotated token has weight 1."""
_MIN_TAG_WEIGHT = 10  # Rarer tags are mostly annotation errors.
_DOUBLET_RATIO = 20
_SUPPLETIVE = ("ειπον", "ειδον", "ερεω", "ερω", "ειμι")
_WORD_CLASSES = {"v": 1, "n": 2}


def read_headwords(data_directory: Path) -> set[str]:
    """Read LSJ's single-word headwords."""
    path = data_directory / "lexica/lsj9/lsj9_headwords_flat.json"
    if not path.is_file():
        raise InputError(f"{path} is missing: use the data directory layout in docs/training.md")
    words = json.loads(path.read_bytes())
    return {
        greek.normalize_form(word) for word in words if " " not in word and word == word.strip("-")
    }


def unify_lemmas(corpus: Corpus, headwords: set[str]) -> Corpus:
    """Correct misspelled lemmas, drop rare tags, and reindex both by descending frequency."""
    weight = np.where(corpus.is_gold, GOLD_WEIGHT, 1)
    lemma_ids = _map_misspelled_lemmas(corpus, headwords)[corpus.lemma]
    lemma_ids = _replace_contract_doublets(corpus, _replace_doublets(corpus, lemma_ids))
    lemmas, lemma = reindex_by_frequency(corpus.lemmas, lemma_ids, weight, 1)
    tags, tag = reindex_by_frequency(corpus.tags, corpus.tag, weight, _MIN_TAG_WEIGHT)
    return replace(corpus, lemmas=lemmas, lemma=lemma, tags=tags, tag=tag.astype(np.int16))


def _map_misspelled_lemmas(corpus: Corpus, headwords: set[str]) -> NDArray[np.intp]:
    """Map each lemma that is not a headword to the most frequent one with its bare form: οὐτε to οὔτε.

    Only lemmas of the same word class are compared. A lower-case name maps to its capitalized form.
    """
    counts = np.bincount(corpus.lemma, minlength=len(corpus.lemmas))
    is_capitalized = np.array([form[:1].isupper() for form in corpus.forms])[corpus.form]
    capitalized_counts = np.bincount(corpus.lemma, is_capitalized, len(corpus.lemmas))
    classes = np.array([_WORD_CLASSES.get(tag[:1], 0) for tag in corpus.tags])[corpus.tag]
    word_class = np.stack([np.bincount(corpus.lemma, classes == c) for c in range(3)]).argmax(0)
    groups: dict[tuple[str, int, bool], list[int]] = defaultdict(list)
    for index, lemma in enumerate(corpus.lemmas):
        if greek.is_greek(lemma):
            is_name = capitalized_counts[index] * 2 > counts[index] and (
                lemma[0].isupper() or lemma not in headwords
            )
            groups[greek.get_bare_form(lemma), word_class[index], bool(is_name)].append(index)
    mapping = np.arange(len(corpus.lemmas))
    for (_, _, is_name), members in groups.items():
        best = max(members, key=lambda i: (corpus.lemmas[i][0].isupper() == is_name, counts[i]))
        for index in members:
            lemma = corpus.lemmas[index]
            is_misspelled = counts[index] * 4 < counts[best] or lemma[0].isupper() != is_name
            if is_misspelled and lemma not in headwords:
                mapping[index] = best
    return mapping


def _replace_doublets(corpus: Corpus, lemma_ids: NDArray[np.intp]) -> NDArray[np.intp]:
    """Replace a rare by-form where the corpus assigns its form and tag to a frequent verb.

    The treebanks took their lemmas from an analyser, which offers καταλιμπάνω for κατέλιπον.
    Suppletive headwords stay: εἶπον begins differently from λέγω, and προσεῖπον is matched by its suffix.
    """
    is_gold = corpus.is_gold
    is_verb = np.array([tag[:1] == "v" for tag in corpus.tags])[corpus.tag] & (lemma_ids > 0)
    frequency = np.bincount(lemma_ids[~is_gold], minlength=len(corpus.lemmas))
    analysis = corpus.form.astype(np.int64) << 16 | corpus.tag
    is_automatic_verb = is_verb & ~is_gold
    counts = Counter(
        zip(
            analysis[is_automatic_verb].tolist(), lemma_ids[is_automatic_verb].tolist(), strict=True
        )
    )
    modal_lemmas = {key: lemma_id for (key, lemma_id), _ in reversed(counts.most_common())}
    lemma_ids = lemma_ids.copy()
    for index in np.flatnonzero(is_verb & is_gold):
        gold_id = lemma_ids[index]
        modal_id = modal_lemmas.get(analysis[index], gold_id)
        if frequency[gold_id] * _DOUBLET_RATIO < frequency[modal_id]:
            rare, common = (
                greek.get_bare_form(corpus.lemmas[lemma_id]) for lemma_id in (gold_id, modal_id)
            )
            is_similar = rare[:3] == common[:3] and rare[-3:] != "μαι" != common[-3:]
            if is_similar and not rare.endswith(_SUPPLETIVE):
                lemma_ids[index] = modal_id
    return lemma_ids


def _replace_contract_doublets(corpus: Corpus, lemma_ids: NDArray[np.intp]) -> NDArray[np.intp]:
    """Map forms outside the present stem, where τιμέω equals τιμάω, to the far more frequent verb."""
    counts = np.bincount(lemma_ids, minlength=len(corpus.lemmas))
    id_by_lemma = {word: lemma_id for lemma_id, word in enumerate(corpus.lemmas)}
    mapping = np.arange(len(counts))
    for word, lemma_id in id_by_lemma.items():
        if word.endswith("έω") and (doublet_id := id_by_lemma.get(word[:-2] + "άω")):
            rare, common = sorted((lemma_id, doublet_id), key=counts.__getitem__)
            if counts[rare] * _DOUBLET_RATIO < counts[common] and len(word) > 4:
                mapping[rare] = common
    is_ambiguous_stem = np.array([tag[:1] == "v" and tag[3] not in "pi" for tag in corpus.tags])
    return np.where(is_ambiguous_stem[corpus.tag], mapping[lemma_ids], lemma_ids)


def reindex_by_frequency(
    vocabulary: list[str], column: NDArray[np.integer], weight: NDArray[np.intp], min_weight: int
) -> tuple[list[str], NDArray[np.int32]]:
    """Sort `vocabulary` by descending weight in `column`, and map entries below `min_weight` to 0."""
    counts = np.bincount(column, weight, len(vocabulary))
    counts[0] = np.inf
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_weight)]
    new_ids = np.zeros(len(vocabulary), np.int32)
    new_ids[order] = np.arange(len(order))
    return [vocabulary[i] for i in order], new_ids[column]


def build_lexicon(corpus: Corpus, token_mask: NDArray[np.bool_] | None = None) -> Lexicon:
    """Build the lexicon of the tokens in `token_mask` (default: all), with the corpus' ids."""
    is_usable = (corpus.lemma > 0) & (corpus.tag > 0)
    if token_mask is not None:
        is_usable &= token_mask
    analysis_keys = (
        corpus.form.astype(np.int64) << 36 | corpus.lemma.astype(np.int64) << 14 | corpus.tag
    )
    analyses, inverse = np.unique(analysis_keys[is_usable], return_inverse=True)
    gold = np.bincount(inverse, corpus.is_gold[is_usable]).astype(int)
    silver = np.bincount(inverse) - gold
    entries: dict[tuple[str, int, int, int], list[int]] = defaultdict(lambda: [0, 0])
    for analysis, *counts in zip(analyses.tolist(), gold.tolist(), silver.tolist(), strict=True):
        folded, letters = greek.get_spellings(corpus.forms[analysis >> 36])
        # χώρᾳ is also written χώραι, and ΧΩΡΑΙ.
        adscript = (
            greek.get_bare_form(greek.to_nfd(folded).replace("\u0345", "ι"))
            if "α" in letters
            else letters
        )
        for key in {letters, adscript}:
            entry = entries[
                key,
                hash_diacritics(folded),
                analysis >> 14 & (1 << 22) - 1,
                analysis & (1 << 14) - 1,
            ]
            entry[0] += counts[0]
            entry[1] += counts[1]
    forms = marisa_trie.Trie(key for key, *_ in entries)
    table = np.array(sorted((forms[key], *rest, *n) for (key, *rest), n in entries.items()))
    return Lexicon(
        forms=forms,
        sizes=np.bincount(table[:, 0]).astype(np.uint16),
        tags=np.array(corpus.tags),
        marks=table[:, 1].astype(np.uint16),
        lemma=table[:, 2].astype(np.uint32),
        tag=table[:, 3].astype(np.uint16),
        gold=table[:, 4].clip(max=MAX_COUNT).astype(np.uint16),
        silver=table[:, 5].clip(max=MAX_COUNT).astype(np.uint16),
    )

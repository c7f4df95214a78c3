"""Builders of the lemmatizer's headword list, stem table and ending rules."""

from collections import Counter, defaultdict

import marisa_trie
import numpy as np

from deltos_core.text import greek
from deltos_services.lemmatizer import accents, endings, morphology, stems
from deltos_services.lemmatizer.headwords import Headwords
from deltos_training.data.corpus import Corpus
from deltos_training.data.lemma_convention import LemmaConvention
from deltos_training.data.morpheus import Morph

_MIN_LEMMAS_PER_RULE = 2
_MAX_RULES_PER_ENDING = 14
_MAX_LEMMA_LENGTH = 60


def build_headwords(
    corpus: Corpus, lsj: set[str], morpheus_lemmas: set[str], variants: dict[str, str]
) -> Headwords:
    """List the lemmas of `corpus` and of the dictionaries, and link `variants` to their lemmas."""
    corpus_lemmas = [
        w if greek.is_greek(w) and len(w) <= _MAX_LEMMA_LENGTH and max(w) < "\ud800" else ""
        for w in corpus.lemmas
    ]
    lemmas = corpus_lemmas + sorted(
        word
        for word in lsj.union(morpheus_lemmas, variants, variants.values()) - set(corpus_lemmas)
        if word.isalpha() and len(word) <= _MAX_LEMMA_LENGTH
    )
    keys = [greek.get_bare_form(lemma) for lemma in lemmas]
    letters = marisa_trie.Trie(keys)
    ids = {lemma: lemma_id for lemma_id, lemma in enumerate(lemmas)}
    preferred_ids = [ids.get(variants.get(w, "-"), n) for n, w in enumerate(lemmas)]
    lsj, morpheus_lemmas = ({variants.get(w, w) for w in words} for words in (lsj, morpheus_lemmas))
    return Headwords(
        letters=letters,
        text=np.frombuffer("".join(lemmas).encode("utf-16-le"), "<u2"),
        length=np.array([len(lemma) for lemma in lemmas], np.uint8),
        key=np.array([letters[key] for key in keys], np.uint32),
        in_lsj=np.array([lemma in lsj for lemma in lemmas]),
        in_morpheus=np.array([lemma in morpheus_lemmas for lemma in lemmas]),
        preferred_offset=(preferred_ids - np.arange(len(lemmas))).astype(np.int32),
    )


def build_stem_table(
    morphs: list[Morph], headwords: Headwords, convention: LemmaConvention
) -> stems.StemTable:
    """Index `morphs` by their letters, with the ids of the convention's lemmas."""
    lemma_ids = {headwords[lemma_id]: lemma_id for lemma_id in range(len(headwords))} | {"": 0}
    inflections = {name: n for n, name in enumerate(sorted({m.inflection for m in morphs}))}
    records = {
        (morph.letters, (lemma_ids[lemma], inflections[morph.inflection], morph.pattern.encode()))
        for morph in morphs
        if (lemma := convention.map_lemma(morph.lemma, morph.letters)) in lemma_ids
    }
    return stems.StemTable(marisa_trie.RecordTrie(stems.RECORD_FORMAT, sorted(records)))


def build_ending_rules(corpus: Corpus) -> endings.EndingRules:
    """Find the most frequent rules for each ending and tag class, counting each lemma once."""
    is_usable = (corpus.lemma > 0) & (corpus.tag > 0)
    tag_classes = [endings.get_tag_class(tag) for tag in corpus.tags]
    columns = (column[is_usable].tolist() for column in (corpus.form, corpus.lemma, corpus.tag))
    analyses = sorted(
        {(form, lemma, tag_classes[tag]) for form, lemma, tag in zip(*columns, strict=True)}
    )
    occurrences: set[tuple[str, str, endings.Rule, int]] = set()
    for form, lemma, tag_class in analyses:
        if greek.is_greek(corpus.forms[form]) and (
            rule := _derive_rule(corpus.forms[form], corpus.lemmas[lemma], tag_class)
        ):
            letters = greek.get_bare_form(corpus.forms[form])[1:]
            for size in range(
                max(rule.strip, 1), min(rule.strip + 3, endings.MAX_ENDING_LENGTH, len(letters)) + 1
            ):
                occurrences.update(
                    (k, letters[-size:], rule, lemma) for k in (tag_class, endings.ANY_TAG)
                )
    table = defaultdict(list)
    for (tag_class, ending, rule), count in Counter(item[:3] for item in occurrences).items():
        if count >= _MIN_LEMMAS_PER_RULE:
            table[endings.make_rule_key(tag_class, ending)].append((rule, count))
    top_rules = {
        key: sorted(rules, key=lambda r: (-r[1], r[0]))[:_MAX_RULES_PER_ENDING]
        for key, rules in table.items()
    }
    return endings.EndingRules(
        marisa_trie.BytesTrie(
            (key, endings.encode_rules(rules)) for key, rules in top_rules.items()
        )
    )


def _derive_rule(form: str, lemma: str, tag_class: str) -> endings.Rule | None:
    (folded, letters), (lemma_folded, target) = (
        greek.get_spellings(form),
        greek.get_spellings(lemma),
    )
    spellings = (
        [letters, *morphology.strip_augment(letters, tag_class[1])]
        if tag_class[0] == "v"
        else [letters]
    )
    prefix_length, stem = max(
        ((morphology.count_common_prefix(s, target), s) for s in spellings),
        key=lambda pair: pair[0],
    )
    if prefix_length < 2 or len(target) - prefix_length > 6 or not target.isalpha():
        return None
    from_start, from_end, mark = accents.find_accent(lemma_folded)
    keeps_accent = tag_class[0] != "v" and from_start == accents.find_accent(folded)[0]
    return (
        endings.Rule(
            len(stem) - prefix_length, target[prefix_length:], 0 if keeps_accent else from_end, mark
        )
        if mark
        else None
    )

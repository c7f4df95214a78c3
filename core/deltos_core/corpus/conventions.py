"""One set of annotation conventions for all sources (Celano 2024, section 3.1)."""

import re
from functools import cache

from deltos_core.corpus import appositions, trees
from deltos_core.document import Sentence, Token
from deltos_core.text import greek, tagset

_POS_SYNONYMS = {"b": "c", "e": "i", "t": "v"}
_RELATIONS = {relation.upper(): relation for relation in tagset.RELATIONS}
_RELATIONS |= {"AUCZ": "AuxZ", "CO": "CO", "MWE": "MWE", "MWE2": "MWE"}
_GREEK_TO_LATIN = str.maketrans("ΖΚΧΥΡ", "ZKXYP")
# Each component of οὐδέ has its own lemma. Some annotators assign the compound's or the other
# component's.
_COMPONENT_LEMMAS = {
    "ου": "οὐ",
    "μη": "μή",
    "ει": "εἰ",
    "δε": "δέ",
    "δʼ": "δέ",
    "τε": "τε",
    "τʼ": "τε",
    "θʼ": "τε",
}
_CONJUNCTIONS = {"ουδε", "μηδε", "ουτε", "μητε", "ειτε", "ου", "μη", "δε", "τε"}
# Some treebanks assign the indefinite's lemma to the interrogative. LSJ and the accent distinguish
# them.
_INTERROGATIVE = re.compile("τί(ς|ν.*|σιν?)?", re.IGNORECASE)
_PLACEHOLDERS = ("οτηερ", "υνκνοων")  # "other" and "unknown", converted as if they were Beta Code.
# GLAUx writes the first word of a crasis with its vowel, where the treebanks have κ and τ.
_CRASIS_HEAD = re.compile("([κχτθ])[αοω]-", re.IGNORECASE)


def standardize_sentence(sentence: Sentence, *, convert_appositions: bool = False) -> Sentence:
    """Standardize forms, lemmas, tags and relations, with one root and the ellipsis nodes last.

    The tokens are modified in place. A value that cannot be repaired is set to None, which excludes
    it from the loss. `convert_appositions` also rewrites GLAUx's appositions as the AGDT's.
    """
    labels = [token.relation or "" for token in sentence.tokens]
    for token in sentence.tokens:
        if token.form == "E" and (token.xpos or "z")[0] == "z":
            token.surface = ""
        if crasis := _CRASIS_HEAD.fullmatch(token.surface):
            token.form = crasis[1]
        token.xpos = _standardize_tag(token.xpos) if token.surface else tagset.ELLIPSIS_TAG
        token.relation = _standardize_relation(token.relation)
        token.lemma = standardize_lemma(token.lemma) if greek.is_greek(token.form) else token.form
        if token.lemma:
            token.lemma = resolve_shared_headword(token.lemma, token.form)
    trees.break_cycles(sentence.tokens)
    trees.convert_glaux_links(sentence.tokens)
    if convert_appositions:
        appositions.convert_glaux_appositions(sentence.tokens, labels)
    trees.enforce_single_root(sentence.tokens)
    return Sentence(_move_ellipsis_nodes_last(sentence.tokens), sentence.metadata)


def resolve_shared_headword(lemma: str, form: str) -> str:
    """Return the lemma of `form` where some treebanks give one headword to several words."""
    if greek.get_bare_form(lemma) in _CONJUNCTIONS:
        return _COMPONENT_LEMMAS.get(greek.get_bare_form(form), lemma)
    return "τίς" if lemma == "τις" and _INTERROGATIVE.fullmatch(form) else lemma


def _move_ellipsis_nodes_last(tokens: list[Token]) -> list[Token]:
    ellipsis_indices = [i for i, token in enumerate(tokens) if not token.surface]
    if not ellipsis_indices:
        return tokens
    for node_index, index in enumerate(ellipsis_indices):
        tokens[index].form = tokens[index].lemma = f"[{node_index}]"
    return trees.select_tokens(
        tokens, [i for i, token in enumerate(tokens) if token.surface] + ellipsis_indices
    )


@cache
def _standardize_tag(tag: str | None) -> str | None:
    if not tag or tag[0] in "-_":
        return None
    tag = _POS_SYNONYMS.get(tag[0], tag[0]) + tag[1:].replace("_", "-")
    return tag if tagset.is_tag(tag) else None


@cache
def _standardize_relation(label: str | None) -> str | None:
    name = (label or "").translate(_GREEK_TO_LATIN).strip("!% ").partition("_")[0]
    return _RELATIONS.get(name.upper())


@cache
def standardize_lemma(lemma: str | None) -> str | None:
    """Normalize a Greek lemma. Return None for a placeholder or a segmented one, such as σύν-εἶδον."""
    lemma = (lemma or "").partition("|")[0]
    if (
        lemma in _PLACEHOLDERS
        or "-" in lemma.strip("-")
        or " " in lemma
        or not greek.is_greek(lemma)
    ):
        return None
    lemma = greek.to_nfc(greek.to_nfd(greek.normalize_form(lemma)).replace("\u0300", "\u0301"))
    return lemma if re.fullmatch(f"[{greek.LETTERS}]+", lemma) else None

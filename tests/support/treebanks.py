"""Small synthetic treebanks."""

from itertools import product

from deltos_core.document import Document, Sentence, Token
from deltos_core.formats import treebank

NOUNS = ["λόγ", "δῆμ", "ἵππ", "νόμ", "ξέν", "φίλ", "οἶκ", "δοῦλ"]
VERBS = ["λύ", "ἔχ", "ἄγ", "πέμπ"]


def make_sentence(*rows, **metadata):
    """Build a sentence from rows of "form head relation [tag [lemma]]"."""
    tokens = []
    for row in rows:
        form, head, relation, *extra = row.split()
        tag, lemma = (
            [*extra, form][:2] if extra else ("u--------" if form in ",." else "n-s---mn-", form)
        )
        tokens.append(
            Token(form, "" if form[0] == "[" else form, 0, 0, lemma, tag, int(head), relation)
        )
    return Sentence(tokens, metadata)


def format_tokens(tokens):
    return [f"{t.form} {t.head} {t.relation}" for t in tokens]


def make_clauses(nouns=NOUNS):
    """Yield a subject-verb-object sentence for each combination of `nouns` and VERBS."""
    for subject, verb, direct_object in product(nouns, VERBS, nouns):
        yield make_sentence(
            "ὁ 2 ATR l-s---mn-",
            f"{subject}ος 3 SBJ n-s---mn-",
            f"{verb}ει 0 PRED v3spia--- {verb}ω",
            "τὸν 5 ATR l-s---ma- ὁ",
            f"{direct_object}ον 3 OBJ n-s---ma- {direct_object}ος",
            ". 3 AuxK",
        )


def make_document(sentences):
    sentences = list(sentences)
    for sentence in sentences:
        treebank.mark_spaces(sentence.tokens)
    return Document(treebank.assign_offsets(sentences), sentences)

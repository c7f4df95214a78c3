"""CoNLL-U with Universal Dependencies trees."""

from dataclasses import replace

from deltos_core.document import Document, Sentence, TokenSource
from deltos_core.formats import conllu
from deltos_core.formats.treebank import SentenceBlock
from deltos_core.ud import conversion


def render(document: Document) -> list[SentenceBlock]:
    sentences = [sentence for sentence in map(_convert_sentence, document.sentences) if sentence]
    return conllu.render(replace(document, sentences=sentences))


assemble = conllu.assemble


def _convert_sentence(sentence: Sentence) -> Sentence:
    """Convert `sentence`. Of the parser's probabilities, only the tag's still applies."""
    converted = conversion.convert_sentence(sentence)
    if converted is sentence:
        return sentence
    for original, token in zip(sentence.tokens, converted.tokens, strict=True):
        if original.confidence:
            source = token.source or TokenSource()
            entry = f"TagProb={original.confidence.tag:.3f}"
            token.source = source._replace(misc=(*source.misc, entry))
    return conversion.remove_ellipsis_nodes(converted)

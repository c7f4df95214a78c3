"""Citations from the line tags of the Tesserae corpus, such as <hom. il. 1.1>."""

import re
from collections.abc import Iterable, Iterator

from deltos_core.passage import Citations, Passage
from deltos_core.text import greek

_LINE_TAG = re.compile(greek.LINE_TAG)


def add_citations(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Cite the text after each tag by the tag's last field. The tokenizer skips the tags."""
    reference = ""
    for passage in passages:
        starts = [
            (passage.offset + tag.start(), tag[0][:-1].rpartition(" ")[2])
            for tag in _LINE_TAG.finditer(passage.text)
        ]
        if starts or reference:
            passage.citations = Citations([(passage.offset, reference), *starts], {})
            reference = passage.citations.starts[-1][1]
        yield passage

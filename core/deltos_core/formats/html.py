"""HTML output: one page with each sentence's dependency tree."""

from collections.abc import Iterable, Iterator

from deltos_core import display
from deltos_core.document import Document


def render(document: Document) -> str:
    return display.render_template("sentences", document=document, sentences=document.sentences)


def assemble(renderings: Iterable[str]) -> Iterator[str]:
    header, footer = display.render_page_frame("Annotated Greek")
    for content in renderings:
        yield header + content
        header = ""
    yield header + footer

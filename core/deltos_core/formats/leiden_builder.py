"""Incremental construction of Leiden text, with the offsets of its brackets and readings."""

from dataclasses import dataclass

SPACE, LINE_BREAK, PARAGRAPH_BREAK, WORD_BREAK = " ", "\n", "\n\n", "-\n"
_SEPARATORS_BY_PRIORITY = ("", SPACE, LINE_BREAK, PARAGRAPH_BREAK, WORD_BREAK)


@dataclass(eq=False, slots=True)
class Span:
    """A range of the output, which may be in brackets."""

    opening: str = ""
    closing: str = ""
    start: int | None = None
    """The offset of `opening`, or None until the span has text."""


class LeidenBuilder:
    """Defers separators and opening brackets until text follows them.

    So white space collapses and stays outside brackets, and an empty span leaves no trace.
    """

    def __init__(self) -> None:
        self.length = 0
        self.separator = ""
        """The white space to write before the next text."""
        self._parts: list[str] = []
        self._pending_spans: list[Span] = []

    def add_separator(self, separator: str) -> None:
        """Replace the pending separator with `separator`, if that has a higher priority."""
        self.separator = max(self.separator, separator, key=_SEPARATORS_BY_PRIORITY.index)

    def write_text(self, text: str) -> None:
        """Append the pending separator and brackets, and then `text`, which is not empty."""
        self._flush_separator()
        for span in self._pending_spans:
            span.start = self.length
            self._append_text(span.opening)
        self._pending_spans.clear()
        self._append_text(text)

    def open_span(self, span: Span) -> Span:
        span.start = None
        self._pending_spans.append(span)
        return span

    def close_span(self, span: Span) -> None:
        if span.start is None:
            self._pending_spans.remove(span)
        else:
            self._append_text(span.closing)

    def get_text(self, start: int = 0) -> str:
        """Return the text from the offset `start`, in time proportional to the result."""
        index, offset = len(self._parts), self.length
        while offset > start:
            index -= 1
            offset -= len(self._parts[index])
        return "".join(self._parts[index:])[start - offset :]

    def finish_text(self) -> str:
        """Return the whole text, with a final hyphen if its last word continues elsewhere."""
        if self.separator == WORD_BREAK:
            self._flush_separator()
        return self.get_text()

    def _flush_separator(self) -> None:
        if self._parts:
            has_hyphen = self.separator == WORD_BREAK and self._parts[-1].endswith("-")
            self._append_text(LINE_BREAK if has_hyphen else self.separator)
        self.separator = ""

    def _append_text(self, text: str) -> None:
        if text:
            self._parts.append(text)
            self.length += len(text)

"""The result of a corpus search. The field names are its JSON keys."""

import json
from dataclasses import dataclass, field
from typing import Any

from deltos_core import dataframes

DEFAULT_LIMIT = 10_000
MAX_MATCHES = 100_000
MAX_GROUPS = 250_000
DEFAULT_TIMEOUT_SECONDS = 30
RATE_WORDS = 10_000
_TOKEN_COLUMNS = ("id", "form", "lemma", "xpos", "deprel")


@dataclass(slots=True)
class MatchedToken:
    """The token that a node of the pattern matched."""

    id: int
    """Its ID in its CoNLL-U sentence."""
    form: str | None
    lemma: str | None
    xpos: str | None
    deprel: str | None
    start: int
    end: int
    """With `start`, its span in the match's text. It is empty if the text omits the token."""


@dataclass(slots=True)
class Match:
    """One line of a concordance."""

    work: str
    """The file's path in the corpus, without its suffix."""
    citation: str
    sentence: int
    """The sentence's number in the file, from 1."""
    text: str
    """The part of the sentence around the matched tokens."""
    nodes: dict[str, MatchedToken]

    def split_text(self) -> list[tuple[str, str | None]]:
        """Split `text` into segments, each with the name of the node that it is, or None."""
        segments: list[tuple[str, str | None]] = []
        position = 0
        for name, token in sorted(self.nodes.items(), key=lambda node: node[1].id):
            segments += (
                (self.text[position : token.start], None),
                (self.text[token.start : token.end], name),
            )
            position = token.end
        return [*segments, (self.text[position:], None)]


@dataclass(slots=True)
class Group:
    """The matches that have the same values for the keys of `count_by`."""

    values: dict[str, str | None]
    count: int
    words: int
    """The number of words searched in the works that have this group's metadata."""
    rate: float
    """Matches per 10,000 of those words."""


@dataclass(slots=True, repr=False)
class SearchResult:
    """A pattern's matches in corpus order, or with `count_by` their groups."""

    pattern: str
    count: int
    """The number of matches in the corpus, including those beyond the limit."""
    words: int
    """The number of words searched. Punctuation, speaker labels and ellipsis nodes are not words."""
    nodes: list[str] = field(default_factory=list)
    """The names of the nodes that each match has."""
    count_by: list[str] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def rate(self) -> float:
        """Matches per 10,000 words."""
        return compute_rate(self.count, self.words)

    def format_summary(self) -> str:
        return (
            f"{self.count:,} {'match' if self.count == 1 else 'matches'} in {self.words:,} words, "
            f"{self.rate:.2f} per {RATE_WORDS:,}"
        )

    def to_json(self) -> str:
        """Return the fields and `rate` as one JSON object."""
        fields = {"count": self.count, "rate": self.rate} | _get_fields(self)
        return json.dumps(fields, ensure_ascii=False, default=_get_fields)

    def to_tsv(self) -> str:
        """Return the table of `to_pandas`. A cell that looks like a formula gets an apostrophe."""
        from deltos_core.formats.table import format_table

        columns, rows = self._get_table()
        return format_table(
            columns,
            (
                {name: cell for name, cell in zip(columns, row, strict=True) if cell is not None}
                for row in rows
            ),
        )

    def to_pandas(self) -> Any:
        """Return a DataFrame with a row for each match or group.

        Raises:
            DeltosError: pandas is not installed.
        """
        columns, rows = self._get_table()
        return dataframes.make_dataframe(rows, columns)

    def to_html(self) -> str:
        """Return a page with the concordance, or with the groups and a bar chart of their rates."""
        from deltos_core import display

        return display.render_page("search", "Search results", result=self, max_rows=None)

    def _repr_html_(self) -> str:
        from deltos_core import display

        return display.render_fragment("search", result=self, max_rows=50)

    def __repr__(self) -> str:
        return f"<SearchResult: {self.format_summary()}>"

    def _get_table(self) -> tuple[list[str], list[list[object]]]:
        if self.count_by:
            return [*self.count_by, "count", "words", "rate"], [
                [*group.values.values(), group.count, group.words, group.rate]
                for group in self.groups
            ]
        node_columns = [f"{node}.{column}" for node in self.nodes for column in _TOKEN_COLUMNS]
        rows: list[list[object]] = []
        for match in self.matches:
            left, *middle, right = (text for text, _ in match.split_text())
            rows.append(
                [match.work, match.citation, match.sentence]
                + [text.strip() for text in (left, "".join(middle), right)]
                + [
                    getattr(token, name)
                    for token in match.nodes.values()
                    for name in _TOKEN_COLUMNS
                ]
            )
        return ["work", "citation", "sentence", "left", "match", "right", *node_columns], rows


def compute_rate(match_count: int, word_count: int) -> float:
    """Return the matches per 10,000 words, or 0 if there are no words."""
    return round(RATE_WORDS * match_count / word_count, 4) if word_count else 0.0


def _get_fields(record: Any) -> dict[str, Any]:
    # `serialization.to_dict` would hold a second copy of all matches.
    return {name: getattr(record, name) for name in record.__slots__}

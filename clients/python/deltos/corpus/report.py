"""The result of `fetch_corpus`."""

from dataclasses import dataclass, field


@dataclass
class FetchReport:
    """The result of a fetch. Files are named by their paths relative to the corpus directory.

    Attributes:
        source: The git remote, without any credentials.
        commit: The commit that the directory holds.
        licence: The corpus' terms, and whom to credit.
        done: The files that this run wrote.
        unchanged: The files that already had the expected content.
        kept: The files that exist with other content, and were left as they are.
        failed: The files that could not be converted, each with the error message.
        warnings: Warnings about the commit and the kept files.
    """

    source: str
    commit: str
    licence: str
    done: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

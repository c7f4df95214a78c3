"""The corpora that can be fetched: their remotes, pinned commits and licences."""

from typing import Literal, NamedTuple

CorpusName = Literal["perseus", "first1k", "glaux"]


class CorpusSource(NamedTuple):
    url: str
    commit: str
    text_directory: str
    licence: str


SOURCES: dict[CorpusName, CorpusSource] = {
    "perseus": CorpusSource(
        "https://github.com/PerseusDL/canonical-greekLit.git",
        "7d430e754771db61a4ae6dc3e79965bf937623e9",
        "data",
        "CC BY-SA 4.0. Credit the Perseus Digital Library, and offer it your corrections.",
    ),
    "first1k": CorpusSource(
        "https://github.com/OpenGreekAndLatin/First1KGreek.git",
        "7d1ceb0a8849a07f79705836bd573917432bd173",
        "data",
        "CC BY-SA 4.0. Credit Open Greek and Latin.",
    ),
    "glaux": CorpusSource(
        "https://github.com/alekkeersmaekers/glaux.git",
        "f1e39e1274f30d62b245c43116f0891d2ef72ac5",
        "xml",
        "CC BY-SA 4.0, but some texts and manual annotations are more restricted: see the column "
        "`licence` of metadata.tsv, and README.md. "
        "Cite Alek Keersmaekers (2021), doi:10.18653/v1/2021.lchange-1.6.",
    ),
}

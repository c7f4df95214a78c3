"""Deltos: annotating, restoring, dating and placing Ancient Greek.

>>> import deltos
>>> client = deltos.local()  # or deltos.connect("127.0.0.1:9000")
>>> [token.lemma for token in client.annotate("μῆνιν ἄειδε θεά").tokens]
['μῆνις', 'ἀείδω', 'θεά']
"""

from deltos.asynchronous import AsyncClient
from deltos.batch import annotate_corpus
from deltos.client import Client, connect, local
from deltos.corpus.fetch import fetch_corpus
from deltos.corpus.report import FetchReport
from deltos.search import search_corpus
from deltos_core.document import Alternative, Confidence, Document, Sentence, Token
from deltos_core.documentary import (
    Attribution,
    Candidate,
    Date,
    Decade,
    Gap,
    Parallel,
    Place,
    Restoration,
    Saliency,
    Weight,
)
from deltos_core.errors import (
    AuthenticationError,
    DeadlineError,
    DeltosError,
    InputError,
    LimitError,
    ModelError,
    ServerError,
    UnavailableError,
)
from deltos_core.model_registry import Model
from deltos_core.search import Group, Match, MatchedToken, SearchResult
from deltos_core.senses.fit import Progress, Sense, SenseFit, Usage

__all__ = [
    "Alternative",
    "AsyncClient",
    "Attribution",
    "AuthenticationError",
    "Candidate",
    "Client",
    "Confidence",
    "Date",
    "DeadlineError",
    "Decade",
    "DeltosError",
    "Document",
    "FetchReport",
    "Gap",
    "Group",
    "InputError",
    "LimitError",
    "Match",
    "MatchedToken",
    "Model",
    "ModelError",
    "Parallel",
    "Place",
    "Progress",
    "Restoration",
    "Saliency",
    "SearchResult",
    "Sense",
    "SenseFit",
    "Sentence",
    "ServerError",
    "Token",
    "UnavailableError",
    "Usage",
    "Weight",
    "annotate_corpus",
    "connect",
    "fetch_corpus",
    "local",
    "search_corpus",
]

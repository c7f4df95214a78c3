"""Access to the tokens beside a token, for the rules that depend on context."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from deltos_core.text import greek, signs

if TYPE_CHECKING:
    from deltos_core.document import Token

TERMINATORS = frozenset((".", ";", "·", ":", "?", "!", *greek.HIGH_DOTS))
ARTICLES = frozenset(("ο", "η", "το", "του", "τησ", "τω", "τη", "τον", "την", "τα", "των"))
PREPOSITIONS = frozenset(("εν", "εκ", "εισ", "δια", "κατα", "απο", "προσ", "επι", "μετα", "υπο"))
POSTPOSITIVES = frozenset(("δε", "δʼ", "γαρ", "ουν", "τοινυν", "μεντοι"))
_MAX_DISTANCE = 12


def iter_neighbors(tokens: list[Token], index: int, step: int) -> Iterator[Token]:
    """Yield the nearest tokens after `index`, or before it if `step` is -1, without signs."""
    indices = range(index + step, len(tokens) if step > 0 else -1, step)[:_MAX_DISTANCE]
    return (tokens[i] for i in indices if tokens[i].form not in signs.SIGN_FORMS)


def get_neighbor_forms(tokens: list[Token], index: int, step: int) -> tuple[str, str]:
    """Return the forms of the first two neighbours. A missing one is empty."""
    first, second, *_ = *(t.form for t in islice(iter_neighbors(tokens, index, step), 2)), "", ""
    return first, second


def get_sentence_neighbors(tokens: list[Token], index: int, step: int) -> list[Token]:
    """Return the neighbours up to a terminator. A chunk boundary cannot change these."""
    return list(takewhile(lambda t: t.form not in TERMINATORS, iter_neighbors(tokens, index, step)))

"""The options of an annotation request, shared by the transports and the pipeline."""

from typing import Literal, NamedTuple


class AnnotationOptions(NamedTuple):
    """What to compute for each passage."""

    operation: Literal["tokenize", "parse", "lemmatize", "annotate"]
    """Every operation tokenizes. "annotate" is "parse" followed by "lemmatize"."""
    probabilities: bool = False
    """Whether to set each token's `confidence`, and the maximum number of `alternatives`."""
    alternatives: int = 0
    """The number of ranked lemmas for each token, if `probabilities` is false."""
    entities: bool = False
    """Whether "annotate" also sets each name's `entity` and `pleiades_id`."""

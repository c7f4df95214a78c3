"""AGDT tags as arrays of letters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deltos_core.text import tagset


def split_tags(tags: Sequence[str]) -> NDArray[np.uint32]:
    """Return the code point at each tag position, or 0 for an empty tag. [tags, 9]"""
    width = len(tagset.TAG_LETTERS)
    return np.array(tags, f"U{width}").view(np.uint32).reshape(len(tags), width)

"""SVG layout of findspots on the map in templates/land.svg."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from deltos_core.documentary import Place

_X_PER_DEGREE, _Y_PER_DEGREE = 16, -20
_WEST, _EAST, _SOUTH, _NORTH = -11, 52, 21, 56
_MIN_WIDTH, _ASPECT_RATIO = 380, 0.6
_MIN_PROBABILITY = 0.01


class Marker(NamedTuple):
    x: int
    y: int
    radius: float
    rank: int
    place: Place


def make_markers(places: Sequence[Place]) -> list[Marker]:
    """Return a marker for each probable findspot, with an area that grows with its probability."""
    return [
        Marker(
            round(place.longitude * _X_PER_DEGREE),
            round(place.latitude * _Y_PER_DEGREE),
            round(3 + 24 * place.probability**0.5, 1),
            rank,
            place,
        )
        for rank, place in enumerate(places, 1)
        if place.latitude is not None
        and place.longitude is not None
        and place.probability >= _MIN_PROBABILITY
    ]


def compute_view_box(markers: Sequence[Marker]) -> str:
    """Return the SVG viewBox that contains `markers`."""
    xs, ys = [marker.x for marker in markers], [marker.y for marker in markers]
    width = max(max(xs) - min(xs) + 80, (max(ys) - min(ys) + 60) / _ASPECT_RATIO, _MIN_WIDTH)
    width = min(width, (_EAST - _WEST) * _X_PER_DEGREE)
    height = width * _ASPECT_RATIO
    left = min(
        max((max(xs) + min(xs) - width) / 2, _WEST * _X_PER_DEGREE), _EAST * _X_PER_DEGREE - width
    )
    top = min(
        max((max(ys) + min(ys) - height) / 2, _NORTH * _Y_PER_DEGREE),
        _SOUTH * _Y_PER_DEGREE - height,
    )
    return " ".join(str(round(coordinate)) for coordinate in (left, top, width, height))

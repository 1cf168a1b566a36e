"""Headings that keep a fast craft facing the air that it meets."""

from __future__ import annotations

import math

import numpy as np

from ..spec.checks import Array, Vector
from ..spec.tracks import Track
from .curves import Pieces, pieces_of

_MOST_SAMPLES = 20_000
# Samples to the time in which it answers, and how many of those times the blur reaches.
_SAMPLES, _REACH = 2, 3


def facing_the_air(
    path: Pieces, heading: Pieces, wind: Vector, fastest_sideways: float, slips: bool, response: float
) -> Pieces:
    """The heading, but turned towards the oncoming air as far as the speed along the path demands.

    With `slips` it turns no further than keeps its sideways speed near that limit. Else it faces the air from that
    speed on. A heading that never changes is not gone back to. A turn by a radian takes at least twice `response`.
    """
    end = max([0.0, *path.knots[-1:], *heading.knots[-1:]]) + 4 * math.tau * response
    step = max(response / _SAMPLES, end / _MOST_SAMPLES)
    times = np.arange(0, end, step)
    airspeed = path.at(times, 1)[:, :2] - np.asarray(wind)[:2]
    share = np.hypot(*airspeed.T) / fastest_sideways
    leeway = math.pi * (np.maximum(share, 1) ** -3 if slips else np.clip(2 - 2 * share, 0, 1))
    given, into_air = heading.at(times)[:, 0], np.arctan2(airspeed[:, 1], airspeed[:, 0])
    if (np.abs(_wrapped(given - into_air)) <= leeway).all():
        return heading

    found, is_kept, most = [given[0]], not slips and not np.ptp(given), step / (2 * response)
    for wish, middle, room in zip(given[1:], into_air[1:], leeway[1:], strict=True):
        now = found[-1]
        # The side is that of the present heading, so that a wish which is straight downwind does not flip it.
        slip = float(_wrapped(now - middle)) + (0.0 if is_kept else float(_wrapped(wish - now)))
        aim = middle + (min(max(slip, -room), room) if room < math.pi else slip)
        found.append(now + min(max(float(_wrapped(aim - now)), -most), most))
    return pieces_of(Track(times, _blurred(np.array(found))))


def _wrapped(angles: Array | float) -> Array:
    return np.asarray((angles + math.pi) % math.tau - math.pi)


def _blurred(rows: Array) -> Array:
    reach = _SAMPLES * _REACH
    weights = np.exp(-((np.arange(-reach, reach + 1) / _SAMPLES) ** 2) / 2)
    return np.convolve(np.pad(rows, reach, "reflect", reflect_type="odd"), weights / weights.sum(), "valid")

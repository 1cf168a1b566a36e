"""A path that a craft can be steered by, from a target that shakes or turns sharp corners."""

from __future__ import annotations

import numpy as np

from ..spec.tracks import MOST_KEYS, Track

# In m/s: a change of velocity at a key that counts as a corner.
_CORNER = 0.05
_SAMPLES_PER_SPREAD, _SPREADS = 6, 6


def flyable(track: Track, response: float, most_jerk: float) -> Track:
    """The track itself if it is smooth enough, or if it jumps. Else it is blurred over about the `response` time.

    The controller feeds the path's derivatives forward, and those of a millimetre of shake would swamp its rotors.
    """
    knots, step = np.unique(track.times), response / _SAMPLES_PER_SPREAD
    if len(knots) < 2 or len(track.jumps) or np.ptp(knots) > 0.9 * MOST_KEYS * step:
        return track
    inner = knots[1:-1]
    corners = (
        track.at(inner, 1) - track.at(np.nextafter(inner, -np.inf), 1) if len(inner) else np.zeros((1, 3))
    )
    if np.abs(corners).max() < _CORNER and np.linalg.norm(track.at(knots[:-1], 3), axis=1).max() < most_jerk:
        return track

    reach = _SPREADS * _SAMPLES_PER_SPREAD
    spreads = np.arange(-reach, reach + 1) / _SAMPLES_PER_SPREAD
    # With this factor a steady acceleration comes through unchanged.
    weights = np.exp(-(spreads**2) / 2) * (3 - spreads**2)
    times = knots[0] + step * np.arange(-2 * reach, np.ptp(knots) / step + 2 * reach + 1)
    blurred = [np.convolve(column, weights / weights.sum(), "valid") for column in track.at(times).T]
    return Track(times[reach:-reach], np.transpose(blurred))

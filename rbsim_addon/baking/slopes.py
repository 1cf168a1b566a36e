"""Rates of change from samples, to fourth order, that do not ring at a jump or a corner."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..blender.units import Array

# How many samples to either side it may use.
REACH = 4
# Row k: the slope at the k-th of five evenly spaced samples, from all five.
_STENCILS = (
    np.array(
        [
            (-25, 48, -36, 16, -3),
            (-3, -10, 18, -6, 1),
            (1, -8, 0, 8, -1),
            (-1, 6, -18, 10, 3),
            (3, -16, 36, -48, 25),
        ]
    )
    / 12
)
# How much each is held against: the central one is the most accurate where all are smooth.
_HANDICAPS = np.array([16.0, 4.0, 1.0, 4.0, 16.0])


class Slopes:
    """Finds slopes at the places `at` among samples of those `times`. Each takes the smoothest five around it."""

    def __init__(self, times: Array, at: Any) -> None:
        self._times, self._at = times, at

    def of(self, vectors: Array) -> tuple[Array, Array]:
        """The slopes of (parts, series, samples), and for each series and place the size of their error."""
        times, at = self._times, self._at
        if len(times) <= REACH:
            slopes = np.gradient(vectors, times, axis=2) if len(times) > 1 else 0 * vectors
            return slopes[..., at], np.zeros(vectors.shape[1:])[:, at]
        roughness = abs(np.diff(vectors, REACH)).sum(axis=0)
        ends = np.full((len(roughness), REACH), np.inf)
        doubts = np.hstack([ends, roughness, ends])[:, at[:, None] + REACH - np.arange(5)] * _HANDICAPS
        chosen, series = doubts.argmin(axis=2), np.arange(len(roughness))[:, None]
        change, lapse = np.zeros((len(vectors), *chosen.shape)), np.zeros(chosen.shape)
        for place in range(5):
            weights, samples = _STENCILS[chosen, place], at - chosen + place
            change += weights * vectors[:, series, samples]
            lapse += weights * times[samples]
        return change / lapse, doubts.min(axis=2) / lapse

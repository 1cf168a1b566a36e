"""The slopes of cubic curves through keys, from the spans between the keys and their chords' slopes.

Both are (pieces, curves, columns), and the spans have one column.
"""

from __future__ import annotations

import numpy as np

from .checks import Array


def monotone_slopes(spans: Array, chords: Array) -> Array:
    """The slopes at the keys, by Fritsch and Butland's weighted harmonic mean, which is zero at a turning point."""
    before, after = chords[:-1], chords[1:]
    early, late = 2 * spans[1:] + spans[:-1], spans[1:] + 2 * spans[:-1]
    slopes = np.zeros((len(chords) + 1, *chords.shape[1:]))
    product = before * after
    np.divide((early + late) * product, early * after + late * before, out=slopes[1:-1], where=product > 0)
    return slopes


def spline_slopes(spans: Array, chords: Array) -> Array:
    """The slopes at the keys of the spline whose curvature is continuous.

    Its two first and two last pieces are each one cubic.
    """
    if len(chords) < 3:
        # One line, or one parabola.
        bend = (chords[-1] - chords[0]) / spans.sum(axis=0)
        return np.array([*(chords - bend * spans), chords[-1] + bend * spans[-1]])
    h, none = spans, np.zeros_like(spans[0])

    def end(near: int, far: int) -> Array:
        both = h[near] + h[far]
        return np.asarray(((h[near] + 2 * both) * h[far] * chords[near] + h[near] ** 2 * chords[far]) / both)

    below, above = [none, *h[1:], h[-1] + h[-2]], [h[0] + h[1], *h[:-1], none]
    diagonal = np.array([h[1], *(2 * (h[:-1] + h[1:])), h[-2]])
    slopes = np.array([end(0, 1), *(3 * (spans[1:] * chords[:-1] + spans[:-1] * chords[1:])), end(-1, -2)])
    for row in range(1, len(slopes)):
        factor = below[row] / diagonal[row - 1]
        diagonal[row] -= factor * above[row - 1]
        slopes[row] -= factor * slopes[row - 1]
    slopes[-1] /= diagonal[-1]
    for row in range(len(slopes) - 2, -1, -1):
        slopes[row] = (slopes[row] - above[row] * slopes[row + 1]) / diagonal[row]
    return slopes

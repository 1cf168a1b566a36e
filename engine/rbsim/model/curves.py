"""Tracks as piecewise polynomials."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernels.control import curves as records
from ..kernels.language import Memory
from ..spec.checks import Array, Vector
from ..spec.tracks import Track


class Pieces(NamedTuple):
    """Piece i ends at `knots[i]`, and is a polynomial in the time since the knot before.

    `coefficients` is (knots + 1, width, powers), from the constant up. The first piece is constant.
    """

    knots: Array
    coefficients: Array

    @classmethod
    def between(cls, times: Array, rows: Array, inner: Array) -> Pieces:
        """Given pieces between the times, with the first and last rows held outside them."""
        ends = np.zeros((2, *inner.shape[1:]))
        ends[:, :, 0] = rows[[0, -1]]
        return cls(times, np.concatenate([ends[:1], inner, ends[1:]]))

    def at(self, times: Array, derivative: int = 0) -> Array:
        """(times, width)."""
        piece = np.searchsorted(self.knots, times, side="right")
        since = times - np.r_[0.0, self.knots][piece]
        powers = np.polynomial.polynomial.polyder(self.coefficients[piece].T, derivative)
        return np.polynomial.polynomial.polyval(since, powers, tensor=False).T

    def pack(self, memory: Memory) -> records.Curve:
        return memory.record(
            records.Curve,
            knots=memory.numbers(float, np.r_[0.0, self.knots, np.inf]),
            coefficients=memory.numbers(float, self.coefficients),
            width=self.coefficients.shape[1],
            powers=self.coefficients.shape[2],
        )


def pieces_of(given: float | Vector | Track) -> Pieces:
    if not isinstance(given, Track):
        return Pieces(np.zeros(0), np.reshape(given, (1, -1, 1)).astype(float))
    times, rows = given.times, given.rows
    spans = np.diff(times)[:, None]
    chords = np.diff(rows, axis=0) / spans
    if given.interpolation == "hold" or len(times) == 1:
        powers = [rows[:-1]]
    elif given.interpolation == "linear":
        powers = [rows[:-1], chords]
    else:
        slopes = (_spline_slopes if given.interpolation == "smooth" else _monotone_slopes)(spans, chords)
        early, late = slopes[:-1] - chords, slopes[1:] - chords
        powers = [rows[:-1], slopes[:-1], -(2 * early + late) / spans, (early + late) / spans**2]
    return Pieces.between(times, rows, np.stack(powers, axis=-1))


def _monotone_slopes(spans: Array, chords: Array) -> Array:
    """Fritsch and Butland's weighted harmonic mean, which is zero at a turning point."""
    before, after = chords[:-1], chords[1:]
    early, late = 2 * spans[1:] + spans[:-1], spans[1:] + 2 * spans[:-1]
    slopes = np.zeros((len(chords) + 1, chords.shape[1]))
    product = before * after
    np.divide((early + late) * product, early * after + late * before, out=slopes[1:-1], where=product > 0)
    return slopes


def _spline_slopes(spans: Array, chords: Array) -> Array:
    """Of the spline whose curvature is continuous, and whose two first and two last pieces are each one cubic."""
    if len(chords) < 3:
        # One line, or one parabola.
        bend = (chords[-1] - chords[0]) / spans.sum()
        return np.array([*(chords - bend * spans), chords[-1] + bend * spans[-1]])
    h = spans[:, 0]

    def end(near: int, far: int) -> Array:
        both = h[near] + h[far]
        return ((h[near] + 2 * both) * h[far] * chords[near] + h[near] ** 2 * chords[far]) / both

    below, above = np.r_[0, h[1:], h[-1] + h[-2]], np.r_[h[0] + h[1], h[:-1], 0]
    diagonal = np.r_[h[1], 2 * (h[:-1] + h[1:]), h[-2]]
    slopes = np.array([end(0, 1), *(3 * (spans[1:] * chords[:-1] + spans[:-1] * chords[1:])), end(-1, -2)])
    for row in range(1, len(slopes)):
        factor = below[row] / diagonal[row - 1]
        diagonal[row] -= factor * above[row - 1]
        slopes[row] -= factor * slopes[row - 1]
    slopes[-1] /= diagonal[-1]
    for row in range(len(slopes) - 2, -1, -1):
        slopes[row] = (slopes[row] - above[row] * slopes[row + 1]) / diagonal[row]
    return slopes

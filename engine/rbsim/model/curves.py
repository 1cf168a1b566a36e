"""Tracks as piecewise polynomials."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernels.control import curves as records
from ..kernels.language import Memory
from ..spec.checks import Array, Vector
from ..spec.tracks import Track


class Pieces(NamedTuple):
    """A piecewise polynomial. Piece i ends at `knots[i]`, and is a polynomial in the time since the knot before.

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
        """Its values or a derivative of them, as (times, width)."""
        piece = np.searchsorted(self.knots, times, side="right")
        since = times - np.r_[0.0, self.knots][piece]
        powers = np.polynomial.polynomial.polyder(self.coefficients[piece].T, derivative)
        return np.polynomial.polynomial.polyval(since, powers, tensor=False).T

    def plus(self, offset: float) -> Pieces:
        return Pieces(self.knots, self.coefficients + offset * (np.arange(self.coefficients.shape[2]) == 0))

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
    return Pieces.between(np.unique(given.times), given.rows, given.polynomials())

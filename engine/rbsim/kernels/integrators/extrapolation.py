"""The weights of the implicit method: Euler steps, extrapolated to a length of zero (Deuflhard).

A step is crossed in 1, 2, ... linearly implicit Euler steps, each of which is one stage. Their errors are power series
in their length, whatever Jacobian they use, so each further crossing raises the order by one. The state within the step
comes from extrapolated differences at its end (Hairer and Ostermann). Those leave out each crossing's first slope,
which holds whatever transient the step began with.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import NDArray

Row = NDArray[np.float64]


def _limit(counts: Sequence[int], rows: Sequence[Row]) -> Row:
    """The value at zero of the polynomial in 1 / count through those rows."""
    shares = [math.prod(own / (own - other) for other in counts if other != own) for own in counts]
    return np.array(shares) @ np.array(rows)


class Extrapolation:
    """Each row has a weight for the step's start, for each Euler step, and for the step's end."""

    def __init__(self, order: int) -> None:
        self._counts = counts = range(1, order + 1)
        slopes = np.eye(sum(counts) + 2)
        self._slopes = {count: slopes[1 + sum(range(count)) :][:count] for count in counts}
        ends = [self._slopes[count].mean(axis=0) for count in counts]
        self.result = _limit(counts, ends)
        self.error = self.result - _limit(counts[1:], ends[1:])
        self.spans = [1 / count for count in counts for _ in range(count)]
        self.starts = [
            self._slopes[count][:done].sum(axis=0) / count for count in counts for done in range(count)
        ]

    def _end_derivative(self, degree: int) -> Row:
        counts = self._counts[degree:]
        differences = [np.diff(self._slopes[count], degree - 1, axis=0)[-1] for count in counts]
        return _limit(
            counts, [row * count ** (degree - 1) for row, count in zip(differences, counts, strict=True)]
        )

    def dense(self) -> Row:
        """The rows of the polynomial in `methods` that has the step's result and its derivatives there."""
        order, share = len(self._counts), Polynomial([0, 1])
        bases = [share ** (row // 2 + 1) * (1 - share) ** ((row + 1) // 2) for row in range(order)]
        at_end = [[base.deriv(degree)(1) for base in bases] for degree in range(order)]
        return np.linalg.solve(at_end, [self.result, *map(self._end_derivative, range(1, order))])

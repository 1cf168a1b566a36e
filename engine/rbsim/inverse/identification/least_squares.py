"""Levenberg-Marquardt steps within the allowed values, and what the slopes say about the answer."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...errors import ModelError, SimulationError
from ...spec.checks import Array
from .bounds import ParameterBounds
from .observations import Observations

# In standard deviations.
SIGNIFICANT = 3.0
_MOST_ROUGH_STEPS = 6
# In scales. Far beyond this, a run may be so stiff that even trying it is slow.
_LONGEST_STEP = 30


@dataclass(frozen=True)
class Directions:
    """Directions in the scaled parameters, each a row, with how much a unit step along it changes the misses.

    Attributes:
        pulls: the part of the misses that each can take away.
        is_real: False where the strength is only the round-off of the slopes.
    """

    rows: Array
    strengths: Array
    pulls: Array
    is_real: NDArray[np.bool_]


class Descent:
    """The state of a fit.

    Attributes:
        weights: of the columns of the evidence.
        anchors: rows; each times (values - guess) is a further miss, which holds what the data leaves open.
        steps_left: when they run out, the fit has not converged.
    """

    def __init__(
        self,
        observations: Observations,
        unknowns: ParameterBounds,
        steps: int,
        report: Callable[[float, float], object],
    ) -> None:
        self.observations, self.unknowns, self.steps_left, self._report = (
            observations,
            unknowns,
            steps,
            report,
        )
        self.values, self.rows = unknowns.start(unknowns.guess), len(observations.seen)
        self.weights, self.anchors = np.ones(len(observations.owners)), np.zeros((0, len(self.values)))
        self.table, self.slopes = np.zeros(observations.seen.shape), np.zeros((0, len(self.values)))

    def weighed(self, table: Array, values: Array) -> Array:
        misses = (table * self.weights)[self.observations.seen[: len(table)]]
        return np.concatenate([misses, self.anchors @ (values - self.unknowns.guess)])

    @property
    def cost(self) -> float:
        return float(np.sum(self.weighed(self.table, self.values) ** 2))

    @property
    def variance(self) -> float:
        """The estimated variance of a weighted miss."""
        return self.cost / max(self.observations.seen[: self.rows].sum() - len(self.values), 1)

    @property
    def residual(self) -> float:
        return math.sqrt(np.mean(self.table[self.observations.seen[: self.rows]] ** 2))

    @property
    def round_off(self) -> float:
        """A change of the weighted misses that is too small to mean anything."""
        signal = np.maximum(self.observations.spreads, 1e-4) * self.weights
        return 1e-7 * float(np.linalg.norm(self.observations.seen[: self.rows] * signal))

    def accepts(self, values: Array, ceiling: float) -> bool:
        """Move there if the model runs, and the cost is below the ceiling."""
        if not self.unknowns.allows(values):
            return False
        try:
            table = self.observations.misses(values, self.rows)
        except (ModelError, SimulationError):
            return False
        if not np.sum(self.weighed(table, values) ** 2) < ceiling:
            return False
        self.values, self.table = values, table
        return True

    def directions(self, anchored: bool = True) -> Directions:
        count = len(self.values)
        slopes = np.vstack([self.slopes, self.anchors * anchored]) * self.unknowns.scales(self.values)
        misses = self.weighed(self.table, self.values)
        # The padding gives every parameter a direction, however few the misses.
        left, strengths, rows = np.linalg.svd(np.pad(slopes, ((0, count), (0, 0))), full_matrices=False)
        round_off = np.maximum(self.round_off, 1e-7 * np.abs(rows) @ np.linalg.norm(slopes, axis=0))
        return Directions(rows, strengths, misses @ left[: len(misses)], strengths > round_off)

    def settle(self, is_rough: bool = False) -> bool:
        """Fit the first `rows`, and say whether the search came to rest."""
        rows = self.rows
        damping = 0.0
        last_step = max(self.steps_left - _MOST_ROUGH_STEPS, 0) if is_rough else 0
        while True:
            self._report(rows / len(self.observations.seen), self.residual)
            slopes = self.observations.slopes(self.values, rows) * self.weights[:, None]
            if not np.isfinite(slopes).all():
                raise SimulationError("The run has no derivative at these values. Start from others.")
            self.slopes, cost, variance = slopes[self.observations.seen[:rows]], self.cost, self.variance
            found = self.directions()
            wanted = found.is_real
            if is_rough:
                # A short stretch says little about most parameters, and must not drag them after its noise.
                noise = variance * max(1 - np.sum(found.pulls[wanted] ** 2) / (cost or 1), 0)
                wanted = wanted & (found.pulls**2 > SIGNIFICANT**2 * noise)
            enough = max(variance, 0.01 * cost) if is_rough else 1e-4 * variance
            if self._step(found, wanted, 0.0, enough) is None:
                return True
            if self.steps_left <= last_step:
                return False
            self.steps_left -= 1
            while (trial := self._step(found, wanted, damping, 0.01 * enough)) is not None:
                reach = np.abs(trial - self.values) / self.unknowns.scales(self.values)
                if reach.max() <= _LONGEST_STEP and self.accepts(trial, cost):
                    break
                damping = max(10 * damping, 0.1 * found.strengths[wanted].min() ** 2)
            if cost - self.cost <= 0.1 * enough:
                return True
            damping /= 10

    def _step(
        self, found: Directions, wanted: NDArray[np.bool_], damping: float, enough: float
    ) -> Array | None:
        """The values after one damped step in the wanted directions. None if it promises too little."""
        if not wanted.any():
            return None
        scales, weakest = self.unknowns.scales(self.values), found.strengths[found.is_real].min()
        stiffness = np.maximum(found.strengths, 1e-2 * weakest) ** 2 + damping
        moves = scales[:, None] * found.rows.T
        wish = self.values - moves @ (wanted * found.strengths * found.pulls / stiffness)
        trial = self.unknowns.nearest(wish, moves / np.sqrt(stiffness), self.values)
        step = (trial - self.values) / scales
        change = found.strengths * (found.rows @ step)
        return trial if -change @ (2 * found.pulls + change) > enough and np.abs(step).max() > 1e-10 else None

"""The thrust and the room to steer that a craft's rotors leave it, with all of them or after some have failed."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..spec.checks import Array
from .zonotopes import Zonotope, spans_all

ROLL, PITCH, YAW, THRUST = range(4)
_WITHOUT_YAW = [ROLL, PITCH, THRUST]
# Of the rotors' whole reach: a hover this near to a facet is on it, and one this far outside only turns slowly.
_ON_FACET, _NEAR_FACET = 1e-4, 0.01
# Of the tilt that it can make by giving up yaw.
_BORROWED = 0.3


class Unflyable(Exception):
    """Why some rotors cannot hold a craft, in words that follow its name."""


class Authority(NamedTuple):
    """Thrusts that keep a craft level, and the angular accelerations that it can make in a hover.

    A craft whose `yawing` is zero flies without steering its heading, and with the rotors marked `idle` at rest.
    """

    least_thrust: float
    most_thrust: float
    tilting: float
    yawing: float
    idle: NDArray[np.bool_]


class Steering(NamedTuple):
    """A craft's outputs about a hover: (roll, pitch, yaw, thrust) for the whole range of each, and the share in use."""

    edges: Array
    used: Array
    weight: float
    lever: float
    inertia: Array

    def authority(self, failed: NDArray[np.bool_]) -> Authority:
        level = self._reach(failed, _WITHOUT_YAW)
        if level is None or self._thrusts(level)[2].min() < _ON_FACET:
            raise Unflyable(
                "cannot balance: its centre of mass is not between its rotors, so it tips over at any thrust. "
                "Move it, or them."
            )
        if (whole := self._reach(failed, [ROLL, PITCH, YAW, THRUST])) is None:
            if self._untwisted(failed):
                return self._without_yaw(level, failed)
            raise _spinning()
        least, most, slack = self._thrusts(whole)
        if slack.min() > _ON_FACET:
            tilting = max(self._tilting(whole), _BORROWED * self._tilting(level))
            yawing = min(whole.room(np.r_[self.inertia[2] * side, 0]) for side in (1, -1))
            return Authority(least, most, tilting, yawing, failed)
        # Only with some rotors at rest do the twists cancel. Using those would turn it one way, and never back.
        least, most, _ = self._thrusts(level)
        slack = whole.slack - whole.normals[:, THRUST] * (min(self.weight, most) - self.weight)
        idle = failed.copy()
        idle[~failed] = whole.along[slack.argmin()] < -10 * _ON_FACET
        if slack.min() < -_NEAR_FACET or (level := self._reach(idle, _WITHOUT_YAW)) is None:
            raise _spinning()
        return self._without_yaw(level, idle)

    def _reach(self, off: NDArray[np.bool_], rows: list[int]) -> Zonotope | None:
        """What the other outputs can make in some rows, if they can steer them all."""
        edges = self.edges[rows]
        if not spans_all(edges[:, ~off] / np.where(np.equal(rows, THRUST), 1, self.lever)[:, None]):
            return None
        reach = Zonotope(edges[:, ~off], self.used[~off])
        reach.slack -= reach.normals @ (edges[:, off] @ self.used[off])
        return reach

    def _thrusts(self, reach: Zonotope) -> tuple[float, float, Array]:
        """The least and the most thrust, and the slack halfway between."""
        up = np.eye(reach.normals.shape[1])[-1]
        least, most = self.weight - reach.room(-up), self.weight + reach.room(up)
        return least, most, reach.slack - reach.normals[:, -1] * ((least + most) / 2 - self.weight)

    def _tilting(self, reach: Zonotope) -> float:
        ways = [(math.cos(angle), math.sin(angle), 0.0) for angle in np.arange(8) * math.tau / 8]
        rest = np.zeros(reach.normals.shape[1] - 2)
        return min(reach.room(np.r_[self.inertia[:2] @ way, rest]) for way in ways)

    def _untwisted(self, off: NDArray[np.bool_]) -> bool:
        """Whether outputs that cannot steer its yaw leave it none in a hover."""
        lost, edges = self.edges[:, off] @ self.used[off], self.edges[:, ~off]
        change = np.linalg.lstsq(edges[_WITHOUT_YAW], lost[_WITHOUT_YAW], rcond=None)[0]
        return bool(abs(edges[YAW] @ change - lost[YAW]) < _NEAR_FACET * np.linalg.norm(self.edges[YAW]))

    def _without_yaw(self, level: Zonotope, idle: NDArray[np.bool_]) -> Authority:
        least, most, slack = self._thrusts(level)
        if slack.min() < _ON_FACET:
            raise _spinning()
        return Authority(least, most, self._tilting(level), 0.0, idle)


def _spinning() -> Unflyable:
    return Unflyable(
        "would spin: its rotors can hold it level, but their twists do not cancel while they do. Make neighbours spin "
        "opposite ways, or move its centre of mass to their middle."
    )

"""What is asked all along a motion: to be calm, and to keep within bounds. Each is more rows of residuals.

A bound's residual must not be above zero. It has some margin, and is in units of how much of that may be used up.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry.frames import Frame, cross
from ...geometry.winding import Indices
from ...kernels.dynamics import bodies
from ...kernels.optimal.gaps import DELAY, GAP, NORMAL, WITNESS
from ...model.model import Model
from ...model.tree import Node
from ...rotations.quaternions import conjugate, multiply
from ...spec.checks import Array
from .obstacles import Obstacles

Samples = Mapping[str, Array]
JointBound = tuple[Node, int, float, float, Sequence[float]]

# Of a margin: how much may be used up.
GIVE = 0.25
# Of the duration: the time in which a margin grows from the start, or shrinks towards a goal.
_RAMP = 0.15
# Of a clearance: what is left of it at a goal. Further off than `_RANGE` of them, nothing matters.
_AT_GOAL, _RANGE = 0.1, 3.0


class Term(ABC):
    """Rows that come in sets of `width`, a set for each of its `times`."""

    times: Array
    width: int
    # Of a wish. With none, it is a bound.
    weights: Array | float = 0.0

    @abstractmethod
    def residuals(self, samples: Samples) -> Array:
        """Its rows, from q, v and bodies at its times."""

    @abstractmethod
    def slopes(self, duals: Samples) -> Array:
        """(rows, lanes), from the same with a last axis of the value and then its slopes."""

    def start_at(self, q: Array) -> None:  # noqa: B027
        """Allow for a start that lies within the margins."""

    def describe(self, column: int) -> str:
        """What one of a set's bounds holds back."""
        return ""


def _ramp(times: Array, zeros: Sequence[float], duration: float, lead: float = 0.0) -> Array:
    """From 0 at some times up to 1, as a gap grows when something starts from rest."""
    away = np.abs(times[:, None] - np.array(zeros)).min(axis=1, initial=math.inf) - lead
    return np.asarray(np.clip(away / (_RAMP * duration), 0, 1) ** 2)


class Calm(Term):
    """The squared acceleration of some joints, along the cubic between the two ends of each interval.

    A position motor moves in a step for each interval, so for joints that are `stepped` the mean speed counts.
    """

    def __init__(
        self, nodes: Sequence[Node], stepped: Sequence[bool], weights: Array, duration: float, intervals: int
    ) -> None:
        self._q, self._v = [node.q.start for node in nodes], [node.v.start for node in nodes]
        self._hold = hold = duration / intervals
        self._smooth, self._spans = ~np.array(stepped)[:, None], np.where(stepped, duration, hold)[:, None]
        # A sample at the very end of an interval would belong to the next.
        self.times = hold * (np.arange(intervals)[:, None] + (0, 1 - 1e-9)).ravel()
        self.width, self.weights = len(nodes), np.tile(weights * hold, 2 * intervals)

    def residuals(self, samples: Samples) -> Array:
        q, v = np.atleast_3d(samples["q"][:, self._q]), np.atleast_3d(samples["v"][:, self._v]) * self._smooth
        bend = (q[1::2] - q[::2]) / self._hold - (v[1::2] + v[::2]) / 2
        rows = np.stack([v[1::2] - v[::2], math.sqrt(12) * bend], axis=1) / self._spans
        return rows.reshape(-1, *samples["q"].shape[2:])

    def slopes(self, duals: Samples) -> Array:
        return self.residuals(duals)[:, 1:]


class JointBounds(Term):
    """Keeps joints off their stops or under their top speeds.

    Args:
        kind: "q" or "v".
        bounds: each a joint, the side (1 for the upper), the bound, its margin, and the times when that is none.
    """

    def __init__(self, kind: str, bounds: Sequence[JointBound], times: Array) -> None:
        self._kind, self.times, self.width = kind, times, len(bounds)
        self._nodes, sides, ends, margins, goals = zip(*bounds, strict=True)
        self._columns = [getattr(node, kind).start for node in self._nodes]
        self._sides, self._ends, self._whole = np.array(sides), np.array(ends), np.array(margins)
        self._towards_goals = np.transpose([_ramp(times, zeros, times[-1]) for zeros in goals])
        self._margins = self._units = self._whole

    def start_at(self, q: Array) -> None:
        room = self._sides * (self._ends - q[self._columns]) if self._kind == "q" else self._whole
        grown = room + self._whole * _ramp(self.times, [0], self.times[-1])[:, None]
        self._margins = np.minimum(self._whole * self._towards_goals, grown)
        self._units = GIVE * np.maximum(self._margins, 0.01 * self._whole)

    def residuals(self, samples: Samples) -> Array:
        beyond = self._sides * (samples[self._kind][:, self._columns] - self._ends)
        return np.ravel((beyond + self._margins) / self._units)

    def slopes(self, duals: Samples) -> Array:
        slopes = duals[self._kind][:, self._columns, 1:] * (self._sides / self._units)[..., None]
        return np.reshape(slopes, (-1, slopes.shape[-1]))

    def describe(self, column: int) -> str:
        return f"{self._nodes[column].name!r} reaches its {'limit' if self._kind == 'q' else 'top speed'}"


class Clearances(Term):
    """Keeps pairs of bodies apart. Each of its times stands for the stretch around it, so no moment is missed.

    Args:
        avoided: the first so many pairs are those with obstacles, and the rest are within an arm.
        clearance: what the user asks for from obstacles. The default gives way near the `goal_times`.
    """

    def __init__(
        self,
        obstacles: Obstacles,
        avoided: int,
        clearance: float | None,
        goal_times: Sequence[float],
        duration: float,
        count: int,
    ) -> None:
        self.obstacles, self._duration, self._span = obstacles, duration, duration / count
        self.times, self.width = (np.arange(count) + 0.5) * self._span, len(obstacles.pairs)
        self._is_own = np.arange(self.width) >= avoided
        self.whole = np.full(self.width, obstacles.clearance)
        shares = np.maximum(_ramp(self.times, goal_times, duration, self._span / 2), _AT_GOAL)
        self._wanted = self.whole * shares[:, None]
        if clearance is not None:
            self._wanted[:, :avoided] = self.whole[:avoided] = clearance / (1 - GIVE)
        self.kept, self._margins, self._units = self.whole, self._wanted, self._wanted
        self._indices: Indices = np.array([[node.index for node in pair] for pair in obstacles.pairs]).T
        self._last: tuple[Array, Array] | None = None

    def start_at(self, q: Array) -> None:
        whole, model = self.whole, self.obstacles.model
        (found,) = self.obstacles.at(q[None], _RANGE * whole.max())
        gaps, self.kept = found[:, GAP], whole.copy()
        for row in np.flatnonzero(gaps < 2 * whole).tolist():
            rates = sum(
                sign
                * found[row, NORMAL:WITNESS]
                @ model.jacobian(q, node.name, _point_in(model, q, node, found[row]))[3:]
                for sign, node in zip((1, -1), self.obstacles.pairs[row], strict=True)
            )
            # Those that were built close stay so. Links that start in one another pass through each other in a run.
            if self._is_own[row] or np.abs(rates).max() < 1e-6 * self.obstacles.size:
                self.kept[row] = gaps[row] / 2 if gaps[row] > 0.02 * whole[row] else -math.inf
        ramp = _ramp(self.times, [0], self._duration, self._span / 2)[:, None]
        grown = gaps + (whole - np.minimum(gaps, 0)) * ramp
        self._margins = np.maximum(
            np.minimum(np.minimum(self._wanted, self.kept), grown), -self.obstacles.size
        )
        self._units = GIVE * np.maximum(self._margins, 0.01 * whole)

    def _measure(self, states: Array) -> Array:
        if self._last is None or not np.allclose(states, self._last[0], rtol=0, atol=1e-6 * self.whole.min()):
            self._last = states.copy(), self.obstacles.measure(states, _RANGE * self.whole.max(), self._span)
        return self._last[1]

    def residuals(self, samples: Samples) -> Array:
        return np.ravel((self._margins - self._measure(samples["bodies"])[..., GAP]) / self._units)

    def slopes(self, duals: Samples) -> Array:
        states = duals["bodies"]
        found, slopes = self._measure(states[..., 0]), np.zeros((*self._units.shape, states.shape[-1] - 1))
        moments, rows = np.nonzero(found[..., NORMAL:WITNESS].any(axis=-1))
        near = found[moments, rows][:, None]
        delay, normal = near[..., DELAY, None], near[..., NORMAL:WITNESS]
        for sign, indices in zip((-1, 1), self._indices, strict=True):
            own = states[moments, indices[rows]].swapaxes(1, 2)
            position, turn, velocity, spin = np.split(
                own, [bodies.ORIENTATION, bodies.VELOCITY, bodies.ANGULAR_VELOCITY], axis=-1
            )
            turning = 2 * multiply(turn[:, 1:], conjugate(turn[:, :1]))[..., 1:] + delay * spin[:, 1:]
            shift = position + delay * velocity
            moved = shift[:, 1:] + cross(turning, near[..., WITNESS:] - shift[:, :1])
            slopes[moments, rows] += sign * (moved * normal).sum(axis=-1)
        return np.reshape(slopes / self._units[..., None], (-1, slopes.shape[-1]))

    def describe(self, column: int) -> str:
        node, other = self.obstacles.pairs[column]
        return f"{node.name!r} strikes {other.name!r} or nearly does"


def _point_in(model: Model, q: Array, node: Node, found: Array) -> Array:
    """The nearest point of a pair, in the frame of one of its bodies."""
    position, turn = (rows[node.index] for rows in model.forward_kinematics(q))
    return Frame(turn, position).inverse().point(found[WITNESS:])

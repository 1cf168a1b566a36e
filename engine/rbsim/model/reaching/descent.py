"""Moving the joints, within their limits, to where some rows miss least while others are kept.

It is Levenberg and Marquardt's method. Each step solves a quadratic problem between bounds, in which the rows that are
kept weigh far more than the rest, and is then brought back onto those rows.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np

from ...geometry.frames import Frame
from ...kernels.algebra.bounded import BoundedProblem, solve_bounded
from ...kernels.compiler.loading import bind, new_memory
from ...rotations.quaternions import from_rotation_vector
from ...spec.checks import Array
from ...spec.joints import Revolute, limits_of
from ..bounded_problems import new_problem
from ..parts.constraint_rows import dof_units
from ..tree import Node
from .rows import Kinematics, Pose, Rows, turn_between

# A miss that is none, in radians or in the mechanism's size.
EXACT = 1e-10
_KEPT_WEIGHT = 1e6
# In radians. A longer step may leap to another way of reaching.
_LONGEST_TURN = 0.5
_MOST_STEPS, _MOST_RESTORING_STEPS = 200, 12
_LEAST_DAMPING, _MOST_DAMPING = 1e-12, 1e6


class _Solvers(threading.local):
    def __init__(self) -> None:
        self._made: dict[int, tuple[BoundedProblem, list[Array], Callable[[], None]]] = {}

    def solve(self, matrix: Array, offsets: Array, least: Array, most: Array) -> Array:
        if (size := len(offsets)) not in self._made:
            problem = new_problem(new_memory(), size)
            own = problem.matrix, problem.offsets, problem.least, problem.most, problem.solution
            self._made[size] = problem, [table.lanes[:, 0] for table in own], bind(solve_bounded, problem)
        _, tables, run = self._made[size]
        for table, numbers in zip(
            tables, (matrix.ravel(), offsets, least, most, np.zeros(size)), strict=True
        ):
            table[:] = numbers
        run()
        return tables[-1].copy()


_SOLVERS = _Solvers()


class Freedoms:
    """The freedoms that may move, each in radians or in the mechanism's size."""

    def __init__(self, model: Kinematics, nodes: Sequence[Node], size: float) -> None:
        self._model = model
        self.columns = np.array([at for node in nodes for at in range(node.v.start, node.v.stop)], dtype=int)
        self.units = np.array([unit for node in nodes for unit in dof_units(node, size)])
        plain: list[int] = []
        places: list[int] = []
        limits, first = [], 0
        self._balls: list[tuple[slice, slice]] = []
        for node in nodes:
            count = node.joint.nv - 3 * (node.joint.nq > node.joint.nv)
            plain += range(first, first + count)
            places += range(node.q.start, node.q.start + count)
            limits += [limits_of(node.joint)] * count
            first += node.joint.nv
            if count < node.joint.nv:
                self._balls.append((slice(first - 3, first), slice(node.q.stop - 4, node.q.stop)))
        self._plain, self._places = np.array(plain, dtype=np.intp), np.array(places, dtype=np.intp)
        self._lower, self._upper = np.reshape(limits, (-1, 2)).T
        self._hinges = [node for node in nodes if isinstance(node.joint, Revolute)]
        # What slides has no wrong way to leap to.
        self.longest = _LONGEST_TURN * np.array(
            [unit for node in nodes for unit in dof_units(node, math.inf)]
        )

    def pose(self, q: Array, step: Array) -> Pose:
        """The pose that a step leads to, within the limits."""
        q, step = q.copy(), step * self.units
        q[self._places] = np.minimum(
            np.maximum(q[self._places] + step[self._plain], self._lower), self._upper
        )
        for turn, place in self._balls:
            if step[turn].any():
                q[place] = Frame.of(q[place]).then(Frame.of(from_rotation_vector(step[turn]))).quaternion
        return Pose(self._model, q)

    def room(self, q: Array) -> tuple[Array, Array]:
        """The least and the most of a step."""
        least, most = np.full((2, len(self.units)), [[-math.inf], [math.inf]])
        least[self._plain], most[self._plain] = self._lower - q[self._places], self._upper - q[self._places]
        return least / self.units, most / self.units

    def between(self, first: Array, second: Array) -> Array:
        """The step from one q to another."""
        step = np.zeros(len(self.units))
        step[self._plain] = second[self._places] - first[self._places]
        for turn, place in self._balls:
            step[turn] = turn_between(first[place], second[place])
        return step / self.units

    def unwound(self, q: Array, start: Array) -> Pose:
        """With the whole turns of each hinge that bring it nearest to the start, within its limits."""
        q = q.copy()
        for node in self._hinges:
            at, (lower, upper) = node.q.start, limits_of(node.joint)
            turns = np.round((start[at] - q[at]) / math.tau)
            fewest, most = np.ceil((lower - q[at]) / math.tau), np.floor((upper - q[at]) / math.tau)
            q[at] = min(max(q[at] + math.tau * min(max(turns, fewest), most), lower), upper)
        return Pose(self._model, q)


class Stack:
    """Several sets of rows as one."""

    def __init__(self, sets: Sequence[Rows], freedoms: Freedoms) -> None:
        self._sets, self._freedoms = sets, freedoms
        self.least = np.concatenate([np.zeros(0), *(rows.least for rows in sets)])
        self.most = np.concatenate([np.zeros(0), *(rows.most for rows in sets)])
        self._ranged = np.flatnonzero(self.least < self.most)
        self._last: tuple[Pose | None, Array, Array] = None, np.zeros(0), np.zeros((0, len(freedoms.units)))

    def measure(self, pose: Pose) -> tuple[Array, Array]:
        if self._sets and pose is not self._last[0]:
            values, slopes = map(
                np.concatenate, zip(*[rows.measure(pose) for rows in self._sets], strict=True)
            )
            self._last = pose, values, slopes[:, self._freedoms.columns] * self._freedoms.units
        return self._last[1:]

    def cost(self, pose: Pose) -> float:
        """The sum of the squared misses."""
        values = self.measure(pose)[0]
        misses = values - np.minimum(np.maximum(values, self.least), self.most)
        return float(misses @ misses)

    def linear(self, pose: Pose) -> tuple[Array, Array, Array, Array, Array]:
        """The misses, their slopes in a step, and those in the slacks of rows with a range, with the slacks' bounds."""
        values, slopes = self.measure(pose)
        nearest, slacks = np.minimum(np.maximum(values, self.least), self.most), self._ranged
        in_slacks = np.zeros((len(values), len(slacks)))
        in_slacks[slacks, np.arange(len(slacks))] = -1
        return (
            values - nearest,
            slopes,
            in_slacks,
            (self.least - nearest)[slacks],
            (self.most - nearest)[slacks],
        )


def _step(
    freedoms: Freedoms, pose: Pose, wanted: Stack, kept: Stack | None, damping: float
) -> tuple[Array, float]:
    """A step, and the cost that it promises."""
    count, (least, most) = len(freedoms.units), freedoms.room(pose.q)
    misses, slopes, in_slacks, lower, upper = wanted.linear(pose)
    # Either the wanted rows have ranges, or there are kept ones.
    own = np.hstack([slopes, in_slacks]) if len(lower) else slopes
    if kept is None:
        matrix, offsets = own.T @ own, misses @ own
    else:
        errors, theirs, in_slacks, lower, upper = kept.linear(pose)
        theirs = np.hstack([theirs, in_slacks])
        matrix, offsets = _KEPT_WEIGHT * (theirs.T @ theirs), _KEPT_WEIGHT * (errors @ theirs)
        matrix[:count, :count] += own.T @ own
        offsets[:count] += misses @ own
    matrix.ravel()[:: len(matrix) + 1][:count] += damping
    step = _SOLVERS.solve(matrix, offsets, np.concatenate([least, lower]), np.concatenate([most, upper]))
    step /= max(1.0, np.abs(step[:count] / freedoms.longest).max())
    left = misses + own @ step[: own.shape[1]]
    return step[:count], float(left @ left)


def descend(
    freedoms: Freedoms,
    pose: Pose,
    wanted: Stack,
    kept: Stack | None = None,
    precision: float = 1e-4,
    steps: int = _MOST_STEPS,
) -> Pose:
    """Go downhill from a pose that has the kept rows, until a step gains less than `precision` of the cost."""
    cost, boldness = wanted.cost(pose), 0.01
    slack = max(kept.cost(pose), EXACT**2) if kept else 0.0
    for _ in range(steps if len(freedoms.units) else 0):
        if cost <= EXACT**2 or boldness > _MOST_DAMPING:
            break
        # Damping that fades with the miss keeps the convergence quadratic.
        step, promise = _step(freedoms, pose, wanted, kept, boldness * min(cost, 1.0) + _LEAST_DAMPING)
        if cost - promise <= 1e-3 * precision * cost:
            break
        tried = freedoms.pose(pose.q, step)
        if kept:
            tried = descend(freedoms, tried, kept, steps=_MOST_RESTORING_STEPS)
        gain = cost - wanted.cost(tried)
        if gain <= 0 or (kept and kept.cost(tried) > slack):
            boldness *= 8
            continue
        quality = gain / (cost - promise)
        boldness *= 0.25 if quality > 0.7 else 4.0 if quality < 0.3 else 1.0
        pose, cost = tried, wanted.cost(tried)
        if gain < precision * cost and quality > 0.3:
            break
    return pose

"""Goals as rows of residuals, which are zero where a goal is met."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from ...errors import ModelError
from ...kernels.dynamics import bodies
from ...model.tree import Node, Tree
from ...spec.bodies import naming_body
from ...spec.checks import Array
from ...spec.goals import AIMS, Goal
from .path_terms import Clearances, Term

# Slopes pass through the residuals as imaginary parts this small.
_IMAGINARY = 1e-30


def _turn_from(target: Array, quaternions: Array) -> Array:
    """The shortest rotation vector, in the target's axes."""
    w, vector = quaternions @ target, quaternions[..., 1:]
    vector = target[0] * vector - quaternions[..., :1] * target[1:] - np.cross(target[1:], vector)
    side = np.where(w.real < 0, -1, 1)
    square = (vector * vector).sum(axis=-1)
    sine = np.sqrt(np.where(square.real < 1e-10, 1, square))
    factor = np.where(square.real < 1e-10, 2 + square / 3, 4 * np.arctan(sine / (1 + w * side)) / sine)
    return vector * (factor * side)[..., None]


def _nudged(duals: Array) -> Array:
    return np.moveaxis(duals[..., :1] + 1j * _IMAGINARY * duals[..., 1:], -1, 1)


class _Aim:
    """One of the things that a goal asks for, at all of its times."""

    def __init__(self, goal: Goal, kind: str, node: Node, duration: float) -> None:
        self.goal, self.kind, self._node = goal, kind, node
        self.times = np.atleast_1d(np.array(duration if goal.time is None else goal.time, dtype=float))
        if self.times.max() > duration * (1 + 1e-6):
            raise ModelError(
                f"its time of {self.times.max():g} s is past the end, at {duration:g} s. Lengthen the run."
            )
        self._target, self.given, self.turns = goal.target(kind, node.joint)

    def residuals(self, rows: Mapping[str, Array]) -> Array:
        """The misses, as (times, lanes, given entries), from arrays of (times, lanes, ...)."""
        body = rows["bodies"][:, :, self._node.index]
        turn, spin = body[..., bodies.ORIENTATION : bodies.VELOCITY], body[..., bodies.ANGULAR_VELOCITY :]
        if self.kind in ("q", "v"):
            found = rows[self.kind][..., getattr(self._node, self.kind)]
        elif self.kind in ("orientation", "angular_velocity"):
            found = turn if self.kind == "orientation" else spin
        else:
            twice = 2 * np.cross(turn[..., 1:], self.goal.point)
            arm = self.goal.point + turn[..., :1] * twice + np.cross(turn[..., 1:], twice)
            velocity = body[..., bodies.VELOCITY : bodies.ANGULAR_VELOCITY] + np.cross(spin, arm)
            found = velocity if self.kind == "velocity" else body[..., : bodies.ORIENTATION] + arm
        misses = found - self._target
        if self.turns:
            misses = np.concatenate(
                [misses[..., :-4], _turn_from(self._target[-4:], found[..., -4:])], axis=-1
            )
        return misses[..., self.given]


class GoalResiduals:
    """The residuals of a run against its goals, and then those of the terms that hold along its path.

    Attributes:
        times: at which a run must be sampled.
        samples, weights, is_hard: for each residual, its sample; and its weight, unless it must be met.
        is_bound: for each residual, whether it only must not be above zero.
        turning_samples: those at which an orientation must be met.
    """

    def __init__(
        self, goals: Sequence[Goal], tree: Tree, duration: float, terms: Sequence[Term] = ()
    ) -> None:
        self._goal_residuals, self.terms = [], terms
        for goal in goals:
            node = tree.node(goal.body, "Goal")
            with naming_body(goal.body, "Goal of"):
                self._goal_residuals += [
                    _Aim(goal, kind, node, duration) for kind in AIMS if getattr(goal, kind) is not None
                ]
        asked = [aim.times for aim in self._goal_residuals] + [term.times for term in terms]
        self.times = np.unique(
            np.minimum(
                np.concatenate([[0, duration], *asked]),
                duration,
            )
        )
        self._samples = [
            np.searchsorted(self.times, np.minimum(aim.times, duration)) for aim in self._goal_residuals
        ]
        self.samples = np.concatenate(
            [
                np.repeat(at, len(aim.given))
                for aim, at in zip(self._goal_residuals, self._samples, strict=True)
            ]
        )
        self._owners = [aim for aim in self._goal_residuals for _ in range(len(aim.times) * len(aim.given))]
        self.weights = np.array([aim.goal.weight or 0.0 for aim in self._owners])
        self.turning_samples = np.unique(
            self.samples[(self.weights == 0) & np.array([aim.turns for aim in self._owners])]
        )
        self._term_samples = [self.times.searchsorted(term.times) for term in terms]
        own = [at.repeat(term.width) for term, at in zip(terms, self._term_samples, strict=True)]
        self._firsts = np.cumsum([len(rows) for rows in (self.samples, *own)])
        weights = [np.broadcast_to(term.weights, len(rows)) for term, rows in zip(terms, own, strict=True)]
        self.samples, self.weights = (
            np.concatenate([self.samples, *own]),
            np.concatenate([self.weights, *weights]),
        )
        self.is_goal = is_goal = np.arange(len(self.weights)) < self._firsts[0]
        self.is_hard, self.is_bound = (self.weights == 0) & is_goal, (self.weights == 0) & ~is_goal
        self._start, self.is_clearance = np.zeros(0), np.zeros(len(is_goal), dtype=bool)
        self.clearances = next((term for term in terms if isinstance(term, Clearances)), None)
        if self.clearances:
            first = terms.index(self.clearances)
            self.is_clearance[self._firsts[first] : self._firsts[first + 1]] = True

    def start_at(self, q: Array) -> None:
        if not np.array_equal(q, self._start):
            self._start = q.copy()
            for term in self.terms:
                term.start_at(q)

    def _for_terms(self, arrays: Mapping[str, Array]) -> Iterator[tuple[Term, dict[str, Array]]]:
        for term, samples in zip(self.terms, self._term_samples, strict=True):
            yield term, {name: arrays[name][samples] for name in ("q", "v", "bodies")}

    def _residuals(self, arrays: Mapping[str, Array], in_lanes: Callable[[Array], Array]) -> Array:
        found = [
            aim.residuals({name: in_lanes(arrays[name][samples]) for name in ("q", "v", "bodies")}).swapaxes(
                1, 2
            )
            for aim, samples in zip(self._goal_residuals, self._samples, strict=True)
        ]
        return np.concatenate([rows.reshape(-1, rows.shape[-1]) for rows in found])

    def residuals(self, arrays: Mapping[str, Array]) -> Array:
        """The residuals of all the goals, from a run's q, v and bodies."""
        own = self._residuals(arrays, lambda rows: rows[:, None])[:, 0]
        return np.concatenate([own, *(term.residuals(samples) for term, samples in self._for_terms(arrays))])

    def slopes(self, duals: Mapping[str, Array]) -> Array:
        """The slopes of the residuals, as (residuals, lanes).

        They come from arrays whose last axis has the value and then its slopes.
        """
        own = self._residuals(duals, _nudged).imag / _IMAGINARY
        return np.concatenate([own, *(term.slopes(samples) for term, samples in self._for_terms(duals))])

    def worst(self, residuals: Array) -> tuple[str, str, float]:
        """The body, the aim and the time of the hard goal that is missed by most."""
        row = int(np.where(self.is_hard, np.abs(residuals), -1).argmax())
        return self._owners[row].goal.body, self._owners[row].kind, float(self.times[self.samples[row]])

    def pressed(self, residuals: Array) -> list[tuple[Term, int, float]]:
        """Each term whose bounds hold a motion back, with the column and the time of the one that is pressed most."""
        found = []
        for term, first, last in zip(self.terms, self._firsts, self._firsts[1:], strict=False):
            row = int(residuals[first:last].argmax())
            if self.is_bound[first] and residuals[first + row] > -0.5:
                found.append((term, row % term.width, float(term.times[row // term.width])))
        return found

"""Goals as rows of residuals, which are zero where a goal is met."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...errors import ModelError
from ...kernels.dynamics import bodies
from ...model.tree import Node, Tree
from ...spec.bodies import naming_body
from ...spec.checks import Array
from ...spec.goals import AIMS, Goal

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
    """The residuals of a run against its goals.

    Attributes:
        times: at which a run must be sampled.
        samples, weights, is_hard: for each residual, its sample; and its weight, unless it must be met.
        turning_samples: those at which an orientation must be met.
    """

    def __init__(self, goals: Sequence[Goal], tree: Tree, duration: float) -> None:
        self._goal_residuals = []
        for goal in goals:
            node = tree.node(goal.body, "Goal")
            with naming_body(goal.body, "Goal of"):
                self._goal_residuals += [
                    _Aim(goal, kind, node, duration) for kind in AIMS if getattr(goal, kind) is not None
                ]
        self.times = np.unique(
            np.minimum(
                np.concatenate([[0, duration], *(aim.times for aim in self._goal_residuals)]), duration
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
        self.is_hard = self.weights == 0
        self.turning_samples = np.unique(
            self.samples[self.is_hard & np.array([aim.turns for aim in self._owners])]
        )

    def _residuals(self, arrays: Mapping[str, Array]) -> Array:
        found = [
            aim.residuals({name: rows[samples] for name, rows in arrays.items()}).swapaxes(1, 2)
            for aim, samples in zip(self._goal_residuals, self._samples, strict=True)
        ]
        return np.concatenate([rows.reshape(-1, rows.shape[-1]) for rows in found])

    def residuals(self, arrays: Mapping[str, Array]) -> Array:
        """The residuals of all the goals, from a run's q, v and bodies."""
        return self._residuals({name: arrays[name][:, None] for name in ("q", "v", "bodies")})[:, 0]

    def slopes(self, duals: Mapping[str, Array]) -> Array:
        """The slopes of the residuals, as (residuals, lanes).

        They come from arrays whose last axis has the value and then its slopes.
        """
        nudged = {
            name: np.moveaxis(rows[..., :1] + 1j * _IMAGINARY * rows[..., 1:], -1, 1)
            for name, rows in duals.items()
        }
        return self._residuals(nudged).imag / _IMAGINARY

    def worst(self, residuals: Array) -> tuple[str, str, float]:
        """The body, the aim and the time of the hard goal that is missed by most."""
        row = int(np.abs(residuals * self.is_hard).argmax())
        return self._owners[row].goal.body, self._owners[row].kind, float(self.times[self.samples[row]])

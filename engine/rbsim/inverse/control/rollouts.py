"""Rollouts of a model under a policy, and their Jacobians, with the model packed only once for each."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry.frames import Frame
from ...geometry.winding import Indices
from ...kernels.compiler.loading import bind
from ...kernels.contact.ticks import advance_world
from ...kernels.language import DUAL, FLOAT, Scalar, ScalarKind
from ...kernels.optimal.shooting import ContactShots, Shots, shoot, shoot_contact
from ...kernels.stepping.advance import ARRIVED, NEEDS_ROOM, advance
from ...model.model import Model
from ...model.pack_island import PackedIsland
from ...model.settings import Settings
from ...rotations.quaternions import skew
from ...run.runner import Runner
from ...spec.checks import Array
from ...spec.joints import Free
from .goal_residuals import GoalResiduals

# Of the steps: for the motion, and for its slopes, which only guide the search.
_TOLERANCE, _SLOPE_TOLERANCE = 1e-10, 1e-8
# For slopes that no other solver is given.
_ROUGH_SLOPE_TOLERANCE = 1e-6
# Position motors forget an error, so both may be this much coarser.
_SERVO_EASE = 100.0
# A rollout that takes this many times the work of the dearest so far has gone wild.
_PATIENCE, _LEAST_BUDGET = 50, 2_000_000
# Squares of larger residuals may overflow.
_WILD = 1e100


class Rollout(NamedTuple):
    states: Array  # (intervals + 1, width), as the kernels hold them
    controls: Array
    residuals: Array


class Linearized(NamedTuple):
    """Slopes in (u, x): of each interval's end, and of each residual in the interval that it falls in.

    `gaps` are from each stored state to where the interval before it ends.
    """

    ends: Array
    residuals: Array
    gaps: Array


def _state_width(island: PackedIsland) -> int:
    return len(island.system.q) + island.state_count - len(island.dof_nodes) - 1


class _PackedCopy:
    """One packed copy of the model."""

    def __init__(
        self, model: Model, settings: Settings, scalar: ScalarKind, limits: tuple[Array, Array]
    ) -> None:
        self.packed = packed = Runner(model, settings, scalar).packed
        memory, intervals = packed.islands[0].memory, len(settings.controls)
        self.width = sum(map(_state_width, packed.islands))
        self.size = sum(island.state_count - 1 for island in packed.islands)
        self.shots = memory.record(
            Shots,
            islands=packed.records,
            run=packed.record,
            advance=advance,
            intervals=intervals,
            hold=settings.duration / intervals,
            duration=settings.duration,
            controls=packed.controls,
            nudge=memory.table(Scalar, self.size),
            gap=memory.table(Scalar, self.size),
            gaps=memory.table(Scalar, intervals * self.size),
            steers=scalar == FLOAT,
            least=memory.numbers(float, limits[0]),
            most=memory.numbers(float, limits[1]),
            policy=memory.table(float, settings.controls.size * (self.size + 1)),
            **{name: memory.table(float, (intervals + 1) * self.width) for name in ("states", "reference")},
        )
        if packed.world:
            request = memory.record(
                ContactShots, shots=self.shots, world=packed.world.record, advance=advance_world
            )
            self.shots.contact = memory.tasks([(shoot_contact, request)])
        self._shoot, self._dearest = bind(shoot, self.shots, scalar), 0
        self.lanes = {
            name: getattr(packed.output, name).lanes.reshape(
                len(packed.times), *packed.shapes[name], scalar.words
            )
            for name in ("q", "v", "bodies")
        }

    def shoot(self) -> bool:
        budget = max(_PATIENCE * self._dearest, _LEAST_BUDGET) if self._dearest else 1 << 60
        while True:
            self.shots.budget = budget
            self._shoot()
            self.packed.raise_failures()
            if self.shots.status != NEEDS_ROOM or not self.packed.world:
                break
            self.packed.world.room.grow()
        if self.shots.status == ARRIVED:
            self._dearest = max(self._dearest, budget - self.shots.budget)
        return self.shots.status == ARRIVED


class Rollouts:
    """Runs a model under given controls, and linearises those runs.

    x is the tangent of the kernels' state, less what nothing depends on, such as the angles of rotors.
    """

    def __init__(
        self,
        model: Model,
        settings: Settings,
        goal_residuals: GoalResiduals,
        limits: tuple[Array, Array],
        is_rough: bool,
        is_servoed: bool = False,
    ) -> None:
        ease = _SERVO_EASE if is_rough and is_servoed else 1.0
        self._slope_tolerance = ease * (_ROUGH_SLOPE_TOLERANCE if is_rough else _SLOPE_TOLERANCE)
        self.model, self._goal_residuals, self._limits = model, goal_residuals, limits
        self._settings = replace(settings, times=goal_residuals.times)
        self._plain = _PackedCopy(model, replace(self._settings, tolerance=ease * _TOLERANCE), FLOAT, limits)
        self._islands = self._plain.packed.islands
        self._kept = np.flatnonzero(
            [name != "angle" for island in self._islands for name in island.tangent_names]
        )
        self.size, (self.intervals, self._count) = len(self._kept), settings.controls.shape
        knots = settings.duration / self.intervals * np.arange(1, self.intervals)
        self.interval_of = np.searchsorted(knots, goal_residuals.times * (1 + 1e-14), side="right")[
            goal_residuals.samples
        ]
        self.start = np.concatenate(
            [
                np.r_[island.stepper.q0.lanes[:, 0], island.stepper.y0.lanes[len(island.dof_nodes) : -1, 0]]
                for island in self._islands
            ]
        )

    @cached_property
    def _quaternions(self) -> Indices:
        """Where the quaternions stand in a state, as rows of four indices."""
        places, at = [], 0
        for island in self._islands:
            ends = [
                island.links[node].first_q + node.joint.nq
                for node in island.carriers
                if node.joint.nq > node.joint.nv
            ]
            places += [range(at + end - 4, at + end) for end in ends]
            at += _state_width(island)
        return np.array(places, dtype=int).reshape(-1, 4)

    def largest_turn(self, rollout: Rollout, other: Rollout) -> float:
        """The largest angle between two rollouts, of any ball or free joint at any time."""
        cosines = (rollout.states[:, self._quaternions] * other.states[:, self._quaternions]).sum(axis=-1)
        return 2 * math.acos(max(cosines.min(initial=1), -1))

    @cached_property
    def _dual(self) -> _PackedCopy:
        return _PackedCopy(
            self.model, replace(self._settings, tolerance=self._slope_tolerance), DUAL, self._limits
        )

    def start_from(self, q: Array, v: Array) -> Array:
        state, at = self.start.copy(), 0
        for island in self._islands:
            own = np.concatenate(island.own_state(q, v))
            state[at : at + len(own)] = own
            at += _state_width(island)
        return state

    def public_state(self, state: Array) -> tuple[Array, Array, Array]:
        """The user's q and v, and the slope of x in their tangent."""
        model, at, column = self.model, 0, 0
        q, v, slopes = np.zeros(model.nq), np.zeros(model.nv), np.zeros((self._plain.size, 2 * model.nv))
        for island in self._islands:
            nq, nv = len(island.system.q), len(island.dof_nodes)
            for node in island.carriers:
                link, count = island.links[node], node.joint.nv
                first = link.dofs[0].index
                q[node.q], v[node.v] = (
                    state[at + link.first_q :][: node.joint.nq],
                    state[at + nq + first :][:count],
                )
                block = np.eye(2 * count)
                if isinstance(node.joint, Free):
                    center, spin = -island.frame_in_link(node).position, v[node.v][3:]
                    rotation = Frame.of(q[node.q][3:]).rotation
                    q[node.q][:3] -= rotation @ center
                    v[node.v][:3] -= rotation @ np.cross(spin, center)
                    block[:3, 3:6] = block[6:9, 9:] = -rotation @ skew(center)
                    block[6:9, 3:6] = -rotation @ skew(np.cross(spin, center))
                own, public = np.arange(count) + column + first, np.arange(count) + node.v.start
                slopes[np.ix_(np.r_[own, own + nv], np.r_[public, public + model.nv])] = block
            at, column = at + _state_width(island), column + island.state_count - 1
        return q, v, slopes[self._kept]

    def roll(
        self, start: Array, controls: Array, gains: Array | None = None, about: Array | None = None
    ) -> Rollout | None:
        """Run with u = controls + gains (x - about), within the limits. Returns None if it diverges."""
        plain, shots = self._plain, self._plain.shots
        policy = shots.policy.lanes.reshape(*controls.shape, plain.size + 1)
        policy[..., -1], policy[..., self._kept] = controls, 0 if gains is None else gains
        states = shots.states.lanes.reshape(-1, plain.width)
        states[0], shots.reference.lanes.reshape(states.shape)[:] = start, start if about is None else about
        if not plain.shoot():
            return None
        arrays = {name: lanes[..., 0] for name, lanes in plain.lanes.items()}
        applied = shots.controls.lanes.reshape(controls.shape).copy()
        with np.errstate(all="ignore"):
            residuals = self._goal_residuals.residuals(arrays)
        return Rollout(states.copy(), applied, residuals) if np.abs(residuals).max() < _WILD else None

    def samples_at(self, times: Array) -> dict[str, Array]:
        """q, v and bodies in the last rollout, at some of the times at which it is sampled."""
        rows = self._goal_residuals.times.searchsorted(times)
        return {name: lanes[rows, ..., 0] for name, lanes in self._plain.lanes.items()}

    def linearize(self, rollout: Rollout) -> Linearized | None:
        dual, count, total = self._dual, self._count, self._count + self.size
        shots = dual.shots
        controls, nudge = shots.controls.lanes.reshape(self.intervals, count, DUAL.words), shots.nudge.lanes
        shots.states.lanes[:, 0], controls[..., 0] = rollout.states.ravel(), rollout.controls
        ends, slopes = [], []
        for first in range(0, total, DUAL.tangents):
            seeds = np.eye(total, DUAL.tangents, -first)
            controls[..., 1:], nudge[self._kept, 1:] = seeds[:count], seeds[count:]
            if not dual.shoot():
                return None
            ends.append(shots.gaps.lanes.reshape(self.intervals, -1, DUAL.words)[:, self._kept, 1:])
            with np.errstate(all="ignore"):
                slopes.append(self._goal_residuals.slopes(dual.lanes))
        by_end, by_residual = (np.concatenate(parts, axis=-1)[..., :total] for parts in (ends, slopes))
        gaps = shots.gaps.lanes.reshape(self.intervals, -1, DUAL.words)[:, self._kept, 0]
        found = Linearized(by_end, by_residual, gaps)
        return found if np.isfinite(found.ends).all() and np.isfinite(found.residuals).all() else None

    def pull_back(self, linear: Linearized, mixtures: Array) -> tuple[Array, Array]:
        """The slopes of some weighted sums of the residuals in the start's x, and in every control.

        One sweep from the end does it, so the time is linear in the horizon.
        """
        by_state, by_controls = (
            np.zeros((len(mixtures), self.size)),
            np.zeros((len(mixtures), self.intervals, self._count)),
        )
        rows = np.split(
            np.argsort(self.interval_of, kind="stable"),
            np.cumsum(np.bincount(self.interval_of, minlength=self.intervals))[:-1],
        )
        for interval in reversed(range(self.intervals)):
            both = (
                by_state @ linear.ends[interval]
                + mixtures[:, rows[interval]] @ linear.residuals[rows[interval]]
            )
            by_controls[:, interval], by_state = both[:, : self._count], both[:, self._count :]
        return by_state, by_controls

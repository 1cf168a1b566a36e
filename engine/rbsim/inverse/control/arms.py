"""Arms: chains of motors on a fixed base, which can be led along any path that is slow enough.

With the least effort such a thing would swing wildly, since hanging and falling cost nothing. So its accelerations
cost too, and its search starts along a path.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...model.islands import Island
from ...model.model import Model
from ...model.parts.constraint_rows import dof_units
from ...model.tree import Node
from ...spec.checks import Array
from ...spec.goals import Goal
from ...spec.joints import Prismatic, limits_of
from ...spec.machines import Coupling, Feedback, Loop, Motor
from ...spec.transmissions import Drive
from .path_terms import Calm, JointBound, JointBounds, Term
from .rollouts import Rollout, Rollouts

_POSES = 32
# The weight of the squared acceleration, in the squared control of a usual move times the duration to the fourth. With
# it, saving effort bends a path by some hundredths of a radian.
_CALM = 0.1
# Of a joint's range, up to this many radians; and of its top speed, near which its motor eases off.
_LIMIT_MARGIN, _WIDEST_RANGE, _SPEED_MARGIN = 0.01, 1.0, 0.08


class _Axis(NamedTuple):
    """A joint with a motor or a drive of its own.

    Attributes:
        train: the joint, and then those that are coupled to it, with their ratios.
        mode, scale: its control is `scale` times an "effort", a "speed" or a "position".
    """

    train: dict[Node, float]
    control: str
    mode: str
    scale: float
    max_effort: float
    max_speed: float = math.inf

    @property
    def node(self) -> Node:
        return next(iter(self.train))


def _axes_of(island: Island, model: Model) -> list[_Axis]:
    found: list[_Axis] = []
    for part in island.parts:
        if not isinstance(part, Motor | Drive) or any(
            part.body == node.name for axis in found for node in axis.train
        ):
            continue
        train = {
            model.tree.nodes[name]: ratio for name, ratio in model.description.geared_to(part.body).items()
        }
        if isinstance(part, Motor):
            found.append(_Axis(train, part.body, part.mode, 1.0, part.max_effort, part.max_speed))
        elif len(part.ratios) == 1 and (ratio := part.ratios[0]) and part.gain:
            strongest = max(map(abs, part.effort_range or [math.inf]))
            if part.stiffness or part.damping:
                mode = "position" if part.stiffness and not part.integrates else "speed"
                scale = (part.stiffness or part.damping) * ratio / part.gain
            else:
                mode, scale = "effort", 1 / (part.gain * ratio)
                strongest = min(strongest, abs(part.gain) * max(map(abs, part.control_range or [math.inf])))
            found.append(_Axis(train, part.name, mode, scale, strongest * abs(ratio)))
    return found


def _bound_joints(island: Island, model: Model) -> set[Node]:
    """Those that something other than a coupling holds or steers, as the loops of a gripper do."""
    nodes, found = model.tree.nodes, set[Node]()
    for part in island.parts:
        if isinstance(part, Loop):
            found |= set(nodes[part.body].lineage()) ^ set(nodes[part.other].lineage() if part.other else ())
        elif isinstance(part, Feedback) or (part.traits.constrains and not isinstance(part, Coupling)):
            found.update(nodes[name] for name in part.bodies)
    return found


def _arm_of(island: Island, model: Model, chosen: Collection[str]) -> list[_Axis]:
    """The chosen axes that only other axes carry, if they make an arm."""
    bound = _bound_joints(island, model)
    axes = [axis for axis in _axes_of(island, model) if bound.isdisjoint(axis.train)]
    driven = {node for axis in axes for node in axis.train}
    chains = {node: [up for up in node.lineage() if up.joint.nv] for node in driven}
    axes = [axis for axis in axes if axis.control in chosen and driven.issuperset(chains[axis.node])]
    steered = {axis.node for axis in axes}
    if all(isinstance(node.joint, Prismatic) for node in steered):
        return []
    longest = max(len(steered.intersection(chains[node])) for node in steered)
    # Two motors with a loose joint are a crane or an acrobat, which lives by its swing.
    return axes if longest >= 2 + (len(driven) < len(island.carriers)) else []


def find_arms(model: Model, chosen: Collection[str], start: Array) -> Arms | None:
    axes, nodes = list[_Axis](), list[Node]()
    for island in model.islands:
        moving = [node for node in island.nodes if node.carrier]
        # One that cannot bear its own weight has to swing.
        if (own := _arm_of(island, model, chosen)) and Arms(model, own, moving).bears_itself(start):
            axes, nodes = axes + own, nodes + moving
    return Arms(model, axes, nodes) if axes else None


class Arms:
    """All of a model's arms. Their coordinates z have one entry for each axis that is chosen, in `units`.

    Attributes:
        joints, nodes: those that are driven, and all their bodies.
        size: the length that counts as much as a radian.
    """

    def __init__(self, model: Model, axes: Sequence[_Axis], nodes: Sequence[Node]) -> None:
        self.model, self._axes, self.nodes = model, axes, nodes
        self.joints = [node for axis in axes for node in axis.train]
        self.size = sum(math.hypot(*node.body.position) for node in nodes if node.support) or 1.0
        self.units = np.array([dof_units(axis.node, self.size)[0] for axis in axes])
        self._to_q, self._to_v = np.zeros((len(axes), model.nq)), np.zeros((len(axes), model.nv))
        for row, axis in enumerate(axes):
            for node, ratio in axis.train.items():
                self._to_q[row, node.q] = self._to_v[row, node.v] = ratio * self.units[row]
        self._leaders = [axis.node.q.start for axis in axes]
        self._columns = [model.control_names.index(axis.control) for axis in axes]

    @property
    def has_only_servos(self) -> bool:
        return all(axis.mode == "position" for axis in self._axes)

    def bears_itself(self, start: Array) -> bool:
        """Whether it does in most poses."""
        holds = np.abs(self._holding(start)) <= [axis.max_effort for axis in self._axes]
        return bool(holds.all(axis=1).mean() >= 0.5)

    def _controls(self, levels: Mapping[str, Array]) -> Array:
        """From each mode's levels, whose last axis is that of z."""
        return np.stack(
            [axis.scale * levels[axis.mode][..., row] for row, axis in enumerate(self._axes)], axis=-1
        )

    def q_of(self, z: Array, start: Array) -> Array:
        """z is zero at the start."""
        return start + z @ self._to_q

    def z_of(self, q: Array, start: Array) -> Array:
        return np.asarray((q - start)[..., self._leaders] / self.units)

    def room(self, start: Array) -> tuple[Array, Array]:
        """The least and the most z."""
        least, most = np.full((2, len(self._axes)), [[-math.inf], [math.inf]])
        for row, axis in enumerate(self._axes):
            for node in filter(axis.train.get, axis.train):
                ends = (np.array(limits_of(node.joint)) - start[node.q]) / self._to_q[row, node.q]
                least[row], most[row] = max(least[row], ends.min()), min(most[row], ends.max())
        return least, most

    def _poses(self, start: Array) -> Array:
        least, most = np.clip(self.room(start), -math.pi, math.pi)
        return self.q_of(np.random.default_rng(0).uniform(least, most, (_POSES, len(least))), start)

    def _efforts(self, q: Array, v: Array, a: Array) -> Array:
        """Those of the motors, for rows of states."""
        return np.asarray(self.model.inverse_dynamics(q, v, a) @ self._to_v.T / self.units)

    def _holding(self, start: Array) -> Array:
        return self._efforts(self._poses(start), *np.zeros((2, self.model.nv)))

    def calm(self, start: Array, weights: Array, duration: float, intervals: int) -> tuple[Calm, float]:
        """The cost of their accelerations, and what that comes to for a move of a radian.

        `weights` are those of the squared controls, for each second.
        """
        masses = self.model.mass_matrix(self._poses(start)).mean(axis=0)
        pushing = ((self._to_v @ masses) * self._to_v).sum(axis=1) / self.units * math.sqrt(12) / duration**2
        efforts = np.sqrt((self._holding(start) ** 2).mean(axis=0) + pushing**2)
        usual = self._controls({"effort": efforts, "speed": self.units / duration, "position": self.units})
        weight = _CALM * float(weights[self._columns] @ usual**2) * duration**4
        nodes, stepped = [axis.node for axis in self._axes], [axis.mode == "position" for axis in self._axes]
        return Calm(nodes, stepped, weight / self.units**2, duration, intervals), 6 * weight / duration**3

    def bounds(self, goals: Sequence[Goal], times: Array) -> list[Term]:
        """Those that stand in for their stops and top speeds."""
        stops, tops = list[JointBound](), list[JointBound]()
        for train in (axis.train for axis in self._axes):
            names = {node.name for node in train}
            asked = [
                goal for goal in goals if goal.body in names and goal.q is not None and goal.weight is None
            ]
            at = [time for goal in asked for time in np.ravel(times[-1] if goal.time is None else goal.time)]
            for node in train:
                lower, upper = limits_of(node.joint)
                margin = _LIMIT_MARGIN * min(upper - lower, _WIDEST_RANGE * dof_units(node, self.size)[0])
                ends = [(side, end) for side, end in ((-1, lower), (1, upper)) if math.isfinite(end)]
                stops += [(node, side, end, margin or 1e-6, at) for side, end in ends]
        for axis in self._axes:
            if axis.mode == "effort" and (top := axis.max_speed) < math.inf:
                tops += [(axis.node, side, side * top, _SPEED_MARGIN * top, []) for side in (-1, 1)]
        return [JointBounds(kind, rows, times) for kind, rows in (("q", stops), ("v", tops)) if rows]

    def following(
        self, rollouts: Rollouts, path: Array, start: tuple[Array, Array], rest: Array, hold: float
    ) -> tuple[Array, Array, Array] | None:
        """The controls, gains and states of a policy that follows a path, with a row of z for each interval's start."""
        rates = np.gradient(path, hold, axis=0)
        rates[0], rates[-1] = start[1] @ np.linalg.pinv(self._to_v), 0
        q, v = self.q_of(path, start[0]), start[1] + (rates - rates[0]) @ self._to_v
        middles, speeds = (q[1:] + q[:-1]) / 2, np.diff(path, axis=0) / hold
        levels = {
            "effort": self._efforts(middles, speeds @ self._to_v, np.diff(v, axis=0) / hold),
            "speed": speeds * self.units,
            "position": q[1:, self._leaders],
        }
        columns, controls, states = self._columns, rest.copy(), np.array(list(map(rollouts.start_from, q, v)))
        controls[:, columns] = self._controls(levels)
        if (linear := rollouts.linearize(Rollout(states, controls, np.zeros(0)))) is None:
            return None
        # A linear quadratic regulator in (x, 1), which also makes up for the gaps between the intervals.
        own = np.linalg.pinv(self._to_v)
        seen = rollouts.public_state(states[0])[2] @ np.block([[own, 0 * own], [0 * own, hold * own]])
        cost, count = np.pad(seen @ seen.T, (0, 1)), rest.shape[1]
        value, gains = cost, np.zeros((*rest.shape, rollouts.size))
        for at in reversed(range(len(rest))):
            pushes = np.pad(linear.ends[at][:, columns], ((0, 1), (0, 0)))
            drift = np.vstack([np.c_[linear.ends[at][:, count:], linear.gaps[at]], np.eye(len(cost))[-1]])
            curvature = pushes.T @ value @ pushes
            gain = -np.linalg.solve(
                curvature + np.diag(1e-6 * curvature.diagonal() + 1e-30), pushes.T @ value @ drift
            )
            closed = drift + pushes @ gain
            value, gains[at, columns] = cost + closed.T @ value @ closed, gain[:, :-1]
            controls[at, columns] += gain[:, -1]
        return controls, gains, states

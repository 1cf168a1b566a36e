"""Arms: chains of motors on a fixed base, which can be led along any path that is slow enough.

With the least effort such a thing would swing wildly, since hanging and falling cost nothing. So its accelerations
cost too, and its search starts along a path.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from ...model.islands import Island
from ...model.model import Model
from ...model.parts.constraint_rows import dof_units
from ...model.tree import Node
from ...spec.checks import Array
from ...spec.goals import Goal
from ...spec.joints import Prismatic, limits_of
from ...spec.machines import Coupling, Feedback, Motor
from .path_terms import Calm, JointBounds, Term
from .rollouts import Rollout, Rollouts

_POSES = 32
# The weight of the squared acceleration, in the squared control of a usual move times the duration to the fourth. With
# it, saving effort bends a path by some hundredths of a radian.
_CALM = 0.1
# Of a joint's range, up to this many radians; and of its top speed, near which its motor eases off.
_LIMIT_MARGIN, _WIDEST_RANGE, _SPEED_MARGIN = 0.01, 1.0, 0.08


def _gear_trains(island: Island, model: Model) -> list[dict[Node, float]]:
    """The joints of each motor: its own first, and then those that are coupled to it, with their ratios."""
    nodes, trains = model.tree.nodes, list[dict[Node, float]]()
    for motor in island.of(Motor):
        if any(nodes[motor.body] in train for train in trains):
            continue
        ratios = model.description.geared_to(motor.body)
        trains.append({nodes[name]: ratio for name, ratio in ratios.items()})
    return trains


def _is_arm(island: Island, trains: Sequence[dict[Node, float]], chosen: Collection[str]) -> bool:
    if any(
        isinstance(part, Feedback) or (part.traits.constrains and not isinstance(part, Coupling))
        for part in island.parts
    ):
        return False
    driven = {node for train in trains for node in train}
    steered = {node for train in trains if next(iter(train)).name in chosen for node in train}
    chains = [[up for up in node.lineage() if up.joint.nv] for node in steered]
    if not all(map(driven.issuperset, chains)) or all(isinstance(node.joint, Prismatic) for node in steered):
        return False
    # Two motors with a loose joint are a crane or an acrobat, which lives by its swing.
    return max(len(steered.intersection(chain)) for chain in chains) >= 2 + (
        len(driven) < len(island.carriers)
    )


class Arms:
    """All of a model's arms. Their coordinates z have one entry for each motor that is chosen, in `units`.

    Attributes:
        joints, nodes: those that are driven, and all their bodies.
        size: the length that counts as much as a radian.
    """

    def __init__(self, model: Model, chosen: Collection[str], start: Array) -> None:
        self.model, self.nodes = model, list[Node]()
        self._trains: list[dict[Node, float]] = []
        for island in model.islands:
            trains = _gear_trains(island, model)
            if _is_arm(island, trains, chosen):
                before = self._trains
                self._use([train for train in trains if next(iter(train)).name in chosen], island.nodes)
                # One that cannot bear its own weight has to swing.
                is_strong = (np.abs(self._holding(start)) <= self._most).all(axis=1).mean() >= 0.5
                self._trains = before + self._trains * bool(is_strong)
                self.nodes += [node for node in island.nodes if is_strong and node.carrier]
        self._use(self._trains, self.nodes)

    def _use(self, trains: list[dict[Node, float]], nodes: Sequence[Node]) -> None:
        self._trains, self.joints = trains, [node for train in trains for node in train]
        motors = {motor.body: motor for motor in self.model.description.motors}
        self._motors = [motors[next(iter(train)).name] for train in trains]
        self._most = np.array([motor.max_effort for motor in self._motors])
        self.size = sum(math.hypot(*node.body.position) for node in nodes if node.support) or 1.0
        self.units = np.array([dof_units(next(iter(train)), self.size)[0] for train in trains])
        self._to_q, self._to_v = (
            np.zeros((len(trains), self.model.nq)),
            np.zeros((len(trains), self.model.nv)),
        )
        for row, train in enumerate(trains):
            for node, ratio in train.items():
                self._to_q[row, node.q] = self._to_v[row, node.v] = ratio * self.units[row]
        self._leaders = [next(iter(train)).q.start for train in trains]

    def q_of(self, z: Array, start: Array) -> Array:
        """z is zero at the start."""
        return start + z @ self._to_q

    def z_of(self, q: Array, start: Array) -> Array:
        return np.asarray((q - start)[..., self._leaders] / self.units)

    def room(self, start: Array) -> tuple[Array, Array]:
        """The least and the most z."""
        least, most = np.full((2, len(self._trains)), [[-math.inf], [math.inf]])
        for row, train in enumerate(self._trains):
            for node in filter(train.get, train):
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
        squares = {
            "effort": (self._holding(start) ** 2).mean(axis=0) + pushing**2,
            "speed": (self.units / duration) ** 2,
            "position": self.units**2,
        }
        usual = sum(
            weights[self.model.control_names.index(motor.body)] * squares[motor.mode][row]
            for row, motor in enumerate(self._motors)
        )
        weight, leaders = _CALM * usual * duration**4, [next(iter(train)) for train in self._trains]
        stepped = [motor.mode == "position" for motor in self._motors]
        return Calm(leaders, stepped, weight / self.units**2, duration, intervals), 6 * weight / duration**3

    def bounds(self, goals: Sequence[Goal], times: Array) -> list[Term]:
        """Those that stand in for their stops and top speeds."""
        stops, tops = [], []
        for train in self._trains:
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
        for motor in self._motors:
            if motor.mode == "effort" and (top := motor.max_speed) < math.inf:
                node = self.model.tree.nodes[motor.body]
                tops += [(node, side, side * top, _SPEED_MARGIN * top, []) for side in (-1, 1)]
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
        columns = [self.model.control_names.index(motor.body) for motor in self._motors]
        controls, states = rest.copy(), np.array(list(map(rollouts.start_from, q, v)))
        controls[:, columns] = np.transpose(
            [levels[motor.mode][:, row] for row, motor in enumerate(self._motors)]
        )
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

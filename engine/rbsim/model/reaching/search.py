"""The search of `Model.inverse_kinematics`.

In order of rank: limits, couplings and loops; the goals that must be met; those with a weight; and nearness to the
start. Each is sought while those above it are kept.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import ModelError, ModelWarning, WarningCode
from ...spec import checks
from ...spec.bodies import naming_body
from ...spec.checks import Array
from ...spec.goals import Goal
from ...spec.joints import Prismatic, limits_of
from ...spec.machines import Loop
from ..islands import Island
from ..tree import Node, Tree, link_frame
from .descent import EXACT, Freedoms, Stack, descend
from .rows import Kinematics, Pose, Rows, constraint_rows, goal_rows

_AIMS = ("position", "orientation", "q")
# In radians: how far the first restarts lie from the start. They free a singular one, and the rest lie anywhere.
_NUDGES = (0.05, 0.2, 0.7, 1.5)
# So many more are tried once one has reached the goal, in case one ends nearer to the start.
_SECOND_LOOKS = 8
# In radians: a move this short is as short as can be, to first order.
_NEAR = 0.3
# Of the cost: a restart that misses too must be so much better to be worth its leap.
_BETTER = 0.98
_CLOSED, _FINE = 1e-7, 1e-10
MOST_RESTARTS, MOST_FREEDOMS = 10_000, 1000


def reach(
    model: Kinematics,
    goals: Goal | Sequence[Goal],
    start: Array,
    hold: Sequence[str],
    tolerance: float,
    restarts: int,
) -> tuple[Array, ModelWarning | None]:
    goals = [goals] if isinstance(goals, Goal) else goals
    if not (isinstance(goals, Sequence) and goals and all(isinstance(goal, Goal) for goal in goals)):
        raise ModelError("goals must be one or more such as rbsim.Goal('hand', position=(1, 0, 0)).")
    held = [model.tree.node(name, "hold") for name in ([hold] if isinstance(hold, str) else hold)]
    search = _Search(model, goals, start, held, checks.positive("tolerance", tolerance))
    pose = search.best_pose(checks.count("restarts", restarts, MOST_RESTARTS, 0))
    return pose.q, search.warning(pose)


def _mechanisms(model: Kinematics, nodes: Sequence[Node]) -> tuple[list[Island], list[Node], float]:
    """The islands of some bodies, the joints that may have to move, and the size of it all."""
    tree, carriers = model.tree, {node.carrier for node in nodes}
    islands = [island for island in model.islands if not carriers.isdisjoint(island.carriers)]
    joints = [node for island in islands for node in island.carriers]
    places = [node.start_pose.point(link_frame(node, centered=False).position) for node in joints]
    places += [node.start_pose.position for node in nodes]
    places += [
        tree.start_pose(loop.body).point(tree.anchor_of(loop)) for each in islands for loop in each.of(Loop)
    ]
    travels = [np.ptp(limits_of(node.joint)) for node in joints if isinstance(node.joint, Prismatic)]
    size = max([float(np.linalg.norm(np.ptp(places, axis=0))), *filter(math.isfinite, travels)])
    return islands, joints, size


class _Search:
    def __init__(
        self, model: Kinematics, goals: Sequence[Goal], start: Array, held: Sequence[Node], tolerance: float
    ) -> None:
        tree, self._tolerance = model.tree, tolerance
        nodes = tuple(tree.node(goal.body, "Goal") for goal in goals)
        islands, joints, size = tree.once((_mechanisms, nodes), lambda: _mechanisms(model, nodes))
        size = max(size, *(math.hypot(*goal.point) for goal in goals))
        size = size if size > 1e-7 else 1.0
        self._hard: list[Rows] = []
        self._wishes: list[Rows] = []
        for goal, node in zip(goals, nodes, strict=True):
            self._add_goal(goal, node, size, tree)
        self._constraints = list(constraint_rows(tree, islands, size))
        free = [node for node in joints if node not in held]
        tied = [
            tree.nodes[name]
            for each in islands
            for part in each.parts
            if part.traits.constrains
            for name in part.bodies
        ]
        needed = {up for node in (*nodes, *tied) for up in node.lineage()}
        needed |= {tree.nodes[rows.body] for rows in self._constraints}
        # Those that have no say are only brought within their limits.
        if idle := [node for node in free if node not in needed]:
            others = Freedoms(model, idle, size)
            start = others.pose(start, np.zeros(len(others.units))).q
        self._freedoms = freedoms = Freedoms(model, [node for node in free if node in needed], size)
        if len(freedoms.units) > MOST_FREEDOMS:
            message = (
                f"The goals move {len(freedoms.units)} freedoms, which is over {MOST_FREEDOMS}. Hold some."
            )
            raise ModelError(message, nodes[0].name)
        self._start, self._nv = freedoms.pose(start, np.zeros(len(freedoms.units))), tree.nv
        self._kept = self._stack(self._constraints)

    def _add_goal(self, goal: Goal, node: Node, size: float, tree: Tree) -> None:
        with naming_body(goal.body, "Goal of"):
            if not (aims := [aim for aim in _AIMS if getattr(goal, aim) is not None]) or not (
                goal.velocity is goal.angular_velocity is goal.v is None
            ):
                raise ModelError("a pose has no speeds. Ask only for a position, an orientation or q.")
            sets = [goal_rows(goal, aim, node, size, tree.nv) for aim in aims]
        if goal.weight is None:
            self._hard += sets
        else:
            self._wishes += [rows.weighted(goal.weight) for rows in sets]

    def _stack(self, sets: Sequence[Rows]) -> Stack | None:
        return Stack(sets, self._freedoms) if sets else None

    def _worst(self, sets: Sequence[Rows], pose: Pose) -> tuple[float, Rows]:
        return max(
            ((math.hypot(*rows.misses(pose) * rows.unit), rows) for rows in sets), key=lambda pair: pair[0]
        )

    def _reaches(self, pose: Pose) -> bool:
        return self._worst(self._hard, pose)[0] <= self._tolerance

    def _closed(self, pose: Pose) -> Pose | None:
        if not self._kept:
            return pose
        pose = descend(self._freedoms, pose, self._kept)
        return pose if self._kept.cost(pose) < _CLOSED**2 else None

    def _distance(self, pose: Pose) -> float:
        return math.hypot(*self._freedoms.between(self._start.q, pose.q))

    def _starts(self, restarts: int) -> Iterator[Pose]:
        yield self._start
        freedoms, random = self._freedoms, np.random.default_rng(0)
        least, most = freedoms.room(self._start.q)
        for index in range(restarts if len(least) else 0):
            reach = _NUDGES[index] if index < len(_NUDGES) else math.tau
            lower, upper = np.maximum(least, -reach), np.minimum(most, reach)
            yield freedoms.pose(self._start.q, random.uniform(lower, upper))

    def best_pose(self, restarts: int) -> Pose:
        wanted = Stack(self._hard or _scaled(self._wishes, self._start, self._freedoms), self._freedoms)
        nearest: Pose | None = None
        reaching: list[Pose] = []
        last = restarts if self._hard else min(restarts, 2)
        for index, start in enumerate(self._starts(last)):
            if index > last:
                break
            if (closed := self._closed(start)) is None:
                continue
            pose = descend(self._freedoms, closed, wanted, self._kept)
            if self._hard and (wanted.cost(pose) <= EXACT**2 or self._reaches(pose)):
                reaching.append(self._unwound(pose))
                last = min(last, index + (_SECOND_LOOKS if self._distance(reaching[-1]) > math.pi else 0))
            elif nearest is None or wanted.cost(pose) < _BETTER * wanted.cost(nearest):
                nearest = pose
                last = last if wanted.cost(pose) > EXACT**2 else index
        if reaching:
            return self._refined(min(reaching, key=self._distance))
        if nearest is None:
            assert self._kept
            miss, rows = self._worst(self._constraints, descend(self._freedoms, self._start, self._kept))
            message = (
                f"{rows.what} cannot be kept: it stays {miss:.3g} off. Check q, the limits and what is held."
            )
            raise ModelError(message, rows.body)
        pose = self._unwound(descend(self._freedoms, nearest, wanted, self._kept, _FINE))
        return self._refined(pose) if self._hard and self._reaches(pose) else pose

    def _unwound(self, pose: Pose) -> Pose:
        """Without needless whole turns, unless gears or goals tell the difference."""
        if self._distance(pose) < math.pi:
            return pose
        other = self._freedoms.unwound(pose.q, self._start.q)
        sets = (*self._constraints, *self._hard, *self._wishes)
        is_same = all(np.allclose(rows.misses(other), rows.misses(pose), rtol=0, atol=1e-9) for rows in sets)
        return other if is_same else pose

    def _refined(self, pose: Pose) -> Pose:
        """Use the freedoms that the hard goals leave: for the wishes, and then to come nearer to the start."""
        freedoms = self._freedoms
        if self._wishes:
            kept = self._stack([*self._constraints, *(rows.as_at(pose) for rows in self._hard)])
            pose = descend(
                freedoms, pose, Stack(_scaled(self._wishes, pose, freedoms), freedoms), kept, _FINE
            )
        if self._distance(pose) < _NEAR:
            return pose
        slopes = np.eye(self._nv)[freedoms.columns] / freedoms.units[:, None]
        near = Rows.of(lambda at: (freedoms.between(self._start.q, at.q), slopes), len(slopes), "", "", 1.0)
        kept = self._stack([*self._constraints, *(rows.as_at(pose) for rows in (*self._hard, *self._wishes))])
        return descend(freedoms, pose, Stack([near], freedoms), kept, steps=30)

    def warning(self, pose: Pose) -> ModelWarning | None:
        if not self._hard or self._reaches(pose):
            return None
        miss, rows = self._worst(self._hard, pose)
        unit = {"position": " m", "orientation": " rad"}.get(rows.what, "")
        message = (
            f"The goal is out of reach: at best the {rows.what} of {rows.body!r} misses by {miss:.3g}{unit}. "
            "This is the nearest pose that was found. Move the goal, leave some of it open, or give it a weight."
        )
        return ModelWarning(message, rows.body, code=WarningCode.GOAL_MISSED)


def _scaled(wishes: Sequence[Rows], pose: Pose, freedoms: Freedoms) -> list[Rows]:
    """Wishes with slopes of about 1, since only the ratios of their weights matter."""
    steepest = float(np.abs(Stack(wishes, freedoms).measure(pose)[1]).max(initial=0)) or 1.0
    return [rows._replace(unit=1.0).weighted(steepest**-2) for rows in wishes]

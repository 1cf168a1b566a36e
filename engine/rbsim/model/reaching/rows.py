"""What inverse kinematics is asked, as rows of misses with their slopes in the joints' freedoms.

Lengths are in units of the mechanism's size, so that they compare with angles at any scale.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.frames import Frame, cross
from ...kernels.algebra.rotations import Quat
from ...kernels.algebra.vectors import ZERO
from ...kernels.constraints.ball_limits import swing_of, twist_of
from ...kernels.language.values import leaves
from ...spec.checks import ORIGIN, Array, Vector
from ...spec.goals import Goal
from ...spec.joints import Spherical
from ...spec.machines import Coupling, Distance, Loop
from ...spec.parts import Part
from ...spec.transmissions import Tendon
from ..islands import Island
from ..pack_system import vec3
from ..parts.constraint_rows import dof_units, locked_by, loop_mounts
from ..tree import Node, Tree


class Kinematics(Protocol):
    """All of a Model that this package uses."""

    tree: Tree
    islands: list[Island]

    def forward_kinematics(self, q: ArrayLike) -> tuple[Array, Array]: ...

    def jacobian(self, q: ArrayLike, body: str, point: Vector = ORIGIN) -> Array: ...


class Pose:
    """A q, with what follows from it worked out once."""

    def __init__(self, model: Kinematics, q: Array) -> None:
        self._model, self.q = model, q
        self._positions, self._quaternions = model.forward_kinematics(q)
        self._jacobians: dict[tuple[Node, Vector], Array] = {}

    def frame(self, node: Node | None) -> Frame:
        return Frame(self._quaternions[node.index], self._positions[node.index]) if node else Frame.of()

    def jacobian(self, node: Node | None, point: Vector) -> Array:
        if node is None:
            return np.zeros((6, self._model.tree.nv))
        if (key := (node, tuple(point))) not in self._jacobians:
            self._jacobians[key] = self._model.jacobian(self.q, node.name, point)
        return self._jacobians[key]


class Rows(NamedTuple):
    """Functions of q, each of which should lie from `least` to `most`.

    Attributes:
        measure: gives their values, and their slopes as (rows, nv).
        body, what, unit: for a message; `unit` turns a value into the user's units.
    """

    measure: Callable[[Pose], tuple[Array, Array]]
    least: Array
    most: Array
    body: str
    what: str
    unit: float | Array = 1.0

    @classmethod
    def of(
        cls,
        measure: Callable[[Pose], tuple[Array, Array]],
        count: int,
        body: str,
        what: str,
        unit: float | Array,
    ) -> Rows:
        """Rows that should be zero."""
        return cls(measure, np.zeros(count), np.zeros(count), body, what, unit)

    def misses(self, pose: Pose) -> Array:
        values = self.measure(pose)[0]
        return values - np.clip(values, self.least, self.most)

    def weighted(self, weight: float) -> Rows:
        """Rows whose squares cost as a wish of that weight does, which goes by the user's units."""
        factors = np.broadcast_to(math.sqrt(weight) * np.asarray(self.unit), self.least.shape)

        def measure(pose: Pose) -> tuple[Array, Array]:
            values, slopes = self.measure(pose)
            return values * factors, slopes * factors[:, None]

        return self._replace(measure=measure)

    def as_at(self, pose: Pose) -> Rows:
        """Rows that should stay as they are in a pose."""
        values = self.measure(pose)[0]
        return self._replace(least=values, most=values)


def turn_between(first: Array, second: Array) -> Array:
    """The shortest rotation vector from one quaternion to another, in the axes of either."""
    (a, b, c, d), (w, x, y, z) = first.tolist(), second.tolist()
    vector = (a * x - b * w - c * z + d * y, a * y + b * z - c * w - d * x, a * z - b * y + c * x - d * w)
    sine, cosine = math.hypot(*vector), a * w + b * x + c * y + d * z
    return np.array(vector) * (math.copysign(2 * math.atan2(sine, abs(cosine)), cosine) / (sine or 1.0))


def goal_rows(goal: Goal, aim: str, node: Node, size: float, nv: int) -> Rows:
    target, given, turns = goal.target(aim, node.joint)

    def of_position(pose: Pose) -> tuple[Array, Array]:
        miss = pose.frame(node).point(goal.point) - target
        return miss[given] / size, pose.jacobian(node, goal.point)[3 + given] / size

    def of_orientation(pose: Pose) -> tuple[Array, Array]:
        frame = pose.frame(node)
        return frame.rotation @ turn_between(target, frame.quaternion), pose.jacobian(node, goal.point)[:3]

    if aim == "position":
        return Rows.of(of_position, len(given), node.name, aim, size)
    if aim == "orientation":
        return Rows.of(of_orientation, 3, node.name, aim, 1.0)
    units = np.array(dof_units(node, size))[given]
    slopes = np.eye(node.joint.nv, nv, node.v.start)[given] / units[:, None]

    def of_joint(pose: Pose) -> tuple[Array, Array]:
        q = pose.q[node.q]
        miss = np.r_[q[:-4] - target[:-4], turn_between(target[-4:], q[-4:])] if turns else q - target
        return miss[given] / units, slopes

    return Rows.of(of_joint, len(given), node.name, aim, units)


def constraint_rows(tree: Tree, islands: Sequence[Island], size: float) -> Iterator[Rows]:
    """Those of the couplings, tendons, loops and ball joints' limits."""
    for island in islands:
        for gear in island.of(Coupling):
            own, other = (vars(tree.nodes[name].joint)["start"] for name in gear.bodies)
            yield _sum_rows(tree, gear, (1.0, -gear.ratio), [own - gear.ratio * other] * 2, size)
        for tendon in island.of(Tendon):
            if tendon.limits:
                yield _sum_rows(tree, tendon, tendon.ratios, tendon.limits, size)
        yield from (_loop_rows(tree, loop, size) for loop in island.of(Loop))
        for node in island.carriers:
            if isinstance(node.joint, Spherical) and node.joint.cone is not None:
                yield _ball_rows(node, node.joint, node.joint.cone, tree.nv)


def _sum_rows(tree: Tree, part: Part, ratios: Sequence[float], ends: Sequence[float], size: float) -> Rows:
    """The sum of its bodies' coordinates, each times its ratio, lies between two ends."""
    nodes, factors = [tree.nodes[name] for name in part.bodies], np.array(ratios)
    unit = max(abs(factor) * dof_units(node, size)[0] for node, factor in zip(nodes, factors, strict=True))
    places, slopes = [node.q.start for node in nodes], np.zeros((1, tree.nv))
    slopes[0, [node.v.start for node in nodes]] = factors / unit

    def measure(pose: Pose) -> tuple[Array, Array]:
        return np.array([factors @ pose.q[places] / unit]), slopes

    least, most = np.array(ends)[:, None] / unit
    return Rows(measure, least, most, part.body, part.title, unit)


def _loop_rows(tree: Tree, loop: Loop, size: float) -> Rows:
    """As in `kernels/constraints/rows.py`."""
    node, other = tree.nodes[loop.body], None if loop.other is None else tree.nodes[loop.other]
    mount, other_mount, length = loop_mounts(tree, loop)
    meeting, square = ((), ()) if isinstance(loop.joint, Distance) else locked_by(loop)
    own_axes, other_axes = np.reshape(square, (-1, 2)).T.astype(int)

    def measure(pose: Pose) -> tuple[Array, Array]:
        here, there = pose.frame(node).then(mount), pose.frame(other).then(other_mount)
        theirs = pose.jacobian(other, other_mount.position)
        apart, span = pose.jacobian(node, mount.position) - theirs, here.position - there.position
        if isinstance(loop.joint, Distance):
            distance = math.hypot(*span)
            return np.array([distance / size]), span[None] @ apart[3:] / (size * distance or 1.0)
        axes = there.rotation.T
        normals, first, second = axes[list(meeting)], here.rotation.T[own_axes], axes[other_axes]
        sliding = normals @ apart[3:] + cross(normals, span) @ theirs[:3]
        return (
            np.concatenate([normals @ span / size, (first * second).sum(axis=1)]),
            np.concatenate([sliding / size, cross(first, second) @ apart[:3]]),
        )

    if isinstance(loop.joint, Distance):
        most = np.array([(loop.joint.length or length) / size])
        return Rows(measure, most - (math.inf if loop.is_rope else 0.0), most, loop.body, loop.title, size)
    units = np.array([size] * len(meeting) + [1.0] * len(square))
    return Rows.of(measure, len(units), loop.body, loop.title, units)


def _ball_rows(node: Node, joint: Spherical, cone: float, nv: int) -> Rows:
    from_neutral, axis = Frame.of(joint.neutral).inverse(), vec3(joint.axis)
    # So that near the cone, its row is an angle.
    gain = 2 / math.sin(cone)
    least, most = np.transpose([(gain * math.cos(cone / 2) ** 2, math.inf), *filter(None, [joint.twist])])

    def measure(pose: Pose) -> tuple[Array, Array]:
        w, *vector = from_neutral.then(Frame.of(pose.q[node.q])).quaternion.tolist()
        values, slopes = np.zeros(len(least)), np.zeros((len(least), nv))
        for row, (angle_of, factor) in enumerate([(swing_of, gain), (twist_of, 1.0)][: len(least)]):
            level, gradient, _ = angle_of(Quat(w, vec3(vector)), axis, ZERO)
            values[row], slopes[row, node.v] = factor * level, factor * np.array(leaves(gradient))
        return values, slopes

    return Rows(measure, least, most, node.name, f"The cone of {node.name!r}")

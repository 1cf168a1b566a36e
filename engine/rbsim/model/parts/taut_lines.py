"""Finding chains that are built straight between two points of one rigid body, the world or a Distance's rod.

Their lengths just add up to the span, so no joint can leave the line. The loop's own rows cannot say so: a sag shortens
the chain only to second order, and would take an endless tension. Each joint gets two rows that keep it on the line.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...geometry.frames import Frame, turn_z_onto
from ...kernels.constraints.rows import POINT
from ...spec.checks import ORIGIN, Array
from ...spec.joints import Fixed, Revolute, Spherical
from ...spec.machines import AxisLock, Distance, Loop
from ..pack_island import PackedIsland
from ..pack_system import vec3
from ..tree import Node
from .constraint_rows import Fields

# Of the span: a sag that is too small for a loop's own rows to hold.
_STRAIGHT = 1e-4
# Of the distance from the origin: what single precision leaves open.
_ROUNDING = 3e-7
# In radians: how far a line may seem to bend while its direction is known from its first link alone.
_AIM = 5e-3
# More welds than this in what can break are glue, and no ends of chains. Searching among them takes long.
_MOST_WELDS = 8

# A link by its carrier, the world, or the number of a Distance loop.
Member = Node | int | None


@dataclass(eq=False)
class _Pin:
    """A point that some members share. That of a hinge may be taken anywhere on its axis."""

    point: Array
    axis: Array | None
    members: dict[Member, Node | None]  # each with the body of it that bears the pin
    loop: Loop | None
    held_by: set[Member] = field(default_factory=set)

    def nearest(self, start: Array, direction: Array) -> Array:
        """Its point that is nearest to a line."""
        if self.axis is None:
            return self.point
        across = self.axis - direction * (self.axis @ direction)
        square = across @ across
        return (
            self.point + self.axis * ((start - self.point) @ across / square) if square > 1e-6 else self.point
        )


class _Stop(NamedTuple):
    pin: _Pin
    point: Array
    member: Member  # through which it was reached
    before: _Stop | None

    @property
    def stride(self) -> float:
        return float(np.linalg.norm(self.point - self.before.point)) if self.before else 0.0


class _Hold(NamedTuple):
    """A point of one body that is to stay on a line in another. Both are given in the start pose."""

    loop: Loop
    held: Node | None
    bearer: Node | None
    point: Array
    along: Array


class _Linkage:
    def __init__(self, packed: PackedIsland, size: float) -> None:
        self._size, self._tree = size, packed.setup.tree
        self.pins: dict[Member, list[_Pin]] = defaultdict(list)
        self._points: dict[Member, Array] = {}
        self._bodies: list[Member] = [None, *packed.carriers]
        self._rods: list[int] = []
        for node in packed.carriers:
            if isinstance(node.joint, Revolute | Spherical):
                point = node.start_pose.point(node.joint.anchor)
                self._add(
                    _Pin(
                        point,
                        _axis(node.joint, node.start_pose),
                        {node: node, node.support: node.parent},
                        None,
                    )
                )
        loops = packed.island.of(Loop)
        is_glued = (
            packed.island.guarded and sum(isinstance(loop.joint, Fixed) for loop in loops) > _MOST_WELDS
        )
        for number, loop in enumerate(loops):
            if not (loop.is_rope or isinstance(loop.joint, (AxisLock, Fixed) if is_glued else AxisLock)):
                self._add_loop(number, loop)

    def _rounding(self, point: Array) -> float:
        return min(_ROUNDING * max(self._size, np.abs(point).max()), 1e-5 * self._size)

    def _add_loop(self, number: int, loop: Loop) -> None:
        tree, joint = self._tree, loop.joint
        node, other_node = tree.nodes[loop.body], tree.nodes[loop.other] if loop.other else None
        body: dict[Member, Node | None] = {node.carrier: node}
        other: dict[Member, Node | None] = {other_node and other_node.carrier: other_node}
        pose = tree.start_pose(loop.body)
        point = pose.point(getattr(joint, "anchor", ORIGIN))
        other_point = tree.start_pose(loop.other).point(loop.other_anchor or ORIGIN)
        gap = float(np.linalg.norm(point - other_point))
        if isinstance(joint, Distance):
            if abs(gap - (joint.length or gap)) <= self._rounding(point):
                self._add(_Pin(point, None, {**body, number: None}, loop))
                self._add(_Pin(other_point, None, {**other, number: None}, loop))
                self._rods.append(number)
        elif isinstance(joint, Revolute | Spherical | Fixed) and (
            loop.other_anchor is None or gap <= self._rounding(point)
        ):
            self._add(_Pin(point, _axis(joint, pose), body | other, loop))

    def _add(self, pin: _Pin) -> None:
        for member in pin.members:
            self.pins[member].append(pin)

    def _points_of(self, member: Member) -> Array:
        if len(self._points.get(member, ())) != len(self.pins[member]):
            self._points[member] = np.array([pin.point for pin in self.pins[member]])
        return self._points[member]

    def _pins_near(self, member: Member, point: Array, reach: float) -> Iterator[_Pin]:
        offsets = self._points_of(member) - point
        return (
            self.pins[member][at] for at in np.flatnonzero((offsets * offsets).sum(axis=1) <= reach * reach)
        )

    def lines(self) -> Iterator[tuple[Member, list[_Stop]]]:
        """Each straight chain, with the member that is rigid along all of it."""
        for rod in self._rods:
            first, last = self.pins[rod]
            span = float(np.linalg.norm(last.point - first.point))
            for line in list(self._lines_from(rod, first, 1.5 * span, (last.point - first.point) / span)):
                # A rod has no link to bear rows, but any body that lies along the line can stand for it.
                bodies = [stop for stop in line if not isinstance(stop.member, int)]
                longest = max(bodies, key=lambda stop: stop.stride)
                if longest.stride > _AIM * span:
                    yield longest.member, line
        for frame in self._bodies:
            if len(self.pins[frame]) > 1:
                reach = 1.5 * float(np.linalg.norm(np.ptp(self._points_of(frame), axis=0)))
                # A point that is held joins the frame's, so that a net's inner lines hang from its outer ones.
                for first in self.pins[frame]:
                    for line in list(self._lines_from(frame, first, reach)):
                        yield frame, line

    def _lines_from(
        self, frame: Member, first: _Pin, reach: float, direction: Array | None = None
    ) -> Iterator[list[_Stop]]:
        """The straight ways from one pin of a frame to another, through other members."""
        start, same = first.point, self._rounding(first.point)
        # Several members may meet at the first point.
        here, seen = [_Stop(first, start, frame, None)], {first}
        for stop in here:
            for member in stop.pin.members:
                if member in (frame, stop.member):
                    continue
                for pin in list(self._pins_near(member, start, reach)):
                    if pin in seen or frame in pin.members or frame in pin.held_by:
                        continue
                    point = pin.point if direction is None else pin.nearest(start, direction)
                    if (
                        pin.axis is not None
                        and first.axis is not None
                        and abs(pin.axis @ first.axis) > 1 - 1e-9
                    ):
                        point = point + pin.axis * ((start - point) @ pin.axis)
                    if np.linalg.norm(point - start) <= same:
                        seen.add(pin)
                        here.append(_Stop(pin, start, member, stop))
                    elif (direction is None or _is_ahead(point - start, direction, same)) and (
                        line := self._follow(frame, start, _Stop(pin, point, member, stop), reach)
                    ):
                        yield line

    def _follow(self, frame: Member, start: Array, second: _Stop, reach: float) -> list[_Stop] | None:
        waiting, seen, same = [second], {second.pin}, self._rounding(start)
        while waiting:
            stop = waiting.pop()
            direction = stop.point - start
            done = float(np.linalg.norm(direction))
            direction = direction / done
            if frame in stop.pin.members:
                if line := _if_straight(stop, same):
                    return line
                continue
            for member in stop.pin.members:
                for pin in self._pins_near(member, start, reach) if member != stop.member else ():
                    if pin in seen:
                        continue
                    point = pin.nearest(start, direction)
                    if _is_ahead(point - stop.point, direction, same):
                        seen.add(pin)
                        waiting.append(_Stop(pin, point, member, stop))
        return None


def _axis(joint: object, pose: Frame) -> Array | None:
    return pose.rotation @ joint.axis if isinstance(joint, Revolute) else None


def _is_ahead(offset: Array, direction: Array, rounding: float) -> bool:
    ahead = offset @ direction
    return bool(ahead >= -rounding and np.linalg.norm(offset - direction * ahead) <= _AIM * ahead + rounding)


def _if_straight(last: _Stop, rounding: float) -> list[_Stop] | None:
    line = [last]
    while line[-1].before:
        line.append(line[-1].before)
    offsets = np.array([stop.point for stop in line]) - last.point
    span = np.linalg.norm(offsets[-1])
    sag = np.linalg.norm(np.cross(offsets, offsets[-1] / span), axis=1).max()
    return line if sag <= _STRAIGHT * span + rounding else None


def _holds(packed: PackedIsland, size: float) -> Iterator[_Hold]:
    linkage, any_loop = _Linkage(packed, size), packed.island.of(Loop)[0]
    for frame, line in linkage.lines():
        loop = next((stop.pin.loop for stop in line if stop.pin.loop), any_loop)
        bearer = next(stop.pin.members[frame] for stop in line if frame in stop.pin.members)
        for pin, point, _, _ in line:
            if frame not in pin.held_by and frame not in pin.members:
                yield _Hold(
                    loop, next(iter(pin.members.values())), bearer, point, line[0].point - line[-1].point
                )
                pin.held_by.add(frame)
                if pin.axis is None:
                    pin.members[frame] = bearer
                    linkage.pins[frame].append(pin)


def taut_rows(packed: PackedIsland, size: float) -> Iterator[tuple[Loop, Fields]]:
    """The rows that hold straight chains, each with a loop that closes its chain."""
    if not packed.island.of(Loop):
        return
    for loop, held, bearer, point, along in packed.island.once(_holds, lambda: list(_holds(packed, size))):
        here, there = (
            packed.frame_in_link(node).then(node.start_pose.inverse()) if node else Frame.of()
            for node in (held, bearer)
        )
        ends = {"body": packed.bodies[held], "other": packed.bodies[bearer]}
        points = {"point": vec3(here.point(point)), "other_point": vec3(there.point(point))}
        for axis in there.then(Frame.of(turn_z_onto(along / np.linalg.norm(along)))).rotation.T[:2]:
            yield loop, {**ends, **points, "kind": POINT, "other_axis": vec3(axis), "unit": size}

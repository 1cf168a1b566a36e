"""The rows that loops, couplings, tendons, limits and dry friction come to."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...geometry.frames import Frame, turn_z_onto
from ...kernels.algebra.rotations import Quat
from ...kernels.constraints.rows import ANGLE, CONE, DISTANCE, JOINTS, POINT, ROPE, TENDON, TWIST
from ...kernels.dynamics.shares import Share
from ...kernels.language import Table
from ...spec.checks import ORIGIN, Z_AXIS
from ...spec.joints import Fixed, Free, Planar, Prismatic, Revolute, Spherical, limits_of
from ...spec.machines import AxisLock, Coupling, Distance, Loop
from ...spec.transmissions import Tendon, Transmission
from ..pack_island import PackedIsland
from ..pack_system import vec3
from ..tree import Node, Tree, link_frame

Fields = dict[str, Any]

_X, _Y, _Z = range(3)
_AXIS_KEPT, _NO_TURN = ((_Z, _X), (_Z, _Y)), ((_Z, _X), (_Z, _Y), (_X, _Y))
# Along which axes the anchors meet, and which pairs of axes stay at right angles.
_LOCKED: dict[type, tuple[tuple[int, ...], tuple[tuple[int, int], ...]]] = {
    Spherical: ((_X, _Y, _Z), ()),
    Revolute: ((_X, _Y, _Z), _AXIS_KEPT),
    Fixed: ((_X, _Y, _Z), _NO_TURN),
    Prismatic: ((_X, _Y), _NO_TURN),
    Planar: ((_Z,), _AXIS_KEPT),
}


def _locked_by(lock: AxisLock) -> tuple[tuple[int, ...], tuple[tuple[int, int], ...]]:
    turns = ["xyz".index(letter) for letter in lock.rotation]
    # With two locked, the third axis keeps its direction however far the body turns about it.
    kept = 3 - sum(turns) if len(turns) == 2 else None
    pairs = [((axis + 1) % 3, (axis + 2) % 3) if kept is None else (kept, 3 - kept - axis) for axis in turns]
    return tuple(map("xyz".index, lock.location)), tuple(pairs)


def island_size(packed: PackedIsland) -> float:
    """The span of its joints and loops, by which lengths are compared with angles."""
    return packed.island.once(island_size, lambda: _span(packed))


def _span(packed: PackedIsland) -> float:
    start_pose = packed.setup.tree.start_pose
    points = [node.start_pose.point(link_frame(node, centered=True).position) for node in packed.carriers]
    points += [
        start_pose(loop.body).point(packed.setup.tree.anchor_of(loop)) for loop in packed.island.of(Loop)
    ]
    span = float(np.linalg.norm(np.ptp(points, axis=0)))
    return span if span > 1e-7 else 1.0


def dof_units(node: Node, size: float) -> list[float]:
    slides = {Prismatic: 1, Planar: 2, Free: 3}.get(type(node.joint), 0)
    return [size] * slides + [1.0] * (node.joint.nv - slides)


def locked_by(loop: Loop) -> tuple[tuple[int, ...], tuple[tuple[int, int], ...]]:
    return _locked_by(loop.joint) if isinstance(loop.joint, AxisLock) else _LOCKED[type(loop.joint)]


def loop_mounts(tree: Tree, loop: Loop) -> tuple[Frame, Frame, float]:
    """The frames in its body and in the other that a loop holds together, and how far apart they start."""
    joint = loop.joint
    mount = Frame.of(turn_z_onto(getattr(joint, "axis", Z_AXIS)), tree.anchor_of(loop))
    on_other = tree.start_pose(loop.other).inverse().then(tree.start_pose(loop.body))
    if isinstance(joint, AxisLock):
        mount = Frame(on_other.inverse().quaternion, mount.position)
    as_it_starts = other_mount = on_other.then(mount)
    if loop.other_anchor is not None or isinstance(joint, Distance):
        other_mount = Frame.of(
            as_it_starts.quaternion, ORIGIN if loop.other_anchor is None else loop.other_anchor
        )
    return mount, other_mount, float(np.linalg.norm(as_it_starts.position - other_mount.position))


def loop_rows(packed: PackedIsland, loop: Loop, size: float) -> Iterator[Fields]:
    tree, joint = packed.setup.tree, loop.joint
    mount, other_mount, length = loop_mounts(tree, loop)
    here = packed.frame_in_link(tree.nodes[loop.body]).then(mount)
    there = packed.frame_in_link(None if loop.other is None else tree.nodes[loop.other]).then(other_mount)
    ends = {"body": packed.body(loop.body), "other": packed.body(loop.other)}
    points = {**ends, "point": vec3(here.position), "other_point": vec3(there.position), "unit": size}

    if isinstance(joint, Distance):
        if joint.slack and (length := joint.length or length) > 0:
            # A bounded row's first body is one that moves.
            if not tree.nodes[loop.body].carrier:
                points |= {"body": ends["other"], "point": points["other_point"]}
                points |= {"other": ends["body"], "other_point": vec3(here.position)}
            if packed.carriers:
                yield {**points, "kind": ROPE, "length": length, "unit": length}
            return
        if length < 1e-9 * size:
            raise loop.error("the two ends of a Distance start at one point. Move one, or use Spherical.")
        yield {**points, "kind": DISTANCE, "length": joint.length or length}
        return
    axes, other_axes = here.rotation.T, there.rotation.T
    meeting, square = locked_by(loop)
    for axis in meeting:
        yield {**points, "kind": POINT, "other_axis": vec3(other_axes[axis])}
    for axis, other in square:
        yield {
            **ends,
            "kind": ANGLE,
            "axis": vec3(axes[axis]),
            "other_axis": vec3(other_axes[other]),
            "unit": 1.0,
        }


def coupling_rows(packed: PackedIsland, coupling: Coupling, size: float) -> Iterator[Fields]:
    node, other = (packed.setup.tree.nodes[name] for name in coupling.bodies)
    yield {
        "kind": JOINTS,
        "body": packed.bodies[node],
        "other": packed.bodies[other],
        "factor": 1.0,
        "other_factor": -coupling.ratio,
        "length": vars(node.joint)["start"] - coupling.ratio * vars(other.joint)["start"],
        "unit": max(dof_units(node, size)[0], abs(coupling.ratio) * dof_units(other, size)[0]),
    }


def shares_of(packed: PackedIsland, part: Transmission, side: float = 1.0) -> Table[Share]:
    part.check_joints(packed.setup.spec.bodies)
    nodes = [packed.setup.tree.nodes[name] for name in part.bodies]
    freedoms = [(packed.links[node], place) for node in nodes for place in range(node.joint.nv)]
    rows = [
        {"link": link, "place": place, "ratio": side * ratio}
        for (link, place), ratio in zip(freedoms, part.ratios, strict=True)
    ]
    return packed.memory.rows(Share, rows)


def is_locked(tendon: Tendon) -> bool:
    return tendon.limits is not None and tendon.limits[0] == tendon.limits[1]


def tendon_row(packed: PackedIsland, tendon: Tendon, limit: float, side: float = 1.0) -> Fields:
    body, shares = packed.body(tendon.body), shares_of(packed, tendon, side)
    nodes, size = packed.setup.tree.nodes, island_size(packed)
    units = [dof_units(nodes[name], size)[0] for name in tendon.bodies]
    unit = float(np.abs(np.multiply(tendon.ratios, units)).max())
    return {
        "kind": TENDON,
        "body": body,
        "other": body,
        "shares": shares,
        "length": side * limit,
        "unit": unit,
    }


def bounded_rows(packed: PackedIsland) -> Iterator[Fields]:
    for tendon in packed.island.of(Tendon):
        for side, limit in zip((1.0, -1.0), tendon.limits or (), strict=False):
            if math.isfinite(limit) and not is_locked(tendon):
                yield tendon_row(packed, tendon, limit, side)
    for node in packed.carriers:
        on_joint = {"kind": JOINTS, "body": packed.bodies[node], "other": packed.bodies[node], "unit": 1.0}
        for side, limit in zip((1.0, -1.0), limits_of(node.joint), strict=True):
            if math.isfinite(limit):
                yield {**on_joint, "factor": side, "length": side * limit}
        if friction := getattr(node.joint, "friction", 0.0):
            yield {**on_joint, "factor": 1.0, "friction": friction}
        if isinstance(node.joint, Spherical):
            yield from _ball_rows(packed, node, node.joint)


def _ball_rows(packed: PackedIsland, node: Node, joint: Spherical) -> Iterator[Fields]:
    if joint.cone is None:
        return
    body, neutral = packed.bodies[node], Quat(joint.neutral[0], vec3(joint.neutral[1:]))
    on_joint = {"body": body, "other": body.parent, "axis": vec3(joint.axis), "neutral": neutral, "unit": 1.0}
    # So that near the cone, C is the angle that is left.
    gain = 2 / math.sin(joint.cone)
    yield {**on_joint, "kind": CONE, "gain": gain, "length": gain * math.cos(joint.cone / 2) ** 2}
    for side, limit in zip((1.0, -1.0), joint.twist or (), strict=False):
        yield {**on_joint, "kind": TWIST, "gain": side, "length": side * limit}

"""MuJoCo's joints as ours. A body with several becomes a chain, of which only the last has mass."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...geometry.frames import Frame, cross, turn_about
from ...spec.checks import IDENTITY, ORIGIN, Array
from ...spec.joints import Fixed, Free, Joint, Prismatic, Revolute, Spherical
from .items import Item
from .masses import mobility_matrix
from .references import Names
from .tree import WIDTHS, Freedom, Link, Tree


class JointState(NamedTuple):
    """A joint's part of qpos and of qvel."""

    q: Array
    v: Array


def name_bodies(tree: Tree) -> Names:
    """Name what the file leaves unnamed, and the bodies between joints. Returns the bodies' names."""
    bodies, joints = Names(tree.named["body"]), Names(tree.named["joint"])
    for index, link in enumerate(tree.links):
        link.name = link.name or bodies.fresh(f"body {index}")
    for joint in tree.joints:
        joint.name = joint.name or joints.fresh(joint.link.name)
        is_last = joint is joint.link.joints[-1]
        joint.body = joint.link.name if is_last else bodies.fresh(f"{joint.link.name}:{joint.name}")
    return bodies


def linear_part(tree: Tree, item: Item, key: str, label: str) -> float:
    """Of a stiffness or a damping, which may be a polynomial."""
    first, *higher = item.numbers(key, ORIGIN, 1).tolist()
    if any(higher):
        tree.losses.add(f"Only the linear part of the {key} is kept in", label)
    return float(first) * tree.document.is_on("passive", "spring" if key == "stiffness" else "damper")


def _is_timed(joint: Freedom) -> bool:
    return bool(joint.item.numbers("springdamper", (0, 0)).min() > 0)


def read_gains(tree: Tree) -> None:
    for joint in tree.joints:
        joint.armature = joint.item.amount("armature")
        if not _is_timed(joint):
            joint.stiffness, joint.damping = (
                linear_part(tree, joint.item, key, repr(joint.name)) for key in ("stiffness", "damping")
            )


def add_timed_gains(tree: Tree) -> None:
    """Those that a `springdamper` asks for. They go by the inertia, so actuators must have added theirs."""
    if timed := list(filter(_is_timed, tree.joints)):
        matrix, places = mobility_matrix(tree)
        for joint in timed:
            time, ratio = joint.item.numbers("springdamper", (0, 0))
            inertia = 1 / (matrix.diagonal()[places[joint]].mean() or math.inf)
            joint.stiffness += inertia / (time * ratio) ** 2
            joint.damping += 2 * inertia / time


def drawn_state(joint: Freedom) -> JointState:
    """At qpos0."""
    local = joint.link.local
    q = {"free": [*local.position, *local.quaternion], "ball": IDENTITY}.get(joint.kind, [joint.zero])
    return JointState(np.array(q, dtype=float), np.zeros(WIDTHS[joint.kind][1]))


def limits_of(tree: Tree, joint: Freedom) -> tuple[float, float] | None:
    limits = (
        joint.item.range() if joint.kind != "free" and tree.document.is_on("limit", "constraint") else None
    )
    return limits and (limits[0] * joint.unit, limits[1] * joint.unit)


def within_limits(tree: Tree, joint: Freedom, state: JointState) -> JointState:
    """MuJoCo's limits are soft, and let a joint be outside them. Ours do not."""
    limits = limits_of(tree, joint) if len(state.q) == 1 else None
    return state._replace(q=state.q.clip(*limits)) if limits else state


def chain_of(tree: Tree, link: Link, starts: Mapping[Freedom, JointState]) -> Iterator[dict[str, Any]]:
    """The name, parent, start pose and joint of each body of a link."""
    parent, frame = None if link.parent in (None, tree.world) else vars(link.parent)["name"], link.local
    for joint in link.joints:
        made, frame = _joint(tree, joint, starts[joint], frame)
        yield {"name": joint.body, "parent": parent, "joint": made, **_pose(frame)}
        parent, frame = joint.body, Frame.of()
    if not link.joints:
        yield {"name": link.name, "parent": parent, "joint": Fixed(), **_pose(frame)}


def _pose(frame: Frame) -> dict[str, Array]:
    return {"position": frame.position, "orientation": frame.quaternion}


def _joint(tree: Tree, joint: Freedom, start: JointState, frame: Frame) -> tuple[Joint, Frame]:
    """Our joint, and its body's pose at the start, given that at qpos0."""
    (q, v), item, label = start, joint.item, repr(joint.name)
    friction = item.amount("frictionloss") * tree.document.is_on("frictionloss", "constraint")
    if friction and len(v) > 1:
        tree.losses.add("The frictionloss of ball and free joints is left out", label)
    if joint.kind == "free":
        if joint.stiffness or joint.armature:
            tree.losses.add("The stiffness and armature of free joints are left out", label)
        frame = Frame.of(q[3:], q[:3])
        return Free(
            v[:3] + frame.rotation @ cross(v[3:], joint.link.mass.center), v[3:], name=joint.name
        ), frame
    common: dict[str, Any] = {
        "stiffness": joint.stiffness,
        "damping": joint.damping,
        "rotor_inertia": joint.armature,
    }
    if min(joint.stiffness, joint.damping) < 0:
        raise item.error("has a stiffness or damping below zero. Make it zero or more.")
    limits = limits_of(tree, joint)
    if joint.kind == "ball":
        turn, back = Frame.of(q), Frame.of(q).inverse().quaternion
        if joint.stiffness and back[1:].any():
            common["rest"] = back
        if limits and 0 < (most := limits[1]) < math.pi:
            tree.losses.add(
                "A ball joint's range limits its swing and its twist each, and not their sum, in", label
            )
            common |= {"cone": most, "twist": (-most, most), "neutral": back}
        made: Joint = Spherical(joint.anchor, v, name=joint.name, **common)
    else:
        common |= {"start": q[0], "speed": v[0], "limits": limits, "friction": friction, "name": joint.name}
        common["rest"] = item.number("springref") * joint.unit if joint.stiffness else None
        if joint.kind == "slide":
            return Prismatic(joint.axis, **common), frame.then(
                Frame.of(position=joint.axis * (q[0] - joint.zero))
            )
        made, turn = (
            Revolute(joint.axis, joint.anchor, **common),
            Frame.of(turn_about(joint.axis, q[0] - joint.zero)),
        )
    return made, frame.then(Frame.of(turn.quaternion, joint.anchor - turn.point(joint.anchor)))

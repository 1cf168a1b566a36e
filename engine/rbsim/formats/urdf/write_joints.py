"""A body's joint as one or more <joint> elements, with massless links between them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ...geometry.frames import Frame, turn_z_onto
from ...spec.bodies import Body
from ...spec.checks import ORIGIN, Z_AXIS, Vector
from ...spec.joints import Fixed, Free, Helical, OneFreedomJoint, Planar, Prismatic, Spherical, limits_of
from ...spec.machines import Motor
from .read_joints import Mimic, joint_motion
from .values import EXTRA, UNLIMITED, Notes, spelled, write_origin

# URDF cannot lock a joint at zero: both limits at zero is how exporters write that there are none.
_LOCKED_AT_ZERO = (0.0, 1e-15)


@dataclass
class Step:
    """One <joint>. Its name is the body's joint's with `suffix`."""

    kind: str
    suffix: str = ""
    origin: Frame = field(default_factory=Frame.of)
    details: list[Element] = field(default_factory=list)

    def write(self, robot: Element, name: str, parent: str, link: str) -> None:
        joint = SubElement(robot, "joint", name=name, type=self.kind)
        SubElement(joint, "parent", link=parent)
        SubElement(joint, "child", link=link)
        write_origin(joint, self.origin)
        joint.extend(self.details)


def _mimic(mimic: Mimic) -> Element:
    return Element("mimic", joint=mimic.leader, multiplier=spelled(mimic.ratio), offset=spelled(mimic.offset))


def steps_of(body: Body, name: str, motor: Motor | None, mimic: Mimic | None, notes: Notes) -> list[Step]:
    """The URDF joints that stand for a body's joint.

    URDF puts a link's frame on its joint, so a body whose joint is elsewhere is welded to a link there.
    """
    joint = body.joint
    # Pinocchio takes every planar joint to be about z.
    turn = turn_z_onto(joint.axis if isinstance(joint, Planar) else Z_AXIS)
    seat = Frame.of(turn, getattr(joint, "anchor", ORIGIN))
    if isinstance(joint, OneFreedomJoint):
        steps = _one_freedom(joint, name, motor, mimic)
    elif isinstance(joint, Spherical):
        notes.add("has a ball joint, which is written as three hinges. They lock at a quarter turn about y.")
        steps = [
            Step("continuous", f"_{letter}", details=[_axis(axis), *_dynamics(joint.damping, 0.0)])
            for letter, axis in zip("xyz", np.eye(3), strict=True)
        ]
    elif isinstance(joint, Planar):
        steps = [Step("planar", details=[_axis(Z_AXIS)])]
    else:
        steps = [Step({Fixed: "fixed", Free: "floating"}[type(joint)])]
    back = joint_motion(joint, -getattr(joint, "start", 0.0))
    steps[0].origin = Frame.of(body.orientation, body.position).then(seat).then(back)
    if seat.position.any() or seat.quaternion[1:].any():
        steps.append(Step("fixed", "_offset", seat.inverse()))
    if motor and any(
        getattr(joint, key) not in (math.inf, getattr(motor, key)) for key in ("max_effort", "max_speed")
    ):
        notes.add(
            "has a joint whose max effort or max speed differs from its motor's. The motor's is written."
        )
    return steps


def _one_freedom(joint: OneFreedomJoint, name: str, motor: Motor | None, mimic: Mimic | None) -> list[Step]:
    limits, rated = limits_of(joint), motor or joint
    is_limited = isinstance(joint, Prismatic) or any(map(math.isfinite, limits))
    details = [_axis(joint.axis), *_dynamics(joint.damping, joint.friction)]
    if is_limited or min(rated.max_effort, rated.max_speed) < math.inf:
        ends = (limits if any(limits) else _LOCKED_AT_ZERO) if is_limited else ()
        details.append(_limit(ends, rated.max_effort, rated.max_speed))
    if mimic:
        details.append(_mimic(mimic))
    elif joint.start:
        details.append(Element(EXTRA, start=spelled(joint.start)))
    kind = "prismatic" if isinstance(joint, Prismatic) else "revolute" if is_limited else "continuous"
    if not isinstance(joint, Helical):
        return [Step(kind, details=details)]
    slide = [_axis(joint.axis), _limit((-math.inf, math.inf)), _mimic(Mimic(name, joint.pitch, 0.0))]
    return [Step(kind, details=details), Step("prismatic", "_advance", details=slide)]


def _axis(axis: Vector) -> Element:
    return Element("axis", xyz=spelled(axis))


def _dynamics(damping: float, friction: float) -> list[Element]:
    element = Element("dynamics", damping=spelled(damping), friction=spelled(friction))
    return [element] if damping or friction else []


def _limit(ends: Vector, effort: float = math.inf, speed: float = math.inf) -> Element:
    given = {**dict(zip(("lower", "upper"), ends, strict=False)), "effort": effort, "velocity": speed}
    return Element(
        "limit", {key: spelled(min(max(value, -UNLIMITED), UNLIMITED)) for key, value in given.items()}
    )

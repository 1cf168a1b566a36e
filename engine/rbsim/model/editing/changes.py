"""What the keywords of `Spec.update` do to a body, its joint and its motor."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ...errors import ModelError, ModelWarning
from ...geometry.frames import Frame, turn_about
from ...spec.bodies import Body, naming_body
from ...spec.checks import ORIGIN
from ...spec.joints import Free, OneFreedomJoint, Prismatic
from ...spec.machines import Motor
from ...spec.scene import known
from ..mass import BodyMasses

Changes = dict[str, Any]

_RATINGS = ("max_effort", "max_speed")


def sort_changes(body: Body, motor: Motor | None, changes: Mapping[str, Any]) -> tuple[Changes, ...]:
    """Those of the body, those of its joint and those of its motor, each under the name of its own field."""
    joint = changes.get("joint", body.joint) or Free()
    found: tuple[Changes, ...] = {}, {}, {}
    of_body, of_joint, of_motor = found
    joint_fields = list(getattr(joint, "__dict__", ()))
    motor_fields = [field.name for field in fields(Motor) if field.name != "body"]
    places = {name: [(of_motor, name)] for name in motor_fields}
    for name in joint_fields:
        places[name] = [(of_joint, name), *(places.get(name, []) if motor else [])]
    places |= {field.name: [(of_body, field.name)] for field in fields(Body)}
    places |= {f"joint_{name}": [(of_joint, name)] for name in joint_fields}
    places |= {f"motor_{name}": [(of_motor, name)] for name in motor_fields}
    with naming_body(body.name):
        for name, given in changes.items():
            known(
                name,
                places,
                f"on it and its {type(joint).__name__} joint",
                "setting",
                "See help(spec.update).",
            )
            if len(places[name]) > 1 and name not in _RATINGS:
                raise ModelError(
                    f"its joint and its motor both have a {name}. Say joint_{name} or motor_{name}."
                )
            for owner, field in places[name]:
                owner[field] = given
        if of_motor and not motor:
            raise ModelError(f"it has no motor whose {next(iter(of_motor))} could change. Use add_motor.")
        if of_joint or "joint" in of_body:
            of_body["joint"] = replace(joint, **of_joint) if of_joint else joint
    return found


def changed_body(body: Body, changes: Mapping[str, Any]) -> Body:
    """A body with other fields. An inertia that was given follows a new mass or density."""
    weighed = {name for name in ("mass", "density") if changes.get(name) is not None}
    new = replace(body, **{"mass": None, "density": None, **changes} if weighed else changes)
    if not weighed or body.inertia is None or "inertia" in changes:
        return new
    with warnings.catch_warnings():
        # The compile says these.
        warnings.simplefilter("ignore", ModelWarning)
        before, after = (
            BodyMasses().of(replace(each, inertia=None), matters=False).mass for each in (body, new)
        )
    if before:
        return replace(new, inertia=np.multiply(body.inertia, after / before))
    # The zeros of a link without mass say nothing, so its shapes decide.
    return new if np.any(body.inertia) else replace(new, inertia=None)


def changed_motor(motor: Motor, changes: Mapping[str, Any], body: Body, new_body: Body) -> Changes:
    """A motor's new fields. Ratings that were its joint's follow that, and a new mode drops the old one's numbers."""
    found = dict(changes)
    for name in _RATINGS:
        if name in vars(new_body.joint):
            follows = name not in found and getattr(motor, name) == getattr(body.joint, name)
            if follows or found.get(name, 0) is None:
                found[name] = getattr(new_body.joint, name)
    if found.get("mode", motor.mode) != motor.mode:
        found = {**dict.fromkeys(("target", "stiffness", "damping")), **found}
    return found


def posed(body: Body, start: float) -> Changes:
    """The pose in its parent of a body whose joint has moved to another start."""
    joint = body.joint
    assert isinstance(joint, OneFreedomJoint)
    travel, axis = start - joint.start, np.array(joint.axis)
    if isinstance(joint, Prismatic):
        move = Frame.of(position=axis * travel)
    else:
        turn, anchor = Frame.of(turn_about(axis, travel), ORIGIN), np.array(joint.anchor)
        move = Frame(
            turn.quaternion, anchor - turn.point(anchor) + axis * travel * getattr(joint, "pitch", 0)
        )
    pose = Frame.of(body.orientation, body.position).then(move)
    return {"position": pose.position, "orientation": pose.quaternion}

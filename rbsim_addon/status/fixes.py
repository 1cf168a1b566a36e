"""The faults of one body that Check Scene can mend with a click."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import bpy

from .. import features
from ..blender.list_entries import remove_entry
from ..blender.owners import Owner, pointed_at
from ..properties.body import ONE_FREEDOM
from ..scene import hierarchy, physics_shares
from ..scene.keyability import falls_in_blender
from ..scene.silencing import active_constraints, drivers_on


class Fault(NamedTuple):
    """A fault that a click can mend.

    `text` follows the owner's name, and `fix` is the label of the button that calls `mend`.
    """

    text: str
    fix: str
    mend: Callable[[], object]


def _setting(owner: Any, name: str, value: object) -> Callable[[], None]:
    return partial(setattr, owner, name, value)


def of_bone(bone: bpy.types.PoseBone, present: set[bpy.types.Object]) -> Iterator[Fault]:
    if hierarchy.moves(bone) and bone.parent and bone.bone.use_connect and bone.rbsim.joint == "FREE":
        yield Fault(
            "is connected, so it cannot be Free.",
            "Make It a Ball Joint",
            _setting(bone.rbsim, "joint", "SPHERICAL"),
        )
    yield from _of_ball(bone.rbsim)
    yield from _of_features(bone, present)


def of_object(obj: bpy.types.Object, present: set[bpy.types.Object]) -> Iterator[Fault]:
    """Yield the object's faults that have a fix. `present` holds the objects of the scene."""
    settings = obj.rbsim
    if not settings.enabled:
        return
    if hierarchy.moves(obj):
        yield from _of_keying(obj)
    if not all(obj.scale[:]):
        scale = [part or 1.0 for part in obj.scale[:]]
        yield Fault(
            "is scaled to nothing along an axis.", "Set That Scale to 1", _setting(obj, "scale", scale)
        )
    yield from _of_ball(settings)
    if settings.joint in ONE_FREEDOM:
        yield from _of_limits(settings)
    yield from _of_features(obj, present)


def _of_features(body: Owner, present: set[bpy.types.Object]) -> Iterator[Fault]:
    settings = body.rbsim
    if settings.motor.enabled and settings.joint not in ONE_FREEDOM:
        text = "has a motor, but no Hinge, Slider or Screw."
        yield Fault(text, "Switch the Motor Off", _setting(settings.motor, "enabled", False))
    for kind in (kind for kind in features.LISTS.values() if kind.pointer and kind.is_read(settings)):
        for index, entry in enumerate(getattr(settings, kind.name, ())):
            target = pointed_at(entry, kind.pointer)
            if getattr(entry, "use_other", True) and (target is None or target.id_data not in present):
                text = f"has an entry in its {kind.label} whose object is gone or was never chosen."
                yield Fault(text, "Remove the Entry", partial(remove_entry, body, kind.name, index))


def _overriding(constraint: bpy.types.Constraint) -> Fault:
    text = f"is under the constraint {constraint.name!r}, which would override the bake."
    return Fault(text, "Disable the Constraint", _setting(constraint, "enabled", False))


def _of_keying(obj: bpy.types.Object) -> Iterator[Fault]:
    if falls_in_blender(obj):
        text = "is also one of Blender's own rigid bodies."
        yield Fault(text, "Make That One Follow", _setting(obj.rigid_body, "kinematic", True))
    if not physics_shares.is_shared(obj):
        yield from map(_overriding, (each for each in active_constraints(obj) if each.enabled))
        for driver in drivers_on(obj):
            text = f"has a driver on {driver.data_path}, which would override the bake."
            yield Fault(text, "Mute the Driver", _setting(driver, "mute", True))


def _of_ball(settings: Any) -> Iterator[Fault]:
    if settings.joint == "SPHERICAL" and settings.use_twist and not settings.use_cone:
        yield Fault("has a twist limit without a cone.", "Use the Cone", _setting(settings, "use_cone", True))


def _of_limits(settings: Any) -> Iterator[Fault]:
    if not settings.axis.length:
        yield Fault("has a joint axis of no length.", "Use Z", _setting(settings, "axis", (0, 0, 1)))
    for end, side in (("lower", 1), ("upper", -1)):
        if (
            getattr(settings, f"use_{end}_limit")
            and side * (settings.start - getattr(settings, f"{end}_limit")) < 0
        ):
            yield Fault(
                f"starts beyond its {end} limit.",
                "Widen the Limit",
                _setting(settings, f"{end}_limit", settings.start),
            )

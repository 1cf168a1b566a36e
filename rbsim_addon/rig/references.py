"""Pointers from one object's settings to another object."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..blender import messages
from ..blender.units import Array, typed_vector
from ..properties.body import ONE_FREEDOM
from ..scene import hierarchy
from .rig import BuiltRig, ReadRig


def present(rig: ReadRig, owner: bpy.types.Object, target: bpy.types.Object | None, role: str) -> Any:
    """`role` says what the target is to its owner, as in "a spring to"."""
    if target is None:
        raise messages.refusal(owner, f"has {role} an object that was deleted or never chosen. Choose one.")
    # An object that was deleted by hand lives on behind a pointer.
    for link in (target, hierarchy.body_of(target)):
        if link is not None and rig.scene not in link.users_scene:
            raise messages.refusal(
                owner, f"has {role} {link.name!r}, which is not in this scene. Choose another."
            )
    return target


def jointed(rig: ReadRig, owner: bpy.types.Object, target: bpy.types.Object | None, role: str) -> Any:
    """The body that the target is or is a part of, which must have a joint with one freedom."""
    body = hierarchy.body_of(present(rig, owner, target, role))
    if body is None or body.rbsim.joint not in ONE_FREEDOM:
        name = (body or target).name
        raise messages.refusal(owner, f"has {role} {name!r}. Make that a body on a Hinge, Slider or Screw.")
    return body


def need_one_freedom(body: bpy.types.Object, part: str) -> None:
    if body.rbsim.joint not in ONE_FREEDOM:
        joint = body.rbsim.bl_rna.properties["joint"].enum_items[body.rbsim.joint].name
        raise messages.refusal(
            body, f"has {part} on a {joint} joint. Make the joint a Hinge, Slider or Screw."
        )


def read_far_end(rig: ReadRig, stored: Any, point: Any, role: str) -> tuple[str | None, Array]:
    """The body that holds a point of `stored.other`, which may be any object, and the point in its frame."""
    local = typed_vector(point) * rig.units.metres
    if not stored.use_other:
        return None, local
    other = present(rig, stored.id_data, stored.other, role)
    if other.rbsim.enabled:
        return other.name_full, local
    holder = rig.parents.of_object(other)
    place = rig.parents.frame_in(holder, rig.poses[other])
    return holder.name, place[:3, :3] @ local + place[:3, 3]


def write_far_end(rig: BuiltRig, stored: Any, other: str | None, point: Any) -> Array:
    """Set `stored.other`, and give the point as it is to be stored."""
    if other is not None:
        stored.other = rig.objects[other]
    return np.asarray(np.divide(point, rig.units.metres) + (rig.origin if other is None else 0))

"""Pointers from a body's settings to another object or bone."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..blender import messages
from ..blender.owners import Owner, bone_name_in, name_of, pointed_at
from ..blender.units import Array, typed_vector
from ..properties.body import ONE_FREEDOM
from ..scene import hierarchy
from .rig import BuiltRig, ReadRig


def present(rig: ReadRig, owner: Owner, target: bpy.types.Object | None, role: str) -> Any:
    """Return the target, or refuse it if it is not in the scene.

    `role` says what it is to its owner, as in "a spring to".
    """
    if target is None:
        raise messages.refusal(owner, f"has {role} an object that was deleted or never chosen. Choose one.")
    # An object that was deleted by hand lives on behind a pointer.
    for link in (target, hierarchy.body_of(target)):
        if link is not None and rig.scene not in link.users_scene:
            raise messages.refusal(
                owner, f"has {role} {link.name!r}, which is not in this scene. Choose another."
            )
    if (body := hierarchy.body_of(target)) is not None and body not in rig.present:
        raise messages.refusal(
            owner,
            f"has {role} {body.name!r}, which is excluded from every view layer. Include its collection.",
        )
    return target


def chosen(rig: ReadRig, owner: Owner, entry: Any, pointer: str, role: str) -> Owner:
    """The object or bone that an entry points at, if it is in the scene."""
    armature = present(rig, owner, getattr(entry, pointer), role)
    if (found := pointed_at(entry, pointer)) is None:
        bone = bone_name_in(entry, pointer)
        raise messages.refusal(
            owner, f"has {role} the bone {bone!r}, which {armature.name!r} lacks. Choose another."
        )
    return found


def jointed(rig: ReadRig, owner: Owner, entry: Any, pointer: str, role: str) -> Owner:
    """The body that an entry points at, or at a part of. It must have a joint with one freedom."""
    body = hierarchy.body_at(target := chosen(rig, owner, entry, pointer, role))
    if body is None or body.rbsim.joint not in ONE_FREEDOM:
        name = name_of(body or target)
        raise messages.refusal(owner, f"has {role} {name!r}. Make that a body on a Hinge, Slider or Screw.")
    return body


def need_one_freedom(body: Owner, part: str) -> None:
    if body.rbsim.joint not in ONE_FREEDOM:
        joint = body.rbsim.bl_rna.properties["joint"].enum_items[body.rbsim.joint].name
        raise messages.refusal(
            body, f"has {part} on a {joint} joint. Make the joint a Hinge, Slider or Screw."
        )


def read_far_end(rig: ReadRig, owner: Owner, stored: Any, point: Any, role: str) -> tuple[str | None, Array]:
    """The body that holds a point of `stored.other`, which may be any object or bone, and the point in its frame."""
    local = typed_vector(point) * rig.units.metres
    if not stored.use_other:
        return None, local
    other = chosen(rig, owner, stored, "other", role)
    if other.rbsim.enabled:
        return name_of(other), rig.point(other, point)
    if isinstance(other, bpy.types.Object):
        holder, pose = rig.parents.of_object(other), rig.poses[other]
    else:
        holder, pose = rig.parents.of_bone(other)
    place = rig.parents.frame_in(holder, pose)
    return holder.name, place[:3, :3] @ local + place[:3, 3]


def write_far_end(rig: BuiltRig, stored: Any, other: str | None, point: Any) -> Array:
    """Set `stored.other`, and give the point as it is to be stored."""
    if other is not None:
        stored.other = rig.objects[other]
    return np.asarray(np.divide(point, rig.units.metres) + (rig.origin if other is None else 0))

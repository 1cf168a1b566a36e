"""An owner is what can be a body: an object or a pose bone. Here the two are named and addressed alike."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

Owner = bpy.types.Object | bpy.types.PoseBone


def is_bone(owner: Owner) -> bool:
    return isinstance(owner, bpy.types.PoseBone)


def name_of(owner: Owner) -> str:
    """The owner's name in a Spec."""
    return (
        owner.name_full if isinstance(owner, bpy.types.Object) else f"{owner.id_data.name_full}: {owner.name}"
    )


def title_of(owner: Owner) -> str:
    """The owner's name as it stands at the start of a message."""
    return f"Bone {name_of(owner)!r}" if is_bone(owner) else repr(owner.name)


def path_in(owner: Owner, path: str) -> str:
    """The data path of one of its properties, from the object whose action animates it.

    Blender's own `path_from_id` fails for an add-on's settings on a bone.
    """
    return f"{owner.path_from_id()}.{path}" if is_bone(owner) else path


def owners_in(obj: bpy.types.Object) -> list[Owner]:
    """The object, and its bones if it has any."""
    return [obj, *obj.pose.bones] if obj.pose else [obj]


def owners_of(scene: bpy.types.Scene) -> list[Owner]:
    """Every object and bone in the scene, quickly enough for each redraw."""
    objects = scene.objects.values()
    armatures = [obj for obj in objects if obj.pose] if bpy.data.armatures else []
    return [*objects, *(bone for obj in armatures for bone in obj.pose.bones)]


def hung_from(bone: Any) -> Any:
    """The bone that a bone hangs from in a simulation: the one that it names, or else its parent."""
    name = bone.rbsim.hangs_from
    return bone.id_data.pose.bones.get(name, bone.parent) if name else bone.parent


def ancestry(owner: Owner | None) -> Iterator[Owner]:
    """The owner and all that it hangs from, nearest first, through bones and objects."""
    bones = set()
    while owner is not None:
        yield owner
        parent = owner.parent
        if isinstance(owner, bpy.types.PoseBone):
            bones.add(owner)
            # Bones that hang from one another are refused when the scene is read.
            owner = above if (above := hung_from(owner)) and above not in bones else owner.id_data  # type: ignore[assignment]
        elif parent is not None and owner.parent_type == "BONE" and parent.pose:
            owner = parent.pose.bones.get(owner.parent_bone, parent)
        else:
            owner = parent


def active_bone(obj: bpy.types.Object | None) -> Any:
    """The pose bone that is active in an armature, or None."""
    active = obj.data.bones.active if obj and obj.pose else None
    return active and obj.pose.bones.get(active.name)


def bone_name_in(entry: Any, pointer: str) -> str:
    """The bone that an entry names beside its pointer, as long as that points at an armature."""
    target = getattr(entry, pointer)
    return getattr(entry, f"{pointer}_bone", "") if target is not None and target.pose else ""


def pointed_at(entry: Any, pointer: str) -> Owner | None:
    """The object or bone that an entry points at. None if it is gone or was never chosen."""
    target, bone = getattr(entry, pointer), bone_name_in(entry, pointer)
    found: Owner | None = target.pose.bones.get(bone) if bone else target
    return found


def world_length(bone: Any) -> float:
    """A pose bone's length, with the scale of its armature."""
    return float(bone.length * bone.id_data.matrix_world.median_scale)

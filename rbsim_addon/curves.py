"""An object's F-curves, alike in Blender before and after actions had slots."""

from __future__ import annotations

from typing import Any, cast

import bpy
import numpy as np

from .units import Array

# The curves in this group are the bake's own; all others are the user's.
BAKE_GROUP = "rbsim Bake"
_HAS_SLOTS = bpy.app.version >= (4, 4)
_KEY_FIELDS: Any = bpy.types.Keyframe.bl_rna.properties
_FREE_HANDLE = _KEY_FIELDS["handle_left_type"].enum_items["FREE"].value


def animated_by(owner: bpy.types.Object | bpy.types.PoseBone) -> bpy.types.Object:
    """The object whose action holds the owner's curves."""
    return cast(bpy.types.Object, owner.id_data)


def action_of(obj: bpy.types.Object) -> bpy.types.Action | None:
    return obj.animation_data.action if obj.animation_data else None


def curves_of(obj: bpy.types.Object) -> list[bpy.types.FCurve]:
    return list(collection_of(obj) or ())


def collection_of(obj: bpy.types.Object) -> Any:
    """Blender's own list of the object's curves, or None."""
    holder = _holder(obj)
    return None if holder is None else holder.fcurves


def all_curves(action: bpy.types.Action) -> list[bpy.types.FCurve]:
    """Of every slot."""
    if not _HAS_SLOTS:
        return list(action.fcurves)
    bags = [bag for strip in _strips(action) for bag in strip.channelbags]
    return [curve for bag in bags for curve in bag.fcurves]


def is_baked(curve: bpy.types.FCurve) -> bool:
    return curve.group is not None and curve.group.name == BAKE_GROUP


def is_in_effect(curve: bpy.types.FCurve) -> bool:
    """Whether it is one of the user's own, and sets its property."""
    return not (is_baked(curve) or curve.mute or curve.is_empty or (curve.group and curve.group.mute))


def assign(obj: bpy.types.Object, action: bpy.types.Action) -> None:
    """Swap the action for a copy of it or for its original, keeping the slot."""
    animation = obj.animation_data_create()
    slot = animation.action_slot.identifier if _HAS_SLOTS and animation.action_slot else None
    animation.action = action
    if slot and slot in action.slots:
        animation.action_slot = action.slots[slot]


def remove_baked(obj: bpy.types.Object) -> None:
    holder = _holder(obj)
    for curve in filter(is_baked, curves_of(obj)):
        holder.fcurves.remove(curve)


def is_shared(action: bpy.types.Action) -> bool:
    return action.library is not None or action.users - action.use_fake_user > 1


def unshare(obj: bpy.types.Object) -> bpy.types.Action:
    """Its action, copied first if others use it too."""
    if is_shared(action := action_of(obj)):
        assign(obj, action.copy())
    return action_of(obj)


def new_curve(obj: bpy.types.Object, path: str, index: int, group: str = "") -> bpy.types.FCurve:
    """In the action that the object has."""
    action = action_of(obj)
    if not _HAS_SLOTS:
        return action.fcurves.new(path, index=index, action_group=group)
    curve = action.fcurve_ensure_for_datablock(obj, path, index=index)
    if group:
        groups = _holder(obj).groups
        curve.group = groups.get(group) or groups.new(group)
    return curve


def add_baked(
    obj: bpy.types.Object,
    path: str,
    index: int,
    frames: Array,
    values: Array,
    slopes: Array,
    interpolation: str = "BEZIER",
) -> None:
    add_keys(new_curve(obj, path, index, BAKE_GROUP), frames, values, slopes, slopes, interpolation)


def add_keys(
    curve: bpy.types.FCurve,
    frames: Array,
    values: Array,
    arriving: Array,
    leaving: Array,
    interpolation: str = "BEZIER",
) -> None:
    """Keys whose handles have these slopes, which makes the curve a cubic Hermite spline."""
    keys, count = curve.keyframe_points, len(frames)
    keys.clear()
    keys.add(count)
    if interpolation != "BEZIER":
        code = _KEY_FIELDS["interpolation"].enum_items[interpolation].value
        keys.foreach_set("interpolation", np.full(count, code, dtype=np.int32))
    free = np.full(count, _FREE_HANDLE, dtype=np.int32)
    keys.foreach_set("handle_left_type", free)
    keys.foreach_set("handle_right_type", free)
    thirds, places = np.full(count + 1, 1 / 3), np.empty((count, 2), dtype=np.float32)
    thirds[1:-1] = (frames[1:] - frames[:-1]) / 3
    for name, reach, slopes in (
        ("co", 0.0, 0.0),
        ("handle_left", -thirds[:-1], arriving),
        ("handle_right", thirds[1:], leaving),
    ):
        places[:, 0], places[:, 1] = frames + reach, values + slopes * reach
        keys.foreach_set(name, places.ravel())
    curve.update()


def _strips(action: bpy.types.Action) -> list[Any]:
    return [strip for layer in action.layers for strip in layer.strips]


def _holder(obj: bpy.types.Object) -> Any:
    """What has the object's `fcurves` and `groups`, or None."""
    action = action_of(obj)
    if action is None or not _HAS_SLOTS:
        return action
    slot = obj.animation_data.action_slot
    strips = _strips(action)
    return strips[0].channelbag(slot) if slot and strips else None

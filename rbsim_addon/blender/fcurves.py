"""An object's F-curves, alike in Blender before and after actions had slots."""

from __future__ import annotations

from typing import Any, cast

import bpy
import numpy as np
from numpy.typing import NDArray

from .owners import Owner
from .units import Array

# The curves in this group are the bake's own; all others are the user's.
BAKE_GROUP = "rbsim Bake"
_HAS_SLOTS = bpy.app.version >= (4, 4)
_KEY_FIELDS: Any = bpy.types.Keyframe.bl_rna.properties
_FREE_HANDLE = _KEY_FIELDS["handle_left_type"].enum_items["FREE"].value


def animated_by(owner: Owner) -> bpy.types.Object:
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
    """The action's curves, of every slot."""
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
    """Give the object a copy of its action if others use that too, and return the one that it then has."""
    if is_shared(action := action_of(obj)):
        assign(obj, action.copy())
    return action_of(obj)


def new_curve(obj: bpy.types.Object, path: str, index: int, group: str = "") -> bpy.types.FCurve:
    """Add a curve to the action that the object has."""
    action = action_of(obj)
    if not _HAS_SLOTS:
        return action.fcurves.new(path, index=index, action_group=group)
    curve = action.fcurve_ensure_for_datablock(obj, path, index=index)
    if group:
        groups = _holder(obj).groups
        curve.group = groups.get(group) or groups.new(group)
    return curve


def add_keys(
    curve: bpy.types.FCurve,
    frames: Array,
    values: Array,
    arriving: Array,
    leaving: Array,
    interpolation: str = "BEZIER",
) -> None:
    """Key a curve with handles of these slopes, which makes it a cubic Hermite spline."""
    put_keys(curve, key_points(frames, values, arriving, leaving), interpolation)


def key_points(frames: Array, values: Array, arriving: Array, leaving: Array) -> NDArray[np.float32]:
    """The places of keys, left handles and right handles, as (..., 3, keys, 2).

    Leading axes of `values` are for several curves.
    """
    thirds = np.full(len(frames) + 1, 1 / 3)
    thirds[1:-1] = (frames[1:] - frames[:-1]) / 3
    points = np.empty((*np.shape(values)[:-1], 3, len(frames), 2), dtype=np.float32)
    points[..., 0, :, 0], points[..., 0, :, 1] = frames, values
    for row, reach, slopes in ((1, -thirds[:-1], arriving), (2, thirds[1:], leaving)):
        points[..., row, :, 0], points[..., row, :, 1] = frames + reach, values + slopes * reach
    return points


def put_keys(curve: bpy.types.FCurve, points: NDArray[np.float32], interpolation: str = "BEZIER") -> None:
    keys, count = curve.keyframe_points, points.shape[1]
    keys.clear()
    keys.add(count)
    if interpolation != "BEZIER":
        code = _KEY_FIELDS["interpolation"].enum_items[interpolation].value
        keys.foreach_set("interpolation", np.full(count, code, dtype=np.int32))
    free = np.full(count, _FREE_HANDLE, dtype=np.int32)
    keys.foreach_set("handle_left_type", free)
    keys.foreach_set("handle_right_type", free)
    for name, places in zip(("co", "handle_left", "handle_right"), points, strict=True):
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

"""An object's F-curves, alike in Blender before and after actions had slots."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from typing import Any, cast

import bpy
import numpy as np
from numpy.typing import NDArray

from .bulk_values import rows_of
from .owners import Owner

Array = NDArray[np.float64]
# The curves in this group are the bake's own; all others are the user's.
BAKE_GROUP = "rbsim Bake"
_HAS_SLOTS = bpy.app.version >= (4, 4)
_KEY_FIELDS: Any = bpy.types.Keyframe.bl_rna.properties
_OBJECT_FIELDS: Any = bpy.types.Object.bl_rna.properties
ROTATION_MODES: dict[int, str] = {
    item.value: item.identifier for item in _OBJECT_FIELDS["rotation_mode"].enum_items
}
_FREE_HANDLE = _KEY_FIELDS["handle_left_type"].enum_items["FREE"].value
_INTERPOLATIONS = {item.identifier: item.value for item in _KEY_FIELDS["interpolation"].enum_items}


def animated_by(owner: Owner) -> bpy.types.Object:
    """The object whose action holds the owner's curves."""
    return cast(bpy.types.Object, owner.id_data)


def action_of(obj: bpy.types.Object) -> bpy.types.Action | None:
    return animation.action if (animation := obj.animation_data) else None


def curves_of(obj: bpy.types.Object) -> list[bpy.types.FCurve]:
    return [] if (found := collection_of(obj)) is None else list(found[:])


def collection_of(obj: bpy.types.Object) -> Any:
    """Blender's own list of the object's curves, or None."""
    holder = _holder(obj)
    return None if holder is None else holder.fcurves


def slot_of(player: Any) -> Any:
    """The slot that some animation data or an NLA strip plays. None before actions had slots."""
    return player.action_slot if _HAS_SLOTS else None


def curves_in(action: bpy.types.Action, slot: Any) -> list[bpy.types.FCurve]:
    """An action's curves in its slot of the same name as this one."""
    holder = _holder_in(action, slot and action.slots.get(slot.identifier))
    return [] if holder is None else list(holder.fcurves)


def collections_in(action: bpy.types.Action) -> list[Any]:
    """Blender's own list of curves for each slot."""
    if not _HAS_SLOTS:
        return [action.fcurves]
    return [bag.fcurves for strip in _strips(action) for bag in strip.channelbags]


def strips_of(block: Any, muted_too: bool = False) -> list[Any]:
    """The NLA strips that play an action on a data-block, those inside meta strips too."""
    animation = block.animation_data
    if animation is None or not (muted_too or animation.use_nla):
        return []
    found = [strip for track in animation.nla_tracks if muted_too or not track.mute for strip in track.strips]
    for strip in found:
        found += strip.strips if muted_too or not strip.mute else ()
    return [strip for strip in found if strip.action and (muted_too or not strip.mute)]


def curves_in_strips(block: Any) -> list[bpy.types.FCurve]:
    return [curve for strip in strips_of(block) for curve in curves_in(strip.action, slot_of(strip))]


def all_curves(action: bpy.types.Action) -> list[bpy.types.FCurve]:
    """The action's curves, of every slot."""
    return [curve for collection in collections_in(action) for curve in collection]


def is_baked(curve: bpy.types.FCurve) -> bool:
    return (group := curve.group) is not None and group.name == BAKE_GROUP


def is_in_effect(curve: bpy.types.FCurve) -> bool:
    # An action with slots plays a muted group.
    return not (curve.mute or curve.is_empty or (not _HAS_SLOTS and curve.group and curve.group.mute))


def changes(curve: bpy.types.FCurve) -> bool:
    """Whether it plays, and has more than one value."""
    keys = curve.keyframe_points
    values = np.array([rows_of(keys, name, 2)[:, 1] for name in ("co", "handle_left", "handle_right")])
    has_range = len(keys) > 1 and np.ptp(values) > 1e-6 * np.abs(values).max()
    return is_in_effect(curve) and bool(has_range or curve.modifiers or curve.sampled_points)


def changing_paths(block: Any, start: str | tuple[str, ...] = "") -> set[str]:
    """The properties of any data-block that its action, its NLA strips or its drivers change, if they start so."""
    if (animation := getattr(block, "animation_data", None)) is None:
        return set()
    keyed = (
        curve for curve in (*curves_of(block), *curves_in_strips(block)) if curve.data_path.startswith(start)
    )
    driven = (curve for curve in animation.drivers if not curve.mute and curve.data_path.startswith(start))
    return {curve.data_path for curve in (*filter(changes, keyed), *driven)}


def animating(block: Any, path: str) -> list[bpy.types.FCurve]:
    """The curves in a data-block's action, NLA strips and drivers that may set one of its single values."""
    if (animation := block.animation_data) is None:
        return []
    holders = [_holder(block), *(_holder_in(strip.action, slot_of(strip)) for strip in strips_of(block))]
    lists = [animation.drivers, *(holder.fcurves for holder in holders if holder)]
    return [curve for curves in lists if (curve := curves.find(path)) and not curve.mute]


def mode_number(rotation_mode: str) -> int:
    """The value that a curve holds for a rotation mode."""
    return next(number for number, name in ROTATION_MODES.items() if name == rotation_mode)


def assign(obj: bpy.types.Object, action: bpy.types.Action) -> None:
    """Swap the action for a copy of it or for its original, keeping the slot."""
    animation = obj.animation_data_create()
    slot = animation.action_slot.identifier if _HAS_SLOTS and animation.action_slot else None
    animation.action = action
    if slot and slot in action.slots:
        animation.action_slot = action.slots[slot]


def ensure_action(obj: bpy.types.Object) -> None:
    if action_of(obj) is None:
        assign(obj, bpy.data.actions.new(f"{obj.name} Action"))


def ensure_curve(obj: bpy.types.Object, path: str, index: int, group: str = "") -> bpy.types.FCurve:
    """The curve in the action that the object has, which is added if it is not there."""
    found = collection_of(obj)
    curve = None if found is None else found.find(path, index=index)
    return new_curve(obj, path, index, group) if curve is None else curve


def new_curve(obj: bpy.types.Object, path: str, index: int, group: str = "") -> bpy.types.FCurve:
    return new_curves(obj, path, [index], group)[0]


def new_curves(
    obj: bpy.types.Object, path: str, indices: Iterable[int], group: str = ""
) -> list[bpy.types.FCurve]:
    """Add curves of one property to the action that the object has."""
    action = action_of(obj)
    if not _HAS_SLOTS:
        return [action.fcurves.new(path, index=index, action_group=group) for index in indices]
    curves = [action.fcurve_ensure_for_datablock(obj, path, index=index) for index in indices]
    if group:
        groups = _holder(obj).groups
        found = groups.get(group) or groups.new(group)
        for curve in curves:
            curve.group = found
    return curves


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
    thirds = np.empty(len(frames) + 1)
    thirds[0] = thirds[-1] = 1 / 3
    thirds[1:-1] = (frames[1:] - frames[:-1]) / 3
    before, after = thirds[:-1], thirds[1:]
    points = np.empty((*values.shape[:-1], 3, len(frames), 2), dtype=np.float32)
    points[..., 0] = frames, frames - before, frames + after
    for row, heights in enumerate((values, values - arriving * before, values + leaving * after)):
        points[..., row, :, 1] = heights
    return points


def put_keys(curve: bpy.types.FCurve, points: NDArray[np.float32], interpolation: str = "BEZIER") -> None:
    keys, count = curve.keyframe_points, points.shape[1]
    keys.clear()
    keys.add(count)
    if interpolation != "BEZIER":
        keys.foreach_set("interpolation", _repeated(_INTERPOLATIONS[interpolation], count))
    free = _repeated(_FREE_HANDLE, count)
    keys.foreach_set("handle_left_type", free)
    keys.foreach_set("handle_right_type", free)
    places, left, right = points.reshape(3, -1)
    keys.foreach_set("co", places)
    keys.foreach_set("handle_left", left)
    keys.foreach_set("handle_right", right)
    curve.update()


def _repeated(code: int, count: int) -> array[int]:
    return array("i", [code]) * count


def has_free_handles(curve: bpy.types.FCurve) -> NDArray[np.bool_]:
    return np.asarray(rows_of(curve.keyframe_points, "handle_left_type", kind=np.int32)[:, 0] == _FREE_HANDLE)


def _strips(action: bpy.types.Action) -> list[Any]:
    return [strip for layer in action.layers[:] for strip in layer.strips[:]]


def _holder(obj: bpy.types.Object) -> Any:
    """What has the object's `fcurves` and `groups`, or None."""
    action = action_of(obj)
    return action and _holder_in(action, slot_of(obj.animation_data))


def _holder_in(action: bpy.types.Action, slot: Any) -> Any:
    if not _HAS_SLOTS:
        return action
    strips = _strips(action) if slot else []
    return strips[0].channelbag(slot) if strips else None

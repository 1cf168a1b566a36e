"""An object whose baked action is no longer its action: the user has pushed it down, replaced it or removed it."""

from __future__ import annotations

from typing import Any

import bpy
from mathutils import Matrix

from ..blender import actions, curve_copies, fcurves, messages
from ..blender.owners import owners_in, path_in
from ..blender.transform_channels import BONE_PATHS, MODE, Channels, part_of
from . import backup, bake_record
from .bake_record import OwnerCurves


def end(obj: bpy.types.Object, copies: actions.Copies) -> None:
    """Leave the object as the user has it, and free the user's curves from the action that held the bake."""
    kept = obj.rbsim.backup
    takes = [
        (strip.action, curves)
        for strip in fcurves.strips_of(obj, muted_too=True)
        if any(map(fcurves.is_baked, curves := fcurves.curves_in(strip.action, fcurves.slot_of(strip))))
    ]
    named = [take for take in takes if take[0].name == kept.action_name]
    left: Any = bpy.data.actions.get(kept.action_name)
    is_left_behind = not named and left is not None and not left.users
    take = None if is_left_behind else (named or takes or [None])[-1]
    newer = {curve.data_path for curve in fcurves.curves_of(obj)}
    if is_left_behind:
        _strip_unused(left, copies)
    elif take:
        _recover(obj, *take, newer, copies)
    own, in_take = bake_record.by_owner(fcurves.curves_of(obj)), bake_record.by_owner(take[1] if take else [])
    for owner in owners_in(obj):
        if owner.rbsim.backup.is_posed:
            # The rig has it again, and expects the channels that it left.
            backup.put_back(owner)
        elif owner.rbsim.backup.is_baked:
            _suit_own_curves(owner, own[path_in(owner, "")], in_take[path_in(owner, "")], newer)
        backup.forget(owner)
    backup.release(obj, copies)
    obj.update_tag(refresh={"OBJECT", "TIME"})


def _strip_unused(action: bpy.types.Action, copies: actions.Copies) -> None:
    """Make an action that nothing plays what it was before the bake, in case the user goes back to it."""
    for collection in fcurves.collections_in(action):
        for prefix, curves in bake_record.by_owner(list(collection)).items():
            backup.strip_bake(collection, prefix, curves)
    if not fcurves.all_curves(action):
        copies.spent.add(action)


def _recover(
    obj: bpy.types.Object,
    take: bpy.types.Action,
    curves: list[bpy.types.FCurve],
    newer: set[str],
    copies: actions.Copies,
) -> None:
    """Copy the user's curves out of a take in the NLA, apart from those that have been keyed anew."""
    parked = bake_record.by_owner(curves)[""].parked
    moved = {
        part_of(path)
        for (path, _), curve in parked.items()
        if not path.startswith("delta_") or fcurves.changes(curve)
    }
    # A steady delta on a part that only strips move is in the take's own motion already.
    offsets = [
        curve
        for (path, _), curve in parked.items()
        if path.startswith("delta_") and part_of(path) not in moved
    ]
    theirs = [curve for curve in curves if not fcurves.is_baked(curve) and curve not in offsets]
    wanted = [curve for curve in theirs if "".join(bake_record.split_path(curve)[::2]) not in newer]
    if any(bake_record.split_path(curve)[1] for curve in theirs if curve not in wanted):
        messages.warn(obj, f"was keyed anew over its take {take.name!r}, which still holds the earlier keys.")
    if not wanted:
        return
    if fcurves.action_of(obj) is None:
        fcurves.assign(obj, bpy.data.actions.new(backup.stem(obj.rbsim.backup.action_name)))
        obj.rbsim.backup.action_name = fcurves.action_of(obj).name
    elif copies.is_needed_by(obj):
        copies.give(obj)
    for curve in wanted:
        curve_copies.copy_curve(curve, obj)
    for prefix, mine in bake_record.by_owner(fcurves.curves_of(obj)).items():
        backup.strip_bake(fcurves.collection_of(obj), prefix, mine)


def _suit_own_curves(owner: Any, own: OwnerCurves, take: OwnerCurves, newer: set[str]) -> None:
    """Bring back the rotation mode and deltas that the user's curves need. All else stays as it is shown."""
    start, keyed = Channels.unbaked(owner), {path for path, _ in own.live}
    if not take.baked and Channels.shown(owner).path_of("rotation") == start.path_of("rotation"):
        return
    parts = {part for part in ("location", "rotation", "scale") if start.path_of(part) in keyed}
    recovered = {
        part_of(path) for path, _ in take.parked if path in keyed and path_in(owner, path) not in newer
    }
    parts &= recovered if take.baked else {"rotation"}
    if "rotation" in parts:
        owner.rotation_mode = start.rotation_mode
    for path, value in start.values.items():
        if part_of(path) in parts and hasattr(owner, path):
            setattr(owner, path, value)
    if "location" in parts and owner.rbsim.backup.holds_parent_inverse:
        owner.matrix_parent_inverse = Matrix(start.parent_inverse.tolist())
    # The take below keys these, so the user's action must key them too.
    obj, frame = fcurves.animated_by(owner), owner.rbsim.backup.frame
    for path, index in take.baked:
        if part_of(path) in parts and path not in (*BONE_PATHS, *keyed):
            held = fcurves.mode_number(start.rotation_mode) if path == MODE else start.values[path][index]
            fcurves.new_curve(obj, path_in(owner, path), index).keyframe_points.insert(frame, held)

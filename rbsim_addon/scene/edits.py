"""Keeping backups true to what the user sees. A backup is good only while its owner is as the bake left it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import bpy
import numpy as np

from ..blender import actions, fcurves, stamps
from ..blender.owners import Owner, owners_in, path_in
from ..blender.transform_channels import NO_DELTAS, Channels
from . import backup, bake_record, hand_moves, hierarchy, keyability, lost_bakes, move_kinds, start_edits
from .bake_record import OwnerCurves


def settle(objects: Iterable[bpy.types.Object], frame: float, of_bodies_only: bool = True) -> None:
    """Take in all that the user has done to these objects since their bake. They show the given frame.

    What is in no body any more keeps its baked curves as its animation, unless `of_bodies_only` is off.
    """
    with actions.copying() as copies:
        for obj in objects:
            if (obj.animation_data or obj.rbsim.is_property_set("backup")) and keyability.can_change(obj):
                _settle_object(obj, frame, of_bodies_only, copies)


def keep_moves(objects: Iterable[bpy.types.Object], frame: float) -> None:
    """Settle those of the objects that a change of frame would snap back."""
    settle(
        [
            obj
            for obj in objects
            if obj.rbsim.backup.is_baked and hand_moves.moved_parts(obj, bake_record.curves_of(obj), frame)
        ],
        frame,
    )


def note_new_shapes(objects: Iterable[bpy.types.Object], frame: float) -> None:
    """Settle those of the objects whose geometry was edited, so that a later change of origin is known for one."""
    edited = (obj for obj in objects if obj.rbsim.backup.is_baked and move_kinds.has_other_landmarks(obj))
    settle(
        [obj for obj in edited if not hand_moves.moved_parts(obj, bake_record.curves_of(obj), frame)], frame
    )


def is_edited(owner: Owner, curves: OwnerCurves, frame: float) -> bool:
    """Whether a baked owner stands otherwise than it was left."""
    is_moved = bool(hand_moves.moved_parts(owner, curves, frame))
    return is_moved or _has_other_keys(owner, curves) or _has_other_channels(owner, curves)


def adopt_all(objects: Iterable[bpy.types.Object]) -> None:
    """Note the bakes that format 1 stored, as they stand."""
    for obj in objects:
        if obj.rbsim.backup.has_curves and not obj.rbsim.backup.action_name and keyability.can_change(obj):
            _adopt_stored(obj)


def _settle_object(obj: bpy.types.Object, frame: float, of_bodies_only: bool, copies: actions.Copies) -> None:
    def is_wanted(owner: Owner) -> bool:
        return not of_bodies_only or hierarchy.is_baked_with_bodies(owner)

    adopt_all([obj])
    found = bake_record.by_owner(fcurves.curves_of(obj))
    if not any(curves.baked or curves.outputs or curves.parked for curves in found.values()):
        if obj.rbsim.backup.has_curves:
            lost_bakes.end(obj, copies)
        return
    for owner in owners_in(obj):
        kept, curves = owner.rbsim.backup, found[path_in(owner, "")]
        if not kept.is_noted and (curves.baked or curves.parked) and hierarchy.body_at(owner):
            _adopt_take(owner, curves)
        elif kept.is_noted:
            kept.is_baked = is_wanted(owner)
            if kept.is_baked and _settle(owner, curves, frame, copies):
                found = bake_record.by_owner(fcurves.curves_of(obj))
        if (
            kept.is_noted or (curves.outputs and hierarchy.body_at(owner))
        ) and not obj.rbsim.backup.has_curves:
            # It is not the action that any bake left here, so it counts as a take.
            obj.rbsim.backup.has_curves, obj.rbsim.backup.made_action = True, True
            obj.rbsim.backup.action_name = f"{obj.name} Action"


def _settle(owner: Owner, curves: OwnerCurves, frame: float, copies: actions.Copies) -> bool:
    """Return whether there was anything to take in."""
    # Before the keys, since merging those changes what the owner shows.
    moved = hand_moves.moved_parts(owner, curves, frame)
    has_other_keys = _has_other_keys(owner, curves)
    if not (moved or has_other_keys or _has_other_channels(owner, curves) or _has_other_frame(owner)):
        return False
    if has_other_keys:
        start_edits.take_keys(owner, curves)
    if moved:
        hand_moves.follow(owner, bake_record.curves_of(owner), frame, moved, copies)
    start_edits.take_channels(owner)
    return True


def _has_other_keys(owner: Owner, curves: OwnerCurves) -> bool:
    return bool(owner.rbsim.backup.checksum != stamps.checksum(curves.playing.values()))


def _has_other_channels(owner: Owner, curves: OwnerCurves) -> bool:
    left = bake_record.as_left(owner)
    seen = Channels.shown(owner).keyed(curves.playing, owner.rbsim.backup.frame)
    is_same = (seen.rotation_mode, seen.values) == (left.rotation_mode, left.values)
    return not is_same and bool(seen.placement.differences(left.placement))


def _has_other_frame(owner: Owner) -> bool:
    return move_kinds.is_remounted(owner) or move_kinds.has_other_landmarks(owner)


def _adopt_take(owner: Owner, curves: OwnerCurves) -> None:
    """Make a backup for an owner that was given a baked action: it starts where that starts."""
    kept, keyed = owner.rbsim.backup, {path for path, _ in curves.parked}
    frame = min(curve.range()[0] for curve in (curves.baked or curves.parked).values())
    seen = Channels.shown(owner).keyed(curves.playing, frame)
    own = seen.having(**NO_DELTAS) if any(path.startswith("rotation_") for path in keyed) else seen
    for mode in ("XYZ", "QUATERNION", "AXIS_ANGLE"):
        if (other := replace(own, rotation_mode=mode)).path_of("rotation") in keyed:
            own = other
    own.having(delta_scale=seen.values["delta_scale"]).write(kept)
    kept.is_baked, kept.holds_scale, kept.frame = True, owner == owner.id_data and "scale" in keyed, frame
    if owner != owner.id_data and ("scale", 0) in curves.baked:
        kept.is_posed = kept.holds_scale = True
        kept.holds_widths = any(curve.data_path.endswith(bake_record.WIDTHS) for curve in curves.switches)
    start_edits.start_at(owner, seen.placement)
    bake_record.note(owner, curves, frame)
    start_edits.take_keys(owner, curves)


def _adopt_stored(obj: bpy.types.Object) -> None:
    kept, action = obj.rbsim.backup, fcurves.action_of(obj)
    is_ours = action is not None and (not kept.made_action or backup.stem(action.name).endswith(" Bake"))
    kept.action_name = action.name if is_ours else f"{obj.name} Bake"
    kept.was_protected = is_ours and action.use_fake_user and not (kept.made_action or kept.shared_action)
    found = bake_record.by_owner(fcurves.curves_of(obj))
    for owner in owners_in(obj):
        if not owner.rbsim.backup.is_baked:
            continue
        curves, inserted = found[path_in(owner, "")], False
        for curve in curves.baked.values():
            stamps.stamp(curve)
            # The bake's own keys have free handles.
            for index in np.flatnonzero(~fcurves.has_free_handles(curve)).tolist():
                stamps.unstamp(curve.keyframe_points[index])
                inserted = True
        frame = min((curve.range()[0] for curve in curves.baked.values()), default=0.0)
        bake_record.note(owner, curves, frame)
        if inserted:
            owner.rbsim.backup.checksum = ""

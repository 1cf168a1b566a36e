"""Carrying what the user has done to a baked owner over to its unbaked pose and keys."""

from __future__ import annotations

import bpy
import numpy as np

from ..blender import curve_copies, fcurves, matrices, stamps
from ..blender.owners import Owner, path_in
from ..blender.transform_channels import MODE, Channels, Placement, part_of
from . import bake_record
from .bake_record import PARKED, OwnerCurves
from .move_kinds import is_remounted


def take_keys(owner: Owner, curves: OwnerCurves) -> None:
    """Copy the keys that were set on baked curves to the user's own, and start where the curves now start."""
    backup, left = owner.rbsim.backup, bake_record.as_left(owner)
    frame, before = backup.frame, _own(owner, curves, backup.frame).placement
    seen = left.keyed(curves.playing, frame)
    has_keys = _merge_baked(owner, left, curves) | _merge_live(owner, seen)
    changed, now = seen.placement.differences(left.placement), _in_own_space(owner, seen)
    if changed or has_keys:
        start_at(owner, before._replace(**{part: getattr(now, part) for part in changed}), by_keys=has_keys)
    bake_record.note(owner, bake_record.curves_of(owner), frame, seen)


def take_channels(owner: Owner) -> None:
    """Move the unbaked start as far as the channels that no curve sets have moved the baked one."""
    backup, curves = owner.rbsim.backup, bake_record.curves_of(owner)
    left, seen = bake_record.as_left(owner), Channels.shown(owner).keyed(curves.playing, backup.frame)
    if backup.holds_parent_inverse and is_remounted(owner):
        backup.holds_parent_inverse = False
        start_at(owner, seen.placement)
    elif seen.placement.differences(left.placement):
        old, new = _in_own_space(owner, left), _in_own_space(owner, seen)
        own = _own(owner, curves, backup.frame).placement
        stretch = np.divide(new.scale, old.scale, out=np.ones(3), where=old.scale != 0)
        turn = new.rotation @ old.rotation.T
        target = Placement(
            new.location + (own.location - old.location), turn @ own.rotation, own.scale * stretch
        )
        # Deleting a channel's baked curves is no move of the keys that they hid.
        bared = {part_of(path) for path, _ in curves.parked} - {part_of(path) for path, _ in curves.baked}
        start_at(owner, target._replace(**{part: getattr(own, part) for part in bared - {"scale"}}))
    bake_record.note(owner, bake_record.curves_of(owner), backup.frame)


def start_at(owner: Owner, target: Placement, by_keys: bool = False) -> None:
    """Make the target its unbaked pose at the first frame of the bake.

    What the user has keyed moves as a whole, by its delta. Without one, or `by_keys`, it gets a key at that frame.
    """
    backup, curves = owner.rbsim.backup, bake_record.curves_of(owner)
    own, keyed = _own(owner, curves, backup.frame), {path for path, _ in curves.own}
    is_object = isinstance(owner, bpy.types.Object)
    in_strips = {curve.data_path for curve in fcurves.curves_in_strips(owner)} if is_object else set()
    for part in own.placement.differences(target):
        if part == "scale" and not backup.holds_scale:
            continue
        path = own.path_of(part)
        has_delta = is_object and f"delta_{path}" in own.values and not _changes(curves, f"delta_{path}")
        by_delta = has_delta and ((path in keyed and not by_keys) or path in in_strips - keyed)
        own, path = own.reaching(target, part, by_delta), f"delta_{path}" if by_delta else path
        for index, value in enumerate(own.values[path]):
            if (path, index) in curves.own or path in in_strips:
                curve = curves.own.get((path, index)) or _new_parked(owner, path, index)
                _set_start(curve, backup.frame, value, is_still=by_delta)
    own.write(backup)


def _changes(curves: OwnerCurves, path: str) -> bool:
    return any(fcurves.changes(curve) for (name, _), curve in curves.own.items() if name == path)


def _set_start(curve: bpy.types.FCurve, frame: float, value: float, is_still: bool) -> None:
    for key_frame in {frame, *(stamps.places(curve)[:, 0].tolist() if is_still else ())}:
        curve.keyframe_points.insert(key_frame, value)


def _own(owner: Owner, curves: OwnerCurves, frame: float) -> Channels:
    return Channels.unbaked(owner).keyed(curves.own, frame)


def _in_own_space(owner: Owner, baked: Channels) -> Placement:
    """What baked channels come to under the user's own parent inverse."""
    if not owner.rbsim.backup.holds_parent_inverse:
        return baked.placement
    own = Channels.unbaked(owner)
    change = np.linalg.solve(own.parent_inverse, baked.parent_inverse)
    basis = change @ baked.basis
    if matrices.is_flat(basis[:3, :3]):
        return own.placement._replace(location=basis[:3, 3])
    rotation, scale, _ = matrices.split(basis[:3, :3], basis[:3, :3] * np.sign(own.scale))
    return Placement(basis[:3, 3], rotation, scale)


def _merge_baked(owner: Owner, left: Channels, curves: OwnerCurves) -> bool:
    """Key the user's own curves wherever the user has keyed the baked ones."""
    set_at: dict[tuple[float, str], set[int]] = {}
    for (path, index), curve in curves.baked.items():
        changes = stamps.changes(curve)
        owner.rbsim.backup.is_reworked |= changes.is_reworked
        for key in changes.keys if path != MODE else ():
            set_at.setdefault((curve.keyframe_points[key].co[0], part_of(path)), set()).add(index)
    # Each is worked out from the user's curves as they were.
    wanted = [
        (frame, part, indices, _own(owner, curves, frame).reaching(target, part))
        for (frame, part), indices in set_at.items()
        for target in [_in_own_space(owner, left.keyed(curves.playing, frame))]
    ]
    for frame, part, indices, own in wanted:
        path = own.path_of(part)
        for index, value in enumerate(own.values[path]):
            curve = curves.own.get((path, index)) or _new_parked(owner, path, index)
            # A key of the user's own stays, unless this very channel was set.
            if part == "rotation" or index in indices or frame not in stamps.places(curve)[:, 0]:
                curve.keyframe_points.insert(frame, value)
    for curve in curves.baked.values() if set_at else ():
        if not stamps.changes(curve).is_reworked:
            stamps.stamp(curve)
    return bool(set_at)


def _new_parked(owner: Owner, path: str, index: int) -> bpy.types.FCurve:
    obj = fcurves.animated_by(owner)
    group = "Object Transforms" if owner == obj else owner.name
    return fcurves.ensure_curve(obj, path_in(owner, PARKED + path), index, group)


def _merge_live(owner: Owner, seen: Channels) -> bool:
    """Where a channel that was set aside has been keyed anew, as its scale may be, join the two curves."""
    curves = bake_record.curves_of(owner)
    twice = curves.live.keys() & curves.parked.keys()
    for path, index in twice:
        curve_copies.merge_into(curves.parked[path, index], curves.live[path, index])
        fcurves.collection_of(fcurves.animated_by(owner)).remove(curves.live[path, index])
        if path != MODE:
            setattr(owner, path, seen.values[path])
    return bool(twice)

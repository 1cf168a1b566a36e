"""A baked owner that stands off its curves, having been moved, reparented or given another origin.

Blender would put it back at the next change of frame. Here its baked motion is made to go with it.
"""

from __future__ import annotations

import math
from dataclasses import replace

import bpy
import numpy as np

from rbsim.rotations import Rotation

from ..blender import actions, fcurves, matrices, stamps
from ..blender.owners import Owner, path_in
from ..blender.transform_channels import MODE, NO_DELTAS, PATHS, Channels, euler_places, part_of
from ..blender.units import Array
from . import backup, bake_record, keyability
from .bake_record import OwnerCurves
from .move_kinds import Change, change_between, has_other_landmarks, is_identity, keeps_geometry

# In frames: how far to each side of a key its slope is measured.
_NUDGE = 2.0**-6


def moved_parts(owner: Owner, curves: OwnerCurves, frame: float) -> set[str]:
    """The parts of its Placement that the user has changed since Blender last set them from the baked curves."""
    off = _off_curves(owner, curves, frame)
    if not off or not keyability.plays_plainly(owner):
        return set()
    # It may still show another frame, being hidden or in another scene too; or a key that was set for one.
    moved = [path for path, pairs in off.items() if not _is_at_some_frame(owner, pairs)]
    # Apply leaves values that the curves may well pass through.
    old = bake_record.as_left(owner).keyed(curves.playing, frame)
    is_applied = has_other_landmarks(owner) and (moved or keeps_geometry(owner, old, Channels.shown(owner)))
    return set(map(part_of, off if is_applied else moved))


def is_off_its_curves(owner: Owner, curves: OwnerCurves, frame: float) -> bool:
    """A quick first look at what `moved_parts` decides."""
    return bool(_off_curves(owner, curves, frame))


def follow(owner: Owner, curves: OwnerCurves, frame: float, parts: set[str], copies: actions.Copies) -> None:
    """Change the baked motion so that at this frame it passes through where the owner stands."""
    left, shown = bake_record.as_left(owner), Channels.shown(owner)
    old = left.keyed(curves.playing, frame)
    kept = {channel: curve for channel, curve in curves.baked.items() if part_of(channel[0]) not in parts}
    new = shown.keyed(kept, frame)
    change, has_deltas = change_between(owner, old, new), isinstance(owner, bpy.types.Object)
    # Deltas are exact at any speed, and leave the keys as they are.
    has_new_turns = not (is_identity(change.axes) and (has_deltas or is_identity(change.turn)))
    has_new_keys = has_new_turns or not (has_deltas and change.only_shifts)
    result = replace(old, parent_inverse=new.parent_inverse).having(
        scale=new.values["scale"], delta_scale=new.values["delta_scale"]
    )
    if not has_new_keys:
        result = result.reaching(new.placement, "location", by_delta=True)
    if not (has_new_turns or is_identity(change.turn)):
        result = result.reaching(new.placement, "rotation", by_delta=True)
    held = {path for path, _ in curves.baked if path not in (MODE, "location", old.path_of("rotation"))}
    stale = [path for path in held if result.values[path] != old.values[path]]
    if has_new_keys or stale:
        backup.detach(fcurves.animated_by(owner), copies)
    result.write(owner)
    for path in stale:
        bake_record.hold(owner, path, owner.rbsim.backup.frame)
    if has_new_keys:
        _rekey(owner, left, change, has_new_turns)
        Channels.shown(owner).keyed(bake_record.curves_of(owner).baked, frame).write(owner)


def _off_curves(
    owner: Owner, curves: OwnerCurves, frame: float
) -> dict[str, list[tuple[bpy.types.FCurve, float]]]:
    """Each property that differs from its baked curves, with those curves and its own values."""
    found: dict[str, list[tuple[bpy.types.FCurve, float]]] = {}
    for (path, index), curve in curves.baked.items():
        if path != MODE and fcurves.is_in_effect(curve):
            found.setdefault(path, []).append((curve, getattr(owner, path)[index]))
    return {path: pairs for path, pairs in found.items() if not _frames_with(pairs, [frame])}


def _frames_with(pairs: list[tuple[bpy.types.FCurve, float]], frames: list[float]) -> list[float]:
    """Those of the frames at which each curve has its value."""
    for curve, value in pairs:
        frames = [at for at in frames if math.isclose(curve.evaluate(at), value, rel_tol=1e-6, abs_tol=1e-12)]
    return frames


def _is_at_some_frame(owner: Owner, pairs: list[tuple[bpy.types.FCurve, float]]) -> bool:
    if _frames_with(pairs, [owner.rbsim.backup.frame]):
        return True
    keyed = np.concatenate([stamps.places(curve)[:, 0] for curve, _ in pairs])
    whole = range(math.ceil(keyed.min()), math.ceil(keyed.max()))
    shown = (scene.frame_current_final for scene in fcurves.animated_by(owner).users_scene)
    return bool(_frames_with(pairs, [*{*keyed.tolist(), *whole, *shown}]))


def _rekey(owner: Owner, left: Channels, change: Change, has_new_turns: bool) -> None:
    """Key the changed motion on the frames that have keys. New turns get quaternion keys."""
    obj, curves = fcurves.animated_by(owner), bake_record.curves_of(owner)
    frames = np.unique(np.concatenate([stamps.places(curve)[:, 0] for curve in curves.baked.values()]))
    times = (frames.astype(float) + np.array([[-_NUDGE], [0], [_NUDGE]])).clip(frames[0], frames[-1])
    places, turns = change.apply(*_sampled(left.keyed(curves.baked, frames[0]), curves, times.ravel()))
    rows = {"location": places.reshape(3, -1, 3) - Channels.shown(owner).vector("delta_location")}
    if has_new_turns:
        in_order = matrices.unbroken(turns.as_quaternion().reshape(3, -1, 4).swapaxes(0, 1).reshape(-1, 4))
        rows["rotation_quaternion"] = in_order.reshape(-1, 3, 4).swapaxes(0, 1)
        _switch_to_quaternions(owner, curves)
    for path, (earlier, values, later) in rows.items():
        slopes = (later - earlier) / np.maximum(times[2] - times[0], _NUDGE)[:, None]
        for index, points in enumerate(fcurves.key_points(times[1], values.T, slopes.T, slopes.T)):
            curve = fcurves.ensure_curve(obj, path_in(owner, path), index, fcurves.BAKE_GROUP)
            fcurves.put_keys(curve, points)
            stamps.stamp(curve, points[0])
    obj.update_tag(refresh={"OBJECT", "TIME"})


def _sampled(still: Channels, curves: OwnerCurves, frames: Array) -> tuple[Array, Rotation]:
    def rows(path: str) -> Array:
        found = np.tile(still.values[path], (len(frames), 1))
        for (name, index), curve in curves.baked.items():
            if name == path:
                found[:, index] = [curve.evaluate(frame) for frame in frames]
        return found

    mode, path = still.rotation_mode, still.path_of("rotation")
    if mode == "QUATERNION":
        turns = Rotation(rows(path))
    else:
        turns = Rotation.from_euler(rows(path)[:, euler_places(mode)], mode, intrinsic=False)
    delta = still.having(**{path: NO_DELTAS[f"delta_{path}"]}).rotation
    return rows("location") + still.vector("delta_location"), Rotation.from_matrix(delta) @ turns


def _switch_to_quaternions(owner: Owner, curves: OwnerCurves) -> None:
    for (path, _), curve in curves.baked.items():
        if path.endswith("rotation_euler"):
            fcurves.collection_of(fcurves.animated_by(owner)).remove(curve)
    unturned = {path: NO_DELTAS[path] for path in PATHS if path.startswith("delta_rotation")}
    replace(Channels.shown(owner), rotation_mode="QUATERNION").having(**unturned).write(owner)
    for path in {MODE, *(path for path, _ in curves.baked if path == "delta_rotation_quaternion")}:
        bake_record.hold(owner, path, owner.rbsim.backup.frame)

"""Catching a baked object that was moved by hand, before a change of frame or a reload snaps it back."""

from __future__ import annotations

import inspect
import traceback
from typing import NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ..blender import messages
from ..blender.units import Units
from ..live import session
from ..scene import edits, file_format

_CHANNELS = (("location", 3), ("rotation_quaternion", 4), ("rotation_euler", 3), ("delta_rotation_euler", 3))


class _Shown(NamedTuple):
    frame: float
    rows: NDArray[np.float32]


# What Blender last made of each scene. Comparing with it costs playback far less than looking at curves would.
_shown: dict[str, _Shown] = {}


def note_frame(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if depsgraph.mode == "VIEWPORT" and scene.rbsim.result.is_baked:
        _shown[scene.name_full] = _Shown(scene.frame_current_final, _rows(scene))


def note_all(*_: object) -> None:
    """Start afresh, where any object may have been moved: an undo step holds moves too."""
    _shown.clear()
    for scene in bpy.data.scenes:
        _shown[scene.name_full] = _Shown(scene.frame_current_final, np.empty((0, 0), np.float32))


def keep_moves(scene: bpy.types.Scene, *_: object) -> None:
    if (shown := _watched(scene)) is None or _is_an_operators_doing():
        return
    rows, objects = _rows(scene), scene.objects
    if rows.shape != shown.rows.shape:
        moved = list(objects)
    elif (changed := (rows != shown.rows).any(axis=1)).any():
        moved = [obj for obj, has_changed in zip(objects, changed, strict=True) if has_changed]
    else:
        return
    with messages.collecting([], Units.of(scene)):
        edits.keep_moves(moved, shown.frame)
    _shown[scene.name_full] = shown._replace(rows=_rows(scene))


def keep_all_moves(*_: object) -> None:
    for scene in bpy.data.scenes:
        keep_moves(scene)


def note_new_shapes(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if (shown := _watched(scene)) is None:
        return
    updated = (update.id.original for update in depsgraph.updates if update.is_updated_geometry)
    objects = {
        link for obj in updated if isinstance(obj, bpy.types.Object) for link in (obj, obj.parent) if link
    }
    with messages.collecting([], Units.of(scene)):
        edits.note_new_shapes(objects, shown.frame)


def _watched(scene: bpy.types.Scene) -> _Shown | None:
    """Live mode displaces objects itself, and a render must not edit the scene."""
    if session.current() or bpy.app.is_job_running("RENDER"):
        return None
    is_ours = scene.rbsim.result.is_baked and scene.rbsim.format_version <= file_format.VERSION
    return _shown.get(scene.name_full) if is_ours else None


def _is_an_operators_doing() -> bool:
    """Exporters and other add-ons pose objects for their own ends, and count on the next frame to undo that."""
    callers = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    methods = (frame for frame in callers if frame.f_code.co_name in ("execute", "invoke", "modal"))
    return any(isinstance(frame.f_locals.get("self"), bpy.types.Operator) for frame in methods)


def _rows(scene: bpy.types.Scene) -> NDArray[np.float32]:
    count, columns = len(scene.objects), []
    for path, width in _CHANNELS:
        columns.append(np.empty((count, width), dtype=np.float32))
        scene.objects.foreach_get(path, columns[-1].ravel())
    return np.hstack(columns)

"""Catching a baked object that was moved by hand, before Blender snaps it back to its curves.

That happens at a new frame, on reloading, and in some plain updates, such as the one that starts playback. A move is
not taken in any sooner, since the user may yet key it.
"""

from __future__ import annotations

import inspect
import traceback
from dataclasses import dataclass, field

import bpy
import numpy as np
from numpy.typing import NDArray

from ..blender import messages
from ..blender.bulk_values import rows_of
from ..blender.transform_channels import Channels
from ..blender.units import Units
from ..live import session, stash
from ..scene import bake_record, edits, file_format, hand_moves

_CHANNELS = (("location", 3), ("rotation_quaternion", 4), ("rotation_euler", 3), ("delta_rotation_euler", 3))


@dataclass
class _Shown:
    """What Blender last made of a scene. Comparing with it costs playback far less than looking at curves would.

    Attributes:
        rows: the channels of each object. With none, any may have been moved.
        before_update: the channels of those that stood off their curves, while an update runs.
    """

    frame: float
    rows: NDArray[np.float32] | None = None
    before_update: dict[bpy.types.Object, Channels] = field(default_factory=dict)


_shown: dict[str, _Shown] = {}


def note_all(*_: object) -> None:
    _shown.clear()
    _shown.update({scene.name_full: _Shown(scene.frame_current_final) for scene in bpy.data.scenes})


def note_frame(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if depsgraph.mode == "VIEWPORT" and scene.rbsim.result.is_baked:
        _shown[scene.name_full] = _Shown(scene.frame_current_final, _rows(scene))


def keep_moves(scene: bpy.types.Scene, *_: object) -> None:
    if (shown := _watched(scene)) and (moved := _differing(scene, shown)) and not _is_an_operators_doing():
        with messages.collecting([], Units.of(scene)):
            edits.keep_moves(moved, shown.frame)
        shown.rows = _rows(scene)


def keep_all_moves(*_: object) -> None:
    for scene in bpy.data.scenes:
        keep_moves(scene)


def before_update(scene: bpy.types.Scene, *_: object) -> None:
    if (shown := _watched(scene)) is None:
        return
    if shown.frame != scene.frame_current_final:
        keep_moves(scene)
    elif (moved := _differing(scene, shown)) and not _is_an_operators_doing():
        shown.before_update = {
            obj: Channels.shown(obj)
            for obj in moved
            if hand_moves.is_off_its_curves(obj, bake_record.curves_of(obj), shown.frame)
        }


def after_update(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if (shown := _watched(scene)) is None:
        return
    if shown.frame != scene.frame_current_final:
        note_frame(scene, depsgraph)
        return
    moved, shown.before_update = shown.before_update, {}
    pending = {obj for obj, channels in moved.items() if Channels.shown(obj).values == channels.values}
    with messages.collecting([], Units.of(scene)):
        for obj in moved.keys() - pending:
            _put_back(obj, moved[obj], shown.frame)
        reshaped = (update.id.original for update in depsgraph.updates if update.is_updated_geometry)
        links = {link for obj in reshaped if isinstance(obj, bpy.types.Object) for link in (obj, obj.parent)}
        edits.note_new_shapes(filter(None, links), shown.frame)
    shown.rows = _rows(scene)
    if pending:
        shown.rows[[obj in pending for obj in scene.objects]] = np.nan


def _put_back(obj: bpy.types.Object, moved: Channels, frame: float) -> None:
    """Keep a move that an update has just undone."""
    snapped = Channels.shown(obj)
    moved.write(obj)
    if hand_moves.moved_parts(obj, bake_record.curves_of(obj), frame):
        edits.settle([obj], frame)
    else:
        snapped.write(obj)


def _watched(scene: bpy.types.Scene) -> _Shown | None:
    """Live mode and a growing bake displace objects themselves, and a render must not edit the scene."""
    if session.current() or scene.get(stash.FRAME) is not None or bpy.app.is_job_running("RENDER"):
        return None
    is_ours = scene.rbsim.result.is_baked and scene.rbsim.format_version <= file_format.VERSION
    return _shown.get(scene.name_full) if is_ours else None


def _differing(scene: bpy.types.Scene, shown: _Shown) -> list[bpy.types.Object]:
    """The baked objects that may have been moved."""
    rows = _rows(scene)
    is_comparable = shown.rows is not None and shown.rows.shape == rows.shape
    places = np.flatnonzero((rows != shown.rows).any(axis=1)).tolist() if is_comparable else range(len(rows))
    objects = scene.objects.values() if places else []
    return [objects[place] for place in places if objects[place].rbsim.backup.is_baked]


def _is_an_operators_doing() -> bool:
    """Exporters and other add-ons pose objects for their own ends, and count on the next frame to undo that."""
    callers = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    methods = (frame for frame in callers if frame.f_code.co_name in ("execute", "invoke", "modal"))
    return any(isinstance(frame.f_locals.get("self"), bpy.types.Operator) for frame in methods)


def _rows(scene: bpy.types.Scene) -> NDArray[np.float32]:
    return np.hstack([rows_of(scene.objects, path, width) for path, width in _CHANNELS])

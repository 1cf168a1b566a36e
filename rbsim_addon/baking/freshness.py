"""Whether the bake is out of date. A timer finds out, in short slices, so that drawing a panel costs nothing."""

from __future__ import annotations

import time
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass

import bpy

from ..blender import fcurves, stamps
from ..blender.owners import Owner, owners_in, path_in
from ..blender.redraw import redraw_sidebars
from ..scene import bake_record, edits, presence
from . import fingerprint

# In seconds: the pause in the editing that is waited for, and the longest stretch of work.
PAUSE, SLICE = 0.25, 0.008


@dataclass
class _State:
    # The bake and the scene that `is_outdated` is about.
    subject: tuple[str, str] = ("", "")
    is_outdated: bool = False
    is_known: bool = False
    changed_at: float = 0.0
    steps: Iterator[bool] | None = None


_state = _State()


def is_outdated(scene: bpy.types.Scene) -> bool:
    """Whether the scene has changed since its bake, worked out at once and not by the timer."""
    return bool(scene.rbsim.result.is_baked and any(_differences(scene)))


def checksum(scene: bpy.types.Scene, known: Mapping[Owner, str] | None = None) -> str:
    """A checksum of the baked keys that the scene plays. `known` has those of some owners, which are not read again."""
    known = known or {}
    others = (stamps.checksum(curves.baked.values()) for _, curves in _baked(scene, but=known))
    return _sum([*known.values(), *others])


def last_seen_outdated() -> bool:
    """Whether the active scene's bake was out of date when last checked.

    Asking is what keeps the answer up to date.
    """
    if _state.subject != _subject():
        _state.subject, _state.is_outdated = _subject(), False
        mark_changed()
    if not _state.is_known and not bpy.app.timers.is_registered(_work):
        bpy.app.timers.register(_work, first_interval=PAUSE)
    return _state.is_outdated


def mark_changed(*_: object) -> None:
    # The steps hold objects, which the change may have freed.
    _state.is_known, _state.steps, _state.changed_at = False, None, time.monotonic()


def stop() -> None:
    mark_changed()
    if bpy.app.timers.is_registered(_work):
        bpy.app.timers.unregister(_work)


def _subject() -> tuple[str, str]:
    return bpy.context.scene.name_full, bpy.context.scene.rbsim.result.fingerprint


def _work() -> float | None:
    began = time.monotonic()
    if began < _state.changed_at + PAUSE or bpy.context.window_manager.rbsim.progress is not None:
        return PAUSE
    _state.steps = _state.steps or _differences(bpy.context.scene)
    differs = False
    try:
        for differs in _state.steps:
            if differs:
                break
            if time.monotonic() > began + SLICE:
                return SLICE
    except ReferenceError:
        # A script has deleted an object, and Blender has not yet said so.
        mark_changed()
        return PAUSE
    _state.subject, _state.is_known, _state.steps, _state.is_outdated = _subject(), True, None, differs
    redraw_sidebars()
    return None


def _differences(scene: bpy.types.Scene) -> Iterator[bool]:
    """Compare the scene with its bake, in short steps. Each yields whether it found a difference."""
    result, sums = scene.rbsim.result, []
    if scene.rbsim.format_version == 1:
        # It is linked, or was opened before the extension was enabled.
        yield result.fingerprint != fingerprint.of_format_1(scene)
        return
    for owner, curves in _baked(scene):
        sums.append(stamps.checksum(curves.baked.values()))
        yield edits.is_edited(owner, curves, scene.frame_current_final)
    yield _sum(sums) != result.checksum
    yield from (digest not in ("", result.fingerprint) for digest in fingerprint.steps(scene))


def _baked(
    scene: bpy.types.Scene, but: Container[Owner] = ()
) -> Iterator[tuple[Owner, bake_record.OwnerCurves]]:
    for obj in presence.objects_in(scene):
        if obj.rbsim.backup.has_curves and (owners := [each for each in owners_in(obj) if each not in but]):
            found = bake_record.by_owner(fcurves.curves_of(obj))
            for owner in owners:
                if owner.rbsim.backup.is_baked and owner.rbsim.backup.is_noted:
                    yield owner, found[path_in(owner, "")]


def _sum(checksums: Iterable[str]) -> str:
    return f"{sum(int(each, 16) for each in checksums):x}"

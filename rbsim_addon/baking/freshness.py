"""Whether the bake is out of date. A timer finds out, in short slices, so that drawing a panel costs nothing."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass

import bpy

from ..blender.redraw import redraw_sidebars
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
    steps: Iterator[str] | None = None


_state = _State()


def is_outdated(scene: bpy.types.Scene) -> bool:
    """Whether the scene has changed since its bake, worked out at once and not by the timer."""
    result = scene.rbsim.result
    return bool(result.is_baked and result.fingerprint != fingerprint.of(scene))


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
    if began < _state.changed_at + PAUSE:
        return PAUSE
    _state.steps = _state.steps or fingerprint.steps(bpy.context.scene)
    try:
        while not (digest := next(_state.steps)):
            if time.monotonic() > began + SLICE:
                return SLICE
    except ReferenceError:
        # A script has deleted an object, and Blender has not yet said so.
        mark_changed()
        return PAUSE
    _state.subject, _state.is_known, _state.steps = _subject(), True, None
    _state.is_outdated = digest != _state.subject[1]
    redraw_sidebars()
    return None

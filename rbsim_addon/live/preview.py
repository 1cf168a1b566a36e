"""A bake in the viewport as it grows, and one that was stopped and may yet be kept."""

from __future__ import annotations

import time

import bpy
import numpy as np

import rbsim

from ..baking import fingerprint, freshness
from ..baking.bake import Bake
from ..blender.owners import owners_of
from ..blender.redraw import redraw_views
from ..overlays import figures, lines
from ..scene import extents
from . import stash
from .poser import Poser

# In seconds: a quick bake is never shown. And how many times as long as showing takes is left for simulating.
FIRST_WAIT, PATIENCE = 0.2, 2


class Preview:
    def __init__(self, bake: Bake) -> None:
        self._bake, self._poser = bake, Poser(bake)
        self._due, self._shown_at, self._shown = time.perf_counter() + FIRST_WAIT, 0.0, 0

    def update(self) -> None:
        bake, began = self._bake, time.perf_counter()
        if self._shown_at:
            # Only now has Blender drawn it.
            self._due, self._shown_at = began + PATIENCE * (began - self._shown_at), 0.0
        if began < self._due or bake.frames_done in (0, self._shown):
            return
        rig, poses, self._shown = bake.rig, bake.poses(), bake.frames_done
        frame = bake.first_frame + self._shown
        if rig.scene.get(stash.FRAME) is None:
            rig.scene[stash.FRAME] = rig.scene.frame_current
        self._poser.show(poses, frame, lambda _: 0.0)
        if rig.crowds:
            is_born = np.concatenate([crowd.births for crowd in rig.crowds]) <= frame
            reach = extents.size(rig.spec.bodies[rig.crowds[0].names[0]])
            marks = figures.crosses(poses[-len(is_born) :, :3][is_born], reach)
            lines.state.growing = marks / rig.units.metres
        redraw_views()
        self._shown_at = began

    def end(self) -> None:
        if self._shown:
            self._shown, lines.state.growing = 0, None
            stash.put_all_back()
            redraw_views()


class Stopped:
    """It holds objects, so it is dropped whenever Blender may free them."""

    def __init__(self, bake: Bake) -> None:
        self._bake, self._state = bake, _state_of(bake.rig.scene)
        self.scene_name = bake.rig.scene.name_full
        self.last_frame = round((bake.first_frame + bake.frames_done) / bake.rig.units.stretch)

    def keep(self, context: bpy.types.Context) -> Bake:
        if _state_of(context.scene) != self._state:
            raise rbsim.ModelError("The scene has changed since the bake was stopped. Bake again.")
        self._bake.stop_here()
        self._bake.write(context)
        return self._bake


def _state_of(scene: bpy.types.Scene) -> object:
    bodies = {(owner.as_pointer(), owner.rbsim.locked) for owner in owners_of(scene) if owner.rbsim.enabled}
    return fingerprint.at_start(scene), freshness.checksum(scene), bodies


stopped: list[Stopped] = []


def drop_stopped(*_: object) -> None:
    stopped.clear()

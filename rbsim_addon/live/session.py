"""The live run: keeping pace with the clock, following edits, and ending without a trace."""

from __future__ import annotations

import math
import time

import bpy
import numpy as np
from numpy.typing import ArrayLike

import rbsim
import rbsim.compiler
from rbsim.rotations import Rotation

from .. import compiling
from ..blender import messages
from ..blender.owners import name_of
from ..blender.redraw import redraw_views
from ..blender.units import Array
from ..overlays import lines
from ..scene import hierarchy
from . import stash
from .scene_view import SceneView
from .take import Take

TICK_SECONDS = 0.01
# The most that one tick may simulate for, and the most time that it makes up.
WORK_SECONDS, LONGEST_LAG = 0.05, 0.5
TRAIL_FRAMES = 120
# A nudge gives the speed of a fall through this share of the body's size.
NUDGE_FALL = 0.25


class Session:
    """A take in progress.

    Attributes:
        pace: its speed lately, where 1 is real time.
        problem: why it stands still, until the scene is edited.
        warnings: about the scene and the run so far.
    """

    def __init__(self, context: bpy.types.Context) -> None:
        self._scene, self._view = context.scene, SceneView(context)
        self._scene[stash.FRAME] = self._scene.frame_current
        self.is_paused = self.is_edited = False
        self._ticked_at = time.perf_counter()
        self._preparation: compiling.Preparation | None = None
        lines.state.is_live = True
        lines.refresh(context)
        self.restart()

    def restart(self) -> None:
        view = self._view
        self._fps, self._rate = view.rig.units.fps, view.rate
        self._run = rbsim.LiveSimulation(view.model, fps=self._fps * self._rate, **view.solver_options)
        self._contacts: list[Array] = []
        self.warnings: list[str] = []
        self._due, self.pace, self.problem, self._is_prepared = 0.0, 1.0, "", False
        lines.state.recording, lines.state.goals = None, []

    @property
    def frames(self) -> int:
        return max(len(self._contacts) - 1, 0)

    @property
    def seconds(self) -> float:
        return self._run.time

    @property
    def crafts(self) -> list[str]:
        return [controller.body for controller in self._view.rig.spec.flight_controllers]

    def is_in(self, scene: bpy.types.Scene) -> bool:
        return scene == self._scene

    def tick(self, context: bpy.types.Context, seconds: float | None = None) -> None:
        """Go on by the time on the clock since the last tick, or by exactly so many `seconds`."""
        now = time.perf_counter()
        elapsed, self._ticked_at = now - self._ticked_at, now
        if context.mode != "OBJECT" or bpy.app.is_job_running("RENDER"):
            return
        # The user's edits must be heard of before those of this tick drown them.
        context.view_layer.update()
        units, before, was_edited = self._view.rig.units, len(self._contacts), self.is_edited
        try:
            with messages.collecting([], units):
                if was_edited:
                    self._read(context)
                if not (self.problem or self.is_paused) and self._prepare():
                    self._advance(elapsed, seconds)
                if self._contacts and not self.problem and (was_edited or len(self._contacts) != before):
                    self._show()
        except messages.FAILURES as error:
            self.problem = messages.explain(error, units)
            redraw_views()
        context.view_layer.update()
        self.is_edited = False

    def nudge(self, obj: bpy.types.Object, point: ArrayLike, direction: ArrayLike) -> bool:
        """Push at a point in the world, if the object is on a body that can be pushed."""
        rig, name = self._view.rig, name_of(hierarchy.body_at(obj)) if hierarchy.can_be_pushed(obj) else None
        if not self._contacts or name not in rig.spec.bodies:
            return False
        sample = self._run.latest()
        arm = np.multiply(point, self._view.rig.units.metres) - sample.position(name)[0]
        mass, size = self._view.recorder.groups.mass_and_size(name)
        impulse = np.multiply(direction, mass * math.sqrt(2 * 9.81 * NUDGE_FALL * size))
        self._run.push(name, impulse, Rotation(sample.orientation(name)[0]).inverse().apply(arm))
        self._is_prepared = False
        return True

    def send(self, craft: str, origin: ArrayLike, direction: ArrayLike) -> None:
        """Send a craft to where a ray meets its height; in a level view, to where the ray passes it."""
        if not self._contacts:
            return
        metres, along = self._view.rig.units.metres, np.asarray(direction)
        gap = self._run.latest().position(craft)[0] / metres - origin
        is_steep = abs(along[2]) > 0.15 and gap[2] * along[2] > 0
        goal = origin + along * (gap[2] / along[2] if is_steep else gap @ along)
        self._run.fly_to(craft, goal * metres)
        self._is_prepared, lines.state.goals = False, [goal]

    def keep(self, context: bpy.types.Context) -> Take:
        """Bake the take, once the objects are back at their start. The frame range becomes the take's."""
        scene, last_frame = self._scene, self._scene.frame_end
        if not self.frames:
            raise rbsim.ModelError("The take has no motion yet. Let it run, or discard it.")
        scene.frame_end = scene.frame_start + max(int(self.frames / self._view.rig.units.stretch), 1)
        try:
            if not self._run.fits(SceneView(context).model):
                raise rbsim.ModelError("The bodies are no longer those of the take, so it cannot be kept.")
            take = Take(context, self._run.trajectory(), self._rate, self._contacts)
        except messages.FAILURES:
            scene.frame_end = last_frame
            raise
        take.write(context)
        return take

    def _read(self, context: bpy.types.Context) -> None:
        stash.put_back(self._scene.objects, stash.BODY)
        orders = self._view.rig.spec.flight_controllers
        self.problem, self._is_prepared, self._view = "", False, SceneView(context)
        lines.refresh(context)
        if self._run.fits(self._view.model) and self._view.rig.units.fps == self._fps:
            self._run.change(self._view.model, **self._view.solver_options)
        else:
            self.restart()
        if orders != self._view.rig.spec.flight_controllers:
            lines.state.goals = []

    def _prepare(self) -> bool:
        """Start any compiling that the run needs in the background, and return whether it can go on."""
        if self._preparation and not self._is_compiled():
            return False
        if not (self._is_prepared or bpy.app.background or rbsim.compiler.is_ready(self._run.model)):
            self._preparation = compiling.Preparation(self._run.model)
            redraw_views()
            return False
        self._is_prepared = True
        return True

    def _is_compiled(self) -> bool:
        # A failure is raised once, and the next edit tries again.
        waiting, self._preparation = self._preparation, None
        if not waiting.is_done():
            self._preparation = waiting
        return self._preparation is None

    def _advance(self, elapsed: float, seconds: float | None) -> None:
        render, before = self._scene.render, self.frames
        per_second = render.fps / render.fps_base * self._view.rig.units.stretch
        if seconds is None:
            self._due = min(self._due + elapsed * per_second, self.frames + 1 + LONGEST_LAG * per_second)
        else:
            self._due += seconds * per_second
        deadline = time.perf_counter() + (WORK_SECONDS if seconds is None else math.inf)
        while len(self._contacts) <= self._due + 1e-9 and (left := deadline - time.perf_counter()) > 0:
            if self.frames >= self._view.most_frames:
                raise rbsim.ModelError("The take is as long as a bake can be. Keep it, or restart.")
            if self._run.advance_to(len(self._contacts) / self._fps, left):
                self._contacts.append(self._run.contact_points())
        fading = math.exp(-elapsed)
        self.pace = self.pace * fading + (1 - fading) * (self.frames - before) / per_second / max(
            elapsed, 1e-9
        )

    def _show(self) -> None:
        sample, recorder = self._run.latest(), self._view.recorder
        self._view.show(sample, self._view.rig.units.first_frame + self.frames)
        of_run = [messages.explain(warning, self._view.rig.units) for warning in sample.warnings]
        self.warnings = self._view.warnings + of_run
        recorder.contacts, earlier = self._contacts[-1:], lines.state.recording
        latest = recorder.record(sample, 1, self._view.viewpoint.shifts(sample))
        lines.state.recording = latest.after(earlier, TRAIL_FRAMES) if earlier else latest
        redraw_views()


_running: list[Session] = []


def current() -> Session | None:
    return _running[0] if _running else None


def start(context: bpy.types.Context) -> Session:
    _running.append(Session(context))
    for handlers, handler in _HANDLERS:
        handlers.append(handler)
    bpy.app.timers.register(_tick)
    return _running[0]


def stop(*_: object) -> None:
    if not _running:
        return
    _running.clear()
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    compiling.for_bake.stop()
    stash.put_all_back()
    lines.forget()
    redraw_views()


def keep(context: bpy.types.Context) -> Take:
    """End the run with its take as the bake. If that is refused, it stays as it is."""
    session = _running[0]
    stash.put_back(context.scene.objects, stash.BODY)
    stash.put_back(context.scene.objects, stash.TARGET)
    session.is_edited = True
    take = session.keep(context)
    stop()
    return take


def _tick() -> float | None:
    is_sound = False
    try:
        if _running[0].is_in(bpy.context.scene):
            _running[0].tick(bpy.context)
            is_sound = True
    finally:
        if not is_sound:
            stop()
    return TICK_SECONDS if is_sound else None


def _note_edit(*_: object) -> None:
    _running[0].is_edited = True


def _show_start(*_: object) -> None:
    """Put the bodies back, so that a saved file has the start pose. The next tick poses them again."""
    stash.put_back(bpy.data.objects, stash.BODY)
    _note_edit()


_HANDLERS = (
    (bpy.app.handlers.depsgraph_update_post, _note_edit),
    (bpy.app.handlers.save_pre, _show_start),
)

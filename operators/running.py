"""What the operators that simulate the scene share: waiting for the compile, reading, progress, and Esc."""

from __future__ import annotations

import time
from typing import Any

import bpy

import rbsim.compiler

from ..rbsim_addon import compiling
from ..rbsim_addon.baking.scene_run import SceneRun
from ..rbsim_addon.blender.redraw import redraw_sidebars
from ..rbsim_addon.scene import rehearsal
from ..rbsim_addon.scene.footage import Footage
from ..rbsim_addon.status.session import RBSIM_PG_session
from .reporting import Outcome, attempt, is_idle

CHUNK_SECONDS, LONGEST_CHUNK = 0.05, 0.5
# Each stretch of reading stages the scene anew.
READING_SECONDS = 0.25
NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF")
# The operator that is running, if any.
active: list[Any] = []
_HISTORY = (bpy.app.handlers.undo_pre, bpy.app.handlers.redo_pre)


def abandon() -> None:
    """Cancel the running operator, which Blender does not do when its class is taken away."""
    for operator in active[:]:
        operator.cancel(bpy.context)


def _note_undo(*_: object) -> None:
    for operator in active:
        operator._objects_read = None


def _objects(context: bpy.types.Context) -> list[int]:
    return [obj.as_pointer() for obj in context.scene.objects]


class Running(bpy.types.Operator):
    """A subclass makes its kind of run, and puts a finished one to use in `conclude`."""

    reads_animation = True

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context, may_pose=True)

    def make_job(self, context: bpy.types.Context, footage: Footage | None = None) -> SceneRun:
        return SceneRun(context, footage=footage)

    def show_progress(self, job: Any) -> None:
        """Called after each stretch of work in a window."""

    def on_escape(self, context: bpy.types.Context, job: Any) -> None:
        """`job` is None if it had not begun."""
        self.report({"INFO"}, f"{self.bl_label} cancelled; nothing was changed")

    def conclude(self, context: bpy.types.Context, job: Any) -> None:
        raise NotImplementedError

    def run_blocking(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            job = self.make_job(context)
            job.finish()
            return self._end(context, job, warnings)

        return attempt(self, context, work)

    def run_modal(self, context: bpy.types.Context) -> Outcome:
        if bpy.app.background:
            return self.run_blocking(context)
        outcome = attempt(self, context, lambda _: self._begin(context))
        if "RUNNING_MODAL" in outcome:
            RBSIM_PG_session.progress = RBSIM_PG_session.progress or 0.0
            self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
            context.window_manager.modal_handler_add(self)
            active.append(self)
            for handlers in _HISTORY:
                handlers.append(_note_undo)
        return outcome

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            self.on_escape(context, self._job)
            return {"CANCELLED"}
        if event.type != "TIMER":
            # While the compile runs all of Blender can be used; after that the objects must stay as read.
            is_harmless = not (self._job or self._footage) or event.type.startswith(NAVIGATION)
            return {"PASS_THROUGH"} if is_harmless else {"RUNNING_MODAL"}
        outcome: Outcome = {"CANCELLED"}
        try:
            outcome = attempt(self, context, lambda warnings: self._tick(context, warnings))
        finally:
            if outcome & {"FINISHED", "CANCELLED"}:
                self.cancel(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        if not active:
            return
        active.clear()
        for handlers in _HISTORY:
            if _note_undo in handlers:
                handlers.remove(_note_undo)
        RBSIM_PG_session.progress = None
        compiling.for_bake.stop()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_sidebars()

    def _begin(self, context: bpy.types.Context) -> Outcome:
        """Read the scene even if the engine is not ready, so that mistakes show at once."""
        self._job: SceneRun | None = None
        self._footage = rehearsal.plan(context) if self.reads_animation else None
        self._objects_read: list[int] | None = _objects(context)
        return self._read(context)

    def _read(self, context: bpy.types.Context) -> Outcome:
        if self._footage and not rehearsal.advance(context, self._footage, READING_SECONDS):
            RBSIM_PG_session.progress = progress = self._footage.progress
            context.workspace.status_text_set(f"rbsim: reading the animation, {progress:.0%}. Esc cancels")
            redraw_sidebars()
            return {"RUNNING_MODAL"}
        self._job, self._footage = self.make_job(context, self._footage), None
        self._paused_at = time.perf_counter()
        if not rbsim.compiler.is_ready(self._job.model):
            self._preparation, self._job = compiling.Preparation(self._job.model), None
            context.workspace.status_text_set("rbsim: preparing the scene in the background. Esc cancels")
        redraw_sidebars()
        return {"RUNNING_MODAL"}

    def _tick(self, context: bpy.types.Context, warnings: list[str]) -> Outcome:
        if not (self._job or self._footage):
            # The scene may have been edited meanwhile, so it is read again.
            can_begin = context.mode in ("OBJECT", "POSE") and self._preparation.is_done()
            return self._begin(context) if can_begin else {"PASS_THROUGH"}
        # The user is kept from editing, but a script or another window is not.
        if self._objects_read != _objects(context):
            raise rbsim.SimulationError(
                f"The scene changed while it was simulated. Press {self.bl_label} again."
            )
        if self._job is None:
            return self._read(context)
        # Where drawing is slow, at least half of the time still goes to the run.
        has_finished = self._job.advance(
            min(max(CHUNK_SECONDS, time.perf_counter() - self._paused_at), LONGEST_CHUNK)
        )
        self._paused_at = time.perf_counter()
        if has_finished:
            return self._end(context, self._job, warnings)
        RBSIM_PG_session.progress = self._job.progress
        self.show_progress(self._job)
        context.workspace.status_text_set(f"rbsim: simulating, {self._job.progress:.0%}. Esc stops it")
        redraw_sidebars()
        return {"RUNNING_MODAL"}

    def _end(self, context: bpy.types.Context, job: SceneRun, warnings: list[str]) -> Outcome:
        self.conclude(context, job)
        warnings += job.warnings
        return {"FINISHED"}

"""Solve and Fit."""

from __future__ import annotations

from typing import Any

import bpy

import rbsim

from ..rbsim_addon.blender.redraw import redraw_sidebars
from ..rbsim_addon.inverse import spare_controls, worker
from ..rbsim_addon.inverse.fit import Fit
from ..rbsim_addon.inverse.job import Job, background
from ..rbsim_addon.inverse.solve import Solve
from ..rbsim_addon.status.session import RBSIM_PG_session
from . import running
from .reporting import Editing, Outcome, attempt, is_idle

WATCH_SECONDS = 0.1
MOST_RESTARTS = 3


class _Searching(bpy.types.Operator):
    bl_options = {"UNDO"}  # noqa: RUF012
    job_kind: type[Solve | Fit]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context, may_pose=True)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            job = self.job_kind(context)
            return self._end(context, job, worker.search(job.order, lambda *_: None), warnings)

        return attempt(self, context, work)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        if bpy.app.background:
            return self.execute(context)

        def begin(_: list[str]) -> Outcome:
            background.start(self.job_kind(context))
            RBSIM_PG_session.progress, self._restarts, self._scene = 0.0, 0, context.scene.session_uid
            self._timer = context.window_manager.event_timer_add(WATCH_SECONDS, window=context.window)
            context.window_manager.modal_handler_add(self)
            running.active.append(self)
            return {"RUNNING_MODAL"}

        return attempt(self, context, begin)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        outcome: Outcome = {"CANCELLED"}
        try:
            if event.type == "ESC" and event.value == "PRESS":
                self.report({"INFO"}, f"{self.bl_label} cancelled; nothing was changed")
            elif event.type == "TIMER":
                outcome = attempt(self, context, lambda warnings: self._tick(context, warnings))
            else:
                outcome = {"PASS_THROUGH"}
        finally:
            if "PASS_THROUGH" not in outcome:
                self.cancel(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        if not running.active:
            return
        running.active.clear()
        background.stop()
        RBSIM_PG_session.progress = None
        context.window_manager.event_timer_remove(self._timer)
        redraw_sidebars()

    def _tick(self, context: bpy.types.Context, warnings: list[str]) -> Outcome:
        answer, RBSIM_PG_session.progress = background.answer(), background.share
        redraw_sidebars()
        is_dragging = any(
            other.bl_idname.startswith("TRANSFORM_OT") for other in context.window.modal_operators
        )
        is_busy = context.mode not in ("OBJECT", "POSE") or is_dragging
        if answer is None or is_busy or context.scene.session_uid != self._scene:
            return {"PASS_THROUGH"}
        # The scene may have been edited meanwhile, so it is read again.
        job = self.job_kind(context)
        if background.is_for(job):
            return self._end(context, job, answer, warnings)
        self._restarts += 1
        if self._restarts > MOST_RESTARTS:
            raise rbsim.ModelError(f"The scene keeps changing. Press {self.bl_label} again when it is ready.")
        background.start(job)
        return {"PASS_THROUGH"}

    def _end(self, context: bpy.types.Context, job: Job, answer: Any, warnings: list[str]) -> Outcome:
        self.report({"INFO"}, job.write(context, answer))
        warnings += job.warnings
        return {"FINISHED"}


class RBSIM_OT_solve(_Searching):
    """Find the least effort that reaches the goals, put it in place of the motors' and rotors' keys, and bake"""

    bl_idname = "rbsim.solve"
    bl_label = "Solve"
    job_kind = Solve


class RBSIM_OT_fit(_Searching):
    """Change the ticked values of all bodies, so that the simulation follows the observed objects"""

    bl_idname = "rbsim.fit"
    bl_label = "Fit"
    job_kind = Fit


class RBSIM_OT_swap_controls(Editing):
    """Swap the controls that Solve found with those that you had before. Both are kept"""

    bl_idname = "rbsim.swap_controls"
    bl_label = "Swap Controls"
    bl_options = {"UNDO"}  # noqa: RUF012
    may_pose = True

    solved: bpy.props.BoolProperty(name="Solved", description="Use the solved ones", options={"SKIP_SAVE"})

    def work(self, context: bpy.types.Context) -> None:
        spare_controls.bring_back(context.scene, "solved" if self.solved else "own")

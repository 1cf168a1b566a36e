"""Bake, Clear Bake and Edit Start Pose."""

from __future__ import annotations

import bpy

import rbsim
import rbsim.compiler

from ..rbsim_addon import bake, compiling
from ..rbsim_addon.properties.session import RBSIM_PG_session
from ..rbsim_addon.redraw import redraw_sidebars
from .reporting import Outcome, attempt, is_idle

CHUNK_SECONDS = 0.05
NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF")


class RBSIM_OT_bake(bpy.types.Operator):
    """Simulate the scene's frame range, and key the motion of every body. Esc cancels"""

    bl_idname = "rbsim.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            job = bake.Bake(context)
            job.finish()
            return self._write(context, job, warnings)

        return attempt(self, context, work)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        if bpy.app.background:
            return self.execute(context)
        self._job: bake.Bake | None = None
        outcome = attempt(self, context, lambda _: self._begin(context))
        if "RUNNING_MODAL" in outcome:
            RBSIM_PG_session.progress = 0.0
            self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
            context.window_manager.modal_handler_add(self)
            redraw_sidebars()
        return outcome

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        if event.type == "ESC" and event.value == "PRESS":
            self.report({"INFO"}, "Bake cancelled; nothing was changed")
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            # While the compile runs all of Blender can be used; after that the objects must stay as read.
            is_harmless = self._job is None or event.type.startswith(NAVIGATION)
            return {"PASS_THROUGH"} if is_harmless else {"RUNNING_MODAL"}
        outcome: Outcome = {"CANCELLED"}
        try:
            outcome = attempt(self, context, lambda warnings: self._tick(context, warnings))
        finally:
            if outcome & {"FINISHED", "CANCELLED"}:
                self.cancel(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        RBSIM_PG_session.progress = None
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_sidebars()

    def _begin(self, context: bpy.types.Context) -> Outcome:
        """Read the scene even if the engine is not ready, so that mistakes show at once."""
        job = bake.Bake(context)
        if rbsim.compiler.is_ready(job.model):
            self._job = job
        else:
            compiling.start_if_needed()
            context.workspace.status_text_set("rbsim: waiting for the first compile. Esc cancels")
        return {"RUNNING_MODAL"}

    def _tick(self, context: bpy.types.Context, warnings: list[str]) -> Outcome:
        if self._job is None:
            if compiling.is_running() or context.mode != "OBJECT":
                return {"PASS_THROUGH"}
            if compiling.failure():
                raise rbsim.SimulationError(compiling.failure())
            self._job = bake.Bake(context)
        if self._job.advance(CHUNK_SECONDS):
            return self._write(context, self._job, warnings)
        RBSIM_PG_session.progress = self._job.progress
        context.workspace.status_text_set(f"rbsim: baking, {self._job.progress:.0%}. Esc cancels")
        redraw_sidebars()
        return {"RUNNING_MODAL"}

    def _write(self, context: bpy.types.Context, job: bake.Bake, warnings: list[str]) -> Outcome:
        job.write(context)
        warnings += job.warnings
        self.report({"INFO"}, f"Baked {context.scene.rbsim.result.summary}")
        return {"FINISHED"}


class _Clearing(bpy.types.Operator):
    bl_options = {"UNDO"}  # noqa: RUF012
    rewinds = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            bake.clear(context)
            if self.rewinds:
                context.scene.frame_set(context.scene.frame_start)
            return {"FINISHED"}

        return attempt(self, context, work)


class RBSIM_OT_clear_bake(_Clearing):
    """Remove the baked keys, and bring back the poses and keys from before the bake"""

    bl_idname = "rbsim.clear_bake"
    bl_label = "Clear Bake"


class RBSIM_OT_edit_start_pose(_Clearing):
    """Clear the bake and go to the first frame, where bodies can be moved. Then bake again"""

    bl_idname = "rbsim.edit_start_pose"
    bl_label = "Edit Start Pose"
    rewinds = True

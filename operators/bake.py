"""Bake, Clear Bake and Edit Start Pose."""

from __future__ import annotations

import bpy

from ..rbsim_addon.baking import bake, clearing
from ..rbsim_addon.inverse import spare_controls
from .reporting import Outcome, attempt, is_idle
from .running import Running


class RBSIM_OT_bake(Running):
    """Simulate the scene's frame range, and key the motion of every body. Esc cancels"""

    bl_idname = "rbsim.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}  # noqa: RUF012
    run_kind = bake.Bake

    def execute(self, context: bpy.types.Context) -> Outcome:
        return self.run_blocking(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        return self.run_modal(context)

    def conclude(self, context: bpy.types.Context, job: bake.Bake) -> None:
        job.write(context)
        self.report({"INFO"}, f"Baked {context.scene.rbsim.result.summary}")


class _Clearing(bpy.types.Operator):
    bl_options = {"UNDO"}  # noqa: RUF012
    rewinds = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context, may_pose=True)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            scene = context.scene
            clearing.clear(context)
            if self.rewinds:
                scene.frame_set(scene.frame_start)
            elif scene.rbsim.solve.gives_back:
                spare_controls.bring_back(scene, "own")
                self.report(
                    {"INFO"}, "Your own keys are back. Use Solved Keys, under Solve, swaps them again"
                )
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

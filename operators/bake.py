"""Bake in whole or in part, Settle, Clear Bake and Edit Start Pose."""

from __future__ import annotations

import bpy
from bpy.props import BoolProperty, IntProperty

from ..rbsim_addon.baking import bake, clearing, going_on, settling
from ..rbsim_addon.blender.owners import Owner
from ..rbsim_addon.inverse import spare_controls
from ..rbsim_addon.live import preview
from ..rbsim_addon.scene.footage import Footage
from .reporting import Editing, Outcome, attempt, is_idle
from .running import Running


def _selection(context: bpy.types.Context) -> list[Owner]:
    return list(context.selected_pose_bones if context.mode == "POSE" else context.selected_objects)


class RBSIM_OT_bake(Running):
    """Simulate the scene's frame range, and key the motion of every body. Esc stops it"""

    bl_idname = "rbsim.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}  # noqa: RUF012

    selected: BoolProperty(
        name="Selected",
        description="Bake only the selected bodies and what hangs from them. The rest keep their motion, and push them",
        options={"SKIP_SAVE"},
    )
    from_frame: IntProperty(
        name="From Frame",
        description="Keep the bake up to this frame, and simulate on from there with the scene as it is now",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        given = filter(properties.is_property_set, ("selected", "from_frame"))
        return next((properties.bl_rna.properties[name].description for name in given), cls.__doc__ or "")

    def execute(self, context: bpy.types.Context) -> Outcome:
        return {"FINISHED"} if self._is_done(context) else self.run_blocking(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        return {"FINISHED"} if self._is_done(context) else self.run_modal(context)

    def _is_done(self, context: bpy.types.Context) -> bool:
        self._preview: preview.Preview | None = None
        preview.drop_stopped()
        is_late = (
            self.properties.is_property_set("from_frame") and self.from_frame > context.scene.frame_start
        )
        if is_late and not self.selected and going_on.is_done(context.scene):
            self.report({"INFO"}, "Nothing has changed, so the bake stands")
            return True
        return False

    def make_job(self, context: bpy.types.Context, footage: Footage | None = None) -> bake.Bake:
        frame = None
        if self.properties.is_property_set("from_frame"):
            frame = going_on.first_frame(context.scene, self.from_frame, is_all=not self.selected)
        return bake.Bake(context, _selection(context) if self.selected else None, frame, footage)

    def show_progress(self, job: bake.Bake) -> None:
        self._preview = self._preview or preview.Preview(job)
        self._preview.update()

    def cancel(self, context: bpy.types.Context) -> None:
        if self._preview:
            self._preview.end()
        super().cancel(context)

    def on_escape(self, context: bpy.types.Context, job: bake.Bake | None) -> None:
        if job is None or not job.frames_done:
            super().on_escape(context, job)
            return
        preview.stopped.append(stopped := preview.Stopped(job))
        self.report(
            {"INFO"}, f"Stopped at frame {stopped.last_frame}. The sidebar offers to keep what is done"
        )

    def conclude(self, context: bpy.types.Context, job: bake.Bake) -> None:
        if self._preview:
            self._preview.end()
        job.write(context)
        self.report({"INFO"}, f"Baked {context.scene.rbsim.result.summary}")


class _OfStopped(Editing):
    may_pose = True

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and context.window_manager.rbsim.stopped_bake is not None


class RBSIM_OT_keep_stopped(_OfStopped):
    """Key the frames that were done when the bake was stopped"""

    bl_idname = "rbsim.keep_stopped"
    bl_label = "Keep"
    bl_options = {"UNDO"}  # noqa: RUF012

    def work(self, context: bpy.types.Context) -> list[str]:
        job = preview.stopped.pop().keep(context)
        self.report({"INFO"}, f"Baked {context.scene.rbsim.result.summary}")
        return job.warnings


class RBSIM_OT_discard_stopped(_OfStopped):
    """Forget the bake that was stopped. The scene stays as it is"""

    bl_idname = "rbsim.discard_stopped"
    bl_label = "Discard"

    def work(self, context: bpy.types.Context) -> None:
        preview.drop_stopped()


class RBSIM_OT_settle(Running):
    """Let the selected bodies fall and come to rest, and make that their start pose. All else stands still"""

    bl_idname = "rbsim.settle"
    bl_label = "Settle"
    reads_animation = False
    bl_options = {"UNDO"}  # noqa: RUF012

    def execute(self, context: bpy.types.Context) -> Outcome:
        return self.run_blocking(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        return self.run_modal(context)

    def make_job(self, context: bpy.types.Context, footage: Footage | None = None) -> settling.Settling:
        return settling.Settling(context, _selection(context))

    def conclude(self, context: bpy.types.Context, job: settling.Settling) -> None:
        count = job.write(context)
        self.report({"INFO"}, f"Settled {count} {'body' if count == 1 else 'bodies'}")


class _Clearing(bpy.types.Operator):
    bl_options = {"UNDO"}  # noqa: RUF012
    rewinds = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context, may_pose=True)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            scene = context.scene
            preview.drop_stopped()
            if locked := clearing.clear(context):
                self.report({"INFO"}, f"Locked bodies keep their bake: {locked}")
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

"""Starting, steering and ending live mode."""

from __future__ import annotations

import bpy
from bpy_extras import view3d_utils

from ..rbsim_addon.live import session
from ..rbsim_addon.scene import hierarchy
from .reporting import Outcome, attempt, is_idle


class RBSIM_OT_live(bpy.types.Operator):
    """Run the scene in real time, without keys. Drag targets, change settings, and Ctrl-click to nudge or steer"""

    bl_idname = "rbsim.live"
    bl_label = "Go Live"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            if context.screen and context.screen.is_animation_playing:
                bpy.ops.screen.animation_cancel(restore_frame=False)
            self._session = session.start(context)
            if bpy.app.background:
                return {"FINISHED"}
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}

        return attempt(self, context, work)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        """Handle Esc and Ctrl-clicks, and leave with the first event after the session ends.

        A timer runs the session; this only listens.
        """
        if session.current() is not self._session:
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC" and event.value == "PRESS":
            self._session.is_paused = not self._session.is_paused
            context.scene.update_tag()
            return {"RUNNING_MODAL"}
        is_click = event.type == "LEFTMOUSE" and event.value == "PRESS" and event.ctrl
        return {"RUNNING_MODAL"} if is_click and self._click(context, event) else {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        if session.current() is self._session:
            session.stop()

    def _click(self, context: bpy.types.Context, event: bpy.types.Event) -> bool:
        # The sidebar and the toolbar lie over the view.
        under = [
            region
            for area in context.screen.areas
            for region in area.regions
            if area.type == "VIEW_3D"
            and 0 <= event.mouse_x - region.x < region.width
            and 0 <= event.mouse_y - region.y < region.height
        ]
        if [region.type for region in under] != ["WINDOW"] or self._session.problem:
            return False
        view = under[0], under[0].data, (event.mouse_x - under[0].x, event.mouse_y - under[0].y)
        origin = view3d_utils.region_2d_to_origin_3d(*view)
        direction = view3d_utils.region_2d_to_vector_3d(*view)
        depsgraph = context.evaluated_depsgraph_get()
        is_hit, point, _, _, obj, _ = context.scene.ray_cast(depsgraph, origin, direction)
        if is_hit and self._session.nudge(obj.original, point[:], direction[:]):
            return True
        crafts, active = self._session.crafts, hierarchy.body_of(context.object)
        if crafts:
            craft = active.name_full if active and active.name_full in crafts else crafts[0]
            self._session.send(craft, origin[:], direction[:])
        return bool(crafts)


class _WhileLive(bpy.types.Operator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Live mode is not running in Object Mode")
        return session.current() is not None and context.mode == "OBJECT"


class RBSIM_OT_live_pause(_WhileLive):
    """Pause the live run, or let it go on. Esc does the same"""

    bl_idname = "rbsim.live_pause"
    bl_label = "Pause"

    def execute(self, context: bpy.types.Context) -> Outcome:
        session.current().is_paused ^= True
        return {"FINISHED"}


class RBSIM_OT_live_restart(_WhileLive):
    """Throw the take away, and run from the start pose with the settings as they are now"""

    bl_idname = "rbsim.live_restart"
    bl_label = "Restart"

    def execute(self, context: bpy.types.Context) -> Outcome:
        running = session.current()
        running.restart()
        running.is_paused, running.is_edited = False, True
        return {"FINISHED"}


class RBSIM_OT_live_discard(_WhileLive):
    """End live mode, and put the bodies and their targets back as they were"""

    bl_idname = "rbsim.live_discard"
    bl_label = "Discard"

    def execute(self, context: bpy.types.Context) -> Outcome:
        session.stop()
        return {"FINISHED"}


class RBSIM_OT_live_keep(_WhileLive):
    """End live mode, and key the take as the scene's bake. The frame range becomes that of the take"""

    bl_idname = "rbsim.live_keep"
    bl_label = "Keep Take"
    bl_options = {"UNDO"}  # noqa: RUF012

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            warnings += session.keep(context).warnings
            self.report({"INFO"}, f"Kept {context.scene.rbsim.result.summary}")
            return {"FINISHED"}

        return attempt(self, context, work)

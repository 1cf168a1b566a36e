"""Goals, Solve and Fit."""

from typing import Any

import bpy

from ..rbsim_addon.blender.owners import owners_of
from ..rbsim_addon.inverse import spare_controls
from ..rbsim_addon.inverse.fit import Fit, offered
from ..rbsim_addon.inverse.job import Job, background
from ..rbsim_addon.inverse.solve import Solve
from ..rbsim_addon.properties.body import ONE_FREEDOM
from ..rbsim_addon.scene.hierarchy import body_of
from .layout import Closed, OfAnyBody, OfBody, active_settings, entries, paragraph, switched, titled

WAITING = "Starting. The first time, this compiles for up to a minute or two; you can keep working."


def _draw_search(
    layout: bpy.types.UILayout, context: bpy.types.Context, kind: type[Job], result: Any
) -> None:
    if background.kind is kind:
        box = layout.box()
        for line in background.steps or [WAITING]:
            paragraph(box.column(align=True), context, line)
        return
    box = layout.box() if result.lines else layout
    for line in result.lines:
        paragraph(box, context, line.text, "ERROR" if line.is_warning else "NONE")


def draw_solve_button(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    if RBSIM_PT_solve.poll(context):
        layout.operator("rbsim.solve", icon="CON_TRACKTO")


def search_step() -> str:
    """How far Solve or Fit has come, if one is running."""
    return (background.steps or [WAITING])[-1] if background.kind else ""


class RBSIM_PT_solve(Closed):
    bl_label = "Solve"
    bl_parent_id = "RBSIM_PT_scene"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        has_run = background.kind is Solve or bool(context.scene.rbsim.solve.result.lines)
        return has_run or any(owner.rbsim.goals for owner in owners_of(context.scene))

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.scene.rbsim.solve
        self.layout.prop(settings, "frames_per_key")
        self.layout.prop(settings, "avoid")
        _draw_search(self.layout, context, Solve, settings.result)
        if settings.result.lines and background.kind is None:
            if spare_controls.holders(context.scene, "own"):
                self.layout.operator("rbsim.swap_controls", text="Use My Own Keys", icon="LOOP_BACK")
            if spare_controls.holders(context.scene, "solved"):
                self.layout.operator(
                    "rbsim.swap_controls", text="Use Solved Keys", icon="LOOP_FORWARDS"
                ).solved = True


class RBSIM_PT_goals(OfAnyBody):
    bl_label = "Goals"
    bl_parent_id = "RBSIM_PT_control"

    def draw(self, context: bpy.types.Context) -> None:
        settings = active_settings(context)
        if settings.joint != "FIXED":
            self.layout.prop(settings, "use_throw")
        for head, box, goal in entries(self.layout, settings, "goals"):
            head.prop(goal, "frame")
            row = box.row(align=True)
            row.prop(goal, "use_position")
            if goal.use_position:
                row.row(align=True).prop(goal, "axes", text="", toggle=1)
            row = box.row()
            row.prop(goal, "use_orientation")
            row.prop(goal, "use_rest")
            if goal.use_position or goal.use_orientation:
                box.prop(goal, "target", text="")
            if settings.joint in ONE_FREEDOM or goal.use_joint_value:
                shown = "joint_value" if settings.joint == "PRISMATIC" else "joint_angle"
                switched(box, goal, "joint_value", "Joint Value", shown)
            box.prop(goal, "use_point")
            if goal.use_point:
                titled(box, goal, "point")
            switched(box, goal, "weight", "Only a Wish")


class RBSIM_PT_fit(OfBody):
    bl_label = "Fit"
    bl_parent_id = "RBSIM_PT_measure"

    def draw(self, context: bpy.types.Context) -> None:
        layout, body = self.layout, body_of(context.object)
        layout.label(text="Observed")
        layout.prop(body.rbsim.fit, "source", text="", placeholder="Its own keys")
        row = layout.row()
        row.prop(body.rbsim.fit, "use_position")
        row.prop(body.rbsim.fit, "use_orientation")
        layout.label(text="Find")
        column = layout.column(align=True)
        for kind in offered(body):
            column.prop(body.rbsim.fit, kind)
        row = layout.row()
        row.scale_y = 1.4
        row.operator("rbsim.fit", icon="TRACKER")
        _draw_search(layout, context, Fit, context.scene.rbsim.fit.result)

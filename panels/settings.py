"""The scene's settings: time, gravity, the solver, wind and keys."""

import bpy

from .layout import Closed, paragraph, titled


class RBSIM_PT_settings(Closed):
    bl_label = "Settings"
    bl_parent_id = "RBSIM_PT_scene"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.rbsim
        frames = layout.row(align=True)
        frames.prop(context.scene, "frame_start", text="Start")
        frames.prop(context.scene, "frame_end", text="End")
        layout.row().prop(settings, "quality", expand=True)
        layout.prop(settings, "slow_motion")
        layout.prop(settings, "follow")


class RBSIM_PT_solver(Closed):
    bl_label = "Gravity and Solver"
    bl_parent_id = "RBSIM_PT_settings"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.rbsim
        layout.prop(context.scene, "use_gravity", text="Gravity")
        if context.scene.use_gravity:
            layout.column(align=True).prop(context.scene, "gravity", text="")
            units = context.scene.unit_settings
            if units.system == "IMPERIAL" or units.scale_length != 1:
                parts = ", ".join(f"{part:.4g}" for part in context.scene.gravity.to_tuple())
                paragraph(layout, context, f"Simulated as ({parts}) m/s², whatever the unit scale.")
        layout.prop(settings, "conserve")
        titled(layout, settings, "integrator")
        if settings.integrator in ("EULER", "RK4"):
            layout.prop(settings, "step")
            return
        layout.prop(settings, "use_tolerance")
        if settings.use_tolerance:
            layout.prop(settings, "tolerance_digits")


class RBSIM_PT_thinning(Closed):
    bl_label = "Thin Keys"
    bl_parent_id = "RBSIM_PT_settings"

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene.rbsim, "use_thinning", text="")

    def draw(self, context: bpy.types.Context) -> None:
        column, settings = self.layout.column(align=True), context.scene.rbsim
        column.active = settings.use_thinning
        column.prop(settings, "thinning_distance")
        column.prop(settings, "thinning_angle")


class RBSIM_PT_wind(Closed):
    bl_label = "Wind"
    bl_parent_id = "RBSIM_PT_settings"

    def draw(self, context: bpy.types.Context) -> None:
        layout, wind = self.layout, context.scene.rbsim.wind
        titled(layout, wind, "velocity")
        column = layout.column(align=True)
        for name in ("gusts", "gust_time", "seed") if wind.gusts else ("gusts",):
            column.prop(wind, name)
        paragraph(
            layout, context, "It acts on drag, fins and rotors, and on the shapes of bodies that have none."
        )

"""The scene: baking, its result, and the solver's settings."""

from typing import Any

import bpy

from .layout import MOST_WARNINGS_SHOWN, Sidebar, paragraph, readout, titled


class RBSIM_PT_scene(Sidebar):
    bl_label = "Simulation"

    def draw(self, context: bpy.types.Context) -> None:
        layout, scene, session = self.layout, context.scene, context.window_manager.rbsim
        layout.menu("RBSIM_MT_add", text="Add Preset", icon="ADD")
        frames = layout.row(align=True)
        frames.prop(scene, "frame_start", text="Start")
        frames.prop(scene, "frame_end", text="End")
        layout.prop(scene.rbsim, "slow_motion")
        layout.prop(scene.rbsim, "follow")
        layout.row().prop(scene.rbsim, "quality", expand=True)
        row = layout.row(align=True)
        row.scale_y = 1.4
        if session.progress is None:
            row.operator("rbsim.bake", icon="PHYSICS")
            row.operator("rbsim.clear_bake")
            _draw_partial(layout, context)
        else:
            # A label, because a widget under the resting pointer would keep its look after the bake.
            row.label(text="Running. Esc stops it", icon="PHYSICS")
            layout.progress(
                factor=session.progress, text="Waiting" if session.is_preparing else f"{session.progress:.0%}"
            )
        if session.is_preparing:
            text = (
                "Compiling what this scene needs in the background. This happens once; you can keep working."
            )
            paragraph(layout.box(), context, text, "TIME")
        elif session.is_compiling:
            text = "Compiling the engine in the background. This happens once; you can keep working."
            paragraph(layout.box(), context, text, "TIME")
        elif session.compile_error:
            paragraph(layout.box(), context, session.compile_error, "ERROR")
        if scene.rbsim.result.is_imported:
            paragraph(box := layout.box(), context, scene.rbsim.result.summary, "IMPORT")
            paragraph(box, context, "Bake replaces this motion, unless its bodies have Lock Bake.")
            _draw_warnings(box, context, scene.rbsim.result)
        elif scene.rbsim.result.is_baked:
            if session.bake_is_outdated:
                notice = layout.box()
                notice.alert = True
                paragraph(notice, context, "Out of date: the scene has changed. Bake again.", "FILE_REFRESH")
            _draw_result(layout.box(), context, scene.rbsim.result)
            layout.operator("rbsim.export_csv", icon="EXPORT")
            if scene.rbsim.result.impacts:
                layout.operator("rbsim.export_contacts", icon="EXPORT")
            if scene.rbsim.result.breaks:
                layout.operator("rbsim.export_breaks", icon="EXPORT")


def _draw_partial(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    scene = context.scene
    if stopped := context.window_manager.rbsim.stopped_bake:
        box = layout.box()
        paragraph(box, context, f"Stopped at frame {stopped.last_frame}. Keep what is done?", "QUESTION")
        row = box.row(align=True)
        row.operator("rbsim.keep_stopped")
        row.operator("rbsim.discard_stopped")
    row = layout.row(align=True)
    row.operator("rbsim.bake", text="Selected").selected = True
    later = row.row(align=True)
    later.enabled = scene.rbsim.result.is_baked and scene.frame_start < scene.frame_current < scene.frame_end
    later.operator("rbsim.bake", text=f"From Frame {scene.frame_current}").from_frame = scene.frame_current


def _draw_result(layout: bpy.types.UILayout, context: bpy.types.Context, result: Any) -> None:
    paragraph(layout, context, result.summary)
    column = layout.column(align=True)
    column.scale_y = 0.8
    if result.impacts:
        readout(column, "Impacts", f"{result.impacts:,}")
    if result.breaks:
        readout(column, "Breaks", f"{result.breaks:,}")
    column.label(
        text="Largest drift while not in contact" if result.has_contact else "Largest relative drift"
    )
    for label, quantity in (
        ("Energy", "energy"),
        ("Momentum", "momentum"),
        ("Ang. momentum", "angular_momentum"),
    ):
        drift, scope = (getattr(result, f"{quantity}_{name}") for name in ("drift", "scope"))
        readout(column, label, "not conserved" if drift < 0 else f"{drift:.1e}")
        if scope and drift >= 0:
            paragraph(column, context, f"({scope})")
    if result.removed_momentum_drift >= 0 or result.removed_angular_momentum_drift >= 0:
        column.label(text="Drift removed by conserving")
        for label, drift in (
            ("Momentum", result.removed_momentum_drift),
            ("Ang. momentum", result.removed_angular_momentum_drift),
        ):
            readout(column, label, "none" if drift < 0 else f"{drift:.1e}")
    _draw_warnings(layout, context, result)


def _draw_warnings(layout: bpy.types.UILayout, context: bpy.types.Context, result: Any) -> None:
    for warning in result.warnings[:MOST_WARNINGS_SHOWN]:
        paragraph(layout, context, warning.text, "ERROR")
    if len(result.warnings) > MOST_WARNINGS_SHOWN:
        paragraph(layout, context, f"{len(result.warnings) - MOST_WARNINGS_SHOWN} more in the Info editor.")


class RBSIM_PT_solver(Sidebar):
    bl_label = "Gravity and Solver"
    bl_parent_id = "RBSIM_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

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


class RBSIM_PT_thinning(Sidebar):
    bl_label = "Thin Keys"
    bl_parent_id = "RBSIM_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene.rbsim, "use_thinning", text="")

    def draw(self, context: bpy.types.Context) -> None:
        column, settings = self.layout.column(align=True), context.scene.rbsim
        column.active = settings.use_thinning
        column.prop(settings, "thinning_distance")
        column.prop(settings, "thinning_angle")


class RBSIM_PT_wind(Sidebar):
    bl_label = "Wind"
    bl_parent_id = "RBSIM_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        layout, wind = self.layout, context.scene.rbsim.wind
        titled(layout, wind, "velocity")
        column = layout.column(align=True)
        for name in ("gusts", "gust_time", "seed") if wind.gusts else ("gusts",):
            column.prop(wind, name)
        paragraph(
            layout, context, "It acts on drag, fins and rotors, and on the shapes of bodies that have none."
        )

"""How the bake went: in a few lines under its button, and in full in a panel."""

from typing import Any

import bpy

from .layout import Closed, paragraph, readout
from .sidebar import wrapped

# The lines under Bake that warnings may take.
WARNING_LINES = 4
MOST_WARNINGS_LISTED = 20


def draw_status(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    result = context.scene.rbsim.result
    if has_missed := any(line.is_warning for line in context.scene.rbsim.solve.result.lines):
        _alert(layout, "Solve warns: open Solve", "ERROR")
    if not (result.is_baked or result.is_imported):
        return
    if result.is_imported:
        layout.label(text="An imported motion is showing", icon="IMPORT")
    elif context.window_manager.rbsim.bake_is_outdated:
        _alert(layout, "Out of date: bake again", "FILE_REFRESH")
    elif not (result.warnings or has_missed):
        paragraph(layout, context, result.summary)
    texts = [warning.text for warning in result.warnings[: WARNING_LINES + 1]]
    if sum(len(wrapped(context, text, has_icon=True)) for text in texts) <= WARNING_LINES:
        for text in texts:
            paragraph(layout, context, text, "ERROR")
    elif count := len(result.warnings):
        _alert(layout, f"{count} warning{'s' * (count > 1)}: open Result", "ERROR")


def _alert(layout: bpy.types.UILayout, text: str, icon: Any) -> None:
    row = layout.row()
    row.alert = True
    row.label(text=text, icon=icon)


class RBSIM_PT_result(Closed):
    bl_label = "Result"
    bl_parent_id = "RBSIM_PT_scene"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.scene.rbsim.result.is_baked or context.scene.rbsim.result.is_imported)

    def draw(self, context: bpy.types.Context) -> None:
        layout, result = self.layout, context.scene.rbsim.result
        paragraph(layout, context, result.summary)
        for warning in result.warnings[:MOST_WARNINGS_LISTED]:
            paragraph(layout, context, warning.text, "ERROR")
        if (more := len(result.warnings) - MOST_WARNINGS_LISTED) > 0:
            paragraph(layout, context, f"{more} more in the Info editor.")
        if result.is_imported:
            paragraph(layout, context, "Bake replaces this motion, unless its bodies have Lock Bake.")
            return
        _draw_figures(layout.box(), context, result)
        column = layout.column(align=True)
        column.operator("rbsim.export_csv", icon="EXPORT")
        if result.impacts:
            column.operator("rbsim.export_contacts", icon="EXPORT")
        if result.breaks:
            column.operator("rbsim.export_breaks", icon="EXPORT")


def _draw_figures(layout: bpy.types.UILayout, context: bpy.types.Context, result: Any) -> None:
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
            for line in wrapped(context, f"({scope})", has_icon=False):
                column.label(text=line, translate=False)
    if result.removed_momentum_drift >= 0 or result.removed_angular_momentum_drift >= 0:
        column.label(text="Drift removed by conserving")
        for label, drift in (
            ("Momentum", result.removed_momentum_drift),
            ("Ang. momentum", result.removed_angular_momentum_drift),
        ):
            readout(column, label, "none" if drift < 0 else f"{drift:.1e}")

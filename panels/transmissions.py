"""The drives and tendons of the active body, and the fluid around it."""

from typing import Any

import bpy

from ..rbsim_addon.scene.hierarchy import active_body
from .layout import OfAnyBody, entries, keyed_setting, titled


def _draw_range(layout: bpy.types.UILayout, entry: Any, name: str) -> None:
    layout.prop(entry, f"use_{name}")
    if getattr(entry, f"use_{name}"):
        layout.row(align=True).prop(entry, name, text="")


def _draw_numbers(layout: bpy.types.UILayout, entry: Any, *names: str) -> None:
    column = layout.column(align=True)
    for name in names:
        column.prop(entry, name)


def _draw_drive(layout: bpy.types.UILayout, drive: Any, is_on_ball: bool) -> None:
    layout.prop(drive, "pushes")
    for name in ("point", "force", "torque") if drive.pushes else ("torque",) * is_on_ball:
        titled(layout, drive, name)
    _draw_numbers(
        layout,
        drive,
        *("ratio",) * (not (drive.pushes or is_on_ball)),
        "gain",
        "bias",
        "stiffness",
        "damping",
    )
    if any(drive.gain_slopes):
        titled(layout, drive, "gain_slopes")
    _draw_range(layout, drive, "control_range")
    _draw_range(layout, drive, "effort_range")
    _draw_numbers(layout, drive, "lag", "integrates")
    if drive.lag or drive.integrates:
        layout.prop(drive, "activation")
        _draw_range(layout, drive, "activation_range")


class RBSIM_PT_transmissions(OfAnyBody):
    bl_label = "Drives, Tendons and Fluid"
    bl_parent_id = "RBSIM_PT_forces"

    def draw(self, context: bpy.types.Context) -> None:
        layout, body = self.layout, active_body(context)
        settings = body.rbsim
        for index, (head, box, drive) in enumerate(entries(layout, settings, "drives")):
            head.prop(drive, "label", text="")
            keyed_setting(box, body, f"drives[{index}].control", "Control")
            _draw_drive(box, drive, settings.joint == "SPHERICAL")
        for head, box, tendon in entries(layout, settings, "tendons"):
            head.prop(tendon, "label", text="")
            _draw_numbers(box, tendon, "ratio", "stiffness", "damping")
            _draw_range(box, tendon, "rest")
            _draw_range(box, tendon, "limits")
        if settings.drives or settings.tendons or settings.shared_joints:
            for _, box, shared in entries(layout, settings, "shared_joints"):
                box.prop(shared, "label", text="Of")
                box.prop(shared, "ratio")
        for head, box, fluid in entries(layout, settings, "fluids"):
            head.label(text="Fluid")
            _draw_numbers(box, fluid, "density", "viscosity")

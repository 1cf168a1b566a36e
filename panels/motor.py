"""What drives the active body: a motor, feedback, or an attitude controller."""

import bpy

from ..rbsim_addon.blender.owners import is_bone, pointed_at
from ..rbsim_addon.properties.body import ONE_FREEDOM
from ..rbsim_addon.properties.motor import target_name
from ..rbsim_addon.scene.hierarchy import active_body, body_at, body_of
from ..rbsim_addon.scene.posing import coordinate_name
from .layout import (
    JointUnits,
    OfAnyBody,
    OfBody,
    entries,
    keyed_setting,
    paragraph,
    readout,
    rpm,
    switched,
)


class RBSIM_PT_motor(OfAnyBody):
    bl_label = "Motor"
    bl_parent_id = "RBSIM_PT_joint"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = active_body(context)
        return body is not None and (body.rbsim.joint in ONE_FREEDOM or body.rbsim.motor.enabled)

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(active_body(context).rbsim.motor, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, body = self.layout, active_body(context)
        motor, units, target = body.rbsim.motor, JointUnits.of(body.rbsim), target_name(body)
        if body.rbsim.joint not in ONE_FREEDOM:
            paragraph(layout, context, "A motor needs a Hinge, Slider or Screw.", "ERROR")
            return
        layout.active = motor.enabled
        layout.row().prop(motor, "mode", expand=True)
        unit = {"effort": f" ({units.effort})", "speed": f" ({units.speed})", "travel": " (m)", "angle": ""}
        keyed_setting(layout, body, f"motor.{target}", f"Target{unit[target]}")
        if target == "speed" and units.position == "rad":
            rpm(layout, motor.speed)
        if motor.mode == "POSITION" and not is_bone(body):
            layout.prop(motor, "use_pose")
        column = layout.column(align=True)
        switched(column, motor, "max_effort", f"Max Effort ({units.effort})")
        switched(column, motor, "max_speed", f"Max Speed ({units.speed})")
        if motor.mode != "EFFORT":
            column = layout.column(align=True)
            column.label(text="Gains: automatic unless ticked")
            switched(column, motor, "stiffness", f"Stiffness ({units.stiffness})")
            switched(column, motor, "damping", f"Damping ({units.damping})")
        if body.rbsim.output.has_effort:
            readout(layout, "Baked effort", f"{body.rbsim.output.effort:.4g} {units.effort}")


class RBSIM_PT_feedback(OfAnyBody):
    bl_label = "Feedback"
    bl_parent_id = "RBSIM_PT_motor"

    def draw(self, context: bpy.types.Context) -> None:
        settings = (body := active_body(context)).rbsim
        self.layout.active = settings.motor.enabled
        for index, (_, box, term) in enumerate(entries(self.layout, settings, "feedbacks")):
            column = box.column(align=True)
            column.prop(term, "position_gain")
            column.prop(term, "speed_gain")
            if source := body_at(pointed_at(term, "source")):
                name = coordinate_name(source)
                keyed_setting(
                    box, body, f"feedbacks[{index}].{name}", "Target (m)" if name == "travel" else "Target"
                )


class RBSIM_PT_attitude(OfBody):
    bl_label = "Attitude Control"
    bl_parent_id = "RBSIM_PT_control"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return super().poll(context) and (
            body.rbsim.joint in ("FREE", "SPHERICAL") or body.rbsim.attitude.enabled
        )

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(body_of(context.object).rbsim.attitude, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, body_of(context.object).rbsim
        layout.active = settings.attitude.enabled
        row = layout.row(align=True)
        row.prop(settings.attitude, "target")
        if settings.attitude.target is None:
            row.operator("rbsim.add_attitude_target", text="", icon="ADD")
        layout.row().prop(settings.attitude, "frame", expand=True)
        layout.prop(settings.attitude, "response_time")
        layout.row().prop(settings.attitude, "drive", expand=True)
        if settings.attitude.drive == "THRUSTERS":
            paragraph(layout, context, "Fires its thrusters that have Attitude Control ticked.")
            return
        if not settings.wheels:
            mode = "Effort" if settings.attitude.drive == "WHEELS" else "Speed"
            paragraph(
                layout, context, f"Uses all bodies hinged on this one that have a motor in {mode} mode."
            )
        for head, _, entry in entries(layout.column(align=True), settings, "wheels"):
            head.prop(entry, "wheel", text="")

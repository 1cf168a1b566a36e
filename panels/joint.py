"""The active body's joint: its start motion, limits, passive forces, animation and reactions."""

from typing import Any

import bpy

from ..rbsim_addon.properties.body import ONE_FREEDOM
from ..rbsim_addon.scene.hierarchy import body_of
from .layout import JointUnits, OfBody, OfJoint, keyed, paragraph, readout, rpm, switched, titled

GEOMETRY = {
    "REVOLUTE": ("axis", "anchor"),
    "PRISMATIC": ("axis",),
    "HELICAL": ("axis", "anchor"),
    "SPHERICAL": ("anchor",),
    "PLANAR": ("axis",),
}
MOVING = (*ONE_FREEDOM, "FREE", "SPHERICAL", "PLANAR")


def _joint_value(settings: Any, name: str, text: str) -> tuple[str, str]:
    """The label and the property that show a joint value: in metres for a slider, else as an angle."""
    return (f"{text} (m)", name) if settings.joint == "PRISMATIC" else (text, f"{name}_angle")


def draw_geometry(layout: bpy.types.UILayout, settings: Any) -> None:
    for name in GEOMETRY.get(settings.joint, ()):
        titled(layout, settings, name)
    if settings.joint == "HELICAL":
        layout.prop(settings, "pitch")
    if settings.joint != "FIXED":
        layout.prop(settings, "joint_name")


def draw_start_motion(layout: bpy.types.UILayout, settings: Any) -> None:
    if settings.joint in ONE_FREEDOM:
        layout.prop(settings, "speed", text=f"Speed ({JointUnits.of(settings).speed})")
        rpm(layout, 0.0 if settings.joint == "PRISMATIC" else settings.speed)
        return
    if settings.joint != "SPHERICAL":
        titled(layout, settings, "velocity")
    titled(layout, settings, "angular_velocity")
    rpm(layout, settings.angular_velocity.length)
    if settings.joint == "FREE" and hasattr(settings, "use_parent_motion") and settings.id_data.parent:
        layout.prop(settings, "use_parent_motion")


def draw_lead_in(layout: bpy.types.UILayout, settings: Any) -> None:
    row = layout.row()
    row.prop(settings, "preroll")
    row.prop(settings, "use_loop")


def draw_limits(layout: bpy.types.UILayout, settings: Any) -> None:
    column = layout.column(align=True)
    switched(column, settings, "lower_limit", *_joint_value(settings, "lower_limit", "Lower"))
    switched(column, settings, "upper_limit", *_joint_value(settings, "upper_limit", "Upper"))


def draw_resistance(layout: bpy.types.UILayout, settings: Any) -> None:
    units, has_one_freedom = JointUnits.of(settings), settings.joint in ONE_FREEDOM
    layout.prop(settings, "joint_stiffness", text=f"Stiffness ({units.stiffness})")
    if has_one_freedom and settings.joint_stiffness:
        switched(layout, settings, "rest", *_joint_value(settings, "rest", "Rest"))
    column = layout.column(align=True)
    column.prop(settings, "joint_damping", text=f"Damping ({units.damping})")
    if has_one_freedom:
        column.prop(settings, "joint_friction", text=f"Dry Friction ({units.effort})")
    column.prop(settings, "rotor_inertia", text=f"Rotor Inertia ({units.inertia})")


def draw_ball_limits(layout: bpy.types.UILayout, settings: Any) -> None:
    switched(layout, settings, "cone", "Cone")
    layout.prop(settings, "use_twist")
    if settings.use_twist:
        layout.row(align=True).prop(settings, "twist", text="")


class RBSIM_PT_joint(OfBody):
    bl_label = "Joint"

    def draw(self, context: bpy.types.Context) -> None:
        layout, body = self.layout, body_of(context.object)
        settings, parent = body.rbsim, body_of(body.parent)
        row = layout.row()
        row.prop(settings, "joint", text="")
        row.label(text=f"on {parent.name if parent else 'the world'}", translate=False)
        draw_geometry(layout, settings)
        if settings.joint != "FIXED":
            keyed(layout, settings, "physics", "Physics")


class RBSIM_PT_start(OfBody):
    bl_label = "Start Motion"
    bl_parent_id = "RBSIM_PT_joint"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return body is not None and body.rbsim.joint != "FIXED" and not body.rbsim.use_animation

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, body_of(context.object).rbsim
        draw_start_motion(layout, settings)
        draw_lead_in(layout, settings)


class RBSIM_PT_limits(OfJoint):
    bl_label = "Limits"
    bl_parent_id = "RBSIM_PT_joint"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012
    joints = (*ONE_FREEDOM, "SPHERICAL")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, body_of(context.object).rbsim
        if settings.joint == "SPHERICAL":
            titled(layout, settings, "axis")
            draw_ball_limits(layout, settings)
            return
        text, name = _joint_value(settings, "start", "Value at Start")
        layout.prop(settings, name, text=text)
        draw_limits(layout, settings)
        is_below = settings.use_lower_limit and settings.start < settings.lower_limit
        if is_below or (settings.use_upper_limit and settings.start > settings.upper_limit):
            paragraph(layout, context, "The value at the start must lie within the limits.", "ERROR")


class RBSIM_PT_resistance(OfJoint):
    bl_label = "Spring and Friction"
    bl_parent_id = "RBSIM_PT_joint"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012
    joints = (*ONE_FREEDOM, "SPHERICAL")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, body_of(context.object).rbsim
        draw_resistance(layout, settings)


class RBSIM_PT_animation(OfJoint):
    bl_label = "Animated"
    bl_parent_id = "RBSIM_PT_joint"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012
    joints = MOVING

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(body_of(context.object).rbsim, "use_animation", text="")

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.active = (settings := body_of(context.object).rbsim).use_animation
        switched(self.layout, settings, "handover", "Physics from Frame", "handover_frame")


class RBSIM_PT_reactions(OfBody):
    bl_label = "Reactions"
    bl_parent_id = "RBSIM_PT_joint"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(body_of(context.object).rbsim, "use_reactions", text="")

    def draw(self, context: bpy.types.Context) -> None:
        draw_reactions(self.layout, context, body_of(context.object).rbsim.output)


def draw_reactions(layout: bpy.types.UILayout, context: bpy.types.Context, output: Any) -> None:
    if not output.has_reactions:
        paragraph(layout, context, "Tick the box and bake, to key the load that the joint bears.")
        return
    column = layout.column(align=True)
    column.scale_y = 0.8
    for label, load, unit in (("Force", output.joint_force, "N"), ("Torque", output.joint_torque, "N·m")):
        parts = zip("XYZ", load, strict=True)
        readout(column, label, *(f"{axis}  {round(part, 7) + 0.0:.4g} {unit}" for axis, part in parts))

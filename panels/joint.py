"""The active body's joint: its start motion, limits, passive forces, animation and reactions."""

from itertools import islice
from typing import Any

import bpy

from ..rbsim_addon.blender.owners import ancestry, is_bone
from ..rbsim_addon.properties.body import ONE_FREEDOM
from ..rbsim_addon.scene import growth
from ..rbsim_addon.scene.hierarchy import active_body, body_at
from .layout import (
    JointUnits,
    OfAnyBody,
    active_settings,
    keyed_setting,
    paragraph,
    readout,
    rpm,
    switched,
    titled,
)

GEOMETRY = {
    "REVOLUTE": ("axis", "anchor"),
    "PRISMATIC": ("axis",),
    "HELICAL": ("axis", "anchor"),
    "SPHERICAL": ("anchor",),
    "PLANAR": ("axis",),
}
RESISTING = (*ONE_FREEDOM, "SPHERICAL")
MOVING = (*RESISTING, "FREE", "PLANAR")


def _joint_value(settings: Any, name: str, text: str) -> tuple[str, str]:
    """The label and the property that show a joint value: in metres for a slider, else as an angle."""
    return (f"{text} (m)", name) if settings.joint == "PRISMATIC" else (text, f"{name}_angle")


def draw_hangs_from(layout: bpy.types.UILayout, bone: Any) -> None:
    row = layout.split(factor=0.35)
    row.label(text="Hangs From")
    row.prop_search(bone.rbsim, "hangs_from", bone.id_data.pose, "bones", text="")


class RBSIM_PT_joint(OfAnyBody):
    bl_label = "Joint"
    bl_options = set()  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        layout, body = self.layout, active_body(context)
        settings, parent = body.rbsim, body_at(next(islice(ancestry(body), 1, None), None))
        row = layout.split(factor=0.4)
        row.prop(settings, "joint", text="")
        row.label(text=f"on {parent.name if parent else 'the world'}", translate=False)
        for name in GEOMETRY.get(settings.joint, ()):
            titled(layout, settings, name)
        if settings.joint == "HELICAL":
            layout.prop(settings, "pitch")
        if is_bone(body):
            draw_hangs_from(layout, body)
            if settings.joint in RESISTING and not settings.motor.enabled:
                layout.prop(settings, "strength")
        elif (factor := growth.of(body)) != 1:
            text = f"Scaled since it was set up: its points, travel and limits count {factor:.4g} times."
            paragraph(layout, context, text, "FULLSCREEN_ENTER")
        if settings.joint != "FIXED":
            layout.prop(settings, "joint_name")


class _OfJoint(OfAnyBody):
    bl_parent_id = "RBSIM_PT_joint"


class RBSIM_PT_start(_OfJoint):
    bl_label = "Start Motion"
    bl_options = set()  # noqa: RUF012
    joints = MOVING

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and not active_settings(context).use_animation

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_settings(context)
        if settings.joint in ONE_FREEDOM:
            layout.prop(settings, "speed", text=f"Speed ({JointUnits.of(settings).speed})")
            rpm(layout, 0.0 if settings.joint == "PRISMATIC" else settings.speed)
        else:
            if settings.joint != "SPHERICAL":
                titled(layout, settings, "velocity")
            titled(layout, settings, "angular_velocity")
            rpm(layout, settings.angular_velocity.length)
        if settings.joint == "FREE" and hasattr(settings, "use_parent_motion") and settings.id_data.parent:
            layout.prop(settings, "use_parent_motion")
        row = layout.split(factor=0.7)
        row.prop(settings, "preroll")
        row.prop(settings, "use_loop")


class RBSIM_PT_limits(_OfJoint):
    bl_label = "Limits"
    joints = RESISTING

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, of_object = self.layout, active_settings(context), not is_bone(active_body(context))
        if settings.joint == "SPHERICAL":
            if of_object:
                titled(layout, settings, "axis")
            switched(layout, settings, "cone", "Cone")
            layout.prop(settings, "use_twist")
            if settings.use_twist:
                layout.row(align=True).prop(settings, "twist", text="")
            return
        if of_object:
            text, name = _joint_value(settings, "start", "Value at Start")
            layout.prop(settings, name, text=text)
        column = layout.column(align=True)
        switched(column, settings, "lower_limit", *_joint_value(settings, "lower_limit", "Lower"))
        switched(column, settings, "upper_limit", *_joint_value(settings, "upper_limit", "Upper"))
        if of_object and (
            (settings.use_lower_limit and settings.start < settings.lower_limit)
            or (settings.use_upper_limit and settings.start > settings.upper_limit)
        ):
            paragraph(layout, context, "The value at the start must lie within the limits.", "ERROR")


class RBSIM_PT_resistance(_OfJoint):
    bl_label = "Spring and Friction"
    joints = RESISTING

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_settings(context)
        units, has_one_freedom = JointUnits.of(settings), settings.joint in ONE_FREEDOM
        layout.prop(settings, "joint_stiffness", text=f"Stiffness ({units.stiffness})")
        if has_one_freedom and settings.joint_stiffness:
            switched(layout, settings, "rest", *_joint_value(settings, "rest", "Rest"))
        column = layout.column(align=True)
        column.prop(settings, "joint_damping", text=f"Damping ({units.damping})")
        if has_one_freedom:
            column.prop(settings, "joint_friction", text=f"Dry Friction ({units.effort})")
        column.prop(settings, "rotor_inertia", text=f"Rotor Inertia ({units.inertia})")


class RBSIM_PT_animation(_OfJoint):
    bl_label = "Animation"
    joints = MOVING

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_settings(context)
        keyed_setting(layout, active_body(context), "physics", "Physics")
        if is_bone(active_body(context)):
            layout.prop(settings, "use_own_physics")
        layout.prop(settings, "use_animation")
        if settings.use_animation:
            switched(layout, settings, "handover", "Physics from Frame", "handover_frame")


class RBSIM_PT_reactions(OfAnyBody):
    bl_label = "Reactions"
    bl_parent_id = "RBSIM_PT_measure"

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(active_settings(context), "use_reactions", text="")

    def draw(self, context: bpy.types.Context) -> None:
        output = active_settings(context).output
        if not output.has_reactions:
            paragraph(self.layout, context, "Tick the box and bake, to key the load that the joint bears.")
            return
        column = self.layout.column(align=True)
        column.scale_y = 0.8
        for label, load, unit in (("Force", output.joint_force, "N"), ("Torque", output.joint_torque, "N·m")):
            parts = zip("XYZ", load, strict=True)
            readout(column, label, *(f"{axis}  {round(part, 7) + 0.0:.4g} {unit}" for axis, part in parts))

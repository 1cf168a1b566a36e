"""The active body's joint and start motion."""

import math

import bpy

from .layout import OfBody, body_of, titled

GEOMETRY = {
    "REVOLUTE": ("axis", "anchor"),
    "PRISMATIC": ("axis",),
    "HELICAL": ("axis", "anchor"),
    "SPHERICAL": ("anchor",),
    "PLANAR": ("axis",),
}
COORDINATE_UNITS = {"REVOLUTE": "rad", "PRISMATIC": "m", "HELICAL": "rad"}


class RBSIM_PT_joint(OfBody):
    bl_label = "Joint"

    def draw(self, context: bpy.types.Context) -> None:
        layout, body = self.layout, body_of(context.object)
        settings, parent = body.rbsim, body_of(body.parent)
        row = layout.row()
        row.prop(settings, "joint", text="")
        row.label(text=f"on {parent.name if parent else 'the world'}", translate=False)
        for name in GEOMETRY.get(settings.joint, ()):
            titled(layout, settings, name)
        if settings.joint == "HELICAL":
            layout.prop(settings, "pitch")
        if settings.joint != "FIXED":
            layout.prop(settings, "joint_name")


class RBSIM_PT_start(OfBody):
    bl_label = "Start Motion"
    bl_parent_id = "RBSIM_PT_joint"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return body is not None and body.rbsim.joint != "FIXED"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, body_of(context.object).rbsim
        if unit := COORDINATE_UNITS.get(settings.joint):
            layout.prop(settings, "start", text=f"Joint Value ({unit})")
            layout.prop(settings, "speed", text=f"Speed ({unit}/s)")
            spin = settings.speed if unit == "rad" else 0.0
        else:
            if settings.joint != "SPHERICAL":
                titled(layout, settings, "velocity")
            titled(layout, settings, "angular_velocity")
            spin = settings.angular_velocity.length
        if spin:
            row = layout.row()
            row.alignment = "RIGHT"
            row.label(text=f"{spin * 60 / math.tau:.5g} rpm")

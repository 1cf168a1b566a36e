"""What directs the active body in a shot: breaking and glue, damping and locks, and instances."""

from typing import Any

import bpy

from ..rbsim_addon.scene.hierarchy import body_of
from .layout import OfAnyBody, OfBody, active_settings, paragraph, switched


def draw_breaks(layout: bpy.types.UILayout, settings: Any) -> None:
    column = layout.column(align=True)
    column.label(text="Breaks at")
    for name in ("break_force", "break_torque", "break_frame"):
        switched(column, settings, name, settings.bl_rna.properties[name].name)


class RBSIM_PT_breaking(OfAnyBody):
    bl_label = "Breaking and Glue"
    bl_parent_id = "RBSIM_PT_collision"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_settings(context)
        layout.prop(settings, "asleep")
        if settings.joint != "FREE":
            draw_breaks(layout, settings)
        if glue := getattr(settings, "glue", None):
            layout.prop(glue, "group", text="", placeholder="Glue group", icon="LINKED")
            if glue.group:
                layout.prop(glue, "material", text="")
                layout.prop(glue, "strength")
                layout.prop(glue, "to_fixed")


class RBSIM_PT_damping(OfAnyBody):
    bl_label = "Damping and Locks"
    bl_parent_id = "RBSIM_PT_forces"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_settings(context)
        column = layout.column(align=True)
        for name in ("damping", "angular_damping", "field_scale"):
            column.prop(settings, name)
        for name in ("lock_location", "lock_rotation"):
            row = layout.split(factor=0.45)
            row.label(text=settings.bl_rna.properties[name].name)
            row.row(align=True).prop(settings, name, text="", toggle=True)


class RBSIM_PT_instances(OfBody):
    bl_label = "Instances as Bodies"
    bl_parent_id = "RBSIM_PT_body"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return super().poll(context) and (
            body.rbsim.use_instances
            or any(own.type in ("NODES", "PARTICLE_SYSTEM") for own in body.modifiers)
        )

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(body_of(context.object).rbsim, "use_instances", text="")

    def draw(self, context: bpy.types.Context) -> None:
        settings = body_of(context.object).rbsim
        if settings.use_instances:
            self.layout.prop(settings, "emit_frames")
            own = (
                "Its own faces collide too."
                if settings.joint == "FIXED"
                else "With a Fixed joint, its own faces collide too."
            )
            paragraph(self.layout, context, f"Each instance has its mass, surface and start motion. {own}")

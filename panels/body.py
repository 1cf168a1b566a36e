"""The active body: what it is made of, and the mass properties that follow."""

from typing import Any

import bpy

from ..rbsim_addon.blender import modifiers
from ..rbsim_addon.blender.owners import active_bone
from ..rbsim_addon.scene.hierarchy import body_of, rotor_of
from ..rbsim_addon.scene.skeleton import carrier_of
from .layout import OfBody, Sidebar, has_faces, paragraph, readout, titled


class RBSIM_PT_body(Sidebar):
    bl_label = "Body"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        """In Pose Mode the Bone panel takes its place, unless the armature is the body."""
        obj = context.object
        is_posing = active_bone(obj) and obj.mode == "POSE"
        return not is_posing or RBSIM_PT_mass.poll(context)

    def draw_header(self, context: bpy.types.Context) -> None:
        if context.object:
            self.layout.prop(context.object.rbsim, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, obj, body = self.layout, context.object, body_of(context.object)
        if obj is None:
            paragraph(layout, context, "Select an object to make it a body, or add a preset.")
            return
        if bone := carrier_of(obj):
            paragraph(layout, context, f"{obj.name}, part of the bone {bone.name}", "BONE_DATA")
            for name in ("use_shape", "shape", "collision"):
                layout.prop(obj.rbsim, name)
            return
        if body is None:
            paragraph(layout, context, f"Tick the box above to make {obj.name} a body.")
            if obj.rbsim.backup.is_baked:
                layout.operator("rbsim.edit_start_pose")
            return
        paragraph(
            layout, context, obj.name if obj == body else f"{obj.name}, part of {body.name}", "OBJECT_DATA"
        )
        if rotor_of(obj) is None and has_faces(obj):
            row = layout.row()
            row.prop(obj.rbsim, "use_shape")
            shape = row.row()
            shape.active = obj.rbsim.use_shape
            shape.prop(obj.rbsim, "shape", text="")
        draw_weight(layout, body.rbsim)
        if body.rbsim.locked or body.rbsim.backup.is_baked or modifiers.playback_of(body):
            draw_bake_buttons(layout, body.rbsim)


def draw_bake_buttons(layout: bpy.types.UILayout, settings: Any) -> None:
    row = layout.row(align=True)
    row.prop(settings, "locked", icon="LOCKED" if settings.locked else "UNLOCKED")
    row.operator("rbsim.edit_start_pose")


def draw_weight(layout: bpy.types.UILayout, settings: Any) -> None:
    row = layout.row()
    row.prop(settings, "use_mass")
    row.prop(settings, "use_gravity")
    layout.prop(settings, "mass" if settings.use_mass else "density")


class RBSIM_PT_mass(OfBody):
    bl_label = "Mass Properties"
    bl_parent_id = "RBSIM_PT_body"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, body_of(context.object).rbsim
        found = context.window_manager.rbsim.active_mass_properties
        if found.is_measured:
            column = layout.box().column(align=True)
            column.scale_y = 0.8
            readout(column, "Mass", f"{found.mass:.5g} kg")
            readout(column, "Volume", f"{found.volume:.4g} m³")
            center = zip("XYZ", found.center_of_mass, strict=True)
            readout(column, "Centre", *(f"{axis}  {round(part, 7) + 0.0:.4g} m" for axis, part in center))
            readout(column, "Principal inertia", *(f"{part:.4g} kg·m²" for part in found.principal_moments))
        if found.note:
            paragraph(layout, context, found.note, "ERROR")
        draw_mass_overrides(layout, settings)


def draw_mass_overrides(layout: bpy.types.UILayout, settings: Any) -> None:
    if settings.use_gravity:
        layout.prop(settings, "gravity_scale")
    layout.prop(settings, "use_center_of_mass")
    if settings.use_center_of_mass:
        titled(layout, settings, "center_of_mass")
    layout.prop(settings, "use_inertia")
    if settings.use_inertia:
        titled(layout, settings, "inertia")
        titled(layout, settings, "inertia_products")

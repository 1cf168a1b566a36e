"""The active body: what it is made of, and the mass properties that follow."""

from typing import Any

import bpy

from ..rbsim_addon.blender import modifiers
from ..rbsim_addon.scene import growth
from ..rbsim_addon.scene.hierarchy import body_of, rotor_of
from ..rbsim_addon.scene.skeleton import carrier_of
from .layout import OfBody, Sidebar, has_faces, paragraph, readout, titled


class RBSIM_PT_body(Sidebar):
    bl_label = "Body"

    def draw_header(self, context: bpy.types.Context) -> None:
        if context.object:
            self.layout.prop(context.object.rbsim, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, obj, body = self.layout, context.object, body_of(context.object)
        if obj is None:
            paragraph(layout, context, "Select an object to make it a body, or add a preset.")
            return
        if bone := carrier_of(obj):
            layout.label(text=f"{obj.name}, part of the bone {bone.name}", icon="BONE_DATA", translate=False)
            for name in ("use_shape", "shape", "collision"):
                layout.prop(obj.rbsim, name)
            return
        if body is None:
            paragraph(layout, context, f"Tick the box above to make {obj.name} a body.")
        else:
            title = obj.name if obj == body else f"{obj.name}, part of {body.name}"
            layout.label(text=title, icon="OBJECT_DATA", translate=False)
        if body and (body.rbsim.locked or body.rbsim.backup.is_baked or modifiers.playback_of(body)):
            layout.prop(body.rbsim, "locked", icon="LOCKED" if body.rbsim.locked else "UNLOCKED")
        if (body or obj).rbsim.backup.is_baked:
            box = layout.box()
            paragraph(box, context, "Baked: moving it moves its whole motion.", "KEYTYPE_KEYFRAME_VEC")
            box.operator("rbsim.edit_start_pose")
        if body is None:
            return
        if (factor := growth.of(body)) != 1:
            text = f"Scaled since it was set up: its points, travel and limits count {factor:.4g} times."
            paragraph(layout.box(), context, text, "FULLSCREEN_ENTER")
        if rotor_of(obj) is None and has_faces(obj):
            row = layout.row()
            row.prop(obj.rbsim, "use_shape")
            shape = row.row()
            shape.active = obj.rbsim.use_shape
            shape.prop(obj.rbsim, "shape", text="")
        draw_weight(layout, body.rbsim)


def draw_weight(layout: bpy.types.UILayout, settings: Any) -> None:
    row = layout.row()
    row.prop(settings, "use_mass")
    row.prop(settings, "use_gravity")
    layout.prop(settings, "mass" if settings.use_mass else "density")


class RBSIM_PT_mass(OfBody):
    bl_label = "Mass Properties"
    bl_parent_id = "RBSIM_PT_body"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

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

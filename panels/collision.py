"""How the active body touches others: its shape, its surface, and what it passes through."""

import bpy

from ..rbsim_addon.scene.hierarchy import rotor_of
from .layout import OfAnyBody, OfBody, active_settings, entries, has_faces, paragraph, titled


class RBSIM_PT_collision(OfAnyBody):
    bl_label = "Collision"

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(active_settings(context), "collides", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, obj, settings = self.layout, context.object, active_settings(context)
        layout.active = settings.collides
        if OfBody.poll(context):
            if has_faces(obj) and obj.rbsim.use_shape and rotor_of(obj) is None:
                _draw_shape(layout, context)
            else:
                paragraph(layout, context, "Select a solid part to see what it collides as.")
        for names in (
            ("friction", "restitution"),
            ("rolling_friction", "spinning_friction", "friction_priority"),
        ):
            column = layout.column(align=True)
            for name in names:
                column.prop(settings, name)
        titled(layout, settings, "surface_velocity")


def _draw_shape(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings, found = context.object.rbsim, context.window_manager.rbsim.active_collider
    layout.prop(settings, "collision", text="")
    if context.object.modifiers or settings.mesh_source != "FINAL":
        layout.prop(settings, "mesh_source", text="")
    if found.note:
        paragraph(layout, context, found.note, "ERROR")
    elif found.kind and settings.collision == "AUTO":
        choice = settings.bl_rna.properties["collision"].enum_items[found.kind]
        layout.label(text=f"Collides as: {choice.name}", icon=choice.icon)


class RBSIM_PT_collision_filter(OfAnyBody):
    bl_label = "Groups and Exclusions"
    bl_parent_id = "RBSIM_PT_collision"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_settings(context)
        layout.active = settings.collides
        titled(layout, settings, "collision_groups")
        if not any(settings.collision_groups):
            paragraph(layout, context, "In no group, it touches nothing.", "INFO")
        # An exclusion is all pointer.
        list(entries(layout, settings, "exclusions"))

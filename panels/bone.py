"""The active armature and its active bone, whose joint and the rest are in the panels of any body."""

import bpy

from ..rbsim_addon.blender.owners import active_bone
from .body import draw_bake_buttons, draw_mass_overrides, draw_weight
from .joint import draw_hangs_from
from .layout import Closed, Sidebar, keyed, paragraph, switched, titled


class RBSIM_PT_bone(Sidebar):
    bl_label = "Bone"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = context.object
        return bool(active_bone(obj) and (obj.mode == "POSE" or not obj.rbsim.enabled))

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(active_bone(context.object).rbsim, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, bone = self.layout, active_bone(context.object)
        settings = bone.rbsim
        if not settings.enabled:
            paragraph(layout, context, f"Tick the box above to make the bone {bone.name} a body.")
            draw_hangs_from(layout, bone)
            return
        paragraph(layout, context, bone.name, "BONE_DATA")
        draw_weight(layout, settings)
        if settings.locked or settings.backup.is_baked:
            draw_bake_buttons(layout, settings)


class RBSIM_PT_bone_matter(Closed):
    bl_label = "Shape and Mass"
    bl_parent_id = "RBSIM_PT_bone"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool((bone := active_bone(context.object)) and bone.rbsim.enabled)

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_bone(context.object).rbsim
        layout.prop(settings, "use_skin")
        switched(layout, settings, "radius", "Capsule Radius")
        layout.prop(settings, "use_tip")
        if settings.use_tip:
            titled(layout, settings, "tip")
        draw_mass_overrides(layout, settings)


class RBSIM_PT_armature(Sidebar):
    bl_label = "Armature"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None and context.object.pose is not None

    def draw(self, context: bpy.types.Context) -> None:
        layout, bone = self.layout, active_bone(context.object)
        column = layout.column(align=True)
        column.operator("rbsim.make_ragdoll", icon="ARMATURE_DATA")
        column.operator("rbsim.add_secondary_motion", icon="FORCE_HARMONIC")
        keyed(layout, context.object.rbsim, "physics", "Physics of All Bones")
        if bone is None:
            paragraph(layout, context, "Select a bone in Pose Mode to make it a body.")
            return
        if bone.rbsim.enabled:
            layout.operator("rbsim.copy_settings", icon="COPYDOWN")
        if bone.rbsim.backup.is_baked:
            text = "Baked: to keep a pose by hand, key it or bake again."
            paragraph(layout, context, text, "KEYTYPE_KEYFRAME_VEC")

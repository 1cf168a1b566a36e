"""The active armature and its active bone."""

import bpy

from ..rbsim_addon.blender.owners import active_bone
from ..rbsim_addon.properties.body import ONE_FREEDOM
from .body import draw_mass_overrides, draw_weight
from .collision import draw_filter
from .joint import (
    draw_ball_limits,
    draw_geometry,
    draw_lead_in,
    draw_limits,
    draw_reactions,
    draw_resistance,
    draw_start_motion,
)
from .layout import Sidebar, keyed, keyed_setting, paragraph, switched, titled


class RBSIM_PT_armature(Sidebar):
    bl_label = "Armature"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None and context.object.pose is not None

    def draw(self, context: bpy.types.Context) -> None:
        layout, bone = self.layout, active_bone(context.object)
        layout.operator("rbsim.make_ragdoll", icon="ARMATURE_DATA")
        layout.operator("rbsim.add_secondary_motion", icon="FORCE_HARMONIC")
        keyed(layout, context.object.rbsim, "physics", "Physics of All Bones")
        if bone is None:
            paragraph(layout, context, "Select a bone in Pose Mode to make it a body.")
            return
        settings = bone.rbsim
        layout.prop(settings, "enabled", text=f"{bone.name} is a body", translate=False)
        if settings.backup.is_baked:
            paragraph(
                layout,
                context,
                "Baked: to keep a pose by hand, key it or bake again.",
                "KEYTYPE_KEYFRAME_VEC",
            )
        column = layout.column(align=True)
        column.label(text="Hangs From")
        column.prop_search(settings, "hangs_from", context.object.pose, "bones", text="")
        if not settings.enabled:
            return
        if settings.locked or settings.backup.is_baked:
            layout.prop(settings, "locked", icon="LOCKED" if settings.locked else "UNLOCKED")
        draw_weight(layout, settings)
        layout.prop(settings, "use_skin")
        switched(layout, settings, "radius", "Capsule Radius")
        layout.prop(settings, "joint", text="")
        draw_geometry(layout, settings)
        if settings.joint in ONE_FREEDOM:
            draw_limits(layout, settings)
        elif settings.joint == "SPHERICAL":
            draw_ball_limits(layout, settings)
        if settings.joint in (*ONE_FREEDOM, "SPHERICAL") and not settings.motor.enabled:
            layout.prop(settings, "strength")
        layout.operator("rbsim.copy_settings", icon="COPYDOWN")


class _OfBone(Sidebar):
    bl_parent_id = "RBSIM_PT_armature"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool((bone := active_bone(context.object)) and bone.rbsim.enabled)


class RBSIM_PT_bone_motion(_OfBone):
    bl_label = "Motion"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_bone(context.object).rbsim
        if settings.joint == "FIXED":
            paragraph(layout, context, "A Fixed bone moves with its parent.")
            return
        keyed_setting(layout, active_bone(context.object), "physics", "Physics")
        layout.prop(settings, "use_animation")
        if settings.use_animation:
            switched(layout, settings, "handover", "Physics from Frame", "handover_frame")
        else:
            draw_start_motion(layout, settings)
            draw_lead_in(layout, settings)
        if settings.joint in (*ONE_FREEDOM, "SPHERICAL"):
            draw_resistance(layout, settings)


class RBSIM_PT_bone_reactions(_OfBone):
    bl_label = "Reactions"

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(active_bone(context.object).rbsim, "use_reactions", text="")

    def draw(self, context: bpy.types.Context) -> None:
        draw_reactions(self.layout, context, active_bone(context.object).rbsim.output)


class RBSIM_PT_bone_matter(_OfBone):
    bl_label = "Collision and Inertia"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, active_bone(context.object).rbsim
        layout.prop(settings, "collides")
        column = layout.column(align=True)
        for name in ("friction", "restitution", "rolling_friction", "spinning_friction"):
            column.prop(settings, name)
        titled(layout, settings, "surface_velocity")
        draw_filter(layout, context, settings)
        layout.prop(settings, "use_tip")
        if settings.use_tip:
            titled(layout, settings, "tip")
        draw_mass_overrides(layout, settings)

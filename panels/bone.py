"""The active armature and its active bone."""

from typing import Any

import bpy

from ..rbsim_addon.properties.body import ONE_FREEDOM
from .body import draw_mass_overrides
from .joint import draw_ball_limits, draw_geometry, draw_limits, draw_resistance, draw_start_motion
from .layout import Sidebar, paragraph, switched, titled


def _bone(context: bpy.types.Context) -> Any:
    obj = context.object
    active = obj.data.bones.active if obj and obj.pose else None
    return active and obj.pose.bones.get(active.name)


class RBSIM_PT_armature(Sidebar):
    bl_label = "Armature"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None and context.object.pose is not None

    def draw(self, context: bpy.types.Context) -> None:
        layout, bone = self.layout, _bone(context)
        layout.operator("rbsim.make_ragdoll", icon="ARMATURE_DATA")
        if bone is None:
            paragraph(layout, context, "Select a bone in Pose Mode to make it a body.")
            return
        settings = bone.rbsim
        layout.prop(settings, "enabled", text=f"{bone.name} is a body", translate=False)
        if settings.backup.is_baked:
            paragraph(
                layout, context, "Baked: a pose by hand is lost at the next frame.", "KEYTYPE_KEYFRAME_VEC"
            )
        if not settings.enabled:
            return
        row = layout.row()
        row.prop(settings, "use_mass")
        row.prop(settings, "use_gravity")
        layout.prop(settings, "mass" if settings.use_mass else "density")
        switched(layout, settings, "radius", "Capsule Radius")
        layout.prop(settings, "joint", text="")
        draw_geometry(layout, settings)
        if settings.joint in ONE_FREEDOM:
            draw_limits(layout, settings)
        elif settings.joint == "SPHERICAL":
            draw_ball_limits(layout, settings)
        if settings.joint in (*ONE_FREEDOM, "SPHERICAL"):
            layout.prop(settings, "strength")
        layout.operator("rbsim.copy_settings", icon="COPYDOWN")


class _OfBone(Sidebar):
    bl_parent_id = "RBSIM_PT_armature"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool((bone := _bone(context)) and bone.rbsim.enabled)


class RBSIM_PT_bone_motion(_OfBone):
    bl_label = "Motion"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, _bone(context).rbsim
        if settings.joint == "FIXED":
            paragraph(layout, context, "A Fixed bone moves with its parent.")
            return
        layout.prop(settings, "use_animation")
        if settings.use_animation:
            switched(layout, settings, "handover", "Physics from Frame", "handover_frame")
        else:
            draw_start_motion(layout, settings)
        if settings.joint in (*ONE_FREEDOM, "SPHERICAL"):
            draw_resistance(layout, settings)


class RBSIM_PT_bone_matter(_OfBone):
    bl_label = "Collision and Inertia"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, _bone(context).rbsim
        layout.prop(settings, "collides")
        column = layout.column(align=True)
        for name in ("friction", "restitution", "rolling_friction", "spinning_friction"):
            column.prop(settings, name)
        titled(layout, settings, "collision_groups")
        draw_mass_overrides(layout, settings)

"""Make Ragdoll and Add Secondary Motion."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty

from ..rbsim_addon.authoring import secondary
from ..rbsim_addon.authoring.ragdoll import make_ragdoll
from .reporting import Editing


def _strength(default: float) -> Any:
    description = "How hard the joints pull towards the animation: 0 is limp, 1 is firm"
    return FloatProperty(
        name="Strength",
        description=description,
        default=default,
        min=0,
        soft_max=1,
        max=100,
        subtype="FACTOR",
    )


def _chosen(context: bpy.types.Context) -> list[bpy.types.PoseBone]:
    return list(context.selected_pose_bones_from_active_object or ()) if context.mode == "POSE" else []


class RBSIM_OT_make_ragdoll(Editing):
    """Make the armature's bones bodies with limited joints. In Pose Mode, only the selected bones"""

    bl_idname = "rbsim.make_ragdoll"
    bl_label = "Make Ragdoll"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012
    may_pose = True

    mass: FloatProperty(
        name="Mass (kg)",
        description="Of all the bones together. At 0 they weigh what their size suggests",
        min=0,
    )
    strength: _strength(0)
    pin_root: BoolProperty(
        name="Pin Root", description="The topmost bone follows its keys instead of falling"
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if context.object is None or context.object.pose is None:
            cls.poll_message_set("Select an armature")
            return False
        return super().poll(context)

    def work(self, context: bpy.types.Context) -> None:
        bones = make_ragdoll(
            context, context.object, _chosen(context), self.mass or None, self.strength, self.pin_root
        )
        context.object.update_tag()
        self.report(
            {"INFO"}, f"Made bodies of {len(bones)} bones, {sum(bone.rbsim.mass for bone in bones):.3g} kg"
        )


class RBSIM_OT_add_secondary_motion(Editing):
    """Let the selected bones or objects swing from what carries them, as a tail, hair or an earring does"""

    bl_idname = "rbsim.add_secondary_motion"
    bl_label = "Add Secondary Motion"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012
    may_pose = True

    strength: _strength(0.6)
    loop: BoolProperty(
        name="Loop", description="For an animation that repeats: the last frame meets the first"
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not (context.mode == "POSE" or context.selected_objects):
            cls.poll_message_set("Select bones or objects")
            return False
        return super().poll(context)

    def work(self, context: bpy.types.Context) -> None:
        if context.mode == "POSE":
            secondary.add_to_bones(context, context.object, _chosen(context), self.strength, self.loop)
            context.object.update_tag()
        else:
            secondary.add_to_objects(context, context.selected_objects, self.loop)

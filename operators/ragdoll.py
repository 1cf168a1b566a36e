"""Make Ragdoll."""

import bpy
from bpy.props import BoolProperty, FloatProperty

from ..rbsim_addon.authoring.ragdoll import make_ragdoll
from .reporting import Editing


class RBSIM_OT_make_ragdoll(Editing):
    """Make the armature's bones bodies with limited joints. In Pose Mode, only the selected bones"""

    bl_idname = "rbsim.make_ragdoll"
    bl_label = "Make Ragdoll"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012
    may_pose = True

    mass: FloatProperty(name="Mass (kg)", description="Of all the bones together", default=70, min=1e-3)
    strength: FloatProperty(
        name="Strength",
        description="How hard the joints pull towards the animation: 0 is limp, 1 is firm",
        min=0,
        soft_max=1,
        max=100,
        subtype="FACTOR",
    )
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
        chosen = list(context.selected_pose_bones_from_active_object or ()) if context.mode == "POSE" else []
        bones = make_ragdoll(context, context.object, chosen, self.mass, self.strength, self.pin_root)
        context.object.update_tag()
        self.report({"INFO"}, f"Made bodies of {len(bones)} bones")

"""Commands for many objects at once."""

import bpy
from bpy.props import EnumProperty

from ..rbsim_addon.authoring import bulk_edit
from ..rbsim_addon.authoring.convert_scene import convert
from ..rbsim_addon.properties.body import JOINTS
from .reporting import Editing

_KINDS = [
    ("MASS", "Mass", "Shape, density, mass, inertia and gravity"),
    (
        "JOINT",
        "Joint",
        "Its kind, axis, limits, spring and friction, when it breaks, and whether it is animated",
    ),
    ("START", "Start Motion", "Speed, velocity and spin, and whether it is asleep"),
    ("COLLISION", "Collision", "Shape, friction, bounce, groups, exclusions and glue"),
    ("FORCES", "Forces", "All that pushes or slows it"),
    ("MOTOR", "Motor", "Its mode, target, limits and gains"),
]


class RBSIM_OT_make_bodies(Editing):
    """Make every selected object a body, or stop it being one"""

    bl_idname = "rbsim.make_bodies"
    bl_label = "Make Bodies"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    joint: EnumProperty(
        name="Joint", items=[*JOINTS, ("NONE", "No Body", "Not simulated; the settings are kept", 99)]
    )

    def work(self, context: bpy.types.Context) -> None:
        objects = [
            obj
            for obj in context.selected_objects
            if self.joint == "NONE" or obj.type not in ("CAMERA", "LIGHT")
        ]
        bulk_edit.make_bodies(objects, None if self.joint == "NONE" else self.joint)


class RBSIM_OT_copy_settings(Editing):
    """Give the other selected objects, or bones in Pose Mode, the settings of the active body"""

    bl_idname = "rbsim.copy_settings"
    bl_label = "Copy to Selected"
    may_pose = True
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    kinds: EnumProperty(
        name="Settings", items=_KINDS, options={"ENUM_FLAG"}, default={kind for kind, _, _ in _KINDS}
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None and super().poll(context)

    def work(self, context: bpy.types.Context) -> None:
        bone = context.active_pose_bone if context.mode == "POSE" else None
        source = bone or context.object
        selected = context.selected_pose_bones if bone else context.selected_objects
        bulk_edit.copy_settings(source, [other for other in selected if other != source], self.kinds)


class RBSIM_OT_convert_rigid_bodies(Editing):
    """Make bodies and joints of the scene's own rigid bodies and constraints, and switch its Rigid Body World off"""

    bl_idname = "rbsim.convert_rigid_bodies"
    bl_label = "Convert Rigid Bodies"
    bl_options = {"UNDO"}  # noqa: RUF012

    def work(self, context: bpy.types.Context) -> list[str]:
        count, losses = convert(context)
        context.scene.rbsim.conversion_notes = "\n".join(losses)
        self.report({"INFO"}, f"Converted {count} rigid bodies")
        return losses

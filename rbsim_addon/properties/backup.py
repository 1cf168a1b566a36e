"""`rbsim.backup` of an object or a bone: what a bake replaced."""

import bpy
from bpy.props import BoolProperty, FloatVectorProperty, PointerProperty, StringProperty


class RBSIM_PG_backup(bpy.types.PropertyGroup):
    """What a bake replaced on an object or a bone.

    The channels have the object's own names, so that the user's curves can animate them instead.
    """

    is_baked: BoolProperty(name="Baked", options={"HIDDEN"})
    has_curves: BoolProperty(name="Has Baked Curves", options={"HIDDEN"})
    holds_scale: BoolProperty(name="Scale Was Replaced", options={"HIDDEN"})
    holds_parent_inverse: BoolProperty(name="Parent Inverse Was Replaced", options={"HIDDEN"})
    made_action: BoolProperty(name="Action Was Made by the Bake", options={"HIDDEN"})
    shared_action: PointerProperty(name="Action Shared Before the Bake", type=bpy.types.Action)

    rotation_mode: StringProperty(name="Unbaked Rotation Mode", default="XYZ")
    parent_inverse: FloatVectorProperty(name="Unbaked Parent Inverse", size=16, options={"HIDDEN"})
    location: FloatVectorProperty(name="Unbaked Location", subtype="TRANSLATION")
    rotation_euler: FloatVectorProperty(name="Unbaked Euler Rotation", subtype="EULER")
    rotation_quaternion: FloatVectorProperty(name="Unbaked Quaternion", size=4, subtype="QUATERNION")
    rotation_axis_angle: FloatVectorProperty(name="Unbaked Axis-Angle", size=4, subtype="AXISANGLE")
    scale: FloatVectorProperty(name="Unbaked Scale", subtype="XYZ")
    delta_location: FloatVectorProperty(name="Unbaked Delta Location", subtype="TRANSLATION")
    delta_rotation_euler: FloatVectorProperty(name="Unbaked Delta Euler Rotation", subtype="EULER")
    delta_rotation_quaternion: FloatVectorProperty(
        name="Unbaked Delta Quaternion", size=4, subtype="QUATERNION"
    )
    delta_scale: FloatVectorProperty(name="Unbaked Delta Scale", subtype="XYZ")

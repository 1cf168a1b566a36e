"""What rbsim keeps on an object or a bone by itself: `rbsim.backup`, `spare` and `size`."""

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, PointerProperty, StringProperty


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
    action_name: StringProperty(name="Name That the Bake Left", options={"HIDDEN"})
    was_protected: BoolProperty(name="Action Had a Fake User Before the Bake", options={"HIDDEN"})
    scene_name: StringProperty(name="Scene of the Bake", options={"HIDDEN"})
    silenced: StringProperty(name="Constraints That Are Switched Off", options={"HIDDEN"})
    holds_widths: BoolProperty(name="Bendy Bone Was Widened", options={"HIDDEN"})
    is_posed: BoolProperty(name="Keyed as Part of a Whole Figure", options={"HIDDEN"})
    history: StringProperty(name="Speeds and Breaks, to Bake On From", options={"HIDDEN"})

    # How the bake left the owner at its first frame, by which later edits are known.
    is_noted: BoolProperty(name="Noted", options={"HIDDEN"})
    is_reworked: BoolProperty(name="Baked Curves Were Reworked", options={"HIDDEN"})
    frame: FloatProperty(name="First Frame", options={"HIDDEN"})
    checksum: StringProperty(name="Checksum of the Curves", options={"HIDDEN"})
    left: FloatVectorProperty(name="Channels", size=30, options={"HIDDEN"})
    left_mode: StringProperty(name="Rotation Mode", options={"HIDDEN"})
    left_inverse: FloatVectorProperty(name="Parent Inverse", size=16, options={"HIDDEN"})
    parent_name: StringProperty(name="Parent", options={"HIDDEN"})
    landmarks: FloatVectorProperty(name="Landmarks", size=9, options={"HIDDEN"})
    landmark_child: StringProperty(name="Child with the Landmarks", options={"HIDDEN"})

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


class RBSIM_PG_spare(bpy.types.PropertyGroup):
    """The controls that are not in use: the user's own after Solve, or the solved ones once those are given back."""

    own: StringProperty(name="Channels That Hold the User's", options={"HIDDEN"})
    solved: StringProperty(name="Channels That Hold a Solution", options={"HIDDEN"})

    motor_effort: FloatProperty(name="Spare Motor Effort")
    motor_speed: FloatProperty(name="Spare Motor Speed")
    motor_angle: FloatProperty(name="Spare Motor Angle", subtype="ANGLE")
    motor_travel: FloatProperty(name="Spare Motor Travel")
    rotor_speed: FloatProperty(name="Spare Rotor Speed")
    rotor_collective: FloatProperty(name="Spare Collective")
    thruster_thrust: FloatProperty(name="Spare Thrust")
    rotor_cyclic: FloatVectorProperty(name="Spare Cyclic", size=2)


class RBSIM_PG_size(bpy.types.PropertyGroup):
    """How large an object was when its lengths were first set."""

    is_noted: BoolProperty(name="Noted", options={"HIDDEN"})
    had_parent: BoolProperty(name="Had a Parent", options={"HIDDEN"})
    mount: FloatVectorProperty(name="Scale of Its Parent", options={"HIDDEN"})
    world: FloatVectorProperty(name="Scale in the World", options={"HIDDEN"})
    part: StringProperty(name="Part That Was Measured", options={"HIDDEN"})
    measures: FloatVectorProperty(name="Measures", size=4, options={"HIDDEN"})

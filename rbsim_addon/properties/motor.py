"""`rbsim.motor`, `feedbacks` and `output` of an object or a bone, and an object's `attitude` and `wheels`."""

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, FloatVectorProperty

from ..blender.owners import Owner
from ..scene.posing import coordinate_name, on_new_target
from .fields import bone_name, flag, keyable, noting_size, number, pointer, switching_on
from .sensors import RBSIM_PG_reading

MODES = [
    ("EFFORT", "Effort", "Push with a set torque or force", 0),
    ("SPEED", "Speed", "Hold a speed, whatever the load", 1),
    ("POSITION", "Position", "Go to a joint value and hold it, as a servo does", 2),
]
DRIVES = [
    ("WHEELS", "Wheels", "Three or more wheels, with motors in Effort mode", 0),
    ("GYROS", "Gyros", "Three or more gimbals with motors in Speed mode, each with a spinning wheel", 1),
    ("THRUSTERS", "Thrusters", "Those of its thrusters that have Attitude Control ticked", 2),
]
FRAMES = [
    ("WORLD", "World", "Be turned as the target is", 0),
    ("ORBIT", "Orbit", "Take the world's X as ahead in the orbit, and its Z as away from the planet", 1),
]


def target_name(body: Owner) -> str:
    """The name of the setting that holds the motor's target.

    Each mode has a target of its own, so that keys never change their meaning.
    """
    mode: str = body.rbsim.motor.mode
    return coordinate_name(body) if mode == "POSITION" else mode.lower()


class RBSIM_PG_motor(bpy.types.PropertyGroup):
    enabled: flag("Motor", "Drive this body's hinge, slider or screw")
    mode: EnumProperty(name="Mode", description="What its target sets", items=MODES, options=set())
    effort: keyable("Motor Effort", "The torque in N·m, or for a slider the force in N")
    speed: keyable("Motor Speed", "The speed to hold, in rad/s, or m/s for a slider")
    angle: keyable("Motor Angle", "The joint value to go to", subtype="ANGLE", step=100, update=on_new_target)
    travel: keyable(
        "Motor Travel", "The joint value to go to, in metres", step=1, update=noting_size(on_new_target)
    )
    use_pose: flag(
        "Pose to Target",
        "Until it is baked, show the joint at its target on every frame. A bake then starts on the target",
        update=on_new_target,
    )
    use_max_effort: flag("Limit Effort", "Give the motor a greatest torque or force")
    max_effort: number(
        "Max Effort",
        "The most torque or force that it gives",
        10,
        min=0,
        update=switching_on("use_max_effort"),
    )
    use_max_speed: flag("Limit Speed", "Give the motor a top speed")
    max_speed: number(
        "Max Speed",
        "Near this speed it eases off, and past it it brakes",
        10,
        min=0,
        update=switching_on("use_max_speed"),
    )
    use_stiffness: flag("Set Stiffness", "Type this gain, instead of getting it from the inertia driven")
    stiffness: number(
        "Stiffness",
        "Effort for each unit of lag in position",
        100,
        min=0,
        update=switching_on("use_stiffness"),
    )
    use_damping: flag("Set Damping", "Type this gain, instead of having the motor critically damped")
    damping: number(
        "Damping", "Effort for each unit of lag in speed", 10, min=0, update=switching_on("use_damping")
    )


class RBSIM_PG_feedback(bpy.types.PropertyGroup):
    source: pointer("Source", "The body whose hinge, slider or screw is measured")
    source_bone: bone_name()
    position_gain: number(
        "Position Gain", "Added to the motor's target for each rad or m that the source lags"
    )
    speed_gain: number("Speed Gain", "Added to the motor's target for each rad/s or m/s that the source lags")
    angle: keyable("Feedback Angle", "The joint value that the source should have", subtype="ANGLE", step=100)
    travel: keyable("Feedback Travel", "The joint value that the source should have, in metres", step=1)


class RBSIM_PG_wheel(bpy.types.PropertyGroup):
    wheel: pointer("Wheel", "A body that is hinged on this one, with a motor: a wheel, or a gyro's gimbal")


class RBSIM_PG_attitude(bpy.types.PropertyGroup):
    enabled: flag("Attitude Control", "Turn this body like a target object, by wheels, gyros or thrusters")
    drive: EnumProperty(name="By", description="What turns it", items=DRIVES, options=set())
    frame: EnumProperty(name="Frame", description="What the target is turned in", items=FRAMES, options=set())
    target: pointer("Target", "The object whose orientation it follows, still or keyframed")
    response_time: number("Response Time (s)", "How fast a small error dies away", 0.25, min=1e-4, step=1)


class RBSIM_PG_output(bpy.types.PropertyGroup):
    """What the last bake measured. The bake keys these, and never reads them."""

    has_effort: BoolProperty(name="Effort Was Baked", options={"HIDDEN"})
    has_reactions: BoolProperty(name="Reactions Were Baked", options={"HIDDEN"})
    has_rotor: BoolProperty(name="Rotor Was Baked", options={"HIDDEN"})
    has_thruster: BoolProperty(name="Thruster Was Baked", options={"HIDDEN"})
    sensors: CollectionProperty(name="Baked Sensors", type=RBSIM_PG_reading)
    shaft_power: FloatProperty(name="Baked Shaft Power", description="What the rotor's motor gives, in W")
    propellant: FloatProperty(name="Baked Propellant", description="What is left in the tank, in kg")
    rotor_speed: FloatProperty(name="Baked Rotor Speed", description="In rad/s, whichever way it spins")
    thrust: FloatProperty(name="Baked Thrust", description="The push along its axis, in N")
    effort: FloatProperty(name="Baked Effort", description="The motor's torque in N·m, or force in N")
    joint_force: FloatVectorProperty(
        name="Baked Joint Force", description="From the parent, in N and in world axes", subtype="XYZ"
    )
    joint_torque: FloatVectorProperty(
        name="Baked Joint Torque",
        description="From the parent, about the anchor, in N·m and in world axes",
        subtype="XYZ",
    )

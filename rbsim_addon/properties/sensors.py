"""`rbsim.sensors` of an object or a bone, and what a bake keys for them."""

from typing import Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)

from .fields import bone_name, flag, number, point, pointer, switching_on, vector

# Each identifier is one of the engine's kinds, in capitals.
KINDS = [
    ("IMU", "IMU", "Angular velocity in rad/s and specific force in m/s², in its own axes", 0),
    (
        "FORCE_TORQUE",
        "Force and Torque",
        "What the body gets through its joint, in N and N·m and its own axes",
        1,
    ),
    ("CONTACT", "Contact", "The force of what touches the body, in N and world axes", 2),
    ("RANGE", "Range", "The distance in m to the nearest solid shape along its Z axis", 3),
    ("POSITION", "Position", "Where it is, in m", 4),
    ("ORIENTATION", "Orientation", "How it is turned, as a quaternion", 5),
    ("VELOCITY", "Velocity", "In m/s and world axes", 6),
    ("ANGULAR_VELOCITY", "Angular Velocity", "In rad/s and world axes", 7),
    ("GYRO", "Gyro", "Angular velocity, in rad/s and its own axes", 8),
    ("ACCELEROMETER", "Accelerometer", "Specific force, in m/s² and its own axes", 9),
    ("VELOCIMETER", "Velocimeter", "Velocity, in m/s and its own axes", 10),
    ("FORCE", "Force", "Through the body's joint, in N and its own axes", 11),
    ("TORQUE", "Torque", "Through the body's joint, in N·m and its own axes", 12),
    ("JOINT_POSITION", "Joint Value", "Of the body's hinge, slider or screw, in rad or m", 13),
    ("JOINT_SPEED", "Joint Speed", "Of the body's hinge, slider or screw, in rad/s or m/s", 14),
]
# The parts of each quantity that has other than three.
WIDTHS = {"orientation": 4, "range": 1, "joint_position": 1, "joint_speed": 1}
_PAIRS = ("IMU", "FORCE_TORQUE")


def _is_one_of(*kinds: str) -> Any:
    """A switch for the panel, which stores nothing."""
    return BoolProperty(
        name="Applies", options={"HIDDEN"}, get=lambda settings: cast(Any, settings).kind in kinds
    )


class RBSIM_PG_sensor(bpy.types.PropertyGroup):
    kind: EnumProperty(name="Kind", description="What it measures", items=KINDS, options=set())
    label: StringProperty(
        name="Name", description="Of its curves and columns; by default the body's and its kind's"
    )
    point: point("Point", "Where it sits")
    rotation: vector("Rotation", "Of its own axes, on the body's", subtype="EULER", step=100)
    use_other: flag("One Body Only", "Feel only the force of one other body")
    other: pointer("Other", "The body whose force it feels", update=switching_on("use_other"))
    other_bone: bone_name()
    max_range: number("Furthest (m)", "What it reads when it meets nothing nearer", 100, min=1e-6)
    noise: number("Noise", "The standard deviation of each reading, in its own unit", min=0, step=1)
    second_noise: number("Second Noise", "That of an IMU's specific force, or of the torque", min=0, step=1)
    seed: IntProperty(
        name="Seed", description="The same seed and name give the same noise", min=0, options=set()
    )
    is_pair: _is_one_of(*_PAIRS)
    is_contact: _is_one_of("CONTACT")
    is_range: _is_one_of("RANGE")


def _baked(quantity: str, name: str, description: str) -> Any:
    if (width := WIDTHS.get(quantity, 3)) == 1:
        return FloatProperty(name=name, description=description)
    return FloatVectorProperty(
        name=name, description=description, size=width, subtype="XYZ" if width == 3 else "QUATERNION"
    )


class RBSIM_PG_reading(bpy.types.PropertyGroup):
    """What one sensor read, in the fields of its quantities."""


RBSIM_PG_reading.__annotations__.update(
    {kind.lower(): _baked(kind.lower(), name, tip) for kind, name, tip, _ in KINDS if kind not in _PAIRS}
)

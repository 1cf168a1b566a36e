"""`rbsim.drives`, `tendons`, `shared_joints` and `fluids` of an object or a bone."""

from typing import Any

import bpy
from bpy.props import StringProperty

from .fields import bone_name, flag, keyable, number, point, pointer, switching_on, vector

_LENGTH = "its length, which is the sum of its joints' values, each times its ratio"


def _label(description: str, default: str = "") -> Any:
    return StringProperty(name="Name", description=description, default=default, options=set())


def _ends(field: str, name: str, description: str) -> Any:
    return vector(name, description, (-1, 1), size=2, subtype="NONE", update=switching_on(f"use_{field}"))


class RBSIM_PG_drive(bpy.types.PropertyGroup):
    label: _label("That of its control. Shared joints go by it", "Drive")
    control: keyable("Control", "What the drive is told, in its own units")
    pushes: flag(
        "Pushes the Body", "It pushes this body from outside, as a thruster does, and acts on no joint"
    )
    ratio: number("Ratio", "The share of its effort that this body's joint gets", 1, precision=4)
    point: point("Point", "Where it pushes")
    force: vector("Force", "For each unit of effort, in this body's own axes")
    torque: vector(
        "Torque", "For each unit of effort, in this body's own axes. On a ball joint, its three ratios"
    )
    gain: number("Gain", "Effort for each unit of control", 1, precision=4)
    gain_slopes: vector(
        "Gain Slopes",
        "What each unit of length, and of its rate, adds to the gain",
        (0, 0),
        size=2,
        subtype="NONE",
    )
    bias: number("Bias", "An effort that is always there")
    stiffness: number("Stiffness", f"Effort against each unit of {_LENGTH}")
    damping: number("Damping", "Effort against each unit of that length's rate")
    use_control_range: flag("Limit Control", "Clip the control to a range")
    control_range: _ends("control_range", "Control Range", "The least and the most control that count")
    use_effort_range: flag("Limit Effort", "Clip the effort to a range")
    effort_range: _ends("effort_range", "Effort Range", "The least and the most effort")
    lag: number("Lag (s)", "The time in which its activation follows the control", min=0)
    integrates: flag("Integrates", "Its activation is the integral of the control")
    activation: number("Start Activation", "What the gain acts on at the first frame")
    use_activation_range: flag("Limit Activation", "Clip the activation to a range")
    activation_range: _ends("activation_range", "Activation Range", "The least and the most activation")


class RBSIM_PG_tendon(bpy.types.PropertyGroup):
    label: _label("Shared joints go by it", "Tendon")
    ratio: number("Ratio", "Its length for each rad or m of this body's joint", 1, precision=4)
    stiffness: number("Stiffness", f"Effort for each unit of stretch in {_LENGTH}", min=0)
    damping: number("Damping", "Effort for each unit of that length's rate", min=0)
    use_rest: flag("Set Rest", "Type its relaxed lengths, instead of having it relaxed in the start pose")
    rest: _ends("rest", "Rest", "The shortest and the longest length at which it is relaxed")
    use_limits: flag("Limit Length", "Stop it at two lengths")
    limits: _ends("limits", "Limits", "Its shortest and its longest length. If they are equal, it keeps that")


class RBSIM_PG_shared_joint(bpy.types.PropertyGroup):
    label: _label("That of the drive or the tendon of this body that acts on the other's joint too")
    other: pointer("Other", "A body on a hinge, slider or screw")
    other_bone: bone_name()
    ratio: number(
        "Ratio", "The length of the drive or the tendon for each rad or m of that joint", 1, precision=4
    )


class RBSIM_PG_fluid(bpy.types.PropertyGroup):
    density: number("Density (kg/m³)", "The fluid's. Air has 1.2, and water 1000", 1.2, min=0)
    viscosity: number("Viscosity (Pa·s)", "The fluid's. Water has 0.001", min=0, precision=6)

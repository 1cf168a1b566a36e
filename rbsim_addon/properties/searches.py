"""`rbsim.goals` of an object or a bone, `object.rbsim.fit`, and `scene.rbsim.solve` and `fit`."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    CollectionProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .fields import as_angle, flag, number, point, pointer, switching_on

_JOINT_VALUE = ("Joint Value", "What its hinge, slider or screw should read")


class RBSIM_PG_goal(bpy.types.PropertyGroup):
    target: pointer("Target", "The object that marks where the body should be, and how it should be turned")
    frame: number("Frame", "When the body should be there", 49, precision=1, step=100)
    use_position: flag("Position", "Be where the target is", True)
    axes: BoolVectorProperty(
        name="Axes",
        description="The world's axes along which the position counts",
        default=(True, True, True),
        subtype="XYZ",
        options=set(),
    )
    use_point: flag("Off Origin", "Bring another point of the body than its origin to the target")
    point: point("Point", "What should meet the target", update=switching_on("use_point"))
    use_orientation: flag("Orientation", "Be turned as the target is")
    use_joint_value: flag("Set Joint Value", "Bring the joint to a value. Whole turns count")
    joint_value: number(*_JOINT_VALUE, update=switching_on("use_joint_value"))
    joint_angle: as_angle("joint_value", *_JOINT_VALUE)
    use_rest: flag("At Rest", "Stand still in all that is ticked; with nothing else ticked, in every way")
    use_weight: flag("Wish", "Come near, as far as the effort is worth it, instead of having to get there")
    weight: number(
        "Weight",
        "A miss costs its square times half of this",
        100,
        min=1e-6,
        update=switching_on("use_weight"),
    )


class RBSIM_PG_line(bpy.types.PropertyGroup):
    text: StringProperty(name="Text")
    is_warning: flag("Warning", "Whether it is one")


def fitted_flag(name: str, what: str) -> Any:
    return flag(name, f"Let Fit find {what}. The present value is the first guess")


class RBSIM_PG_fit(bpy.types.PropertyGroup):
    """What Fit observes of a body, and which of its values it finds.

    From `mass` on, each field is named after one of the engine's parameters. Features add more.
    """

    use_position: flag("Position", "The observed object's origin shows where this body's origin was")
    use_orientation: flag("Orientation", "The observed object shows how this body was turned")
    source: pointer(
        "Observed", "A keyframed or tracked object. If empty, this body's own keys are the record"
    )

    mass: fitted_flag("Mass", "its mass")
    center_of_mass: fitted_flag("Centre of Mass", "where it balances")
    inertia: fitted_flag("Inertia", "its moments and products of inertia")
    friction: fitted_flag("Friction", "the friction of its surface")
    restitution: fitted_flag("Restitution", "how well it bounces")
    rolling_friction: fitted_flag("Rolling Friction", "what slows its rolling")
    spinning_friction: fitted_flag("Spinning Friction", "what slows its turning on the spot")
    damping: fitted_flag("Damping", "the damping of its joint, or else of its one spring")
    stiffness: fitted_flag("Stiffness", "the stiffness of its joint, or else of its one spring")
    joint_friction: fitted_flag("Dry Friction", "the dry friction of its joint")
    speed: fitted_flag("Start Speed", "how fast its joint starts")
    velocity: fitted_flag("Start Velocity", "how fast it starts")
    angular_velocity: fitted_flag("Start Spin", "how fast it starts to turn")


class RBSIM_PG_outcome(bpy.types.PropertyGroup):
    """What the last Solve or Fit found."""

    converged: flag("Converged", "Whether the goals were reached, or the record explained")
    miss: number(
        "Miss", "Solve's largest miss of a goal, or Fit's root mean square miss, in metres or radians"
    )
    lines: CollectionProperty(type=RBSIM_PG_line)


class RBSIM_PG_solve(bpy.types.PropertyGroup):
    frames_per_key: IntProperty(
        name="Frames per Key",
        description="How long Solve holds each value of a motor or a rotor. More frames give fewer keys to edit",
        default=1,
        min=1,
        soft_max=12,
        options=set(),
    )
    avoid: PointerProperty(
        name="Avoid",
        description="A collection of bodies that Solve must keep clear of",
        type=bpy.types.Collection,
    )
    gives_back: BoolProperty(name="Clear Bake Brings Back the Keys That Solve Replaced", options={"HIDDEN"})
    result: PointerProperty(name="Last Solve", type=RBSIM_PG_outcome)


class RBSIM_PG_scene_fit(bpy.types.PropertyGroup):
    result: PointerProperty(name="Last Fit", type=RBSIM_PG_outcome)


CLASSES = (RBSIM_PG_line, RBSIM_PG_fit, RBSIM_PG_outcome, RBSIM_PG_solve, RBSIM_PG_scene_fit)

"""`rbsim.springs`, `loops`, `couplings` and `exclusions` of an object or a bone."""

import bpy
from bpy.props import EnumProperty

from .breaking import break_fields
from .fields import bone_name, flag, number, point, pointer, switching_on, vector

# Each identifier is the name of an engine class, in capitals.
LOOP_JOINTS = [
    ("SPHERICAL", "Ball", "The two share a point", 0),
    ("REVOLUTE", "Hinge", "The two share an axis, and turn about it", 1),
    ("FIXED", "Weld", "The two move as one", 2),
    ("DISTANCE", "Distance", "A rod with a ball at each end keeps two points apart", 3),
    ("PRISMATIC", "Slider", "One slides along an axis of the other", 4),
    ("PLANAR", "Planar", "One slides and turns in a plane of the other", 5),
]
_FAR_END = "on the other object, or in the world if there is none"


def _follow_other(settings: bpy.types.PropertyGroup, _: bpy.types.Context) -> None:
    """Set `use_other` to whether an object is chosen.

    Deleting an object calls no update, so that can be told from clearing the field.
    """
    settings.use_other = settings.other is not None  # type: ignore[attr-defined]


class _ToOther:
    use_other: flag("To an Object", "The far end is on an object. Untick this to fasten it to the world")
    other: pointer(
        "Other", "A body, or any still or animated object; the world if empty", update=_follow_other
    )
    other_bone: bone_name()


class RBSIM_PG_spring(_ToOther, bpy.types.PropertyGroup):
    point: point("Point", "The end on this body")
    other_point: point("Far Point", f"The end {_FAR_END}")
    stiffness: number("Stiffness (N/m)", "Force for each metre of stretch", 100, min=0)
    damping: number("Damping (N·s/m)", "Force for each m/s of stretching", min=0)
    use_length: flag("Set Length", "Type its relaxed length, instead of having it relaxed in the start pose")
    length: number("Length (m)", "At which it is relaxed", 1, min=0, update=switching_on("use_length"))


class RBSIM_PG_loop(_ToOther, bpy.types.PropertyGroup):
    joint: EnumProperty(name="Joint", description="How the two are held", items=LOOP_JOINTS, options=set())
    axis: vector("Axis", "Direction of the joint, in this object's own axes, without scale", (0, 0, 1))
    anchor: point("Anchor", "Where the joint is on this body")
    use_other_anchor: flag(
        "Pull Together",
        "First move the mechanism until the anchor meets a far anchor, instead of holding it as it stands",
    )
    other_anchor: point("Far Anchor", f"The point {_FAR_END}", update=switching_on("use_other_anchor"))
    use_length: flag("Set Length", "Type the distance, instead of keeping that of the start pose")
    length: number("Length (m)", "The distance that is kept", 1, min=0, update=switching_on("use_length"))
    slack: flag("Goes Slack", "It is a rope, which only pulls, instead of a rod")


RBSIM_PG_loop.__annotations__.update(break_fields())


class RBSIM_PG_exclusion(bpy.types.PropertyGroup):
    other: pointer("Other", "The body that this one passes through")
    other_bone: bone_name()


class RBSIM_PG_coupling(bpy.types.PropertyGroup):
    other: pointer("Other", "The body whose hinge, slider or screw this one is geared to")
    other_bone: bone_name()
    ratio: number(
        "Ratio",
        "This joint moves so many times as far as the other, in rad or m. Meshing gears have a negative ratio; "
        "a rack has its pinion's radius",
        -1,
        precision=4,
    )

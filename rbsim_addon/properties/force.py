"""`rbsim.forces` of an object or a bone."""

import bpy
from bpy.props import EnumProperty

from .fields import flag, number, point, switching_on, vector


class RBSIM_PG_force(bpy.types.PropertyGroup):
    force: vector("Force (N)", "A steady force, in newtons")
    torque: vector("Torque (N·m)", "A steady torque, in newton metres")
    frame: EnumProperty(
        name="Axes",
        description="The axes that the force and the torque are given in",
        items=[
            ("WORLD", "World", "They keep their direction in space", 0),
            ("BODY", "Body", "They turn with the body, as a thruster does", 1),
        ],
        options=set(),
    )
    use_point: flag("Off Centre", "Apply the force at a point other than the centre of mass")
    point: point("Point", "Where the force acts", update=switching_on("use_point"))
    start: number("Start (s)", "When it begins, in seconds after the scene's first frame", soft_min=0)
    use_end: flag("Ends", "Stop at a set time, instead of acting to the last frame")
    end: number(
        "End (s)",
        "When it stops, in seconds after the scene's first frame",
        1,
        update=switching_on("use_end"),
    )

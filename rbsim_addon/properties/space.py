"""`object.rbsim.thruster` and `planet`."""

import bpy
from bpy.props import EnumProperty

from .fields import flag, keyable, number, pointer, switching_on
from .flight import AXES


class RBSIM_PG_thruster(bpy.types.PropertyGroup):
    enabled: flag("Thruster", "Push the body from this object's origin, as a rocket engine does")
    axis: EnumProperty(
        name="Axis",
        description="The object's own axis that it pushes the body along. The exhaust goes the other way",
        items=AXES,
        default="Z",
        options=set(),
    )
    thrust: keyable("Thruster Thrust", "What is asked of it, in N", min=0, step=100)
    max_thrust: number("Max Thrust (N)", "The most that it gives", 100, min=1e-9, step=100)
    steers: flag("Attitude Control", "Let the body's attitude controller fire it")
    use_propellant: flag(
        "Burn Propellant", "Make the body heavier by its propellant, and stop when that is gone"
    )
    propellant: number(
        "Propellant (kg)", "On top of the body's mass", 1, min=0, update=switching_on("use_propellant")
    )
    specific_impulse: number(
        "Specific Impulse (s)",
        "For how long a kilogram gives a kilogram's weight of thrust",
        300,
        min=1e-3,
        step=100,
    )
    tank: pointer(
        "Tank",
        "The propellant fills this mesh, or lies at this Empty. Without one it is at the body's centre of mass",
    )
    feed: pointer(
        "Fed By",
        "Another thruster, whose propellant it shares",
        poll=lambda own, obj: obj.rbsim.thruster.enabled and obj != own.id_data,
    )


class RBSIM_PG_planet(bpy.types.PropertyGroup):
    enabled: flag("Planet", "Pull every body towards this one's origin, in place of the scene's gravity")
    mu: number("GM (m³/s²)", "The gravitational constant times its mass", 3.986004418e14, min=1e-30)
    radius: number("Radius (m)", "That of its equator", 6378137, min=0, precision=1)
    j2: number("J2", "Its oblateness about its Z axis; zero for a ball", 1.08263e-3, precision=6, step=0.001)

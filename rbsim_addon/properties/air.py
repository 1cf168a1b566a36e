"""`rbsim.drags` of an object or a bone, and `scene.rbsim.wind`."""

from typing import Any

import bpy
from bpy.props import IntProperty

from .fields import flag, number, point, switching_on, vector

_LINEAR = ("Linear (N·s/m)", "Force for each m/s through the air")
_QUADRATIC = (
    "Quadratic (kg/m)",
    "Force for each (m/s)²: half the air's density (1.2 kg/m³) times the drag coefficient times the area",
)
_ANGULAR = ("Angular (N·m·s)", "Torque for each rad/s of spin")


def _by_axis(name: str, description: str) -> Any:
    return vector(
        name, f"{description}, on each of the object's axes", min=0, update=switching_on("use_axes")
    )


class RBSIM_PG_drag(bpy.types.PropertyGroup):
    linear: number(*_LINEAR, min=0)
    quadratic: number(*_QUADRATIC, min=0)
    angular: number(*_ANGULAR, min=0)
    use_hull: flag(
        "From Shapes", "Get the drag from the area that the body's shapes show along each of its axes"
    )
    hull_coefficient: number(
        "Drag Coefficient", "About 1 for a box, 0.5 for a ball and 0.2 for a sleek hull", 0.5, min=1e-6
    )
    use_axes: flag("By Axis", "Give each of the object's axes its own drag, as a plate or a fin has")
    linear_axes: _by_axis(*_LINEAR)
    quadratic_axes: _by_axis(*_QUADRATIC)
    angular_axes: _by_axis(*_ANGULAR)
    use_point: flag("Off Centre", "Apply the drag at a point other than the centre of mass")
    point: point("Point", "Where the drag acts", update=switching_on("use_point"))


class RBSIM_PG_fin(bpy.types.PropertyGroup):
    point: point("Point", "Where the air pushes it")
    normal: vector("Normal", "Across the fin, in the object's own axes", (0, 1, 0))
    area: number("Area (m²)", "Of one side", 0.1, min=1e-9, step=1)
    lift_slope: number("Lift Slope", "Its lift coefficient for each radian of attack", 3, min=1e-3)
    air_density: number("Air Density (kg/m³)", "1.225 at sea level", 1.225, min=1e-9, step=1)


class RBSIM_PG_wind(bpy.types.PropertyGroup):
    velocity: vector("Velocity (m/s)", "The mean velocity of the air, in world axes")
    gusts: number("Gusts (m/s)", "Root mean square of a smooth random velocity along each axis", min=0)
    gust_time: number("Gust Time (s)", "How long a typical gust lasts", 2, min=1e-3)
    seed: IntProperty(name="Seed", description="The same seed gives the same gusts", min=0, options=set())

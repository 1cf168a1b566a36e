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
    use_axes: flag("By Axis", "Give each of the object's axes its own drag, as a plate or a fin has")
    linear_axes: _by_axis(*_LINEAR)
    quadratic_axes: _by_axis(*_QUADRATIC)
    angular_axes: _by_axis(*_ANGULAR)
    use_point: flag("Off Centre", "Apply the drag at a point other than the centre of mass")
    point: point("Point", "Where the drag acts", update=switching_on("use_point"))


class RBSIM_PG_wind(bpy.types.PropertyGroup):
    velocity: vector("Velocity (m/s)", "The mean velocity of the air, in world axes")
    gusts: number("Gusts (m/s)", "Root mean square of a smooth random velocity along each axis", min=0)
    gust_time: number("Gust Time (s)", "How long a typical gust lasts", 2, min=1e-3)
    seed: IntProperty(name="Seed", description="The same seed gives the same gusts", min=0, options=set())

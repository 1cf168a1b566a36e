"""Ready-made scenes. Each is a function that returns a Spec, with colours and a duration.

Their parameters are keywords annotated with a `Parameter`, from which Blender and the command line build
their options. `ALL` has them by name, and `GROUPS` has their names under the headings of the menu.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from ..model.model import Spec
from .aiming import basket_shot, box_to_goal, quadcopter_flip, swing_up, wheel_slew
from .colliding import box_stack, dominoes, newtons_cradle, quadcopter_landing, spinning_top, tippe_top
from .controlled import cart_pole, reaction_wheels
from .flying import helicopter, hexacopter, octocopter, quadcopter, slung_load
from .helicopters import autorotation, helicopter_trip
from .mechanisms import box_on_rail, four_bar, hinged_door, slider_crank, sliding_door
from .parameters import Parameter, parameters
from .shots import falling_tower, vortex_pour, wrecking_ball
from .spacecraft import cubesat, gyro_slew, rocket_landing
from .spinning import gyroscope, heavy_top, t_handle
from .swinging import pendulum

_BY_GROUP: dict[str, tuple[Callable[..., Spec], ...]] = {
    "Spinning and Swinging": (gyroscope, t_handle, pendulum, heavy_top, spinning_top, tippe_top),
    "Collisions": (newtons_cradle, dominoes, box_stack, wrecking_ball, falling_tower, vortex_pour),
    "Machines": (cart_pole, box_on_rail, hinged_door, sliding_door, four_bar, slider_crank),
    "Flight": (
        quadcopter,
        quadcopter_landing,
        hexacopter,
        octocopter,
        helicopter,
        helicopter_trip,
        autorotation,
        slung_load,
    ),
    "Space": (reaction_wheels, gyro_slew, cubesat),
    "Solve": (box_to_goal, swing_up, wheel_slew, quadcopter_flip, basket_shot, rocket_landing),
}
ALL: Mapping[str, Callable[..., Spec]] = MappingProxyType(
    {preset.__name__: preset for presets in _BY_GROUP.values() for preset in presets}
)
GROUPS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {group: tuple(preset.__name__ for preset in presets) for group, presets in _BY_GROUP.items()}
)

__all__ = [
    "ALL",
    "GROUPS",
    "Parameter",
    "autorotation",
    "basket_shot",
    "box_on_rail",
    "box_stack",
    "box_to_goal",
    "cart_pole",
    "cubesat",
    "dominoes",
    "falling_tower",
    "four_bar",
    "gyro_slew",
    "gyroscope",
    "heavy_top",
    "helicopter",
    "helicopter_trip",
    "hexacopter",
    "hinged_door",
    "newtons_cradle",
    "octocopter",
    "parameters",
    "pendulum",
    "quadcopter",
    "quadcopter_flip",
    "quadcopter_landing",
    "reaction_wheels",
    "rocket_landing",
    "slider_crank",
    "sliding_door",
    "slung_load",
    "spinning_top",
    "swing_up",
    "t_handle",
    "tippe_top",
    "vortex_pour",
    "wheel_slew",
    "wrecking_ball",
]

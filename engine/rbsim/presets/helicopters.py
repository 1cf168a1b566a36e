"""A two-seat helicopter, at its real size."""

import math
from typing import Annotated

import numpy as np

from ..geometry.frames import turn_about
from ..model.model import Spec
from ..spec.checks import Vector
from ..spec.joints import Free
from ..spec.shapes import Box, Capsule, Cylinder, Shape, Sphere
from ..spec.tracks import Track
from .flying import blades
from .parameters import Parameter, checked
from .parts import BRASS, RED, SLATE, STEEL, TEAL, WHITE, Y, add_ground, cone, rod

# From its origin down to the bottom of its skids.
SKID_DEPTH = 1.15
_Mass = Annotated[float, Parameter("Mass of the craft", "kg", 450, 700)]


def add_two_seater(
    spec: Spec, mass: float, position: Vector, speed: float = 0.0, fails_at: float | None = None
) -> str:
    """Its nose is along x, and its rotor is 7.7 m across."""
    along_x = turn_about(Y, math.pi / 2)
    shapes: list[Shape] = [
        Capsule(0.7, 1.1, position=(0.35, 0, 0), orientation=along_x, color=RED, name="Cabin"),
        Sphere(0.62, position=(1.06, 0, 0.12), color=SLATE, decorative=True, name="Window"),
        rod((-0.6, 0, 0.35), (-4.6, 0, 0.5), 0.11, color=RED, name="Boom"),
        Box((0.35, 0.03, 1.2), position=(-4.5, 0, 0.6), color=WHITE, decorative=True, name="Fin"),
        Box((0.25, 0.8, 0.03), position=(-3.7, 0, 0.47), color=WHITE, decorative=True, name="Tailplane"),
        cone(0.3, 0.07, 0.5, 1.5, color=RED, decorative=True, name="Mast"),
    ]
    for y in (-0.95, 0.95):
        skid = (0.2, y, 0.05 - SKID_DEPTH)
        shapes.append(Capsule(0.05, 2.6, position=skid, orientation=along_x, color=STEEL, name="Skid"))
        shapes += [
            rod((x, 0.4 * y, -0.5), (x, y, skid[2]), 0.035, color=STEEL, decorative=True, name="Strut")
            for x in (-0.4, 0.9)
        ]
    craft = spec.add_body(
        "Helicopter",
        position=position,
        joint=Free(velocity=(speed, 0, 0)),
        shapes=shapes,
        mass=mass,
        center_of_mass=(0.03, 0, 0),
        inertia=mass * np.array([0.35, 1.3, 1.1]),
        friction=0.3,
    )
    spec.add_helicopter_rotor(
        craft,
        position=(0, 0, 1.55),
        radius=3.84,
        speed=53,
        solidity=0.03,
        collective_limits=(-0.05, 0.3),
        lag=0.06,
        inertia=130,
        fails_at=fails_at,
        name="Main rotor",
        shapes=blades(2, 3.84, 0.18, 1, SLATE),
    )
    spec.add_helicopter_rotor(
        craft,
        position=(-4.6, 0.2, 0.5),
        axis=(0, -1, 0),
        radius=0.54,
        speed=350,
        solidity=0.12,
        collective_limits=(-0.2, 0.4),
        max_cyclic=0,
        name="Tail rotor",
        shapes=blades(2, 0.54, 0.1, 1, BRASS),
    )
    spec.add_drag(craft, quadratic=(0.45, 1.5, 1.2))
    spec.add_fin(craft, area=0.4, position=(-4.5, 0, 0.6), normal=Y)
    spec.add_fin(craft, area=0.15, position=(-3.7, 0, 0.47))
    return craft


def _eased(times: np.ndarray, start: float, end: float) -> np.ndarray:
    share = ((times - start) / (end - start)).clip(0, 1)
    return np.asarray(share**3 * (10 - 15 * share + 6 * share**2))


@checked
def helicopter_trip(
    *,
    speed: Annotated[float, Parameter("At which it cruises", "m/s", 10, 45)] = 30.0,
    wind: Annotated[float, Parameter("Speed of the gusty wind", "m/s", 0, 8)] = 3.0,
    mass: _Mass = 600.0,
) -> Spec:
    """A full-size helicopter takes off, cruises through a banked turn, and lands on a pad."""
    run_up, turn = 8 + 0.4 * speed, 6 + 0.25 * speed
    times = np.arange(0, round(2 * run_up + turn + 11) + 0.005, 0.01)
    end = times[-1]
    pace = speed * (_eased(times, 3, 3 + run_up) - _eased(times, end - 6 - run_up, end - 6))
    heading = math.pi / 2 * _eased(times, run_up - 2, run_up + turn + 7)
    across = (pace * [np.cos(heading), np.sin(heading)]).cumsum(axis=1).T * 0.01
    up = 2.5 * (_eased(times, 0, 4) - _eased(times, end - 6, end)) - 0.15 * _eased(times, end - 6, end)
    up += speed * (_eased(times, 3, 6 + run_up) - _eased(times, end - 9 - run_up, end - 6))
    spec = Spec(name="Helicopter trip", duration=end + 3)
    pads = [
        Cylinder(6, 0.1, position=(*place, 0.05), color=color, name="Pad")
        for place, color in ((across[0], SLATE), (across[-1], TEAL))
    ]
    add_ground(spec, *pads)
    craft = add_two_seater(spec, mass, (0, 0, 0.1 + SKID_DEPTH))
    course = np.c_[times, across, 0.1 + SKID_DEPTH + up, heading][::100]
    spec.add_flight_controller(craft, waypoints=course[[*range(0, len(course) - 1, 2), -1]], coordinated=True)
    spec.set_wind((-0.6 * wind, -0.8 * wind, 0), gusts=0.15 * wind)
    return spec


@checked
def autorotation(
    *,
    height: Annotated[float, Parameter("At which its engine fails", "m", 60, 400)] = 90.0,
    speed: Annotated[float, Parameter("At which it cruises until then", "m/s", 20, 40)] = 30.0,
    mass: _Mass = 600.0,
) -> Spec:
    """A helicopter's engine fails. It glides down on its windmilling rotor, flares, and lands."""
    spec = Spec(name="Autorotation", duration=round(15 + height / 6))
    add_ground(spec)
    craft = add_two_seater(spec, mass, (0, 0, height), speed, fails_at=3.0)
    far = spec.duration or 0
    spec.add_flight_controller(
        craft, target=Track([0, far], [(0, 0, height), (speed * far, 0, height)], "linear")
    )
    return spec

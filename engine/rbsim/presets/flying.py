"""Aircraft."""

import math
from typing import Annotated

import numpy as np

from ..geometry.frames import Frame, turn_about
from ..model.model import Spec
from ..spec.checks import Vector
from ..spec.joints import Spherical
from ..spec.shapes import Box, Capsule, Cylinder, Shape, Sphere
from ..spec.tracks import Track
from .parameters import Parameter, checked
from .parts import BLUE, BRASS, RED, SLATE, STEEL, TEAL, WHITE, WOOD, X, Y, Z, rod

LEG_HEIGHT = 0.07


def blades(count: int, radius: float, chord: float, spin: int, color: Vector) -> list[Shape]:
    shapes: list[Shape] = [Cylinder(0.45 * chord, 0.6 * chord, color=STEEL, name="Hub")]
    for angle in np.arange(count) * math.tau / count:
        along = np.array([math.cos(angle), math.sin(angle), 0])
        turn = Frame.of(turn_about(Z, angle)).then(Frame.of(turn_about(X, 0.15 * spin))).quaternion
        for start, end, tint in ((0, 0.85, color), (0.85, 1, WHITE)):
            size, middle = ((end - start) * radius, chord, 0.1 * chord), along * (start + end) / 2 * radius
            shapes.append(Box(size, position=middle, orientation=turn, color=tint, name="Blade"))
    return shapes


def add_multicopter(
    spec: Spec,
    name: str,
    rotors: int,
    mass: float,
    position: Vector,
    color: Vector,
    lift: float = 2.5,
    first_fails_at: float | None = None,
) -> str:
    """A craft half a metre across, nose along x, whose rotors can lift `lift` times its weight."""
    arm, top_speed = 0.225, 1000.0
    shapes: list[Shape] = [
        Box((0.17, 0.11, 0.05), color=color, name="Hull"),
        Sphere(0.022, position=(0.085, 0, 0), color=RED, decorative=True, name="Nose"),
    ]
    places = [
        arm * np.array([math.cos(angle), math.sin(angle), 0])
        for angle in (np.arange(rotors) + 0.5) * math.tau / rotors
    ]
    for place in places:
        foot = 0.7 * place - (0, 0, LEG_HEIGHT - 0.008)
        shapes += [
            rod(0.2 * place, place, 0.008, color=SLATE, name="Arm"),
            Cylinder(0.02, 0.035, position=place, color=STEEL, name="Motor"),
            rod(0.6 * place, foot, 0.004, color=SLATE, decorative=True, name="Leg"),
            Sphere(0.008, position=foot, color=SLATE, name="Foot"),
        ]
    craft = spec.add_body(name, position=position, shapes=shapes, mass=mass)
    thrust_coefficient = lift * mass * 9.81 / (rotors * top_speed**2)
    radius = min(0.12, 0.9 * arm * math.sin(math.pi / rotors))
    for index, place in enumerate(places):
        spin = (-1) ** index
        spec.add_rotor(
            craft,
            position=place + np.array([0, 0, 0.025]),
            spin=spin,
            thrust_coefficient=thrust_coefficient,
            torque_coefficient=0.025 * thrust_coefficient,
            max_speed=top_speed,
            lag=0.03,
            inertia=5 * thrust_coefficient,
            radius=radius,
            fails_at=None if index else first_fails_at,
            name=f"Rotor {index + 1}",
            shapes=blades(2, radius, 0.02, spin, RED if place[0] > 0.01 else SLATE),
        )
    spec.add_hull(craft, drag_coefficient=1.0)
    return craft


def _course(size: float, height: float, pace: float) -> list[tuple[float, ...]]:
    """Once round a square, climbing on the far side and facing the way it goes."""
    half, quarter = size / 2, math.pi / 2
    return [
        (0.0, -half, -half, height, 0.0),
        (2.4 * pace, half, -half, height, 0.5 * quarter),
        (4.2 * pace, half, half, height + 0.35 * size, 1.5 * quarter),
        (6.0 * pace, -half, half, height + 0.35 * size, 2.5 * quarter),
        (8.6 * pace, -half, -half, height, 4 * quarter),
    ]


_Size = Annotated[float, Parameter("Length of a side of the course", "m", 0.5, 20)]
_Mass = Annotated[float, Parameter("Mass of the craft", "kg", 0.05, 10)]


@checked
def quadcopter(*, size: _Size = 2.0, mass: _Mass = 0.468) -> Spec:
    """A quadcopter banks round a course of timed waypoints."""
    pace = math.sqrt(max(size, 2) / 2)
    spec, course = Spec(name="Quadcopter", duration=10 * pace), _course(size, 0.6, pace)
    spec.add_flight_controller(
        add_multicopter(spec, "Quadcopter", 4, mass, course[0][1:4], BLUE), waypoints=course
    )
    return spec


@checked
def hexacopter(
    *,
    wind: Annotated[float, Parameter("Speed of the gusty wind", "m/s", 0, 8)] = 2.0,
    nudge: Annotated[float, Parameter("Speed that a shove gives it, after 7 seconds", "m/s", 0, 3)] = 1.5,
    mass: _Mass = 1.2,
) -> Spec:
    """A hexacopter follows a moving target through gusts, and recovers from a shove."""
    spec = Spec(name="Hexacopter", duration=10)
    craft = add_multicopter(spec, "Hexacopter", 6, mass, (-1, 0, 0.6), TEAL)
    places = [(-1, 0, 0.6), (1, 0.4, 1.2), (0, -0.3, 0.8)]
    spec.add_flight_controller(craft, target=Track([0.5, 3.0, 5.5], places, "monotone"))
    spec.set_wind((0, wind, 0), gusts=0.3 * wind)
    spec.add_force(craft, (-mass * nudge / 0.1, 0, 0), point=(0, 0, 0.04), start=7.0, end=7.1)
    return spec


@checked
def octocopter(
    *,
    failure: Annotated[float, Parameter("When its first rotor stops", "s", 0, 8)] = 3.0,
    mass: _Mass = 1.0,
) -> Spec:
    """An octocopter loses a rotor, and flies the rest of its course on seven."""
    spec, course = Spec(name="Octocopter", duration=10), _course(2.0, 0.6, 1.0)
    craft = add_multicopter(spec, "Octocopter", 8, mass, course[0][1:4], BRASS, first_fails_at=failure)
    spec.add_flight_controller(craft, waypoints=course)
    return spec


@checked
def slung_load(
    *,
    load: Annotated[float, Parameter("Mass of the load", "kg", 0.01, 1.5)] = 0.4,
    length: Annotated[float, Parameter("Length of the line", "m", 0.2, 3)] = 0.6,
) -> Spec:
    """A quadcopter carries a swinging crate there and back."""
    spec, height = Spec(name="Slung load", duration=10), length + 0.4
    craft = add_multicopter(spec, "Quadcopter", 4, 1.0, (-1, 0, height), BLUE, lift=2.5 * (1 + load))
    crate = spec.add_body(
        "Load",
        craft,
        position=(0, 0, -0.025),
        joint=Spherical(),
        shapes=[
            Box((0.13, 0.13, 0.13), position=(0, 0, -length), color=WOOD, name="Crate"),
            rod((0, 0, 0), (0, 0, -length), 0.003, color=WHITE, decorative=True, name="Line"),
        ],
        mass=load,
    )
    spec.add_drag(crate, linear=0.5 * load)
    stops = ((0, -1, 0, 0), (2.4, 1, 0, 0), (4.5, 1, 0, 0), (7.0, -1, 0.5, 0.3))
    spec.add_flight_controller(craft, waypoints=[(t, x, y, height + rise, 0) for t, x, y, rise in stops])
    return spec


@checked
def helicopter(
    *, size: _Size = 4.0, mass: Annotated[float, Parameter("Mass of the craft", "kg", 3, 12)] = 6.0
) -> Spec:
    """A model helicopter flies a course on its collective, cyclic and tail rotor."""
    pace = 1.15 * math.sqrt(max(size, 4) / 4)
    spec, course = Spec(name="Helicopter", duration=10 * pace), _course(size, 1.0, pace)
    along_x = turn_about(Y, math.pi / 2)
    shapes: list[Shape] = [
        Capsule(0.11, 0.26, position=(0.06, 0, 0), orientation=along_x, color=RED, name="Cabin"),
        Sphere(0.095, position=(0.22, 0, 0.025), color=SLATE, decorative=True, name="Window"),
        rod((-0.1, 0, 0.04), (-0.95, 0, 0.06), 0.016, color=RED, name="Boom"),
        Box((0.09, 0.006, 0.22), position=(-0.93, 0, 0.09), color=WHITE, decorative=True, name="Fin"),
        Box((0.06, 0.22, 0.006), position=(-0.65, 0, 0.06), color=WHITE, decorative=True, name="Tailplane"),
        rod((0, 0, 0), (0, 0, 0.23), 0.012, color=STEEL, decorative=True, name="Mast"),
    ]
    for y in (-0.13, 0.13):
        shapes.append(
            Capsule(0.009, 0.46, position=(0.04, y, -0.18), orientation=along_x, color=STEEL, name="Skid")
        )
        shapes += [
            rod((x, 0.4 * y, -0.08), (x, y, -0.18), 0.006, color=STEEL, decorative=True, name="Strut")
            for x in (-0.08, 0.16)
        ]
    craft = spec.add_body("Helicopter", position=course[0][1:4], shapes=shapes, mass=mass)
    spec.add_helicopter_rotor(
        craft,
        position=(0, 0, 0.23),
        radius=0.78,
        speed=165,
        lag=0.08,
        hub_stiffness=50,
        name="Main rotor",
        shapes=blades(2, 0.78, 0.06, 1, SLATE),
    )
    spec.add_helicopter_rotor(
        craft,
        position=(-0.95, 0.04, 0.06),
        axis=(0, -1, 0),
        radius=0.13,
        speed=770,
        solidity=0.14,
        collective_limits=(-0.3, 0.45),
        max_cyclic=0,
        name="Tail rotor",
        shapes=blades(2, 0.13, 0.028, 1, BRASS),
    )
    spec.add_drag(craft, quadratic=(0.06, 0.13, 0.09))
    spec.add_flight_controller(craft, waypoints=course)
    return spec

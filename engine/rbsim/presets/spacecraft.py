"""Rockets and satellites."""

import math
from typing import Annotated

import numpy as np

from ..geometry.frames import Frame, turn_about, turn_z_onto
from ..model.model import Spec
from ..spec.joints import Free, Revolute
from ..spec.shapes import Box, Capsule, Cylinder, Shape, Sphere
from .parameters import Parameter, checked
from .parts import BLUE, BRASS, RED, RPM, SLATE, STEEL, TEAL, WHITE, X, Y, Z, add_ground, cone, disc, rod

EARTH = {"mu": 3.986004418e14, "radius": 6378137.0, "j2": 1.08263e-3}
STILL = (0.0, 0.0, 0.0)
GIMBAL_LIMIT = math.radians(8)
_PAD_HEIGHT, _TOUCHDOWN = 0.3, 11.5


def _add_gimballed_engine(spec: Spec, stage: str, height: float) -> str:
    """Two hinges at one point, each with a servo."""
    ring = [Sphere(0.22, color=STEEL, name="Gimbal")]
    bell = [cone(0.55, 0.18, -1.1, -0.1, color=SLATE, name="Bell")]
    parent = stage
    for name, axis, place, shapes, mass in (("Gimbal", X, height, ring, 40), ("Engine", Y, 0, bell, 160)):
        joint = Revolute(axis=axis, limits=(-GIMBAL_LIMIT, GIMBAL_LIMIT))
        parent = spec.add_body(
            name, parent, position=(0, 0, place), joint=joint, shapes=shapes, mass=mass, collides=False
        )
        spec.add_motor(parent, mode="position", target=0.0, stiffness=3e4)
    return parent


@checked
def rocket_landing(
    *,
    distance: Annotated[float, Parameter("From the pad, along the ground", "m", 0, 60)] = 25.0,
    height: Annotated[float, Parameter("Above the pad", "m", 30, 120)] = 50.0,
    speed: Annotated[float, Parameter("At which it falls", "m/s", 0, 20)] = 10.0,
    lean: Annotated[float, Parameter("From upright, sideways", "rad", -0.5, 0.5)] = 0.15,
) -> Spec:
    """Solve finds the throttle and the gimbal angles that land a falling rocket on its pad."""
    spec = Spec(name="Rocket landing", duration=_TOUCHDOWN + 1)
    marks = [
        Cylinder(
            radius,
            _PAD_HEIGHT + rise,
            position=(0, 0, _PAD_HEIGHT / 2),
            color=color,
            decorative=True,
            name="Mark",
        )
        for radius, rise, color in ((4.6, 0.01, BRASS), (4.1, 0.02, SLATE))
    ]
    pad = Cylinder(7, _PAD_HEIGHT, position=(0, 0, _PAD_HEIGHT / 2), color=SLATE, name="Pad")
    add_ground(spec, pad, *marks, friction=0.8)
    shapes: list[Shape] = [
        Cylinder(0.9, 10, position=(0, 0, 7), color=WHITE, name="Stage"),
        Cylinder(0.91, 1.2, position=(0, 0, 10.6), color=SLATE, decorative=True, name="Band"),
        cone(0.9, 0.1, 12, 14, color=RED, decorative=True, name="Nose"),
    ]
    for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        foot = (2.8 * x, 2.8 * y, 0.2)
        shapes += [
            rod((0.8 * x, 0.8 * y, z), foot, 0.08, color=SLATE, decorative=True, name="Leg") for z in (2.2, 4)
        ]
        shapes.append(Sphere(0.2, position=foot, color=SLATE, name="Foot"))
    stage = spec.add_body(
        "Rocket",
        position=(-distance, 0, height),
        orientation=turn_about(X, lean),
        joint=Free(velocity=(distance / 10, 0, -speed)),
        shapes=shapes,
        mass=4000,
    )
    spec.add_thruster(
        _add_gimballed_engine(spec, stage, 1.9),
        position=(0, 0, -1.1),
        max_thrust=100e3,
        specific_impulse=280,
        propellant=1000,
        tank=Cylinder(0.85, 2, position=(0, 0, 3.5)),
        tank_body=stage,
        name="Main engine",
    )
    # Its heading is left open, since one engine cannot roll it: two points on its axis stand it upright.
    for z, given in ((0.0, _PAD_HEIGHT + 1e-3), (10.0, None)):
        at_rest = (0, 0, given and 0)
        spec.add_goal(stage, time=_TOUCHDOWN, point=(0, 0, z), position=(0, 0, given), velocity=at_rest)
    # A pilot would come down the last stretch slowly, and straight.
    for lead, z in ((2.0, 2.5), (1.0, 0.6)):
        spec.add_goal(stage, time=_TOUCHDOWN - lead, position=(0, 0, _PAD_HEIGHT + z), weight=1)
    return spec


@checked
def cubesat(
    *,
    altitude: Annotated[float, Parameter("Above the equator", "m", 2e5, 2e6)] = 5e5,
    spin: Annotated[float, Parameter("At which it tumbles at first", "rad/s", 0, 0.02)] = 0.003,
) -> Spec:
    """A CubeSat goes once round the Earth, and its wheels keep its camera on the ground."""
    distance = EARTH["radius"] + altitude
    speed = math.sqrt(EARTH["mu"] / distance)
    spec = Spec(name="CubeSat", duration=math.tau * distance / speed)
    # The satellite starts near the origin, where single precision can hold its parts.
    spec.add_planet(**EARTH, position=(0, 0, -distance), axis=(0.78, 0.62, 0), name="Earth")
    shapes: list[Shape] = [
        Box((0.1, 0.1, 0.34), color=BRASS, name="Bus"),
        Cylinder(0.038, 0.05, position=(0, 0, -0.19), color=WHITE, decorative=True, name="Camera"),
        rod((0, 0, 0.17), (0, 0, 0.32), 0.002, color=STEEL, decorative=True, name="Aerial"),
        *(
            Box((0.3, 0.09, 0.003), position=(x, 0, 0.168), color=BLUE, name="Solar panel")
            for x in (-0.205, 0.205)
        ),
    ]
    motion = Free(velocity=(speed, 0, 0), angular_velocity=spin * np.array([2, -1, 2]) / 3)
    hub = spec.add_body("CubeSat", orientation=turn_about(X, 1.2), joint=motion, shapes=shapes, mass=4)
    wheels = []
    for name, axis, place, color in (
        ("X", X, (0.055, 0, 0), RED),
        ("Y", Y, (0, -0.055, 0), TEAL),
        ("Z", Z, (0, 0, 0.176), WHITE),
    ):
        looks = disc(axis, 0.035, 0.008, color)
        joint = Revolute(axis=axis)
        wheels.append(
            spec.add_body(
                f"Wheel {name}", hub, position=place, joint=joint, shapes=looks, mass=0.25, collides=False
            )
        )
        spec.add_motor(wheels[-1], max_effort=1e-3)
    spec.add_attitude_controller(hub, wheels, frame="orbit", response_time=150)
    return spec


def add_gyro_pyramid(
    spec: Spec, hub: str, radius: float, height: float, speed: float, max_rate: float
) -> list[str]:
    """Four gyros whose gimbals' axes are normal to the faces of a pyramid. Their momenta cancel at the start."""
    gimbals, skew = [], math.atan(math.sqrt(2))
    for index, color in enumerate((RED, TEAL, BLUE, WHITE)):
        around = Frame.of(turn_about(Z, index * math.pi / 2))
        place = around.point((radius, 0, height))
        hoop = [
            Capsule(0.012, 0.26, color=STEEL, name="Pivot"),
            rod((0, -0.05, 0), (0, 0.05, 0), 0.012, color=STEEL, name="Axle"),
        ]
        gimbal = spec.add_body(
            f"Gimbal {index + 1}",
            hub,
            position=place,
            orientation=around.then(Frame.of(turn_z_onto((math.sin(skew), 0, math.cos(skew))))).quaternion,
            joint=Revolute(),
            shapes=hoop,
            mass=1,
            collides=False,
        )
        spec.add_motor(gimbal, mode="speed", target=0.0, max_speed=max_rate)
        wheel = spec.add_body(
            f"Rotor {index + 1}",
            gimbal,
            joint=Revolute(axis=Y, speed=speed),
            shapes=disc(Y, 0.11, 0.03, color),
            mass=3,
            collides=False,
        )
        spec.add_motor(wheel, mode="speed", target=speed)
        gimbals.append(gimbal)
    return gimbals


@checked
def gyro_slew(
    *,
    angle: Annotated[
        float, Parameter("How far to turn about x, past a singular pose", "rad", -3.1, 3.1)
    ] = 2.0,
    mass: Annotated[float, Parameter("Mass of the satellite without its gyros", "kg", 20, 300)] = 100.0,
) -> Spec:
    """A satellite slews on four control-moment gyros, whose gimbals pass a singular pose."""
    spec = Spec(
        gravity=STILL, name="Gyro slew", duration=round(5 + 3 * max(mass, 100) / 100 * max(abs(angle), 2))
    )
    shapes: list[Shape] = [
        Box((0.8, 0.8, 0.5), color=BRASS, name="Bus"),
        Cylinder(0.22, 0.5, position=(0, 0, -0.5), color=WHITE, name="Telescope"),
        rod((-0.5, 0, 0), (0.5, 0, 0), 0.02, color=STEEL, decorative=True, name="Boom"),
        *(Box((0.8, 0.5, 0.01), position=(x, 0, 0), color=BLUE, name="Solar panel") for x in (-0.9, 0.9)),
    ]
    hub = spec.add_body("Satellite", position=(0, 0, 1.5), shapes=shapes, mass=mass)
    gimbals = add_gyro_pyramid(spec, hub, 0.25, 0.38, 1500 * RPM, 1.5)
    spec.add_attitude_controller(hub, gyros=gimbals, target=turn_about(X, angle), response_time=0.4)
    return spec

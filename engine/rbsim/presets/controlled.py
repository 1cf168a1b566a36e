"""Machines that steer themselves."""

import math
from typing import Annotated

import numpy as np

from ..geometry.frames import turn_about
from ..model.model import Spec
from ..spec.joints import Prismatic, Revolute
from ..spec.shapes import Box, Cylinder, Sphere
from ..spec.tracks import Track
from .parameters import Parameter, checked
from .parts import BLUE, BRASS, RED, RPM, STEEL, TEAL, WHITE, X, Y, Z, add_rail, disc, rod

# Of the pole's length: how far its cart can go each way.
_TRAVEL = 1.25


def add_satellite(spec: Spec, mass: float, max_torque: float, max_speed: float) -> tuple[str, list[str]]:
    """Add a hub and its three wheels, which have motors, and return their names."""
    panels = [
        Box((0.5, 0.22, 0.006), position=(x, 0, -0.08), color=BLUE, name="Solar panel") for x in (-0.47, 0.47)
    ]
    hub = spec.add_body(
        "Satellite",
        position=(0, 0, 0.8),
        shapes=[
            Box((0.3, 0.3, 0.3), color=BRASS),
            *panels,
            rod((-0.23, 0, -0.08), (0.23, 0, -0.08), 0.008, color=STEEL, decorative=True, name="Boom"),
            Cylinder(0.06, 0.12, position=(0, 0, -0.21), color=WHITE, decorative=True, name="Telescope"),
        ],
        mass=mass,
    )
    wheels = []
    for name, axis, color in (("X", X, RED), ("Y", (0, -1, 0), TEAL), ("Z", Z, BLUE)):
        place = 0.17 * np.array(axis) + (0, 0, 0.04 * (name == "X"))
        shapes = disc(axis, 0.1, 0.02, color)
        wheels.append(
            spec.add_body(
                f"Wheel {name}",
                hub,
                position=place,
                joint=Revolute(axis=axis),
                shapes=shapes,
                mass=0.5,
                collides=False,
            )
        )
        spec.add_motor(wheels[-1], max_effort=max_torque, max_speed=max_speed)
    return hub, wheels


def add_cart_and_pole(
    spec: Spec, length: float, lean: float, cart_mass: float, pole_mass: float, height: float = 0.2
) -> tuple[str, str]:
    travel, radius = _TRAVEL * length, 0.015 * length
    cart = spec.add_body(
        "Cart",
        add_rail(spec, 2 * travel + 0.24, height),
        position=(0, 0, height),
        joint=Prismatic(axis=X, limits=(-travel, travel)),
        shapes=[Box((0.24, 0.14, 0.1), color=BLUE)],
        mass=cart_mass,
        collides=False,
    )
    pole = spec.add_body(
        "Pole",
        cart,
        position=(0, -0.09, 0),
        orientation=turn_about(Y, lean),
        joint=Revolute(axis=Y, start=lean),
        shapes=[
            rod((0, 0, 0), (0, 0, length), radius, color=BRASS),
            Sphere(2.5 * radius, position=(0, 0, length), color=RED, decorative=True, name="Tip"),
            rod((0, -0.02, 0), (0, 0.02, 0), 2 * radius, color=WHITE, decorative=True, name="Pin"),
        ],
        mass=pole_mass,
        collides=False,
    )
    return cart, pole


@checked
def reaction_wheels(
    *,
    angle: Annotated[float, Parameter("How far to turn about a skew axis", "rad", -3.1, 3.1)] = math.tau / 3,
    mass: Annotated[float, Parameter("Mass of the satellite without its wheels", "kg", 1, 1000)] = 10.0,
    max_torque: Annotated[
        float, Parameter("The most that each wheel's motor gives", "N m", 0.001, 100)
    ] = 0.2,
    max_speed: Annotated[float, Parameter("Top speed of each wheel", "rad/s", 10, 2000)] = 3000 * RPM,
) -> Spec:
    """A weightless satellite turns to a new attitude by spinning three wheels."""
    spec = Spec(gravity=(0, 0, 0), name="Reaction wheels", duration=10)
    hub, wheels = add_satellite(spec, mass, max_torque, max_speed)
    spec.add_attitude_controller(hub, wheels, target=turn_about(np.array([1, -2, 3]) / math.sqrt(14), angle))
    return spec


@checked
def cart_pole(
    *,
    length: Annotated[float, Parameter("Length of the pole", "m", 0.2, 3)] = 0.8,
    lean: Annotated[float, Parameter("Start angle of the pole from upright", "rad", -0.4, 0.4)] = 0.25,
    cart_mass: Annotated[float, Parameter("Mass of the cart", "kg", 0.1, 100)] = 1.0,
    pole_mass: Annotated[float, Parameter("Mass of the pole", "kg", 0.01, 10)] = 0.3,
) -> Spec:
    """A cart catches a falling pole by linear feedback, and carries it along a rail."""
    pace = math.sqrt(length / 0.8)
    spec = Spec(name="Cart-pole", duration=10 * pace)
    cart, pole = add_cart_and_pole(spec, length, lean, cart_mass, pole_mass)
    travel = _TRAVEL * length
    spec.add_motor(cart)

    # Upright, with push u: total x'' + moment a'' = u, and moment x'' + inertia a'' = moment g a. Matching the
    # characteristic polynomial to (s + rate)^4 gives the four gains.
    total, moment, inertia = cart_mass + pole_mass, pole_mass * length / 2, pole_mass * length**2 / 3
    rate, lead = 1.1 * math.sqrt(moment * 9.81 / inertia), total * inertia - moment**2
    travel_gain, speed_gain = (-lead * power / (moment * 9.81) for power in (rate**4, 4 * rate**3))
    lean_gain = (inertia * travel_gain - 6 * lead * rate**2) / moment - total * 9.81
    lean_rate_gain = (inertia * speed_gain - 4 * lead * rate) / moment
    route = Track(
        np.array([0, 2.5, 4.5, 5.5, 8]) * pace, np.array([0, 0, 0.6, 0.6, -0.6]) * travel, "monotone"
    )
    spec.add_feedback(cart, cart, position_gain=travel_gain, speed_gain=speed_gain, target=route)
    spec.add_feedback(cart, pole, position_gain=lean_gain, speed_gain=lean_rate_gain)
    return spec

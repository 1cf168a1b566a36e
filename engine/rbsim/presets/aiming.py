"""Scenes with a goal, for `optimize` to solve. Left to themselves they do nothing, or miss."""

import math
from typing import Annotated

import numpy as np

from ..geometry.frames import turn_about
from ..model.model import Spec
from ..spec.joints import Fixed, Free, Prismatic
from ..spec.shapes import Box, Cylinder, Plane, Shape, Sphere
from .controlled import add_cart_and_pole, add_satellite
from .flying import add_multicopter
from .parameters import Parameter, checked
from .parts import BLUE, BRASS, RED, RPM, SLATE, STEEL, TEAL, WHITE, X, Y, add_rail, rod

STILL = (0.0, 0.0, 0.0)


@checked
def box_to_goal(
    *,
    distance: Annotated[float, Parameter("From A to B", "m", 0.2, 20)] = 2.0,
    mass: Annotated[float, Parameter("Mass of the box", "kg", 0.01, 1000)] = 2.0,
) -> Spec:
    """Solve finds the gentlest push that takes a box from A to B and stops it there."""
    spec = Spec(name="Box from A to B", duration=3)
    rail = add_rail(spec, distance + 0.5, 0.2)
    marks = [
        Cylinder(0.14, 0.004, position=(side * distance / 2, 0, 0.002), color=color, name=name)
        for side, color, name in ((-1, WHITE, "A"), (1, TEAL, "B"))
    ]
    spec.add_body("Marks", rail, joint=Fixed(), shapes=marks, collides=False)
    shapes = [Box((0.24, 0.2, 0.2), position=(0, 0, 0.04), color=RED)]
    spec.add_body(
        "Box",
        rail,
        position=(-distance / 2, 0, 0.2),
        joint=Prismatic(axis=X),
        shapes=shapes,
        mass=mass,
        collides=False,
    )
    spec.add_motor("Box")
    spec.add_goal("Box", position=(distance / 2, None, None), velocity=(0, None, None))
    return spec


@checked
def swing_up(
    *,
    length: Annotated[float, Parameter("Length of the pole", "m", 0.3, 1.5)] = 0.8,
    max_force: Annotated[float, Parameter("The most that the cart's motor gives", "N", 1, 100)] = 10.0,
) -> Spec:
    """Solve finds how a cart swings its hanging pole upright, and stands under it."""
    spec = Spec(name="Swing-up", duration=3 * math.sqrt(length / 0.8))
    cart, pole = add_cart_and_pole(spec, length, math.pi, 1.0, 0.3, height=length + 0.15)
    spec.add_motor(cart, max_effort=max_force)
    spec.add_goal(cart, q=0, v=0)
    spec.add_goal(pole, q=0, v=0)
    return spec


@checked
def wheel_slew(
    *,
    angle: Annotated[float, Parameter("How far to turn about a skew axis", "rad", -3, 3)] = math.tau / 3,
    max_torque: Annotated[
        float, Parameter("The most that each wheel's motor gives", "N m", 0.001, 100)
    ] = 0.1,
) -> Spec:
    """Solve finds the least wheel torques that turn a satellite and bring it to rest."""
    spec = Spec(gravity=STILL, name="Wheel slew", duration=6)
    hub, _ = add_satellite(spec, 10.0, max_torque, 3000 * RPM)
    spec.add_goal(
        hub, orientation=turn_about(np.array([1, -2, 3]) / math.sqrt(14), angle), angular_velocity=STILL
    )
    return spec


@checked
def quadcopter_flip(
    *, lift: Annotated[float, Parameter("The most thrust, as a multiple of its weight", "", 2, 6)] = 2.5
) -> Spec:
    """Solve finds the rotor speeds that flip a quadcopter and leave it hovering where it began."""
    spec, place = Spec(name="Quadcopter flip", duration=2), (0.0, 0.0, 0.8)
    craft = add_multicopter(spec, "Quadcopter", 4, 0.468, place, BLUE, lift)
    for time, share in ((0.85, 0.25), (1.0, 0.5), (1.15, 0.75)):
        spec.add_goal(craft, time=time, orientation=turn_about(Y, -share * math.tau))
    spec.add_goal(craft, time=1.4, orientation=(1, 0, 0, 0), angular_velocity=STILL)
    spec.add_goal(craft, position=place, orientation=(1, 0, 0, 0), velocity=STILL, angular_velocity=STILL)
    return spec


@checked
def basket_shot(
    *,
    distance: Annotated[float, Parameter("From the ball to the basket", "m", 1.5, 5)] = 2.5,
    restitution: Annotated[float, Parameter("Bounce of the ball on the floor", "", 0.7, 0.95)] = 0.8,
) -> Spec:
    """Solve finds the throw that bounces a ball off the floor and into a basket."""
    spec, x, top, radius = Spec(name="Basket shot", duration=3), distance / 2, 0.35, 0.22
    spec.add_body("Floor", joint=Fixed(), shapes=[Plane(color=SLATE)], restitution=restitution)
    shapes: list[Shape] = [Cylinder(radius, 0.02, position=(0, 0, 0.01), color=TEAL, name="Bottom")]
    ring = [
        np.array([radius * math.cos(angle), radius * math.sin(angle), 0])
        for angle in np.arange(16) * math.tau / 16
    ]
    for here, there in zip(ring, [*ring[1:], ring[0]], strict=True):
        shapes.append(rod(here, np.add(here, (0, 0, top)), 0.006, color=STEEL, name="Bar"))
        shapes.append(
            rod(np.add(here, (0, 0, top)), np.add(there, (0, 0, top)), 0.01, color=BRASS, name="Rim")
        )
    spec.add_body(
        "Basket",
        position=(x, 0, 0),
        joint=Fixed(),
        shapes=shapes,
        rolling_friction=0.01,
        spinning_friction=0.01,
    )
    stripe = Cylinder(0.071, 0.015, color=WHITE, decorative=True, name="Stripe")
    ball = spec.add_body(
        "Ball",
        position=(-x, 0, 1.2),
        joint=Free((0.4 * distance, 0, 0)),
        shapes=[Sphere(0.07, color=RED), stripe],
        mass=0.3,
    )
    spec.add_throw(ball)
    spec.add_goal(ball, time=1.1, position=(x - 0.06, 0, top + 0.12))
    return spec

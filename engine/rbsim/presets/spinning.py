"""Things that spin."""

import math
from typing import Annotated

import numpy as np

from ..errors import ModelError
from ..geometry.frames import turn_about
from ..model.mass import mass_properties
from ..model.model import Spec
from ..spec.bodies import Body
from ..spec.joints import Free, Revolute, Spherical
from ..spec.shapes import Sphere
from .parameters import Parameter, checked
from .parts import BLUE, BRASS, RED, RPM, STEEL, TEAL, WHITE, X, Y, add_stand, disc, rod


@checked
def gyroscope(
    *,
    speed: Annotated[float, Parameter("Spin of the wheel", "rad/s", -5000, 5000)] = 3000 * RPM,
    mass: Annotated[float, Parameter("Mass of the wheel", "kg", 0.001, 1000)] = 1.0,
    radius: Annotated[float, Parameter("Radius of the wheel", "m", 0.005, 5)] = 0.1,
    arm: Annotated[float, Parameter("Distance from the pivot to the wheel", "m", 0.005, 5)] = 0.1,
    tilt: Annotated[float, Parameter("Angle of the axle above level", "rad", -1.4, 1.4)] = 0.0,
    precession: Annotated[
        float, Parameter("Start precession, as a share of the steady rate: 0 lets it go from rest", "", -3, 3)
    ] = 1.0,
) -> Spec:
    """A wheel on an axle that rests on a ball pivot, and precesses instead of falling."""
    spec = Spec(name="Gyroscope", duration=10)
    height = 1.2 * (radius + arm)
    stand = add_stand(spec, height, 0.05 * radius)

    thickness, axle_mass, axle_length = 0.16 * radius, 0.02 * mass, arm + 0.3 * radius
    axle_radius = 0.04 * radius
    # Steady precession at rate p: (I_across - I_along) sin(tilt) p^2 - I_wheel speed p + weight_moment = 0.
    wheel_spin = mass * radius**2 / 2 * speed
    weight_moment = 9.81 * (mass * arm + axle_mass * axle_length / 2)
    lopsided = mass * (arm**2 + thickness**2 / 12 - radius**2 / 4)
    lopsided += axle_mass * (axle_length**2 / 3 - axle_radius**2 / 4)
    discriminant = wheel_spin**2 - 4 * lopsided * math.sin(tilt) * weight_moment
    if precession and discriminant <= 0:
        raise ModelError(
            "The gyroscope is too slow to precess steadily. Raise speed, or set precession to 0."
        )
    rate = precession and precession * 2 * weight_moment / (
        wheel_spin + math.copysign(discriminant**0.5, speed)
    )

    axle = spec.add_body(
        "Axle",
        stand,
        position=(0, 0, height),
        orientation=turn_about(Y, -tilt),
        joint=Spherical(angular_velocity=(rate * math.sin(tilt), 0, rate * math.cos(tilt))),
        shapes=[rod((0, 0, 0), (axle_length, 0, 0), axle_radius, color=STEEL)],
        mass=axle_mass,
        collides=False,
    )
    spec.add_body(
        "Wheel",
        axle,
        position=(arm, 0, 0),
        joint=Revolute(axis=X, speed=speed),
        shapes=disc(X, radius, thickness, RED),
        mass=mass,
        collides=False,
    )
    return spec


@checked
def t_handle(
    *,
    speed: Annotated[
        float, Parameter("Spin about its middle axis: the stem, unless that is long", "rad/s", -1000, 1000)
    ] = 10.0,
    wobble: Annotated[float, Parameter("Spin about each of the other two axes", "rad/s", -100, 100)] = 0.1,
    bar: Annotated[float, Parameter("Length of the bar", "m", 0.05, 5)] = 0.3,
    stem: Annotated[float, Parameter("Length of the stem", "m", 0.02, 5)] = 0.16,
    mass: Annotated[float, Parameter("Mass of the whole handle", "kg", 0.001, 1000)] = 1.0,
) -> Spec:
    """A weightless handle that spins about its middle axis and keeps flipping: the Dzhanibekov effect."""
    spec = Spec(gravity=(0, 0, 0), name="T-handle", duration=10)
    radius = bar / 15
    shapes = [
        rod((0, 0, -bar / 2), (0, 0, bar / 2), radius, color=BLUE, name="Bar"),
        rod((radius, 0, 0), (radius + stem, 0, 0), radius, color=BRASS, name="Stem"),
        Sphere(1.25 * radius, position=(0, 0, bar / 2), color=RED, decorative=True, name="Red end"),
        Sphere(1.25 * radius, position=(0, 0, -bar / 2), color=WHITE, decorative=True, name="White end"),
        rod((0, 0, 0), (radius, 0, 0), radius, color=BRASS, decorative=True, name="Collar"),
    ]
    # By symmetry, its own axes are the principal ones.
    moments = np.diagonal(mass_properties(Body(name="T-handle", shapes=shapes, mass=mass)).inertia)
    spin = np.where(np.arange(3) == moments.argsort()[1], speed, wobble)
    spec.add_body(
        "T-handle", position=(0, 0, bar), joint=Free(angular_velocity=spin), shapes=shapes, mass=mass
    )
    return spec


@checked
def heavy_top(
    *,
    speed: Annotated[float, Parameter("Spin about its own axis", "rad/s", -2000, 2000)] = 150.0,
    precession: Annotated[float, Parameter("Start rate about the vertical", "rad/s", -100, 100)] = -4.61538,
    tilt: Annotated[float, Parameter("Angle of its axis above level", "rad", -1.5, 1.5)] = 0.0,
    mass: Annotated[float, Parameter("Mass of the disc", "kg", 0.001, 1000)] = 15.0,
    arm: Annotated[float, Parameter("Distance from the pivot to the disc", "m", 0.05, 10)] = 1.0,
) -> Spec:
    """A heavy disc on a pivot that nods as it precesses: the benchmark of Terze, Mueller and Zlatar."""
    spec = Spec(name="Heavy top", duration=10)
    height, radius = 1.3 * arm, 0.25 * arm
    stand = add_stand(spec, height, 0.025 * arm)
    spec.add_body(
        "Top",
        stand,
        position=(0, 0, height),
        orientation=turn_about(X, tilt),
        joint=Spherical(
            angular_velocity=(0, speed + precession * math.sin(tilt), precession * math.cos(tilt))
        ),
        shapes=[
            *disc(Y, radius, 0.06 * arm, TEAL, center=(0, arm, 0)),
            rod((0, 0, 0), (0, 1.1 * arm, 0), 0.018 * arm, color=BRASS, decorative=True, name="Shaft"),
        ],
        mass=mass,
        center_of_mass=(0, arm, 0),
        inertia=mass * radius**2 * np.array([0.25, 0.5, 0.25]),
        collides=False,
    )
    return spec

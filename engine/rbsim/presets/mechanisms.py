"""Linkages, rails and doors."""

import math
from typing import Annotated

import numpy as np

from ..errors import ModelError
from ..geometry.frames import turn_about
from ..model.model import Spec
from ..spec.checks import Vector
from ..spec.joints import Fixed, Prismatic, Revolute
from ..spec.shapes import Box, Shape, Sphere
from ..spec.tracks import Track
from .parameters import Parameter, checked
from .parts import BLUE, BRASS, RED, SLATE, STEEL, TEAL, WHITE, WOOD, X, Y, add_rail, bar, gear, rod


def _aimed(start: Vector, end: Vector) -> float:
    """The turn about y that points +x from one point of the xz plane to another."""
    return math.atan2(start[2] - end[2], end[0] - start[0])


def _bearings(points: list[Vector], left: float, right: float, behind: float, size: float) -> list[Shape]:
    """A foot with a post and a shaft for each pivot."""
    foot = Box(
        (right - left, 10 * size, size),
        position=((left + right) / 2, behind / 2, size / 2),
        color=SLATE,
        name="Foot",
    )
    shapes: list[Shape] = [foot]
    for x, _, z in points:
        shapes.append(
            Box((2 * size, size, z + size), position=(x, behind, (z + size) / 2), color=STEEL, name="Post")
        )
        shapes.append(rod((x, behind, z), (x, 0, z), 0.4 * size, color=STEEL, name="Shaft"))
    return shapes


@checked
def four_bar(
    *,
    crank: Annotated[float, Parameter("Length of the driven crank", "m", 0.02, 0.2)] = 0.15,
    coupler: Annotated[float, Parameter("Length of the bar between crank and rocker", "m", 0.35, 0.65)] = 0.5,
    rocker: Annotated[float, Parameter("Length of the rocker", "m", 0.2, 0.8)] = 0.35,
    ground: Annotated[float, Parameter("Distance between the two fixed pivots", "m", 0.35, 0.65)] = 0.5,
    speed: Annotated[float, Parameter("Speed of the crank's motor", "rad/s", -100, 100)] = math.pi,
) -> Spec:
    """A motor turns a crank, which rocks a lever through a closed loop."""
    spec = Spec(name="Four-bar", duration=10)
    height, width = crank + 0.1, 0.04
    first, last, pin = (np.array([x, 0, z]) for x, z in ((0, height), (ground, height), (0, height + crank)))
    # The elbow is where the circles about the crank's pin and about the last pivot meet.
    reach = float(np.linalg.norm(last - pin))
    along = (coupler**2 - rocker**2 + reach**2) / (2 * reach)
    if abs(coupler - rocker) >= ground - crank or coupler + rocker <= ground + crank:
        raise ModelError("With these lengths the four-bar's crank cannot turn all the way round. Shorten it.")
    towards = (last - pin) / reach
    elbow = pin + along * towards + math.sqrt(coupler**2 - along**2) * np.cross(towards, Y)

    frame = spec.add_body(
        "Frame",
        joint=Fixed(),
        shapes=_bearings([first, last], -0.2, ground + 0.2, 0.04, 0.02),
        collides=False,
    )
    parent, turned = frame, 0.0
    for name, position, start, end, layer, color in (
        ("Crank", first, first, pin, 0, RED),
        ("Coupler", (crank, 0, 0), pin, elbow, -0.02, BRASS),
        ("Rocker", last, last, elbow, 0, BLUE),
    ):
        parent, turned = (parent, turned) if name == "Coupler" else (frame, 0.0)
        parent = spec.add_body(
            name,
            parent,
            position=position,
            orientation=turn_about(Y, _aimed(start, end) - turned),
            joint=Revolute(axis=Y, speed=speed if name == "Crank" else 0),
            shapes=bar(float(np.linalg.norm(end - start)), width, layer, color),
            density=2700,
            collides=False,
        )
        turned = _aimed(start, end)
    spec.add_loop("Coupler", "Rocker", joint=Revolute(axis=Y, anchor=(coupler, 0, 0)))
    spec.add_motor("Crank", mode="speed", target=speed)
    return spec


@checked
def slider_crank(
    *,
    teeth: Annotated[int, Parameter("Teeth on the big gear; the motor's has 12", "", 12, 72)] = 36,
    speed: Annotated[float, Parameter("Speed of the motor", "rad/s", -200, 200)] = 3 * math.pi,
    rod_length: Annotated[float, Parameter("Length of the connecting rod", "m", 0.3, 2)] = 0.5,
    piston_mass: Annotated[float, Parameter("Mass of the piston", "kg", 0.01, 100)] = 1.0,
) -> Spec:
    """A motor drives a crank through a pair of gears, and the crank drives a piston."""
    spec = Spec(name="Slider-crank", duration=10)
    small, big = 0.05, 0.05 * teeth / 12
    throw, height = 0.65 * big, big + 0.06
    hub, motor, pin = (0, 0, height), (-big - small, 0, height), (0, 0, height + throw)
    piston = (math.sqrt(rod_length**2 - throw**2), 0, height)
    far = rod_length + throw + 0.1
    shapes = _bearings([hub, motor], -big - 3 * small, far, 0.04, 0.02)
    near = max(rod_length - throw - 0.08, 0)
    shapes.append(
        Box(
            (far - near, 0.05, 0.02),
            position=((far + near) / 2, -0.05, height - 0.05),
            color=STEEL,
            name="Guide",
        )
    )
    shapes.append(
        Box(
            (0.04, 0.05, height - 0.06),
            position=(far - 0.06, -0.05, height / 2 - 0.03),
            color=STEEL,
            name="Post",
        )
    )
    frame = spec.add_body("Frame", joint=Fixed(), shapes=shapes, collides=False)

    # The gears start with a tooth of one in a gap of the other.
    pinion, wheel = gear(12, small, RED, phase=0), gear(teeth, big, TEAL, phase=math.pi + math.pi / teeth)
    spec.add_body(
        "Pinion",
        frame,
        position=motor,
        joint=Revolute(axis=Y, speed=speed),
        shapes=pinion,
        density=2700,
        collides=False,
    )
    spec.add_body(
        "Gear", frame, position=hub, joint=Revolute(axis=Y), shapes=wheel, density=2700, collides=False
    )
    spec.add_body(
        "Rod",
        "Gear",
        position=(0, 0, throw),
        orientation=turn_about(Y, _aimed(pin, piston)),
        joint=Revolute(axis=Y),
        shapes=bar(rod_length, 0.035, -0.022, BRASS),
        density=2700,
        collides=False,
    )
    spec.add_body(
        "Piston",
        frame,
        position=piston,
        joint=Prismatic(axis=X),
        shapes=[Box((0.14, 0.04, 0.08), position=(0, -0.052, 0), color=BLUE)],
        mass=piston_mass,
        collides=False,
    )
    spec.add_coupling("Gear", "Pinion", ratio=-12 / teeth)
    spec.add_loop("Rod", "Piston", joint=Revolute(axis=Y, anchor=(rod_length, 0, 0)))
    spec.add_motor("Pinion", mode="speed", target=speed)
    return spec


@checked
def box_on_rail(
    *,
    mass: Annotated[float, Parameter("Mass of the box", "kg", 0.01, 1000)] = 2.0,
    force: Annotated[float, Parameter("The motor pushes with this, and later pulls", "N", -1e4, 1e4)] = 3.0,
    friction: Annotated[float, Parameter("Dry friction of the rail", "N", 0, 1e4)] = 1.0,
    length: Annotated[float, Parameter("How far the box can travel", "m", 0.5, 20)] = 2.0,
) -> Spec:
    """A box is pushed along a rail, coasts to a halt against friction, and is pulled back to the stop."""
    spec = Spec(name="Box on a rail", duration=8)
    rail = add_rail(spec, length + 0.24, 0.2)
    spec.add_body(
        "Box",
        rail,
        position=(-length / 2, 0, 0.2),
        joint=Prismatic(axis=X, limits=(0, length), friction=friction),
        shapes=[Box((0.24, 0.2, 0.2), position=(0, 0, 0.04), color=RED)],
        mass=mass,
        collides=False,
    )
    spec.add_motor("Box", target=Track([0, 0.5, 1.5, 4.5, 5.8], [0, force, 0, -force, 0], "hold"))
    return spec


def _doorway(spec: Spec, width: float, height: float, *more: Shape) -> str:
    shapes = [
        *(
            Box((0.1, 0.14, height), position=(x, 0, height / 2), color=WHITE, name="Jamb")
            for x in (-0.06, width + 0.06)
        ),
        Box((width + 0.22, 0.14, 0.1), position=(width / 2, 0, height + 0.05), color=WHITE, name="Lintel"),
    ]
    return spec.add_body("Doorway", joint=Fixed(), shapes=[*shapes, *more], collides=False)


@checked
def hinged_door(
    *,
    push: Annotated[float, Parameter("Force on the handle, for half a second", "N", 0, 1000)] = 70.0,
    mass: Annotated[float, Parameter("Mass of the door", "kg", 1, 500)] = 25.0,
    spring: Annotated[float, Parameter("Stiffness of the closer, per radian", "N m", 0, 500)] = 10.0,
    damping: Annotated[float, Parameter("Damping of the closer, per rad/s", "N m", 0, 500)] = 7.0,
) -> Spec:
    """A door is pushed open, and its closer swings it shut against the frame."""
    spec = Spec(name="Hinged door", duration=6)
    width, height = 0.9, 2.0
    handle = (width - 0.08, 0, 1.0)
    spec.add_body(
        "Door",
        _doorway(spec, width, height),
        position=(0, -0.05, 0),
        joint=Revolute(
            axis=(0, 0, -1), limits=(0, 2), stiffness=spring, rest=-0.2, damping=damping, friction=0.3
        ),
        shapes=[
            Box((width, 0.04, height - 0.02), position=(width / 2, 0, height / 2), color=WOOD),
            *(
                Sphere(0.035, position=np.add(handle, (0, y, 0)), color=BRASS, decorative=True, name="Knob")
                for y in (-0.05, 0.05)
            ),
        ],
        mass=mass,
        collides=False,
    )
    spec.add_force("Door", force=(0, -push, 0), point=handle, frame="body", start=0.5, end=1.0)
    return spec


@checked
def sliding_door(
    *,
    mass: Annotated[float, Parameter("Mass of the door", "kg", 1, 500)] = 40.0,
    max_force: Annotated[float, Parameter("The most that the motor can push with", "N", 1, 5000)] = 80.0,
    max_speed: Annotated[float, Parameter("Top speed of the motor", "m/s", 0.05, 5)] = 0.8,
) -> Spec:
    """An automatic door: a servo with a limited force and speed slides it open and shut."""
    spec = Spec(name="Sliding door", duration=8)
    width, height = 1.0, 2.0
    track = Box(
        (2 * width + 0.2, 0.06, 0.06), position=(width, -0.1, height + 0.05), color=STEEL, name="Track"
    )
    grip = rod((0.1, -0.05, 0.8), (0.1, -0.05, 1.3), 0.015, color=STEEL, decorative=True, name="Grip")
    spec.add_body(
        "Door",
        _doorway(spec, width, height, track),
        position=(0, -0.1, 0),
        joint=Prismatic(axis=X, limits=(0, width), friction=5),
        shapes=[Box((width, 0.03, height), position=(width / 2, 0, height / 2 + 0.02), color=TEAL), grip],
        mass=mass,
        collides=False,
    )
    target = Track([0, 0.5, 4.5], [0, 0.95 * width, 0], "hold")
    spec.add_motor("Door", mode="position", target=target, max_effort=max_force, max_speed=max_speed)
    return spec

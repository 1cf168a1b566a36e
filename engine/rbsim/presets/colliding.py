"""Things that stand, roll, topple and collide."""

import math
from typing import Annotated

import numpy as np

from ..geometry.frames import Frame, turn_about
from ..model.model import Spec
from ..spec.joints import Fixed, Free, Revolute
from ..spec.shapes import Box, Capsule, Cylinder, Shape, Sphere
from .flying import LEG_HEIGHT, add_multicopter
from .parameters import Parameter, checked
from .parts import BLUE, BRASS, RED, SLATE, STEEL, TEAL, WHITE, WOOD, X, Y, Z, add_ground, disc, rod

_COLORS = (RED, BRASS, TEAL, BLUE)
_UP_TO_LEVEL = (-math.pi / 2, math.pi / 2)


def _add_plate(spec: Spec, radius: float, friction: float) -> float:
    """A round plate on the ground. Returns the height of its top."""
    height = 0.04 * radius
    add_ground(spec, rod((0, 0, 0), (0, 0, height), radius, color=WOOD, name="Plate"), friction=friction)
    return height


@checked
def spinning_top(
    *,
    speed: Annotated[float, Parameter("Spin about its own axis", "rad/s", -1000, 1000)] = 200.0,
    tilt: Annotated[float, Parameter("Angle of its axis from the vertical", "rad", 0, 0.6)] = 0.35,
    friction: Annotated[float, Parameter("Friction of the tip on the plate", "", 0, 1)] = 0.3,
) -> Spec:
    """A top stands on its tip and precesses, with nothing to hold it."""
    spec, tip, arm, radius = Spec(name="Spinning top", duration=10), 0.001, 0.03, 0.04
    height = _add_plate(spec, 0.08, friction)
    shapes = [
        *disc(Z, radius, 0.01, RED, center=(0, 0, arm)),
        Capsule(tip, 0.01, position=(0, 0, 0.005), color=STEEL, name="Tip"),
        Capsule(0.003, 0.058, position=(0, 0, 0.037), color=STEEL, name="Spindle"),
    ]
    # The slow rate of a fast top, so that it starts with little nodding.
    rate = 2 * 9.81 * arm / (radius**2 * speed) if abs(speed) > 80 else 0.0
    spec.add_body(
        "Top",
        position=(0, 0.035, height + tip),
        orientation=turn_about(X, tilt),
        joint=Free(angular_velocity=(0, rate * math.sin(tilt), speed)),
        shapes=shapes,
        friction=friction,
    )
    return spec


@checked
def tippe_top(
    *,
    speed: Annotated[float, Parameter("Spin about its own axis", "rad/s", -500, 500)] = 180.0,
    friction: Annotated[
        float, Parameter("Friction on the plate, which is what turns it over", "", 0, 1)
    ] = 0.15,
) -> Spec:
    """A spinning ball with a low centre of mass turns over, and rises onto its stem."""
    spec, radius, mass, tilt = Spec(name="Tippe top", duration=10), 0.02, 0.015, 0.1
    height = _add_plate(spec, 0.045, friction)
    shapes = [
        Sphere(radius, color=BLUE, name="Ball"),
        Capsule(0.25 * radius, radius, position=(0, 0, 0.55 * radius), color=BRASS, name="Stem"),
        Cylinder(1.005 * radius, 0.2 * radius, color=WHITE, decorative=True, name="Band"),
        Sphere(
            0.6 * radius, position=(0.36 * radius, 0, -0.25 * radius), color=RED, decorative=True, name="Spot"
        ),
    ]
    spec.add_body(
        "Tippe top",
        position=(0, 0, height + radius),
        orientation=turn_about(X, tilt),
        joint=Free(angular_velocity=(0, speed * math.sin(tilt), speed * math.cos(tilt))),
        shapes=shapes,
        mass=mass,
        # It is hollow under the stem.
        center_of_mass=(0, 0, -0.15 * radius),
        inertia=[0.45 * mass * radius**2] * 3,
        friction=friction,
    )
    return spec


@checked
def newtons_cradle(
    *,
    balls: Annotated[int, Parameter("Number of balls", "", 2, 12)] = 5,
    lifted: Annotated[int, Parameter("How many are drawn back; one always stays", "", 1, 11)] = 1,
    angle: Annotated[float, Parameter("How far they are drawn back", "rad", 0, 1.4)] = 0.7,
    restitution: Annotated[float, Parameter("Share of the speed that a blow gives back", "", 0, 1)] = 1.0,
) -> Spec:
    """Steel balls hang in a row, and as many fly out as swing in."""
    spec, radius, length, height, half_width = (
        Spec(name="Newton's cradle", duration=10),
        0.02,
        0.2,
        0.26,
        0.07,
    )
    reach = (balls + 1.5) * radius
    frame: list[Shape] = [
        Box((2 * reach + 0.04, 2 * half_width + 0.04, 0.016), position=(0, 0, 0.008), color=WOOD, name="Base")
    ]
    for y in (-half_width, half_width):
        frame.append(rod((-reach, y, height), (reach, y, height), 0.004, color=BRASS, name="Bar"))
        for x in (-reach, reach):
            frame.append(rod((x, y, 0), (x, y, height), 0.004, color=BRASS, name="Post"))
            frame.append(Sphere(0.007, position=(x, y, height), color=BRASS, name="Knob"))
    stand = spec.add_body("Frame", joint=Fixed(), shapes=frame, collides=False)
    shapes = [
        Sphere(radius, position=(0, 0, -length), color=STEEL, name="Steel"),
        *(
            rod((0, y, 0), (0, 0, radius - length), 0.0006, color=SLATE, decorative=True, name="String")
            for y in (-half_width, half_width)
        ),
    ]
    for index in range(balls):
        start = angle if index < min(lifted, balls - 1) else 0.0
        spec.add_body(
            f"Ball {index + 1}",
            stand,
            # The hair's breadth keeps them from overlapping when their places are rounded to single precision.
            position=((2 * index + 1 - balls) * (radius + 1e-6), 0, height),
            orientation=turn_about(Y, start),
            joint=Revolute(axis=Y, start=start, limits=_UP_TO_LEVEL),
            shapes=shapes,
            density=7850,
            # On a hinge a ball turns as it swings, and would rub on the next.
            friction=0,
            restitution=restitution,
        )
    return spec


@checked
def dominoes(
    *,
    count: Annotated[int, Parameter("Number of dominoes", "", 2, 300)] = 60,
    spacing: Annotated[
        float, Parameter("From one to the next, as a share of their height", "", 0.3, 1.2)
    ] = 0.6,
    friction: Annotated[float, Parameter("Friction of the dominoes", "", 0, 1)] = 0.3,
) -> Spec:
    """A spiral of dominoes falls, one after another."""
    spec, size = Spec(name="Dominoes", duration=max(10, count / 15)), np.array([0.0075, 0.024, 0.048])
    # An Archimedean spiral, by equal steps along it.
    growth, angles = 1.3 * size[2] / math.tau, [1.4 * math.tau]
    while len(angles) < count:
        angles.append(angles[-1] + spacing * size[2] / (growth * math.hypot(1, angles[-1])))
    height = _add_plate(spec, growth * angles[-1] + 1.2 * size[2], friction=1.0)
    for index, angle in enumerate(reversed(angles)):
        place = (growth * angle * math.cos(angle), growth * angle * math.sin(angle), height)
        pose = Frame.of(turn_about(Z, angle + math.atan(angle) + math.pi), place)
        # The first leans on its front edge, just past its balance.
        lean = 0.0 if index else 1.3 * math.atan(size[0] / size[2])
        pose = pose.then(Frame.of(turn_about(Y, lean), (size[0] / 2, 0, 0)))
        spec.add_body(
            f"Domino {index + 1}",
            position=pose.point((-size[0] / 2, 0, size[2] / 2)),
            orientation=pose.quaternion,
            shapes=[Box(size, color=_COLORS[index * len(_COLORS) // count])],
            friction=friction,
        )
    return spec


@checked
def box_stack(
    *,
    rows: Annotated[int, Parameter("Number of rows", "", 1, 20)] = 6,
    swing: Annotated[
        float, Parameter("How far the ball is drawn back; at 0 the stack stands", "rad", 0, 1.5)
    ] = 1.1,
    mass: Annotated[float, Parameter("Mass of the ball; a box has 1 kg", "kg", 0.1, 200)] = 8.0,
) -> Spec:
    """A pyramid of boxes stands still until a wrecking ball knocks it down."""
    spec, edge = Spec(name="Box stack", duration=10), 0.2
    span, radius = (rows + 2) * edge, 0.8 * edge
    height, back = span + radius, -(radius + 0.6 * edge)
    pivot, half_width = (0, back, height), 0.6 * span
    gantry = [rod((-half_width, back, height), (half_width, back, height), 0.025, color=SLATE, name="Beam")]
    for x in (-half_width, half_width):
        gantry.append(rod((x, back, 0), (x, back, height + 0.04), 0.03, color=SLATE, name="Post"))
    paint = Box((1.5 * span, 1.8 * span, 0.001), color=WHITE, decorative=True, name="Paint")
    ground = add_ground(spec, *gantry, paint)
    for row in range(rows):
        for place in range(rows - row):
            spec.add_body(
                f"Box {row + 1}.{place + 1}",
                position=(1.08 * edge * (place - (rows - row - 1) / 2), 0, (row + 0.5) * edge),
                shapes=[Box([edge] * 3, color=_COLORS[row % len(_COLORS)])],
                mass=1.0,
            )
    length = height - max(0.3 * rows * edge, 1.2 * radius)
    spec.add_body(
        "Ball",
        ground,
        position=pivot,
        orientation=turn_about(X, -swing),
        joint=Revolute(axis=X, start=-swing, limits=_UP_TO_LEVEL, damping=0.15 * mass * length**2),
        shapes=[
            Sphere(radius, position=(0, 0, -length), color=SLATE, name="Iron"),
            rod((0, 0, 0), (0, 0, -length), 0.008, color=STEEL, decorative=True, name="Rod"),
        ],
        mass=mass,
    )
    return spec


@checked
def quadcopter_landing(
    *,
    distance: Annotated[float, Parameter("From the start to the landing pad", "m", 1, 10)] = 1.6,
    height: Annotated[float, Parameter("Height of the landing pad", "m", 0.01, 2)] = 0.3,
) -> Spec:
    """A quadcopter takes off from the floor, flies to a raised pad and lands on it."""
    pace = math.sqrt(max(distance / 2, height + 0.6, 1))
    spec, start, end = Spec(name="Quadcopter landing", duration=10 * pace), -distance / 2, distance / 2
    add_ground(
        spec,
        rod((end, 0, 0), (end, 0, height), 0.35, color=TEAL, name="Pad"),
        *(
            Box(size, position=(end + x, 0, height), color=WHITE, decorative=True, name="Mark")
            for x, size in ((-0.09, (0.04, 0.3, 0.001)), (0.09, (0.04, 0.3, 0.001)), (0, (0.14, 0.04, 0.001)))
        ),
    )
    craft = add_multicopter(spec, "Quadcopter", 4, 0.468, (start, 0, LEG_HEIGHT), BLUE)
    cruise = height + 0.6
    # The last stop lies a little under the pad, so that the craft is sure to settle on it.
    stops = (
        (0.0, start, LEG_HEIGHT),
        (0.7, start, LEG_HEIGHT),
        (2.7, start, cruise),
        (5.2, end, cruise),
        (8.0, end, height + LEG_HEIGHT - 0.02),
    )
    spec.add_flight_controller(craft, waypoints=[(time * pace, x, 0, z, 0) for time, x, z in stops])
    return spec

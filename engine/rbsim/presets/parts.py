"""Colours and pieces that the presets share."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..geometry.frames import Frame, turn_z_onto
from ..model.model import Spec
from ..spec.checks import ORIGIN, Vector
from ..spec.joints import Fixed
from ..spec.shapes import Box, Cylinder, Mesh, Plane, Shape, Sphere

STEEL = (0.55, 0.57, 0.6)
SLATE = (0.05, 0.06, 0.08)
BRASS = (0.8, 0.5, 0.1)
RED = (0.75, 0.05, 0.03)
BLUE = (0.03, 0.2, 0.65)
TEAL = (0.02, 0.42, 0.38)
WOOD = (0.33, 0.14, 0.05)
WHITE = (0.9, 0.9, 0.88)
CONCRETE = (0.5, 0.52, 0.56)

X, Y, Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
RPM = math.tau / 60


def rod(start: Vector, end: Vector, radius: float, **looks: Any) -> Cylinder:
    """A cylinder between two points."""
    span = np.subtract(end, start)
    length = float(np.linalg.norm(span))
    middle = np.add(start, span / 2)
    return Cylinder(radius, length, position=middle, orientation=turn_z_onto(span / length), **looks)


def cone(low_radius: float, high_radius: float, low: float, high: float, **looks: Any) -> Mesh:
    """A cone along z without its tip, between two heights."""
    sides = 24
    angles, here = np.arange(sides) * math.tau / sides, np.arange(sides)
    rings = [
        np.c_[radius * np.cos(angles), radius * np.sin(angles), z + 0 * angles]
        for radius, z in ((low_radius, low), (high_radius, high))
    ]
    there = (here + 1) % sides
    faces = (
        (here, there, there + sides),
        (here, there + sides, here + sides),
        (there, here, 0 * here + 2 * sides),
        (here + sides, there + sides, 0 * here + 2 * sides + 1),
    )
    return Mesh(np.vstack([*rings, (0, 0, low), (0, 0, high)]), np.hstack(faces).T, **looks)


def disc(
    axis: Vector, radius: float, thickness: float, color: Vector, center: Vector = ORIGIN
) -> list[Shape]:
    """A wheel, with a stripe from hub to rim that shows its spin."""
    frame = Frame.of(turn_z_onto(axis), center)
    stripe = Box(
        (0.76 * radius, 0.2 * radius, thickness + 0.01 * radius),
        position=frame.point((0.57 * radius, 0, 0)),
        orientation=frame.quaternion,
        color=WHITE,
        decorative=True,
        name="Spin mark",
    )
    wheel = Cylinder(
        radius, thickness, position=center, orientation=frame.quaternion, color=color, name="Disc"
    )
    trim: dict[str, Any] = {"position": center, "orientation": frame.quaternion, "decorative": True}
    rim = Cylinder(1.025 * radius, 0.7 * thickness, color=BRASS, name="Rim", **trim)
    hub = Cylinder(0.22 * radius, thickness + 0.1 * radius, color=BRASS, name="Hub", **trim)
    return [wheel, stripe, rim, hub]


def add_stand(spec: Spec, height: float, thickness: float) -> str:
    """A post on a round foot, with a ball on top at (0, 0, height)."""
    shapes = [
        rod((0, 0, 0), (0, 0, 2 * thickness), 0.3 * height, color=SLATE, name="Foot"),
        rod((0, 0, 0), (0, 0, height), thickness, color=STEEL, name="Post"),
        Sphere(1.8 * thickness, position=(0, 0, height), color=STEEL, name="Pivot"),
    ]
    return spec.add_body("Stand", joint=Fixed(), shapes=shapes, collides=False)


def add_ground(spec: Spec, *fixtures: Shape, friction: float = 0.5) -> str:
    """An endless floor, with what is fixed to it."""
    shapes = [Plane(color=CONCRETE, name="Floor"), *fixtures]
    return spec.add_body("Ground", joint=Fixed(), shapes=shapes, friction=friction)


def add_rail(spec: Spec, length: float, height: float) -> str:
    """Two bars along x between two end blocks."""
    half = length / 2
    shapes: list[Shape] = [
        rod((-half, y, height), (half, y, height), 0.012, color=STEEL, name="Bar") for y in (-0.04, 0.04)
    ]
    for x in (-half - 0.03, half + 0.03):
        shapes.append(
            Box((0.06, 0.2, height + 0.05), position=(x, 0, height / 2 + 0.025), color=SLATE, name="End")
        )
    return spec.add_body("Rail", joint=Fixed(), shapes=shapes, collides=False)


def bar(length: float, width: float, layer: float, color: Vector) -> list[Shape]:
    """A link along +x that lies at y = layer, with round ends and a pin through each."""
    shapes: list[Shape] = [Box((length, 0.4 * width, width), position=(length / 2, layer, 0), color=color)]
    for x in (0, length):
        for name, reach, radius, tint in (("End", 0.21, 0.5, color), ("Pin", 0.4, 0.2, WHITE)):
            ends = (x, layer - reach * width, 0), (x, layer + reach * width, 0)
            shapes.append(rod(*ends, radius * width, color=tint, decorative=True, name=name))
    return shapes


def gear(teeth: int, radius: float, color: Vector, phase: float) -> list[Shape]:
    """A spur gear about y, with a tooth at the angle `phase` from +x. `radius` is that of its pitch circle."""
    module, thickness = 2 * radius / teeth, 0.02
    outline = ((-1.5, -0.3), (0.9, -0.11), (0.9, 0.11), (-1.5, 0.3))
    corners = [
        ((radius + rise * module) * math.cos(angle), y, (radius + rise * module) * math.sin(angle))
        for tooth in range(teeth)
        for y in (-thickness / 2, thickness / 2)
        for rise, share in outline
        for angle in [phase + (tooth + share) * math.tau / teeth]
    ]
    quads = ((0, 1, 2, 3), (7, 6, 5, 4), (0, 4, 5, 1), (1, 5, 6, 2), (2, 6, 7, 3), (3, 7, 4, 0))
    faces = np.array([triangle for a, b, c, d in quads for triangle in ((a, b, c), (a, c, d))])
    triangles = (faces + 8 * np.arange(teeth)[:, None, None]).reshape(-1, 3)
    rim = Mesh(corners, triangles, color=color, decorative=True, name="Teeth")
    return [*disc(Y, radius - 1.1 * module, 1.02 * thickness, color), rim]

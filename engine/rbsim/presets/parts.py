"""Colours and pieces that the presets share."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..model.frames import Frame, turn_z_onto
from ..spec.checks import ORIGIN, Vector
from ..spec.joints import Fixed
from ..spec.shapes import Box, Cylinder, Shape, Sphere
from ..spec.spec import Spec

STEEL = (0.55, 0.57, 0.6)
SLATE = (0.05, 0.06, 0.08)
BRASS = (0.8, 0.5, 0.1)
RED = (0.75, 0.05, 0.03)
BLUE = (0.03, 0.2, 0.65)
TEAL = (0.02, 0.42, 0.38)
WHITE = (0.9, 0.9, 0.88)

X, Y, Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
RPM = math.tau / 60


def rod(start: Vector, end: Vector, radius: float, **looks: Any) -> Cylinder:
    """A cylinder between two points."""
    span = np.subtract(end, start)
    length = float(np.linalg.norm(span))
    middle = np.add(start, span / 2)
    return Cylinder(radius, length, position=middle, orientation=turn_z_onto(span / length), **looks)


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

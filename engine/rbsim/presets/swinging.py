"""Things that swing."""

import math
from typing import Annotated

from ..geometry.frames import turn_about
from ..model.model import Spec
from ..spec.joints import Fixed, Revolute
from ..spec.shapes import Box
from .parameters import Parameter, checked
from .parts import BLUE, BRASS, RED, SLATE, STEEL, TEAL, WHITE, Y, rod


@checked
def pendulum(
    *,
    links: Annotated[int, Parameter("Number of links; two or more swing chaotically", "", 1, 100)] = 2,
    length: Annotated[float, Parameter("Length of all the links together", "m", 0.01, 100)] = 1.0,
    mass: Annotated[float, Parameter("Mass of each link", "kg", 0.001, 1000)] = 1.0,
    angle: Annotated[float, Parameter("Start angle from hanging down", "rad", -math.pi, math.pi)] = math.pi
    / 2,
) -> Spec:
    """A chain of hinged bars, released from rest."""
    spec = Spec(name="Pendulum", duration=10)
    link, height = length / links, 1.15 * length
    width = min(0.06 * length, 0.3 * link)
    depth, behind = 0.4 * width, 0.1 * length
    parent = spec.add_body(
        "Stand",
        joint=Fixed(),
        shapes=[
            Box(
                [0.5 * length, 0.35 * length, 0.03 * length],
                position=(0, behind, 0.015 * length),
                color=SLATE,
            ),
            rod((0, behind, 0), (0, behind, height + 0.04 * length), 0.02 * length, color=STEEL, name="Post"),
            rod((0, behind, height), (0, 0, height), 0.2 * width, color=STEEL, name="Arm"),
        ],
        collides=False,
    )
    for index in range(links):
        # The bars lie in two layers, so that neighbours fold past each other.
        layer = -1.2 * depth * (index % 2)
        color = (RED, BLUE, BRASS, TEAL)[index % 4]
        ends = [
            rod(
                (0, layer - depth * 0.51, z),
                (0, layer + depth * 0.51, z),
                width / 2,
                color=color,
                decorative=True,
                name="End",
            )
            for z in (0, -link)
        ]
        pin = rod(
            (0, -2 * depth, 0), (0, 0.8 * depth, 0), 0.2 * width, color=WHITE, decorative=True, name="Pin"
        )
        parent = spec.add_body(
            f"Link {index + 1}",
            parent,
            position=(0, 0, -link if index else height),
            orientation=turn_about(Y, 0 if index else angle),
            joint=Revolute(axis=Y, start=0 if index else angle),
            shapes=[Box((width, depth, link), position=(0, layer, -link / 2), color=color), *ends, pin],
            mass=mass,
            collides=False,
        )
    return spec

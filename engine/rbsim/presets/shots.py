"""Destruction, and a pour."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from ..geometry.fracture import fracture
from ..geometry.frames import turn_about
from ..geometry.outlines import triangles_of
from ..model.model import Spec
from ..spec.checks import Vector
from ..spec.glue import GLUE_MATERIALS
from ..spec.joints import Fixed, Free, Spherical
from ..spec.shapes import Box, Capsule, Mesh, Shape, Sphere
from .parameters import Parameter, checked
from .parts import BRASS, RED, SLATE, STEEL, TEAL, X, Z, add_ground, rod

_BRICKS = ((0.42, 0.1, 0.05), (0.5, 0.15, 0.07), (0.34, 0.08, 0.05))
_STONES = ((0.42, 0.27, 0.12), (0.3, 0.19, 0.09), (0.52, 0.38, 0.2))
_MORTAR, _MASONRY = GLUE_MATERIALS["mortar"]
_IRON = GLUE_MATERIALS["cast iron"][1]


def _add_shards(spec: Spec, name: str, block: Box, pieces: int, center: Vector) -> list[str]:
    corners, triangles = np.unique(triangles_of([block]).reshape(-1, 3), axis=0, return_inverse=True)
    shards = fracture(Mesh(corners, triangles.reshape(-1, 3)), pieces, center=center)
    return [
        spec.add_body(
            f"{name} {index + 1}",
            position=(middle := shard.vertices.mean(axis=0)),
            shapes=[Mesh(shard.vertices - middle, shard.triangles, color=_BRICKS[index % len(_BRICKS)])],
            density=_MASONRY,
            friction=0.7,
            asleep=True,
        )
        for index, shard in enumerate(shards)
    ]


def _iron_ball(radius: float) -> Sequence[Shape]:
    return [Sphere(radius, color=SLATE, name="Iron")]


@checked
def wrecking_ball(
    *,
    shards: Annotated[int, Parameter("Number of shards in the wall", "", 10, 1000)] = 250,
    swing: Annotated[float, Parameter("How far the ball is drawn back", "rad", 0, 1.5)] = 1.2,
    strength: Annotated[float, Parameter("Strength of the mortar", "Pa", 2e4, 1e7)] = _MORTAR,
) -> Spec:
    """A wrecking ball swings through a wall, and the rest of it stands."""
    spec, radius, length, low, links = Spec(name="Wrecking ball", duration=5), 0.45, 5.0, 2.1, 6
    top = np.array([0, -0.8, low + length])
    beam = [rod(np.add(top, (-3.8, 0, 0)), np.add(top, (3.8, 0, 0)), 0.1, color=BRASS, name="Beam")]
    beam += [
        rod((x, top[1], 0), np.add(top, (x, 0, 0.15)), 0.12, color=BRASS, name="Post") for x in (-3.8, 3.8)
    ]
    ground = add_ground(spec, *beam, friction=0.7)
    wall = _add_shards(spec, "Shard", Box((6, 0.25, 3), position=(0, 0, 1.5)), shards, (0, 0, low))
    spec.add_glue(wall, strength=strength, to=[ground])
    pitch, holder = (length - radius) / links, ground
    shapes = [Capsule(0.04, pitch - 0.04, position=(0, 0, -pitch / 2), color=STEEL, name="Cable")]
    for index in range(links):
        holder = spec.add_body(
            f"Link {index + 1}",
            holder,
            position=(0, 0, -pitch) if index else top,
            orientation=turn_about(X, 0 if index else -swing),
            joint=Spherical(),
            shapes=shapes,
            density=_IRON,
            angular_damping=10.0,
        )
    spec.add_body(
        "Ball",
        holder,
        position=(0, 0, -pitch - radius),
        joint=Spherical(anchor=(0, 0, radius)),
        shapes=_iron_ball(radius),
        density=_IRON,
        damping=0.2,
        angular_damping=2.0,
    )
    return spec


@checked
def falling_tower(
    *,
    courses: Annotated[int, Parameter("Number of rows of blocks", "", 6, 60)] = 30,
    speed: Annotated[float, Parameter("Speed of the ball; at 0 the tower stands", "m/s", 0, 60)] = 22.0,
    strength: Annotated[float, Parameter("Strength of the mortar", "Pa", 1e4, 1e7)] = _MORTAR,
) -> Spec:
    """A ball knocks the foot from under a tower, which leans, breaks and falls."""
    spec, edge, height, blocks = Spec(name="Falling tower", duration=7), 0.4, 0.35, []
    ground = add_ground(spec, friction=0.8)
    # Four blocks chase each other round a square, the other way round in each course.
    for course in range(courses):
        for side in range(4):
            angle, shift = side * math.pi / 2, 0.5 * edge * (-1) ** course
            x, y = math.cos(angle), math.sin(angle)
            blocks.append(
                spec.add_body(
                    f"Block {course + 1}.{side + 1}",
                    position=(
                        shift * x - 1.5 * edge * y,
                        shift * y + 1.5 * edge * x,
                        (course + 0.5) * height,
                    ),
                    orientation=turn_about(Z, angle),
                    shapes=[Box((3 * edge, edge, height), color=_STONES[(course + side) % len(_STONES)])],
                    density=_MASONRY,
                    friction=0.8,
                    asleep=True,
                )
            )
    spec.add_glue(blocks, strength=strength, to=[ground])
    spec.add_body(
        "Ball",
        position=(0.6, -8, 0.6),
        joint=Free(velocity=(0, speed, 0)),
        shapes=_iron_ball(0.6),
        density=_IRON,
        damping=0.6,
        angular_damping=2.0,
    )
    return spec


@checked
def vortex_pour(
    *,
    count: Annotated[int, Parameter("Number of pieces", "", 1, 10_000)] = 600,
    swirl: Annotated[float, Parameter("How fast the vortex turns them", "rad/s", -8, 8)] = 3.0,
) -> Spec:
    """Pieces pour into a basin, and a vortex whirls them round."""
    spec, edge, mass, layers = Spec(name="Vortex pour", duration=8), 0.06, 0.1, 30
    across = math.ceil(math.sqrt(count / layers))
    spout = 2 * edge * across
    radius, height, sides = max(1.1, 2.2 * spout), 2.0, 24
    rim: list[Shape] = [
        Box(
            (0.06, 1.05 * math.tau * radius / sides, 0.45),
            position=(radius * math.cos(angle), radius * math.sin(angle), 0.225),
            orientation=turn_about(Z, angle),
            color=TEAL,
            name="Rim",
        )
        for angle in np.arange(sides) * math.tau / sides
    ]
    add_ground(spec, *rim, friction=0.1)
    middle = (0.45 * radius, 0, height)
    pipe = rod(np.add(middle, (0, 0, -0.15)), np.add(middle, (0, 0, 0.5)), 0.75 * spout, color=STEEL)
    spec.add_body("Spout", joint=Fixed(), shapes=[pipe], collides=False)
    # Each place in the spout lets one go every fourth frame, at its own phase.
    random, (layer, place) = np.random.default_rng(0), np.divmod(np.arange(count), across**2)
    frames, turns = 4 * layer + random.integers(4, size=across**2)[place], random.normal(size=(count, 4))
    grid = np.c_[place % across, place // across, 0 * place] - (across - 1) / 2 * np.array([1, 1, 0])
    spec.add_instances(
        "Pieces",
        [Box([edge] * 3, color=RED)],
        middle + 2 * edge * grid[frames.argsort(kind="stable")],
        orientations=turns / np.linalg.norm(turns, axis=1, keepdims=True),
        appears_at=np.sort(frames) / 24,
        joint=Free(velocity=(0, 0, -3)),
        mass=mass,
        friction=0.1,
    )
    # Air that turns as a whole, and a pull inward as hard as the turning throws them out.
    drag = 2 * mass
    spec.add_field("vortex", drag * swirl, name="Vortex", drag=drag)
    spec.add_field("harmonic", mass * swirl**2, name="Inflow", shape="line")
    return spec

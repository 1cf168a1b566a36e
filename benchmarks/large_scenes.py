"""Eight large scenes of contact, as data that any engine can load.

All have a floor at z = 0, a friction of 0.5 and no bounce. `size` scales the number of bodies.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from manifold3d import Manifold

from rbsim.rotations import Rotation

FPS, FRICTION, GRAVITY = 24, 0.5, 9.81
WOOD, BRICK, STONE, STEEL = 700.0, 1900.0, 2500.0, 7800.0
UPRIGHT, STILL = (1.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Form:
    """A "box" and its edges, a "ball" and its radius, a "capsule" with its radius and length, a "hull" or a "mesh"."""

    kind: str
    measures: tuple[float, ...] = ()
    vertices: np.ndarray | None = None
    triangles: np.ndarray | None = None


class Joint(NamedTuple):
    """A ball joint to an earlier body, with the pivot in the frame of each."""

    parent: int
    in_parent: np.ndarray
    in_child: np.ndarray


class Thing(NamedTuple):
    form: Form
    position: np.ndarray
    orientation: np.ndarray | tuple[float, ...] = UPRIGHT
    density: float = WOOD
    velocity: tuple[float, ...] = STILL
    joint: Joint | None = None


@dataclass
class LargeScene:
    seconds: float
    length: float  # of a usual body, by which errors are divided
    things: list[Thing] = field(default_factory=list)
    vessel: Form | None = None  # a fixed mesh


def _random() -> np.random.RandomState:
    """The one generator whose numbers are the same in Blender's NumPy and in the peers'."""
    return np.random.RandomState(1)


def _tumbled(count: int) -> np.ndarray:
    return Rotation(_random().standard_normal((count, 4))).as_quaternion()


def _stacked(count: int, layers: int, spacing: float, lowest: float) -> np.ndarray:
    """So many places in square layers about the z axis. The top one may not be full."""
    side = math.ceil(math.sqrt(count / layers))
    layer, row, column = np.unravel_index(np.arange(count), (layers, side, side))
    return np.c_[column - (side - 1) / 2, row - (side - 1) / 2, layer] * spacing + (0, 0, lowest)


def _hull_of(points: np.ndarray) -> Form:
    mesh = Manifold.hull_points(points).to_mesh64()
    return Form("hull", vertices=np.array(mesh.vert_properties), triangles=mesh.tri_verts.astype(np.int64))


def _band(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The triangles between two rings of vertices that go round anticlockwise. They face the axis."""
    next_lower, next_upper = np.roll(lower, -1), np.roll(upper, -1)
    return np.r_[np.c_[lower, upper, next_upper], np.c_[lower, next_upper, next_lower]]


def dish(radius: float, depth: float, rings: int = 24, sectors: int = 96) -> Form:
    """A paraboloid whose lowest point is at the origin."""
    shares, angles = np.arange(1, rings + 1)[:, None] / rings, np.arange(sectors) * math.tau / sectors
    x, y = radius * shares * np.cos(angles), radius * shares * np.sin(angles)
    rim = np.stack([x, y, np.broadcast_to(depth * shares**2, x.shape)], axis=-1).reshape(-1, 3)
    numbers = 1 + np.arange(len(rim)).reshape(rings, sectors)
    middle = np.c_[np.zeros(sectors, dtype=int), numbers[0], np.roll(numbers[0], -1)]
    triangles = np.concatenate([middle, *map(_band, numbers[:-1], numbers[1:])])
    return Form("mesh", vertices=np.r_[np.zeros((1, 3)), rim], triangles=triangles)


def _cannonball(radius: float, height: float, speed: float, flight: float) -> Thing:
    """A steel ball that comes along y, to reach that height over the origin after its time of flight."""
    start, velocity = np.array([0.03, -speed * flight, height]), (0.0, speed, GRAVITY * flight / 2)
    return Thing(Form("ball", (radius,)), start, density=STEEL, velocity=velocity)


def pile(size: float) -> LargeScene:
    """2000 tumbled boxes fall from eight layers."""
    box, places = Form("box", (0.24, 0.2, 0.16)), _stacked(round(2000 * size), 8, 0.37, 0.3)
    return LargeScene(4, 0.2, [Thing(box, *pose) for pose in zip(places, _tumbled(len(places)), strict=True)])


def pyramid(size: float) -> LargeScene:
    """1275 cubes stand in a triangle of 50 rows."""
    edge, rows = 0.25, max(round(50 * math.sqrt(size)), 2)
    cube, scene = Form("box", (edge,) * 3), LargeScene(4, edge)
    for level, count in enumerate(range(rows, 0, -1)):
        along = np.arange(count) - (count - 1) / 2
        scene.things += [Thing(cube, edge * np.array([x, 0, level + 0.5])) for x in along]
    return scene


def wall(size: float) -> LargeScene:
    """A ball goes through 1000 bricks in stretcher bond."""
    edges, courses = np.array([0.215, 0.1025, 0.065]), max(round(26 * math.sqrt(size)), 2)
    brick, scene = Form("box", tuple(edges.tolist())), LargeScene(4, edges[1])
    for course in range(courses):
        count = round(1.5 * courses) - course % 2
        along = np.arange(count) - (count - 1) / 2
        scene.things += [Thing(brick, edges * (x, 0, course + 0.5), density=BRICK) for x in along]
    height = courses * edges[2]
    scene.things.append(_cannonball(height / 6, 0.45 * height, speed=9, flight=0.5))
    return scene


def rocks(size: float) -> LargeScene:
    """1000 rocks of 24 corners, in twelve shapes, fall into a dish of 4512 triangles."""
    directions = _random().standard_normal((12, 24, 3))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    forms, radius = [_hull_of(own * (0.052, 0.038, 0.032)) for own in directions], 1.4 * math.sqrt(size)
    vessel = dish(radius, 0.6 * radius)
    vessel.vertices[:, 2] += 0.02
    places = _stacked(round(1000 * size), 10, 0.11, 0.08 + 0.3 * radius)
    poses = enumerate(zip(places, _tumbled(len(places)), strict=True))
    return LargeScene(4, 0.07, [Thing(forms[at % len(forms)], *pose, STONE) for at, pose in poses], vessel)


def shards(size: float) -> LargeScene:
    """A ball strikes a column that is cut into 300 Voronoi cells, which touch and are not glued."""
    edges, count = np.array([0.6, 0.6, 2.0]), max(round(300 * size), 2)
    sites = (_random().random_sample((count, 3)) - (0.5, 0.5, 0)) * edges
    scene = LargeScene(4, (edges.prod() / count) ** (1 / 3))
    for site in sites:
        cell = Manifold.cube(edges).translate(-edges * (0.5, 0.5, 0) - site)
        distances = np.linalg.norm(sites - site, axis=1)
        for other in distances.argsort()[1:]:
            if distances[other] / 2 > np.linalg.norm(np.abs(cell.bounding_box()).reshape(2, 3).max(axis=0)):
                break
            cell = cell.trim_by_plane((site - sites[other]) / distances[other], -distances[other] / 2)
        corners = np.array(cell.as_original().simplify(1e-9).to_mesh64().vert_properties)
        middle = corners.mean(axis=0)
        scene.things.append(Thing(_hull_of(corners - middle), site + middle, density=STONE))
    scene.things.append(_cannonball(0.2, 1.1, speed=10, flight=0.25))
    return scene


def balls(size: float) -> LargeScene:
    """10,000 marbles fall from sixteen layers between four walls."""
    marble, places = Form("ball", (0.025,)), _stacked(round(10_000 * size), 16, 0.056, 0.06)
    half = places[:, 0].max() + 0.06
    places += 0.004 * (_random().random_sample(places.shape) - 0.5)
    ring = [(half, half), (-half, half), (-half, -half), (half, -half)]
    corners = np.array([(x, y, z) for z in (-0.05, 1.5) for x, y in ring])
    walls = Form("mesh", vertices=corners, triangles=_band(np.arange(4), np.arange(4, 8)))
    return LargeScene(2, 0.05, [Thing(marble, place, density=STONE) for place in places], walls)


def _add_rod(scene: LargeScene, ends: np.ndarray, radius: float, parent: int | None) -> None:
    """A capsule that stops just short of two points, and hangs from its parent by the first."""
    along, middle = ends[1] - ends[0], ends.mean(axis=0)
    length = float(np.linalg.norm(along))
    turn, joint = Rotation([length + along[2], -along[1], along[0], 0]), None
    if parent is not None:
        above = scene.things[parent]
        pivot = Rotation(above.orientation).inverse().apply(ends[0] - above.position)
        joint = Joint(parent, pivot, np.array([0, 0, -length / 2]))
    rod = Form("capsule", (radius, length - 2.25 * radius))
    scene.things.append(Thing(rod, middle, turn.as_quaternion(), 1000.0, joint=joint))


# Of a figure that lies in the xy plane: each bone's parent, its two ends and its radius.
_SKELETON = [
    (None, (0, -0.15), (0, 0.45), 0.12),
    (0, (0, 0.45), (0, 0.73), 0.095),
    *(
        bone
        for side, first in ((1, 2), (-1, 6))
        for bone in (
            (0, (0.16 * side, 0.36), (0.46 * side, 0.38), 0.05),
            (first, (0.46 * side, 0.38), (0.74 * side, 0.42), 0.042),
            (0, (0.1 * side, -0.15), (0.15 * side, -0.58), 0.065),
            (first + 2, (0.15 * side, -0.58), (0.18 * side, -0.98), 0.05),
        )
    ),
]


def ragdolls(size: float) -> LargeScene:
    """30 figures of ten capsules on ball joints fall in two heaps."""
    scene, count = LargeScene(4, 0.1), max(round(30 * size), 1)
    for number, heading in enumerate(math.tau * _random().random_sample(count)):
        level, heap = divmod(number, 2)
        turn, first = Rotation.from_axis_angle((0, 0, 1), heading), len(scene.things)
        for parent, start, end, radius in _SKELETON:
            ends = turn.apply([(*start, 0), (*end, 0)]) + np.array([2.2 * heap, 0, 0.25 + 0.3 * level])
            _add_rod(scene, ends, radius, None if parent is None else first + parent)
    return scene


def rope(size: float) -> LargeScene:
    """A coil of 200 capsules on ball joints sinks onto itself."""
    scene, turns = LargeScene(3, 0.025), np.arange(max(round(200 * size), 2) + 1) / 24.5
    knots = np.c_[0.21 * np.cos(math.tau * turns), 0.21 * np.sin(math.tau * turns), 0.08 + 0.18 * turns]
    for link in range(len(knots) - 1):
        _add_rod(scene, knots[link : link + 2], 0.0125, link - 1 if link else None)
    return scene


SCENES = {scene.__name__: scene for scene in (pile, pyramid, wall, rocks, shards, balls, ragdolls, rope)}

"""Scenes with contact that several tests share, and an independent measure of overlap."""

import itertools
import math

import numpy as np
from scenes import G, matrix_of, unit

import rbsim
from rbsim.run import runner

CUBE_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


def turn(axis, degrees):
    half = math.radians(degrees) / 2
    return (math.cos(half), *(math.sin(half) * np.divide(axis, np.linalg.norm(axis))))


def on_floor(shape=None, gravity=(0, 0, -G), **surface):
    spec = rbsim.Spec(gravity)
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[shape or rbsim.Plane()], **surface)
    return spec


def cube_mesh(size, faces=CUBE_FACES, **options):
    """The last face is the top."""
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size
    return rbsim.Mesh(corners, [t for a, b, c, d in faces for t in ((a, b, c), (a, c, d))], **options)


def grid_mesh(size, cells, height=lambda x, y: 0 * x, **options):
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2, indexing="ij")
    at = np.arange(x.size).reshape(x.shape)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return rbsim.Mesh(np.stack([x, y, height(x, y)], axis=-1).reshape(-1, 3), triangles, **options)


FLOORS = {
    "plane": rbsim.Plane(),
    "box": rbsim.Box((80, 80, 1), position=(0, 0, -0.5)),
    "mesh": grid_mesh(80, 100),
}


def on_slope(degrees, shape, height, floor="plane", orientation=(1, 0, 0, 0), **body):
    """A body at rest on a slope whose downhill lies at 30 degrees to the axes. Returns that direction too."""
    tilt = turn((-math.sin(math.pi / 6), math.cos(math.pi / 6), 0), degrees)
    spec = rbsim.Spec()
    spec.add_body("floor", joint=rbsim.Fixed(), orientation=tilt, shapes=[FLOORS[floor]])
    spec.add_body("body", "floor", position=(0, 0, height), orientation=orientation, shapes=[shape], **body)
    return spec, matrix_of(tilt) @ (math.cos(math.pi / 6), math.sin(math.pi / 6), 0)


def pile(side=5, layers=8, edge=0.2, seed=0, stagger=0.9, **body):
    """Tumbled cubes. With no `stagger` they fall in columns, and build towers that topple."""
    rng, spec = np.random.default_rng(seed), on_floor()
    for place in itertools.product(range(layers), range(side), range(side)):
        shift = (place[0] % 2 * stagger, place[0] // 2 % 2 * stagger, 1)
        position = (np.array(place[::-1]) * 1.8 + shift) * edge
        spec.add_body(
            str(place), position=position, orientation=unit(rng, 4), shapes=[rbsim.Box([edge] * 3)], **body
        )
    return spec


def add_cubes(spec, places, edge=0.2, mass=1.0, name="cube"):
    """The places are in edges."""
    for index, place in enumerate(places):
        spec.add_body(
            f"{name}{index}", position=np.multiply(place, edge), shapes=[rbsim.Box([edge] * 3)], mass=mass
        )
    return spec


def pyramid(rows):
    return add_cubes(
        on_floor(), [(x - (rows - z) / 2, 0, z + 0.5) for z in range(rows) for x in range(rows - z)]
    )


def drift_of(run, names=None):
    """The farthest that any of some bodies has been from its start."""
    paths = np.array([run.position(name) for name in names or run.body_names])
    return np.linalg.norm(paths - paths[:, :1], axis=2).max()


def energy_gained(run):
    return (run.energy - np.minimum.accumulate(run.energy)).max()


def cube_overlap(run, edge, sample=-1):
    """The deepest overlap of equal cubes with each other or the floor z = 0, by separating axes."""
    names = [name for name in run.body_names if name != "floor"]
    centers = np.array([run.position(name)[sample] for name in names])
    axes = np.swapaxes(matrix_of(np.array([run.orientation(name)[sample] for name in names])), 1, 2)
    deepest = (np.abs(axes[:, :, 2]).sum(axis=1) * edge / 2 - centers[:, 2]).max()
    near = np.linalg.norm(centers[:, None] - centers, axis=2) < math.sqrt(3) * edge
    for a, b in zip(*np.nonzero(np.triu(near, 1)), strict=True):
        tried = np.r_[axes[a], axes[b], np.cross(axes[a][:, None], axes[b]).reshape(-1, 3)]
        tried = tried[np.linalg.norm(tried, axis=1) > 1e-9]
        room = np.abs(tried @ np.r_[axes[a], axes[b]].T).sum(axis=1) * edge / 2 - np.abs(
            tried @ (centers[a] - centers[b])
        )
        deepest = max(deepest, (room / np.linalg.norm(tried, axis=1)).min())
    return deepest


def fastest(run, sample=-1):
    return max(np.linalg.norm(run.velocity(name)[sample], axis=-1).max() for name in run.body_names)


def work_of(model, duration, fps=24, **settings):
    """What a run on one thread counts against its budgets."""
    simulation, work, is_done = rbsim.Simulation(model, duration, fps=fps, **settings), 0, False
    rbsim.set_threads(1)
    try:
        while not is_done:
            is_done = simulation.advance(0)
            work += runner._BUDGET - simulation._runner.packed.world.record.budget
    finally:
        rbsim.set_threads(None)
    return work

"""Seeded scenes of mixed shapes, joints and loops, and what must hold in every one of them.

Sizes differ by up to 1000 times and masses by up to 10,000; friction goes to 2, and restitution to 1.
"""

import warnings
from typing import NamedTuple

import numpy as np
from contact_scenes import grid_mesh
from narrow_phase import cloud_mesh
from scenes import G, matrix_of, totals, unit

import rbsim

SECONDS, FPS = 1.5, 200
# Calls that each do a few milliseconds' work. A scene that needs more for one sample has stalled. A link of half a
# millimetre can be whipped round at 100,000 rad/s, and following that takes hundreds.
MOST_CALLS = 2000


class Scene(NamedTuple):
    spec: rbsim.Spec
    shapes: dict  # one for each body that moves, about its origin
    mechanisms: dict  # the first body of each one's mechanism
    floats: bool


def any_shape(rng, size):
    """A shape within a ball whose diameter is `size`."""
    kind, (a, b, c) = rng.integers(7), size * rng.uniform(0.25, 0.55, 3)
    if kind == 0:
        return rbsim.Sphere(size / 2)
    if kind == 1:
        return rbsim.Capsule(a / 2.5, b)
    if kind == 2:
        return rbsim.Cylinder(0.7 * a, b * 10 ** rng.uniform(-1, 0))
    if kind == 3:
        points = rng.normal(size=(6, 3))
        points *= (a, b, c) / np.linalg.norm(points, axis=1, keepdims=True) * 0.9
        return cloud_mesh(np.r_[points, -points], collision="hull")
    return rbsim.Box((a, b, c * (10 ** rng.uniform(-2, -0.5) if kind == 4 else 1)))


def any_matter(rng, size, mass, shape):
    return {
        "shapes": [shape],
        "mass": mass,
        "friction": rng.choice([0, 0.5, rng.uniform(0, 2)]),
        "restitution": rng.choice([0, 0, 1, rng.uniform()]),
        "rolling_friction": 0.01 * size * (rng.random() < 0.1),
        **(
            {"center_of_mass": (0, 0, 0), "inertia": mass * size**2 * rng.uniform(0.02, 0.035, 3)}
            if isinstance(shape, rbsim.Mesh)
            else {}
        ),
    }


def any_joint(rng, anchor, size):
    kind, axis, is_limited = rng.integers(5), unit(rng), rng.random() < 0.3
    if kind == 0:
        return rbsim.Prismatic(axis, limits=(-0.2 * size, 0.2 * size))
    if kind <= 2:
        return rbsim.Spherical(anchor=anchor)
    return rbsim.Revolute(axis, anchor=anchor, **({"limits": (-0.7, 0.7)} if is_limited else {}))


def add_floor(rng, spec):
    floors = rbsim.Plane(), rbsim.Box((400, 400, 0.01), position=(0, 0, -0.005)), grid_mesh(400, 7)
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[floors[rng.integers(3)]], friction=rng.uniform(0, 2))


def free_place(rng, taken, reach, floats):
    """The middle of a ball that meets no other, and lies near one of them."""
    while True:
        center, radius = taken[rng.integers(len(taken))] if taken else (np.zeros(3), 0.0)
        way = np.add(unit(rng), (0, 0, 0 if floats else 1.5))
        place = center + way / np.linalg.norm(way) * (radius + reach) * rng.uniform(1.02, 1.5)
        is_clear = all(np.linalg.norm(place - other) > reach + own for other, own in taken)
        if is_clear and (floats or place[2] > reach):
            taken.append((place, reach))
            return place, center


def random_scene(seed):
    rng = np.random.default_rng(seed)
    floats = rng.random() < 0.35
    scene, taken = Scene(rbsim.Spec((0, 0, 0 if floats else -G)), {}, {}, floats), []
    largest, sizes, masses = 10 ** rng.uniform(-0.7, 0.2), rng.choice([0.3, 1, 3]), rng.choice([0.3, 2, 4])
    if not floats:
        add_floor(rng, scene.spec)
    for group in range(rng.integers(2, 8)):
        size, links = largest * 10 ** (-sizes * rng.random() * (group > 0)), rng.choice([1, 1, 1, 2, 3, 5])
        place, toward = free_place(rng, taken, size * (1.1 * links - 0.5), floats)
        aim = (toward - place) / np.linalg.norm(toward - place) + 0.2 * rng.normal(size=3)
        velocity = aim * rng.uniform(0.5 * floats, 4) * np.sqrt(largest)
        spin = rng.normal(size=3) * rng.choice([0, 2, 10]) / np.sqrt(largest)
        is_pinned = not floats and rng.random() < 0.15
        joint = rbsim.Spherical(anchor=(0, 0, size / 2)) if is_pinned else rbsim.Free(velocity, spin)
        if is_pinned and links == 1 and group:
            joint = rbsim.Fixed()
        names, pose = [], {"position": place, "orientation": unit(rng, 4)}
        for link in range(links):
            name, shape = f"{group}.{link}", any_shape(rng, size)
            matter = any_matter(rng, size, 10 ** (masses * (rng.random() - 0.5)), shape)
            scene.spec.add_body(name, names[-1] if names else None, joint=joint, **pose, **matter)
            names.append(name)
            scene.shapes[name], scene.mechanisms[name] = shape, names[0]
            way = np.add(unit(rng) * rng.choice([0, 0.7]), (1, 0, 0))
            way *= 1.05 * size / np.linalg.norm(way)
            pose, joint = {"position": way}, any_joint(rng, -way / 2, size)
        if links > 2 and rng.random() < 0.6:
            other, tip = None if is_pinned else names[0], (size / 2, 0, 0)
            if rng.random() < 0.5:
                scene.spec.add_loop(names[-1], other, joint=rbsim.Spherical(anchor=tip))
            else:
                scene.spec.add_loop(names[-1], other, joint=rbsim.Distance(tip), other_anchor=(0, 0, 0))
    return scene


def reach_of(shape, directions):
    """How far a shape reaches along each of some directions in its own frame."""
    if isinstance(shape, rbsim.Mesh):
        return (directions @ shape.vertices.T).max(axis=-1)
    if isinstance(shape, rbsim.Box):
        return np.abs(directions) @ shape.size / 2
    across = np.hypot(directions[..., 0], directions[..., 1]) if isinstance(shape, rbsim.Cylinder) else 1
    return shape.radius * across + np.abs(directions[..., 2]) * getattr(shape, "length", 0) / 2


DIRECTIONS = np.r_[np.eye(3), [unit(np.random.default_rng(seed)) for seed in range(100)]]


def crosses_middle(shape, path):
    """Whether a path in a shape's frame cuts the shape shrunk to half. Each shape is symmetric about its origin."""
    heights = path @ DIRECTIONS.T / (0.5 * reach_of(shape, DIRECTIONS))
    start, rise = heights[:-1], np.diff(heights, axis=0) + 1e-300
    with np.errstate(over="ignore"):
        ends = np.sort([(-1 - start) / rise, (1 - start) / rise], axis=0)
    return (ends[0].max(axis=1).clip(0) < ends[1].min(axis=1).clip(max=1)).any()


def passages(scene, run):
    frames = {name: (run.position(name), matrix_of(run.orientation(name))) for name in scene.shapes}
    for name, shape in scene.shapes.items():
        place, turn = frames[name]
        depth = reach_of(shape, turn[:, 2]) - place[:, 2]
        is_over_floor = np.abs(place[:, :2]).max(axis=1) < 190
        if not scene.floats and (depth * is_over_floor).max() > 0.5 * reach_of(shape, DIRECTIONS).min():
            yield f"{name} sank {depth.max():.2g} m into the floor"
        for other in scene.shapes:
            path = np.einsum("tij,ti->tj", turn, frames[other][0] - place)
            is_near = np.linalg.norm(path, axis=1).min() < 2 * reach_of(shape, DIRECTIONS).max()
            if scene.mechanisms[other] != scene.mechanisms[name] and is_near and crosses_middle(shape, path):
                yield f"{other} passed through {name}"


def faults_of(seed):
    """What went wrong in a scene, as sentences."""
    scene = random_scene(seed)
    model = scene.spec.compile()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rbsim.ModelWarning)
        simulation = rbsim.Simulation(model, SECONDS, fps=FPS)
        for sample in range(1, round(SECONDS * FPS) + 2):
            if not any(simulation.advance(0, sample) for _ in range(MOST_CALLS)):
                return [f"stalled at {simulation.progress:.0%}"]
    run = simulation.trajectory()
    faults = [str(warning) for warning in run.warnings if warning.code == rbsim.WarningCode.DEEP_OVERLAP]
    energy, momentum, spin = totals(model, run)
    at_stake = run.kinetic_energy.max() + np.ptp(run.potential_energy)
    if (gain := (energy - np.minimum.accumulate(energy)).max()) > 0.01 * at_stake:
        faults.append(f"gained {gain / at_stake:.2%} of its energy")
    for name, kept in (("momentum", momentum), ("angular momentum", spin)) if scene.floats else ():
        if (drift := np.linalg.norm(kept - kept[0], axis=1).max() / np.linalg.norm(kept[0])) > 1e-6:
            faults.append(f"its {name} drifted by {drift:.1e}")
    if any(passages(scene, run)):
        # Between two samples, a path past something that spins may only seem to cut it.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rbsim.ModelWarning)
            faults += passages(scene, rbsim.simulate(model, SECONDS, fps=20 * FPS))
    return faults

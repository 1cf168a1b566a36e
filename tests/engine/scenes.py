"""Scenes and measurements that several tests share. Nothing here uses the engine's own sums."""

import numpy as np

import rbsim
from rbsim.rotations import Rotation

G = 9.81
JOINTS = ("fixed", "revolute", "prismatic", "helical", "spherical", "planar", "free")


def matrix_of(quaternion):
    return Rotation(quaternion).as_matrix()


def unit(rng, size=3):
    vector = rng.normal(size=size)
    return vector / np.linalg.norm(vector)


def random_joint(rng, kind):
    axis, anchor, speed, start = unit(rng), rng.uniform(-0.3, 0.3, 3), rng.normal(), rng.normal()
    return {
        "fixed": rbsim.Fixed(),
        "revolute": rbsim.Revolute(axis, anchor, speed, start=start),
        "prismatic": rbsim.Prismatic(axis, speed, start=start),
        "helical": rbsim.Helical(axis, anchor, rng.uniform(-0.2, 0.2), speed, start=start),
        "spherical": rbsim.Spherical(anchor, rng.normal(size=3)),
        "planar": rbsim.Planar(axis),
        "free": rbsim.Free(rng.normal(size=3), rng.normal(size=3)),
    }[kind]


def add_random_body(spec, rng, name, parent, joint):
    """With an offset centre and a full inertia tensor, which frame errors cannot hide behind."""
    axes, spread = matrix_of(unit(rng, 4)), rng.uniform(0.01, 0.1, 3)
    return spec.add_body(
        name,
        parent,
        position=rng.uniform(-0.5, 0.5, 3),
        orientation=unit(rng, 4),
        joint=joint,
        mass=rng.uniform(0.5, 3),
        center_of_mass=rng.uniform(-0.2, 0.2, 3),
        inertia=axes @ np.diag(spread.sum() - spread) @ axes.T,
        collides=False,
    )


def random_forest(seed, bodies=10, joints=JOINTS, gravity=(0.7, -1.1, -G), root=None):
    """Every kind of joint, on random parents. With `root`, one tree on that kind of joint."""
    rng = np.random.default_rng(seed)
    spec = rbsim.Spec(gravity)
    kinds = rng.permutation(np.resize(joints, bodies))
    for index, kind in enumerate(kinds):
        parent = rng.integers(0 if root else -1, index) if index else -1
        joint = random_joint(rng, root if root and not index else kind)
        add_random_body(spec, rng, f"b{index}", None if parent < 0 else f"b{parent}", joint)
    return spec


def random_state(model, rng):
    q = rng.uniform(-2, 2, model.nq)
    for name, body in model.spec.bodies.items():
        if body.joint.nq > body.joint.nv:
            q[model.q_slice(name)][-4:] = unit(rng, 4)
    return q, rng.normal(size=model.nv), rng.normal(size=model.nv)


def totals(model, run):
    """Energy, momentum and angular momentum of the moving bodies, from their poses and velocities."""
    energy, momentum, spin = 0, 0, 0
    spec, moving = model.spec, set()
    for name, body in spec.bodies.items():
        if body.joint.nv or body.parent in moving:
            moving.add(name)
            own = model.mass_properties(name)
            turn, rate = matrix_of(run.orientation(name)), run.angular_velocity(name)
            arm = turn @ own.center_of_mass
            center, velocity = run.position(name) + arm, run.velocity(name) + np.cross(rate, arm)
            own_spin = np.einsum("sij,jk,slk,sl->si", turn, own.inertia, turn, rate)
            energy += (own.mass * (velocity**2).sum(1) + (rate * own_spin).sum(1)) / 2
            energy -= own.mass * center @ spec.gravity
            momentum += own.mass * velocity
            spin += own_spin + own.mass * np.cross(center, velocity)
    return energy, momentum, spin


def drift(series):
    """The largest change, relative to the start."""
    rows = np.reshape(series, (len(series), -1))
    return np.linalg.norm(rows - rows[0], axis=1).max() / np.linalg.norm(rows[0])


def crossings(time, series):
    """The times at which a series changes sign."""
    at = np.flatnonzero(series[:-1] * series[1:] < 0)
    return time[at] + (time[at + 1] - time[at]) * series[at] / (series[at] - series[at + 1])


def turn_between(a, b):
    """The angle between orientations, in radians."""
    return 4 * np.arcsin(np.minimum(np.linalg.norm(a - b, axis=-1), np.linalg.norm(a + b, axis=-1)) / 2)


def rod_chain(links, length, masses):
    """Thin hinged rods that lie along +x."""
    spec, parent = rbsim.Spec(), None
    for index, mass in enumerate(np.broadcast_to(masses, links)):
        parent = spec.add_body(
            f"rod{index}",
            parent,
            position=(length if index else 0, 0, 0),
            joint=rbsim.Revolute(axis=(0, 1, 0)),
            mass=mass,
            center_of_mass=(length / 2, 0, 0),
            inertia=(0, mass * length**2 / 12, mass * length**2 / 12),
            collides=False,
        )
    return spec


def tumbling_box(spec=None):
    spec = spec or rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body(
        "box", joint=rbsim.Free(angular_velocity=(0.1, 10, 0.1)), shapes=[rbsim.Box((0.1, 0.2, 0.3))], mass=1
    )
    return spec


def slider(mass, gravity=0, **joint):
    """A block on a rail along x, with gravity along the rail."""
    spec = rbsim.Spec(gravity=(gravity, 0, 0))
    spec.add_body("block", joint=rbsim.Prismatic(axis=(1, 0, 0), **joint), mass=mass)
    return spec

"""Craft for the flight tests."""

import numpy as np

import rbsim

# Luukkonen (2011).
MASS, ARM, THRUST, TORQUE, ROTOR_INERTIA, DRAG = 0.468, 0.225, 2.980e-6, 1.140e-7, 3.357e-5, 0.25
MOMENTS = np.array([4.856e-3, 4.856e-3, 8.801e-3])
PLACES = ARM * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
SPINS = np.array([1, -1, 1, -1])
HOVER, TOP_SPEED = 620.6108, 1000.0


def reference_quadcopter(*, mass=MASS, drag=DRAG, spins=SPINS, places=PLACES, rotor=None, **body):
    spec = rbsim.Spec()
    spec.add_body("craft", mass=mass, inertia=MOMENTS, **body)
    settings = {"thrust_coefficient": THRUST, "torque_coefficient": TORQUE, "max_speed": TOP_SPEED}
    for place, spin in zip(places, spins, strict=True):
        spec.add_rotor("craft", position=place, spin=spin, **settings | (rotor or {}))
    if drag:
        spec.add_drag("craft", linear=drag)
    return spec


def lopsided_craft(seed, mass, rotors, **body):
    """Uneven arms and rotors, tilted axes, an offset centre and a full inertia tensor, sized to its mass."""
    rng, spec = np.random.default_rng(seed), rbsim.Spec()
    arm = 0.25 * mass**0.4
    axes = rbsim.rotations.Rotation(np.r_[1, rng.uniform(-0.15, 0.15, 3)]).as_matrix()
    inertia = axes @ np.diag(mass * arm**2 * np.array([0.18, 0.24, 0.38])) @ axes.T
    spec.add_body("craft", mass=mass, inertia=inertia, center_of_mass=arm * rng.uniform(-0.1, 0.1, 3), **body)
    top_speed, lag = 220 / arm, rng.uniform(0.02, 0.08)
    for index in range(rotors):
        angle = (index + rng.uniform(-0.15, 0.15)) * 2 * np.pi / rotors
        thrust = rng.uniform(2.2, 3) * mass * 9.81 / rotors / top_speed**2
        spec.add_rotor(
            "craft",
            position=arm
            * np.r_[rng.uniform(0.8, 1.2) * np.array([np.cos(angle), np.sin(angle)]), rng.uniform(0, 0.2)],
            axis=(*rng.uniform(-0.04, 0.04, 2), 1),
            spin=(-1) ** index,
            thrust_coefficient=thrust,
            torque_coefficient=0.12 * arm * thrust,
            max_speed=top_speed,
            lag=lag,
            inertia=20 * arm * thrust,
        )
    spec.add_drag("craft", quadratic=0.3 * arm**2)
    return spec


def heading_of(run, body="craft"):
    nose = run.position(body, (1, 0, 0)) - run.position(body)
    return np.arctan2(nose[:, 1], nose[:, 0])


def tilt_of(run, body="craft"):
    return np.arccos(np.clip((run.position(body, (0, 0, 1)) - run.position(body))[:, 2], -1, 1))


def misses(run, waypoints, body="craft"):
    rows = np.array(waypoints)
    return np.linalg.norm(
        run.position(body)[np.searchsorted(run.time, rows[:, 0] - 1e-9)] - rows[:, 1:4], axis=1
    )

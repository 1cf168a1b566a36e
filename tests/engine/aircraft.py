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


# Mass, rotor radius and speed, solidity, the disc's lag, the hub's stiffness over weight times radius, and the
# hull's drag area.
HELICOPTERS = {
    "model": (1.0, 0.36, 380.0, 0.06, 0.03, 2.0, 0.002),
    "light": (600.0, 3.84, 53.0, 0.03, 0.06, 0.0, 0.7),
    "heavy": (8000.0, 8.18, 27.0, 0.082, 0.07, 0.3, 3.0),
}


def helicopter_of(kind, *, main=None, fins=True, **body):
    """The sizes of a 325 mm model, a two-seater with a teetering rotor and a transport."""
    mass, radius, speed, solidity, lag, stiffness, hull = HELICOPTERS[kind]
    spec, inertia = rbsim.Spec(), mass * radius**2 * np.array([0.012, 0.09, 0.08])
    shapes = [rbsim.Box(radius * np.array([0.7, 0.5, 0.4]))]
    spec.add_body("craft", mass=mass, inertia=inertia, shapes=shapes, **body)
    rotor = {"radius": radius, "speed": speed, "solidity": solidity, "lag": lag, "name": "main"}
    rotor |= {"hub_stiffness": stiffness * mass * 9.81 * radius, "collective_limits": (-0.1, 0.4)}
    spec.add_helicopter_rotor("craft", position=(0.01 * radius, 0, 0.33 * radius), **rotor | (main or {}))
    tail = {
        "radius": 0.17 * radius,
        "speed": 5.6 * speed,
        "solidity": 0.15,
        "collective_limits": (-0.3, 0.45),
    }
    spec.add_helicopter_rotor(
        "craft",
        position=(-1.2 * radius, 0, 0.08 * radius),
        axis=(0, -1, 0),
        max_cyclic=0,
        name="tail",
        **tail,
    )
    spec.add_drag("craft", quadratic=0.6125 * hull * np.array([1, 3, 2]))
    if fins:
        spec.add_fin("craft", area=0.025 * radius**2, position=(-1.1 * radius, 0, 0), normal=(0, 1, 0))
        spec.add_fin("craft", area=0.008 * radius**2, position=(-1.0 * radius, 0, 0))
    return spec


def fast_course():
    """From a hover to 45 m/s, up 100 m, half a turn that is banked by 30 degrees, and back to a hover."""
    times = np.arange(0, 120.01, 0.01)

    def ramp(start, end):
        share = ((times - start) / (end - start)).clip(0, 1)
        return share * share * (3 - 2 * share)

    speed = 45 * (ramp(2, 32) - ramp(85, 117))
    turning = (ramp(40, 45) - ramp(65, 70)) * np.pi / 25
    heading = turning.cumsum() / 100
    places = np.c_[speed * np.cos(heading), speed * np.sin(heading)].cumsum(axis=0) / 100
    return np.c_[times, places, 100 * ramp(5, 45) - 60 * ramp(70, 110), heading][::200]


def sideslip_of(run, wind=(0, 0, 0)):
    side = run.position("craft", (0, 1, 0)) - run.position("craft")
    airspeed = run.velocity("craft") - wind
    return np.arcsin((side * airspeed).sum(axis=1) / np.linalg.norm(airspeed, axis=1).clip(1e-9))

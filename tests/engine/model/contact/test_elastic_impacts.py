"""With restitution 1 and no friction, no impact may change the energy."""

import itertools

import numpy as np
import pytest
from narrow_phase import random_shape
from scenes import G, unit

import rbsim

ELASTIC = {"restitution": 1, "friction": 0}
WEIGHTLESS = (0, 0, 0)


def energy_change(run):
    energy = run.kinetic_energy + run.potential_energy
    return abs(energy[-1] - energy[0]) / run.kinetic_energy.max()


@pytest.mark.parametrize("speed", [0.1, 1, 30])
def test_glancing_blow_sends_a_ball_along_the_line_of_centres(speed):
    for offset in np.linspace(0.01, 0.19, 10):
        spec, ball = rbsim.Spec(WEIGHTLESS), {"shapes": [rbsim.Sphere(0.1)], "mass": 1, **ELASTIC}
        spec.add_body("cue", position=(-0.5, 0, 0), joint=rbsim.Free((speed, 0, 0)), **ball)
        spec.add_body("target", position=(0, offset, 0), **ball)
        line = np.array([np.sqrt(1 - (offset / 0.2) ** 2), offset / 0.2, 0])
        run = rbsim.simulate(spec.compile(), 1 / speed, fps=4 * speed)
        assert run.velocity("target")[-1] == pytest.approx(speed * line[0] * line, abs=1e-6 * speed)


@pytest.mark.parametrize(
    "kinds",
    list(itertools.combinations_with_replacement(["sphere", "capsule", "cylinder", "box", "hull"], 2)),
    ids="-".join,
)
def test_tumbling_shapes_keep_their_energy(kinds):
    impacts = 0
    for seed in range(12):
        rng, spec = np.random.default_rng(seed), rbsim.Spec(WEIGHTLESS)
        speed = 10 ** rng.uniform(-1, 1.3)
        for name, kind, x, forward in zip("ab", kinds, (-2.4, 0), (speed, 0), strict=True):
            spec.add_body(
                name,
                position=(x, *rng.uniform(-0.15, 0.15, 2)),
                orientation=unit(rng, 4),
                joint=rbsim.Free((forward, 0, 0), seed % 2 * speed * rng.normal(size=3)),
                shapes=[random_shape(rng, kind)],
                mass=rng.uniform(0.5, 2),
                center_of_mass=(0, 0, 0),
                inertia=rng.uniform(0.05, 0.1, 3),
                **ELASTIC,
            )
        run = rbsim.simulate(spec.compile(), 5 / speed, fps=4 * speed)
        assert energy_change(run) < 1e-5, seed
        impacts += len(run.contacts)
    assert impacts >= 10


@pytest.mark.parametrize(
    ("shape", "cells", "speed", "gravity"),
    [
        (rbsim.Sphere(0.1), (4, 4, 4), 10, 0),
        (rbsim.Sphere(0.1), (4, 4, 4), 1, G),
        (rbsim.Box((0.2, 0.15, 0.1)), (5, 5, 4), 1, G),
        (rbsim.Cylinder(0.1, 0.1), (3, 3, 3), 1, G),
    ],
)
def test_gas_in_a_box_stays_as_hot(shape, cells, speed, gravity):
    rng, spec, width = np.random.default_rng(0), rbsim.Spec((0, 0, -gravity)), 0.5 * np.array(cells)
    walls = [
        rbsim.Box(np.where(axis, 1, width + 2), position=sign * (width + 1) / 2 * axis)
        for axis in np.eye(3)
        for sign in (-1, 1)
    ]
    spec.add_body("walls", joint=rbsim.Fixed(), shapes=walls, **ELASTIC)
    for cell in np.ndindex(cells):
        spec.add_body(
            str(cell),
            position=0.5 * np.add(cell, 0.5) - width / 2,
            orientation=unit(rng, 4),
            joint=rbsim.Free(speed * rng.normal(size=3)),
            shapes=[shape],
            mass=1,
            **ELASTIC,
        )
    run = rbsim.simulate(spec.compile(), 1.5)
    assert len(run.contacts) > 5 * np.prod(cells)
    assert energy_change(run) < 1e-5

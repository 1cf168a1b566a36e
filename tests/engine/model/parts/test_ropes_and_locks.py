"""Links that go slack, and locked axes."""

import math

import numpy as np
import pytest

import rbsim
from rbsim import AxisLock, Box, Distance, Fixed, Free, Plane, Sphere

G = 9.81


def on_a_rope(position, velocity=(0, 0, 0), length=1.0):
    spec = rbsim.Spec()
    spec.add_body("bob", position=position, shapes=[Sphere(0.05)], joint=Free(velocity=velocity))
    spec.add_loop("bob", joint=Distance(length=length, slack=True))
    return spec


def test_a_taut_rope_swings_as_a_rod_does():
    rod = rbsim.Spec()
    rod.add_body("bob", position=(0.8, 0, -0.6), shapes=[Sphere(0.05)], joint=Free(velocity=(0, 1, 0)))
    rod.add_loop("bob", joint=Distance())
    rope, wanted = (rbsim.simulate(spec.compile(), 5) for spec in (on_a_rope((0.8, 0, -0.6), (0, 1, 0)), rod))
    assert np.abs(rope.position("bob") - wanted.position("bob")).max() < 1e-8


def test_a_slack_rope_lets_its_load_fall_and_then_takes_its_speed_along_it():
    run = rbsim.simulate(on_a_rope((0.6, 0, 0)).compile(), 1.5)
    falls = run.time < math.sqrt(1.6 / G)
    assert run.position("bob")[falls, 2] == pytest.approx(-G * run.time[falls] ** 2 / 2)
    assert np.linalg.norm(run.position("bob")[~falls], axis=1) == pytest.approx(1, abs=1e-9)
    assert run.energy[-1] == pytest.approx(-0.8 * 0.64 * G * 4000 / 3 * math.pi * 0.05**3)


def test_a_swing_that_is_too_slow_to_go_over_the_top_leaves_its_circle_where_the_tension_ends():
    run = rbsim.simulate(on_a_rope((0, 0, -1), (math.sqrt(3.5 * G), 0, 0)).compile(), 1.2, fps=2000)
    first = (np.linalg.norm(run.position("bob"), axis=1) < 1 - 1e-7).argmax()
    assert run.position("bob")[first, 2] == pytest.approx(0.5, abs=0.01)


def test_a_rope_tows_a_crate_and_does_not_keep_the_two_from_colliding():
    spec = rbsim.Spec()
    spec.add_body("floor", joint=Fixed(), shapes=[Plane()], friction=0)
    spec.add_body("crate", position=(0, 0, 0.1), shapes=[Box((0.2, 0.2, 0.2))])
    spec.add_body(
        "tug", position=(0.5, 0, 0.1), shapes=[Box((0.2, 0.2, 0.2))], joint=Free(velocity=(2, 0, 0))
    )
    spec.add_loop("tug", "crate", joint=Distance(length=1, slack=True))
    spec.add_force("tug", (-16, 0, 0), start=0.5)
    run = rbsim.simulate(spec.compile(), 2)
    gaps = (run.position("tug") - run.position("crate"))[:, 0]
    assert gaps.max() == pytest.approx(1, abs=1e-3) and gaps[-1] == pytest.approx(0.2, abs=1e-3)
    assert run.velocity("crate")[108, 0] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("location", "rotation"), [("z", ""), ("x", "xy"), ("xyz", "xz"), ("", "xyz"), ("y", "z")]
)
def test_locked_axes_are_those_of_the_world(location, rotation):
    spec = rbsim.Spec()
    spec.add_body(
        "box", orientation=(0.8, 0.2, -0.4, 0.4), shapes=[Box((0.1, 0.2, 0.3), position=(0.1, 0, 0))]
    )
    spec.add_loop("box", joint=AxisLock(location, rotation))
    spec.add_force("box", (3, 2, 1), (0.002, 0.003, 0.001))
    run = rbsim.simulate(spec.compile(), 0.5)
    moved, spin = (
        (run.position("box", (0.1, 0, 0)) - run.position("box", (0.1, 0, 0))[0])[-1],
        run.angular_velocity("box")[-1],
    )
    free = np.array([axis not in location for axis in "xyz"])
    assert moved == pytest.approx(free * np.array([3 / 6, 2 / 6, 1 / 6 - G]) / 8, abs=1e-9)
    assert [abs(part) < 1e-3 for part in spin] == [axis in rotation for axis in "xyz"]

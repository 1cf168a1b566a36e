"""Bodies that start asleep or appear later, conveyor belts, and runs that keep only the poses of a crowd."""

import math

import numpy as np
import pytest

import rbsim
from rbsim import Box, Fixed, Free, Plane, Revolute, Sphere

G = 9.81


def test_a_sleeper_hangs_in_the_air_until_it_is_hit_and_wakes_what_it_touches():
    spec = rbsim.Spec()
    for number in range(8):
        spec.add_body(
            f"{number}",
            position=(0.2 * number + (number == 7), 0, 0),
            shapes=[Box((0.2, 0.2, 0.2))],
            asleep=True,
        )
    spec.add_body("ball", position=(-2.2, 0, G / 8), shapes=[Sphere(0.1)], joint=Free(velocity=(4, 0, 0)))
    run = rbsim.simulate(spec.compile(), 0.7)
    assert not (run.q[run.time < 0.49, :56] - run.q[0, :56]).any()
    assert run.position("6")[-1, 2] < -0.1 and not run.position("7")[:, 2].any()


def test_a_sleeper_with_nothing_to_hit_stays_and_a_timed_force_wakes_a_mechanism():
    spec = rbsim.Spec()
    spec.add_body("point", mass=1, inertia=(1, 1, 1), asleep=True)
    spec.add_body(
        "arm",
        position=(1, 0, 0),
        mass=1,
        inertia=(1, 1, 1),
        joint=Revolute((0, 1, 0), (-1, 0, 0)),
        asleep=True,
    )
    spec.add_force("arm", (1e-9, 0, 0), start=0.5)
    run = rbsim.simulate(spec.compile(), 0.6)
    assert not run.position("point").any() and run.q[-1, 7] == pytest.approx(G / 2 * 0.1**2 / 2, rel=1e-3)


def test_a_thrown_sleeper_starts_awake_with_a_warning():
    spec = rbsim.Spec((0, 0, 0))
    spec.add_body("ball", shapes=[Sphere(0.1)], joint=Free(velocity=(1, 0, 0)), asleep=True)
    with pytest.warns(rbsim.ModelWarning, match="'ball' has a start speed"):
        model = spec.compile()
    assert rbsim.simulate(model, 1).position("ball")[-1, 0] == pytest.approx(1)


def pour(count=90):
    spec = rbsim.Spec()
    spec.add_body("floor", joint=Fixed(), shapes=[Plane()])
    spec.add_body("crate", position=(0.6, 0, 0.1), shapes=[Box((0.2, 0.2, 0.2))], density=100)
    for number in range(count):
        place, joint = (0, 0.11 * (number % 3), 0.5), Free(velocity=(2, 0, 0))
        spec.add_body(
            f"{number}", position=place, shapes=[Sphere(0.05)], joint=joint, appears_at=number // 3 / 15
        )
    return spec


def test_bodies_appear_at_their_times_with_their_speeds_and_are_not_there_before():
    run = rbsim.simulate(pour(12).compile(), 0.3, fps=60)
    since = np.maximum(run.time - 3 / 15, 0)
    assert run.position("11") == pytest.approx(
        np.c_[2 * since, 0.22 + 0 * since, 0.5 - G * since**2 / 2], abs=1e-6
    )
    assert not run.warnings


def test_keeping_only_the_poses_of_a_crowd_changes_nothing(monkeypatch):
    monkeypatch.setattr("rbsim.run.course._WINDOW", 500)
    model = pour().compile()
    whole, brief = (
        rbsim.simulate(model, 2.5, fps=48),
        rbsim.Simulation(model, 2.5, fps=48, poses_only=model.body_names[2:], poses_every=2),
    )
    while not brief.advance(0.01):
        pass
    run = brief.trajectory()
    assert run.body_names == ("floor", "crate") and np.array_equal(
        run.position("crate"), whole.position("crate")
    )
    poses = np.stack(
        [np.c_[whole.position(name), whole.orientation(name)][::2] for name in model.body_names[2:]], axis=1
    )
    assert np.array_equal(brief.kept_poses(), poses.astype(np.float32))
    assert np.array_equal(run.energy, whole.energy) and np.array_equal(
        brief.poses()[-1, :3], whole.position("89")[-1]
    )


def test_a_belt_brings_a_box_up_to_its_speed_by_friction():
    spec, turn = rbsim.Spec(), (math.sqrt(0.5), 0, 0, math.sqrt(0.5))
    belt = Box((1, 10, 0.2), orientation=turn, position=(0, 0, -0.1))
    spec.add_body(
        "belt", joint=Fixed(), orientation=turn, shapes=[belt], surface_velocity=(1.5, 0, 0.7), friction=0.4
    )
    spec.add_body("box", position=(0, 0, 0.05), shapes=[Box((0.3, 0.3, 0.1))], friction=0.4)
    run = rbsim.simulate(spec.compile(), 1)
    assert run.velocity("box")[:, 1] == pytest.approx(np.minimum(0.4 * G * run.time, 1.5), abs=0.01)
    assert np.abs(run.position("box")[:, 2] - 0.05).max() < 1e-5


def test_bodies_that_appear_in_one_another_are_eased_apart_with_one_warning():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    names = spec.add_instances(
        "ball", [rbsim.Sphere(0.1)], [(0.1 * x, 0, 0) for x in range(4)], appears_at=0.1
    )
    with pytest.warns(rbsim.ModelWarning, match="as one appears, as do") as caught:
        run = rbsim.simulate(spec.compile(), 1, fps=10)
    assert len(caught) == 1
    assert np.diff([run.position(name)[-1, 0] for name in names]) == pytest.approx(0.2, abs=1e-3)

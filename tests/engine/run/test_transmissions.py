"""Tendons, drives and fluids, against closed forms."""

import math

import numpy as np
import pytest

import rbsim


def sliders(count=2, touching=False, mass=2.0):
    """Weightless, side by side. With `touching` they are near enough to a floor for contact to step them."""
    spec = rbsim.Spec((0, 0, 0))
    for index, name in enumerate("abcde"[:count]):
        ball = [rbsim.Sphere(0.1)] * touching
        spec.add_body(
            name, position=(0, index, 0), joint=rbsim.Prismatic((1, 0, 0)), mass=mass, shapes=ball, friction=0
        )
    if touching:
        spec.add_body("floor", position=(0, 0, -0.1), joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    return spec


def test_a_tendon_rings_at_the_frequency_of_its_reduced_mass():
    spec = sliders()
    spec.add_tendon({"a": 1, "b": -2}, stiffness=40, rest=0.1)
    run = rbsim.simulate(spec.compile(), 1)
    assert run.q @ (1, -2) == pytest.approx(0.1 - 0.1 * np.cos(10 * run.time), abs=1e-9)
    assert run.drift.energy < 1e-9


@pytest.mark.parametrize("touching", [False, True])
def test_a_tendon_stops_at_its_limit_as_in_a_dead_impact(touching):
    spec, ratios = sliders(3, touching), np.array([1, -2, 0.5])
    spec.add_tendon(dict(zip("abc", ratios, strict=True)), limits=(-math.inf, 0.3))
    run = rbsim.simulate(spec.compile(), 1, v=[1, 0, 0])
    assert (run.q @ ratios).max() == pytest.approx(0.3, abs=1e-4 if touching else 1e-10)
    assert run.v[-1] == pytest.approx((1, 0, 0) - ratios / (ratios @ ratios), abs=1e-4 if touching else 1e-10)


def test_a_tendon_of_one_length_holds_a_swinging_chain_and_does_no_work():
    spec, parent, ratios = rbsim.Spec(), None, {"a": 1, "b": 0.5, "c": -1}
    for name in ratios:
        joint = rbsim.Revolute((0, 1, 0))
        parent = spec.add_body(
            name, parent, position=(0.3, 0, 0), joint=joint, mass=1, center_of_mass=(0.3, 0, 0)
        )
    spec.add_tendon(ratios, limits=(0.2, 0.2))
    run = rbsim.simulate(spec.compile(), 1)
    assert np.abs(run.q @ list(ratios.values()) - 0.2).max() < 1e-10 and np.ptp(run.q[:, 0]) > 0.5
    assert run.drift.energy < 1e-9


@pytest.mark.parametrize("touching", [False, True])
def test_a_very_stiff_drive_on_light_joints_follows_its_slow_root(touching):
    spec = sliders(2, touching, mass=1e-4)
    spec.add_drive(
        {"a": 0.5, "b": 0.5}, name="grip", gain=2e4, stiffness=1e6, damping=1e5, control_range=(0, 2)
    )
    run = rbsim.simulate(spec.compile(), 1, controls=[9])
    assert run.control_names == ("grip",)
    # In contact it may lag by a step, at its first speed of 0.4 m/s.
    assert run.q[:, 0] == pytest.approx(
        0.04 * (1 - np.exp(-10 * run.time)), abs=0.4 / 240 if touching else 1e-7
    )


@pytest.mark.parametrize(
    ("options", "effort"),
    [
        ({"effort_range": (-1, 4)}, lambda time: 4 + 0 * time),
        ({"lag": 0.2, "activation": 1}, lambda time: 3 * (2 - np.exp(-time / 0.2))),
        ({"integrates": True, "activation_range": (-1, 1)}, lambda time: 3 * np.minimum(2 * time, 1)),
    ],
)
def test_the_effort_of_a_drive(options, effort):
    spec = sliders(1)
    spec.add_drive({"a": -2}, gain=3, target=2, **options)
    run = rbsim.simulate(spec.compile(), 1, fps=2000)
    assert run.efforts[:, 0] == pytest.approx(effort(run.time), abs=1e-8)
    assert run.v[-1, 0] == pytest.approx(-effort(run.time[1:] - 1 / 4000).mean(), abs=1e-5)


def test_a_drive_can_be_differentiated_and_batched():
    spec = sliders(1)
    spec.add_drive({"a": 1}, name="push", stiffness=2, target=1)
    model = spec.compile()
    slope = rbsim.sensitivity(model, 1, parameters=[("a", "mass")]).q[-1, 0, 0]
    # q = (1 - cos(w t)) / 2, with w^2 = 2 / m.
    assert slope == pytest.approx(-math.sin(1) / 8)
    starts = np.linspace(0, 1, 8)[:, None]
    assert rbsim.simulate_batch(model, 1, q=starts).q[:, -1] == pytest.approx(
        0.5 + (starts - 0.5) * math.cos(1)
    )


def test_a_cube_in_a_fluid_reaches_its_terminal_speed():
    spec = rbsim.Spec()
    spec.add_body("cube", shapes=[rbsim.Box((0.1, 0.1, 0.1))], mass=1)
    spec.add_fluid("cube", density=1000, viscosity=2)
    speed = -rbsim.simulate(spec.compile(), 3).v[-1, 2]
    assert 500 * 0.01 * speed**2 + 3 * math.pi * 0.1 * 2 * speed == pytest.approx(9.81)


def test_what_acts_through_a_joint_is_lost_when_that_breaks():
    spec = sliders()
    spec.replace_body("a", break_at=0.5, inertia=(1, 1, 1))
    spec.add_drive({"a": 1, "b": 1}, target=2)
    assert rbsim.simulate(spec.compile(), 1).v[-1, 1] == pytest.approx(0.5)


def test_a_keyframe_outlasts_what_is_added_later():
    spec = sliders()
    spec.add_motor("a", target=1)
    spec.add_keyframe("up", q=[1, 2], controls=[5])
    spec.add_body("late", position=(1, 2, 3), mass=1)
    spec.add_drive({"b": 1}, target=7)
    key = spec.keyframes["up"]
    assert (key.q.tolist(), key.v.any(), key.controls.tolist()) == (
        [1, 2, 1, 2, 3, 1, 0, 0, 0],
        False,
        [5, 7],
    )


@pytest.mark.parametrize(
    ("add", "words"),
    [
        (lambda spec: spec.add_tendon({"a": 1, "floor": 1}), "'floor' has a Fixed joint"),
        (lambda spec: spec.add_tendon({"a": 0}), "moves with no joint"),
        (lambda spec: spec.add_tendon(["a"]), "must give bodies' ratios"),
        (lambda spec: spec.add_tendon(dict.fromkeys("abcde", 1), limits=(0, 1)), "may join 4 moving links"),
        (lambda spec: spec.add_drive({"a": (1, 0, 0)}), "no Spherical joint"),
        (lambda spec: spec.add_drive({"a": 1}, force=(1, 0, 0)), "not both"),
        (lambda spec: spec.add_drive({"a": 1}, effort_range=(1, -1)), "reversed"),
        (lambda spec: spec.add_keyframe("k", q=[1]), "must be 5 numbers"),
    ],
)
def test_a_bad_description_is_refused(add, words):
    with pytest.raises(rbsim.ModelError, match=words):
        add(sliders(5, touching=True))

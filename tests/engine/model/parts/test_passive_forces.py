"""Springs, dampers, rotor inertia, drag and wind; and the reactions in joints."""

import itertools

import numpy as np
import pytest
from scenes import (
    G,
    add_random_body,
    drift,
    matrix_of,
    random_forest,
    random_joint,
    rod_chain,
    slider,
    totals,
)

import rbsim


def ball(gravity=0, **motion):
    spec = rbsim.Spec(gravity=(0, 0, gravity))
    spec.add_body("ball", joint=rbsim.Free(**motion), mass=2, inertia=[0.5] * 3)
    return spec


def test_a_stiff_spring_rings_on_exactly():
    run = rbsim.simulate(slider(1, stiffness=1e6, start=0.01, rest=0).compile(), 10)
    assert run.q[:, 0] == pytest.approx(0.01 * np.cos(1000 * run.time), abs=1e-9)
    assert drift(run.energy) < 1e-7


def test_a_damped_spring_with_rotor_inertia_follows_the_closed_form():
    model = slider(1.5, speed=1, stiffness=50, damping=2, rotor_inertia=0.5).compile()
    run, rate = rbsim.simulate(model, 5), np.sqrt(25 - 0.25)
    assert run.q[:, 0] == pytest.approx(np.exp(-0.5 * run.time) * np.sin(rate * run.time) / rate, abs=1e-10)
    assert run.energy - run.work == pytest.approx(1, abs=1e-10)
    assert model.mass_matrix([0]) == pytest.approx(2)
    assert model.inverse_dynamics([0], [0], [3]) == pytest.approx(6)
    assert model.forward_dynamics([0], [0], [6]) == pytest.approx(3)


def test_a_ball_joint_spring_swings_about_any_axis():
    spec, axis = rbsim.Spec(), np.array([1, -2, 2]) / 3
    spec.add_body(
        "head", joint=rbsim.Spherical(angular_velocity=4 * axis, stiffness=2), mass=1, inertia=[0.5] * 3
    )
    run = rbsim.simulate(spec.compile(), 5)
    assert run.v == pytest.approx(4 * np.outer(np.cos(2 * run.time), axis), abs=1e-9)
    assert run.drift.energy < 1e-10
    assert run.drift.angular_momentum is None


def test_two_masses_on_a_stiff_spring_ring_at_the_reduced_mass():
    spec = ball(velocity=(1, 0, 0))
    spec.add_body("other", position=(1, 0, 0), mass=2, inertia=[1] * 3)
    spec.add_spring("ball", "other", stiffness=1e6, damping=2)
    run, rate = rbsim.simulate(spec.compile(), 1), np.sqrt(1e6 - 1)
    squeeze = 1 - (run.position("other") - run.position("ball"))[:, 0]
    assert squeeze == pytest.approx(np.exp(-run.time) * np.sin(rate * run.time) / rate, abs=1e-10)


@pytest.mark.parametrize("length", [None, 0, 0.7])
def test_springs_at_offset_points_keep_momentum_and_account_for_energy(length):
    rng, spec = np.random.default_rng(0), rbsim.Spec(gravity=(0, 0, 0))
    for name in "ab":
        add_random_body(spec, rng, name, None, random_joint(rng, "free"))
    spec.add_spring("a", "b", point=(0.1, 0.2, 0), other_point=(0, -0.3, 0.1), stiffness=30, length=length)
    model = spec.compile()
    run = rbsim.simulate(model, 5)
    kinetic, momentum, spin = totals(model, run)
    span = np.linalg.norm(run.position("a", (0.1, 0.2, 0)) - run.position("b", (0, -0.3, 0.1)), axis=1)
    energy = kinetic + 15 * (span - (span[0] if length is None else length)) ** 2
    assert max(drift(energy), drift(momentum), drift(spin)) < 1e-9
    assert run.energy == pytest.approx(energy)


def test_drag_gives_the_textbook_falls():
    linear, quadratic = ball(-G, angular_velocity=(1, 2, 3)), ball(-G)
    linear.add_drag("ball", linear=0.5, angular=0.25)
    quadratic.add_drag("ball", quadratic=0.1)
    run = rbsim.simulate(linear.compile(), 10)
    assert run.velocity("ball")[:, 2] == pytest.approx(-4 * G * (1 - np.exp(-run.time / 4)), abs=1e-9)
    assert run.angular_velocity("ball") == pytest.approx(np.outer(np.exp(-run.time / 2), (1, 2, 3)), abs=1e-9)
    run, terminal = rbsim.simulate(quadratic.compile(), 10), np.sqrt(20 * G)
    assert run.velocity("ball")[:, 2] == pytest.approx(-terminal * np.tanh(G * run.time / terminal), abs=1e-9)


def test_drag_takes_energy_out_for_both_signs_of_every_velocity():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    add_random_body(spec, np.random.default_rng(0), "kite", None, rbsim.Free())
    spec.add_drag(
        "kite",
        linear=(0.1, 0.2, 0.3),
        quadratic=(0.3, 0.1, 2),
        angular=(0.01, 0.03, 0.02),
        point=(0.2, 0, 0.1),
    )
    model = spec.compile()
    for axis, sign in itertools.product(np.eye(6), (3, -3)):
        run = rbsim.simulate(model, 1, fps=50, v=sign * axis)
        assert np.diff(totals(model, run)[0]).max() < 0


def test_wind_carries_a_body_and_gusts_are_seeded():
    def velocities(**gusts):
        spec = ball()
        spec.add_drag("ball", linear=200)
        spec.set_wind((3, -1, 0), **gusts)
        return rbsim.simulate(spec.compile(), 200, fps=5).velocity("ball")[5:]

    assert np.abs(velocities() - (3, -1, 0)).max() < 1e-9
    gusty = velocities(gusts=2, seed=7)
    assert gusty.mean(axis=0) == pytest.approx((3, -1, 0), abs=0.1)
    assert gusty.std(axis=0) == pytest.approx(2, rel=0.1)
    assert np.array_equal(gusty, velocities(gusts=2, seed=7))
    assert np.abs(gusty - velocities(gusts=2, seed=8)).max() > 1


def test_a_rod_released_level_pulls_on_its_hinge_as_the_textbook_says():
    run = rbsim.simulate(rod_chain(1, 1, 2).compile(), 1)
    sine, cosine = np.sin(run.q[:, 0]), np.cos(run.q[:, 0])
    expected = 2 * G * np.c_[-9 / 4 * sine * cosine, 0 * sine, 1 / 4 + 9 / 4 * sine**2]
    assert run.joint_force("rod0") == pytest.approx(expected, abs=1e-9)
    assert np.abs(run.joint_torque("rod0")).max() < 1e-12


@pytest.mark.parametrize("seed", range(5))
def test_each_joint_carries_the_rate_of_change_of_momentum_beyond_it(seed):
    spec = random_forest(seed, root="fixed" if seed % 2 else None)
    model = spec.compile()
    run = rbsim.simulate(model, 2e-5, fps=1e5)
    force, torque = (dict.fromkeys((None, *spec.bodies), 0) for _ in range(2))
    for name, body in reversed(list(spec.bodies.items())):
        turn, center = matrix_of(run.orientation(name)), run.position(name, body.center_of_mass)[1]
        spin = np.einsum("sij,jk,slk,sl->si", turn, body.inertia, turn, run.angular_velocity(name))
        push = body.mass * (
            np.gradient(run.velocity(name, body.center_of_mass), 1e-5, axis=0)[1] - spec.gravity
        )
        force[name] += push
        torque[name] += np.gradient(spin, 1e-5, axis=0)[1] + np.cross(center, push)
        force[body.parent] += force[name]
        torque[body.parent] += torque[name]
        anchor = run.position(name, getattr(body.joint, "anchor", (0, 0, 0)))[1]
        assert run.joint_force(name)[1] == pytest.approx(force[name], abs=1e-5)
        assert run.joint_torque(name)[1] == pytest.approx(
            torque[name] - np.cross(anchor, force[name]), abs=1e-5
        )

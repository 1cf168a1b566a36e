"""Cone and twist limits, and springs that follow a track."""

import numpy as np
import pytest
from scenes import G

import rbsim
from rbsim.rotations import Rotation

TILT = Rotation.from_rotation_vector((0.3, -0.5, 0.4))


def ball(gravity=0.0, center=(0, 0, 0), inertia=(2, 2, 2), **joint):
    spec = rbsim.Spec(gravity=(0, 0, -gravity))
    spec.add_body("ball", joint=rbsim.Spherical(**joint), mass=1, center_of_mass=center, inertia=inertia)
    return spec


def angles(spec, run, name="ball"):
    joint, q = spec.bodies[name].joint, run.q[:, spec.compile().q_slice(name)]
    return np.array([joint.swing_and_twist(row) for row in q]).T


@pytest.mark.parametrize("integrator", ["auto", "rk4"])
@pytest.mark.parametrize(("about", "stop"), [((1, 0, 0), 0.7), ((0, 0, 1), 0.4), ((0, 0, -1), 0.2)])
def test_a_steady_turn_stops_dead_at_the_cone_or_the_twist(about, stop, integrator):
    spin = TILT.apply(about)
    spec = ball(angular_velocity=spin, axis=TILT.apply((0, 0, 1)), cone=0.7, twist=(-0.2, 0.4))
    run = rbsim.simulate(spec.compile(), 1, fps=100, integrator=integrator)
    expected = np.minimum(run.time, stop)[:, None] * spin
    assert Rotation(run.q).as_rotation_vector() == pytest.approx(expected, abs=1e-9)


def test_limits_are_measured_from_the_neutral_pose():
    neutral = Rotation.from_rotation_vector((0.3, 0, 0)).as_quaternion()
    run = rbsim.simulate(ball(angular_velocity=(1, 0, 0), cone=0.5, neutral=neutral).compile(), 1)
    assert Rotation(run.q[-1]).as_rotation_vector() == pytest.approx((0.8, 0, 0), abs=1e-9)


def test_an_upright_pendulum_leans_on_its_cone_and_circles_it_at_a_steady_rate():
    lean, rate = 0.5, 2.0
    back = Rotation.from_rotation_vector((-lean, 0, 0))
    spec = rbsim.Spec()
    joint = rbsim.Spherical(
        angular_velocity=back.apply((0, 0, rate)), cone=lean, neutral=back.as_quaternion()
    )
    mass = {"mass": 1, "center_of_mass": (0, 0, 1), "inertia": (0.1, 0.1, 0.05)}
    spec.add_body("ball", orientation=back.inverse().as_quaternion(), joint=joint, **mass)
    run = rbsim.simulate(spec.compile(), 5)
    axis = Rotation(run.orientation("ball")).apply((0, 0, 1))
    around, across = rate * run.time, np.sin(lean)
    circle = np.column_stack([across * np.sin(around), -across * np.cos(around), 0 * around + np.cos(lean)])
    assert axis == pytest.approx(circle, abs=1e-8)


def test_a_joint_that_rests_on_its_cone_bears_the_moment_of_the_weight():
    spec = ball(G, center=(1, 0, 0), axis=(1, 0, 0), cone=0.5)
    run = rbsim.simulate(spec.compile(), 2)
    assert np.linalg.norm(run.joint_torque("ball")[-1]) == pytest.approx(G * np.cos(0.5), abs=1e-8)


@pytest.mark.parametrize(("has_floor", "slack"), [(False, 1e-8), (True, 5e-3)])
def test_a_thrown_chain_keeps_its_limits_and_gains_no_energy(has_floor, slack):
    random, spec = np.random.default_rng(4), rbsim.Spec()
    rod = [rbsim.Capsule(0.04, 0.2, position=(0, 0, 0.15))]
    spec.add_body("0", position=(0, 0, 0.4), joint=rbsim.Free(angular_velocity=(3, 1, 2)), shapes=rod)
    for link in range(1, 4):
        joint = rbsim.Spherical(angular_velocity=random.normal(0, 6, 3), cone=0.6, twist=(-0.3, 0.2))
        spec.add_body(str(link), str(link - 1), position=(0, 0, 0.3), joint=joint, shapes=rod)
    if has_floor:
        spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    run = rbsim.simulate(spec.compile(), 1.5, fps=200)
    swings, twists = np.stack([angles(spec, run, name) for name in "123"], axis=1)
    assert (swings.max(), twists.min(), twists.max()) == pytest.approx((0.6, -0.3, 0.2), abs=slack)
    assert np.diff(run.energy).max() < slack * run.energy[0]
    assert has_floor or run.drift.angular_momentum < 1e-9


def test_a_spring_follows_a_turning_rest_pose_as_a_critically_damped_oscillator():
    times, axis = np.linspace(0, 2, 201), TILT.apply((0, 0, 1))
    track = rbsim.Track(times, Rotation.from_rotation_vector(3 * times[:, None] * axis).as_quaternion())
    run = rbsim.simulate(ball(rest=track, stiffness=2 * 25, damping=2 * 10).compile(), 1.9)
    angle = 3 * run.time * (1 - np.exp(-5 * run.time))
    assert run.q[:, 1:] == pytest.approx(np.sin(angle / 2)[:, None] * axis, abs=1e-7)
    assert run.drift.energy < 1e-9


@pytest.mark.parametrize(
    ("joint", "words"),
    [
        ({"cone": 4}, "under half a turn"),
        ({"twist": (-1, 1)}, "needs a cone"),
        ({"cone": 1, "twist": (0.1, 1)}, "twist of 0 rad"),
        ({"cone": 0.1, "neutral": (1, 1, 0, 0)}, "outside its cone"),
        ({"rest": rbsim.Track([0, 1], [0, 1])}, "needs 4"),
    ],
)
def test_impossible_settings_are_refused(joint, words):
    with pytest.raises(rbsim.ModelError, match=words):
        rbsim.Spherical(**joint)


def test_derivatives_pass_through_a_blow_on_the_cone():
    def model(mass):
        spec = rbsim.Spec()
        joint = rbsim.Spherical(
            angular_velocity=(0.3, 0, 1), axis=(1, 0, 0), cone=0.5, twist=(-1, 1), damping=0.1
        )
        spec.add_body("ball", joint=joint, mass=mass, center_of_mass=(1, 0, 0), inertia=(0.2, 0.3, 0.4))
        spec.add_body(
            "tip", "ball", position=(1, 0, 0), joint=rbsim.Fixed(), mass=0.5, inertia=(0.1, 0.1, 0.1)
        )
        return spec.compile()

    slopes = rbsim.sensitivity(model(1), 0.8, fps=10, parameters=[("ball", "mass")]).position("tip")[..., 0]
    more, less = (rbsim.simulate(model(1 + step), 0.8, fps=10).position("tip") for step in (1e-5, -1e-5))
    assert np.abs(slopes[-1]).max() > 0.01
    assert slopes == pytest.approx((more - less) / 2e-5, abs=1e-5)

"""Reaction wheels, control-moment gyros, and the option that conserves momentum."""

import numpy as np
import pytest
from scenes import add_random_body, drift, random_forest, totals, turn_between

import rbsim
from rbsim.presets.spacecraft import add_gyro_pyramid
from rbsim.rotations import Rotation

PYRAMID = [(1, 0, 0.7), (0, 1, 0.7), (-1, 0, 0.7), (0, -1, 0.7)]
SKEW_TURN = Rotation.from_axis_angle((1, 2, -3), np.radians(120)).as_quaternion()


def satellite(axes=((1, 0, 0), (0, 1, 0), (0, 0, 1)), spin=(0, 0, 0), **limits):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    shapes = [rbsim.Box((0.3, 0.4, 0.5), position=(0.02, -0.03, 0.01), orientation=(0.9, 0.1, 0.3, -0.2))]
    spec.add_body("hub", joint=rbsim.Free(angular_velocity=spin), shapes=shapes, mass=10)
    for index, axis in enumerate(axes):
        facing = Rotation.from_axis_angle(
            np.cross((0, 0, 1), axis) + 1e-9, np.arctan2(np.hypot(*axis[:2]), axis[2])
        )
        wheel = {
            "joint": rbsim.Revolute(),
            "shapes": [rbsim.Cylinder(0.08, 0.02)],
            "mass": 0.5,
            "collides": False,
        }
        spec.add_body(
            f"wheel{index}",
            "hub",
            position=0.15 * np.array(axis),
            orientation=facing.as_quaternion(),
            **wheel,
        )
        spec.add_motor(f"wheel{index}", **limits)
    return spec, [motor.body for motor in spec.motors]


@pytest.mark.parametrize("given_as", ["table", "function"])
def test_a_tumbling_satellite_keeps_its_angular_momentum(given_as):
    def torques(time, *_):
        return 0.05 * np.sin(np.multiply.outer(time, [0.5, 0.9, 1.3]) + np.arange(3))

    model = satellite(spin=(0.3, -0.5, 0.2))[0].compile()
    run = rbsim.simulate(
        model, 60, controls=torques if given_as == "function" else torques(np.arange(600) / 10)
    )
    assert np.abs(run.v[:, 6:]).max() > 50
    assert drift(totals(model, run)[2]) < 1e-10


@pytest.mark.parametrize(
    "layout", [{}, {"axes": PYRAMID}, {"axes": [(1, 0.3, 0), (0.5, 1, 0.2), (0, -0.4, 1)]}]
)
def test_a_satellite_turns_120_degrees_inside_its_limits(layout):
    spec, wheels = satellite(**layout, max_effort=0.05, max_speed=60)
    spec.add_attitude_controller("hub", wheels, target=SKEW_TURN)
    run = rbsim.simulate(spec.compile(), 30)
    miss = turn_between(run.orientation("hub"), SKEW_TURN)
    assert np.degrees(miss[-1]) < 0.01
    assert np.diff(miss).max() < 1e-6, "it overshot"
    assert np.abs(run.efforts).max() == pytest.approx(0.05)
    assert 20 < np.abs(run.v[:, 6:]).max() < 60


def test_a_tumbling_satellite_is_caught_and_follows_a_moving_target():
    spec, wheels = satellite(spin=(0.3, -0.5, 0.2), max_effort=0.3)
    time = np.linspace(0, 20, 201)
    target = Rotation.from_euler(
        np.c_[0.3 * time, 0.5 * np.sin(time), 0 * time], "zyx", intrinsic=True
    ).as_quaternion()
    spec.add_attitude_controller("hub", wheels, target=rbsim.Track(time, target))
    run = rbsim.simulate(spec.compile(), 20, fps=10)
    assert np.degrees(turn_between(run.orientation("hub"), target)[80:].max()) < 0.01


def test_a_saturated_wheel_is_reported_with_its_time(tmp_path):
    spec, wheels = satellite(max_effort=0.05, max_speed=60)
    spec.add_attitude_controller("hub", wheels)
    spec.add_force("hub", torque=(0, 0.01, 0))
    with pytest.warns(rbsim.ModelWarning, match="'wheel1' saturated"):
        run = rbsim.simulate(spec.compile(), 12)
    assert run.warnings[0].time == pytest.approx(0.5 * 0.08**2 / 2 * 60 / 0.01, rel=0.02)
    assert np.abs(run.v[:, 6:]).max() < 60.01
    run.save_npz(tmp_path / "run.npz")
    assert rbsim.load_trajectory(tmp_path / "run.npz").warnings[0].body == "wheel1"


def test_wheels_that_cannot_steer_are_refused():
    spec, wheels = satellite([(1, 0, 0), (0, 1, 0), (1, 1, 0)])
    with pytest.raises(rbsim.ModelError, match="three or more"):
        spec.add_attitude_controller("hub", wheels[:2])
    spec.add_attitude_controller("hub", wheels)
    with pytest.raises(rbsim.ModelError, match=r"'hub'.*'wheel0', 'wheel1', 'wheel2' lie in one plane"):
        spec.compile()


def test_a_control_moment_gyro_trades_its_wheels_momentum_with_the_hub():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("hub", joint=rbsim.Revolute(), mass=10, inertia=[2] * 3)
    spec.add_body("gimbal", "hub", joint=rbsim.Revolute(axis=(0, 1, 0)))
    spec.add_body(
        "wheel", "gimbal", joint=rbsim.Revolute(axis=(1, 0, 0), speed=500), mass=1, inertia=[0.002] * 3
    )
    spec.add_motor("wheel", mode="speed")
    spec.add_motor("gimbal", mode="position", target=rbsim.Track([0, 1], [0, 0.5], "monotone"), stiffness=1e3)
    run = rbsim.simulate(spec.compile(), 2)
    assert run.v[-1, 0] == pytest.approx(0.002 * 500 * np.sin(run.q[-1, 1]) / 2.002, rel=1e-8)
    assert run.q[-1, 1] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("integrator", rbsim.INTEGRATORS)
def test_conserving_keeps_momentum_to_round_off_and_reports_what_it_removed(integrator):
    spec = random_forest(4, bodies=6, gravity=(0, 0, 0), root="free")
    spec.add_body("shelf", orientation=(1, 2, 3, 4), joint=rbsim.Fixed())
    add_random_body(spec, np.random.default_rng(0), "buoy", "shelf", rbsim.Free())
    spec.add_spring("buoy", "b3", stiffness=5)
    model = spec.compile()
    settings = {"step": 0.004} if integrator in ("euler", "rk4") else {"tolerance": 1e-6}
    loose, kept = (
        rbsim.simulate(model, 2, fps=33, integrator=integrator, conserve=on, **settings)
        for on in (False, True)
    )
    assert drift(totals(model, loose)[2]) > 1e-11
    assert max(map(drift, totals(model, kept)[1:])) < 1e-13
    assert max(kept.drift.momentum, kept.drift.angular_momentum) < 1e-13
    assert kept.removed_drift.angular_momentum == pytest.approx(loose.drift.angular_momentum, rel=0.9)
    assert loose.removed_drift.angular_momentum is None


def test_conserving_allows_for_gravity_and_says_when_it_cannot_help():
    model = random_forest(1, bodies=4, root="free").compile()
    run = rbsim.simulate(model, 1, integrator="euler", conserve=True)
    weight = sum(body.mass for body in model.spec.bodies.values()) * np.array(model.spec.gravity)
    assert run.momentum - run.momentum[0] == pytest.approx(np.outer(run.time, weight), abs=1e-12)
    with pytest.warns(rbsim.ModelWarning, match="no effect"):
        rbsim.simulate(rbsim.presets.pendulum().compile(), 0.1, conserve=True)


def with_gyros(**target):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body(
        "hub", mass=100, inertia=[(30, 1, -2), (1, 35, 1), (-2, 1, 40)], center_of_mass=(0.02, 0, 0.05)
    )
    spec.add_attitude_controller("hub", gyros=add_gyro_pyramid(spec, "hub", 0.3, 0, 150, 1.5), **target)
    return spec


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, -1, 0), (0, 0, 1), (1, 2, -3)])
def test_gyros_slew_within_their_rates_and_past_their_singular_poses(axis):
    target = Rotation.from_axis_angle(axis, 2.5).as_quaternion()
    spec = with_gyros(target=target)
    model = spec.compile()
    run = rbsim.simulate(model, 40, fps=20)
    assert np.degrees(turn_between(run.orientation("hub"), target)[-1]) < 0.01
    assert np.abs(run.v[:, 6::2]).max() < 1.5
    assert np.abs(run.angular_momentum).max() < 1e-7
    # About x or y the plain inverse stalls, with 1.15 times a rotor's momentum.
    rotor = 150 * model.mass_properties("Rotor 1").principal_moments[-1]
    assert 30 * np.linalg.norm(run.angular_velocity("hub"), axis=1).max() > 1.3 * rotor


def test_gyros_leave_a_singular_pose_that_they_start_in():
    model = with_gyros(target=Rotation.from_axis_angle((1, 0, 0), 1).as_quaternion()).compile()
    q = model.start_q.copy()
    # Their momenta cancel there too.
    q[7::2] = np.pi / 2 * np.array([1, -1, 1, -1])
    run = rbsim.simulate(model, 40, q=q)
    assert (
        np.degrees(turn_between(run.orientation("hub"), model.spec.attitude_controllers[0].target)[-1]) < 0.01
    )


def test_a_gimbal_without_a_spinning_wheel_is_refused():
    spec = with_gyros()
    spec.replace_body("Rotor 2", joint=rbsim.Revolute(axis=(0, 1, 0)))
    with pytest.raises(rbsim.ModelError, match="gimbal 'Gimbal 2' must carry one wheel"):
        spec.compile()

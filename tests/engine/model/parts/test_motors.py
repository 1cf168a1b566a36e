"""Motors, and the three ways to give them controls."""

import numpy as np
import pytest
from scenes import G, rod_chain, slider

import rbsim


def driven(mass=2, joint=None, **motor):
    spec = slider(mass, **joint or {})
    spec.add_motor("block", **motor)
    return spec.compile()


def test_a_table_of_controls_is_held_piecewise_and_never_straddled():
    forces = np.random.default_rng(0).normal(size=700) * 10
    run = rbsim.simulate(driven(max_effort=15), 7, fps=100, controls=forces[:, None])
    held = np.clip(forces, -15, 15)
    assert run.v[1:, 0] == pytest.approx(np.cumsum(held) * 0.01 / 2, abs=1e-12)
    assert np.array_equal(run.controls[:-1, 0], forces)
    assert np.array_equal(run.effort("block")[:-1], held)


def test_controls_follow_the_order_in_which_motors_were_added():
    spec = slider(1)
    spec.add_body("second", joint=rbsim.Prismatic(), mass=1)
    spec.add_motor("second", target=100)
    spec.add_motor("block")
    model = spec.compile()
    assert model.control_names == ("second", "block")
    assert rbsim.simulate(model, 1, controls=[2, 3]).v[-1] == pytest.approx([3, 2])


def test_a_function_is_called_at_the_control_rate_with_the_state():
    calls = []

    def law(time, q, v):
        calls.append((time, q[0], v[0]))
        return [10 * (1 - q[0]) - 3 * v[0]]

    run = rbsim.simulate(driven(), 1, fps=60, controls=law, control_rate=20)
    position = speed = 0
    for tick, call in enumerate(calls):
        assert call == pytest.approx((tick / 20, position, speed), abs=1e-12)
        force = 10 * (1 - position) - 3 * speed
        assert run.controls[3 * tick, 0] == pytest.approx(force)
        position, speed = position + speed / 20 + force / 2 / 800, speed + force / 2 / 20
    assert len(calls) == 20
    assert run.q[-1, 0] == pytest.approx(position, abs=1e-12)


@pytest.mark.parametrize("mass", [1e-4, 1, 1e4])
def test_default_gains_give_the_same_response_at_any_mass(mass):
    run = rbsim.simulate(driven(mass, mode="position", target=1), 0.2, fps=1000)
    assert run.q[:, 0] == pytest.approx(1 - (1 + 100 * run.time) * np.exp(-100 * run.time), abs=1e-9)


def test_default_gains_count_the_inertia_behind_gears():
    spec = slider(1)
    spec.add_body("load", joint=rbsim.Prismatic(), mass=1e6)
    spec.add_coupling("load", "block", ratio=0.1)
    spec.add_motor("block", mode="position", target=1)
    run = rbsim.simulate(spec.compile(), 0.2)
    assert run.q[:, 0] == pytest.approx(1 - (1 + 100 * run.time) * np.exp(-100 * run.time), abs=1e-9)


def test_a_stiff_servo_is_stable_and_sags_by_load_over_stiffness():
    model = driven(0.01, {"gravity": -G}, mode="position", target=0.5, stiffness=1e7, damping=1e3)
    run = rbsim.simulate(model, 2)
    assert run.q[-1, 0] - 0.5 == pytest.approx(-0.01 * G / 1e7, rel=1e-4)
    assert run.q.max() <= 0.5


def test_a_limited_servo_arrives_without_overshoot():
    run = rbsim.simulate(driven(mode="position", target=3, max_effort=4, max_speed=1), 5)
    assert np.abs(run.efforts).max() == 4
    assert run.v.max() == pytest.approx(1, abs=1e-9)
    assert run.q.max() == pytest.approx(3, abs=1e-6)


def test_an_arm_follows_keyframed_targets():
    spec, time = rod_chain(3, 0.3, 1), np.linspace(0, 4, 97)
    for index in range(3):
        spec.add_motor(
            f"rod{index}", mode="position", target=rbsim.Track(time, np.sin(time * (index + 1) / 2))
        )
    run = rbsim.simulate(spec.compile(), 4)
    assert np.abs(run.q - np.sin(np.outer(run.time, [0.5, 1, 1.5])))[24:].max() < 0.01
    assert run.drift.energy < 1e-9


def test_a_speed_motor_holds_its_speed_under_load_and_does_not_wind_up():
    run = rbsim.simulate(driven(2, {"gravity": -1}, mode="speed", target=3, max_effort=5), 4)
    assert run.v[240, 0] == pytest.approx(1.5)
    assert run.v.max() == pytest.approx(3, abs=1e-3)
    assert (run.v[-1, 0], run.efforts[-1, 0]) == pytest.approx((3, 2), abs=1e-8)


def test_with_no_target_a_motor_keeps_the_start():
    assert rbsim.simulate(driven(joint={"start": 0.4}, mode="position"), 1).q == pytest.approx(0.4)
    assert rbsim.simulate(driven(joint={"speed": 2, "damping": 1}, mode="speed"), 1).v[-1] == pytest.approx(2)


@pytest.mark.parametrize(("interpolation", "middle"), [("hold", 1), ("linear", 2.5), ("smooth", 2.25)])
def test_tracks_interpolate_and_hold_their_ends(interpolation, middle):
    run = rbsim.simulate(driven(target=rbsim.Track([1, 2, 3], [1, 4, 9], interpolation)), 4, fps=2)
    assert run.controls[[0, 2, 3, 4, 8], 0] == pytest.approx([1, 1, middle, 4, 9])


def test_a_smooth_track_is_exact_for_cubics_and_a_monotone_one_never_overshoots():
    times = np.array([0, 0.3, 1, 1.2, 2.5, 3])
    run = rbsim.simulate(driven(target=rbsim.Track(times, times**3 - 2 * times)), 3)
    assert run.controls[:, 0] == pytest.approx(run.time**3 - 2 * run.time, abs=1e-11)
    run = rbsim.simulate(driven(target=rbsim.Track(times, [0, 0, 0.1, 5, 5.1, 5.1], "monotone")), 3)
    assert np.diff(run.controls[:, 0]).min() > -1e-14


@pytest.mark.parametrize("joint", [rbsim.Free(), rbsim.Fixed(), rbsim.Spherical(), rbsim.Planar()])
def test_a_motor_on_a_joint_that_cannot_take_one_is_named(joint):
    spec = rbsim.Spec()
    spec.add_body("head", joint=joint)
    with pytest.raises(
        rbsim.ModelError, match=f"Motor on 'head'.*{type(joint).__name__} joint. Make it Revolute"
    ):
        spec.add_motor("head")


def test_bad_motors_and_controls_are_refused():
    model = driven()
    with pytest.raises(rbsim.ModelError, match="'block': it already has one"):
        model.spec.add_motor("block")
    with pytest.raises(rbsim.ModelError, match="must rise"):
        rbsim.Track([0, 1, 1], [1, 2, 3])
    with pytest.raises(rbsim.ModelError, match="'block': target needs 1 number"):
        driven(target=rbsim.Track([0], [[1, 2]]))
    with pytest.raises(rbsim.SimulationError, match=r"rows of 1 \(block\)"):
        rbsim.simulate(model, 1, controls=[[1, 2]])
    with pytest.raises(rbsim.SimulationError, match="has none"):
        rbsim.simulate(slider(1).compile(), 1, controls=[1])
    with pytest.raises(rbsim.SimulationError, match=r"function at 0\.5 s.*finite"):
        rbsim.simulate(model, 1, controls=lambda time, q, v: np.nan if time >= 0.5 else 0)


def test_a_top_speed_does_not_weaken_a_motor_at_rest():
    def sag(**limits):
        spec = slider(0.02, gravity=-9.81)
        spec.add_motor("block", mode="position", **limits)
        return rbsim.simulate(spec.compile(), 2).q[-1, 0]

    assert sag(max_effort=35, max_speed=0.01) == pytest.approx(sag(max_effort=35), rel=1e-6)


def test_a_motor_takes_the_ratings_of_its_joint_unless_given_its_own():
    spec = rbsim.Spec()
    for name in ("rated", "own"):
        spec.add_body(name, joint=rbsim.Revolute(max_effort=3, max_speed=4), shapes=[rbsim.Sphere(0.1)])
    spec.add_motor("rated")
    spec.add_motor("own", max_effort=np.inf, max_speed=9)
    assert [(motor.max_effort, motor.max_speed) for motor in spec.motors] == [(3, 4), (np.inf, 9)]

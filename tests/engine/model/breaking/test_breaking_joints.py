"""Joints and loops that break under a load or at a time."""

import math

import numpy as np
import pytest

import rbsim
from rbsim import Box, Distance, Fixed, Free, Plane, Revolute, Sphere, Spherical

G = 9.81


def run_of(spec, duration=1.0, **options):
    return rbsim.simulate(spec.compile(), duration, **options)


@pytest.mark.parametrize("floor", [False, True])
@pytest.mark.parametrize("held_by", ["weld", "ball", "rod", "rope", "weld loop"])
def test_a_hanging_load_breaks_at_its_weight(held_by, floor):
    def hanging(limit):
        spec, joints = rbsim.Spec(), {"weld": Fixed(), "ball": Spherical((0, 0, 1))}
        own = {"joint": joints[held_by], "break_force": limit} if held_by in joints else {}
        spec.add_body("load", shapes=[Box((0.2, 0.2, 0.2))], **own)
        if floor:
            spec.add_body(
                "wall",
                joint=Fixed(),
                shapes=[Plane(position=(-0.1, 0, 0), orientation=(1, 0, 1, 0))],
                friction=0,
            )
        if not own:
            joint = Fixed() if held_by == "weld loop" else Distance(slack=held_by == "rope")
            spec.add_loop(
                "load",
                joint=joint,
                other_anchor=None if held_by == "weld loop" else (0, 0, 1),
                break_force=limit,
            )
        return run_of(spec, 0.5)

    holds, breaks = hanging(1.01 * 8 * G), hanging(0.99 * 8 * G)
    assert not holds.breaks and abs(holds.position("load")[-1, 2]) < 1e-5
    (event,) = breaks.breaks
    assert (event.body, event.other) == ("load", None) and event.time < 0.03
    assert breaks.position("load")[-1, 2] == pytest.approx(-G * (0.5 - event.time) ** 2 / 2, abs=1e-3)


def test_a_loop_at_rest_breaks_under_a_rising_load_with_no_warning():
    spec = rbsim.Spec()
    spec.add_body("load", shapes=[Box((0.1, 0.1, 0.1))])
    spec.add_loop("load", break_force=20)
    spec.add_field("wind", rbsim.Track([0, 1], [0, -15], "linear"))
    run = run_of(spec)
    assert run.breaks[0].time == pytest.approx((20 - G) / 15) and not run.warnings


def test_a_welded_cantilever_breaks_at_the_torque_of_its_weight():
    def beam(limit):
        spec = rbsim.Spec()
        spec.add_body("post", joint=Fixed())
        spec.add_body(
            "beam", "post", joint=Fixed(), shapes=[Box((2, 0.1, 0.1), position=(1, 0, 0))], break_torque=limit
        )
        spec.add_body("lamp", "beam", position=(2, 0, 0), joint=Fixed(), shapes=[Sphere(0.05)], mass=3)
        return run_of(spec, 0.2)

    assert not beam(1.01 * 26 * G).breaks
    assert beam(0.99 * 26 * G).position("lamp")[-1, 2] == pytest.approx(-G * 0.02)


def pendulum(**limits):
    spec = rbsim.Spec()
    spec.add_body(
        "bob",
        position=(1, 0, 0),
        shapes=[Sphere(0.01)],
        mass=2,
        joint=Revolute((0, 1, 0), (-1, 0, 0)),
        **limits,
    )
    return spec


@pytest.mark.parametrize("fps", [24, 240])
def test_a_pendulum_lets_go_where_its_tension_is_reached_and_keeps_its_energy(fps):
    run = run_of(pendulum(break_force=3 * 2 * G * math.sin(1.0)), fps=fps)
    assert run.q[-1, 0] == pytest.approx(1.0, abs=5e-3) and len(run.breaks) == 1
    assert np.abs(run.energy - run.energy[0]).max() < 1e-9
    assert np.ptp(run.momentum[run.time > run.breaks[0].time, 0]) < 1e-9
    assert not run_of(pendulum(break_force=6.02 * G)).breaks


@pytest.mark.parametrize("fps", [1, 5, 240])
def test_a_whirled_weight_flies_off_at_its_speed_however_seldom_it_is_sampled(fps):
    spec = rbsim.Spec((0, 0, 0))
    spec.add_body("arm", mass=1, inertia=(1, 1, 1), joint=Revolute((0, 0, 1)))
    spec.add_body("bob", "arm", position=(1, 0, 0), mass=1, inertia=(1, 1, 1), joint=Fixed(), break_force=5)
    spec.add_motor("arm", mode="effort", target=9.0)
    # It gains 3 rad/s each second, so it takes 3 N along its way and 4 N inward at 2 rad/s.
    assert run_of(spec, fps=fps).breaks[0].time == pytest.approx(2 / 3, abs=1e-4)


def test_a_joint_breaks_at_its_time_and_its_motor_goes_with_it():
    spec = pendulum(break_at=0.3117)
    spec.add_motor("bob", mode="speed", target=2.0)
    run, whole = run_of(spec, controls=lambda *_: [2.0]), pendulum()
    whole.add_motor("bob", mode="speed", target=2.0)
    then = run_of(whole, 0.3117)
    left = 1 - 0.3117
    wanted = then.position("bob")[-1] + then.velocity("bob")[-1] * left + np.array([0, 0, -G * left**2 / 2])
    assert run.breaks[0].time == 0.3117 and run.position("bob")[-1] == pytest.approx(wanted, abs=1e-5)
    assert not run.effort("bob")[-1] and run.effort("bob")[10]


@pytest.mark.parametrize("rate", [7, 100, 1000])
@pytest.mark.parametrize("limit", [{"break_force": 12}, {"break_at": 0.4}, {"break_at": 0.4321}])
def test_a_control_function_hears_each_time_once_and_sees_the_run_as_it_turns_out(limit, rate):
    spec, heard, answer = rbsim.Spec(), [], np.zeros(1)
    spec.add_body("arm", shapes=[Box((1, 0.1, 0.1))], mass=1, joint=Revolute((0, 0, 1)))
    spec.add_body("bob", "arm", position=(0.6, 0, 0), shapes=[Sphere(0.05)], mass=1, joint=Fixed(), **limit)
    spec.add_motor("arm", mode="effort")

    def ramp(time, q, v):
        heard.append((time, v[0]))
        answer[:] = 2 + len(heard) / rate
        return answer

    run = run_of(spec, fps=7000, controls=ramp, control_rate=rate)
    times, speeds = np.transpose(heard)
    assert len(run.breaks) == 1 and np.array_equal(times, np.arange(rate) / rate)
    assert speeds == pytest.approx(run.v[: -1 : 7000 // rate, 0], abs=1e-8)
    assert run.effort("arm")[1 : -1 : 7000 // rate] == pytest.approx(2 + np.arange(1, rate + 1) / rate)


def test_only_the_most_loaded_link_of_a_chain_breaks():
    spec = rbsim.Spec()
    for place in range(6):
        parent, joint = f"link {place - 1}" if place else None, Spherical((0, 0, 0.1))
        spec.add_body(
            f"link {place}",
            parent,
            position=(0, 0, -0.2),
            shapes=[Sphere(0.05)],
            mass=1,
            joint=joint,
            break_force=3.5 * G,
        )
    assert [event.body for event in run_of(spec).breaks] == ["link 0"]


def test_a_blow_breaks_a_hinge_and_is_not_stopped_by_it():
    def struck(limit):
        spec = rbsim.Spec((0, 0, 0))
        spec.add_body(
            "door", shapes=[Box((0.1, 1, 1))], mass=10, joint=Revolute((1, 0, 0)), break_force=limit
        )
        spec.add_body(
            "ball", position=(-1, 0, 0), shapes=[Sphere(0.1)], mass=10, joint=Free(velocity=(4, 0, 0))
        )
        return run_of(spec, 0.5)

    # Its impulse is 40 N s.
    assert not struck(1.05 * 40 * 240).breaks
    run = struck(0.95 * 40 * 240)
    assert run.breaks[0].time == pytest.approx(0.85 / 4, abs=0.01)
    assert run.velocity("door")[-1] == pytest.approx((2, 0, 0), abs=1e-3)


def test_a_rope_snaps_when_a_falling_load_jerks_it():
    def dropped(limit):
        spec = rbsim.Spec()
        spec.add_body("load", position=(0, 0, -0.5), shapes=[Sphere(0.1)], mass=2)
        spec.add_loop("load", joint=Distance(length=1.5, slack=True), break_force=limit)
        return run_of(spec)

    jerk = 2 * math.sqrt(2 * G) * 240
    assert dropped(1.02 * jerk).position("load")[-1, 2] == pytest.approx(-1.5)
    assert dropped(0.98 * jerk).position("load")[-1, 2] == pytest.approx(-0.5 - G / 2)


def test_a_run_with_breaks_is_the_same_however_it_is_cut_up_or_saved():
    model = pendulum(break_force=40).compile()
    whole, first, second = rbsim.simulate(model, 1), rbsim.Simulation(model, 1), rbsim.Simulation(model, 1)
    for samples in range(1, 242, 7):
        first.advance(math.inf, samples)
        second.restore(first.save())
        second.advance(math.inf)
        assert np.array_equal(second.trajectory().position("bob"), whole.position("bob"))


def test_live_runs_and_batches_break_too():
    model = pendulum(break_force=40).compile()
    whole, live = rbsim.simulate(model, 1), rbsim.LiveSimulation(model)
    for time in np.arange(1, 11) / 10:
        live.advance_to(time)
        live.change(model)
    for run in live.trajectory(), rbsim.simulate_batch(model, 1, v=np.zeros((2, 1))).runs[1]:
        assert len(run.breaks) == 1 and run.position("bob")[-1] == pytest.approx(
            whole.position("bob")[-1], abs=1e-3
        )


def test_a_run_goes_on_from_a_state_that_is_put_together():
    model = pendulum(break_force=40).compile()
    whole = rbsim.simulate(model, 1, fps=10)
    for at in 2, 7:
        row = np.concatenate(
            [
                read("bob")[at]
                for read in (whole.position, whole.orientation, whole.velocity, whole.angular_velocity)
            ]
        )
        breaks = [event for event in whole.breaks if event.time <= whole.time[at]]
        start = rbsim.State.at(
            model,
            whole.time[at],
            bodies={"bob": row},
            joints={"bob": (whole.q[at], whole.v[at])},
            breaks=breaks,
        )
        rest = rbsim.Simulation(model, times=whole.time[at:], start=start)
        rest.advance(math.inf)
        assert np.abs(rest.trajectory().position("bob") - whole.position("bob")[at:]).max() < 1e-2


def test_a_free_joint_cannot_break():
    with pytest.raises(rbsim.ModelError, match=r"'box'.*holds nothing"):
        rbsim.Spec().add_body("box", break_force=1)

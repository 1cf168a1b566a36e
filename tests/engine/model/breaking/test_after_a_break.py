"""A run starts anew after each break, and what has no part in it must not notice."""

import math

import numpy as np
import pytest

import rbsim
from rbsim import Box, Fixed, Free, Revolute, Sphere


def with_far_break(spec, at):
    spec.add_body("far", position=(500, 0, 500), shapes=[Sphere(0.1)], joint=Fixed(), break_at=at)
    return spec.compile()


@pytest.mark.parametrize(
    "name", ["pendulum", "reaction_wheels", "cart_pole", "quadcopter", "helicopter_trip", "slung_load"]
)
def test_a_machine_goes_on_as_it_would_have(name):
    make = rbsim.presets.ALL[name]
    whole, broken = (rbsim.simulate(with_far_break(make(), at), 3, fps=24) for at in (math.inf, 1.2411))
    assert len(broken.breaks) == 1
    for body in make().bodies:
        assert broken.position(body) == pytest.approx(whole.position(body), abs=1e-6)
        assert broken.orientation(body) == pytest.approx(whole.orientation(body), abs=1e-6)


@pytest.mark.parametrize("appears_at", [0.1, 0.25, 0.5])
@pytest.mark.parametrize("is_live", [False, True])
def test_a_body_that_appears_has_its_start_speed_and_no_sign_jump(appears_at, is_live):
    spec, joint = rbsim.Spec(), Free(velocity=(2, 0, 0), angular_velocity=(0, 0, 30))
    spec.add_body("late", shapes=[Sphere(0.1)], joint=joint, appears_at=appears_at)
    model = with_far_break(spec, 0.25)
    live = rbsim.LiveSimulation(model)
    for time in np.arange(1, 6) / 5 if is_live else ():
        live.advance_to(time)
        live.change(model)
    run = live.trajectory() if is_live else rbsim.simulate(model, 1)
    flown = np.maximum(run.time - appears_at, 0)
    assert run.position("late")[:, 0] == pytest.approx(2 * flown, abs=1e-6)
    assert run.orientation("late")[:, 3] == pytest.approx(np.sin(15 * flown), abs=1e-5)


def test_a_sleeper_that_was_given_another_start_sleeps_on():
    spec = rbsim.Spec()
    spec.add_body("box", shapes=[Box((1, 1, 1))], asleep=True)
    run = rbsim.simulate(with_far_break(spec, 0.25), 1, q=[1, 2, 3, 1, 0, 0, 0])
    assert run.position("box")[-1] == pytest.approx((1, 2, 3))


def test_a_joint_that_breaks_at_the_start_lets_go_of_the_given_pose_and_speed():
    spec = rbsim.Spec((0, 0, 0))
    joint = Revolute((0, 0, 1), (-1, 0, 0))
    spec.add_body("bob", position=(1, 0, 0), shapes=[Sphere(0.1)], joint=joint, break_at=0)
    run = rbsim.simulate(spec.compile(), 1, q=[math.pi / 2], v=[3])
    assert run.breaks[0].time == 0 and run.position("bob")[-1] == pytest.approx((-3, 1, 0))


def test_a_joint_whose_time_has_passed_is_broken_in_a_given_state():
    spec = rbsim.Spec((0, 0, 0))
    spec.add_body("box", shapes=[Box((1, 1, 1))], joint=Fixed(), break_at=0.5)
    model = spec.compile()
    start = rbsim.State.at(model, 1, bodies={"box": (5, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0)})
    rest = rbsim.Simulation(model, times=[1, 2], start=start)
    rest.advance(math.inf)
    assert rest.trajectory().position("box")[:, 0] == pytest.approx((5, 7))


def test_crushed_shards_are_not_pushed_apart_again():
    model = with_far_break(rbsim.presets.falling_tower(), 0.83)
    run = rbsim.simulate(model, 1.25, fps=24)
    assert len(run.breaks) > 100 and not run.warnings
    reads = run.position, run.orientation, run.velocity, run.angular_velocity
    for at in 12, 20:
        rows = {name: np.concatenate([read(name)[at] for read in reads]) for name in run.body_names}
        breaks = [event for event in run.breaks if event.time <= run.time[at]]
        start = rbsim.State.at(model, run.time[at], bodies=rows, breaks=breaks)
        rest = rbsim.Simulation(model, times=run.time[at : at + 2], start=start)
        rest.advance(math.inf)
        firsts = np.array([rest.trajectory().position(name)[0] for name in rows])
        assert np.abs(firsts - np.array(list(rows.values()))[:, :3]).max() < 2e-3

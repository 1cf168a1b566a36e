"""Stiff islands find the implicit method by themselves, and come out right in few steps."""

import math
import pickle

import numpy as np
import pytest
from scenes import slider
from stiff_scenes import finished_runner, hand, implicit_steps_of, largest_gap, steps_of

import rbsim
from rbsim.kernels.integrators.extrapolation import Extrapolation
from rbsim.run import runner as runners

TARGET = rbsim.Track([0, 0.5, 1], [0, 0.5, -0.3])


@pytest.mark.parametrize("order", [5, 6])
def test_extrapolation_shows_its_order_and_damps_what_is_infinitely_quick(order):
    steps = Extrapolation(order)

    def decay(rate):
        """One step of y' = -rate y."""
        slopes = np.zeros(len(steps.result))
        for stage, (start, span) in enumerate(zip(steps.starts, steps.spans, strict=True), start=1):
            slopes[stage] = -rate * (1 + start @ slopes) / (1 + span * rate)
        return 1 + steps.result @ slopes

    coarse, fine = (abs(decay(rate) - math.exp(-rate)) for rate in (0.1, 0.05))
    assert math.log2(coarse / fine) == pytest.approx(order + 1, abs=0.5)
    assert abs(decay(1e9)) < 1e-9
    assert max(abs(decay(rate)) for rate in np.geomspace(1e-2, 1e6, 200)) < 1


@pytest.mark.parametrize("damping", [1e3, 1e5, 1e7])
def test_an_overdamped_block_creeps_as_its_two_exponentials_say(damping):
    mass, stiffness = 0.5, 2 * damping
    runner = finished_runner(slider(mass, stiffness=stiffness, damping=damping, rest=1, speed=3), 2)
    run, quick = runner.trajectory(), -(damping + math.sqrt(damping**2 - 4 * mass * stiffness)) / (2 * mass)
    rates = np.array([quick, stiffness / mass / quick])
    terms = np.linalg.solve([[1, 1], rates], [-1, 3]) * np.exp(np.outer(run.time, rates))
    assert run.q[:, 0] == pytest.approx(1 + terms.sum(axis=1), abs=1e-7)
    assert run.v[:, 0] == pytest.approx(terms @ rates, abs=1e-6)
    assert implicit_steps_of(runner) > 0 and steps_of(runner) < 200


def test_a_damped_ball_joint_turns_at_torque_over_damping():
    spec, torque = rbsim.Spec(gravity=(0, 0, 0)), np.array([0.3, -0.2, 0.6])
    spec.add_body("ball", joint=rbsim.Spherical(damping=0.5), mass=1, inertia=[1e-6] * 3)
    spec.add_force("ball", (0, 0, 0), torque)
    runner = finished_runner(spec, 2)
    turn = torque / 0.5 * (2 - 1e-6 / 0.5)
    angle = np.linalg.norm(turn)
    assert runner.trajectory().q[-1] == pytest.approx(
        [np.cos(angle / 2), *np.sin(angle / 2) * turn / angle], abs=1e-9
    )
    assert steps_of(runner) < 200


@pytest.mark.parametrize(
    ("spec", "error"),
    [
        (hand(damping=0.03), 1e-8),
        (hand(damping=0.03, stiffness=3), 1e-8),
        (hand(motor={"mode": "position", "target": TARGET, "stiffness": 100, "damping": 0.1}), 1e-8),
        (hand(motor={"mode": "speed", "target": TARGET, "stiffness": 1, "damping": 0.1}), 1e-8),
        (
            hand(
                motor={
                    "mode": "position",
                    "target": TARGET,
                    "damping": 0.1,
                    "max_speed": 0.8,
                    "max_effort": 0.1,
                }
            ),
            1e-7,
        ),
        (hand(damping=0.03, limits=(-0.02, 0.02)), 3e-5),
        (hand(damping=0.03, friction=0.002), 3e-5),
    ],
    ids=["dampers", "springs", "servos", "speed motors", "top speed", "limits", "dry friction"],
)
def test_stiff_hands_move_as_in_explicit_steps_and_take_far_fewer(spec, error):
    ours, explicit = finished_runner(spec, 1), finished_runner(spec, 1, integrator="dop853")
    assert largest_gap(ours.trajectory(), explicit.trajectory()) < error
    assert ours.trajectory().drift.energy < 10 * error
    assert implicit_steps_of(ours) > 0 == implicit_steps_of(explicit)
    assert steps_of(ours) < steps_of(explicit) / 4


@pytest.mark.parametrize("rise", np.linspace(0.8, 1.25, 10))
def test_a_joint_breaks_loose_at_the_right_time_wherever_that_falls_in_a_step(rise):
    """Its rail is stiff and always moving. The block's own force passes its dry friction at 1 / rise."""
    spec = slider(1e-3, gravity=9, damping=1e4)
    spec.add_body("rider", "block", joint=rbsim.Prismatic((0, 1, 0), friction=1), mass=1)
    spec.add_motor("rider", target=rbsim.Track([0, 2], [0, 2 * rise], "linear"))
    runner = finished_runner(spec, 2)
    run = runner.trajectory()
    assert run.v[:, 1] == pytest.approx(rise / 2 * np.maximum(run.time - 1 / rise, 0) ** 2, abs=2e-5)
    assert implicit_steps_of(runner) > 0


@pytest.mark.parametrize("tolerance", [1e-5, 1e-8, 1e-11])
def test_a_given_tolerance_holds_for_a_stiff_island_too(tolerance):
    model = hand(damping=0.03).compile()
    exact = rbsim.simulate(model, 1, integrator="dop853", tolerance=1e-13)
    assert largest_gap(rbsim.simulate(model, 1, tolerance=tolerance), exact) < 30 * tolerance


@pytest.mark.parametrize(
    "spec",
    [hand(damping=1e-5), hand(stiffness=3), hand(joints=1, motor={"mode": "position", "target": TARGET})],
    ids=["light dampers", "ringing springs", "a default servo"],
)
def test_what_is_not_stiff_keeps_its_method_and_tolerance(spec):
    ours, explicit = finished_runner(spec, 1), finished_runner(spec, 1, integrator="dop853")
    assert largest_gap(ours.trajectory(), explicit.trajectory()) == 0


def test_a_stiff_island_leaves_the_others_alone():
    alone, together = rbsim.Spec(), hand(damping=0.03)
    for spec in (alone, together):
        spin = rbsim.Free(angular_velocity=(0.1, 10, 0.1))
        spec.add_body("box", joint=spin, shapes=[rbsim.Box((0.1, 0.2, 0.3))], collides=False)
    first, second = (rbsim.simulate(spec.compile(), 1).orientation("box") for spec in (alone, together))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("spec", "error"), [(hand(damping=0.03), 1e-3), (hand(joints=0), 1e-4)], ids=["stiff", "free"]
)
def test_a_draft_takes_fewer_steps_and_stays_near(spec, error):
    final, draft = (finished_runner(spec, 2, quality=quality) for quality in ("final", "draft"))
    assert steps_of(draft) < steps_of(final) / 3
    assert largest_gap(draft.trajectory(), final.trajectory()) < error
    final, draft = (
        finished_runner(spec, 2, quality=quality, tolerance=1e-7) for quality in ("final", "draft")
    )
    assert largest_gap(draft.trajectory(), final.trajectory()) == 0


def test_sensitivity_of_a_creeping_block_is_its_closed_forms():
    mass, damping, gravity = 0.01, 500, 9
    found = rbsim.sensitivity(
        slider(mass, gravity, damping=damping).compile(), 2, parameters=[("block", "damping")]
    )
    lag = mass / damping
    expected = -mass * gravity / damping**2 * (found.run.time[1:] - 2 * lag)
    assert found.q[1:, 0, 0] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("joint", [{}, {"limits": (-0.02, 0.02)}], ids=["smooth", "limits"])
def test_sensitivity_of_a_stiff_hand_is_that_of_explicit_steps(joint):
    model = hand(damping=0.03, **joint).compile()
    ours, explicit = (
        rbsim.sensitivity(model, 0.6, parameters=[("bone0", "damping"), ("bone2", "mass")], integrator=name).q
        for name in ("auto", "dop853")
    )
    assert (np.abs(ours - explicit).max(axis=(0, 1)) < 1e-3 * np.abs(explicit).max(axis=(0, 1))).all()


@pytest.mark.parametrize("dampings", [(0.03, 0.04, 0.05, 0.1), (1e-5, 0.03)], ids=["all stiff", "mixed"])
def test_a_batch_of_hands_is_its_runs_one_by_one(dampings):
    model, values = hand(joints=1, damping=0.03).compile(), np.array(dampings)[:, None]
    batch = rbsim.simulate_batch(model, 0.5, parameters=[("bone0", "damping")], values=values)
    for run, damping in zip(batch.runs, dampings, strict=True):
        alone = rbsim.simulate(hand(joints=1, damping=damping).compile(), 0.5, integrator="dop853")
        assert largest_gap(run, alone) < (1e-7 if damping > 1e-3 else 1e-10)


@pytest.mark.parametrize("budget", [7, 150])
def test_pausing_and_restoring_change_no_bit(budget, monkeypatch):
    model = hand(damping=0.03, limits=(-0.02, 0.02), friction=5e-4).compile()
    whole = rbsim.simulate(model, 1)
    monkeypatch.setattr(runners, "_BUDGET", budget)
    simulation, calls = rbsim.Simulation(model, 1), 0
    while not simulation.advance(0):
        if (calls := calls + 1) % (3000 // budget) == 0:
            state, simulation = pickle.loads(pickle.dumps(simulation.save())), rbsim.Simulation(model, 1)
            simulation.restore(state)
    run = simulation.trajectory()
    assert calls > 3 * 3000 // budget
    assert np.array_equal(run.q, whole.q) and np.array_equal(run.v, whole.v)

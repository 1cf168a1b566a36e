"""Optimal control against closed forms, and replayed by plain runs."""

import math
import pickle

import numpy as np
import pytest
from contact_scenes import on_floor, turn
from scenes import G, matrix_of, slider, turn_between

import rbsim


def pushed_block(mass=2, **motor):
    spec = slider(mass)
    spec.add_motor("block", **motor)
    return spec.compile()


def replay(model, solution, **settings):
    return rbsim.simulate(
        model, solution.time[-1], controls=solution.controls, v=solution.start_v, **settings
    )


def test_least_effort_push_is_the_straight_line_of_the_closed_form():
    solution = rbsim.optimize(pushed_block(), 3, goal_q=[1.5], goal_v=[0], intervals=40)
    middles = (np.arange(40) + 0.5) / 40
    # Holding each row makes it steeper by 1 / (1 - 1 / N^2).
    force = 6 * 2 * 1.5 / 9 * (1 - 2 * middles) / (1 - 1 / 1600)
    assert solution.converged
    assert solution.controls[:, 0] == pytest.approx(force, abs=1e-5)
    assert solution.cost == pytest.approx(force @ force * 3 / 40 / 2, rel=1e-5)


def test_limited_push_is_that_line_clipped():
    solution = rbsim.optimize(pushed_block(max_effort=1.5), 3, goal_q=[1.5], goal_v=[0], intervals=200)
    # A ramp of half width r between two plateaus travels u (T^2 / 4 - r^2 / 3) / m.
    ramp = math.sqrt(3 * (9 / 4 - 1.5 * 2 / 1.5))
    middles = (solution.time[1:] + solution.time[:-1]) / 2
    assert solution.controls[:, 0] == pytest.approx(1.5 * np.clip((1.5 - middles) / ramp, -1, 1), abs=2e-3)


def test_goal_out_of_reach_says_so_and_returns_the_nearest_attempt():
    with pytest.warns(rbsim.ModelWarning, match=r"out of reach.*q of 'block' misses by 4\b"):
        solution = rbsim.optimize(pushed_block(max_effort=1), 2, goal_q=[5])
    assert not solution.converged
    assert solution.controls == pytest.approx(1)


@pytest.mark.parametrize("name", ["box_to_goal", "swing_up", "wheel_slew", "quadcopter_flip", "basket_shot"])
def test_each_preset_is_solved_within_its_limits(name):
    spec = getattr(rbsim.presets, name)()
    model = spec.compile()
    solution = rbsim.optimize(model)
    run = replay(model, solution, fps=100)
    assert solution.converged
    for goal in spec.goals:
        at = round(100 * (goal.time or spec.duration))
        found = {"q": run.q[at, model.q_slice(goal.body)], "v": run.v[at, model.v_slice(goal.body)]}
        found |= {
            aim: getattr(run, aim)(goal.body)[at] for aim in ("position", "velocity", "angular_velocity")
        }
        for aim, numbers in found.items():
            for number, wanted in zip(numbers, getattr(goal, aim) or (), strict=False):
                assert wanted is None or abs(number - wanted) < 1e-4
        if goal.orientation:
            assert turn_between(run.orientation(goal.body)[at], np.array(goal.orientation)) < 2e-4
    for column, motor in enumerate(spec.motors):
        assert np.abs(solution.controls[:, column]).max() <= motor.max_effort
    if name == "quadcopter_flip":
        assert 0 <= solution.controls.min() <= solution.controls.max() <= 1000
        assert np.sum(run.angular_velocity("Quadcopter")[:, 1]) / 100 == pytest.approx(-math.tau, abs=0.01)
    if name == "basket_shot":
        assert run.contacts[0].other == "Floor"
        assert np.linalg.norm(run.position("Ball")[-1] - run.position("Basket")[-1]) < 0.2


def test_throw_lands_where_it_is_aimed():
    spec = rbsim.Spec()
    spec.add_body("stone", orientation=turn((1, 2, 3), 50), shapes=[rbsim.Sphere(0.1, position=(0.2, 0, 0))])
    goal = rbsim.Goal("stone", position=(4.2, 1, 0), point=(0.2, 0, 0))
    solution = rbsim.optimize(spec.compile(), 2, goals=[goal], throws=["stone"])
    start = matrix_of(turn((1, 2, 3), 50)) @ (0.2, 0, 0)
    assert solution.start_v == pytest.approx([*((4.2, 1, 2 * G) - start) / 2, 0, 0, 0], abs=1e-5)


def test_block_is_pushed_across_a_floor_against_friction():
    spec = on_floor()
    spec.add_body("crate", position=(0, 0, 0.1), shapes=[rbsim.Box((0.4, 0.4, 0.2))], mass=2)
    spec.add_body(
        "piston",
        position=(-0.3, 0, 0.1),
        joint=rbsim.Prismatic((1, 0, 0)),
        shapes=[rbsim.Sphere(0.1, position=(0, 0, 0.001))],
        mass=1,
        friction=0,
    )
    spec.add_motor("piston")
    model, goal = spec.compile(), rbsim.Goal("crate", position=(1, None, None))
    solution = rbsim.optimize(model, 1, goals=[goal], intervals=10, guess=[15])
    assert solution.converged
    assert replay(model, solution).position("crate")[-1, 0] == pytest.approx(1, abs=1e-4)


def test_ball_joint_and_a_loop_are_steered_through_unactuated_joints():
    spec = rbsim.Spec()
    for name, axis, parent in ("bridge", (1, 0, 0), None), ("trolley", (0, 1, 0), "bridge"):
        spec.add_body(name, parent, joint=rbsim.Prismatic(axis), mass=5)
        spec.add_motor(name)
    spec.add_body(
        "load", "trolley", joint=rbsim.Spherical(), shapes=[rbsim.Sphere(0.1, position=(0, 0, -1))], mass=2
    )
    goals = [
        rbsim.Goal("load", time=2, position=(0.2, 1, None), point=(0, 0, -1)),
        rbsim.Goal("load", position=(2, 1, None), velocity=(0, 0, None), point=(0, 0, -1)),
    ]
    model = spec.compile()
    run = replay(model, rbsim.optimize(model, 4, goals=goals), fps=1)
    assert run.position("load", (0, 0, -1))[[2, 4], :2] == pytest.approx(
        np.array([(0.2, 1), (2, 1)]), abs=1e-4
    )

    linkage = rbsim.presets.four_bar(speed=0).compile()
    rocker = linkage.body_names[-1]
    solution = rbsim.optimize(linkage, 1, goals=[rbsim.Goal(rocker, q=0.2, v=0)], intervals=20)
    assert replay(linkage, solution).q[-1, linkage.q_slice(rocker)] == pytest.approx(0.2, abs=1e-4)


def test_gains_are_those_of_the_riccati_equation():
    wishes = [rbsim.Goal("block", q=1, v=0, weight=7)]
    solution, hold = rbsim.optimize(pushed_block(), 1, goals=wishes, intervals=10), 0.1
    a, b, value = np.array([[1, hold], [0, 1]]), np.array([[hold**2 / 4], [hold / 2]]), 7 * np.eye(2)
    for interval in reversed(range(10)):
        gain = -np.linalg.solve(hold + b.T @ value @ b, b.T @ value @ a)
        value = a.T @ value @ (a + b @ gain)
        assert solution.gains[interval] == pytest.approx(gain, rel=1e-6)
    assert solution.converged


def test_gains_hold_a_swing_up_against_a_wrong_start():
    model = rbsim.presets.swing_up().compile()
    solution = pickle.loads(pickle.dumps(rbsim.optimize(model)))

    def steer(time, q, v):
        at = round(time * 50 / 3)
        return solution.controls[at] + solution.gains[at] @ np.r_[q - solution.q[at], v - solution.v[at]]

    off = np.add(model.start_q, (0.01, 0.02))
    assert np.abs(rbsim.simulate(model, q=off, controls=steer, control_rate=50 / 3).q[-1]).max() < 0.01
    assert np.abs(replay(model, solution, q=off).q[-1]).max() > 0.1


def test_gradients_of_the_flat_problem_match_differences():
    spec = rbsim.presets.quadcopter_flip()
    wish = rbsim.Goal("Quadcopter", time=[0.13, 0.3], velocity=(0, 1, None), point=(0.1, 0, 0), weight=50)
    goals = [wish, rbsim.Goal("Quadcopter", orientation=turn((1, 1, 0), 100), position=(1, 0, 1))]
    problem = rbsim.Problem(spec.compile(), 0.5, goals=goals, intervals=5, throws=["Quadcopter.rx"])
    rng = np.random.default_rng(0)
    x, nudge = problem.start + 10 * rng.normal(size=21), 1e-4 * rng.normal(size=21)
    expected = (problem.fitness(x + nudge) - problem.fitness(x - nudge)) / 2
    assert problem.gradient(x).reshape(-1, 21) @ nudge == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "no goal"),
        ({"goal_q": [1, 2]}, "goal_q must be 1 numbers"),
        ({"goal_q": [1], "intervals": 0}, "intervals"),
        ({"goal_q": [1], "effort": 0}, "effort must be above zero"),
        ({"goal_q": [1], "limits": (1, -1)}, "'block' no room"),
        ({"goals": [rbsim.Goal("blok", q=1)]}, "Did you mean 'block'"),
        ({"goals": [rbsim.Goal("block", q=1, time=2)]}, "'block'.*past the end"),
    ],
)
def test_bad_problems_are_explained(arguments, message):
    with pytest.raises(rbsim.ModelError, match=message):
        rbsim.optimize(pushed_block(), 1, **arguments)
    with pytest.raises(rbsim.ModelError, match="nothing to choose"):
        rbsim.optimize(slider(1).compile(), 1, goal_q=[1])


def arm_of_boxes():
    spec, parent = rbsim.Spec(), None
    for index, axis in enumerate([(0, 0, 1), (0, 1, 0), (0, 1, 0), (1, 0, 0)]):
        link = f"link {index}"
        shape = rbsim.Box((0.4, 0.06, 0.06), position=(0.2, 0, 0))
        spec.add_body(
            link, parent=parent, joint=rbsim.Revolute(axis), shapes=[shape], mass=1, position=(0.4, 0, 0)
        )
        spec.add_motor(link, max_effort=30)
        parent = link
    return spec.compile()


def test_goal_beyond_another_link_names_the_two_that_strike():
    with pytest.warns(rbsim.ModelWarning, match=r"'link \d' strikes 'link \d'"):
        solution = rbsim.optimize(arm_of_boxes(), 1, goal_q=[0, 2.2, 2.2, 0], intervals=10, max_iterations=20)
    assert not solution.converged


def test_top_speed_holds_although_the_draft_has_none():
    model = pushed_block(max_effort=20, max_speed=0.7)
    solution = rbsim.optimize(model, 3, goal_q=[1.5], goal_v=[0], intervals=20)
    run = replay(model, solution)
    assert solution.converged and run.q[-1, 0] == pytest.approx(1.5, abs=1e-4)
    assert run.v.max() < 0.7001
    with pytest.warns(rbsim.ModelWarning, match="'block' reaches its top speed"):
        rbsim.optimize(model, 1, goal_q=[1.5], intervals=10)


def tug_of_war():
    """A cart with its own motor, which a second motor also pushes through a gear."""
    spec = rbsim.Spec(gravity=(0, 0, 0))
    for name in ("cart", "winch"):
        spec.add_body(name, joint=rbsim.Prismatic((1, 0, 0)), mass=1)
    spec.add_coupling("winch", "cart")
    spec.add_motor("cart")
    spec.add_motor("winch", target=rbsim.Track([0, 1], [2, -6], "linear"))
    return spec.compile()


def test_a_held_control_keeps_its_target_and_the_others_make_up_for_it():
    goal = rbsim.Goal("cart", q=1, v=0)
    solution = rbsim.optimize(tug_of_war(), 1, goals=[goal], intervals=40, hold=["winch"])
    middles = (np.arange(40) + 0.5) / 40
    assert solution.converged
    np.testing.assert_allclose(solution.controls[:, 1], 2 - 8 * middles, atol=1e-12)
    assert not solution.gains[:, 1].any()
    # The least effort that moves 2 kg by 1 m in 1 s falls evenly from 12 N to -12 N.
    np.testing.assert_allclose(solution.controls.sum(axis=1), 12 - 24 * middles, atol=0.02)


def test_a_held_control_stays_whatever_the_guess_and_the_limits():
    problem = rbsim.Problem(tug_of_war(), 1, goal_q=[0.1, None], intervals=4, hold="winch", limits=(-3, 3))
    lower, upper = problem.get_bounds()
    assert lower[1::2].tolist() == upper[1::2].tolist() == [1, -1, -3, -5]
    assert problem.solve(guess=[[1, 1]]).controls[:, 1].tolist() == [1, -1, -3, -5]


@pytest.mark.parametrize(
    ("hold", "words"), [(["cart", "winch"], "nothing to choose"), (["wench"], "mean 'winch'")]
)
def test_holding_everything_or_an_unknown_control_is_refused(hold, words):
    with pytest.raises(rbsim.ModelError, match=words):
        rbsim.Problem(tug_of_war(), 1, goal_q=[1, 1], hold=hold)

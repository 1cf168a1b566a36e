"""Inverse kinematics, checked by closed forms, forward kinematics and the simulator's own constraints."""

import numpy as np
import pytest
from mechanisms import four_bars, random_mechanism
from scenes import matrix_of, random_forest, random_state, unit

import rbsim
from rbsim import Goal


def flat_arm(*lengths, limits=None, scale=1.0):
    spec, parent, reach = rbsim.Spec(), None, 0
    for index, length in enumerate(lengths):
        hinge = rbsim.Revolute(limits=limits)
        parent = spec.add_body(
            f"link {index}", parent, position=(reach, 0, 0), joint=hinge, mass=1, inertia=(1, 1, 1)
        )
        reach = length * scale
    spec.add_body("tip", parent, position=(reach, 0, 0), joint=rbsim.Fixed(), mass=0)
    return spec


def pose_of(model, q, body, point=(0, 0, 0)):
    position, turn = (rows[model.body_names.index(body)] for rows in model.forward_kinematics(q))
    return position + matrix_of(turn) @ point, turn


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("side", [1, -1])
def test_two_links_keep_the_elbow_on_its_side(side, scale):
    model, (x, y) = flat_arm(1, 0.7, scale=scale).compile(), (0.9, 0.8)
    elbow = side * np.arccos((x * x + y * y - 1.49) / 1.4)
    shoulder = np.arctan2(y, x) - np.arctan2(0.7 * np.sin(elbow), 1 + 0.7 * np.cos(elbow))
    start = np.array([0.7 - 0.5 * side + 4 * np.pi, 0.5 * side])
    q = model.inverse_kinematics(Goal("tip", position=(x * scale, y * scale, None)), q=start)
    assert q == pytest.approx([shoulder + 4 * np.pi, elbow], abs=1e-8)
    assert start[1] == 0.5 * side


@pytest.mark.parametrize("x", [1.2, -1.2])
def test_a_straight_arm_bends_for_a_goal_on_its_own_line(x):
    model = flat_arm(1, 0.7).compile()
    q = model.inverse_kinematics(Goal("tip", position=(x, 0, 0)), restarts=2)
    assert pose_of(model, q, "tip")[0] == pytest.approx((x, 0, 0), abs=1e-8)
    assert np.array_equal(q, model.inverse_kinematics([Goal("tip", position=(x, 0, 0))], restarts=2))


def test_a_goal_out_of_reach_gives_the_nearest_pose_and_says_so():
    model = flat_arm(1, 0.7).compile()
    with pytest.warns(rbsim.ModelWarning, match="position of 'tip' misses by 3.3 m") as caught:
        q = model.inverse_kinematics(Goal("tip", position=(3, 4, 0)), q=[0, 1])
    assert q == pytest.approx([np.arctan2(4, 3), 0], abs=1e-4)
    assert (caught[0].message.code, caught[0].message.body) == (rbsim.WarningCode.GOAL_MISSED, "tip")
    with pytest.warns(rbsim.ModelWarning, match="out of reach"):
        q = (
            flat_arm(1, 0.7, limits=(-0.5, 0.5))
            .compile()
            .inverse_kinematics(Goal("tip", position=(-1, 2, 0)), q=[3, 0])
        )
    assert q.tolist() == [0.5, 0.5]


def test_a_limit_in_the_way_is_passed_on_its_other_side():
    model = flat_arm(1, limits=(-3, 3)).compile()
    q = model.inverse_kinematics(Goal("tip", position=(np.cos(2.8), -np.sin(2.8), 0)), q=[2.8])
    assert q == pytest.approx([-2.8])


@pytest.mark.parametrize("seed", range(12))
def test_any_tree_reaches_a_pose_that_it_has(seed):
    model, rng = random_forest(seed).compile(), np.random.default_rng(seed)
    wanted, point, goals = random_state(model, rng)[0], rng.normal(size=3), []
    for body in rng.choice(model.body_names, 2, replace=False).tolist():
        position, turn = pose_of(model, wanted, body, point)
        goals.append(Goal(body, position=position, orientation=-turn, point=point))
    q = model.inverse_kinematics(goals)
    for goal in goals:
        position, turn = pose_of(model, q, goal.body, point)
        assert position == pytest.approx(goal.position, abs=1e-6)
        assert matrix_of(turn) == pytest.approx(matrix_of(goal.orientation), abs=1e-6)


def test_a_redundant_arm_moves_no_more_than_it_must():
    model, start = flat_arm(*[0.4] * 5).compile(), np.array([0.3, -0.5, 0.8, 0.2, -0.4])
    q = model.inverse_kinematics(Goal("tip", position=(0.2, 1.1, 0)), q=start)
    slopes = model.jacobian(q, "tip")[3:5]
    # At the nearest pose, no part of the move lies along the motions that leave the tip still.
    assert np.linalg.norm((np.eye(5) - np.linalg.pinv(slopes) @ slopes) @ (q - start)) < 0.03


def test_wishes_take_what_the_goals_leave_by_their_weights():
    model = flat_arm(0.5, 0.5, 0.5).compile()
    wishes = [Goal("link 0", q=0.2, weight=1e-3), Goal("link 0", q=0.6, weight=3e-3)]
    q = model.inverse_kinematics([Goal("tip", position=(0.9, 0.5, 0)), *wishes], q=[0, 1, -1])
    assert pose_of(model, q, "tip")[0] == pytest.approx((0.9, 0.5, 0), abs=1e-8) and q[0] == pytest.approx(
        0.5
    )
    assert model.inverse_kinematics(wishes, q=[0, 1, -1]) == pytest.approx([0.5, 1, -1])


def test_a_mimic_joint_follows_and_its_limit_stops_its_leader():
    spec = flat_arm(1, 1, 1)
    spec.update("link 2", limits=(-1, 1))
    spec.add_coupling("link 2", "link 1", ratio=-2)
    model = spec.compile()
    assert model.inverse_kinematics(Goal("link 1", q=0.3)) == pytest.approx([0, 0.3, -0.6])
    with pytest.warns(rbsim.ModelWarning, match="q of 'link 1' misses by 0.3"):
        assert model.inverse_kinematics(Goal("link 1", q=0.8)) == pytest.approx([0, 0.5, -1])


def test_a_tendon_keeps_its_limits():
    spec = flat_arm(1, 1)
    spec.add_tendon({"link 0": 1, "link 1": 2}, limits=(-1, 0.5))
    assert spec.compile().inverse_kinematics(Goal("link 0", q=1.5)) == pytest.approx([1.5, -0.5])


def test_parallelograms_stay_parallel():
    model = four_bars(2).compile()
    assert model.inverse_kinematics(
        Goal("crank2", orientation=(np.cos(0.2), 0, -np.sin(0.2), 0))
    ) == pytest.approx([-0.4, 0.4, -0.4, 0, -0.4], abs=1e-8)


@pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
@pytest.mark.parametrize("seed", range(12))
def test_the_simulator_takes_any_answer_as_it_is(seed):
    model, rng = random_mechanism(seed).compile(), np.random.default_rng(seed)
    body = model.body_names[-1]
    start = pose_of(model, model.start_q, body)[0]
    aim = start + 0.5 * unit(rng)
    q = model.inverse_kinematics(Goal(body, position=aim), restarts=1)
    assert rbsim.simulate(model, 1e-6, q=q).q[0] == pytest.approx(q, abs=1e-6)
    assert np.linalg.norm(pose_of(model, q, body)[0] - aim) <= 0.5 + 1e-9


def test_a_ball_joint_stops_at_its_cone_and_its_twist():
    spec, ball = rbsim.Spec(), rbsim.Spherical(cone=0.6, twist=(-0.2, 0.3))
    spec.add_body("stick", joint=ball, shapes=[rbsim.Sphere(0.1)])
    model = spec.compile()
    with pytest.warns(rbsim.ModelWarning, match="out of reach"):
        q = model.inverse_kinematics(Goal("stick", position=(1, 0, 0), point=(0, 0, 1)))
    assert pose_of(model, q, "stick", (0, 0, 1))[0] == pytest.approx((np.sin(0.6), 0, np.cos(0.6)), abs=1e-4)
    with pytest.warns(rbsim.ModelWarning, match="misses by 0.7"):
        q = model.inverse_kinematics(Goal("stick", q=(np.cos(0.5), 0, 0, np.sin(0.5))))
    assert ball.swing_and_twist(q) == pytest.approx((0, 0.3), abs=1e-4)


def test_a_floating_base_moves_unless_it_is_held():
    spec = rbsim.Spec()
    spec.add_body("base", shapes=[rbsim.Sphere(0.1)])
    spec.attach(flat_arm(1, 1), "base")
    model = spec.compile()
    q = model.inverse_kinematics(Goal("tip", position=(300, 1, 2)))
    assert pose_of(model, q, "tip")[0] == pytest.approx((300, 1, 2))
    q = model.inverse_kinematics(Goal("tip", position=(1, 1, 0)), hold=["base"])
    assert q[:7].tolist() == [0, 0, 0, 1, 0, 0, 0] and abs(q[-1]) == pytest.approx(np.pi / 2)


@pytest.mark.parametrize(
    ("goals", "options", "words"),
    [
        ([], {}, "goals must be"),
        ((1, 0, 0), {}, "goals must be"),
        (Goal("tap", position=(1, 0, 0)), {}, "Did you mean 'tip'"),
        (Goal("tip", position=(1, 0, 0), velocity=(1, 0, 0)), {}, "no speeds"),
        (Goal("link 0", q=(1, 2)), {}, "Goal of 'link 0': q must be 1 numbers"),
        (Goal("link 0", q=1), {"q": [0]}, "q must be 2 numbers"),
        (Goal("link 0", q=1), {"q": [0, np.nan]}, "finite"),
        (Goal("link 0", q=1), {"hold": ["lnk 1"]}, "Did you mean 'link 1'"),
    ],
)
def test_bad_input_is_named(goals, options, words):
    with pytest.raises(rbsim.ModelError, match=words):
        flat_arm(1, 1).compile().inverse_kinematics(goals, **options)

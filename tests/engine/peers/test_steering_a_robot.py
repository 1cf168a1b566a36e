"""Optimal control of a published arm, with its meshes, limits and top speeds."""

from importlib.metadata import files

import numpy as np
import pytest

import rbsim


@pytest.mark.parametrize("goal", [[3, -1.5, -1, 0, 1, -2], [-2, -2, 1.5, -1, -1, 2]])
def test_a_limp_ur5_is_steered_by_its_torques(goal):
    (path,) = (file.locate() for file in files("example-robot-data") if file.name == "ur5_robot.urdf")
    spec = rbsim.load_urdf(path, motors="effort")
    model = spec.compile()
    links = [name for name, body in spec.bodies.items() if isinstance(body.joint, rbsim.Revolute)]
    calm = [rbsim.Goal(link, v=0, time=np.arange(1, 20) / 10, weight=100) for link in links]
    solution = rbsim.optimize(model, 2, goal_q=goal, goal_v=[0] * 6, goals=calm, intervals=20)
    run = rbsim.simulate(model, 2, controls=solution.controls)
    assert solution.converged and not len(run.contacts)
    assert np.r_[run.q[-1], run.v[-1]] == pytest.approx([*goal, *[0] * 6], abs=1e-4)


@pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
@pytest.mark.parametrize("name", ["go2", "panda", "talos_reduced", "kinova", "allegro_right_hand"])
def test_every_motor_of_a_published_robot_gives_its_rated_effort_at_rest(name):
    (path,) = (file.locate() for file in files("example-robot-data") if file.name == f"{name}.urdf")
    spec = rbsim.load_urdf(path, motors="effort", meshes=False, repair=True)
    rated = [motor.max_effort for motor in spec.motors]
    run = rbsim.simulate(spec.compile(), 1e-9, fps=1e9, controls=[rated])
    assert run.efforts[0] == pytest.approx(rated)


def published(name, **options):
    (path,) = (file.locate() for file in files("example-robot-data") if file.name == f"{name}.urdf")
    return rbsim.load_urdf(path, **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_ur5_reaches_calmly_past_a_post():
    spec, start = published("ur5_robot", motors="effort"), np.array([-0.8, -1, 1.5, -0.5, 0, 0])
    spec.add_body("post", joint=rbsim.Fixed(), position=(0.55, 0.19, 0), shapes=[rbsim.Cylinder(0.06, 1.0)])
    model, goals = spec.compile(), [rbsim.Goal("tool0", position=(0.3, 0.6, 0.16))]
    problem = {"q": start, "goals": goals, "goal_v": [0] * 6, "intervals": 20}
    with pytest.warns(rbsim.ModelWarning, match=r"strikes 'post' at .*avoid=\['post'\]"):
        rbsim.optimize(model, 2, **problem)
    solution = rbsim.optimize(model, 2, avoid=["post"], **problem)
    run = rbsim.simulate(model, 2, q=start, controls=solution.controls)
    assert solution.converged and not run.contacts and np.abs(run.v).max() < 2
    assert run.position("tool0")[-1] == pytest.approx(goals[0].position, abs=1e-4)


@pytest.mark.filterwarnings("ignore:.*(inertia|moments)")
def test_a_panda_reaches_random_poses_within_its_limits():
    spec, rng = published("panda", meshes=False), np.random.default_rng(0)
    model = spec.compile()
    lower, upper = np.transpose([body.joint.limits for body in spec.bodies.values() if body.joint.nv])
    hand = model.body_names.index("panda_hand")
    for position, turn in zip(*model.forward_kinematics(rng.uniform(lower, upper, (20, 9))), strict=True):
        q = model.inverse_kinematics(
            rbsim.Goal("panda_hand", position=position[hand], orientation=turn[hand])
        )
        assert (lower <= q).all() and (q <= upper).all() and q[-1] == q[-2]
        assert model.forward_kinematics(q)[0][hand] == pytest.approx(position[hand], abs=1e-6)

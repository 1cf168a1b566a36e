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

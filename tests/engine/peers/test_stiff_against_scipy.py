"""The implicit method beside SciPy's Radau, with Pinocchio's dynamics."""

import numpy as np
import pinocchio as pin
import pytest
from scipy.integrate import solve_ivp
from stiff_scenes import finished_runner, implicit_steps_of

import rbsim


@pytest.mark.parametrize("seed", range(4))
def test_a_random_tree_with_stiff_dampers_and_servos_follows_radau(seed):
    rng, spec, twin, count = np.random.default_rng(seed), rbsim.Spec(), pin.Model(), 7
    masses, is_stiff = 10 ** rng.uniform(-2, 0, count), np.arange(count) % 3 > 0
    dampings, gains = is_stiff * rng.uniform(5, 50, count), is_stiff * rng.choice([0, 300], count)
    targets = rng.uniform(-0.5, 0.5, count)
    for index, mass in enumerate(masses):
        parent, axis = rng.integers(index) if index else -1, rng.normal(size=3)
        place, center = rng.uniform(-0.2, 0.2, (2, 3))
        moments = mass * rng.uniform(0.002, 0.004, 3)
        name = spec.add_body(
            f"b{index}",
            f"b{parent}" if index else None,
            position=place,
            joint=rbsim.Revolute(axis, damping=dampings[index]),
            mass=mass,
            center_of_mass=center,
            inertia=moments,
        )
        if gains[index]:
            spec.add_motor(name, mode="position", target=targets[index], stiffness=gains[index], damping=0)
        hinge = pin.JointModelRevoluteUnaligned(axis / np.linalg.norm(axis))
        joint = twin.addJoint(int(parent) + 1, hinge, pin.SE3(np.eye(3), place), name)
        twin.appendBodyToJoint(joint, pin.Inertia(mass, center, np.diag(moments)), pin.SE3.Identity())
    data = twin.createData()

    def slope(_, state):
        q, v = np.split(state, 2)
        return np.r_[v, pin.aba(twin, data, q, v, gains * (targets - q) - dampings * v)]

    runner = finished_runner(spec, 1, fps=50)
    run = runner.trajectory()
    theirs = solve_ivp(slope, (0, 1), np.zeros(2 * count), "Radau", run.time, rtol=1e-11, atol=1e-12).y.T
    columns = [spec.compile().q_slice(f"b{index}").start for index in range(count)]
    assert run.q[:, columns] == pytest.approx(theirs[:, :count], abs=1e-7)
    assert run.v[:, columns] == pytest.approx(theirs[:, count:], abs=1e-5)
    assert implicit_steps_of(runner) > 0

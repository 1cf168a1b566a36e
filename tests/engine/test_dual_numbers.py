"""The same kernels run on dual numbers, and so give exact derivatives of a whole run."""

import numpy as np
import pytest
from scenes import G, random_forest

import rbsim
from rbsim.kernels.language import DUAL


class DualSimulation(rbsim.Simulation):
    _scalar = DUAL

    def finish(self):
        """q as (samples, nq, the value and four derivatives)."""
        assert self.advance(np.inf)
        return self._packed.output.q.lanes.reshape(len(self._times), -1, 5)


def test_a_pendulum_run_is_differentiated_exactly():
    length, angle, speed = 0.7, 1.2, 0.5
    spec = rbsim.Spec()
    joint = rbsim.Revolute(axis=(0, 1, 0), speed=speed)
    spec.add_body("bob", joint=joint, mass=2, center_of_mass=(0, 0, -length))
    model = spec.compile()
    plain = rbsim.simulate(model, 3, fps=10, q=[angle])

    simulation = DualSimulation(model, 3, fps=10, q=[angle])
    (island,) = simulation._packed.islands
    # Lane 1 moves the start along the swing, which only shifts time.
    island.stepper.q0.lanes[0, 1], island.stepper.y0.lanes[1, 1] = speed, -G / length * np.sin(angle)
    # Lane 2 scales the start speed by s and gravity by s^2, which only speeds time up by s.
    island.stepper.y0.lanes[1, 2], island.system.lanes("gravity")[2, 2] = speed, -2 * G
    # Lane 3 scales the mass, which changes nothing.
    inertia = island.system.links[0].lanes("own_inertia")
    inertia[:, 3] = inertia[:, 0]

    angles, shifted, hurried, heavier, _ = simulation.finish()[:, 0].T
    assert angles == pytest.approx(plain.q[:, 0], abs=1e-12)
    assert shifted == pytest.approx(plain.v[:, 0], abs=1e-9)
    assert hurried == pytest.approx(plain.time * plain.v[:, 0], abs=1e-9)
    assert heavier == pytest.approx(0, abs=1e-12)


def test_every_kind_of_joint_matches_finite_differences():
    model = random_forest(2, bodies=7, root="spherical").compile()
    simulation = DualSimulation(model, 0.5, fps=2)
    simulation._packed.islands[0].stepper.y0.lanes[model.nv, 1] = 1
    nudge = 1e-5 * np.eye(model.nv)[0]
    ahead, behind = (rbsim.simulate(model, 0.5, fps=2, v=model.start_v + side).q for side in (nudge, -nudge))
    assert simulation.finish()[..., 1] == pytest.approx((ahead - behind) / 2e-5, abs=1e-7)

"""Rotors against the Newton-Euler equations, integrated by SciPy."""

import numpy as np
import pytest
from aircraft import (
    DRAG,
    HOVER,
    MASS,
    MOMENTS,
    PLACES,
    ROTOR_INERTIA,
    SPINS,
    THRUST,
    TORQUE,
    reference_quadcopter,
)
from scenes import matrix_of
from scipy.integrate import solve_ivp

import rbsim

SPEEDS = HOVER + np.random.default_rng(0).uniform(-25, 25, (8, 4))
UP = np.array([0.0, 0, 1])


def slope(_, state, asked, lag, inertia):
    velocity, rotation, spin = state[3:6], state[6:15].reshape(3, 3), state[15:18]
    speeds = state[18:] if lag else asked
    rates = (asked - speeds) / (lag or 1)
    thrusts = THRUST * speeds**2
    torque = np.cross(thrusts @ PLACES, UP) - UP * (SPINS @ (TORQUE * speeds**2 + inertia * rates))
    torque -= np.cross(spin, MOMENTS * spin + UP * inertia * (SPINS @ speeds))
    acceleration = (rotation[:, 2] * thrusts.sum() - DRAG * velocity) / MASS - 9.81 * UP
    return np.r_[velocity, acceleration, np.cross(rotation, spin).ravel(), torque / MOMENTS, rates]


@pytest.mark.parametrize(
    ("integrator", "lag", "inertia"),
    [
        ("rk4", 0, 0),
        ("dopri5", 0, 0),
        ("dop853", 0, 0),
        ("auto", 0, ROTOR_INERTIA),
        ("auto", 0.05, ROTOR_INERTIA),
    ],
)
def test_speeds_held_piecewise_give_the_newton_euler_motion(integrator, lag, inertia):
    state = np.r_[np.zeros(6), np.eye(3).ravel(), np.zeros(3), SPEEDS[0]]
    for asked in SPEEDS:
        state = solve_ivp(
            slope, (0, 0.25), state, "DOP853", args=(asked, lag, inertia), rtol=1e-13, atol=1e-13
        ).y[:, -1]
    model = reference_quadcopter(rotor={"lag": lag, "inertia": inertia}).compile()
    run = rbsim.simulate(model, 2, controls=SPEEDS, integrator=integrator)
    ours = np.r_[run.q[-1, :3], run.v[-1, :3], matrix_of(run.q[-1, 3:]).ravel(), run.v[-1, 3:]]
    assert ours == pytest.approx(state[:18], abs=1e-8, rel=0)

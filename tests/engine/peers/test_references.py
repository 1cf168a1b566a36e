"""Motions against equations written out by hand and integrated by SciPy."""

import numpy as np
from scenes import G, rod_chain
from scipy.integrate import solve_ivp

import rbsim


def test_double_pendulum_tip_stays_within_a_micrometre():
    def slope(_, y):
        # Lagrange's equations for two unit rods, in angles below the horizontal.
        a, b, da, db = y
        coupling = np.cos(a - b) / 2
        forces = [
            1.5 * G * np.cos(a) - np.sin(a - b) * db**2 / 2,
            0.5 * G * np.cos(b) + np.sin(a - b) * da**2 / 2,
        ]
        return [da, db, *np.linalg.solve([[4 / 3, coupling], [coupling, 1 / 3]], forces)]

    run = rbsim.simulate(rod_chain(2, 1, 1).compile(), 10)
    tips = []
    for step in (0.004, 0.002):
        a, b = solve_ivp(
            slope, (0, 10), [0] * 4, "DOP853", run.time, rtol=1e-13, atol=1e-14, max_step=step
        ).y[:2]
        tips.append(np.transpose([np.cos(a) + np.cos(b), 0 * a, -np.sin(a) - np.sin(b)]))
    assert np.abs(tips[0] - tips[1]).max() < 1e-7, "the reference has not converged"
    assert np.linalg.norm(run.position("rod1", (1, 0, 0)) - tips[1], axis=1).max() < 1e-6

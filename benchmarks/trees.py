"""Dynamics and steps of trees, beside Pinocchio and MuJoCo."""

from __future__ import annotations

from functools import partial

import mujoco
import numpy as np
import pinocchio as pin
from robots import in_mujoco, in_pinocchio, robot
from timing import best_times, check_agreement, report

import rbsim

ROBOTS = ((6, 1), (33, 4), (100, 1))
STEP = 1e-4


def dynamics() -> None:
    """Both sides loop over the states in compiled code, on one thread, so Python's cost is in neither."""
    for joints, limbs in ROBOTS:
        spec, states = robot(joints, limbs), 30_000 // joints
        model, pool = spec.compile(), pin.ModelPool(in_pinocchio(spec), 1)
        inputs = np.random.default_rng(0).normal(size=(3, states, joints))
        for name, ours, theirs in (
            ("ABA", model.forward_dynamics, pin.abaInParallel),
            ("RNEA", model.inverse_dynamics, pin.rneaInParallel),
        ):
            rivals = partial(ours, *inputs), partial(theirs, 1, pool, *(rows.T for rows in inputs))
            check_agreement(name, rivals[0](), rivals[1]().T, 1e-9)
            our_time, their_time = best_times(*rivals)
            report(f"{name}, {joints} joints", our_time / states, "Pinocchio", their_time / states, 2)


def _mujoco_run(model: mujoco.MjModel, data: mujoco.MjData, steps: int) -> np.ndarray:
    mujoco.mj_resetData(model, data)
    mujoco.mj_step(model, data, steps)
    return data.qpos


def _rk4_run(model: rbsim.Model, steps: int) -> np.ndarray:
    return rbsim.simulate(model, steps * STEP, fps=1, integrator="rk4", step=STEP).q[-1]


def rk4_steps() -> None:
    """rbsim's time is that of the whole call to simulate, setting up included."""
    for joints, limbs in ROBOTS:
        spec, steps = robot(joints, limbs), 5000
        theirs = in_mujoco(spec, STEP)
        rivals = (
            partial(_rk4_run, spec.compile(), steps),
            partial(_mujoco_run, theirs, mujoco.MjData(theirs), steps),
        )
        check_agreement("RK4", rivals[0](), rivals[1](), 1e-8)
        our_time, their_time = best_times(*rivals, rounds=5)
        report(f"RK4 step, {joints} joints", our_time / steps, "MuJoCo", their_time / steps, 1.5)


def scaling() -> None:
    """The time per link, which stays level if the cost is linear."""
    for links in (10, 100, 1000):
        model, count = robot(links).compile(), 1_000_000 // links
        inputs = np.random.default_rng(0).normal(size=(3, count // 10, links))
        aba, rnea, step = best_times(
            partial(model.forward_dynamics, *inputs),
            partial(model.inverse_dynamics, *inputs),
            partial(_rk4_run, model, count),
            rounds=3,
        )
        times = f"ABA {aba * 1e4:.0f} ns, RNEA {rnea * 1e4:.0f} ns, RK4 step {step * 1e3:.0f} ns"
        print(f"{f'Per link, {links} links':<34}{times}", flush=True)

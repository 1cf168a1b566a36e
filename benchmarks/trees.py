"""Dynamics and steps of trees, beside Pinocchio and MuJoCo."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import mujoco
import numpy as np
import pinocchio as pin
from robots import all_robots, in_mujoco, in_pinocchio, robot
from timing import best_times, check_agreement, report, report_growth

import rbsim

STEP = 1e-4
# Fewer than go in packs.
FEW_STATES = 60


def _looped(function: Callable[..., object], *states: np.ndarray) -> Callable[[], None]:
    rows = list(zip(*states, strict=True))

    def loop() -> None:
        for row in rows:
            function(*row)

    return loop


def one_after_another() -> None:
    """Python's cost is taken out of both sides: Pinocchio's is that of the same call on a model with no joints."""
    empty = pin.Model()
    nothing = empty, empty.createData(), *np.zeros((3, 0))
    for title, spec in all_robots():
        model, twin = spec.compile(), in_pinocchio(spec)
        inputs, data = np.random.default_rng(0).normal(size=(3, FEW_STATES, model.nv)), twin.createData()
        for name, ours, theirs, count in (
            ("ABA", model.forward_dynamics, pin.aba, 3),
            ("RNEA", model.inverse_dynamics, pin.rnea, 3),
            ("CRBA", model.mass_matrix, pin.crba, 1),
            ("ABA Jacobians", model.forward_dynamics_derivatives, pin.computeABADerivatives, 3),
        ):
            given = inputs[:count]
            check_agreement(name, ours(*given[:, 0]), theirs(twin, data, *given[:, 0]), 1e-8)
            # The answers of a whole batch would not fit in the processor's cache, as Pinocchio's one does.
            many = FEW_STATES if name in ("ABA", "RNEA") else min(FEW_STATES, 4 + 30_000 // model.nv**2)
            long, short, their_time, their_call = best_times(
                partial(ours, *given[:, :many]),
                partial(ours, *given[:, :2]),
                _looped(partial(theirs, twin, data), *given[:, :many]),
                _looped(partial(theirs, *nothing[:2]), *np.zeros((count, many, 0))),
                rounds=200,
            )
            target = 1.5 if "Jacobians" in name else 2.5
            report(
                f"{name}, {title}",
                (long - short) / (many - 2),
                "Pinocchio",
                (their_time - their_call) / many,
                target,
            )


def batches() -> None:
    for title, spec in all_robots():
        model = spec.compile()
        states, pool = 300_000 // model.nv, pin.ModelPool(in_pinocchio(spec), 1)
        inputs = np.random.default_rng(0).normal(size=(3, states, model.nv))
        for name, ours, theirs in (
            ("ABA", model.forward_dynamics, pin.abaInParallel),
            ("RNEA", model.inverse_dynamics, pin.rneaInParallel),
        ):

            def on_cores(
                count: int, function: Callable[..., np.ndarray] = ours, rows: np.ndarray = inputs
            ) -> np.ndarray:
                rbsim.set_threads(count)
                return function(*rows)

            rivals = (
                partial(on_cores, 2),
                partial(on_cores, 1),
                partial(theirs, 1, pool, *(rows.T for rows in inputs)),
            )
            check_agreement(name, rivals[1](), rivals[2]().T, 1e-8)
            two, one, their_time = np.divide(best_times(*rivals), states)
            report(f"{name} batch, {title}", one, "Pinocchio", their_time, 4)
            report("  on two cores", two, "one core", one, 1.6)


def one_call() -> None:
    title, spec = next(all_robots())
    model, twin = spec.compile(), in_pinocchio(spec)
    inputs = np.random.default_rng(0).normal(size=(3, 1000, model.nv))
    ours, theirs = best_times(
        _looped(model.forward_dynamics, *inputs),
        _looped(partial(pin.aba, twin, twin.createData()), *inputs),
        rounds=50,
    )
    report(f"One ABA call from Python, {title}", ours / 1000, "Pinocchio", theirs / 1000, 1)


def _mujoco_run(model: mujoco.MjModel, data: mujoco.MjData, steps: int) -> np.ndarray:
    mujoco.mj_resetData(model, data)
    mujoco.mj_step(model, data, steps)
    return data.qpos


def _rk4_run(model: rbsim.Model, steps: int) -> np.ndarray:
    return rbsim.simulate(model, steps * STEP, fps=1, integrator="rk4", step=STEP).q[-1]


def rk4_steps() -> None:
    """rbsim's time is that of the whole call to simulate, setting up included."""
    for title, spec in (*all_robots(), ("tree of 32", robot(32, branches=True))):
        theirs, steps = in_mujoco(spec, STEP), 10_000
        model = spec.compile()
        rivals = partial(_rk4_run, model, steps), partial(_mujoco_run, theirs, mujoco.MjData(theirs), steps)
        columns = [theirs.joint(name).qposadr[0] for name in model.dof_names]
        check_agreement("RK4", rivals[0](), rivals[1]()[columns], 1e-7)
        our_time, their_time = best_times(*rivals, rounds=9)
        report(f"RK4 step, {title}", our_time / steps, "MuJoCo", their_time / steps, 2)


def _loose_bodies(count: int) -> rbsim.Spec:
    spec = rbsim.Spec()
    for index in range(count):
        joint = rbsim.Free(angular_velocity=(0.1, 10, 0.1))
        spec.add_body(f"box{index}", position=(index, 0, 0), joint=joint, shapes=[rbsim.Box((0.1, 0.2, 0.3))])
    return spec


def scaling() -> None:
    """From the Spec to the Trajectory."""

    def run(spec: rbsim.Spec, frames: int = 250, **settings: object) -> Callable[[], object]:
        return lambda: rbsim.simulate(spec.compile(), frames / 240, **settings)

    report_growth(
        "100 to 1000 links", *(run(robot(links), integrator="rk4", step=STEP) for links in (100, 1000))
    )
    report_growth("100 to 1000 loose bodies", *(run(_loose_bodies(count)) for count in (100, 1000)))
    report_growth("2500 to 25000 frames", *(run(_loose_bodies(20), frames) for frames in (2500, 25000)))

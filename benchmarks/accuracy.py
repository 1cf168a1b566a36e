"""Error against time for rbsim and MuJoCo, and their times at equal error."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mujoco
import numpy as np
from cases import CASES, RESULTS, Case
from timing import best_times, report

import rbsim

MUJOCO_INTEGRATORS = ("EULER", "IMPLICITFAST", "IMPLICIT", "RK4")
# In seconds: a finer step is not tried once a run takes this long.
LONGEST_RUN = 0.7
LEVELS = (1e-3, 1e-6, 1e-9)


def _in_mujoco(spec: rbsim.Spec) -> tuple[mujoco.MjModel, np.ndarray]:
    """With the start speeds, whose conventions the two share."""
    scene, model = mujoco.MjSpec(), spec.compile()
    scene.option.gravity = spec.gravity
    scene.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    kinds = {rbsim.Free: "FREE", rbsim.Spherical: "BALL", rbsim.Revolute: "HINGE"}
    bodies = {None: scene.worldbody}
    for name, body in spec.bodies.items():
        own = model.mass_properties(name)
        bodies[name] = bodies[body.parent].add_body(
            pos=body.position,
            explicitinertial=True,
            mass=own.mass,
            ipos=own.center_of_mass,
            inertia=np.diag(own.inertia),
        )
        kind = getattr(mujoco.mjtJoint, f"mjJNT_{kinds[type(body.joint)]}")
        bodies[name].add_joint(type=kind, axis=getattr(body.joint, "axis", (0, 0, 1)))
    return scene.compile(), model.start_v


def _mujoco_run(case: Case, model: mujoco.MjModel, data: mujoco.MjData, speeds: np.ndarray) -> np.ndarray:
    mujoco.mj_resetData(model, data)
    data.qvel[:] = speeds
    mujoco.mj_step(model, data, round(case.duration / model.opt.timestep))
    mujoco.mj_kinematics(model, data)
    blew_up = data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number
    return data.xpos[-1] + data.xmat[-1].reshape(3, 3) @ case.point + (math.nan if blew_up else 0)


def _point(case: Case, run: Callable[[], np.ndarray]) -> tuple[float, float]:
    """Seconds, and the error in metres."""
    try:
        error = float(np.linalg.norm(run() - case.answer))
    except rbsim.SimulationError:
        return math.inf, math.inf
    return best_times(run, rounds=2)[0], error if math.isfinite(error) else math.inf


def _mujoco_points(case: Case, integrator: str) -> list[tuple[float, float]]:
    (model, speeds), points = _in_mujoco(case.spec), []
    model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
    model.opt.timestep, data = 0.004, mujoco.MjData(model)
    while not points or points[-1][0] < LONGEST_RUN:
        points.append(_point(case, partial(_mujoco_run, case, model, data, speeds)))
        model.opt.timestep /= 2
    return points


def equal_error() -> None:
    """The error is that of one point at the end. Each side has its quickest setting that is within a level."""
    mujoco.set_mju_user_warning(lambda _: None)
    found = {}
    for case in CASES:
        theirs = {f"MuJoCo {name.lower()}": _mujoco_points(case, name) for name in MUJOCO_INTEGRATORS}
        ours = [_point(case, partial(case.end, tolerance=10.0**-digits)) for digits in range(2, 14)]
        fixed = [_point(case, partial(case.end, integrator="rk4", step=0.004 / 2**k)) for k in range(5)]
        found[case.title] = {"rbsim": ours, "rbsim rk4": fixed, **theirs}
        points = [point for line in theirs.values() for point in line]
        for level in LEVELS:
            times = [
                min((seconds for seconds, error in line if error <= level), default=math.inf)
                for line in (ours + fixed, points)
            ]
            report(f"{case.title}, to {level:.0e} m", times[0], "MuJoCo", times[1], case.target)
    Path(RESULTS, "engines.json").write_text(json.dumps(found), encoding="utf-8")

"""Published robots that fall limp, with their limits, damping and dry friction, beside MuJoCo's `implicitfast`."""

from __future__ import annotations

import time
import warnings

import mujoco
import numpy as np
from robots import published, through_urdf
from timing import best_times, check_agreement, report

import rbsim

ROBOTS = {"Panda": "panda", "Tiago": "tiago", "Talos": "talos_reduced"}
# Most of the impacts come early, so a short run is the harder.
SECONDS = (2, 10)
# Before the first hard impact, which MuJoCo softens.
AGREED_UNTIL = 0.3


def _race(title: str, spec: rbsim.Spec, collides: bool) -> None:
    scene = through_urdf(spec)
    scene.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    if not collides:
        scene.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        for name in list(spec.bodies):
            spec.replace_body(name, collides=False)
    model, theirs = spec.compile(), scene.compile()
    data, columns = mujoco.MjData(theirs), [theirs.joint(name).qposadr[0] for name in model.dof_names]

    def their_run(seconds: float) -> np.ndarray:
        mujoco.mj_resetData(theirs, data)
        data.qpos[columns] = model.start_q
        mujoco.mj_step(theirs, data, round(seconds / theirs.opt.timestep))
        return data.qpos[columns]

    if not collides:
        check_agreement(title, rbsim.simulate(model, AGREED_UNTIL).q[-1], their_run(AGREED_UNTIL), 0.1)
    for seconds in SECONDS:
        our_time, their_time = best_times(
            lambda seconds=seconds: rbsim.simulate(model, seconds),
            lambda seconds=seconds: their_run(seconds),
            rounds=7,
            clock=time.process_time,
        )
        report(f"{title}, {seconds} s", our_time, "MuJoCo", their_time, 1 / 3)


def passive() -> None:
    """Mesh files are left out on both sides, so only the files' boxes, cylinders and spheres collide."""
    warnings.simplefilter("ignore", rbsim.ModelWarning)
    for collides in (False, True):
        for title, name in ROBOTS.items():
            spec = rbsim.load_urdf(published(name), meshes=False)
            _race(f"Passive {title}{', colliding' * collides}", spec, collides)

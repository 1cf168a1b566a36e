"""A Go1 that stands on a floor, held by position servos, beside MuJoCo at its defaults."""

from __future__ import annotations

import tempfile
import warnings
from pathlib import Path

import mujoco
import numpy as np
from robots import published
from timing import best_times, check_agreement, report

import rbsim

SECONDS, STIFFNESS, DAMPING = 10, 60.0, 2.0
POSE = {"hip": 0.0, "thigh": 0.75, "calf": -1.5}
HEIGHT = 0.34


def _in_mujoco(spec: rbsim.Spec) -> mujoco.MjModel:
    with tempfile.TemporaryDirectory() as folder:
        rbsim.save_urdf(spec, Path(folder, "go1.urdf"))
        scene = mujoco.MjSpec.from_file(str(Path(folder, "go1.urdf")))
    scene.compiler.balanceinertia = True
    scene.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, -HEIGHT))
    for joint in scene.joints:
        if joint.type == mujoco.mjtJoint.mjJNT_HINGE:
            # As its own models of this robot have it, since the default integrator takes joint damping implicitly.
            joint.damping = np.add(
                joint.damping, np.eye(np.size(joint.damping))[0].reshape(np.shape(joint.damping)) * DAMPING
            )
            servo = scene.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=STIFFNESS)
    return scene.compile()


def standing() -> None:
    warnings.simplefilter("ignore", rbsim.ModelWarning)
    spec = rbsim.load_urdf(published("go1"), floating=True, meshes=False)
    theirs = _in_mujoco(spec)
    legs = [body.name for body in spec.bodies.values() if isinstance(body.joint, rbsim.Revolute)]
    targets = [POSE[name.split("_")[1]] for name in legs]
    for name, target in zip(legs, targets, strict=True):
        spec.add_motor(name, mode="position", target=target, stiffness=STIFFNESS, damping=DAMPING)
    spec.add_body("floor", joint=rbsim.Fixed(), position=(0, 0, -HEIGHT), shapes=[rbsim.Plane()], friction=2)
    # A force that is still to come keeps it from going to sleep.
    spec.add_force(legs[0], (0, 0, 1), start=2 * SECONDS)
    model, data = spec.compile(), mujoco.MjData(theirs)
    q = np.r_[model.start_q[:7], targets]

    def our_run() -> float:
        return HEIGHT + rbsim.simulate(model, SECONDS, fps=24, q=q).q[-1, 2]

    def their_run() -> float:
        mujoco.mj_resetData(theirs, data)
        data.qpos[:], data.ctrl[:] = q, targets
        mujoco.mj_step(theirs, data, round(SECONDS / theirs.opt.timestep))
        return HEIGHT + data.qpos[2]

    # MuJoCo's feet sink in and creep.
    check_agreement("Standing height", our_run(), their_run(), 0.05)
    our_time, their_time = best_times(our_run, their_run, rounds=5)
    report("Go1 standing, per second", our_time / SECONDS, "MuJoCo", their_time / SECONDS, 1)

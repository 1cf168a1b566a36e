"""Robots that stand or drive on a floor, held by servos, beside MuJoCo at 2 ms."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Callable

import mujoco
import numpy as np
from robots import published, through_urdf
from timing import best_times, check_agreement, report

import rbsim

SECONDS = 10
GO1_POSE = {"hip": 0.0, "thigh": 0.75, "calf": -1.5}
WHEEL_RADIUS, WHEEL_SPEED, WHEEL_GAIN = 0.165, 6.0, 20.0


def _on_floor(spec: rbsim.Spec, height: float, integrator: str) -> mujoco.MjSpec:
    """Put a floor under a robot, and give MuJoCo's twin."""
    scene = through_urdf(spec)
    scene.option.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
    scene.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, -height))
    spec.add_body("floor", joint=rbsim.Fixed(), position=(0, 0, -height), shapes=[rbsim.Plane()], friction=2)
    return scene


def _hinges(scene: mujoco.MjSpec) -> list[mujoco.MjsJoint]:
    return [joint for joint in scene.joints if joint.type == mujoco.mjtJoint.mjJNT_HINGE]


def _race(
    title: str,
    model: rbsim.Model,
    theirs: mujoco.MjModel,
    start: np.ndarray,
    targets: list[float],
    measure: Callable[[np.ndarray], float],
    target: float,
) -> None:
    data = mujoco.MjData(theirs)

    def our_run() -> float:
        return measure(rbsim.simulate(model, SECONDS, fps=24, q=start).q[-1])

    def their_run() -> float:
        mujoco.mj_resetData(theirs, data)
        data.qpos[:], data.ctrl[:] = start, targets
        mujoco.mj_step(theirs, data, round(SECONDS / theirs.opt.timestep))
        return measure(data.qpos)

    # MuJoCo's feet and wheels sink in and creep.
    check_agreement(title, our_run(), their_run(), 0.05)
    our_time, their_time = best_times(our_run, their_run, rounds=5)
    report(f"{title}, per second", our_time / SECONDS, "MuJoCo", their_time / SECONDS, target)


def _stand(
    title: str,
    spec: rbsim.Spec,
    pose: Callable[[str], float],
    height: float,
    gains: tuple[float, float],
    integrator: str,
    target: float,
) -> None:
    (stiffness, damping), scene = gains, _on_floor(spec, height, integrator)
    for joint in _hinges(scene):
        # As its own models have it, since its default integrator takes only joint damping implicitly.
        joint.damping = np.add(
            joint.damping, np.eye(np.size(joint.damping))[0].reshape(np.shape(joint.damping)) * damping
        )
        scene.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_position(kp=stiffness)
    hinged = [body.name for body in spec.bodies.values() if isinstance(body.joint, rbsim.Revolute)]
    targets = list(map(pose, hinged))
    for name, angle in zip(hinged, targets, strict=True):
        spec.add_motor(name, mode="position", target=angle, stiffness=stiffness, damping=damping)
    # A force that is still to come keeps it from going to sleep.
    spec.add_force(hinged[0], (0, 0, 1), start=2 * SECONDS)
    model = spec.compile()
    start = np.r_[model.start_q[:7], targets]
    _race(title, model, scene.compile(), start, targets, lambda q: height + q[2], target)


def standing() -> None:
    """The Go1 is beside MuJoCo's default integrator, and the G1 beside `implicitfast`."""
    warnings.simplefilter("ignore", rbsim.ModelWarning)
    go1, g1 = (
        rbsim.load_urdf(published(name), floating=True, meshes=False) for name in ("go1", "g1_29dof_rev_1_0")
    )
    _stand("Go1 standing", go1, lambda name: GO1_POSE[name.split("_")[1]], 0.34, (60, 2), "EULER", 1)
    _stand("G1 standing", g1, lambda _: 0.0, 0.793, (500, 10), "IMPLICITFAST", 1 / 3)


def _rover() -> rbsim.Spec:
    """Four driven wheels and no steering, of about a Husky's size and weight."""
    spec = rbsim.Spec(name="rover")
    spec.add_body("chassis", shapes=[rbsim.Box((0.98, 0.42, 0.2), position=(0, 0, 0.08))], mass=40)
    tyre = rbsim.Cylinder(WHEEL_RADIUS, 0.11, orientation=(math.sqrt(0.5), math.sqrt(0.5), 0, 0))
    for index, (x, y) in enumerate(itertools.product((-0.256, 0.256), (-0.285, 0.285))):
        spec.add_body(
            f"wheel{index}",
            "chassis",
            position=(x, y, 0),
            joint=rbsim.Revolute((0, 1, 0)),
            shapes=[tyre],
            mass=2.6,
        )
    return spec


def driving() -> None:
    """Beside `implicitfast`."""
    warnings.simplefilter("ignore", rbsim.ModelWarning)
    spec = _rover()
    wheels, scene = list(spec.bodies)[1:], _on_floor(spec, WHEEL_RADIUS, "IMPLICITFAST")
    for joint, wheel in zip(_hinges(scene), wheels, strict=True):
        scene.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_velocity(
            kv=WHEEL_GAIN
        )
        spec.add_motor(wheel, mode="speed", target=WHEEL_SPEED, stiffness=0, damping=WHEEL_GAIN)
    model = spec.compile()
    _race("Rover driving", model, scene.compile(), model.start_q, [WHEEL_SPEED] * 4, lambda q: q[0], 1 / 3)

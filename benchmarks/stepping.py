"""Episodes of a reset and 200 steps from Python, beside MuJoCo at 2 ms with its quickest integrators."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable

import mujoco
import numpy as np
from robots import published, through_urdf
from timing import best_times, check_agreement, report

import rbsim

STEPS, MUJOCO_STEP, PERIODS = 200, 0.002, (0.002, 0.01)
Law = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


def _twin(spec: rbsim.Spec, gains: tuple[float, float] | None) -> mujoco.MjSpec:
    """With an actuator on each hinge: a servo with these gains, or else a torque."""
    scene = through_urdf(spec)
    scene.option.timestep = MUJOCO_STEP
    for joint in scene.joints:
        if joint.type == mujoco.mjtJoint.mjJNT_HINGE:
            actuator = scene.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            if gains:
                actuator.set_to_position(kp=gains[0], kv=gains[1])
                scene.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    return scene


def _race(
    title: str,
    spec: rbsim.Spec,
    theirs: mujoco.MjModel,
    start: np.ndarray,
    law: Law,
    period: float,
    most: float,
) -> None:
    stepper, data, substeps = (
        rbsim.Stepper(spec.compile(), period),
        mujoco.MjData(theirs),
        round(period / MUJOCO_STEP),
    )
    # No episode starts as the last did, so no reset can repeat it.
    starts = itertools.cycle([start, start + 1e-3 * (np.arange(len(start)) == len(start) - 1)])
    their_starts = itertools.cycle([next(starts), next(starts)])

    def our_episode() -> np.ndarray:
        stepper.reset(next(starts))
        for count in range(STEPS):
            stepper.step(law(count, stepper.q, stepper.v))
        return stepper.q[-6:]

    def their_episode() -> np.ndarray:
        mujoco.mj_resetData(theirs, data)
        data.qpos[:] = next(their_starts)
        mujoco.mj_forward(theirs, data)
        for count in range(STEPS):
            data.ctrl[:] = law(count, data.qpos, data.qvel)
            mujoco.mj_step(theirs, data, substeps)
        return data.qpos[-6:]

    check_agreement(title, our_episode(), their_episode(), 0.05)
    ours, their_time = best_times(our_episode, their_episode)
    report(f"{title}, {1000 * period:g} ms", ours, "MuJoCo", their_time, 1 / most)


def _ur5(period: float, mode: str, meshes: bool) -> None:
    start, times = np.array([0, -1, 1.2, -0.5, 0.3, 0]), period * np.arange(STEPS)[:, None]
    targets = start + 0.3 * np.sin(times * np.arange(1, 7))
    spec = rbsim.load_urdf(published("ur5_robot"), meshes=meshes, motors=mode)
    theirs = _twin(spec, (5000, 100) if mode == "position" else None).compile()
    weight, gains = (
        spec.compile().inverse_dynamics(start, 0 * start, 0 * start),
        np.array([200, 200, 100, 10, 10, 0.5]),
    )

    def law(count: int, q: np.ndarray, v: np.ndarray) -> np.ndarray:
        return targets[count] if mode == "position" else weight + gains * (targets[count] - q - v / 20)

    _race(f"UR5, {mode}, {'meshes' if meshes else 'bare'}", spec, theirs, start, law, period, 1.5)


def _go1(period: float, gains: tuple[float, float] | None) -> None:
    spec = rbsim.load_urdf(published("go1"), floating=True, meshes=False)
    scene = _twin(spec, gains or (300, 6))
    scene.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    for name in [body.name for body in spec.bodies.values() if body.joint.nq == 1]:
        spec.add_motor(
            name, mode="position", **dict(zip(("stiffness", "damping"), gains or (), strict=False))
        )
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()], friction=2)
    phases = 5 * np.pi * period * np.arange(STEPS)[:, None] + (0, np.pi, np.pi, 0)
    lift = np.maximum(np.sin(phases), 0)
    targets = np.dstack([0 * lift, 0.8 + 0.15 * np.cos(phases) + 0.25 * lift, -1.6 - 0.5 * lift]).reshape(
        STEPS, 12
    )
    start = np.r_[0, 0, 0.32, 1, 0, 0, 0, np.tile([0, 0.8, -1.6], 4)]
    title = f"Go1, {'soft' if gains else 'default'} servos"
    _race(title, spec, scene.compile(), start, lambda count, _, __: targets[count], period, 2)


def stepping() -> None:
    warnings.simplefilter("ignore", rbsim.ModelWarning)
    for period, mode, meshes in itertools.product(PERIODS, ("effort", "position"), (False, True)):
        _ur5(period, mode, meshes)
    for period, gains in itertools.product(PERIODS, ((60, 2), None)):
        _go1(period, gains)

    spec = rbsim.load_urdf(published("ur5_robot"), motors="position")
    many, times = rbsim.Steppers(spec.compile(), 64), []
    targets = np.random.default_rng(0).uniform(-0.01, 0.01, (20, 64, 6))
    for threads in 1, None:
        rbsim.set_threads(threads)
        times += best_times(lambda: [many.step(controls) for controls in targets])
    print(f"64 UR5s on all cores: {times[0] / times[1]:.2f} times as fast as on one")

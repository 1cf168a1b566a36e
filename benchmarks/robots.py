"""The same generated robot in rbsim, Pinocchio and MuJoCo.

Its hinges lie along coordinate axes, the case for which Pinocchio has its fastest code.
"""

from __future__ import annotations

import mujoco
import numpy as np
import pinocchio as pin

import rbsim
from rbsim.rotations import Rotation


def robot(joints: int, limbs: int = 1) -> rbsim.Spec:
    """A chain, or several limbs on one trunk of five joints."""
    rng, spec = np.random.default_rng(joints), rbsim.Spec()
    trunk = 5 if limbs > 1 else joints
    for index in range(joints):
        starts_limb = index >= trunk and (index - trunk) % ((joints - trunk) // limbs) == 0
        axes, spread = Rotation(rng.normal(size=4)).as_matrix(), rng.uniform(0.005, 0.02, 3)
        spec.add_body(
            f"link{index}",
            f"link{trunk - 1 if starts_limb else index - 1}" if index else None,
            position=rng.uniform(-0.2, 0.2, 3),
            orientation=rng.normal(size=4),
            joint=rbsim.Revolute(axis=np.eye(3)[rng.integers(3)]),
            mass=rng.uniform(0.5, 3),
            center_of_mass=rng.uniform(-0.1, 0.1, 3),
            inertia=axes @ np.diag(spread.sum() - spread) @ axes.T,
            collides=False,
        )
    return spec


def in_pinocchio(spec: rbsim.Spec) -> pin.Model:
    model, ids = pin.Model(), {None: 0}
    for name, body in spec.bodies.items():
        joint = (pin.JointModelRX, pin.JointModelRY, pin.JointModelRZ)[np.argmax(body.joint.axis)]()
        placement = pin.SE3(Rotation(body.orientation).as_matrix(), np.array(body.position))
        ids[name] = model.addJoint(ids[body.parent], joint, placement, name)
        inertia = pin.Inertia(body.mass, np.array(body.center_of_mass), np.array(body.inertia))
        model.appendBodyToJoint(ids[name], inertia, pin.SE3.Identity())
    return model


def in_mujoco(spec: rbsim.Spec, step: float) -> mujoco.MjModel:
    scene = mujoco.MjSpec()
    scene.option.timestep, scene.option.integrator = step, mujoco.mjtIntegrator.mjINT_RK4
    scene.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    bodies = {None: scene.worldbody}
    for name, body in spec.bodies.items():
        moments, axes = np.linalg.eigh(body.inertia)
        bodies[name] = bodies[body.parent].add_body(
            pos=body.position,
            quat=body.orientation,
            explicitinertial=True,
            mass=body.mass,
            ipos=body.center_of_mass,
            iquat=Rotation.from_matrix(axes * np.linalg.det(axes)).as_quaternion(),
            inertia=moments,
        )
        bodies[name].add_joint(axis=body.joint.axis)
    return scene.compile()

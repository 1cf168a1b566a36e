"""The same robots in rbsim, Pinocchio and MuJoCo.

Their hinges lie along coordinate axes, the case for which Pinocchio has its fastest code.
"""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Iterator
from importlib.metadata import files
from pathlib import Path

import mujoco
import numpy as np
import pinocchio as pin

import rbsim
from rbsim.rotations import Rotation


def robot(joints: int, branches: bool = False) -> rbsim.Spec:
    """A chain, or a tree in which each link hangs from one of the four before it."""
    rng, spec = np.random.default_rng(joints), rbsim.Spec()
    for index in range(joints):
        axes, spread = Rotation(rng.normal(size=4)).as_matrix(), rng.uniform(0.005, 0.02, 3)
        parent = rng.integers(max(index - 4, 0), index) if branches and index else index - 1
        spec.add_body(
            f"link{index}",
            f"link{parent}" if index else None,
            position=rng.uniform(-0.2, 0.2, 3),
            orientation=rng.normal(size=4),
            joint=rbsim.Revolute(axis=np.eye(3)[rng.integers(3)]),
            mass=rng.uniform(0.5, 3),
            center_of_mass=rng.uniform(-0.1, 0.1, 3),
            inertia=axes @ np.diag(spread.sum() - spread) @ axes.T,
            collides=False,
        )
    return spec


def published(name: str) -> Path:
    return next(Path(file.locate()) for file in files("example-robot-data") if file.name == f"{name}.urdf")


def _bare(name: str) -> rbsim.Spec:
    """A published robot as Pinocchio reads it: welds merged, and no limits, damping or mimics."""
    theirs, spec = pin.buildModelFromUrdf(str(published(name))), rbsim.Spec()
    for index in range(1, theirs.njoints):
        placement, inertia, kind = (
            theirs.jointPlacements[index],
            theirs.inertias[index],
            theirs.joints[index].shortname(),
        )
        spec.add_body(
            f"link{index}",
            f"link{theirs.parents[index]}" if theirs.parents[index] else None,
            position=placement.translation,
            orientation=Rotation.from_matrix(placement.rotation).as_quaternion(),
            joint=rbsim.Revolute(axis=np.eye(3)["XYZ".index(kind[-1])]),
            mass=inertia.mass,
            center_of_mass=inertia.lever,
            inertia=inertia.inertia,
        )
    return spec


def all_robots() -> Iterator[tuple[str, rbsim.Spec]]:
    # Published inertias are not all possible ones.
    warnings.simplefilter("ignore", rbsim.ModelWarning)
    yield from (("UR5", _bare("ur5_robot")), ("Talos", _bare("talos_reduced")), ("100 links", robot(100)))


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
        bodies[name].add_joint(name=name, axis=body.joint.axis)
    return scene.compile()


def through_urdf(spec: rbsim.Spec) -> mujoco.MjSpec:
    """A robot as MuJoCo reads rbsim's export of it."""
    with tempfile.TemporaryDirectory() as folder:
        rbsim.save_urdf(spec, Path(folder, "robot.urdf"))
        scene = mujoco.MjSpec.from_file(str(Path(folder, "robot.urdf")))
        for mesh in scene.meshes:
            scene.assets[mesh.file] = Path(folder, mesh.file).read_bytes()
    scene.compiler.balanceinertia = True
    for body in scene.bodies:
        if body.explicitinertial and body.mass > 0:
            # MuJoCo refuses the zero moments that some published links have.
            least = np.linalg.eigvalsh(body.fullinertia[np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])])[0]
            body.fullinertia[:3] += max(1e-9 - least, 0)
    return scene

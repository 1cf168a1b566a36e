"""MJCF files mean here what they mean to MuJoCo."""

import importlib.util
import warnings
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

import rbsim

pytestmark = pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
STEP = 1e-8


def published():
    for package in ("gymnasium", "dm_control"):
        folder = Path(importlib.util.find_spec(package).submodule_search_locations[0])
        for path in sorted(folder.rglob("*.xml")):
            if b"<mujoco" in path.read_bytes():
                yield pytest.param(path, id=path.relative_to(folder.parent).as_posix())


def theirs(path):
    with warnings.catch_warnings(action="ignore"):
        mujoco.set_mju_user_warning(lambda _: None)
        return mujoco.MjModel.from_xml_path(str(path))


def random_state(peer, rng):
    q = peer.qpos0.copy()
    mujoco.mj_integratePos(peer, q, rng.normal(size=peer.nv), 0.7)
    for joint in np.flatnonzero(peer.jnt_limited & (peer.jnt_type >= int(mujoco.mjtJoint.mjJNT_SLIDE))):
        q[peer.jnt_qposadr[joint]] = rng.uniform(*peer.jnt_range[joint])
    return q, rng.normal(size=peer.nv)


def unconstrained(spec):
    """What is left for MuJoCo's qacc_smooth."""
    bare = spec.emptied()
    for body in spec.bodies.values():
        cleared = {"friction": 0.0, "cone": None, "twist": None}
        joint = replace(body.joint, **{key: cleared[key] for key in cleared.keys() & vars(body.joint)})
        bare.put_body(replace(body, joint=joint, collides=False))
    for part in spec.parts:
        if isinstance(part, rbsim.Tendon):
            bare.add_part(replace(part, limits=None))
        elif not part.traits.constrains:
            bare.add_part(part)
    return bare


def relative(ours, wanted):
    return np.abs(ours - wanted).max(initial=0) / (np.abs(wanted).max(initial=0) or 1)


def differences(spec, peer, seed=0):
    """The largest relative ones, at a random state."""
    rng, model, data = np.random.default_rng(seed), unconstrained(spec).compile(), mujoco.MjData(peer)
    assert (model.nq, model.nv, len(model.control_names)) == (peer.nq, peer.nv, peer.nu)
    q, v = data.qpos[:], data.qvel[:] = random_state(peer, rng)
    data.ctrl[:] = controls = rng.normal(size=peer.nu)
    for joint in range(peer.njnt):
        assert model.dof_names[peer.jnt_dofadr[joint]].startswith(peer.joint(joint).name)
    for index, name in enumerate(model.control_names):
        assert peer.actuator(index).name in ("", name)
    peer.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    mujoco.mj_forward(peer, data)
    ours = [
        model.body_names.index(peer.body(index).name or f"body {index}") for index in range(1, peer.nbody)
    ]
    positions, turns = (rows[ours] for rows in model.forward_kinematics(q))
    signs = np.sign((turns * data.xquat[1:]).sum(axis=1, keepdims=True))
    found = {"pose": max(relative(positions, data.xpos[1:]), relative(turns * signs, data.xquat[1:]))}
    if not peer.nv:
        return found
    matrix = np.array([mass_column(peer, data, column) for column in np.eye(peer.nv)])
    found["mass"] = relative(model.mass_matrix(q), matrix)
    run = rbsim.simulate(
        model, STEP, q=q, v=v, controls=controls if peer.nu else None, integrator="euler", step=STEP
    )
    acts = np.array([bool(drive.gain or any(drive.gain_slopes)) for drive in spec.drives], dtype=bool)
    found["effort"] = relative(run.efforts[0][acts], data.actuator_force[acts])
    peer.actuator_gainprm[~acts] = peer.actuator_biasprm[~acts] = 0
    mujoco.mj_forward(peer, data)
    found["acceleration"] = relative((run.v[-1] - run.v[0]) / STEP, data.qacc_smooth)
    return found


def mass_column(peer, data, column):
    product = np.zeros(peer.nv)
    mujoco.mj_mulM(peer, data, product, column)
    return product

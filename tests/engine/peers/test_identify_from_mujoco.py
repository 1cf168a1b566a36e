"""A UR5's payload and damping, from noisy records of MuJoCo's runs."""

from importlib.metadata import files

import mujoco
import numpy as np
import pytest

import rbsim

pytestmark = pytest.mark.filterwarnings("ignore:(?!The (data|fit|best)):rbsim.ModelWarning")

MASS, DAMPING, OFFSET = 2.3, np.array([4.0, 6.0, 3.0, 0.8, 0.5, 0.3]), (0.04, 0.15, 0.03)
HOME = np.array([0.3, -1.0, 1.2, -0.8, 0.9, 0.2])


@pytest.fixture(scope="module")
def robots(tmp_path_factory):
    """Ours, with no payload's mass and no damping, and theirs with both."""
    (path,) = (file.locate() for file in files("example-robot-data") if file.name == "ur5_robot.urdf")
    loaded, spec = rbsim.load_urdf(path), rbsim.Spec()
    for body in loaded.bodies.values():
        matter = rbsim.mass_properties(body)
        place = {name: getattr(body, name) for name in ("position", "orientation", "joint")}
        spec.add_body(
            body.name,
            body.parent,
            mass=matter.mass,
            center_of_mass=matter.center_of_mass,
            inertia=matter.inertia,
            **place,
        )
    saved = tmp_path_factory.mktemp("ur5") / "ur5.urdf"
    rbsim.save_urdf(spec, saved)
    editable = mujoco.MjSpec.from_file(str(saved))
    payload = editable.body("wrist_3_link").add_body(name="payload", pos=OFFSET)
    payload.add_geom(size=(0.05, 0, 0), mass=MASS, contype=0, conaffinity=0)
    theirs = editable.compile()
    theirs.dof_damping, theirs.opt.integrator, theirs.opt.timestep = (
        DAMPING,
        mujoco.mjtIntegrator.mjINT_RK4,
        1e-3,
    )
    theirs.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    spec.add_body(
        "payload",
        "wrist_3_link",
        position=OFFSET,
        joint=rbsim.Fixed(),
        shapes=[rbsim.Sphere(0.05)],
        mass=0,
        collides=False,
    )
    links = [name for name, body in spec.bodies.items() if body.joint.nv]
    return spec.compile(), theirs, [("payload", "mass"), *((link, "damping") for link in links)]


def record(theirs, seconds, every, drive):
    data, rows = mujoco.MjData(theirs), []
    data.qpos = HOME
    for step in range(round(seconds * 1000)):
        mujoco.mj_forward(theirs, data)
        data.qfrc_applied = drive(data)
        if step % every == 0:
            hand = data.body("wrist_3_link")
            rows.append(
                [np.copy(part) for part in (data.time, data.qpos, data.qfrc_applied, hand.xpos, hand.xquat)]
            )
        mujoco.mj_step(theirs, data)
    return map(np.array, zip(*rows, strict=True))


def test_from_poses_of_the_hand_as_the_arm_falls(robots):
    ours, theirs, wanted = robots
    time, _, _, places, turns = record(theirs, 2, 10, lambda data: 0)
    noise = np.random.default_rng(0).normal
    found = rbsim.identify(
        ours,
        time,
        positions={"wrist_3_link": places + noise(0, 1e-3, places.shape)},
        orientations={"wrist_3_link": turns + noise(0, 1e-3, turns.shape)},
        q=HOME,
        parameters=wanted,
    )
    assert found.converged
    assert found.values == pytest.approx([MASS, *DAMPING], rel=0.02)


def test_from_a_log_of_joints_and_torques(robots, tmp_path):
    ours, theirs, wanted = robots
    rates, gains = np.array([1.3, 1.7, 2.3, 2.9, 3.7, 4.3]), np.array([300, 600, 300, 40, 30, 5])

    def servo(data):
        target = HOME + 0.5 * (1 - np.cos(rates * data.time))
        return data.qfrc_bias + gains * (target - data.qpos - 0.1 * data.qvel)

    time, angles, torques, _, _ = record(theirs, 10, 2, servo)
    noise = np.random.default_rng(0).normal
    table = np.c_[
        1e3 * time, np.degrees(angles + noise(0, 1e-4, angles.shape)), torques + noise(0, 0.1, torques.shape)
    ]
    titles = ["t [ms]", *(f"{name} [{unit}]" for unit in ("deg", "Nm") for name in ours.dof_names)]
    np.savetxt(tmp_path / "log.csv", table, delimiter=";", header=";".join(titles))
    log = rbsim.load_joint_log(tmp_path / "log.csv", ours)
    found = rbsim.identify(ours, log.time, joints=log.joints, efforts=log.efforts, parameters=wanted)
    assert found.converged
    assert found.values == pytest.approx([MASS, *DAMPING], rel=0.02)

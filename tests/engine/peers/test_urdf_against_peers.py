"""Published robots against Pinocchio, and our exports in Pinocchio and MuJoCo.

The environment variable RBSIM_TEST_ROBOTS adds the URDF files under a folder of your own.
"""

import os
from importlib.metadata import files
from pathlib import Path

import mujoco
import numpy as np
import pinocchio as pin
import pytest
from robot_files import CORNER
from scenes import matrix_of, random_forest, random_state

import rbsim

pytestmark = pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")

PUBLISHED = {file.name: Path(file.locate()) for file in files("example-robot-data") if file.suffix == ".urdf"}
# ur3.urdf holds no links, and Pinocchio refuses it too.
ROBOTS = [
    Path(file.locate())
    for file in files("example-robot-data")
    if file.suffix == ".urdf" and file.name != "ur3.urdf"
]
if folder := os.environ.get("RBSIM_TEST_ROBOTS"):
    ROBOTS += sorted(Path(folder).rglob("*.urdf"))


def assert_agree(ours, theirs, tolerance=1e-10):
    assert np.abs(ours - theirs).max(initial=0) <= tolerance * max(1, np.abs(theirs).max(initial=0))


def compare_with_pinocchio(model, theirs, seed=0):
    """A free base has its linear velocity in its own axes there, and in the world's here."""
    q, v, given = random_state(model, np.random.default_rng(seed))
    their_q, into, turning = np.zeros(theirs.nq), np.zeros((theirs.nv, model.nv)), np.zeros(theirs.nv)
    assert theirs.nv == model.nv
    for name, body in model.spec.bodies.items():
        if not body.joint.nv:
            continue
        joint, own = theirs.joints[theirs.getJointId(body.joint.name or "root_joint")], q[model.q_slice(name)]
        block = into[joint.idx_v : joint.idx_v + joint.nv, model.v_slice(name)]
        block[:] = np.eye(joint.nv)
        if joint.nq == 7:
            block[:3, :3], speed = matrix_of(own[3:]).T, v[model.v_slice(name)]
            turning[joint.idx_v : joint.idx_v + 3] = -np.cross(speed[3:], block[:3, :3] @ speed[:3])
            own = np.r_[own[:3], own[4:], own[3]]
        their_q[joint.idx_q : joint.idx_q + joint.nq] = (
            np.r_[np.cos(own), np.sin(own)] if joint.nq == 2 else own
        )
    state = theirs, theirs.createData(), their_q
    mass = into.T @ pin.crba(*state) @ into
    assert_agree(model.mass_matrix(q), mass)
    assert_agree(
        model.inverse_dynamics(q, v, given), into.T @ pin.rnea(*state, into @ v, into @ given + turning)
    )
    moments = np.linalg.eigvalsh(mass)
    if is_conditioned := bool(model.nv and moments[0] > 1e-7 * moments[-1]):
        assert_agree(
            into @ model.forward_dynamics(q, v, given) + turning, pin.aba(*state, into @ v, into @ given)
        )
    return is_conditioned


@pytest.mark.parametrize("floating", [False, True], ids=["fixed", "floating"])
@pytest.mark.parametrize("path", ROBOTS, ids=lambda path: path.stem)
def test_published_robots_agree_with_pinocchio(path, floating):
    model = rbsim.load_urdf(path, floating, meshes=False).compile()
    theirs = pin.buildModelFromUrdf(str(path), *[pin.JointModelFreeFlyer()] * floating)
    compare_with_pinocchio(model, theirs)


@pytest.mark.parametrize("name", ["ur5_robot.urdf", "panda.urdf", "solo12.urdf"])
def test_meshes_lie_where_pinocchio_puts_them(name):
    path = PUBLISHED[name]
    spec, theirs = rbsim.load_urdf(path), pin.buildModelFromUrdf(str(path))
    share = next(folder for folder in path.parents if folder.name == "share")
    drawn = pin.buildGeomFromUrdf(theirs, str(path), pin.GeometryType.VISUAL, package_dirs=[str(share)])
    assert drawn.ngeoms > 6
    for part in drawn.geometryObjects:
        frame = theirs.frames[part.parentFrame]
        place = frame.placement.inverse() * part.placement
        expected = part.geometry.vertices() @ place.rotation.T + place.translation
        shapes = [shape for shape in spec.bodies[frame.name].shapes if shape.visible]
        found = np.vstack(
            [shape.vertices @ matrix_of(shape.orientation).T + shape.position for shape in shapes]
        )
        assert_agree(np.r_[found.min(0), found.max(0)], np.r_[expected.min(0), expected.max(0)], 1e-6)


def mujoco_start(path, model):
    """Its model, and its data in the start pose of ours, which has the same joints."""
    editable = mujoco.MjSpec.from_file(str(path))
    editable.compiler.fusestatic = False
    theirs = editable.compile()
    data = mujoco.MjData(theirs)
    for body in model.spec.bodies.values():
        if body.joint.nq == 1:
            data.joint(body.joint.name).qpos = body.joint.start
    mujoco.mj_forward(theirs, data)
    return theirs, data


@pytest.mark.parametrize(
    ("name", "floating"), [("ur5_robot.urdf", False), ("ur5_robot.urdf", True), ("solo12.urdf", True)]
)
def test_pinocchio_and_mujoco_read_an_exported_robot(name, floating, tmp_path):
    path, spec = tmp_path / "out.urdf", rbsim.load_urdf(PUBLISHED[name], floating)
    rbsim.save_urdf(spec, path)
    model, (theirs, solids, _) = (
        rbsim.load_urdf(path).compile(),
        pin.buildModelsFromUrdf(str(path), package_dirs=[str(tmp_path)]),
    )
    assert compare_with_pinocchio(model, theirs) and solids.ngeoms > 6
    original = spec.compile()
    assert_agree(model.mass_matrix(model.start_q), original.mass_matrix(original.start_q))
    other, data = mujoco_start(path, model)
    assert other.nmesh > 5 and mujoco.MjModel.from_xml_path(str(path)).nv == model.nv
    assert_agree(data.qfrc_bias, original.inverse_dynamics(original.start_q, *np.zeros((2, model.nv))), 1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_the_peers_place_every_kind_of_joint_as_we_do(seed, tmp_path):
    kinds = ("fixed", "revolute", "prismatic", "helical", "spherical", "planar")
    spec, path = random_forest(seed, joints=kinds, root="free"), tmp_path / "out.urdf"
    spec.add_body(
        "tool", "b3", joint=rbsim.Fixed(), shapes=[rbsim.Mesh(*CORNER), rbsim.Capsule(0.1, 0.2)], mass=1
    )
    rbsim.save_urdf(spec, path)
    original, model = spec.compile(), rbsim.load_urdf(path).compile()
    _, placed = mujoco_start(path, model)
    theirs = pin.buildModelFromUrdf(str(path))
    data, q = theirs.createData(), pin.neutral(theirs)
    for body in model.spec.bodies.values():
        if body.joint.nq == 1:
            q = pin.integrate(
                theirs,
                q,
                np.eye(theirs.nv)[theirs.idx_vs[theirs.getJointId(body.joint.name)]] * body.joint.start,
            )
    pin.framesForwardKinematics(theirs, data, q)
    for name, position, turn in zip(
        original.body_names, *original.forward_kinematics(original.start_q), strict=True
    ):
        frame = data.oMf[theirs.getBodyId(name)]
        assert_agree(np.c_[matrix_of(turn), position], frame.homogeneous[:3])
        assert_agree(
            np.c_[matrix_of(turn), position],
            np.c_[placed.body(name).xmat.reshape(3, 3), placed.body(name).xpos],
        )


def test_mujoco_reads_a_point_mass_on_a_hinge(tmp_path):
    spec = rbsim.Spec()
    spec.add_body("bob", joint=rbsim.Revolute((0, 1, 0), name="pivot"), mass=2, center_of_mass=(0.5, 0, 0))
    rbsim.save_urdf(spec, tmp_path / "out.urdf")
    assert mujoco_start(tmp_path / "out.urdf", spec.compile())[1].qacc == pytest.approx(9.81 / 0.5)


def test_go1_dropped_on_a_floor_stands_on_its_feet():
    spec = rbsim.load_urdf(PUBLISHED["go1.urdf"], floating=True, motors="position")
    spec.add_body("floor", joint=rbsim.Fixed(), position=(0, 0, -0.45), shapes=[rbsim.Plane()])
    model = spec.compile()
    pose, q = {"hip": 0, "thigh": 0.75, "calf": -1.5}, model.start_q.copy()
    targets = [pose[name.split("_")[1]] for name in model.control_names]
    for name, angle in zip(model.control_names, targets, strict=True):
        q[model.q_slice(name)] = angle
    run = rbsim.simulate(model, 3, q=q, controls=targets)
    weight = 9.81 * sum(model.mass_properties(name).mass for name in model.body_names)
    feet = sum(run.contact_force(f"{leg}_foot")[-1] for leg in ("FR", "FL", "RR", "RL"))
    assert feet == pytest.approx((0, 0, weight), abs=0.01)
    assert 0.28 < run.position("trunk")[-1, 2] + 0.45 < 2 * 0.213 * np.cos(0.75) + 0.02
    assert np.abs(run.v[-1]).max() < 1e-3


def test_links_that_start_in_one_another_do_not_throw_a_robot_apart():
    spec = rbsim.load_urdf(PUBLISHED["solo12.urdf"], floating=True)
    spec.gravity = (0, 0, 0)
    run = rbsim.simulate(spec.compile(), 1)
    assert "one mechanism" in str(run.warnings[0])
    assert np.abs(run.q - run.q[0]).max() < 1e-9

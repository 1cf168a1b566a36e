"""What later versions of URDF add, and what would otherwise be passed over without a word."""

import numpy as np
import pytest
from robot_files import LIMIT, inertial, joint, link, noting, one_arm, robot, shape, write

import rbsim

# A third of a turn about the diagonal, which takes x to y, y to z and z to x.
QUATERNION = '<origin quat_xyzw="1 1 1 1"/>'


@pytest.fixture
def load(tmp_path):
    def of_version(file, version="1.2"):
        file = file.replace("<robot ", f'<robot version="{version}" ')
        return rbsim.load_urdf(write(tmp_path / "robot.urdf", file))

    return of_version


def test_a_quaternion_turns_joints_inertias_and_shapes(load):
    mass = inertial(moments=(2, 3, 4)).replace('rpy="0 0 0"', 'quat_xyzw="0.5 0.5 0.5 0.5"')
    capsule = shape("collision", '<capsule radius="0.1" length="2"/>', '<origin quat_xyzw="0.6 0 0 0.8"/>')
    arm = load(one_arm(mass, capsule, on_joint=QUATERNION), "1.1").bodies["arm"]
    assert arm.orientation == pytest.approx([0.5] * 4)
    assert np.array(arm.inertia) == pytest.approx(np.diag([4, 2, 3]))
    assert arm.shapes[0].orientation == pytest.approx((0.8, 0.6, 0, 0))


@pytest.mark.parametrize(
    ("on_joint", "words"),
    [
        (LIMIT + QUATERNION.replace("/>", ' rpy="0 0 1"/>'), "both rpy and quat_xyzw"),
        (LIMIT + '<origin quat_xyzw="0 0 0 0"/>', "quat_xyzw"),
        ('<limit upper="1"/>', "both lower and upper"),
    ],
)
def test_what_is_unclear_is_refused(on_joint, words, load):
    with pytest.raises(rbsim.ModelError, match=f"'swing'.*{words}"):
        load(one_arm(inertial(), kind="revolute", on_joint=on_joint))


def test_from_1_2_on_a_joint_needs_no_ratings(load):
    spec = load(one_arm(inertial(), kind="revolute", on_joint='<limit lower="-1" upper="2" velocity="inf"/>'))
    assert spec.bodies["arm"].joint == rbsim.Revolute((1, 0, 0), name="swing", limits=(-1, 2))


@pytest.mark.parametrize("version", ["1.3", "1.10", "2.0"])
def test_a_newer_version_is_named(version, load):
    with pytest.warns(rbsim.ModelWarning, match=f"URDF version {version},"):
        load(one_arm(inertial()), version)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (one_arm(inertial(), on_joint='<limit acceleration="2"/>'), "'swing' limits its acceleration"),
        (one_arm(inertial(), on_joint='<origin xzy="1 0 0"/>'), "xzy= in its <origin>.*mean xyz"),
        (one_arm(inertial(), on_joint='<origin quat="0 0 1 0"/>'), "quat= in its <origin>"),
        (one_arm(inertial(), on_joint='<dynamics dampening="1"/>'), "mean damping"),
        (one_arm(inertial(), on_joint='<limits effort="1"/>'), "<limits>.*mean <limit>"),
        (one_arm(inertial(), on_joint='<axis xyz="0 0 1"/><axis xyz="0 1 0"/>'), "more than one <axis>"),
        (one_arm(inertial(), '<origin xyz="1 0 0"/>'), "'arm' has <origin> directly in <link>"),
        (one_arm(inertial(), shape("visual", '<sphere radius="1"/><box size="1 1 1"/>')), "several shapes"),
        (
            one_arm(inertial(), kind="planar", on_joint='<dynamics damping="1"/>'),
            "damping, which a planar joint",
        ),
    ],
    ids=range(9),
)
def test_what_has_no_effect_is_named(file, words, load):
    with pytest.warns(rbsim.ModelWarning, match=words):
        load(file)


def test_vendors_words_and_controllers_settings_give_no_warning(load):
    extras = '<dynamics D="1" mu_viscous="2" damping="3"/><safety_controller k_velocity="1"/><calibration rising="1"/>'
    spec, notes = noting(load, one_arm(inertial(), "<contact/>", kind="spherical", on_joint=extras))
    assert (spec.bodies["arm"].joint.damping, notes) == (3, [])


def test_a_joint_that_mimics_a_fixed_one_stays_at_its_offset(load):
    follows = '<axis xyz="0 0 1"/><mimic joint="grip" multiplier="2" offset="0.25"/>'
    joints = (
        joint("grip", "fixed", "base", "left"),
        joint("follow", "prismatic", "base", "right", LIMIT, follows),
    )
    spec = load(robot(link("left", inertial()), link("right", inertial()), *joints))
    assert rbsim.simulate(spec.compile(), 0.5).position("right")[:, 2] == pytest.approx(0.25)

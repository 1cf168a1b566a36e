"""What a URDF file means, awkward ones included."""

import math

import numpy as np
import pytest
from robot_files import GRIPPER, LIMIT, inertial, joint, link, noting, one_arm, robot, shape, write

import rbsim
from rbsim.cli import main

QUARTER = math.pi / 2
BOX = shape("collision", '<box size="0.1 0.2 0.3"/>')


@pytest.fixture
def load(tmp_path):
    return lambda content, **options: rbsim.load_urdf(write(tmp_path / "robot.URDF", content), **options)


def mass_matrix(spec):
    model = spec.compile()
    return model.mass_matrix(model.start_q)


def test_the_inertial_frames_rotation_counts(load):
    spec = load(one_arm(inertial(2, (5, 6, 7), xyz="0 0 3", rpy=f"0 {QUARTER} 0")))
    assert mass_matrix(spec) == pytest.approx(7 + 2 * 3**2)


def test_a_welded_link_keeps_its_name_and_frame_and_adds_no_freedom(load):
    weld = joint("weld", "fixed", "arm", "tool", f'<origin xyz="0 0.5 0" rpy="0 0 {QUARTER}"/>')
    links = link("arm", inertial(1, (0.2, 0.3, 0.4))), link("tool", inertial(4, (0.5, 0.75, 1)))
    model = load(robot(*links, weld, joint("swing", "continuous", "base", "arm"))).compile()
    assert model.dof_names == ("swing",)
    assert model.mass_matrix([0.0]) == pytest.approx(0.2 + 0.75 + 4 * 0.5**2)
    assert model.forward_kinematics([QUARTER])[0][model.body_names.index("tool")] == pytest.approx(
        (0, 0, 0.5)
    )


def test_each_type_of_joint_has_its_freedoms(load):
    kinds = {
        "revolute": 1,
        "continuous": 1,
        "prismatic": 1,
        "fixed": 0,
        "planar": 3,
        "floating": 6,
        "spherical": 3,
    }
    spec, notes = noting(
        load, robot(*(link(kind, inertial()) + joint(kind, kind, "base", kind, LIMIT) for kind in kinds))
    )
    assert [note.partition(",")[0] for note in notes] == [
        f"Joint {kind!r} has limits" for kind in list(kinds)[-3:]
    ]
    assert {name: body.joint.nv for name, body in spec.bodies.items()} == {"base": 0, **kinds}
    assert spec.bodies["continuous"].joint.limits is None


def test_joints_keep_their_settings_and_start_at_the_nearest_limit(load):
    spec = load(GRIPPER)
    settings = {"damping": 0.5, "friction": 0.25, "max_effort": 50, "max_speed": 3}
    expected = rbsim.Revolute((0, 1, 0), limits=(0.25, 2), name="shoulder", start=0.25, **settings)
    assert spec.bodies["bras_é"].joint == expected
    assert spec.compile().start_q.tolist() == [0.25, 0, 0.125]
    assert not spec.motors


def test_a_mimic_joint_shares_the_load(load):
    mimic = '<mimic joint="lead" multiplier="-3"/>'
    fingers = link("a", inertial(2)), link("b", inertial(1))
    file = robot(
        *fingers,
        joint("lead", "prismatic", "base", "a", LIMIT),
        joint("copy", "prismatic", "base", "b", LIMIT, mimic),
    )
    run = rbsim.simulate(load(file, motors="effort").compile(), 0.5, controls=[2 + 1 * 3**2])
    assert run.v[-1] == pytest.approx((0.5, -1.5))
    assert not load(file, mimic=False).couplings


def test_a_leader_starts_where_its_followers_limits_allow(load):
    follower = '<limit lower="1" upper="3" effort="1"/><mimic joint="lead" multiplier="2" offset="-1"/>'
    joints = joint("copy", "revolute", "base", "b", follower), joint("lead", "revolute", "base", "a", LIMIT)
    assert load(robot(link("a"), link("b"), *joints)).compile().start_q.tolist() == [1, 1]


def test_an_axis_is_normalised_and_keeps_its_sign(load):
    hinge = '<axis xyz="0 -5 0"/><limit lower="-0.4" upper="1" effort="1" velocity="0.1"/>'
    spec = load(one_arm(inertial(xyz="0.3 0 0"), kind="revolute", on_joint=hinge))
    assert rbsim.simulate(spec.compile(), 1).q[-1] == pytest.approx(-0.4)


def test_vendors_blocks_are_passed_over(load):
    vendor = '<gazebo><plugin:eye><link name="arm"/><joint name="none"/></plugin:eye></gazebo></robot>'
    assert mass_matrix(load(one_arm(inertial(1, (2, 3, 4))).replace("</robot>", vendor))) == pytest.approx(2)


@pytest.mark.parametrize("repair", [False, True])
def test_a_massless_link_between_two_joints_is_fine(load, repair):
    inner = joint("inner", "continuous", "ring", "core", '<axis xyz="0 0 1"/>')
    links = link("ring"), link("core", inertial(1, (2, 3, 4)))
    spec = load(robot(*links, joint("outer", "continuous", "base", "ring"), inner), repair=repair)
    assert mass_matrix(spec) == pytest.approx(np.diag([2, 4]))


def test_a_floating_base_falls_and_is_not_freed_twice(load):
    run = rbsim.simulate(
        load(robot(link("a", inertial()), joint("j", "fixed", "base", "a")), floating=True).compile(), 1
    )
    assert run.position("a")[-1] == pytest.approx((0, 0, -9.81 / 2))
    assert load(one_arm(inertial(), kind="floating"), floating=True).compile().nv == 6


def test_a_link_without_mass_is_named_or_repaired(load):
    file = one_arm(BOX, kind="prismatic", on_joint=LIMIT)
    with pytest.raises((rbsim.ModelError, rbsim.SimulationError), match="'arm' has no mass"):
        rbsim.simulate(load(file).compile(), 1)
    with pytest.warns(rbsim.ModelWarning, match="^Repaired: Link 'arm' has no mass.* 6 kg"):
        assert mass_matrix(load(file, repair=True)) == pytest.approx(6)


@pytest.mark.parametrize(
    ("inside", "mass"),
    [
        ("", 0.001),
        (shape("visual", '<box size="0.1 0.2 0.3"/>'), 6),
        (inertial(-1) + BOX, 6),
        (inertial(2, (0, 0, 0)), 2),
        (inertial(2, (0, 0, 0)) + BOX, 2),
        (inertial(2, (-1, 2, 2)), 2),
        (inertial(2, (1, 1, 1), ixy=3), 2),
    ],
)
def test_repair_gives_what_a_real_object_could_have(load, inside, mass):
    spec, notes = noting(load, one_arm(inside), repair=True)
    assert notes and all(note.startswith("Repaired: Link 'arm'") for note in notes)
    matter = spec.compile().mass_properties("arm")
    least, middle, most = matter.principal_moments
    assert matter.mass == pytest.approx(mass) and least > 0 and least + middle > most


def test_an_impossible_inertia_is_kept_with_a_warning(load):
    with pytest.warns(rbsim.ModelWarning, match="'arm'.*no real object"):
        assert np.array_equal(load(one_arm(inertial(1, (7, 1, 2)))).bodies["arm"].inertia, np.diag([7, 1, 2]))


def test_visuals_are_only_drawn_and_collision_shapes_only_touch(load):
    visual, solid = load(GRIPPER).bodies["bras_é"].shapes
    assert visual == rbsim.Box(
        (0.4, 0.05, 0.06), position=(0.2, 0, 0), color=(0.8, 0.1, 0.1), decorative=True
    )
    assert (type(solid), solid.decorative, solid.visible) == (rbsim.Cylinder, False, False)
    twins = [shape(role, '<capsule radius="1" length="2"/>') for role in ("visual", "collision")]
    assert load(one_arm(*twins)).bodies["arm"].shapes == (rbsim.Capsule(1, 2),)


def hinge(on_joint):
    return one_arm(inertial(), kind="revolute", on_joint=on_joint)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (hinge(LIMIT).replace(' name="test"', ""), "no name"),
        (hinge('<limit lower="-1" upper="1"/>'), "'swing' gives no effort"),
        (hinge(LIMIT.replace("50", "-1")), "'swing' has a negative effort"),
        (hinge(""), "'swing' has no limits"),
        (hinge('<limit lower="1" upper="-1" effort="1"/>'), "'swing' has reversed limits"),
        (hinge(LIMIT + '<mimic joint="nobody"/>'), "'swing' mimics 'nobody'"),
        (hinge(LIMIT + '<xacro:include filename="$(find a)/b"/>'), "xacro:include"),
        (one_arm(inertial(), shape("visual", '<box size="0 0 0"/>')), "'arm' has a visual box of zero"),
        (one_arm(inertial(), shape("collision", "")), "'arm' has a <collision> with no"),
    ],
    ids=range(9),
)
def test_small_flaws_load_with_a_warning(load, file, words):
    spec, notes = noting(load, file)
    assert any(words in note for note in notes)
    assert mass_matrix(spec) == pytest.approx(0.1)


@pytest.mark.parametrize(
    "saved",
    [
        GRIPPER.encode("utf-8-sig"),
        GRIPPER.replace("\n", "\r\n").encode(),
        f'<?xml version="1.0" encoding="UTF-8"?>{GRIPPER}'.encode("utf-16"),
        f'<?xml version="1.0" encoding="UTF-16"?>{GRIPPER}'.encode(),
        f'<?xml version="1.0" encoding="GBK"?><!-- 机器人 -->{GRIPPER}'.encode("gbk"),
        GRIPPER.encode("cp1252"),
        f'\n  <!-- licence -- none -->\n<?xml version="1.0"?>\n{GRIPPER}'.encode(),
        GRIPPER.replace('="', ' = " ').replace(" 0", " \t\n +0").encode(),
        GRIPPER.replace('"', "'").replace("0.25", "2.5E-1").replace("0.5", ".5").encode(),
    ],
    ids=range(9),
)
def test_a_file_saved_another_way_reads_the_same(load, saved):
    assert load(saved).bodies == load(GRIPPER).bodies


def test_info_prints_the_tree_the_masses_and_the_problems(tmp_path, capsys):
    path = write(tmp_path / "a.urdf", GRIPPER.replace(inertial(0.1, (1e-4, 1e-4, 1e-4)), "", 1))
    assert main(["info", str(path), "--floating"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert " ".join(lines[0]) == "test: links 5, freedoms 9 (1 mimic), mass 2.6 kg"
    assert " ".join(lines[4]) == "bras_é 2 shoulder: revolute, 0.25 to 2 rad"
    assert " ".join(lines[-2]).startswith("- Link 'base' moves, but has no mass")
    assert " ".join(lines[-1]).startswith("- Link 'left' moves, but has no mass")


def test_the_command_simulates_a_file_and_can_hold_its_pose(tmp_path):
    path = write(tmp_path / "a.urdf", one_arm(inertial(xyz="0 0.3 0")))
    for motors, is_held in (([], False), (["--motors", "position"], True)):
        assert main(["simulate", str(path), "--npz", str(tmp_path / "a.npz"), *motors]) == 0
        assert (np.abs(rbsim.load_trajectory(tmp_path / "a.npz").q).max() < 0.01) == is_held
    assert main(["simulate", "pendulum", "--floating"]) == main(["info", str(tmp_path / "none.urdf")]) == 1

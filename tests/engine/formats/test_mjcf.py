"""Reading MJCF: what is kept, what is named, and what is refused."""

import numpy as np
import pytest
from mjcf_files import BLOCK, PAINT, write_kind
from robot_files import noting, write

import rbsim
from rbsim.cli import main

BALL = '<body name="ball"><joint name="j" axis="0 1 0"/><geom name="g" size="0.1" pos="1 0 0"/><site name="s"/></body>'


@pytest.fixture
def load(tmp_path):
    def write_and_load(inside="", world=BALL, **options):
        path = write(tmp_path / "m.xml", f"<mujoco>{inside}<worldbody>{world}</worldbody></mujoco>")
        spec, notes = noting(rbsim.load_mjcf, path, **options)
        return spec, " ".join(notes)

    return write_and_load


def test_names_looks_and_keyframes_are_kept(tmp_path):
    with pytest.warns(rbsim.ModelWarning, match="the weight that gravcomp takes: 'load'"):
        spec = rbsim.load_mjcf(write_kind(tmp_path, "arm"))
    model, home = spec.compile(), spec.keyframe("home")
    assert model.body_names == ("base", "upper", "fore", "hand", "left", "right", "floor")
    assert model.dof_names == ("shoulder", "elbow", "finger1", "finger2")
    assert model.control_names == ("first", "second", "grip")
    assert model.start_q == pytest.approx([0, 0.07, 0, 0])
    drawn, solid = sorted(spec.bodies["base"].shapes, key=lambda shape: not shape.visible)
    assert drawn.decorative and drawn.texture.data == PAINT and drawn.uv.shape == (12, 3, 2)
    assert not (solid.visible or solid.decorative) and solid.collision == "hull"
    assert spec.bodies["floor"].shapes[0].texture.repeat == (2.5, 2.5)
    run = rbsim.simulate(model, 1, q=home.q, v=home.v, controls=home.controls)
    assert run.q[-1] == pytest.approx([0.4, 1.5, 0.04, 0.04], abs=0.005)


def test_a_keyframe_can_be_the_start(load):
    inside = """<keyframe><key name="k" qpos="1 2 3 0.6 0 0.8 0 0.4 0.8 0.6 0 0" qvel="1 2 3 4 5 6 7 8 9 10" ctrl="3"/>
    </keyframe><actuator><motor joint="j"/></actuator>"""
    world = """<body><freejoint/><geom size="1" pos="0.1 0.2 0"/>
    <body pos="0 1 0"><joint name="j" pos="1 0 0" ref="9"/>
    <geom size="1"/>
    <body name="end" pos="1 0 0"><joint type="ball" pos="0 0 1"/><geom size="1"/></body></body></body>"""
    plain, started = load(inside, world)[0], load(inside, world, keyframe="k")[0]
    key, model = plain.keyframe("k"), started.compile()
    assert model.start_v == pytest.approx(key.v) and started.drives[0].target == 3
    assert started.keyframe("k").q == pytest.approx(model.start_q)
    for ours, wanted in zip(
        model.forward_kinematics(model.start_q), plain.compile().forward_kinematics(key.q), strict=True
    ):
        assert ours == pytest.approx(wanted)
    with pytest.raises(rbsim.ModelError, match="Did you mean 'k'"):
        load(inside, world, keyframe="kk")


def test_an_included_file_finds_its_own_includes_and_meshes(load, tmp_path):
    write(tmp_path / "robot/block.obj", BLOCK)
    write(
        tmp_path / "robot/assets.xml",
        '<mujocoinclude><asset><mesh file="Block.OBJ"/></asset></mujocoinclude>',
    )
    write(tmp_path / "robot/robot.xml", '<mujoco><include file="assets.xml"/></mujoco>')
    world = '<body name="b"><freejoint/><geom type="mesh" mesh="Block"/></body>'
    for meshes in (True, False):
        spec, notes = load('<include file="robot\\robot.xml"/>', world, meshes=meshes)
        assert (spec.bodies["b"].mass, len(spec.bodies["b"].shapes), notes) == (
            pytest.approx(1000),
            meshes,
            "",
        )


def test_a_spatial_tendon_between_two_sites_is_a_rope(load):
    spec, notes = load(
        '<tendon><spatial range="0 0.5"><site site="top"/><site site="s"/></spatial></tendon>',
        '<site name="top" pos="0 0 0.2"/><body><freejoint/><geom size="0.05"/><site name="s"/></body>',
    )
    assert not notes and rbsim.simulate(spec.compile(), 1).q[-1, 2] == pytest.approx(-0.3)


@pytest.mark.parametrize(
    ("inside", "words"),
    [
        (
            '<actuator><muscle name="m" joint="j"/></actuator>',
            "kind 'muscle' keep their controls, but do nothing: 'm'",
        ),
        (
            '<actuator><plugin joint="j" plugin="x"/></actuator><extension><plugin plugin="x"/></extension>',
            "'plugin'",
        ),
        ('<actuator><position site="s" refsite="s"/></actuator>', "between sites"),
        ('<actuator><motor joint="j" delay="0.1"/></actuator>', "delay of <motor>"),
        ('<sensor><magnetometer name="north" site="s"/></sensor>', "'north' (magnetometer)"),
        ('<sensor><gyro site="s" cutoff="3"/></sensor>', "cutoff of <gyro>"),
        ('<equality><joint name="e" joint1="j" active="false"/></equality>', "not active are left out: 'e'"),
        (
            '<tendon><fixed name="t" frictionloss="1"><joint joint="j" coef="1"/></fixed></tendon>',
            "frictionloss of tendons",
        ),
        ('<default><joint dampng="1"/></default>', "dampng of <joint>"),
        ('<default><joint stiffness="1 2"/></default>', "linear part of the stiffness"),
        ('<worldbody><flexcomp name="cloth"/></worldbody>', "<flexcomp>"),
        (
            '<asset><mesh file="gone.stl"/></asset><worldbody><geom type="mesh" mesh="gone"/></worldbody>',
            "'gone.stl'",
        ),
        (
            '<asset><mesh file="https://example.invalid/a.stl"/></asset>'
            '<worldbody><geom type="mesh" mesh="a"/></worldbody>',
            "never fetched",
        ),
    ],
)
def test_what_cannot_carry_over_is_named(inside, words, load):
    spec, notes = load(inside)
    assert words in notes
    assert len(spec.compile().control_names) == ("<actuator>" in inside)


def nested(tag, depth, inside=""):
    return tag * depth + inside + f"</{tag[1:].split()[0].rstrip('>')}>" * depth


@pytest.mark.parametrize(
    ("inside", "words"),
    [
        ('<include file="m.xml"/>', "brings in 'm.xml' within itself"),
        ('<include file="gone.xml"/>', "'gone.xml', which was not found"),
        ('<include file="//example.invalid/share/a.xml"/>', "never fetched"),
        (
            '<asset><model name="me" file="m.xml"/></asset><worldbody><attach model="me"/></worldbody>',
            "within itself",
        ),
        (
            '<worldbody><replicate count="1000000000"><geom size="1"/></replicate></worldbody>',
            "10,000 copies",
        ),
        ("<worldbody>" + nested('<replicate count="99">', 9) + "</worldbody>", "10,000 copies"),
        (
            "<default>" + "".join(f'<default class="{it}">' for it in range(60)) + "</default>" * 61,
            "50 classes",
        ),
        ('<worldbody><geom size="1,5"/></worldbody>', "<geom> on line 1 of m.xml has '1,5' in its size"),
        ('<worldbody><geom size="nan"/></worldbody>', "Give finite numbers"),
        ('<worldbody><geom type="box" size="1"/></worldbody>', "needs 3 size"),
        ('<worldbody><geom size="1" class="gone"/></worldbody>', "no <default> defines"),
        ('<worldbody><geom size="1" material="gone"/></worldbody>', "'gone', which is no asset"),
        ('<worldbody><body quat="1 0 0 0" euler="0 0 1"/></worldbody>', "both quat and euler"),
        ('<worldbody><body xyaxes="1 0 0 2 0 0"/></worldbody>', "gives no direction"),
        ('<worldbody><body name="ball"/></worldbody>', "name of another body"),
        ("<worldbody><body><body><freejoint/></body></body></worldbody>", "free joint"),
        (
            f'<default><geom size="1{" " * 2000}"/></default><worldbody><geom/></worldbody>',
            "1,000 characters",
        ),
        ('<actuator><motor joint="gone"/></actuator>', "no such joint"),
        ('<keyframe><key qpos="1 2"/></keyframe>', "2 numbers in its qpos. Give 1"),
        ('<compiler coordinate="global"/>', "global coordinates"),
        (
            '<asset><mesh file="gone.stl"/></asset>'
            '<worldbody><body><joint/><geom type="mesh" mesh="gone"/></body></worldbody>',
            "takes its mass or size from the mesh 'gone.stl'",
        ),
        (
            '<worldbody><replicate count="900"><body><freejoint/><geom size="1" conaffinity="0"/></body>'
            "</replicate></worldbody>",
            "200,000 excluded pairs",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_a_flawed_or_vast_file_is_refused(inside, words, load):
    with pytest.raises(rbsim.ModelError, match=words):
        load(inside)


@pytest.mark.parametrize(
    ("copies", "words"), [(1, "50 files within files"), (9, "50 files within|1,000 files")]
)
def test_includes_cannot_multiply_without_bound(copies, words, load, tmp_path):
    for level in range(last := 60 // copies):
        write(
            tmp_path / f"{level}.xml",
            "<mujoco>" + f'<include file="{level + 1}.xml"/>' * copies + "</mujoco>",
        )
    write(tmp_path / f"{last}.xml", "<mujoco/>")
    with pytest.raises(rbsim.ModelError, match=words):
        load('<include file="0.xml"/>')


def test_a_long_chain_needs_no_recursion(load):
    spec, _ = load(world=nested('<body pos="0 0 1">', 1500, '<geom size="1"/>'))
    assert len(spec.bodies) == 1500


def test_the_commands_know_a_file_by_what_it_holds(tmp_path, capsys):
    path = write_kind(tmp_path, "drone")
    assert main(["info", str(path)]) == 0
    assert "Sensors: spin, felt, turn" in capsys.readouterr().out
    assert (
        main(
            [
                "simulate",
                str(path),
                "--keyframe",
                "hover",
                "--duration",
                "1",
                "--npz",
                str(tmp_path / "a.npz"),
            ]
        )
        == 0
    )
    assert np.abs(rbsim.load_trajectory(tmp_path / "a.npz").q[:, 2] - 0.3).max() < 1e-6
    assert main(["simulate", str(path), "--floating"]) == 1
    assert "needs a URDF file" in capsys.readouterr().err


def test_a_gripper_on_a_tendon_and_loops_holds_a_block(tmp_path):
    spec = rbsim.load_mjcf(write_kind(tmp_path, "gripper"))
    spec.add_body(
        "block", position=(0, 0, 0.335), shapes=[rbsim.Box((0.03, 0.07, 0.03))], mass=0.3, friction=1
    )
    run = rbsim.simulate(spec.compile(), 1, controls=[255])
    heights = run.position("block")[:, 2]
    assert heights[-1] > 0.32 and np.ptp(heights[120:]) < 1e-4 and run.efforts[-1, 0] == 5

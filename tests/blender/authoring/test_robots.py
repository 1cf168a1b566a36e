"""URDF files in and out of Blender, and posing by joint values."""

import bpy
import numpy as np
import pytest
from robot_files import CORNER_OBJ, GRIPPER, inertial, noting, one_arm, shape, write
from scenery import add, add_box, assert_follows, bake, corners_at, key, make_body, read_spec, world_at

import rbsim
from rbsim.rotations import Rotation

ARM = "bras_é"


@pytest.fixture
def bring(tmp_path):
    def import_and_load(content=GRIPPER, **options):
        path = write(tmp_path / "in.urdf", content)
        assert bpy.ops.rbsim.import_urdf(filepath=str(path), **options) == {"FINISHED"}
        return noting(rbsim.load_urdf, path, options.get("floating", False))[0].compile()

    return import_and_load


@pytest.fixture
def exported(tmp_path):
    def export_and_load(**options):
        assert bpy.ops.rbsim.export_urdf(filepath=str(tmp_path / "out.urdf"), **options) == {"FINISHED"}
        return rbsim.load_urdf(tmp_path / "out.urdf")

    return export_and_load


def assert_posed(model, q, frame=1, metres=1.0):
    for name, position, turn in zip(model.body_names, *model.forward_kinematics(q), strict=True):
        expected = np.c_[Rotation(turn).as_matrix(), position / metres]
        miss = (world_at(bpy.data.objects[name], frame)[:3] - expected) * (1, 1, 1, metres)
        assert np.abs(miss).max() < 1e-5, name


def test_an_imported_robot_looks_and_bakes_as_the_file_says(bring, scene):
    scene.gravity = (0, 0, -9.81)
    model = bring()
    drawn, solid = (bpy.data.objects[f"{ARM} {kind}"] for kind in ("Box", "Cylinder"))
    assert drawn.active_material.diffuse_color[:] == pytest.approx((0.8, 0.1, 0.1, 1))
    assert drawn.visible_get() and solid.hide_render and not solid.visible_get()
    assert read_spec().bodies[ARM].joint == model.spec.bodies[ARM].joint
    bake()
    run = rbsim.simulate(model, 1, fps=24)
    assert np.ptp(run.q[:, 0]) > 0.5
    assert_follows(run, "right", bpy.data.objects["right"], tolerance=1e-3)


@pytest.mark.parametrize("metres", [1.0, 0.001])
def test_sliders_pose_from_the_files_zero_within_its_limits_and_move_mimics(bring, scene, metres):
    scene.unit_settings.scale_length = metres
    model, arm, finger = bring(), bpy.data.objects[ARM].rbsim, bpy.data.objects["left"].rbsim
    arm.joint_angle, finger.joint_value = 1.5, 0.5
    assert_posed(model, [1.5, 0.5, -0.375], metres=metres)
    arm.joint_angle, finger.joint_value = 0, -5
    assert_posed(model, [0.25, -1.875, 2], metres=metres)
    assert read_spec().compile().start_q == pytest.approx([0.25, -1.875, 2])


@pytest.mark.parametrize("mode", ["ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_a_slider_turns_a_hand_built_screw_about_its_anchor_under_any_transform(mode):
    holder = add("Holder", location=(1, 2, 3), rotation_euler=(0.3, 0.2, 0.1), scale=(-2, 2, 2))
    turned = {
        "rotation_euler": (0.5, 1, 0),
        "delta_rotation_euler": (0.2, 0, 0.4),
        "delta_location": (0, 1, 0),
    }
    screw = add_box("Screw", parent=holder, scale=(1, 2, 3), **turned)
    screw.rotation_mode = mode
    make_body(screw, joint="HELICAL", axis=(1, 2, 2), anchor=(0.1, 0, 0.3), pitch=0.2)
    model, before = read_spec().compile(), corners_at(screw, 1)
    screw.rbsim.joint_angle = 4.0
    (here, turn), (there, new_turn) = (
        [rows[0] for rows in model.forward_kinematics([q])] for q in (0.0, 4.0)
    )
    expected = (Rotation(new_turn) @ Rotation(turn).inverse()).apply(before - here) + there
    assert corners_at(screw, 1) == pytest.approx(expected, abs=1e-5)


def test_a_slider_leaves_a_body_with_keys_of_its_own_alone():
    door = make_body(add_box(), joint="REVOLUTE")
    key(door, "rotation_euler", f1=(0, 0, 0))
    door.rbsim.joint_angle = 1
    assert door.rbsim.start == door.rotation_euler.z == 0


def key_pose(frame, angle, travel):
    bpy.context.scene.frame_set(frame)
    bpy.data.objects[ARM].rbsim.motor.angle, bpy.data.objects["left"].rbsim.joint_value = angle, travel
    assert bpy.ops.rbsim.key_pose() == {"FINISHED"}


def test_keyed_poses_show_before_a_bake_and_the_motors_follow_them(bring):
    model, arm = bring(motors=True), bpy.data.objects[ARM]
    key_pose(1, 0.5, 0)
    key_pose(20, 1.5, 0.1)
    assert_posed(model, [0.5, 0, 0.125], frame=1)
    for start in (0.5, 0.75):
        key_pose(1, start, 0)
        bpy.context.scene.frame_set(22)
        bake()
        assert_posed(model, [start, 0, 0.125], frame=1)
        goal = model.forward_kinematics([1.5, 0.1, 0.025])[0][-1]
        assert world_at(bpy.data.objects["right"], 25)[:3, 3] == pytest.approx(goal, abs=2e-3)
        assert arm.rbsim.output.effort != 0
    bpy.ops.rbsim.clear_bake()
    assert_posed(model, [1.5, 0.1, 0.025], frame=25)


@pytest.mark.parametrize("floating", [False, True])
def test_a_posed_robot_is_exported_with_its_zeros_pose_and_dynamics(bring, exported, floating):
    model = bring(GRIPPER.replace('name="base">', f'name="base">{inertial(5)}'), floating=floating)
    bpy.data.objects[ARM].rbsim.joint_angle = 1.25
    bake()
    copy = exported().compile()
    assert copy.dof_names == model.dof_names and copy.start_q[-3:] == pytest.approx([1.25, 0, 0.125])
    state = model.start_q + 0.3, np.ones(model.nv), np.arange(model.nv)
    assert copy.inverse_dynamics(*state) == pytest.approx(model.inverse_dynamics(*state), abs=1e-5)
    assert [(each.visible, each.decorative) for each in copy.spec.bodies[ARM].shapes] == [
        (True, True),
        (False, False),
    ]


def test_a_hand_built_hierarchy_is_exported_with_its_meshes(exported, tmp_path):
    upper = add_box(
        "Upper", center=(0.2, 0, 0), location=(0, 0, 2), rotation_euler=(0.1, 0.2, 0.3), scale=(2, 2, 2)
    )
    lower = add_box("Lower", center=(0.2, 0.1, 0), location=(0.4, 0, 0), parent=upper)
    make_body(upper, joint="REVOLUTE", axis=(0, 1, 0), anchor=(0.05, 0, 0))
    make_body(lower, joint="PRISMATIC", axis=(1, 1, 0), mass=3)
    model, corners = read_spec().compile(), corners_at(lower, 1)
    assert exported().compile().mass_matrix([0.3, 0.2]) == pytest.approx(model.mass_matrix([0.3, 0.2]))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.rbsim.import_urdf(filepath=str(tmp_path / "out.urdf"))
    [mesh] = bpy.data.objects["Lower"].children
    assert np.sort(corners_at(mesh, 1), axis=0) == pytest.approx(np.sort(corners, axis=0), abs=1e-5)


def test_the_active_robot_is_exported_alone(bring, exported, scene):
    scene.cursor.location = (1, 2, 3)
    make_body(add_box("Crate"))
    model = bring(floating=True)
    assert exported(active_only=True).compile().body_names == model.body_names


def test_repairs_are_listed_and_the_scene_keeps_its_gravity(bring, scene, tmp_path):
    scene.gravity = (0, 0, -1.62)
    write(tmp_path / "corner.obj", CORNER_OBJ)
    bring(one_arm(shape("collision", '<mesh filename="corner.obj"/>')), repair=True)
    assert bpy.context.object.rbsim.import_notes.startswith("Repaired: Link 'arm' has no mass")
    assert bpy.data.objects["arm"].rbsim.mass == pytest.approx(1000 / 6)
    assert bpy.data.objects["arm Mesh"].visible_get() and read_spec().gravity == (0, 0, -1.62)


def test_a_bad_file_is_reported_and_adds_nothing(bring, tmp_path):
    with pytest.raises(RuntimeError, match="Link 'arm'"):
        bring(one_arm(inertial("nan")))
    with pytest.raises(RuntimeError, match="Cannot read"):
        bpy.ops.rbsim.import_urdf(filepath=str(tmp_path / "none.urdf"))
    with pytest.raises(RuntimeError, match="no bodies"):
        bpy.ops.rbsim.export_urdf(filepath=str(tmp_path / "out.urdf"))
    assert not bpy.data.objects and not bpy.data.collections

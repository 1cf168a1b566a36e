"""Posing a robot by moving an Empty."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from robot_files import inertial, joint, link, robot, write
from scenery import add, add_box, bake, make_body, read_spec, world_at

AXES = ("0 0 1", "0 1 0", "0 1 0", "0 0 1", "0 1 0", "0 0 1")
NAMES = ["base", *(f"link{index}" for index in range(1, 7))]


def bring(folder, **options):
    """A straight arm of six joints, with a handle on its last link."""
    limit = '<limit lower="-2.5" upper="2.5" effort="500" velocity="5"/>'
    joints = [
        joint(
            f"j{at}", "revolute", *NAMES[at : at + 2], f'<origin xyz="0 0 0.3"/><axis xyz="{axis}"/>', limit
        )
        for at, axis in enumerate(AXES)
    ]
    path = write(folder / "arm.urdf", robot(*(link(name, inertial()) for name in NAMES[1:]), *joints))
    bpy.ops.rbsim.import_urdf(filepath=str(path), **options)
    return add_handle(bpy.data.objects["link6"])


def add_handle(body, **options):
    bpy.context.view_layer.objects.active = body
    assert bpy.ops.rbsim.add_handle(**options) == {"FINISHED"}
    return bpy.context.object


def drag(handle, location, turn=None):
    handle.location, handle.rotation_euler = location, turn or handle.rotation_euler
    bpy.context.view_layer.update()


def assert_held(handle):
    held = handle.rbsim_handle.link.matrix_world
    assert np.array(held) == pytest.approx(np.array(handle.matrix_world), abs=1e-4, rel=1e-4)


def values():
    return [bpy.data.objects[name].rbsim.start for name in NAMES[1:]]


@pytest.mark.parametrize("metres", [1.0, 0.01])
def test_the_link_follows_its_handle_and_the_joints_keep_their_zeros(tmp_path, scene, metres):
    scene.unit_settings.scale_length = metres
    handle = bring(tmp_path)
    before, place = read_spec().compile(), np.array([0.5, 0.3, 1.1])
    for share in np.linspace(0.1, 1, 10):
        drag(handle, (share * place + (1 - share) * np.array([0, 0, 1.8])) / metres, (0, share, 0.2 * share))
    assert_held(handle)
    assert before.forward_kinematics(values())[0][-1] == pytest.approx(place, abs=1e-5)
    drag(handle, (9 / metres, 0, 0.6 / metres))
    assert handle.location.x == 9 / metres and max(map(abs, values())) <= 2.5
    assert before.forward_kinematics(values())[0][-1] == pytest.approx((1.2, 0, 0.6), abs=1e-3)


def test_dragged_poses_are_keyed_played_and_baked(tmp_path, scene):
    handle, places = bring(tmp_path, motors=True), {1: (0.5, 0, 1.2), 12: (0.3, 0.4, 1.0)}
    for frame, place in places.items():
        scene.frame_set(frame)
        drag(handle, place, (0, 1, 0))
        assert bpy.ops.rbsim.key_pose() == {"FINISHED"}
    tip = handle.rbsim_handle.link
    for frame, place in places.items():
        assert world_at(tip, frame)[:3, 3] == pytest.approx(place, abs=1e-4)
        assert_held(handle)
    bake()
    assert world_at(tip, 25)[:3, 3] == pytest.approx(places[12], abs=0.02)
    assert not scene.rbsim.is_outdated
    drag(handle, (0, 1, 0))
    assert not scene.rbsim.is_outdated
    bpy.ops.rbsim.clear_bake()
    assert world_at(tip, 1)[:3, 3] == pytest.approx(places[1], abs=1e-4)
    assert_held(handle)


def test_a_handle_outlasts_renaming_saving_and_undoing_and_is_easily_removed(tmp_path):
    handle = bring(tmp_path)
    drag(handle, (5, 0, 1))
    handle.name, posed = "Grip", values()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "arm.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "arm.blend"))
    assert values() == posed
    bpy.ops.ed.undo_push()
    drag(bpy.data.objects["Grip"], (0.4, 0.2, 1))
    assert_held(bpy.data.objects["Grip"])
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    bpy.context.view_layer.update()
    assert values() == posed and bpy.data.objects["Grip"].location.x == 5
    bpy.data.objects["link2"].rbsim.joint_angle = 0.3
    bpy.context.view_layer.update()
    assert_held(bpy.data.objects["Grip"])
    posed = values()
    bpy.ops.rbsim.remove_handles()
    assert "Grip" not in bpy.data.objects and values() == posed and bpy.context.object.name == "link6"


def test_two_hand_built_links_reach_with_the_point_at_the_cursor(scene):
    holder = add("Holder", location=(1, 2, 3), rotation_euler=(0.3, 0.2, 0.1))
    upper = make_body(add_box("Upper", parent=holder), joint="REVOLUTE")
    lower = make_body(add_box("Lower", parent=upper, location=(2, 0, 0)), joint="REVOLUTE")
    bpy.context.view_layer.update()
    scene.cursor.location = (lower.matrix_world @ Matrix.Translation((2, 0, 0))).translation
    drag(
        add_handle(lower, at_cursor=True), (holder.matrix_world @ Matrix.Translation((2, 2, 0.5))).translation
    )
    angles = upper.rbsim.start, lower.rbsim.start
    assert angles in (
        pytest.approx((0, np.pi / 2), abs=1e-3),
        pytest.approx((np.pi / 2, -np.pi / 2), abs=1e-3),
    )


def test_a_body_that_no_joint_moves_takes_no_handle():
    bpy.context.view_layer.objects.active = make_body(add_box())
    with pytest.raises(RuntimeError, match="Select a link"):
        bpy.ops.rbsim.add_handle()

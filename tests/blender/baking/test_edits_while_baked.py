"""What the user does to a baked body is an edit to keep."""

import bpy
import numpy as np
import pytest
from armatures import add_armature, bone_at
from mathutils import Quaternion
from scenery import (
    add,
    add_box,
    add_tumbler,
    bake,
    corners_at,
    curves,
    key,
    make_body,
    reopen,
    select,
    snapshot,
    world_at,
)

FRAMES = (1, 10, 17.5, 25)


def path_of(obj):
    return np.array([corners_at(obj, frame) for frame in FRAMES])


def add_brick(**attributes):
    return add_tumbler(location=(1, 2, 3), rotation_euler=(0.4, 0.2, 1), scale=(1, 2, 1), **attributes)


def add_door(**attributes):
    door = add_box("Door", center=(0.2, 0, 0), location=(1, 2, 3), rotation_euler=(1, 0.3, 0), **attributes)
    return make_body(door, joint="REVOLUTE", speed=5)


def set_origin():
    bpy.context.scene.cursor.location = (1.2, 2.1, 3.3)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")


def parent_to_another():
    select(bpy.context.object, add("Other", location=(0, 7, 1), rotation_euler=(1, 0, 2), scale=(3, 3, 3)))
    bpy.ops.object.parent_set(keep_transform=True)


UNSEEN_EDITS = {
    "origin": set_origin,
    "apply all": bpy.ops.object.transform_apply,
    "apply scale": lambda: bpy.ops.object.transform_apply(location=False, rotation=False),
    "apply rotation": lambda: bpy.ops.object.transform_apply(location=False, scale=False),
    "unparent": lambda: bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM"),
    "reparent": parent_to_another,
}


@pytest.mark.parametrize("frame", [1, 10])
@pytest.mark.parametrize("edit", UNSEEN_EDITS)
@pytest.mark.parametrize("add_body", [add_brick, add_door])
def test_an_edit_that_moves_no_geometry_leaves_the_motion_and_the_start(scene, add_body, edit, frame):
    body = add_body(parent=add("Holder", location=(5, 0, 0), rotation_euler=(0, 0.5, 1), scale=(2, 2, 2)))
    bake()
    played = path_of(body)
    scene.frame_set(frame)
    select(body)
    UNSEEN_EDITS[edit]()
    np.testing.assert_allclose(path_of(body), played, atol=5e-3)
    bpy.ops.rbsim.clear_bake()
    np.testing.assert_allclose(corners_at(body, 25), played[0], atol=1e-4)


@pytest.mark.parametrize("parts", [{}, {"location": False, "rotation": False}])
def test_applying_the_transforms_of_a_whole_mechanism_leaves_its_motion(scene, parts):
    brick = add_tumbler(location=(1, 2, 3), rotation_euler=(0.4, 0.2, 1), scale=(2, 2, 2))
    door = add_door(parent=brick)
    door.rbsim.anchor, door.rotation_euler = (0.1, 0.2, 0), (0, 0, 0)
    bake()
    played = [path_of(brick), path_of(door)]
    scene.frame_set(10)
    select(brick, door)
    bpy.ops.object.transform_apply(**parts)
    np.testing.assert_allclose([path_of(brick), path_of(door)], played, atol=1e-2)
    bake()
    np.testing.assert_allclose(corners_at(door, 1), played[1][0], atol=1e-4)


def test_the_origin_can_be_set_after_the_mesh_was_edited(scene):
    body = add_brick()
    bake()
    body.data.vertices[0].co.x -= 0.5
    body.data.update()
    bpy.context.view_layer.update()
    start = corners_at(body, 1)
    scene.frame_set(12)
    select(body)
    set_origin()
    bake()
    np.testing.assert_allclose(corners_at(body, 1), start, atol=1e-5)


def test_applying_the_transform_of_an_empty_leaves_its_parts_where_they_were(scene):
    body = make_body(add("Body", location=(1, 2, 3), rotation_euler=(1, 0, 1)), angular_velocity=(1, 2, 3))
    part = add_box(parent=body, location=(0.3, 0, 0))
    bake()
    played = path_of(part)
    scene.frame_set(10)
    select(body)
    bpy.ops.object.transform_apply()
    np.testing.assert_allclose(path_of(part), played, atol=5e-3)


@pytest.mark.parametrize("frame", [1, 10])
@pytest.mark.parametrize("then", ["bake", "scrub", "play", "update", "reopen", "clear"])
def test_a_move_by_hand_moves_the_whole_motion(scene, tmp_path, frame, then):
    body = add_brick()
    bake()
    expected = np.add(path_of(body), (2, 0, 0))
    scene.frame_set(frame)
    body.location.x += 2
    assert scene.rbsim.is_outdated
    if then == "clear":
        bpy.ops.rbsim.clear_bake()
        assert (*body.location, *body.delta_location) == pytest.approx((3, 2, 3, 0, 0, 0))
    elif then != "bake":
        if then in ("play", "update"):
            scene.frame_current += then == "play"
            body.update_tag(refresh={"TIME"})
            bpy.context.view_layer.update()
        scene = reopen(tmp_path / "moved.blend") if then == "reopen" else scene
        body = bpy.data.objects["Tumbler"]
        np.testing.assert_allclose(path_of(body), expected, atol=1e-5)
        assert scene.rbsim.is_outdated
    bake()
    np.testing.assert_allclose(path_of(body), expected, atol=1e-5)


def test_a_moved_copy_of_a_thrown_body_is_thrown_from_its_own_place(scene):
    ball = make_body(add_box("Ball"), use_animation=True, handover_frame=10, collides=False)
    key(ball, "location", f1=(0, 0, 0), f13=(3, 0, 0))
    bake()
    played = path_of(ball)
    select(ball)
    bpy.ops.object.duplicate()
    twin = bpy.context.object
    twin.location.y += 2
    bake()
    np.testing.assert_allclose(path_of(ball), played, atol=1e-5)
    np.testing.assert_allclose(path_of(twin), np.add(played, (0, 2, 0)), atol=1e-4)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_a_pose_that_is_keyed_while_baked_joins_the_users_keys(scene, mode):
    ball = make_body(add_box("Ball", rotation_mode=mode), use_animation=True, handover_frame=20)
    ball.delta_location.z = 1
    key(ball, "location", f5=(0, 0, 2), f30=(2, 0, 2))
    bake()
    start = world_at(ball, 1)
    scene.frame_set(3)
    ball.location.y, ball.rotation_quaternion = 1, Quaternion((1, 2, 3), 0.8)
    for path in ("location", "rotation_quaternion", "scale"):
        ball.keyframe_insert(path)
    keyed = world_at(ball, 3)
    assert scene.rbsim.is_outdated
    for operator in (bake, bake, bpy.ops.rbsim.clear_bake):
        operator()
        np.testing.assert_allclose([world_at(ball, 1), world_at(ball, 3)], [start, keyed], atol=1e-3)
    assert ball.rotation_mode == mode
    assert world_at(ball, 30)[:3, 3] == pytest.approx((2, 0, 3))


def test_dragging_a_key_that_was_just_set_is_no_move(scene):
    body = add_brick()
    bake()
    start = world_at(body, 1)
    scene.frame_set(10)
    body.location.x = 7
    bpy.context.view_layer.update()
    body.keyframe_insert("location")
    bpy.context.view_layer.update()
    next(point for point in curves.curves_of(body)[0].keyframe_points if point.co.x == 10).co.y = 8
    bpy.context.view_layer.update()
    assert (world_at(body, 10)[0, 3], world_at(body, 1).tolist()) == (8, start.tolist())


def test_a_key_that_is_set_for_another_frame_is_no_move(scene):
    body = add_brick()
    bake()
    start = world_at(body, 1)
    key(body, "location", f20=(9, 9, 9))
    scene.frame_set(2)
    bake()
    np.testing.assert_allclose(world_at(body, 1), start, atol=1e-6)
    bpy.ops.rbsim.clear_bake()
    assert world_at(body, 20)[:3, 3] == pytest.approx((9, 9, 9))


def test_a_scale_that_is_keyed_while_baked_joins_the_keys_that_were_set_aside(scene):
    body = add_tumbler()
    key(body, "scale", f1=(1, 1, 1), f25=(1, 1, 1))
    bake()
    key(body, "scale", f1=(2, 2, 2))
    bpy.ops.rbsim.clear_bake()
    assert [world_at(body, frame)[0, 0] for frame in (1, 25)] == [2, 1]


@pytest.mark.parametrize("is_keyed", [False, True])
def test_a_bone_that_is_posed_while_baked_starts_there(scene, is_keyed):
    bone = make_body(add_armature([("a", None, (0, 0, 0), (1, 0, 0))]).pose.bones[0], joint="SPHERICAL")
    bake()
    scene.frame_set(1)
    bone.rotation_quaternion = Quaternion((1, 0, 1), 0.5)
    if is_keyed:
        bone.keyframe_insert("rotation_quaternion")
    bpy.context.view_layer.update()
    posed = np.array(bone.matrix)
    bake()
    np.testing.assert_allclose(bone_at(bone, 1), posed, atol=1e-5)


def test_a_prop_whose_keys_are_deleted_stays_where_it_lies(scene):
    prop, _ = add_brick(), add_tumbler("Other")
    bake()
    rest = world_at(prop, 25)
    prop.animation_data_clear()
    bake()
    np.testing.assert_allclose(world_at(prop, 1), rest, atol=1e-5)


def test_a_body_that_shows_an_old_frame_while_disabled_was_not_moved(scene):
    body = add_brick()
    bake()
    start = world_at(body, 1)
    scene.frame_set(12)
    body.hide_viewport = True
    scene.frame_set(20)
    assert not scene.rbsim.is_outdated
    bake()
    body.hide_viewport = False
    np.testing.assert_allclose(world_at(body, 1), start, atol=1e-6)


def test_exporting_is_no_edit(scene, tmp_path):
    bodies = [add_brick(), add_door()]
    make_body(add_armature([("a", None, (0, 0, 0), (1, 0, 0))]).pose.bones[0], joint="SPHERICAL")
    bake()
    scene.frame_set(7)
    before = [snapshot(body) for body in bodies]
    for name in ("io_scene_gltf2", "io_scene_fbx"):
        bpy.ops.preferences.addon_enable(module=name)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "out.glb"))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "out.fbx"))
    scene.frame_set(7)
    assert [snapshot(body)["curves"] for body in bodies] == [each["curves"] for each in before]
    assert not scene.rbsim.is_outdated
    assert all(
        curves.action_of(body).name == each["action"] for body, each in zip(bodies, before, strict=True)
    )

"""Check Scene, the out-of-date notice, slow motion and thinned keys."""

import contextlib

import bpy
import numpy as np
import pytest
from armatures import add_humanoid
from checkout import module
from scenery import CUBE, add, add_box, add_mesh, add_tumbler, bake, curves, key, make_body, world_at

from rbsim.rotations import Rotation

freshness = module("rbsim_addon.baking.freshness")


def problems():
    return bpy.context.window_manager.rbsim.problems


def test_check_scene_lists_every_fault_selects_its_object_and_mends_it():
    add_tumbler("Held").constraints.new("LIMIT_LOCATION")
    add_tumbler("Driven").driver_add("location", 0)
    add_tumbler("Flat", scale=(1, 0, 1))
    add_tumbler("Loose").rbsim.springs.add().use_other = True
    make_body(add_box("Door"), joint="REVOLUTE", lower_limit=0.5)
    make_body(add_mesh("Bob's sheet", CUBE[:3], [[0, 1, 2]]), collides=False)
    bpy.ops.rbsim.check_scene()
    assert [problem.owner for problem in problems()] == ["Door", "Driven", "Flat", "Held", "Loose"]
    bpy.ops.rbsim.select_problem(index=3)
    assert [obj.name for obj in bpy.context.selected_objects] == [bpy.context.object.name] == ["Held"]
    for _ in range(5):
        bpy.ops.rbsim.fix_problem(index=0)
    assert {(problem.owner, problem.is_error) for problem in problems()} == {("Bob's sheet", False)}
    bake()
    with pytest.raises(RuntimeError, match="not in the list"):
        bpy.ops.rbsim.fix_problem(index=7)


def test_check_scene_finds_bones_and_faults_that_have_no_fix():
    doll = add_humanoid()
    bpy.ops.rbsim.make_ragdoll()
    doll.pose.bones["head"].rotation_quaternion = (1, 1, 0, 0)
    bpy.ops.rbsim.check_scene()
    assert [(problem.owner, problem.fix) for problem in problems()] == [("Doll: head", "")]
    bpy.ops.rbsim.select_problem(index=0)
    assert doll.data.bones.active.name == "head"


def test_the_result_says_which_part_of_the_angular_momentum_is_kept(scene):
    add_tumbler()
    bake()
    assert scene.rbsim.result.angular_momentum_scope == ""
    bpy.data.objects["Tumbler"].rbsim.joint = "SPHERICAL"
    bake()
    assert scene.rbsim.result.angular_momentum_scope == "about the vertical"


def busy_scene():
    hook, box = add("Hook"), add_tumbler()
    key(hook, "location", f1=(0, 0, 1), f20=(1, 0, 1))
    box.rbsim.springs.add().other = hook
    motor = make_body(add_box("Arm"), joint="REVOLUTE", collides=False).rbsim.motor
    motor.enabled, motor.mode = True, "POSITION"
    for frame, motor.angle in ((1, 0), (9, 1)):
        motor.keyframe_insert("angle", frame=frame)
    add_humanoid(location=(5, 0, 0))
    bpy.ops.rbsim.make_ragdoll()
    key(bpy.context.object.pose.bones["head"], "rotation_quaternion", f1=(1, 0, 0, 0), f9=(1, 0.1, 0, 0))
    bake()
    return bpy.data.objects


def test_a_bake_stays_current_through_playing_saving_and_other_edits(scene, tmp_path):
    objects = busy_scene()
    scene.frame_set(14)
    add_box("Scenery").location.x, objects["Arm"].color = 3, (1, 0, 0, 1)
    objects["Arm"].rbsim.friction = objects["Arm"].rbsim.friction
    assert not freshness.is_outdated(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert not freshness.is_outdated(bpy.context.scene)


def test_each_kind_of_change_puts_the_bake_out_of_date(scene):
    objects = busy_scene()
    box = objects["Tumbler"]
    for owner, name, value in (
        (box.rbsim, "restitution", 0.3),
        (box.rbsim.springs[0], "stiffness", 3),
        (box.data.vertices[0].co, "x", 1),
        (box.scale, "x", 2),
        (curves.curves_of(objects["Hook"])[0].keyframe_points[1].co, "y", 2),
        (objects["Doll"].pose.bones["head"].rbsim, "cone", 1),
        (objects["Doll"].location, "z", 1),
        (scene, "frame_end", 30),
        (scene.gravity, "z", -1),
        (scene.rbsim, "slow_motion", 2),
    ):
        before = getattr(owner, name)
        setattr(owner, name, value)
        assert freshness.is_outdated(scene), name
        setattr(owner, name, before)
        assert not freshness.is_outdated(scene), name
    bpy.data.objects.remove(objects["Arm"])
    assert freshness.is_outdated(scene)


def add_node_shape():
    """A body that is a cube in a group within a group. Returns its modifier and the cube's node."""
    inner, outer = (bpy.data.node_groups.new(name, "GeometryNodeTree") for name in ("Inner", "Outer"))
    cube, group = inner.nodes.new("GeometryNodeMeshCube"), outer.nodes.new("GeometryNodeGroup")
    for tree, source in ((inner, cube), (outer, group)):
        tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        group.node_tree = inner
        tree.links.new(source.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    outer.interface.new_socket("Size", socket_type="NodeSocketFloat")
    modifier = make_body(add_box("Nodes", location=(0, 9, 0))).modifiers.new("Nodes", "NODES")
    modifier.node_group = outer
    return modifier, cube


def test_shapes_that_are_not_plain_meshes_put_the_bake_out_of_date(scene, tmp_path):
    scene.frame_end, data = 5, {}
    for place, (name, adder) in enumerate(
        {
            "curve": bpy.ops.curve.primitive_bezier_circle_add,
            "surface": bpy.ops.surface.primitive_nurbs_surface_sphere_add,
            "text": bpy.ops.object.text_add,
            "blob": bpy.ops.object.metaball_add,
        }.items()
    ):
        adder(location=(5 * place, 5, 0))
        data[name] = make_body(bpy.context.object, collides=False).data
    data["curve"].bevel_depth = data["text"].extrude = 0.1
    box = make_body(add_box())
    _, keyed, still = (box.shape_key_add() for _ in range(3))
    for frame, keyed.value in ((1, 0), (5, 1)):
        keyed.keyframe_insert("value", frame=frame)
    modifier, cube = add_node_shape()
    bake()
    scene.frame_set(3)
    cube.location.x = 99
    for owner, name, value in (
        (data["curve"], "bevel_depth", 0.2),
        (data["curve"].splines[0].bezier_points[0], "radius", 3),
        (data["surface"].splines[0].points[0].co, "x", 3),
        (data["text"], "body", "Other"),
        (data["blob"].elements[0], "radius", 3),
        (still, "value", 0.5),
        (keyed.data[0].co, "x", 3),
        (cube.inputs["Vertices X"], "default_value", 5),
        (cube.id_data.links[0], "is_muted", True),
    ):
        assert not freshness.is_outdated(scene), name
        before = getattr(owner, name)
        setattr(owner, name, value)
        assert freshness.is_outdated(scene), name
        setattr(owner, name, before)
    if hasattr(modifier, "properties"):
        modifier.properties.inputs.Socket_1.value = 2
    else:
        modifier["Socket_1"] = 2.0
    assert freshness.is_outdated(scene)
    bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert not freshness.is_outdated(bpy.context.scene)


def test_every_kind_of_node_and_socket_can_be_read(scene):
    modifier, _ = add_node_shape()
    tree = modifier.node_group
    # Such a tree may give no faces at all.
    modifier.id_data.rbsim.joint = "FIXED"
    for kind in dir(bpy.types):
        # Blender refuses those that belong in other trees.
        with contextlib.suppress(RuntimeError, TypeError):
            if "NodeSocket" in kind:
                tree.interface.new_socket(kind, socket_type=kind)
            elif "Node" in kind:
                tree.nodes.new(kind)
    make_body(add_box("No Tree")).modifiers.new("Nodes", "NODES")
    bpy.ops.curve.primitive_bezier_circle_add()
    mixed = make_body(bpy.context.object, collides=False, mass=1, inertia=(1, 1, 1))
    mixed.data.splines.new("NURBS").points.add(3)
    mixed.shape_key_add()
    bake()
    scene.frame_set(9)
    assert len(tree.nodes) > 200 and not freshness.is_outdated(scene)


def test_the_panel_learns_of_a_change_from_a_timer(scene, monkeypatch):
    monkeypatch.setattr(freshness, "PAUSE", 0)
    box, session = add_tumbler(), bpy.context.window_manager.rbsim
    bake()
    for expected in (False, True):
        assert not session.bake_is_outdated
        assert bpy.app.timers.is_registered(freshness._work)
        while freshness._work() is not None:
            pass
        assert session.bake_is_outdated == expected
        box.scale.x = 2
        bpy.context.view_layer.update()


def test_slow_motion_stretches_a_fall_and_keeps_keys_on_their_frames(scene):
    box, cart = (
        make_body(add_box(), collides=False),
        make_body(add_box("Cart"), use_animation=True, handover_frame=5),
    )
    key(cart, "location", f1=(0, 0, 0), f5=(1, 0, 0))
    scene.rbsim.slow_motion = 4
    bake()
    assert world_at(box, 25)[2, 3] == pytest.approx(-9.81 * 0.25**2 / 2, abs=1e-6)
    assert world_at(cart, 5)[:3, 3] == pytest.approx((1, 0, 0), abs=1e-4)


@pytest.mark.parametrize("has_floor", [False, True])
def test_thinned_keys_are_few_and_stay_within_the_stated_errors(scene, has_floor):
    box, scene.frame_end = add_tumbler(), 60
    box.rbsim.collides = True
    if has_floor:
        make_body(add_box("Floor", (9, 9, 1), location=(0, 0, -1)), joint="FIXED")
    poses, counts = [], []
    scene.rbsim.thinning_distance, scene.rbsim.thinning_angle = 0.002, 0.01
    for scene.rbsim.use_thinning in (False, True):
        bake()
        poses.append(np.array([world_at(box, frame) for frame in np.arange(1, 60, 0.25)]))
        counts.append(sum(len(curve.keyframe_points) for curve in curves.curves_of(box)))
    exact, thin = (Rotation.from_matrix(found[:, :3, :3]) for found in poses)
    assert np.linalg.norm((exact.inverse() @ thin).as_rotation_vector(), axis=1).max() < 0.01
    assert np.linalg.norm((poses[0] - poses[1])[:, :3, 3], axis=1).max() < 0.002
    assert counts[1] < counts[0] / 2


def test_a_bake_from_a_frame_at_which_a_target_poses_a_joint_is_current(scene):
    motor = make_body(add_box("Arm"), joint="REVOLUTE").rbsim.motor
    motor.enabled, motor.mode, motor.use_pose = True, "POSITION", True
    for frame, motor.angle in ((1, 0.2), (9, 1)):
        motor.keyframe_insert("angle", frame=frame)
    scene.frame_set(7)
    bake()
    for frame in (7, 1, 20):
        scene.frame_set(frame)
        assert not freshness.is_outdated(scene)

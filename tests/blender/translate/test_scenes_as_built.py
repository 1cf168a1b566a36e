"""A scene is read as it renders, however it is hidden, instanced, keyed, timed or scaled."""

import math

import bpy
import numpy as np
import pytest
from scenery import (
    add,
    add_box,
    add_collection,
    add_tumbler,
    bake,
    curves,
    key,
    make_body,
    mass_of,
    read_spec,
    reopen,
    select,
    warnings_shown,
    world_at,
)

import rbsim

FALLEN = 0.5 - 9.81 / 2


def add_floor(name="Floor"):
    return make_body(add_box(name, (4, 4, 0.2)), joint="FIXED")


def height_of_a_drop(location=(0, 0, 0.5)):
    cube = make_body(add_box("Cube", location=location))
    bake()
    return world_at(cube, 25)[2, 3]


def add_instance(name, collection, **attributes):
    return add(name, instance_type="COLLECTION", instance_collection=collection, **attributes)


def layer_of(obj):
    return bpy.context.view_layer.layer_collection.children[obj.users_collection[0].name]


def hide_by_keys(obj):
    obj.hide_viewport = True
    obj.keyframe_insert("hide_viewport")


def leave_to_another_layer(obj):
    bpy.context.scene.view_layers.new("Other")
    layer_of(obj).exclude = True


HIDING = {
    "hidden": lambda obj: obj.hide_set(True),
    "disabled": lambda obj: setattr(obj, "hide_viewport", True),
    "not rendered": lambda obj: setattr(obj, "hide_render", True),
    "keyed": hide_by_keys,
    "collection hidden": lambda obj: setattr(layer_of(obj), "hide_viewport", True),
    "collection disabled": lambda obj: setattr(obj.users_collection[0], "hide_viewport", True),
    "another view layer": leave_to_another_layer,
}


@pytest.mark.parametrize("hide", HIDING)
def test_hiding_changes_nothing_and_stays_as_it_was(scene, hide):
    slab = add_box("Slab", (1, 1, 0.2))
    slab.modifiers.new("Array", "ARRAY").count = 3
    floor = make_body(add_instance("Floor", add_collection("Asset", slab)), joint="FIXED")
    cube, lead = make_body(add_box("Cube", location=(2, 0, 0))), add("Lead", location=(0, 0, 0.5))
    key(cube, "location", f1=(2, 0, 0), f25=(9, 0, 0))
    cube.parent = hand = add("Hand")
    hand.constraints.new("COPY_LOCATION").target = lead
    objects = (floor, cube, lead, hand)
    add_collection("Hidden", *objects, into=scene.collection)
    scene.frame_set(25)
    for obj in objects[:1] if hide == "another view layer" else objects:
        HIDING[hide](obj)
    shown = [(obj.visible_get(), obj.hide_viewport, obj.users_collection) for obj in objects]
    bake()
    assert [(obj.visible_get(), obj.hide_viewport, obj.users_collection) for obj in objects] == shown
    assert not scene.rbsim.is_outdated and not warnings_shown()
    keyed = {curve.array_index: curve for curve in curves.curves_of(cube) if curve.data_path == "location"}
    assert [keyed[axis].evaluate(25) for axis in (0, 2)] == pytest.approx((2, 0.15 - 0.5), abs=1e-3)


def test_modifiers_count_as_they_render():
    box = make_body(add_box(size=(1, 1, 1)))
    hidden, draft = (box.modifiers.new(name, "ARRAY") for name in ("Hidden", "Draft"))
    hidden.show_viewport, hidden.relative_offset_displace.x, draft.show_render, draft.count = (
        False,
        2,
        False,
        3,
    )
    assert mass_of(box).mass == pytest.approx(2000)
    assert (hidden.show_viewport, draft.show_viewport) == (False, True)


def test_what_is_in_no_view_layer_is_not_there_and_is_left_alone(scene):
    floor, old = add_floor(), add_tumbler("Old", location=(9, 0, 0))
    bake()
    kept = curves.action_of(old)
    add_collection("Unused", floor, old, into=scene.collection)
    layer_of(floor).exclude = True
    assert scene.rbsim.is_outdated
    assert height_of_a_drop() == pytest.approx(FALLEN, abs=1e-3)
    assert curves.action_of(old) == kept and not scene.rbsim.is_outdated
    bpy.data.objects["Cube"].rbsim.springs.add().other = floor
    with pytest.raises(RuntimeError, match="'Cube' has a spring to 'Floor', which is excluded"):
        bake()


def test_fixed_bodies_collide_wherever_their_collection_is_instanced(scene):
    asset = add_collection("Set", add_floor())
    asset.instance_offset = (0, 0, 1)
    street = add_collection("Street", add_instance("Inner", asset, location=(10, 0, 0), scale=(2, 2, 2)))
    add_instance("Near", asset, location=(0, 0, 1))
    far = add_instance("Far", street, location=(0, 0, 1), rotation_euler=(0, 0, math.pi / 2))
    other = make_body(add_box("Other", location=(0, 13, 0)))
    assert height_of_a_drop() == pytest.approx(0.15, abs=1e-3)
    assert world_at(other, 25)[2, 3] == pytest.approx(-1 + 0.2 + 0.05, abs=1e-3)
    assert not (warnings_shown() or scene.rbsim.is_outdated)
    key(far, "location", f1=(0, 0, 1), f20=(0, 0, 2))
    assert scene.rbsim.is_outdated
    scene.frame_end = 50
    bake()
    assert world_at(other, 50)[2, 3] == pytest.approx(0.25, abs=1e-3)


def test_fixed_bodies_of_a_background_scene_collide(scene):
    scene.background_set = bpy.data.scenes.new("Set")
    add_collection("Props", add_floor(), into=scene.background_set.collection)
    assert height_of_a_drop() == pytest.approx(0.15, abs=1e-3)


@pytest.mark.parametrize("look", ["wire", "unrendered", "in a collection"])
def test_a_cutter_is_no_part_of_the_body_that_it_cuts(scene, look):
    table = add_floor()
    cutter = add_box("Cutter", (0.6, 0.6, 0.6), parent=table)
    hole = table.modifiers.new("Hole", "BOOLEAN")
    if look == "in a collection":
        hole.operand_type, hole.collection = (
            "COLLECTION",
            add_collection("Cutters", cutter, into=scene.collection),
        )
        hole.collection.hide_render = True
    else:
        hole.object, cutter.hide_render = cutter, look == "unrendered"
        cutter.display_type = "WIRE" if look == "wire" else "TEXTURED"
    assert height_of_a_drop() == pytest.approx(FALLEN, abs=1e-3)
    assert not warnings_shown()


def test_a_peg_that_renders_fills_the_hole_that_it_cuts():
    table = add_floor()
    table.modifiers.new("Hole", "BOOLEAN").object = add_box("Peg", (0.6, 0.6, 0.6), parent=table)
    assert height_of_a_drop() == pytest.approx(0.35, abs=1e-3)


def test_a_keyed_rotation_mode_is_set_aside_and_comes_back():
    cube = make_body(add_box(rotation_mode="ZYX"), angular_velocity=(0, 0, 1), use_gravity=False)
    cube.keyframe_insert("rotation_mode", frame=1)
    for _ in range(2):
        bake()
        assert np.arctan2(*world_at(cube, 25)[[1, 0], 0]) == pytest.approx(1, abs=1e-4)
    bpy.ops.rbsim.clear_bake()
    assert (cube.rotation_mode, [curve.data_path for curve in curves.curves_of(cube)]) == (
        "ZYX",
        ["rotation_mode"],
    )


@pytest.mark.parametrize("new", [50, 200, 130])
def test_time_stretching_stretches_the_run_with_all_other_animation(scene, new):
    scene.render.frame_map_new, scene.frame_start, lead, hand = new, 3, add("Lead"), add("Hand")
    key(lead, "location", f1=(0, 0, 0), f60=(5, 0, 0))
    hand.constraints.new("COPY_LOCATION").target = lead
    ball = make_body(add_box("Ball", parent=hand), use_gravity=False, collides=False)
    falling = make_body(add_box(location=(0, 5, 0)))
    start = world_at(ball, 3)
    bake()
    for frame in (3, 11, 25):
        np.testing.assert_allclose(world_at(ball, frame), start, atol=1e-3)
        seconds = (frame - 3) * 100 / new / 24
        assert world_at(falling, frame)[2, 3] == pytest.approx(-9.81 / 2 * seconds**2, abs=1e-4)
    assert not scene.rbsim.is_outdated


def test_a_free_body_starts_in_the_worlds_axes_under_an_animated_object():
    hand = add("Hand", rotation_euler=(0, 0, 1))
    key(hand, "location", f0=(0, 0, 0), f30=(0, 0, 9))
    ball = make_body(add_box(parent=hand), use_gravity=False, velocity=(2, 0, 0))
    start = world_at(ball, 1)[:3, 3]
    bake()
    np.testing.assert_allclose(world_at(ball, 25)[:3, 3], np.add(start, (2, 0, 0)), atol=1e-3)


def import_lift(tmp_path):
    """A carriage on a vertical rail, with a pendulum whose mass lies off its hinge."""
    spec = rbsim.Spec(name="lift")
    spec.add_body("base", joint=rbsim.Fixed(), shapes=[rbsim.Box((0.1, 0.1, 0.1))])
    rail = rbsim.Prismatic((0, 0, 1), limits=(-0.3, 0.1))
    spec.add_body("carriage", "base", position=(0.5, 0, 0), joint=rail, shapes=[rbsim.Sphere(0.05)], mass=2)
    bob = rbsim.Sphere(0.05, position=(0.2, 0, -0.1))
    spec.add_body("bob", "base", position=(0, 1, 0), joint=rbsim.Revolute((0, 1, 0)), shapes=[bob], mass=1)
    rbsim.save_urdf(spec, tmp_path / "lift.urdf")
    bpy.ops.rbsim.import_urdf(filepath=str(tmp_path / "lift.urdf"))
    return [bpy.data.objects[name] for name in spec.bodies]


@pytest.mark.parametrize("applied", ["none", "root", "all"])
def test_a_scaled_robot_moves_as_one_that_was_built_that_large(scene, tmp_path, applied):
    base, carriage, bob = import_lift(tmp_path)
    bake()
    swing = world_at(bob, 11)[:3, :3]
    bpy.ops.rbsim.clear_bake()
    base.scale = (4, 4, 4)
    if applied != "none":
        select(*([base] if applied == "root" else scene.objects))
        bpy.ops.object.transform_apply(location=False, rotation=False)
    bake()
    assert world_at(carriage, 25)[:3, 3] == pytest.approx((2, 0, -1.2), abs=1e-4)
    # Four times the length takes twice the time.
    turn = world_at(bob, 21)[:3, :3]
    np.testing.assert_allclose(turn / np.linalg.norm(turn[0]), swing, atol=1e-4)
    bpy.ops.rbsim.clear_bake()
    carriage.rbsim.joint_value = 0.05
    assert world_at(carriage, 1)[2, 3] == pytest.approx(0.2, abs=1e-5)


@pytest.mark.parametrize("root", ["mesh", "empty"])
def test_travel_follows_the_scale_of_a_mechanism_but_not_that_of_one_mesh(scene, tmp_path, root):
    frame = make_body(add_box("Frame"), joint="FIXED") if root == "mesh" else add("Frame")
    slider = make_body(
        add_box("Slider", parent=frame, location=(1, 0, 0)), joint="PRISMATIC", lower_limit=-0.5
    )
    slider.scale = (2, 2, 2)
    assert read_spec().bodies["Slider"].joint.limits[0] == -0.5
    slider.scale = (1, 1, 1)
    frame.scale = (3, 3, 3)
    reopen(tmp_path / "scaled.blend")
    assert read_spec().bodies["Slider"].joint.limits[0] == -1.5
    select(*bpy.context.scene.objects)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    assert read_spec().bodies["Slider"].joint.limits[0] == -1.5


def test_two_copies_of_a_robot_bake_and_their_joints_have_names_of_their_own(scene, tmp_path):
    for scene.cursor.location.y in (0, 5):
        import_lift(tmp_path)
    names = read_spec().compile().dof_names
    assert len(set(names)) == len(names) == 4
    bake()
    assert world_at(bpy.data.objects["carriage.001"], 25)[:3, 3] == pytest.approx((0.5, 5, -0.3), abs=1e-4)


def key_the_viewport_switch(floor):
    modifier = floor.modifiers.new("Array", "ARRAY")
    modifier.relative_offset_displace, modifier.show_viewport = (0, 0, 1), False
    modifier.keyframe_insert("show_viewport")


def switch_by_nodes(floor):
    tree = floor.modifiers.new("Nodes", "NODES").node_group = bpy.data.node_groups.new(
        "Tree", "GeometryNodeTree"
    )
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = (
        "NodeGroupInput",
        "GeometryNodeTransform",
        "GeometryNodeIsViewport",
        "GeometryNodeSwitch",
        "NodeGroupOutput",
    )
    given, raised, is_viewport, switch, output = map(tree.nodes.new, kinds)
    switch.input_type, raised.inputs["Translation"].default_value = "GEOMETRY", (0, 0, 0.2)
    for node, socket in (
        (given, raised.inputs[0]),
        (switch, output.inputs[0]),
        *zip((is_viewport, raised, given), switch.inputs, strict=True),
    ):
        tree.links.new(node.outputs[0], socket)


def hide_an_operands_modifier(floor):
    other = floor.modifiers.new("Join", "BOOLEAN")
    other.operation, other.object = "UNION", add_box("Other", (1, 1, 0.2), hide_render=True)
    key_the_viewport_switch(other.object)


def corners_shown():
    floor = bpy.data.objects["Floor"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return [vertex.co[:] for vertex in floor.data.vertices]


@pytest.mark.parametrize("thicken", [key_the_viewport_switch, switch_by_nodes, hide_an_operands_modifier])
def test_what_only_the_render_has_counts(thicken):
    thicken(add_floor())
    shown = corners_shown()
    assert height_of_a_drop() == pytest.approx(0.35, abs=1e-3)
    assert corners_shown() == shown and not (warnings_shown() or bpy.context.scene.rbsim.is_outdated)


def test_simplify_counts_as_it_renders(scene):
    box = make_body(add_box(size=(1, 1, 1)))
    box.modifiers.new("Smooth", "SUBSURF")
    smooth = mass_of(box).mass
    scene.render.use_simplify, scene.render.simplify_subdivision = True, 0
    assert mass_of(box).mass == smooth < 500
    bake()
    scene.render.simplify_subdivision_render = 0
    assert scene.rbsim.is_outdated and mass_of(box).mass == pytest.approx(1000)


def test_a_muted_group_of_curves_counts_as_blender_plays_it(scene):
    hand = add("Hand")
    key(hand, "location", f1=(0, 0, 0), f25=(3, 0, 0))
    curves.curves_of(hand)[0].group.mute = True
    scene.frame_set(1)
    ball = make_body(add_box(parent=hand), use_gravity=False)
    start = world_at(ball, 1)
    bake()
    np.testing.assert_allclose(world_at(ball, 25), start, atol=1e-3)

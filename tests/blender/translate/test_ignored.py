"""Whatever would act on a body in Blender and does not in rbsim is named, by Check Scene and by Bake."""

import bpy
import pytest
from armatures import add_armature
from scenery import (
    add,
    add_box,
    add_collection,
    add_tumbler,
    bake,
    key,
    make_body,
    select,
    warnings_shown,
    world_at,
)


def add_floor(joint="FIXED"):
    return make_body(add_box("Floor", location=(0, 0, -9)), joint=joint)


def key_number(owner, name):
    for frame, value in ((1, 0), (9, 1)):
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def field():
    bpy.ops.object.effector_add(type="TEXTURE")


def driven_slow_motion():
    bpy.context.scene.driver_add("rbsim.slow_motion").driver.expression = "2"


def shape_key():
    floor = add_floor("FREE")
    key_number([floor.shape_key_add() for _ in range(2)][1], "value")


def wave():
    make_body(add_floor(), collision="HULL").modifiers.new("Wave", "WAVE")


def skin():
    armature = add_armature([("a", None, (0, 0, 0), (0, 0, 1))])
    key(armature.pose.bones[0], "location", f1=(0, 0, 0), f9=(1, 0, 0))
    add_floor("FREE").modifiers.new("Skin", "ARMATURE").object = armature


def moving_cutter():
    cutter = add_box("Cutter")
    key(cutter, "location", f1=(0, 0, 0), f9=(0, 0, -9))
    add_floor().modifiers.new("Hole", "BOOLEAN").object = cutter


def keyed_part():
    key(add_box("Lid", parent=add_floor("FREE")), "rotation_euler", f1=(0, 0, 0), f9=(1, 0, 0))


def keyed_scale():
    key(add_floor("FREE"), "scale", f1=(1, 1, 1), f9=(2, 2, 2))


def blenders_own_body():
    select(add_box("Ground"))
    bpy.ops.rigidbody.object_add(type="PASSIVE")


def cloth_collider():
    add_box("Ground").modifiers.new("Collision", "COLLISION")


def moving_instance():
    asset = add_collection("Asset", make_body(add_box("Ball")))
    add("Copy", instance_type="COLLECTION", instance_collection=asset)


def keyed_inside_an_instance():
    key(lid := add_box("Lid"), "location", f1=(0, 0, -9), f9=(1, 0, -9))
    make_body(
        add("Set", instance_type="COLLECTION", instance_collection=add_collection("Set", lid)), joint="FIXED"
    )


def driven_by_a_body():
    driver = add_floor().driver_add("location", 0).driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.type, variable.targets[0].id = "TRANSFORMS", bpy.data.objects["Tumbler"]


def vertex_instances():
    add_floor().parent = add_box("Grid", instance_type="VERTS")


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (field, "'TextureField' is a force field"),
        (driven_slow_motion, "Slow Motion has a driver"),
        (shape_key, "'Floor' changes its shape"),
        (wave, "'Floor' changes its shape"),
        (skin, "'Floor' changes its shape"),
        (moving_cutter, "'Floor' changes its shape"),
        (keyed_part, "'Lid' moves on its body"),
        (keyed_scale, "'Floor' has an animated scale"),
        (blenders_own_body, "'Ground' is only one of Blender's own"),
        (cloth_collider, "'Ground' has Blender's Collision"),
        (moving_instance, "'Ball' moves, so its copy in 'Copy' is ignored"),
        (keyed_inside_an_instance, "'Set' changes its shape"),
        (driven_by_a_body, "'Floor' follows 'Tumbler'"),
        (vertex_instances, "'Grid' shows copies of a body"),
    ],
)
def test_it_is_named(scene, build, words):
    add_tumbler()
    build()
    bpy.ops.rbsim.check_scene()
    assert [
        problem.is_error for problem in bpy.context.window_manager.rbsim.problems if words in problem.text
    ] == [False]
    bake()
    assert words in warnings_shown()
    scene.frame_set(5)
    assert not scene.rbsim.is_outdated


def test_many_of_a_kind_share_one_warning_and_keys_that_stand_still_get_none(scene):
    key(add_tumbler(), "scale", f1=(1, 1, 1), f9=(1, 1, 1))
    key(add_box("Lid", parent=add_floor()), "location", f1=(1, 0, 0))
    for _ in range(8):
        field()
    bake()
    (warning,) = scene.rbsim.result.warnings
    assert warning.text.endswith("'TextureField.004' and 3 more.")


def test_what_follows_a_simulated_body_gives_the_same_bake_each_time():
    add_tumbler()
    driven_by_a_body()
    bob = make_body(add_box("Bob", center=(0, 0, -1), parent=bpy.data.objects["Floor"]), joint="SPHERICAL")
    poses = []
    for _ in range(2):
        bake()
        poses.append(world_at(bob, 25).tolist())
    assert poses[0] == poses[1]

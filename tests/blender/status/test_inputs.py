"""`scene.rbsim.is_outdated` follows every input of a bake, and nothing else."""

import bpy
import pytest
from armatures import add_armature
from scenery import add, add_box, add_collection, add_tumbler, bake, curves, key, make_body, push_down, reopen


def setting(owner, name, value):
    return lambda: setattr(owner, name, value)


def add_floor():
    return make_body(add_box("Floor", location=(0, 0, -9)), joint="FIXED")


def add_keyed_floor():
    key(floor := add_floor(), "location", f1=(0, 0, -9), f20=(1, 0, -9))
    return floor


def normals():
    return add_floor().data.flip_normals


def easing():
    return setting(curves.curves_of(add_keyed_floor())[0].keyframe_points[0], "easing", "EASE_OUT")


def overshoot():
    return setting(curves.curves_of(add_keyed_floor())[0].keyframe_points[0], "back", 3)


def strip_reversed():
    return setting(push_down(add_keyed_floor()), "use_reverse", True)


def strip_blend():
    return setting(push_down(add_keyed_floor()), "blend_in", 5)


def vertex_weight():
    floor = add_floor()
    group = floor.vertex_groups.new()
    group.add([0], 1, "REPLACE")
    floor.modifiers.new("Displace", "DISPLACE").vertex_group = group.name
    return lambda: group.add([0], 0.5, "REPLACE")


def add_displacement(kind):
    texture = add_floor().modifiers.new("Displace", "DISPLACE").texture = bpy.data.textures.new("Bumps", kind)
    return texture


def texture():
    return setting(add_displacement("CLOUDS"), "noise_scale", 1)


def image():
    picture = add_displacement("IMAGE").image = bpy.data.images.new("Heights", 4, 4)
    picture.pack()
    return lambda: bpy.data.images["Heights"].pixels.foreach_set([0.5] * 64)


def cutter_collection():
    hole = add_floor().modifiers.new("Hole", "BOOLEAN")
    hole.operand_type, hole.collection = "COLLECTION", add_collection("Cutters", cutter := add_box("Cutter"))
    return setting(cutter.location, "x", 1)


def lattice():
    cage = add_floor().modifiers.new("Cage", "LATTICE").object = add("Cage", bpy.data.lattices.new("Cage"))
    return setting(cage.data.points[0].co_deform, "x", 3)


def crease():
    floor = add_floor()
    floor.modifiers.new("Smooth", "SUBSURF")
    floor.data.attributes.new("crease_edge", "FLOAT", "EDGE")
    return lambda: setattr(floor.data.attributes["crease_edge"].data[0], "value", 1)


def instanced_mesh():
    asset = add_collection("Asset", slab := add_box("Slab"))
    make_body(add("Floor", instance_type="COLLECTION", instance_collection=asset), joint="FIXED")
    return lambda: setattr(slab.data.vertices[0].co, "x", 2)


def instanced_body():
    instance = add("Set", instance_type="COLLECTION", instance_collection=add_collection("Set", add_floor()))
    return setting(instance.location, "x", 2)


def driving_property():
    scene = bpy.context.scene
    scene["height"] = -9.0
    driver = add_floor().driver_add("location", 2).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene, '["height"]'
    return lambda: scene.__setitem__("height", -8.0)


def constraint_bone():
    armature = add_armature([("a", None, (0, 0, 0), (0, 0, 1)), ("b", None, (1, 0, 0), (1, 0, 1))])
    constraint = add_floor().constraints.new("COPY_LOCATION")
    constraint.target, constraint.subtarget = armature, "a"
    return setting(constraint, "subtarget", "b")


def time_stretching():
    return setting(bpy.context.scene.render, "frame_map_new", 50)


def keys_deleted():
    return bpy.data.objects["Tumbler"].animation_data_clear


def keys_muted():
    return lambda: setattr(curves.curves_of(bpy.data.objects["Tumbler"])[0], "mute", True)


def delta():
    return setting(bpy.data.objects["Tumbler"].delta_location, "x", 1)


INPUTS = [
    normals,
    easing,
    overshoot,
    strip_reversed,
    strip_blend,
    vertex_weight,
    texture,
    image,
    cutter_collection,
]
INPUTS += [
    lattice,
    crease,
    instanced_mesh,
    instanced_body,
    driving_property,
    constraint_bone,
    time_stretching,
]
INPUTS += [keys_deleted, keys_muted, delta]


@pytest.mark.parametrize("prepare", INPUTS)
def test_a_change_of_any_input_is_noticed(scene, prepare):
    add_tumbler()
    change = prepare()
    bake()
    scene.frame_set(8)
    assert not scene.rbsim.is_outdated
    change()
    assert scene.rbsim.is_outdated
    bpy.ops.rbsim.check_scene()
    assert scene.rbsim.is_outdated
    bake()
    assert not scene.rbsim.is_outdated


def test_no_input_changes_by_being_saved(tmp_path):
    add_tumbler()
    for prepare in INPUTS:
        prepare()
    bake()
    assert not reopen(tmp_path / "inputs.blend").rbsim.is_outdated


def test_looks_and_names_of_takes_are_no_inputs(scene):
    body, floor = add_tumbler(), add_floor()
    array = floor.modifiers.new("Array", "ARRAY")
    bake()
    key(body, "color", f1=(1, 0, 0, 1), f9=(0, 1, 0, 1))
    floor.keyframe_insert("hide_render")
    key(add("Camera", bpy.data.cameras.new("Camera"), parent=body), "location", f1=(0, 0, 1), f9=(0, 0, 2))
    body.rbsim.motor.effort = 3
    floor.data.materials.append(bpy.data.materials.new("Wood"))
    floor.data.shade_smooth()
    floor.data.uv_layers.new()
    array.show_viewport, floor.hide_viewport, curves.action_of(body).name = False, True, "Take"
    assert not scene.rbsim.is_outdated
    with pytest.raises(AttributeError, match="read-only"):
        scene.rbsim.is_outdated = True

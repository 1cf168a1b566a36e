"""Instances as bodies, and the modifier that plays them."""

import json
import subprocess
import sys

import bpy
import numpy as np
import pytest
from checkout import module
from scenery import (
    add_box,
    add_collection,
    add_mesh,
    add_primitive,
    bake,
    make_body,
    reopen,
    warnings_shown,
    world_at,
)

TreeBuilder = module("rbsim_addon.blender.node_trees").TreeBuilder
POINTS = np.array([(x, y, 1 + 0.1 * x) for x in range(3) for y in range(2)])
PLAYER = """
import json, sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
bpy.context.scene.frame_set(7, subframe=0.5)
instances = bpy.context.evaluated_depsgraph_get().object_instances
found = [each.matrix_world.translation[:] for each in instances if each.is_instance]
with open(sys.argv[2], "w") as file:
    json.dump(found, file)
"""


def add_scatter(shape=None, scale=(1, 1, 1), **settings):
    emitter, nodes = add_mesh("Scatter", POINTS, []), TreeBuilder("Scatter")
    shown = shape(nodes) if shape else nodes.add("GeometryNodeMeshCube", (0.2, 0.2, 0.2))[0]
    sizes = scale(nodes) if callable(scale) else scale
    shown = nodes.add("GeometryNodeInstanceOnPoints", nodes.geometry, None, shown, None, None, None, sizes)[0]
    numbers = nodes.add("GeometryNodeInputIndex")[0]
    nodes.finish(
        nodes.add("GeometryNodeStoreNamedAttribute", shown, None, "tint", numbers, domain="INSTANCE")[0]
    )
    nodes.put_on(emitter, "Scatter")
    return make_body(emitter, use_instances=True, **settings)


def add_floor():
    return make_body(add_primitive("plane", size=30), joint="FIXED")


def shown_at(frame, read=lambda each: np.array(each.matrix_world)):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    return np.array(
        [read(each) for each in bpy.context.evaluated_depsgraph_get().object_instances if each.is_instance]
    )


def blocks():
    return [
        len(each) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.collections, bpy.data.node_groups)
    ]


def test_instances_fall_land_and_play_without_the_extension(scene, tmp_path):
    add_floor()
    emitter = add_scatter(angular_velocity=(0, 0, 2))
    emitter.rotation_euler, emitter.scale, emitter.location = (0, 0, 0.4), (2, 2, 2), (1, 0, -1)
    start, before = shown_at(1), blocks()
    bake()
    assert not (warnings_shown() or scene.rbsim.is_outdated)
    assert shown_at(1) == pytest.approx(start, abs=1e-5)
    assert shown_at(7)[:, 2, 3] == pytest.approx(start[:, 2, 3] - 9.81 / 32, abs=1e-4)
    assert shown_at(7.5)[:, 1, 0] == pytest.approx(2 * np.sin(0.4 + 2 * 6.5 / 24), abs=1e-4)
    assert shown_at(25)[:, 2, 3] == pytest.approx(0.2, abs=2e-3)
    scene = reopen(blend := tmp_path / "pour.blend")
    subprocess.run([sys.executable, "-c", PLAYER, blend, played := tmp_path / "played.json"], check=True)
    assert json.loads(played.read_text()) == pytest.approx(shown_at(7.5)[:, :3, 3])
    assert not scene.rbsim.is_outdated
    bake()
    bpy.ops.rbsim.clear_bake()
    assert (blocks(), shown_at(25).tolist()) == (before, start.tolist())


def test_each_has_its_own_size_and_pushes_other_bodies(scene):
    add_floor()
    add_scatter(
        scale=lambda nodes: nodes.math("MULTIPLY_ADD", nodes.add("GeometryNodeInputIndex")[0], 0.2, 1)
    )
    plank = make_body(add_box(size=(0.4, 0.4, 0.02), location=(0.1, 0, 0.6)), asleep=True, mass=0.1)
    scene.frame_end = 50
    bake()
    assert shown_at(50)[1:, 2, 3] == pytest.approx(0.1 + 0.02 * np.arange(1, 6), abs=2e-3)
    assert world_at(plank, 50)[2, 3] < 0.2


def test_an_instance_of_several_objects_is_one_body(scene):
    pair = add_collection(
        "Pair", add_box("Low", location=(0, 0, -0.2)), add_box("High", location=(0, 0, 0.2))
    )
    add_floor()
    add_scatter(lambda nodes: nodes.add("GeometryNodeCollectionInfo", pair)[0])
    bake()
    assert scene.rbsim.result.summary.startswith("6 bodies")
    assert sorted(shown_at(25)[:, 2, 3]) == pytest.approx([0.05] * 6 + [0.45] * 6, abs=2e-3)


def test_they_can_be_emitted_over_time():
    add_scatter(emit_frames=12)
    bake()
    early, late = (shown_at(frame, lambda each: each.random_id).tolist() for frame in (5, 25))
    assert early == late[:3] and len(set(late)) == 6
    assert [len(shown_at(frame)) for frame in (1, 2, 3, 25)] == [1, 1, 2, 6]
    assert shown_at(15)[1, 2, 3] == pytest.approx(1 - 9.81 / 8, abs=1e-4)


def test_instances_keep_the_attributes_that_materials_read():
    emitter = add_scatter()
    bake()
    nodes = TreeBuilder("Probe")
    tint, place = nodes.attribute("tint", "FLOAT"), nodes.add("GeometryNodeInputPosition")[0]
    nodes.finish(nodes.add("GeometryNodeSetPosition", nodes.geometry, None, place, tint)[0])
    plain = shown_at(9)
    nodes.put_on(emitter, "Probe")
    assert (shown_at(9) - plain)[:, 0, 3] == pytest.approx(range(6), abs=1e-5)


def test_particles_start_as_they_are_born(scene):
    add_floor()
    emitter = add_primitive("plane", size=4, location=(0, 0, 1))
    emitter.modifiers.new("Particles", "PARTICLE_SYSTEM")
    settings = emitter.particle_systems[0].settings
    settings.count, settings.frame_start, settings.frame_end, settings.normal_factor = 10, 3, 12, 2
    settings.render_type, settings.particle_size, settings.lifetime = "OBJECT", 0.1, 20
    add_collection("Shapes", ball := add_primitive("ico_sphere", subdivisions=3))
    settings.instance_object, scene.frame_end = ball, 50
    own = [shown_at(frame) for frame in range(1, 15)]
    emitter.rbsim.use_instances = True
    bake()
    assert [len(shown_at(frame)) for frame in range(1, 15)] == list(map(len, own))
    assert shown_at(14)[:, :3, 3] == pytest.approx(own[-1][:, :3, 3], abs=0.1)
    assert shown_at(50)[:, 2, 3] == pytest.approx([0.1] * 10, abs=3e-3)
    assert not scene.rbsim.is_outdated
    settings.count = 11
    assert scene.rbsim.is_outdated


def test_a_field_pushes_particles_only_as_bodies(scene):
    emitter = add_primitive("plane", size=8)
    emitter.modifiers.new("Particles", "PARTICLE_SYSTEM")
    settings, scene.use_gravity = emitter.particle_systems[0].settings, False
    settings.count, settings.frame_start, settings.frame_end, settings.normal_factor = 7, 2, 5, 2
    settings.render_type, settings.instance_object = "OBJECT", add_box(location=(50, 0, 0))
    make_body(emitter, use_instances=True, mass=10)
    bpy.ops.object.effector_add(type="WIND")
    bpy.context.object.field.strength, bpy.context.object.field.flow = 240, 0
    bake()
    # That is 1 m/s^2 for each, from its 2 m/s.
    speeds = 12 * (shown_at(18) - shown_at(16))[:, 2, 3]
    assert len(speeds) == 7 and speeds == pytest.approx(2 + 13.5 / 24, abs=0.07)
    assert settings.effector_weights.all == 1 and not scene.rbsim.is_outdated


def test_a_locked_crowd_keeps_its_bake_and_pushes(scene):
    emitter = add_scatter(emit_frames=6)
    bake()
    before, emitter.rbsim.locked = shown_at(20), True
    plank = make_body(add_box(location=(2, 1, 0)), use_gravity=False)
    bake()
    assert shown_at(20).tolist() == before.tolist()
    assert world_at(plank, 25)[2, 3] < shown_at(25)[-1, 2, 3] - 0.14 < -1


def test_a_crowd_bakes_on_from_a_frame(scene):
    add_scatter(emit_frames=18)
    bake()
    before = shown_at(13)
    scene.use_gravity = False
    bpy.ops.rbsim.bake(from_frame=13)
    assert shown_at(13) == pytest.approx(before, abs=1e-6)
    assert shown_at(25)[[0, -1], 2, 3] == pytest.approx((1 - 9.81 * 3 / 8, 1.2), abs=1e-3)


def test_an_emitter_with_no_instances_is_named():
    make_body(add_box("Plain"), use_instances=True)
    with pytest.raises(RuntimeError, match=r"'Plain' has Instances as Bodies"):
        bake()


def test_hair_that_shows_objects_falls_too():
    emitter = add_primitive("plane", size=9)
    emitter.modifiers.new("Hair", "PARTICLE_SYSTEM")
    settings = emitter.particle_systems[0].settings
    settings.type, settings.count, settings.render_type = "HAIR", 3, "OBJECT"
    settings.instance_object, emitter.rbsim.use_instances = add_box(), True
    bake()
    assert shown_at(25)[:, 2, 3] == pytest.approx([-9.81 / 2] * 3, abs=1e-4)

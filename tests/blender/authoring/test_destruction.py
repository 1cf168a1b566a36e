"""Fracture, joints that break, and chains."""

import csv
import math

import bmesh
import bpy
import numpy as np
import pytest
from scenery import (
    add,
    add_box,
    add_primitive,
    bake,
    corners_at,
    make_body,
    mass_of,
    select,
    warnings_shown,
    world_at,
)


def volume_of(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh())
    mesh.transform(obj.matrix_world)
    bmesh.ops.triangulate(mesh, faces=mesh.faces[:], quad_method="FIXED")
    return abs(mesh.calc_volume(signed=True))


def fracture(obj, **options):
    select(obj)
    assert bpy.ops.rbsim.fracture(**options) == {"FINISHED"}
    return bpy.context.selected_objects


def add_floor():
    return make_body(add_primitive("plane", size=40), joint="FIXED")


def add_head():
    head = add_primitive("monkey", rotation=(0.3, 0, 1))
    mesh = bmesh.new()
    mesh.from_mesh(head.data)
    mesh.verts.ensure_lookup_table()
    rims = [edge.verts[0] for edge in mesh.edges if edge.is_boundary]
    pieces = {frozenset(connected(vertex)) for vertex in rims}
    bmesh.ops.delete(mesh, geom=[vertex for piece in pieces if len(piece) < 100 for vertex in piece])
    bmesh.ops.holes_fill(mesh, edges=mesh.edges[:], sides=0)
    bmesh.ops.triangulate(mesh, faces=mesh.faces[:])
    mesh.to_mesh(head.data)
    head.scale = (1, -0.7, 2)
    return head


def connected(vertex):
    found = [vertex]
    for each in found:
        found += [edge.other_vert(each) for edge in each.link_edges if edge.other_vert(each) not in found]
    return found


def add_text():
    bpy.ops.object.text_add(rotation=(math.pi / 2, 0, 0))
    text = bpy.context.object
    text.data.body, text.data.extrude = "Boom 8", 0.1
    return text


@pytest.mark.parametrize("make", [add_head, add_text])
def test_the_shards_fill_the_original_which_is_kept(make):
    whole = make()
    bpy.context.view_layer.update()
    volume, shards = volume_of(whole), fracture(whole, pieces=30, seed=2)
    assert len(shards) >= 30
    assert sum(map(volume_of, shards)) == pytest.approx(volume, rel=1e-4)
    assert whole.hide_render and whole.hide_get() and not whole.rbsim.enabled
    assert all(shard.rbsim.asleep and shard.rbsim.glue.group == whole.name for shard in shards)


def test_outer_faces_keep_their_uvs_normals_and_material():
    ball = add_primitive("uv_sphere", location=(1, 2, 3))
    ball.data.shade_smooth()
    ball.data.materials.append(paint := bpy.data.materials.new("Paint"))
    inside, kinds = bpy.data.materials.new("Inside"), set()
    for shard in fracture(ball, pieces=8, inner_material="Inside"):
        corners, mesh = corners_at(shard, 1) - (1, 2, 3), shard.data
        for face in mesh.polygons:
            kinds.add(mesh.materials[face.material_index])
            for loop in face.loop_indices if mesh.materials[face.material_index] == paint else ():
                way = corners[mesh.loops[loop].vertex_index]
                way = way / np.linalg.norm(way)
                assert mesh.uv_layers.active.data[loop].uv.y == pytest.approx(
                    math.acos(-way[2]) / math.pi, abs=0.005
                )
                assert way @ mesh.corner_normals[loop].vector > 0.998
    assert kinds == {paint, inside}


def test_shards_are_smaller_near_the_centre_and_weigh_what_the_original_did():
    slab = make_body(add_box(size=(4, 1, 1)), mass=12)
    shards = fracture(slab, pieces=60, center=(-2, 0, 0))
    assert sum(shard.location.x < -1 for shard in shards) > 25
    assert sum(shard.rbsim.density * volume_of(shard) for shard in shards) == pytest.approx(12, rel=1e-4)


def test_what_cannot_be_cut_is_named_and_nothing_changes(scene):
    select(add_box("Good"), add_primitive("plane"))
    meshes = len(bpy.data.meshes)
    with pytest.raises(RuntimeError, match="'Plane'"):
        bpy.ops.rbsim.fracture(pieces=5)
    assert (len(scene.objects), len(bpy.data.meshes)) == (2, meshes)


def test_a_wall_stands_dead_still_is_holed_and_the_rest_stays(scene, tmp_path):
    add_floor()
    shards = fracture(add_box("Wall", (0.3, 5, 3), location=(0, 0, 1.5)), pieces=120)
    ball = make_body(
        add_primitive("uv_sphere", radius=0.3, location=(-10, 0, 1.9)), density=7800, velocity=(30, 0, 0)
    )
    bake()
    assert not warnings_shown()
    first, before, last = (np.array([world_at(shard, frame) for shard in shards]) for frame in (1, 8, 25))
    assert (first == before).all()
    assert 0.02 < (abs(last - first).max(axis=(1, 2)) > 1e-5).mean() < 0.3
    assert world_at(ball, 25)[0, 3] > 5
    bpy.ops.rbsim.export_breaks(filepath=str(path := tmp_path / "breaks.csv"))
    assert len(list(csv.DictReader(path.read_text().splitlines()))) == scene.rbsim.result.breaks > 0


def test_a_change_of_strength_goes_to_the_whole_group():
    first, *others = fracture(add_box(), pieces=5, material="CONCRETE")
    assert (first.rbsim.glue.strength, first.rbsim.density) == (3e6, 2400)
    first.rbsim.glue.material = "GLASS"
    assert {shard.rbsim.glue.strength for shard in others} == {4e7}


@pytest.mark.parametrize("joint", ["FIXED", "REVOLUTE"])
@pytest.mark.parametrize(("limit", "falls"), [(19.4, True), (19.8, False)])
def test_a_joint_breaks_at_its_force(joint, limit, falls):
    load = make_body(add_box(center=(0, 0, -1)), joint=joint, axis=(1, 0, 0), mass=2, break_force=limit)
    bake()
    assert world_at(load, 25)[2, 3] == pytest.approx(-9.81 / 2 * falls, abs=0.05)


def test_a_rope_goes_slack_and_breaks_on_its_frame():
    load = make_body(add_box(location=(0, 0, -1)), velocity=(0, 0, 1))
    rope = load.rbsim.loops.add()
    rope.joint, rope.slack, rope.break_frame = "DISTANCE", True, 13
    bake()
    heights = [world_at(load, frame)[2, 3] for frame in (3, 13, 25)]
    assert heights == pytest.approx([-1 + 1 / 12 - 9.81 / 288, -1, -1 - 9.81 / 8], abs=1e-3)


@pytest.mark.parametrize("kind", ["CHAIN", "ROPE"])
def test_a_chain_holds_a_swinging_load(scene, kind):
    hook = add("Hook", location=(0, 0, 3), scale=(1, 2, 1))
    load = make_body(add_primitive("uv_sphere", radius=0.2, location=(1.5, 0, 1.5)))
    select(hook, load)
    bpy.ops.rbsim.make_chain(links=8, kind=kind)
    assert len(bpy.context.selected_objects) == 8
    bake()
    assert not warnings_shown()
    places = np.array([world_at(load, frame)[:3, 3] for frame in range(1, 26)])
    assert np.linalg.norm(places - (0, 0, 3), axis=1) == pytest.approx(1.5 * math.sqrt(2), abs=0.02)
    assert places[-1, 0] < -0.5


def test_a_chain_between_two_posts_sags(scene):
    select(*(make_body(add_box("Post", (0.1, 0.1, 1), location=(x, 0, 2)), joint="FIXED") for x in (0, 2)))
    bpy.ops.rbsim.make_chain(links=10)
    links = bpy.context.selected_objects
    bake()
    assert min(world_at(link, 25)[2, 3] for link in links) == pytest.approx(
        2 - 1.9 * math.sqrt(3 * 0.1 / 8), abs=0.03
    )
    select(links[0])
    with pytest.raises(RuntimeError, match="two objects"):
        bpy.ops.rbsim.make_chain()


def add_ground(kind):
    if kind == "slab":
        return make_body(add_box("Slab", (40, 40, 1), location=(0, 0, -0.5)), joint="FIXED")
    ground = add_primitive("grid", size=40, rotation=(math.pi, 0, 0.4))
    return make_body(ground, joint="FIXED")


@pytest.mark.parametrize(("ground", "at_once"), [("slab", True), ("sheet", True), ("sheet", False)])
def test_walls_that_overlap_and_are_sunk_in_the_ground_hold_together(ground, at_once):
    add_ground(ground)
    site = add("Site", location=(7, -3, 0), rotation_euler=(0, 0, 0.7))
    walls = [
        add_box("Front", (1, 1, 1), scale=(4, 0.3, 2.2), location=(2, 0.15, 0.9), parent=site),
        add_box(
            "Side", (2.2, 3, 0.3), rotation_euler=(0, math.pi / 2, 0), location=(0.15, 1.5, 0.9), parent=site
        ),
    ]
    shards = []
    for chosen in [walls] if at_once else [walls[:1], walls[1:]]:
        select(*chosen)
        bpy.ops.rbsim.fracture(pieces=8, material="CONCRETE")
        shards += bpy.context.selected_objects
    assert sum(map(volume_of, shards)) == pytest.approx((4 + 3 - 0.3) * 0.3 * 2, rel=1e-3)
    make_body(add_box("Brick", location=(6.9, -2.7, 2.5)))
    bake()
    assert not warnings_shown()
    assert all(np.abs(world_at(shard, 25) - world_at(shard, 1)).max() < 1e-4 for shard in shards)


def test_a_room_or_a_ceiling_takes_nothing_from_what_is_in_it():
    make_body(add_box("Room", (9, 9, 9)), joint="FIXED")
    make_body(add_primitive("plane", size=9, location=(0, 0, 0.4)), joint="FIXED")
    assert sum(map(volume_of, fracture(add_box(size=(1, 1, 1)), pieces=4))) == pytest.approx(1, rel=1e-5)


@pytest.mark.parametrize("is_body", [False, True])
def test_what_is_parented_to_a_wall_goes_with_the_nearest_shard(is_body):
    wall = add_box("Wall", (1, 1, 1), scale=(4, 0.5, 2), location=(1, 2, 3), rotation_euler=(0, 0, 0.5))
    sign = add_box("Sign", (0.1, 0.4, 0.2), location=(0.4, 0.7, 0.3), parent=wall)
    lamp = add("Lamp", location=(-0.4, 0, 0), rotation_euler=(0.3, 0.2, 0.1), parent=wall)
    if is_body:
        make_body(wall, mass=50)
    before = [world_at(obj, 1) for obj in (sign, lamp)]
    shards = fracture(wall, pieces=10)
    assert np.allclose([world_at(obj, 1) for obj in (sign, lamp)], before, atol=1e-5)
    assert sign.parent != lamp.parent and sign.rbsim.use_shape == is_body
    masses = sum(mass_of(shard).mass for shard in shards)
    assert masses == pytest.approx(50 if is_body else 1900 * 4, rel=1e-4)
    for shard in shards:
        shard.rbsim.asleep = False
    bake()
    assert world_at(sign, 25)[2, 3] == pytest.approx(before[0][2, 3] - 9.81 / 2, abs=1e-3)


def test_a_shard_that_is_cut_again_stays_glued_to_its_wall():
    first, second, other, *_ = fracture(add_box(), pieces=5, material="CONCRETE")
    glue = other.rbsim.glue
    found = {(own.rbsim.glue.group, own.rbsim.glue.strength) for own in fracture(first, pieces=3)}
    assert found == {(glue.group, 3e6)}
    (weaker,) = {
        (own.rbsim.glue.group, own.rbsim.glue.strength) for own in fracture(second, pieces=3, strength=100)
    }
    assert weaker[0] != glue.group and (weaker[1], glue.strength) == (100, 3e6)


@pytest.mark.parametrize(("height", "is_body", "drop"), [(3, True, 9.81 / 8), (3, False, 0), (0.55, True, 0)])
def test_what_would_have_fallen_whole_falls_when_fractured(scene, height, is_body, drop):
    make_body(add_box("Floor", (4, 4, 0.1)), joint="FIXED")
    vase = add_box("Vase", (1, 1, 1), location=(0, 0, height))
    vase.rbsim.enabled, scene.frame_end = is_body, 13
    vase.select_set(True)
    bpy.ops.rbsim.fracture(pieces=5)
    bake()
    shard = bpy.data.objects["Vase Shard 1"]
    assert (world_at(shard, 1) - world_at(shard, 13))[2, 3] == pytest.approx(drop, abs=1e-3)
    assert shard.rbsim.asleep == (not drop)

"""What a user's meshes collide as."""

import math
import warnings

import bpy
import numpy as np
import pytest
from checkout import module
from scenery import CUBE, CUBE_FACES, add_box, add_mesh, add_primitive, bake, make_body, read_spec

import rbsim
from rbsim.rotations import Rotation

readout = module("rbsim_addon.status.readout")
TURN = (0.3, -0.7, 1.1)


def kind_shown(part):
    found = readout.measure_collider(bpy.context, part)
    return found.note or found.kind


def collider_of(body):
    [shape] = [shape for shape in read_spec().bodies[body.name].shapes if not shape.decorative]
    return shape


def add_capsule():
    return add_mesh("Pill", *module("rbsim_addon.shapes.build_shapes")._geometry(rbsim.Capsule(0.3, 1)))


@pytest.mark.parametrize("is_applied", [False, True])
@pytest.mark.parametrize(
    ("primitive", "options", "scale", "moving", "fixed"),
    [
        ("cube", {}, (1, 0.2, 3), "BOX", "BOX"),
        ("uv_sphere", {}, (0.1, 0.1, 0.1), "SPHERE", "SPHERE"),
        ("uv_sphere", {}, (1, 1, 1.1), "HULL", "TRIANGLES"),
        ("ico_sphere", {}, (1, 1, 1), "SPHERE", "SPHERE"),
        ("ico_sphere", {"subdivisions": 1}, (1, 1, 1), "HULL", "TRIANGLES"),
        ("cylinder", {}, (1, 1, 1), "CYLINDER", "CYLINDER"),
        ("cylinder", {"vertices": 13, "end_fill_type": "TRIFAN"}, (2, 2, 0.01), "CYLINDER", "CYLINDER"),
        ("cylinder", {}, (1, 1.03, 1), "HULL", "TRIANGLES"),
        ("cylinder", {"vertices": 6}, (1, 1, 1), "HULL", "TRIANGLES"),
        ("cylinder", {"end_fill_type": "NOTHING"}, (1, 1, 1), "PARTS", "TRIANGLES"),
        ("cone", {"radius2": 0.97}, (1, 1, 1), "HULL", "TRIANGLES"),
        ("plane", {}, (1, 1, 1), "HULL", "TRIANGLES"),
        ("torus", {}, (1, 1, 1), "PARTS", "TRIANGLES"),
        ("monkey", {}, (1, 1, 1), "PARTS", "TRIANGLES"),
        ("capsule", {}, (2, 2, 2), "CAPSULE", "CAPSULE"),
    ],
)
def test_the_automatic_shape_is_what_the_mesh_really_is(primitive, options, scale, moving, fixed, is_applied):
    obj = add_capsule() if primitive == "capsule" else add_primitive(primitive, **options)
    obj.scale, obj.rotation_euler, obj.location = scale, TURN, (3, 1, 2)
    if is_applied:
        obj.select_set(True)
        bpy.ops.object.transform_apply()
    assert kind_shown(make_body(obj)) == moving
    assert kind_shown(make_body(obj, use_animation=True)) == fixed
    assert kind_shown(make_body(obj, use_handover=True)) == moving
    assert kind_shown(make_body(obj, joint="FIXED")) == fixed


def test_a_recognised_cylinder_lies_where_its_mesh_does():
    obj = make_body(add_primitive("cylinder", radius=0.3, depth=2, rotation=TURN, location=(1, 2, 3)))
    axis = np.array(obj.rotation_euler.to_matrix())[:, 2]
    bpy.ops.object.transform_apply()
    found = collider_of(obj)
    assert (found.radius, found.length, *found.position) == pytest.approx((0.3, 2, 1, 2, 3), abs=1e-5)
    assert abs(Rotation(found.orientation).apply((0, 0, 1)) @ axis) == pytest.approx(1, abs=1e-6)


def test_a_mirrored_or_inside_out_ball_that_moves_is_still_a_ball():
    ball = make_body(add_primitive("uv_sphere"))
    ball.scale.x = -1
    assert kind_shown(ball) == "SPHERE"
    ball.data.flip_normals()
    ball.data.update()
    assert kind_shown(ball) == "SPHERE"


def test_a_box_that_is_open_hollow_or_inside_out_keeps_its_inside():
    faces = np.array(CUBE_FACES)
    for name, vertices, sides in (
        ("Open", CUBE, faces[:-1]),
        ("Room", CUBE, faces[:, ::-1]),
        ("Hollow", np.r_[CUBE, 0.9 * CUBE], np.r_[faces, faces[:, ::-1] + 8]),
    ):
        assert kind_shown(make_body(add_mesh(name, vertices, sides.tolist()), joint="FIXED")) == "TRIANGLES"


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("BOX", {"size": (0.2, 0.4, 1), "position": (1, 0, 0)}),
        ("SPHERE", {"radius": 0.5, "position": (1, 0, 0)}),
        ("CYLINDER", {"radius": 0.2, "length": 1}),
        ("CAPSULE", {"radius": 0.2, "length": 0.6}),
        ("PLANE", {"position": (1, 0, 0.5)}),
        ("HULL", {"collision": "hull"}),
        ("PARTS", {"collision": "parts"}),
        ("TRIANGLES", {"collision": "triangles"}),
    ],
)
@pytest.mark.parametrize("shape", ["MESH", "BOX"])
def test_a_chosen_shape_follows_the_bounds(choice, expected, shape):
    obj = add_box(size=(0.1, 0.4, 1), center=(0.5, 0, 0), scale=(2, 1, 1), rotation_euler=TURN)
    make_body(obj, joint="FIXED", shape=shape, collision=choice)
    assert kind_shown(obj) == choice
    for name, value in expected.items():
        assert getattr(collider_of(obj), name) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("matter", [{"density": 300}, {"mass": 2, "center_of_mass": (0.1, 0, 0)}])
@pytest.mark.parametrize("choice", ["AUTO", "BOX", "CAPSULE", "HULL"])
def test_the_collision_shape_leaves_the_mass_as_it_is(choice, matter):
    ball = make_body(add_primitive("ico_sphere"), collides=False, **matter)
    add_primitive("cone", location=(2, 1, 0)).parent = ball
    before = rbsim.mass_properties(read_spec().bodies[ball.name])
    ball.rbsim.collides, ball.rbsim.collision = True, choice
    after = rbsim.mass_properties(read_spec().bodies[ball.name])
    for name in ("mass", "center_of_mass", "inertia"):
        assert getattr(after, name) == pytest.approx(getattr(before, name), rel=1e-12, abs=1e-12)


def test_a_moved_or_copied_mesh_reads_to_the_same_bits_so_that_it_is_prepared_once():
    first = make_body(add_primitive("monkey"))
    second = make_body(add_primitive("monkey"))
    first.scale = second.scale = (0.3, 0.3, 0.3)
    second.location, second.rotation_euler = (7.3, -2, math.pi), TURN
    with warnings.catch_warnings(action="ignore"):
        assert collider_of(first).vertices.tobytes() == collider_of(second).vertices.tobytes()


def test_a_shape_that_cannot_be_is_refused_and_the_panel_says_why():
    obj, message = make_body(add_primitive("plane"), collision="BOX"), "'Plane' is flat, so no box fits it"
    assert message in kind_shown(obj)
    with pytest.raises(RuntimeError, match=message):
        bake()


def places_at(frame, *objects):
    bpy.context.scene.frame_set(frame)
    return np.array([obj.matrix_world.translation for obj in objects])


@pytest.mark.parametrize("collision", ["AUTO", "PARTS", "TRIANGLES"])
def test_suzanne_rests_on_the_floor_as_she_is_drawn(collision):
    make_body(add_primitive("plane", size=10), joint="FIXED")
    monkey = make_body(
        add_primitive("monkey", size=0.2, location=(0, 0, 0.4), rotation=TURN), collision=collision
    )
    # She rocks from facet to facet for 4 to 7 s.
    bpy.context.scene.frame_end = 240
    bake()
    assert places_at(240, monkey) == pytest.approx(places_at(234, monkey), abs=1e-6)
    lowest = min((monkey.matrix_world @ vertex.co).z for vertex in monkey.data.vertices)
    assert abs(lowest) < 1e-3 * 0.2


@pytest.mark.parametrize("primitive", ["cube", "cylinder", "uv_sphere"])
@pytest.mark.parametrize("joint", ["FIXED", "FREE"])
def test_a_closed_mesh_holds_what_starts_inside_it(primitive, joint):
    make_body(add_primitive("plane", size=10, location=(0, 0, -1)), joint="FIXED")
    vessel = make_body(add_primitive(primitive), joint=joint)
    die = make_body(add_primitive("cube", size=0.2, location=(0.1, 0, 0.3)))
    bpy.context.scene.frame_end = 36
    bake()
    assert not bpy.context.scene.rbsim.result.warnings
    assert isinstance(collider_of(vessel), rbsim.Mesh)
    assert places_at(36, die)[0, 2] == pytest.approx(-0.9, abs=0.025)


def test_a_primitive_that_is_only_poked_stays_solid():
    block = make_body(add_primitive("cube"), joint="FIXED")
    die = make_body(add_primitive("cube", size=0.2, location=(0, 0, 0.95)))
    bpy.context.scene.frame_end = 36
    bake()
    assert isinstance(collider_of(block), rbsim.Box)
    assert places_at(36, die)[0, 2] == pytest.approx(1.1, abs=1e-4)

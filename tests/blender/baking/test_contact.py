"""Scenes with contact, built from Blender's own primitives at the default settings."""

import csv
import math

import bpy
import numpy as np
import pytest
from checkout import module
from scenery import (
    CUBE,
    CUBE_FACES,
    add_box,
    add_mesh,
    add_primitive,
    bake,
    bake_and_compare,
    corners_at,
    curves,
    key,
    make_body,
    warnings_shown,
    world_at,
)

G = 9.81


def add_floor(size=20, **settings):
    return make_body(add_primitive("plane", size=size), joint="FIXED", **settings)


def add_ball(location, **settings):
    return make_body(add_primitive("uv_sphere", radius=0.1, location=location), **settings)


def place_at(obj, frame):
    return world_at(obj, frame)[:3, 3]


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_a_cube_comes_to_rest_on_blenders_plane(scene, unit_scale):
    scene.frame_end, scene.unit_settings.scale_length = 100, unit_scale
    add_floor()
    cube = make_body(add_primitive("cube", location=(0, 0, 3), rotation=(0.3, 0.2, 0)))
    bake()
    assert np.sort(corners_at(cube, 100)[:, 2]) == pytest.approx([0] * 4 + [2] * 4, abs=2e-3)
    assert not warnings_shown()


def test_the_plane_has_an_edge_unless_it_is_made_endless():
    floor, ball = add_floor(size=2), add_ball((5, 0, 0.5))
    bake()
    assert place_at(ball, 25)[2] == pytest.approx(0.5 - G / 2, abs=1e-4)
    floor.rbsim.collision = "PLANE"
    bake()
    assert place_at(ball, 25)[2] == pytest.approx(0.1, abs=1e-4)
    assert not warnings_shown()


@pytest.mark.parametrize(("primitive", "options"), [("uv_sphere", {}), ("cylinder", {"depth": 0.3})])
def test_blenders_sphere_and_cylinder_roll_as_round_things(scene, primitive, options):
    """Two degrees is too little for either to tip over the edge of a facet."""
    slope = math.radians(2)
    scene.gravity = (G * math.sin(slope), 0, -G * math.cos(slope))
    add_floor()
    roller = add_primitive(
        primitive, radius=0.1, location=(0, 0, 0.1), rotation=(math.pi / 2, 0, 0), **options
    )
    mass = module("rbsim_addon.status.readout").measure(bpy.context, make_body(roller))
    bake()
    # That about its own axis is the odd one out.
    moment = max(mass.principal_moments, key=lambda one: abs(one - np.median(mass.principal_moments)))
    expected = G * math.sin(slope) / (1 + moment / (mass.mass * 0.1**2)) / 2
    assert place_at(roller, 25) == pytest.approx((expected, 0, 0.1), abs=2e-5)


@pytest.mark.parametrize("joint", ["FIXED", "FREE"])
def test_a_ball_rests_on_the_inner_floor_of_an_open_box(scene, joint):
    scene.frame_end = 50
    add_floor()
    box = make_body(add_mesh("Box", CUBE, CUBE_FACES[:-1], location=(0, 0, 0.5)), joint=joint)
    box.modifiers.new("Walls", "SOLIDIFY").thickness = 0.1
    box.modifiers[0].use_even_offset = True
    ball = add_ball((0.1, 0, 1.5))
    bake()
    assert place_at(ball, 50) == pytest.approx((0.1, 0, 0.2), abs=1e-4 if joint == "FIXED" else 0.05)


def test_suzanne_comes_to_rest_on_a_floor(scene):
    scene.frame_end = 150
    add_floor()
    suzanne = make_body(add_primitive("monkey", location=(0, 0, 2)))
    bake()
    assert corners_at(suzanne, 150)[:, 2].min() == pytest.approx(0, abs=0.04)
    assert world_at(suzanne, 150) == pytest.approx(world_at(suzanne, 140), abs=1e-4)
    assert len(scene.rbsim.result.warnings) == 1 and "is not closed" in warnings_shown()


@pytest.mark.parametrize("settings", [{"joint": "FIXED"}, {"use_animation": True}])
@pytest.mark.parametrize("primitive", ["cube", "plane"])
def test_a_keyframed_collider_pushes_a_box_along(scene, primitive, settings):
    scene.frame_end = 60
    add_floor()
    pusher = make_body(add_primitive(primitive, size=1, rotation=(0, math.pi / 2, 0)), **settings)
    key(pusher, "location", f1=(-1, 0, 0.3), f49=(1, 0, 0.3))
    box = make_body(add_box(size=(0.2, 0.2, 0.1), location=(0, 0, 0.05)))
    bake()
    front = 1.5 if primitive == "cube" else 1
    assert place_at(box, 60) == pytest.approx((front + 0.1, 0, 0.05), abs=2e-3)
    assert not warnings_shown()


def test_a_bounce_is_keyed_between_frames_and_counted(scene):
    add_floor()
    ball = add_ball((0, 0, 1.1), restitution=0.8)
    bake_and_compare(ball, per_frame=8, tolerance=1e-3)
    landing = math.sqrt(2 / G)
    assert place_at(ball, 1 + 24 * 1.8 * landing)[2] == pytest.approx(0.1 + 0.8**2, abs=1e-3)
    result = scene.rbsim.result
    assert (result.has_contact, result.impacts, result.momentum_drift) == (True, 1, -1)
    assert result.energy_drift < 1e-8
    assert not warnings_shown()


def test_a_body_that_never_leaves_the_floor_has_no_drift_to_show(scene):
    add_floor()
    make_body(add_box(location=(0, 0, 0.05)), velocity=(1, 0, 0))
    bake()
    assert (scene.rbsim.result.has_contact, scene.rbsim.result.energy_drift) == (True, -1)


def test_a_crowd_gets_few_keys_for_its_impacts_but_enough_for_a_fast_spin(scene):
    add_floor()
    boxes = [make_body(add_box(location=(x / 2, y / 2, 0.5))) for x in range(1, 16) for y in range(15)]
    ball = add_ball((-3, 0, 0.5), friction=0, angular_velocity=(0, 0, 700))
    bake_and_compare(ball, boxes[0], tolerance=1e-4)
    assert max(len(curve.keyframe_points) for curve in curves.curves_of(boxes[0])) < 25 + 16
    for frame in np.arange(15, 17, 0.037):
        x, y = world_at(ball, frame)[:2, 0]
        assert abs(complex(x, y) - np.exp(700j * (frame - 1) / 24)) < 2e-3
    assert not warnings_shown()


def test_a_crowd_that_needs_more_samples_starts_again_at_once(scene):
    scene.frame_end = 100
    add_floor()
    for x, y in np.ndindex(10, 10):
        make_body(add_box(location=(x / 2 + 1, y / 2, 0.5)))
    ball = add_ball((-3, 0, 0.5), friction=0, angular_velocity=(0, 0, 300))
    job, shares = module("rbsim_addon.baking.bake").Bake(bpy.context), []
    while not job.advance(0.001):
        shares.append(job.progress)
    thrown_away = -np.minimum(np.diff(shares), 0).sum()
    assert thrown_away < 0.03
    job.write(bpy.context)
    for frame in np.arange(90, 92, 0.037):
        x, y = world_at(ball, frame)[:2, 0]
        assert abs(complex(x, y) - np.exp(300j * (frame - 1) / 24)) < 2e-3


@pytest.mark.parametrize("how", ["collides", "groups", "exclusion"])
def test_a_body_can_be_made_to_pass_through_another(how):
    floor, ghost, other = add_floor(), add_ball((0, 0, 0.5)), add_ball((1, 0, 0.5))
    if how == "collides":
        ghost.rbsim.collides = False
    elif how == "groups":
        ghost.rbsim.collision_groups = other.rbsim.collision_groups = [False] * 32
        ghost.rbsim.collision_groups[1] = other.rbsim.collision_groups[31] = True
        floor.rbsim.collision_groups[31] = True
    else:
        bpy.context.view_layer.objects.active = ghost
        bpy.ops.rbsim.add_entry(kind="EXCLUSIONS")
        ghost.rbsim.exclusions[0].other, floor.name = floor, "Renamed"
    bake()
    assert (place_at(ghost, 25)[2], place_at(other, 25)[2]) == pytest.approx((0.5 - G / 2, 0.1), abs=1e-4)


def test_an_exclusion_of_nothing_or_of_itself_is_refused():
    ball = add_ball((0, 0, 1))
    exclusion = ball.rbsim.exclusions.add()
    with pytest.raises(RuntimeError, match="'Sphere' has an exclusion of an object that was deleted"):
        bake()
    exclusion.other = add_box(parent=ball)
    with pytest.raises(RuntimeError, match="'Sphere' has an exclusion of itself"):
        bake()


def test_rolling_friction_stops_a_ball_at_its_distance(scene):
    scene.frame_end = 100
    add_floor(rolling_friction=0.005)
    ball = add_ball((0, 0, 0.1), shape="SPHERE", velocity=(1, 0, 0), angular_velocity=(0, 10, 0))
    bake()
    assert place_at(ball, 100)[0] == pytest.approx(0.7 * 0.1 / (0.005 * G), rel=5e-3)


@pytest.mark.parametrize("use_gravity", [True, False])
def test_bodies_that_start_overlapping_are_named_with_the_frame_and_part_gently(scene, use_gravity):
    scene.frame_start, scene.frame_end, scene.use_gravity = 10, 60, use_gravity
    add_floor()
    box = make_body(add_box(location=(0, 0, 0.03)))
    bake()
    assert "Frame 10: Bodies overlap at the start: 'Box' and 'Plane' by 0.02 m" in warnings_shown()
    assert len(scene.rbsim.result.warnings) == 1
    heights = [place_at(box, frame)[2] for frame in range(10, 61)]
    assert (max(heights), heights[-1]) == pytest.approx((0.05, 0.05), abs=5e-4)


@pytest.mark.parametrize("by_command", [False, True])
def test_impacts_are_exported(tmp_path, by_command):
    add_floor()
    add_ball((0.3, 0.2, 1.1), mass=2, restitution=0.8).name = "=Ball, red"
    path = tmp_path / "impacts.csv"
    if by_command:
        assert module("operators.command_line").main(["bake", "--contacts", str(path)]) == 0
    else:
        assert bpy.ops.rbsim.export_contacts(filepath=str(path)) == {"FINISHED"}
    with path.open(newline="", encoding="utf-8") as file:
        [row] = csv.DictReader(file)
    assert {row["body"], row["other"]} == {"'=Ball, red", "Plane"}
    found = [abs(float(row[name])) for name in ("time", "point.x", "point.y", "impulse.z")]
    assert found == pytest.approx([math.sqrt(2 / G), 0.3, 0.2, 2 * 1.8 * math.sqrt(2 * G)], rel=1e-3)

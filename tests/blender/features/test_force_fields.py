"""Force fields, keyed gravity and keyed slow motion, beside Blender's own solver and closed forms."""

import math

import bpy
import numpy as np
import pytest
from scenery import (
    add,
    add_box,
    add_primitive,
    bake,
    curves,
    key,
    make_body,
    select,
    warnings_shown,
    world_at,
)

START = (0.7, 0.4, 0.9)
TILT = {"location": (0.1, -0.2, 0.1), "rotation": (0.3, 0.2, 0)}
FIELDS = [
    ("FORCE", {"strength": 40}),
    ("FORCE", {"strength": -15, "use_gravity_falloff": True}),
    (
        "FORCE",
        {"strength": 60, "shape": "LINE", "falloff_power": 2, "use_min_distance": True, "distance_min": 0.3},
    ),
    ("FORCE", {"strength": 40, "shape": "PLANE", "flow": 1.5, "z_direction": "POSITIVE"}),
    ("WIND", {"strength": 60}),
    ("WIND", {"strength": 60, "flow": 0, "falloff_type": "TUBE", "radial_falloff": 1.5, "falloff_power": 1}),
    ("WIND", {"strength": 200, "falloff_type": "CONE", "radial_falloff": 0.3}),
    ("WIND", {"strength": 60, "use_max_distance": True, "distance_max": 1.2}),
    ("VORTEX", {"strength": 6}),
    ("VORTEX", {"strength": 30, "shape": "POINT"}),
    ("HARMONIC", {"strength": 60, "harmonic_damping": 0.05, "rest_length": 0.3}),
    ("DRAG", {"quadratic_drag": 1, "linear_drag": 0.05}),
    ("MAGNET", {"strength": 2}),
]


def add_field(kind, **settings):
    bpy.ops.object.effector_add(type=kind, **TILT)
    for name, value in settings.items():
        setattr(bpy.context.object.field, name, value)
    return bpy.context.object


def add_rigid_box():
    select(box := add_box(location=START))
    bpy.ops.rigidbody.object_add()
    box.rigid_body.mass = 2
    return box


def path_of(obj):
    return np.array([world_at(obj, frame)[:3, 3] for frame in range(1, bpy.context.scene.frame_end + 1)])


def miss_beside_blender(box):
    """As a share of the way that it goes in Blender's solver."""
    theirs = path_of(box)
    bpy.ops.rbsim.convert_rigid_bodies()
    bake()
    assert not warnings_shown()
    return np.linalg.norm(path_of(box) - theirs, axis=1).max() / np.linalg.norm(theirs - START, axis=1).max()


@pytest.fixture
def slow_scene(scene):
    """Blender takes a field's force once in a frame, so its solver needs short frames to be right itself."""
    scene.frame_end, scene.use_gravity = 145, False
    box = add_rigid_box()
    scene.rigidbody_world.time_scale = 0.25
    return box


@pytest.mark.parametrize(("kind", "settings"), FIELDS)
def test_a_field_moves_a_body_as_blenders_solver_does(scene, slow_scene, kind, settings):
    scene.use_gravity, scene.gravity = kind in ("DRAG", "MAGNET"), (1, 0, -2)
    add_field(kind, **settings)
    assert miss_beside_blender(slow_scene) < 0.05


def test_keys_and_weights_count(scene, slow_scene):
    wind = add_field("WIND")
    for frame, wind.field.strength in ((20, 0), (60, 90)):
        wind.field.keyframe_insert("strength", frame=frame)
    key(wind, "rotation_euler", f1=(0, 0, 0), f140=(1, 0, 0))
    weights = scene.rigidbody_world.effector_weights
    scene.use_gravity, weights.all, weights.wind, weights.gravity = True, 0.8, 0.6, 0.02
    assert miss_beside_blender(slow_scene) < 0.05
    assert not scene.rbsim.is_outdated
    weights.wind = 0.5
    assert scene.rbsim.is_outdated


def test_a_surface_pushes_along_its_normal(slow_scene):
    plane = add_primitive("plane", size=9, rotation=(0.2, 0.1, 0))
    bpy.ops.object.forcefield_toggle()
    plane.field.shape, plane.field.strength = "SURFACE", 50
    assert miss_beside_blender(slow_scene) < 0.05


def test_turbulence_is_the_same_for_one_seed(scene):
    scene.use_gravity, box, field = (
        False,
        make_body(add_box(location=START)),
        add_field("TURBULENCE", strength=300),
    )
    ends = []
    for field.field.seed in (1, 2, 1):
        bake()
        ends.append(world_at(box, 25)[:3, 3])
    assert ends[0].tolist() == ends[2].tolist()
    assert min(math.dist(ends[0], ends[1]), math.dist(ends[0], START)) > 0.05


def test_a_field_is_part_of_what_a_bake_depends_on_and_what_is_ignored_is_named(scene):
    box, field = make_body(add_box()), add_field("FORCE", noise=2)
    add_field("TEXTURE")
    add_field("WIND").parent = box
    bake()
    assert all(
        words in warnings_shown() for words in ("noise", "of a kind that is ignored", "rides on a simulated")
    )
    assert not scene.rbsim.is_outdated
    field.field.strength = 3
    assert scene.rbsim.is_outdated


def test_keyed_gravity_turns_a_fall_round(scene):
    box = make_body(add_box())
    for frame, scene.gravity in ((1, (0, 0, -8)), (13, (2, 0, 8))):
        scene.keyframe_insert("gravity", frame=frame)
    set_interpolation(scene, "CONSTANT")
    bake()
    assert world_at(box, 25)[:3, 3] == pytest.approx((0.25, 0, -2), abs=1e-4)


def set_interpolation(block, kind):
    for curve in curves.curves_of(block):
        for point in curve.keyframe_points:
            point.interpolation = kind


def test_keyed_slow_motion_slows_the_same_motion(scene):
    box = make_body(add_box(), velocity=(1, 0, 0), angular_velocity=(0, 0, 3))
    for frame, scene.rbsim.slow_motion in ((1, 1), (9, 1), (15, 10)):
        scene.keyframe_insert("rbsim.slow_motion", frame=frame)
    bake()
    assert not scene.rbsim.is_outdated
    poses = np.array([world_at(box, frame) for frame in np.arange(1, 25.1, 0.5)])
    times = poses[:, 0, 3]
    assert np.diff(times)[[3, -1]] == pytest.approx((1 / 48, 1 / 480), rel=1e-3)
    assert poses[:, 2, 3] == pytest.approx(-9.81 / 2 * times**2, abs=1e-4)
    assert poses[:, 1, 0] == pytest.approx(np.sin(3 * times), abs=1e-4)


def test_a_keyed_body_keeps_its_frames_in_slow_motion(scene):
    key(hook := add("Hook"), "location", f1=(0, 0, 0), f25=(2, 0, 0))
    make_body(add_box(center=(0, 0, -1), parent=hook), joint="SPHERICAL")
    scene.use_gravity, pushed = False, make_body(add_box("Pushed", location=(1.3, 0, 0)))
    make_body(add_box("Ram", parent=hook), joint="FIXED")
    for frame, scene.rbsim.slow_motion in ((3, 1), (8, 5)):
        scene.keyframe_insert("rbsim.slow_motion", frame=frame)
    bake()
    assert [world_at(pushed, frame)[0, 3] > 1.31 for frame in (12.8, 13.4)] == [False, True]


def test_damping_locks_and_belts(scene):
    damped = make_body(
        add_box("Damped", location=(0, 5, 9)), use_gravity=False, velocity=(2, 0, 0), damping=1.5
    )
    locked = make_body(
        add_box("Locked", location=(0, 7, 9)), velocity=(1, 1, 0), lock_location=(True, False, True)
    )
    make_body(add_box("Belt", (9, 1, 0.1)), joint="FIXED", surface_velocity=(0.5, 0, 0))
    parcel = make_body(add_box("Parcel", location=(0, 0, 0.1)))
    bake()
    assert world_at(damped, 25)[0, 3] == pytest.approx(2 / 1.5 * (1 - math.exp(-1.5)), abs=1e-5)
    assert world_at(locked, 25)[:3, 3] == pytest.approx((0, 8, 9), abs=1e-5)
    assert world_at(parcel, 25)[0, 3] == pytest.approx(0.5 - 0.5**2 / 9.81, abs=2e-3)


def test_driven_gravity_and_wind_on_a_bare_shape(scene):
    box, scene.rbsim.wind.velocity = make_body(add_box(size=(0.1, 1, 1)), mass=1), (1, 0, 0)
    scene.driver_add("gravity", 2).driver.expression = "(1 - frame) / 240"
    bake()
    x, _, z = world_at(box, 25)[:3, 3]
    pull = 0.5 * 1.225 * 1.05
    assert z == pytest.approx(-0.1 / 6, rel=0.05)
    assert x == pytest.approx(1 - math.log(1 + pull) / pull, rel=0.15)

"""The lessons tell the truth, and all that they show is in the picture."""

import itertools
import math

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from checkout import module
from illustrated import ends_of, points_of, tip_of, value_of
from mathutils import Vector
from numpy.testing import assert_allclose
from scenery import add, add_tumbler, bake, world_at

TOPICS = module("rbsim_addon.lessons.topics").TOPICS


def lesson(preset="SCENE"):
    assert bpy.ops.rbsim.make_lesson(preset=preset) == {"FINISHED"}
    return bpy.context.scene


def caption_at(frame):
    captions = [
        obj for obj in bpy.context.scene.objects if obj.name.startswith("Caption") and obj.type == "FONT"
    ]
    (shown,) = (obj for obj in captions if np.linalg.det(world_at(obj, frame)) > 0)
    return " ".join(shown.data.body.split())


def in_picture(scene, points):
    return np.array([world_to_camera_view(scene, scene.camera, Vector(point))[:2] for point in points])


def test_in_the_gyroscope_clip_the_torque_is_the_rate_of_change_of_the_angular_momentum():
    scene = lesson("GYROSCOPE")
    lapse, torque = 2 / 24 / scene.rbsim.slow_motion, 9.81 * (0.1 + 0.02 * 0.065)
    for frame in (2, 100, 333, scene.frame_end - 1):
        early, late = (value_of("Gyroscope Angular Momentum", frame + step) for step in (-1, 1))
        found = value_of("Gyroscope Torque", frame)
        assert_allclose(found, (late - early) / lapse, atol=2e-4)
        assert np.linalg.norm(found) == pytest.approx(torque, rel=1e-5)
        assert_allclose(value_of("Gyroscope Weight", frame), (0, 0, -1.02 * 9.81), atol=1e-4)
    spin = 0.1**2 / 2 * 100 * math.pi
    assert np.linalg.norm(late[:2]) == pytest.approx(spin, rel=1e-5)
    assert f"once in {math.tau * spin / torque:.3g} s." in caption_at(scene.frame_end)


def test_that_holds_for_a_gyroscope_of_the_users_that_nods(scene):
    bpy.ops.rbsim.add_preset(
        preset="GYROSCOPE", gyroscope_speed=40, gyroscope_precession=0, gyroscope_tilt=0.5
    )
    scene.frame_end, scene.rbsim.slow_motion = 100, 10
    assert lesson() == scene
    early, late = (value_of("Gyroscope Angular Momentum", frame) for frame in (59, 61))
    assert_allclose(value_of("Gyroscope Torque", 60), (late - early) * 120, atol=2e-3)
    assert "once in" not in caption_at(100)


def test_the_t_handle_flips_while_its_angular_velocity_ends_on_the_polhode():
    scene = lesson("T_HANDLE")
    frames = range(1, scene.frame_end, 16)
    stems = [world_at(bpy.data.objects["T-handle"], frame)[0, 0] for frame in frames]
    assert min(stems) < -0.99 and max(stems) > 0.99
    for frame in frames[1::6]:
        assert_allclose(
            ends_of("T-handle Angular Velocity", frame)[1], tip_of("T-handle Polhode", frame), atol=5e-4
        )
        assert_allclose(*(value_of("T-handle Angular Momentum", at) for at in (1, frame)), atol=1e-6)


def test_the_wheels_take_the_angular_momentum_that_the_satellite_lacks():
    scene = lesson("REACTION_WHEELS")
    hub, wheels = (value_of(f"Angular Momentum of {name}", 60) for name in ("Satellite", "Wheels"))
    assert np.linalg.norm(hub) > 0.1
    assert_allclose(hub, -wheels, atol=1e-5)
    assert "turned by 120°" in caption_at(scene.frame_end)


@pytest.mark.parametrize(
    ("preset", "body", "settings", "claim"),
    [
        ("GYROSCOPE", "Wheel", {"speed": 3}, "does not fall"),
        ("GYROSCOPE", "Axle", {"joint_damping": 0.2}, "the slope of L"),
        ("T_HANDLE", "T-handle", {"angular_velocity": (0.1, 10, 0.1)}, "flips"),
        ("T_HANDLE", "T-handle", {"angular_velocity": (0, 0, 0)}, "must roll"),
        ("PENDULUM", "Link 1", {"joint_damping": 0.2}, "stays level"),
        ("REACTION_WHEELS", "Satellite", {"angular_velocity": (0, 0, 0.3)}, "stays zero"),
    ],
)
def test_a_claim_is_dropped_when_a_change_makes_it_false(preset, body, settings, claim):
    def words():
        return " ".join(word for obj in scene.objects if obj.type == "FONT" for word in obj.data.body.split())

    scene = lesson(preset)
    assert claim in words()
    for name, value in settings.items():
        setattr(bpy.data.objects[body].rbsim, name, value)
    bake()
    assert claim not in words() and caption_at(scene.frame_end)


@pytest.mark.parametrize("preset", [*TOPICS, "quadcopter", "newtons_cradle"])
def test_the_bodies_and_labels_stay_clear_of_the_graphs_and_the_edges(scene, preset):
    mine = add("Mine")
    made = lesson(preset.upper())
    assert scene.objects[:] == [mine] and not made.rbsim.is_outdated
    assert made.render.image_settings.file_format == "FFMPEG"
    labels = [obj.name for obj in made.objects if obj.name.endswith(" Label")]
    for frame in np.linspace(1, made.frame_end, 9).round():
        bodies = [
            world_at(obj, frame)[:3, 3]
            for obj in made.objects
            if obj.rbsim.enabled and obj.rbsim.joint != "FIXED"
        ]
        seen = in_picture(made, [*bodies, *(at for name in labels for at in points_of(name, frame)[::200])])
        assert seen.min() > 0 and (seen.max(axis=0) < (0.68, 1)).all(), frame


@pytest.mark.parametrize("preset", TOPICS)
def test_labels_cover_one_another_only_while_they_change_places(preset):
    scene = lesson(preset.upper())
    labels = [obj for obj in scene.objects if obj.name.endswith(" Label")]
    covered = []
    for frame in range(1, scene.frame_end, 6):
        shown = [obj.name for obj in labels if np.linalg.det(world_at(obj, frame)) > 0]
        letters = [in_picture(scene, points_of(name, frame)[::50]) for name in shown]
        covered.append(
            any(
                (np.minimum(a.max(axis=0), b.max(axis=0)) > np.maximum(a.min(axis=0), b.min(axis=0))).all()
                for a, b in itertools.combinations(letters, 2)
            )
        )
    assert not any(map(all, itertools.pairwise(covered))), 1 + 6 * np.flatnonzero(covered)


def test_a_scene_of_the_users_keeps_its_camera_light_and_output_and_a_second_lesson_replaces_the_first(scene):
    add_tumbler()
    scene.camera = camera = add("Mine", bpy.data.cameras.new("Mine"), location=(1, 2, 3))
    add("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    output = scene.render.filepath, scene.render.image_settings.file_format, scene.frame_end
    lesson()
    count = len(scene.objects)
    lesson()
    assert len(scene.objects) == count and len(bpy.data.lights) == 1 and len(bpy.data.cameras) == 2
    assert scene.camera != camera and camera.location[:] == (1, 2, 3)
    assert output == (scene.render.filepath, scene.render.image_settings.file_format, scene.frame_end)


def test_a_lesson_follows_a_new_bake_and_leaves_its_camera_where_the_user_put_it():
    scene = lesson("GYROSCOPE")
    camera, scene.frame_end = scene.camera, 60
    camera.location.z = 0.7
    bpy.data.objects["Wheel"].rbsim.speed = 200
    bake()
    assert scene.camera == camera and camera.location.z == pytest.approx(0.7)
    assert np.linalg.norm(value_of("Gyroscope Angular Momentum", 1)) == pytest.approx(1, rel=1e-3)


def test_what_the_user_has_deleted_from_a_lesson_stays_so():
    scene = lesson("PENDULUM")
    bpy.ops.rbsim.remove_graph(title="Energy above lowest point")
    bpy.data.collections.remove(bpy.data.collections["rbsim Arrows and Trails"])
    count, scene.gravity.z = len(scene.collection.children), -5
    bake()
    assert len(scene.collection.children) == count and caption_at(1)


def test_a_lesson_rides_as_the_users_camera_did_keeps_reworded_titles_and_takes_in_the_users_graph(scene):
    bpy.context.view_layer.objects.active = add_tumbler()
    bake()
    bpy.ops.rbsim.add_riding_camera()
    bpy.ops.rbsim.make_graph(quantity="spin", place="BOTTOM_LEFT")
    camera, graphs = scene.camera, module("rbsim_addon.overlays.graphs")
    lesson()
    for obj in scene.objects:
        if obj.type == "FONT" and obj.data.body.startswith("Tumbler"):
            obj.data.body = "Mine"
    lesson()
    places = [world_at(scene.camera, frame)[2, 3] - world_at(camera, frame)[2, 3] for frame in (1, 25)]
    assert (
        scene.camera != camera
        and scene.camera.constraints
        and places[0] == pytest.approx(places[1], abs=1e-4)
    )
    assert [obj.data.body for obj in scene.objects if obj.type == "FONT"].count("Mine") == 3
    assert [card[graphs.MARK]["window"][0] for card in graphs.cards_of(scene)] == pytest.approx([0.665] * 2)

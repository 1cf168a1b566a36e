"""Colliders that an armature, shape keys or modifiers deform."""

import bpy
import numpy as np
import pytest
from armatures import add_armature
from characters import add_skin, skin_at
from scenery import (
    add,
    add_box,
    add_primitive,
    bake,
    key,
    make_body,
    warnings_shown,
    world_at,
)


def knocked(scene):
    box = make_body(add_box("Box", (0.2, 0.2, 0.2), location=(0, 1, 0)), use_gravity=False)
    bake()
    assert not (warnings_shown() or scene.rbsim.is_outdated)
    velocity = (world_at(box, 20) - world_at(box, 19))[:3, 3] * 24
    bpy.data.objects.remove(box)
    return velocity


@pytest.mark.parametrize("placement", [{}, {"scale": (0.01,) * 3}])
def test_a_skinned_fist_knocks_a_box_away_as_fast_as_a_rigid_one(scene, placement):
    unit = 1 / placement.get("scale", [1])[0]
    bones = [
        ("trunk", None, (0, -unit, -unit), (0, -unit, 0)),
        ("fist", "trunk", (0, 0, 0), (0, 0.3 * unit, 0)),
    ]
    rig = add_armature(bones, **placement)
    skin = make_body(add_skin(rig, {"trunk": 0.2 * unit, "fist": 0.08 * unit}, 0.02 * unit), joint="FIXED")
    key(rig.pose.bones["fist"], "location", f3=(0, 0, 0), f9=(0, 1.2 * unit, 0))
    found = knocked(scene)
    rigid = make_body(add("Fist", skin.data.copy(), scale=rig.scale), joint="FIXED")
    bpy.data.objects.remove(skin)
    key(rigid, "location", f3=(0, 0, 0), f9=(0, 1.2, 0))
    expected = knocked(scene)
    assert expected[1] == pytest.approx(1.5 * 1.2 / 0.25, rel=0.02)
    assert found == pytest.approx(expected, abs=0.07)


def by_shape_key(platform):
    platform.shape_key_add(name="Basis")
    moved = platform.shape_key_add(name="Moved")
    for point in moved.data:
        point.co += type(point.co)((0.5, 0, 0.4))
    for frame, moved.value in ((3, 0), (25, 1)):
        moved.keyframe_insert("value", frame=frame)


def by_hook(platform):
    hook = platform.modifiers.new("Hook", "HOOK")
    hook.object = add("Hook")
    hook.vertex_indices_set(range(8))
    key(hook.object, "location", f3=(0, 0, 0), f25=(0.5, 0, 0.4))


def as_a_part(platform):
    platform.rbsim.enabled, platform.parent = False, make_body(add("Lift"), joint="FIXED")
    key(platform, "location", f3=(0, 0, 0), f25=(0.5, 0, 0.4))


@pytest.mark.parametrize("move", [by_shape_key, by_hook, as_a_part])
def test_a_platform_lifts_and_carries_a_box(scene, move):
    move(make_body(add_box("Platform", (2, 2, 0.2), (0, 0, -0.1)), joint="FIXED", friction=1))
    box, scene.frame_end = make_body(add_box(location=(0.3, 0.1, 0.05)), friction=1), 30
    bake()
    assert not warnings_shown()
    assert world_at(box, 30)[:3, 3] == pytest.approx((0.8, 0.1, 0.45), abs=1e-3)


def test_a_collider_that_is_keyed_to_grow_pushes(scene):
    post = make_body(add_box("Post", (1, 1, 1), (0, 0, 0.5)), joint="FIXED")
    key(post, "scale", f1=(1, 1, 1), f25=(1, 1, 1.5))
    box = make_body(add_box(location=(0, 0, 1.05)))
    bake()
    assert not warnings_shown()
    assert world_at(box, 25)[2, 3] == pytest.approx(1.55, abs=1e-3)


def test_a_ball_rides_a_wave_modifier(scene):
    sea = make_body(add_primitive("grid", x_subdivisions=60, y_subdivisions=4, size=6), joint="FIXED")
    wave, scene.frame_end = sea.modifiers.new("Wave", "WAVE"), 60
    wave.use_y, wave.start_position_x, wave.height, wave.speed = False, -2.5, 0.15, 0.05
    ball = make_body(add_primitive("uv_sphere", radius=0.1, location=(0, 0.2, 0.11)))
    bake()
    gaps = []
    for frame in range(5, 61):
        (x, _, z), points = world_at(ball, frame)[:3, 3], skin_at(sea, [frame])[0, :61]
        gaps.append(z - 0.1 - np.interp(x, points[:, 0], points[:, 2]))
    assert np.abs(gaps).max() < 3e-3
    assert abs(x) > 0.1 and z > 0.11


def test_a_skin_collides_where_it_is_animated_and_leaves_its_own_tail_alone(scene):
    rig = add_armature([("trunk", None, (0, -1, 0), (0, 0, 0)), ("tail", "trunk", None, (0, 0.6, 0))])
    make_body(add_skin(rig, {"trunk": 0.2, "tail": 0.05}), joint="FIXED")
    tail = make_body(rig.pose.bones["tail"], joint="SPHERICAL")
    key(rig.pose.bones["trunk"], "location", f1=(0, 0, 0), f25=(0, 0, 0.3))
    box = make_body(add_box(size=(0.1, 0.1, 0.1), location=(0, -0.6, 0.3)), lock_location=(True, True, False))
    bake()
    assert not warnings_shown()
    assert world_at(box, 25)[2, 3] == pytest.approx(0.55, abs=0.02)
    assert min(tail.tail.z for frame in range(1, 25) if scene.frame_set(frame) is None) < -0.4


def test_a_mesh_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("rbsim.MOST_DEFORMED_POINTS", 100)
    by_shape_key(make_body(add_box("Platform"), joint="FIXED"))
    make_body(add_box(location=(0, 0, 1)))
    with pytest.raises(RuntimeError, match="'Platform' is past the limit"):
        bake()

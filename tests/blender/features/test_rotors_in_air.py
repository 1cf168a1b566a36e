"""Rotors that feel the air, fail, and show as discs."""

import math

import bpy
import numpy as np
import pytest
from airframes import add_quad, place_at
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from scenery import add_primitive, bake, make_body, read_spec, select, warnings_shown


@pytest.mark.parametrize("mass", [1, 5000])
def test_make_rotors_gives_a_radius_and_a_hull_and_the_craft_holds_its_place_in_wind(scene, mass):
    craft, _ = add_quad(mass=mass)
    scene.rbsim.wind.velocity, scene.frame_end = (4, 0, 0), 120
    spec = read_spec()
    assert [rotor.radius for rotor in spec.rotors] == pytest.approx([0.1005] * 4, rel=0.01)
    assert spec.drags[0].quadratic == pytest.approx(0.5 * 1.225 * 0.5 * np.array([0.018, 0.018, 0.09]))
    bake()
    assert warnings_shown() == ""
    assert place_at(craft, 120) == pytest.approx((0, 0, 1), abs=1e-3)


def test_a_hover_over_a_floor_from_the_add_menu_takes_less_power(scene):
    _, rotors = add_quad(location=(0, 0, 0.05))
    powers = []
    for _ in range(2):
        bake()
        powers.append(rotors[0].rbsim.output.shaft_power)
        make_body(add_primitive("plane"), joint="FIXED")
    assert powers[1] / powers[0] == pytest.approx((15 / 16) ** 1.5, rel=0.005)


def test_a_disc_fades_when_its_rotor_fails_and_the_rest_fly_on(scene):
    craft, rotors = add_quad(count=8)
    rotors[0].rbsim.rotor.fails_at, scene.frame_end = 0.5, 120
    select(rotors[0])
    bpy.ops.rbsim.add_effect()
    bake()
    assert not scene.rbsim.is_outdated
    (disc,), shown = rotors[0].children, []
    for frame in (5, 120):
        scene.frame_set(frame)
        shown.append((disc.color[3] > 0.1, disc.hide_render))
    assert shown == [(True, False), (False, True)]
    assert place_at(craft, 120) == pytest.approx((0, 0, 1), abs=1e-3)


@pytest.mark.parametrize("preset", ["HELICOPTER_TRIP", "AUTOROTATION"])
def test_a_full_size_helicopter_lands_in_view_of_its_camera(scene, preset):
    scene.frame_end = 250
    bpy.ops.rbsim.add_preset(preset=preset, aim_camera=True)
    bake()
    craft = bpy.data.objects["Helicopter"]
    assert warnings_shown() == ""
    assert math.dist(place_at(craft, scene.frame_end), place_at(craft, scene.frame_end - 5)) < 1e-3
    assert place_at(craft, scene.frame_end)[2] < 1.3
    for frame in range(1, scene.frame_end, 200):
        x, y, depth = world_to_camera_view(scene, scene.camera, Vector(place_at(craft, frame)))
        assert (x, y) == pytest.approx((0.5, 0.5), abs=0.1)
        assert depth < 50

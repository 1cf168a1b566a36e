"""Rotors as objects: making them, what the panel says of them, and their baked blades."""

import math

import bpy
import numpy as np
import pytest
from airframes import add_airframe, add_quad, bearing_at, hovering, make_rotors, place_at
from checkout import module
from scenery import (
    add,
    add_box,
    bake,
    curves,
    key,
    make_body,
    mass_of,
    read_spec,
    snapshot,
    warnings_shown,
    world_at,
)

import rbsim
from rbsim.rotations import Rotation


def add_fan(**attributes):
    """On a stand that cannot move."""
    fan = add_box("Fan", parent=make_body(add_box("Stand"), joint="FIXED"), location=(0, 1, 1), **attributes)
    fan.rbsim.rotor.enabled = True
    return fan


def test_blades_and_what_is_on_them_have_no_mass():
    craft, rotors = add_quad()
    craft.rbsim.use_mass = False
    add_box("Spinner", parent=rotors[0])
    assert mass_of(craft).mass == pytest.approx(1000 * 0.3 * 0.3 * 0.06)
    assert module("rbsim_addon.status.readout").measure(bpy.context, craft).mass == pytest.approx(
        1000 * 0.3 * 0.3 * 0.06
    )
    assert [len(rotor.shapes) for rotor in read_spec().rotors] == [2, 1, 1, 1]


@pytest.mark.parametrize(
    ("count", "size", "mass", "metres"),
    [(4, 0.2, 0.03, 1), (6, 3, 30, 1), (4, 8, 8000, 1), (8, 1000, 2, 0.001)],
)
def test_made_rotors_fly_a_lopsided_craft_to_a_target(scene, count, size, mass, metres):
    scene.unit_settings.scale_length, scene.frame_end = metres, 200
    craft, blades = add_airframe(count, size, mass)
    craft.rbsim.center_of_mass = (0.03 * size, 0, 0)
    make_rotors([craft, *blades])
    spins = [blade.rbsim.rotor.spin for blade in blades]
    assert spins == [spins[0]] * (count // 2) + [spins[-1]] * (count // 2) and spins[0] != spins[-1]
    assert hovering(craft)[0]["Thrust/weight"] == ("2.50",)
    flight = craft.rbsim.flight
    assert flight.mode == "HOLD"
    flight.mode, flight.target = "FOLLOW", add("Goal", location=(size, size, size), rotation_euler=(0, 0, 1))
    bake()
    assert place_at(craft, 200) == pytest.approx([size] * 3, rel=0.01)
    assert bearing_at(craft, 200) == pytest.approx(1, abs=0.01)
    assert not warnings_shown()


@pytest.mark.parametrize("mode", ["ROTORS", "MIXER", "HOLD"])
def test_made_rotors_hover_with_no_more_set(mode):
    craft, _ = add_quad(mode)
    bake()
    assert place_at(craft, 25) == pytest.approx((0, 0, 1), abs=1e-4)


@pytest.mark.parametrize(("size", "mass"), [(1, 5), (6, 900)])
def test_a_made_helicopter_flies_to_a_target(scene, size, mass):
    scene.frame_end = 250
    craft = make_body(add_box("Cabin", size=np.multiply((0.8, 0.2, 0.2), size)), mass=mass)
    tail = add_box("Tail", np.multiply((0.26, 0.005, 0.03), size), parent=craft, location=(-size, 0, 0))
    main = add_box("Main", np.multiply((1.6, 0.06, 0.005), size), parent=craft, location=(0, 0, 0.25 * size))
    make_rotors([tail, main], craft="HELICOPTER")
    assert (main.rbsim.rotor.axis, tail.rbsim.rotor.axis) == ("Z", "NEGATIVE_Y")
    assert len(hovering(craft)[0]["Hover collective"]) == 2
    craft.rbsim.flight.mode = "FOLLOW"
    craft.rbsim.flight.target = add("Goal", location=(3, 2, 1), rotation_euler=(0, 0, -1))
    bake()
    assert place_at(craft, 250) == pytest.approx((3, 2, 1), abs=0.02)
    assert bearing_at(craft, 250) == pytest.approx(-1, abs=0.02)


def test_a_selection_that_makes_no_craft_is_refused_and_changes_nothing():
    craft, blades = add_airframe()
    with pytest.raises(RuntimeError, match="parented to its body"):
        make_rotors([craft])
    with pytest.raises(RuntimeError, match="Select two, not 4"):
        make_rotors(blades, craft="HELICOPTER")
    craft.rbsim.use_mass = craft.rbsim.use_shape = False
    with pytest.raises(RuntimeError, match="'Craft' has no mass"):
        make_rotors(blades)
    assert not any(blade.rbsim.rotor.enabled for blade in blades)


def test_the_panel_gives_the_hover_and_says_what_keeps_a_craft_down(scene):
    craft, rotors = add_quad()
    for rotor in rotors:
        rotor.rbsim.rotor.max_speed, rotor.rbsim.rotor.max_thrust = 800, 9.81
    assert hovering(craft) == ({"Thrust/weight": ("4.00",), "Hover speed": ("400 rad/s", "3820 rpm")}, "")
    bake()
    scene.frame_set(7)
    craft.rbsim.mass = 5
    figures, note = hovering(craft)
    assert figures["Thrust/weight"] == ("0.80",) and "'Craft' is too heavy" in note
    assert scene.frame_current == 7
    with pytest.raises(RuntimeError, match="too heavy"):
        bake()
    for rotor in rotors:
        rotor.rbsim.rotor.max_torque = 0
    assert "cannot control its yaw" in hovering(craft)[1]


@pytest.mark.parametrize(
    ("axis", "direction", "spin"), [("Z", (0, 0, 1), "ANTICLOCKWISE"), ("NEGATIVE_X", (1, 0, 0), "CLOCKWISE")]
)
def test_blades_turn_at_their_keyed_speed_between_frames_too(axis, direction, spin):
    fan = add_fan(rotation_euler=(0.3, 0.5, 1), scale=(1, -2, 3))
    fan.parent.scale, rotor = (2, 2, 2), fan.rbsim.rotor
    rotor.axis, rotor.spin = axis, spin
    for frame, rotor.speed in ((1, 0), (25, 900)):
        rotor.keyframe_insert("speed", frame=frame)
    for point in curves.curves_of(fan)[0].keyframe_points:
        point.interpolation = "LINEAR"
    start = world_at(fan, 1)
    bake()
    scale = np.diag((2.0, -4, 6))
    for frame in (1, 7.3, 13.5, 24.77):
        turn = Rotation.from_axis_angle(direction, 450 * ((frame - 1) / 24) ** 2).as_matrix()
        wanted = start[:3, :3] @ np.linalg.inv(scale) @ turn @ scale
        np.testing.assert_allclose(world_at(fan, frame)[:3], np.c_[wanted, start[:3, 3]], atol=5e-3)
    world_at(fan, 13)
    assert fan.rbsim.output.rotor_speed == pytest.approx(450, rel=1e-5)
    assert fan.rbsim.output.thrust == pytest.approx(3e-6 * 450**2, rel=1e-4)


@pytest.mark.parametrize("name", ["hexacopter", "helicopter"])
def test_the_blades_of_a_preset_turn_on_the_craft_as_the_engine_says(scene, name):
    bpy.ops.rbsim.add_preset(preset=name.upper())
    bake()
    spec = rbsim.presets.ALL[name]()
    run = rbsim.simulate(spec.compile(), 1, fps=72)
    for rotor in (*spec.rotors, *spec.helicopter_rotors):
        obj, craft = bpy.data.objects[rotor.name], bpy.data.objects[rotor.body]
        seen = np.array([np.linalg.inv(world_at(craft, f)) @ world_at(obj, f) for f in 1 + run.time * 24])
        turns = Rotation.from_axis_angle(rotor.axis, run.rotor_angle(rotor.name)).as_matrix()
        np.testing.assert_allclose(seen[:, :3, :3], turns @ seen[0, :3, :3], atol=0.01)
        np.testing.assert_allclose(seen[:, :3, 3] - rotor.position, 0, atol=1e-5)
        assert obj.rbsim.output.thrust == pytest.approx(run.thrust(rotor.name)[-1], rel=1e-3)


def test_a_rotor_on_a_keyed_nacelle_pushes_the_way_that_it_points(scene):
    scene.use_gravity = False
    cart = make_body(add_box("Cart"), joint="PRISMATIC", axis=(1, 0, 0), mass=3)
    nacelle = add("Nacelle", parent=cart)
    key(nacelle, "rotation_euler", f1=(0, 0, 0), f25=(0, 1, 0))
    for point in curves.curves_of(nacelle)[1].keyframe_points:
        point.interpolation = "LINEAR"
    rotor = add("Rotor", parent=nacelle).rbsim.rotor
    rotor.enabled, rotor.speed = True, 1000
    bake()
    assert place_at(cart, 25)[0] == pytest.approx(1 - math.sin(1), abs=1e-4)


def test_clear_bake_restores_rotors_with_their_own_keys(scene):
    craft, rotors = add_quad("ROTORS")
    rotors[0].rotation_mode = "QUATERNION"
    key(rotors[1], "rotation_euler", f1=(0, 0, 0.5), f25=(0, 0, 9))
    rotors[2].rbsim.rotor.keyframe_insert("speed", frame=1)
    scene.frame_set(1)
    before = [snapshot(obj) for obj in (craft, *rotors)]
    bake()
    scene.frame_set(9)
    rotors[3].rbsim.rotor.enabled = False
    bake()
    bpy.ops.rbsim.edit_start_pose()
    assert [snapshot(obj) for obj in (craft, *rotors)] == before
    assert not any(rotor.rbsim.output.has_rotor or rotor.rbsim.output.thrust for rotor in rotors)


def test_a_rotor_in_the_wrong_place_is_named():
    fan = add_fan()
    fan.rbsim.enabled = True
    with pytest.raises(RuntimeError, match="'Fan' is both a body and a rotor"):
        bake()
    fan.rbsim.enabled = False
    rider = make_body(add_box("Rider", parent=fan))
    with pytest.raises(RuntimeError, match="'Rider' hangs from the rotor 'Fan'"):
        bake()
    rider.parent = fan.parent = None
    bake()
    assert "'Fan' is a rotor on no body" in warnings_shown()

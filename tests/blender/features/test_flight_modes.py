"""Each flight mode, set up as a user would."""

import math
import re

import bpy
import numpy as np
import pytest
from airframes import add_quad, bearing_at, make_rotors, place_at
from scenery import add, add_box, bake, curves, key, make_body, warnings_shown, world_at


@pytest.fixture(autouse=True)
def six_seconds(scene):
    scene.frame_end = 145


def add_waypoint(craft, frame, location, heading=0):
    entry = craft.rbsim.waypoints.add()
    entry.frame, entry.target = frame, add("Waypoint", location=location, rotation_euler=(0, 0, heading))
    return entry


def add_curve(points, kind="POLY"):
    data = bpy.data.curves.new("Path", "CURVE")
    data.dimensions, spline = "3D", data.splines.new(kind)
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = (*place, 1)
    spline.use_endpoint_u, spline.order_u = True, 3
    return add("Path", data)


def test_a_held_craft_recovers_from_a_timed_nudge():
    craft, _ = add_quad()
    nudge = craft.rbsim.forces.add()
    nudge.force, nudge.start, nudge.end = (15, 0, 0), 1, 1.1
    bake()
    assert place_at(craft, 24) == pytest.approx((0, 0, 1), abs=1e-5)
    assert place_at(craft, 33)[0] > 0.1
    assert place_at(craft, 145) == pytest.approx((0, 0, 1), abs=1e-3)


def test_a_held_tilt_drifts_at_g_tan_and_keeps_the_height():
    craft, _ = add_quad("ATTITUDE", feels_air=False)
    bpy.context.view_layer.objects.active = craft
    bpy.ops.rbsim.add_flight_target()
    target = craft.rbsim.flight.target
    target.rotation_euler.y, target.location.z = 0.1, 2
    bake()
    early, middle, late = (place_at(craft, frame) for frame in (97, 121, 145))
    assert early - 2 * middle + late == pytest.approx((9.81 * math.tan(0.1), 0, 0), abs=0.01)
    assert late[2] == pytest.approx(2, abs=1e-3)


@pytest.mark.parametrize(("heading", "bearing"), [("TARGET", 1), ("START", 0.3), ("FORWARD", math.pi / 4)])
def test_waypoints_are_passed_at_their_frames_in_any_listed_order(scene, heading, bearing):
    scene.frame_start, scene.render.fps = 11, 20
    craft, _ = add_quad("WAYPOINTS", rotation_euler=(0, 0, 0.3))
    craft.rbsim.flight.heading = heading
    add_waypoint(craft, 125, (2, 2, 1), 2)
    add_waypoint(craft, 70, (2, 0, 2), 1)
    bake()
    assert place_at(craft, 70) == pytest.approx((2, 0, 2), abs=0.02)
    assert place_at(craft, 125) == pytest.approx((2, 2, 1), abs=0.02)
    assert bearing_at(craft, 70) == pytest.approx(bearing, abs=0.03)
    assert not warnings_shown()


def test_added_waypoints_fly_as_they_are_and_can_be_removed():
    craft, _ = add_quad("WAYPOINTS")
    bpy.context.view_layer.objects.active = craft
    for _ in range(3):
        bpy.ops.rbsim.add_entry(kind="WAYPOINTS")
    bpy.ops.rbsim.remove_entry(kind="WAYPOINTS", index=2)
    bake()
    assert [entry.frame for entry in craft.rbsim.waypoints] == [49, 97]
    assert place_at(craft, 97) == pytest.approx((1.2, 0, 1), abs=0.01)


def test_a_keyframed_object_is_followed_through_more_than_a_turn():
    craft, _ = add_quad("FOLLOW")
    target = craft.rbsim.flight.target = add("Target")
    key(target, "location", f1=(0, 0, 1), f70=(2, 1, 2), f130=(0, 3, 1))
    key(target, "rotation_euler", f1=(0, 0, 0), f140=(0, 0, 7))
    bake()
    for frame in range(1, 146, 12):
        assert place_at(craft, frame) == pytest.approx(place_at(target, frame), abs=0.06)
        assert math.cos(bearing_at(craft, frame) - bearing_at(target, frame)) > 0.99
    assert not warnings_shown()


@pytest.mark.parametrize("interpolation", ["LINEAR", "CONSTANT"])
def test_a_craft_faces_the_way_to_a_target_with_abrupt_keys(interpolation):
    craft, _ = add_quad("FOLLOW")
    target = craft.rbsim.flight.target = add("Target")
    craft.rbsim.flight.heading = "FORWARD"
    key(target, "location", f10=(0, 0, 1), f50=(0, 2, 1))
    for point in curves.curves_of(target)[1].keyframe_points:
        point.interpolation = interpolation
    bake()
    assert place_at(craft, 145) == pytest.approx((0, 2, 1), abs=0.01)
    assert bearing_at(craft, 145) == pytest.approx(math.pi / 2, abs=0.01)


@pytest.mark.parametrize(("turn", "up"), [((math.pi / 2, 0, 0), "Y"), ((0, -math.pi / 2, 0), "X")])
def test_a_model_whose_z_is_not_up_turns_like_its_target(turn, up):
    craft = make_body(add_box("Craft", size=(0.2, 0.2, 0.2), rotation_euler=turn), mass=1)
    bpy.context.view_layer.update()
    rotors = [add("Rotor", parent=craft) for _ in range(4)]
    for rotor, (x, y) in zip(rotors, np.ndindex(2, 2), strict=True):
        rotor.location = (0.4 * x - 0.2, 0.4 * y - 0.2, 0) @ np.array(craft.matrix_world)[:3, :3]
    make_rotors(rotors)
    assert {rotor.rbsim.rotor.axis for rotor in rotors} == {up}
    bpy.context.view_layer.objects.active, craft.rbsim.flight.mode = craft, "FOLLOW"
    bpy.ops.rbsim.add_flight_target()
    craft.rbsim.flight.target.rotation_euler.z += 1
    bake()
    np.testing.assert_allclose(world_at(craft, 145), world_at(craft.rbsim.flight.target, 145), atol=1e-3)


def test_a_thick_scaled_circle_is_flown_once_round_and_nose_first(scene):
    scene.frame_end = 250
    bpy.ops.curve.primitive_bezier_circle_add(location=(2, 0, 1))
    circle = bpy.context.object
    circle.scale, circle.data.bevel_depth = (2, 2, 2), 0.1
    craft, _ = add_quad("CURVE")
    flight = craft.rbsim.flight
    flight.curve, flight.nose, flight.departure, flight.arrival = circle, "Y", 13, 229
    bake()
    for frame in range(1, 250, 8):
        assert np.linalg.norm(place_at(craft, frame) - (2, 0, 1)) == pytest.approx(2, abs=0.03)
    for frame, x in ((13, 0), (121, 4), (229, 0)):
        assert place_at(craft, frame) == pytest.approx((x, 0, 1), abs=0.03)
    assert bearing_at(craft, 121, axis=1) == pytest.approx(-math.pi / 2, abs=0.05)
    assert not warnings_shown()
    assert (len(bpy.data.curves), circle.data.bevel_depth) == (1, pytest.approx(0.1))


@pytest.mark.parametrize(("kind", "halfway"), [("POLY", (2, 0, 1)), ("NURBS", (1.5, 0.5, 1))])
def test_other_kinds_of_curve_are_flown_over_the_frame_range(kind, halfway):
    craft, _ = add_quad("CURVE")
    craft.rbsim.flight.curve = add_curve([(0, 0, 1), (2, 0, 1), (2, 2, 1)], kind)
    bake()
    assert place_at(craft, 73) == pytest.approx(halfway, abs=0.15 if kind == "POLY" else 0.02)
    assert place_at(craft, 145) == pytest.approx((2, 2, 1), abs=0.02)
    assert not warnings_shown()


def test_an_empty_on_a_follow_path_constraint_is_followed():
    craft, _ = add_quad("FOLLOW")
    target = craft.rbsim.flight.target = add("Target")
    follow = target.constraints.new("FOLLOW_PATH")
    follow.target, follow.use_fixed_location = add_curve([(0, 0, 1), (3, 0, 1), (3, 3, 2)], "NURBS"), True
    for frame, follow.offset_factor in ((1, 0), (130, 1)):
        follow.keyframe_insert("offset_factor", frame=frame)
    bake()
    for frame in range(1, 146, 12):
        assert place_at(craft, frame) == pytest.approx(place_at(target, frame), abs=0.02)
    assert not warnings_shown()


def test_keyed_thrust_and_torque_accelerate_as_newton_and_euler_say(scene):
    craft, rotors = add_quad("MIXER", feels_air=False)
    for rotor in rotors:
        rotor.rbsim.rotor.lag = 0
    flight = craft.rbsim.flight
    flight.thrust = 11.81
    for frame, flight.torque.z in ((1, 0), (25, 0.03)):
        flight.keyframe_insert("torque", index=2, frame=frame)
    for point in curves.curves_of(craft)[0].keyframe_points:
        point.interpolation = "LINEAR"
    bake()
    assert place_at(craft, 25) == pytest.approx((0, 0, 2), abs=1e-4)
    assert bearing_at(craft, 25) == pytest.approx(0.03 / 6 / (2 * 0.3**2 / 12), abs=1e-4)


def test_a_path_that_is_too_fast_is_reported_with_the_frame_and_the_miss(scene):
    scene.frame_start, scene.frame_end = 101, 200
    craft, _ = add_quad("FOLLOW")
    target = craft.rbsim.flight.target = add("Target")
    key(target, "location", f110=(0, 0, 1), f130=(20, 0, 1))
    bake()
    frame, miss = re.search(
        r"Frame (\d+): Craft 'Craft' cannot follow .* ([\d.]+) m off", warnings_shown()
    ).groups()
    misses = {f: np.linalg.norm(place_at(craft, f) - place_at(target, f)) for f in range(101, 131)}
    assert int(frame) == pytest.approx(max(misses, key=misses.get), abs=1)
    assert float(miss) == pytest.approx(max(misses.values()), rel=0.02)


def test_orders_that_cannot_be_flown_are_refused_by_name():
    craft, rotors = add_quad()
    flight = craft.rbsim.flight

    def assert_refused(mode, words):
        flight.mode = mode
        with pytest.raises(RuntimeError, match=words):
            bake()
        assert not craft.rbsim.backup.is_baked

    assert_refused("FOLLOW", "'Craft' has a flight controller that follows an object that was deleted")
    flight.target = rotors[0]
    assert_refused("ATTITUDE", "moves with the simulated body 'Craft'")
    assert_refused("WAYPOINTS", "'Craft' has no waypoints")
    add_waypoint(craft, -3, (0, 0, 0))
    assert_refused("WAYPOINTS", "frame -3, before the scene starts")
    craft.rbsim.waypoints[0].frame = add_waypoint(craft, 30, (0, 0, 0)).frame
    assert_refused("WAYPOINTS", "two waypoints at frame 30")
    flight.curve = add_curve([(0, 0, 0)])
    assert_refused("CURVE", "'Path' has too few points")
    flight.curve.data.splines.new("POLY")
    assert_refused("CURVE", "'Path' has 2 splines")
    flight.curve, flight.nose = add_curve([(0, 0, 0), (1, 0, 0)]), "Z"
    assert_refused("CURVE", "Nose along its thrust")
    flight.departure = 200
    assert_refused("CURVE", "leaves at frame 200 and arrives at frame 145")
    assert len(bpy.data.curves) == 2

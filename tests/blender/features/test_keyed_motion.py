"""Keyframed targets, animated parents and bodies that are handed from their keys to physics."""

import math

import bpy
import numpy as np
import pytest
from checkout import module
from scenery import add, add_box, bake, curves, key, make_body, read_spec, snapshot, warnings_shown, world_at

import rbsim
from rbsim.rotations import Rotation

TURNED = (0.4, -0.9, 2.1)


def key_number(settings, name, *keys):
    """Each key is (frame, value, interpolation)."""
    for frame, value, _ in keys:
        setattr(settings, name, value)
        settings.keyframe_insert(name, frame=frame)
    (curve,) = (c for c in curves.curves_of(settings.id_data) if c.data_path == settings.path_from_id(name))
    for point, (_, _, interpolation) in zip(curve.keyframe_points, keys, strict=True):
        point.interpolation = interpolation
    curve.update()
    return curve


def make_linear(obj, interpolation="LINEAR"):
    for curve in curves.curves_of(obj):
        for point in curve.keyframe_points:
            point.interpolation = interpolation


def add_cart(mode="EFFORT"):
    cart = make_body(add_box("Cart"), joint="PRISMATIC", axis=(1, 0, 0), mass=1)
    cart.rbsim.motor.enabled, cart.rbsim.motor.mode = True, mode
    return cart, cart.rbsim.motor


def _mixed(motor):
    keys = [(-3, 0, "BEZIER"), (6, 4, "CONSTANT"), (9.5, -3, "LINEAR"), (14, 2, "BOUNCE"), (22, -1, "BEZIER")]
    return key_number(motor, "effort", *keys)


def _lopsided(motor):
    first, last = key_number(motor, "effort", (2, 0, "BEZIER"), (20, 3, "BEZIER")).keyframe_points
    first.handle_right_type = last.handle_left_type = "FREE"
    first.handle_right, last.handle_left = (2, 4), (4, 3)


def _cycling(motor):
    key_number(motor, "effort", (1, 0, "LINEAR"), (4.3, 2, "LINEAR")).modifiers.new("CYCLES")


def _noisy(motor):
    key_number(motor, "effort", (1, 1, "LINEAR")).modifiers.new("NOISE")


def _driven(motor):
    motor.driver_add("effort").driver.expression = "3 * sin(frame / 2) + (2 if frame > 10.3 else 0)"


def _in_the_nla(motor):
    _mixed(motor)
    animation = motor.id_data.animation_data
    animation.nla_tracks.new().strips.new("Push", 4, animation.action).scale = 0.5
    animation.action = None


@pytest.mark.parametrize("animate", [_mixed, _lopsided, _cycling, _noisy, _driven, _in_the_nla])
def test_a_cart_moves_by_the_double_integral_of_the_effort_that_blender_shows(scene, animate):
    cart, motor = add_cart()
    animate(motor)
    times, efforts = (np.arange(4800) + 0.5) / 4800, []
    for frame in 1 + 24 * times:
        scene.frame_set(int(frame), subframe=frame % 1)
        efforts.append(motor.effort)
    for _ in range(2):
        bake()
        assert world_at(cart, 25)[0, 3] == pytest.approx(np.mean((1 - times) * efforts), abs=5e-4)
    assert np.ptp(efforts) > 0.3


def test_a_servo_follows_its_keys_which_stay_editable_after_a_bake():
    cart, motor = add_cart("POSITION")
    curve = key_number(motor, "travel", (1, 0, "LINEAR"), (13, 1, "CONSTANT"), (16, 0.5, "CONSTANT"))
    bake()
    assert [world_at(cart, frame)[0, 3] for frame in (7, 25)] == pytest.approx([0.5, 0.5], abs=1e-5)
    assert motor.travel == 0.5
    curve.keyframe_points[-1].co[1] = -0.25
    bake()
    assert world_at(cart, 25)[0, 3] == pytest.approx(-0.25, abs=1e-5)
    bpy.ops.rbsim.clear_bake()
    assert [(c.data_path, len(c.keyframe_points)) for c in curves.curves_of(cart)] == [
        ("rbsim.motor.travel", 3)
    ]


def test_removing_a_feedback_term_leaves_the_others_their_own_keys():
    cart, _ = add_cart()
    for goal in (1, 2):
        term = cart.rbsim.feedbacks.add()
        term.source = cart
        key_number(term, "travel", (1, goal, "LINEAR"))
    with bpy.context.temp_override(object=cart):
        bpy.ops.rbsim.remove_entry(kind="FEEDBACKS", index=0)
    assert [term.target for term in read_spec().feedbacks] == [2]
    assert len(curves.curves_of(cart)) == 1


def _keyed_hand():
    hand = add("Hand", rotation_euler=(0, 0, 0))
    key(hand, "location", f1=(0, 0, 0), f13=(1, 0, 0))
    return {"parent": hand}


def _hand_above_a_still_object():
    return {"parent": add("Grip", scale=(2, -1, 3), **_keyed_hand())}


def _constrained_hand():
    follower = add("Follower")
    follower.constraints.new("COPY_LOCATION").target = _keyed_hand()["parent"]
    return {"parent": follower}


def _driven_hand():
    hand = add("Hand")
    hand.driver_add("location", 0).driver.expression = "smoothstep(1, 13, frame)"
    return {"parent": hand}


def _bone():
    bpy.ops.object.armature_add()
    key(bpy.context.object.pose.bones[0], "location", f1=(0, 0, 0), f13=(1, 0, 0))
    return {"parent": bpy.context.object, "parent_type": "BONE", "parent_bone": "Bone"}


def _animated_body():
    return {"parent": make_body(_keyed_hand()["parent"], use_animation=True)}


def _fixed_body():
    return {"parent": make_body(_keyed_hand()["parent"], joint="FIXED")}


@pytest.mark.parametrize(
    "mount",
    [
        _keyed_hand,
        _hand_above_a_still_object,
        _constrained_hand,
        _driven_hand,
        _bone,
        _animated_body,
        _fixed_body,
    ],
)
def test_a_spring_on_a_moving_hand_rings_as_the_closed_form_says(scene, mount):
    """The hand moves by 3 s^2 - 2 s^3 with s = 2 t, so the lag obeys x'' + w^2 x = 96 t - 24."""
    scene.use_gravity, rate = False, 9.0
    bob = make_body(
        add_box("Bob", **mount()), joint="PRISMATIC", axis=(1, 0, 0), mass=1, joint_stiffness=rate**2
    )
    scene.frame_set(1)
    before = {obj: snapshot(obj) for obj in scene.objects if obj != bob}
    for _ in range(2):
        bake()
        for frame in (4, 8.5, 13):
            t = (frame - 1) / 24
            lag = (96 * (t - math.sin(rate * t) / rate) - 24 * (1 - math.cos(rate * t))) / rate**2
            assert world_at(bob, frame)[0, 3] == pytest.approx(12 * t**2 - 16 * t**3 + lag, abs=1e-4)
    scene.frame_set(1)
    assert {obj: snapshot(obj) for obj in before} == before
    assert not warnings_shown()


def test_a_free_body_under_a_turning_parent_flies_straight_on(scene):
    scene.use_gravity, table = False, add("Table")
    key(table, "rotation_euler", f1=(0, 0, 0), f25=(0, 0, 20))
    make_linear(table)
    puck = make_body(add_box(parent=table, location=(0.1, 0, 0)), use_parent_motion=True)
    bake()
    for frame in (7, 25):
        np.testing.assert_allclose(world_at(puck, frame)[:3, 3], (0.1, 2 * (frame - 1) / 24, 0), atol=1e-3)


@pytest.mark.parametrize("handover", [13, 7.5, 1])
def test_a_thrown_body_keeps_its_velocity_and_its_keys(scene, handover):
    ball = make_body(add_box("Ball"), use_animation=True, handover_frame=handover)
    key(ball, "location", f0=(-0.125, 0, -0.25), f13=(1.5, 0, 3))
    key(ball, "rotation_euler", f0=(0, 0, -0.25), f13=(0, 0, 3))
    make_linear(ball)
    scene.frame_set(1)
    before = snapshot(ball)
    for _ in range(2):
        bake()
        for frame in (5, 13, 25):
            time, falling = (frame - 1) / 24, max(frame - handover, 0) / 24
            world = world_at(ball, frame)
            np.testing.assert_allclose(
                world[:3, 3], (3 * time, 0, 6 * time - 9.81 * falling**2 / 2), atol=5e-4
            )
            np.testing.assert_allclose(world[:2, 0], (math.cos(6 * time), math.sin(6 * time)), atol=2e-3)
    bpy.ops.rbsim.edit_start_pose()
    assert snapshot(ball) == before


def test_a_keyed_gear_turns_another_through_many_turns():
    crank = make_body(add_box("Crank"), joint="REVOLUTE", use_animation=True)
    key(crank, "rotation_euler", f1=(0, 0, 0), f25=(0, 0, 30))
    gear = make_body(add_box("Gear", location=(1, 0, 0)), joint="REVOLUTE")
    coupling = gear.rbsim.couplings.add()
    coupling.other, coupling.ratio = crank, -0.5
    bake()
    for frame in (9, 25):
        bpy.context.scene.frame_set(frame)
        assert gear.rotation_euler.z == pytest.approx(-0.5 * crank.rotation_euler.z, abs=1e-3)


def test_a_spring_hangs_from_a_keyed_empty(scene):
    scene.use_gravity, hook = False, add("Hook")
    key(hook, "location", f1=(1, 0, 0), f25=(2, 0, 0))
    make_linear(hook)
    bob = make_body(add_box(), mass=1)
    bob.rbsim.springs.add().other = hook
    bake()
    assert world_at(bob, 25)[0, 3] == pytest.approx(1 - math.sin(10) / 10, abs=1e-4)


@pytest.mark.parametrize(
    ("joint", "rows"),
    [
        (rbsim.Revolute((1, 2, 3), (0.1, 0, 0.2), start=0.5), [0.5, 5, 9]),
        (rbsim.Prismatic((1, 2, 3), start=0.5), [0.5, 2, -1]),
        (rbsim.Helical((1, 2, 3), (0.1, 0, 0.2), pitch=0.1), [0, 4, -3]),
        (rbsim.Planar((1, 2, -3)), [(0, 0, 0), (1, 2, 3), (0, -1, 5)]),
        (rbsim.Spherical((0.1, 0, 0.2)), [(1, 0, 0, 0), (1, 1, 0, 0), (1, 1, 2, 0)]),
        (rbsim.Free(), [(0, 0, 0, 1, 0, 0, 0), (1, 2, 3, 1, 1, 0, 0), (0, 1, 0, 1, 1, 2, 0)]),
    ],
    ids=lambda given: type(given).__name__,
)
def test_an_animation_of_a_spec_becomes_keys_that_bake_to_its_motion(joint, rows):
    spec, turn = rbsim.Spec(), Rotation.from_rotation_vector(TURNED).as_quaternion()
    shape = rbsim.Box((0.3, 0.2, 0.1), position=(0.1, 0, 0))
    spec.add_body("Arm", joint=joint, shapes=[shape], position=(1, 2, 3), orientation=turn)
    spec.add_animation("Arm", rbsim.Track([0, 0.5, 1], rows), until=0.75)
    module("rbsim_addon.translate.build_scene").add_spec(bpy.context, spec)
    bake()
    run = rbsim.simulate(spec.compile(), 1, fps=24)
    for sample in (0, 7, 18, 24):
        world = world_at(bpy.data.objects["Arm"], 1 + sample)
        np.testing.assert_allclose(world[:3, 3], run.position("Arm")[sample], atol=2e-3)
        np.testing.assert_allclose(
            world[:3, :3], Rotation(run.orientation("Arm")[sample]).as_matrix(), atol=2e-3
        )


def test_a_hand_that_jumps_or_leaves_its_joint_is_refused():
    hand = _keyed_hand()["parent"]
    make_body(add_box(parent=hand), joint="REVOLUTE")
    make_linear(hand, "CONSTANT")
    with pytest.raises(RuntimeError, match="'Hand' jumps at frame 13,"):
        bpy.ops.rbsim.bake()
    make_linear(make_body(hand, joint="REVOLUTE", use_animation=True))
    with pytest.raises(RuntimeError, match="'Hand' is animated in a way that its joint does not allow"):
        bpy.ops.rbsim.bake()


@pytest.mark.parametrize("easing", ["ELASTIC", "BOUNCE", "CIRC", "EXPO"])
def test_a_loose_slider_stays_behind_however_its_hand_is_eased(easing):
    hand = _keyed_hand()["parent"]
    make_linear(hand, easing)
    # Held for a few frames first, so that it starts at rest.
    key(hand, "location", f3=(0, 0, 0))
    curves.curves_of(hand)[0].keyframe_points[0].interpolation = "LINEAR"
    slider = make_body(add_box(parent=hand), joint="PRISMATIC", axis=(1, 0, 0))
    bake()
    for frame in (6, 11, 25):
        assert world_at(slider, frame)[0, 3] == pytest.approx(0, abs=1e-4)


def test_a_ball_is_thrown_by_the_arm_that_it_is_parented_to():
    arm = add("Arm")
    key(arm, "rotation_euler", f1=(0, 0, 0), f25=(0, 2, 0))
    ball = make_body(add_box(parent=arm, location=(-1, 0, 0)), use_animation=True, handover_frame=13)
    bake()
    # It leaves at 1 rad and 3 rad/s, and flies for half a second.
    expected = (1.5 * math.sin(1) - math.cos(1), 0, math.sin(1) + 1.5 * math.cos(1) - 9.81 / 8)
    np.testing.assert_allclose(world_at(ball, 25)[:3, 3], expected, atol=2e-4)


def test_a_hand_that_changes_its_scale_is_reported():
    hand = _keyed_hand()["parent"]
    key(hand, "scale", f1=(1, 1, 1), f13=(2, 2, 2))
    make_body(add_box(parent=hand), joint="REVOLUTE")
    bake()
    assert "'Hand' changes its scale" in warnings_shown()

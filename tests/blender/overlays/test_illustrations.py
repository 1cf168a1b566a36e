"""What renders carries the run's own numbers."""

import math

import bpy
import numpy as np
import pytest
from armatures import add_armature, bone_at
from checkout import module
from illustrated import ends_of, illustrate, points_of, tip_of, value_of
from numpy.testing import assert_allclose
from scenery import add, add_box, add_tumbler, bake, key, make_body, read_spec, world_at

import rbsim

KINDS = module("rbsim_addon.overlays.vectors").KINDS
Slopes = module("rbsim_addon.baking.slopes").Slopes
G = np.array([0, 0, -9.81])


def brick_inertia(mass, size=(0.3, 0.2, 0.1)):
    return mass / 12 * (np.square(size).sum() - np.square(size))


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_thrown_brick_has_the_arrows_of_free_flight(scene, metres):
    scene.unit_settings.scale_length = metres
    make_body(brick := add_tumbler(rotation_euler=(0.3, 0.2, 0.1)), mass=2, gravity_scale=0.5)
    bake()
    illustrate(*KINDS)
    run, world = rbsim.simulate(read_spec().compile(), 0.5, fps=24), world_at(brick, 13)
    turn, rate = world[:3, :3], run.angular_velocity("Tumbler")[-1]
    center = (world @ (0.1, 0.05, -0.02, 1))[:3]
    for name, value in {
        "Weight": G,
        "Velocity": (1, 0.5, 4) + G / 4,
        "Angular Velocity": rate,
        "Angular Momentum": turn @ (brick_inertia(2) * metres**2 * (turn.T @ rate)),
    }.items():
        assert_allclose(value_of(f"Tumbler {name}", 13), value, atol=2e-3 * np.linalg.norm(value))
        assert_allclose(ends_of(f"Tumbler {name}", 13)[0], center, atol=1e-4 / metres)
    # Round-off is not blown up into an arrow.
    assert not {"Tumbler Torque", "Tumbler Joint Force", "Tumbler Contact Force"} & set(
        bpy.data.objects.keys()
    )


def test_a_swinging_bar_with_a_welded_bob_has_the_forces_and_the_torque_of_its_closed_form(scene):
    scene.rbsim.slow_motion = 2
    bar = add_box("Bar", size=(1, 0.1, 0.1), center=(0.7, 0, 0), location=(1, 2, 3))
    make_body(bar, joint="REVOLUTE", axis=(0, 1, 0), anchor=(0.2, 0, 0), mass=3, collides=False)
    make_body(
        add_box("Bob", size=(0.2,) * 3, parent=bar, location=(1.2, 0, 0)),
        joint="FIXED",
        mass=1,
        collides=False,
    )
    bake()
    illustrate("joint_force", "torque", "weight")
    reach, about_pivot = (3 * 0.5 + 1) / 4, 3 * (1.01 / 12 + 0.25) + 0.08 / 12 + 1
    for frame in (1, 9, 20, 25):
        along = world_at(bar, frame)[:3, 0]
        speeding, squared = (4 * 9.81 * reach * part / about_pivot for part in (along[0], -2 * along[2]))
        acceleration = reach * (speeding * np.cross((0, 1, 0), along) - squared * along)
        assert_allclose(value_of("Bar Joint Force", frame), 4 * (acceleration - G), atol=0.02)
        assert_allclose(
            value_of("Bar Torque", frame), (0, (about_pivot - 4 * reach**2) * speeding, 0), atol=3e-3
        )
        assert_allclose(ends_of("Bar Joint Force", frame)[0], (1.2, 2, 3), atol=1e-5)
    forces = [bpy.data.objects[f"Bar {name}"]["value_per_length"] for name in ("Weight", "Joint Force")]
    assert forces[0] == pytest.approx(forces[1])


def test_the_torque_on_a_crooked_wheel_that_turns_twice_in_a_frame_is_eulers(scene):
    axis = np.array([1, 0, 2]) / 5**0.5
    wheel = make_body(add_box("Wheel"), joint="REVOLUTE", axis=axis, speed=310, mass=2, use_gravity=False)
    bake()
    illustrate("torque")
    torque = 310**2 * np.cross(axis, brick_inertia(2) * axis)
    assert_allclose(
        value_of("Wheel Torque", 10), world_at(wheel, 10)[:3, :3] @ torque, atol=2e-3 * abs(torque).max()
    )


def test_slopes_are_exact_for_a_quartic_on_either_side_of_a_jump():
    times = np.arange(30) / 10
    values = times**4 - times + 50 * (times > 1.25)
    slopes = Slopes(times, np.arange(30)).of(values[None, None])[0][0, 0]
    assert_allclose(slopes, 4 * times**3 - 1, atol=1e-9)


def test_a_plank_on_two_trestles_gets_a_force_from_each_by_the_law_of_the_lever(scene):
    for name, x in (("Near", -0.2), ("Far", 0.8)):
        make_body(add_box(name, size=(0.004, 1, 1), location=(x, 0, -0.5)), joint="FIXED")
    make_body(add_box("Plank", size=(2, 0.2, 0.1), location=(0, 0, 0.05)), mass=5)
    bake()
    illustrate("contact_force")
    names = "Plank Contact Force", "Plank Contact Force.001"
    found = sorted([*ends_of(name, 25)[0], *value_of(name, 25)] for name in names)
    assert_allclose(np.array(found)[:, [0, 2]], [(-0.2, 0), (0.8, 0)], atol=3e-3)
    # Statics fixes only the sums of their friction, and of their moments along the plank.
    assert 0.8 * found[0][1] + 0.2 * found[1][1] == pytest.approx(0, abs=1e-3)
    assert_allclose(np.array(found)[:, 5], np.multiply((0.8, 0.2), 5 * 9.81), atol=0.05)
    assert_allclose(np.sum(found, axis=0)[3:], -5 * G, atol=0.01)


def test_weight_follows_keyed_gravity_and_a_planet(scene):
    make_body(add_box(), mass=2)
    key(scene, "gravity", f1=(0, 0, -10), f10=(3, 0, -2))
    bake()
    illustrate("weight")
    assert_allclose([value_of("Box Weight", at) for at in (1, 20)], [(0, 0, -20), (6, 0, -4)], atol=1e-3)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.rbsim.add_preset(preset="CUBESAT")
    bpy.context.scene.frame_end = 20
    bake()
    spec = read_spec()
    run = module("rbsim_addon.baking.recording").load(bpy.context.scene)
    speeding = np.gradient(run.velocities[:, 0].astype(float), run.times, axis=0)
    assert spec.planets[0].j2
    assert_allclose(run.weights[1:-1, 0] / run.masses[0], speeding[1:-1], atol=1e-3)


def test_an_ellipsoid_touches_a_plane_that_stays_and_draws_its_polhode_on_itself(scene):
    make_body(
        brick := add_tumbler(rotation_euler=(0.3, 0.2, 0.1)), velocity=(0, 0, 0), use_gravity=False, mass=1
    )
    bake()
    illustrate("ellipsoid", "principal_axes", "angular_momentum")
    plane = world_at(bpy.data.objects["Tumbler Invariable Plane"], 1)
    assert_allclose(np.cross(plane[:3, 2], value_of("Tumbler Angular Momentum", 1)), 0, atol=1e-5)
    for frame in (8, 25):
        to_brick, center = np.linalg.inv(world_at(brick, frame)), np.array((0.1, 0.05, -0.02))

        def own(points, to_brick=to_brick, center=center):
            return points @ to_brick[:3, :3].T + to_brick[:3, 3] - center

        shell = points_of("Tumbler Inertia Ellipsoid", frame)
        levels = own(shell) ** 2 @ brick_inertia(1)
        assert_allclose(levels, levels[0], rtol=2e-3)
        assert ((shell - plane[:3, 3]) @ plane[:3, 2]).max() == pytest.approx(0, abs=1e-3)
        touch = tip_of("Tumbler Polhode", frame)
        assert own(touch) ** 2 @ brick_inertia(1) == pytest.approx(levels[0], rel=2e-3)
        assert (touch - plane[:3, 3]) @ plane[:3, 2] == pytest.approx(0, abs=2e-4)
        assert_allclose(tip_of("Tumbler Herpolhode", frame), touch, atol=5e-4)
        for axis, name in enumerate(("Least", "Middle", "Greatest")):
            assert np.ptp(own(points_of(f"Tumbler {name} Axis", frame)), axis=0).argmax() == axis


def test_a_point_on_the_rim_of_a_fast_wheel_draws_a_circle(scene):
    wheel = make_body(add_box("Wheel", scale=(2, 1, 1)), joint="REVOLUTE", speed=2.02 * 24 * math.tau)
    scene.frame_end, scene.cursor.location, bpy.context.view_layer.objects.active = 6, (0.3, 0, 0.05), wheel
    bake()
    bpy.ops.rbsim.trace_point()
    illustrate()
    path = np.array([point.co[:3] for point in bpy.data.objects["Wheel Point Trail"].data.splines[0].points])
    assert_allclose(np.linalg.norm((path[1:] + path[:-1])[:, :2] / 2, axis=1), 0.3, atol=0.01)
    assert_allclose(tip_of("Wheel Point Trail", 4), (world_at(wheel, 4) @ (0.15, 0, 0.05, 1))[:3], atol=1e-3)
    assert not scene.rbsim.is_outdated


def test_a_bone_has_arrows_and_a_traced_tip(scene):
    rig = add_armature(
        [("root", None, (0, 0, 0), (0, 0, 1)), ("arm", "root", None, (1, 0, 1))], scale=(2, 2, 2)
    )
    arm = make_body(rig.pose.bones["arm"], joint="SPHERICAL", mass=3)
    bake()
    bpy.context.view_layer.objects.active, rig.data.bones.active = rig, arm.bone
    scene.frame_set(1)
    scene.cursor.location = (2, 0, 2)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.rbsim.trace_point()
    illustrate("weight")
    assert_allclose(value_of(f"{rig.name}: arm Weight", 9), 3 * G, atol=1e-3)
    assert_allclose(tip_of("arm Point Trail", 9), (bone_at(arm, 9) @ (0, 1, 0, 1))[:3], atol=1e-3)


def test_a_spring_joins_its_ends_and_a_slack_rope_keeps_its_length_in_a_later_bake(scene):
    bob, hook = make_body(add_box("Bob", scale=(1, 2, 1))), add("Hook", location=(0, 1, 1))
    spring, rope = bob.rbsim.springs.add(), bob.rbsim.loops.add()
    spring.point, spring.other = (0.1, 0, 0), hook
    rope.joint, rope.other_anchor, rope.slack, rope.length = "DISTANCE", (2, 0, 0), True, 2.5
    bake()
    illustrate()
    spring.stiffness = 300
    bake()
    coil, line = (points_of(name, 9).reshape(-1, 8, 3).mean(axis=1) for name in ("Bob Spring", "Bob Rope"))
    world = world_at(bob, 9)
    assert_allclose(coil[[0, -1]], [(world @ (0.1, 0, 0, 1))[:3], (0, 1, 1)], atol=1e-5)
    along = (coil[-1] - coil[0]) / math.dist(coil[0], coil[-1])
    radii = np.linalg.norm(np.cross(coil[2:-2] - coil[0], along), axis=1)
    assert radii.min() == pytest.approx(radii.max(), rel=1e-3) and radii.min() > 0.02
    assert_allclose(line[[0, -1]], [world[:3, 3], (2, 0, 0)], atol=1e-5)
    assert math.dist(line[0], line[-1]) < 2.3
    assert np.linalg.norm(np.diff(line, axis=0), axis=1).sum() == pytest.approx(2.5, rel=0.02)


def test_arrows_follow_a_new_bake_and_keep_the_users_words(scene):
    box = make_body(add_box(), mass=2)
    bake()
    illustrate("weight")
    bpy.data.objects["Box Weight Label"].data.body, bpy.data.objects["Box Trail"].hide_render = "Poids", True
    box.rbsim.mass = 3
    bake()
    assert_allclose(value_of("Box Weight", 5), 3 * G, atol=1e-3)
    assert (
        bpy.data.objects["Box Weight Label"].data.body == "Poids"
        and bpy.data.objects["Box Trail"].hide_render
    )


def test_a_label_faces_the_camera_and_spells_its_arrows_value(scene):
    make_body(add_box(), mass=2, velocity=(3, 0, 0))
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"), location=(0, 0, 9))
    bake()
    illustrate("velocity")
    label = bpy.data.objects["Box Velocity Label"]
    assert label.data.body == "Velocity"
    label.data.body = "X"
    for frame in (1, 25):
        speed = np.linalg.norm((3, 0, 0) + G * (frame - 1) / 24)
        spelt, nodes = add_box("Spelt"), module("rbsim_addon.blender.node_trees").TreeBuilder("Spelt")
        filled = nodes.add(
            "GeometryNodeFillCurve", nodes.add("GeometryNodeStringToCurves", f"{speed:.1f} m/s", 0.9)[0]
        )
        nodes.finish(nodes.add("GeometryNodeRealizeInstances", filled[0])[0])
        nodes.put_on(spelt, "Spelt")
        world = world_at(label, frame)
        letters = (points_of(label.name, frame) - world[:3, 3]) @ np.linalg.inv(world[:3, :3]).T
        letters = letters[(abs(letters[:, 2]) < 1e-3) & (letters[:, 1] < -0.05)]
        wanted = points_of(spelt.name, frame)
        assert_allclose(letters - letters[0], wanted - wanted[0], atol=1e-3)
        assert_allclose(world[:2, 2], 0, atol=1e-6)


@pytest.mark.parametrize("turns", [False, True])
def test_a_riding_camera_keeps_its_place_on_the_body(scene, turns):
    brick = bpy.context.view_layer.objects.active = add_tumbler(
        scale=(1, -2, 1), rotation_euler=(0.3, 0.2, 0.1)
    )
    bake()
    scene.frame_set(5)
    bpy.ops.rbsim.add_riding_camera(turns=turns)
    views = [(world_at(scene.camera, frame), world_at(brick, frame)) for frame in (5, 20)]
    for camera, body in views:
        seen = np.linalg.inv(camera) @ body @ (0.1, 0.05, -0.02, 1)
        assert_allclose(seen[:2], 0, atol=1e-3)
        assert -8 < seen[2] < -0.5
        assert_allclose(camera[:3, :3].T @ camera[:3, :3], np.eye(3), atol=1e-5)
    early, late = (
        np.linalg.inv(camera[:3, :3]) @ (body[:3, :3] if turns else np.eye(3)) for camera, body in views
    )
    assert_allclose(early, late, atol=1e-4)
    assert views[0][0][2, 0] == pytest.approx(0, abs=1e-5) and not scene.rbsim.is_outdated


def test_making_them_again_leaves_nothing_behind_and_keeps_what_the_user_added(scene):
    add_tumbler().rbsim.springs.add().other_point = 0, 0, 1
    bake()
    kinds = "objects", "meshes", "curves", "actions", "node_groups", "materials", "shape_keys"
    illustrate(*KINDS, "ellipsoid", "principal_axes")
    bpy.data.collections["rbsim Arrows and Trails"].objects.link(add("Mine"))
    names, counts = set(bpy.data.objects.keys()), [len(getattr(bpy.data, kind)) for kind in kinds]
    illustrate()
    assert (set(bpy.data.objects.keys()), [len(getattr(bpy.data, kind)) for kind in kinds]) == (names, counts)
    assert list(read_spec().bodies) == ["Tumbler"] and not scene.rbsim.is_outdated


def test_a_pushed_crate_has_a_whole_free_body_diagram_and_a_resting_one_no_other_force(scene):
    make_body(add_box("Floor", (9, 9, 1), location=(0, 0, -0.75)), joint="FIXED")
    for name, y in (("Crate", 0), ("Idle", 2)):
        make_body(add_box(name, (0.5, 0.5, 0.5), location=(0, y, 0)), mass=2)
    bpy.data.objects["Crate"].rbsim.forces.add().force = (12, 0, 0)
    bake()
    illustrate("weight", "contact_force", "other_force")
    assert_allclose(value_of("Crate Other Forces", 12), (12, 0, 0), atol=0.02)
    assert_allclose(value_of("Crate Contact Force", 12), (-9.81, 0, 19.62), atol=0.02)
    assert "Idle Other Forces" not in scene.objects


def test_the_other_force_on_a_hanging_mass_is_its_springs():
    bob = make_body(add_box("Bob"), mass=2)
    spring = bob.rbsim.springs.add()
    spring.other, spring.stiffness = add("Hook", location=(0, 0, 1)), 50
    bake()
    illustrate("other_force")
    for frame in (1, 8, 17):
        assert_allclose(value_of("Bob Other Forces", frame), -50 * world_at(bob, frame)[:3, 3], atol=2e-3)


def test_arrows_are_hidden_while_there_is_no_bake_and_keep_their_words_when_a_body_is_renamed(scene):
    body = add_tumbler()
    bake()
    illustrate("angular_momentum")
    bpy.data.objects["Tumbler Angular Momentum Label"].data.body = "L"
    collection = bpy.data.collections["rbsim Arrows and Trails"]
    collection.hide_viewport = True
    bpy.ops.rbsim.clear_bake()
    assert collection.hide_render
    body.name = "Book"
    bake()
    assert collection.hide_viewport and not (collection.hide_render or scene.rbsim.is_outdated)
    assert bpy.data.objects["Book Angular Momentum Label"].data.body == "L"

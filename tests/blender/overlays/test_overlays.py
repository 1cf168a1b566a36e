"""The overlays' lines and what is made from them, against closed forms."""

import math

import bpy
import numpy as np
import pytest
from armatures import add_armature, bone_at
from checkout import module
from numpy.testing import assert_allclose
from scenery import add, add_box, add_primitive, add_tumbler, bake, make_body, world_at

import rbsim

lines, curves = module("rbsim_addon.overlays.lines"), module("rbsim_addon.blender.fcurves")
SWITCHES = (
    "centers",
    "principal_axes",
    "colliders",
    "angular_momentum",
    "contacts",
    "ellipsoid",
    "weight",
    "torque",
)


def drawn(frame=1):
    scene = bpy.context.scene
    for name in SWITCHES:
        setattr(scene.rbsim.overlay, name, True)
    scene.frame_set(int(frame), subframe=frame % 1)
    lines.refresh(bpy.context)
    assert not lines.state.fixed.note
    return lines.current(scene)


def middle(figure):
    return (figure.min(axis=(0, 1)) + figure.max(axis=(0, 1))) / 2


def direction(line):
    return (line[1] - line[0]) / np.linalg.norm(line[1] - line[0])


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_thrown_brick_carries_its_centre_axes_and_shape_along_a_parabola(scene, metres):
    scene.unit_settings.scale_length = metres
    brick = add_tumbler(scale=(1, -2, 1), rotation_euler=(0.3, 0.2, 0.1))
    brick.rbsim.collides = True
    start = (world_at(brick, 1) @ (0.1, 0.05, -0.02, 1))[:3]
    bake()
    found, world = drawn(13), world_at(brick, 13)
    center = start + np.array([0.5, 0.25, 2 - 9.81 / 8]) / metres
    assert_allclose(middle(found["centers"]), center, atol=2e-3)
    assert_allclose(found["paths"][4 * 12, 0], center, atol=1e-4)
    # Its edges are 0.3, 0.4 and 0.1.
    for style, axis in (("least_axis", 1), ("middle_axis", 0), ("greatest_axis", 2)):
        assert_allclose(np.cross(direction(found[style][0]), world[:3, axis]), 0, atol=1e-3)
    local = (found["colliders"] - world[:3, 3]) @ np.linalg.inv(world[:3, :3]).T
    assert_allclose(
        abs(local - (0.1, 0.05, -0.02)), np.broadcast_to((0.15, 0.1, 0.05), (12, 2, 3)), atol=1e-4
    )


def test_angular_momentum_stands_still_while_its_body_tumbles_with_a_welded_part(scene):
    brick = add_tumbler()
    make_body(add_box("Lump", parent=brick, location=(0, 0.4, 0)), joint="FIXED", collides=False)
    bake()
    first, later = (drawn(frame)["angular_momentum"][0] for frame in (1, 17.5))
    assert_allclose(later[1] - later[0], first[1] - first[0], atol=1e-5)
    assert np.linalg.norm(first[1] - first[0]) > 0.3


def test_a_hinge_shows_its_axis_and_its_hand_comes_to_rest_on_the_drawn_stop(scene):
    stand = add("Stand", location=(1, 2, 3), scale=(2, 2, 2))
    flap = add_box("Flap", center=(0.2, 0, 0), parent=stand)
    make_body(flap, joint="REVOLUTE", axis=(0, 1, 0), start=0.2, lower_limit=-0.3, upper_limit=0.7)
    bake()
    found = drawn(25)
    assert_allclose(found["joints"][0].mean(axis=0), (1, 2, 3), atol=1e-6)
    assert_allclose(direction(found["joints"][0]), (0, 1, 0), atol=1e-6)
    lower, upper = map(direction, found["limits"][-2:])
    assert_allclose([lower, upper], [(math.cos(at), 0, -math.sin(at)) for at in (-0.5, 0.5)], atol=1e-6)
    assert_allclose(direction(found["joints"][-1]), upper, atol=1e-4)


def test_a_bone_shows_its_cone_and_comes_down_on_the_rim(scene):
    bones = [("root", None, (0, 0, 0), (0, 0, 1)), ("arm", "root", None, (1, 0, 1))]
    arm = add_armature(bones, location=(1, 2, 3), scale=(2, 2, 2)).pose.bones["arm"]
    make_body(arm, joint="SPHERICAL", axis=(0, 1, 0), cone=0.5)
    bake()
    found = drawn(25)
    assert scene.frame_current == 25
    assert_allclose(middle(found["centers"]), (bone_at(arm, 25) @ (0, 0.5, 0, 1))[:3], atol=2e-3)
    assert_allclose(found["limits"][-1, 0], (1, 2, 5), atol=1e-5)
    for line in (found["limits"][-1], found["limits"][-3], found["joints"][-1]):
        assert direction(line)[0] == pytest.approx(math.cos(0.5), abs=1e-3)


def test_a_spring_and_a_rod_join_their_ends_at_any_frame(scene):
    bob, hook = make_body(add_box("Bob")), add("Hook", location=(0, 1, 1))
    spring, rod = bob.rbsim.springs.add(), bob.rbsim.loops.add()
    spring.point, spring.other = (0.1, 0, 0), hook
    rod.joint, rod.other_anchor = "DISTANCE", (1, 0, 1)
    bake()
    found, world = drawn(9)["links"], world_at(bob, 9)
    coil = found[12:-1]
    assert_allclose([coil[0, 0], coil[-1, 1]], [(world @ (0.1, 0, 0, 1))[:3], (0, 1, 1)], atol=1e-6)
    assert_allclose(found[-1], [world[:3, 3], (1, 0, 1)], atol=1e-6)


def test_contact_points_show_only_once_a_box_has_landed(scene):
    make_body(add_box("Floor", size=(4, 4, 1), location=(0, 0, -0.5)), joint="FIXED")
    make_body(add_box(location=(1, 0, 0.3)))
    bake()
    assert "contacts" not in drawn(2)
    points = drawn(25)["contacts"][::3].mean(axis=1).astype(float).round(3)
    assert sorted(points.tolist()) == [[x, y, 0] for x in (0.85, 1.15) for y in (-0.1, 0.1)]
    bpy.ops.rbsim.clear_bake()
    assert not {"contacts", "paths"} & set(drawn(25))


def test_a_hull_is_drawn_without_the_hollows_of_its_mesh(scene):
    make_body(add_primitive("torus", major_radius=1, minor_radius=0.25), collision="HULL")
    assert np.linalg.norm(drawn()["colliders"][..., :2], axis=2).min() > 0.99


def test_a_large_scene_draws_only_what_is_selected(scene):
    boxes = [make_body(add_box(location=(x, 0, 0)), joint="REVOLUTE") for x in range(201)]
    bpy.context.view_layer.update()
    boxes[7].select_set(True)
    lines.refresh(bpy.context)
    assert_allclose(middle(lines.current(scene)["joints"]), (7, 0, 0), atol=1e-3)
    assert "only selected" in lines.state.fixed.note


@pytest.mark.parametrize("preset", rbsim.presets.ALL)
def test_every_preset_has_overlays(scene, preset):
    # A larger wall is drawn only where it is selected.
    bpy.ops.rbsim.add_preset(preset=preset.upper(), wrecking_ball_shards=50)
    found = drawn()
    assert ("colliders" if preset == "vortex_pour" else "centers") in found
    assert all(np.isfinite(figure).all() for figure in found.values())
    assert set(found) <= set(module("rbsim_addon.overlays.drawing").STYLES)


def test_arrows_and_trails_that_render_match_the_overlay_and_replace_the_last_ones(scene):
    bpy.ops.rbsim.add_preset(preset="QUADCOPTER")
    scene.frame_end = 49
    bake()
    bpy.ops.rbsim.make_illustrations()
    counts = [len(kind) for kind in (bpy.data.objects, bpy.data.meshes, bpy.data.curves, bpy.data.actions)]
    bpy.ops.rbsim.make_illustrations()
    assert counts == [
        len(kind) for kind in (bpy.data.objects, bpy.data.meshes, bpy.data.curves, bpy.data.actions)
    ]
    made = bpy.data.collections["rbsim Arrows and Trails"].objects
    arrows, (trail,) = ([obj for obj in made if obj.type == kind] for kind in ("MESH", "CURVE"))
    found = drawn(30)
    ends = [(world_at(arrow, 30) @ [(0, 0), (0, 0), (0, 1), (1, 1)])[:3].T for arrow in arrows]
    assert_allclose(ends, found["thrust"][::5], atol=1e-5)
    tube = trail.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    assert_allclose(
        np.mean([vertex.co for vertex in tube.vertices[-8:]], axis=0), found["paths"][4 * 29, 0], atol=2e-3
    )


def test_a_trail_keeps_step_with_a_body_that_later_rests(scene):
    make_body(add_box(), joint="PRISMATIC", lower_limit=-1)
    bake()
    bpy.ops.rbsim.make_illustrations()
    scene.frame_set(7)
    tube = bpy.data.objects["Box Trail"].evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    assert min(vertex.co.z for vertex in tube.vertices) == pytest.approx(-9.81 / 32, abs=1e-4)


def test_what_has_nothing_to_show_is_refused(scene):
    add_tumbler()
    bake()
    scene.rbsim.overlay.paths = False
    with pytest.raises(RuntimeError, match="no arrow or path"):
        bpy.ops.rbsim.make_illustrations()
    with pytest.raises(RuntimeError, match="No body has a joint"):
        bpy.ops.rbsim.show_curves(kind="JOINTS")
    scene.rbsim.result.recording = scene.rbsim.result.recording[:400]
    with pytest.raises(RuntimeError, match="Press Bake"):
        bpy.ops.rbsim.show_curves(kind="ENERGY")


def test_looking_at_a_bake_does_not_put_it_out_of_date(scene):
    add_tumbler()
    bake()
    drawn()
    bpy.ops.rbsim.make_illustrations()
    bpy.ops.rbsim.show_curves(kind="ENERGY")
    assert not module("rbsim_addon.baking.freshness").is_outdated(scene)

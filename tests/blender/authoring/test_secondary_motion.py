"""Tails, hair and earrings."""

import math

import bpy
import numpy as np
import pytest
from armatures import add_armature
from characters import joints_at, key_physics
from scenery import add_box, add_primitive, bake, curves, key, select, warnings_shown, world_at

TAIL = [f"tail{place}" for place in range(5)]


def add_animal(scale=1.0):
    bones = [("body", None, (0, -0.5, 1), (0, 0, 1))]
    for place, name in enumerate(TAIL):
        bones.append((name, bones[-1][0], None if place else (0, 0.05, 1), (0, 0.17 + 0.12 * place, 1)))
    rig = add_armature(bones, scale=(scale,) * 3)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in TAIL
    return rig


def trot(rig, period):
    """It sways and bounces, and is back where it began after so many frames."""
    body = rig.pose.bones["body"]
    key(
        body,
        "location",
        **{"f1": (0.1, 0, 0), f"f{1 + period // 2}": (-0.1, 0, 0.08), f"f{1 + period}": (0.1, 0, 0)},
    )
    for curve in curves.curves_of(rig):
        curve.modifiers.new("CYCLES")


@pytest.mark.parametrize("operator", ["make_ragdoll", "add_secondary_motion"])
def test_a_tail_stays_attached_and_weighs_what_its_size_suggests(operator):
    masses = []
    for scale in (2, 1):
        rig = add_animal(scale)
        getattr(bpy.ops.rbsim, operator)()
        masses.append(sum(rig.pose.bones[name].rbsim.mass for name in TAIL))
        bpy.ops.object.mode_set(mode="OBJECT")
    assert masses == pytest.approx([8 * (own := 1000 * math.pi * 0.03**2 * 0.6), own], rel=1e-4)
    bake()
    found = joints_at(rig, range(1, 26), TAIL)
    assert np.abs(found[:, 0, 0] - (0, 0.05, 1)).max() < 1e-6
    assert found[:, -1, 1, 2].min() < 0.9


def test_a_tail_starts_settled_and_settles_again(scene):
    rig, scene.frame_end = add_animal(), 90
    key(rig.pose.bones["body"], "location", f10=(0, 0, 0), f18=(0.4, 0, 0))
    bpy.ops.rbsim.add_secondary_motion()
    bake()
    tips = joints_at(rig, range(1, 91), TAIL)[:, -1, 1]
    assert np.ptp(tips[:10], axis=0).max() < 1e-4 and np.ptp(tips[-10:], axis=0).max() < 1e-4
    assert tips[13, 0] < 0.15
    assert np.abs(tips[-1] - tips[0]) == pytest.approx((0.4, 0, 0), abs=1e-3)


@pytest.mark.parametrize("is_rigged", [False, True])
@pytest.mark.parametrize("last", [25, 24])
def test_a_looped_tail_ends_as_it_starts_and_is_the_motion_of_a_long_run(scene, last, is_rigged):
    rig = add_animal()
    trot(rig, 24)
    if is_rigged:
        rig.pose.bones["tail2"].constraints.new("LIMIT_ROTATION")
    bpy.ops.rbsim.add_secondary_motion()
    scene.frame_end = 145
    bake()
    steady = joints_at(rig, range(121, 121 + last), TAIL)
    for name in TAIL:
        rig.pose.bones[name].rbsim.use_loop = True
    scene.frame_end = last
    bake()
    found = joints_at(rig, range(1, 1 + last), TAIL)
    assert not warnings_shown()
    assert np.abs(found - steady).max() < 1e-3
    assert last == 24 or np.abs(found[0] - found[-1]).max() < 1e-5


def test_a_loop_that_never_repeats_is_closed_and_named(scene):
    rig = add_animal()
    trot(rig, 24)
    bpy.ops.rbsim.add_secondary_motion(strength=0, loop=True)
    for name in TAIL:
        rig.pose.bones[name].rbsim.joint_damping = 0
    bake()
    assert np.ptp(joints_at(rig, [1, 25], TAIL), axis=0).max() < 1e-5
    assert "does not repeat itself" in warnings_shown()


def test_an_earring_hangs_from_its_top_swings_and_settles(scene):
    rig, scene.frame_end = add_armature([("head", None, (0, 0, 1.5), (0, 0, 1.7))]), 70
    ring = add_primitive(
        "torus", major_radius=0.015, minor_radius=0.002, location=(0.1, 0, 1.55), rotation=(0, math.pi / 2, 0)
    )
    world = ring.matrix_world.copy()
    ring.parent, ring.parent_type, ring.parent_bone = rig, "BONE", "head"
    ring.matrix_world = world
    key(rig.pose.bones["head"], "location", f5=(0, 0, 0), f12=(0.1, 0, 0))
    bpy.ops.rbsim.add_secondary_motion()
    top, carrier = np.linalg.solve(world, (0.1, 0, 1.567, 1)), joints_at(rig, range(1, 71))[:, 0, 0]
    bake()
    worlds = np.array([world_at(ring, frame) for frame in range(1, 71)])
    assert np.abs((worlds @ top)[:, :3] - carrier - (0.1, 0, 0.067)).max() < 1e-4
    offsets = worlds[:, 0, 3] - carrier[:, 0] - 0.1
    assert np.abs(offsets).max() > 0.003 and np.abs(offsets[-10:]).max() < 1e-5


def test_what_hangs_from_nothing_is_refused():
    select(box := add_box())
    with pytest.raises(RuntimeError, match="'Box' hangs from nothing"):
        bpy.ops.rbsim.add_secondary_motion()
    assert not box.rbsim.enabled


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_tail_whose_bones_run_from_its_tip_hangs_from_the_body(scale):
    bones = [(f"body{place}", None, (0, -0.2 * place, 1), (0, -0.2 * place - 0.2, 1)) for place in range(6)]
    for place, name in enumerate(TAIL):
        bones.append((name, bones[-1][0], None if place else (0, 0.6, 1), (0, 0.48 - 0.12 * place, 1)))
    rig = add_armature(bones, scale=(scale,) * 3)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in TAIL
    key(rig.pose.bones["body0"], "location", f5=(0, 0, 0), f15=(0.2, 0, 0))
    bpy.ops.rbsim.add_secondary_motion()
    bake()
    found = joints_at(rig, range(1, 26), ["body0", *TAIL])
    assert np.abs(found[:, -1, 1] - found[:, 0, 0]).max() < 1e-4
    assert found[:, 1, 0, 2].max() < 0.97 * scale


@pytest.mark.parametrize("is_ragdoll", [True, False])
def test_a_ragdolls_tail_swings_while_the_figure_is_still_animated(scene, is_ragdoll):
    rig = add_animal()
    rig.pose.bones["body"].rbsim.enabled = is_ragdoll
    bpy.ops.rbsim.add_secondary_motion()
    bpy.ops.object.mode_set(mode="OBJECT")
    key_physics(rig, f15=0, f16=1)
    bake()
    body, *_, tip = joints_at(rig, [10], ["body", *TAIL])[0, :, 1, 2]
    assert body == pytest.approx(1, abs=1e-6)
    assert tip < 0.98 if is_ragdoll else tip == pytest.approx(1, abs=1e-6)
    rig.pose.bones[TAIL[0]].rbsim.use_own_physics ^= True
    assert scene.rbsim.is_outdated

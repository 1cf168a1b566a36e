"""Make Ragdoll on the rigs that people use, and what a bake makes of them."""

import math

import bpy
import numpy as np
import pytest
from armatures import add_armature, add_humanoid, add_stairs
from characters import add_rigify_human, add_skin, joints_at, key_physics, skin_at, stumble
from checkout import module
from scenery import add_box, bake, curves, key, make_body, push_down, reopen, select, warnings_shown, world_at

import rbsim

FRAMES = np.arange(1, 251)
SIDES = [
    (
        ("Shoulder", "Arm", "ForeArm", "Hand"),
        "Spine1",
        [(6, 144, 0), (18, 143, 0), (45, 143, -1), (71, 143, 0), (82, 143, 0)],
    ),
    (("UpLeg", "Leg", "Foot"), "Hips", [(9, 94, 0), (9, 53, 1.5), (9, 10, -2), (9, 4, 15)]),
]


def bodies_of(rig):
    return {bone.name: bone.rbsim for bone in rig.pose.bones if bone.rbsim.enabled}


def add_floor():
    make_body(add_box("Floor", (20, 20, 1), location=(0, 0, -0.5)), joint="FIXED")


def all_of(rig):
    """What a bake might leave behind, at the first frame."""
    bpy.context.scene.frame_set(1)
    animation, channels = (
        rig.animation_data,
        ("location", "rotation_quaternion", "rotation_euler", "scale", "bbone_scalein"),
    )
    keyed = (*curves.curves_of(rig), *curves.curves_in_strips(rig))
    return {
        "bones": [
            (bone.rotation_mode, [getattr(bone, name)[:] for name in channels]) for bone in rig.pose.bones
        ],
        "constraints": [
            (each.name, each.mute, each.influence) for bone in rig.pose.bones for each in bone.constraints
        ],
        "keys": [
            (curve.data_path, curve.mute, [point.co[:] for point in curve.keyframe_points]) for curve in keyed
        ],
        "drivers": [(curve.data_path, curve.mute) for curve in animation.drivers],
        "data": (bpy.data.actions.keys(), bpy.data.objects.keys()),
    }


def depth_in_stairs(points):
    """How far each point is inside the steps of `add_stairs`, or under the floor."""
    y, z = points[..., 1], points[..., 2]
    steps = np.arange(14)[:, None, None]
    inside = np.minimum(0.2 * (14 - steps) - z, y + 0.25 * steps + 0.125)
    return np.maximum(np.where(np.abs(points[..., 0]) < 1.5, inside.max(axis=0), -1), -z)


def exported(rig, kind, folder):
    """Its copy, after a trip through a file."""
    path = str(folder / f"figure.{kind}")
    select(*rig.children, rig)
    if kind == "fbx":
        options = {
            "bake_anim_use_all_actions": False,
            "bake_anim_use_nla_strips": False,
            "bake_anim_simplify_factor": 0,
        }
        bpy.ops.export_scene.fbx(filepath=path, use_selection=True, use_armature_deform_only=True, **options)
    else:
        bpy.ops.export_scene.gltf(
            filepath=path, use_selection=True, export_animation_mode="SCENE", export_def_bones=True
        )
    known = set(bpy.data.objects)
    if kind == "fbx":
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    else:
        bpy.ops.import_scene.gltf(filepath=path)
    return next(obj for obj in set(bpy.data.objects) - known if obj.pose)


def test_a_rigify_human_follows_its_ik_falls_down_stairs_and_gets_up(scene, tmp_path):
    (rig, skin), scene.frame_end = add_rigify_human(), 250
    rig.location = (0, 0, 2.8)
    add_stairs()
    stumble(rig)
    animated = np.r_[1:31, 220:251] - 1
    joints, shape = joints_at(rig, FRAMES), skin_at(skin, FRAMES[animated])
    controls = joints_at(rig, [100], ["torso", "hand_ik.L", "foot_ik.R"])
    bpy.ops.rbsim.make_ragdoll()
    bodies = bodies_of(rig)
    assert [name for name, own in bodies.items() if own.joint == "FREE"] == ["DEF-spine"]
    assert (len(bodies), bodies["DEF-shin.L"].joint, bodies["DEF-shin.R"].joint) == (
        21,
        "REVOLUTE",
        "REVOLUTE",
    )
    assert 70 < sum(own.mass for own in bodies.values()) < 100
    key_physics(rig, f30=0, f31=1, f190=1, f220=0)
    before = all_of(rig)
    bake()
    assert not (warnings_shown() or scene.rbsim.is_outdated)
    assert joints_at(rig, [100], ["torso", "hand_ik.L", "foot_ik.R"]) == pytest.approx(controls, abs=1e-6)
    found, shapes = joints_at(rig, FRAMES), skin_at(skin, FRAMES)
    assert np.abs(found - joints)[animated].max() < 1e-3
    assert np.abs(shapes[animated] - shape).max() < 1e-3
    assert np.abs(np.diff(found[28:31], 2, axis=0)).max() < 0.03
    assert np.abs(np.diff(found[188:224], 2, axis=0)).max() < 0.06
    assert shapes[189, :, 2].mean() < 1.2
    assert depth_in_stairs(shapes[30:190]).max() < 0.02
    edges = np.array([edge.vertices for edge in skin.data.edges])
    assert np.linalg.norm(shapes[:, edges[:, 0]] - shapes[:, edges[:, 1]], axis=2).max() < 0.15
    nose, head = (joints_at(rig, [1, 100], [name])[:, 0, 0] for name in ("DEF-nose", "DEF-spine.006"))
    assert np.ptp(np.linalg.norm(nose - head, axis=1)) < 1e-4

    reopen(tmp_path / "human.blend")
    rig = bpy.data.objects["rig"]
    assert not bpy.context.scene.rbsim.is_outdated
    bpy.ops.rbsim.clear_bake()
    assert all_of(rig) == before


def test_a_stretching_rig_without_bendy_bones_is_matched_too_and_shown_live(scene):
    (rig, skin), scene.frame_end = add_rigify_human(), 30
    for bone in rig.data.bones:
        bone.bbone_segments = 1
    add_floor()
    stumble(rig)
    key_physics(rig, f12=0, f13=1, f22=1, f28=0)
    bpy.ops.rbsim.make_ragdoll()
    shape, before = skin_at(skin, FRAMES[:30]), all_of(rig)
    bake()
    found, baked = skin_at(skin, FRAMES[:30]), joints_at(rig, [20])[0]
    assert np.abs(found - shape)[np.r_[:12, 27:30]].max() < 1e-4 < 0.1 < np.abs(found - shape)[20].max()
    bpy.ops.rbsim.clear_bake()
    job = module("rbsim_addon.live.scene_view").SceneView(bpy.context)
    (live := rbsim.LiveSimulation(job.model, fps=24)).advance_to(19 / 24)
    job.show(live.latest(), 20)
    bpy.context.view_layer.update()
    assert np.array([bone.head for bone in rig.pose.bones if bone.bone.use_deform]) == pytest.approx(
        baked[:, 0], abs=5e-3
    )
    module("rbsim_addon.live.stash").put_all_back()
    assert all_of(rig) == before


@pytest.mark.parametrize("kind", ["fbx", "glb"])
def test_a_baked_rigify_human_survives_export_and_has_the_same_limbs_after_it(scene, tmp_path, kind):
    (rig, _), scene.frame_end = add_rigify_human(), 40
    add_floor()
    stumble(rig)
    key_physics(rig, f10=0, f11=1, f30=1, f38=0)
    bpy.ops.rbsim.make_ragdoll()
    bake()
    baked = joints_at(rig, FRAMES[:40])[:, :, 0]
    names, limbs = [bone.name for bone in rig.pose.bones if bone.bone.use_deform], set(bodies_of(rig))
    copy = exported(rig, kind, tmp_path)
    assert np.linalg.norm(joints_at(copy, FRAMES[:40], names)[:, :, 0] - baked, axis=2).max() < 2e-3
    select(copy)
    bpy.ops.rbsim.make_ragdoll()
    assert set(bodies_of(copy)) == limbs


def add_game_figure(untrusted):
    """In centimetres with Y up, under a root. An untrusted one has short bones that all point one way."""
    bones = [("root", None, (0, 0, 0), (0, 0, 20)), ("Hips", "root", (0, 100, 0), (0, 112, 0))]
    bones += [("Spine", "Hips", (0, 112, 0), (0, 130, 0)), ("Spine1", "Spine", (0, 130, 0), (0, 155, 0))]
    bones += [("Head", "Spine1", (0, 155, 0), (0, 175, 2))]
    for side, sign in (("Left", 1), ("Right", -1)):
        for names, above, points in SIDES:
            for name, head, tail in zip(names, points, points[1:], strict=False):
                bones.append((side + name, above, *((sign * x, y, z) for x, y, z in (head, tail))))
                above = side + name
    rig = add_armature(bones, scale=(0.01,) * 3, rotation_euler=(math.pi / 2, 0, 0), location=(0, 0, 0.1))
    radii = {name: 12 if name in "Hips Spine1 Head" else 5 for name, *_ in bones[1:]}
    skin = add_skin(rig, radii, 2.5)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.edit_bones if untrusted else ():
        bone.tail = np.add(bone.head, (0, 0, untrusted))
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig, skin


@pytest.mark.parametrize("has_skin", [True, False])
@pytest.mark.parametrize("untrusted", [0, 1, 4000])
def test_an_imported_figure_gets_its_limbs_whatever_its_bones_lengths(scene, untrusted, has_skin):
    (rig, skin), scene.frame_end = add_game_figure(untrusted), 50
    skin.rbsim.use_shape = has_skin
    add_floor()
    select(rig)
    bpy.ops.rbsim.make_ragdoll()
    bodies = bodies_of(rig)
    assert set(bodies) == set(rig.pose.bones.keys()) - {"root"}
    assert (bodies["Hips"].joint, bodies["LeftLeg"].joint) == ("FREE", "REVOLUTE")
    assert 3 < bodies["LeftUpLeg"].mass < 11 and 35 < sum(own.mass for own in bodies.values()) < 75
    bodies["Hips"].velocity = (0.3, 1, 0)
    bake()
    assert not warnings_shown()
    heights = skin_at(skin, FRAMES[:50])[..., 2]
    assert heights.min() > (-0.02 if has_skin else -0.08) and heights[-1].max() < 0.7


def test_masses_follow_the_skin():
    found = []
    for thigh in (0.05, 0.1):
        doll = add_humanoid()
        add_skin(doll, {bone.name: thigh if "thigh" in bone.name else 0.05 for bone in doll.pose.bones}, 0.02)
        bpy.ops.rbsim.make_ragdoll()
        found.append(bodies_of(doll)["thigh.L"].mass)
    assert found[0] == pytest.approx(1000 * math.pi * 0.05**2 * 0.41, rel=0.25)
    assert 3 < found[1] / found[0] < 5


def test_a_rig_whose_deforming_bones_hang_from_nothing_becomes_one_figure(scene):
    doll = add_humanoid()
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in list(doll.data.edit_bones):
        copy = doll.data.edit_bones.new(f"DEF-{bone.name}")
        copy.head, copy.tail, copy.roll, bone.use_deform = bone.head, bone.tail, bone.roll, False
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in (bone for bone in doll.pose.bones if bone.bone.use_deform):
        copying = bone.constraints.new("COPY_TRANSFORMS")
        copying.target, copying.subtarget = doll, bone.name[4:]
    add_floor()
    bpy.ops.rbsim.make_ragdoll()
    assert doll.pose.bones["DEF-finger.L"].rbsim.hangs_from == "DEF-forearm.L"
    bodies_of(doll)["DEF-hips"].velocity = (0, 1, 0)
    bake()
    ends = joints_at(doll, [25], ["DEF-thigh.R", "DEF-shin.R", "DEF-forearm.L", "DEF-finger.L"])[0]
    assert ends[::2, 1] == pytest.approx(ends[1::2, 0], abs=1e-4)
    assert ends[..., 2].max() < 0.7


@pytest.mark.parametrize("steering", ["ik", "driver", "hinged", "combined"])
def test_a_plain_rig_is_followed_as_it_plays_and_given_back(scene, steering):
    doll = add_humanoid(location=(0, 0, 0.2))
    arm = doll.pose.bones["upper_arm.L"]
    key(doll.pose.bones["chest"], "rotation_quaternion", f1=(1, 0, 0, 0), f25=(0.98, 0.2, 0, 0))
    if steering in ("ik", "combined"):
        reaching = doll.pose.bones["finger.L"].constraints.new("IK")
        reaching.target, reaching.chain_count = add_box("Aim", location=(0.5, -0.3, 1.4)), 3
        key(reaching.target, "location", f1=(0.5, -0.3, 1.4), f25=(0.4, -0.3, 1.7))
    if steering == "driver":
        arm.rotation_mode = "XYZ"
        arm.driver_add("rotation_euler", 0).driver.expression = "frame / 30"
    arm.bone.use_inherit_rotation = steering != "hinged"
    select(doll)
    if steering == "combined":
        push_down(doll)
        doll.animation_data.action_blend_type = "COMBINE"
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="DESELECT")
        module("rbsim_addon.authoring.ragdoll").make_ragdoll(
            bpy.context, doll, [arm, *arm.children], None, 0, False
        )
    else:
        bpy.ops.rbsim.make_ragdoll()
    key_physics(doll, f12=0, f13=1)
    joints, before = joints_at(doll, FRAMES[:25]), all_of(doll)
    for _ in range(2):
        bake()
        found = joints_at(doll, FRAMES[:25])
        assert np.abs(found - joints)[:12].max() < 1e-4
        assert np.abs(found - joints)[12].max() < 0.02 < np.abs(found - joints)[24].max()
        assert not scene.rbsim.is_outdated
    bpy.ops.rbsim.clear_bake()
    assert all_of(doll) == before


def test_a_rigify_bake_is_taken_on_from_a_frame_locked_and_pushed_down(scene):
    (rig, skin), scene.frame_end = add_rigify_human(), 40
    add_floor()
    stumble(rig)
    key_physics(rig, f10=0, f11=1)
    bpy.ops.rbsim.make_ragdoll()
    unbaked = skin_at(skin, [30])
    bake()
    whole = skin_at(skin, FRAMES[:40])
    box = make_body(add_box(location=(5, 0, 1)))
    assert bpy.ops.rbsim.bake(from_frame=20) == {"FINISHED"}
    again = skin_at(skin, FRAMES[:40])
    assert np.abs(again - whole)[:20].max() < 1e-4 and np.abs(again - whole)[:23].max() < 0.01
    for own in bodies_of(rig).values():
        own.locked = True
    bake()
    bpy.ops.rbsim.clear_bake()
    assert np.array_equal(skin_at(skin, FRAMES[:40]), again) and world_at(box, 40)[2, 3] == 1
    strip = push_down(rig)
    bpy.ops.rbsim.clear_bake()
    assert np.abs(skin_at(skin, FRAMES[:40]) - again).max() < 1e-4
    strip.mute = True
    bpy.ops.rbsim.clear_bake()
    assert np.abs(skin_at(skin, [30]) - unbaked).max() < 1e-5


def test_reading_a_rig_goes_in_slices_between_which_the_scene_is_as_it_was(scene):
    rehearsal, doll = module("rbsim_addon.scene.rehearsal"), add_humanoid()
    doll.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    key(doll.pose.bones["chest"], "rotation_quaternion", f1=(1, 0, 0, 0), f25=(0.98, 0.2, 0, 0))
    bpy.ops.rbsim.make_ragdoll(strength=1, pin_root=True)
    scene.frame_end = 4
    bake()
    baked, before = joints_at(doll, [4]), all_of(doll)
    footage, shares = rehearsal.plan(bpy.context), []
    while not rehearsal.advance(bpy.context, footage, 0):
        shares.append(footage.progress)
        assert all_of(doll) == before
    assert shares == pytest.approx(np.arange(1, 20) / 20)
    job = module("rbsim_addon.baking.bake").Bake(bpy.context, footage=footage)
    job.finish()
    job.write(bpy.context)
    assert np.array_equal(joints_at(doll, [4]), baked)


def test_a_bone_that_is_scaled_away_in_the_animation_stays_hidden(scene):
    doll = add_humanoid()
    hand = doll.pose.bones["forearm.L"]
    key(hand, "scale", f2=(1, 1, 1), f5=(0, 0, 0), f8=(0, 0, 0), f11=(1, 1, 1))
    bpy.ops.rbsim.make_ragdoll()
    key_physics(doll, f15=0, f16=1)
    joints = joints_at(doll, FRAMES[:15])
    bake()
    assert np.abs(joints_at(doll, FRAMES[:15]) - joints).max() < 1e-4

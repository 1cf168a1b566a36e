"""Settings that make a ragdoll of an armature, or of some of its bones."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from .. import features
from ..blender import fcurves, messages
from ..blender.reset import reset
from ..blender.units import Units
from ..scene import keyability, presence, skeleton, staging
from ..scene.footage import bone_matrices
from ..scene.played_skeleton import moved_from_rest, rigid
from ..shapes import skins
from . import limb_kinds
from .anatomy import Anatomy
from .riders import riders_of

Bone = bpy.types.PoseBone
# In kg: of a figure with no skin to go by. And the density of flesh.
USUAL_MASS, DENSITY = 70.0, 1000.0
# A knee or an elbow must be bent this far at rest to show which way it folds, and then folds up to so far.
LEAST_BEND, MOST_BEND = math.radians(1), math.radians(140)
# An animation that turns it this far shows that better. It may bend it so far sideways.
PLAIN_BEND, MOST_WOBBLE = math.radians(20), math.radians(15)
# The damping of a joint over the inertia that hangs from it, in 1/s.
SLUGGISHNESS = 2.0
# Frames of the animation that are looked at, and the controls in a selection that stands for the whole rig.
MOST_FRAMES, MANY_CONTROLS = 120, 30


def make_ragdoll(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    chosen: list[Bone],
    mass: float | None,
    strength: float,
    pins_root: bool,
    is_attached: bool = False,
) -> list[Bone]:
    """Make bodies of the chosen bones, or of all that matter if none are chosen, and return them.

    Without a `mass` they weigh what their size suggests. With `is_attached`, none is Free.
    """
    keyability.check_editable(armature)
    if armature.rbsim.backup.has_curves:
        raise messages.refusal(armature, "is baked. Clear the bake first.")
    if not (every_bone := list(armature.pose.bones)):
        raise messages.refusal(armature, "has no bones. Add some.")
    if not is_attached and sum(not bone.bone.use_deform for bone in chosen) > MANY_CONTROLS:
        chosen = []
    depsgraph = context.evaluated_depsgraph_get()
    meshes = skeleton.skins_of(armature, presence.objects_in(context.scene))
    read = [skins.Skin.read(mesh, armature, depsgraph) for mesh in meshes]
    anatomy = Anatomy(
        armature, chosen, {every_bone[place] for skin in read for place in np.unique(skin.bones)}
    )
    points = skins.points_by_limb(read, list(map(anatomy.limb_of, every_bone)))
    hulls = {limb: hull for limb, own in points.items() if (hull := skins.hull_around(own))}
    metres = Units.of(context.scene).metres * armature.matrix_world.median_scale
    tips = {limb: anatomy.tip_of(limb) for limb in anatomy.limbs}
    sizes = {
        limb: _size_of(anatomy, limb, float(np.linalg.norm(tip)), hulls.get(limb))
        for limb, tip in tips.items()
    }
    volume = sum(own for _, own in sizes.values())
    mass = mass or (USUAL_MASS if anatomy.is_whole and not hulls else DENSITY * volume * metres**3)
    turns, riders = _turns_of(context, armature, anatomy), riders_of(armature, anatomy)

    for bone in every_bone if not chosen else ():
        bone.rbsim.property_unset("hangs_from")
    for bone, limb in riders.items():
        bone.rbsim.hangs_from = limb.name
    for limb, above in anatomy.limbs.items():
        settings, (radius, own_volume) = limb.rbsim, sizes[limb]
        reset(settings, but=(*features.GROUPS, "physics"))
        settings.enabled, settings.mass, settings.radius = True, mass * own_volume / volume, radius
        settings.friction, settings.use_skin = 0.7, limb in hulls
        settings.rolling_friction = settings.spinning_friction = 0.1 * radius * metres
        if (above := above or anatomy.mounts.get(limb)) and above != limb.parent:
            settings.hangs_from = above.name
        if limb in anatomy.mounts:
            settings.anchor = tips[limb] * armature.matrix_world.median_scale
        if np.abs(tips[limb] - skeleton.tip_of(limb)).max() > 1e-3 * limb.bone.length:
            settings.tip = tips[limb]
    for limb, above in anatomy.limbs.items():
        is_part = is_attached or (limb.parent and not (anatomy.is_whole or pins_root))
        if not (above or is_part or limb.bone.use_connect or limb in anatomy.mounts):
            limb.rbsim.use_animation = pins_root
            continue
        limb.rbsim.joint_damping, limb.rbsim.strength = (
            SLUGGISHNESS * _load_on(limb, anatomy) * metres**2,
            strength,
        )
        if not (
            above
            and limb not in anatomy.mounts
            and anatomy.kinds[limb].is_hinge
            and _make_hinge(limb, above, turns[limb])
        ):
            _make_ball(limb, anatomy.kinds[limb], turns[limb])
    return list(anatomy.limbs)


def _size_of(anatomy: Anatomy, limb: Bone, length: float, hull: rbsim.Mesh | None) -> tuple[float, float]:
    """Its radius and its volume, in the armature's lengths."""
    if hull:
        volume = rbsim.mass_properties(rbsim.Body(name=limb.name, shapes=[hull])).volume
        return math.sqrt(volume / (math.pi * length)), volume
    kind = anatomy.kinds[limb]
    radius = min(kind.radius * anatomy.size, (0.25 if kind is limb_kinds.OTHER else 0.9) * length)
    return radius, math.pi * radius**2 * length


def _load_on(limb: Bone, anatomy: Anatomy) -> float:
    """The inertia of all that hangs from its head, in kg and the armature's lengths."""
    total = 0.0
    for link in anatomy.below(limb):
        middle = skeleton.at_rest(link, limb) @ np.r_[skeleton.tip_of(link) / 2, 1]
        total += link.rbsim.mass * (middle[:3] @ middle[:3] + link.rbsim.radius**2)
    return total


def _turns_of(context: bpy.types.Context, armature: Any, anatomy: Anatomy) -> dict[Bone, Rotation]:
    """Each limb's turns from its rest pose as the rig plays, which its limits must allow."""
    scene, units, shots = context.scene, Units.of(context.scene), []
    frames = {key.co[0] for curve in fcurves.curves_of(armature) for key in curve.keyframe_points}
    if armature.animation_data:
        frames.update(
            np.linspace(units.first_frame, units.last_frame, min(units.intervals + 1, MOST_FRAMES)).round()
        )
    with staging.back_to_this_frame(scene), staging.without_skins(scene):
        for frame in (units.first_frame, *sorted(frames)[:: 1 + len(frames) // (2 * MOST_FRAMES)]):
            units.show(scene, frame)
            shots.append(bone_matrices(armature, context.evaluated_depsgraph_get()))
    played = dict(zip(armature.pose.bones, np.array(shots, dtype=float).swapaxes(0, 1), strict=True))
    found = {}
    for limb, above in anatomy.limbs.items():
        base = above or anatomy.mounts.get(limb, limb.parent)
        moved = moved_from_rest(limb, played[limb], base, played[base] if base else np.eye(4)[None])
        found[limb] = Rotation.from_matrix(rigid(moved)[:, :3, :3])
    return found


def _make_hinge(bone: Bone, above: Bone, turns: Rotation) -> bool:
    """Give a knee or an elbow a hinge with limits, and return whether that could be done.

    It cannot if neither the rest pose nor the animation shows the axis, or if the animation bends it sideways.
    """
    line, tip = -skeleton.at_rest(above, bone)[:3, 3], skeleton.tip_of(bone)
    axis, tips = np.cross(line, tip), turns.apply(tip)
    bend, reaches = math.atan2(np.linalg.norm(axis), line @ tip), tips @ tip / (tip @ tip)
    if reaches.min() < math.cos(PLAIN_BEND) and bend < PLAIN_BEND:
        axis = np.cross(tip, tips[reaches.argmin()])
    elif not LEAST_BEND < bend < MOST_BEND:
        return False
    axis = axis / np.linalg.norm(axis)
    if np.abs(tips @ axis).max() > math.sin(MOST_WOBBLE) * np.linalg.norm(tip):
        return False
    bend, quaternions = math.atan2(np.cross(line, tip) @ axis, line @ tip), turns.as_quaternion()
    angles = 2 * np.arctan2(quaternions[:, 1:] @ axis * np.sign(quaternions[:, 0]), np.abs(quaternions[:, 0]))
    settings, room = bone.rbsim, 1e-4
    settings.joint, settings.axis = "REVOLUTE", axis
    settings.lower_limit = min(-bend, angles.min() - room)
    settings.upper_limit = max(MOST_BEND - bend, angles.max() + room)
    return True


def _make_ball(bone: Bone, kind: limb_kinds.Kind, turns: Rotation) -> None:
    ball = rbsim.Spherical(axis=skeleton.tip_of(bone))
    swings, twists = np.transpose([ball.swing_and_twist(turn) for turn in turns.as_quaternion()])
    settings, twist, room = bone.rbsim, math.radians(kind.twist), math.radians(2)
    settings.joint, settings.cone = "SPHERICAL", max(math.radians(kind.cone), swings.max() + room)
    settings.twist = min(-twist, twists.min() - room), max(twist, twists.max() + room)

"""Settings that make a ragdoll of an armature. A bone's name says what part of the body it is."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from .. import features
from ..blender import messages
from ..blender.reset import reset
from ..blender.transform_channels import Channels
from ..blender.units import Units
from ..scene import keyability, skeleton
from ..scene.skeleton import lineage
from ..translate.read_bones import ALONG


class _Limb(NamedTuple):
    """The size and joint limits of one kind of limb, and the words in a bone's name that mark it.

    The radius is a share of the skeleton's size, and the angles are in degrees.
    """

    words: str
    radius: float
    cone: float
    twist: float
    is_hinge: bool = False


# The first that fits counts.
_LIMBS = (
    _Limb("fore.?arm|lower.?arm|elbow", 0.021, 80, 30, is_hinge=True),
    _Limb("thigh|up(per)?.?leg", 0.042, 65, 25),
    _Limb("shin|calf|knee|leg", 0.03, 70, 10, is_hinge=True),
    _Limb("shoulder|clavicle|collar", 0.025, 12, 8),
    _Limb("arm(?!ature)", 0.026, 85, 45),
    _Limb("hand|wrist", 0.018, 50, 25),
    _Limb("foot|ankle", 0.022, 30, 15),
    _Limb("head", 0.052, 30, 35),
    _Limb("neck", 0.03, 25, 25),
    _Limb("spine|chest|torso|hip|pelvis|abdomen", 0.062, 18, 15),
)
_OTHER = _Limb("", 0.03, 45, 20)
_DETAILS = (
    "finger|thumb|index|pinky|palm|toe|heel|face|eye|jaw|breast|twist|(ring|middle).?\\d|f_(ring|middle)"
)
# A bone that reaches less far than this share of the skeleton's size, with all under it, only rides along.
SHORTEST = 0.03
# A knee or an elbow must be bent this far at rest to show which way it folds, and then folds up to so far.
LEAST_BEND, MOST_BEND = math.radians(1), math.radians(140)
# The damping of a joint over the inertia that hangs from it, in 1/s.
SLUGGISHNESS = 2.0


def make_ragdoll(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    chosen: list[bpy.types.PoseBone],
    mass: float,
    strength: float,
    pins_root: bool,
) -> list[bpy.types.PoseBone]:
    """Make bodies of the chosen bones, or of all that matter if none are chosen, and return them."""
    keyability.check_editable(armature)
    if armature.rbsim.backup.has_curves:
        raise messages.refusal(armature, "is baked. Clear the bake first.")
    deforming = [bone for bone in armature.pose.bones if bone.bone.use_deform] or list(armature.pose.bones)
    if not deforming:
        raise messages.refusal(armature, "has no bones. Add some.")
    size = float(np.ptp([end for bone in deforming for end in _ends(bone)], axis=0).max())
    bones = chosen or [bone for bone in deforming if not _is_detail(bone, size)]
    limbs = {
        bone: next((limb for limb in _LIMBS if re.search(limb.words, _name(bone))), _OTHER) for bone in bones
    }
    radii = {
        bone: min(limb.radius * size, (0.25 if limb is _OTHER else 0.9) * bone.bone.length)
        for bone, limb in limbs.items()
    }
    volumes = {bone: radius**2 * bone.bone.length for bone, radius in radii.items()}
    masses = {bone: mass * volume / sum(volumes.values()) for bone, volume in volumes.items()}
    metres = Units.of(context.scene).metres * armature.matrix_world.median_scale
    for bone in bones:
        settings = bone.rbsim
        reset(settings, but=features.GROUPS)
        settings.enabled, settings.mass, settings.radius = True, masses[bone], radii[bone]
        settings.friction = 0.7
        settings.rolling_friction = settings.spinning_friction = 0.1 * radii[bone] * metres
        is_held = bone.bone.use_connect or any(link in limbs for link in lineage(bone.parent))
        if not is_held:
            settings.use_animation = pins_root
            continue
        hanging = [link for link in (bone, *bone.children_recursive) if link in limbs]
        arms = [np.linalg.norm(_ends(link).mean(axis=0) - _ends(bone)[0]) * metres for link in hanging]
        inertia = sum(
            masses[link] * (arm**2 + (radii[link] * metres) ** 2)
            for link, arm in zip(hanging, arms, strict=True)
        )
        settings.joint_damping, settings.strength = SLUGGISHNESS * inertia, strength
        if not (limbs[bone].is_hinge and _make_hinge(bone, Units.of(context.scene).first_frame)):
            _make_ball(bone, limbs[bone], Units.of(context.scene).first_frame)
    return bones


def _name(bone: bpy.types.PoseBone) -> str:
    return bone.name.lower().rpartition(":")[2]


def _ends(bone: bpy.types.PoseBone) -> np.ndarray:
    return np.array([bone.bone.head_local, bone.bone.tail_local])


def _is_detail(bone: bpy.types.PoseBone, size: float) -> bool:
    tails = np.array([_ends(link)[1] for link in (bone, *bone.children_recursive)])
    is_short = np.linalg.norm(tails - _ends(bone)[0], axis=1).max() < SHORTEST * size
    return bool(is_short or any(re.search(_DETAILS, _name(link)) for link in lineage(bone)))


def _keyed_turns(bone: bpy.types.PoseBone, first_frame: float) -> list[np.ndarray]:
    """The bone's turns from its rest pose, at the start and at each key, which its limits must allow."""
    keyed = skeleton.own_curves(bone)
    frames = {first_frame, *(key.co[0] for curve in keyed.values() for key in curve.keyframe_points)}
    return list(
        Rotation.from_matrix(
            [Channels.unbaked(bone).keyed(keyed, frame).rotation for frame in frames]
        ).as_quaternion()
    )


def _make_hinge(bone: bpy.types.PoseBone, first_frame: float) -> bool:
    """Give a knee or an elbow a hinge with limits, and return whether that could be done.

    It cannot if the rest pose is too straight to show the axis or is folded past `MOST_BEND`, or if the keys
    turn the bone about another axis.
    """
    above = np.diff(_ends(bone.parent), axis=0)[0] @ np.array(bone.bone.matrix_local)[:3, :3]
    axis = np.cross(above, ALONG)
    bend = math.atan2(np.linalg.norm(axis), above @ ALONG)
    if not LEAST_BEND < bend < MOST_BEND:
        return False
    axis /= np.linalg.norm(axis)
    turns = _keyed_turns(bone, first_frame)
    if max(np.linalg.norm(np.cross(turn[1:], axis)) for turn in turns) > 1e-4:
        return False
    angles = [math.remainder(2 * math.atan2(turn[1:] @ axis, turn[0]), math.tau) for turn in turns]
    settings = bone.rbsim
    settings.joint, settings.axis = "REVOLUTE", axis
    settings.lower_limit, settings.upper_limit = min(-bend, *angles), max(MOST_BEND - bend, *angles)
    return True


def _make_ball(bone: bpy.types.PoseBone, limb: _Limb, first_frame: float) -> None:
    swings, twists = np.transpose(
        [rbsim.Spherical(axis=ALONG).swing_and_twist(turn) for turn in _keyed_turns(bone, first_frame)]
    )
    settings, twist, room = bone.rbsim, math.radians(limb.twist), math.radians(2)
    settings.joint, settings.cone = "SPHERICAL", max(math.radians(limb.cone), swings.max() + room)
    settings.twist = min(-twist, twists.min() - room), max(twist, twists.max() + room)

"""What a bone's name says of the part of the body that it is."""

from __future__ import annotations

import re
from typing import NamedTuple

import bpy


class Kind(NamedTuple):
    """The size and joint limits of one kind of limb, and the words in a bone's name that mark it.

    The radius and the length are shares of the skeleton's size, and the angles are in degrees.
    """

    words: str
    radius: float
    length: float
    cone: float
    twist: float
    is_hinge: bool = False


FOREARM = Kind("fore.?arm|lower.?arm|elbow", 0.021, 0.15, 80, 30, is_hinge=True)
THIGH = Kind("thigh|up(per)?.?leg", 0.042, 0.24, 65, 25)
SHIN = Kind("shin|calf|knee|leg", 0.03, 0.24, 70, 10, is_hinge=True)
ARM = Kind("arm(?!ature)", 0.026, 0.16, 85, 45)
HEAD = Kind("head", 0.052, 0.13, 30, 35)
NECK = Kind("neck", 0.03, 0.05, 25, 25)
TRUNK = Kind("spine|chest|torso|hip|pelvis|abdomen", 0.062, 0.08, 18, 15)
OTHER = Kind("", 0.03, 0.08, 45, 20)
# The first that fits counts.
_KINDS = (
    FOREARM,
    THIGH,
    SHIN,
    Kind("shoulder|clavicle|collar", 0.025, 0.08, 12, 8),
    ARM,
    Kind("hand|wrist", 0.018, 0.09, 50, 25),
    Kind("foot|ankle", 0.022, 0.1, 30, 15),
    HEAD,
    NECK,
    TRUNK,
    OTHER,
)
_DETAILS = re.compile(
    r"finger|thumb|index|pinky|palm|toe|heel|face|eye|jaw|breast|(ring|middle).?\d|f_(ring|middle)|forehead"
    r"|(?<![a-z])(nose|lip|lid|brow|ear|cheek|chin|temple|tongue|teeth|ball|end|nub)(?![a-z])"
)
_HELPERS = re.compile(r"(?<![a-z])(root|master|reference|ik|pole|target|ctrl|mch|org)(?![a-z])")


def kind_of(bone: bpy.types.PoseBone) -> Kind:
    return next(kind for kind in _KINDS if re.search(kind.words, _name(bone)))


def is_detail(bone: bpy.types.PoseBone) -> bool:
    """Whether it and all under it only ride along."""
    return bool(_DETAILS.search(_name(bone)))


def is_filler(bone: bpy.types.PoseBone) -> bool:
    """Whether it only rides along, though limbs may hang from it: it spreads a twist, or is a side of the pelvis."""
    return bool(re.search("twist|(?<!sc)roll|pelvis[._][lr]$", _name(bone)))


def is_helper(bone: bpy.types.PoseBone) -> bool:
    """Whether it is there to steer others. After an import, such bones count as deforming too."""
    return bool(_HELPERS.search(_name(bone)))


def _name(bone: bpy.types.PoseBone) -> str:
    return bone.name.lower().rpartition(":")[2]

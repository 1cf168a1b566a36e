"""A bone's joint, whose limits count from the rest pose."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices
from ..blender.units import Array, Units, typed, typed_vector
from ..scene import body_settings
from ..scene.skeleton import tip_of

# In radians or metres: what a limit leaves to spare around the animation.
_ROOM = 1e-3


def from_rest(bone: bpy.types.PoseBone, basis: Array, metres: float) -> dict[str, Any]:
    """The fields of its joint that make its limits count from the rest pose, if it starts so far from that."""
    settings, turn = bone.rbsim, Rotation.from_matrix(matrices.nearest_rotation(basis[:3, :3]))
    if settings.joint == "SPHERICAL":
        return {"axis": tip_of(bone), "neutral": turn.inverse().as_quaternion()}
    axis = np.array(settings.axis) / (settings.axis.length or 1)
    if settings.joint == "PRISMATIC":
        return {"start": float(basis[:3, 3] @ turn.apply(axis) * metres)}
    if settings.joint not in ("REVOLUTE", "HELICAL"):
        return {}
    w, *vector = turn.as_quaternion()
    start = math.remainder(2 * math.atan2(axis @ vector, w), math.tau)
    # A pose that was set right on a limit misses it by round-off.
    ends = (typed(settings.lower_limit), typed(settings.upper_limit))
    return {"start": next((end for end in ends if abs(end - start) < 1e-6), start)}


def admitting(bone: bpy.types.PoseBone, units: Units, starts: list[dict[str, Any]]) -> rbsim.Joint:
    """Its joint as it starts at the first of these, with limits that are wide enough for physics to start at each."""
    given, settings = starts[0], bone.rbsim
    if "neutral" in given:
        free = rbsim.Spherical(axis=given["axis"])
        swings, twists = np.transpose(
            [free.swing_and_twist(own["neutral"] * (1, -1, -1, -1)) for own in starts]
        )
        if settings.use_cone:
            given["cone"] = min(max(typed(settings.cone), swings.max() + _ROOM), 3.14)
        if settings.use_twist:
            given["twist"] = np.clip(_around(typed_vector(settings.twist), twists), -3.14, 3.14)
    joint = body_settings.read_joint(bone, units, 1.0, **given)
    if limits := getattr(joint, "limits", None):
        return replace(joint, limits=_around(limits, np.array([own["start"] for own in starts])))  # type: ignore[call-arg]
    return joint


def _around(limits: Any, values: Array) -> tuple[float, float]:
    return min(limits[0], values.min() - _ROOM), max(limits[1], values.max() + _ROOM)

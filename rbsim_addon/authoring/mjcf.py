"""MuJoCo's models into the scene."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import bpy

import rbsim

from ..blender import messages
from .urdf import build_robot


def import_model(
    context: bpy.types.Context, path: str, found: list[str], keyframe: str, meshes: bool
) -> rbsim.Spec:
    """Load an MJCF file, build it at the 3D cursor, and return its Spec. Warnings go into `found`."""

    def load() -> rbsim.Spec:
        spec = rbsim.load_mjcf(path, keyframe=keyframe or None, meshes=meshes)
        if unused := [name for name in spec.keyframes if name != keyframe]:
            listed = ", ".join(map(repr, unused[:6])) + " and more" * (len(unused) > 6)
            messages.warn_of_scene(
                f"These keyframes are not kept: {listed}. To start from one, import with its name."
            )
        return _with_motors(spec)

    rig = build_robot(context, path, load, found)
    for motor in rig.spec.motors:
        joint: Any = rig.spec.bodies[motor.body].joint
        reached = _clipped(vars(motor)["target"], joint.limits)
        # Posing a joint to a target that it does not start at would change its start.
        rig.objects[motor.body].rbsim.motor.use_pose = bool(abs(reached - joint.start) < 1e-6)
    return rig.spec


def _clipped(value: float, ends: Sequence[float] | None) -> float:
    return value if ends is None else min(max(value, ends[0]), ends[1])


def _with_motors(spec: rbsim.Spec) -> rbsim.Spec:
    """A copy whose plain position servos are motors, which the Pose panel's sliders and Key Pose work."""
    changed, users = spec.emptied(), Counter(drive.body for drive in spec.drives if len(drive.ratios) == 1)
    for body in spec.bodies.values():
        changed.put_body(body)
    for part in spec.parts:
        if isinstance(part, rbsim.Drive) and users[part.body] == 1 and (motor := _as_motor(part)):
            changed.add_motor(part.body, mode="position", **motor)
        else:
            changed.add_part(part)
    return changed


def _as_motor(drive: rbsim.Drive) -> dict[str, Any] | None:
    least, most = drive.effort_range or (-math.inf, math.inf)
    is_plain = len(drive.ratios) == 1 and not (drive.has_activation or any(drive.gain_slopes))
    if not (
        is_plain and (gear := drive.ratios[0]) and drive.stiffness > 0 <= drive.damping and -least == most > 0
    ):
        return None
    control = _clipped(vars(drive)["target"] or 0.0, drive.control_range)
    return {
        "target": float(drive.gain * control + drive.bias) / (drive.stiffness * gear),
        "stiffness": drive.stiffness * gear**2,
        "damping": drive.damping * gear**2,
        "max_effort": most * abs(gear),
    }

"""What would keep a bone's baked keys from showing the simulated motion."""

from __future__ import annotations

import bpy

from ..blender import fcurves, messages
from ..blender.transform_channels import BONE_PATHS
from . import keyability
from .skeleton import lineage
from .unbaked_poses import active_constraints


def shifts(bone: bpy.types.PoseBone) -> bool:
    """Whether its joint moves its head."""
    return bone.rbsim.joint not in ("REVOLUTE", "SPHERICAL", "FIXED") or any(bone.rbsim.anchor)


def overriding_constraints(bone: bpy.types.PoseBone) -> list[bpy.types.Constraint]:
    """The constraints that would override a bone's keys: its own, and those of the IK chains it is in."""
    reaching = [
        constraint
        for tip in bone.children_recursive
        for constraint in active_constraints(tip)
        if constraint.type in ("IK", "SPLINE_IK")
        and bone in list(lineage(tip))[: getattr(constraint, "chain_count", 0) or None]
    ]
    return active_constraints(bone) + reaching


def check_keyable(bone: bpy.types.PoseBone) -> None:
    armature, data = fcurves.animated_by(bone), bone.bone
    keyability.check_editable(armature)
    keyability.check_unblended(armature)
    if armature.data.pose_position == "REST":
        raise messages.refusal(
            bone, "is in an armature that shows its rest position. Switch it to Pose Position."
        )
    if constraints := overriding_constraints(bone):
        raise messages.refusal(
            bone,
            f"is under the constraint {constraints[0].name!r}, which would override the bake. Disable it.",
        )
    paths = {f"{bone.path_from_id()}.{path}" for path in BONE_PATHS}
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    if any(driver.data_path in paths and not driver.mute for driver in drivers):
        raise messages.refusal(
            bone, "has a driver on its transform, which would override the bake. Delete the driver."
        )
    if shifts(bone) and data.use_connect and bone.parent:
        raise messages.refusal(
            bone,
            "is connected, so its head cannot move. Give it a Ball or a Hinge with no anchor, or disconnect it.",
        )
    is_scaled = any(abs(part - 1) > 1e-5 for link in lineage(bone.parent) for part in link.scale[:])
    for is_wrong, fix in (
        (bone.parent and not data.use_inherit_rotation, "Tick Inherit Rotation"),
        (is_scaled and data.inherit_scale != "FULL", "Set Inherit Scale to Full"),
        (shifts(bone) and not data.use_local_location, "Tick Local Location"),
    ):
        if is_wrong:
            raise messages.refusal(
                bone, f"does not move plainly with its parent. {fix}, in the bone's Relations."
            )

"""What would keep a bone's baked keys from showing the simulated motion."""

from __future__ import annotations

import bpy

from ..blender import fcurves, messages
from ..blender.owners import hung_from
from . import keyability, silencing


def shifts(bone: bpy.types.PoseBone) -> bool:
    """Whether its joint moves its head."""
    return bone.rbsim.joint not in ("REVOLUTE", "SPHERICAL", "FIXED") or any(bone.rbsim.anchor)


def check_keyable(bone: bpy.types.PoseBone) -> None:
    armature = fcurves.animated_by(bone)
    keyability.check_editable(armature)
    if not _combines_with_nothing(bone):
        keyability.check_unblended(armature)
    if armature.data.pose_position == "REST":
        raise messages.refusal(
            bone, "is in an armature that shows its rest position. Switch it to Pose Position."
        )
    silencing.check(bone)
    # A parent that hangs from it is keyed to stay at its head.
    is_held = bone.bone.use_connect and bone.parent and hung_from(bone.parent) != bone
    if bone.rbsim.enabled and shifts(bone) and is_held:
        raise messages.refusal(
            bone,
            "is connected, so its head cannot move. Give it a Ball or a Hinge with no anchor, or disconnect it.",
        )


def _combines_with_nothing(bone: bpy.types.PoseBone) -> bool:
    """Whether the action is a full layer over strips that leave this bone alone, as those of a control rig do."""
    armature = fcurves.animated_by(bone)
    animation, prefix = armature.animation_data, bone.path_from_id()
    return bool(
        animation
        and (animation.action_blend_type, animation.action_influence) == ("COMBINE", 1)
        and not any(track.is_solo for track in animation.nla_tracks)
        and not any(curve.data_path.startswith(prefix) for curve in fcurves.curves_in_strips(armature))
    )

"""What would keep baked keys from showing the simulated motion."""

from __future__ import annotations

import bpy

from ..blender import fcurves, messages
from ..blender.owners import Owner
from . import physics_shares, silencing
from .bake_record import PARKED, split_path


def is_editable(obj: bpy.types.Object) -> bool:
    return not (obj.library or (obj.override_library and obj.override_library.is_system_override))


def can_change(obj: bpy.types.Object) -> bool:
    """Whether its action may be changed now. In tweak mode that is a strip's."""
    return is_editable(obj) and not (obj.animation_data and obj.animation_data.use_tweak_mode)


def plays_plainly(owner: Owner) -> bool:
    """Whether its channels show just what the curves of its action say."""
    animation = fcurves.animated_by(owner).animation_data
    return not (silencing.drivers_on(owner) or is_blended(animation) or animation.use_tweak_mode)


def check_editable(obj: bpy.types.Object) -> None:
    if not is_editable(obj):
        raise messages.refusal(
            obj,
            "is linked from another file, so it cannot be keyed. Make it local, or select it and use "
            "Object > Library Override > Make.",
        )
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise messages.refusal(obj, "has an NLA strip open for tweaking. Leave tweak mode (Tab).")


def check_keyable(body: bpy.types.Object) -> None:
    check_editable(body)
    is_shared = physics_shares.is_shared(body)
    silencing.check(body)
    if not is_shared and (constraints := silencing.active_constraints(body)):
        raise messages.refusal(
            body,
            f"has the constraint {constraints[0].name!r}, which would override the bake. Disable it, or key its "
            "Physics to follow the constraint for a time.",
        )
    if falls_in_blender(body):
        raise messages.refusal(
            body,
            "is also one of Blender's own rigid bodies. Remove that, or switch the Rigid Body World off.",
        )
    if not is_shared and (drivers := silencing.drivers_on(body) + silencing.drivers_on(body, PARKED)):
        raise messages.refusal(
            body,
            f"has a driver on {split_path(drivers[0])[2]}, which would override the bake. Delete the driver.",
        )
    check_unblended(body)


def check_unblended(body: bpy.types.Object) -> None:
    if body.animation_data and is_blended(body.animation_data):
        raise messages.refusal(
            body,
            "has its action blended or muted in the NLA. Use Replace at full influence, with no solo track.",
        )


def falls_in_blender(obj: bpy.types.Object) -> bool:
    if obj.rigid_body is None or obj.rigid_body.kinematic:
        return False
    return any(scene.rigidbody_world and scene.rigidbody_world.enabled for scene in obj.users_scene)


def is_blended(animation: bpy.types.AnimData) -> bool:
    is_soloed = animation.use_nla and any(track.is_solo for track in animation.nla_tracks)
    return bool(animation.action_blend_type != "REPLACE" or animation.action_influence < 1 or is_soloed)

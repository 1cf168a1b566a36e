"""What would keep baked keys from showing the simulated motion."""

from __future__ import annotations

import bpy

from ..blender import fcurves, messages
from ..blender.owners import Owner, path_in
from ..blender.transform_channels import PATHS
from .unbaked_poses import active_constraints


def is_editable(obj: bpy.types.Object) -> bool:
    return not (obj.library or (obj.override_library and obj.override_library.is_system_override))


def can_change(obj: bpy.types.Object) -> bool:
    """Whether its action may be changed now. In tweak mode that is a strip's."""
    return is_editable(obj) and not (obj.animation_data and obj.animation_data.use_tweak_mode)


def plays_plainly(owner: Owner) -> bool:
    """Whether its channels show just what the curves of its action say."""
    obj = fcurves.animated_by(owner)
    animation, paths = obj.animation_data, {path_in(owner, path) for path in PATHS}
    is_driven = any(driver.data_path in paths and not driver.mute for driver in animation.drivers)
    return not (is_driven or is_blended(animation) or animation.use_tweak_mode)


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
    if constraints := active_constraints(body):
        raise messages.refusal(
            body, f"has the constraint {constraints[0].name!r}, which would override the bake. Disable it."
        )
    if falls_in_blender(body):
        raise messages.refusal(
            body,
            "is also one of Blender's own rigid bodies. Remove that, or switch the Rigid Body World off.",
        )
    if path := _driven_path(body):
        raise messages.refusal(
            body, f"has a driver on {path}, which would override the bake. Delete the driver."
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


def _driven_path(obj: bpy.types.Object) -> str | None:
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    return next(
        (driver.data_path for driver in drivers if driver.data_path in PATHS and not driver.mute), None
    )

"""Filming a scene before it is read, a little at a time, so that this can show progress and be cancelled."""

from __future__ import annotations

import math

import bpy

from ..blender import fcurves
from ..blender.owners import owners_in, path_in
from ..blender.units import Units
from . import deforming, physics_shares, played_skeleton, presence, rigging, skeleton, staging
from .footage import Footage
from .timeline import follows_a_rig, is_mixed


def plan(context: bpy.types.Context) -> Footage:
    """Footage with all ordered that reading the scene is likely to ask for."""
    footage, objects = Footage(context), presence.objects_in(context.scene)
    metres = Units.of(context.scene).metres
    for part in filter(deforming.is_followed, objects):
        deforming.order(footage, part, metres)
    if not bpy.data.armatures:
        return footage
    for obj in (obj for obj in objects if obj.animation_data):
        for path in (path_in(owner, physics_shares.PATH) for owner in owners_in(obj)):
            if fcurves.animating(obj, path) and is_mixed(obj, {path}):
                footage.order_value(obj, path)
    for armature in filter(skeleton.bodies_in, objects):
        if rigging.is_rigged(armature):
            played_skeleton.order(footage, armature)
    bodies = [obj for obj in objects if obj.rbsim.enabled or skeleton.bodies_in(obj)]
    footage.order_poses(list(filter(follows_a_rig, bodies)))
    return footage


def advance(context: bpy.types.Context, footage: Footage, seconds: float = math.inf) -> bool:
    """Say whether it is done. In between, the scene is as the user left it."""
    if footage.progress == 1:
        return True
    with staging.staged(context), staging.without_skins(context.scene):
        return footage.roll(seconds)

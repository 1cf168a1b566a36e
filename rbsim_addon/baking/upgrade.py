"""Bringing a file that an earlier release saved up to this format, when it is opened."""

from __future__ import annotations

import itertools

import bpy

from ..blender.owners import owners_in
from ..scene import edits, effectors, file_format, growth, hierarchy, keyability
from ..scene.timeline import can_move
from ..scene.unbaked_poses import has_socket
from . import fingerprint, freshness


def upgrade_file(*_: object) -> None:
    known: growth.Known = {}
    for scene in bpy.data.scenes:
        if scene.rbsim.format_version == 1 and not scene.library:
            _from_format_1(scene, known)


def _from_format_1(scene: bpy.types.Scene, known: growth.Known) -> None:
    """Format 1 notes neither how a bake left its objects nor how large they were, and its digest misses inputs."""
    result, objects = scene.rbsim.result, list(filter(keyability.can_change, scene.objects))
    is_current = result.is_baked and result.fingerprint == fingerprint.of_format_1(scene)
    edits.adopt_all(objects)
    meshes = {obj.parent: [obj] for obj in objects if obj.type == "MESH"}
    for obj in objects:
        if obj.rbsim.enabled and not obj.rbsim.size.is_noted:
            growth.note(obj, meshes.get(obj, ()), known)
        if obj.rbsim.enabled and obj.rbsim.joint == "FREE" and _hangs_from_animation(obj):
            obj.rbsim.use_parent_motion = True
    for owner in (owner for obj in objects for owner in owners_in(obj) if owner.rbsim.enabled):
        if owner.rbsim.joint == "SPHERICAL" and owner.rbsim.rotor_inertia:
            # It was left from another kind of joint, and was neither shown nor used.
            owner.rbsim.rotor_inertia = 0
    if any(scene.rbsim.wind.velocity) or scene.rbsim.wind.gusts or effectors.acting(scene, scene.objects):
        # They had no effect on bare shapes.
        for owner in (owner for obj in objects for owner in owners_in(obj) if owner.rbsim.enabled):
            owner.rbsim.field_scale = 0
    if is_current:
        result.fingerprint, result.checksum = fingerprint.of(scene), freshness.checksum(scene)
    if result.is_baked and result.angular_momentum_drift >= 0:
        result.angular_momentum_scope = "axes not recorded"
    file_format.stamp(scene)


def _hangs_from_animation(obj: bpy.types.Object) -> bool:
    """In format 1 such a body always started with the speed of what it hangs from."""
    between = list(itertools.takewhile(lambda link: not link.rbsim.enabled, hierarchy.lineage(obj.parent)))
    return any(map(has_socket, (obj, *between))) or any(map(can_move, between))

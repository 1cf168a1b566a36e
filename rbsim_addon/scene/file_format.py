"""The version of the settings that a scene stores."""

from __future__ import annotations

import bpy

import rbsim

from ..blender.owners import owners_in

VERSION = 2


def check(scene: bpy.types.Scene) -> None:
    if scene.rbsim.format_version > VERSION:
        raise rbsim.ModelError(
            f"Scene {scene.name!r} was saved by a newer rbsim (format {scene.rbsim.format_version}; "
            f"this one reads up to {VERSION}). Update the extension."
        )


def stamp(scene: bpy.types.Scene) -> None:
    if scene.rbsim.format_version < VERSION and not scene.library:
        scene.rbsim.format_version = VERSION


def _has_bodies(obj: bpy.types.Object) -> bool:
    return any(owner.rbsim.enabled for owner in owners_in(obj))


def stamp_scenes_with_bodies(*_: object) -> None:
    for scene in bpy.data.scenes:
        if scene.rbsim.format_version < VERSION and any(map(_has_bodies, scene.objects)):
            stamp(scene)

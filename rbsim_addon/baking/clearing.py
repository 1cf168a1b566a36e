"""Taking a bake off a scene."""

from __future__ import annotations

from collections.abc import Container, Iterable

import bpy

from ..blender import actions, messages
from ..blender.owners import Owner, ancestry, owners_in, owners_of
from ..blender.reset import reset
from ..scene import backup, edits, file_format, hierarchy, keyability, presence
from . import holding, playback


def clear(context: bpy.types.Context, of_bodies_only: bool = False) -> int:
    """Put the scene's baked objects back as they were, with the edits that were made since.

    With `of_bodies_only`, as before a new bake, what is in no body or in no view layer is left alone. Locked bodies
    always are, with what they hang from and their rotors. It returns how many those are.
    """
    scene = context.scene
    file_format.check(scene)
    context.view_layer.update()
    check(scene, of_bodies_only)
    edits.settle(_candidates(scene, of_bodies_only), scene.frame_current_final, of_bodies_only)
    locked = list(filter(holding.is_locked, owners_of(scene)))
    spared = {link for owner in locked for link in ancestry(owner)}
    spared |= {
        obj
        for obj in scene.objects
        if locked and obj.rbsim.rotor.enabled and hierarchy.body_of(obj) in spared
    }
    unbake(scene, of_bodies_only, spared)
    show(scene)
    return len(locked)


def check(scene: bpy.types.Scene, of_bodies_only: bool) -> None:
    for obj in _baked(_candidates(scene, of_bodies_only)):
        keyability.check_editable(obj)


def unbake(scene: bpy.types.Scene, of_bodies_only: bool, spared: Container[Owner] = ()) -> None:
    """Restore the objects, which must be settled, and forget the bake."""
    unbake_some(scene, spared, of_bodies_only)
    reset(scene.rbsim.result)


def unbake_some(scene: bpy.types.Scene, spared: Container[Owner], of_bodies_only: bool = True) -> None:
    def is_wanted(owner: Owner) -> bool:
        if owner.rbsim.backup.is_posed and not hierarchy.moves(owner):
            owner = holding.mover_of(owner)
        return owner not in spared and (not of_bodies_only or hierarchy.is_baked_with_bodies(owner))

    objects = _candidates(scene, of_bodies_only)
    with actions.copying() as copies:
        for obj in _baked(objects):
            if obj.pose or obj not in spared:
                backup.restore(obj, copies, is_wanted)
    for obj in [
        obj for obj in objects if obj.modifiers and obj not in spared and keyability.is_editable(obj)
    ]:
        playback.remove(obj)


def warn_of_other_scenes(scene: bpy.types.Scene) -> None:
    shared: dict[str, list[bpy.types.Object]] = {}
    for obj in _baked(_candidates(scene, of_bodies_only=True)):
        other: bpy.types.Scene | None = bpy.data.scenes.get(obj.rbsim.backup.scene_name)
        if other is not None and other != scene and other in obj.users_scene:
            shared.setdefault(other.name, []).append(obj)
    for name, (first, *others) in shared.items():
        also = f", as had {len(others)} more" * bool(others)
        messages.warn(
            first,
            f"had its keys from the scene {name!r}{also}. That scene's bake is now out of date. To keep both, use "
            "Object > Relations > Make Single User.",
        )


def show(scene: bpy.types.Scene) -> None:
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    # Setting the frame takes up all changes without telling the handlers, and the overlays wait for those.
    scene.update_tag()


def _candidates(scene: bpy.types.Scene, of_bodies_only: bool) -> list[bpy.types.Object]:
    if not of_bodies_only:
        return list(scene.objects)
    return [
        obj for obj in presence.objects_in(scene) if any(map(hierarchy.is_baked_with_bodies, owners_in(obj)))
    ]


def _baked(objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """Those that have a bake of this file. One that was baked in a library stays as it is."""
    found = [obj for obj in objects if obj.rbsim.backup.has_curves and keyability.is_editable(obj)]
    return sorted(found, key=hierarchy.rank)

"""Objects that are made from one bake, and replaced when they are made again."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import fcurves
from ..blender.owners import Owner, is_bone
from ..blender.units import Array

# On each such object, and on its collection, so that what the user adds there is never deleted.
MARK = "_rbsim_snapshot"
# On the collection: the bake that they show.
_BAKE = "_rbsim_bake"
_NO_BAKE = "none"
# On a collection that is put away: whether the user had hidden it.
_WAS_HIDDEN = "_rbsim_was_hidden"
# On each: the name and the text that it was made with.
_ROLE, _TEXT = "_rbsim_role", "_rbsim_text"


def replace(scene: bpy.types.Scene, title: str, objects: Sequence[bpy.types.Object]) -> None:
    """Put new objects in the collection of that title, in place of those that were made for it before."""
    collection = next((it for it in scene.collection.children_recursive if it.get(MARK) == title), None)
    if collection is None:
        collection = bpy.data.collections.new(title)
        collection[MARK] = title
        scene.collection.children.link(collection)
    old: list[Any] = [obj for obj in collection.objects if obj.get(MARK) == title]
    _carry_edits(old, objects)
    data = {obj.data for obj in old if obj.data}
    trees = {modifier.node_group for obj in old for modifier in obj.modifiers if modifier.type == "NODES"}
    animated = {*old, *data, *(getattr(it, "shape_keys", None) for it in data)} - {None}
    actions = {fcurves.action_of(owner) for owner in animated}
    for unused in (old, data, trees, actions):
        bpy.data.batch_remove([it for it in unused if unused is old or (it and not it.users)])
    for obj in objects:
        obj[MARK] = title
        collection.objects.link(obj)
        # It was made while the one that it replaces had its name.
        obj.name = without_number(obj.name)
    collection[_BAKE] = _stamp(scene)
    if was := collection.get(_WAS_HIDDEN):
        collection.hide_viewport, collection.hide_render = was["viewport"], was["render"]
        del collection[_WAS_HIDDEN]


def _carry_edits(old: Sequence[Any], new: Sequence[Any]) -> None:
    """What the user has hidden stays hidden, and what they have reworded stays so."""
    before = {obj.get(_ROLE): obj for obj in reversed(old)}
    reworded = [obj for obj in old if obj.type == "FONT" and obj.data.body != obj.get(_TEXT)]
    for obj in new:
        obj[_ROLE] = without_number(obj.name)
        if obj.type == "FONT":
            obj[_TEXT] = obj.data.body
        if last := before.get(obj[_ROLE]):
            obj.hide_render, obj.hide_viewport = last.hide_render, last.hide_viewport
    texts = [obj for obj in new if obj.type == "FONT"]
    for last in reworded:
        # A name changes with its body's, and a text with its numbers, so either will do.
        alike = [obj for mark in (_TEXT, _ROLE) for obj in texts if obj[mark] == last.get(mark)]
        if alike:
            data = max(alike, key=alike.count).data
            data.body, data.font = last.data.body, last.data.font


def put_away(scene: bpy.types.Scene, chosen: set[str]) -> None:
    """Hide the collections of those titles until they are made again."""
    for own in scene.collection.children_recursive:
        if own.get(MARK) in chosen and not own.get(_WAS_HIDDEN):
            own[_WAS_HIDDEN] = {"viewport": own.hide_viewport, "render": own.hide_render}
            own.hide_viewport = own.hide_render = True
            own[_BAKE] = _NO_BAKE


def _stamp(scene: bpy.types.Scene) -> str:
    return str(zlib.crc32(scene.rbsim.result.recording.encode()))


def without_number(name: str) -> str:
    """Less what Blender adds to a name that is taken."""
    return re.sub(r"\.\d{3,}$", "", name)


def titles(scene: bpy.types.Scene, only_outdated: bool = False) -> set[str]:
    """Those of the collections that hold anything, or only of those from another bake. Format 1's are left out."""
    stamped = [own for own in scene.collection.children_recursive if own.get(_BAKE) and own.objects]
    present = _stamp(scene) if stamped and only_outdated else ""
    return {own[MARK] for own in stamped if own[_BAKE] != present}


def key_linearly(curve: bpy.types.FCurve, frames: Array, values: Array) -> None:
    flat = np.zeros(len(frames))
    fcurves.add_keys(curve, frames, values, flat, flat, "LINEAR")


def animate(block: Any, frames: Array, rows_by_path: dict[str, Array]) -> None:
    """Give a new object or other data-block an action, with a curve for each column."""
    fcurves.assign(block, bpy.data.actions.new(block.name))
    for path, rows in rows_by_path.items():
        for index, values in enumerate(np.reshape(rows, (len(frames), -1)).T):
            kept = slice(None if np.ptp(values) else 1)
            key_linearly(fcurves.new_curve(block, path, index), frames[kept], values[kept])
    if "rotation_quaternion" in rows_by_path:
        block.rotation_mode = "QUATERNION"


def empty(name: str, size: float = 1e-4) -> bpy.types.Object:
    made = bpy.data.objects.new(name, None)
    made.empty_display_size = size
    return made


def pin(obj: bpy.types.Object, holder: Owner, inverse: Matrix | None = None) -> None:
    """Have it go with an object or a bone as if it were its child, which would be a part of that body."""
    held: Any = obj.constraints.new("CHILD_OF")
    held.target, held.subtarget = holder.id_data, holder.name if is_bone(holder) else ""
    held.set_inverse_pending, held.inverse_matrix = False, Matrix() if inverse is None else inverse


def world_matrix(holder: Any) -> Matrix:
    """That of an object or a bone, as the scene shows it now."""
    matrix: Matrix = holder.id_data.matrix_world @ holder.matrix if is_bone(holder) else holder.matrix_world
    return matrix

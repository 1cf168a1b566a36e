"""Objects that are made from one bake, and replaced when they are made again."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ..blender import fcurves
from ..blender.units import Array

# On each such object, and on its collection, so that what the user adds there is never deleted.
MARK = "_rbsim_snapshot"


def replace(scene: bpy.types.Scene, title: str, objects: Sequence[bpy.types.Object]) -> None:
    """Put new objects in the collection of that title, in place of those that were made for it before."""
    collection = next((it for it in scene.collection.children_recursive if it.get(MARK) == title), None)
    if collection is None:
        collection = bpy.data.collections.new(title)
        collection[MARK] = title
        scene.collection.children.link(collection)
    old = [obj for obj in collection.objects if obj.get(MARK) == title]
    data = {obj.data for obj in old if obj.data}
    actions = {fcurves.action_of(owner) for owner in (*old, *data)} - {None}  # type: ignore[arg-type]
    for unused in (old, data, actions):
        bpy.data.batch_remove([it for it in unused if unused is old or not it.users])
    for obj in objects:
        obj[MARK] = title
        collection.objects.link(obj)


def key_linearly(curve: bpy.types.FCurve, frames: Array, values: Array) -> None:
    flat = np.zeros(len(frames))
    fcurves.add_keys(curve, frames, values, flat, flat, "LINEAR")

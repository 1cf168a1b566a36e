"""Which objects a scene holds as it renders. Hiding changes nothing, and what is in no view layer is not there."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender import matrices, modifiers
from ..blender.effect_marks import is_effect
from ..blender.units import Array
from . import hierarchy


class Instance(NamedTuple):
    """Objects that are shown as copies.

    Attributes:
        chain: the Empty in the scene that shows them, and then those within its collection. It is empty for a
            background scene.
        name: stands for them in messages and in a Spec.
    """

    chain: tuple[bpy.types.Object, ...]
    objects: frozenset[bpy.types.Object]
    name: str


def objects_in(scene: bpy.types.Scene) -> set[bpy.types.Object]:
    found: set[bpy.types.Object] = set()
    for view_layer in scene.view_layers:
        layers = list(layer_collections(view_layer))
        if not any(layer.exclude for layer in layers):
            return set(scene.objects)
        found.update(obj for layer in layers if not layer.exclude for obj in layer.collection.objects)
    return found


def layer_collections(view_layer: bpy.types.ViewLayer) -> Iterator[Any]:
    waiting = [view_layer.layer_collection]
    for layer in waiting:
        yield layer
        waiting += layer.children


def tools_among(objects: Collection[bpy.types.Object]) -> set[bpy.types.Object]:
    """What is no part of a body: flames and the like, and what only shapes others, as a Boolean cutter does."""
    read = {operand for obj in objects if obj.modifiers for operand in modifiers.operands(obj)}
    tools = {obj for obj in read if not _is_drawn_solid(obj)}.union(filter(is_effect, objects))
    return {obj for obj in tools if not obj.rbsim.enabled}


def shown_collection(obj: bpy.types.Object) -> bpy.types.Collection | None:
    return obj.instance_collection if obj.instance_type == "COLLECTION" else None


def instances_with_bodies(scene: bpy.types.Scene, objects: Collection[bpy.types.Object]) -> list[Instance]:
    """The instanced collections and background scenes that hold bodies.

    An instance that is part of a body is left out, since it counts as that body's shape.
    """
    found = [Instance((), frozenset(objects), "")]
    background = scene.background_set
    while background is not None:
        found.append(
            Instance((), frozenset(objects_in(background)).difference(objects), background.name_full)
        )
        background = background.background_set
    for outer in found:
        for obj in sorted(filter(shown_collection, outer.objects), key=hierarchy.rank):
            if obj not in outer.chain and hierarchy.body_at(obj) is None:
                members = frozenset(obj.instance_collection.all_objects)
                found.append(Instance((*outer.chain, obj), members, name_in(outer, obj)))
    return [instance for instance in found[1:] if any(obj.rbsim.enabled for obj in instance.objects)]


def name_in(instance: Instance, obj: bpy.types.Object) -> str:
    return f"{instance.name} > {obj.name_full}" if instance.name else obj.name_full


def offset_of(instancer: bpy.types.Object) -> Array:
    """The matrix from the space of an Empty's collection to the Empty's own."""
    return matrices.transform(np.eye(3), -np.array(instancer.instance_collection.instance_offset))


def _is_drawn_solid(obj: bpy.types.Object) -> bool:
    is_in_render = not obj.hide_render and not all(each.hide_render for each in obj.users_collection)
    return bool(is_in_render and obj.visible_camera and obj.display_type not in ("WIRE", "BOUNDS"))

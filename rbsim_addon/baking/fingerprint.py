"""A digest of what a bake depends on. It is the same at every frame, and in every session."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import bpy

from ..blender import modifiers
from ..blender.effect_marks import is_effect
from ..scene import effectors, hierarchy, presence, skeleton
from ..scene.staging import back_to_this_frame
from ..shapes.read_shapes import SURFACE_TYPES
from .digests import Reader
from .thorough_digests import ThoroughReader

_BEZIER_POINT = (("co", 3), ("handle_left", 3), ("handle_right", 3), ("radius", 1), ("tilt", 1))
_NURBS_POINT = (("co", 4), ("radius", 1), ("tilt", 1))
# Blender changes these by itself.
_OF_ANY_DATA = {*bpy.types.ID.bl_rna.properties.keys(), "texspace_location", "texspace_size", "eval_time"}
_OF_ANY_NODE = set(bpy.types.Node.bl_rna.properties.keys()) - {"mute"}


def steps(scene: bpy.types.Scene) -> Iterator[str]:
    """Work out the scene's digest in steps, so that the work can be spread out.

    Yields an empty string after each object, and then the digest.
    """
    present = presence.objects_in(scene)
    instances = presence.instances_with_bodies(scene, present)
    copied = {obj for instance in instances for obj in instance.objects if skeleton.is_simulated(obj)}
    copied |= {obj for instance in instances for obj in instance.chain}
    simulated = set(filter(_has_a_part_to_play, filter(skeleton.is_simulated, present)))
    in_scene = set(scene.objects)
    tools = presence.tools_among(present | copied)

    def describe(obj: bpy.types.Object) -> tuple[object, ...]:
        return obj in simulated, obj in copied, obj in tools, obj in in_scene

    others = _blobs(simulated, present).union(
        effectors.acting(scene, present), skeleton.shaping_skins(present)
    )
    yield from _walk(scene, ThoroughReader, simulated | copied | others, describe)


def of(scene: bpy.types.Scene) -> str:
    return "".join(steps(scene))


def at_start(scene: bpy.types.Scene) -> str:
    """The digest at the first frame, since targets pose unbaked bodies."""
    with back_to_this_frame(scene):
        scene.frame_set(scene.frame_start)
        return of(scene)


def of_format_1(scene: bpy.types.Scene) -> str:
    present = set(scene.objects)
    return "".join(
        _walk(scene, Reader, set(filter(skeleton.is_simulated, present)), lambda obj: (obj in present,))
    )


def _walk(
    scene: bpy.types.Scene,
    kind: type[Reader],
    objects: set[bpy.types.Object],
    describe: Callable[[bpy.types.Object], tuple[object, ...]],
) -> Iterator[str]:
    """Hash the scene and these objects, and all that they refer to. Each data-block is read once."""
    own = kind(scene)
    own.add_scene(scene)
    waiting = list(objects | own.referred)
    seen, digests = set(waiting), [own.digest.digest()]
    of_mesh, read_shaping = cache(partial(_of_mesh, kind)), cache(partial(_read_shaping, kind))
    for obj in waiting:
        reader = kind(obj)
        reader.add_object(obj)
        types = frozenset(modifier.type for modifier in modifiers.own(obj))
        reader.add(*describe(obj), of_mesh(obj.data, types) if obj.type == "MESH" else None)
        blocks = [*_shaping(obj), *reader.blocks_read()]
        for part in map(read_shaping, blocks):
            reader.add(part.digest.digest())
            reader.referred |= part.referred
            blocks += [block for block in part.blocks_read() if block not in blocks]
        digests.append(reader.digest.digest())
        waiting += reader.referred - seen
        seen |= reader.referred
        yield ""
    yield hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def _has_a_part_to_play(obj: bpy.types.Object) -> bool:
    """A camera, a light or a decoration that rides on a body has none."""
    settings = obj.rbsim
    has_shape = obj.type in SURFACE_TYPES or obj.is_instancer or bool(obj.modifiers)
    is_blade = has_shape and hierarchy.rotor_of(obj) is not None and not is_effect(obj)
    is_solid = has_shape and settings.use_shape
    return bool(
        settings.enabled
        or settings.rotor.enabled
        or settings.thruster.enabled
        or is_blade
        or is_solid
        or skeleton.bodies_in(obj)
    )


def _blobs(simulated: set[bpy.types.Object], present: set[bpy.types.Object]) -> set[bpy.types.Object]:
    """The metaballs that flow together with simulated ones, by having the same name but for a number."""
    families = {obj.name.partition(".")[0] for obj in simulated if obj.type == "META"}
    return {
        obj for obj in present if families and obj.type == "META" and obj.name.partition(".")[0] in families
    }


def _of_mesh(kind: type[Reader], mesh: Any, modifier_types: frozenset[str]) -> tuple[bytes, int]:
    reader = kind(mesh)
    reader.add_mesh(mesh, modifier_types)
    return reader.digest.digest(), len(mesh.polygons)


def _shaping(obj: Any) -> Iterator[Any]:
    """The data-blocks besides a mesh that give an object its shape."""
    if obj.type in SURFACE_TYPES and obj.type != "MESH":
        yield obj.data
    if keys := getattr(obj.data, "shape_keys", None):
        yield keys
    yield from modifiers.node_trees(obj)


def _read_shaping(kind: type[Reader], data: Any) -> Reader:
    reader = kind(data)
    if isinstance(data, bpy.types.NodeTree):
        _add_nodes(reader, data)
    elif isinstance(data, bpy.types.Key):
        for key in data.key_blocks:
            reader.add_fields(key, f"{key.path_from_id()}.")
            reader.add_numbers(key.data, "co", 3)
    elif isinstance(data, bpy.types.Curve | bpy.types.MetaBall):
        _add_outline(reader, data)
    elif isinstance(reader, ThoroughReader):
        reader.add_block(data)
    return reader


def _add_nodes(reader: Reader, tree: Any) -> None:
    for node in sorted(tree.nodes, key=lambda node: node.name):
        reader.add_fields(node, f"{node.path_from_id()}.", _OF_ANY_NODE)
        for socket in (*node.inputs, *node.outputs):
            reader.add_socket(socket, "default_value")
    reader.add(
        sorted(
            (link.from_socket.path_from_id(), link.to_socket.path_from_id(), link.is_muted)
            for link in tree.links
        )
    )


def _add_outline(reader: Reader, data: Any) -> None:
    """Hash the shape of a curve, a surface, a text or a metaball."""
    reader.add_fields(data, but=_OF_ANY_DATA)
    if isinstance(data, bpy.types.TextCurve):
        reader.add(data.body, data.font and data.font.name_full)
        return
    for part in data.elements if isinstance(data, bpy.types.MetaBall) else data.splines:
        reader.add_fields(part, f"{part.path_from_id()}.")
        for points, fields in (("bezier_points", _BEZIER_POINT), ("points", _NURBS_POINT)):
            for name, width in fields if hasattr(part, points) else ():
                reader.add_numbers(getattr(part, points), name, width)

"""A digest of what a bake depends on. It is the same at every frame, and in every session."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import bpy

from ..blender.units import Units
from ..scene import hierarchy, skeleton
from ..shapes.read_shapes import SURFACE_TYPES
from .digests import Reader

_BEZIER_POINT = (("co", 3), ("handle_left", 3), ("handle_right", 3), ("radius", 1), ("tilt", 1))
_NURBS_POINT = (("co", 4), ("radius", 1), ("tilt", 1))
# Blender changes these by itself.
_OF_ANY_DATA = {*bpy.types.ID.bl_rna.properties.keys(), "texspace_location", "texspace_size", "eval_time"}
_OF_ANY_NODE = set(bpy.types.Node.bl_rna.properties.keys()) - {"mute"}


def steps(scene: bpy.types.Scene) -> Iterator[str]:
    """Work out the scene's digest in steps, so that the work can be spread out.

    Yields an empty string after each object, and then the digest.
    """
    own = Reader(scene)
    own.add(Units.of(scene), scene.use_gravity, scene.gravity[:])
    own.add_settings(scene.rbsim, "rbsim.")
    waiting = list({obj for obj in scene.objects if _is_simulated(obj)} | own.referred)
    seen, present, digests, of_mesh = set(waiting), set(scene.objects), [own.digest.digest()], cache(_of_mesh)
    read_shaping = cache(_read_shaping)
    for obj in waiting:
        reader = Reader(obj)
        reader.add_object(obj)
        reader.add(obj in present, of_mesh(obj.data) if obj.type == "MESH" else None)
        for part in map(read_shaping, _shaping(obj)):
            reader.add(part.digest.digest())
            reader.referred |= part.referred
        digests.append(reader.digest.digest())
        waiting += reader.referred - seen
        seen |= reader.referred
        yield ""
    yield hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def of(scene: bpy.types.Scene) -> str:
    return "".join(steps(scene))


def _is_simulated(obj: bpy.types.Object) -> bool:
    return bool(hierarchy.body_at(obj) or skeleton.bodies_in(obj))


def _of_mesh(mesh: Any) -> tuple[bytes, int]:
    reader = Reader(mesh)
    reader.add_numbers(mesh.vertices, "co", 3)
    return reader.digest.digest(), len(mesh.polygons)


def _shaping(obj: Any) -> Iterator[Any]:
    """The data-blocks besides a mesh that give an object its shape."""
    if obj.type in SURFACE_TYPES and obj.type != "MESH":
        yield obj.data
    if keys := getattr(obj.data, "shape_keys", None):
        yield keys
    trees = [modifier.node_group for modifier in obj.modifiers if modifier.type == "NODES"]
    for tree in filter(None, trees):
        yield tree
        trees += [
            node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree not in trees
        ]


def _read_shaping(data: Any) -> Reader:
    reader = Reader(data)
    if isinstance(data, bpy.types.NodeTree):
        _add_nodes(reader, data)
    elif isinstance(data, bpy.types.Key):
        for key in data.key_blocks:
            reader.add_fields(key, f"{key.path_from_id()}.")
            reader.add_numbers(key.data, "co", 3)
    else:
        _add_outline(reader, data)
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

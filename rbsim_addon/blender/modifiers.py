"""What an object's modifiers read, and whether its shape changes with time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import bpy

from . import fcurves

# The custom property that marks a node tree as a bake's.
PLAYBACK = "rbsim_playback"
_DEFORMING = {
    "ARMATURE",
    "CAST",
    "CURVE",
    "DISPLACE",
    "HOOK",
    "LAPLACIANDEFORM",
    "LATTICE",
    "MESH_DEFORM",
    "WARP",
}
_DEFORMING |= {
    "SHRINKWRAP",
    "SIMPLE_DEFORM",
    "SMOOTH",
    "CORRECTIVE_SMOOTH",
    "LAPLACIANSMOOTH",
    "SURFACE_DEFORM",
    "WAVE",
}
_OF_TIME = {"WAVE", "CLOTH", "SOFT_BODY", "OCEAN", "BUILD", "EXPLODE", "FLUID", "DYNAMIC_PAINT"}
_OF_TIME |= {"MESH_CACHE", "MESH_SEQUENCE_CACHE"}
_NODES_OF_TIME = ("GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput")


def playback_of(obj: Any) -> list[Any]:
    """The modifier that plays its baked instances, if it has one."""
    return [
        each
        for each in obj.modifiers
        if each.type == "NODES" and each.node_group and PLAYBACK in each.node_group
    ]


def own(obj: bpy.types.Object) -> list[Any]:
    """The user's modifiers."""
    found = obj.modifiers[:]
    baked = playback_of(obj) if found else ()
    return [modifier for modifier in found if modifier not in baked]


def rendered(obj: bpy.types.Object) -> list[Any]:
    return [modifier for modifier in own(obj) if modifier.show_render]


def left_out(obj: bpy.types.Object) -> list[Any]:
    """Those that a run does not see."""
    found = rendered(obj) if obj.rbsim.mesh_source != "FINAL" else []
    if obj.rbsim.mesh_source == "DEFORM":
        found = list(itertools.dropwhile(lambda modifier: modifier.type in _DEFORMING, found))
    return found + playback_of(obj)


def node_trees(obj: Any) -> list[Any]:
    """The trees of its Geometry Nodes modifiers, with the groups inside them."""
    trees = [modifier.node_group for modifier in own(obj) if modifier.type == "NODES"]
    for tree in filter(None, trees):
        trees += [
            node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree not in trees
        ]
    return list(filter(None, trees))


def node_inputs(modifier: Any) -> list[tuple[str, Any]]:
    """The path and value of each input of a Geometry Nodes modifier. Older Blenders keep them as custom properties."""
    if not hasattr(modifier, "properties"):
        return [(f'{modifier.path_from_id()}["{name}"]', value) for name, value in sorted(modifier.items())]
    inputs = modifier.properties.inputs if modifier.node_group else None
    sockets = [getattr(inputs, name) for name in list(inputs.bl_rna.properties.keys())] if inputs else []
    return [(socket.path_from_id("value"), socket.value) for socket in sockets if hasattr(socket, "value")]


def operands(obj: bpy.types.Object) -> set[bpy.types.Object]:
    """The other objects that its modifiers read, such as cutters and cages."""
    found: set[bpy.types.Object] = set()
    for value in _pointed_at(obj):
        if isinstance(value, bpy.types.Collection):
            found.update(value.all_objects)
        elif isinstance(value, bpy.types.Object):
            found.add(value)
    return found - {obj}


def changes_by_itself(obj: Any) -> bool:
    """Whether its shape keys, data or modifiers are animated, or depend on the time."""
    trees = node_trees(obj)
    return (
        any(modifier.type in _OF_TIME for modifier in rendered(obj))
        or any(node.bl_idname in _NODES_OF_TIME for tree in trees for node in tree.nodes)
        or any(not path.endswith("show_viewport") for path in fcurves.changing_paths(obj, "modifiers["))
        or any(map(fcurves.changing_paths, (obj.data, getattr(obj.data, "shape_keys", None), *trees)))
    )


def _pointed_at(obj: bpy.types.Object) -> Iterator[Any]:
    for modifier in own(obj):
        fields = modifier.bl_rna.properties.items()
        unused = {"OBJECT": "collection", "COLLECTION": "object"}.get(getattr(modifier, "operand_type", ""))
        for name, field in fields:
            if field.type == "POINTER" and not field.is_readonly and name != unused:
                yield getattr(modifier, name)
        if modifier.type == "NODES":
            yield from (value for _, value in node_inputs(modifier))
    for tree in node_trees(obj):
        for socket in (socket for node in tree.nodes for socket in node.inputs):
            if socket.type in ("OBJECT", "COLLECTION"):
                yield socket.default_value

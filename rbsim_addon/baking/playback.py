"""Baked instances: their poses as a mesh of bare vertices, and a Geometry Nodes modifier that plays them."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ..blender import modifiers
from ..blender.bulk_values import rows_of
from ..blender.node_trees import TreeBuilder, points_mesh
from ..rig.crowds import Crowd

# (frames, bodies, 7): a place in the world, in Blender lengths, and a quaternion.
Poses = NDArray[np.float32]
_TURN, _PLACE = "rbsim_turn", "rbsim_place"
# So that the indices of samples are exact in the single precision of Math nodes.
MOST_POSES = 2**24


def write(crowd: Crowd, poses: Poses, first_frame: float) -> None:
    """Give an emitter that has none the modifier. The data-blocks that it reads are in no scene."""
    name, (frames, count, _) = f"{crowd.emitter.name} Bake", poses.shape
    rows = poses.reshape(-1, 7)
    motion = bpy.data.objects.new(
        f"{name} Poses", points_mesh(name, rows[:, :3], **{_TURN: ("QUATERNION", rows[:, 3:])})
    )
    of_pieces = {
        "body": ("INT", crowd.owners),
        "kind": ("INT", crowd.kinds),
        "birth": ("FLOAT", crowd.births[crowd.owners]),
        "place": ("FLOAT4X4", crowd.places.swapaxes(1, 2)),
    }
    pieces = bpy.data.objects.new(
        f"{name} Pieces", points_mesh(name, np.zeros((len(crowd.owners), 3)), **of_pieces)
    )
    shapes = bpy.data.collections.new(f"{name} Shapes")
    # Collection Info sorts by name, and Blender would cut the number off a long one.
    for index, prototype in enumerate(crowd.prototypes):
        prototype.mesh.to_mesh(mesh := bpy.data.meshes.new(f"{name} Shape"))
        for material in prototype.materials:
            mesh.materials.append(material)
        shapes.objects.link(bpy.data.objects.new(f"{index:06} {name}", mesh))
    nodes = TreeBuilder(name)
    _play(nodes, crowd, motion, pieces, shapes, first_frame, frames)
    nodes.tree[modifiers.PLAYBACK] = {"first_frame": first_frame, "count": count, "poses": motion}
    nodes.put_on(crowd.emitter, "rbsim Bake")


def _play(
    nodes: TreeBuilder, crowd: Crowd, motion: Any, pieces: Any, shapes: Any, first_frame: float, frames: int
) -> None:
    def read(holder: Any, name: str, kind: str, index: Any) -> Any:
        return nodes.add(
            "GeometryNodeSampleIndex", holder, nodes.attribute(name, kind), index, data_type=kind
        )[0]

    motion, pieces = (nodes.add("GeometryNodeObjectInfo", obj)[-1] for obj in (motion, pieces))
    index, count = nodes.add("GeometryNodeInputIndex")[0], len(crowd.names)
    passed = nodes.add("ShaderNodeClamp", nodes.math("SUBTRACT", nodes.frame(), first_frame), 0, frames - 1)[
        0
    ]
    body, share = read(pieces, "body", "INT", index), nodes.math("FRACT", passed)
    rows = [nodes.math("MULTIPLY_ADD", nodes.math(side, passed), count, body) for side in ("FLOOR", "CEIL")]
    place, turn = (
        nodes.add("ShaderNodeMix", share, *(read(motion, name, kind, row) for row in rows), data_type=mixed)[
            0
        ]
        for name, kind, mixed in (("position", "FLOAT_VECTOR", "VECTOR"), (_TURN, "QUATERNION", "ROTATION"))
    )
    own = nodes.add("GeometryNodeObjectInfo", nodes.add("GeometryNodeSelfObject")[0])[0]
    matrix = nodes.add("FunctionNodeInvertMatrix", own)[0]
    for factor in (
        nodes.add("FunctionNodeCombineTransform", place, turn)[0],
        read(pieces, "place", "FLOAT4X4", index),
    ):
        matrix = nodes.add("FunctionNodeMatrixMultiply", matrix, factor)[0]

    *others, instances = nodes.add("GeometryNodeSeparateComponents", nodes.geometry)
    points = _points(nodes, instances if crowd.is_in_order else None, len(crowd.owners))
    points = nodes.add("GeometryNodeStoreNamedAttribute", points, None, _PLACE, matrix, data_type="FLOAT4X4")[
        0
    ]
    is_born = nodes.is_born(read(pieces, "birth", "FLOAT", index))
    is_shown = nodes.math("MULTIPLY", is_born, nodes.math("LESS_THAN", index, len(crowd.owners)))
    kinds = nodes.add("GeometryNodeCollectionInfo", shapes, True, True)[0]
    shown = nodes.add(
        "GeometryNodeInstanceOnPoints", points, is_shown, kinds, True, read(pieces, "kind", "INT", index)
    )[0]
    shown = nodes.add("GeometryNodeSetInstanceTransform", shown, None, nodes.attribute(_PLACE, "FLOAT4X4"))[0]
    nodes.finish(nodes.add("GeometryNodeJoinGeometry", [*others, shown])[0])


def _points(nodes: TreeBuilder, instances: Any, count: int) -> Any:
    """One for each piece. Those of the emitter's own instances bring their attributes, which materials may read."""
    if instances is None:
        points = nodes.add("GeometryNodePoints", count)[0]
        return nodes.add("GeometryNodeSetID", points, None, nodes.add("GeometryNodeInputIndex")[0])[0]
    points = nodes.add("GeometryNodeInstancesToPoints", instances)[0]
    return nodes.add("GeometryNodeSetID", points, None, nodes.add("GeometryNodeInputID")[0])[0]


def read(emitter: bpy.types.Object) -> tuple[Poses, float] | None:
    """The poses that an emitter plays, and the frame of the first."""
    for modifier in modifiers.playback_of(emitter):
        noted = modifier.node_group[modifiers.PLAYBACK]
        if noted.get("poses"):
            stored = noted["poses"].data.attributes
            rows = rows_of(stored["position"].data, "vector", 3), rows_of(stored[_TURN].data, "value", 4)
            return np.hstack(rows).reshape(-1, noted["count"], 7), noted["first_frame"]
    return None


def remove(emitter: bpy.types.Object) -> None:
    """Take the modifier off, and delete what nothing else uses of the data-blocks that it read."""
    for modifier in modifiers.playback_of(emitter):
        tree = modifier.node_group
        emitter.modifiers.remove(modifier)
        if tree.users:
            continue
        sockets = (
            socket for node in tree.nodes for socket in node.inputs if socket.type in ("OBJECT", "COLLECTION")
        )
        spent = [tree, *filter(None, (socket.default_value for socket in sockets))]
        for block in spent:
            spent += (
                block.objects
                if block.id_type == "COLLECTION"
                else [block.data]
                if block.id_type == "OBJECT"
                else []
            )
        bpy.data.batch_remove(spent)

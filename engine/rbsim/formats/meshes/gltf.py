"""The triangles of a glTF file's scene, as it stands when no animation plays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...geometry.frames import Frame
from ...geometry.winding import Indices
from ...spec.checks import Array
from .gltf_data import GltfData
from .pieces import Color, Piece, UnreadableMeshError, check_node_count, color_of
from .polygons import fans

_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_TRIANGLES, _STRIP, _FAN = 4, 5, 6

Entry = Mapping[str, Any]


def read_gltf(data: bytes, folder: Path) -> Iterator[Piece]:
    file = GltfData(data, folder)
    placed, copies = _placed_nodes(file.json), 0
    frames = dict(placed)
    for index, matrix in placed:
        if "mesh" not in (node := file.json["nodes"][index]):
            continue
        mesh, instances = file.json["meshes"][node["mesh"]], _instances(file, node)
        check_node_count(copies := copies + len(instances) * len(mesh["primitives"]))
        for primitive in mesh["primitives"]:
            if primitive.get("mode", _TRIANGLES) < _TRIANGLES or "POSITION" not in primitive["attributes"]:
                continue
            corners = _triangles(file, primitive).ravel()
            points = _morphed(file, primitive, corners, node.get("weights", mesh.get("weights", ())))
            piece = Piece(points, np.arange(len(points)).reshape(-1, 3), _color(file.json, primitive))
            piece = _textured(file, primitive, corners, piece)
            if "skin" in node and "JOINTS_0" in primitive["attributes"]:
                # Its joints place a skin, and its own node does not.
                skin = file.json["skins"][node["skin"]]
                yield piece._replace(vertices=_skinned(file, primitive, corners, points, skin, frames))
            else:
                yield from (piece.moved(matrix @ instance) for instance in instances)


def _placed_nodes(document: Entry) -> list[tuple[int, Array]]:
    """Each node of the scene, with its transform into a world in which Z is up."""
    nodes = document.get("nodes", [])
    if scenes := document.get("scenes"):
        roots = scenes[document.get("scene", 0)].get("nodes", [])
    else:
        roots = sorted(
            set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())}
        )
    placed = [(index, _Y_UP_TO_Z_UP @ _matrix(nodes[index])) for index in roots]
    for index, matrix in placed:
        placed += [(child, matrix @ _matrix(nodes[child])) for child in nodes[index].get("children", ())]
        check_node_count(len(placed))
    return placed


def _matrix(node: Entry) -> Array:
    if "matrix" in node:
        return np.array(node["matrix"], dtype=float).reshape(4, 4).T
    turn, matrix = np.roll(node.get("rotation", (0.0, 0, 0, 1)), 1).astype(float), np.eye(4)
    matrix[:3, :3] = Frame.of(turn / np.linalg.norm(turn)).rotation * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _instances(file: GltfData, node: Entry) -> list[Array]:
    accessors = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
    columns = {key.lower(): file.array(index) for key, index in accessors.items() if not key.startswith("_")}
    check_node_count(max(map(len, columns.values()), default=0))
    rows = zip(*columns.values(), strict=True)
    return [_matrix(dict(zip(columns, row, strict=True))) for row in rows] or [np.eye(4)]


def _triangles(file: GltfData, primitive: Entry) -> Indices:
    if "indices" in primitive:
        corners = file.array(primitive["indices"])[:, 0].astype(np.int64)
    else:
        corners = np.arange(len(file.array(primitive["attributes"]["POSITION"])))
    if (mode := primitive.get("mode")) == _FAN:
        return fans(corners[None]).reshape(-1, 3)
    if mode == _STRIP:
        triangles = np.stack([corners[:-2], corners[1:-1], corners[2:]], axis=1)
        triangles[1::2] = triangles[1::2, [0, 2, 1]]
        return triangles
    return corners.reshape(-1, 3)


def _morphed(file: GltfData, primitive: Entry, corners: Indices, weights: list[float]) -> Array:
    points: Array = file.array(primitive["attributes"]["POSITION"])[corners].astype(float)
    for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
        if weight and "POSITION" in target:
            points += weight * file.array(target["POSITION"])[corners].astype(float)
    return points


def _skinned(
    file: GltfData,
    primitive: Entry,
    corners: Indices,
    points: Array,
    skin: Entry,
    frames: Mapping[int, Array],
) -> Array:
    matrices = np.array([frames[joint] for joint in skin["joints"]])
    if "inverseBindMatrices" in skin:
        unbinding = file.array(skin["inverseBindMatrices"])[: len(matrices)]
        matrices = matrices @ unbinding.reshape(-1, 4, 4).swapaxes(1, 2)
    attributes, moved = primitive["attributes"], np.zeros(points.shape)
    for key in (key for key in attributes if key.startswith("JOINTS_")):
        joints, weights = (
            file.array(attributes[it])[corners] for it in (key, key.replace("JOINTS", "WEIGHTS"))
        )
        for joint, weight in zip(joints.T, weights.T, strict=True):
            turned = np.einsum("nij,nj->ni", matrices[joint, :3, :3], points)
            moved += weight[:, None] * (turned + matrices[joint, :3, 3])
    return moved


def _base_color(document: Entry, primitive: Entry, kind: str) -> Any:
    """Its "Factor" or its "Texture", or None."""
    material = document["materials"][primitive["material"]] if "material" in primitive else {}
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    return material.get("pbrMetallicRoughness", {}).get(f"baseColor{kind}") or older.get(f"diffuse{kind}")


def _color(document: Entry, primitive: Entry) -> Color:
    return color_of(factor) if (factor := _base_color(document, primitive, "Factor")) else None


def _textured(file: GltfData, primitive: Entry, corners: Indices, piece: Piece) -> Piece:
    use = _base_color(file.json, primitive, "Texture") or {}
    change = use.get("extensions", {}).get("KHR_texture_transform", {})
    if (key := f"TEXCOORD_{change.get('texCoord', use.get('texCoord', 0))}") not in primitive["attributes"]:
        return piece
    try:
        uv = file.array(primitive["attributes"][key])[corners].astype(float) * change.get("scale", 1)
        sine, cosine = np.sin(change.get("rotation", 0)), np.cos(change.get("rotation", 0))
        uv = uv @ np.array([[cosine, -sine], [sine, cosine]]) + change.get("offset", 0)
        texture = file.texture(use["index"]) if use else None
    except (LookupError, ValueError, UnreadableMeshError):
        return piece._replace(texture="a texture is damaged. Export it again." if use else None)
    # In glTF, v runs down.
    return piece._replace(uv=(uv * (1, -1) + (0, 1)).reshape(-1, 3, 2), texture=texture)

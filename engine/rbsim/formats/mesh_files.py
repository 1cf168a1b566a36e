"""Mesh files as coloured triangles, through trimesh and pycollada. Both are imported only when needed."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError
from ..geometry.mesh_mass import Indices
from ..spec.checks import LARGEST_NUMBER, Array
from ..spec.shapes import MOST_TRIANGLES
from .mesh_paths import is_remote
from .text import decoded
from .xml_text import plain_xml, read_bytes

MOST_BYTES = 300_000_000
MOST_NODES = 100_000
_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])

Color = tuple[float, ...] | None


class UnreadableMeshError(Exception):
    """A mesh file that cannot be read. The robot can do without it."""


class Piece(NamedTuple):
    vertices: Array
    triangles: Indices
    color: Color

    def moved(self, matrix: Array) -> Piece:
        # A mirror would turn the faces inside out.
        winding = -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
        return Piece(
            self.vertices @ matrix[:3, :3].T + matrix[:3, 3], self.triangles[:, ::winding], self.color
        )


def joined(pieces: Sequence[Piece], color: Color) -> Piece:
    """Join pieces into one, with one vertex at each place and no triangle that has lost a corner by that."""
    corners = np.concatenate([piece.vertices[piece.triangles.ravel()] for piece in pieces]) + 0.0
    # Sorting rows as bytes is several times as fast as by their numbers.
    rows = np.ascontiguousarray(corners).view(np.dtype((np.void, 24))).ravel()
    _, firsts, indices = np.unique(rows, return_index=True, return_inverse=True)
    triangles = indices.reshape(-1, 3)
    return Piece(corners[firsts], triangles[(triangles != triangles[:, [1, 2, 0]]).all(axis=1)], color)


def read_mesh(path: Path) -> list[Piece]:
    """Read a mesh file as one piece for each colour, in metres."""
    kind = path.suffix.lower().lstrip(".")
    if kind not in ("stl", "obj", "dae", "gltf", "glb"):
        raise UnreadableMeshError("only STL, OBJ, DAE and glTF are read. Convert it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            data = read_bytes(path, MOST_BYTES)
            pieces = _by_color(_collada(data) if kind == "dae" else _trimesh(data, kind, path.parent))
    except ModelError as error:
        raise ModelError(f"mesh {path.name!r}: {error}") from None
    except ImportError as error:
        raise UnreadableMeshError(f"reading it needs the Python package {error.name}.") from None
    except Exception as error:
        # The libraries raise errors of every kind on a damaged file.
        raise UnreadableMeshError(f"it cannot be read ({error!r:.120}). Export it again.") from None
    if not pieces:
        raise UnreadableMeshError("it has no triangles. Export it again.")
    if not all((np.abs(piece.vertices) <= LARGEST_NUMBER).all() for piece in pieces):
        raise UnreadableMeshError("some of its vertices are not finite. Export it again.")
    return pieces


def _by_color(placed: Iterator[tuple[Piece, Array]]) -> list[Piece]:
    groups: dict[Color, list[tuple[Piece, Array]]] = {}
    triangles = 0
    for piece, matrix in placed:
        if (triangles := triangles + len(piece.triangles)) > MOST_TRIANGLES:
            raise ModelError(f"it has over {MOST_TRIANGLES:,} triangles. Use a simpler mesh.")
        groups.setdefault(piece.color, []).append((piece, matrix))
    pieces = [
        joined([_own_corners(piece).moved(matrix) for piece, matrix in group], color)
        for color, group in groups.items()
    ]
    return [piece for piece in pieces if len(piece.triangles)]


def _own_corners(piece: Piece) -> Piece:
    """A copy of a piece with only its triangles' corners, as many small pieces may share one long list of vertices."""
    corners = np.asarray(piece.vertices[piece.triangles.ravel()], dtype=float)
    return Piece(corners, np.arange(len(corners)).reshape(-1, 3), piece.color)


def _color(parts: Any, full: float = 1.0) -> Color:
    return tuple(np.nan_to_num(np.array(parts, dtype=float) / full).clip(0, 1).tolist())


def _open_collada(xml: bytes) -> Any:
    """Parse a COLLADA document. A flaw in a light, a camera or a material does not cost the geometry."""
    import collada

    document = collada.Collada(io.BytesIO(xml), ignore=[collada.DaeError])
    if not document.errors:
        return document
    if len(document.geometries) < len(document.xmlnode.findall(".//{*}geometry/{*}mesh")):
        raise document.errors[-1]
    # pycollada drops a whole part whose material is broken.
    for bindings in document.xmlnode.findall(".//{*}bind_material/{*}technique_common"):
        bindings[:] = [bound for bound in bindings if bound.get("target", "")[1:] in document.materials]
    mended = collada.xmlutil.etree.tostring(document.xmlnode.getroot())
    return collada.Collada(io.BytesIO(mended), ignore=[collada.DaeError])


def _collada(data: bytes) -> Iterator[tuple[Piece, Array]]:
    """Yield each piece of a COLLADA file with its transform.

    The file's unit counts and its up axis does not, as in RViz, for which robots' meshes are made.
    """
    import collada

    document = _open_collada(plain_xml(data))
    metres = np.diag([document.assetInfo.unitmeter or 1.0] * 3 + [1.0])
    scene = document.scene or document.scenes[0]
    waiting = [(node, metres) for node in scene.nodes]
    for node, matrix in waiting:
        if isinstance(node, collada.scene.GeometryNode):
            effects = {bound.symbol: bound.target.effect for bound in node.materials}
            for primitive in node.geometry.primitives:
                faces = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
                if isinstance(faces, collada.triangleset.TriangleSet) and len(faces):
                    diffuse = getattr(effects.get(primitive.material), "diffuse", None)
                    color = _color(diffuse[:3]) if isinstance(diffuse, tuple) else None
                    yield Piece(faces.vertex, faces.vertex_index, color), matrix
        elif isinstance(node, collada.scene.Node):
            inner = matrix @ node.matrix
            waiting += [(below, inner) for below in node.children]
        if len(waiting) > MOST_NODES:
            raise ModelError(f"it has over {MOST_NODES:,} nodes, copies included. Join its parts.")


class _Neighbours:
    """Gives trimesh the materials and buffers that a mesh names, but nothing remote and no textures."""

    def __init__(self, folder: Path, suffixes: tuple[str, ...]) -> None:
        self._folder, self._suffixes = folder, suffixes

    def __getitem__(self, name: str) -> bytes:
        path = self._folder / name.strip().replace("\\", "/")
        if is_remote(name.strip()) or path.suffix.lower() not in self._suffixes or not os.path.isfile(path):
            raise FileNotFoundError(name)
        data = read_bytes(path, MOST_BYTES)
        return decoded(data).encode() if path.suffix.lower() == ".mtl" else data

    get = __getitem__


def _trimesh(data: bytes, kind: str, folder: Path) -> Iterator[tuple[Piece, Array]]:
    import trimesh

    if kind in ("obj", "gltf") or (kind == "stl" and b"\0" not in data):
        data = decoded(data).encode(errors="replace")
    neighbours: Any = _Neighbours(folder, (".mtl", ".bin"))
    scene = trimesh.load_scene(io.BytesIO(data), file_type=kind, resolver=neighbours, process=False)
    upright = _Y_UP_TO_Z_UP if kind in ("gltf", "glb") else np.eye(4)
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        if isinstance(mesh := scene.geometry[name], trimesh.Trimesh) and len(mesh.faces):
            yield (
                Piece(np.asarray(mesh.vertices), np.asarray(mesh.faces), _material_color(mesh)),
                upright @ matrix,
            )


def _material_color(mesh: Any) -> Color:
    material = getattr(mesh.visual, "material", None)
    if (factor := getattr(material, "baseColorFactor", None)) is not None:
        return _color(factor, 255)
    # trimesh makes up a grey material for an OBJ that has none.
    diffuse = getattr(material, "kwargs", {}).get("kd")
    return None if diffuse is None else _color(np.resize(diffuse, 3))


def obj_text(vertices: Array, triangles: Indices) -> str:
    """A mesh as OBJ text. OBJ keeps every digit, unlike STL, and more tools read it than DAE or glTF."""
    lines = [f"v {x!r} {y!r} {z!r}\n" for x, y, z in vertices.tolist()]
    return "".join(lines + [f"f {a} {b} {c}\n" for a, b, c in (triangles + 1).tolist()])

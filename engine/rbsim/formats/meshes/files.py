"""Mesh files as coloured triangles."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ...errors import ModelError
from ...spec.checks import LARGEST_NUMBER
from ...spec.shapes import MOST_TRIANGLES, Texture
from ..xml_text import read_bytes
from .collada_files import read_collada
from .gltf import read_gltf
from .msh import read_msh
from .obj import read_obj
from .pieces import MOST_BYTES, Color, Piece, UnreadableMeshError, joined
from .stl import read_stl

_READERS: dict[str, Callable[[bytes, Path], Iterator[Piece]]] = {
    ".stl": lambda data, _: read_stl(data),
    ".msh": lambda data, _: read_msh(data),
    ".obj": read_obj,
    ".dae": read_collada,
    ".gltf": read_gltf,
    ".glb": read_gltf,
}


def read_mesh(path: Path) -> list[Piece]:
    """Read a mesh file as one piece for each colour and texture, in metres."""
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise UnreadableMeshError("only STL, OBJ, DAE and glTF are read. Convert it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            pieces = _by_color(reader(read_bytes(path, MOST_BYTES), path.parent))
    except UnreadableMeshError:
        raise
    except ModelError as error:
        raise ModelError(f"mesh {path.name!r}: {error}") from None
    except ImportError as error:
        raise UnreadableMeshError(f"reading it needs the Python package {error.name}.") from None
    except Exception as error:
        # A damaged file raises errors of every kind.
        raise UnreadableMeshError(f"it cannot be read ({error!r:.120}). Export it again.") from None
    if not pieces:
        raise UnreadableMeshError("it has no triangles. Export it again.")
    if not all((np.abs(piece.vertices) <= LARGEST_NUMBER).all() for piece in pieces):
        raise UnreadableMeshError("some of its vertices are not finite. Export it again.")
    return pieces


def _by_color(found: Iterator[Piece]) -> list[Piece]:
    groups: dict[tuple[Color, Texture | str | None], list[Piece]] = {}
    triangles = 0
    for piece in found:
        if (triangles := triangles + len(piece.triangles)) > MOST_TRIANGLES:
            raise ModelError(f"it has over {MOST_TRIANGLES:,} triangles. Use a simpler mesh.")
        groups.setdefault((piece.color, piece.texture), []).append(piece)
    pieces = [joined(group, *looks) for looks, group in groups.items()]
    return [piece for piece in pieces if len(piece.triangles)]

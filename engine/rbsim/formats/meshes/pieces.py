"""What every mesh reader gives: triangles of one colour and texture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import ModelError
from ...geometry.winding import Indices
from ...spec.checks import LARGEST_NUMBER, Array
from ...spec.shapes import Texture

MOST_BYTES = 300_000_000
MOST_NODES = 100_000

Color = tuple[float, ...] | None


class UnreadableMeshError(Exception):
    """A mesh file that cannot be read. The robot can do without it."""


class Piece(NamedTuple):
    vertices: Array
    triangles: Indices
    color: Color
    uv: Array | None = None  # (triangles, 3, 2)
    texture: Texture | str | None = None  # or why it cannot be had

    def moved(self, matrix: Array) -> Piece:
        # A mirror would turn the faces inside out.
        winding = -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
        return self._replace(
            vertices=self.vertices @ matrix[:3, :3].T + matrix[:3, 3],
            triangles=self.triangles[:, ::winding],
            uv=None if self.uv is None else self.uv[:, ::winding],
        )


def joined(pieces: Sequence[Piece], color: Color, texture: Texture | str | None = None) -> Piece:
    """Join pieces into one, with one vertex at each place and no triangle that has lost a corner by that."""
    corners = np.concatenate([piece.vertices[piece.triangles.ravel()] for piece in pieces]) + 0.0
    # Sorting rows as bytes is several times as fast as by their numbers.
    rows = np.ascontiguousarray(corners).view(np.dtype((np.void, 24))).ravel()
    _, firsts, indices = np.unique(rows, return_index=True, return_inverse=True)
    triangles, uv = indices.reshape(-1, 3), None
    is_whole = (triangles != triangles[:, [1, 2, 0]]).all(axis=1)
    if any(piece.uv is not None for piece in pieces):
        each = [np.zeros((len(piece.triangles), 3, 2)) if piece.uv is None else piece.uv for piece in pieces]
        uv = np.concatenate(each)[is_whole]
        uv[~(np.abs(uv) <= LARGEST_NUMBER)] = 0.0
    return Piece(corners[firsts], triangles[is_whole], color, uv, texture)


def color_of(parts: Any) -> Color:
    return tuple(np.nan_to_num(np.array(parts, dtype=float)).clip(0, 1).tolist())


def check_node_count(count: int) -> None:
    if count > MOST_NODES:
        raise ModelError(f"it has over {MOST_NODES:,} nodes, copies included. Join its parts.")

"""What every mesh reader gives: triangles of one colour."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import ModelError
from ...geometry.winding import Indices
from ...spec.checks import Array

MOST_BYTES = 300_000_000
MOST_NODES = 100_000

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


def color_of(parts: Any) -> Color:
    return tuple(np.nan_to_num(np.array(parts, dtype=float)).clip(0, 1).tolist())


def check_node_count(count: int) -> None:
    if count > MOST_NODES:
        raise ModelError(f"it has over {MOST_NODES:,} nodes, copies included. Join its parts.")

"""MuJoCo's old binary meshes: four counts, then vertices, normals, places in a texture and triangles."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .pieces import Piece, UnreadableMeshError


def read_msh(data: bytes) -> Iterator[Piece]:
    counts = np.frombuffer(data, "<i4", 4).astype(np.int64)
    ends = 4 + np.cumsum(counts * (3, 3, 2, 3))
    if counts.min() < 0 or 4 * ends[-1] != len(data):
        raise UnreadableMeshError("it is not as long as its header says. Export it again.")
    numbers = np.frombuffer(data, "<f4")
    triangles = numbers[ends[2] :].view("<i4").reshape(-1, 3).astype(np.int64)
    uv = numbers[ends[1] : ends[2]].astype(float).reshape(-1, 2) * (1, -1) + (0, 1)
    yield Piece(
        numbers[4 : ends[0]].astype(float).reshape(-1, 3), triangles, None, uv[triangles] if len(uv) else None
    )

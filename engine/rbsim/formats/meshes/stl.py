"""STL files, through trimesh, which is imported only when needed."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

import numpy as np

from ..text import decoded
from .pieces import Piece, UnreadableMeshError

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50


def read_stl(data: bytes) -> Iterator[Piece]:
    from trimesh.exchange import stl

    end = _HEADER_BYTES + _TRIANGLE_BYTES * int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    # Some exporters pad a binary file. Text in place of the count would ask for gigabytes.
    if end <= len(data) and (len(data) - end < _TRIANGLE_BYTES or not any(data[end:])):
        loaded = stl.load_stl_binary(io.BytesIO(data[:end]))
    else:
        # trimesh would take words in a solid's name for keywords, and pass over a solid that lacks its end.
        lines = [line for line in decoded(data).lower().splitlines() if re.match(r"\s*vertex\s", line)]
        if not lines:
            raise UnreadableMeshError(
                "it has no triangles, or not as many as its header says. Export it again."
            )
        loaded = stl.load_stl_ascii(io.BytesIO("\n".join(["solid", *lines, "endsolid"]).encode()))
        if len(loaded["vertices"]) != len(lines):
            raise UnreadableMeshError("some of its vertices are not three numbers. Export it again.")
    if "faces" in loaded:
        yield Piece(np.asarray(loaded["vertices"], dtype=float), np.asarray(loaded["faces"]), None)

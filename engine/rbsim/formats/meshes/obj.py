"""Wavefront OBJ files: their polygons, and the colours of their materials."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...geometry.winding import Indices
from ...spec.checks import Array
from ..text import decoded
from ..xml_text import read_bytes
from .paths import neighbour
from .pieces import MOST_BYTES, Color, Piece, UnreadableMeshError, color_of
from .polygons import triangulated


def read_obj(data: bytes, folder: Path) -> Iterator[Piece]:
    """Yield a piece for each material. Objects and groups share one list of vertices, and need no telling apart."""
    points: list[tuple[float, float, float]] = []
    faces: dict[str, tuple[list[int], list[int]]] = {"": ([], [])}
    corners, sizes = faces[""]
    libraries: dict[str, None] = {}
    for line, keyword, words in _statements(data):
        try:
            if keyword == "v":
                # A weight or a colour may follow.
                points.append((float(words[0]), float(words[1]), float(words[2])))
            elif keyword in ("f", "fo"):
                numbers = [int(word.partition("/")[0]) for word in words]
                # A negative number counts back from the last vertex so far.
                corners += [number - 1 if number >= 0 else len(points) + number for number in numbers]
                sizes.append(len(numbers))
        except (ValueError, IndexError):
            raise UnreadableMeshError(
                f"line {line} has {' '.join([keyword, *words])!r:.60}. Export it again."
            ) from None
        if keyword == "usemtl":
            corners, sizes = faces.setdefault(" ".join(words), ([], []))
        elif keyword == "mtllib":
            # Spaces part several names, but exporters also write one name that has them.
            libraries |= dict.fromkeys([" ".join(words).strip('"'), *words])
        elif keyword == "surf":
            raise UnreadableMeshError("it has free-form surfaces. Export it as polygons.")
    vertices, colors = np.array(points).reshape(-1, 3), _colors(list(libraries), folder)
    for material, (corners, sizes) in faces.items():
        if corners and not 0 <= min(corners) <= max(corners) < len(vertices):
            raise UnreadableMeshError("a face has a vertex that the file lacks. Export it again.")
        if corners:
            yield Piece(
                vertices, triangulated(vertices, np.array(corners), np.array(sizes)), colors.get(material)
            )


def _statements(data: bytes) -> Iterator[tuple[int, str, list[str]]]:
    """Yield each statement's last line, keyword and other words. A backslash joins a line to the next."""
    begun: list[str] = []
    for number, line in enumerate([*decoded(data).splitlines(), ""], start=1):
        words = line.split()
        if "#" in line:
            # Names may hold the sign that starts a comment.
            is_named = words[0] in ("usemtl", "newmtl", "mtllib")
            words = words if is_named else line.partition("#")[0].split()
        if words and words[-1].endswith("\\") and (begun or words[0] not in ("o", "g")):
            begun += " ".join(words)[:-1].split()
        elif words := begun + words:
            begun = []
            yield number, words[0], words[1:]


def _colors(libraries: list[str], folder: Path) -> dict[str, Color]:
    colors: dict[str, Color] = {}
    for path in dict.fromkeys(filter(None, (neighbour(name, folder, (".mtl",)) for name in libraries))):
        name = None
        for _, keyword, words in _statements(read_bytes(path, MOST_BYTES)):
            if keyword == "newmtl":
                name = " ".join(words)
            elif keyword.lower() == "kd" and name and words:
                # One number is a grey. A spectrum is no colour that we can use.
                with contextlib.suppress(ValueError):
                    colors.setdefault(name, color_of(np.resize([float(word) for word in words], 3)))
    return colors


def obj_text(vertices: Array, triangles: Indices) -> str:
    """A mesh as OBJ text. OBJ keeps every digit, unlike STL, and more tools read it than DAE or glTF."""
    lines = [f"v {x!r} {y!r} {z!r}\n" for x, y, z in vertices.tolist()]
    return "".join(lines + [f"f {a} {b} {c}\n" for a, b, c in (triangles + 1).tolist()])

"""Wavefront OBJ files: their polygons, and the colours and textures of their materials."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...geometry.winding import Indices
from ...spec.checks import Array
from ...spec.shapes import Texture
from ..text import decoded
from ..xml_text import read_bytes
from .images import Images
from .paths import neighbour
from .pieces import MOST_BYTES, Color, Piece, UnreadableMeshError, color_of
from .polygons import triangulated

# The options before the name of a texture, each with its numbers or its one word.
_MAP_OPTIONS = re.compile(r"(?:-(?:[ost]|mm)(?: [-+.\deE]+(?= )){1,3} |-\w+ \S+ )*")


def read_obj(data: bytes, folder: Path) -> Iterator[Piece]:
    """Yield a piece for each material. Objects and groups share one list of vertices, and need no telling apart."""
    points: list[tuple[float, float, float]] = []
    places: list[tuple[float, float]] = []  # in a texture
    faces: dict[str, tuple[list[int], list[int], list[int]]] = {"": ([], [], [])}
    corners, sizes, mapped = faces[""]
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
                mapped += (
                    [_place_number(word, len(places)) for word in words] if places else [-1] * len(words)
                )
            elif keyword == "vt":
                places.append(_place(words))
        except (ValueError, IndexError):
            raise UnreadableMeshError(
                f"line {line} has {' '.join([keyword, *words])!r:.60}. Export it again."
            ) from None
        if keyword == "usemtl":
            corners, sizes, mapped = faces.setdefault(" ".join(words), ([], [], []))
        elif keyword == "mtllib":
            # Spaces part several names, but exporters also write one name that has them.
            libraries |= dict.fromkeys([" ".join(words).strip('"'), *words])
        elif keyword == "surf":
            raise UnreadableMeshError("it has free-form surfaces. Export it as polygons.")
    vertices, uv = np.array(points).reshape(-1, 3), np.array([*places, (0.0, 0.0)])
    colors, textures = _materials(list(libraries), folder, set(faces))
    for material, (corners, sizes, mapped) in faces.items():
        if corners and not 0 <= min(corners) <= max(corners) < len(vertices):
            raise UnreadableMeshError("a face has a vertex that the file lacks. Export it again.")
        if corners:
            order = triangulated(vertices[corners], np.arange(len(corners)), np.array(sizes))
            piece = Piece(vertices, np.array(corners)[order], colors.get(material))
            if max(mapped) >= 0:
                texture = textures.get(material)
                # Exporters write any colour beside a texture, black too.
                color = None if isinstance(texture, Texture) else piece.color
                own = uv[np.clip(mapped, -1, len(places))[order]]
                piece = piece._replace(uv=own, texture=texture, color=color)
            yield piece


def _place(words: list[str]) -> tuple[float, float]:
    """A flaw in how a texture lies does not cost the geometry."""
    try:
        return float(words[0]), float(words[1]) if words[1:] else 0.0
    except (ValueError, IndexError):
        return 0.0, 0.0


def _place_number(corner: str, count: int) -> int:
    """Which place in the texture a corner has, or -1."""
    word = corner.partition("/")[2].partition("/")[0]
    number = int(word[:12]) if word.removeprefix("-").isdecimal() else 0
    return number - 1 if number >= 0 else count + number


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


def _materials(
    libraries: list[str], folder: Path, used: set[str]
) -> tuple[dict[str, Color], dict[str, Texture | str]]:
    colors: dict[str, Color] = {}
    textures: dict[str, Texture | str] = {}
    for path in dict.fromkeys(filter(None, (neighbour(name, folder, (".mtl",)) for name in libraries))):
        name, images = None, Images(path.parent, [folder])
        for _, keyword, words in _statements(read_bytes(path, MOST_BYTES)):
            if keyword == "newmtl":
                name = " ".join(words)
            elif keyword.lower() == "kd" and name and words:
                # One number is a grey. A spectrum is no colour that we can use.
                with contextlib.suppress(ValueError):
                    colors.setdefault(name, color_of(np.resize([float(word) for word in words], 3)))
            elif keyword.lower() == "map_kd" and name and name in used and words:
                textures.setdefault(
                    name, images.get(_MAP_OPTIONS.sub("", " ".join(words), count=1).strip('"'))
                )
    return colors, textures


def obj_text(vertices: Array, triangles: Indices) -> str:
    """A mesh as OBJ text. OBJ keeps every digit, unlike STL, and more tools read it than DAE or glTF."""
    lines = [f"v {x!r} {y!r} {z!r}\n" for x, y, z in vertices.tolist()]
    return "".join(lines + [f"f {a} {b} {c}\n" for a, b, c in (triangles + 1).tolist()])

"""A model's meshes, height fields and textures. Each is read once, and only if something uses it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ...errors import ModelError, WarningCode
from ...geometry.frames import Frame
from ...geometry.mesh_mass import Solid
from ...spec import checks
from ...spec.checks import IDENTITY, ORIGIN, Array
from ...spec.shapes import Texture
from ..meshes.files import read_mesh
from ..meshes.images import Images
from ..meshes.paths import is_remote
from ..meshes.pieces import MOST_BYTES, Piece, UnreadableMeshError, joined
from ..meshes.png import MOST_PIXELS, levels_of, png_of
from ..xml_text import read_bytes
from .document import Document, Losses
from .files import Budget, find_file
from .items import Item
from .solids import hull, mesh_solid

Made = TypeVar("Made")

_LARGEST_PATTERN = 512


class Assets:
    def __init__(self, folder: Path, budget: Budget, losses: Losses) -> None:
        self._budget, self._losses, self._images = budget, losses, Images(folder)
        self._made: dict[object, Any] = {}

    def _once(self, key: object, make: Callable[[], Made]) -> Made:
        if key not in self._made:
            self._made[key] = make()
        made: Made = self._made[key]
        return made

    def _path(self, document: Document, asset: Item) -> Path | None:
        compiler, name = document.compiler, asset.text("file").strip()
        inside = compiler.text(
            "texturedir" if asset.tag == "texture" else "meshdir", compiler.text("assetdir")
        )
        if compiler.flag("strippath"):
            name = name.replace("\\", "/").rpartition("/")[2]
        if path := find_file(name, (document.folder, asset.element.file.parent), inside.strip()):
            return path
        if is_remote(name) or is_remote(inside):
            problem = "These files are on another machine, and are never fetched"
        else:
            problem = f"These files were not found in {str(document.folder / inside)!r}"
        self._losses.add(f"{problem}, so what they hold is left out", repr(name), WarningCode.MESH_NOT_FOUND)
        return None

    def mesh(self, document: Document, asset: Item) -> Piece | None:
        """Moved and scaled as its asset says. None if it cannot be had."""
        return self._once(asset.element, lambda: self._mesh(document, asset))

    def _mesh(self, document: Document, asset: Item) -> Piece | None:
        piece = None
        if not asset.has("file"):
            piece = _typed_mesh(asset)
        elif path := self._path(document, asset):
            piece = self._once(path, lambda: self._mesh_file(path))
        if piece is None:
            return None
        self._budget.spend("triangles", len(piece.triangles))
        shift = Frame.of(asset.direction("refquat", IDENTITY), asset.numbers("refpos", ORIGIN)).inverse()
        if not (scale := asset.numbers("scale", (1, 1, 1))).all():
            raise asset.error("is scaled to zero size. Check its scale.")
        return piece.moved(scale[:, None] * np.c_[shift.rotation, shift.position])

    def _mesh_file(self, path: Path) -> Piece | None:
        try:
            pieces = read_mesh(path)
        except UnreadableMeshError as error:
            problem = f"The mesh {str(path)!r} is left out: {str(error).removesuffix('.')}"
            self._losses.add(problem, code=WarningCode.FILE_FLAW)
            return None
        return pieces[0] if len(pieces) == 1 else joined(pieces, None)

    def solid(self, document: Document, asset: Item) -> Solid | None:
        if (piece := self.mesh(document, asset)) is None:
            return None
        plain = ("exact",) if document.compiler.flag("exactmeshinertia") else ()
        mode = asset.word("inertia", dict.fromkeys((*plain, "legacy", "exact", "convex", "shell")))
        return self._once((asset.element, mode), lambda: mesh_solid(piece.vertices, piece.triangles, mode))

    def height_field(self, document: Document, asset: Item) -> Piece | None:
        return self._once(asset.element, lambda: self._height_field(document, asset))

    def _height_field(self, document: Document, asset: Item) -> Piece | None:
        path = self._path(document, asset) if asset.has("file") else None
        if asset.has("file") and path is None:
            return None
        try:
            heights = _heights_in(path) if path else None
        except ModelError as error:
            raise asset.error(f"has a file that cannot be used: {error}") from None
        if heights is None:
            rows, columns, given = asset.whole("nrow"), asset.whole("ncol"), asset.all_numbers("elevation")
            if min(rows, columns) < 2 or len(given) not in (0, rows * columns):
                raise asset.error("needs two or more rows and columns, and an elevation for each point.")
            heights = given.reshape(rows, columns)[::-1] if len(given) else np.zeros((2, 2))
        if min(heights.shape) < 2 or (size := asset.numbers("size", (0, 0, 0, 0))).min() <= 0:
            raise asset.error("needs two or more rows and columns, and four sizes above zero.")
        self._budget.spend("triangles", 2 * heights.size)
        return _terrain((heights - heights.min()) / (np.ptp(heights) or 1), size)

    def texture(self, document: Document, material: Item, repeat: Array) -> Texture | None:
        asset = document.asset(material, "texture")
        texture = self._once(asset.element, lambda: self._texture(document, asset))
        is_flat = asset.word("type", ("cube", "2d", "skybox")) == "2d"
        return replace(texture, repeat=repeat) if texture and is_flat else texture

    def _texture(self, document: Document, asset: Item) -> Texture | None:
        name = asset.text("name") or "Texture"
        if asset.word("builtin", ("none", "checker", "gradient", "flat")) != "none":
            pixels = _pattern(asset)
            self._budget.spend("pixels", pixels.size // 3)
            return Texture(png_of(np.rint(255 * pixels.clip(0, 1)).astype(np.uint8)), name)
        is_one_image = asset.has("file") and asset.numbers("gridsize", (1, 1)).prod() == 1
        if not is_one_image or asset.flag("hflip") or asset.flag("vflip"):
            self._losses.add("Textures that are flipped, or made of several images, are left out", repr(name))
            return None
        found = self._images.at(path) if (path := self._path(document, asset)) else None
        if isinstance(found, str):
            self._losses.add(f"A texture is left out: {found.removesuffix('.')}", code=WarningCode.FILE_FLAW)
            return None
        return found


def _typed_mesh(asset: Item) -> Piece | None:
    """None for one that a plugin or MuJoCo itself would make."""
    points, corners, places = (asset.all_numbers(key) for key in ("vertex", "face", "texcoord"))
    if not len(points):
        return None
    if len(points) % 3 or len(corners) % 3 or not np.isin(corners, np.arange(len(points) // 3)).all():
        raise asset.error("needs three numbers for each vertex, and three of its vertices for each face.")
    vertices, triangles = points.reshape(-1, 3), corners.astype(np.int64).reshape(-1, 3)
    if not len(triangles):
        vertices, triangles = hull(vertices)
        if not len(triangles):
            raise asset.error("has no faces, and its vertices hold no volume. Add some.")
        return Piece(vertices, triangles, None)
    is_mapped = len(places) == 2 * len(vertices)
    return Piece(
        vertices,
        triangles,
        None,
        (places.reshape(-1, 2) * (1, -1) + (0, 1))[triangles] if is_mapped else None,
    )


def _heights_in(path: Path) -> Array:
    """Rows from the least y to the most."""
    data = read_bytes(path, MOST_BYTES)
    if path.suffix.lower() == ".png":
        return levels_of(data)[::-1]
    rows, columns = np.frombuffer(data[:8].ljust(8, b"\0"), "<i4").tolist()
    if min(rows, columns) < 1 or rows * columns > MOST_PIXELS or len(data) != 8 + 4 * rows * columns:
        raise ModelError(f"it must be a PNG image, or two counts and up to {MOST_PIXELS:,} heights.")
    return checks.array("its heights", np.frombuffer(data, "<f4", offset=8).reshape(rows, columns))


def _terrain(heights: Array, size: Array) -> Piece:
    """A closed solid: the heights, and walls down to a flat base."""
    rows, columns = heights.shape
    x, y = np.meshgrid(np.linspace(-1, 1, columns), np.linspace(-1, 1, rows))
    top, grid = (
        np.c_[x.ravel(), y.ravel(), heights.ravel()] * size[:3],
        np.arange(heights.size).reshape(rows, columns),
    )
    rim = np.r_[grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]]
    base = np.vstack([top[rim], ORIGIN]) * (1, 1, 0) - (0, 0, size[3])
    below, middle = len(top) + np.arange(len(rim)), np.full(len(rim), len(top) + len(rim))
    a, b, c, d = (corner.ravel() for corner in (grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]))
    next_rim, next_below = np.roll(rim, -1), np.roll(below, -1)
    faces = (
        (a, b, c),
        (a, c, d),
        (rim, below, next_below),
        (rim, next_below, next_rim),
        (below, middle, next_below),
    )
    return Piece(np.vstack([top, base]), np.hstack(faces).T, None)


def _pattern(asset: Item) -> Array:
    """(rows, columns, 3): one of MuJoCo's built-in textures."""
    width = min(max(asset.whole("width"), 2), _LARGEST_PATTERN)
    height = (
        min(max(asset.whole("height", width), 2), _LARGEST_PATTERN) if asset.text("type") == "2d" else width
    )
    x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    share = {"checker": 1.0 * (x * y < 0), "gradient": np.hypot(x, y).clip(0, 1), "flat": 0 * x}
    first, second = asset.numbers("rgb1", (0.8, 0.8, 0.8)), asset.numbers("rgb2", (0.5, 0.5, 0.5))
    pixels: Array = first + share[asset.text("builtin").strip()][..., None] * (second - first)
    mark, color = asset.word("mark", ("none", "edge", "cross", "random")), asset.numbers("markrgb", ORIGIN)
    if mark == "edge":
        pixels[[0, -1]] = pixels[:, [0, -1]] = color
    elif mark == "cross":
        pixels[height // 2] = pixels[:, width // 2] = color
    elif mark == "random":
        pixels[np.random.default_rng(0).random(x.shape) < asset.number("random", 0.01)] = color
    return pixels

"""The meshes of one robot: each file is read once, and the missing ones are reported together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import ModelError, ModelWarning, WarningCode
from ...spec.shapes import Texture
from ..meshes.files import read_mesh
from ..meshes.images import Images
from ..meshes.paths import candidates, first_file
from ..meshes.pieces import Piece, UnreadableMeshError, joined
from .values import EXPAND_XACRO, Notes, is_unexpanded

MOST_TRIANGLES_IN_A_ROBOT = 20_000_000


class MeshLibrary:
    def __init__(self, folder: Path, search: Sequence[Path]) -> None:
        self._folder, self._search, self._triangles = folder, search, 0
        self._images, self._lost = Images(folder, search), set[str]()
        self._named: dict[str, Path | None] = {}
        self._files: dict[Path, list[Piece]] = {}
        # By the folders that were searched: the names, each with a link that uses it.
        self._missing: dict[tuple[Path, ...], dict[str, str | None]] = {}

    def pieces(self, name: str, notes: Notes, by_color: bool) -> list[Piece]:
        """The pieces of a mesh: one for each colour, or one for the whole file. Empty if it cannot be had."""
        if name not in self._named:
            self._named[name] = self._find(name, notes)
        if (path := self._named[name]) is None:
            return []
        if path not in self._files:
            try:
                self._files[path] = read_mesh(path)
            except UnreadableMeshError as error:
                notes.add(f"has the mesh {str(path)!r}, which is left out: {error}")
                self._files[path] = []
        pieces = self._files[path]
        self._triangles += sum(len(piece.triangles) for piece in pieces)
        if self._triangles > MOST_TRIANGLES_IN_A_ROBOT:
            limit = f"{MOST_TRIANGLES_IN_A_ROBOT:,} triangles"
            raise ModelError(f"with {name!r} the robot is past the limit of {limit}. Use simpler meshes.")
        if not by_color:
            return pieces and [joined(pieces, None)]
        return [piece._replace(texture=self._had(piece.texture, notes)) for piece in pieces]

    def texture(self, name: str, notes: Notes) -> Texture | None:
        return self._had(self._images.get(name), notes)

    def _had(self, texture: Texture | str | None, notes: Notes) -> Texture | None:
        if not isinstance(texture, str):
            return texture
        if texture not in self._lost:
            self._lost.add(texture)
            notes.add(f"is drawn without a texture: {texture}")
        return None

    def _find(self, name: str, notes: Notes) -> Path | None:
        places = candidates(name, self._folder, self._search)
        if not name:
            notes.add("has a <mesh> with no filename, which is left out.")
        elif not places:
            notes.add(f"has the mesh {name!r:.200}, which is never fetched. Download it, and give its path.")
        elif found := first_file(places):
            return found.resolve()
        elif is_unexpanded(name):
            notes.add(f"has the mesh {name!r:.200}, which is xacro and is left out. {EXPAND_XACRO}")
        else:
            self._missing.setdefault(tuple(place.parent for place in places), {})[name] = notes.body
        return None

    def missing(self) -> Iterator[ModelWarning]:
        for folders, users in self._missing.items():
            (first, link), *others = users.items()
            beside = ", ".join(repr(name.rpartition("/")[2]) for name, _ in others)
            message = (
                f"The mesh {first!r} of link {link!r} was not found{f', nor beside it {beside}' if others else ''}. "
                "Without it, that shape neither shows nor collides. Give the folder of its package as a search folder. "
                f"Looked in: {', '.join(map(str, folders))}"
            )
            yield ModelWarning(message, link, code=WarningCode.MESH_NOT_FOUND)

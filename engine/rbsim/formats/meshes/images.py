"""The images that meshes and robots name. They are carried as they are, and never decoded."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from ...errors import ModelError
from ...spec.shapes import Texture
from ..xml_text import read_bytes
from .paths import candidates, first_file

MOST_IMAGE_BYTES = 100_000_000
# Of the images of one mesh file or one robot.
MOST_BYTES_IN_ALL = 1_000_000_000


def texture_of(data: bytes, name: str) -> Texture | str:
    """The texture, or why those bytes are none."""
    try:
        return Texture(data, PureWindowsPath(name).stem or "Texture")
    except ModelError:
        return f"the texture {name!r:.200} is no PNG or JPEG file. Convert it."


class Images:
    """Finds images as a robot's meshes are found, and reads each once."""

    def __init__(self, folder: Path, search: Sequence[Path] = ()) -> None:
        self._folder, self._search, self._bytes = folder, search, 0
        self._named: dict[str, Texture | str] = {}
        self._files: dict[Path, Texture | str] = {}

    def get(self, name: str) -> Texture | str:
        """The texture of that name, or why it cannot be had."""
        if name not in self._named:
            self._named[name] = self._find(name)
        return self._named[name]

    def _find(self, name: str) -> Texture | str:
        if not (places := candidates(name, self._folder, self._search)):
            return f"the texture {name!r:.200} is never fetched. Download it, and give its path."
        # Exporters write the path that an image had on their machine, and Gazebo has a folder for them.
        near = self._folder, self._folder / "textures", self._folder.parent / "materials" / "textures"
        path = first_file([*places, *(folder / PureWindowsPath(unquote(name)).name for folder in near)])
        if path is None:
            return f"the texture {name!r:.200} was not found. Put it beside the file that names it."
        return self.at(path)

    def at(self, path: Path) -> Texture | str:
        if (path := path.resolve()) not in self._files:
            self._files[path] = self._read(path, path.name)
        return self._files[path]

    def _read(self, path: Path, name: str) -> Texture | str:
        try:
            data = read_bytes(path, MOST_IMAGE_BYTES)
        except OSError as error:
            return f"the texture {name!r:.200} cannot be read: {error.strerror}."
        self._bytes += len(data)
        if self._bytes > MOST_BYTES_IN_ALL:
            raise ModelError(
                f"its textures are past the limit of {MOST_BYTES_IN_ALL // 10**6} MB. Use fewer."
            )
        return texture_of(data, name)

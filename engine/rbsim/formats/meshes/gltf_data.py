"""The JSON of a glTF 2 file, and the arrays that its accessors describe."""

from __future__ import annotations

import base64
import json
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from ...errors import ModelError
from ...spec.shapes import MOST_TRIANGLES, Texture
from ..text import decoded
from ..xml_text import read_bytes
from .images import Images, texture_of
from .paths import neighbour
from .pieces import MOST_BYTES, UnreadableMeshError

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# Extensions that are read, and those that change only the looks.
_HARMLESS = (
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_",
)


class GltfData:
    def __init__(self, data: bytes, folder: Path) -> None:
        text, self._inner = _chunks(data) if data.startswith(b"glTF") else (data, b"")
        self.json: dict[str, Any] = json.loads(decoded(text).rstrip("\0"))
        self._folder = folder
        self._buffers: dict[int, bytes] = {}
        self._arrays: dict[int, NDArray[Any]] = {}
        self._images = Images(folder)
        self._textures: dict[int, Texture | str] = {}
        if not (version := str(self.json["asset"]["version"])).startswith("2."):
            raise UnreadableMeshError(f"it is glTF {version:.20}. Export it as glTF 2.")
        for extension in self.json.get("extensionsRequired", ()):
            if not extension.startswith(_HARMLESS):
                raise UnreadableMeshError(f"it needs {extension:.60}. Export it without that extension.")

    def array(self, index: int) -> NDArray[Any]:
        """An accessor's elements, a row each."""
        if index not in self._arrays:
            self._arrays[index] = self._decoded(self.json["accessors"][index])
        return self._arrays[index]

    def texture(self, index: int) -> Texture | str:
        """A texture, or why it cannot be had."""
        if (source := self.json["textures"][index].get("source")) is None:
            return "a texture is no PNG or JPEG image. Export it as one."
        if source not in self._textures:
            self._textures[source] = self._image(self.json["images"][source])
        return self._textures[source]

    def _image(self, image: Mapping[str, Any]) -> Texture | str:
        name = str(image.get("name") or "Texture")
        if "bufferView" in image:
            view = self.json["bufferViews"][image["bufferView"]]
            start = view.get("byteOffset", 0)
            return texture_of(self._buffer(view["buffer"])[start : start + view["byteLength"]], name)
        uri = image["uri"]
        return texture_of(self._fetched(uri), name) if uri.startswith("data:") else self._images.get(uri)

    def _decoded(self, accessor: Mapping[str, Any]) -> NDArray[Any]:
        kind, width = np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        if (count := accessor["count"]) > 3 * MOST_TRIANGLES:
            raise ModelError(f"it has over {MOST_TRIANGLES:,} triangles. Use a simpler mesh.")
        rows = (
            self._rows(accessor, count, width, kind)
            if "bufferView" in accessor
            else np.zeros((count, width), kind)
        )
        if sparse := accessor.get("sparse"):
            places = sparse["indices"]
            changed = self._rows(places, sparse["count"], 1, np.dtype(_COMPONENTS[places["componentType"]]))
            rows = rows.copy()
            rows[changed[:, 0]] = self._rows(sparse["values"], sparse["count"], width, kind)
        if accessor.get("normalized") and kind.kind != "f":
            return np.asarray(np.maximum(rows / np.iinfo(kind).max, -1.0))
        return rows

    def _rows(self, place: Mapping[str, Any], count: int, width: int, kind: np.dtype[Any]) -> NDArray[Any]:
        view = self.json["bufferViews"][place["bufferView"]]
        start, stride = view.get("byteOffset", 0), view.get("byteStride") or width * kind.itemsize
        data = memoryview(self._buffer(view["buffer"]))[start : start + view["byteLength"]]
        first = place.get("byteOffset", 0)
        if min(start, stride, first) < 0 or first + (count - 1) * stride + width * kind.itemsize > len(data):
            raise UnreadableMeshError("its buffer is shorter than it says. Export it again.")
        return np.ndarray((count, width), kind, data, first, (stride, kind.itemsize))

    def _buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            uri = self.json["buffers"][index].get("uri")
            self._buffers[index] = self._inner if uri is None else self._fetched(uri)
        return self._buffers[index]

    def _fetched(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(unquote(uri.partition(";base64,")[2]))
        # Not every exporter escapes its names.
        for name in (unquote(uri), uri):
            if path := neighbour(name, self._folder, (".bin", ".glbin", ".glbuf")):
                return read_bytes(path, MOST_BYTES)
        raise UnreadableMeshError(
            f"its buffer {unquote(uri)!r:.200} is no .bin file beside it. Put it there."
        )


def _chunks(data: bytes) -> tuple[bytes, bytes]:
    """The JSON and the buffer of a binary file."""
    version, _, length = struct.unpack_from("<3I", data, 4)
    if version != 2:
        raise UnreadableMeshError(f"it is glTF {version}. Export it as glTF 2.")
    rest = data[20 + length :]
    return data[20 : 20 + length], rest[8:] if rest[4:8] == b"BIN\0" else b""

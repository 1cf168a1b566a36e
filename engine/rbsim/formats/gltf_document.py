"""A glTF document as it is put together. It takes rbsim's axes, with Z up, and stores glTF's, with Y up."""

from __future__ import annotations

import base64
import json
import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._version import __version__
from ..errors import SimulationError
from ..geometry.skins import Skin
from ..spec.checks import Array
from ..spec.shapes import Mesh, Texture
from .playback import Prop

# A .glb file gives its length in 32 bits.
_MOST_BYTES = 2**32 - 2**28
_COMPONENTS = {"f4": 5126, "u2": 5123, "u4": 5125}
_VERTICES, _INDICES = 34962, 34963
_LINEAR, _MIPMAPS = 9729, 9987
_ROUGHNESS = 0.5

Entry = dict[str, Any]


def y_up(vectors: ArrayLike) -> Array:
    return np.asarray(vectors)[..., [0, 2, 1]] * (1, 1, -1) + 0.0


def y_up_turns(quaternions: ArrayLike) -> Array:
    """As x, y, z, w."""
    return np.asarray(quaternions)[..., [1, 3, 2, 0]] * (1, 1, -1, 1) + 0.0


def placement(pose: ArrayLike, scale: Sequence[float] = (1, 1, 1)) -> Entry:
    """The fields of a node, but for those at their defaults."""
    row = np.asarray(pose, dtype=float)
    fields = (
        ("translation", y_up(row[:3]).tolist(), [0, 0, 0]),
        ("rotation", y_up_turns(row[3:]).clip(-1, 1).tolist(), [0, 0, 0, 1]),
        ("scale", [scale[0], scale[2], scale[1]], [1, 1, 1]),
    )
    return {name: value for name, value, default in fields if value != default}


class Document:
    """Each method that adds something returns its number. What is added twice is stored once."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Entry]] = defaultdict(list)
        self._pieces: list[bytes] = []
        self._size = 0
        self._numbers: dict[tuple[object, ...], int] = {}

    def add(self, kind: str, entry: Entry) -> int:
        self.lists[kind].append(entry)
        return len(self.lists[kind]) - 1

    def accessor(self, rows: NDArray[Any], target: int | None = None, kind: str = "f4") -> int:
        stored = np.ascontiguousarray(rows, dtype=f"<{kind}").reshape(len(rows), -1)
        data, width = stored.tobytes(), stored.shape[1]
        if (key := ("accessor", data, width, target, kind)) not in self._numbers:
            entry = {
                "bufferView": self._view(data, target),
                "componentType": _COMPONENTS[kind],
                "count": len(stored),
                "type": f"VEC{width}" if width > 1 else "SCALAR",
                "min": stored.min(axis=0).tolist(),
                "max": stored.max(axis=0).tolist(),
            }
            self._numbers[key] = self.add("accessors", entry)
        return self._numbers[key]

    def mesh(self, prop: Prop, name: str, morphs: Sequence[Array] = ()) -> int:
        """`morphs` are other places for the points of its skin."""
        skin, material = prop.skin, self._material(prop)
        if (key := ("mesh", skin, material, prop.deformation)) not in self._numbers:
            primitive = {**self._geometry(skin), "material": material}
            if morphs:
                # Without normals a reader works them out for each shape that it takes.
                del primitive["attributes"]["NORMAL"]
                shifts = (y_up(points - skin.points) for points in morphs)
                primitive["targets"] = [{"POSITION": self.accessor(rows, _VERTICES)} for rows in shifts]
            self._numbers[key] = self.add("meshes", {"name": name, "primitives": [primitive]})
        return self._numbers[key]

    def as_glb(self, scene: Entry) -> bytes:
        text = self._text(scene, {})
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", b"".join(self._pieces))]
        parts = [part for kind, data in chunks if data for part in (struct.pack("<I", len(data)), kind, data)]
        return b"".join([b"glTF", struct.pack("<II", 2, 12 + sum(map(len, parts))), *parts])

    def as_gltf(self, scene: Entry) -> bytes:
        data = base64.b64encode(b"".join(self._pieces)).decode()
        return self._text(scene, {"uri": f"data:application/octet-stream;base64,{data}"})

    def _text(self, scene: Entry, buffer: Entry) -> bytes:
        whole = {
            "asset": {"version": "2.0", "generator": f"rbsim {__version__}"},
            "scene": 0,
            "scenes": [scene],
            **{kind: entries for kind, entries in self.lists.items() if entries},
            **({"buffers": [{"byteLength": self._size, **buffer}]} if self._size else {}),
        }
        return json.dumps(whole, separators=(",", ":")).encode()

    def _view(self, data: bytes, target: int | None = None) -> int:
        entry = {"buffer": 0, "byteOffset": self._size, "byteLength": len(data)}
        self._pieces += data, bytes(-len(data) % 4)
        self._size += len(data) + -len(data) % 4
        if self._size > _MOST_BYTES:
            raise SimulationError(
                "The run is past the 4 GB that a glTF file holds. Simulate it with a lower fps."
            )
        return self.add("bufferViews", entry | ({"target": target} if target else {}))

    def _geometry(self, skin: Skin) -> Entry:
        columns = {"POSITION": y_up(skin.points), "NORMAL": y_up(skin.normals)}
        if skin.uv is not None:
            # glTF counts from an image's top.
            columns["TEXCOORD_0"] = skin.uv * (1, -1) + (0, 1)
        return {
            "attributes": {name: self.accessor(rows, _VERTICES) for name, rows in columns.items()},
            "indices": self.accessor(
                skin.triangles.ravel(), _INDICES, "u2" if len(skin.points) < 2**16 else "u4"
            ),
        }

    def _material(self, prop: Prop) -> int:
        # A mesh may be open, or wound either way.
        color, texture, is_two_sided = prop.color, prop.shape.texture, isinstance(prop.shape, Mesh)
        if (key := ("material", color, texture and texture.data, is_two_sided)) not in self._numbers:
            surface: Entry = {"baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": _ROUGHNESS}
            if texture:
                surface["baseColorTexture"] = {"index": self._texture(texture)}
            entry = {
                "name": texture.name if texture else "".join(f"{round(255 * part):02X}" for part in color),
                "pbrMetallicRoughness": surface,
                "alphaMode": "BLEND" if color[3] < 1 else "OPAQUE",
                "doubleSided": is_two_sided,
            }
            self._numbers[key] = self.add("materials", entry)
        return self._numbers[key]

    def _texture(self, texture: Texture) -> int:
        if (key := ("texture", texture.data)) not in self._numbers:
            image = {
                "name": texture.name,
                "bufferView": self._view(texture.data),
                "mimeType": texture.media_type,
            }
            self.lists["samplers"] = [{"magFilter": _LINEAR, "minFilter": _MIPMAPS}]
            self._numbers[key] = self.add("textures", {"source": self.add("images", image), "sampler": 0})
        return self._numbers[key]

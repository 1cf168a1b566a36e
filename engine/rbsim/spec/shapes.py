"""The solids that give a body its mass and its looks. Lengths are in metres."""

from __future__ import annotations

from collections.abc import Sized
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .checks import IDENTITY, ORIGIN, Vector, store

MOST_TRIANGLES = 5_000_000
_MEDIA_TYPES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


@dataclass(frozen=True)
class Texture:
    """An image on a shape. The shape's colour, if it has one, tints it.

    Attributes:
        data: the bytes of a PNG or JPEG file.
        repeat: how often it fits across and up a shape that has no `uv`; on a Plane, into each metre.
    """

    data: bytes = field(repr=False)
    name: str = "Texture"
    repeat: Vector = (1.0, 1.0)

    def __post_init__(self) -> None:
        checks.name("Texture name", self.name)
        if not isinstance(self.data, bytes) or not self.data.startswith(tuple(_MEDIA_TYPES)):
            raise ModelError(f"Texture {self.name!r} must be the bytes of a PNG or JPEG file. Convert it.")
        store(self, repeat=checks.vector("Texture repeat", self.repeat, 2))

    @property
    def media_type(self) -> str:
        return next(kind for start, kind in _MEDIA_TYPES.items() if self.data.startswith(start))


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What every shape has.

    Attributes:
        position, orientation: its pose in the body's frame.
        color: linear red, green, blue and optionally alpha, each from 0 to 1.
        decorative: it is only drawn, and takes no part in the physics.
        visible: False for one that stands in for finer, decorative shapes, and is not drawn itself.
        name: a label, for messages and for the object that shows it.
        texture: an image on it, which lies as `texture_coordinates` says.
    """

    position: Vector = ORIGIN
    orientation: Vector = IDENTITY
    color: Vector | None = None
    decorative: bool = False
    visible: bool = True
    name: str | None = None
    texture: Texture | None = None

    def __post_init__(self) -> None:
        kind = type(self).__name__
        if self.texture is not None and not isinstance(self.texture, Texture):
            raise ModelError(f"{kind} texture must be an rbsim.Texture, not {self.texture!r:.80}.")
        store(
            self,
            position=checks.vector(f"{kind} position", self.position),
            orientation=checks.quaternion(f"{kind} orientation", self.orientation),
            color=None if self.color is None else _color(f"{kind} color", self.color),
            decorative=checks.flag(f"{kind} decorative", self.decorative),
            visible=checks.flag(f"{kind} visible", self.visible),
            name=None if self.name is None else checks.name(f"{kind} name", self.name),
        )


def _color(what: str, given: Vector) -> tuple[float, ...]:
    parts = checks.array(what, given)
    if parts.shape not in ((3,), (4,)) or parts.min() < 0 or parts.max() > 1:
        raise ModelError(f"{what} must be 3 or 4 numbers from 0 to 1, not {given!r}.")
    return (*parts.tolist(), 1.0)[:4]


@dataclass(frozen=True)
class Box(Shape):
    """A box about its centre; `size` is its whole edges."""

    size: Vector

    def __post_init__(self) -> None:
        super().__post_init__()
        edges = checks.vector("Box size", self.size)
        store(self, size=tuple(checks.positive("Each edge of a Box", edge) for edge in edges))


@dataclass(frozen=True)
class Sphere(Shape):
    """A solid ball."""

    radius: float

    def __post_init__(self) -> None:
        super().__post_init__()
        store(self, radius=checks.positive("Sphere radius", self.radius))


@dataclass(frozen=True)
class Cylinder(Shape):
    """A solid cylinder along z, about its centre."""

    radius: float
    length: float

    def __post_init__(self) -> None:
        super().__post_init__()
        store(
            self,
            radius=checks.positive("Cylinder radius", self.radius),
            length=checks.positive("Cylinder length", self.length),
        )


@dataclass(frozen=True)
class Capsule(Shape):
    """A cylinder along z with a half ball on each end; `length` leaves the two ends out."""

    radius: float
    length: float

    def __post_init__(self) -> None:
        super().__post_init__()
        store(
            self,
            radius=checks.positive("Capsule radius", self.radius),
            length=checks.non_negative("Capsule length", self.length),
        )


@dataclass(frozen=True)
class Plane(Shape):
    """An endless plane with normal +z. It has no mass. `extent` is how far across it is drawn, along x and y."""

    extent: Vector | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.extent is not None:
            edges = checks.vector("Plane extent", self.extent, 2)
            store(self, extent=tuple(checks.positive("Each extent of a Plane", edge) for edge in edges))


@dataclass(frozen=True)
class Mesh(Shape):
    """A triangle mesh: (n, 3) vertices, and (m, 3) indices into them.

    Attributes:
        collision: with "hull" it collides as its convex hull, and otherwise as it is drawn: by its "triangles", or
            with "parts" as the hulls of its loose pieces if they are all convex, which is faster. "auto" takes
            parts for a body that can be pushed, and triangles elsewhere.
        uv: (m, 3, 2), the place in the texture of each triangle's corners. (0, 0) is the image's lower left.
    """

    vertices: ArrayLike
    triangles: ArrayLike
    collision: str = field(default="auto", kw_only=True)
    uv: ArrayLike | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        label = f"Mesh {self.name!r}" if self.name else "Mesh"
        if isinstance(self.triangles, Sized) and len(self.triangles) > MOST_TRIANGLES:
            raise ModelError(f"{label} has over {MOST_TRIANGLES:,} triangles. Use a simpler mesh.")
        checks.choice(f"{label} collision", self.collision, ("auto", "hull", "parts", "triangles"))
        vertices = checks.array(f"{label} vertices", self.vertices)
        corners = checks.array(f"{label} triangles", self.triangles)
        for what, rows in (("vertices", vertices), ("triangles", corners)):
            if rows.ndim != 2 or rows.shape[1] != 3 or not len(rows):
                raise ModelError(f"{label} {what} must be one or more rows of 3, not of shape {rows.shape}.")
        if corners.min() < 0 or corners.max() >= len(vertices) or (corners % 1).any():
            raise ModelError(f"{label} triangles must be whole numbers from 0 to {len(vertices) - 1}.")
        triangles = corners.astype(np.int64)
        triangles.flags.writeable = False
        uv = None if self.uv is None else checks.array(f"{label} uv", self.uv)
        if uv is not None and uv.shape != (len(triangles), 3, 2):
            raise ModelError(f"{label} uv must be of shape {(len(triangles), 3, 2)}, not {uv.shape}.")
        store(self, vertices=vertices, triangles=triangles, uv=uv)

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Mesh)
            and all(np.array_equal(mine, getattr(other, name)) for name, mine in vars(self).items())
        )

    def __hash__(self) -> int:
        vertices = np.asarray(self.vertices)
        some = vertices[:: 1 + len(vertices) // 8] + 0.0
        return hash((self.name, self.position, self.orientation, some.tobytes(), np.shape(self.triangles)))

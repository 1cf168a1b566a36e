"""A <geom> as a shape, and as a share of its body's mass."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ...geometry.frames import Frame
from ...geometry.mesh_mass import Solid
from ...geometry.winding import Indices
from ...rotations import Rotation
from ...spec.checks import ORIGIN, Array
from ...spec.shapes import Box, Capsule, Cylinder, Mesh, Plane, Shape, Sphere
from ..meshes.pieces import Piece
from .assets import Assets
from .document import Document
from .items import Item
from .solids import hull, primitive_solid

# Each kind, and how many of its sizes must be above zero.
_SIZES = {
    "sphere": 1,
    "capsule": 2,
    "cylinder": 2,
    "ellipsoid": 3,
    "box": 3,
    "plane": 0,
    "mesh": 0,
    "hfield": 0,
    "sdf": 0,
}
_PLAIN_COLOR = (0.5, 0.5, 0.5, 1.0)
# MuJoCo's viewer starts with the groups up to this one.
_LAST_SHOWN_GROUP = 2


class Geom:
    """`frame` is its pose in its body."""

    def __init__(self, item: Item, name: str, outer: Frame, document: Document, assets: Assets) -> None:
        self.item, self.name, self._document, self._assets = item, name, document, assets
        self.kind, self.size = item.word("type", _SIZES), item.numbers("size", ORIGIN, 1)
        if item.has("fromto") and _SIZES[self.kind] > 1:
            frame, half = item.span()
            self.size = np.array([self.size[0], half if _SIZES[self.kind] == 2 else self.size[0], half])
        else:
            frame = item.frame()
        self.frame = outer.then(frame)
        if _SIZES[self.kind] and item.has("mesh"):
            self._fit()
        if self.size[: _SIZES[self.kind]].min(initial=1) <= 0:
            raise item.error(
                f"is a {self.kind}, and needs {_SIZES[self.kind]} size(s) above zero. Give them."
            )

    @property
    def _asset(self) -> Item:
        return self._document.asset(self.item, "hfield" if self.kind == "hfield" else "mesh")

    def _piece(self) -> Piece | None:
        read = self._assets.height_field if self.kind == "hfield" else self._assets.mesh
        return read(self._document, self._asset)

    def _mesh_solid(self) -> Solid:
        if (solid := self._assets.solid(self._document, self._asset)) is None:
            name = self._asset.text("file") or self.item.text("mesh")
            raise self.item.error(
                f"takes its mass or size from the mesh {name!r:.200}, which is missing or cannot be read. "
                "Check that file, and the compiler's meshdir."
            )
        return solid

    def _fit(self) -> None:
        """Take the pose and size of the box that has a mesh's inertia, or that bounds it along the same axes."""
        volume, center, inertia = self._mesh_solid()
        moments, axes = np.linalg.eigh(-inertia / (volume or 1))
        axes[:, 2] *= np.sign(np.linalg.det(axes))
        halves = np.sqrt(6 * (2 * moments - moments.sum()).clip(0)) / 2
        across, whole, cap = halves[:2].mean(), halves.mean(), 0.5
        if self._document.compiler.flag("fitaabb") and (piece := self._piece()):
            points = (piece.vertices - center) @ axes
            halves, center = (
                np.ptp(points, axis=0) / 2,
                center + axes @ (points.min(axis=0) + points.max(axis=0)) / 2,
            )
            across, whole, cap = halves[:2].max(), halves.max(), 1.0
        sizes = {"sphere": (whole, 0, 0), "cylinder": (across, halves[2], 0)}
        sizes["capsule"] = across, max(halves[2] - cap * across, 1e-9 * across), 0
        self.size = np.array(sizes.get(self.kind, halves)) * self.item.number("fitscale", 1.0)
        self.frame = self.frame.then(Frame.of(Rotation.from_matrix(axes).as_quaternion(), center))

    def mass(self, is_needed: bool) -> Solid | None:
        """Its mass in place of a volume, in its body's frame."""
        item = self.item
        if self.kind == "plane" or not item.amount("mass", item.amount("density", 1000.0)):
            return None
        if self.kind in ("mesh", "sdf"):
            if not is_needed and self._piece() is None:
                return None
            solid = self._mesh_solid()
        elif self.kind == "hfield":
            x, y, top, base = self._asset.numbers("size", (0, 0, 0, 0))
            solid = primitive_solid("box", np.array([x, y, top / 4 + base / 2]), False)
        else:
            solid = primitive_solid(self.kind, self.size, item.flag("shellinertia"))
        if not solid.volume:
            return None
        mass = item.number("mass", solid.volume * item.number("density", 1000.0))
        return Solid(mass, solid.center, solid.inertia * (mass / solid.volume)).placed(self.frame)

    def shape(self, collides: bool, with_files: bool, shows_solids: bool) -> Shape | None:
        """None if it is neither seen nor felt, or cannot be had."""
        is_mesh = not _SIZES[self.kind] and self.kind != "plane"
        if is_mesh and not with_files and self._asset.has("file"):
            return None
        owner = self._asset if self.kind == "mesh" and not self.item.has("material") else self.item
        material = self._document.asset(owner, "material") if owner.has("material") else None
        color = self.item.numbers("rgba", _PLAIN_COLOR, 3)
        if material and tuple(color) == _PLAIN_COLOR:
            color = material.numbers("rgba", (1, 1, 1, 1), 3)
        is_shown = bool(color[3] > 0 and self.item.whole("group") <= _LAST_SHOWN_GROUP)
        if not (is_shown or collides):
            return None
        looks: dict[str, Any] = {
            "position": self.frame.position,
            "orientation": self.frame.quaternion,
            "name": self.name or None,
            "color": color.clip(0, 1),
            "decorative": not collides,
            "visible": is_shown or shows_solids,
        }
        if material and material.has("texture") and is_shown and with_files:
            looks["texture"] = self._assets.texture(self._document, material, self._repeat(material))
        if not is_mesh:
            return self._primitive(looks)
        if (piece := self._piece()) is None:
            return None
        collision, uv = (
            "hull" if self.kind == "mesh" else "triangles",
            piece.uv if looks.get("texture") else None,
        )
        return Mesh(piece.vertices, piece.triangles, uv=uv, collision=collision, **looks)

    def _repeat(self, material: Item) -> Array:
        repeat, halves = (
            material.numbers("texrepeat", (1, 1), 1),
            np.where(self.size[:2] > 0, self.size[:2], 1.0),
        )
        if self.kind == "hfield":
            halves = self._asset.numbers("size", (0, 0, 0, 0))[:2]
        repeat = repeat * halves if material.flag("texuniform") else repeat
        return repeat / (2 * halves) if self.kind == "plane" else repeat

    def _primitive(self, looks: dict[str, Any]) -> Shape:
        if self.kind == "ellipsoid" and np.ptp(self.size):
            vertices, triangles = _ball()
            return Mesh(vertices * self.size, triangles, collision="hull", **looks)
        if self.kind in ("capsule", "cylinder"):
            return (Capsule if self.kind == "capsule" else Cylinder)(self.size[0], 2 * self.size[1], **looks)
        if self.kind == "plane":
            return Plane(extent=2 * self.size[:2] if self.size[:2].min() > 0 else None, **looks)
        return Box(2 * self.size, **looks) if self.kind == "box" else Sphere(self.size[0], **looks)


@functools.cache
def _ball() -> tuple[Array, Indices]:
    """A unit sphere of 258 corners, with one at each end of each axis."""
    steps = np.array(list(np.ndindex(17, 17, 17))) - 8
    points = np.sin(steps[np.abs(steps).sum(axis=1) == 8] * np.pi / 16)
    return hull(points / np.linalg.norm(points, axis=1, keepdims=True))

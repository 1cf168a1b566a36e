"""Where bodies lie face to face, and the area that they share there."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..spec.checks import Array
from ..spec.shapes import Mesh, Plane, Shape
from .frames import Frame, cross, frame_of
from .mesh_mass import doubled_areas
from .outlines import triangles_of
from .surfaces import Surface
from .winding import Indices

# Of the smaller body's least width: how far apart two faces may be, and how far sunk in one another.
_GAP, _SUNK = 0.02, 0.25
_FACING = -math.cos(math.radians(2))
# Of that width squared: less is an edge that they share, and round-off.
_LEAST_AREA = 1e-5
_ROUND_SIDES, _OUTLINE_POINTS, _AT_ONCE = 96, 12, 20_000


class Patch(NamedTuple):
    """An area. `moments` are its second moments as an inertia, and `outline` its far corners, both about `center`."""

    center: Array
    area: float
    moments: Array
    normal: Array  # out of the first body
    outline: Array


def skin_of(shapes: Iterable[Shape], pose: Frame, around: Array) -> Array:
    """(triangles, 3, 3) in the world, facing outward. A plane is cut to cover the points `around`."""
    found = [np.zeros((0, 3, 3))]
    for shape in (shape for shape in shapes if not shape.decorative):
        if isinstance(shape, Plane):
            flat = pose.then(frame_of(shape)).inverse().points(around) * (1, 1, 0)
            spread = np.array([(3, -2, 0), (0, 4, 0), (-3, -2, 0)]) * np.ptp(flat, axis=0).max()
            found.append(frame_of(shape).points(flat.mean(axis=0) + spread)[None])
        elif isinstance(shape, Mesh):
            vertices, triangles = (surface := Surface.of(shape)).cleaned
            corners = frame_of(shape).points(vertices[triangles])
            found += [corners] if surface.is_closed else [corners, corners[:, ::-1]]
        else:
            found.append(triangles_of([shape], _ROUND_SIDES))
    corners = pose.points(np.concatenate(found))
    return corners[np.abs(doubled_areas(corners)).max(axis=1) > 0]


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", a, b))


def _meet(boxes: Array, others: Array, room: float | Array) -> NDArray[np.bool_]:
    """Of boxes that are rows of a low and a high corner."""
    apart = np.maximum(boxes[..., :3] - others[..., 3:], others[..., :3] - boxes[..., 3:])
    return np.asarray(apart.max(axis=-1) <= room)


class _Skins:
    def __init__(self, skins: Sequence[Array]) -> None:
        self.corners, self.starts = np.concatenate(skins), np.cumsum([0, *map(len, skins)])
        doubled = doubled_areas(self.corners)
        self.normals = doubled / np.linalg.norm(doubled, axis=1, keepdims=True)
        self.boxes = np.hstack([self.corners.min(axis=1), self.corners.max(axis=1)])
        self.wholes = np.array([np.r_[own.min(axis=(0, 1)), own.max(axis=(0, 1))] for own in skins])
        self.widths = np.array([_least_width(own) for own in skins])

    def facing(self, first: int, second: int, width: float) -> Iterator[Indices]:
        """Rows of a triangle of each, which may share some area."""
        mine, theirs = (
            start + np.flatnonzero(_meet(self.boxes[start:stop], self.wholes[other], _SUNK * width))
            for (start, stop), other in (
                (self.starts[first : first + 2], second),
                (self.starts[second : second + 2], first),
            )
        )
        for at in range(0, len(mine), step := 1 + 2_000_000 // (len(theirs) + 1)):
            rows, columns = np.nonzero(self.normals[mine[at : at + step]] @ self.normals[theirs].T < _FACING)
            if len(rows):
                pairs = np.stack([mine[at + rows], theirs[columns]], axis=1)
                yield pairs[_meet(self.boxes[pairs[:, 0]], self.boxes[pairs[:, 1]], _SUNK * width)]


def _least_width(corners: Array) -> float:
    points = corners.reshape(-1, 3) - corners.mean(axis=(0, 1))
    return float(np.ptp(points @ np.linalg.eigh(points.T @ points)[1], axis=0).min())


def _inward_edges(corners: Array, normals: Array) -> Array:
    inward = cross(normals[:, None], np.roll(corners, -1, axis=1) - corners)
    return np.asarray(inward / np.linalg.norm(inward, axis=2, keepdims=True))


def _clipped(corners: Array, inward: Array, points: Array) -> Array:
    """Outlines cut to triangles. What lies outside is laid along the edge, so all come out with as many points."""
    for edge in range(3):
        heights = _dot(points - corners[:, edge, None], inward[:, edge, None])
        next_points, next_heights = np.roll(points, -1, axis=1), np.roll(heights, -1, axis=1)
        laid = points - np.minimum(heights, 0)[..., None] * inward[:, edge, None]
        crosses = heights * next_heights < 0
        shares = np.divide(heights, heights - next_heights, out=np.zeros_like(heights), where=crosses)
        crossings = np.where(crosses[..., None], points + (next_points - points) * shares[..., None], laid)
        points = np.stack([laid, crossings], axis=2).reshape(len(points), -1, 3)
    return points


class _Overlaps(NamedTuple):
    """Of pairs of triangles. `squares` is the integral of r r' about the centre, and `points` has NaN for no corner."""

    pairs: Indices
    areas: Array
    centers: Array
    squares: Array
    normals: Array
    points: Array

    def cut(self, rows: slice) -> _Overlaps:
        return _Overlaps(self.pairs[rows], *(column[rows] for column in self[1:]))


def _overlaps(skins: _Skins, triangles: Indices, pairs: Indices, widths: Array) -> _Overlaps:
    mine, normals = skins.corners[triangles[:, 0]], skins.normals[triangles[:, 0]]
    theirs, other_normals = skins.corners[triangles[:, 1], ::-1], skins.normals[triangles[:, 1]]
    flat = theirs - _dot(theirs - mine[:, :1], normals[:, None])[..., None] * normals[:, None]
    points = _clipped(mine, inward := _inward_edges(mine, normals), flat)
    spokes = points - (origins := points.mean(axis=1, keepdims=True))
    ahead = np.roll(spokes, -1, axis=1)
    fans, sums = _dot(cross(spokes, ahead), normals[:, None]) / 2, spokes + ahead
    areas = fans.sum(axis=1)
    middles = np.einsum("nk,nki->ni", fans, sums) / (3 * np.maximum(areas, 1e-300)[:, None])
    gaps = _dot(origins[:, 0] + middles - theirs[:, 0], other_normals)
    kept = (areas > 1e-3 * _LEAST_AREA * widths**2) & (gaps < _GAP * widths) & (gaps > -_SUNK * widths)
    squares = (
        sum(np.einsum("nk,nki,nkj->nij", fans[kept], own[kept], own[kept]) for own in (spokes, ahead, sums))
        / 12
    )
    squares -= areas[kept, None, None] * middles[kept, :, None] * middles[kept, None]
    points = points[kept]
    for corners, edges in (mine[kept], inward[kept]), (flat[kept], _inward_edges(flat[kept], normals[kept])):
        heights = points @ edges.swapaxes(1, 2) - _dot(corners, edges)[:, None]
        points[heights.min(axis=2) < -1e-7 * widths[kept, None]] = np.nan
    return _Overlaps(
        pairs[kept], areas[kept], (origins[:, 0] + middles)[kept], squares, normals[kept], points
    )


def _patch(own: _Overlaps) -> Patch:
    area = float(own.areas.sum())
    center, normal = own.areas @ own.centers / area, own.areas @ own.normals
    arms = own.centers - center
    square = own.squares.sum(axis=0) + (arms.T * own.areas) @ arms
    # Round a peg, the normals cancel.
    normal = (
        normal / np.linalg.norm(normal)
        if normal @ normal > 0.25 * area**2
        else own.normals[own.areas.argmax()]
    )
    points = own.points.reshape(-1, 3) - center
    points = points[~np.isnan(points[:, 0])]
    across = np.linalg.eigh(square)[1][:, 1:]
    angles = (np.arange(_OUTLINE_POINTS) + 0.3) * math.tau / _OUTLINE_POINTS
    farthest = (points @ across @ [np.cos(angles), np.sin(angles)]).argmax(axis=0)
    return Patch(center, area, np.trace(square) * np.eye(3) - square, normal, points[np.unique(farthest)])


def shared_faces(skins: Sequence[Array], units: Indices) -> dict[tuple[int, int], Patch]:
    """The patch of each pair that shares one, by their places. Those with equal `units` are one body already."""
    found, pairs, widths, triangles = _Skins(skins), [], [], []
    # A sheet has no width to go by.
    own_widths = np.where(found.widths > 1e-6 * np.ptp(found.wholes, axis=0).max(), found.widths, np.inf)
    for first in range(len(skins)):
        least = np.minimum(own_widths[first], own_widths[:first])
        near = _meet(found.wholes[:first], found.wholes[first], _GAP * least) & (
            units[:first] != units[first]
        )
        for second in np.flatnonzero(near & np.isfinite(least)).tolist():
            if rows := [own for own in found.facing(first, second, least[second]) if len(own)]:
                pairs.append((first, second))
                widths.append(least[second])
                triangles.append(np.concatenate(rows))
    if not pairs:
        return {}
    owners, every = np.repeat(np.arange(len(pairs)), list(map(len, triangles))), np.concatenate(triangles)
    spans = [slice(at, at + _AT_ONCE) for at in range(0, len(every), _AT_ONCE)]
    parts = [_overlaps(found, every[span], owners[span], np.array(widths)[owners[span]]) for span in spans]
    overlaps = _Overlaps(*map(np.concatenate, zip(*parts, strict=True)))
    ends = overlaps.pairs.searchsorted(np.arange(len(pairs) + 1)).tolist()
    return {
        pair: _patch(overlaps.cut(slice(start, stop)))
        for pair, width, start, stop in zip(pairs, widths, ends, ends[1:], strict=False)
        if overlaps.areas[start:stop].sum() > _LEAST_AREA * width**2
    }

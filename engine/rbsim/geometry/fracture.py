"""Cutting a closed mesh into shards, along the Voronoi cells of random points inside it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError
from ..spec import checks
from ..spec.checks import Array, Vector
from ..spec.shapes import Mesh
from .frames import frame_of
from .mesh_mass import doubled_areas
from .surfaces import Surface
from .winding import Indices

MOST_PIECES = 10_000
_CANDIDATES = 12
# Of the mesh's size: how near to the centre the shards are finest.
_CORE = 0.1
# Of a cell: a smaller crumb stays with its neighbour in that cell. Alone it would set the step of all near it.
_CRUMB = 0.02
# Of the mesh's size: a thinner overlap is a touch, and the gap that keeps flush faces from leaving a film.
_TOUCH, _GAP = 1e-4, 4e-6
# Of its volume: what holds more than this is a room around it, or a ceiling over it.
_MOST_SUNK = 0.4
_AT_ONCE = 4_000_000


class Shard(NamedTuple):
    """A closed piece of a mesh, in the frame of that mesh's body.

    `sources` has for each triangle the one of the mesh that it is part of, or -1 on a cut.
    """

    vertices: Array
    triangles: Indices
    sources: Indices


def fracture(
    mesh: Mesh,
    pieces: int,
    *,
    seed: int = 0,
    center: Vector | None = None,
    focus: float = 1.0,
    clear_of: Iterable[Mesh] = (),
) -> list[Shard]:
    """Cut a closed mesh into shards that fill it. A cell that meets it in several places gives one for each.

    Args:
        center, focus: the shards are smaller near that point, by a `focus` from 0 to 1.
        clear_of: meshes in the same frame that it may be sunk in. What lies in one is left out, as long as 60% of
            it remains. An open one counts if it is a ground, and then holds all that is below it along its own z.
    """
    pieces, surface = checks.count("pieces", pieces, MOST_PIECES), Surface.of(mesh)
    if not surface.is_closed:
        raise ModelError(
            f"Mesh {mesh.name or ''!r} is not closed, so it has no inside to cut. Fill its holes."
        )
    triangles, sources = surface.wound_triangles
    vertices = frame_of(mesh).points(np.asarray(mesh.vertices))
    middle, size = (vertices.min(axis=0) + vertices.max(axis=0)) / 2, float(np.ptp(vertices, axis=0).max())
    vertices = (vertices - middle) / size
    solid, outside = _solid(vertices, triangles, sources, mesh.name)
    least = (1 - _MOST_SUNK) * solid.volume()
    for other in clear_of:
        if (rest := _without(solid, other, middle, size)).volume() > least:
            solid = rest
    random = np.random.default_rng(checks.count("seed", seed, 2**63 - 1, least=0))
    points = _points_inside(solid, vertices, _CANDIDATES * pieces + 200, random)
    if not len(points):
        raise ModelError(f"Mesh {mesh.name or ''!r} is too thin to cut. Give it a thickness.")
    weights = np.ones(len(points))
    if center is not None:
        distances = np.linalg.norm(points - (checks.vector("center", center) - middle) / size, axis=1)
        weights *= (1 + (distances / _CORE) ** 2) ** (-1.25 * checks.non_negative("focus", focus))
    seeds = _seeds(points, weights, pieces, random)
    return [
        shard._replace(vertices=shard.vertices * size + middle)
        for place in range(len(seeds))
        for shard in _shards(solid ^ _cell(seeds, place), outside)
    ]


def _solid(vertices: Array, triangles: Indices, sources: Indices, name: str | None) -> tuple[Any, int]:
    """The mesh with its overlaps merged, and the mark that its own triangles carry."""
    import manifold3d

    mark = manifold3d.Manifold.reserve_ids(1)
    solid = manifold3d.Manifold(
        manifold3d.Mesh64(
            vertices,
            triangles.astype(np.uint64),
            run_index=np.array([0, triangles.size], dtype=np.uint64),
            run_original_id=np.array([mark], dtype=np.uint32),
            face_id=sources.astype(np.uint64),
        )
    )
    if solid.is_empty():
        raise ModelError(f"Mesh {name or ''!r} has edges with more than two faces. Remove its inner faces.")
    parts = solid.decompose()
    if len(parts) > 1 and all(part.volume() > 0 for part in parts):
        solid = manifold3d.Manifold.batch_boolean(parts, manifold3d.OpType.Add)
    return solid, mark


def _without(solid: Any, other: Mesh, middle: Array, size: float) -> Any:
    """What is left of a solid, which has been moved from `middle` and shrunk by `size`, outside a mesh."""
    import manifold3d

    surface, frame = Surface.of(other), frame_of(other)
    if surface.is_closed:
        vertices, triangles = np.asarray(other.vertices), surface.wound_triangles[0]
    else:
        vertices, triangles = _below(*surface.cleaned[:2], depth=2 * size)
    vertices = (frame.points(vertices) - middle) / size
    normals, outwards = _units(doubled_areas(vertices[triangles])), np.zeros_like(vertices)
    np.add.at(outwards, triangles, normals[:, None])
    taken = manifold3d.Manifold(
        manifold3d.Mesh64(vertices + _GAP * _units(outwards), triangles.astype(np.uint64))
    )
    shared = solid ^ taken
    return solid - taken if shared.volume() > _TOUCH * shared.surface_area() / 2 else solid


def _below(vertices: Array, triangles: Indices, depth: float) -> tuple[Array, Indices]:
    """The solid between a sheet and a copy that lies so far below it. It has no faces if the sheet overhangs."""
    heights = _units(doubled_areas(vertices[triangles]))[:, 2]
    if not ((heights > 0.1).all() or (heights < -0.1).all()):
        return vertices, triangles[:0]
    top, count = triangles if heights.sum() > 0 else triangles[:, ::-1], len(vertices)
    starts, ends = top.ravel().astype(np.int64), np.roll(top, -1, axis=1).ravel().astype(np.int64)
    is_rim = ~np.isin(starts * count + ends, ends * count + starts)
    starts, ends = starts[is_rim], ends[is_rim]
    walls = np.c_[ends, starts, starts + count], np.c_[ends, starts + count, ends + count]
    return np.r_[vertices, vertices - (0, 0, depth)], np.concatenate([top, top[:, ::-1] + count, *walls])


def _units(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300))


def _points_inside(solid: Any, vertices: Array, count: int, random: np.random.Generator) -> Array:
    """About so many, or fewer if it fills next to nothing of its bounds."""
    spokes = vertices - vertices.mean(axis=0)
    axes = min(
        np.eye(3), np.linalg.eigh(spokes.T @ spokes)[1], key=lambda own: np.ptp(vertices @ own, axis=0).prod()
    )
    low, high = (vertices @ axes).min(axis=0), (vertices @ axes).max(axis=0)
    points = (
        random.uniform(low, high, (min(int(count * (high - low).prod() / solid.volume()), _AT_ONCE), 3))
        @ axes.T
    )
    return np.asarray(points[np.array(solid.winding_number(points)) > 0])


def _seeds(points: Array, weights: Array, count: int, random: np.random.Generator) -> Array:
    """Draw some, and move each halfway to the middle of its cell, which leaves fewer slivers."""
    seeds = points[
        random.choice(len(points), min(count, len(points)), replace=False, p=weights / weights.sum())
    ]
    step, squares = 1 + _AT_ONCE // len(seeds), (seeds * seeds).sum(axis=1)
    cells = np.concatenate(
        [
            (squares - 2 * points[at : at + step] @ seeds.T).argmin(axis=1)
            for at in range(0, len(points), step)
        ]
    )
    sums = np.transpose([np.bincount(cells, weights * column, len(seeds)) for column in points.T])
    return np.asarray((seeds + sums / np.bincount(cells, weights, len(seeds))[:, None]) / 2)


def _cell(seeds: Array, place: int) -> Any:
    """The corners of a cell are the faces of the hull of its planes' poles."""
    import manifold3d

    ways = np.delete(seeds, place, axis=0) - seeds[place]
    poles = np.r_[2 * ways / (ways * ways).sum(axis=1, keepdims=True), np.eye(3) / 1.1, -np.eye(3) / 1.1]
    hull = manifold3d.Manifold.hull_points(poles).to_mesh64()
    faces = hull.vert_properties[:, :3][hull.tri_verts]
    normals = doubled_areas(faces)
    heights = (normals * faces[:, 0]).sum(axis=1, keepdims=True)
    return manifold3d.Manifold.hull_points(
        seeds[place] + (normals / np.maximum(heights, 1e-300))[heights[:, 0] > 1e-14]
    )


def _shards(cut: Any, outside: int) -> Iterator[Shard]:
    parts = sorted(cut.decompose(), key=lambda part: -part.volume())
    large = [[part] for part in parts[1:] if part.volume() > _CRUMB * cut.volume()]
    for group in [parts[:1] + parts[1 + len(large) :], *large] if cut.volume() > 0 else ():
        meshes = [part.to_mesh64() for part in group]
        firsts = np.cumsum([0, *(len(mesh.vert_properties) for mesh in meshes)])
        yield Shard(
            np.concatenate([mesh.vert_properties[:, :3] for mesh in meshes]),
            np.concatenate(
                [mesh.tri_verts.astype(np.int64) + first for mesh, first in zip(meshes, firsts, strict=False)]
            ),
            np.concatenate([_sources(mesh, outside) for mesh in meshes]),
        )


def _sources(mesh: Any, outside: int) -> Indices:
    is_outer = np.repeat(mesh.run_original_id, np.diff(mesh.run_index).astype(np.int64) // 3) == outside
    return np.where(is_outer, mesh.face_id.astype(np.int64) if is_outer.any() else 0, -1)

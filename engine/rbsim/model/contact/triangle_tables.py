"""The tables of a mesh that collides by its triangles, as `kernels.collision.meshes` reads them."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from ...geometry.creases import FLAT
from ...geometry.mesh_mass import doubled_areas
from ...geometry.surfaces import Surface
from ...geometry.winding import Indices
from ...kernels.collision.meshes import CORNER, EDGE, LEAF_TRIANGLES, SHARED
from ...spec.checks import Array

# A chunk has at most this many triangles, and this share of its mesh's diagonal.
_MOST_IN_CHUNK, _CHUNK = 512, 0.6
_FAR = 1e30


class TriangleTables(NamedTuple):
    triangles: Indices
    neighbours: Indices  # rows of two vertices
    tree: Array  # about the middle of its bounds
    chunks: list[int]
    wings: Indices
    roles: Indices
    spacing: float


@functools.lru_cache(maxsize=16)
def tables_of(surface: Surface, is_solid: bool, deforms: bool = False) -> TriangleTables:
    vertices, triangles = surface.cleaned
    vertices = vertices - (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    order = _in_tree_order(vertices[triangles].mean(axis=1))
    triangles, wings, bends = triangles[order], surface.creases.wings[order], surface.creases.bends[order]
    tails, heads, corners = triangles.ravel(), triangles[:, [1, 2, 0]].ravel(), vertices[triangles]
    keys = np.sort(np.r_[tails * len(vertices) + heads, heads * len(vertices) + tails])
    neighbours = np.stack(np.divmod(keys[np.r_[True, np.diff(keys) > 0]], len(vertices)), axis=1)
    tree = _tree_of_boxes(corners)
    lengths = np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).max(axis=1)
    spacing = float(np.median(np.linalg.norm(doubled_areas(corners), axis=1) / lengths))
    # Any edge of a mesh that deforms may become a ridge.
    bends = np.ones_like(bends) if deforms else bends
    roles = _roles(vertices, triangles, wings.ravel(), (bends if is_solid else np.abs(bends)).ravel())
    return TriangleTables(triangles, neighbours, tree, _chunks(tree), wings, roles, spacing)


def _leaf_count(triangles: int) -> int:
    return 1 << ((triangles - 1) // LEAF_TRIANGLES).bit_length()


def _in_tree_order(points: Array) -> Indices:
    """An order in which each node's points are halved across their widest axis."""
    count = LEAF_TRIANGLES * _leaf_count(len(points))
    # The spare places count for no axis, and sort to the end.
    columns = np.c_[points.T, np.full((3, count - len(points)), np.nan)].astype(np.float32)
    order, width = np.arange(count), count
    while width > LEAF_TRIANGLES:
        used = -(-len(points) // width) * width
        nodes = columns[:, order[:used]].reshape(3, -1, width)
        axes = (np.fmax.reduce(nodes, axis=2) - np.fmin.reduce(nodes, axis=2)).argmax(axis=0)
        halves = np.argpartition(nodes[axes, np.arange(len(axes))], width // 2, axis=1)
        order[:used] = np.take_along_axis(order[:used].reshape(-1, width), halves, axis=1).ravel()
        width //= 2
    return order[order < len(points)]


def _tree_of_boxes(corners: Array) -> Array:
    """(nodes, 2, 3). Spare leaves are inside out, and meet nothing."""
    firsts, leaves = np.arange(0, len(corners), LEAF_TRIANGLES), _leaf_count(len(corners))
    low, high = np.full((2 * leaves, 3), _FAR), np.full((2 * leaves, 3), -_FAR)
    low[leaves : leaves + len(firsts)] = np.minimum.reduceat(corners.min(axis=1), firsts)
    high[leaves : leaves + len(firsts)] = np.maximum.reduceat(corners.max(axis=1), firsts)
    while leaves > 1:
        low[leaves // 2 : leaves] = low[leaves : 2 * leaves].reshape(-1, 2, 3).min(axis=1)
        high[leaves // 2 : leaves] = high[leaves : 2 * leaves].reshape(-1, 2, 3).max(axis=1)
        leaves //= 2
    return np.stack([high + low, high - low], axis=1) / 2


def _chunks(tree: Array) -> list[int]:
    diagonals, leaves = np.linalg.norm(tree[:, 1], axis=1), len(tree) // 2
    chunks, waiting = [], [1]
    for node in waiting:
        count = LEAF_TRIANGLES * leaves >> (node.bit_length() - 1)
        if tree[node, 1, 0] < 0:
            continue
        if node >= leaves or (count <= _MOST_IN_CHUNK and diagonals[node] <= _CHUNK * diagonals[1]):
            chunks.append(node)
        else:
            waiting += [2 * node, 2 * node + 1]
    return chunks


def _roles(vertices: Array, triangles: Indices, wings: Indices, bends: Array) -> Indices:
    """Ridges can touch another mesh first, and so can the vertices where they end, turn or meet other creases."""
    tails, heads, count = triangles.ravel(), triangles[:, [1, 2, 0]].ravel(), len(vertices)
    keys = np.minimum(tails, heads) * count + np.maximum(tails, heads)
    is_first_edge, is_first_corner = np.zeros((2, len(tails)), dtype=bool)
    is_first_edge[np.unique(keys, return_index=True)[1]] = True
    is_first_corner[np.unique(tails, return_index=True)[1]] = True
    is_ridge = bends > FLAT

    ends = np.r_[tails[is_ridge & is_first_edge], heads[is_ridge & is_first_edge]]
    ways = vertices[np.roll(ends, len(ends) // 2)] - vertices[ends]
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    turns = np.linalg.norm([np.bincount(ends, axis, count) for axis in ways.T], axis=0)
    is_corner = ((np.bincount(ends, minlength=count) > 2) | (turns > FLAT))[tails]

    shared = CORNER * is_corner + EDGE * is_ridge
    own = CORNER * (is_corner & is_first_corner) + EDGE * (is_ridge & (is_first_edge | (wings < 0)))
    roles: Indices = (own + (shared << SHARED)).reshape(-1, 3) @ np.array([1, 2, 4])
    return roles

"""Packing a deforming mesh."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ...geometry.surfaces import Surface
from ...geometry.winding import Indices
from ...kernels.contact.deforming import Deformer, find_triangles
from ...kernels.language import Memory, Routine, fill
from ...spec.checks import Array
from ...spec.deformations import Deformation
from ...spec.shapes import Mesh
from ..pack_system import vec3
from .geometries import Geometries, Piece

# Of the way to its mean shape: enough to part the vertices that lie on one another only at first.
_UNFOLDED = 1e-3
# Of its reach: a shift of each corner, so that no triangle ever has quite no area.
_NUDGE = 1e-9


def pack_deformer(
    memory: Memory,
    geometries: Geometries,
    mesh: Mesh,
    part: Deformation,
    collision: str,
    routines: Sequence[Routine],
) -> tuple[Piece, Deformer]:
    """Its record still lacks its world, its island and its collider."""
    keys = part.vertices
    surface = Surface(keys[0] + _UNFOLDED * (keys.mean(axis=0) - keys[0]), np.asarray(mesh.triangles))
    piece, sources = geometries.deforming(surface, collision, routines), surface.kept[0]
    # A cubic may overshoot its keys a little.
    half = 1.1 * np.maximum(
        keys.max(axis=0)[sources] - piece.center, piece.center - keys.min(axis=0)[sources]
    ).max(axis=0)
    reach = float(np.linalg.norm(half))
    flows = memory.table(float, 6 * len(sources))
    fill(piece.geometry, half=vec3(half), reach=reach, flows=flows, find_triangles=find_triangles)
    knots, picks, cubics = _pieces(part.times)
    changes = np.cumsum([0, *(not np.array_equal(*pair) for pair in itertools.pairwise(keys))])
    is_still = np.ptp(changes[picks], axis=1) == 0
    cubics[is_still] = np.eye(4) * (1, 0, 0, 0)
    nudges = np.random.default_rng(0).uniform(-1, 1, (len(sources), 3)) * _NUDGE * reach
    deformer = memory.record(
        Deformer,
        keys=memory.shared(float, keys),
        key_length=keys[0].size,
        sources=memory.integers(3 * sources),
        offsets=memory.numbers(float, nudges - piece.center),
        knots=memory.numbers(float, knots),
        picks=memory.integers(picks),
        cubics=memory.numbers(float, cubics),
        is_still=memory.integers(is_still),
        placed_piece=-1,
    )
    return piece, deformer


def _pieces(times: Array) -> tuple[Array, Indices, Array]:
    """The knots, and each piece's keys and their weights. It stands still before its first key and after its last."""
    corners = np.flatnonzero(np.diff(times) == 0) + 1
    picks, cubics = [np.zeros(4, dtype=np.int64)], [np.zeros((4, 4))]
    for stretch in np.split(np.arange(len(times)), corners):
        count = min(len(stretch), 4)
        for at, start in enumerate(stretch[:-1]):
            near, length = (
                stretch[np.clip(at - 1, 0, len(stretch) - count) :][:count],
                times[start + 1] - times[start],
            )
            powers, weights = np.arange(count), np.zeros((4, 4))
            weights[:count, :count] = (
                np.linalg.inv(((times[near, None] - times[start]) / length) ** powers).T / length**powers
            )
            picks.append(np.resize(near, 4))
            cubics.append(weights)
    knots = np.r_[-np.inf, np.unique(times), np.inf]
    return knots, np.array([*picks, np.full(4, len(times) - 1)]), np.array([*cubics, np.zeros((4, 4))])

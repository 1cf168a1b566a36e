"""Which way the faces of a closed mesh should point, whichever way they were stored."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ..spec.checks import Array

Indices = NDArray[np.int64]

# So many points of a piece vote on whether it lies inside another.
_VOTERS = 5
# Pieces times triangles. A foam of more than this keeps its pieces as they face.
_MOST_WORK = 10**7


def piece_labels(count: int, rows: Indices) -> Indices:
    """For each of that many points, the lowest that the rows connect it to."""
    labels = np.arange(count)
    while True:
        roots = labels[rows]
        if (roots == roots[:, :1]).all():
            return labels
        np.minimum.at(labels, roots.ravel(), np.repeat(roots.min(axis=1), rows.shape[1]))
        while not np.array_equal(labels, labels[labels]):
            labels = labels[labels]


def odd_faces(triangles: Indices, areas: Array) -> NDArray[np.bool_]:
    """The faces that are wound against the greater part of the surface that they belong to."""
    count, tails, heads = len(triangles), triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    has_three_corners = np.repeat((tails != heads).reshape(-1, 3).all(axis=1), 3)
    keys = np.minimum(tails, heads) * (int(triangles.max()) + 1) + np.maximum(tails, heads)
    order = np.flatnonzero(has_three_corners)[np.argsort(keys[has_three_corners])]
    _, starts, uses = np.unique(keys[order], return_index=True, return_counts=True)
    edge, twin = order[starts[uses == 2]], order[starts[uses == 2] + 1]
    # Point f is a face's front and f + count its back. Faces that run an edge the same way meet front to back.
    across = count * (tails[edge] == tails[twin])
    links = np.r_[np.c_[edge // 3, twin // 3 + across], np.c_[edge // 3 + count, twin // 3 + count - across]]
    front, back = piece_labels(2 * count, links).reshape(2, count)
    side, surface = np.sign(back - front), np.minimum(front, back)
    odd: NDArray[np.bool_] = side * np.where(np.bincount(surface, side * areas)[surface] < 0, -1, 1) < 0
    return odd


def outward_signs(corners: Array, triangles: Indices, volumes: Array) -> Array:
    """For each face of a closed mesh, -1 if its piece is inside out, and else 1.

    A piece that faces the other way than the largest is a cavity if it lies inside the others. Elsewhere it is a solid,
    such as a mirrored copy.
    """
    _, piece = np.unique(
        piece_labels(int(triangles.max()) + 1, triangles)[triangles[:, 0]], return_inverse=True
    )
    sizes = np.bincount(piece, volumes)
    signs = np.full(len(sizes), math.copysign(1, sizes[np.abs(sizes).argmax()]))
    is_contrary = sizes * signs < 0
    if 0 < is_contrary.sum() * len(triangles) <= _MOST_WORK:
        others = corners[~is_contrary[piece]]
        for label in np.flatnonzero(is_contrary):
            own = corners[piece == label].mean(axis=1)
            points = own[np.linspace(0, len(own) - 1, _VOTERS).astype(int)]
            if np.median([abs(_winding_number(others - point)) for point in points]) < 0.75:
                signs[label] *= -1
    found: Array = signs[piece]
    return found


def _winding_number(corners: Array) -> float:
    """How often triangles wrap the origin: the sum of their solid angles, in whole spheres."""
    lengths, turned = np.linalg.norm(corners, axis=2), np.roll(corners, -1, axis=1)
    dots = np.einsum("tij,tij->ti", corners, turned)
    below = lengths.prod(axis=1) + (dots * np.roll(lengths, 1, axis=1)).sum(axis=1)
    return float(np.arctan2(np.linalg.det(corners), below).sum() / math.tau)

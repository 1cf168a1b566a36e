"""How a mesh bends at its edges. Edge k of a triangle runs from its corner k to the next."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..spec.checks import Array
from .mesh_mass import doubled_areas
from .winding import Indices

# The sine of a bend that is round-off.
FLAT = 2e-5


class Creases(NamedTuple):
    wings: Indices  # (triangles, 3): the far corner of the one triangle across each edge, or -1
    bends: (
        Array  # (triangles, 3): above zero at a ridge and below in a valley. It is 1 where there is no wing
    )
    valleys: Indices  # (edges, 2)
    outwards: Array  # at each vertex: the mean of the normals, by their angles there


def creases_of(vertices: Array, triangles: Indices) -> Creases:
    tails, heads, far = (triangles[:, order].ravel() for order in ([0, 1, 2], [1, 2, 0], [2, 0, 1]))
    keys = np.minimum(tails, heads) * len(vertices) + np.maximum(tails, heads)
    order = np.argsort(keys, kind="stable")
    _, starts, uses = np.unique(keys[order], return_index=True, return_counts=True)
    edge, twin = order[starts[uses == 2]], order[starts[uses == 2] + 1]
    wings, bends = np.full(len(keys), -1), np.ones(len(keys))
    wings[edge], wings[twin] = far[twin], far[edge]

    normals = doubled_areas(vertices[triangles])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    along = vertices[heads] - vertices[tails]
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    mine, theirs = (
        normals[edge // 3],
        normals[twin // 3] * np.where(tails[edge] == tails[twin], -1, 1)[:, None],
    )
    sines = np.einsum("ij,ij->i", np.cross(mine, theirs), along[edge])
    # A fold is no flat, though its sine is as small.
    is_fold = (np.abs(sines) <= FLAT) & (np.einsum("ij,ij->i", mine, theirs) < 0)
    bends[edge] = bends[twin] = np.where(is_fold, 1.0, sines)
    valleys = edge[bends[edge] < -FLAT]

    along = along.reshape(-1, 3, 3)
    angles = np.arccos(-np.einsum("tij,tij->ti", along, along[:, [2, 0, 1]]).clip(-1, 1))
    outwards = np.stack([np.bincount(tails, (angles * axis[:, None]).ravel()) for axis in normals.T], axis=1)
    units: Array = outwards / np.linalg.norm(outwards, axis=1, keepdims=True).clip(1e-300)
    return Creases(wings.reshape(-1, 3), bends.reshape(-1, 3), np.c_[tails[valleys], heads[valleys]], units)

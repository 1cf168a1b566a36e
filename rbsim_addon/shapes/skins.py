"""The part of a skin that each limb moves, and a convex shape for it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

import bpy
import numpy as np
from numpy.typing import NDArray

import rbsim

from ..blender.bulk_values import rows_of
from ..blender.units import Array

Limb = TypeVar("Limb", bound=Hashable)
# Of the weight of the limb that moves a vertex most: another that has this much of it holds the vertex too.
_SHARED = 0.6
# Of its length: skin that is flatter than this is no solid.
_THINNEST = 0.02
_COUNT = 96
_HEIGHTS = (2 * np.arange(_COUNT) + 1) / _COUNT - 1
_TURNS = np.pi * (3 - np.sqrt(5)) * np.arange(_COUNT)
# Evenly spread. A hull has the vertex that lies furthest along each.
_DIRECTIONS = np.c_[np.sqrt(1 - _HEIGHTS**2)[:, None] * np.c_[np.cos(_TURNS), np.sin(_TURNS)], _HEIGHTS]


class Skin(NamedTuple):
    """A deformed mesh in its armature's frame. Each of `weights` is that of one of `bones` on one of `weighted`."""

    vertices: Array
    edges: NDArray[np.int32]
    weighted: NDArray[np.int64]
    bones: NDArray[np.int64]
    weights: Array

    @classmethod
    def read(cls, obj: Any, armature: Any, depsgraph: bpy.types.Depsgraph) -> Skin:
        evaluated, bones = obj.evaluated_get(depsgraph), armature.pose.bones
        place = np.linalg.pinv(np.array(armature.evaluated_get(depsgraph).matrix_world)) @ np.array(
            evaluated.matrix_world
        )
        mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
        try:
            vertices, edges = rows_of(mesh.vertices, "co", 3), rows_of(mesh.edges, "vertices", 2, np.int32)
            rows = [
                (at, each.group, each.weight)
                for at, vertex in enumerate(mesh.vertices)
                for each in vertex.groups
            ]
        finally:
            evaluated.to_mesh_clear()
        weighted, groups, weights = np.reshape(rows, (-1, 3)).T
        places = [
            bones.find(group.name) if group.name in bones and bones[group.name].bone.use_deform else -1
            for group in obj.vertex_groups
        ]
        moved_by = np.array([*places, -1])[groups.astype(int).clip(max=len(places))]
        kept = (moved_by >= 0) & (weights > 0)
        return cls(
            vertices @ place[:3, :3].T + place[:3, 3],
            edges,
            weighted[kept].astype(int),
            moved_by[kept],
            weights[kept],
        )


def points_by_limb(skins: Iterable[Skin], limbs: list[Limb | None]) -> dict[Limb, Array]:
    """The points of skin that each limb holds. `limbs` has the one that each bone goes with, if any."""
    distinct = list(dict.fromkeys(limbs))
    columns, found = (
        np.array([distinct.index(limb) for limb in limbs]),
        [[np.zeros((0, 3))] for _ in distinct],
    )
    for skin in skins:
        weights = np.zeros((len(skin.vertices), len(distinct)), np.float32)
        np.add.at(weights, (skin.weighted, columns[skin.bones]), skin.weights)
        holds = (weights > 0) & (weights >= _SHARED * weights.max(axis=1, keepdims=True))
        # Limbs meet half way along an edge that runs from one to another.
        ends = holds[skin.edges]
        crosses = ~ends.all(axis=1).any(axis=1)
        points = np.concatenate([skin.vertices, skin.vertices[skin.edges[crosses]].mean(axis=1)])
        for own, held in zip(found, np.concatenate([holds, ends[crosses].any(axis=1)]).T, strict=True):
            own.append(points[held])
    return {limb: np.concatenate(own) for limb, own in zip(distinct, found, strict=True) if limb is not None}


def hull_around(points: Array) -> rbsim.Mesh | None:
    """None if they are too few or too flat to be a limb."""
    if len(points) < 4:
        return None
    centered = points - points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(centered, full_matrices=False)
    if spreads[2] <= _THINNEST * spreads[0]:
        return None
    # Along a slender limb the directions are spread as over a ball, so that its sides get their share.
    directions = np.concatenate([_DIRECTIONS / spreads, np.eye(3), -np.eye(3)]) @ axes
    return rbsim.hull_of(points[np.unique((centered @ directions.T).argmax(axis=0))])


def are_within(first: Array, second: Array, reach: float) -> bool:
    """Whether the hulls of two sets of points are nearer than that, by Gilbert's search for the nearest point."""
    nearest = first.mean(axis=0) - second.mean(axis=0)
    for _ in range(200):
        if (distance := np.linalg.norm(nearest)) < reach:
            return True
        extreme = first[(first @ nearest).argmin()] - second[(second @ nearest).argmax()]
        if extreme @ nearest >= reach * distance:
            return False
        step = nearest - extreme
        nearest = nearest - step * min(step @ nearest / (step @ step), 1)
    return True

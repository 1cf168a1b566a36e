"""Whether a convex mesh has another body inside it. If so it must stay a mesh, since a primitive is solid."""

from __future__ import annotations

from functools import cached_property

import bpy
import numpy as np

from ..blender.units import Array
from ..scene import hierarchy
from ..scene.unbaked_poses import Poses
from .read_shapes import Surface, moved

# Of a part's reach from its middle: how far it may stick out. The engine allows as much, and has the last word.
_LEEWAY = 0.05
_MOST_PROBES = 100


class Contents:
    """The parts whose `faces` were read, as things that another may hold."""

    def __init__(self, faces: dict[bpy.types.Object, Surface], poses: Poses) -> None:
        self._faces, self._poses = faces, poses

    @cached_property
    def _probes(self) -> tuple[list[bpy.types.Object], Array, list[int]]:
        """The solid parts, some vertices of each in the world, and where each one's vertices start."""
        parts = [part for part in self._faces if part.rbsim.use_shape]
        own = [
            (vertices := self._faces[part].vertices)[:: 1 + len(vertices) // _MOST_PROBES] for part in parts
        ]
        counts = np.array([len(points) for points in own])
        starts = counts.cumsum() - counts
        worlds = np.array([self._poses[part].world[:3] for part in parts]).repeat(counts, axis=0)
        points = np.einsum("nij,nj->ni", worlds[:, :, :3], np.concatenate(own)) + worlds[:, :, 3]
        middles = (np.add.reduceat(points, starts) / counts[:, None]).repeat(counts, axis=0)
        return parts, points + _LEEWAY * (middles - points), [*starts.tolist(), len(points)]

    @cached_property
    def _bounds(self) -> Array:
        """(6, parts): the least x, y and z of each one's probes, and the most, negated."""
        _, points, starts = self._probes
        return np.ascontiguousarray(np.minimum.reduceat(np.c_[points, -points], starts[:-1]).T)

    def has_any_in(self, vessel: bpy.types.Object, surface: Surface, world: Array) -> bool:
        (parts, probes, starts), (vertices, triangles) = self._probes, moved(surface, world)
        around = np.concatenate([vertices, -vertices], axis=1).min(axis=0)
        inner = (self._bounds > around[:, None]).all(axis=0).nonzero()[0].tolist()
        others = (at for at in inner if parts[at] != vessel and _may_collide(vessel, parts[at]))
        if not (candidates := [probes[starts[at] : starts[at + 1]] for at in others]):
            return False
        middle = vertices.mean(axis=0)
        corners = vertices[triangles] - middle
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        heights = np.einsum("ij,ij->i", normals, corners[:, 0])
        return any(((points - middle) @ normals.T * heights <= heights**2).all() for points in candidates)


def _may_collide(vessel: bpy.types.Object, part: bpy.types.Object) -> bool:
    body = hierarchy.body_of(part)
    if body == hierarchy.body_of(vessel):
        return False
    # A part with no object for its body rides on a bone.
    return body is None or (
        body.rbsim.collides and (hierarchy.can_be_pushed(part) or hierarchy.can_be_pushed(vessel))
    )

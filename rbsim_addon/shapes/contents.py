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
    def _probes(self) -> list[tuple[bpy.types.Object, Array]]:
        """Some vertices of each solid part, in the world."""
        found = []
        for part, (vertices, _) in self._faces.items():
            if part.rbsim.use_shape:
                world = self._poses[part].world
                points = vertices[:: 1 + len(vertices) // _MOST_PROBES] @ world[:3, :3].T + world[:3, 3]
                found.append((part, points + _LEEWAY * (points.mean(axis=0) - points)))
        return found

    @cached_property
    def _bounds(self) -> Array:
        return np.array([(points.min(axis=0), points.max(axis=0)) for _, points in self._probes]).reshape(
            -1, 2, 3
        )

    def has_any_in(self, vessel: bpy.types.Object, surface: Surface, world: Array) -> bool:
        vertices, triangles = moved(surface, world)
        is_within = (self._bounds[:, 0] > vertices.min(axis=0)) & (self._bounds[:, 1] < vertices.max(axis=0))
        inner = (self._probes[at] for at in np.flatnonzero(is_within.all(axis=1)))
        if not (candidates := [points for part, points in inner if _may_collide(vessel, part)]):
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

"""What a mesh collides as."""

from __future__ import annotations

import numpy as np

from ..errors import ModelError
from ..spec.checks import Array
from ..spec.shapes import Mesh
from .surfaces import Surface


def is_convex(mesh: Mesh) -> bool:
    """Whether its hull can stand for it: no opening, and no dent of 0.07% of its size or 0.5% of its thickness."""
    if not isinstance(mesh, Mesh):
        raise ModelError(f"is_convex needs an rbsim.Mesh, not a {type(mesh).__name__}.")
    return Surface.of(mesh).is_convex


def collision_edges(mesh: Mesh) -> Array:
    """(edges, 2, 3): the outline of its hull, its convex pieces or its triangles, in its own frame, for drawing."""
    if not isinstance(mesh, Mesh):
        raise ModelError(f"collision_edges needs an rbsim.Mesh, not a {type(mesh).__name__}.")
    surface = Surface.of(mesh)
    if (hulls := surface.hulls_for(mesh.collision)) is not None:
        return np.concatenate([np.zeros((0, 2, 3)), *(hull.corners[hull.edges] for hull in hulls)])
    vertices, triangles = surface.cleaned
    return vertices[np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)]

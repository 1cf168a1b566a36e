"""What a mesh collides as."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from ..spec import checks
from ..spec.checks import Array
from ..spec.shapes import Mesh
from .hulls import convex_hull, triangulated
from .surfaces import Surface


def is_convex(mesh: Mesh) -> bool:
    """Whether its hull can stand for it: no opening, and no dent of 0.07% of its size or 0.5% of its thickness."""
    if not isinstance(mesh, Mesh):
        raise ModelError(f"is_convex needs an rbsim.Mesh, not a {type(mesh).__name__}.")
    return Surface.of(mesh).is_convex


def hull_of(points: ArrayLike) -> Mesh | None:
    """The convex hull of (n, 3) points as a shape, or None if they lie in one plane."""
    given = checks.array("points", points)
    if given.ndim != 2 or given.shape[1] != 3:
        raise ModelError(f"points must be of shape (n, 3), not {given.shape}.")
    if len(given) < 4 or (hull := convex_hull(given)) is None or len(hull.normals) < 4:
        return None
    return Mesh(hull.corners, triangulated(hull.corners, np.arange(len(hull.corners))), collision="hull")


def collision_edges(mesh: Mesh) -> Array:
    """(edges, 2, 3): the outline of its hull, its convex pieces or its triangles, in its own frame, for drawing."""
    if not isinstance(mesh, Mesh):
        raise ModelError(f"collision_edges needs an rbsim.Mesh, not a {type(mesh).__name__}.")
    surface = Surface.of(mesh)
    if (hulls := surface.hulls_for(mesh.collision)) is not None:
        return np.concatenate([np.zeros((0, 2, 3)), *(hull.corners[hull.edges] for hull in hulls)])
    vertices, triangles = surface.cleaned
    return vertices[np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)]

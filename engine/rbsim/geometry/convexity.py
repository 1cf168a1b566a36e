"""What a mesh collides as."""

from __future__ import annotations

import numpy as np

from ..errors import ModelError
from ..spec.checks import Array
from ..spec.shapes import Mesh
from .convex_parts import Surface


def is_convex(mesh: Mesh) -> bool:
    """Whether its convex parts are just its hull: it has no opening, and no dent deeper than 1% of its size."""
    if not isinstance(mesh, Mesh):
        raise ModelError(f"is_convex needs an rbsim.Mesh, not a {type(mesh).__name__}.")
    return Surface.of(mesh).is_convex


def collision_edges(mesh: Mesh) -> Array:
    """(edges, 2, 3): the outline of its hull or convex parts, in its own frame, for drawing.

    They are those of its triangles if it collides by these, or if no run has cut it up yet.
    """
    if not isinstance(mesh, Mesh):
        raise ModelError(f"collision_edges needs an rbsim.Mesh, not a {type(mesh).__name__}.")
    surface = Surface.of(mesh)
    if mesh.collision == "hull" or (mesh.collision != "triangles" and surface.has_parts_at_hand):
        hulls = [surface.hull] if mesh.collision == "hull" else [*surface.parts]
        return np.concatenate([np.zeros((0, 2, 3)), *(hull.corners[hull.edges] for hull in hulls if hull)])
    vertices, triangles = surface.cleaned
    return vertices[np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)]

"""Whether a mesh has to be cut up before it can collide as a moving body."""

from __future__ import annotations

from .errors import ModelError
from .model.contact.convex_parts import Surface
from .spec.shapes import Mesh


def is_convex(mesh: Mesh) -> bool:
    """Whether its convex parts are just its hull: it has no opening, and no dent deeper than 1% of its size."""
    if not isinstance(mesh, Mesh):
        raise ModelError(f"is_convex needs an rbsim.Mesh, not a {type(mesh).__name__}.")
    return Surface.of(mesh).is_convex

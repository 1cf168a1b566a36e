"""Volume integrals of triangle meshes.

A closed mesh is a sum of signed tetrahedra. Anything else counts as a thin shell, which needs no inside.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..spec.checks import Array
from .frames import UNMOVED, Frame, cross, parallel_axis
from .winding import Indices, odd_faces, outward_signs

# Of the square root of its area, so that a shell weighs the same however it is turned and scales as a solid.
SHELL_THICKNESS = 0.01

_EYE = np.eye(3)
_NEXT_CORNER = np.array([1, 2, 0])
_FLIPPED = "has some faces flipped"
_ADVICE = "Close the mesh, or type the mass, centre and inertia"


class Solid(NamedTuple):
    """Volume, centroid, and the inertia about the centroid at unit density."""

    volume: float
    center: Array
    inertia: Array

    def placed(self, frame: Frame) -> Solid:
        if frame is UNMOVED:
            return self
        rotation = frame.rotation
        return Solid(self.volume, frame.point(self.center), rotation @ self.inertia @ rotation.T)

    @classmethod
    def joined(cls, parts: Sequence[Solid]) -> Solid:
        volume = sum(part.volume for part in parts)
        if not volume:
            return cls(0.0, np.zeros(3), np.zeros((3, 3)))
        if len(parts) == 1:
            return parts[0]
        center = np.sum([part.volume * part.center for part in parts], axis=0) / volume
        moved = [part.inertia + part.volume * parallel_axis(part.center - center) for part in parts]
        return cls(volume, center, np.sum(moved, axis=0))


def doubled_areas(corners: Array) -> Array:
    """For each triangle, a vector along its normal with twice its area."""
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def mesh_solid(vertices: Array, triangles: Indices) -> tuple[Solid, str | None]:
    """The mesh as a solid, and in words any flaw, how it was taken and what to do."""
    corners = vertices[triangles]
    # Integrating about a point of the mesh keeps the digits of a small mesh far from its origin.
    reference = corners.mean(axis=(0, 1))
    corners = corners - reference
    normals = doubled_areas(corners)
    areas = np.linalg.norm(normals, axis=1) / 2
    area = float(areas.sum())
    if area == 0:
        return Solid(0.0, reference, np.zeros((3, 3))), f"has no area, so it adds no mass. {_ADVICE}"

    note = None
    if flaw := flaw_of(triangles):
        triangles = welded(vertices)[triangles]
        flaw = flaw_of(triangles)
    if flaw == _FLIPPED:
        odd = odd_faces(triangles, areas)[:, None]
        if not flaw_of(np.where(odd, triangles[:, ::-1], triangles)):
            normals, flaw = np.where(odd, -normals, normals), None
            note = f"{_FLIPPED}, and counts as the solid that they enclose. Recalculate its normals"
    if not flaw:
        volumes = np.einsum("ij,ij->i", corners[:, 0], normals) / 6
        volumes *= outward_signs(corners, triangles, volumes)
        if volumes.sum() <= 1e-9 * area**1.5:
            flaw = "encloses no volume"
        else:
            solid = integrate_simplices(corners, volumes, reference, points=4)
            least, middle, most = np.linalg.eigvalsh(solid.inertia)
            if least > 0 and least + middle >= most * (1 - 1e-9):
                return solid, note
            flaw = "has separate parts whose normals point opposite ways"
    thickness = SHELL_THICKNESS * area**0.5
    shell = integrate_simplices(corners, areas * thickness, reference, points=3)
    return shell, f"{flaw}, so it counts as a shell {thickness * 1000:.3g} mm thick. {_ADVICE}"


def convex_solid(vertices: Array, triangles: Indices) -> Solid:
    """A mesh that is known to be closed, convex and wound outward."""
    corners = (vertices - vertices[0])[triangles]
    return integrate_simplices(corners, np.linalg.det(corners) / 6, vertices[0], points=4)


def welded(vertices: Array) -> Indices:
    """One index for all the vertices at one place, as files with split normals need."""
    return np.unique(vertices + 0.0, axis=0, return_inverse=True)[1].reshape(-1)


def flaw_of(triangles: Indices) -> str | None:
    """What is wrong with a surface, in words, or None.

    A surface is closed and consistently wound if each edge is run as often one way as the other.
    """
    tails, heads = triangles.ravel(), triangles.take(_NEXT_CORNER, axis=1).ravel()
    size = int(triangles.max()) + 1
    forward, backward = tails * size + heads, heads * size + tails
    if np.sort(forward).tobytes() == np.sort(backward).tobytes():
        return None
    uses = np.unique(np.minimum(forward, backward)[tails != heads], return_counts=True)[1]
    return "is not closed" if (uses % 2).any() else _FLIPPED


def integrate_simplices(corners: Array, weights: Array, reference: Array, points: int) -> Solid:
    """Sum simplices of 3 points, or of 4 with the last at the reference.

    For n points p with sum s, the mean of x is s / n and the mean of x x' is (sum p p' + s s') / (n (n + 1)).
    """
    volume = float(weights.sum())
    sums = corners.sum(axis=1)
    center = weights @ sums / (points * volume)
    flat = corners.reshape(-1, 3)
    second = (flat.T * weights.repeat(3)) @ flat + (sums.T * weights) @ sums
    spread = second / (points * (points + 1)) - volume * center[:, None] * center
    spread = (spread + spread.T) / 2
    return Solid(volume, center + reference, spread.trace() * _EYE - spread)

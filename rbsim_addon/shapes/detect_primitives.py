"""Recognising a mesh that is really a box, a ball, a cylinder or a capsule, however it is turned."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterator

import numpy as np

import rbsim

from ..blender import matrices
from ..blender.units import Array

# How far a vertex may lie off the surface, as a share of the radius or of half an edge.
OFF_ROUND, OFF_FLAT = 0.01, 1e-5
# The share of the volume that a mesh must fill. An icosphere of 80 faces and a prism of 12 sides just do;
# dice and nuts do not.
BALL_FILL, ROLLER_FILL = 0.85, 0.95


def primitive_in(mesh: rbsim.Mesh, axes: Array, may_be_room: bool) -> rbsim.Shape | None:
    """The primitive that a mesh really is, in the frame of its vertices, or None.

    The columns of `axes` are the directions to try first.
    """
    solid = _as_solid(mesh)
    if solid is None:
        return None
    center, volume = solid.center_of_mass, solid.volume
    vertices, triangles = np.asarray(mesh.vertices) - center, np.asarray(mesh.triangles)
    corners = vertices[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    # Faces that look inwards make a room, which holds things rather than keeps them out.
    if may_be_room and (corners[:, 0] * normals).sum() < 0:
        return None
    points = vertices[np.unique(triangles)]
    distances = np.linalg.norm(points, axis=1)
    if _is_round(distances) and volume > BALL_FILL * 4 / 3 * math.pi * distances.max() ** 3:
        return rbsim.Sphere(distances.max(), position=center)
    for frame in (axes, *_face_axes(normals)):
        half = np.abs(points @ frame).max(axis=0)
        if abs(volume / (8 * half.prod()) - 1) < 3 * OFF_FLAT:
            return rbsim.Box(2 * half, position=center, orientation=matrices.quaternion_of(frame))
    spread = np.trace(solid.inertia) / 2 * np.eye(3) - solid.inertia
    for given, turn in itertools.product((axes, solid.principal_axes), range(3)):
        frame = np.roll(given, turn, axis=1)
        widths = np.sqrt(np.linalg.eigvalsh((frame.T @ spread @ frame)[:2, :2]))
        if _is_round(widths) and (roller := _roller(points @ frame, volume)):
            kind, radius, length = roller
            return kind(radius, length, position=center, orientation=matrices.quaternion_of(frame))
    return None


def _as_solid(mesh: rbsim.Mesh) -> rbsim.MassProperties | None:
    """The mesh's mass properties, or None unless it is closed."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", rbsim.ModelWarning)
        try:
            return rbsim.mass_properties(rbsim.Body(name="Mesh", shapes=[mesh]))
        except rbsim.ModelWarning:
            return None


def _is_round(distances: Array) -> bool:
    return bool(np.ptp(distances) < OFF_ROUND * distances.max())


def _face_axes(normals: Array) -> Iterator[Array]:
    """Yield the axes along the normals of the largest face and of the largest that stands square to it."""
    first = normals[np.linalg.norm(normals, axis=1).argmax()]
    first = first / np.linalg.norm(first)
    across = np.cross(first, normals)
    second = across[np.linalg.norm(across, axis=1).argmax()]
    second = second / np.linalg.norm(second)
    yield np.column_stack([first, second, np.cross(first, second)])


def _roller(points: Array, volume: float) -> tuple[type[rbsim.Cylinder | rbsim.Capsule], float, float] | None:
    """The kind, radius and length of what these points outline along z, about its centre."""
    across, heights = np.hypot(points[:, 0], points[:, 1]), points[:, 2]
    radius, top = across.max(), np.abs(heights).max()
    # A cone's centre lies nearer its wide end.
    if abs(heights.max() + heights.min()) > 1e-3 * top:
        return None
    on_surface = (across > (1 - OFF_ROUND) * radius) | (np.abs(heights) > (1 - OFF_ROUND) * top)
    if on_surface.all() and volume > ROLLER_FILL * math.pi * radius**2 * 2 * top:
        return rbsim.Cylinder, radius, 2 * top
    length = max(2 * (top - radius), 0.0)
    from_core = np.hypot(across, np.maximum(np.abs(heights) - length / 2, 0))
    whole = math.pi * radius**2 * (length + 4 / 3 * radius)
    if _is_round(np.append(from_core, radius)) and volume > ROLLER_FILL * whole:
        return rbsim.Capsule, radius, length
    return None

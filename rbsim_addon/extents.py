"""How much room bodies take."""

from __future__ import annotations

import math

import numpy as np

import rbsim
from rbsim.rotations import Rotation

from . import matrices
from .units import Array

# For a body that has no shapes, in metres.
DEFAULT_REACH = 0.1


def corners(body: rbsim.Body) -> Array:
    """Points in the body's frame whose hull holds its shapes and its origin."""
    signs = 2 * np.array(list(np.ndindex(2, 2, 2))) - 1
    points = [np.zeros((1, 3))]
    for shape in body.shapes:
        middle, half = _bounds(shape)
        rotation = Rotation(shape.orientation).as_matrix()
        points.append((middle + signs * half) @ rotation.T + shape.position)
    return np.concatenate(points)


def size(body: rbsim.Body) -> float:
    """Half the diagonal of its bounds."""
    points = corners(body)[1:]
    return (len(points) and float(np.linalg.norm(np.ptp(points, axis=0))) / 2) or DEFAULT_REACH


def swept_sphere(spec: rbsim.Spec) -> tuple[Array, float]:
    """The centre and radius of a ball that holds all the bodies, however they turn about where they start."""
    frames: dict[str | None, Array] = {None: np.eye(4)}
    # The pivot that carries each body, and how far from it the body's origin can get.
    tethers: dict[str | None, tuple[Array, float] | None] = {None: None}
    balls: list[tuple[Array, float]] = []
    for name, body in spec.bodies.items():
        place = matrices.transform(Rotation(body.orientation).as_matrix(), body.position)
        frame = frames[name] = frames[body.parent] @ place
        points = corners(body) @ frame[:3, :3].T + frame[:3, 3]
        tether, pivot = tethers[body.parent], frame[:3, 3]
        if tether is not None:
            tether = (tether[0], tether[1] + math.hypot(*body.position))
            balls.append((tether[0], tether[1] + float(np.linalg.norm(points - pivot, axis=1).max())))
        elif isinstance(body.joint, rbsim.Fixed):
            balls += [(point, 0.0) for point in points]
        else:
            offset = _pivot(body)
            pivot = pivot + frame[:3, :3] @ offset
            tether = (pivot, float(np.linalg.norm(offset)))
            balls.append((pivot, float(np.linalg.norm(points - pivot, axis=1).max())))
        tethers[name] = tether
    centers, radii = np.array([ball[0] for ball in balls]), np.array([[ball[1]] for ball in balls])
    center = ((centers - radii).min(axis=0) + (centers + radii).max(axis=0)) / 2
    return center, float((np.linalg.norm(centers - center, axis=1) + radii[:, 0]).max()) or DEFAULT_REACH


def _pivot(body: rbsim.Body) -> Array:
    """The point that it turns about, in its own frame."""
    anchor = getattr(body.joint, "anchor", None)
    return rbsim.mass_properties(body).center_of_mass if anchor is None else np.array(anchor)


def _bounds(shape: rbsim.Shape) -> tuple[Array, Array]:
    half = np.zeros(3)
    if isinstance(shape, rbsim.Mesh):
        low, high = np.min(shape.vertices, axis=0), np.max(shape.vertices, axis=0)
        return (low + high) / 2, (high - low) / 2
    if isinstance(shape, rbsim.Box):
        half = np.divide(shape.size, 2)
    elif isinstance(shape, rbsim.Cylinder):
        half[:] = shape.radius, shape.radius, shape.length / 2
    elif isinstance(shape, rbsim.Sphere | rbsim.Capsule):
        half += shape.radius
        half[2] += getattr(shape, "length", 0.0) / 2
    return np.zeros(3), half

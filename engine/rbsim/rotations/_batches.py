"""Checks on arrays with leading batch axes, whose errors say which entry is at fault."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from ..spec import checks
from ..spec.checks import Array

# Lets through a matrix in single precision or typed to four places, and stops a real scale or shear.
ROUNDING = 1e-3


def batch(what: str, given: ArrayLike, *shape: int) -> Array:
    checked = checks.array(what, given)
    if checked.shape[checked.ndim - len(shape) :] != shape:
        wanted = ", ".join(map(str, shape))
        raise ModelError(f"{what} must have shape (..., {wanted}), not {checked.shape}.")
    return checked


def common_shape(**batch_shapes: tuple[int, ...]) -> tuple[int, ...]:
    if len(shapes := set(batch_shapes.values()) - {()}) < 2:
        return shapes.pop() if shapes else ()
    try:
        return np.broadcast_shapes(*batch_shapes.values())
    except ValueError:
        listed = " and ".join(f"{name} {shape}" for name, shape in batch_shapes.items())
        raise ModelError(f"The batch axes of {listed} do not match. Give as many of each, or one.") from None


def refuse(bad: ArrayLike, what: str, problem: str) -> None:
    if np.asarray(bad).any():
        index = np.argwhere(bad)[0].tolist() if np.ndim(bad) else ""
        raise ModelError(f"{what}{index} {problem}")


def length(vectors: Array) -> Array:
    """The length of each vector. It keeps the last axis, so that the result scales the vectors."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]


def non_zero(what: str, given: ArrayLike, size: int) -> Array:
    checked = batch(what, given, size)
    refuse(length(checked)[..., 0] < 1e-12, what, "is all zeros, which has no direction.")
    return checked


def rotation_matrices(what: str, given: ArrayLike) -> Array:
    """The nearest rotations to matrices that are rotations but for rounding."""
    matrix = batch(what, given, 3, 3)
    excess = np.swapaxes(matrix, -1, -2) @ matrix - np.eye(3)
    worst = np.abs(excess).max(axis=(-1, -2))
    scaled = worst > ROUNDING
    refuse(scaled, what, "is not a rotation: its columns must be unit and at right angles. Remove any scale.")
    refuse(np.linalg.det(matrix) < 0, what, "is a mirror, not a rotation. Negate one column.")
    for _ in range(
        3 if (worst > 1e-15).any() else 0
    ):  # Newton's method for the polar factor squares the error each time.
        matrix = matrix @ (3 * np.eye(3) - np.swapaxes(matrix, -1, -2) @ matrix) / 2
    return matrix

"""Checks on the algebra's arguments."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from ..spec import checks
from ..spec.checks import Array


def shaped(what: str, given: ArrayLike, *shape: int) -> Array:
    """A read-only copy of an array, which must have that shape."""
    checked = checks.array(what, given)
    if checked.shape != shape:
        raise ModelError(f"{what} must have shape {shape}, not {checked.shape}.")
    return checked


def symmetric(what: str, given: ArrayLike, size: int) -> Array:
    matrix = shaped(what, given, size, size)
    if np.abs(matrix - matrix.T).max() > 1e-6 * np.abs(matrix).max():
        raise ModelError(f"{what} must be symmetric. Check the entries off its diagonal.")
    return checks.array(what, symmetric_part(matrix))


def symmetric_part(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2


def require(what: str, given: object, *kinds: type) -> None:
    """Raise a TypeError unless `given` is of one of these kinds.

    Motions and forces transform differently, so taking one for the other is always a mistake.
    """
    if not isinstance(given, kinds):
        names = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"{what} must be a {names}, not a {type(given).__name__}.")

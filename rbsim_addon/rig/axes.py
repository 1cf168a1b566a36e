"""An object's own six axes, and the frame that the engine gives a rotor or a craft."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from rbsim.rotations import Rotation

from ..blender.units import Array
from ..properties.flight import AXES

DIRECTIONS = {name: np.vstack([np.eye(3), -np.eye(3)])[place] for name, _, _, place in AXES}


def nearest(direction: ArrayLike) -> str:
    return max(DIRECTIONS, key=lambda name: float(DIRECTIONS[name] @ direction))


def frame_along(axis: ArrayLike) -> Array:
    """The matrix of the shortest turn that takes +z onto a unit axis; about x when that is -z."""
    x, y, z = np.asarray(axis)
    across = math.hypot(x, y)
    pivot = (-y / across, x / across, 0) if across else (1, 0, 0)
    return Rotation.from_axis_angle(pivot, math.atan2(across, z)).as_matrix()

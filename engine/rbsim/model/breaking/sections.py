"""A hold as the section that the kernels judge its load by."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...kernels.algebra.vectors import Vec3
from ...kernels.language import Memory
from ...spec.checks import Array
from ..pack_system import sym3, vec3
from .holds import Hold


def section_fields(
    memory: Memory, hold: Hold, axes: Array, width: float = 1.0, side: int = 1
) -> dict[str, Any]:
    """The fields of a Section in these axes. With `side` -1 it is for the load on the other body.

    A hold with no patch is as stiff as a square of that width.
    """
    limits = {"strength": hold.strength, "most_force": hold.force, "most_torque": hold.torque}
    if not (patch := hold.patch):
        return limits | {"area": width**2, "moments": sym3(np.eye(3) * width**4 / 6)}
    return limits | {
        "area": patch.area,
        "moments": sym3(axes.T @ patch.moments @ axes),
        "normal": vec3(side * patch.normal @ axes),
        "radius": float(np.sqrt((patch.outline**2).sum(axis=1).max())),
        "outline": memory.shared(Vec3, patch.outline @ axes),
    }

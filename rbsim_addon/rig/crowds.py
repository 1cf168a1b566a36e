"""An emitter's instances, as they were read."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ..blender.units import Array


class Prototype(NamedTuple):
    """What some instances show: a BMesh, which leaves no trace in the file, and its materials."""

    mesh: Any
    materials: tuple[bpy.types.Material | None, ...]


class Crowd(NamedTuple):
    """The bodies of one emitter. Each shows as one or more pieces.

    Attributes:
        names, births: of each body in the Spec, and the frame on which it appears.
        owners, kinds, places: for each piece, its body, its prototype, and its matrix in that body's frame.
        is_in_order: whether the pieces are the emitter's own instances, one for one, on every frame.
    """

    emitter: bpy.types.Object
    names: list[str]
    births: Array
    prototypes: list[Prototype]
    owners: NDArray[np.intp]
    kinds: NDArray[np.intp]
    places: Array
    is_in_order: bool

"""Telling the keys that rbsim wrote from those that the user has set or changed since.

Each key carries its own frame and value in two fields that only the Back and Elastic easings read. Blender keeps
them when it replaces the key's value, and copies and saves them with the key.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from .bulk_values import rows_of

_FRAME, _VALUE = "period", "back"
# What those fields hold in a key that was inserted by hand, or added by a script.
_UNSTAMPED = np.array([(4.1, 1.70158), (0, 0)], dtype=np.float32)


class Changes(NamedTuple):
    """What was done to a stamped curve.

    Attributes:
        keys: the index of each key that was added, or given another value.
        is_reworked: whether it was edited as a whole, which no single keys stand for.
    """

    keys: list[int]
    is_reworked: bool


def places(curve: bpy.types.FCurve) -> NDArray[np.float32]:
    """The frame and value of each key."""
    return rows_of(curve.keyframe_points, "co", 2)


def stamp(curve: bpy.types.FCurve, found: NDArray[np.float32] | None = None) -> None:
    """Mark all its keys as rbsim's. `found` is their `places`, if those are at hand."""
    frames, values = np.ascontiguousarray((places(curve) if found is None else found).T)
    curve.keyframe_points.foreach_set(_FRAME, frames)
    curve.keyframe_points.foreach_set(_VALUE, values)


def unstamp(key: Any) -> None:
    key.period, key.back = _UNSTAMPED[0].tolist()


def changes(curve: bpy.types.FCurve) -> Changes:
    now, then = places(curve), np.hstack([rows_of(curve.keyframe_points, name) for name in (_FRAME, _VALUE)])
    is_added = (then[:, None] == _UNSTAMPED).all(axis=2).any(axis=1) & (now != then).any(axis=1)
    is_moved, is_set = ((now != then) & ~is_added[:, None]).T
    if curve.modifiers or is_moved.any() or (is_set.all() and len(now) > 2):
        return Changes([], True)
    return Changes(np.flatnonzero(is_added | is_set).tolist(), False)


def checksum(curves: Iterable[bpy.types.FCurve]) -> str:
    """Changes with any key's place, and with whether the curves play. It does not depend on their order."""
    total = 0
    for curve in curves:
        channel = (curve.data_path.rpartition(".")[2], curve.array_index, curve.mute, len(curve.modifiers))
        total += zlib.crc32(places(curve).data, zlib.crc32(repr(channel).encode()))
    return f"{total:x}"

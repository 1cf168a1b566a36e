"""Reading bodies' motion as the scene plays it, with their bakes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np

from rbsim.rotations import Rotation

from ..blender import matrices
from ..blender.bulk_values import rows_of
from ..blender.owners import Owner, is_bone
from ..blender.units import Array, Units
from ..rig.sources import BodySource
from ..scene import bake_record, staging

# In rad: the most that a hinge may turn from one sample to the next.
_STRIDE = 0.3


def poses_at(context: bpy.types.Context, sources: Sequence[BodySource], frames: Iterable[float]) -> Array:
    """(bodies, frames, 7): each body's position in metres and its quaternion, in the world."""
    units, rows = Units.of(context.scene), []
    with staging.revealed(context):
        for frame in frames:
            units.show(context.scene, frame)
            rows.append([_world_of(source.owner) for source in sources])
    found = np.zeros((len(sources), len(rows), 7))
    for own, source, worlds in zip(found, sources, np.swapaxes(rows, 0, 1), strict=True):
        start = source.start
        nearest = matrices.nearest_rotation(
            worlds[:, :3, :3] @ np.linalg.solve(start.world[:3, :3], start.rotation)
        )
        own[:, :3] = worlds[:, :3, 3] * units.metres
        own[:, 3:] = matrices.unbroken(Rotation.from_matrix(nearest).as_quaternion())
    return found


def _world_of(owner: Any) -> Array:
    return matrices.array_of(
        owner.id_data.matrix_world @ owner.matrix if is_bone(owner) else owner.matrix_world
    )


def rate_for(owner: Owner) -> int:
    """The samples to a frame, a power of two, that follow an owner's baked keys."""
    needed = 1.0
    for (path, _), curve in bake_record.curves_of(owner).baked.items():
        spans, changes = np.abs(np.diff(rows_of(curve.keyframe_points, "co", 2), axis=0)).T
        turning = changes / _STRIDE if path == "rotation_euler" else 0.0
        needed = max(needed, (np.maximum(turning, 2) / spans).max(initial=1))
    return 1 << math.ceil(math.log2(needed) - 1e-3)

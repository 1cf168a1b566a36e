"""What baking on from a frame comes to."""

from __future__ import annotations

import bpy

import rbsim

from ..blender.units import Units
from . import freshness


def is_done(scene: bpy.types.Scene) -> bool:
    """Whether the scene's bake is whole, and nothing has changed since."""
    result = scene.rbsim.result
    return bool(result.is_baked and not result.is_partial and not freshness.is_outdated(scene))


def first_frame(scene: bpy.types.Scene, wanted: int, is_all: bool) -> float | None:
    """The frame of the keys from which to simulate, or None for the start.

    If only the range has changed, the run is repeated. That gives the keys that it has, and those of a whole bake.
    """
    units = Units.of(scene)
    frame = units.first_frame + round(wanted * units.stretch - units.first_frame)
    if frame >= units.last_frame:
        raise rbsim.ModelError(
            f"The range ends on frame {scene.frame_end}, so nothing comes after frame {wanted}."
        )
    result = scene.rbsim.result
    if (
        frame <= units.first_frame
        or not result.is_baked
        or (is_all and result.is_one_run and _is_as_baked(scene))
    ):
        return None
    return frame


def _is_as_baked(scene: bpy.types.Scene) -> bool:
    end, scene.frame_end = scene.frame_end, max(scene.rbsim.result.frame_end, scene.frame_start)
    try:
        return not freshness.is_outdated(scene)
    finally:
        scene.frame_end = end

"""Blender's lengths, frames and single-precision numbers, as the engine wants them."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def typed(stored: float) -> float:
    """The shortest decimal that Blender would store as this float: 9.81 again, not 9.81000042."""
    return _shortest_decimal(float(stored)) if stored else float(stored)


@functools.lru_cache(maxsize=256)
def _shortest_decimal(stored: float) -> float:
    return float(str(np.float32(stored)))


def typed_vector(stored: Any) -> Array:
    """Any of Blender's vectors, colours and property arrays, as an array of `typed` numbers."""
    return np.array([typed(part) for part in stored])


@dataclass(frozen=True)
class Units:
    """A scene's scales of length and time, and its frame range.

    `metres` is one Blender length, and `fps` the frames in a simulated second. Time 0 is at `first_frame`.
    Frames are those of keys. Under Time Stretching, `stretch` of them pass in each frame of the scene.
    """

    metres: float
    fps: float
    first_frame: float
    last_frame: float
    stretch: float = field(repr=False)

    @classmethod
    def of(cls, scene: bpy.types.Scene) -> Units:
        settings = scene.unit_settings
        metres = 1.0 if settings.system == "NONE" else typed(settings.scale_length)
        fps = scene.render.fps / typed(scene.render.fps_base) * typed(scene.rbsim.slow_motion)
        old, new = scene.render.frame_map_old, scene.render.frame_map_new
        first = scene.frame_start if old == new else scene.frame_start * old / new
        count = math.ceil((scene.frame_end - scene.frame_start) * old / new)
        return cls(metres, fps, first, first + count, old / new)

    @property
    def intervals(self) -> int:
        return round(self.last_frame - self.first_frame)

    @property
    def duration(self) -> float:
        return self.intervals / self.fps

    def frame_at(self, time: float) -> float:
        return self.first_frame + time * self.fps

    def show(self, scene: bpy.types.Scene, frame: float) -> None:
        """Take the scene to where this frame of its keys plays."""
        whole, part = divmod(round(frame / self.stretch, 9), 1)
        scene.frame_set(int(whole), subframe=part)

    def time_at(self, frames: Array | float) -> Array:
        return np.asarray(np.subtract(frames, self.first_frame) / self.fps)

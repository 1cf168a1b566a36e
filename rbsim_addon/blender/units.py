"""Blender's lengths, frames and single-precision numbers, as the engine wants them."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from . import fcurves

Array = NDArray[np.float64]
SLOW_MOTION, SLOWNESS = "rbsim.slow_motion", (1e-7, 1e4)


def typed(stored: float) -> float:
    """The shortest decimal that Blender would store as this float: 9.81 again, not 9.81000042."""
    return _shortest_decimal(float(stored)) if stored else float(stored)


@functools.lru_cache(maxsize=256)
def _shortest_decimal(stored: float) -> float:
    return float(str(np.float32(stored)))


def typed_vector(stored: Any) -> Array:
    """Any of Blender's vectors, colours and property arrays, as an array of `typed` numbers."""
    return np.array([typed(part) for part in stored])


def slow_motion_curve(scene: Any) -> bpy.types.FCurve | None:
    curves = fcurves.collection_of(scene)
    curve: bpy.types.FCurve | None = curves.find(SLOW_MOTION) if curves else None
    return curve if curve and fcurves.is_in_effect(curve) else None


@dataclass(frozen=True)
class Units:
    """A scene's scales of length and time, and its frame range.

    `metres` is one Blender length, and `fps` the frames in a simulated second. Time 0 is at `first_frame`.
    Frames are those of keys. Under Time Stretching, `stretch` of them pass in each frame of the scene.
    If Slow Motion is keyed, `paces` has the seconds in a frame at each whole one, and changes evenly between them.
    """

    metres: float
    fps: float
    first_frame: float
    last_frame: float
    stretch: float = field(repr=False)
    paces: tuple[float, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, scene: bpy.types.Scene) -> Units:
        settings = scene.unit_settings
        metres = 1.0 if settings.system == "NONE" else typed(settings.scale_length)
        shown = scene.render.fps / typed(scene.render.fps_base)
        old, new = scene.render.frame_map_old, scene.render.frame_map_new
        first = scene.frame_start if old == new else scene.frame_start * old / new
        count = math.ceil((scene.frame_end - scene.frame_start) * old / new)
        if (curve := slow_motion_curve(scene)) is None:
            return cls(metres, shown * typed(scene.rbsim.slow_motion), first, first + count, old / new)
        rates = [
            shown * min(max(curve.evaluate(first + frame), SLOWNESS[0]), SLOWNESS[1])
            for frame in range(count + 2)
        ]
        paces = tuple(1 / rate for rate in rates) if len(set(rates)) > 1 else ()
        return cls(metres, rates[0], first, first + count, old / new, paces)

    @property
    def intervals(self) -> int:
        return round(self.last_frame - self.first_frame)

    @property
    def duration(self) -> float:
        return float(self.time_at(self.last_frame)) if self.paces else self.intervals / self.fps

    @functools.cached_property
    def _clock(self) -> tuple[Array, Array, Array]:
        """At each whole frame: the time, the pace, and its change up to the next."""
        paces = np.array(self.paces)
        return np.r_[0, np.cumsum(paces[:-1] + paces[1:]) / 2], paces, np.r_[np.diff(paces), 0]

    def frame_at(self, time: float) -> float:
        return float(self.frames_at(time))

    def frames_at(self, times: Array | float) -> Array:
        if not self.paces:
            return np.asarray(self.first_frame + np.multiply(times, self.fps))
        starts, paces, changes = self._clock
        whole = np.maximum(starts.searchsorted(times, side="right") - 1, 0)
        since, pace = times - starts[whole], paces[whole]
        pace_then = np.sqrt(np.maximum(pace**2 + 2 * changes[whole] * np.maximum(since, 0), 0))
        return np.asarray(self.first_frame + whole + 2 * since / (pace + pace_then))

    def fps_at(self, times: Array) -> Array:
        """A column of the frames in a second at these times. It has one row if that is steady."""
        if not self.paces:
            return np.full((1, 1), self.fps)
        frames = self.frames_at(times) - self.first_frame
        return np.asarray(1 / np.interp(frames, np.arange(len(self.paces)), self.paces)[:, None])

    def show(self, scene: bpy.types.Scene, frame: float) -> None:
        """Take the scene to where this frame of its keys plays."""
        whole, part = divmod(round(frame / self.stretch, 9), 1)
        scene.frame_set(int(whole), subframe=part)

    def time_at(self, frames: Array | float) -> Array:
        passed = np.subtract(frames, self.first_frame)
        if not self.paces:
            return np.asarray(passed / self.fps)
        starts, paces, changes = self._clock
        whole = np.clip(passed, 0, len(paces) - 1).astype(int)
        part = passed - whole
        return np.asarray(starts[whole] + part * (paces[whole] + changes[whole] * np.maximum(part, 0) / 2))

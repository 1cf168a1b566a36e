"""The way that a craft faces, as the engine's angle about z."""

from __future__ import annotations

import math

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import messages
from ..blender.units import Array
from ..scene import hierarchy
from . import axes
from .rig import ReadRig

# In seconds: how finely a heading follows the direction of a path.
SPACING = 0.25
# Below this share of its top speed, a path has no direction to speak of.
CRAWL = 0.02


class Compass:
    """Works out a craft's headings as the engine measures them.

    The engine measures the x axis of a frame along the craft's thrust, which need not be along its z.
    """

    def __init__(self, rig: ReadRig, craft: bpy.types.Object) -> None:
        self._craft, thrust = craft, np.zeros(3)
        for obj in rig.rotors.values():
            if craft in hierarchy.lineage(obj):
                rotor = obj.rbsim.rotor
                # A tail rotor is too small to count.
                weight = rotor.radius**4 if rotor.kind == "HELICOPTER" else 1.0
                thrust += weight * rig.poses[obj].rotation @ axes.DIRECTIONS[rotor.axis]
        self._frame = axes.frame_along(axes.DIRECTIONS[axes.nearest(thrust @ rig.poses[craft].rotation)])

    def turned_like(self, quaternions: Array) -> Array:
        pointing = Rotation(quaternions).apply(self._frame[:, 0])
        return np.unwrap(np.arctan2(pointing[:, 1], pointing[:, 0]))

    def facing(self, times: Array, velocities: Array) -> Array | None:
        """The headings that put the nose along each velocity, turning through the pauses.

        None if the craft goes nowhere.
        """
        x, y, z = axes.DIRECTIONS[self._craft.rbsim.flight.nose] @ self._frame
        if abs(z) > 0.5:
            raise messages.refusal(
                self._craft, "has its Nose along its thrust. Choose a level axis as the Nose."
            )
        speeds = np.hypot(velocities[:, 0], velocities[:, 1])
        moves = speeds > max(CRAWL * np.linalg.norm(velocities, axis=1).max(), 1e-6)
        if not moves.any():
            return None
        bearings = np.unwrap(np.arctan2(velocities[moves, 1], velocities[moves, 0]))
        return np.asarray(np.interp(times, times[moves], bearings) - math.atan2(y, x))

    def facing_along(self, path: rbsim.Track) -> rbsim.Track | None:
        first, last = path.times[0], path.times[-1]
        times = np.linspace(first, last, math.ceil((last - first) / SPACING) + 1)
        # Chords, since the keys of a Linear or Constant target have no slope at their corners.
        headings = self.facing(times, (path.at(times + SPACING) - path.at(times - SPACING)) / (2 * SPACING))
        return None if headings is None else rbsim.Track(times, headings, "monotone")

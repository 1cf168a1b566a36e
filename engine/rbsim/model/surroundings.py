"""Packing what all the islands of a run share: the wind, and the force fields."""

from __future__ import annotations

import math
import random
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.frames import cross, frame_of
from ..geometry.mesh_mass import doubled_areas
from ..geometry.surfaces import Surface
from ..kernels.algebra.vectors import Vec3
from ..kernels.control.curves import Curve
from ..kernels.forces.drag import Air, Gust
from ..kernels.forces.fields import Eddy, Fading, FieldLaw
from ..kernels.language import Memory, Table
from ..spec.checks import Array, Vector
from ..spec.description import Description
from ..spec.fields import FALLOFFS, FIELD_KINDS, FIELD_SHAPES, Falloff, ForceField
from ..spec.tracks import Track
from .curves import pieces_of
from .pack_system import vec3

_GUSTS_PER_AXIS, _EDDIES = 8, 12
_KEYABLE = ("position", "orientation", "strength", "weight", "drag", "damping", "inflow", "size")
_SIDES = {"both": 0.0, "above": 1.0, "below": -1.0}
# In m/s: the speed up to which steps in contact are stable under a drag that goes with its square.
BRISK = 20.0


class Surroundings:
    """`breaks` are the times at which a field's laws jump, and `break_table` holds them."""

    def __init__(self, memory: Memory, spec: Description) -> None:
        self._memory, self._spec = memory, spec
        self.breaks = {math.inf}.union(*(track.times.tolist() for own in spec.fields for track in own.tracks))
        self.break_table = memory.numbers(float, sorted(self.breaks))

    @cached_property
    def air(self) -> Air:
        """Gusts are sine waves over four octaves, with the power per octave of Kolmogorov's turbulence."""
        wind = self._spec.wind
        # Python promises the same numbers from `random()` in every version; NumPy's generators do not.
        draw, gusts = random.Random(wind.seed).random, []
        for axis in np.eye(3) if wind.gusts else ():
            octaves = [4 * (index + draw()) / _GUSTS_PER_AXIS - 1.5 for index in range(_GUSTS_PER_AXIS)]
            sizes = 2 ** (-np.array(octaves) / 3)
            sizes *= wind.gusts * math.sqrt(2) / np.linalg.norm(sizes)
            for octave, size in zip(octaves, sizes, strict=True):
                frequency = math.pi / wind.gust_time * 2**octave
                gusts.append(
                    {"amplitude": vec3(axis * size), "frequency": frequency, "phase": math.tau * draw()}
                )
        return self._memory.record(Air, mean=vec3(wind.velocity), gusts=self._memory.rows(Gust, gusts))

    @cached_property
    def fields(self) -> Table[FieldLaw]:
        return self._memory.rows(FieldLaw, [self._field(own) for own in self._spec.fields])

    def quickest_rates(self, mobilities: Array) -> Array:
        """In 1/s, for bodies with these field scales over their masses."""
        resistance = stiffness = 0.0
        for own in self._spec.fields:
            weight, strength = _most(own.weight), _most(own.strength) * _most(own.weight)
            resistance += _most(own.drag) * weight + _most(own.damping)
            resistance += strength * {"drag": BRISK, "magnet": 1.0}.get(own.kind, 0.0)
            stiffness += strength * (own.kind in ("vortex", "harmonic")) + _most(own.inflow) * weight**2
        return np.asarray(np.maximum(resistance * mobilities, np.sqrt(stiffness * mobilities)))

    def _curve(self, given: float | Vector | Track) -> Curve:
        return pieces_of(given).pack(self._memory)

    def _fading(self, falloff: Falloff) -> Fading:
        curves = {name: self._curve(getattr(falloff, name) or 0.0) for name in ("power", "start", "end")}
        return self._memory.record(Fading, has_end=falloff.end is not None, unit=falloff.unit, **curves)

    def _field(self, own: ForceField) -> dict[str, Any]:
        return {name: self._curve(getattr(own, name)) for name in _KEYABLE} | {
            "kind": FIELD_KINDS.index(own.kind),
            "shape": FIELD_SHAPES.index(own.shape),
            "falloff_shape": FALLOFFS.index(own.falloff_shape),
            "side": _SIDES[own.side],
            "inverse_square": own.inverse_square,
            "falloff": self._fading(own.falloff),
            "radial_falloff": self._fading(own.radial_falloff),
            "corners": self._vectors(_corners(own)),
            "eddies": self._memory.rows(Eddy, _eddies(own.seed) if own.kind == "turbulence" else []),
        }

    def _vectors(self, rows: Array) -> Table[Vec3]:
        table = self._memory.table(Vec3, len(rows))
        for place, row in enumerate(rows):
            table[place] = vec3(row)
        return table


def _most(given: float | Track) -> float:
    return float(np.abs(given.rows if isinstance(given, Track) else given).max())


def _corners(field: ForceField) -> Array:
    if field.mesh is None:
        return np.zeros((0, 3))
    vertices, triangles = Surface.of(field.mesh).cleaned
    corners = (points := frame_of(field.mesh).points(vertices))[triangles]
    if field.shape == "surface":
        return corners.reshape(-1, 3)
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, doubled_areas(corners)[:, None])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    return np.stack([points, normals], axis=1).reshape(-1, 3)


def _eddies(seed: int) -> list[dict[str, Any]]:
    """Waves over three octaves that push across their own direction, so they stir and do not gather."""
    draw = random.Random(seed).random
    octaves = np.arange(_EDDIES) * 3 / _EDDIES
    sizes = 2 ** (-2 * octaves / 3)
    sizes *= math.sqrt(2) / np.linalg.norm(sizes)
    found = []
    for octave, size in zip(octaves, sizes, strict=True):
        wave, other = (np.array([draw() - 0.5 for _ in range(3)]) for _ in range(2))
        push = cross(wave, other)
        found.append(
            {
                "amplitude": vec3(push * size / np.linalg.norm(push)),
                "wave": vec3(wave * math.pi * 2**octave / np.linalg.norm(wave)),
                "phase": math.tau * draw(),
            }
        )
    return found

"""Packing drag and fins, and the wind that they feel."""

from __future__ import annotations

import math
import random

import numpy as np

from ...kernels.forces.drag import Air, BodyDrag, BodyDrags, Gust, apply_drag
from ...kernels.forces.fins import FinRow, Fins, apply_fins
from ...kernels.language import Memory
from ...spec.forces import Drag, Fin, Wind
from ..pack_island import PackedIsland, Phase
from ..pack_system import vec3
from .registry import Order, packs

_GUSTS_PER_AXIS = 8


def pack_air(packed: PackedIsland) -> Air:
    return packed.once(Air, lambda: _air(packed.memory, packed.setup.spec.wind))


def _air(memory: Memory, wind: Wind) -> Air:
    """Gusts are sine waves over four octaves, with the power per octave of Kolmogorov's turbulence."""
    # Python promises the same numbers from `random()` in every version; NumPy's generators do not.
    draw, gusts = random.Random(wind.seed).random, []
    for axis in np.eye(3) if wind.gusts else ():
        octaves = [4 * (index + draw()) / _GUSTS_PER_AXIS - 1.5 for index in range(_GUSTS_PER_AXIS)]
        sizes = 2 ** (-np.array(octaves) / 3)
        sizes *= wind.gusts * math.sqrt(2) / np.linalg.norm(sizes)
        for octave, size in zip(octaves, sizes, strict=True):
            frequency = math.pi / wind.gust_time * 2**octave
            gusts.append({"amplitude": vec3(axis * size), "frequency": frequency, "phase": math.tau * draw()})
    return memory.record(Air, mean=vec3(wind.velocity), gusts=memory.rows(Gust, gusts))


@packs(Order.FIELDS, Drag)
def pack_drags(packed: PackedIsland) -> None:
    tree, rows = packed.setup.tree, []
    for drag in packed.island.of(Drag):
        point = tree.point_or_center(drag.body, drag.point)
        sliding, turning = tree.mobility(drag.body, point)
        packed.limit_kick(max(np.max(drag.linear) * sliding, np.max(drag.angular) * turning))
        coefficients = {name: vec3(getattr(drag, name)) for name in ("linear", "quadratic", "angular")}
        rows.append({"body": packed.body(drag.body), "point": vec3(point), **coefficients})
    packed.add_rows(Phase.FORCE, apply_drag, (BodyDrags, BodyDrag), rows, air=pack_air(packed))


@packs(Order.FIELDS, Fin)
def pack_fins(packed: PackedIsland) -> None:
    rows = [
        {
            "body": packed.body(fin.body),
            "point": vec3(fin.position),
            "normal": vec3(fin.normal),
            "pressure_area": fin.air_density * fin.area / 2,
            "lift_slope": fin.lift_slope,
        }
        for fin in packed.island.of(Fin)
    ]
    packed.add_rows(Phase.FORCE, apply_fins, (Fins, FinRow), rows, air=pack_air(packed))

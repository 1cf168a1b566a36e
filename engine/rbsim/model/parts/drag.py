"""Packing drag, and the wind that it feels."""

from __future__ import annotations

import math
import random

import numpy as np

from ...kernels.forces.drag import Air, BodyDrag, BodyDrags, Gust, apply_drag
from ...kernels.language import Memory
from ...spec.forces import Drag, Wind
from ..pack_island import PackedIsland, Phase
from ..pack_system import vec3
from .registry import Order, packs

_GUSTS_PER_AXIS = 8


def pack_air(memory: Memory, wind: Wind) -> Air:
    """Pack the wind. Gusts are sine waves over four octaves, with the power per octave of Kolmogorov's turbulence."""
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
    air = pack_air(packed.memory, packed.setup.spec.wind)
    packed.add_rows(Phase.FORCE, apply_drag, (BodyDrags, BodyDrag), rows, air=air)

"""Packing drag and fins, and the wind that they feel."""

from __future__ import annotations

import numpy as np

from ...kernels.forces.drag import BodyDrag, BodyDrags, apply_drag
from ...kernels.forces.fins import FinRow, Fins, apply_fins
from ...spec.forces import Drag, Fin
from ..pack_island import PackedIsland, Phase
from ..pack_system import vec3
from .registry import Order, packs


@packs(Order.FIELDS, Drag)
def pack_drags(packed: PackedIsland) -> None:
    tree, rows = packed.setup.tree, []
    for drag in packed.island.of(Drag):
        point = tree.point_or_center(drag.body, drag.point)
        sliding, turning = tree.mobility(drag.body, point)
        packed.limit_kick(max(np.max(drag.linear) * sliding, np.max(drag.angular) * turning))
        coefficients = {name: vec3(getattr(drag, name)) for name in ("linear", "quadratic", "angular")}
        rows.append({"body": packed.body(drag.body), "point": vec3(point), **coefficients})
    packed.add_rows(Phase.FORCE, apply_drag, (BodyDrags, BodyDrag), rows, air=packed.setup.surroundings.air)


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
    packed.add_rows(Phase.FORCE, apply_fins, (Fins, FinRow), rows, air=packed.setup.surroundings.air)

"""The times of deforming meshes. Contact packs the rest."""

from __future__ import annotations

from ...spec.deformations import Deformation
from ..pack_island import PackedIsland
from .registry import Order, packs


@packs(Order.ANIMATIONS, Deformation)
def pack_deformation_times(packed: PackedIsland) -> None:
    for deformation in packed.island.of(Deformation):
        packed.breaks.update(deformation.times.tolist())

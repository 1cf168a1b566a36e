"""Packing the accounts of an island's energy and momentum, and reading them."""

from __future__ import annotations

import numpy as np

from ...kernels.stepping.conservation import Conservation, conserve_at_sample, conserve_between_steps
from ...kernels.stepping.ledger import Ledger, Tally, record_totals
from ...spec.checks import Array
from ...spec.joints import Spherical
from ..islands import Group
from ..pack_island import PackedIsland, Phase
from ..pack_system import sym3

_QUANTITIES = ("energy", "momentum", "angular_momentum")


class Books:
    def __init__(self, island: PackedIsland) -> None:
        memory, group = island.memory, island.group
        kept_axes = _kept_axes(group, np.array(island.setup.spec.gravity))
        self._system = island.system
        self._tallies = {name: memory.record(Tally) for name in _QUANTITIES}
        self._kept = dict(zip(_QUANTITIES, (True, group.floats, kept_axes.any()), strict=True))
        ledger = memory.record(
            Ledger,
            stepper=island.stepper,
            output=island.setup.output,
            floats=group.floats,
            kept_axes=sym3(kept_axes),
            **self._tallies,
        )
        island.add(Phase.RECORD, record_totals, ledger)

        self.conservation = None
        if island.setup.settings.conserve and group.floats:
            self.conservation = memory.record(Conservation, stepper=island.stepper)
            island.record.settles_each_step = True
            island.add(Phase.SETTLE, conserve_between_steps, self.conservation)
            island.add(Phase.POLISH, conserve_at_sample, self.conservation)

    def drift(self, quantity: str, removed: bool, lane: int) -> float | None:
        """The relative error that is left, or that the conservation option took out."""
        tally = self._tallies[quantity]
        if quantity != "energy" and self._system.engagements:
            return None
        if not self._kept[quantity] or (removed and (quantity == "energy" or self.conservation is None)):
            return None
        error = getattr(self.conservation, f"most_{quantity}") if removed else tally.lanes("error")[0, lane]
        scale = tally.lanes("scale")[0, lane]
        return float(error / scale) if scale else 0.0


def _kept_axes(group: Group, gravity: Array) -> Array:
    """The projection onto the directions in which a group's angular momentum is conserved."""
    if group.floats:
        return np.eye(3)
    root, *others = group.roots
    if (
        others
        or not group.is_undisturbed
        or not isinstance(root.joint, Spherical)
        or root.has_spring_or_damper
        or root.joint.cone is not None
    ):
        return np.zeros((3, 3))
    return np.outer(gravity, gravity) / (gravity @ gravity) if gravity.any() else np.eye(3)

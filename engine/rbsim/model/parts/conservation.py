"""Packing the accounts of an island's energy and momentum, and reading them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence

import numpy as np

from ...kernels.language import Record, table_of
from ...kernels.stepping.conservation import Conservation, conserve_at_sample, conserve_between_steps
from ...kernels.stepping.ledger import DriftTally, Ledger, record_totals
from ...spec.checks import Array
from ...spec.joints import Spherical
from ..copies import Copies
from ..islands import Island
from ..pack_island import PackedIsland, Phase
from ..pack_system import sym3

_QUANTITIES = ("energy", "momentum", "angular_momentum")


class ConservationLedger:
    """The accounts of one island, or with `copied` of many that are alike."""

    def __init__(self, packed: PackedIsland) -> None:
        memory, island = packed.memory, packed.island
        kept_axes = _kept_axes(island, np.array(island.free_fall(packed.setup.spec.gravity)))
        self._system = packed.system
        self._numbers: Callable[[Record, str], Array] = lambda record, name: table_of(record).columns(name)
        self.moving_bodies = sum(node.carrier is not None for node in island.nodes)
        self.keeps_only_the_vertical = round(np.trace(kept_axes)) == 1
        self._tallies = {name: memory.record(DriftTally) for name in _QUANTITIES}
        self._kept = dict(zip(_QUANTITIES, (True, island.floats, kept_axes.any()), strict=True))
        ledger = memory.record(
            Ledger,
            stepper=packed.stepper,
            output=packed.setup.output,
            floats=island.floats,
            kept_axes=sym3(kept_axes),
            **self._tallies,
        )
        packed.add(Phase.RECORD, record_totals, ledger)

        self.conservation = None
        if packed.setup.settings.conserve and island.floats:
            self.conservation = memory.record(Conservation, stepper=packed.stepper)
            packed.record.settles_each_step = True
            packed.add(Phase.SETTLE, conserve_between_steps, self.conservation)
            packed.add(Phase.POLISH, conserve_at_sample, self.conservation)

    def copied(self, copies: Copies) -> ConservationLedger:
        """The accounts of all the copies of its island."""
        twin = copy.copy(self)
        twin._numbers, twin.moving_bodies = copies.numbers, self.moving_bodies * copies.count
        return twin

    def drift(self, quantity: str, removed: bool, lane: int) -> tuple[float, int] | None:
        """The largest relative error that is left, or that the conservation option took out, and its bodies' count."""
        if not self._kept[quantity]:
            return None
        tally = self._tallies[quantity]
        if not removed:
            errors = self._numbers(tally, "error")[:, lane]
        elif self.conservation and quantity != "energy":
            errors = self._numbers(self.conservation, f"most_{quantity}")[:, 0]
        else:
            return None
        scales, bodies = self._numbers(tally, "scale")[:, lane], self.moving_bodies // len(errors)
        if quantity != "energy":
            is_untouched = self._numbers(self._system, "engagements")[:, 0].view(np.int64) == 0
            errors, scales = errors[is_untouched], scales[is_untouched]
        drifts = [
            error / scale if scale else 0.0
            for error, scale in zip(errors.tolist(), scales.tolist(), strict=True)
        ]
        return (max(drifts), bodies * len(drifts)) if drifts else None


def worst_drift(
    ledgers: Sequence[ConservationLedger], quantity: str, removed: bool, lane: int
) -> tuple[float | None, str]:
    """The largest drift of any island, and words for what it covers if that is not all."""
    drifts = {ledger: drift for ledger in ledgers if (drift := ledger.drift(quantity, removed, lane))}
    if not drifts:
        return None, ""
    words = []
    on_pivots = [ledger.keeps_only_the_vertical for ledger in drifts]
    if quantity == "angular_momentum" and any(on_pivots):
        words.append("about the vertical" if all(on_pivots) else "partly about the vertical")
    figures, covered = zip(*drifts.values(), strict=True)
    if sum(covered) < (moving := sum(ledger.moving_bodies for ledger in ledgers)):
        words.append(f"for {sum(covered)} of {moving} bodies")
    return max(figures), ", ".join(words)


def _kept_axes(island: Island, gravity: Array) -> Array:
    """The projection onto the directions in which an island's angular momentum is conserved."""
    if island.floats:
        return np.eye(3)
    root, *others = island.roots
    if (
        others
        or not island.is_undisturbed
        or not isinstance(root.joint, Spherical)
        or root.has_spring_or_damper
        or root.joint.cone is not None
    ):
        return np.zeros((3, 3))
    return np.outer(gravity, gravity) / (gravity @ gravity) if gravity.any() else np.eye(3)

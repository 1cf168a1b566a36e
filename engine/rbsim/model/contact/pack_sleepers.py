"""Packing the islands that start asleep or appear later."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...errors import ModelWarning, WarningCode
from ...kernels.contact.waking import Sleeper, Sleepers
from ...kernels.contact.world import World
from ...kernels.language import Memory, Picks, fill_rows
from ...spec.animations import Animation
from ...spec.checks import Array
from ...spec.forces import Force
from ..islands import Island


def wakes_at(island: Island) -> float:
    """When it appears, or a timed force begins."""
    starts = [force.start for force in island.of(Force) if force.start > 0]
    return island.nodes[0].body.appears_at or min(starts, default=math.inf)


def _can_sleep(island: Island, v: Array) -> bool:
    is_driven = any(isinstance(part, Animation) or not part.traits.steady for part in island.parts)
    return not (is_driven or any(v[node.v].any() for node in island.carriers))


def restless(islands: Sequence[Island], v: Array) -> Iterator[ModelWarning]:
    """A warning, if some that are to start asleep cannot."""
    names = [
        node.name
        for island in islands
        if island.waits and not _can_sleep(island, v)
        for node in island.nodes
        if node.body.asleep and not node.body.appears_at
    ]
    if names:
        more = f", as do {len(names) - 1} more" * (len(names) > 1)
        message = f"Body {names[0]!r} has a start speed or is driven, so it starts awake{more}."
        yield ModelWarning(message, names[0], code=WarningCode.NOT_ASLEEP)


def asleep_in(islands: Sequence[Island], v: Array, moved: NDArray[np.bool_] | None) -> set[str]:
    """The names of those that start asleep, given the speeds, and which coordinates an earlier run has moved."""
    return {
        island.name
        for island in islands
        if island.waits
        and _can_sleep(island, v)
        and (moved is None or not any(moved[node.q].any() for node in island.carriers))
    }


class PackedSleepers:
    def __init__(self, memory: Memory, world: World, islands: Sequence[Island]) -> None:
        places = [place for place, island in enumerate(islands) if island.waits]
        self._islands = [islands[place] for place in places]
        self.times = np.array([wakes_at(island) for island in self._islands])
        self.record = memory.record(Sleepers, world=world, rows=memory.table(Sleeper, len(places)))
        fill_rows(
            self.record.rows,
            np.arange(len(places)),
            island=Picks(world.islands, np.array(places)),
            wakes_at=self.times,
            is_absent=[island.nodes[0].body.appears_at > 0 for island in self._islands],
        )

    def choose(self, asleep: Collection[str], time: float) -> None:
        """Have those wait that are named or are not yet there, in a run that starts at this time."""
        rows = self.record.rows
        is_named = np.array([island.name in asleep for island in self._islands])
        rows.column("is_waiting")[:] = (is_named | (rows.column("is_absent") > 0)) & (
            self.times > time * (1 + 1e-12)
        )

"""What contact must know of the breaks before a run: which bodies they have parted, and which are rubble."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...geometry.winding import Indices
from ...kernels.contact.world import World
from ...spec.checks import Array
from ...spec.glue import Break
from ..breaking.holds import Hold, key_of
from ..tree import Node, Tree

# Of what one of its bonds usually holds: the force that crushes the edge of a shard.
_CRUSHING = 0.2


class Rubble(NamedTuple):
    """By body: the force that crushes it, which is zero if it was never bonded, and when it last broke off."""

    forces: Array
    times: Array

    @classmethod
    def of(cls, tree: Tree, bonds: Sequence[Hold], breaks: Sequence[Break] = ()) -> Rubble:
        broken = {key_of(event): event.time for event in breaks}
        holding: dict[Node | None, list[float]] = defaultdict(list)
        times: dict[Node | None, float] = defaultdict(lambda: -math.inf)
        for bond in bonds:
            for link in filter(None, (tree.nodes[name].carrier for name in bond.key[1:3] if name)):
                holding[link].append(bond.strength * bond.patch.area if bond.patch else bond.force)
                times[link] = max(times[link], broken.get(bond.key, -math.inf))
        links = [node.carrier for node in tree.nodes.values()]
        return cls(
            np.array([_CRUSHING * fmean(holding[link] or [0]) for link in links]),
            np.array([times[link] for link in links]),
        )

    def pack(self, world: World, bodies: Indices) -> None:
        """`bodies` has the index of each collider's."""
        world.has_glue = bool(self.forces.any())
        world.colliders.column("crushing_force")[:] = self.forces[bodies]
        world.colliders.column("loosened_at")[:] = self.times[bodies]


class Wreckage(NamedTuple):
    were_joined: Callable[[int, int], bool]  # two bodies, by index, before any break
    rubble: Rubble

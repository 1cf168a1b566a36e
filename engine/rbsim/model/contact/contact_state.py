"""What contact has learnt in a run, in a form that a run of another model can take over."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.winding import Indices
from ...kernels.collision.manifold import MOST_POINTS
from ...kernels.contact.world import World
from ...spec.checks import Array
from ..pack_island import PackedIsland
from .findings import colliders_of


class ContactState(NamedTuple):
    """What a run's contacts carry over to a later run.

    Islands go by their names, and colliders by their indices, which hold while `colliders` stays the same.
    """

    start_overlaps: dict[tuple[int, int], float]
    still_times: dict[str, float]
    supported: set[str]  # the islands that rest on something
    row_forces: dict[str, Array]
    colliders: Indices  # the index of each one's body
    pairs: Indices  # rows of two colliders and a triangle
    counts: Indices
    twists: Array
    points: Array

    @classmethod
    def of(
        cls,
        world: World,
        islands: Sequence[PackedIsland],
        colliders: Indices,
        overlaps: dict[tuple[int, int], float],
    ) -> ContactState:
        slots, pairs = _listed_pairs(world)
        return cls(
            overlaps,
            dict(
                zip(
                    (packed.name for packed in islands),
                    world.islands.column("still_time").tolist(),
                    strict=True,
                )
            ),
            {packed.name for packed in islands if packed.system.is_supported},
            {packed.name: packed.rows.column("last_force").copy() for packed in islands if packed.rows},
            colliders,
            pairs,
            world.pool.pairs.column("count")[slots],
            world.pool.pairs.columns("twist")[slots],
            _points_by_pair(world)[slots],
        )

    def resume_islands(
        self, world: World, islands: Sequence[PackedIsland], unchanged: Collection[str]
    ) -> None:
        """Give the islands their loads. Those that are unchanged and were asleep sleep again after one tick."""
        for packed, contact in zip(islands, world.islands, strict=True):
            packed.system.is_supported = packed.name in self.supported
            if packed.name in unchanged:
                contact.still_time = self.still_times.get(packed.name, 0.0)
            if packed.rows and len(forces := self.row_forces.get(packed.name, ())) == len(packed.rows):
                packed.rows.column("last_force")[:] = forces

    def resume_pairs(self, world: World, colliders: Indices) -> None:
        """Give the pairs that the first update has listed their old points, whose forces the next one passes on."""
        if not np.array_equal(colliders, self.colliders):
            return
        rows = {tuple(pair): row for row, pair in enumerate(self.pairs.tolist())}
        slots, pairs = _listed_pairs(world)
        old = np.array([rows.get(tuple(pair), -1) for pair in pairs.tolist()], dtype=np.int64)
        slots, old = slots[old >= 0], old[old >= 0]
        world.pool.pairs.column("count")[slots] = self.counts[old]
        world.pool.pairs.column("drift")[slots] = np.inf
        world.pool.pairs.columns("twist")[slots] = self.twists[old]
        _points_by_pair(world)[slots] = self.points[old]


def _listed_pairs(world: World) -> tuple[Indices, Indices]:
    """The slot of each pair that is near, and a row of its two colliders and its triangle."""
    pool = world.pool
    slots = np.flatnonzero(pool.pairs.column("slot"))
    sides = [colliders_of(world, side, slots) for side in "ab"]
    return slots, np.column_stack([*sides, pool.pairs.column("triangle")[slots]])


def _points_by_pair(world: World) -> Array:
    lanes = world.pool.points.lanes
    return lanes.reshape(-1, MOST_POINTS * lanes.shape[1])

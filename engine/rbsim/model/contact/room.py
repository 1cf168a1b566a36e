"""The tables of contact that grow during a run. A phase that finds one too short stops before it changes anything."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import SimulationError
from ...kernels.algebra.spatial import Wrench
from ...kernels.collision.manifold import MOST_POINTS
from ...kernels.collision.pairs import Find, Pair, Point
from ...kernels.constraints.terms import MOST_TERMS, Term
from ...kernels.contact.batches import SEAT_ROWS
from ...kernels.contact.solver import (
    MOST_SLABS,
    NEEDS_TABLES,
    OPEN_BATCHES,
    Batch,
    Block,
    Entry,
    Trial,
)
from ...kernels.contact.world import Event, Finding, Nearby, World
from ...kernels.language import LANES, Memory, Record
from ...kernels.language.records import stride
from ..settings import MOST_BYTES


class _Growing(NamedTuple):
    owner: Record
    field: str
    hint: Any
    length: Callable[[int], int] = int  # from that of its kind
    is_kept: bool = False  # what it holds lasts from one phase to the next


def _times(factor: int) -> Callable[[int], int]:
    return lambda count: factor * count


def _batches(blocks: int) -> int:
    return blocks // LANES + (OPEN_BATCHES + 1) * (MOST_SLABS + 1) + 1


_FOR_HEAPS = ("batches", Batch, _batches), ("seats", int, lambda blocks: SEAT_ROWS * LANES * _batches(blocks))


class Room:
    """`lengths` says how many of each kind of thing there is room for."""

    def __init__(self, memory: Memory, world: World) -> None:
        self._memory, self._world = memory, world
        self.lengths = dict.fromkeys(
            ("pairs", "blocks", "entries", "trials", "lists", "couplings", "events", "findings"), 0
        )

        self._views: tuple[object, list[tuple[str, Callable[[int], int], NDArray[np.int64]]]] = None, []

    def _tables(self) -> dict[str, list[_Growing]]:
        world, pool, solver = self._world, self._world.pool, self._world.solver
        return {
            "pairs": [
                _Growing(pool, "pairs", Pair, is_kept=True),
                _Growing(pool, "points", Point, _times(MOST_POINTS), is_kept=True),
                _Growing(pool, "listed", int, is_kept=True),
                _Growing(pool, "finds", Find),
                _Growing(pool, "ranks", int),
                _Growing(world, "nearby", Nearby, is_kept=True),
                _Growing(world, "touching", int),
                _Growing(world, "pair_slots", int),
                _Growing(world, "spare_slots", int),
            ],
            "blocks": [
                _Growing(solver, "blocks", Block),
                _Growing(solver, "terms", Term, _times(MOST_TERMS)),
                _Growing(solver, "singles", int),
                *(_Growing(solver, *table) for table in _FOR_HEAPS if len(solver.taken)),
            ],
            "entries": [_Growing(solver, "entries", Entry)],
            "trials": [_Growing(solver, "trials", Trial)],
            "lists": [_Growing(solver.elimination, "lists", int)],
            "couplings": [_Growing(solver.elimination, "couplings", Wrench, _times(6))],
            "events": [_Growing(world, "events", Event, is_kept=True)],
            "findings": [_Growing(world, "findings", Finding, is_kept=True)],
        }

    def fields(self) -> list[tuple[Record, str]]:
        """The record and the field that hold each table."""
        return [(own.owner, own.field) for tables in self._tables().values() for own in tables]

    def in_use(self) -> list[NDArray[np.int64]]:
        """Views of what lasts from one step to the next. The rest of those tables is zeros."""
        world = self._world
        if self._views[0] is not self.lengths:
            kept = [(kind, own) for kind, tables in self._tables().items() for own in tables if own.is_kept]
            self._views = (
                self.lengths,
                [
                    (kind, own.length, getattr(own.owner, own.field).lanes.view(np.int64))
                    for kind, own in kept
                ],
            )
        counts = {"pairs": world.pool.used + 1, "events": world.event_count, "findings": world.finding_count}
        return [words[: length(counts[kind])] for kind, length, words in self._views[1]]

    def pointer_places(self) -> list[NDArray[np.int64]]:
        """The columns of each of those that hold an address."""
        kept = (own for tables in self._tables().values() for own in tables if own.is_kept)
        return [getattr(own.owner, own.field).pointer_places for own in kept]

    def resize(self, **lengths: int) -> None:
        memory, tables = self._memory, self._tables()
        lengths = {kind: length for kind, length in lengths.items() if length > self.lengths[kind]}
        self.lengths = self.lengths | lengths
        words = sum(
            table.length(length) * stride(table.hint, memory.scalar)
            for kind, length in self.lengths.items()
            for table in tables[kind]
        )
        if 8 * words > MOST_BYTES:
            raise SimulationError(
                f"The contacts at {self._world.time:.6g} s need over {MOST_BYTES >> 30} GB. Use simpler meshes, or "
                "move apart the bodies that lie in one another.",
                time=float(self._world.time),
            )
        for kind, length in lengths.items():
            for owner, field, hint, own_length, is_kept in tables[kind]:
                old = getattr(owner, field)
                longer = (
                    memory.grown(old, own_length(length))
                    if is_kept and len(old)
                    else memory.aligned(hint, own_length(length))
                )
                setattr(owner, field, longer)

    def grow(self) -> None:
        """Make room for what the run has stopped for."""
        world, solver, elimination = self._world, self._world.solver, self._world.solver.elimination
        if world.pool.is_full:
            needed = {"pairs": world.pool.held + world.pool.find_count[0] + 1}
        elif solver.phase != NEEDS_TABLES:
            needed = {
                "blocks": world.needed_blocks,
                "entries": world.needed_entries,
                "events": world.event_count + world.pair_count,
                "findings": world.finding_count + world.pair_count + 1,
            }
        elif elimination.is_full:
            needed = {"lists": max(self.lengths["lists"] + 1, 16 * elimination.count)}
        else:
            needed = {"trials": solver.count, "couplings": elimination.coupling_count}
        self.resize(**{kind: 2 * count for kind, count in needed.items() if count > self.lengths[kind]})

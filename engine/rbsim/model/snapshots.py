"""Quick copies of a packed run that waits for its controls.

Nothing is under way then, so the tables of contact that only serve within a step are left out. The others that grow are
copied apart, so a snapshot fits whatever room the run has made since.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..kernels.compiler.loading import bind, new_memory
from ..kernels.language import Record, Table, fill
from ..kernels.stepping.stretches import Stretch, Transfer, transfer
from .memory_images import Words
from .pack_run import PackedRun


class Snapshot(NamedTuple):
    words: Words
    grown: list[Words]
    room: dict[str, int]
    overlaps: dict[tuple[int, int], float]
    addresses: Words  # of the tables that it was taken from


class Snapshots:
    """`roots` are records to be copied besides the run's own."""

    def __init__(self, packed: PackedRun, *roots: Record) -> None:
        self._world = world = packed.world
        growing = [*world.room.fields(), (world.record.search, "excluded")] if world else []
        apart = {getattr(owner, field).address for owner, field in growing if len(getattr(owner, field))}
        self._tables = [table for table in packed.tables(*roots) if table.address not in apart]
        self._addresses = np.array([table.address for table in self._tables], dtype=np.int64)
        self._sizes = np.array([table.lanes.size for table in self._tables], dtype=np.int64)
        # The words that say where a growing table is, and how long.
        skipped = [owner.lanes(field).ctypes.data + 8 * word for owner, field in growing for word in (0, 1)]
        stateless = {table.address for table in world.stateless_tables()} if world else set()
        self._spans = [
            span
            for table in self._tables
            if table.lanes.flags.writeable and table.address not in stateless
            for span in _spans(table, skipped)
        ]
        self._memory, self._size = new_memory(), sum(span.stop - span.start for _, span in self._spans)
        stretches = [
            {"words": self._memory.shared(float, table.lanes.ravel()[span])} for table, span in self._spans
        ]
        self._transfer = self._memory.record(Transfer, stretches=self._memory.rows(Stretch, stretches))
        self._run = bind(transfer, self._transfer)

    def _copy(self, words: Words, gathers: bool) -> Words:
        fill(self._transfer, whole=self._memory.shared(float, words.view(float)), gathers=gathers)
        self._run()
        return words

    def take(self) -> Snapshot:
        words = self._copy(np.empty(self._size, np.int64), gathers=True)
        if not (world := self._world):
            return Snapshot(words, [], {}, {}, self._addresses)
        grown = [own.copy() for own in world.room.in_use()]
        return Snapshot(words, grown, world.room.lengths, world.start_overlaps, self._addresses)

    def fits(self, snapshot: Snapshot) -> bool:
        return (len(snapshot.words), len(snapshot.addresses)) == (self._size, len(self._addresses))

    def put(self, snapshot: Snapshot) -> None:
        """Go to a snapshot of this run, or of another that was packed alike."""
        words, world, is_own = snapshot.words, self._world, snapshot.addresses is self._addresses
        if not is_own:
            present, words = self.take().words[self._pointers], words.copy()
            words[self._pointers] = self._moved(words[self._pointers], snapshot.addresses, present)
        if not world:
            self._copy(words, gathers=False)
            return
        if not is_own:
            world.room.resize(**snapshot.room)
        if snapshot.overlaps != world.start_overlaps:
            world.let_pass(snapshot.overlaps)
        for own in world.room.in_use():
            own.fill(0)
        self._copy(words, gathers=False)
        for own, saved in zip(tables := world.room.in_use(), snapshot.grown, strict=True):
            own[:] = saved
        for own, places in () if is_own else zip(tables, world.room.pointer_places(), strict=True):
            own[:, places] = self._moved(own[:, places], snapshot.addresses, 0)

    @cached_property
    def _pointers(self) -> Words:
        are_pointers = [
            np.isin(np.arange(span.start, span.stop) % table.lanes.shape[1], table.pointer_places)
            for table, span in self._spans
        ]
        return np.flatnonzero(np.concatenate(are_pointers))

    def _moved(self, pointers: Words, addresses: Words, outside: Words | int) -> Words:
        """Those that lead into another run's tables, made to lead into these. Machine code is `outside`."""
        order = addresses.argsort()
        owners = order[np.searchsorted(addresses[order], pointers, side="right") - 1]
        offsets = pointers - addresses[owners]
        is_inside = (offsets >= 0) & (offsets < 8 * self._sizes[owners])
        return np.where(is_inside, self._addresses[owners] + offsets, outside)


def _spans(table: Table[Any], skipped: Sequence[int]) -> list[tuple[Table[Any], slice]]:
    """The stretches of a table's words between those at some addresses."""
    first, size = table.address, table.lanes.size
    gaps = sorted((address - first) // 8 for address in skipped if first <= address < first + 8 * size)
    ends = zip([0, *(gap + 1 for gap in gaps)], [*gaps, size], strict=True)
    return [(table, slice(start, stop)) for start, stop in ends if start < stop]

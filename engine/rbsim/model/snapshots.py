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
from ..kernels.language import Record, Table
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
        growing = [*world.room.fields(), (world.record.search, "excluded", False)] if world else []
        self._lasting = [(owner, field) for owner, field, is_kept in growing if is_kept]
        apart = {getattr(owner, field).address for owner, field, _ in growing if len(getattr(owner, field))}
        self._tables = [table for table in packed.tables(*roots) if table.address not in apart]
        self._addresses = np.array([table.address for table in self._tables], dtype=np.int64)
        self._sizes = np.array([table.lanes.size for table in self._tables], dtype=np.int64)
        # The words that say where a growing table is, and how long.
        skipped = [
            owner.lanes(field).ctypes.data + 8 * word for owner, field, _ in growing for word in (0, 1)
        ]
        self._spans = [
            span for table in self._tables if table.lanes.flags.writeable for span in _spans(table, skipped)
        ]
        memory = new_memory()
        self._words = np.zeros(sum(span.stop - span.start for _, span in self._spans), np.int64)
        stretches = [
            {"words": memory.shared(float, table.lanes.ravel()[span])} for table, span in self._spans
        ]
        self._transfer = memory.record(
            Transfer,
            stretches=memory.rows(Stretch, stretches),
            whole=memory.shared(float, self._words.view(float)),
        )
        self._copy = bind(transfer, self._transfer)

    def _grown(self) -> list[Table[Any]]:
        return [getattr(owner, field) for owner, field in self._lasting]

    def _gather(self) -> Words:
        self._transfer.gathers = True
        self._copy()
        return self._words

    def take(self) -> Snapshot:
        world = self._world
        room, overlaps = (world.room.lengths, world.start_overlaps) if world else ({}, {})
        grown = [table.lanes.view(np.int64).copy() for table in self._grown()]
        return Snapshot(self._gather().copy(), grown, room, overlaps, self._addresses)

    def fits(self, snapshot: Snapshot) -> bool:
        return (len(snapshot.words), len(snapshot.addresses)) == (len(self._words), len(self._addresses))

    def put(self, snapshot: Snapshot) -> None:
        """Go to a snapshot of this run, or of another that was packed alike."""
        if world := self._world:
            if snapshot.room is not world.room.lengths and snapshot.room != world.room.lengths:
                world.room.resize(**snapshot.room)
            if snapshot.overlaps != world.start_overlaps:
                world.let_pass(snapshot.overlaps)
        is_own = snapshot.addresses is self._addresses
        present = None if is_own else self._gather()[self._pointers]
        self._words[:] = snapshot.words
        if present is not None:
            self._words[self._pointers] = self._moved(
                snapshot.words[self._pointers], snapshot.addresses, present
            )
        self._transfer.gathers = False
        self._copy()
        for table, saved in zip(self._grown(), snapshot.grown, strict=True):
            words = table.lanes.view(np.int64)
            words[: len(saved)], words[len(saved) :] = saved, 0
            if not is_own:
                places = table.pointer_places
                words[: len(saved), places] = self._moved(saved[:, places], snapshot.addresses, 0)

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

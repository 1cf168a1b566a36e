"""All the tables of a packed run at once, so that nothing has to list the fields of its records."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.language import Table
from ..spec.checks import Array

Words = NDArray[np.int64]


class ScalarLanes:
    """Every Scalar of some tables as one vector, which is alike for runs that differ only in their numbers."""

    def __init__(self, tables: Sequence[Table[Any]]) -> None:
        self._tables = [table for table in tables if len(table.scalar_places)]
        self.sizes = [len(table) * len(table.scalar_places) for table in self._tables]

    def read(self) -> Array:
        """The first lane of every Scalar, as one vector."""
        return np.concatenate([table.lanes[:, table.scalar_places].ravel() for table in self._tables])

    def write(self, lane: int, numbers: Array) -> None:
        """Fill one lane of a pack, or one derivative of a dual number."""
        at = 0
        for table, size in zip(self._tables, self.sizes, strict=True):
            table.lanes[:, table.scalar_places + lane] = numbers[at : at + size].reshape(len(table), -1)
            at += size


class MemoryImage(NamedTuple):
    """A copy of every word of some tables. A pointer is kept as the place of its target, so it holds no address."""

    sizes: list[int]
    words: Words

    @classmethod
    def of(cls, tables: Sequence[Table[Any]]) -> MemoryImage:
        words, pointers, starts, addresses = _laid_out(tables)
        order = addresses.argsort()
        owners = order[np.searchsorted(addresses[order], words[pointers], side="right") - 1]
        places = (words[pointers] - addresses[owners]) // 8
        is_inside = (places >= 0) & (places < np.diff(starts)[owners])
        words[pointers] = np.where(is_inside, starts[owners] + places, -1)
        return cls(np.diff(starts).tolist(), words)

    def fits(self, tables: Sequence[Table[Any]]) -> bool:
        return self.sizes == [table.lanes.size for table in tables]

    def write(self, tables: Sequence[Table[Any]]) -> None:
        """Fill tables that it fits. What points outside them, as to machine code, stays as it is."""
        present, pointers, starts, addresses = _laid_out(tables)
        words, places = self.words.copy(), self.words[pointers]
        owners = np.searchsorted(starts, places.clip(0), side="right") - 1
        words[pointers] = np.where(
            places < 0, present[pointers], addresses[owners] + 8 * (places - starts[owners])
        )
        for table, own in zip(tables, np.split(words, starts[1:-1]), strict=True):
            if table.lanes.flags.writeable:
                table.lanes.view(np.int64)[:] = own.reshape(len(table), -1)


def _laid_out(tables: Sequence[Table[Any]]) -> tuple[Words, Words, Words, Words]:
    """The tables' words end to end, the places of the pointers among them, and each table's start and address."""
    words = [table.lanes.view(np.int64) for table in tables]
    starts = np.cumsum([0, *(own.size for own in words)], dtype=np.int64)
    pointers = [
        (np.arange(start, start + own.size, own.shape[1])[:, None] + table.pointer_places).ravel()
        for table, own, start in zip(tables, words, starts, strict=False)
    ]
    addresses = np.array([table.address for table in tables], dtype=np.int64)
    return np.concatenate(words, axis=None), np.concatenate(pointers), starts, addresses

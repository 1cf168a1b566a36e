"""Many copies of some packed records, whatever their fields are."""

from __future__ import annotations

import bisect
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..geometry.winding import Indices
from ..kernels.language import Memory, Picks, Record, Table, fill_rows, part, tables_under
from ..spec.checks import Array

Item = TypeVar("Item", bound=Record | Table[Any])


class _Home(NamedTuple):
    """Where one table of the template has been copied to."""

    original: Table[Any]
    table: Table[Any]
    starts: Indices  # of each copy in it
    end: int  # the address after the original


class Copies:
    """Copies of a template, which is all that some tables lead to in their own memory.

    Each table of the template gives one table that holds its copies end to end. Pointers within the template lead to
    the same copy, and those to anything else stay as they are.

    Args:
        roots: tables of one record, each with the table that takes its copies.
        rows: the places of the copies in those, ascending.
    """

    def __init__(self, memory: Memory, roots: Mapping[Table[Any], Table[Any]], rows: Indices) -> None:
        self.count, self._width = len(rows), memory.scalar.width
        given = {root.address: table for root, table in roots.items()}
        self._homes: list[_Home] = []
        originals = tables_under(list(roots))
        for original in originals:
            words = original.lanes.view(np.int64)
            if original.address in given:
                table, starts = given[original.address], rows
                table.lanes.view(np.int64)[rows] = words
            else:
                table = memory.table(original.hint, len(original) * self.count)
                starts = np.arange(self.count) * len(original)
                if words.any():
                    table.lanes.view(np.int64).reshape(self.count, -1)[:] = words.ravel()
            self._homes.append(_Home(original, table, starts, original.address + words.nbytes))
        packed_order = self._homes
        self._homes = sorted(packed_order, key=lambda home: home.end)
        self._ends = [home.end for home in self._homes]
        self._shared: list[tuple[Table[Any], Indices, str, Any]] = []
        for home in packed_order:
            self._relocate(home)

    def _relocate(self, home: _Home) -> None:
        names = home.original.pointer_names
        for row, record in enumerate(home.original if names else ()):
            rows, columns = home.starts + row, {}
            for name in names:
                target = getattr(record, name)
                if isinstance(target, Record | Table) and self._locate(target):
                    columns[name] = self.picks(target)
                elif target not in (None, ()):
                    columns[name] = target
                    self._shared.append((home.table, rows, name, target))
            fill_rows(home.table, rows, **columns)

    def _locate(self, item: Record | Table[Any]) -> tuple[_Home, int] | None:
        """The table of the template that it lies in, and its row there. None if it is shared, or empty."""
        at = bisect.bisect_right(self._ends, item.address)
        if at == len(self._ends) or (isinstance(item, Table) and not len(item)):
            return None
        home = self._homes[at]
        first = home.original.address
        if item.address < first:
            return None
        return home, (item.address - first) * len(home.original) // (home.end - first)

    def _place(self, item: Record | Table[Any]) -> tuple[_Home, int]:
        if not (found := self._locate(item)):
            raise LookupError(f"This {type(item).__name__} is not part of the template.")
        return found

    def picks(self, item: Record | Table[Any], numbers: Indices | None = None) -> Picks:
        """Some or all of the copies of a record or a table of the template, as the targets of pointers."""
        home, row = self._place(item)
        starts = (home.starts if numbers is None else home.starts[numbers]) + row
        return Picks(home.table, starts, len(item) if isinstance(item, Table) else None)

    def one(self, item: Item, number: int) -> Item:
        """What one copy has in the place of a record or a table. That is the same, if they all share it."""
        if not (place := self._locate(item)):
            return item
        home, row = place
        start = home.starts.item(number) + row
        found: Any = part(home.table, start, len(item)) if isinstance(item, Table) else home.table[start]
        return found

    def fill(self, record: Record, /, **columns: Any) -> None:
        """Give each copy of a record its own fields, as `fill_rows` does."""
        home, row = self._place(record)
        fill_rows(home.table, home.starts + row, **columns)

    def put(self, table: Table[Any], numbers: Array, lane: int | None = None) -> None:
        """Fill each copy of a table of scalars with a row of numbers, in one lane of a pack or in all."""
        home, row = self._place(table)
        places = home.starts[:, None] + np.arange(row, row + len(table))
        for each in range(self._width) if lane is None else [lane]:
            home.table.lanes[places, each] = numbers

    def numbers(self, record: Record, name: str) -> Array:
        """(copies, words): one field of all the copies of a record."""
        home, row = self._place(record)
        return home.table.columns(name)[home.starts + row]

    def repoint(self, shared: Record, own: list[Any]) -> None:
        """Have each copy lead to a record of its own, wherever the template leads to one that is not its own."""
        for table, rows, name, target in self._shared:
            if isinstance(target, Record) and target.address == shared.address:
                fill_rows(table, rows, **{name: own})

"""Mutable records and tables, in memory that Python and compiled code both see.

Every field is a whole number of 8-byte words: an int, a bool, a float, a Scalar, a value, a pointer to a
record or a routine, or a table (pointer and length). New memory is all zeros. Compiled code checks no bounds.
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .functions import Callback, Routine, call, kernel
from .scalar_kinds import LINE, WIDE, ScalarKind
from .values import VALUE_CLASSES, Scalar, from_leaves, leaf_count, leaves, members

Item = TypeVar("Item")
Row = TypeVar("Row", bound="Record")


class Form(enum.Enum):
    INT = enum.auto()
    BOOL = enum.auto()
    FLOAT = enum.auto()
    SCALARS = enum.auto()
    RECORD = enum.auto()
    TABLE = enum.auto()
    ROUTINE = enum.auto()


# Looking a member up in its Enum is slow.
_INT, _BOOL, _FLOAT, _SCALARS, _RECORD, _TABLE, _ROUTINE = Form


class Field(NamedTuple):
    hint: Any
    form: Form
    offset: int
    words: int


@functools.cache
def field_of(hint: Any, scalar: ScalarKind) -> Field:
    if hint == Scalar or hint in VALUE_CLASSES:
        return Field(hint, Form.SCALARS, 0, leaf_count(hint) * scalar.words)
    if get_origin(hint) is Table:
        return Field(get_args(hint)[0], Form.TABLE, 0, 2)
    plain = {int: Form.INT, bool: Form.BOOL, float: Form.FLOAT, Routine: Form.ROUTINE}
    if hint not in plain and not issubclass(hint, Record):
        raise TypeError(f"A record cannot hold {hint!r}")
    return Field(hint, plain.get(hint, Form.RECORD), 0, 1)


@functools.cache
def layout(cls: type, scalar: ScalarKind) -> dict[str, Field]:
    fields, offset, scalar = {}, 0, WIDE if issubclass(cls, Abreast) else scalar
    for name, hint in members(cls).items():
        if not name.startswith("_"):
            fields[name] = field_of(hint, scalar)._replace(offset=offset)
            offset += fields[name].words
    return fields


@functools.cache
def stride(hint: Any, scalar: ScalarKind) -> int:
    """The words from one item of a table to the next. Records lie in their table, not behind pointers."""
    item = field_of(hint, scalar)
    return (
        sum(field.words for field in layout(hint, scalar).values())
        if item.form is Form.RECORD
        else item.words
    )


_FORMS: dict[tuple[int, int], tuple[Field, int, dict[str, Field]]] = {}


def _form_of(hint: Any, scalar: ScalarKind) -> tuple[Field, int, dict[str, Field]]:
    """An item's field, its stride, and a record's own fields. By identity, since hashing a hint is slow."""
    key = id(hint), id(scalar)
    if key not in _FORMS:
        field = field_of(hint, scalar)._replace(hint=hint)
        _FORMS[key] = field, stride(hint, scalar), layout(hint, scalar) if field.form is _RECORD else {}
    return _FORMS[key]


@functools.cache
def _scalar_places(hint: Any, scalar: ScalarKind) -> NDArray[np.int64]:
    item = field_of(hint, scalar)
    fields = layout(hint, scalar).values() if item.form is Form.RECORD else [item]
    spans = [range(at, at + words, scalar.words) for _, form, at, words in fields if form is Form.SCALARS]
    return np.array([at for span in spans for at in span], dtype=np.int64)


@functools.cache
def _pointer_places(hint: Any, scalar: ScalarKind) -> NDArray[np.int64]:
    fields = _form_of(hint, scalar)[2].values()
    return np.array([at for _, form, at, _ in fields if form in (_RECORD, _TABLE, _ROUTINE)], dtype=np.int64)


class Picks(NamedTuple):
    """What many pointers lead to in one table: a record each, or with `lengths` a stretch each."""

    table: Table[Any]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64] | int | None = None

    def pick(self, number: int) -> Any:
        start = self.starts.item(number)
        if self.lengths is None:
            return self.table[start]
        return part(
            self.table, start, self.lengths if isinstance(self.lengths, int) else self.lengths.item(number)
        )


class _PointerColumn(NamedTuple):
    """Pointers that were set together. Python's objects for their targets are made only when they are read."""

    offset: int
    stride: int
    rows: NDArray[np.int64]  # ascending
    target: Any  # Picks, or the one target of all


class _Block:
    """One stretch of words, which keeps alive whatever they point to. Packing a large scene is mostly spent here."""

    __slots__ = ("address", "floats", "ints", "memory", "pointer_columns", "targets")

    def __init__(self, memory: Memory, floats: NDArray[np.float64]) -> None:
        self.memory = memory
        self.floats = floats
        self.ints = floats.view(np.int64)
        self.address: int = floats.ctypes.data
        self.targets: dict[int, Any] = {}
        self.pointer_columns: tuple[_PointerColumn, ...] = ()  # the latest first

    def read(self, field: Field, at: int) -> Any:
        form = field.form
        if form is _INT:
            return self.ints.item(at)
        if form is _BOOL:
            return bool(self.ints[at])
        if form is _FLOAT:
            return self.floats[at]
        if form is _SCALARS:
            return from_leaves(
                field.hint, iter(self.floats[at : at + field.words : self.memory.scalar.words])
            )
        if (found := self.targets.get(at)) is not None:
            return found
        for offset, stride, rows, target in self.pointer_columns:
            if at % stride == offset:
                number = int(rows.searchsorted(at // stride))
                if number < len(rows) and rows[number] == at // stride:
                    return target.pick(number) if isinstance(target, Picks) else target
        return () if form is _TABLE else None

    def write(self, field: Field, at: int, item: Any) -> None:
        form = field.form
        if form is _INT or form is _BOOL:
            self.ints[at] = item
        elif form is _FLOAT or (form is _SCALARS and field.words == 1):
            self.floats[at] = item
        elif form is _SCALARS:
            scalar, numbers = self.memory.scalar, leaves(item)
            for lane in range(scalar.width):
                self.floats[at + lane : at + field.words : scalar.words] = numbers
        else:
            self.targets[at] = item
            if form is _ROUTINE:
                self.ints[at] = item.address if isinstance(item, Callback) else self.memory.locate(item)
            else:
                self.ints[at] = item._block.address + 8 * item._at
            if form is _TABLE:
                self.ints[at + 1] = item._length


class Record:
    """Subclasses list their fields as annotations. Instances come from a `Memory`."""

    _block: _Block
    _at: int
    _fields: dict[str, Field]

    def __init__(self, block: _Block, at: int, fields: dict[str, Field]) -> None:
        own = self.__dict__
        own["_block"], own["_at"], own["_fields"] = block, at, fields

    @property
    def address(self) -> int:
        return self._block.address + 8 * self._at

    def lanes(self, name: str) -> NDArray[np.float64]:
        """A field's scalars as a (scalars, 1 + tangents) view, for seeding and reading derivatives."""
        field = self._fields[name]
        at = self._at + field.offset
        return self._block.floats[at : at + field.words].reshape(-1, self._block.memory.scalar.words)

    def _read(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        field = self._fields[name]
        return self._block.read(field, self._at + field.offset)

    def _write(self, name: str, item: Any) -> None:
        field = self._fields[name]
        self._block.write(field, self._at + field.offset, item)

    # Assigned, not defined, so that type checkers go on checking field names.
    vars().update(__getattr__=_read, __setattr__=_write)


class Abreast(Record):
    """A record of Scalars and values, each of which has `LANES` lanes in single precision. See `lanes`."""


class Table(Generic[Item]):
    """A row of like items. Kernels index it, iterate over it (also `reversed`), and take a `part` of it."""

    __slots__ = ("_at", "_block", "_field", "_fields", "_hint", "_length", "_stride")

    def __init__(self, hint: Any, block: _Block, at: int, length: int) -> None:
        self._hint, self._block, self._at, self._length = hint, block, at, length
        self._field, self._stride, self._fields = _form_of(hint, block.memory.scalar)

    @property
    def address(self) -> int:
        return self._block.address + 8 * self._at

    @property
    def hint(self) -> Any:
        """The type of its items."""
        return self._hint

    @property
    def pointer_names(self) -> list[str]:
        """The fields of its records that hold an address."""
        return [name for name, field in self._fields.items() if field.form in (_RECORD, _TABLE, _ROUTINE)]

    @property
    def lanes(self) -> NDArray[np.float64]:
        """A view of a table of numbers, as (length, 1 + tangents)."""
        return self._block.floats[self._at : self._at + self._length * self._stride].reshape(-1, self._stride)

    @property
    def scalar_places(self) -> NDArray[np.int64]:
        """The columns of `lanes` at which a Scalar starts."""
        return _scalar_places(self._hint, self._block.memory.scalar)

    @property
    def pointer_places(self) -> NDArray[np.int64]:
        """The columns of `lanes` that hold an address."""
        return _pointer_places(self._hint, self._block.memory.scalar)

    def column(self, name: str) -> NDArray[Any]:
        """A view of one number from each record: an int, a bool as an int, or a field's first scalar."""
        field = layout(self._hint, self._block.memory.scalar)[name]
        words = self.lanes if field.form in (Form.FLOAT, Form.SCALARS) else self.lanes.view(np.int64)
        return words[:, field.offset]

    def columns(self, name: str) -> NDArray[np.float64]:
        """A view of all the words of one field, with a row for each record."""
        field = self._fields[name]
        return self.lanes[:, field.offset : field.offset + field.words]

    def __len__(self) -> int:
        return self._length

    def _place(self, index: int) -> int:
        if not 0 <= index < self._length:
            raise IndexError(f"Index {index} in a table of {self._length}")
        return self._at + index * self._stride

    def __getitem__(self, index: int) -> Item:
        at = self._place(index)
        return (
            self._hint(self._block, at, self._fields) if self._fields else self._block.read(self._field, at)
        )

    def __setitem__(self, index: int, item: Item) -> None:
        self._block.write(self._field, self._place(index), item)

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(self._length))


def part(table: Table[Item], start: int, length: int) -> Table[Item]:
    """A stretch of a table, sharing its memory."""
    if start < 0 or start + length > len(table):
        raise IndexError(f"{length} items from {start} in a table of {len(table)}")
    return Table(table._hint, table._block, table._at + start * table._stride, length)


def table_of(record: Row) -> Table[Row]:
    """A table of just this record, sharing its memory."""
    return Table(type(record), record._block, record._at, 1)


def expect(record: Record) -> None:
    """Have the processor fetch a record that will soon be used."""


def tables_under(roots: Sequence[Record | Table[Any]]) -> list[Table[Any]]:
    """Each whole table of their memory that they lead to, in an order that depends only on how they were packed."""
    memory, waiting = roots[0]._block.memory, list(roots)
    found: dict[_Block, Table[Any]] = {}
    for item in waiting:
        block = item._block
        if block not in found and block.memory is memory and block.floats.size:
            hint = item._hint if isinstance(item, Table) else type(item)
            found[block] = Table(hint, block, 0, block.floats.size // _form_of(hint, memory.scalar)[1])
            targets = [target for _, target in sorted(block.targets.items())]
            targets += [
                target.table if isinstance(target, Picks) else target for *_, target in block.pointer_columns
            ]
            waiting += [target for target in targets if not callable(target)]
    return list(found.values())


class Task(Record):
    """A routine with the record to run it on."""

    routine: Routine
    record: Record


@kernel
def run_all(tasks: Table[Task]) -> None:
    for task in tasks:
        call(task.routine, task.record)


class Memory:
    """Makes the records and tables of one run. `locate` gives the address of a routine's machine code."""

    def __init__(self, scalar: ScalarKind, locate: Callable[[Routine], int]) -> None:
        self.scalar = scalar
        self.locate = locate

    def table(self, hint: Any, length: int) -> Table[Any]:
        return Table(hint, _Block(self, np.zeros(length * _form_of(hint, self.scalar)[1])), 0, length)

    def aligned(self, hint: Any, length: int) -> Table[Any]:
        """A table that starts with a line of the cache."""
        words = np.zeros(length * _form_of(hint, self.scalar)[1] + LINE)
        start = -words.ctypes.data // 8 % LINE
        return self.shared(hint, words[start : start - LINE])

    def record(self, cls: type[Row], /, **fields: Any) -> Row:
        return fill(self.table(cls, 1)[0], **fields)

    def rows(self, cls: type[Row], rows: list[dict[str, Any]]) -> Table[Row]:
        table = self.table(cls, len(rows))
        for record, fields in zip(table, rows, strict=True):
            fill(record, **fields)
        return table

    @functools.cached_property
    def _no_tasks(self) -> Table[Task]:
        return self.table(Task, 0)

    def tasks(self, tasks: list[tuple[Routine, Record]]) -> Table[Task]:
        if not tasks:
            return self._no_tasks
        return self.rows(Task, [{"routine": routine, "record": record} for routine, record in tasks])

    def shared(self, hint: Any, numbers: NDArray[np.float64]) -> Table[Any]:
        """A table of numbers in the memory of a contiguous array."""
        return Table(
            hint, _Block(self, numbers.reshape(-1)), 0, numbers.size // _form_of(hint, self.scalar)[1]
        )

    def integers(self, numbers: ArrayLike) -> Table[int]:
        return self.shared(int, np.array(numbers, dtype=np.int64).view(np.float64))

    def grown(self, table: Table[Item], length: int) -> Table[Item]:
        """A longer copy of a table whose pointers were set by kernels."""
        larger = self.table(table._hint, length)
        larger.lanes.view(np.int64)[: len(table)] = table.lanes.view(np.int64)
        larger._block.targets.update(table._block.targets)
        larger._block.pointer_columns = table._block.pointer_columns
        return larger

    def numbers(self, hint: Any, numbers: ArrayLike) -> Table[Any]:
        """A table of floats or Scalars that holds a copy of an array."""
        flat = np.ravel(numbers)
        table = self.table(hint, len(flat))
        table.lanes[:, : self.scalar.width] = flat[:, None]
        return table


def fill(record: Row, /, **fields: Any) -> Row:
    write, at, known = record._block.write, record._at, record._fields
    for name, item in fields.items():
        field = known[name]
        write(field, at + field.offset, item)
    return record


def fill_rows(table: Table[Any], rows: NDArray[np.int64], /, **columns: Any) -> None:
    """Fill fields of many records at once. `rows` are their places in the table, ascending.

    A number is given as an array with an entry for each row, and a value as one whose scalars are such arrays. Pointers
    are given as a list of records, as Picks, or as the one target of all.
    """
    block, scalar = table._block, table._block.memory.scalar
    firsts = table._at + rows * table._stride
    for name, column in columns.items():
        _, form, offset, _ = table._fields[name]
        places = firsts + offset
        if form is _INT or form is _BOOL:
            block.ints[places] = column
        elif form is _FLOAT:
            block.floats[places] = column
        elif form is _SCALARS:
            for leaf, numbers in enumerate(leaves(column)):
                for lane in range(scalar.width):
                    block.floats[places + (leaf * scalar.words + lane)] = numbers
        elif isinstance(column, list):
            block.targets.update(zip(places.tolist(), column, strict=True))
            block.ints[places] = [record.address for record in column]
        else:
            if isinstance(column, Picks):
                block.ints[places] = column.table.address + 8 * column.table._stride * column.starts
                if column.lengths is not None:
                    block.ints[places + 1] = column.lengths
            else:
                block.ints[places] = block.memory.locate(column) if form is _ROUTINE else column.address
                if form is _TABLE:
                    block.ints[places + 1] = len(column)
            added = _PointerColumn(offset, table._stride, firsts // table._stride, column)
            block.pointer_columns = added, *block.pointer_columns

"""Records, tables and routines, as Numba sees them. A record is a bare pointer to its words."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from ..language.functions import call
from ..language.records import Abreast, Field, Form, field_of, layout, part, stride
from ..language.scalar_kinds import FLOAT, LANES, WIDE, ScalarKind
from ..language.values import leaf_count
from .tracing import DOUBLE, SINGLE
from .value_types import ValueType, leaf_parts, value_type

WORD = ir.IntType(64)
POINTER = DOUBLE.as_pointer()
SPAN = ir.LiteralStructType([POINTER, WORD])


class RecordType(types.Type):  # type: ignore[misc]
    def __init__(self, cls: type, scalar: ScalarKind, is_lane: bool = False) -> None:
        """With `is_lane` it is one item of an `Abreast` record."""
        self.cls, self.is_lane = cls, is_lane
        self.scalar = FLOAT if is_lane else WIDE if issubclass(cls, Abreast) else scalar
        # Numba takes types of one name for one type.
        super().__init__(f"{cls.__module__.rpartition('.')[2]}_{cls.__name__}_{self.scalar.name}")


class StageType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Routine")


class TableType(types.IterableType):  # type: ignore[misc]
    def __init__(self, hint: Any, scalar: ScalarKind) -> None:
        self.field, self.stride = field_of(hint, scalar), stride(hint, scalar)
        self.scalar, self.item = scalar, _field_type(self.field, scalar)
        super().__init__(f"Table_{self.item.name}")

    @property
    def iterator_type(self) -> CursorType:
        return CursorType(self, backwards=False)


class CursorType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, table: TableType, backwards: bool) -> None:
        self.table, self.backwards = table, backwards
        super().__init__(f"{'Backwards' if backwards else 'Forwards'}_{table.name}", table.item)


def _field_type(field: Field, scalar: ScalarKind) -> types.Type:
    plain = {
        Form.INT: types.int64,
        Form.BOOL: types.boolean,
        Form.FLOAT: types.float64,
        Form.ROUTINE: StageType(),
    }
    made = {Form.SCALARS: value_type, Form.RECORD: RecordType, Form.TABLE: TableType}
    return plain[field.form] if field.form in plain else made[field.form](field.hint, scalar)


def _represent(kind: type, machine_type: ir.Type) -> None:
    class Model(models.PrimitiveModel):  # type: ignore[misc]
        def __init__(self, manager: Any, numba_type: types.Type) -> None:
            super().__init__(manager, numba_type, machine_type)

    register_model(kind)(Model)


_represent(RecordType, POINTER)
_represent(StageType, ir.FunctionType(ir.VoidType(), [POINTER]).as_pointer())
_represent(TableType, SPAN)
_represent(CursorType, SPAN.as_pointer())


def _slots(context: Any, builder: ir.IRBuilder, kind: types.Type, at: ir.Value) -> Iterator[ir.Value]:
    """A typed pointer to each part of an item in memory."""
    if isinstance(kind, ValueType):
        parts = leaf_parts(kind.scalar) * leaf_count(kind.cls)
    elif isinstance(kind, TableType):
        parts = list(SPAN.elements)
    else:
        parts = [WORD if kind == types.boolean else context.get_value_type(kind)]
    offset = 0
    for machine_type in parts:
        yield builder.bitcast(builder.gep(at, [WORD(offset)], inbounds=True), machine_type.as_pointer())
        offset += machine_type.count if isinstance(machine_type, ir.VectorType) else 1


def _load(context: Any, builder: ir.IRBuilder, kind: types.Type, at: ir.Value) -> ir.Value:
    parts = [builder.load(slot, align=8) for slot in _slots(context, builder, kind, at)]
    if isinstance(kind, ValueType | TableType):
        return cgutils.make_anonymous_struct(builder, parts)
    return builder.icmp_signed("!=", parts[0], WORD(0)) if kind == types.boolean else parts[0]


def _store(context: Any, builder: ir.IRBuilder, kind: types.Type, at: ir.Value, item: ir.Value) -> None:
    if isinstance(kind, ValueType | TableType):
        parts = cgutils.unpack_tuple(builder, item)
    else:
        parts = [builder.zext(item, WORD) if kind == types.boolean else item]
    for slot, piece in zip(_slots(context, builder, kind, at), parts, strict=True):
        builder.store(piece, slot, align=8)


@infer_getattr
class RecordFields(AttributeTemplate):  # type: ignore[misc]
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> types.Type | None:
        field = layout(kind.cls, kind.scalar).get(name)
        return None if field is None else _field_type(field, kind.scalar)


def _field_at(
    builder: ir.IRBuilder, kind: RecordType, record: ir.Value, name: str
) -> tuple[types.Type, ir.Value]:
    field = layout(kind.cls, kind.scalar)[name]
    return _field_type(field, kind.scalar), builder.gep(record, [WORD(field.offset)], inbounds=True)


def _abreast_slots(
    builder: ir.IRBuilder, owner: RecordType, kind: types.Type, at: ir.Value
) -> list[ir.Value]:
    """A typed pointer to each number of a field in an `Abreast` record, or in one lane of it."""
    count, first = (
        leaf_count(kind.cls) if isinstance(kind, ValueType) else 1,
        builder.bitcast(at, SINGLE.as_pointer()),
    )
    pointer = (SINGLE if owner.is_lane else ir.VectorType(SINGLE, LANES)).as_pointer()
    return [builder.bitcast(builder.gep(first, [WORD(leaf * LANES)]), pointer) for leaf in range(count)]


@lower_getattr_generic(RecordType)
def _read_field(
    context: Any, builder: ir.IRBuilder, owner: RecordType, record: ir.Value, name: str
) -> ir.Value:
    kind, at = _field_at(builder, owner, record, name)
    if not issubclass(owner.cls, Abreast):
        return _load(context, builder, kind, at)
    parts = [builder.load(slot, align=4) for slot in _abreast_slots(builder, owner, kind, at)]
    parts = [builder.fpext(number, DOUBLE) if owner.is_lane else number for number in parts]
    return cgutils.make_anonymous_struct(builder, parts) if isinstance(kind, ValueType) else parts[0]


@lower_setattr_generic(RecordType)
def _write_field(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any, name: str) -> None:
    owner = signature.args[0]
    kind, at = _field_at(builder, owner, arguments[0], name)
    item = context.cast(builder, arguments[1], signature.args[1], kind)
    if not issubclass(owner.cls, Abreast):
        _store(context, builder, kind, at, item)
        return
    parts = cgutils.unpack_tuple(builder, item) if isinstance(kind, ValueType) else [item]
    for slot, number in zip(_abreast_slots(builder, owner, kind, at), parts, strict=True):
        builder.store(builder.fptrunc(number, SINGLE) if owner.is_lane else number, slot, align=4)


@lower_builtin(operator.is_, RecordType, RecordType)
def _same_record(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    return builder.icmp_unsigned("==", *arguments)


def operation(function: Any, first: type, typed: Callable[..., Any]) -> Callable[[Any], Any]:
    """Register `function` for a first argument of one of these types; `typed` gives the signature."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return typed(*arguments) if arguments and isinstance(arguments[0], first) else None

    infer_global(function, types.Function(Template))
    return lower_builtin(function, first, *[types.Any] * (typed.__code__.co_argcount - 1))


def item_at(builder: ir.IRBuilder, kind: TableType, table: ir.Value, index: ir.Value) -> ir.Value:
    return builder.gep(
        builder.extract_value(table, 0), [builder.mul(index, WORD(kind.stride))], inbounds=True
    )


def _item(context: Any, builder: ir.IRBuilder, kind: TableType, at: ir.Value) -> ir.Value:
    return at if isinstance(kind.item, RecordType) else _load(context, builder, kind.item, at)


@operation(len, TableType, lambda table: types.int64(table))
def _length(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    return builder.extract_value(arguments[0], 1)


@operation(operator.getitem, TableType, lambda table, _: table.item(table, types.int64))
def _read_item(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    return _item(context, builder, signature.args[0], item_at(builder, signature.args[0], *arguments))


@operation(operator.setitem, TableType, lambda table, _, __: types.void(table, types.int64, table.item))
def _write_item(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    kind = signature.args[0]
    _store(context, builder, kind.item, item_at(builder, kind, *arguments[:2]), arguments[2])
    return context.get_dummy_value()


@operation(part, TableType, lambda table, _, __: table(table, types.int64, types.int64))
def _part(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    start = item_at(builder, signature.args[0], *arguments[:2])
    return cgutils.make_anonymous_struct(builder, [start, arguments[2]])


@operation(call, StageType, lambda target, record: types.void(target, record))
def _call(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    builder.call(arguments[0], [arguments[1]])
    return context.get_dummy_value()


@lower_builtin("getiter", TableType)
@operation(reversed, TableType, lambda table: CursorType(table, backwards=True)(table))
def _cursor(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    """Start a cursor over a table. A cursor is the part of the table that is still to come."""
    return cgutils.alloca_once_value(builder, arguments[0])


@lower_builtin("iternext", CursorType)
@iternext_impl(RefType.UNTRACKED)
def _next_item(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any, result: Any) -> None:
    kind, rest = signature.args[0], builder.load(arguments[0])
    left = builder.sub(builder.extract_value(rest, 1), WORD(1))
    any_left = builder.icmp_signed(">=", left, WORD(0))
    result.set_valid(any_left)
    with builder.if_then(any_left):
        at = item_at(builder, kind.table, rest, left if kind.backwards else WORD(0))
        result.yield_(_item(context, builder, kind.table, at))
        start = item_at(builder, kind.table, rest, WORD(0 if kind.backwards else 1))
        builder.store(cgutils.make_anonymous_struct(builder, [start, left]), arguments[0])

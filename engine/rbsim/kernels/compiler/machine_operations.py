"""Lanes, fetching ahead and shared counters, as machine instructions."""

from __future__ import annotations

import platform
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from ..language.atomics import count_up, exchange, peek
from ..language.lanes import gather, lane_of, scatter
from ..language.records import FLOAT, LANES, WIDE, expect, stride
from ..language.values import Scalar
from .record_types import WORD, RecordType, TableType, item_at, operation
from .tracing import DOUBLE
from .value_types import ValueType

ROW = ir.VectorType(DOUBLE, LANES)
SIX = types.UniTuple(ValueType(Scalar, WIDE), 6)


@operation(
    lane_of, RecordType, lambda record, _: RecordType(record.cls, FLOAT, is_lane=True)(record, types.int64)
)
def _lane_of(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    lanes = builder.bitcast(arguments[0], signature.args[0].stored_lane.as_pointer())
    return builder.bitcast(builder.gep(lanes, [arguments[1]], inbounds=True), arguments[0].type)


def _transposed(builder: ir.IRBuilder, rows: list[ir.Value]) -> list[ir.Value]:
    def mixed(index: int, bit: int) -> ir.Value:
        picks = [(lane & ~bit | index & bit) + (LANES if lane & bit else 0) for lane in range(LANES)]
        mask = ir.VectorType(cgutils.int32_t, LANES)(picks)
        return builder.shuffle_vector(rows[index & ~bit], rows[index | bit], mask)

    for bit in 1, 2, 4:
        rows = [mixed(index, bit) for index in range(LANES)]
    return rows


def _rows_at(builder: ir.IRBuilder, signature: Any, arguments: Any) -> list[ir.Value]:
    def row(lane: int) -> ir.Value:
        slot = item_at(builder, signature.args[1], arguments[1], WORD(lane))
        place = builder.load(builder.bitcast(slot, WORD.as_pointer()))
        return builder.bitcast(item_at(builder, signature.args[0], arguments[0], place), ROW.as_pointer())

    return [row(lane) for lane in range(LANES)]


@operation(gather, TableType, lambda numbers, places: SIX(numbers, places))
def _gather(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    rows = [builder.load(row, align=8) for row in _rows_at(builder, signature, arguments)]
    six = [cgutils.make_anonymous_struct(builder, [column]) for column in _transposed(builder, rows)[:6]]
    return context.make_tuple(builder, SIX, six)


@operation(scatter, TableType, lambda numbers, places, _: types.void(numbers, places, SIX))
def _scatter(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    columns = [builder.extract_value(number, 0) for number in cgutils.unpack_tuple(builder, arguments[2])]
    rows = _transposed(builder, [*columns, ROW(None), ROW(None)])
    for row, place in zip(rows, _rows_at(builder, signature, arguments), strict=True):
        builder.store(row, place, align=8)
    return context.get_dummy_value()


@operation(expect, RecordType, lambda record: types.void(record))
def _expect(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    word, words = cgutils.int32_t, stride(signature.args[0].cls, signature.args[0].scalar)
    kind = ir.FunctionType(ir.VoidType(), [arguments[0].type, word, word, word])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for at in range(0, words, LANES):
        # To be read, kept in every cache, and data.
        builder.call(fetch, [builder.gep(arguments[0], [WORD(at)]), word(0), word(3), word(1)])
    return context.get_dummy_value()


def _counter(builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    return builder.bitcast(item_at(builder, signature.args[0], *arguments[:2]), WORD.as_pointer())


@operation(peek, TableType, lambda counters, _: types.int64(counters, types.int64))
def _peek(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    if platform.machine() in ("x86_64", "AMD64"):
        # It leaves the core to the other thread on it.
        pause = ir.FunctionType(ir.VoidType(), [])
        builder.call(cgutils.get_or_insert_function(builder.module, pause, "llvm.x86.sse2.pause"), [])
    return builder.load_atomic(_counter(builder, signature, arguments), "acquire", 8, typ=WORD)


def _read_and_write(function: Any, instruction: str) -> None:
    @operation(function, TableType, lambda counters, _, __: types.int64(counters, types.int64, types.int64))
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return builder.atomic_rmw(
            instruction, _counter(builder, signature, arguments), arguments[2], "acq_rel"
        )


_read_and_write(exchange, "xchg")
_read_and_write(count_up, "add")

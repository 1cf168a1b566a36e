"""Lanes, fetching ahead and shared counters, as machine instructions."""

from __future__ import annotations

import ctypes
import functools
import math
import platform
import sys
from collections.abc import Iterable
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types

from ..language.atomics import count_up, exchange, give_way, peek
from ..language.lanes import gather, highest, lane_of, load_lanes, scatter
from ..language.records import expect, layout, stride
from ..language.scalar_kinds import FLOAT, LANES, LINE, WIDE
from ..language.values import Scalar, leaf_count
from .record_types import WORD, RecordType, TableType, item_at, operation
from .tracing import DOUBLE, FLAGS, SINGLE, spread_to
from .value_types import ValueType

ROW, SINGLE_ROW = ir.VectorType(DOUBLE, LINE), ir.VectorType(SINGLE, LINE)
SIX = types.UniTuple(ValueType(Scalar, WIDE), 6)

_YIELD = "rbsim_yield"
if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
binding.add_symbol(_YIELD, ctypes.cast(_system_yield, ctypes.c_void_p).value)


@operation(
    lane_of, RecordType, lambda record, _: RecordType(record.cls, FLOAT, is_lane=True)(record, types.int64)
)
def _lane_of(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    lanes = builder.bitcast(arguments[0], SINGLE.as_pointer())
    return builder.bitcast(builder.gep(lanes, [arguments[1]], inbounds=True), arguments[0].type)


def _shuffled(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, picks: Iterable[int]) -> ir.Value:
    picks = list(picks)
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(picks))(picks))


def _transposed(builder: ir.IRBuilder, rows: list[ir.Value]) -> list[ir.Value]:
    """Of two squares side by side, in three rounds of shuffles. Each is one instruction, or one for either square."""

    def mixed(first: int, second: int, picks: list[int], shift: int) -> ir.Value:
        both = [pick + shift + square for square in (0, LINE) for pick in picks]
        return _shuffled(builder, rows[first], rows[second], both)

    rows = [mixed(at, at + 1, [0, 16, 1, 17, 4, 20, 5, 21], shift) for at in (0, 2, 4, 6) for shift in (0, 2)]
    rows = [mixed(at, at + 2, [0, 1, 16, 17, 4, 5, 20, 21], shift) for at in (0, 1, 4, 5) for shift in (0, 2)]
    return [mixed(at, at + 4, [0, 1, 2, 3, 16, 17, 18, 19], shift) for shift in (0, 4) for at in range(4)]


def _rows_at(builder: ir.IRBuilder, kinds: Any, tables: Any, word: int = 0) -> list[ir.Value]:
    """Pointers to a line's worth of words, so far into the item of one table at each place that another lists."""

    def row(lane: int) -> ir.Value:
        place = builder.load(
            builder.bitcast(item_at(builder, kinds[1], tables[1], WORD(lane)), WORD.as_pointer())
        )
        return builder.bitcast(
            builder.gep(item_at(builder, kinds[0], tables[0], place), [WORD(word)]), ROW.as_pointer()
        )

    return [row(lane) for lane in range(LANES)]


def _columns_of(builder: ir.IRBuilder, pointers: list[ir.Value]) -> list[ir.Value]:
    rows = [builder.fptrunc(builder.load(row, align=8), SINGLE_ROW) for row in pointers]
    return _transposed(
        builder, [_shuffled(builder, rows[at], rows[LINE + at], range(LANES)) for at in range(LINE)]
    )


@operation(load_lanes, RecordType, lambda record, table, rows: types.void(record, table, rows))
def _load_lanes(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    own, given = layout(signature.args[0].cls, FLOAT), layout(signature.args[1].item.cls, FLOAT)
    assert list(own) == list(given)[: len(own)]
    count = sum(leaf_count(field.hint) for field in own.values())
    for word in range(0, count, LINE):
        columns = _columns_of(builder, _rows_at(builder, signature.args[1:], arguments[1:], word))
        for leaf, column in zip(range(word, count), columns, strict=False):
            place = builder.gep(arguments[0], [WORD(leaf * WIDE.words)])
            builder.store(column, builder.bitcast(place, column.type.as_pointer()), align=8)
    return context.get_dummy_value()


@operation(gather, TableType, lambda numbers, places: SIX(numbers, places))
def _gather(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    columns = _columns_of(builder, _rows_at(builder, signature.args, arguments))
    return context.make_tuple(
        builder, SIX, [cgutils.make_anonymous_struct(builder, [column]) for column in columns[:6]]
    )


@operation(scatter, TableType, lambda numbers, places, _: types.void(numbers, places, SIX))
def _scatter(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    columns = [builder.extract_value(number, 0) for number in cgutils.unpack_tuple(builder, arguments[2])]
    both = _transposed(builder, [*columns, *[columns[0].type(None)] * 2])
    rows = [_shuffled(builder, row, row, range(start, start + LINE)) for start in (0, LINE) for row in both]
    for row, place in zip(rows, _rows_at(builder, signature.args, arguments), strict=True):
        builder.store(builder.fadd(builder.load(place, align=8), builder.fpext(row, ROW)), place, align=8)
    return context.get_dummy_value()


@operation(highest, TableType, lambda points, _, __, ___: types.int64(points, *[types.float64] * 3))
def _highest(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    indices, triples = ir.VectorType(WORD, LINE), ir.VectorType(DOUBLE, 3 * LINE)
    length, toward = (
        builder.extract_value(arguments[0], 1),
        [spread_to(builder, x, ROW) for x in arguments[1:]],
    )
    offsets = ir.VectorType(cgutils.int32_t, 3 * LINE)(list(range(3 * LINE)))
    mask = ir.VectorType(ir.IntType(1), 3 * LINE)
    kind = ir.FunctionType(triples, [triples.as_pointer(), cgutils.int32_t, mask, triples])
    load = cgutils.get_or_insert_function(builder.module, kind, f"llvm.masked.load.v{3 * LINE}f64.p0")
    best, top = (
        cgutils.alloca_once_value(builder, start) for start in (indices(None), ROW([-math.inf] * LINE))
    )
    with cgutils.for_range_slice(builder, WORD(0), length, WORD(3 * LINE)) as (at, _):
        left = spread_to(builder, builder.trunc(builder.sub(length, at), cgutils.int32_t), offsets.type)
        source = builder.bitcast(item_at(builder, signature.args[0], arguments[0], at), triples.as_pointer())
        # What lies past the end is never the highest.
        unread = triples([math.nan] * 3 * LINE)
        numbers = builder.call(
            load, [source, cgutils.int32_t(8), builder.icmp_signed("<", offsets, left), unread]
        )
        terms = [
            builder.fmul(
                _shuffled(builder, numbers, numbers, range(axis, 3 * LINE, 3)), toward[axis], flags=FLAGS
            )
            for axis in range(3)
        ]
        heights = functools.reduce(functools.partial(builder.fadd, flags=FLAGS), terms)
        own = builder.add(indices(list(range(0, 3 * LINE, 3))), spread_to(builder, at, indices))
        is_higher = builder.fcmp_ordered(">", heights, builder.load(top))
        builder.store(builder.select(is_higher, heights, builder.load(top)), top)
        builder.store(builder.select(is_higher, own, builder.load(best)), best)
    best, top = builder.load(best), builder.load(top)
    for bit in 4, 2, 1:
        other_best, other_top = (
            _shuffled(builder, x, x, (lane ^ bit for lane in range(LINE))) for x in (best, top)
        )
        is_higher = builder.fcmp_ordered(">", other_top, top)
        best, top = builder.select(is_higher, other_best, best), builder.select(is_higher, other_top, top)
    return builder.udiv(builder.extract_element(best, cgutils.int32_t(0)), WORD(3))


@operation(expect, RecordType, lambda record: types.void(record))
def _expect(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    word, words = cgutils.int32_t, stride(signature.args[0].cls, signature.args[0].scalar)
    kind = ir.FunctionType(ir.VoidType(), [arguments[0].type, word, word, word])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for at in range(0, words, LINE):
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


@operation(give_way, TableType, lambda counters: types.void(counters))
def _give_way(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    builder.call(
        cgutils.get_or_insert_function(builder.module, ir.FunctionType(cgutils.int32_t, []), _YIELD), []
    )
    return context.get_dummy_value()


def _read_and_write(function: Any, instruction: str) -> None:
    @operation(function, TableType, lambda counters, _, __: types.int64(counters, types.int64, types.int64))
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return builder.atomic_rmw(
            instruction, _counter(builder, signature, arguments), arguments[2], "acq_rel"
        )


_read_and_write(exchange, "xchg")
_read_and_write(count_up, "add")

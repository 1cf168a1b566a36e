"""Stand-ins for run-time numbers, whose arithmetic writes LLVM instructions.

Running a formula on them expands it in place. Python floats stay constants, so literal zeros and ones drop out.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

DOUBLE, SINGLE = ir.DoubleType(), ir.FloatType()
# Fusing a multiply with an add is the only liberty taken; the others would break checks for NaN.
FLAGS = ("contract",)


def spread_to(builder: ir.IRBuilder, item: ir.Value, lanes: ir.Type) -> ir.Value:
    """The item in every lane, if `lanes` is a vector's type and the item is not a vector yet."""
    if isinstance(item.type, ir.VectorType) or not isinstance(lanes, ir.VectorType):
        return item
    if item.type == DOUBLE and lanes.element == SINGLE:
        item = builder.fptrunc(item, SINGLE)
    first = builder.insert_element(ir.VectorType(item.type, lanes.count)(None), item, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, lanes.count)(None))


def _alike(builder: ir.IRBuilder, *items: ir.Value) -> list[ir.Value]:
    vectors = [item.type for item in items if isinstance(item.type, ir.VectorType)]
    widest = next((kind for kind in vectors if kind.element == SINGLE), vectors[0] if vectors else DOUBLE)
    return [spread_to(builder, item, widest) for item in items]


def _lanes_of(builder: ir.IRBuilder, item: ir.Value) -> list[ir.Value]:
    if not isinstance(item.type, ir.VectorType):
        return [item]
    if item.type.element == SINGLE:
        item = builder.fpext(item, ir.VectorType(DOUBLE, item.type.count))
    return [builder.extract_element(item, cgutils.int32_t(lane)) for lane in range(item.type.count)]


class Condition:
    def __init__(self, builder: ir.IRBuilder, bit: ir.Value) -> None:
        self.builder, self.bit = builder, bit

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot branch: use where(), & and |")

    def __and__(self, other: Condition) -> Condition:
        return Condition(self.builder, self.builder.and_(*_alike(self.builder, self.bit, other.bit)))

    def __or__(self, other: Condition) -> Condition:
        return Condition(self.builder, self.builder.or_(*_alike(self.builder, self.bit, other.bit)))

    def select(self, if_true: Any, if_false: Any) -> Number:
        builder = self.builder
        a, b = Number.of(builder, if_true), Number.of(builder, if_false)
        number = builder.select(*_alike(builder, self.bit, a.number, b.number))
        known = a.tangent or b.tangent
        if known is None:
            return Number(builder, number)
        zero = known.type(None)
        return Number(builder, number, builder.select(self.bit, a.tangent or zero, b.tangent or zero))

    def skipping(self, compute: Callable[[], Sequence[Number]], usual: Sequence[Any]) -> list[Number]:
        """What `compute` gives if any lane is true, and else the usual numbers."""
        builder, before = self.builder, self.builder.block
        with builder.if_then(functools.reduce(builder.or_, _lanes_of(builder, self.bit)), likely=False):
            computed, inside = compute(), builder.block

        def joined(rare: ir.Value, common: ir.Value | None) -> ir.Value:
            with builder.goto_block(before):
                common = spread_to(builder, common or rare.type(None), rare.type)
            either = builder.phi(rare.type)
            either.add_incoming(rare, inside)
            either.add_incoming(common, before)
            return either

        return [
            Number(builder, joined(a.number, b.number), a.tangent and joined(a.tangent, b.tangent))
            for a, b in zip(computed, (Number.of(builder, item) for item in usual), strict=True)
        ]


def _comparison(sign: str) -> Callable[[Number, Any], Condition]:
    def compare(self: Number, other: Any) -> Condition:
        theirs = Number.of(self.builder, other).number
        return Condition(
            self.builder, self.builder.fcmp_ordered(sign, *_alike(self.builder, self.number, theirs))
        )

    return compare


class Number:
    """A double with the vector of its derivatives, if it has any; or a pack. Comparisons ignore derivatives."""

    def __init__(self, builder: ir.IRBuilder, number: ir.Value, tangent: ir.Value | None = None) -> None:
        self.builder, self.number, self.tangent = builder, number, tangent

    @classmethod
    def of(cls, builder: ir.IRBuilder, item: Any) -> Number:
        return item if isinstance(item, Number) else cls(builder, DOUBLE(float(item)))

    @property
    def real(self) -> Number:
        return Number(self.builder, self.number)

    def first_lane(self) -> Number:
        return Number(self.builder, _lanes_of(self.builder, self.number)[0])

    def lane_sum(self) -> Number:
        return Number(self.builder, functools.reduce(self.builder.fadd, _lanes_of(self.builder, self.number)))

    def _chain(self, number: ir.Value, *terms: tuple[Number, Callable[[], Any]]) -> Number:
        """The chain rule: each term is an input, and the slope of the result in it."""
        builder, total = self.builder, None
        for source, slope in terms:
            if source.tangent is not None:
                spread = spread_to(builder, Number.of(builder, slope()).number, source.tangent.type)
                term = builder.fmul(source.tangent, spread, flags=FLAGS)
                total = term if total is None else builder.fadd(total, term, flags=FLAGS)
        return Number(builder, number, total)

    def _call(self, name: str, *arguments: ir.Value) -> ir.Value:
        kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)

    def _intrinsic(self, name: str) -> ir.Value:
        kind = self.number.type
        suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else "f64"
        return self._call(f"llvm.{name}.{suffix}", self.number)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, Number | int | float):
            return NotImplemented
        if not isinstance(other, Number) and other == 0:
            return self
        other = Number.of(self.builder, other)
        total = self.builder.fadd(*_alike(self.builder, self.number, other.number), flags=FLAGS)
        return self._chain(total, (self, lambda: 1), (other, lambda: 1))

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Number | int | float):
            return NotImplemented
        if not isinstance(other, Number) and other in (0, 1):
            return self if other else 0.0
        other = Number.of(self.builder, other)
        product = self.builder.fmul(*_alike(self.builder, self.number, other.number), flags=FLAGS)
        return self._chain(product, (self, lambda: other), (other, lambda: self))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Number:
        return self._chain(self.builder.fneg(self.number, flags=FLAGS), (self, lambda: -1))

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Number:
        other = Number.of(self.builder, other)
        ratio = Number(self.builder, self.builder.fdiv(*_alike(self.builder, self.number, other.number)))
        return self._chain(ratio.number, (self, lambda: 1 / other.real), (other, lambda: -ratio / other.real))

    def __rtruediv__(self, other: Any) -> Number:
        return Number.of(self.builder, other) / self

    def __abs__(self) -> Number:
        return self._chain(self._intrinsic("fabs"), (self, lambda: (self < 0).select(-1, 1)))

    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")
    __ne__ = _comparison("!=")  # type: ignore[assignment]

    def sqrt(self) -> Number:
        root = Number(self.builder, self._intrinsic("sqrt"))
        # At zero the slope is taken as zero, so that the length of a resting velocity does not poison a run.
        return self._chain(root.number, (self, lambda: (root > 0).select(0.5 / root, 0)))

    def floor(self) -> Number:
        return Number(self.builder, self._intrinsic("floor"))

    def atan2(self, sine: Any, cosine: Any) -> Number:
        y, x = Number.of(self.builder, sine), Number.of(self.builder, cosine)
        square = x.real * x.real + y.real * y.real
        builder, both = self.builder, _alike(self.builder, y.number, x.number)
        angles = [
            self._call("atan2", *lane)
            for lane in zip(*(_lanes_of(builder, item) for item in both), strict=True)
        ]
        angle = spread_to(builder, angles[0], both[0].type)
        for lane in range(1, len(angles)):
            angle = builder.insert_element(angle, angles[lane], cgutils.int32_t(lane))
        return self._chain(angle, (y, lambda: x.real / square), (x, lambda: -y.real / square))

    def slope_size(self) -> Any:
        if self.tangent is None:
            return 0.0
        squares = _lanes_of(self.builder, self.builder.fmul(self.tangent, self.tangent))
        return Number(self.builder, functools.reduce(self.builder.fadd, squares)).sqrt()

    def magnitude(self) -> Number:
        builder = self.builder
        largest, *others = _lanes_of(builder, abs(self.real).number)
        for other in others:
            stays = builder.or_(
                builder.fcmp_ordered(">=", largest, other), builder.fcmp_unordered("uno", largest, largest)
            )
            largest = builder.select(stays, largest, other)
        return Number(builder, largest)

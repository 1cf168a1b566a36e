"""Scalars, values and formulas, as Numba sees them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_constant
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import (
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
)

from ..language.scalar_kinds import FLOAT, ScalarKind
from ..language.values import VALUE_CLASSES, Scalar, from_leaves, leaf_count, leaves, members
from .tracing import DOUBLE, SINGLE, Condition, Number, spread_to


class ValueType(types.Type):  # type: ignore[misc]
    """A value class, or a lone Scalar with derivatives, made of one kind of scalar."""

    def __init__(self, cls: Any, scalar: ScalarKind) -> None:
        self.cls, self.scalar = cls, scalar
        super().__init__(f"{cls.__name__ if cls in VALUE_CLASSES else 'Scalar'}_{scalar.name}")

    def can_convert_from(self, context: Any, other: types.Type) -> Any:
        plain = value_type(self.cls, FLOAT)
        widens = other == plain or (plain == types.float64 and isinstance(other, types.Integer))
        return Conversion.safe if widens else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if self.can_convert_from(context, other) else None


def value_type(cls: Any, scalar: ScalarKind) -> types.Type:
    return types.float64 if cls not in VALUE_CLASSES and scalar == FLOAT else ValueType(cls, scalar)


@register_model(ValueType)
class ValueModel(models.PrimitiveModel):  # type: ignore[misc]
    """One flat structure: each leaf's double, followed by its derivatives if it has any."""

    def __init__(self, manager: Any, kind: ValueType) -> None:
        super().__init__(manager, kind, _structure(kind))


class MaskType(types.Type):  # type: ignore[misc]
    """What comparing packs gives. It chooses lane by lane in `where`, but a branch follows the first lane."""

    def __init__(self, scalar: ScalarKind) -> None:
        self.scalar = scalar
        super().__init__(f"Mask_{scalar.name}")


@register_model(MaskType)
class MaskModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: MaskType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(1), kind.scalar.width))


def leaf_parts(scalar: ScalarKind) -> list[ir.Type]:
    if scalar.width > 1:
        return [ir.VectorType(SINGLE if scalar.is_single else DOUBLE, scalar.width)]
    return [DOUBLE, ir.VectorType(DOUBLE, scalar.tangents)] if scalar.tangents else [DOUBLE]


def _structure(kind: ValueType) -> ir.Type:
    return ir.LiteralStructType(leaf_parts(kind.scalar) * leaf_count(kind.cls))


def _symbols(context: Any, builder: ir.IRBuilder, kind: types.Type, item: ir.Value) -> Any:
    """What a formula gets for one argument."""
    if isinstance(kind, types.Boolean | MaskType):
        return Condition(builder, item)
    if not isinstance(kind, ValueType):
        return Number(builder, context.cast(builder, item, kind, types.float64))
    parts, width = cgutils.unpack_tuple(builder, item), len(leaf_parts(kind.scalar))
    return from_leaves(
        kind.cls, (Number(builder, *parts[at : at + width]) for at in range(0, len(parts), width))
    )


def _type_of(result: Any, scalar: ScalarKind) -> types.Type:
    if isinstance(result, tuple):
        return types.Tuple([_type_of(item, scalar) for item in result])
    if isinstance(result, Condition):
        return MaskType(scalar) if isinstance(result.bit.type, ir.VectorType) else types.boolean
    varies = any(
        isinstance(leaf, Number) and (leaf.tangent is not None or leaf.number.type != DOUBLE)
        for leaf in leaves(result)
    )
    return value_type(type(result) if type(result) in VALUE_CLASSES else Scalar, scalar if varies else FLOAT)


def _packed(context: Any, builder: ir.IRBuilder, kind: types.Type, result: Any) -> ir.Value:
    if isinstance(kind, types.BaseTuple):
        items = [_packed(context, builder, *pair) for pair in zip(kind, result, strict=True)]
        return context.make_tuple(builder, kind, items)
    if isinstance(result, Condition):
        return result.bit
    if not isinstance(kind, ValueType):
        return Number.of(builder, result).number
    parts = []
    for leaf in leaves(result):
        number = Number.of(builder, leaf)
        parts.append(spread_to(builder, number.number, leaf_parts(kind.scalar)[0]))
        parts.extend(number.tangent or lanes(None) for lanes in leaf_parts(kind.scalar)[1:])
    return cgutils.make_anonymous_struct(builder, parts)


@functools.cache
def _result_type(function: Callable[..., Any], arguments: Sequence[types.Type]) -> types.Type:
    """The type that a formula returns, found by tracing it into a function that is thrown away."""
    builder = ir.IRBuilder(
        ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "probe").append_basic_block()
    )
    scalar, symbols = FLOAT, []
    for kind in arguments:
        if isinstance(kind, ValueType):
            scalar = scalar if kind.scalar == FLOAT else kind.scalar
            symbols.append(_symbols(None, builder, kind, _structure(kind)(ir.Undefined)))
        elif isinstance(kind, MaskType):
            scalar = kind.scalar
            symbols.append(Condition(builder, ir.VectorType(ir.IntType(1), scalar.width)(ir.Undefined)))
        elif isinstance(kind, types.Boolean):
            symbols.append(Condition(builder, cgutils.true_bit))
        else:
            symbols.append(Number(builder, DOUBLE(1)))
    return _type_of(function(*symbols), scalar)


def register_formula(function: Any, only_for_values: bool = False) -> None:
    """Let kernels call a formula, or use an operator on values."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Sequence[types.Type], keywords: Any) -> Any:
            arguments = tuple(map(types.unliteral, arguments))
            if keywords or not all(
                isinstance(kind, ValueType | MaskType | types.Number | types.Boolean) for kind in arguments
            ):
                return None
            if only_for_values and not any(isinstance(kind, ValueType) for kind in arguments):
                return None
            return _result_type(function, arguments)(*arguments)

    def expand(
        context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]
    ) -> ir.Value:
        symbols = [_symbols(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)]
        return _packed(context, builder, signature.return_type, function(*symbols))

    infer_global(function, types.Function(Template))
    if only_for_values:
        pairs = (ValueType, ValueType), (ValueType, types.Number), (types.Number, ValueType)
        for pattern in ((ValueType,), *pairs):
            lower_builtin(function, *pattern)(expand)
    else:
        lower_builtin(function, types.VarArg(types.Any))(expand)
    if function in VALUE_CLASSES:
        typeof_impl.register(function)(lambda constant, _: ValueType(function, FLOAT))


for _name in (
    "add",
    "sub",
    "mul",
    "truediv",
    "iadd",
    "isub",
    "imul",
    "neg",
    "lt",
    "le",
    "gt",
    "ge",
    "ne",
    "itruediv",
):
    register_formula(getattr(operator, _name), only_for_values=True)
register_formula(abs, only_for_values=True)


@infer_getattr
class ValueMembers(AttributeTemplate):  # type: ignore[misc]
    key = ValueType

    def generic_resolve(self, kind: ValueType, name: str) -> types.Type | None:
        hint = members(kind.cls).get(name) if kind.cls in VALUE_CLASSES else None
        return None if hint is None else value_type(hint, kind.scalar)


@lower_getattr_generic(ValueType)
def _member(context: Any, builder: ir.IRBuilder, kind: ValueType, item: ir.Value, name: str) -> ir.Value:
    member = getattr(_symbols(context, builder, kind, item), name)
    return _packed(context, builder, value_type(members(kind.cls)[name], kind.scalar), member)


@lower_cast(ValueType, ValueType)
@lower_cast(types.Number, ValueType)
def _widen(
    context: Any, builder: ir.IRBuilder, source: types.Type, target: ValueType, item: ir.Value
) -> ir.Value:
    return _packed(context, builder, target, _symbols(context, builder, source, item))


@infer_global(bool)
class MaskTruth(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Sequence[types.Type], keywords: Any) -> Any:
        return types.boolean(*arguments) if isinstance(arguments[0], MaskType) else None


@lower_builtin(bool, MaskType)
def _first_lane(
    context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]
) -> ir.Value:
    return builder.extract_element(arguments[0], cgutils.int32_t(0))


@lower_constant(ValueType)
def _constant(context: Any, builder: ir.IRBuilder, kind: ValueType, constant: Any) -> ir.Value:
    return _packed(context, builder, kind, constant)

"""Scalars, and small immutable groups of them."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypeAlias, TypeVar, dataclass_transform, get_type_hints

import numpy as np

from .functions import FORMULAS, formula

# A float, a dual number or a pack of floats, as the run chooses. A plain `float` never carries a derivative.
Scalar: TypeAlias = Annotated[float, "generic"]

Item = TypeVar("Item")


VALUE_CLASSES: set[type] = set()


@dataclass_transform(frozen_default=True)
def value(cls: type[Item]) -> type[Item]:
    """Make a class of scalars and other values usable in kernels. Its operators are formulas."""
    cls = dataclasses.dataclass(frozen=True)(cls)
    VALUE_CLASSES.add(cls)
    FORMULAS.append(cls)
    return cls


@functools.cache
def members(cls: type) -> dict[str, Any]:
    return get_type_hints(cls, include_extras=True)


@functools.cache
def leaf_count(cls: Any) -> int:
    return sum(map(leaf_count, members(cls).values())) if cls in VALUE_CLASSES else 1


def _leaf_paths(cls: type) -> Iterator[str]:
    for name, member in members(cls).items():
        yield from (f"{name}.{path}" for path in _leaf_paths(member)) if member in VALUE_CLASSES else [name]


@functools.cache
def _leaf_reader(cls: type) -> Callable[[Any], Any]:
    return operator.attrgetter(*_leaf_paths(cls)) if cls in VALUE_CLASSES else lambda item: (item,)


def leaves(item: Any) -> tuple[Any, ...]:
    """The scalars of a value, depth first."""
    cls: type = type(item)
    return _leaf_reader(cls)(item)


def from_leaves(cls: Any, scalars: Iterator[Any]) -> Any:
    if cls not in VALUE_CLASSES:
        return next(scalars)
    return cls(*[from_leaves(member, scalars) for member in members(cls).values()])


def _traced(*items: Any) -> Any:
    """The first item that stands for a run-time number, if a formula is being traced."""
    return next((item for item in items if hasattr(item, "builder")), None)


@formula
def real(x: Scalar) -> float:
    """The number without its derivatives. Of a pack it is the first."""
    return symbol.first_lane() if (symbol := _traced(x)) else x


@formula
def slope_size(x: Scalar) -> float:
    """The length of its derivatives, which is zero for all but a dual number."""
    return symbol.slope_size() if (symbol := _traced(x)) else 0.0


@formula
def magnitude(x: Scalar) -> float:
    """Its size as a plain number. Of a pack it is the largest, or NaN if one is."""
    return symbol.magnitude() if (symbol := _traced(x)) else abs(x)


@formula
def lane_sum(x: Scalar) -> float:
    """The sum of a pack's numbers."""
    return symbol.lane_sum() if (symbol := _traced(x)) else x


@formula
def sqrt(x: Scalar) -> Scalar:
    if symbol := _traced(x):
        return symbol.sqrt()
    # NumPy's floats divide by zero as compiled code does.
    return np.float64(math.sqrt(x) if x >= 0 else math.nan)


@formula
def floor(x: Scalar) -> float:
    if symbol := _traced(x):
        return symbol.floor()
    return float(math.floor(x)) if math.isfinite(x) else x


@formula
def atan2(y: Scalar, x: Scalar) -> Scalar:
    if symbol := _traced(y, x):
        return symbol.atan2(y, x)
    return math.atan2(y, x)


@formula
def where(condition: bool, if_true: Item, if_false: Item) -> Item:
    """Choose without a branch. Both sides are computed, and a NaN in the unchosen one does no harm."""
    symbol = _traced(condition)
    if symbol is None:
        return if_true if condition else if_false
    return from_leaves(type(if_true), map(symbol.select, leaves(if_true), leaves(if_false)))


def seldom(condition: bool, if_true: Callable[[], Item], if_false: Item) -> Item:
    """In a formula: a `where` whose first side is costly and rarely chosen, and is only computed then."""
    symbol = _traced(condition)
    if symbol is None:
        return if_true() if condition else if_false
    chosen = symbol.skipping(lambda: leaves(where(condition, if_true(), if_false)), leaves(if_false))
    return from_leaves(type(if_false), iter(chosen))


@formula
def smaller(a: Scalar, b: Scalar) -> Scalar:
    return where(b < a, b, a)


@formula
def larger(a: Scalar, b: Scalar) -> Scalar:
    return where(b > a, b, a)


@formula
def clamp(x: Scalar, least: Scalar, most: Scalar) -> Scalar:
    return smaller(larger(x, least), most)

"""Turn what a user typed into plain checked values, or say what is wrong with it."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import ModelError

Array: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = Sequence[float] | NDArray[Any]
Checked = TypeVar("Checked")

ORIGIN = (0.0, 0.0, 0.0)
Z_AXIS = (0.0, 0.0, 1.0)
IDENTITY = (1.0, 0.0, 0.0, 0.0)
# Products of a few such numbers must not overflow.
LARGEST_NUMBER = 1e30


def store(frozen: object, **fields: object) -> None:
    """Replace the fields of a frozen dataclass by their checked forms."""
    for name, checked in fields.items():
        object.__setattr__(frozen, name, checked)


def apply(frozen: object, **field_checks: Callable[[str, Any], object]) -> None:
    """Check fields of a frozen dataclass, each under its own name."""
    store(frozen, **{name: check(name, getattr(frozen, name)) for name, check in field_checks.items()})


def number(what: str, given: object) -> float:
    if (
        isinstance(given, bool)
        or not isinstance(given, numbers.Real)
        or not -LARGEST_NUMBER <= cast(float, given) <= LARGEST_NUMBER
    ):
        raise ModelError(f"{what} must be a finite number below {LARGEST_NUMBER:g} in size, not {given!r}.")
    return float(given)


def positive(what: str, given: object) -> float:
    checked = number(what, given)
    if checked <= 0:
        raise ModelError(f"{what} must be above zero, not {checked:g}.")
    return checked


def non_negative(what: str, given: object) -> float:
    checked = number(what, given)
    if checked < 0:
        raise ModelError(f"{what} must be zero or more, not {checked:g}.")
    return checked


def bound(what: str, given: object) -> float:
    """A number that may be infinite, for a limit that is left open."""
    return given if isinstance(given, float) and math.isinf(given) else number(what, given)


def positive_bound(what: str, given: object) -> float:
    return math.inf if isinstance(given, float) and given == math.inf else positive(what, given)


def optional(check: Callable[[str, Any], Checked]) -> Callable[[str, Any], Checked | None]:
    return lambda what, given: None if given is None else check(what, given)


def count(what: str, given: object, most: int, least: int = 1) -> int:
    if isinstance(given, bool) or not isinstance(given, numbers.Integral) or not least <= int(given) <= most:
        raise ModelError(f"{what} must be a whole number from {least} to {most}, not {given!r}.")
    return int(given)


def flag(what: str, given: object) -> bool:
    if not isinstance(given, bool | np.bool_):
        raise ModelError(f"{what} must be True or False, not {given!r}.")
    return bool(given)


def choice(what: str, given: object, options: Iterable[str]) -> str:
    if not isinstance(given, str) or given not in options:
        raise ModelError(f"{what} must be one of {', '.join(map(repr, options))}, not {given!r}.")
    return given


def name(what: str, given: object) -> str:
    if not isinstance(given, str) or not given:
        raise ModelError(f"{what} must be a non-empty string, not {given!r}.")
    return given


def array(what: str, given: ArrayLike) -> Array:
    """A read-only copy, all finite."""
    try:
        raw = np.asarray(given)
    except ValueError:
        raise ModelError(f"{what} must be an array of numbers, with rows of one length.") from None
    if raw.dtype.kind not in "iuf":
        raise ModelError(f"{what} must hold numbers only, not {given!r:.80}.")
    checked = np.array(raw, dtype=np.float64, order="C")
    if not (np.abs(checked) <= LARGEST_NUMBER).all():
        raise ModelError(f"{what} must hold finite numbers below {LARGEST_NUMBER:g} in size.")
    checked.flags.writeable = False
    return checked


def vector(what: str, given: ArrayLike, length: int = 3) -> tuple[float, ...]:
    # Most have been checked before, and NumPy would take ten times as long.
    if (
        isinstance(given, tuple)
        and len(given) == length
        and all(type(part) is float and abs(part) <= LARGEST_NUMBER for part in given)
    ):
        return tuple(given)
    checked = array(what, given)
    if checked.shape != (length,):
        raise ModelError(f"{what} must be {length} numbers, not {given!r:.80}.")
    return tuple(checked.tolist())


def direction(what: str, given: ArrayLike, length: int = 3) -> tuple[float, ...]:
    """An axis or a quaternion, scaled to unit length."""
    checked = vector(what, given, length)
    size = math.hypot(*checked)
    if size < 1e-12:
        raise ModelError(f"{what} has no length. Give one that is not all zeros.")
    # Leaving unit vectors alone makes checking twice the same as checking once.
    return checked if abs(size - 1) < 5e-16 else tuple(part / size for part in checked)


def quaternion(what: str, given: ArrayLike) -> tuple[float, ...]:
    return direction(f"{what} (w, x, y, z)", given, 4)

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
_PLAIN_NUMBERS = frozenset((float, int, np.float64))
_LARGEST_INTEGER = 2.0**63


def store(frozen: object, **fields: object) -> None:
    """Replace the fields of a frozen dataclass by their checked forms."""
    vars(frozen).update(fields)


def apply(frozen: object, **field_checks: Callable[[str, Any], object]) -> None:
    """Check fields of a frozen dataclass, each under its own name."""
    store(frozen, **{name: check(name, getattr(frozen, name)) for name, check in field_checks.items()})


def number(what: str, given: object) -> float:
    # Asking whether something is a Real is slow.
    if type(given) is float and -LARGEST_NUMBER <= given <= LARGEST_NUMBER:
        return given
    if (type(given) is int or type(given) is np.float64) and -LARGEST_NUMBER <= given <= LARGEST_NUMBER:
        return float(given)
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
    if given is not True and given is not False and not isinstance(given, np.bool_):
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
    if not -LARGEST_NUMBER <= checked.min(initial=0.0) <= checked.max(initial=0.0) <= LARGEST_NUMBER:
        raise ModelError(f"{what} must hold finite numbers below {LARGEST_NUMBER:g} in size.")
    checked.flags.writeable = False
    return checked


def _plain_floats(parts: Any, length: int) -> tuple[float, ...] | None:
    """None unless it is a list of so many plain numbers of moderate size."""
    if (type(parts) is not tuple and type(parts) is not list) or len(parts) != length:
        return None
    for part in parts:
        if type(part) not in _PLAIN_NUMBERS or not -_LARGEST_INTEGER < part < _LARGEST_INTEGER:
            return None
    return tuple(map(float, parts))


def vector(what: str, given: ArrayLike, length: int = 3) -> tuple[float, ...]:
    if given is ORIGIN and length == 3:
        return ORIGIN
    # Nearly all are a few plain numbers, for which NumPy would take ten times as long.
    parts = given.tolist() if type(given) is np.ndarray and given.dtype.kind == "f" else given
    if floats := _plain_floats(parts, length):
        return floats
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
    return checked if abs(size - 1) < 5e-16 else tuple([part / size for part in checked])


def quaternion(what: str, given: ArrayLike) -> tuple[float, ...]:
    return IDENTITY if given is IDENTITY else direction(f"{what} (w, x, y, z)", given, 4)

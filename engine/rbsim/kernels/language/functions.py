"""The three kinds of compiled function."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
Routine: TypeAlias = Callable[[Any], None]

FORMULAS: list[Callable[..., Any]] = []
KERNELS: list[Callable[..., Any]] = []
INLINED: set[Callable[..., Any]] = set()
ROUTINES: list[Routine] = []


def formula(function: Function) -> Function:
    """Pure arithmetic on scalars and values, with `where` for `if`.

    It is traced straight into its caller, so it costs nothing to call and next to nothing to compile.
    """
    FORMULAS.append(function)
    return function


def kernel(function: Function) -> Function:
    """Loops and branches over records, compiled into each routine that calls it."""
    KERNELS.append(function)
    return function


def inlined(function: Function) -> Function:
    """A kernel in a hot loop, which is worth compiling again at each call of it."""
    INLINED.add(function)
    return kernel(function)


def routine(function: Function) -> Function:
    """A function of one record, compiled and cached alone, and called through a pointer.

    A scene thus compiles only the routines that it uses, and none of them twice.
    """
    ROUTINES.append(function)
    return function


class Callback:
    """Python that a record holds in a routine's place. It must not raise."""

    def __init__(self, function: Callable[[], None]) -> None:
        self._function = function
        self._entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: function())
        self.address = ctypes.cast(self._entry, ctypes.c_void_p).value or 0

    def __call__(self, record: Any) -> None:
        self._function()


def call(target: Routine, record: Any) -> None:
    """Run a routine that is held in a record or a table."""
    target(record)

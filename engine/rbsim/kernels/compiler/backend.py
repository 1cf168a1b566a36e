"""Compiling a routine with Numba, and loading the result."""

from __future__ import annotations

import inspect
import pickle
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from ..language.functions import FORMULAS, INLINED, KERNELS, Routine
from ..language.records import ScalarKind
from . import machine_operations  # noqa: F401 (it registers them)
from .record_types import RecordType
from .value_types import register_formula

# Nothing allocates, so there is no reference counting; dividing by zero gives a NaN that the stepper reports.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}

_registered: set[Any] = set()
# Machine code lives only as long as its owner.
_alive: list[Any] = []


def _register_new_functions() -> None:
    for function in FORMULAS:
        if function not in _registered:
            register_formula(function)
    for function in KERNELS:
        if function not in _registered:
            register_jitable(no_cfunc_wrapper=True, forceinline=function in INLINED, **OPTIONS)(function)
    _registered.update(FORMULAS, KERNELS)


def compile_routine(routine: Routine, scalar: ScalarKind) -> tuple[int, bytes]:
    """The address of the routine's machine code, and that code in a form that `load_routine` takes."""
    (parameter,) = inspect.signature(routine, eval_str=True).parameters.values()
    with global_compiler_lock:
        _register_new_functions()
        compiled = numba.cfunc(numba.void(RecordType(parameter.annotation, scalar)), **OPTIONS)(routine)
        _alive.append(compiled)
        return compiled.address, pickle.dumps(
            (compiled.native_name, compiled._library.serialize_using_object_code())
        )


def load_routine(code: bytes) -> int:
    name, serialized = pickle.loads(code)
    with global_compiler_lock:
        library = cpu_target.target_context.codegen().unserialize_library(serialized)
        _alive.append(library)
        return int(library.get_pointer_to_function(name))

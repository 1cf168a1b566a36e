"""From a routine to its machine code: from this process, from the cache, or by compiling it."""

from __future__ import annotations

import ctypes
import functools
import threading
import warnings
from collections.abc import Callable
from types import ModuleType

from ..language import FLOAT, Memory, Record, Routine, ScalarKind
from . import cache
from .requirements import importing_numba

# Calls through this prototype release the GIL.
_PROTOTYPE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_BRIEF_PROTOTYPE = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)
_addresses: dict[tuple[Routine, ScalarKind], int] = {}
_lock = threading.Lock()


def _name(routine: Routine, scalar: ScalarKind) -> str:
    return f"{routine.__module__.rpartition('.')[2]}-{routine.__name__}-{scalar.name}"


def is_ready(routine: Routine, scalar: ScalarKind = FLOAT) -> bool:
    return (routine, scalar) in _addresses or cache.read(_name(routine, scalar)) is not None


def locate(routine: Routine, scalar: ScalarKind = FLOAT) -> int:
    with _lock:
        if (routine, scalar) not in _addresses:
            _addresses[routine, scalar] = _load_or_compile(routine, scalar)
        return _addresses[routine, scalar]


@functools.cache
def _backend() -> ModuleType:
    with importing_numba():
        from . import backend
    cache.prune()
    return backend


def _load_or_compile(routine: Routine, scalar: ScalarKind) -> int:
    backend, name = _backend(), _name(routine, scalar)
    if (code := cache.read(name)) is not None:
        return backend.load_routine(code)
    address, code = backend.compile_routine(routine, scalar)
    try:
        cache.write(name, code)
    except OSError as error:
        warnings.warn(
            f"rbsim cannot keep compiled code in {cache.folder()} ({error.strerror}), so every start will compile "
            "again. Set RBSIM_CACHE_DIR to a folder that can be written.",
            cache.CacheWarning,
            stacklevel=1,
        )
    return address


def new_memory(scalar: ScalarKind = FLOAT) -> Memory:
    """Memory in which storing a routine compiles it."""
    return Memory(scalar, functools.partial(locate, scalar=scalar))


def bind(
    routine: Routine, record: Record, scalar: ScalarKind = FLOAT, brief: bool = False
) -> Callable[[], None]:
    """A call of the routine on one record, which the caller must keep alive. A brief one keeps the GIL."""
    return functools.partial(
        (_BRIEF_PROTOTYPE if brief else _PROTOTYPE)(locate(routine, scalar)), ctypes.c_void_p(record.address)
    )

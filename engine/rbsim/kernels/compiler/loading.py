"""From a stage to its machine code: from this process, from the cache, or by compiling it."""

from __future__ import annotations

import ctypes
import functools
import threading
import warnings
from collections.abc import Callable

from ..language import FLOAT, Memory, Record, ScalarKind, Stage
from . import cache

# Calls through this prototype release the GIL.
_PROTOTYPE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_BRIEF_PROTOTYPE = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)
_addresses: dict[tuple[Stage, ScalarKind], int] = {}
_lock = threading.Lock()


def _name(stage: Stage, scalar: ScalarKind) -> str:
    return f"{stage.__module__.rpartition('.')[2]}-{stage.__name__}-{scalar.name}"


def is_ready(stage: Stage, scalar: ScalarKind = FLOAT) -> bool:
    return (stage, scalar) in _addresses or cache.read(_name(stage, scalar)) is not None


def locate(stage: Stage, scalar: ScalarKind = FLOAT) -> int:
    with _lock:
        if (stage, scalar) not in _addresses:
            _addresses[stage, scalar] = _load_or_compile(stage, scalar)
        return _addresses[stage, scalar]


def _load_or_compile(stage: Stage, scalar: ScalarKind) -> int:
    from . import backend

    name = _name(stage, scalar)
    if (code := cache.read(name)) is not None:
        return backend.load_stage(code)
    address, code = backend.compile_stage(stage, scalar)
    try:
        cache.write(name, code)
    except OSError as error:
        warnings.warn(
            f"rbsim cannot keep compiled code in {cache.folder()} ({error.strerror}), so every start will compile "
            "again. Set RBSIM_CACHE_DIR to a folder that can be written.",
            RuntimeWarning,
            stacklevel=1,
        )
    return address


def new_memory(scalar: ScalarKind = FLOAT) -> Memory:
    """Memory in which storing a stage compiles it."""
    return Memory(scalar, functools.partial(locate, scalar=scalar))


def bind(stage: Stage, record: Record, scalar: ScalarKind = FLOAT, brief: bool = False) -> Callable[[], None]:
    """A call of the stage on one record, which the caller must keep alive. A brief one keeps the GIL."""
    return functools.partial(
        (_BRIEF_PROTOTYPE if brief else _PROTOTYPE)(locate(stage, scalar)), ctypes.c_void_p(record.address)
    )

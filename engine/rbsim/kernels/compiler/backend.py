"""Compiling a routine with Numba, and loading the result.

Numba would optimise each kernel and make machine code of it, and again in everything that calls it. Here a kernel is
only lowered, and the rest is done once for the whole routine.
"""

from __future__ import annotations

import functools
import inspect
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from numba.core import compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from ..language.functions import FORMULAS, INLINED, KERNELS, Routine
from ..language.scalar_kinds import ScalarKind
from . import machine_operations  # noqa: F401 (it registers them)
from .garbage import no_garbage_collection
from .record_types import RecordType
from .value_types import register_formula

_registered: set[Any] = set()
# Machine code lives only as long as its owner.
_alive: list[Any] = []


class _KernelCode(JITCodeLibrary):  # type: ignore[misc]
    def finalize(self) -> None:
        self._finalized = True


class _RoutineCode(JITCodeLibrary):  # type: ignore[misc]
    def finalize(self) -> None:
        module, needed = self._final_module, list(dict.fromkeys(self._linking_libraries))
        for library in needed:
            if isinstance(library, _KernelCode):
                needed += [
                    other for other in dict.fromkeys(library._linking_libraries) if other not in needed
                ]
        for library in sorted(needed, key=lambda library: not isinstance(library, _KernelCode)):
            is_kernel = isinstance(library, _KernelCode)
            module.link_in(
                library._final_module if is_kernel else library._get_module_for_linking(), preserve=True
            )
        for function in module.functions:
            if not (function.is_declaration or function.name.startswith("cfunc.")):
                function.linkage = "internal"
        passes, builder = self._codegen._module_pass_manager(slp_vectorize=True)
        passes.run(module, builder)
        self._finalize_final_module()


def _lower(function: Callable[..., Any], arguments: Sequence[types.Type], code: type) -> Any:
    flags = compiler.Flags()
    # Nothing allocates, so there is no reference counting; dividing by zero gives a NaN that the stepper reports.
    flags.nrt, flags.error_model, flags.fastmath = False, "numpy", FastMathOptions({"contract"})
    flags.no_compile = flags.no_cpython_wrapper = flags.no_rewrites = True
    flags.no_cfunc_wrapper, flags.forceinline = code is _KernelCode, function in INLINED
    library = code(cpu_target.target_context.codegen(), function.__name__)
    library.enable_object_caching()
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compiler.compile_extra(*contexts, function, arguments, None, flags, {}, library)


@functools.cache
def _lower_kernel(function: Callable[..., Any], arguments: Sequence[types.Type]) -> Any:
    return _lower(function, arguments, _KernelCode)


def _register_kernel(function: Callable[..., Any]) -> None:
    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Sequence[types.Type], keywords: Any) -> Any:
            return _lower_kernel(function, tuple(map(types.unliteral, arguments))).signature

    def emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lowered = _lower_kernel(function, signature.args)
        context.add_linking_libs([lowered.library])
        return context.call_internal(builder, lowered.fndesc, signature, arguments)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(emit_call)


def _register_new_functions() -> None:
    for functions, register in (FORMULAS, register_formula), (KERNELS, _register_kernel):
        for function in functions:
            if function not in _registered:
                register(function)
    _registered.update(FORMULAS, KERNELS)


def compile_routine(routine: Routine, scalar: ScalarKind) -> tuple[int, bytes]:
    """The address of the routine's machine code, and that code in a form that `load_routine` takes."""
    (parameter,) = inspect.signature(routine, eval_str=True).parameters.values()
    with global_compiler_lock, no_garbage_collection():
        _register_new_functions()
        compiled = _lower(routine, (RecordType(parameter.annotation, scalar),), _RoutineCode)
        library, name = compiled.library, compiled.fndesc.llvm_cfunc_wrapper_name
        _alive.append(library)
        return library.get_pointer_to_function(name), pickle.dumps(
            (name, library.serialize_using_object_code())
        )


def load_routine(code: bytes) -> int:
    name, serialized = pickle.loads(code)
    with global_compiler_lock:
        library = cpu_target.target_context.codegen().unserialize_library(serialized)
        _alive.append(library)
        return int(library.get_pointer_to_function(name))

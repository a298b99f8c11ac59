"""Spares Numba work that cannot change a result. Most of a compile is spent in Numba's Python, not in LLVM."""

import gc
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from numba import types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.runtime import rtsys
from numba.cpython.builtins import do_minmax
from numba.extending import lower_builtin

_NEEDED_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.RewriteDynamicRaises,
    typed_passes.NopythonTypeInference,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)

_loaded: list[Any] = []
"""What `load_quickly` has loaded. The machine code must outlive its entry point."""


class GeneratedCodeCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """A compiler with fewer passes, for code that has no comprehensions and whose variables each keep one type."""

    def define_pipelines(self) -> list[Any]:
        manager: Any = PassManager("generated")
        for step in _NEEDED_PASSES:
            manager.add_pass(step)
        manager.finalize()
        return [manager]


def _emit_int(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


def _emit_extreme(beats: Any, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return do_minmax(context, builder, signature.args, values, beats)


_IN_PLACE: dict[tuple[Any, int], tuple[Any, Callable[..., Any]]] = {
    (int, 1): (types.Integer | types.Float | types.Boolean, _emit_int),
    (min, 2): (types.Integer, partial(_emit_extreme, operator.lt)),
    (max, 2): (types.Integer, partial(_emit_extreme, operator.gt)),
}
"""By function and number of arguments: the types that are handled here, and what to emit for them.

Numba would compile a function for each type. For `min` and `max` of floats, its way gives faster code.
"""
for _, _emit in _IN_PLACE.values():
    lower_builtin(_emit, types.VarArg(types.Any))(lambda *given, emit=_emit: emit(*given))


def load_quickly(dispatcher: Any, signature: Any) -> Callable[..., Any] | None:
    """Returns a function's machine code from the disk cache, or None if it is not there.

    Numba would first import all that it needs for compiling, SciPy included, which takes longer than the rest.
    A few of those modules define symbols, as for hashing text, so this is only for the built-in plugins.
    """
    context = dispatcher.targetctx
    with global_compiler_lock:
        rtsys.initialize(context)
        result = dispatcher._cache._load_overload(signature, context)
    if result is None:
        return None
    _loaded.append(result)
    return result.entry_point  # type: ignore[no-any-return]


@contextmanager
def shortcuts() -> Iterator[None]:
    """While it is open, each built-in operation is typed once, and the garbage collector rests."""
    known: dict[Any, tuple[Any, Any]] = {}

    def call_type(function: Any, context: Any, given: Any, keywords: Any) -> Any:
        key, operation = (function, tuple(given)), function.typing_key
        if keywords or getattr(operation, "__module__", "") not in ("_operator", "builtins"):
            return usual(function, context, given, keywords)
        handled, emit = _IN_PLACE.get((operation, len(given)), ((), None))
        if emit and all(isinstance(kind, handled) for kind in given):
            kinds = [types.unliteral(kind) for kind in given]
            converts = operation is int and not isinstance(kinds[0], types.Integer)
            known[key] = (types.intp if converts else context.unify_types(*kinds))(*kinds), emit
        if key in known:
            signature, implementation = known[key]
            function._impl_keys[signature.args] = implementation
            return signature
        signature = usual(function, context, given, keywords)
        if function.get_impl_key(signature) is operation:  # an overload may differ with the compiler's flags
            known[key] = signature, operation
        return signature

    with global_compiler_lock:
        function_type: Any = types.Function
        usual, collecting = function_type.get_call_type, gc.isenabled()
        function_type.get_call_type = call_type
        gc.disable()
        try:
            yield
        finally:
            function_type.get_call_type = usual
            if collecting:
                gc.enable()

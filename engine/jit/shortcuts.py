"""Spares Numba work that cannot change a result. Most of a compile is spent in Numba's Python, not in LLVM."""

import gc
import operator
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib import import_module
from itertools import count
from typing import Any

from numba import types
from numba.core import base, codegen, compiler, postproc, transforms, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.runtime import rtsys
from numba.core.targetconfig import ConfigStack
from numba.cpython.builtins import do_minmax
from numba.extending import lower_builtin

from .pruning import PruneByShape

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

_compiles = count(1)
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


class BuiltInCodeCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """Numba's usual compiler, which first drops the branches that cannot be taken."""

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.add_pass_after(PruneByShape, untyped_passes.IRProcessing)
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


_usual_postprocess = postproc.PostProcessor.run


def _postprocess(processor: Any, emit_dels: bool = False, extend_lifetimes: bool = False) -> None:
    """Tidies a function after a pass. Only generators and reference counting need to know where its variables die."""
    function, flags = processor.func_ir, ConfigStack.top_or_none()
    if function.is_generator or flags is None or (emit_dels and flags.nrt):
        _usual_postprocess(processor, emit_dels, extend_lifetimes)
    else:
        function.blocks = transforms.canonicalize_cfg(function.blocks)
        function.variable_lifetime, function.generator_info = postproc.VariableLifetime(function.blocks), None


def _simplify_functions(library: Any, module: Any) -> None:
    """Simplifies each function, as Numba does, but builds no passes for those that are only declared."""
    module.data_layout = library._codegen._data_layout
    for function in module.functions:
        if not function.is_declaration:
            passes, builder = library._codegen._function_pass_manager()
            passes.run(function, builder)


@contextmanager
def _collector_resting() -> Iterator[None]:
    """Stops the garbage collector. The first few compiles leave their garbage, 25 MB each, for a full collection."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if next(_compiles) <= 4:
            gc.freeze()  # this pair moves every object to the oldest generation, without looking at any
            gc.unfreeze()
        gc.enable()


@contextmanager
def replaced(holder: Any, name: str, value: Any) -> Iterator[None]:
    """Gives an attribute another value while it is open."""
    before = getattr(holder, name)
    setattr(holder, name, value)
    try:
        yield
    finally:
        setattr(holder, name, before)


@contextmanager
def shortcuts() -> Iterator[None]:
    """While it is open, each built-in operation is typed once, and Numba leaves out what nothing reads."""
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

    with global_compiler_lock, _collector_resting(), ExitStack() as stack:
        with replaced(import_module("numba.np.linalg"), "ensure_blas", lambda: None):  # or it would import SciPy
            import_module("numba.np.arraymath")
        usual: Any = types.Function.get_call_type
        stack.enter_context(replaced(types.Function, "get_call_type", call_type))
        stack.enter_context(replaced(postproc.PostProcessor, "run", _postprocess))
        stack.enter_context(replaced(codegen.CPUCodeLibrary, "_optimize_functions", _simplify_functions))
        stack.enter_context(replaced(base, "_has_loc", cache(base._has_loc)))
        yield

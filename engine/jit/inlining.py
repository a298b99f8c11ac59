"""Lets compiled code call a plain function, which is optimised only once it has been inlined.

Numba's own way optimises and assembles every function by itself first. That is most of the compile time, and it
spoils the loops over members: a short loop over actions is vectorised before it can be unrolled into them.
"""

from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any

from numba import types
from numba.core import compiler, config, utils
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import AbstractTemplate, fold_arguments, infer_global
from numba.extending import lower_builtin

from .shortcuts import replaced


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Left to the outermost function."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


_compiled: dict[FunctionType, dict[Any, Any]] = {}
"""What has been compiled for each function, by the types of its arguments."""
_versions: dict[Hashable, dict[Any, Any]] = {}


def make_inline(
    function: FunctionType, *, version: Hashable = None, generated: bool = False, pipeline: Any = compiler.Compiler
) -> None:
    """Lets compiled code call the function. It shares what was compiled for any function of the same `version`.

    A `generated` function checks its own indexes, and no two of its arguments share memory.
    """
    is_registered = function in _compiled
    _compiled[function] = {} if version is None else _versions.setdefault(version, {})
    if is_registered:
        return
    python_signature = utils.pysignature(function)

    def compile_for(arguments: tuple[Any, ...]) -> Any:
        compiled, allocates = _compiled[function], ConfigStack().top().nrt
        if (arguments, allocates) not in compiled:
            flags, target = compiler.Flags(), cpu_target.target_context
            flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
            flags.forceinline, flags.nrt, flags.noalias = True, allocates, generated
            flags.error_model = "numpy"
            library = _Unoptimised(target.codegen(), function.__qualname__)
            with replaced(config, "BOUNDSCHECK", int(not generated)):  # the flag for this does not reach overloads
                compiled[arguments, allocates] = compiler.compile_extra(
                    cpu_target.typing_context, target, function, arguments, None, flags, {}, library, pipeline
                )
        return compiled[arguments, allocates]

    def signature_for(given: Any, keywords: Any) -> Any:
        handlers = (
            lambda index, parameter, kind: types.unliteral(kind),
            lambda index, parameter, default: cpu_target.typing_context.resolve_value_type(default),
            lambda index, parameter, kinds: types.StarArgTuple(kinds),
        )
        arguments = tuple(fold_arguments(python_signature, given, keywords, *handlers))
        return compile_for(arguments).signature.replace(pysig=python_signature)

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compile_for(tuple(signature.args))
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    register_function(function, signature_for, call)


def register_function(
    function: Callable[..., Any], signature_for: Callable[..., Any], call: Callable[..., Any]
) -> None:
    """Tells Numba a function's types, and what to emit for a call to it."""
    template = type("Template", (AbstractTemplate,), {"key": function, "generic": staticmethod(signature_for)})
    infer_global(function, types.Function(template))
    lower_builtin(function, types.VarArg(types.Any))(call)

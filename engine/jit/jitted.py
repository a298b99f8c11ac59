"""Brings up to date the functions that a plugin's author gave to Numba.

Numba keeps the values that their globals had when it first compiled them, and checks none of their indexes.
"""

import sys
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from .fingerprints import CodeFingerprint, is_library, module_of

_compiled_from: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def overloads(things: Any) -> list[Any]:
    """Returns Numba's template for each `overload` or `register_jitable` of a plugin that may apply to `things`.

    No plugin mentions the function that implements an overload, although Numba calls it. This does not import Numba.
    """
    registry = getattr(sys.modules.get("numba.core.typing.templates"), "builtin_registry", None)
    if registry is None:
        return []
    others = [template for template in (*registry.functions, *registry.attributes) if _is_outside_libraries(template)]
    found: list[Any] = []
    while others:  # an implementation may call another overload
        reach = CodeFingerprint((things, implementations(found)))
        applying = [template for template in others if reach.has(template.key) or not _is_for_own_function(template)]
        if not applying:
            break
        found, others = found + applying, [template for template in others if template not in applying]
    return found


def implementations(templates: list[Any]) -> tuple[Any, ...]:
    """Returns the Python function behind each overload."""
    return tuple(template._overload_func for template in templates)


def _is_outside_libraries(template: Any) -> bool:
    implementation = getattr(template, "_overload_func", None)
    if not isinstance(implementation, FunctionType):
        return False
    # `register_jitable` implements a function by itself, through a wrapper of Numba's.
    return _is_for_own_function(template) or not is_library(module_of(implementation))


def _is_for_own_function(template: Any) -> bool:
    """False for an overload of a library's function or of a method, which any code might call."""
    return isinstance(template.key, FunctionType) and not is_library(module_of(template.key))


def renew(things: Any) -> None:
    """Compiles again, with index checks, each `numba.njit` function that `things` reach and that has changed."""
    if "numba" not in sys.modules:
        return
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock:
        templates = overloads(things)
        for template in templates:
            getattr(template, "_impl_cache", {}).clear()
        extensions = implementations(templates)
        functions = CodeFingerprint((things, extensions)).jitted
        reach = {function: CodeFingerprint((function, extensions)) for function in functions}
        for function in sorted(reach, key=lambda function: len(reach[function].jitted)):  # callers after callees
            if _compiled_from.get(function) != reach[function].digest:
                function.targetoptions["boundscheck"] = True
                function.recompile()
                _compiled_from[function] = reach[function].digest

"""Finds every plain function that a program reaches, so that Numba can compile it and the cache can name it.

A plugin's methods become functions in which `self.name` is a constant.
"""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "scipy"} - {"__main__"}


class Uncompilable(Exception):
    """Says why a program has to run plainly."""


class Freezer:
    def __init__(self) -> None:
        self.functions: list[FunctionType] = []
        self.digest = sha256()
        """Of everything that decides what those functions do."""
        self._methods: list[tuple[Any, Any, FunctionType]] = []

    def freeze(self, thing: Any) -> Any:
        """What compiled code should see in place of this."""
        if isinstance(thing, MethodType):
            thing = self._unbound(thing)
        if isinstance(thing, FunctionType) and not _is_library(thing.__module__):
            if thing not in self.functions:
                self.functions.append(thing)
                self._describe(thing)
            self._note(self.functions.index(thing))
        elif hasattr(thing, "py_func"):  # already given to Numba by its author
            self._describe(thing.py_func)
        elif isinstance(thing, np.ndarray):
            self._note(thing.dtype, thing.shape, sha256(thing.tobytes()).digest())
        elif isinstance(thing, tuple):
            self._note(type(thing).__name__, len([self.freeze(item) for item in thing]))
        else:
            self._note(getattr(thing, "__name__", thing), getattr(thing, "_fields", ()))
        return thing

    def _note(self, *facts: object) -> None:
        self.digest.update(repr(facts).encode())

    def _describe(self, function: FunctionType) -> None:
        codes = list(_codes(function.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        if {"print", "breakpoint", "objmode"} & set(names):
            raise Uncompilable(f"{function.__name__} calls print() or otherwise needs the interpreter")
        for code in codes:
            constants = [sorted(c, key=repr) if isinstance(c, frozenset) else c for c in code.co_consts]
            self._note(
                code.co_code, code.co_names, code.co_varnames, [c for c in constants if not isinstance(c, CodeType)]
            )
        reached = [function.__globals__[name] for name in names if name in function.__globals__]
        for thing in reached:  # grows as modules are looked into
            if isinstance(thing, ModuleType) and not _is_library(thing.__name__):
                reached += [
                    v for name, v in sorted(vars(thing).items()) if name in names and not any(v is r for r in reached)
                ]
            self.freeze(thing)
        for thing in (*(cell.cell_contents for cell in function.__closure__ or ()), *(function.__defaults__ or ())):
            self.freeze(thing)

    def _unbound(self, method: MethodType) -> FunctionType:
        owner, function = method.__self__, method.__func__
        if not getattr(owner, "compiled", True):
            raise Uncompilable(f"{type(owner).__name__} says that it must run as plain Python")
        for known_owner, known, frozen in self._methods:
            if known is function and type(known_owner) is type(owner) and _equal(owner, known_owner):
                return frozen
        code, reads = _without_self(function)
        namespace = function.__globals__ | dict(
            inspect.getclosurevars(function).nonlocals if function.__closure__ else {}
        )
        exec(code, namespace, made := dict[str, FunctionType]())
        (frozen,) = made.values()
        self._methods.append((owner, function, frozen))
        for name, (base, attribute) in reads.items():
            holder = (
                owner
                if base == "self"
                else super(namespace["__class__"], owner)
                if base == "super"
                else namespace[base]
            )
            found = getattr(holder, attribute, None)
            namespace[name] = self._unbound(found) if isinstance(found, MethodType) else found
        return frozen


@cache
def _without_self(function: Any) -> tuple[CodeType, dict[str, tuple[str, str]]]:
    """Code that defines the method as a function, and the globals that stand for what it read from `self`."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError) as error:
        raise Uncompilable(f"the source of {function.__qualname__} cannot be read ({error})") from None
    definition = tree.body[0]
    if not (isinstance(definition, ast.FunctionDef) and definition.args.args):
        raise Uncompilable(f"{function.__qualname__} is not an ordinary method")
    classes = (name for name, thing in function.__globals__.items() if isinstance(thing, type))
    unbinder = _Unbinder(definition.args.args.pop(0).arg, *classes)
    definition.decorator_list, definition.returns = [], None
    for argument in definition.args.args:
        argument.annotation = None
    tree = ast.increment_lineno(ast.fix_missing_locations(unbinder.visit(tree)), function.__code__.co_firstlineno - 1)
    return compile(tree, function.__code__.co_filename, "exec"), unbinder.reads


def _equal(owner: Any, known: Any) -> bool:
    """Two agents with equal learners share one compiled function."""
    try:
        return owner is known or bool(owner == known)
    except ValueError:  # settings that hold arrays
        return False


class _Unbinder(ast.NodeTransformer):
    """Turns `self.name`, `super().name` and `SomeClass.name` into global names."""

    def __init__(self, name: str, *classes: str) -> None:
        self.name, self.classes = name, classes
        self.reads: dict[str, tuple[str, str]] = {}

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        base = ast.unparse(node.value).removesuffix("()")
        if base not in (self.name, "super", *self.classes):
            return self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            raise Uncompilable(f"a plugin assigns to {base}.{node.attr}")
        self.reads[f"{base}__{node.attr}"] = "self" if base == self.name else base, node.attr
        return ast.copy_location(ast.Name(f"{base}__{node.attr}", ast.Load()), node)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _is_library(module: str | None) -> bool:
    """Numba either has its own version of these, or cannot compile them."""
    return (module or "").partition(".")[0] in _LIBRARIES

"""Hashes code by what it does: its instructions, and every function, class and value that it reaches.

Comments, layout and where a file lies make no difference. It is the loaded code that counts, not its file, which may
since have been edited or may be a notebook.
"""

import dis
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from hashlib import sha256
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

MAX_DEFINITIONS = 2000
"""Code that reaches more functions and classes than this is not hashed."""

_STANDARD_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib")})
_INSTALLED_FOLDERS = tuple({sysconfig.get_path(name) for name in ("purelib", "platlib")})
_LIBRARIES = ("numpy", "numba", "scipy", "attr", "attrs")
_LITERALS = (type(None), type(...), bool, int, float, complex, str, bytes, range)


def is_library(module: str | None) -> bool:
    """Whether a module is Python's own or a numerical library, whose code Numba replaces with its own or refuses."""
    package = (module or "").partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in _LIBRARIES
    file = getattr(sys.modules.get(package), "__file__", None)
    return file is None or file.startswith(_STANDARD_FOLDERS) or "lib-dynload" in file


def is_installed(module: str | None) -> bool:
    """Whether a module belongs to a package that an installer put in place."""
    file = getattr(sys.modules.get((module or "").partition(".")[0]), "__file__", None) or ""
    return file.startswith(_INSTALLED_FOLDERS)


def module_of(function: FunctionType) -> str:
    """Returns the module whose globals a function reads. `functools.wraps` can make `__module__` name another."""
    return str(function.__globals__.get("__name__", ""))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yields a function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def names_in(function: FunctionType) -> list[str]:
    """Returns the globals and attributes that a function mentions."""
    return sorted({name for code in nested_code(function.__code__) for name in code.co_names})


def array_digest(array: np.ndarray[Any, Any]) -> str:
    """Returns a hash of an array's type, shape and every byte."""
    return sha256(repr((array.dtype, array.shape)).encode() + array.tobytes()).hexdigest()


class CodeFingerprint:
    """The hash of some things and of all that they reach.

    Code is looked into if `follows` is true of its module. Any other code counts by its name. With `exact`, a
    library's version and the state of its objects count too.
    """

    def __init__(
        self, things: Any, follows: Callable[[str], bool] = lambda module: not is_library(module), exact: bool = True
    ) -> None:
        self.opaque: list[Any] = []
        """What could not be hashed. The digest leaves out whatever is inside these."""
        self.arrays: list[np.ndarray[Any, Any]] = []
        self.jitted: list[Any] = []
        """The functions that their author gave to `numba.njit`."""
        self._follows, self._exact = follows, exact
        self._reached: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._modules: list[ModuleType] = []
        self._names: set[str] = set()
        self.digest = self._hash(things)

    def has(self, thing: Any) -> bool:
        """Whether this very object was reached."""
        return id(thing) in self._numbers

    def _hash(self, things: Any) -> str:
        digest = sha256(ascii(self._reference(things)).encode())
        described = definitions = 0
        looked_up: set[tuple[int, str]] = set()
        while described < len(self._reached):
            thing = self._reached[described]
            described += 1
            definitions += isinstance(thing, FunctionType | type)
            if definitions > MAX_DEFINITIONS:
                self.opaque.append(object())
                break
            digest.update(ascii(self._describe(thing)).encode())
            if described == len(self._reached):
                digest.update(ascii(list(self._module_attributes(looked_up))).encode())
        return digest.hexdigest()

    def _reference(self, thing: Any) -> Any:
        """Returns a literal as itself, and anything else as a number. What a number stands for is described once."""
        if type(thing) in _LITERALS:
            return hex(thing) if type(thing) is int else repr(thing)
        if type(thing) is tuple:
            return tuple(self._reference(item) for item in thing)
        if id(thing) not in self._numbers:
            self._numbers[id(thing)] = len(self._reached)
            self._reached.append(thing)
        return self._numbers[id(thing)]

    def _module_attributes(self, looked_up: set[tuple[int, str]]) -> Iterator[Any]:
        """Yields each module's attributes that any function names, since a module can be passed between functions."""
        for number, module in enumerate(self._modules):
            followed = self._follows(module.__name__)
            for name in sorted(self._names):
                if (number, name) not in looked_up and not name.startswith("__"):
                    looked_up.add((number, name))
                    value = _attribute(module, name) if followed else vars(module).get(name)
                    if value is not None and (followed or type(value) in (int, float)):
                        yield number, name, self._reference(value)

    def _describe(self, thing: Any) -> Any:
        kind = type(thing)
        if isinstance(thing, ModuleType):
            self._modules.append(thing)
            return "module" if self._follows(thing.__name__) else self._named(thing.__name__, "")
        if isinstance(thing, FunctionType):
            if self._follows(module_of(thing)):
                return self._function(thing)
            return self._named(module_of(thing), thing.__qualname__), self._reference(
                getattr(thing, "__wrapped__", None)
            )
        if isinstance(thing, type):
            followed = self._follows(thing.__module__)
            return self._class(thing) if followed else self._named(thing.__module__, thing.__qualname__)
        if isinstance(thing, BuiltinFunctionType):
            if self._follows(thing.__module__ or "builtins"):  # an extension module, whose code cannot be read
                self.opaque.append(thing)
            return self._named(thing.__module__ or "builtins", thing.__qualname__)
        if (kind is np.ndarray or isinstance(thing, np.generic)) and not thing.dtype.hasobject:
            self.arrays.append(thing)
            return kind.__name__, array_digest(thing), thing.flags.c_contiguous, thing.flags.f_contiguous
        return self._reference((kind, self._contents(thing)))

    def _named(self, module: str, name: str) -> Any:
        package = sys.modules.get(module.partition(".")[0])
        return module, name, str(getattr(package, "__version__", "")) if self._exact else ""

    def _function(self, function: FunctionType) -> Any:
        names, known = names_in(function), function.__globals__
        self._names.update(names)
        read = tuple((name, known[name]) for name in names if name in known and not _is_special(name))
        enclosed = tuple(_attribute(cell, "cell_contents") for cell in function.__closure__ or ())
        keyword_defaults = tuple(sorted((function.__kwdefaults__ or {}).items()))
        values = read, enclosed, function.__defaults__, keyword_defaults
        return _instructions(function.__code__), self._reference(values)

    def _class(self, cls: type) -> Any:
        members = tuple((name, member) for name, member in sorted(vars(cls).items()) if self._is_written(name, member))
        return self._reference((cls.__bases__, members))

    def _is_written(self, name: str, member: Any) -> bool:
        """Whether a member of a class is its author's, and not what Python or attrs made from the others."""
        if not _is_special(name):
            return not (name.startswith("_abc_") or type(member).__name__ in ("member_descriptor", "_tuplegetter"))
        if not isinstance(member, FunctionType):
            return False
        return self._follows(module_of(member)) and not member.__code__.co_filename.startswith(("<attrs", "<string"))

    def _contents(self, thing: Any) -> Any:
        """Returns what an object holds, as nested tuples. Its `repr` is not trusted, since it may leave things out."""
        match thing:
            case MethodType():
                return thing.__func__, thing.__self__
            case staticmethod() | classmethod():
                return thing.__func__
            case property():
                return thing.fget
            case partial():
                return thing.func, thing.args, tuple(sorted(thing.keywords.items()))
            case np.ufunc() if is_library(getattr(thing, "__module__", None)) or hasattr(np, thing.__name__):
                return thing.__name__
            case list() | tuple():
                return tuple(thing), fields_of(thing)
            case set() | frozenset():
                return tuple(sorted(thing, key=repr))
            case dict():
                return tuple(thing.items()), fields_of(thing)
        if type(thing).__module__.startswith("numba."):
            return self._numba_contents(thing)
        if any(self._follows(cls.__module__) for cls in type(thing).__mro__):
            held = fields_of(thing)
        else:  # a library's wrapper, such as `functools.cache`, counts by what it wraps
            held = tuple(_attribute(thing, name) for name in ("__wrapped__", "func", "pyfunc"))
        if self._exact and not all(self._follows(cls.__module__) for cls in type(thing).__mro__[:-1]):
            return held, self._pickled_state(thing)
        return held

    def _numba_contents(self, thing: Any) -> Any:
        if hasattr(thing, "py_func") and hasattr(thing, "recompile"):
            self.jitted.append(thing)
            options = {key: repr(value) for key, value in thing.targetoptions.items() if key != "boundscheck"}
            declared = () if thing._can_compile else thing.nopython_signatures
            return thing.py_func, tuple(sorted(options.items())), repr((thing.locals, declared))
        if type(thing).__module__.startswith("numba.core.types"):
            return repr(thing)
        self.opaque.append(thing)  # it may hold machine code made from values that have since changed
        return _attribute(thing, "__wrapped__"), _attribute(_attribute(thing, "_dispatcher"), "py_func")

    def _pickled_state(self, thing: Any) -> Any:
        """Returns the state of an object that keeps it outside its attributes."""
        try:
            state = thing.__reduce_ex__(4)
        except Exception:  # each class refuses in its own way
            self.opaque.append(thing)
            return None
        if isinstance(state, str):
            return state
        return tuple(tuple(part) if isinstance(part, Iterator) else part for part in state)


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _attribute(thing: Any, name: str) -> Any:
    """Returns an attribute, or None if reading it fails in any way."""
    try:
        return getattr(thing, name)
    except Exception:
        return None


def fields_of(thing: Any) -> tuple[tuple[str, Any], ...]:
    """Returns an object's attributes by name, whether they are in its `__dict__` or in slots."""
    own = _attribute(thing, "__dict__")
    found = dict(own) if isinstance(own, Mapping) else {}
    for cls in type(thing).__mro__:
        slots = (name for name, member in vars(cls).items() if isinstance(member, MemberDescriptorType))
        found |= {name: _attribute(thing, name) for name in slots}
    return tuple(sorted(found.items(), key=lambda pair: str(pair[0])))


@lru_cache(maxsize=4096)
def _instructions(function_code: CodeType) -> str:
    """Returns a hash of a function's arguments and instructions, without its docstring or its line numbers."""
    facts: list[Any] = []
    for code in nested_code(function_code):
        facts += [code.co_argcount, code.co_kwonlyargcount, code.co_varnames, code.co_freevars, code.co_exceptiontable]
        for step in dis.get_instructions(code):
            if step.opcode in dis.hasconst:
                facts.append((step.opname, constant_text(code.co_consts[step.arg or 0])))
            elif step.opname not in ("NOP", "EXTENDED_ARG"):
                facts.append((step.opname, step.argval))
    return sha256(ascii(facts).encode()).hexdigest()


def constant_text(constant: Any) -> str:
    """Returns a constant of a code object as text that is the same in every process."""
    if isinstance(constant, CodeType):
        return "code"
    return ascii(sorted(map(ascii, constant)) if isinstance(constant, frozenset) else constant)

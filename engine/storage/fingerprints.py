"""Hashes what things mean. Comments, layout, the order of keys and where a file lies make no difference."""

import ast
import dis
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from functools import cache, lru_cache, partial
from hashlib import file_digest, sha256
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import attrs
import numpy as np

from ..expressions.syntax import Expression

_ENGINE = __name__.rsplit(".", 2)[0]
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})
_PLACES = ("path", "paths")
"""The engine's fields that say only where in a file something was stated."""
_SPECIAL_METHODS = ("__attrs_post_init__", "__post_init__", "__call__", "__getitem__", "__init__")


class Fingerprints:
    """Files and code are read once, so use a new one for each experiment."""

    def __init__(self) -> None:
        self._files: dict[Path, str] = {}
        self._code: dict[Any, str] = {}

    def data(self, value: Any) -> str:
        """A plugin stands for its settings, and a path for the contents of its file."""
        return _hash(self._plain(value))

    def code(self, thing: Any) -> str:
        """Of a class or a function, and of all the code and constants that it reaches, short of libraries."""
        if thing not in self._code:
            packages = {each.__module__.partition(".")[0] for each in getattr(thing, "__mro__", [thing])}
            self._code[thing] = _hash(_Code(self, packages).describe(thing))
        return self._code[thing]

    def _file(self, path: Path) -> str:
        if path not in self._files:
            try:
                if path.is_dir():
                    self._files[path] = _hash([(p.name, self._file(p)) for p in sorted(path.iterdir()) if p.is_file()])
                elif path.is_file():
                    with path.open("rb") as file:
                        self._files[path] = file_digest(file, "sha256").hexdigest()
            except (OSError, ValueError):
                pass  # whatever reads it will say so, and where
        return self._files.get(path, "no file")

    def _plain(self, value: Any) -> Any:
        match value:
            case str() | bytes() | bool() | int() | complex() | range() | Enum() | None:
                return value
            case float():
                return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)
            case Expression():
                return _meaning(value.tree)
            case list() | tuple():
                return [self._plain(item) for item in value]
            case Mapping():
                return sorted(((repr(key), self._plain(item)) for key, item in value.items()), key=lambda pair: pair[0])
            case Set():
                return sorted(repr(self._plain(item)) for item in value)
            case Path():
                return "file", self._file(value)
            case np.generic():
                return self._plain(value.item())
            case np.ndarray() if value.dtype != object:
                return value.dtype.str, value.shape, sha256(value.tobytes()).hexdigest()
            case MethodType():
                return value.__name__, self._plain(value.__self__)
        if attrs.has(kind := type(value)):
            return [(name, self._plain(getattr(value, name))) for name in _fields(kind)]
        return getattr(value, "__qualname__", kind.__qualname__)


@cache
def _fields(kind: type[Any]) -> list[str]:
    skipped = _PLACES if kind.__module__.startswith(_ENGINE) else ()
    return sorted(field.name for field in attrs.fields(kind) if field.init and field.name not in skipped)


@lru_cache(maxsize=4096)
def _meaning(tree: ast.expr) -> str:
    return ast.dump(tree)


def _hash(plain: Any) -> str:
    return sha256(ascii(plain).encode()).hexdigest()[:16]


class _Code:
    """Describes the code that is loaded, not its file, which may since have been edited or may be a notebook."""

    def __init__(self, fingerprints: Fingerprints, packages: set[str]) -> None:
        self._fingerprints, self._packages = fingerprints, packages
        self._seen: list[Any] = []

    def describe(self, thing: Any, names: tuple[str, ...] = ()) -> Any:
        """`names` are those that the code at hand may look up in a module."""
        for wrapped in ("py_func", "fget", "__func__", "__wrapped__", "func"):
            if not isinstance(thing, type | ModuleType) and (inner := getattr(thing, wrapped, None)) is not None:
                given = (thing.args, thing.keywords) if isinstance(thing, partial) else ()
                return self.describe(inner), self.describe(given)
        if isinstance(thing, list | tuple):
            return [self.describe(item) for item in thing]
        if isinstance(thing, dict):
            return sorted((repr(key), _hash(self.describe(item))) for key, item in thing.items())
        if not isinstance(thing, type | FunctionType | ModuleType):
            own = self._follows(type(thing).__module__) and not any(thing is seen for seen in self._seen)
            self._seen += [thing] * own
            inside = self.describe([type(thing), getattr(thing, "__dict__", {})]) if own else None
            return self._fingerprints.data(thing), inside
        mark = (thing, names) if isinstance(thing, ModuleType) else thing
        module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        if not self._follows(module) or any(
            mark is seen or (type(seen) is tuple and mark == seen) for seen in self._seen
        ):
            return thing.__name__.rpartition(".")[2]
        self._seen.append(mark)
        if isinstance(thing, ModuleType):
            return [(name, self.describe(vars(thing)[name], names)) for name in names if name in vars(thing)]
        return self._class(thing) if isinstance(thing, type) else self._function(thing)

    def _follows(self, module: str | None) -> bool:
        package = (module or "builtins").partition(".")[0]
        if f"{module}.".startswith(f"{_ENGINE}.") or package in set(sys.stdlib_module_names) - {"__main__"}:
            return False
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return package in self._packages or not file.startswith(_LIBRARIES)

    def _class(self, cls: type) -> Any:
        members = {
            name: member
            for name, member in sorted(vars(cls).items())
            if not name.startswith(("__", "_abc_")) or (name in _SPECIAL_METHODS and not _is_generated(member))
        }
        return self.describe(cls.__bases__), self.describe(members)

    def _function(self, function: FunctionType) -> Any:
        codes = list(_codes(function.__code__))
        names = tuple(sorted({name for code in codes for name in code.co_names}))
        steps = [
            (step.opname, "code" if isinstance(step.argval, CodeType) else self._fingerprints.data(step.argval))
            for code in codes
            for step in dis.get_instructions(code)
            if step.opname not in ("NOP", "EXTENDED_ARG")
        ]
        known = function.__globals__
        reached = [(name, self.describe(known[name], names)) for name in names if name in known and name[:2] != "__"]
        enclosed = [self.describe(cell.cell_contents, names) for cell in function.__closure__ or ()]
        return steps, reached, enclosed, self.describe([function.__defaults__, function.__kwdefaults__])


def _is_generated(member: Any) -> bool:
    return not isinstance(member, FunctionType) or member.__code__.co_filename.startswith(("<attrs", "<string"))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)

"""Hashes what things mean. Comments, layout, the order of keys and where a file lies make no difference."""

import ast
from collections.abc import Mapping, Set
from enum import Enum
from functools import cache, lru_cache, partial
from hashlib import file_digest, sha256
from pathlib import Path
from types import MethodType
from typing import Any

import attrs
import numpy as np

from coordtui.engine import KeyPath
from coordtui.engine.expressions import Expression
from coordtui.engine.jit import CodeFingerprint, is_installed, is_library


class Fingerprints:
    """Hashes data and code. It reads each file and function only once, so use a new one for each experiment."""

    def __init__(self) -> None:
        self._files: dict[Path, str] = {}
        self._code: dict[Any, str] = {}

    def data(self, value: Any) -> str:
        """Returns a hash of a value. A plugin stands for its settings, and a path for the contents of its file."""
        return _hash(self._plain(value))

    def code(self, thing: Any) -> str:
        """Returns a hash of a class or a function, with the code and constants that it reaches outside libraries."""
        if thing not in self._code:
            packages = {each.__module__.partition(".")[0] for each in getattr(thing, "__mro__", [thing])}
            self._code[thing] = CodeFingerprint(thing, partial(_is_own, packages), exact=False).digest[:16]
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
    """Returns the names of a class's fields, without those in which the engine notes where something was stated."""
    skipped = (KeyPath, dict[str, KeyPath]) if _is_engine(kind.__module__) else ()
    return sorted(field.name for field in attrs.fields(kind) if field.init and field.type not in skipped)


def _is_engine(module: str) -> bool:
    return f"{module}.".startswith("coordtui.engine.")


@lru_cache(maxsize=4096)
def _meaning(tree: ast.expr) -> str:
    return ast.dump(tree)


def _hash(plain: Any) -> str:
    return sha256(ascii(plain).encode()).hexdigest()[:16]


def _is_own(packages: set[str], module: str) -> bool:
    """Returns whether a module is part of a plugin from these packages, and not of the engine or a library."""
    if _is_engine(module) or is_library(module):
        return False
    return module.partition(".")[0] in packages or not is_installed(module)

"""Compiles a program with Numba, or loads it from the cache. Numba is imported only when this is asked for."""

import re
import sys
import threading
import warnings
from collections.abc import Callable
from functools import cache as once
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

from ..runtime.namespace import COMPILED
from . import cache
from .freezing import Freezer, Uncompilable
from .program import Program

Kernel = Callable[..., None]
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_lock = threading.Lock()
_kernels: dict[str, Kernel | Uncompilable] = {}


@once
def _toolchain() -> tuple[str, ...]:
    here = Path(__file__).parent
    own = [
        (here / name).read_text(encoding="utf-8")
        for name in ("compiler.py", "inlining.py", "lowering.py", "records.py")
    ]
    return (sys.version, *own, *map(version, ("numba", "llvmlite", "numpy")))


class Compilation:
    """Cheap to make: it only works out the program's key."""

    def __init__(self, program: Program) -> None:
        self.program, self._freezer = program, Freezer()
        self._layouts = [program.world.layout, program.module.data, *(mind.layout for mind in program.minds)]
        words = set(re.findall(r"\w+", program.source))
        used = {name: thing for name, thing in COMPILED.items() if name in words}
        try:
            self._names = {name: self._freezer.freeze(thing) for name, thing in (used | program.module.imports).items()}
            failure = None
        except Uncompilable as error:
            failure = error
        shapes = [
            (name, f.dtype, f.shape, f.offset, f.strides) for it in self._layouts for name, f in it.fields.items()
        ]
        self._freezer.digest.update(repr((program.source, shapes, _toolchain())).encode())
        self.key = self._freezer.digest.hexdigest()[:32]
        if failure:
            _kernels[self.key] = failure

    @property
    def loaded(self) -> bool:
        return self.key in _kernels

    @property
    def cached(self) -> bool:
        return self.loaded or cache.has(self.key)

    def kernel(self) -> Kernel:
        """The compiled `advance`, which releases the GIL. Raises `Uncompilable` if Numba cannot make it."""
        if not self.loaded:
            with _lock:
                if not self.loaded:
                    _kernels[self.key] = self._build()
        if isinstance(kernel := _kernels[self.key], Uncompilable):
            raise kernel
        return kernel

    def _build(self) -> Kernel | Uncompilable:
        """Reference counting gets in the way of vectorising, so it is used only for plugins that make arrays."""
        file = cache.store(self.key, self.program.source)
        with warnings.catch_warnings(action="ignore"):
            for allocates in (False, True):
                try:
                    kernel = self._compile_despite_cache(file, allocates)
                except Exception as error:  # Numba refuses code with many kinds of error
                    reason = _reason(error)
                else:
                    cache.mark_ready(self.key)
                    return kernel
        cache.discard(self.key)
        return Uncompilable(reason)

    def _compile_despite_cache(self, file: Path | None, allocates: bool) -> Kernel:
        try:
            return self._compile(file, allocates)
        except Exception as error:
            if file is None or type(error).__module__.startswith("numba"):
                raise
        cache.discard(self.key)  # it is damaged, or the disk is full
        return self._compile(None, allocates)

    def _compile(self, file: Path | None, allocates: bool = False) -> Kernel:
        import numba

        from .inlining import make_inline
        from .lowering import SPELLINGS
        from .records import record_type

        module = sys.modules[f"coordtui_{self.key}"] = ModuleType(f"coordtui_{self.key}")
        vars(module).update(self._names)
        exec(compile(self.program.source, str(file or "<scenario>"), "exec"), vars(module))
        generated = [f for f in vars(module).values() if getattr(f, "__globals__", None) is vars(module)]
        for function in (*self._freezer.functions, *generated):
            if function not in SPELLINGS:
                make_inline(function, distinct_arguments=function in generated)
        w, data, *tables = map(record_type, self._layouts)
        matrix, whole = numba.float64[:, ::1], numba.int64
        signature = (w, data, numba.types.Tuple(tables), matrix, matrix, whole, whole)
        kernel: Any = numba.njit(nogil=True, cache=file is not None, _nrt=allocates, **_OPTIONS)(module.advance)
        return kernel.compile(signature)  # type: ignore[no-any-return]


def _reason(error: Exception) -> str:
    """The innermost cause and place in one of Numba's long reports."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    noise = (
        "Failed in",
        "No implementation",
        ">>>",
        "There are",
        "- ",
        "Overload",
        "With arg",
        "Rejected",
        "TypingError: Failed",
    )
    cause = next((line for line in lines if not line.startswith(noise)), type(error).__name__)
    place = re.search(r'File "([^"]+)", line (\d+)', text)
    return cause + (f" ({Path(place[1]).name}, line {place[2]})" if place else "")

"""Compiles a program with Numba, or loads it from the cache. Numba is imported only when this is asked for."""

import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Hashable
from functools import lru_cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from attrs import frozen

from ..codegen.plugin_calls import plugin_calls, with_lines_noted
from ..codegen.program import Program, imports, program_of
from ..runtime.namespace import COMPILED
from ..scenario.resolved import ResolvedScenario
from ..scenario.study import Cell
from . import cache, jitted
from .fingerprints import CodeFingerprint, array_digest, module_of
from .specialise import Specialiser, Uncompilable, constants_of

Kernel = Callable[..., Any]
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_COPIED_BYTES = 10**6
"""Numba copies a contiguous array of up to this size into the machine code, and points to any other."""
_PREAMBLE = re.compile(r"Failed in|No implementation|>>>|There are|- |Overload|With arg|Rejected|TypingError: Failed")
"""How the lines begin that come before the cause in one of Numba's reports."""


@frozen(eq=False)
class EntryPoint:
    """A function to compile in place of `advance`, which it calls.

    It takes an array of worlds, the next four arguments of `advance`, and then some of its own.
    """

    name: str
    source: str
    """It is put after the program's source."""
    examples: tuple[Any, ...]
    """For each of its own arguments, a small value of the same type."""


@frozen
class _Built:
    """A kernel or the reason why there is none, with the objects that it refers to, which must outlive it."""

    kernel: Kernel | Uncompilable
    opaque: list[Any]
    arrays: list[tuple[Any, str]]
    """The arrays that the machine code points to, each with the digest that it had."""


_lock = threading.Lock()
_built: dict[str, _Built] = {}


@lru_cache(maxsize=1)
def _toolchain() -> tuple[str, ...]:
    """Returns the versions of all that turns source into machine code, including this package's own part."""
    here = Path(__file__).parent
    files = ("arithmetic", "compiler", "inlining", "jitted", "lowering", "products", "pruning", "records", "shortcuts")
    own = [sha256((here / f"{name}.py").read_bytes()).hexdigest() for name in files]
    return (sys.version, *own, *map(version, ("numba", "llvmlite", "numpy")))


def _numba_settings() -> list[tuple[str, str]]:
    """Returns the environment variables that may change the machine code, such as `NUMBA_CPU_NAME`."""
    names = sorted(name for name in os.environ if name.startswith("NUMBA_") and "THREAD" not in name)
    return [(name, os.environ[name]) for name in names]


def _processor() -> str:
    """Returns the system, the processor and its features, as Numba compiles for them."""
    from numba.core.registry import cpu_target

    return repr(cpu_target.target_context.codegen().magic_tuple())


def _is_built_in(function: FunctionType) -> bool:
    return module_of(function).startswith("coordtui.")


class Compilation:
    """A program with one scenario's plugins, on its way to machine code. Making it only works out its key."""

    def __init__(self, program: Program, scenario: ResolvedScenario, entry: EntryPoint | None = None) -> None:
        self._source, self._specialiser = with_lines_noted(program.source, program.module), Specialiser()
        self._entry = entry
        if entry:
            self._source += f"\n\n{entry.source}"
        self._layouts = [program.world.layout, program.module.data, *(group.layout for group in program.groups)]
        words = set(re.findall(r"\w+", program.source))
        used = {name: thing for name, thing in COMPILED.items() if name in words}
        used |= imports(program.module, scenario)
        self._uncompilable: Uncompilable | None = None
        try:
            self._names = {name: self._specialiser.specialise(thing) for name, thing in used.items()}
        except Uncompilable as error:
            self._names, self._uncompilable = {}, error
        names = tuple(self._names.items())
        overloads = [] if all(map(_is_built_in, self._specialiser.functions)) else jitted.overloads(names)
        self._code = CodeFingerprint((names, jitted.implementations(overloads)))
        self.storable = not (self._code.opaque or overloads)
        """Whether the key covers all that decides the machine code. If not, it holds only in this process."""
        fields = [
            (name, field.dtype, field.shape, field.offset, field.strides, field.numpy)
            for layout in self._layouts
            for name, field in layout.fields.items()
        ]
        opaque = [id(thing) for thing in self._code.opaque]
        facts = (
            self._source,
            entry and entry.examples,
            fields,
            self._code.digest,
            opaque,
            _toolchain(),
            _numba_settings(),
        )
        self.key = sha256(repr(facts).encode()).hexdigest()[:32]
        if (built := _built.get(self.key)) and any(array_digest(array) != digest for array, digest in built.arrays):
            _built.pop(self.key, None)

    @property
    def loaded(self) -> bool:
        """Whether `kernel()` will answer at once."""
        return self._uncompilable is not None or self.key in _built

    @property
    def cached(self) -> bool:
        """Whether `kernel()` is likely to find the machine code, in memory or on disk."""
        return self.loaded or (self.storable and cache.has(self.key))

    def kernel(self) -> Kernel:
        """Returns the compiled entry point, which releases the GIL. Raises `Uncompilable` if Numba cannot make it."""
        if self._uncompilable:
            raise self._uncompilable
        if not (built := _built.get(self.key)):
            with _lock:
                built = _built[self.key] = _built.get(self.key) or self._build()
        if isinstance(built.kernel, Uncompilable):
            raise built.kernel
        return built.kernel

    def _build(self) -> _Built:
        pointed_to = [array for array in self._code.arrays if array.nbytes > _COPIED_BYTES or not array.flags.forc]
        digests = [(array, array_digest(array)) for array in pointed_to]
        return _Built(self._kernel_or_error(), self._code.opaque, digests)

    def _kernel_or_error(self) -> Kernel | Uncompilable:
        """Compiles without reference counting, which hinders vectorising, and then with it if a plugin makes arrays."""
        file = cache.store(self.key, self._source, _processor()) if self.storable else None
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

    def _compile(self, file: Path | None, allocates: bool) -> Kernel:
        import numba

        from . import arithmetic
        from .inlining import make_inline
        from .lowering import LOWERED
        from .records import record_type
        from .shortcuts import BuiltInCodeCompiler, GeneratedCodeCompiler, load_quickly, shortcuts

        if self._code.jitted or not self.storable:
            jitted.renew(tuple(self._names.values()))
        module = sys.modules[f"coordtui_{self.key}"] = ModuleType(f"coordtui_{self.key}")
        vars(module).update(self._names)
        exec(compile(self._source, str(file or "<scenario>"), "exec"), vars(module))
        only_ours = all(map(_is_built_in, self._specialiser.functions)) and not self._code.jitted
        for function in self._specialiser.functions:
            if not _is_built_in(function):
                called_by_engine = any(function is thing for thing in self._names.values())
                make_inline(function, pipeline=arithmetic.PIPELINES[called_by_engine])
            elif function not in LOWERED:
                digest = CodeFingerprint(function).digest  # each program has its own copy of a method
                version = digest if only_ours and self.storable else (function, digest)
                make_inline(function, version=version, pipeline=BuiltInCodeCompiler)
        for function in vars(module).values():
            if getattr(function, "__globals__", None) is vars(module):
                make_inline(function, generated=True, pipeline=GeneratedCodeCompiler)
        w, data, *tables = map(record_type, self._layouts)
        matrix, whole = numba.float64[:, ::1], numba.int64
        signature = (w, data, numba.types.Tuple(tables), matrix, matrix, whole, whole)
        entry = module.advance
        if self._entry:
            signature = (numba.types.Array(w, 1, "C"), *signature[1:5], *map(numba.typeof, self._entry.examples))
            entry = vars(module)[self._entry.name]
        kernel: Any = numba.njit(nogil=True, cache=file is not None, _nrt=allocates, **_OPTIONS)(entry)
        if file and only_ours and (loaded := load_quickly(kernel, signature)):
            return loaded
        with shortcuts():
            return kernel.compile(signature)  # type: ignore[no-any-return]


class Compilations:
    """The compilations of one experiment's cells, during which no plugin's code or globals may change.

    Working out a key takes longer than a small cell's runs. So cells share a compilation if they have the same program,
    and their plugins' methods read the same constants.
    """

    def __init__(self) -> None:
        self._of_cell: dict[Cell, Compilation] = {}
        self._shared: dict[Hashable, tuple[Compilation, list[Any]]] = {}
        """Each is kept with its constants, so that no other object can get the `id` of one."""

    def of(self, cell: Cell) -> Compilation:
        if cell not in self._of_cell:
            self._of_cell[cell] = self._find(program_of(cell), cell.scenario)
        return self._of_cell[cell]

    def _find(self, program: Program, scenario: ResolvedScenario) -> Compilation:
        try:
            constants = constants_of(call.function for call in plugin_calls(program.module, scenario).values())
        except Uncompilable:
            return Compilation(program, scenario)
        key = program, *map(_identity, constants)
        if key not in self._shared:
            self._shared[key] = Compilation(program, scenario), constants
        return self._shared[key][0]


def _identity(constant: Any) -> Hashable:
    """Returns a number or a word as text, and anything else as its `id`."""
    if type(constant) is tuple:
        return tuple(map(_identity, constant))
    return repr(constant) if type(constant) in (bool, int, float, str) else id(constant)


def _reason(error: Exception) -> str:
    """Returns the innermost cause and place in one of Numba's long reports."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    cause = next((line for line in lines if not _PREAMBLE.match(line)), type(error).__name__)
    place = re.search(r'File "([^"]+)", line (\d+)', text)
    return cause + (f" ({Path(place[1]).name}, line {place[2]})" if place else "")

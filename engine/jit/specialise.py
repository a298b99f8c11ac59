"""Finds every plain function that a program reaches, so that Numba can compile it.

A plugin's methods become functions in which `self.name` is a constant.
"""

import ast
import dis
import inspect
import textwrap
from collections.abc import Iterable
from functools import cache, lru_cache
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, cast

from ..contracts.learner import Task
from .fingerprints import CodeFingerprint, constant_text, fields_of, is_library, module_of, names_in, nested_code

_PLAIN_ONLY = {
    "print": "calls print()",
    "breakpoint": "calls breakpoint()",
    "objmode": "needs the interpreter",
    "flat": "uses .flat, whose indexes Numba does not check",
}


class Uncompilable(Exception):
    """Says why a program has to run plainly."""

    @property
    def notice(self) -> str:
        """What the user is told. It is empty if there is nothing to mend."""
        return f"This runs as plain Python, which is far slower, because it cannot be compiled: {self}"


class PlainOnPurpose(Uncompilable):
    """A plugin has `compiled = False`."""

    @property
    def notice(self) -> str:
        return ""


class Specialiser:
    """Collects in `functions` every plain function that the things which it is given can reach."""

    def __init__(self) -> None:
        self.functions: list[FunctionType] = []
        self._methods: list[tuple[Any, Any, FunctionType]] = []

    def specialise(self, thing: Any) -> Any:
        """Returns what compiled code should see in place of a function, a method or a value."""
        if isinstance(thing, MethodType):
            thing = self._unbound(thing)
        if isinstance(thing, FunctionType) and not is_library(module_of(thing)) and thing not in self.functions:
            self.functions.append(thing)
            self._follow(thing)
        elif isinstance(thing, tuple):
            for item in thing:
                self.specialise(item)
        return thing

    def _follow(self, function: FunctionType) -> None:
        names = names_in(function)
        for name in sorted(_PLAIN_ONLY.keys() & names):
            raise Uncompilable(f"{function.__name__} {_PLAIN_ONLY[name]}")
        if "seed" in names and ("random" in names or callable(function.__globals__.get("seed"))):
            raise Uncompilable(f"{function.__name__} seeds a generator, and Numba has another of its own")
        reached = [function.__globals__[name] for name in names if name in function.__globals__]
        reached += [cell.cell_contents for cell in function.__closure__ or ()]
        for thing in reached:  # grows as modules are looked into
            if isinstance(thing, ModuleType) and not is_library(thing.__name__):
                inside = (vars(thing)[name] for name in names if name in vars(thing))
                reached += [value for value in inside if not any(value is known for known in reached)]
            self.specialise(thing)
        self.specialise(function.__defaults__)

    def _unbound(self, method: MethodType) -> FunctionType:
        """Returns a method as a function without `self`, whose attributes have become constants."""
        owner, function = method.__self__, method.__func__
        if not getattr(owner, "compiled", True):
            raise PlainOnPurpose(f"{type(owner).__name__} says that it must run as plain Python")
        if not isinstance(function, FunctionType) or is_library(module_of(function)):
            raise Uncompilable(f"{method.__name__} is not a method that a plugin defines")
        for known_owner, known, specialised in self._methods:
            if known is function and _alike(owner, known_owner):
                return specialised
        code, reads = _without_self(function, function.__code__)
        namespace = dict(function.__globals__)
        if function.__closure__:
            namespace |= inspect.getclosurevars(function).nonlocals
        exec(code, namespace, made := dict[str, FunctionType]())
        (specialised,) = made.values()
        specialised.__defaults__, specialised.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        self._methods.append((owner, function, specialised))
        for name, (base, attribute) in reads.items():
            found = _read(method, base, attribute)
            namespace[name] = self._unbound(found) if isinstance(found, MethodType) else found
        return specialised


def constants_of(things: Iterable[Any]) -> list[Any]:
    """Returns all that `specialise` takes from some things: each method's function, and what it reads from `self`."""
    constants, methods, left = [], set(), list(things)
    for thing in left:  # which grows
        if not (isinstance(thing, MethodType) and isinstance(thing.__func__, FunctionType)):
            constants.append(thing)
            continue
        constants += [thing.__func__, getattr(thing.__self__, "compiled", True)]
        if thing not in methods:
            methods.add(thing)
            _, reads = _without_self(thing.__func__, thing.__func__.__code__)
            left += [_read(thing, base, attribute) for base, attribute in reads.values()]
    return constants


def _read(method: MethodType, base: str, attribute: str) -> Any:
    """Returns what `base.attribute` means in a method. The base is `self`, `self.task`, `super` or a class."""
    owner, function = method.__self__, cast(FunctionType, method.__func__)
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    if base == "super":
        holder: Any = super(cells["__class__"].cell_contents, owner)
    elif base == "self.task":
        holder = getattr(owner, "task", None)
    elif base == "self":
        holder = owner
    else:
        holder = cells[base].cell_contents if base in cells else function.__globals__[base]
    try:
        return getattr(holder, attribute)
    except Exception as error:  # a plain run raises it too, if it gets there
        raise Uncompilable(f"{function.__qualname__} cannot read {base}.{attribute} ({error})") from None


@cache
def _without_self(function: FunctionType, loaded: CodeType) -> tuple[CodeType, dict[str, tuple[str, str]]]:
    """Returns code that defines the method as a function, and the globals that stand for what it read from `self`."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(loaded)))
        in_file = _functions_in("".join(inspect.findsource(loaded)[0]))
    except (OSError, SyntaxError) as error:
        raise Uncompilable(f"the source of {function.__qualname__} cannot be read ({error})") from None
    if not any(_outline(code) == _outline(loaded) for code in in_file if code.co_firstlineno == loaded.co_firstlineno):
        raise Uncompilable(f"the source of {function.__qualname__} is not what was loaded. Load its file again")
    definition = tree.body[0]
    if not (isinstance(definition, ast.FunctionDef) and definition.args.args):
        raise Uncompilable(f"{function.__qualname__} is not an ordinary method")
    classes = (name for name, thing in function.__globals__.items() if isinstance(thing, type))
    unbinder = _Unbinder(definition.args.args.pop(0).arg, *(name for name in classes if name not in loaded.co_varnames))
    definition.decorator_list, definition.returns = [], None
    definition.args.defaults, definition.args.kw_defaults = [], [None] * len(definition.args.kwonlyargs)
    for argument in (*definition.args.args, *definition.args.kwonlyargs):
        argument.annotation = None
    tree = ast.increment_lineno(ast.fix_missing_locations(unbinder.visit(tree)), loaded.co_firstlineno - 1)
    return compile(tree, loaded.co_filename, "exec"), unbinder.reads


@lru_cache(maxsize=32)
def _functions_in(source: str) -> list[CodeType]:
    """Returns the code of every function that a file or a notebook cell defines."""
    return list(nested_code(compile(source, "<plugin>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)))


def _outline(function_code: CodeType) -> list[Any]:
    """Returns a function's instructions, without what differs when a notebook compiles each statement alone."""
    outline: list[Any] = []
    for code in nested_code(function_code):
        outline.append(code.co_varnames)
        for step in dis.get_instructions(code):
            if step.opcode in dis.hasconst:
                outline.append(constant_text(code.co_consts[step.arg or 0]))
            elif step.opname not in ("PUSH_NULL", "EXTENDED_ARG", "NOP"):
                argument = step.positions if step.opcode in dis.hasjrel else step.argval
                outline.append((step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument))
    return outline


def _alike(owner: Any, known: Any) -> bool:
    """Whether two plugins can share compiled functions. `==` cannot tell, since it may leave out a field."""
    if owner is known or type(owner) is not type(known):
        return owner is known
    first, second = (CodeFingerprint(fields_of(each)) for each in (owner, known))
    return first.digest == second.digest and not first.opaque


class _Unbinder(ast.NodeTransformer):
    """Turns `self.name`, `self.task.name`, `super().name` and `SomeClass.name` into global names."""

    def __init__(self, name: str, *classes: str) -> None:
        self.name, self.classes = name, classes
        self.reads: dict[str, tuple[str, str]] = {}

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        base = ast.unparse(node.value).removesuffix("()")
        is_of_task = base == f"{self.name}.task" and hasattr(Task, node.attr)
        if base not in (self.name, "super", *self.classes) and not is_of_task:
            return self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            raise Uncompilable(f"a plugin assigns to {base}.{node.attr}")
        name = f"{base}.{node.attr}".replace(".", "__")
        self.reads[name] = "self.task" if is_of_task else "self" if base == self.name else base, node.attr
        return ast.copy_location(ast.Name(name, ast.Load()), node)

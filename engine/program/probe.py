"""Evaluates any expression on a run that is paused. Views and inspectors read runs this way."""

from typing import Any

from ..errors import KeyPath
from ..expressions.layout import Memory
from ..expressions.lists import Listing, Member
from ..expressions.loops import Generator, spread
from ..expressions.scope import Scope
from ..expressions.syntax import parse
from ..expressions.values import Value, scalar
from ..expressions.writer import Module, Writer
from ..runtime.namespace import PLAIN
from ..runtime.rules import Fault
from ..scenario.study import located
from .program import Program, bytecode
from .stage import Stage, Time


class Probe:
    """As in a metric, `x` is the state before the last step and `next.x` the state now.

    Before a trial's first step only `next.…` is meaningful. Lists and generators give lists, and a member its index.
    """

    def __init__(self, program: Program, text: str, path: KeyPath = ()) -> None:
        self._program, self._module = program, Module(words=dict(program.module.words))
        stage = Stage(program.world, self._module, Time.AFTER)
        with located(program.cell.layers):
            stage.out.line(f"return {stage.rule(Scope.of(parse(text, path)), lambda value: _python(stage.out, value))}")
            source = stage.source("probe(w, data)")
        namespace: dict[str, Any] = PLAIN | self._module.imports | {"WORDS_": list(self._module.words)}
        exec(bytecode(source), namespace)
        self._function, self._data = namespace["probe"], Memory(self._module.data)

    def __call__(self, world: Memory, run: int = 0) -> Any:
        try:
            return self._function(world.plain, self._data.plain)
        except Fault as fault:
            raise self._program.explain(self._module, fault.args[0], world.plain, run) from None


def _python(out: Writer, value: Value) -> str:
    if isinstance(value, Member):
        return value.index.code
    if not isinstance(value, Listing | Generator):
        x = scalar(value)
        return f"WORDS_[{x.code}]" if x.kind == "word" else x.code
    name = out.let("items", "[]")
    for visit in spread(out, value):
        with out.into(visit.block):
            out.line(f"{name}.append({_python(out, visit.item)})")
    return name

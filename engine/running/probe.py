"""Evaluates any expression on a run that is paused. Views and inspectors read runs this way."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from attrs import frozen

from ..codegen.program import list_values, plain_functions, program_of
from ..codegen.scenario_translator import ScenarioTranslator
from ..codegen.variables import Context, Time
from ..errors import KeyPath
from ..expressions.layout import Memory
from ..expressions.lists import Listing, Member
from ..expressions.loops import Generator, Unordered, spread
from ..expressions.scope import Scope
from ..expressions.syntax import parse
from ..expressions.values import Value, scalar
from ..expressions.writer import Module, Writer
from ..scenario.study import Cell, located


@frozen
class Probe:
    """One expression as a plain function of a run's world and of the probe's own `data`.

    As in a metric, `x` is the state before the last step and `next.x` the state now. Before a trial's first step only
    `next.…` is meaningful. Lists and generators give lists, and a member gives its index.
    """

    function: Callable[[Any, Any], Any]
    source: str
    module: Module
    data: Memory


@lru_cache(maxsize=512)
def probe_of(cell: Cell, expression: str, path: KeyPath = ()) -> Probe:
    """Translates an expression for the runs of a cell. Raises `ScenarioError`, at `path`, if it is wrong."""
    program = program_of(cell)
    module = Module(words=dict(program.module.words))
    translator = ScenarioTranslator(Context(cell.scenario, program.world, module), Time.PAUSED)
    with located(cell.layers):
        result = translator.rule(Scope.of(parse(expression, path)), partial(_as_python, translator.out))
        translator.out.line(f"return {result}")
        source = translator.source("probe(w, data)")
    functions = plain_functions(source, module, cell.scenario)
    functions["WORDS_"] = list(module.words)
    return Probe(functions["probe"], source, module, Memory(module.data, list_values(module, cell.scenario)))


def _as_python(out: Writer, value: Value) -> str:
    """Returns code that gives a value as ordinary numbers, strings and lists."""
    if isinstance(value, Member):
        return value.index.code
    if not isinstance(value, Listing | Generator | Unordered):
        x = scalar(value)
        return f"WORDS_[{x.code}]" if x.kind == "word" else x.code
    name = out.let("items", "[]")
    with out.only_if(""):  # an inner list is read only now, and what it loads must come first
        for visit in spread(out, value):
            with out.into(visit.block):
                out.line(f"{name}.append({_as_python(out, visit.item)})")
    return name

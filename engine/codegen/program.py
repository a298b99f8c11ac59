"""One cell as one module of Python source, with the memory that it works on."""

import inspect
import linecache
from functools import cache, lru_cache
from hashlib import sha256
from traceback import walk_tb
from types import CodeType
from typing import Any

from attrs import frozen

from ..errors import InternalError, KeyPath, ScenarioError
from ..expressions.layout import MAX_BYTES
from ..expressions.writer import Module, show
from ..runtime.namespace import PLAIN
from ..scenario.study import Cell, located
from . import dynamics
from . import learning
from . import loop
from .measuring import Measures, measure
from .learner_layout import LearnerGroup, minds
from .world import World


@frozen(eq=False)
class Program:
    cell: Cell
    source: str
    world: World
    minds: list[LearnerGroup]
    module: Module
    measures: Measures

    @property
    def bytes(self) -> int:
        """The memory that one run needs."""
        curve = 8 * len(self.measures.names) * self.cell.scenario.experiment.points
        return self.world.layout.bytes + self.module.data.bytes + sum(mind.layout.bytes for mind in self.minds) + curve

    @property
    def heavy(self) -> bool:
        """Whether one plain step might take more than a moment."""
        return max(self.module.longest_loop, 20 * self.cell.scenario.members) > 200_000

    def plain(self) -> dict[str, Any]:
        """The module's functions, as ordinary Python. Each call gives a fresh namespace."""
        namespace = PLAIN | self.module.imports
        exec(bytecode(self.source), namespace)
        return namespace

    def explain(self, module: Module, fault: int, w: Any, run: int) -> ScenarioError:
        expression, node, reason = module.faults[fault]
        if "{word}" in reason:
            reason = reason.replace("{word}", show(list(module.words)[int(w.culprit)]), 1)
        else:
            reason = reason.replace("{}", show(w.culprit), 1)
        return self.cell.layers.locate(expression.error(f"{reason} {self.moment(w, run)}", node))

    def internal_error(self, error: Exception) -> InternalError:
        """Finds the rule whose generated code raised something that it never should."""
        rule: KeyPath = ()
        for frame, line in walk_tb(error.__traceback__):
            code = frame.f_code
            if code.co_filename.startswith("<scenario") and code.co_name in self.module.rules:
                rule = self.module.rules[code.co_name][line - code.co_firstlineno]
        internal = InternalError.at(rule, error)
        self.cell.layers.locate(internal.where)
        return internal

    def moment(self, w: Any, run: int) -> str:
        when = f"at step {w.step} of" if w.step >= 0 else "at the start of"
        return f"This happened {when} trial {w.trial}, in run {run}" + (
            f" of {self.cell.label}." if self.cell.label else "."
        )


@lru_cache(maxsize=2048)
def program_of(cell: Cell) -> Program:
    try:
        return _generated(cell)
    except InternalError as error:
        cell.layers.locate(error.where)
        raise


def _generated(cell: Cell) -> Program:
    with located(cell.layers):
        world, module = World(cell.scenario), Module()
        for domain in cell.scenario.domains:
            for word in domain.values if domain.words else ():
                module.word(str(word))
        found = minds(world)
        functions = [
            dynamics.begin(world, module),
            learning.look(world, found, module),
            learning.choose(world, found, module),
            'def intervene(w):\n    """Plain runs replace this, to let someone else choose an action."""',
            dynamics.move(world, module),
            learning.learn(world, found, module),
        ]
        measuring, measures = measure(world, module)
        dynamics.check_unread(world, module.read, in_condition=cell.condition is not None)
        words = "".join(f"# The word {word!a} is {code}.\n" for word, code in module.words.items())
        source = words + "\n\n\n".join([*functions, measuring, _loop()])
        program = Program(cell, "from __future__ import annotations\n\n" + source, world, found, module, measures)
        if program.bytes > MAX_BYTES:
            advice = "Use fewer trials, or a larger experiment.record, if the curve is the cause."
            raise ScenarioError(
                ("experiment", "trials"), f"one run would take more than {MAX_BYTES / 1e9:g} GB. {advice}"
            )
        return program


@cache
def _loop() -> str:
    return inspect.getsource(loop.advance)


@lru_cache(maxsize=64)
def bytecode(source: str) -> CodeType:
    name = f"<scenario {sha256(source.encode()).hexdigest()[:12]}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)  # for tracebacks
    return compile(source, name, "exec")

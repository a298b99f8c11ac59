"""Collects the lines of one generated function."""

import ast
import builtins
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import Factory, define, evolve, frozen

from ..contracts.learner import Task
from ..errors import KeyPath, ScenarioError, title
from ..runtime.namespace import COMPILED
from .domain import NOTHING
from .layout import Field, Layout, Names
from .syntax import Definition, Expression, parse
from .values import ExpressionError, Scalar, Value, number

MAX_LINES = 20_000
MAX_ITEMS = 50_000
MAX_LOOPS = 12
MAX_TURNS = 100_000_000
MAX_NESTING = 80
TAKEN = (*COMPILED, *dir(builtins), "w", "data", "tables", "curve", "logbook")


@define
class Block:
    """Statements under a header such as `if x:`. Without a header, a place that can be filled in later."""

    header: str = ""
    lines: list["str | Block"] = Factory(list)
    rule: KeyPath = ()
    """The rule that its statements come from, if it is not that of the block around it."""
    check: str = ""
    """If its last line stops the run: code for the number of the check that failed."""
    only_names: bool = False
    """Whether its one line just gives a value a name, and so may run even where the value is not wanted."""

    def render(self, indent: int = 0, rule: KeyPath = ()) -> list[tuple[str, KeyPath]]:
        """Each line of source, with the rule that it comes from."""
        if indent > MAX_NESTING:
            raise ScenarioError((), f"a rule has conditions nested more than {MAX_NESTING} deep. Use a list.")
        inner, rule, body = indent + bool(self.header), self.rule or rule, []
        for line in self.lines:
            body += line.render(inner, rule) if isinstance(line, Block) else [("    " * inner + line, rule)]
        if not self.header:
            return body
        return [("    " * indent + self.header, rule), *(body or [("    " * inner + "pass", rule)])]

    @property
    def empty(self) -> bool:
        return not self.header and all(isinstance(line, Block) and line.empty for line in self.lines)

    @property
    def cost_if_unwanted(self) -> float:
        """How many lines it has, if running them needlessly does no harm. Otherwise infinity."""
        if self.only_names or self.header:
            return 1 if self.only_names else math.inf
        return sum(line.cost_if_unwanted if isinstance(line, Block) else math.inf for line in self.lines)

    @property
    def can_fail(self) -> bool:
        return bool(self.check) or any(isinstance(line, Block) and line.can_fail for line in self.lines)


@frozen
class Repeats:
    """How often a line runs in one step, if every condition around it holds."""

    least: float = 1
    most: float = 1


@frozen
class Check:
    """What to say if one of the checks in generated code fails. `{}` in the reason stands for `w.bad_value`."""

    expression: Expression
    node: ast.AST | None
    reason: str
    is_of_word: bool


@frozen
class PluginMethod:
    """Names a plugin's method by where the scenario uses the plugin, so that each cell can supply its own."""

    kind: str
    owner: str
    """The agent whose learner it is, or the metric's name. Empty for the environment."""
    method: str
    slot: int = 0
    """Which of the agent's learners."""
    task: Task | None = None
    """What that learner is up against."""


@define
class Module:
    """What the functions of one generated module share."""

    data: Layout = Factory(lambda: Layout("data"))
    """Lists, scratch space, and results worth remembering. Runs of one cell can share it in turn."""
    reserved_bytes: int = 0
    """How much of `data` takes memory only if a run is long enough to reach it."""
    checks: list[Check] = Factory(list)
    words: dict[str, int] = Factory(dict)
    imports: dict[str, Any] = Factory(dict)
    """The engine's own types and functions that the source calls, by the names that they have there."""
    plugins: dict[str, PluginMethod] = Factory(dict)
    """The same for the methods of plugins."""
    tables: dict[Any, Field] = Factory(dict)
    lists: dict[str, Field] = Factory(dict)
    """The parameters that are lists of numbers. Their entries are filled in when a run starts."""
    constants: set[str] = Factory(set)
    """The parameters whose values are written into the source."""
    lines: int = 0
    items: int = 0
    longest_loop: float = 1
    """The most turns that one loop may take in one step."""
    read: set[Definition] = Factory(set)
    """The definitions and functions that some rule has used."""
    for_metrics: dict[Definition, Scalar] = Factory(dict)
    """The definitions that `transition` stores, so that `measure` need not work them out again."""
    rules: dict[str, list[KeyPath]] = Factory(dict)
    """For each function, the rule that each of its lines comes from."""

    def word(self, word: str) -> int:
        return self.words.setdefault(word, len(self.words))

    def table(self, name_hint: str, values: Any) -> Field:
        """Returns a field that holds a list which no run changes. Equal lists are stored once."""
        array = np.asarray(values)
        key = array.dtype.str, array.shape, array.tobytes()
        if key not in self.tables:
            self.tables[key] = self.data.add(name_hint, array.dtype.name, array.shape, array)
        return self.tables[key]

    def parameter_list(self, name: str, shape: tuple[int, ...]) -> Field:
        """Returns the field of a parameter that is a list of numbers."""
        if name not in self.lists:
            self.lists[name] = self.data.add(name, "float64", shape)
        return self.lists[name]

    def use(self, name_hint: str, thing: Any) -> str:
        """Returns the name under which the source can call one of the engine's types or functions."""
        return self._import(self.imports, name_hint, thing)

    def use_plugin(self, name_hint: str, method: PluginMethod) -> str:
        """Returns the name under which the source can call a plugin's method."""
        return self._import(self.plugins, name_hint, method)

    def _import(self, into: dict[str, Any], name_hint: str, thing: Any) -> str:
        """These names end in an underscore, which no local name does."""
        name = next((name for name, known in into.items() if known == thing), None)
        name = name or Names(*(known[:-1] for known in (*self.imports, *self.plugins))).fresh(name_hint) + "_"
        into[name] = thing
        return name


class Writer:
    def __init__(self, module: Module, constant: bool = False) -> None:
        self.module = module
        self.constant = constant
        """Whether everything must be worked out now, with no lines written."""
        self.names = Names(*TAKEN)
        self.top = self.block = Block()
        self.depth = 0
        """How many loops enclose the next line."""
        self.repeats = Repeats()
        """How often the next line runs in one step."""
        self.certain = True
        """Whether the next line is sure to run."""
        self.may_be_unread = False
        """Whether the next line is part of a definition that only some branches read; see `postponing.py`."""
        self.at: tuple[Expression, ast.AST | None] | None = None
        self.rule: KeyPath = ()
        self.last_rule: KeyPath = ()
        """The rule that was translated last. The lines that store its result belong to it."""

    def line(self, line: str | Block, only_names: bool = False) -> None:
        self.module.lines += 1
        if self.module.lines > MAX_LINES:
            reason = f"the scenario grows past {MAX_LINES:,} lines of code. Use populations and lists."
            raise ScenarioError(self.rule, reason)
        self.block.lines.append(Block(lines=[line], rule=self.rule or self.last_rule, only_names=only_names))

    def spend(self) -> None:
        """Counts one unrolled turn or one call, so that no scenario can keep the translator busy for long."""
        self.module.items += 1
        if self.module.items > MAX_ITEMS:
            raise ExpressionError(
                f"more than {MAX_ITEMS:,} items and calls would have to be worked out before the run."
            )

    def assign(self, target: str | Field, code: str | Field) -> None:
        self.line(f"{target} = {tidy(str(code))}")

    def let(self, name_hint: str, code: str) -> str:
        """Writes `name = code` with a new local name, and returns that name."""
        name = self.names.fresh(name_hint)
        self.assign(name, code)
        return name

    def hold(self, x: Scalar, name_hint: str = "t") -> Scalar:
        """Returns the same number in a local, so that mentioning it twice does not compute it twice."""
        if x.known or x.code.isidentifier():
            return x
        name = self.names.fresh(name_hint)
        self.line(f"{name} = {tidy(x.code)}", only_names=True)
        return x.named(name)

    def keep(self, value: Value, name_hint: str) -> Value:
        """Returns any value as `hold` does a number. A list, or an entry of a domain, is cheap to mention as it is."""
        return self.hold(value, name_hint) if isinstance(value, Scalar) and not value.place else value

    def present(self, x: Scalar) -> Scalar:
        """The same value, where "nothing yet" cannot stand in for it. The run stops if it is that."""
        if not x.optional:
            return x
        x, reason = self.hold(x), f'this is "{NOTHING}", since a sensor is unread. Give the sensor a start, or test it.'
        self.require(
            f"({x.code} != {self.word(NOTHING).code})" if x.kind == "word" else f"({x.code} == {x.code})", reason
        )
        options = x.options and [option for option in x.options if option != NOTHING]
        return evolve(x, optional=False, options=options)

    def word(self, word: str, written: bool = False) -> Scalar:
        code = str(self.module.word(word))
        return Scalar(code, "word", keys=frozenset(), constant=word, options=(word,), written=written)

    def literal(self, value: Any) -> Scalar:
        return self.word(value) if isinstance(value, str) else number(value)

    def require(self, test: str | bool, reason: str, bad_value: Scalar | None = None) -> None:
        """Stops the run unless the test holds. `{}` in the reason stands for `bad_value`."""
        if test in (True, "True"):
            return
        if test is False and (self.certain or self.constant):
            raise ExpressionError(reason.replace("{}", show(bad_value.constant if bad_value else ""), 1))
        assert self.at
        if self.at[0].path != self.rule:
            reason += f" It was evaluated for {title(self.rule)}."
        with self.inside(f"if {tidy(f'not {test}')}:") as block:
            block.check = str(len(self.module.checks))
            if bad_value:
                self.assign("w.bad_value", bad_value.code)
            self.line(f"raise Fault({len(self.module.checks)})")
        self.module.checks.append(Check(*self.at, reason, is_of_word=bool(bad_value and bad_value.kind == "word")))

    @contextmanager
    def blaming(self, path: KeyPath) -> Iterator[None]:
        """Lets checks that belong to no expression name a key of the scenario."""
        before, self.at, self.rule = (self.at, self.rule), (parse("0", path), None), path
        try:
            yield
        finally:
            self.at, self.rule = before

    @contextmanager
    def into(self, block: Block, *, loop: bool = False, certain: bool = False) -> Iterator[Block]:
        """Writes to a block for a while, without placing it."""
        before = self.block, self.depth, self.certain
        self.block, self.depth, self.certain = block, self.depth + loop, self.certain and certain
        try:
            if self.depth > MAX_LOOPS:
                raise ExpressionError(f"generators are nested more than {MAX_LOOPS} deep.")
            yield block
        finally:
            self.block, self.depth, self.certain = before

    @contextmanager
    def inside(self, header: str, *, loop: bool = False, certain: bool = False) -> Iterator[Block]:
        """Writes a block, and places it when it is whole, after anything that was hoisted meanwhile."""
        with self.into(Block(header), loop=loop, certain=certain) as block:
            yield block
        self.line(block)

    def only_if(self, test: str, *, certain: bool = False) -> AbstractContextManager[Block]:
        """Writes a block under a condition, or under none if `test` is empty."""
        return self.inside(f"if {test}:", certain=certain) if test else self.inside("", certain=True)

    @contextmanager
    def section(self, test: str) -> Iterator[None]:
        """Writes a block under a condition, out of which nothing is hoisted. It needs a translator of its own."""
        with self.only_if(test, certain=True) as block:
            before, self.top = self.top, block
            try:
                yield
            finally:
                self.top = before

    @contextmanager
    def hoisted(self) -> Iterator[None]:
        """Writes at the top level of the function, ahead of any block that is still open."""
        before = self.block, self.depth, self.repeats, self.certain, self.may_be_unread, self.at, self.rule
        self.block, self.depth, self.repeats, self.certain, self.may_be_unread = self.top, 0, Repeats(), True, False
        try:
            yield
        finally:
            self.block, self.depth, self.repeats, self.certain, self.may_be_unread, self.at, self.rule = before

    @contextmanager
    def repeating(self, length: Scalar) -> Iterator[None]:
        """Counts the turns of a loop that is about to be written, with those of all the loops around it."""
        before = self.repeats
        self.repeats = Repeats(before.least * max(length.low, 1), before.most * max(length.high, 1))
        self.module.longest_loop = max(self.module.longest_loop, self.repeats.most)
        reason = f"this would loop over more than {MAX_TURNS:,} items in one step."
        try:
            if self.repeats.least > MAX_TURNS:
                raise ExpressionError(reason)
            if self.repeats.most > MAX_TURNS:  # only the run can tell
                with self.hoisted():
                    turns = self.let("turns", "0")
                self.line(f"{turns} += {tidy(length.code)}")
                self.require(f"({turns} <= {MAX_TURNS})", reason)
            yield
        finally:
            self.repeats = before


@lru_cache(maxsize=8192)
def tidy(code: str) -> str:
    """Without needless brackets."""
    return code if "(" not in code else ast.unparse(ast.parse(code, mode="eval"))


def show(value: Any) -> str:
    return f'"{value}"' if isinstance(value, str) else repr(value).removesuffix(".0")


def operations_in(code: str) -> int:
    """Returns how many operators and calls a piece of code has."""
    kinds = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call)
    return sum(isinstance(node, kinds) for node in ast.walk(ast.parse(code, mode="eval")))

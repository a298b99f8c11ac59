"""Works out expressions of parameters, before anything runs."""

import ast
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve

from ..errors import KeyPath, ScenarioError
from .functions import CONSTANTS, FUNCTIONS
from .lists import Member, constant, contents
from .loops import Generator, listed
from .scope import Scope
from .syntax import Definition, parse
from .translator import Translator
from .values import ExpressionError, Value
from .writer import Module, Writer


class Constants(Translator):
    def __init__(self, stated: dict[str, Any], definitions: dict[str, Definition], quoted: set[str]) -> None:
        """`quoted` are the words that the scenario's expressions mention."""
        super().__init__(Writer(Module(), constant=True))
        self._stated, self._definitions, self._quoted = stated, definitions, quoted
        self._values: dict[str, Any] = {}
        self._open: list[str] = []
        self._read: set[str] = set()
        self.size_parameters: set[str] = set()
        self.parameters_read: set[str] = set()
        """Each parameter that an expression has read."""

    def parameters(self) -> dict[str, Any]:
        return {name: self.parameter(name) for name in sorted(self._stated)}

    def evaluate(self, text: str, path: KeyPath, sizes: bool = False) -> Any:
        before, self._read = self._read, set()
        self.out.module.items = 0
        try:
            return self.rule(Scope.of(parse(text, path)), self._contents)
        finally:
            self.size_parameters |= self._read if sizes else set()
            self._read = before

    def is_expression(self, text: str) -> bool:
        """Whether text that could be a word is better read as an expression of parameters."""
        if _is_drawn(text):
            return False
        try:
            tree = parse(text, ()).tree
        except ScenarioError:
            return False
        if isinstance(tree, ast.Name):
            return text not in self._quoted and (text in self._stated or self._is_constant(text))
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        known = (self._stated, self._definitions, FUNCTIONS, CONSTANTS, bound)
        return text not in self._quoted and all(any(name.id in table for table in known) for name in names)

    def _is_constant(self, definition: str) -> bool:
        with suppress(ScenarioError):
            return definition in self._definitions and self.evaluate(definition, ()) is not None
        return False

    def lookup(self, name: str, scope: Scope) -> Value | None:
        if name in self._stated:
            self._read.add(name)
            self.parameters_read.add(name)
            return constant(self.out, name, self.parameter(name))
        definition = self._definitions.get(name)
        if definition is None or definition.arguments is not None:
            return None
        if name in scope.calling:
            raise ExpressionError(f"these depend on each other in a cycle: {' -> '.join((*scope.calling, name))}.")
        self.out.spend()
        return self.value(definition.body.tree, evolve(Scope.of(definition.body), calling=(*scope.calling, name)))

    def vocabulary(self) -> Iterable[str]:
        return [*self._stated, *self._definitions]

    def function(self, name: str, owner: Member | None) -> Definition | Callable[..., Any] | None:
        found = self._definitions.get(name)
        return found if found and found.arguments is not None else None

    def unknown(self, name: str, scope: Scope) -> ExpressionError:
        return ExpressionError(f"{super().unknown(name, scope)} Only parameters can be used here.")

    def _contents(self, value: Value) -> Any:
        return contents(self.out, listed(self.out, value) if isinstance(value, Generator) else value)

    def parameter(self, name: str) -> Any:
        """One parameter's value, worked out."""
        if name not in self._values:
            if name in self._open:
                cycle = " -> ".join((*self._open[self._open.index(name) :], name))
                raise ScenarioError(("parameters", name), f"these depend on each other in a cycle: {cycle}.")
            self._open.append(name)
            try:
                self._values[name] = self.worked_out(self._stated[name], ("parameters", name))
            finally:
                self._open.pop()
        return self._values[name]

    def worked_out(self, value: Any, path: KeyPath) -> Any:
        """A stated value with its expressions worked out. A list in which any text is a word is a list of words."""
        if isinstance(value, str):
            if value != path[1] and self.is_expression(value):
                return self.evaluate(value, path)
            return _map_rows(value) if "\n" in value and value.strip() else value
        if isinstance(value, list):
            if len(path) > 16:
                raise ScenarioError(path, "lists can be nested at most 15 deep.")
            if all(isinstance(item, str) for item in value) and not all(map(self.is_expression, value)):
                return value
            return [self.worked_out(item, (*path, i)) for i, item in enumerate(value)]
        if not (isinstance(value, np.ndarray) or (isinstance(value, int | float) and abs(value) <= 1e308)):
            raise ScenarioError(path, "a parameter is a finite number, a word, or a list of them.")
        return value


def _is_drawn(text: str) -> bool:
    """Whether text is a map even if Python could read it, as it could `1.#` over `###`: a number and comments."""
    rows = [row.strip() for row in text.strip().splitlines()]
    if len(rows) < 2 or any(re.search(r"[\s(\[]", row) for row in rows):
        return False
    return "#" in text or len(set(map(len, rows))) == 1


def _map_rows(text: str) -> list[str]:
    """Returns the rows of a map without their common indent. Other spaces are cells, unless they make it ragged."""
    lines = text.splitlines()
    drawn = [at for at, line in enumerate(lines) if line.strip()]
    indent = min(len(lines[at]) - len(lines[at].lstrip()) for at in drawn)
    rows = [line[indent:] for line in lines[drawn[0] : drawn[-1] + 1]]
    trimmed = [row.rstrip() for row in rows]
    is_ragged, fits_trimmed = len(set(map(len, rows))) > 1, len(set(map(len, trimmed))) == 1
    return trimmed if is_ragged and fits_trimmed else rows

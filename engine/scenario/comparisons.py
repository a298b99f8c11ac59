"""Finds the words that a scenario's rules compare each parameter with, so that a misspelt value can be refused."""

import ast
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import Any

from ..errors import KeyPath, ScenarioError
from ..expressions.syntax import Definition, define, parse
from .layers import RULE_TABLES, Document

_NEGATIONS = ("a", "an", "anti", "de", "dis", "im", "in", "ir", "no", "non", "not", "un")


def compared_words(document: Document) -> dict[str, dict[str, KeyPath]]:
    """Returns, for each name, the words that it meets in `==`, `!=` or `in`, with a rule for each."""
    rules = (rule for key in ("parameters", *RULE_TABLES) for rule in _rules(document.get(key), (key,)))
    return _compared_words(tuple(rules))


def _rules(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _rules(item, (*path, key))


@lru_cache(maxsize=64)
def _compared_words(rules: tuple[tuple[KeyPath, str], ...]) -> dict[str, dict[str, KeyPath]]:
    definitions, flow = [], _DataFlow()
    for path, text in rules:
        with suppress(ScenarioError):  # it is a word, or its fault is reported when it is translated
            if path[0] == "parameters" and len(path) > 2:
                flow.sources_of[str(path[1])].add(f"'{text}")
            elif path[-2:-1] in (("definitions",), ("parameters",)):
                definitions.append(define(str(path[-1]), text, path))
            else:
                definitions.append(Definition("", parse(text, path)))
    flow.arguments = {each.name: each.arguments for each in definitions if each.arguments}
    for definition in definitions:
        flow.add(definition)
    found: dict[str, dict[str, KeyPath]] = defaultdict(dict)
    maps = _maps(rules, flow)
    for one, other, path in flow.comparisons:
        if maps and maps & flow.reaching(one | other):  # it compares characters, and not words
            continue
        words = sorted(source[1:] for source in flow.reaching(other) if source.startswith("'"))
        for name in flow.reaching(one) if words else ():
            found[name] = dict.fromkeys(words, path) | found[name]
    return dict(found)


def _maps(rules: tuple[tuple[KeyPath, str], ...], flow: "_DataFlow") -> set[str]:
    """Returns the parameters whose words the rules may take apart into characters."""
    words = {str(path[1]) for path, text in rules if path[0] == "parameters" and len(path) == 2 and "[" not in text}
    lists = {str(path[1]) for path, _ in rules if path[0] == "parameters" and len(path) == 3}
    items_indexed = (flow.indexed - lists) | flow.nested
    return (words & flow.reaching(flow.indexed)) | (lists & flow.reaching(items_indexed))


class _DataFlow:
    """Where values may come from. A source is a name, an argument as `function(argument`, or a word as `'word`."""

    def __init__(self) -> None:
        self.sources_of: dict[str, set[str]] = defaultdict(set)
        self.arguments: dict[str, tuple[str, ...]] = {}
        self.comparisons: list[tuple[set[str], set[str], KeyPath]] = []
        self.indexed: set[str] = set()
        """The sources that are indexed or looped over."""
        self.nested: set[str] = set()
        """Those whose items are indexed or looped over in their turn."""

    def add(self, definition: Definition) -> None:
        tree, path = definition.body.tree, definition.body.path
        local = {argument: f"{definition.name}({argument}" for argument in definition.arguments or ()}
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                local[node.id] = f"{path}({node.id}"
        self.sources_of[definition.name] |= _sources(tree, local)
        for node in ast.walk(tree):
            if isinstance(node, ast.comprehension):
                for target in _sources(node.target, local):
                    self.sources_of[target] |= _sources(node.iter, local)
                self._add_index(node.iter, local)
            elif isinstance(node, ast.Subscript):
                self._add_index(node.value, local)
                if isinstance(node.slice, ast.Tuple):
                    self.nested |= _sources(node.value, local)
            elif isinstance(node, ast.Call):
                for function in _sources(node.func, local):
                    passed = dict(zip(self.arguments.get(function, ()), node.args, strict=False))
                    for argument, value in (passed | {str(k.arg): k.value for k in node.keywords}).items():
                        self.sources_of[f"{function}({argument}"] |= _sources(value, local)
            elif isinstance(node, ast.Compare):
                for one, other in pairwise(_sources(side, local) for side in (node.left, *node.comparators)):
                    self.comparisons += [(one, other, path), (other, one, path)]

    def _add_index(self, container: ast.expr, local: dict[str, str]) -> None:
        self.indexed |= _sources(container, local)
        if isinstance(container, ast.Subscript):
            self.nested |= _sources(container, local)

    def reaching(self, sources: set[str]) -> set[str]:
        """Returns these sources, and all those that their values may come from."""
        found, waiting = set(sources), list(sources)
        while waiting:
            new = self.sources_of.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found


def _sources(node: ast.expr, local: dict[str, str]) -> set[str]:
    """Returns the names and words whose value an expression may simply pass on."""
    match node:
        case ast.Constant(value=str(word)):
            return {f"'{word}"}
        case ast.Name(id=name):
            return {local.get(name, name)}
        case ast.Attribute(attr=name):
            return {name}
        case ast.Call(func=inner) | ast.Subscript(value=inner) | ast.GeneratorExp(elt=inner) | ast.ListComp(elt=inner):
            return _sources(inner, local)
        case ast.IfExp(body=one, orelse=other):
            return _sources(one, local) | _sources(other, local)
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items) | ast.BoolOp(values=items):
            return {source for item in items for source in _sources(item, local)}
    return set()


def near_miss(word: str, known: Iterable[str]) -> str | None:
    """Returns the known word that this one probably misspells. `west` is not `east`, nor is `unfair` `fair`."""
    plain = unicodedata.normalize("NFKC", word).casefold()
    return next((other for other in sorted(known) if _is_misspelling(plain, other.casefold())), None)


def _common_prefix_length(short: str, long: str) -> int:
    return next((at for at, letter in enumerate(short) if letter != long[at]), len(short))


def _is_misspelling(one: str, other: str) -> bool:
    numbering = r"\d+|(?<=[-_ ])[a-z]$"  # level1 and level2, or plan_a and plan_b
    numbered_alike = re.sub(numbering, "", one) == re.sub(numbering, "", other)
    short, long = sorted((re.sub(r"[-_\s]", "", word) for word in (one, other)), key=len)
    if short == long:
        return True
    if numbered_alike or len(long) < 3 or any(long == prefix + short for prefix in _NEGATIONS):
        return False
    start = _common_prefix_length(short, long)
    end = _common_prefix_length(short[start:][::-1], long[start:][::-1])
    was, became = short[start : len(short) - end], long[start : len(long) - end]
    if len(became) == 1 or (len(became) == 2 and was == became[::-1]):  # one letter is wrong, or two are swapped
        return True
    return SequenceMatcher(None, short, long).ratio() >= (0.75 if start >= 3 else 0.85)

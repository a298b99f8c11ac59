"""Makes a scenario smaller for as long as the engine and the interpreter disagree on it in the same way."""

import ast
import copy
from itertools import pairwise

from .comparison import compare, toml_of
from .random_scenarios import random_scenario


def report(seed, compiled=False):
    """Returns the shrunk scenario of a seed as TOML, under a comment that says what is expected and what is seen."""
    text = toml_of(shrink(random_scenario(seed), compiled))
    verdict = compare(text, compiled)
    return f"# Seed {seed}: {verdict.outcome.value}.\n# {' '.join(verdict.detail.split())}\n{text}"


def shrink(document, compiled=False):
    """Returns a document from which no single key or part of an expression can be taken."""
    outcome = compare(toml_of(document), compiled).outcome

    def still_disagrees(candidate):
        try:
            return compare(toml_of(candidate), compiled).outcome is outcome
        except Exception:  # the cut left a scenario that means nothing, such as one with an unknown name
            return False

    size = None
    while size != len(toml_of(document)):
        size = len(toml_of(document))
        for path in list(paths(document)):
            while smaller := next(filter(still_disagrees, cuts(document, path)), None):
                document = smaller
    return document


def paths(table):
    """Yields the path of every key, those of later tables first, since they read the earlier ones."""
    for key in reversed(table):
        yield (key,)
        if isinstance(table[key], dict):
            yield from ((key, *path) for path in paths(table[key]))


def cuts(document, path):
    """Yields copies of a document in which the value at a path is gone or simpler."""
    value = document
    for key in path:
        if key not in value:
            return
        value = value[key]
    for replacement in [None, *simpler(value)] if path != ("experiment", "runs") else []:
        table = candidate = copy.deepcopy(document)
        for key in path[:-1]:
            table = table[key]
        if replacement is None:
            del table[path[-1]]
        else:
            table[path[-1]] = replacement
        yield candidate


def simpler(value):
    """Returns smaller numbers, or shorter expressions, with the shortest first."""
    if type(value) is int:
        return [n for n in (1, 2, 5) if n < value]
    if not isinstance(value, str) or "\n" in value:  # text of several lines is a map
        return []
    text = ast.unparse(ast.parse(f"({value})"))  # a bare generator needs the brackets
    found = {text}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.expr):
            head, tail = text[: node.col_offset], text[node.end_col_offset :]
            parts = [f"({ast.unparse(part)})" for part in ast.walk(node) if isinstance(part, ast.expr)]
            found.update(head + part + tail for part in ["(0)", "(1)", *parts[1:8]])
        if isinstance(node, ast.comprehension):
            found.update(text.replace(f" if {ast.unparse(test)}", "", 1) for test in node.ifs)
        if isinstance(node, ast.List | ast.Set | ast.Call):
            items = node.args if isinstance(node, ast.Call) else node.elts
            found.update(text[: a.col_offset] + text[b.col_offset :] for a, b in pairwise(items))
    shorter = [tidied for candidate in found if (tidied := tidy(candidate)) and len(tidied) < len(value)]
    return sorted(set(shorter), key=lambda candidate: (len(candidate), candidate))


def tidy(text):
    """Returns an expression without needless brackets, or None if it is no expression."""
    try:
        return ast.unparse(ast.parse(text, mode="eval"))
    except SyntaxError:
        return None

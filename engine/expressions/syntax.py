"""Parses expressions, and admits only the syntax of the scenario language."""

import ast
import keyword
import unicodedata
import warnings
from functools import lru_cache
from itertools import pairwise

from attrs import field, frozen

from ..errors import KeyPath, ScenarioError

MAX_LENGTH = 100_000
MAX_DEPTH = 120
RESERVED = {"next", "me", "agents", "step", "trial"}
_ALLOWED = (
    *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.keyword, ast.List, ast.Tuple, ast.Set),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.GeneratorExp, ast.ListComp, ast.SetComp),
    *(ast.comprehension, ast.Slice),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.USub, ast.UAdd, ast.Not),
    *(ast.And, ast.Or, ast.cmpop, ast.expr_context),
)
_ADVICE = {
    ast.BitXor: "Write ** for a power.",
    ast.BitAnd: 'Write "and".',
    ast.BitOr: 'Write "or".',
    ast.Invert: 'Write "not".',
}


@frozen(eq=False)
class Expression:
    text: str
    path: KeyPath
    tree: ast.expr = field(repr=False)
    internal: bool = False

    def error(
        self, reason: str, node: ast.AST | None = None, kind: type[ScenarioError] = ScenarioError
    ) -> ScenarioError:
        near = ast.get_source_segment(_wrap(self.text), node) if node else None
        return kind(self.path, reason, (near or self.text).strip("()\n ").partition("\n")[0])

    @property
    def names(self) -> frozenset[str]:
        """Every name and attribute in it."""
        return _names(self.tree)


@frozen(eq=False)
class Definition:
    name: str
    body: Expression
    arguments: tuple[str, ...] | None = None
    """None unless it is a function."""
    lazy: bool = False
    """Whether arguments are evaluated where the body reads them, and not before the call."""


def parse(rule: str | float | bool, path: KeyPath, *, internal: bool = False) -> Expression:
    """Only the engine's own, `internal`, expressions may use names that start with an underscore."""
    text = rule if isinstance(rule, str) else repr(rule)
    try:
        return Expression(text, path, _tree(text, internal), internal)
    except SyntaxError as error:
        raise ScenarioError(path, f"{error.msg}", error.text or text.strip().partition("\n")[0]) from None


def define(key: str, rule: str | float | bool, path: KeyPath) -> Definition:
    """`key` is a name, or a call such as `path(g)`."""
    name, bracket, rest = (part.strip() for part in key.partition("("))
    arguments = tuple(argument.strip() for argument in rest[:-1].split(",") if rest[:-1].strip())
    if bracket and (not rest.endswith(")") or len(set(arguments)) < len(arguments)):
        raise ScenarioError(path, 'write a function as "name(a, b)", with a different name for each argument.')
    check_name(name, path)
    for argument in arguments:
        check_name(argument, path, reserved={"next"})
    return Definition(name, parse(rule, path), arguments if bracket else None)


def check_name(name: str, path: KeyPath, reserved: set[str] = RESERVED) -> None:
    if keyword.iskeyword(name) or name in reserved:
        raise ScenarioError(path, f'"{name}" already has a meaning in expressions. Choose another name.')
    if not name.isidentifier() or name.startswith("_"):
        raise ScenarioError(path, f'"{name}" cannot be a name: start with a letter, then use letters, digits and _.')
    if (normal := unicodedata.normalize("NFKC", name)) != name:
        raise ScenarioError(path, f'expressions would read "{name}" as "{normal}". Write that instead.')


@lru_cache(maxsize=4096)
def _names(tree: ast.expr) -> frozenset[str]:
    return frozenset(getattr(node, "id", None) or getattr(node, "attr", "") for node in ast.walk(tree))


def _wrap(text: str) -> str:
    return f"({text}\n)"  # the brackets let it span lines, and be a bare generator


@lru_cache(maxsize=4096)
def _tree(text: str, internal: bool) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise SyntaxError(f"an expression may have at most {MAX_LENGTH:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_wrap(text), mode="eval").body
            ast.parse(f"[{text}\n]", mode="eval")  # refuses "1) + (2"
    except SyntaxError as error:
        raise SyntaxError(f"this is not an expression: {error.msg.rstrip('.')}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise SyntaxError("this is not an expression, or it is nested too deeply.") from None
    if isinstance(tree, ast.Tuple) and not tree.elts:
        raise SyntaxError("the expression is empty.")
    _admit(tree, internal, 0)
    for number, node in enumerate(ast.walk(tree)):
        vars(node)["number"] = number  # names the random stream of a call, whatever the spacing
    return tree


def _admit(node: ast.AST, internal: bool, depth: int) -> None:
    name = getattr(node, "id", None) or getattr(node, "attr", "")
    if depth > MAX_DEPTH:
        raise SyntaxError(f"this is nested more than {MAX_DEPTH} deep. Split it into definitions, or use sum().")
    if not isinstance(node, _ALLOWED) or getattr(node, "is_async", False):
        shown = f'"{ast.unparse(node)}"' if isinstance(node, ast.expr) else "that operator"
        raise SyntaxError(f"{shown} is not part of the scenario language. {_ADVICE.get(type(node), '')}".strip())
    if isinstance(node, ast.Constant) and not isinstance(node.value, int | float | str):
        raise SyntaxError(f"{ast.unparse(node)} is not a number or a word.")
    if isinstance(node, ast.Constant) and isinstance(node.value, int) and abs(node.value) > 1e308:
        raise SyntaxError("that number is too large.")
    if isinstance(node, ast.Constant) and isinstance(node.value, int) and float(node.value) != node.value:
        raise SyntaxError(f"whole numbers are exact only up to 2 ** 53. If it may be rounded, write {node.value:.17g}.")
    if isinstance(node, ast.Compare) and any(map(_never_equal, pairwise([node.left, *node.comparators]), node.ops)):
        raise SyntaxError("in Python a list, a tuple and a range never equal each other. Write both sides alike.")
    if name.startswith("_") and name != "_" and not internal:
        raise SyntaxError(f'unknown name "{name}".')
    for child in ast.iter_child_nodes(node):
        _admit(child, internal, depth + 1)


def _never_equal(sides: tuple[ast.expr, ast.expr], operator: ast.cmpop) -> bool:
    """Whether a comparison is between sequences that are written as different kinds."""
    left, right = sides
    if isinstance(operator, ast.In | ast.NotIn):
        others = right.elts if isinstance(right, ast.List | ast.Tuple | ast.Set) else []
    else:
        others = [right]
    return any(len({_sequence_kind(left), _sequence_kind(other)} - {None}) == 2 for other in others)


def _sequence_kind(node: ast.expr) -> type | None:
    match node:
        case ast.List() | ast.ListComp():
            return list
        case ast.Tuple():
            return tuple
        case ast.Call(ast.Name("range")):
            return range
    return None

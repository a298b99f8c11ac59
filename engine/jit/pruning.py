"""Removes the branches that a table's shape rules out, before Numba compiles them and all that they call."""

import operator
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import analysis, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass

from ..runtime.masks import has_mask

_OPERATORS = {operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge, operator.mul, operator.not_}
_FUNCTIONS = (bool, has_mask)


@register_pass(mutates_CFG=True, analysis_only=False)
class PruneByShape(FunctionPass):  # type: ignore[misc]
    """Turns each branch whose test reads only shapes and whole constants into a jump."""

    _name = "coordtui_prune_by_shape"

    def __init__(self) -> None:  # which Numba declares abstract
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function, arguments, changed = state.func_ir, [_shapes(kind) for kind in state.args], False
        while _prune(function, arguments):  # a variable may now have one assignment left, as after `a or b`
            for label in analysis.compute_cfg_from_blocks(function.blocks).dead_nodes():
                del function.blocks[label]
            function._definitions, changed = ir_utils.build_definitions(function.blocks), True
        return changed


def _shapes(kind: Any) -> Any:
    """Returns an object with the fields and shapes that every value of a type has, or None if there are none."""
    if isinstance(kind, types.Record):
        return SimpleNamespace(**{name: _shapes(member) for name, member in kind.members})
    return SimpleNamespace(shape=kind.shape) if isinstance(kind, types.NestedArray) else None


def _prune(function: Any, arguments: list[Any]) -> bool:
    """Replaces each test whose outcome is known, and its branch. Returns whether there was such a branch."""
    known: dict[str, Any] = {}
    pruned = False
    for _, block in sorted(function.blocks.items()):
        for statement in block.find_insts(ir.Assign):
            name = statement.target.name
            if len(function._definitions[name]) == 1:
                known[name] = _constant(statement.value, known, arguments)
                if type(known[name]) is bool:
                    statement.value = function._definitions[name][0] = ir.Const(known[name], statement.loc)
        last = block.terminator
        if isinstance(last, ir.Branch) and type(test := known.get(last.cond.name)) is bool:
            block.body[-1], pruned = ir.Jump(last.truebr if test else last.falsebr, last.loc), True
    return pruned


def _constant(value: Any, known: dict[str, Any], arguments: list[Any]) -> Any:
    """Returns what the right side of an assignment always comes to, or None if that is not known."""
    if isinstance(value, ir.Arg):
        return arguments[value.index]
    if isinstance(value, ir.Var):
        return known.get(value.name)
    if isinstance(value, ir.Const | ir.Global):
        usable = type(value.value) in (bool, int) or any(value.value is function for function in _FUNCTIONS)
        return value.value if usable else None
    if not isinstance(value, ir.Expr):
        return None
    operands: list[Any] = [known.get(variable.name) for variable in value.list_vars()]
    if any(operand is None for operand in operands):
        return None
    if value.op == "getattr":
        return getattr(operands[0], value.attr, None)
    if value.op == "getitem" and type(operands[0]) is tuple:
        return dict(enumerate(operands[0])).get(operands[1])
    if value.op in ("binop", "unary") and value.fn in _OPERATORS:
        return value.fn(*operands)
    return operands[0](*operands[1:]) if value.op == "call" else None

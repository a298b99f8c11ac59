"""The values that a metric cannot pass, at which its bands and its axis stop."""

import ast
from contextlib import suppress
from functools import cache
from math import inf
from typing import NamedTuple

import numpy as np

from coordtui.engine import CellResult, Floats


class Limits(NamedTuple):
    low: float = -inf
    high: float = inf

    def kept_by(self, values: Floats) -> "Limits":
        """Returns it without any end that these values pass. A stated range is only the usual one."""
        slack = 1e-9 * np.abs(values)  # a mean of ones may be rounded to just over 1
        with np.errstate(invalid="ignore"):
            below, above = (values + slack < self.low).any(), (values - slack > self.high).any()
        return Limits(-inf if below else self.low, inf if above else self.high)

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)


def limits_of(cell: CellResult, metric: str) -> Limits:
    """Returns a metric's stated range, or else the range that follows from what it measures."""
    if stated := cell.metadata.metric(metric).range:
        return Limits(*stated)
    if metric == "steps":
        return Limits(0, cell.experiment.max_steps)
    match (cell.document.get("metrics") or {}).get(metric.partition(".")[0]):
        case {"use": "shares"} | {"shares": _}:
            return Limits(0, 1)
        case {"use": "entropy"} | {"entropy": _}:
            return Limits(0)
        case {"use": "mean" | "last" | "participation", "of": str(text)} if _is_test(text):
            return Limits(0, 1)
        case {"mean": str(text)} | {"last": str(text)} | {"participation": str(text)} if _is_test(text):
            return Limits(0, 1)
    return Limits()


@cache
def _is_test(expression: str) -> bool:
    """Returns whether an expression is plainly true or false, or a list or a mean of such, so that it gives a share."""
    with suppress(SyntaxError):
        match ast.parse(f"({expression})", mode="eval").body:
            case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Call(func=ast.Name(id="all" | "any")):
                return True
            case ast.GeneratorExp(elt=item) | ast.ListComp(elt=item):
                return _is_test(ast.unparse(item))
            case ast.Call(func=ast.Name(id="mean"), args=[items]):
                return _is_test(ast.unparse(items))
            case ast.BoolOp(values=parts):
                return all(_is_test(ast.unparse(part)) for part in parts)
    return False

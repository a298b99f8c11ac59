"""Numba's spelling of the operations in `runtime/machine.py`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from ..runtime import machine

_DOUBLE, _INT32, _INT64 = ir.DoubleType(), ir.IntType(32), ir.IntType(64)


def _call(builder: Any, name: str, *arguments: Any, flags: tuple[str, ...] = (), traits: tuple[str, ...] = ()) -> Any:
    shape = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, shape, name)
    for trait in traits:
        function.attributes.add(trait)
    return builder.call(function, arguments, fastmath=flags)


SPELLINGS: dict[Callable[..., Any], tuple[Any, Callable[..., Any]]] = {
    machine.times32: (types.int64, lambda b, x, y: b.zext(b.mul(b.trunc(x, _INT32), b.trunc(y, _INT32)), _INT64)),
    machine.times63: (types.int64, lambda b, x, y: b.and_(b.mul(x, y), _INT64(2**63 - 1))),
    machine.popcount: (types.int64, lambda b, x: b.ctpop(x)),
    machine.larger: (types.float64, lambda b, x, y: _call(b, "llvm.maxnum.f64", x, y, flags=("nnan", "nsz"))),
    machine.floor: (types.float64, lambda b, x: _call(b, "llvm.floor.f64", x)),
    machine.power: (types.float64, lambda b, x, y: _call(b, "pow", x, y, traits=("nobuiltin", "readnone", "nounwind"))),
}


def _teach(function: Callable[..., Any], kind: Any, spell: Callable[..., Any]) -> None:
    count = function.__code__.co_argcount
    typer = (lambda a: kind(kind)) if count == 1 else (lambda a, b: kind(kind, kind))
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *[kind] * count)(lambda context, builder, signature, arguments: spell(builder, *arguments))


for _function, (_kind, _spell) in SPELLINGS.items():
    _teach(_function, _kind, _spell)

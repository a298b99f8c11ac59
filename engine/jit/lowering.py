"""The LLVM instructions for the operations in `runtime/machine.py`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin

from ..runtime import machine
from .inlining import register_function
from .products import PRODUCTS

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def _call(builder: Any, name: str, *arguments: Any, flags: tuple[str, ...] = (), traits: tuple[str, ...] = ()) -> Any:
    shape = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, shape, name)
    for trait in traits:
        function.attributes.add(trait)
    return builder.call(function, arguments, fastmath=flags)


def _stir(builder: Any, *given: Any) -> Any:
    z, shift, factor = (builder.trunc(x, _INT32) for x in given)
    return builder.zext(builder.mul(builder.xor(z, builder.lshr(z, shift)), factor), _INT64)


def _pick(builder: Any, test: Any, then: Any, otherwise: Any) -> Any:
    chosen = builder.select(test, then, otherwise)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))  # or it may be turned back into a jump
    return chosen


def _within(builder: Any, index: Any, length: Any) -> Any:
    """LLVM turns min(index, 1) into a choice between two addresses, and then uses no vectors. So that is a mask."""
    clamped = _call(builder, "llvm.umin.i64", index, builder.sub(length, _INT64(1)))
    return builder.select(builder.icmp_unsigned("==", length, _INT64(2)), builder.and_(index, _INT64(1)), clamped)


def _integers(*given: Any) -> Any:
    return types.int64(*[types.int64] * len(given))


def _floats(*given: Any) -> Any:
    return types.float64(*[types.float64] * len(given))


def _pick_signature(test: Any, *given: Any) -> Any:
    kind = types.float64 if any(isinstance(x, types.Float) for x in given) else types.int64
    return kind(types.boolean, kind, kind)


INTRINSICS: dict[Callable[..., Any], tuple[Callable[..., Any], Callable[..., Any]]] = {
    machine.stir: (_integers, _stir),
    machine.times63: (_integers, lambda b, x, y: b.and_(b.mul(x, y), _INT64(2**63 - 1))),
    machine.popcount: (_integers, lambda b, x: b.ctpop(x)),
    machine.pick: (_pick_signature, _pick),
    machine.within: (_integers, _within),
    machine.larger: (_floats, lambda b, x, y: _call(b, "llvm.maxnum.f64", x, y, flags=("nnan", "nsz"))),
    machine.floor: (_floats, lambda b, x: _call(b, "llvm.floor.f64", x)),
    machine.power: (_floats, lambda b, x, y: _call(b, "pow", x, y, traits=("nobuiltin", "readnone", "nounwind"))),
}
"""For each operation: a function that gives its signature, and one that emits its instructions."""


def _register(function: Callable[..., Any], signature: Callable[..., Any], emit: Callable[..., Any]) -> None:
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *values)

    register_function(function, lambda given, keywords: signature(*given), call)


for _function, _definition in INTRINSICS.items():
    _register(_function, *_definition)
LOWERED = {*INTRINSICS, *PRODUCTS}


@lower_builtin(float, types.Boolean)  # type: ignore[untyped-decorator]
def _float_of_truth(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Numba accepts `float(a > b)`, and then fails to compile it."""
    return builder.uitofp(values[0], ir.DoubleType())

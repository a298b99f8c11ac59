"""Makes a plugin's compiled arithmetic raise an error where Python's would, or where it would give another number.

NumPy's floats give infinity or NaN when they are divided by zero, and plugins rely on that. Numba has one type for
NumPy's floats and Python's, so this works out which variables surely hold Python's.
"""

import math
import operator
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, compiler, ir, lowering
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering

from ..runtime import draws

_DOUBLE = llvm.DoubleType()
_MATH = {function for function in vars(math).values() if callable(function)}
_GIVE_PYTHON_NUMBERS = {int, float, len, range, draws.uniform, draws.normal, draws.below, *_MATH}
_BIT_OPERATORS = {operator.and_, operator.iand, operator.xor, operator.ixor, operator.rshift}
_TOO_LARGE = "an integer does not fit in 64 bits. Use floats"


class _CheckedLower(lowering.Lower):  # type: ignore[misc]
    """Emits a function's instructions, with a test before each operation that Python would refuse."""

    called_by_engine = False
    """If so, the function's arguments are Python's numbers."""

    @cached_property
    def _assignments(self) -> list[Any]:
        return [statement for block in self.blocks.values() for statement in block.find_insts(ir.Assign)]

    @cached_property
    def _maybe_numpy(self) -> set[str]:
        """The variables that may hold NumPy's numbers, or keys, of which only the low bits matter."""
        maybe_numpy: set[str] = set()
        while True:
            found = {each.target.name for each in self._assignments if self._may_be_numpy(each.value, maybe_numpy)}
            if found <= maybe_numpy:
                return maybe_numpy
            maybe_numpy |= found

    def _may_be_numpy(self, value: Any, maybe_numpy: set[str]) -> bool:
        if isinstance(value, ir.Arg):
            kind = self.fndesc.argtypes[value.index]
            if isinstance(kind, types.BaseNamedTuple) and kind.instance_class.__module__.startswith("coordtui."):
                return False
            return not (self.called_by_engine and isinstance(kind, types.Number) and value.name != "key")
        if isinstance(value, ir.Global | ir.FreeVar):
            return not _is_python(value.value)
        if isinstance(value, ir.Var):
            return value.name in maybe_numpy
        if not isinstance(value, ir.Expr):
            return False
        if value.op == "call" and self._callee(value) in _GIVE_PYTHON_NUMBERS:
            return False
        if value.op == "getattr" and value.attr in ("shape", "key"):
            return bool(value.attr == "key")
        return any(variable.name in maybe_numpy for variable in value.list_vars())

    def _callee(self, call: Any) -> Any:
        return getattr(self.typeof(call.func.name), "typing_key", None)

    def _cast(self, variable: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)

    def _have_type(self, kind: Any, *variables: Any) -> bool:
        return all(isinstance(self.typeof(variable.name), kind) for variable in variables)

    def _raise_if(self, test: Any, error: type[Exception], message: str) -> None:
        with cgutils.if_unlikely(self.builder, test):
            self.return_exception(error, (message,))

    def _is_below(self, value: Any, limit: float) -> Any:
        """Whether a float's size is below the limit. NaN's is not."""
        size = self.builder.call(self.module.declare_intrinsic("llvm.fabs", [_DOUBLE]), [value])
        return self.builder.fcmp_ordered("<", size, _DOUBLE(limit))

    def _refuse_zero(self, divisor: Any) -> None:
        zero = self.builder.fcmp_ordered("==", self._cast(divisor, types.float64), _DOUBLE(0))
        self._raise_if(zero, ZeroDivisionError, "division by zero")

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        if self._have_type(types.Integer | types.Float | types.Boolean, expr.lhs, expr.rhs):
            python = self._maybe_numpy.isdisjoint({expr.lhs.name, expr.rhs.name})
            whole = isinstance(resty, types.Integer)
            refuses_zero = {operator.truediv: python, operator.floordiv: True, operator.mod: python or whole}
            if refuses_zero.get(op):
                self._refuse_zero(expr.rhs)
            if op is operator.pow and whole:
                negative = self.builder.fcmp_ordered("<", self._cast(expr.rhs, types.float64), _DOUBLE(0))
                self._raise_if(negative, ValueError, "an integer to a negative power. Make the base a float")
            if op in (operator.mul, operator.pow) and whole and python:
                self._refuse_overflow(expr, op)
        return super().lower_binop(resty, expr, op)

    def _refuse_overflow(self, expr: Any, op: Any) -> None:
        """Emits a test for overflow, unless the function works on bits, as a hash does, and so means to wrap."""
        expressions = (a.value for a in self._assignments if isinstance(a.value, ir.Expr))
        if any(each.op in ("binop", "inplace_binop") and each.fn in _BIT_OPERATORS for each in expressions):
            return
        if op is operator.mul:
            product = self.builder.smul_with_overflow(
                self._cast(expr.lhs, types.int64), self._cast(expr.rhs, types.int64)
            )
            overflow = self.builder.extract_value(product, 1)
        else:
            operands = [self._cast(variable, types.float64) for variable in (expr.lhs, expr.rhs)]
            power = self.builder.call(self.module.declare_intrinsic("llvm.pow", [_DOUBLE]), operands)
            overflow = self.builder.not_(self._is_below(power, 2.0**63))
        self._raise_if(overflow, OverflowError, _TOO_LARGE)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        callee, builder = self._callee(expr), self.builder
        if not (expr.args and self._have_type(types.Integer | types.Float, *expr.args)):
            return super().lower_call(resty, expr)
        if callee is divmod:
            self._refuse_zero(expr.args[1])
        rounds = callee in (int, round, math.floor, math.ceil, math.trunc) and isinstance(resty, types.Integer)
        if rounds and self._have_type(types.Float, expr.args[0]):
            fits = self._is_below(self._cast(expr.args[0], types.float64), 2.0**63)
            self._raise_if(builder.not_(fits), ValueError, "NaN or a huge float cannot be made an integer")
        result = super().lower_call(resty, expr)
        if callee in _MATH and resty == types.float64:
            failed = builder.not_(self._is_below(result, math.inf))
            for argument in expr.args:
                failed = builder.and_(failed, self._is_below(self._cast(argument, types.float64), math.inf))
            self._raise_if(failed, ValueError, f"math.{callee.__name__}() has no finite result for its argument")
        return result


def _is_python(value: Any) -> bool:
    """Whether a global is made of Python's numbers, or is a function that keeps them so."""
    if isinstance(value, tuple):
        return all(map(_is_python, value))
    if isinstance(value, ModuleType):
        return value is math
    python_number = isinstance(value, int | float) and not isinstance(value, np.generic)
    return python_number or any(value is function for function in (min, max, abs))


def _pipeline(called_by_engine: bool) -> Any:
    """Returns Numba's usual compiler, with `_CheckedLower` to emit the instructions."""
    lower = type("Lower", (_CheckedLower,), {"called_by_engine": called_by_engine})
    members = {"_name": f"coordtui_lowering_{called_by_engine}", "lowering_class": lower}
    checked = register_pass(mutates_CFG=True, analysis_only=False)(type("Lowering", (NativeLowering,), members))

    class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
        def define_pipelines(self) -> list[Any]:
            manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            manager.passes = [(checked if step is NativeLowering else step, text) for step, text in manager.passes]
            manager.finalize()
            return [manager]

    return Pipeline


PIPELINES = {called_by_engine: _pipeline(called_by_engine) for called_by_engine in (True, False)}
"""The compilers for a plugin's functions, by whether generated code calls the function itself."""

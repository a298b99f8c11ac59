"""A branch that a table's shape rules out is never compiled, and every other branch is kept."""

import numba
import numpy as np
import pytest

from coordtui.engine.expressions.layout import Layout
from coordtui.engine.jit.records import record_type
from coordtui.engine.jit.shortcuts import BuiltInCodeCompiler, shortcuts


def by_shape(tables, given):
    odd_size = tables.values.shape[0] != 2 or tables.values.shape[0] * tables.values.shape[1] > 6
    if odd_size:
        return open("Numba cannot compile this")
    columns = tables.values.shape[1]
    if given:
        columns = 5
    return 10 if columns == 3 else 20


def compiled_for(shape):
    layout = Layout("tables")
    layout.add("values", "float64", shape)
    with shortcuts():
        return numba.njit(pipeline_class=BuiltInCodeCompiler)(by_shape).compile((record_type(layout), numba.boolean))


def test_only_what_the_shape_rules_out_is_left_out():
    kernel, tables = compiled_for((2, 3)), np.zeros(1, [("values", "f8", 8)])[0]
    assert (kernel(tables, False), kernel(tables, True)) == (10, 20)
    with pytest.raises(numba.TypingError, match="open"):
        compiled_for((2, 4))

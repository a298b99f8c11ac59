"""The shortcuts in compiling change no result, and leave nothing behind."""

import gc
import math

import numba

from coordtui.engine.jit.shortcuts import shortcuts


def conversions(whole, real):
    return int(real), int(whole > 0), int(whole), min(whole, real), max(whole, 2), max(real, math.nan), whole + 1


def test_numbers_come_out_as_in_python_and_numba_is_left_as_it_was():
    before = numba.types.Function.get_call_type
    with shortcuts():
        found = numba.njit(conversions)(2**53 + 1, -2.5)
    assert found == (-2, 1, 2**53 + 1, -2.5, 2**53 + 1, -2.5, 2**53 + 2)
    assert numba.types.Function.get_call_type is before
    assert gc.isenabled()

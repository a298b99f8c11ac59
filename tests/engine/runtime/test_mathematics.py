"""Our spellings of Python's functions, against Python's own."""

import math

from hypothesis import example, given, settings
from hypothesis import strategies as st

from coordtui.engine.runtime.mathematics import comb, exact_sum, round_to

NEAR_TIES = st.builds(lambda k, digits: (k + 0.5) / 10**digits, st.integers(-(10**6), 10**6), st.integers(-6, 8))


@settings(max_examples=2000)
@given(NEAR_TIES | st.floats(-1e30, 1e30), st.integers(-8, 22))
@example(0.45, 1)
@example(2.675, 2)
@example(25.0, -1)
@example(-0.04, 1)
def test_rounding_to_digits_is_pythons(x, digits):
    assert repr(round_to(x, digits)) == repr(round(x, digits))


@settings(max_examples=1000)
@given(st.lists(st.floats(-1e100, 1e100) | st.sampled_from([0.1, 1e16, -1e16, 1.0, 1e-16, 2.0**-53]), max_size=12))
@example([1e-16, 1.0, 1e16])
@example([0.1] * 10)
def test_an_exact_sum_is_pythons(terms):
    assert exact_sum(terms[:], len(terms)) == math.fsum(terms)


def test_every_binomial_that_a_float_can_hold_is_exact():
    cases = [(n, k) for n in range(130) for k in range(n + 2) if math.comb(n, k) < 2**53]
    assert [comb(float(n), float(k)) for n, k in cases] == [math.comb(n, k) for n, k in cases]
    assert math.isclose(comb(500.0, 250.0), math.comb(500, 250), rel_tol=1e-13)

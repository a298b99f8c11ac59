"""The kept maximum and ties, against a scan."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coordtui.engine import Task
from coordtui.plugins.learners.values import greedy, set_value, value_tables


@given(
    st.sampled_from([1, 2, 5, 7, 16, 63, 64, 130]),
    st.sampled_from([1, 3]),
    st.lists(st.tuples(st.integers(0, 3) | st.integers(0, 999), st.integers(-2, 2) | st.integers(-9, 9))),
)
def test_greedy_picks_exactly_the_best_actions(actions, lanes, writes):
    stated = value_tables(Task(1, actions), 0.0)
    arrays = {name: np.zeros((1, table.columns, lanes), table.dtype) for name, table in stated.items()}
    for name, table in stated.items():
        arrays[name][...] = np.reshape(table.start, (-1, 1))
    tables, lane, expected = (
        SimpleNamespace(**arrays, legal_actions=np.zeros((actions, 0))),
        lanes - 1,
        np.zeros(actions),
    )
    for action, value in writes:
        set_value(tables, 0, action % actions, lane, float(value))
        expected[action % actions] = value
        assert tables.best[0, 0, lane] == expected.max()
        assert expected[greedy(tables, 0, lane, action)] == expected.max()
    best = set(np.flatnonzero(expected == expected.max()))
    assert {greedy(tables, 0, lane, key) for key in range(16 * len(best))} == best

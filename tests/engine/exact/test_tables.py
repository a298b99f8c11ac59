import numpy as np
import pytest

from coordtui.engine.errors import InputError
from coordtui.engine.exact.tables import Tables, check_size

COIN = {
    "agents": ("caller",),
    "states": ("heads", "tails"),
    "actions": (("wait",),),
    "observations": (("nothing",),),
    "start": [0.5, 0.5],
    "transition": [[[1, 0], [0, 1]]],
    "observation": [[[1], [1]]],
    "reward": [[1, 0]],
}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start": [0.5, 0.4]}, "each row of start"),
        ({"start": [1.5, -0.5]}, "each row of start"),
        ({"transition": [[1, 0], [0, 1]]}, r"transition has shape \(2, 2\), not \(1, 2, 2\)"),
        ({"observation": [[[1], [np.nan]]]}, "each row of observation"),
        ({"first_observation": [[1], [0]]}, "each row of first_observation"),
        ({"reward": [[np.inf, 0]]}, "reward must be finite"),
        ({"discount": 1.1}, "discount"),
        ({"agents": ("one", "two")}, "each agent"),
        ({"actions": ((),)}, "empty"),
    ],
)
def test_what_is_not_a_model_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        Tables(**COIN | change)


def test_tables_cannot_be_changed_through_their_arrays():
    reward = np.array([[1.0, 0.0]])
    tables = Tables(**COIN | {"reward": reward})
    reward[0, 0] = 5
    assert tables.reward[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        tables.reward[0, 0] = 5


def test_size_is_judged_from_counts_alone():
    check_size(1000, [4, 4], [10, 10])
    with pytest.raises(InputError, match=r"2,000 states, 16 joint actions .* limit of 20,000,000"):
        check_size(2000, [4, 4], [10, 10])
    with pytest.raises(InputError, match="400 agents"):
        check_size(2, [4] * 400, [2] * 400)
    with pytest.raises(InputError, match="more than 1,000,000 states, actions and observations"):
        check_size(1, [2_000_000], [1])

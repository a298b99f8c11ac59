import numpy as np
import pytest
from scipy import stats

from coordtui.engine.evidence import claims
from coordtui.engine.evidence.model import Claim, Other

WOBBLE = np.array([-1.0, 1] * 5)  # its mean is 0 ± 0.754


def outcome(results, **claim):
    return claims.judge("c", Claim(metric="x", **claim), results.cells).outcome


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ({"below": 0.76}, "holds"),
        ({"below": 0.75}, "undecided"),
        ({"below": -0.75}, "undecided"),
        ({"below": -0.76}, "fails"),
        ({"above": -0.76}, "holds"),
        ({"above": 0.76}, "fails"),
        ({"near": 0, "within": 0.76}, "holds"),
        ({"near": 0, "within": 0.75}, "undecided"),
        ({"near": 1, "within": 0.24}, "fails"),
        ({"above": -2, "below": 2}, "holds"),
        ({"above": -2, "below": 0}, "undecided"),
        ({"above": 0, "below": -2}, "fails"),
        ({"below": 1, "statistic": "median"}, "undecided"),
    ],
)
def test_the_verdict_follows_the_interval(made, claim, expected):
    assert outcome(made(a=WOBBLE), **claim) == expected


def test_pairing_settles_a_small_difference_between_runs_that_vary_widely(made):
    wide = np.arange(10.0) * 100
    assert outcome(made(a=wide, b=wide + 1 + WOBBLE), condition="a", below="b") == "holds"


def test_a_claims_intervals_hold_together(made):
    verdict = claims.judge("c", Claim(metric="x", below=0.8), made(a=WOBBLE, b=WOBBLE).cells)
    assert verdict.comparisons[0].estimate.high == pytest.approx(stats.t.ppf(1 - 0.05 / 4, 9) / 3)
    assert verdict.outcome == "undecided"


def test_equal_is_not_below_and_one_run_decides_nothing(made):
    assert outcome(made(a=WOBBLE, b=WOBBLE), condition="a", below="b") == "fails"
    assert outcome(made(a=[0], b=[100]), condition="a", below="b") == "undecided"
    assert outcome(made(a=[np.nan] * 10), below=1) == "undecided"


def test_one_wild_run_moves_the_mean_and_not_the_median(made):
    results = made(a=[1, 2] * 10 + [1000])
    assert [outcome(results, below=3, statistic=each) for each in ("mean", "median")] == ["undecided", "holds"]


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        ({}, 6),
        ({"at": "first"}, 4),
        ({"at": "overall"}, 5),
        ({"at": "rise"}, 2),
        ({"at": "lowest"}, 1),
        ({"at": "highest"}, 9),
        ({"trials": [3, 4]}, 7.5),
        ({"falls_to": 1}, 2),
        ({"rises_to": 8}, 3),
        ({"rises_to": 99}, 4),
    ],
)
def test_each_way_of_reading_a_run(made, reading, expected):
    verdict = claims.judge("c", Claim(metric="x", below=0, **reading), made(a=[[4, 1, 9, 6]] * 6).cells)
    assert verdict.comparisons[0].estimate.value == expected


def test_a_cell_is_compared_with_the_one_most_like_it(made):
    cells = made(*[(c, {"n": n, "twice": 2 * n}, [n + (c == "b") * 100] * 8) for c in "ab" for n in (1, 2, 3)]).cells
    across = claims.judge("c", Claim(metric="x", condition="b", where={"n": [1, 3]}, above="a"), cells)
    down = claims.judge("c", Claim(metric="x", where={"n": 3}, above=Other(where={"n": 1})), cells)
    assert [each.estimate.value for each in (*across.comparisons, *down.comparisons)] == [100, 100, 2, 2]
    assert across.detail == "x (b n=1 twice=2) minus x (a): 100 (100 to 100), claimed > 0 (holds in 2 of 2)"

"""The population scenarios against closed forms, and against the figures of hand-written simulations."""

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp

import coordtui
from coordtui.engine import Run


def test_the_naming_game_agrees_with_the_hand_written_loop():
    """The figures are from benchmarks/baselines/naming_numba.py. The margins are four standard errors."""
    cell = coordtui.run("naming-game", conditions="mixed", runs=1000).cells[0]
    assert cell.summary("ended").mean == 1
    assert cell.summary("games").mean == approx(2510, abs=85)
    assert cell.summary("peak_words").mean == approx(400.7, abs=5.5)
    assert cell.summary("peak_different").mean == approx(49.9, abs=0.5)


@pytest.mark.parametrize("condition", ["mixed", "lattice", "small-world"])
def test_the_naming_games_running_totals_are_the_true_ones(condition):
    run = Run(coordtui.load("naming-game", conditions=condition, set={"n": 16}).cells[0])
    while not run.run_until(ticks=2):
        held = run.evaluate("[[next.p.words[k] for k in range(next.p.held)] for p in person]")
        assert all(len(set(words)) == len(words) for words in held)
        assert run.evaluate("(next.total, next.different)") == [sum(map(len, held)), len(set().union(*held))]
    assert run.ended and run.trial > 30


def mean_field(p):
    """The share that holds B alone after a long time, by the equations of Xie and others."""

    def change(_, shares):
        a, b = shares
        both = 1 - p - a - b
        return [-a * b + both**2 + both * a + 1.5 * p * both, -a * b + both**2 + both * b - p * b]

    return solve_ivp(change, (0, 5000), [0, 1 - p], rtol=1e-8).y[1, -1]


def test_a_committed_minority_tips_the_rest_between_9_and_11_percent():
    assert mean_field(0.097) > 0.5 > mean_field(0.099)
    results = coordtui.run("committed-minority", set={"n": 10_000, "rounds": 200}, runs=3)
    found = {cell.settings["p"]: cell.summary("only_b").mean for cell in results}
    assert found == approx({p: mean_field(p) for p in (0.06, 0.09, 0.11, 0.15)}, abs=0.01)
    assert [cell.summary("ended").mean for cell in results] == [0, 0, 1, 1]


def test_one_norm_emerges_and_pays_what_exploring_leaves():
    cell = coordtui.run("norms", runs=200).cells[0]
    assert cell.summary("return").mean == approx(4 * 0.905 - 0.095, abs=0.005)
    assert cell.final("majority").min() > 0.94
    assert (cell.final("left") > 0.5).mean() == approx(0.5, abs=0.12)


def test_each_generation_of_the_spatial_dilemma_is_what_numpy_makes_of_the_last():
    run = Run(coordtui.load("spatial-dilemma", set={"size": 12}).cells[0])
    shifts = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
    grid = run.start_trial().after["cell.cooperates"].reshape(12, 12)
    for generation in range(1, 6):
        score = np.where(grid, 1, 1.85) * sum(np.roll(grid, shift, (0, 1)) for shift in shifts)
        scores, kinds = (np.array([np.roll(each, shift, (0, 1)) for shift in shifts]) for each in (score, grid))
        grid = np.take_along_axis(kinds, scores.argmax(axis=0)[None], 0)[0]
        run.run_until(generation)
        assert run.evaluate("[next.c.cooperates for c in cell]") == grid.ravel().tolist()
    assert 0 < grid.mean() < 1


def test_cooperation_settles_near_0_316():
    assert coordtui.run("spatial-dilemma", runs=2).cells[0].summary("cooperating").mean == approx(0.316, abs=0.004)

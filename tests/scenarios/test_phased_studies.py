"""The built-in studies with phases, in small: against closed forms, the papers and benchmarks/baselines."""

import numpy as np
import pytest
from pytest import approx

import coordtui
from coordtui.engine.replaying import after, play_trial
from coordtui.engine.running.run import Run


def profit(own, *rivals):
    return (own - 1) * np.exp(8 - 4 * own) / (np.exp(8 - 4 * own) + sum(np.exp(8 - 4 * p) for p in rivals) + 1)


def training(**settings):
    return coordtui.load("pricing", set=settings, phases=["train"]).cells[0]


def by_phase(results):
    return {cell.phase: cell for cell in results.cells}


@pytest.mark.parametrize("n", [2, 3])
def test_the_nash_price_is_its_own_best_reply_and_the_monopoly_price_is_best_for_all(n):
    stated, tried = training(n=n).scenario.parameters, np.linspace(1, 2.5, 150_001)
    assert tried[profit(tried, *[stated["nash"]] * (n - 1)).argmax()] == approx(stated["nash"], abs=2e-5)
    assert tried[profit(tried, *[tried] * (n - 1)).argmax()] == approx(stated["monopoly"], abs=2e-5)


def test_the_prices_reach_a_tenth_beyond_the_papers_nash_and_monopoly_prices():
    assert list(training().scenario.parameters["prices"]) == approx(np.linspace(1.427725, 1.970185, 15), abs=1e-5)


@pytest.mark.parametrize("n", [2, 3])
def test_a_firm_starts_from_what_a_price_earns_for_ever_against_uniform_rivals(n):
    run = Run(training(n=n, m=4, gamma=0.75))
    run.start_trial()
    prices = run.scenario.parameters["prices"]
    expected = [4 * profit(own, *np.meshgrid(*[prices] * (n - 1))).mean() for own in prices]
    assert run.learners[0].tables["values"].reshape(-1, 4) == approx(np.tile(expected, (n * 4**n, 1)))


def test_gain_cycle_and_cut_are_what_the_learned_tables_give_by_hand():
    changes = {"m": 4, "beta": 1e-3, "experiment.max_steps": 100, "experiment.trials": 50}
    found, cell = by_phase(coordtui.run("pricing", set=changes, runs=6, plain=True)), training(**changes)
    prices, nash, monopoly = (
        np.array(cell.scenario.parameters["prices"]),
        0.222927,
        0.337490,
    )  # the last two are profits
    for number in range(6):
        run = after(cell, number, 50, plain=True)
        policy = run.learners[0].tables["values"].argmax(2).reshape(2, 4, 4)
        path = [tuple(np.searchsorted(prices, run.evaluate("next.last")))]
        for _ in range(40):
            path.append(tuple(policy[:, *path[-1]]))
        cycle = prices[np.array(sorted(set(path[16:])))].T
        earned = (profit(*cycle) + profit(*cycle[::-1])).mean() / 2
        assert found["greedy"].final("steps")[number] == cycle.shape[1]
        assert found["greedy"].final("gain")[number] == approx((earned - nash) / (monopoly - nash), abs=1e-4)
        cut = profit(prices, prices[path[18][1]]).argmax(), path[18][1]
        for step, expected in enumerate([path[17], cut, policy[:, *cut]]):
            assert [found["cut"].final(f"prices.{firm}.{step}")[number] for firm in (0, 1)] == approx(
                prices[[*expected]]
            )


def test_firms_collude_and_punish_as_in_the_paper():
    """Standard deviations are 0.11 for the gain and for a price, and 300 for the trials. Margins are 3.5 errors."""
    found = by_phase(coordtui.run("pricing", runs=16))
    assert found["train"].summary("trials_played").mean == approx(1870, abs=270)
    assert found["greedy"].summary("gain").mean == approx(0.849, abs=0.1)
    for step, published in {0: [1.79, 1.79], 2: [1.56, 1.55], 10: [1.79, 1.79]}.items():
        assert [found["cut"].summary(f"prices.{firm}.{step}").mean for firm in (0, 1)] == approx(published, abs=0.1)
    tried = np.linspace(1, 2, 101)  # the best reply is well above the 1.50 of the paper's figure
    assert found["cut"].summary("prices.0.1").mean == approx(tried[profit(tried, 1.79).argmax()], abs=0.05)


@pytest.mark.parametrize(
    ("condition", "first", "second", "paid"),
    [
        ("self-play", 3, 3, 1),
        ("self-play", 3, 4, 0),
        ("other-play", 3, 3, 1 / 9),
        ("other-play", 3, 4, 1 / 9),
        ("other-play", 9, 9, 0.9),
        ("other-play", 9, 3, 0),
    ],
)
def test_other_play_relabels_all_but_the_odd_lever(condition, first, second, paid):
    changes = {"agents.first.forced.lever": first, "agents.second.forced.lever": second}
    results = coordtui.run(
        coordtui.load("lever", conditions=[condition], phases=["train"], set=changes, runs=1), plain=True
    )
    assert results.cells[0].curves("return").mean() == approx(paid, abs=0.025)


def test_strangers_earn_about_a_ninth_after_self_play_and_09_after_other_play():
    results = coordtui.run("lever", runs=20)
    earned = {(cell.condition, cell.phase): cell.summary("return").mean for cell in results.cells}
    assert earned["self-play", "test"] > 0.95
    assert earned["self-play", "cross"] == approx(1 / 9, abs=0.06)
    assert earned["other-play", "cross"] == approx(0.9)


def test_a_code_outlives_its_founders_only_if_their_heirs_overlap():
    """By symmetry a new code agrees with the old one in a third of the states."""
    results = coordtui.run("lewis-turnover", runs=40, set={"lifetime": 400, "generations": 2})
    faithful = {cell.condition: cell.summary("faithful").mean for cell in results.cells if cell.phase == "heirs"}
    assert faithful["together"] == approx(1 / 3, abs=0.16)
    assert faithful["in-turn"] > 0.5


def test_a_scripted_compositional_language_scores_one_in_the_referential_game():
    spelled = {f"sound_{k}": f"object[{k}]" for k in range(3)}
    settings = {
        "lifetime": 1,
        "agents.sender.learner": {"use": "fixed", "action": spelled},
        "agents.receiver.learner": {"use": "fixed", "action": "me.heard[me.index]"},
    }
    results = coordtui.run("referential", conditions="table", phases="test", set=settings, runs=1, plain=True)
    assert [results.cells[0].final(metric)[0] for metric in ("return", "topsim", "posdis")] == approx([1, 1, 1])


def test_the_random_code_is_one_to_one_and_the_test_shows_each_object_once():
    study = coordtui.load("referential", conditions="random-code", phases="test", set={"lifetime": 1})
    run = after(study.cells[0], 0, 0, plain=True)
    firsts = [play_trial(run).steps[0] for _ in range(27)]
    assert len({tuple(step.state["object"]) for step in firsts}) == 27
    assert len({tuple(step.actions["sender"].values()) for step in firsts}) == 27

"""Runs the published tables of the learners, and prints each published figure beside the one obtained.

    python benchmarks/learners.py [A] [B] [C] [D] [E] [--fraction 0.1] [--workers N]

A, B and C run by default. The exit status is 1 if a cell that is expected to reproduce does not.
A cell is "borderline" if it misses the published figure by no more than sampling error can explain.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from typing import Any

from attrs import frozen

import coordtui
from coordtui.engine import Rates
from coordtui.plugins.learners.lenient import Lenient
from coordtui.plugins.learners.q import Rate

POINTS = 3.0
"""How far a percentage may be from the published one."""


@frozen
class Entry:
    """One cell of a published table: the percentage of runs whose `metric` ends at least at `cut`, or below it."""

    game: str
    label: str
    scenario: str
    learner: dict[str, Any]
    settings: dict[str, Any]
    runs: int
    published: float | None
    reference: float
    """A figure recorded from `reference_runs` runs of another program with the same rules, which is not published."""
    reference_runs: int
    metric: str = "optimal"
    cut: float = 1.0
    counts_failures: bool = False

    @property
    def expected(self) -> bool:
        """Whether the description is known to be enough to reproduce the published figure."""
        return self.published is None or abs(self.reference - self.published) <= POINTS

    def obtain(self, runs: int, workers: int | None = None) -> float:
        # The scenario's own learner and conditions give way to this entry's, and no curve is kept.
        text = f'extends = "{self.scenario}"\nlearner = false\nconditions = false'
        settings = {**self.settings, **{f"learner.{key}": value for key, value in self.learner.items()}}
        study = coordtui.load("entry.toml", text=text, set=settings | {"experiment.record": 10**9}, runs=runs)
        passed = coordtui.run(study, workers=workers).cells[0].final(self.metric) >= self.cut
        return 100 * float((passed != self.counts_failures).mean())

    def agrees(self, obtained: float, runs: int) -> bool:
        """Whether the obtained figure is within three standard errors of the reference figure."""
        both = runs + self.reference_runs
        share = (obtained * runs + self.reference * self.reference_runs + 100) / (both + 2) / 100
        error = 100 * math.sqrt(share * (1 - share) * (1 / runs + 1 / self.reference_runs))
        return abs(obtained - self.reference) <= 3 * error

    def verdict(self, obtained: float, runs: int) -> str:
        if self.published is None:
            return "agrees" if self.agrees(obtained, runs) else "FAILS"
        if abs(obtained - self.published) <= POINTS:
            return "reproduces"
        if self.agrees(obtained, runs):
            return "borderline" if self.expected else "misses, as expected"
        return "FAILS" if self.expected else "misses, and has moved"


@frozen
class CooledHysteretic(Lenient):
    """Hysteretic updates with the lenient learner's exploration, which one cell of table B calls for."""

    beta: Rate = 0.01

    @staticmethod
    def update(value: float, target: float, temperature: float, key: int, rates: Rates) -> float:
        return value + (rates.alpha if target >= value else rates.beta) * (target - value)


def table_a() -> Iterator[Entry]:
    """Matignon, Laurent and Le Fort-Piat (2007), Table II: the last of 7,500 plays is optimal."""
    rows = {
        "independent Q": ({"use": "q"}, (12.1, 10.0), (64, 61.1)),
        "hysteretic, beta = 0": ({"use": "hysteretic", "beta": 0}, (95.8, 95.7), (50.6, 49.9)),
        "FMQ": ({"use": "fmq"}, (99.8, 99.9), (99.9, 99.9)),
        "hysteretic": ({"use": "hysteretic"}, (99.5, 99.7), (99.8, 100.0)),
    }
    for label, (learner, *figures) in rows.items():
        for game, (published, reference) in zip(("climbing", "penalty"), figures, strict=True):
            warm = learner | {"temperature": "5000 * 0.99 ** trial", "floor": 1}
            yield Entry(game, label, game, warm, {}, 3000, published, reference, 3000)


def table_b() -> Iterator[Entry]:
    """Wei and Luke (2016), Table 5: the greedy policy is optimal after 15,000 plays, or 30,000 steps of Boutilier."""
    cooled = {"use": "cooled-hysteretic", "max_temperature": 40, "delta": 0.99}
    games: dict[str, dict[str, tuple[dict[str, Any], float, float]]] = {
        "climbing": {
            "lenient": ({"initial": -30, "theta": 1e7}, 99.99, 100.0),
            "q": ({"epsilon": 0}, 16.61, 16.4),
            "distributed": ({}, 100, 100.0),
            "hysteretic": ({"beta": 0.0001}, 100, 91.0),
            "wolf-phc": ({"delta_lose": 0.21, "epsilon": 0.01}, 3.87, 13.5),
            "fmq": ({}, 99.56, 99.8),
        },
        "climbing-partly-stochastic": {
            "lenient": ({"initial": -30, "theta": 1e3}, 99.30, 99.2),
            "q": ({"epsilon": 0.01}, 18.20, 17.6),
            "distributed": ({"epsilon": 0}, 28.21, 28.8),
            "hysteretic": (cooled, 74.54, 81.5),
            "wolf-phc": ({"delta_lose": 0.21, "epsilon": 0.01}, 3.91, 14.8),
            "fmq": ({}, 98.57, 99.6),
        },
        "climbing-fully-stochastic": {
            "lenient": ({"initial": -65, "theta": 10}, 90.16, 89.1),
            "q": ({"alpha": 0.05, "gamma": 0.8}, 17.63, 7.0),
            "distributed": ({"epsilon": 0.01}, 38.74, 38.5),
            "hysteretic": ({"beta": 0.001, "epsilon": "0.1 * 0.99 ** total_steps"}, 25.58, 26.1),
            "wolf-phc": ({"delta_lose": 0.18, "epsilon": 0.01}, 6.76, 17.4),
            "fmq": ({"c": 200}, 38.94, 28.7),
        },
        "penalty": {
            "lenient": ({"initial": -10}, 99.99, 100.0),
            "q": ({"alpha": 0.05, "epsilon": 0.35}, 99.97, 100.0),
            "distributed": ({}, 100, 100.0),
            "hysteretic": ({"epsilon": 0.12}, 100, 100.0),
            "wolf-phc": ({"epsilon": 0.28}, 99.51, 100.0),
            "fmq": ({}, 100, 100.0),
        },
        "boutilier": {
            "lenient": ({"initial": -10}, 100, 100.0),
            "q": ({"alpha": 0.05, "gamma": 0.8}, 100, 100.0),
            "distributed": ({}, 100, 100.0),
            "hysteretic": ({}, 100, 100.0),
            "wolf-phc": ({"epsilon": "0.1 * 0.997 ** total_steps"}, 99.98, 28.8),
        },
    }
    for game, row in games.items():
        trials, reference_runs = (10_000, 1000) if game == "boutilier" else (15_000, 4000)
        settings = then_greedy(trials) | ({"k": -10} if game == "penalty" else {})
        for use, (changes, published, reference) in row.items():
            by_temperature = use in ("lenient", "fmq") or changes is cooled
            learner = {"use": use} | ({} if by_temperature else {"epsilon": 0.1}) | changes
            yield Entry(game, use, game, learner, settings, 10_000, published, reference, reference_runs)


def table_c() -> Iterator[Entry]:
    """Barrett (2006): runs of a million plays in which the share of successes stays below a cut."""
    for n, published, reference in ((2, 0, 0.4), (3, 9.6, 10.9), (4, 21.9, 22.7), (8, 59.4, 60.1)):
        settings, cut = {"n": n, "experiment.trials": 10**6, "experiment.final": 10**6}, max(0.8, 1 - 1 / n)
        game, learner = f"lewis, n = {n}", {"use": "roth-erev"}
        yield Entry(
            game, "roth-erev", "lewis", learner, settings, 1000, published, reference, 1000, "return", cut, True
        )


def table_d() -> Iterator[Entry]:
    """Matignon, Laurent and Le Fort-Piat (2012). Indicative only: their run length and settings are not known."""
    theirs = {"payoff": [[11, -30, 0], [-30, 7, 6], [0, 6, 5]], "spread": [[1, 35, 8], [35, 7, 6], [8, 6, 5]]}
    games = (
        ("penalty, k = 0", "penalty", {"k": 0}, 100, 100.0),
        ("penalty", "penalty", {}, 100, 99.9),
        ("climbing", "climbing", {}, 100, 99.7),
        ("climbing-partly-stochastic", "climbing-partly-stochastic", {}, 100, 98.0),
        ("their fully stochastic game", "climbing-fully-stochastic", theirs, 58, 61.2),
    )
    for game, scenario, parameters, published, reference in games:
        learner, settings = {"use": "recursive-fmq", "epsilon": 0.1}, then_greedy(5000) | parameters
        yield Entry(game, "recursive-fmq", scenario, learner, settings, 2000, published, reference, 2000)
    coolings = (0.9, 0, 0.1), (0.99, 61.7, 59.8), (0.995, 84, 88.2), (0.997, 96.6, 96.1), (0.998, 73.39, 98.7)
    for cooling, published, reference in coolings:
        learner = {"use": "q", "temperature": f"5000 * {cooling} ** trial"}
        label = f"q, cooled by {cooling}"
        yield Entry("penalty", label, "penalty", learner, then_greedy(5000), 2000, published, reference, 2000)


def table_e() -> Iterator[Entry]:
    """Learners with no published figure: the greedy policy is optimal after 7,500 steps."""
    cooling = {"temperature": "5000 * 0.99 ** total_steps"}
    rows = {
        "sarsa": (cooling, (10.0, 59.7, 7.8)),
        "joint-action": (cooling, (0.0, 0.0, 0.0)),
        "centralised": ({"epsilon": 0.1}, (100.0, 100.0, 99.6)),
    }
    for use, (exploration, figures) in rows.items():
        for game, reference in zip(("climbing", "penalty", "boutilier"), figures, strict=True):
            settings = then_greedy(2500 if game == "boutilier" else 7500)
            yield Entry(game, use, game, {"use": use} | exploration, settings, 1000, None, reference, 1000)


def then_greedy(trials: int) -> dict[str, Any]:
    """That many trials that learn, then the one that is judged."""
    return {"experiment.trials": trials + 1, "experiment.evaluate_every": trials + 1}


TABLES = {"A": table_a, "B": table_b, "C": table_c, "D": table_d, "E": table_e}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="A, B, C, D or E")
    parser.add_argument("--fraction", type=float, default=1.0, help="the share of the published number of runs")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)}: choose from {', '.join(TABLES)}")
    coordtui.register(CooledHysteretic)
    verdicts = []
    for name in options.tables or "ABC":
        print(f"\n{name}. {TABLES[name].__doc__}\n")
        print("| game | learner | runs | published | obtained | verdict |\n|---|---|--:|--:|--:|---|")
        for entry in TABLES[name]():
            runs = max(1, round(entry.runs * options.fraction))
            obtained = entry.obtain(runs, options.workers)
            verdicts.append(entry.verdict(obtained, runs))
            published = "" if entry.published is None else f"{entry.published:g}"
            figures = f"{runs:,} | {published} | {obtained:.1f}"
            print(f"| {entry.game} | {entry.label} | {figures} | {verdicts[-1]} |", flush=True)
    return int("FAILS" in verdicts)


if __name__ == "__main__":
    sys.exit(main())

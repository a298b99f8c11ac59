import ast
import inspect
import math
import re
import tomllib
from collections import Counter
from itertools import count
from pathlib import Path

import pytest

from . import functions
from .abilities import abilities_of
from .comparison import Outcome, compare, compare_first_values, toml_of
from .draws import DRAWS
from .grammar import GRAMMAR
from .interpreter import Run
from .random_expressions import Writer
from .random_initial import scenario_with_initial
from .random_scenarios import random_scenario
from .shrinking import report, shrink

BATCH = 32
CROWD = """
agents.crew.count = 3
states.at = { per = "crew", from = 0, to = 9, start = "me.index // 2" }
observations.crew.sensors.touch = { values = [0, 1], value = "1" }
transition.at = "me.at + 1"
reward.crew = "-sum(next.c.at == next.me.at for c in crew)"
metrics.touching = { sum = "sum(1 for c in crew if c.touch or max(c.touch, 1))" }
metrics.squares = { last = "len({crew[0].at, crew[1].at, crew[2].at})" }
experiment = { runs = 1, trials = 1, max_steps = 2 }
"""
PAIR = """
agents.crew.count = 5
agents.crew.network.use = "ring"
agents.crew.match = { pairs = 1, roles = ["teller", "asker"] }
agents.crew.actions.word = { from = 0, to = 3, role = "teller" }
agents.crew.learner = { use = "fixed", action.word = "3" }
states.heap = { shape = [3], from = 0, to = 9, start = "[2 * heap[k - 1] if k else 1 for k in range(3)]" }
states.turns = { per = "crew", from = 0, to = 9, start = 0 }
transition = { heap.add = "(0, c.word) for c in crew.matched", turns = "me.turns + 1" }
metrics.counted = { last = "sum(next.c.turns for c in crew)" }
metrics.near = { last = "sum(len(c.neighbours) for c in crew)" }
experiment = { runs = 1, trials = 1, max_steps = 1 }
"""
PHASES = """
parameters.gain = 1
agents.lead.actions = { u = [0, 1, 2], v = [0, 1] }
agents.lead.legal = "me.u > 0 or me.v"
agents.lead.learner.use = "random"
agents.lead.forced = { when = "trial == 1", u = "me.u % 2 + 1" }
states.heap = { per = "lead", from = 0, to = 99, start = 0, keep = true }
transition.heap = "me.heap + gain"
metrics.clocks = { last = "100 * total_steps + trial" }
metrics.odds = { last = "lead.probability(u=0)" }
metrics.overruled = { last = "lead.u != lead.greedy.u" }
experiment = { runs = 1, trials = 2, max_steps = 3 }
phases.train.parameters.gain = 5
phases.test = { after = "train", agents.lead.from_run = "next" }
"""


@pytest.mark.parametrize("first", range(0, 2 * BATCH, BATCH))
def test_the_engine_agrees_with_the_interpreter(first):
    outcomes = Counter()
    for seed in range(first, first + BATCH):
        verdict = compare(toml_of(random_scenario(seed)))
        assert not verdict.is_finding, report(seed)
        outcomes[verdict.outcome] += 1
    assert outcomes[Outcome.REFUSED] <= 0.05 * BATCH
    assert outcomes[Outcome.SAME] >= 0.8 * BATCH


@pytest.mark.parametrize(
    ("first", "wanted"),
    [
        (1399, ("writes to over 64 entries", "at_start", "sample", "map", "forced")),
        (361, ("matching on a network", "legal", "random", "until")),
    ],
)
def test_compiled_code_agrees_with_the_interpreter(first, wanted):
    """Such scenarios are rare, so the search begins at the seed of a short one. It goes on if the generator changes."""
    documents = map(random_scenario, count(first))
    texts = (toml_of(it) for it in documents if all(map(abilities_of(it).get, wanted)))
    finishing = next(text for text in texts if compare(text).outcome is Outcome.SAME)
    assert compare(finishing, compiled=True) == (Outcome.SAME, "")


def test_the_generated_scenarios_use_every_ability():
    used = [abilities_of(random_scenario(seed)) for seed in range(120)]
    assert [ability for ability in used[0] if not any(each[ability] for each in used)] == []


def test_the_interpreter_gives_numbers_that_can_be_checked_by_hand():
    record = Run(tomllib.loads(CROWD)).play(0)
    assert [record[f"step 0: reward of crew[{i}]"] for i in range(3)] == [-2, -2, -1]
    assert record["metric return"] == pytest.approx(2 * -5 / 3)
    assert record["metric touching"] == 0 + 3
    assert record["metric squares"] == 2


def test_the_interpreter_gives_a_pair_and_its_writes_that_can_be_checked_by_hand():
    record = Run(tomllib.loads(PAIR)).play(0)
    assert record["start: heap"] == [1, 2, 4]
    assert record["step 0: next heap"] == [1 + 3, 2, 4]  # the teller says 3, and the asker's 0 stands
    assert record["metric counted"] == 2  # the other three sit out
    assert record["metric near"] == 5 * 2


def test_the_interpreter_gives_a_later_phase_that_can_be_checked_by_hand():
    first, second = Run(tomllib.loads(PHASES), "test").records()
    assert (first["start: lead.heap"], second["start: lead.heap"]) == (6 * 5, 6 * 5 + 3)
    assert (first["metric clocks"], second["metric clocks"]) == (800, 1101)
    assert (first["metric overruled"], second["metric overruled"]) == (0, 1)
    assert first["metric odds"] == 1 / 5
    assert compare(PHASES) == (Outcome.SAME, "")


def test_the_engine_gives_a_learner_the_first_values_that_the_interpreter_does():
    verdicts = {seed: compare_first_values(toml_of(scenario_with_initial(seed))) for seed in range(12)}
    assert {seed: verdict for seed, verdict in verdicts.items() if verdict.is_finding} == {}
    assert sum(verdict.outcome is Outcome.SAME for verdict in verdicts.values()) >= 9


@pytest.mark.parametrize(("item", "expected"), [("0.9", -math.pi), ("1", math.pi)])
def test_a_sum_of_no_real_numbers_is_a_real_zero(item, expected):
    text = CROWD.replace('"-sum(next.c.at == next.me.at', f'"atan2(-sum({item}').replace(
        'for c in crew)"', 'for c in crew if c.at > 5), -1)"'
    )
    assert Run(tomllib.loads(text)).play(0)["step 0: reward of crew[0]"] == expected
    assert compare(text) == (Outcome.SAME, "")


def test_a_wrong_meaning_is_found_and_shrunk(monkeypatch):
    monkeypatch.setitem(functions.FUNCTIONS, "len", lambda items: 7)
    assert compare(CROWD) == (Outcome.DIFFERENT, "curve squares: expected [7.0], seen [2.0]")
    assert shrink(tomllib.loads(CROWD))["metrics"] == {"squares": {"last": "len(crew)"}}


def test_the_generator_can_call_every_function():
    written = set(re.findall(r"(\w+)\(", repr(GRAMMAR) + inspect.getsource(Writer)))
    assert {*functions.FUNCTIONS, *DRAWS, "expected"} - written == set()


def test_only_the_draws_and_the_runs_come_from_the_engine():
    imported = set()
    for path in Path(__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom) and "coordtui" in ast.unparse(node):
                imported.add(path.name)
    assert imported == {"draws.py", "engine_runs.py"}

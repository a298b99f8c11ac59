import ast
import inspect
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from . import functions
from .comparison import Outcome, compare, toml_of
from .draws import DRAWS
from .grammar import GRAMMAR
from .interpreter import Run
from .random_expressions import Writer
from .random_scenarios import random_scenario
from .shrinking import report, shrink

BATCH = 100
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


@pytest.mark.parametrize("first", range(0, 2 * BATCH, BATCH))
def test_the_engine_agrees_with_the_interpreter(first):
    outcomes = Counter()
    for seed in range(first, first + BATCH):
        verdict = compare(toml_of(random_scenario(seed)))
        assert not verdict.is_finding, report(seed)
        outcomes[verdict.outcome] += 1
    assert outcomes[Outcome.REFUSED] <= 0.05 * BATCH
    assert outcomes[Outcome.SAME] >= 0.8 * BATCH


@pytest.mark.parametrize("first", [0, 10])
def test_compiled_code_agrees_with_the_interpreter(first):
    texts = (toml_of(random_scenario(seed)) for seed in range(first, first + 10))
    finishing = next(text for text in texts if compare(text).outcome is Outcome.SAME)
    assert compare(finishing, compiled=True) == (Outcome.SAME, "")


def test_the_interpreter_gives_numbers_that_can_be_checked_by_hand():
    record = Run(tomllib.loads(CROWD)).play(0)
    assert [record[f"step 0: reward of crew[{i}]"] for i in range(3)] == [-2, -2, -1]
    assert record["metric return"] == pytest.approx(2 * -5 / 3)
    assert record["metric touching"] == 0 + 3
    assert record["metric squares"] == 2


def test_a_wrong_meaning_is_found_and_shrunk(monkeypatch):
    monkeypatch.setitem(functions.FUNCTIONS, "len", lambda items: 7)
    assert compare(CROWD) == (Outcome.DIFFERENT, "trial 0, metric squares: expected 7.0, seen 2.0")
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

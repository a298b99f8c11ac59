"""Whatever is put at any key of a good scenario, it runs or is refused with a reason."""

import copy
import datetime
import os
import re

import tomli
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

import coordtui
from coordtui.engine.running.run import Run
from coordtui.engine.scenario import files

ODD = [0, -1, 1, 2.5, 10**18, 1e300, float("nan"), float("inf"), True, False, datetime.date(2000, 1, 1)]
ODD += [
    "",
    "x",
    "left",
    "goal",
    "size",
    "me",
    "[1, 2]",
    "1 / 0",
    "'a'",
    "chance(0.5)",
    '[bold]é"{}',
    "next.x",
    "a.b",
    "\0",
]
ODD += [
    [],
    [0],
    ["a"],
    ["a", 1],
    [[1], 2],
    [[]],
    [{}],
    [True],
    {},
    {"a": 1},
    {"use": 1},
    {"values": [1]},
    {"a": {"b": []}},
]
WORDS = """
start per keep real from to step values value count grid acts learner groups definitions actions goal sound belief
memory sensors states speaker symbols noise about prior bins use like extends sweep environment conditions metrics mean
window where action epsilon initial record final evaluate_every start_from truncated all at marks parameters title
"""
KEYS = WORDS.split()
NAMES = ["block-pushing", "smart-surface", "dec-tiger", "climbing", "lewis", "pursuit", "smart-surface-saboteurs"]


def tables(node):
    return [node, *(table for value in node.values() if isinstance(value, dict) for table in tables(value))]


@settings(max_examples=int(os.environ.get("FUZZ_CASES", 200)))
@given(st.sampled_from(NAMES), st.randoms(use_true_random=False))
def test_a_changed_scenario_runs_or_is_refused(name, draw):
    document = tomli.loads(files.find_scenario(name).read_text(encoding="utf-8"))
    document = {key: value for key, value in document.items() if key not in ("claims", "replication")}
    table = draw.choice(tables(document))
    key = draw.choice(list(table) if table and draw.random() < 0.6 else KEYS)
    table[key] = copy.deepcopy(draw.choice(ODD))
    try:
        for cell in coordtui.load("changed.toml", text=tomlkit.dumps(document)).cells:
            Run(cell).run_until(ticks=3)
    except coordtui.InputError as error:
        said = str(error)
        where = ("changed.toml", "the sweep at ", "the environment ", *(f"{name}.toml" for name in NAMES))
        assert said.startswith(where), f"it does not say where: {said}"
        assert len(said.rpartition(": ")[2].split()) > 1 or said.count(": ") > 2, f"it does not say why: {said}"
        assert not re.search(r"\w+Error\b|<class |object at 0x", said), f"it speaks Python: {said}"

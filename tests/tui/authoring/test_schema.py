import json
from typing import Annotated, Literal

import pytest
import tomli
import tomlkit
from attrs import frozen
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft7Validator

import coordtui
from coordtui.engine import Between, Learner, registry
from coordtui.engine.scenario import files
from coordtui.engine.scenario.layers import merge
from coordtui.tui.authoring.scaffolds import TEMPLATES, new_scenario
from coordtui.tui.authoring.schema import schema
from coordtui.tui.cli import main

SOUND = """
[parameters]
n = 2
[agents.a]
actions.move = [0, 1]
[states]
x = { from = 0, to = "n" }
[reward]
all = 1
"""


@pytest.fixture(scope="module")
def validator():
    return Draft7Validator(schema())


def accepted_by_the_engine(text):
    try:
        coordtui.load("test.toml", text=tomlkit.dumps(merge(tomli.loads(SOUND), tomli.loads(text))))
    except coordtui.InputError:
        return False
    return True


def test_the_command_prints_a_valid_schema_as_strict_json(capsys):
    assert main(["schema"]) == 0
    Draft7Validator.check_schema(json.loads(capsys.readouterr().out, parse_constant=pytest.fail))


@pytest.mark.parametrize("name", files.built_in())
def test_every_built_in_scenario_is_valid(validator, name):
    validator.validate(tomli.loads(files.built_in()[name].read_text(encoding="utf-8")))


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_new_scenario_is_valid(validator, tmp_path, template):
    validator.validate(tomli.loads(new_scenario(tmp_path / "mine", template=template).read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "slip",
    [
        'titel = "x"',
        "title = 3",
        "[agent.b]",
        "agents.a.action.move = [0]",
        "agents.a.count = 0",
        "agents.a.actions.move = 3",
        "states.y = { form = 0, to = 1 }",
        'states.y = { values = [0], keep = "yes" }',
        'observations.a.states = "x"',
        'observations.a.sound = { speaker = "a", noise = 1.5 }',
        "transition.x = [1]",
        "experiment.runs = 2.5",
        "experiment.episodes = 10",
        'learner.use = "qq"',
        "learner.alpah = 0.1",
        'learner = { use = "q", alpha = 2 }',
        'learner = { use = "q", beta = 0.1 }',
        'agents.a.learner = { use = "q", epsilon = -1 }',
        'environment.use = "nowhere"',
        'metrics.m = "x"',
        'metrics.m = { average = "x" }',
        'metrics.m = { use = "mean", off = "x" }',
        "conditions.c.lerner.alpha = 0.1",
        "conditions.c.experiment.runs = 0",
        'conditions.c.extends = "climbing"',
        "phases.p.trails = 3",
        "phases.p.trials = 0",
        "phases.p.experiment.runs = 3",
        "phases.p.sweep.n = [1]",
        'phases = { p = {}, q = { after = "p", agents.a.from_run = "other" } }',
        "agents.a.forced.move = [1]",
        "learner.learns = [1]",
        "sweep.n = 3",
        "sweep = [1]",
        "view = true",
        'parameters.w = { value = "a", choises = ["a"] }',
        "sweep.n = []",
        'view = { rows = 1, cols = 1, origin = "left" }',
    ],
)
def test_a_slip_is_refused_as_the_engine_refuses_it(validator, slip):
    assert not validator.is_valid(tomli.loads(slip))
    assert not accepted_by_the_engine(slip)


@pytest.mark.parametrize(
    "overlay",
    [
        'agents.a.count = "n + 1"',
        'agents.a.grid = ["n", 2]',
        'states.y = ["up", "down"]',
        'states.y.values = "range(n)"',
        "experiment.runs = 3.0",
        'learner = { use = "coordtui:q", alpha = "1 / visits", temperature = false }',
        'agents.a.learner = { use = "hysteretic", beta = 0.1 }',
        'metrics.m = { last = "x" }',
        'metrics.m = { use = "entropy", of = ["x", "a.move"], window = 10 }',
        'conditions = { c = { states.x = false }, d = { like = ["c"] } }',
        "sweep = { n = [1, 2], learner.alpha = [0.1] }",
        "sweep.learner.alpha = { from = 0.1, to = 1, count = 3, log = true }",
        "view = false",
        'phases = { p.until = "trial > 3", q = { after = "p", like = "p", trials = "n", agents.a.from_run = "next" } }',
        'agents.a.forced = { when = "step == 1", move = 1 }',
        'learner = { use = "q", learns = false, reset = "chance(0.1)", initial = "me.move" }',
        'conditions.c.phases.p.learner.learns = "n > 1"',
        'parameters.w = { value = "a", choices = ["a", "b"] }',
    ],
)
def test_what_the_engine_accepts_is_valid(validator, overlay):
    validator.validate(tomli.loads(overlay))
    assert accepted_by_the_engine(overlay)


@pytest.mark.parametrize(
    "key",
    [
        "agents.a.actions.move.step",
        "observations.a.sound.noise",
        "conditions.c.agents.a.groups.g.learner.alpha",
        "view.marks.m.layer",
        "parameters.w.choices",
        "sweep.learner.alpha",
    ],
)
def test_an_editor_is_told_the_very_key_that_is_wrong(validator, key):
    errors = list(validator.iter_errors(tomli.loads(f"{key} = 1979-05-27")))
    assert {".".join(error.absolute_path) for error in errors} == {key}


@given(
    st.sampled_from(
        ["experiment.runs", "experiment.seed", "learner.initial", "observations.a.memory", "states.x.keep"]
    ),
    st.sampled_from(["-1", "0", "2", "2.0", "0.5", "true", "false", "[1]", "{}"]),
)
def test_the_schema_and_the_engine_agree_on_plain_values(validator, key, value):
    text = f'learner.use = "q"\n{key} = {value}'
    assert validator.is_valid(tomli.loads(text)) == accepted_by_the_engine(text)


def test_a_strangers_settings_are_in_it_and_a_broken_plugin_is_left_out(monkeypatch):
    @frozen
    class Moody(Learner):
        patience: Annotated[int, Between(1, 9)] = 3
        """How long it waits."""
        mood: Literal["calm", "wild"] = "calm"

        def act(self, tables, turn, rates):
            return 0

    @frozen
    class Unreadable(Learner):
        size: "Nothing" = 1  # noqa: F821

    monkeypatch.setattr(registry, "_added", {})
    coordtui.register(Moody)
    coordtui.register(Unreadable)
    valid = Draft7Validator(made := schema()).is_valid
    assert valid({"learner": {"use": "moody", "patience": 9, "mood": "wild"}})
    assert not valid({"learner": {"use": "moody", "patience": 10}})
    assert not valid({"learner": {"use": "moody", "mood": "sad"}})
    assert not valid({"learner": {"use": "unreadable"}})
    assert '"description": "How long it waits.", "default": 3' in json.dumps(made)

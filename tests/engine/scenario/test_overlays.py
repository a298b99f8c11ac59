import random

import pytest
import tomli
import tomlkit

import coordtui
from coordtui.engine.scenario import files

BASE = """
[parameters]
n = 1
half = "n / 2"
[agents.one]
actions.move = { from = 0, to = 10, step = 2 }
[states]
x = { values = [1, 2], start = 1 }
[learner]
use = "q"
alpha = 0.5
epsilon = 0.3
[metrics]
m = { mean = "n" }
"""


def only(study):
    (cell,) = study.cells
    return cell.scenario


def test_overlays_apply_in_order(tmp_path):
    (tmp_path / "base.toml").write_text(BASE + "[conditions.a]\nparameters.n = 3\n")
    child = tmp_path / "child.toml"
    child.write_text(
        'extends = "base.toml"\nparameters.n = 2\n[conditions.plain]\n[conditions.b]\nlike = ["a"]\n'
        '[conditions.c]\nlike = ["a"]\nparameters.n = 4\n'
    )

    def n(**options):
        return [cell.scenario.parameters["n"] for cell in coordtui.load(child, **options).cells]

    assert n() == [3, 2, 3, 4]
    assert n(conditions=["c"], sweep={"n": [5, 6]}) == [5, 6]
    assert n(conditions=["c"], sweep={"n": [5, 6]}, set={"n": 7}) == [7]


def test_a_parameter_can_follow_another(scenario):
    assert only(scenario(BASE, set={"n": 9})).parameters["half"] == 4.5


def test_a_domain_is_replaced_whole_and_its_start_stays(scenario):
    changed = only(
        scenario(BASE, set={"agents.one.actions.move": {"from": 0, "to": 2}, "states.x": {"from": 0, "to": 3}})
    )
    assert list(changed.agents["one"].parts["move"].values) == [0, 1, 2]
    assert (list(changed.states["x"].domain.values), changed.states["x"].start.text) == ([0, 1, 2, 3], "1")


def test_false_removes_a_setting(scenario):
    changed = only(scenario(BASE, set={"learner.epsilon": False, "metrics.m": False, "states.x.start": False}))
    assert changed.agents["one"].learners[0].learner.epsilon == 0
    assert (changed.metrics, changed.states["x"].start) == ({}, None)


def test_a_new_learner_keeps_the_settings_that_it_has_and_drops_the_rest(scenario):
    assert only(scenario(BASE, set={"learner.use": "hysteretic"})).agents["one"].learners[0].learner.alpha == 0.5
    assert only(scenario(BASE, set={"agents.one.learner.use": "random"})).agents["one"].learners[0].use == "random"


def test_keys_joined_by_commas_move_together(scenario):
    study = scenario(BASE + '[sweep]\n"n, learner.alpha" = [[1, 0.1], [2, 0.2]]\nexperiment.seed = [0, 1]\n')
    assert [tuple(cell.settings.values()) for cell in study.cells] == [
        (0, 1, 0.1),
        (0, 2, 0.2),
        (1, 1, 0.1),
        (1, 2, 0.2),
    ]


def test_a_file_that_extends_itself_is_refused(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "b.toml"')
    (tmp_path / "b.toml").write_text('extends = "a.toml"')
    with pytest.raises(coordtui.InputError, match="extends itself"):
        coordtui.load(tmp_path / "a.toml")


def test_an_error_in_a_parent_names_the_parent(tmp_path):
    (tmp_path / "base.toml").write_text(BASE.replace("alpha", "alpah"))
    (tmp_path / "child.toml").write_text('extends = "base.toml"\nlearner.gamma = 1')
    with pytest.raises(coordtui.InputError, match=r"base\.toml:11:1: \[learner\] alpah"):
        coordtui.load(tmp_path / "child.toml")


def shuffled(value, generator):
    if not isinstance(value, dict):
        return value
    return {key: shuffled(value[key], generator) for key in generator.sample(sorted(value), len(value))}


@pytest.mark.parametrize("name", ["block-pushing", "smart-surface", "dec-tiger"])
def test_a_file_as_people_save_it_gives_the_same_numbers(name, tmp_path):
    def digest(scenario):
        return coordtui.run(scenario, runs=1, trials=4, set={"experiment.max_steps": 20}, plain=True).digest

    document = tomli.loads(files.find_scenario(name).read_text(encoding="utf-8"))
    text = tomlkit.dumps(shuffled(document, random.Random(0)))
    (tmp_path / "saved.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert digest(tmp_path / "saved.toml") == digest(name)


def test_a_file_in_another_encoding_is_refused_by_name(tmp_path):
    (tmp_path / "wide.toml").write_text(BASE, encoding="utf-16")
    with pytest.raises(coordtui.InputError, match="not UTF-8"):
        coordtui.load(tmp_path / "wide.toml")


def test_a_word_can_share_its_name_with_a_parameter_or_a_definition(scenario):
    changes = {"parameters.stag": 4, "parameters.hare": 3, "parameters.prey": "stag", "states.paid": ["n", "half"]}
    changes |= {"definitions.up": "x + 1", "definitions.down": "x - 1", "states.way": ["up", "down"]}
    changes |= {"agents.one.actions.move": ["stag", "hare"], "metrics.m.mean": "up + down + (one.move == prey) * hare"}
    changed = only(scenario(BASE, set=changes | {"reward.all": "stag if one.move == 'stag' else hare"}))
    assert changed.agents["one"].parts["move"].values == ("stag", "hare")
    assert (changed.states["way"].domain.values, changed.states["paid"].domain.values) == (("up", "down"), (1, 0.5))
    assert changed.parameters["prey"] == "stag"


def test_a_condition_that_is_reached_twice_is_applied_once(scenario):
    conditions = """
    [conditions]
    base = { learner.alpha = 0.1, learner.gamma = 0.1 }
    left = { like = ["base"], learner.alpha = 0.2 }
    right = { like = ["base"], learner.gamma = 0.3 }
    both = { like = ["left", "right"] }
    """
    learner = only(scenario(BASE + conditions, conditions=["both"])).agents["one"].learners[0].learner
    assert (learner.alpha, learner.gamma) == (0.2, 0.3)

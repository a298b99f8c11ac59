"""A value means the same however it arrives, and however it is spelt."""

import json
from argparse import ArgumentParser
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import coordtui
from coordtui.engine.scenario import files, layers
from coordtui.engine.scenario.comparisons import near_miss
from coordtui.tui.cli import main
from coordtui.tui.commands import options, run

pytestmark = pytest.mark.usefixtures("small_jobs_plainly")

VALUES = """
[parameters]
x = 1.0
half = "x / 2"
flag = true
mode = "low"
w = [1, 2]
moves = ["up", "down"]
[agents.a]
actions.pick = [0, 1]
[transition]
done = true
[reward]
all = "a.pick"
[experiment]
runs = 1
trials = 2
[metrics]
seen = { last = "x" }
on = { last = "1 if flag else 0" }
high = { last = "mode == 'high'" }
total = { last = "sum(w)" }
"""


@pytest.fixture(autouse=True)
def values_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("values.toml").write_text(VALUES)


def command(*words, scenario="values.toml"):
    """The study that a command line asks for."""
    parser = ArgumentParser()
    run.add_arguments(parser)
    return options.study(parser.parse_args([scenario, *words]))


def routes(key, text):
    """Ways to give a parameter a piece of text, each with what an error should blame."""
    quoted = json.dumps(text, ensure_ascii=False)

    def overlay(line):
        Path("over.toml").write_text(f'extends = "values.toml"\n{line}\n', encoding="utf-8")
        return coordtui.load("over.toml")

    return [
        (f"--set {key}", lambda: command("--set", f"{key}={text}")),
        (f"--set {key}", lambda: coordtui.load("values.toml", set={key: text})),
        ("sweep", lambda: coordtui.load("values.toml", sweep={key: [text]})),
        ("sweep", lambda: overlay(f"sweep.{key} = [{quoted}]")),
        ("over.toml:2", lambda: overlay(f"parameters.{key} = {quoted}")),
        ("over.toml:2", lambda: overlay(f"conditions.c.parameters.{key} = {quoted}")),
    ]


NUMBERS = {".5": 0.5, "5.": 5.0, "010": 10, "1e3": 1000.0, "1_000": 1000, "+1": 1, "−2": -2, " 3 ": 3, "1 / 4": 0.25}
FLAGS = {"True": True, "false": False, "FALSE": False, "no": False, "0": False, "x > 2": False}
WORDS = ["true", "True", "010", "1e3", "3", "nan", "1-2", "2024-10-10", "12:30", "x", "mode", "high"]
READ = [("x", *pair) for pair in NUMBERS.items()] + [("flag", *pair) for pair in FLAGS.items()]
READ += [("mode", word, word) for word in WORDS] + [("mode", "'high' if x else 'low'", "high"), ("mode", "'a'", "a")]
READ += [("w", "[.5, 010]", [0.5, 10]), ("w", "3,4", [3, 4]), ("w", "[x, .5]", [1.0, 0.5])]
READ += [("moves", "[left, right]", ["left", "right"]), ("moves", "left,right", ["left", "right"])]


@pytest.mark.parametrize(("key", "text", "right"), READ)
def test_text_is_read_as_the_kind_that_its_parameter_is(key, text, right):
    for _, load in routes(key, text):
        (cell,) = load().cells
        assert repr(cell.scenario.parameters[key]) == repr(right)


REFUSED = [("x", text) for text in ("1:5", "0,5", "1 000", "2024-10-10", "1/2/2024", "50%", "", "mode", "[1]", "nan")]
REFUSED += [("flag", "maybe"), ("flag", "2"), ("w", "3"), ("w", "[1, a]"), ("w", "[[1], [2]]"), ("mode", "hihg")]
REFUSED += [("mode", "High"), ("mode", ""), ("mode", "high,low"), ("mode", "'high' if tyop else 'low'")]


@pytest.mark.parametrize(("key", "text"), REFUSED)
def test_any_other_text_is_refused_where_it_was_given(key, text):
    for blamed, load in routes(key, text):
        with pytest.raises(coordtui.InputError) as caught:
            load()
        assert blamed in str(caught.value)
        assert "values.toml" not in str(caught.value)


def test_a_metric_reads_the_number_that_was_typed():
    (cell,) = coordtui.run(command("--set", "x=010"), plain=True)
    assert cell.summary("seen").mean == 10


def test_a_stored_word_that_looks_like_a_number_is_still_a_word():
    coordtui.run(command("--sweep", "mode=3,007,true"), out="kept", plain=True)
    assert [cell.scenario.parameters["mode"] for cell in coordtui.load("kept").cells] == ["3", "007", "true"]


def swept(study):
    return [value for cell in study.cells for value in cell.settings.values()]


@pytest.mark.parametrize(
    ("words", "right"),
    [
        (["learner.alpha=.5,0.25"], [0.5, 0.25]),
        (["x=0,0.0,-0.0,1e1,010"], [0, 10.0]),
        (["x=2,3", "x=4,5"], [2, 3, 4, 5]),
        (["x=2,3", "parameters.x=3,4,"], [2, 3, 4]),
        (["flag=True,true,0"], [True, False]),
        (["w=[.5,1],[0.5,1.0],[2]"], [[0.5, 1], [2]]),
        (["x,mode=[1,'a'],[1.0,'a']"], [1, "a"]),
        (["learner.alpha=min(1, 1 / visits),.1"], ["min(1, 1 / visits)", 0.1]),
    ],
)
def test_a_sweep_has_one_cell_for_each_different_value(words, right):
    assert repr(swept(command(*(f"--sweep={word}" for word in words)))) == repr(right)


@pytest.mark.parametrize(
    ("sweep", "right"),
    [
        ({"mode": "high"}, ["high"]),
        ({"x": 2}, [2]),
        ({"x": np.arange(2, 4)}, [2, 3]),
        ({"x": range(2, 4)}, [2, 3]),
        ({"x": (np.float32(0.1), Fraction(1, 4), np.array(3))}, [0.1, 0.25, 3]),
        ({"x": {3, 2}}, [2, 3]),
        ({"flag": np.array([True, False])}, [True, False]),
        ({"mode": np.array(["a", "b"])}, ["a", "b"]),
        ({"w": [np.ones(2), (3, 4), range(2)]}, [[1.0, 1.0], [3, 4], [0, 1]]),
        ({"x,learner.alpha": zip([1, 2], np.linspace(0, 1, 2), strict=True)}, [1, 0.0, 2, 1.0]),
    ],
)
def test_python_and_numpy_values_become_plain_ones(sweep, right):
    assert repr(swept(coordtui.load("values.toml", sweep=sweep))) == repr(right)


def test_numpy_counts_are_accepted():
    (cell,) = coordtui.load("values.toml", seed=np.int64(1), runs=np.uint8(3), trials=np.float64(4)).cells
    experiment = cell.scenario.experiment
    assert repr((experiment.seed, experiment.runs, experiment.trials)) == "(1, 3, 4)"


def test_several_values_in_one_string_are_refused():
    with pytest.raises(coordtui.InputError, match="give a list"):
        coordtui.load("values.toml", sweep={"mode": "high,low"})


def test_the_last_setting_of_a_key_wins_however_it_is_spelt():
    words = ["--runs=5", "--set=x=1", "--set=parameters.x=oops", "--set=x=3", "--set=experiment.runs=4"]
    (cell,) = command(*words).cells
    assert (cell.scenario.parameters["x"], cell.scenario.experiment.runs) == (3, 5)


def test_a_key_that_is_set_inside_a_table_is_not_swept():
    assert [cell.label for cell in command("--sweep=learner.alpha=0.1,0.2", "--set=learner={alpha=0.3}").cells] == [""]


def test_a_file_with_rules_of_its_own_can_give_a_parameter_another_kind():
    Path("over.toml").write_text('extends = "values.toml"\nparameters.w = 3\nmetrics.total.last = "w"')
    assert coordtui.load("over.toml", set={"w": "04"}).cells[0].scenario.parameters["w"] == 4


def test_a_word_must_be_among_its_choices(capsys):
    assert main(["check", "block-pushing-crossed", "--condition", "base", "--set", "paid=nearest"]) == 2
    assert (
        capsys.readouterr().err == '--set paid: [parameters] paid: unknown choice "nearest". Did you mean "nearer"?\n'
    )
    (cell,) = command("--condition=base", "--set=paid=true", scenario="block-pushing-crossed").cells
    assert cell.scenario.parameters["paid"] == cell.layers.merged()["parameters"]["paid"] == "true"


def test_a_file_that_adds_a_rule_for_a_word_adds_it_to_the_choices():
    text = """
    extends = "block-pushing-crossed"
    sweep.paid = ["never"]
    reward.follower = "0 if paid == 'never' else 1"
    """
    assert swept(coordtui.load("mine.toml", text=text, conditions=["base"])) == ["never"]


def test_a_rule_that_just_misses_a_choice_is_refused(scenario):
    text = VALUES.replace('mode = "low"', 'mode = { value = "low", choices = ["low", "high"] }')
    with pytest.raises(coordtui.InputError, match=r'\[metrics.high\] last: mode can never be "hihg"'):
        scenario(text.replace("'high'", "'hihg'"))


def test_choices_allow_a_word_that_looks_like_a_slip(scenario):
    text = VALUES.replace('mode = "low"', 'mode = { value = "higher", choices = ["higher", "high"] }')
    coordtui.run(scenario(text), out="kept", plain=True)
    assert coordtui.load("kept").cells[0].scenario.parameters["mode"] == "higher"
    with pytest.raises(coordtui.InputError, match='Did you mean "high"'):
        scenario(VALUES.replace('"low"', '"higher"'))


@pytest.mark.parametrize("name", files.built_in())
def test_every_word_parameter_of_a_built_in_declares_its_choices(name, built_in_study):
    stated = files.with_ancestors(files.read_layer(files.find_scenario(name)))
    for key, value in built_in_study(name).cells[0].scenario.parameters.items():
        assert not isinstance(value, str) or stated.table("parameters")[key]["choices"]


@pytest.mark.parametrize(
    ("rule", "definitions"),
    [
        ("'high' != mode", {}),
        ("mode in ('high', 'top')", {}),
        ("same == 'high'", {"same": "mode"}),
        ("is_high(mode)", {"is_high(m)": "equal(m, 'high')", "equal(p, q)": "p == q"}),
        ("any(mode == m for m in ['high'])", {}),
    ],
)
def test_a_near_miss_is_found_through_definitions_and_arguments(rule, definitions):
    changes = {"metrics.high.last": rule, "definitions": definitions}
    assert coordtui.load("values.toml", set=changes | {"mode": "medium"}).cells
    with pytest.raises(coordtui.InputError, match='Did you mean "high"'):
        coordtui.load("values.toml", set=changes | {"mode": "hig"})


@pytest.mark.parametrize("pair", ["nearest nearer", "lwo low", "Low low", "two_way two-way", "beleived believed"])
def test_slips(pair):
    word, known = pair.split()
    assert near_miss(word, [known]) == known


@pytest.mark.parametrize("pair", ["west east", "asymmetric symmetric", "level2 level1", "b a", "decrease increase"])
def test_words_that_are_no_slips(pair):
    word, known = pair.split()
    assert near_miss(word, [known]) is None


def test_paths_work_as_people_type_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    Path("inner").mkdir()
    Path("inner/v1.2.toml").write_text('extends = "~/values"')
    monkeypatch.chdir("inner")
    assert [coordtui.load(name).name for name in ("~/values.toml", Path("~/values"), "v1.2")] == ["values"] * 2 + [
        "v1.2"
    ]
    for start in ("~/t.npz", Path("~/t.npz")):
        (cell,) = coordtui.load("v1.2", set={"experiment.start_from": start}).cells
        assert cell.scenario.experiment.start_from == tmp_path / "t.npz"


@pytest.mark.parametrize(
    ("name", "said"),
    [("a.pomdp", "Cassandra's POMDP"), ("a.POSG", "POSG"), ("a.nfg.gz", "Gambit"), ("a.toml.gz", "Unpack it")],
)
def test_another_format_is_refused_by_its_name(name, said):
    Path(name).write_text("discount: 0.95")
    with pytest.raises(coordtui.InputError, match=said):
        coordtui.load(name)


def test_the_advice_to_use_run_can_be_pasted(capsys):
    Path("my $1.toml").write_text(VALUES)
    assert main(["my $1.toml", "--set", "mode=007"]) == 2
    assert capsys.readouterr().err.endswith("use: coordtui run 'my $1.toml' --set mode=007\n")


@pytest.mark.parametrize("table", ["conditions", "sweep"])
def test_loading_does_work_in_proportion_to_the_cells(scenario, monkeypatch, table):
    calls = []
    for name in ("merge", "texts"):
        real = getattr(layers, name)
        monkeypatch.setattr(layers, name, lambda *given, real=real: calls.append(1) or real(*given))

    def work(cells):
        calls.clear()
        lines = "".join(f"c{k}.parameters.x = {k}\n" for k in range(cells))
        scenario(f"{VALUES}[{table}]\n" + (lines if table == "conditions" else f"x = {list(range(cells))}"))
        return len(calls)

    assert work(40) <= 4 * work(10)


def test_conditions_that_are_each_like_the_two_before_load(scenario):
    lines = [f'c{k}.like = ["c{k - 1}", "c{k - 2}"]' for k in range(2, 32)]
    text = "\n".join([VALUES, "[conditions]", "c0.parameters.x = 7", "c1.parameters.flag = false", *lines])
    assert scenario(text, conditions=["c31"]).cells[0].scenario.parameters["x"] == 7

"""Saving, and the form. Nothing that a person wrote may be lost."""

from pathlib import Path

import pytest

import coordtui
from coordtui.engine import InputError
from coordtui.engine.scenario import files
from coordtui.tui.app.live.editing import Draft, FileWatcher
from coordtui.tui.app.live.form import Form
from coordtui.tui.app.live.library import sections
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.live.rewriting import with_settings


def test_a_built_in_is_never_saved_over(monkeypatch):
    monkeypatch.setattr("coordtui.tui.app.live.editing.built_in", lambda: {"walk": Path("walk.toml").resolve()})
    Path("link.toml").symlink_to("walk.toml")
    draft = Draft(Path("link.toml"))
    with pytest.raises(InputError, match="built in"):
        draft.save("")
    assert Path("walk.toml").read_text(encoding="utf-8") == draft.text


def test_an_outside_change_is_never_saved_over():
    draft = Draft(Path("game.toml"))
    Path("game.toml").write_text("theirs")
    with pytest.raises(InputError, match="outside"):
        draft.save("ours")
    with pytest.raises(InputError, match="exists"):
        draft.save_as(Path("game"), "ours")
    assert Path("game.toml").read_text() == "theirs"


def test_saving_keeps_the_link_the_mode_and_the_byte_order_mark():
    Path("real.toml").write_bytes(b"\xef\xbb\xbfa = 1\r\n")
    Path("real.toml").chmod(0o640)
    Path("link.toml").symlink_to("real.toml")
    draft = Draft(Path("link.toml"))
    draft.save(draft.text + "b = 2\r\n")
    assert Path("real.toml").read_bytes() == b"\xef\xbb\xbfa = 1\r\nb = 2\r\n"
    assert Path("real.toml").stat().st_mode & 0o777 == 0o640
    assert Path("link.toml").is_symlink()


def test_saving_a_file_that_is_extended_counts_as_a_change():
    Path("child.toml").write_text('extends = "game.toml"')
    stamp = FileWatcher(coordtui.load("child.toml"))
    assert not stamp.changed()
    Path("game.toml").write_text("# shorter")
    assert [stamp.changed(), stamp.changed()] == [True, False]


def test_settings_written_into_a_file_run_the_same_and_keep_its_comments():
    changes = {"size": 7, "learner.alpha": "1 / visits", "observations.walker.sound": False}
    changes |= {"observations.guide.sound": {"speaker": "walker"}, "experiment.runs": 2}
    text = with_settings(Draft(Path("walk.toml")), Request("walk.toml", settings=changes))
    assert "# A comment that must survive." in text
    assert "size = 7  # squares" in text
    written, asked = (
        coordtui.run("walk.toml", text=text, plain=True),
        coordtui.run("walk.toml", set=changes, plain=True),
    )
    assert written.digest == asked.digest


@pytest.mark.parametrize(
    ("name", "changes", "line"),
    [
        ("block-pushing-noisy", {"agents.follower.learner.alpha": 0.3}, "follower.learner.alpha = 0.3"),
        ("block-pushing-noisy", {"sensor_noise": 2}, '"motor_noise,channel_noise" = [[0, 0], [15, 0],'),
        ("block-pushing-crossed", {"paid": "nearer"}, 'paid.value = "nearer"\npaid.choices = ['),
        ("block-pushing-crossed", {"paid": True, "observations.follower.belief.bins": 3}, "belief.bins = 3"),
        ("block-pushing", {"observations.follower.sound": {"speaker": "leader", "symbols": 3}}, "symbols = 3"),
        ("block-pushing", {"states.goal": {"from": 3, "to": 5}, "states.x.start": 9}, "goal = {from = 3, to = 5}"),
        ("climbing", {"learner.use": "roth-erev"}, 'use = "roth-erev"'),
        ("climbing-fully-stochastic", {"learner.use": "sarsa"}, 'use = "sarsa"'),
        ("dec-tiger", {"agents.agent.learner.use": "random"}, "epsilon = "),
        ("lewis", {"learner.use": "q", "n": "02"}, "n.value = 2"),
    ],
)
def test_settings_written_into_a_built_in_give_the_same_numbers(name, changes, line):
    text = with_settings(Draft(files.find_scenario(name)), Request(name, settings=changes))
    assert line in text
    short = {"runs": 1, "trials": 2, "plain": True}
    written, asked = coordtui.run("copy.toml", text=text, **short), coordtui.run(name, set=changes, **short)
    assert [cell.label for cell in written] == [cell.label for cell in asked]
    assert written.digest == asked.digest


@pytest.mark.parametrize(
    ("name", "condition", "changes", "untouched"),
    [
        ("walk.toml", "alone", {"size": 7, "observations.walker.sound": {"speaker": "guide"}}, ["told"]),
        ("walk.toml", "told", {"learner.use": "random", "experiment.seed": 4}, ["alone"]),
        ("block-pushing", "sound", {"learner.alpha": 0.9}, ["base", "belief"]),
        ("swept.toml", "alone", {"prize": 3}, ["told"]),
    ],
)
def test_settings_for_one_condition_leave_the_others_as_they_were(name, condition, changes, untouched):
    Path("swept.toml").write_text('extends = "walk.toml"\n[sweep]\nprize = [1, 2]\n')
    request = Request(name, (condition,), changes)
    text = with_settings(Draft(request.path), request)
    short = {"runs": 1, "trials": 10, "plain": True}
    for conditions, settings in (([condition], changes), (untouched, {})):
        written = coordtui.run("copy.toml", text=text, conditions=conditions, **short)
        assert written.digest == coordtui.run(name, conditions=conditions, set=settings, **short).digest


def test_settings_that_would_break_a_condition_that_is_not_selected_are_not_written():
    Path("far.toml").write_text('extends = "walk.toml"\n[conditions.far]\nlike = "alone"\nstates.x.start = 4\n')
    with pytest.raises(InputError, match="the file would be wrong"):
        with_settings(Draft(Path("far.toml")), Request("far.toml", ("alone",), {"states.x": {"from": 0, "to": 3}}))


def test_settings_that_a_file_cannot_state_are_not_written():
    request = Request("walk.toml", settings={"size": 7}, sweep={"size": [3, 5]})
    with pytest.raises(InputError, match="would not state the same experiment"):
        with_settings(Draft(Path("walk.toml")), request)


def form_of(request):
    study = request.load()
    return Form(request, study, study.cells[0])


def test_the_form_offers_a_parameters_choices():
    form = form_of(Request("block-pushing-crossed", ("base",), {"paid": "nearer"}))
    (paid,) = [field for field in form.parameters() if field.choices]
    assert (paid.key, paid.text, paid.choices) == ("paid", "nearer", ("true", "nearer", "believed"))
    (cell,) = form.filled({paid: ("true", None)}, form.learner, True, "").load().cells
    assert cell.scenario.parameters["paid"] == "true"


def test_the_form_reads_values_as_the_command_line_does():
    Path("flag.toml").write_text('extends = "walk.toml"\nparameters.lit = false\nmetrics.lit.last = "lit"')
    form = form_of(Request("flag.toml", ("alone",)))
    fields = {field.key: field for field in form.parameters()}
    typed = {fields["size"]: ("07", None), fields["lit"]: ("True", None)}
    cells = form.filled(typed, form.learner, True, "prize=.5,1; prize=1.0,2").load().cells
    assert [cell.settings["prize"] for cell in cells] == [0.5, 1, 2]
    assert (cells[0].scenario.parameters["size"], cells[0].scenario.parameters["lit"]) == (7, True)
    with pytest.raises(InputError, match="size needs a value"):
        form.filled({fields["size"]: (" ", None)}, form.learner, True, "")


def filled(condition, key, on):
    request = Request("block-pushing", (condition,))
    study = request.load()
    form = Form(request, study, study.cells[0])
    fields = {f: (f.text, on if f.label == key else f.on) for f in form.additions("follower")}
    return form.filled(fields, form.learner, True, "")


@pytest.mark.parametrize(
    ("start", "key", "on", "like"),
    [("base", "belief", True, "belief"), ("both", "belief", False, "sound"), ("base", "sound", True, "sound")],
)
def test_a_switch_turns_one_condition_into_another(start, key, on, like):
    switched = filled(start, key, on).load().cells[0]
    other = coordtui.load("block-pushing", conditions=[like]).cells[0]
    for table in ("observations", "reward"):
        theirs, ours = (cell.layers.merged()[table]["follower"] for cell in (other, switched))
        assert theirs == ({k: v for k, v in ours.items() if v} if isinstance(ours, dict) else ours)


def test_a_form_that_is_left_alone_changes_nothing():
    assert filled("both", "", None).settings == {}


def test_the_library_lists_scenarios_and_results_but_not_other_toml():
    Path("pyproject.toml").write_text("[project]")
    Path("broken.toml").write_text("[")
    coordtui.run("game.toml", out="out", plain=True)
    (own,) = (heading for heading in sections(Path()) if heading.label == "In this folder")
    assert [entry.name for entry in own.and_inside() if entry.name] == [
        "broken.toml",
        "crowd.toml",
        "game.toml",
        "walk.toml",
        "out",
    ]

import os
import re

import numpy as np
import pytest

import coordtui
from coordtui.engine import Run
from coordtui.engine.replaying import after, each_after
from coordtui.engine.running import meaning_of, saved_tables

# Each member is paid for naming the colour, shifted by its own index.
NAMING = """
agents.crew = { count = 2, actions.pick = [0, 1, 2] }
agents.idle.actions.rest = ["here", "there"]
states.colour = { values = ["red", "blue"] }
observations.crew.states = ["colour"]
transition.done = "True"
reward = { idle = 0, crew = "(me.pick == me.index + (colour == 'blue')) * (1 + me.index)" }
learner = { alpha = 1, epsilon = 1 }
experiment = { runs = 2, trials = 60 }
"""
GREEDY = {"learner.epsilon": 0, "learner.alpha": 0, "experiment.trials": 10}


@pytest.fixture
def file(scenario, tmp_path):
    saved_tables.save(each_after(scenario(NAMING).cells[0], 60, plain=True), tmp_path / "saved.npz")
    return tmp_path / "saved.npz"


@pytest.fixture
def start(scenario):
    def start(path, settings=None, run=0, text=NAMING):
        study = scenario(text, set={"experiment.start_from": str(path)} | (settings or {}), runs=9)
        return after(study.cells[0], run, 0)

    return start


@pytest.mark.parametrize("settings", [{}, {"agents.crew.acts": "True"}], ids=["side by side", "one after another"])
def test_rows_and_columns_are_named_whatever_the_layout(scenario, settings):
    (crew,) = saved_tables.learned(after(scenario(NAMING, set=settings).cells[0], 0, 60, plain=True), ["crew"])
    assert crew.headings(crew.main) == ["pick=0", "pick=1", "pick=2"]
    assert [(row.member, row.observation, row.entries.tolist()) for row in crew.rows("values")] == [
        ("crew[0]", {"colour": "red"}, [1, 0, 0]),
        ("crew[0]", {"colour": "blue"}, [0, 1, 0]),
        ("crew[1]", {"colour": "red"}, [0, 2, 0]),
        ("crew[1]", {"colour": "blue"}, [0, 0, 2]),
    ]


@pytest.mark.parametrize(
    "settings", [{}, {"agents.crew.acts": "True"}, {"learner.use": "hysteretic"}, {"learner.alpha": "0 / visits"}]
)
def test_a_run_that_starts_from_saved_tables_is_perfect_at_once(scenario, file, settings):
    study = scenario(NAMING, set=GREEDY | {"experiment.start_from": str(file)} | settings)
    assert coordtui.run(study, plain=True).cells[0].curves("return") == pytest.approx(np.ones((2, 10)))


def test_runs_take_the_saved_runs_in_turn(scenario, start, tmp_path):
    runs = list(each_after(scenario(NAMING, set={"reward.crew": "normal(0, 1)"}).cells[0], 9, plain=True))
    saved_tables.save(runs, tmp_path / "two.npz")
    values = [saved_tables.learned(run)[0].tables["values"].tolist() for run in runs]
    started = [saved_tables.learned(start(tmp_path / "two.npz", run=k))[0].tables["values"].tolist() for k in range(3)]
    assert started == [values[0], values[1], values[0]] != [values[0]] * 3


def test_an_agent_that_was_left_out_starts_afresh(scenario, start, tmp_path):
    saved_tables.save([after(scenario(NAMING).cells[0], 0, 60, plain=True)], tmp_path / "crew.npz", ["crew"])
    crew, idle = saved_tables.learned(start(tmp_path / "crew.npz", {"learner.initial": 7}))
    assert (crew.tables["values"].max(), idle.tables["values"].min()) == (2, 7)


def test_a_team_names_whose_action_each_part_is(scenario):
    study = scenario(NAMING, set={"learner.use": "centralised"})
    (team,) = saved_tables.learned(after(study.cells[0], 0, 600, plain=True))
    blue = list(team.rows("values"))[1]
    assert blue.observation == {"colour": "blue"}
    assert team.headings("values")[blue.entries.argmax()] == "crew[0].pick=1, crew[1].pick=2, idle.rest=here"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"agents.crew.count": 3}, "saved for 2 members, and there are 3"),
        ({"states.colour": ["blue", "red"]}, '"colour" has other values'),
        ({"agents.crew.actions.pick": [0, 1, 3]}, '"pick" has other values'),
        ({"observations.crew.states": []}, "there it observes colour, and here nothing"),
        ({"learner.use": "roth-erev"}, 'tables of "q" there are not those of "roth-erev"'),
        ({"learner.use": "centralised"}, "no such agent learns here"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(start, file, settings, reason):
    with pytest.raises(coordtui.InputError, match=f"start_from.*{re.escape(reason)}"):
        start(file, settings)


def test_a_missing_or_damaged_file_is_refused(start, file):
    whole = file.read_bytes()
    with pytest.raises(coordtui.InputError, match="no such file"):
        start(file.with_name("other.npz"))
    for damaged in (b"", b"words", whole[:-30], whole[:60] + b"xxxx" + whole[64:]):
        file.write_bytes(damaged)
        with pytest.raises(coordtui.InputError, match="damaged"):
            start(file)


@pytest.mark.parametrize(("shape", "reason"), [((1, 1, 3), "wrong shape"), ((2, 2, 3), "have changed")])
def test_a_table_that_was_edited_is_refused(start, file, shape, reason):
    np.savez(file, **dict(np.load(file)) | {"0/crew/values": np.zeros(shape)})
    with pytest.raises(coordtui.InputError, match=reason):
        start(file)


def test_opening_a_file_runs_no_pickle(start, file, tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.savez(file, **dict(np.load(file)) | {"0/crew/values": np.array([Maker()], object)})
    with pytest.raises(coordtui.InputError):
        start(file)
    assert not (tmp_path / "ran").exists()


def test_a_save_that_fails_or_aims_at_another_file_loses_nothing(scenario, file, tmp_path):
    def interrupted():
        yield run
        raise KeyboardInterrupt

    run, before, notes = after(scenario(NAMING).cells[0], 0, 1), file.read_bytes(), tmp_path / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(KeyboardInterrupt):
        saved_tables.save(interrupted(), file)
    with pytest.raises(coordtui.InputError, match="left as it is"):
        saved_tables.save([run], notes)
    assert (file.read_bytes(), notes.read_text(), sorted(tmp_path.iterdir())) == (before, "mine", [notes, file])


def test_a_learner_without_tables_is_described_without_listing_all_that_it_could_remember(scenario):
    text = """
    agents.reader.actions.pick = [0, 1]
    states.digits = { shape = [7], from = 0, to = 7 }
    observations.reader = { states = ["digits"], memory = 2 }
    learner.use = "random"
    """
    run = Run(scenario(text).cells[0], 0)
    sees = meaning_of(run.learners[0].group, run.scenario).sees
    assert sees["observation_1_ago"] == [f"0, 1, 2, …, {8**7}"]
    assert sees["action_1_ago"] == [0, 1, 2]

"""Every experiment is stored as it runs, and resumes, whatever is wrong with the disk."""

import errno
import shutil
from pathlib import Path

import pytest

import coordtui
from coordtui.engine import InputError, registry
from coordtui.plugins.learners.q import QLearning
from coordtui.plugins.storage import identity, writing
from coordtui.plugins.storage.folder import open_results
from coordtui.plugins.storage.locking import locked
from coordtui.plugins.storage.verification import Verifier
from coordtui.tui.app.live import storing
from coordtui.tui.app.live.experiment import LiveExperiment
from coordtui.tui.app.live.recent import delete, recent
from coordtui.tui.app.live.request import Request


def finish(**options):
    request = Request("game.toml", plain=True, **options)
    experiment = LiveExperiment(request.load(), request)
    experiment.start()
    assert experiment.wait(60) and experiment.finished, experiment.error
    return experiment


def digest(**options):
    return coordtui.run("game.toml", plain=True, **options).digest


def edit(old, new):
    Path("game.toml").write_text(Path("game.toml").read_text().replace(old, new))


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "_temporary_folder", lambda: tmp_path / "temporary")


def test_an_experiment_resumes_after_damage_and_with_more_runs(data):
    folder = finish().store.folder
    assert folder.parent == data / "results" and open_results(folder).digest == digest()
    edit("Meeting", "Another title")
    more = finish(settings={"experiment.runs": 5})
    assert (more.reused, more.store.folder, more.results().digest) == (3, folder, digest(runs=5))
    min((folder / "shards").iterdir()).write_bytes(b"damaged")
    mended = finish(settings={"experiment.runs": 5})
    assert (mended.reused, mended.results().digest) == (2, digest(runs=5))
    assert open_results(folder).digest == digest(runs=5)
    shutil.rmtree(folder)
    assert mended.results().cells[0].finished.read_curves("return").shape == (5, 40)


@pytest.mark.parametrize(
    ("learner", "version", "verified"), [("q", None, False), ("q", "0.0.1", True), ("own", None, True)]
)
def test_finished_runs_are_verified_only_if_they_could_differ(learner, version, verified, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    coordtui.register(QLearning, "own")
    first, checked = finish(settings={"learner.use": learner}, out=Path("out")), []
    monkeypatch.setattr(Verifier, "verify", lambda *given: checked.append(given))
    if version:
        monkeypatch.setattr(identity, "product_version", lambda: version)
    again = finish(settings={"learner.use": learner}, out=Path("out"))
    assert (again.reused, again.store.folder, again.results().digest) == (3, first.store.folder, digest())
    assert bool(checked) == verified and [note.finished for note in recent()] == [True]


def test_recent_says_what_was_changed_and_resumes_only_what_the_file_still_states():
    finish(settings={"learner.alpha": 0.5}, sweep={"learner.gamma": [0, 1]})
    assert recent()[0].resumed(Request())[0].command.endswith("--set learner.alpha=0.5 --sweep learner.gamma=0,1")
    edit("epsilon = 0.3", "epsilon = 0.1")
    finish()
    new, old = recent()
    assert (new.changes, new.finished) == ("edited learner.epsilon=0.1", True)
    assert old.changes == "learner.alpha=0.5 · sweep learner.gamma=0,1"
    assert new.resumed(Request()) and not old.resumed(Request())


@pytest.mark.parametrize("trouble", ["manifest", "lock"])
def test_a_folder_that_is_damaged_or_in_use_is_left_as_it_is(trouble, data):
    first = finish().store.folder
    if trouble == "manifest":
        (first / "manifest.json").write_text("{")
        next((data / "recent").iterdir()).write_text("[]")
    before = {path: path.read_bytes() for path in first.rglob("*.*")}
    with locked(first if trouble == "lock" else data):
        second = finish(settings={"experiment.runs": 4})
    assert open_results(second.store.folder).digest == digest(runs=4) and "instead" in second.notices[0]
    assert before == {path: path.read_bytes() for path in first.rglob("*.*")}
    assert [note.folder for note in recent()] == [str(second.store.folder), str(first)]


def test_out_is_shared_with_run_and_keeps_its_own_experiment(data):
    coordtui.run("game.toml", runs=2, out="out", plain=True)
    assert finish(out=Path("out")).reused == 2
    other = finish(out=Path("out"), settings={"experiment.seed": 5})
    assert "holds a different experiment" in other.notices[0] and other.store.folder.parent == data / "results"
    assert open_results("out").digest == digest()


def fill_the_disk(monkeypatch, place):
    def write_shard(folder, *rest, write=writing.write_shard):
        if folder.is_relative_to(place):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(folder, *rest)

    monkeypatch.setattr(writing, "write_shard", write_shard)


@pytest.mark.parametrize("trouble", ["full", "no folder"])
def test_if_the_data_folder_cannot_be_written_a_temporary_one_is(trouble, data, monkeypatch):
    if trouble == "full":
        fill_the_disk(monkeypatch, data)
    else:
        monkeypatch.setenv("COORDTUI_DATA", "game.toml")
    experiment = finish()
    assert open_results(next(Path("temporary").iterdir())).digest == digest()
    assert "temporary" in experiment.notices[-1]


def test_results_that_no_disk_takes_are_not_dropped_unasked(drive, data, monkeypatch):
    fill_the_disk(monkeypatch, data.anchor)

    @drive("game.toml")
    async def _(user):
        await user.until(lambda: user.app.session and user.app.session.experiment.store.failed)
        await user.press("q")
        await user.until("Quit, and lose them?")


@pytest.mark.parametrize(("replaced", "stored"), [(False, 1), (True, 0)])
def test_a_stopped_experiment_is_stored_unless_a_change_replaced_it_at_once(replaced, stored, monkeypatch):
    monkeypatch.setattr(storing, "MOMENT_SECONDS", 1000)
    request = Request("game.toml", plain=True, settings={"experiment.runs": 10**6})
    experiment = LiveExperiment(request.load(), request)
    experiment.start()
    while not experiment.done:
        assert not experiment.wait(0.01)
    done = experiment.done
    experiment.stop(replaced)
    assert storing.wait_until_stored(60)
    assert [note.finished for note in recent()] == [False] * stored
    assert all(open_results(note.folder, notify=print).cells[0].runs >= done for note in recent())


def test_only_what_the_app_stored_in_its_own_folder_is_deleted():
    own, _ = finish().store.folder, finish(out=Path("out"))
    (own / "notes.txt").write_text("mine")
    with locked(own), pytest.raises(InputError, match="another process"):
        delete(recent()[1])
    for note in recent():
        delete(note)
    assert not recent() and [path.name for path in own.iterdir()] == ["notes.txt"]
    assert open_results("out").digest == digest()

"""What coordtui needs of each library, in brief. `.ci/lowest` runs these at the oldest versions that are allowed."""

import asyncio
import errno
import tomllib
from importlib.metadata import version
from pathlib import Path

import distributed
import filelock
import pytest
import tomlkit
from pettingzoo.test import parallel_api_test

import coordtui
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.workbench import Workbench
from coordtui.tui.cli import main

# An inline table of several lines, with a comma at its end, is TOML 1.1.
GAME = """\
agents.a.actions.pick = [0, 1]
transition.done = true
reward.all = "a.pick"
learner.epsilon = 0.5
experiment = {
    runs = 4,
    trials = 10,
}
[conditions._hidden]
[conditions.shown]
"""


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("game.toml").write_text(GAME, encoding="utf-8")


def test_numba_is_bounded_to_the_release_that_is_tested():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    major, minor = map(int, version("numba").split(".")[:2])
    assert f"numba>={major}.{minor},<{major}.{minor + 1}" in project["dependencies"]


def test_numba_compiles_a_run():
    notes = []
    compiled = coordtui.run("game.toml", conditions=["shown"], notify=notes.append)
    assert notes == []
    assert compiled.digest == coordtui.run("game.toml", conditions=["shown"], plain=True).digest


def test_results_are_stored_compared_and_drawn():
    """Before 3.10, Matplotlib leaves a label that starts with an underscore out of a legend."""
    assert main(["run", "game.toml", "--plain", "--differences", "--out", "out"]) == 0
    assert main(["export", "out", "--out", "out.csv"]) == 0
    assert main(["report", "out"]) == 0
    assert "_hidden" in Path("out/figures/01-return.svg").read_text(encoding="utf-8")


def test_every_toml_library_reads_toml_1_1():
    assert tomlkit.dumps(tomlkit.parse(GAME)) == GAME
    with pytest.raises(coordtui.InputError, match=r"game\.toml:7:"):
        coordtui.load("game.toml", text=GAME.replace("trials", "trails"))


def test_filelock_tells_a_disk_without_locks_from_a_lock_that_is_held(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with pytest.raises(OSError) as raised:
        filelock.FileLock("lock", timeout=0).acquire()
    assert raised.value.errno == errno.ENOLCK


def test_dask_gives_the_same_numbers(tmp_path):
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    options = {"host": "127.0.0.1", "protocol": "tcp", "local_directory": str(tmp_path), "silence_logs": 50} | quiet
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        spread = coordtui.run("game.toml", scheduler=client, plain=True)
    assert spread.digest == coordtui.run("game.toml", plain=True).digest


def test_pettingzoo_accepts_a_scenario():
    parallel_api_test(coordtui.parallel_env("game.toml", condition="shown"), num_cycles=5)


def test_textual_shows_a_run_and_the_editor():
    async def visit():
        async with Workbench(Request("game.toml", plain=True)).run_test() as pilot:
            while not pilot.app.screen.query("#error"):
                await pilot.pause(0.05)
            await pilot.press("e")
            assert pilot.app.screen.source.is_syntax_aware

    asyncio.run(asyncio.wait_for(visit(), 60))

"""Real processes, really stopped."""

import random
import signal
import subprocess
import sys
import time

import pytest

import coordtui
from coordtui.engine import InputError
from coordtui.plugins.storage.folder import open_results

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and resource limits")

# A shard for every batch, so that most kills land in the middle of writing one.
EAGER = "import sys, coordtui.tui.cli as c, coordtui.plugins.storage.writing as w; w.LATEST_SECONDS = 0"
EAGER += "; import coordtui.engine.running.plan as p; p.MOST_RUNS = 1"


@pytest.fixture
def start(game, tmp_path):
    (tmp_path / "game.toml").write_text(game)
    started = []

    def start(*options, before="pass"):
        command = [sys.executable, "-c", f"{EAGER}; {before}; sys.exit(c.main())", "run", "game.toml", "--plain"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*command, "--out", "out", *options], cwd=tmp_path, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def wait_for_a_shard(process, folder):
    before = set(folder.glob("shards/*"))
    while not set(folder.glob("shards/*")) - before:
        assert process.poll() is None, process.communicate()
        time.sleep(0.002)


def test_one_digest_however_often_it_is_killed(start, play, tmp_path):
    moments, out = random.Random(0), tmp_path / "out"
    for _ in range(4):
        process = start("--runs", "100000")
        wait_for_a_shard(process, out)
        time.sleep(moments.uniform(0, 0.03))
        process.kill()
        assert process.wait() == -signal.SIGKILL
    notes = []
    stored = open_results(out, notify=notes.append)["calm"].runs
    results = play(out=out, runs=stored + 5, notify=notes.append)
    assert results.reused == stored >= 4
    assert results.digest == play(runs=stored + 5).digest == open_results(out).digest
    assert not [note for note in notes if "damaged" in note]


def test_one_digest_for_branching_phases_however_often_it_is_killed(start, play, branching, tmp_path):
    (tmp_path / "game.toml").write_text(branching)
    out, taking_turns = tmp_path / "out", "p.HELD_BYTES = 0"
    for shards in (3, 40, 120):
        process = start("--runs", "12", before=taking_turns)
        while len(list(out.glob("shards/*"))) < shards:
            wait_for_a_shard(process, out)
        process.kill()
        assert process.wait() == -signal.SIGKILL
    results = coordtui.run(out, plain=True, notify=pytest.fail)
    assert 120 <= results.reused < sum(cell.runs for cell in results)
    assert results.digest == play(branching, runs=12).digest == open_results(out).digest


def test_a_second_process_is_refused_and_ctrl_c_says_how_to_go_on(start, play, tmp_path):
    process = start("--runs", "100000", before="import signal; signal.signal(2, signal.default_int_handler)")
    wait_for_a_shard(process, tmp_path / "out")
    with pytest.raises(InputError, match="another process is writing"):
        play(out=tmp_path / "out")
    process.send_signal(signal.SIGINT)
    _, error = process.communicate()
    assert process.returncode == 130
    assert "The same command goes on" in error and "Traceback" not in error
    assert play(out=tmp_path / "out").digest == play().digest


def test_a_write_that_the_system_cuts_short_leaves_no_part_of_a_shard(start, play, tmp_path, contents):
    play(out=tmp_path / "out", trials=1000, runs=1)
    before = contents(tmp_path / "out" / "shards")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    process = start("--trials", "1000", "--runs", "2", before=f"sys.dont_write_bytecode = True; {limit}")
    _, error = process.communicate()
    assert process.returncode == 1
    assert error.startswith("out cannot be written: File too large. What was stored is intact")
    assert contents(tmp_path / "out" / "shards") == before
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["manifest.json", "shards"]

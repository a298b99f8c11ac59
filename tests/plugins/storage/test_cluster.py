"""A real cluster of processes, which listens on the loopback interface only."""

import os
import socket
import sys

import pytest

import coordtui
from coordtui.engine import InputError
from coordtui.plugins.cluster.payload import pack
from coordtui.plugins.storage.folder import open_results
from coordtui.tui.cli import main

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


def local_cluster(folder, **options):
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "scheduler_kwargs": quiet}
    return distributed.LocalCluster(local_directory=str(folder), silence_logs=50, **loopback, **options)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        local_cluster(tmp_path_factory.mktemp("dask"), n_workers=2, threads_per_worker=2) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        for pid in (os.getpid(), *client.run(os.getpid).values()):
            listening = [each for each in psutil.Process(pid).net_connections() if each.status == "LISTEN"]
            assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        yield client


def test_one_digest_though_a_worker_is_killed_and_no_file_is_shared(client, play, game, rule, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers are elsewhere, so a relative path leads them nowhere
    monkeypatch.setattr("coordtui.engine.running.plan.MOST_RUNS", 2)
    (tmp_path / "game.toml").write_text(game)
    (tmp_path / "rule.py").write_text(rule)
    coordtui.register_file("rule.py")
    changes = {"agents.second.learner.use": "coin"}
    saving = ["--condition", "calm", "--set", "agents.second.learner.use=coin", "--plain", "--out", "start.npz"]
    assert main(["tables", "game.toml", *saving]) == 0
    options = {"conditions": ["calm"], "runs": 80, "set": changes | {"experiment.start_from": "start.npz"}}
    expected = play(**options)
    assert expected.digest != play(**options | {"set": changes}).digest
    workers, killed = client.run(os.getpid), []

    def kill_midway(done, total):
        if done >= 20 and not killed:
            os.remove("rule.py")
            os.remove("start.npz")
            holding = client.has_what()
            killed.append(workers[max(holding, key=lambda worker: len(holding[worker]))])
            psutil.Process(killed[0]).kill()

    results = play(scheduler=client, out="out", progress=kill_midway, **options)
    assert killed
    assert results.digest == expected.digest == open_results("out").digest
    assert results["calm"].curves("return").tolist() == expected["calm"].curves("return").tolist()
    client.wait_for_workers(2, timeout=120)


def test_compiled_runs_by_address_extend_a_folder_begun_here(client, play, tmp_path):
    play(out=tmp_path, runs=3)
    results = play(out=tmp_path, runs=9, plain=False, scheduler=client.scheduler.address)
    assert (results.digest, results.reused) == (play(runs=9).digest, 6)


@pytest.mark.parametrize("plain", [True, False])
def test_one_digest_for_branching_phases_begun_here(client, play, branching, tmp_path, monkeypatch, plain):
    expected = play(branching, runs=4).digest
    play(branching, runs=2, phases=["train", "again"], out=tmp_path)
    monkeypatch.setattr("coordtui.engine.running.plan.HELD_BYTES", 0)
    results = play(branching, runs=4, out=tmp_path, scheduler=client, plain=plain)
    assert (results.digest, results.reused) == (expected, 8)


def test_phases_that_take_turns_are_each_sent_once(client, play, branching, monkeypatch):
    sent = []
    monkeypatch.setattr("coordtui.engine.running.plan.HELD_BYTES", 0)
    monkeypatch.setattr("coordtui.engine.running.plan.MOST_RUNS", 1)
    monkeypatch.setattr("coordtui.plugins.cluster.executor.pack", lambda *given: sent.append(given[0]) or pack(*given))
    play(branching, runs=24, conditions=["calm"], phases=["test", "swap"], scheduler=client)
    assert sorted(cell.phase for cell in sent) == ["swap", "test", "train"]


def test_large_checkpoints_travel_without_a_warning(client, play, branching, recwarn):
    text = branching + '[observations.second]\nsensors.tick = { value = "0", start = 0, from = 0, to = 499999 }'
    options = {"runs": 2, "conditions": ["calm"], "phases": ["cross"]}
    assert play(text, scheduler=client, **options).digest == play(text, **options).digest
    assert not [each for each in recwarn if "large graph" in str(each.message)]


def test_an_edited_plugin_file_reaches_workers_that_hold_the_old_one(client, play, rule, tmp_path):
    for source in (rule, rule.replace("CHOICES = 2", "CHOICES = 1")):
        (tmp_path / "rule.py").write_text(source)
        coordtui.register_file(tmp_path / "rule.py")
        assert play(scheduler=client, set={"learner.use": "coin"}).digest == play(set={"learner.use": "coin"}).digest


def test_a_plugin_that_workers_lack_or_hold_otherwise_is_refused(client, play, rule, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(rule)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "only_here", __import__("only_here"))
    coordtui.register(sys.modules["only_here"].Coin)
    with pytest.raises(InputError, match="a Dask worker cannot load this scenario: No module named 'only_here'"):
        play(scheduler=client, set={"learner.use": "coin"})

    (tmp_path / "rule.py").write_text(rule)
    coordtui.register_file(tmp_path / "rule.py")
    (tmp_path / "rule.py").write_text(rule.replace("CHOICES = 2", "CHOICES = 1"))
    with pytest.raises(InputError, match='coin" is not the same on a Dask worker'):
        play(scheduler=client, set={"learner.use": "rule.py:coin"})


def test_a_fault_on_a_worker_keeps_its_line(client, play, game):
    with pytest.raises(InputError, match=r"game.toml:18:\d+: \[reward\] all: .*trial 0, in run 0"):
        play(game.replace("normal(0, noise)", "1 / trial"), scheduler=client)


def test_a_lost_scheduler_gives_a_message_and_keeps_what_was_finished(play, tmp_path, monkeypatch):
    monkeypatch.setattr("coordtui.engine.running.plan.MOST_RUNS", 1)
    monkeypatch.setattr("coordtui.plugins.cluster.executor.CONNECT_SECONDS", 3)
    with local_cluster(tmp_path / "dask", n_workers=1, threads_per_worker=1, processes=False) as cluster:
        options = {"out": tmp_path / "out", "runs": 20}
        with pytest.raises(OSError, match="the Dask scheduler was lost"):
            play(scheduler=cluster.scheduler_address, progress=lambda *_: cluster.close(), **options)
    results = play(**options)
    assert results.reused and results.digest == play(runs=20).digest


def test_an_address_where_nothing_listens_is_refused_before_the_folder_is_made(play, tmp_path, monkeypatch):
    monkeypatch.setattr("coordtui.plugins.cluster.executor.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers at"):
            play(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match="a Dask client, or an address"):
        play(scheduler="")
    with pytest.raises(InputError, match="not both"):
        play(scheduler="", workers=2)

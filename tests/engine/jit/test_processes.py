"""Other processes fill the cache, and cells share what is worked out for the compiler."""

import subprocess
import sys

import pytest
from attrs import define

import coordtui
from coordtui.engine import Learner, Threads, registry
from coordtui.engine.jit import processes
from coordtui.engine.jit.compiler import Compilations
from coordtui.engine.jit.processes import CompilerProcesses
from coordtui.engine.running import threads

GAME = """
parameters.prize = 1.0
agents.a.actions.x = [0, 1]
reward.all = "prize * a.x + %s"
learner.use = "random"
experiment = { runs = 2, trials = 4, max_steps = 1 }
conditions.one = {}
conditions.two.reward.all = "prize - a.x + %s"
"""


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path, compiler_processes):
    monkeypatch.setenv("COORDTUI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(threads, "cores", lambda: 2)


def programs(scenario, number):
    """Each test has a number of its own, so that no other has left its programs in memory."""
    return [(Compilations().of(cell), cell) for cell in scenario(GAME % (number, number)).cells]


def test_a_second_process_compiles_the_second_program_and_the_numbers_are_the_same(scenario, monkeypatch):
    sent, told, send = [], [], processes._compile_in

    def send_and_look(process, key, cell):
        send(process, key, cell)
        sent.append((cell.condition, processes.cache.has(key)))

    monkeypatch.setattr(processes, "_compile_in", send_and_look)
    study = scenario(GAME % (0.125, 0.125))
    results = coordtui.run(study, workers=2, compiling=lambda *counts: told.append(counts))
    assert sent == [("two", True)]
    assert (told[0], told[-1]) == ((0, 2), (2, 2))
    assert results.digest == coordtui.run(study, plain=True).digest


@pytest.mark.parametrize(("workers", "started"), [(1, 0), (64, 1)])
def test_there_are_no_more_processes_than_workers_or_cores_and_they_end_with_the_work(scenario, workers, started):
    with Threads(workers) as executor:
        executor.compilers.add(programs(scenario, 0.25))
        running = executor.compilers.processes[:]
    assert [process.poll() is not None for process in running] == [True] * started


def test_a_process_ends_when_its_parent_has_gone():
    ended = subprocess.run([sys.executable, "-m", processes.__name__], stdin=subprocess.DEVNULL, timeout=120)
    assert ended.returncode == 0


def test_nothing_waits_for_a_process_that_has_died(scenario):
    compilers, jobs = CompilerProcesses(1), programs(scenario, 0.375)
    compilers.add(jobs)
    compilers.processes[0].kill()
    assert all(compilers.wait_for(compilation.key, 60) for compilation, _ in jobs)


def test_no_process_starts_once_they_are_closed_or_where_nothing_can_be_kept(scenario, tmp_path):
    closed, useless, jobs = CompilerProcesses(1), CompilerProcesses(1), programs(scenario, 0.625)
    (tmp_path / "cache").write_text("a file is in the way")
    useless.add(jobs)
    (tmp_path / "cache").unlink()
    closed.close()
    closed.add(jobs)
    assert closed.processes == useless.processes == []
    assert closed.wait_for(jobs[0][0].key, 0)


@define(frozen=True)
class Stubborn(Learner):
    choice: int = 0
    unread: int = 0

    def act(self, tables, turn, rates):
        return self.chosen()

    def chosen(self):
        return self.choice


def test_cells_share_a_compilation_unless_a_plugin_reads_what_differs(scenario, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    registry.register(Stubborn)
    sweep = {"learner.choice": [0, 1], "learner.unread": [3, 4], "prize": [1.0, 2.0]}
    study = scenario(GAME % (0, 0), conditions=["one"], set={"learner.use": "stubborn"}, sweep=sweep)
    compilations = Compilations()
    found = {(cell.settings["learner.choice"], compilations.of(cell)) for cell in study.cells}
    assert sorted(choice for choice, _ in found) == [0, 1]
    assert len({compilation.key for _, compilation in found}) == 2

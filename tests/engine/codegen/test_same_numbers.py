"""Results depend on the scenario and the seed, and on nothing else."""

import json
import os
import random
import subprocess
import sys

import numpy as np
import pytest

import coordtui
from coordtui.engine.codegen.program import program_of
from coordtui.engine.jit import cache, compiler
from coordtui.engine.jit.compiler import Compilation
from coordtui.engine.running.run import Run

SMALL = {
    "block-pushing": {"conditions": ["both", "noise"], "trials": 30},
    "smart-surface": {"trials": 6, "set": {"experiment.max_steps": 30}},
    "dec-tiger": {"trials": 200},
    "climbing": {"conditions": ["independent"], "trials": 600},
}


@pytest.mark.parametrize("name", SMALL)
def test_one_worker_two_workers_and_plain_give_one_digest(name):
    study = coordtui.load(name, runs=3, **SMALL[name])
    ways = ({"workers": 1}, {"workers": 2}, {"plain": True})
    assert len({coordtui.run(study, notify=pytest.fail, **way).digest for way in ways}) == 1
    assert coordtui.run(name, runs=3, seed=1, **SMALL[name]).digest != coordtui.run(study).digest


def test_a_run_can_change_between_plain_and_compiled_at_any_step():
    study = coordtui.load("dec-tiger", runs=1, trials=50)
    (cell,) = study.cells
    run, kernel = Run(cell), Compilation(program_of(cell), cell.scenario).kernel()
    while not run.finished:
        run.kernel = None if run.kernel else kernel
        run.run_until(ticks=3)
    assert np.array_equal(run.curves()["return"], coordtui.run(study).cells[0].curves("return")[0])


def test_the_metrics_asked_for_change_no_other_number():
    def returns(**options):
        return coordtui.run("dec-tiger", runs=2, trials=100, plain=True, **options).cells[0].curves("return")

    assert np.array_equal(returns(), returns(set={"metrics.extra.mean": "chance(0.5) + listening"}))


def test_run_k_meets_the_same_goals_in_every_condition():
    results = coordtui.run("block-pushing", runs=2, trials=20, set={"metrics.goal.last": "goal"}, plain=True)
    goals = [cell.curves("goal") for cell in results.cells]
    assert all(np.array_equal(goals[0], other) for other in goals)
    assert not np.array_equal(goals[0][0], goals[0][1])


def key(name, **changes):
    cell = coordtui.load(name, set=changes, conditions=["noise"] if name == "block-pushing" else []).cells[-1]
    return Compilation(program_of(cell), cell.scenario).key


def test_only_a_number_that_sizes_something_recompiles():
    assert key("smart-surface") == key("smart-surface", w_by=2.5, **{"learner.epsilon": 0, "experiment.trials": 10})
    assert key("block-pushing") == key("block-pushing", K=1, **{"observations.follower.sound.noise": 0.1})
    assert key("climbing") == key("climbing", payoff=[[0.5] * 3] * 3)
    assert key("smart-surface") != key("smart-surface", size=7)


COIN = """
agents.a.actions.x = [0, 1]
reward.all = "a.x + chance(0.5)"
learner.use = "random"
experiment = { runs = 2, trials = 20, max_steps = 1 }
"""


def run_elsewhere(folder):
    command = [sys.executable, "-m", "coordtui", "run", "coin.toml", "--json"]
    return subprocess.Popen(
        command, env=os.environ | {"COORDTUI_CACHE": str(folder)}, stdout=subprocess.PIPE, text=True
    )


def digest_of(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return json.loads(output)["digest"]


def test_the_cache_is_shared_safely_survives_damage_and_is_not_needed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coin.toml").write_text(COIN)
    expected = coordtui.run("coin.toml", plain=True).digest
    assert [digest_of(process) for process in [run_elsewhere(tmp_path), run_elsewhere(tmp_path)]] == [expected] * 2
    (machine_code,) = tmp_path.rglob("*.nbc")
    written = machine_code.stat().st_mtime_ns

    def digest_here(folder):
        """As in a new process, no program is in memory."""
        monkeypatch.setenv("COORDTUI_CACHE", str(folder))
        monkeypatch.setattr(compiler, "_built", {})
        return coordtui.run("coin.toml", notify=pytest.fail).digest

    assert digest_of(run_elsewhere(tmp_path)) == expected
    assert machine_code.stat().st_mtime_ns == written
    machine_code.write_bytes(b"damaged")
    assert digest_here(tmp_path) == expected
    assert not machine_code.exists() or machine_code.read_bytes() != b"damaged"
    (tmp_path / "file").touch()
    assert digest_here(tmp_path / "file" / "unwritable") == expected


def test_the_cache_keeps_only_the_programs_used_last(tmp_path, monkeypatch):
    monkeypatch.setenv("COORDTUI_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_PROGRAMS", 2)
    for age, name in enumerate("abc"):
        os.utime(cache.store(name, "", "a processor").parent, (age, age))
    assert sorted(path.name for path in cache.folder().iterdir()) == ["b", "c"]


def test_a_small_job_imports_neither_the_compiler_nor_the_app(tmp_path):
    script = (
        "import sys; from coordtui.tui.cli import main; main(['run', 'dec-tiger', '--runs', '1', '--trials', '2']);"
        "print([name for name in ('numba', 'textual') if name in sys.modules])"
    )
    environment = os.environ | {"COORDTUI_CACHE": str(tmp_path), "COORDTUI_COMPILE": ""}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).endswith("[]\n")


def random_scenario(seed):
    """Mixes populations, turns, additions and learners."""
    draw = random.Random(seed)
    pick, count = draw.choice, draw.choice([2, 5, 19])
    crew = {
        "count": count,
        "actions": {"a": list(range(pick([2, 4, 17, 70])))},
        "definitions": {"d": "me.a * chance(p)"},
    }
    changes = {
        "agents.crew": crew
        | pick(
            [{}, {"acts": "chance(0.7)"}, {"groups": {"g": {"where": "chance(0.5)", "learner": {"use": "random"}}}}]
        ),
        "observations.crew": pick([{}, {"states": ["x"]}, {"states": ["x", "own"]}, {"goal": True, "memory": 1}]),
        "observations.boss": pick(
            [
                {"sound": {"speaker": "crew[0]", "noise": 0.2}},
                {"belief": {"likelihood": "normal_pdf(next.r, goal, 2)", "bins": 3}},
            ]
        ),
        "learner.use": pick(["q", "hysteretic", "sarsa", "lenient", "wolf-phc", "distributed"]),
        "transition.x": pick(["(x + vote((c.a % 3, c.own * p) for c in crew)) % 4", "clip(round(normal(x, 2)), 0, 3)"]),
        "reward.crew": pick(
            ["me.d - next.x ** p", "mean(c.d for c in crew if c != me) * cos(goal)", "-abs(me.a - goal)"]
        ),
    }
    return coordtui.load("random.toml", text=RANDOM, set=changes, seed=seed)


RANDOM = """
parameters.p = 0.3
agents.boss.actions.say = ["up", "down"]
[states]
x = { from = 0, to = 3 }
r = { real = true, start = "normal(0, 1)" }
own = { values = [0, 1, 2], per = "crew" }
goal = [0, 1, 3]
[transition]
r = "r / 2 + normal(goal, 1) * (boss.say == 'up')"
own = "choice([0, 1, 2], [1, me.own, p])"
done = "chance(0.2)"
[reward]
all = "tanh(next.r) + sum(c.own for c in crew if abs(c.index - x) < 2)"
[experiment]
runs = 2
trials = 25
[metrics]
m = { mean = "max(c.d for c in crew) + exp(-x * p)" }
"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_SCENARIOS", 2))))
def test_plain_equals_compiled_on_random_scenarios(seed):
    study = random_scenario(seed)
    assert coordtui.run(study, notify=pytest.fail).digest == coordtui.run(study, plain=True).digest

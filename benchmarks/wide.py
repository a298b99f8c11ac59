"""The wide table: shapes beside hand-written loops, then every scenario, learner and metric, small and large.

    python benchmarks/wide.py [shapes | scenarios | learners | metrics] [NAME ...]

Everything is timed on one worker, by processor time, with compiling and the start of Python left out.
"""

import contextlib
import gc
import io
import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np

import coordtui
from coordtui.engine import registry
from coordtui.engine.scenario import files
from coordtui.tui import cli
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.live.session import Session

HERE = Path(__file__).parent
sys.path += [str(HERE / "baselines"), str(HERE / "shapes")]
os.environ["COORDTUI_COMPILE"] = "always"

JOB_SECONDS = 0.15
"""A job is made about this long, by giving it more trials and then more runs."""
SHAPES = {
    "auction": ("n", {4: 50_000, 40: 5000}),
    "balance": (None, {2: 2000}),
    "bar": ("crowd", {2: 2000, 101: 100, 2500: 5}),
    "climbing": (None, {3: 7500}),
    "crossing": ("n", {6: 500, 60: 20}),
    "epidemic": ("n", {100: 100, 1000: 10}),
    "guess": ("n", {3: 100_000, 30: 100_000, 1000: 3000}),
    "ring": ("n", {2: 2000, 225: 40, 2500: 4}),
    "roads": ("n", {100: 100, 10_000: 2}),
}
"""The parameter that sizes each, and the trials at each size."""
LARGER = {
    "block-pushing": {"size": 63},
    "committed-minority": {"n": 20_000},
    "foraging": {"size": 25, "players": 6, "foods": 6},
    "lever": {"alike": 99},
    "lewis": {"n": 30},
    "naming-game": {"n": 1000},
    "norms": {"n": 2000},
    "pricing": {"m": 47},
    "pursuit": {"size": 18},
    "referential": {"n": 6, "symbols": 9},
    "smart-surface": {"size": 29},
    "spatial-dilemma": {"size": 632},
    "switch-riddle": {"n": 30},
}
"""About ten times the members, squares, observations or actions."""
LEARNER_TASKS = {
    "3 actions": (HERE / "shapes/guess.toml", {"n": 3}, "0"),
    "30 actions": (HERE / "shapes/guess.toml", {"n": 30}, "0"),
    "81 members": ("smart-surface", {"size": 9}, "down"),
    "841 members": ("smart-surface", {"size": 29}, "down"),
}
"""A scenario, its size, and an action for the learner `fixed`."""
MESSAGES = {"meaning": ["x", "goal"], "message": ["leader.angle", "leader.sound"]}
METRICS = {
    "entropy": {"of": "x"},
    "integration": {"of": ["x", "leader.angle", "follower.angle"]},
    "mutual-information": {"between": ["x", "follower.angle"]},
    "participation": {"of": ["leader.sound", "x"]},
    "positional-disentanglement": MESSAGES,
    "shares": {"of": "leader.sound", "values": [0, 1]},
    "topographic-similarity": MESSAGES,
    "trace": {"of": "x"},
    "transfer-entropy": {"source": "leader.sound", "target": "follower.angle"},
}


def timed(work):
    """Returns the agent-steps a second of a job that returns its agent-steps, and its seconds."""
    gc.freeze()  # or a collection may search all that the compiler left, in the middle of a short job
    began = process_time()
    steps = work()
    seconds = process_time() - began
    return steps / seconds, seconds


def fastest(work):
    return max(timed(work)[0] for _ in range(2))


def in_python(request):
    return coordtui.run(request.load(), workers=1).agent_steps


def on_command_line(request, steps):
    options = [word for key, value in request.settings.items() for word in ("--set", f"{key}={json.dumps(value)}")]
    options += [word for name in request.conditions for word in ("--condition", name)]
    options += [word for name in request.phases for word in ("--phase", name)]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        status = cli.main(["run", request.scenario, "--workers", "1", *options])
    assert status == 0, said.getvalue()
    return steps


def in_app(request):
    """Runs and stores the experiment, and meanwhile plays a run and works out its chart 20 times a second."""
    with tempfile.TemporaryDirectory() as os.environ["COORDTUI_DATA"]:
        session = Session(request, request.load())
        session.experiment.start()
        while not session.experiment.wait(0.05):
            session.tick(0.05)
            session.chart("return")
    assert not session.error, session.error
    return session.experiment.agent_steps


def vector_rate(request):
    """Returns the agent-steps a second with random actions, or None if outside learners cannot play the scenario."""
    cell = request.load().cells[0]
    members = sum(agent.members for agent in cell.scenario.agents.values() if agent.parts)
    if not members:
        return None
    try:
        env = coordtui.vector_env(cell, copies=max(4096 // members, 1))
    except coordtui.InputError:
        return None
    random, (_, infos) = np.random.default_rng(0), env.reset(seed=0)
    steps, seconds = 0, 0.0
    while seconds < JOB_SECONDS / 3:
        actions = {}
        for name, count in env.action_counts.items():
            actions[name] = random.integers(count, size=(env.num_envs, env.members[name]))
            if "action_mask" in infos:
                mask = infos["action_mask"][name]
                actions[name] = (mask * random.random(mask.shape)).argmax(axis=-1)
        began = process_time()
        *_, infos = env.step(actions)
        steps, seconds = steps + env.num_envs * members, seconds + process_time() - began
    return steps / seconds


def job(scenario, changes):
    """Returns a request for a scenario's first cell, compiled, with enough trials and runs for `JOB_SECONDS`."""
    cell = coordtui.load(scenario).cells[0]
    conditions, phases = tuple(filter(None, [cell.condition])), tuple(filter(None, [cell.phase]))
    trials_key = f"phases.{cell.phase}.trials" if cell.phase else "experiment.trials"

    def request(trials, runs):
        settings = cell.swept | changes | {trials_key: trials, "experiment.runs": runs}
        return Request(str(scenario), conditions, settings, workers=1, phases=phases)

    most = cell.scenario.experiment.trials
    trials, runs = min(most, 2 * (cell.scenario.experiment.evaluate_every or 1)), 1
    in_python(request(trials, runs))
    enough = 0.0
    while runs < 1000:
        study = request(trials, runs).load()
        _, seconds = timed(lambda study=study: coordtui.run(study, workers=1).agent_steps)
        enough = enough or min(max(JOB_SECONDS / 2, 3 * seconds), 1.0)  # the shortest job is mostly filling tables
        if seconds > enough:
            break
        growth = min(round(2 * enough / seconds), 16)
        trials, runs = (min(trials * growth, most), 1) if trials < most else (trials, runs * growth)
    return request(trials, runs)


def python_rate(request):
    """Returns the agent-steps a second, with the loading left out."""
    study = request.load()
    return fastest(lambda: coordtui.run(study, workers=1).agent_steps)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def millions(rate):
    return "" if rate is None else f"{float(f'{rate / 1e6:.2g}'):g}"


def shapes(names):
    import by_hand

    heading("scenario", "by hand, M/s", "coordtui, times that", "mean return: by hand, coordtui")
    for name in names or SHAPES:
        parameter, sizes = SHAPES[name]
        loop, runs = getattr(by_hand, name), 100 if name == "climbing" else 8
        for size, trials in sizes.items():
            mean = np.mean([loop(seed, size, trials)[1] for seed in range(runs)])
            theirs = fastest(partial(_by_hand, loop, size, trials, runs))
            options = {"set": {parameter: size} if parameter else {}, "runs": runs, "trials": trials}
            if name == "climbing":
                study = coordtui.load(name, conditions=["independent"], **options)
            else:
                study = coordtui.load(HERE / "shapes" / f"{name}.toml", **options)
            our_mean = coordtui.run(study, workers=1).cells[0].curves("return").mean()
            ours = fastest(lambda study=study: coordtui.run(study, workers=1).agent_steps)
            label = f"{name} {parameter}={size}" if parameter else name
            row(label, millions(theirs), f"{ours / theirs:.1f}", f"{mean:.3g}, {our_mean:.3g}")


def _by_hand(loop, size, trials, runs):
    return sum(loop(seed, size, trials)[0] for seed in range(runs))


def scenarios(names):
    heading("scenario, M/s", "Python", "command line", "app", "vector", "larger", "Python", "vector")
    for name in names or files.built_in():
        request = job(name, {})
        steps = in_python(request)
        routes = [partial(on_command_line, request, steps), partial(in_app, request)]
        cells = [millions(rate) for rate in (python_rate(request), *map(fastest, routes), vector_rate(request))]
        if name in LARGER:
            request = job(name, LARGER[name])
            cells += [" ".join(f"{key}={value}" for key, value in LARGER[name].items())]
            cells += [millions(python_rate(request)), millions(vector_rate(request))]
        row(name, *cells, *[""] * (7 - len(cells)))


def learners(names):
    heading("learner, M/s", *LEARNER_TASKS)
    for name in names or [plugin.name for plugin in registry.plugins("learner")]:
        cells = []
        for scenario, size, action in LEARNER_TASKS.values():
            changes = size | {"learner.use": name}
            if name == "fixed":
                changes["learner.action"] = action
            if name == "roth-erev":
                changes["reward.all"] = "step % 2"  # it refuses negative rewards
            try:
                cells.append(millions(python_rate(job(scenario, changes))))
            except coordtui.InputError:
                cells.append("does not suit")
        row(name, *cells)


def metrics(names):
    def nanoseconds(metric):
        changes = {"metrics.distance": False} | ({"metrics.m": metric} if metric else {})
        study = coordtui.load("block-pushing", conditions=["sound"], runs=4, set=changes)
        coordtui.run(study, workers=1)
        return 2e9 / fastest(lambda: coordtui.run(study, workers=1).agent_steps)

    bare = nanoseconds(None)
    heading(f"metric, ns more than the {bare:.0f} of a step", "window of 500 trials", "of 5,000")
    for name in names or ["last", "mean", "sum", *METRICS]:
        if name in METRICS:
            windows = [METRICS[name] | {"use": name, "window": window} for window in (500, 5000)]
            row(name, *(round(nanoseconds(metric) - bare) for metric in windows))
        else:
            row(name, round(nanoseconds({name: "next.x"}) - bare), "")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shapes, scenarios, learners, metrics)}
    for part in sys.argv[1:2] or parts:
        parts[part](sys.argv[2:])
        print()

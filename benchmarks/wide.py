"""The wide table: other shapes beside hand-written loops, then every learner, scenario and metric. One core.

Usage: python benchmarks/wide.py [shapes] [learners] [scenarios] [metrics]
"""

import os
import sys
from pathlib import Path
from time import process_time

import numpy as np

import coordtui
from coordtui.engine import registry
from coordtui.engine.scenario import files

HERE = Path(__file__).parent
sys.path += [str(HERE / "baselines"), str(HERE / "shapes")]
os.environ["COORDTUI_COMPILE"] = "always"

SHAPES = [
    *(("bar", {"crowd": n}, n, trials) for n, trials in ((2, 5000), (101, 200), (2500, 10))),
    *(("ring", {"n": n}, n, trials) for n, trials in ((2, 10_000), (225, 200), (2500, 20))),
    ("balance", {}, 2, 5000),
    *(("guess", {"n": n}, n, trials) for n, trials in ((3, 200_000), (30, 100_000), (1000, 10_000))),
    ("climbing", {}, 3, 7500),
]
METRICS = {
    "mean": {"mean": "abs(next.x - path(goal))"},
    "sum": {"sum": "next.x"},
    "last": {"last": "next.x"},
    "entropy": {"use": "entropy", "of": "x", "window": 500},
    "mutual-information": {"use": "mutual-information", "between": ["x", "follower.angle"], "window": 500},
    "transfer-entropy": {
        "use": "transfer-entropy",
        "source": "leader.sound",
        "target": "follower.angle",
        "window": 500,
    },
    "integration": {"use": "integration", "of": ["x", "leader.angle", "follower.angle"], "window": 500},
    "shares": {"use": "shares", "of": "leader.sound", "values": [0, 1], "window": 500},
}


def fastest(work):
    """Agent-steps a second of processor time, after a first call that compiles, and what the work returned."""
    work()
    rates = []
    for _ in range(3):
        began = process_time()
        steps, found = work()
        rates.append(steps / (process_time() - began))
    return max(rates), found


def product(scenario, **options):
    study = coordtui.load(scenario, **options)

    def work():
        results = coordtui.run(study, workers=1)
        return results.agent_steps, results.cells[0]

    return fastest(work)


def shapes():
    import by_hand
    import surface_numba

    print("| scenario | by hand, M/s | coordtui, times that | mean return: by hand, coordtui |\n|---|---|---|---|")
    for name, changes, size, trials in SHAPES:
        runs = 100 if name == "climbing" else 8

        def work(loop=getattr(by_hand, name), size=size, trials=trials, runs=runs):  # noqa: B008
            steps, returns = zip(*(loop(seed, size, trials) for seed in range(runs)), strict=True)
            return sum(steps), np.mean(returns)

        theirs, mean = fastest(work)
        source = {"conditions": ["independent"]} if name == "climbing" else {}
        ours, cell = product(
            name if source else HERE / "shapes" / f"{name}.toml", set=changes, runs=runs, trials=trials, **source
        )
        label = " ".join([name, *(f"{key}={value}" for key, value in changes.items())])
        print(
            f"| {label} | {theirs / 1e6:.1f} | {ours / theirs:.1f} | {mean:.3g}, {cell.curves('return').mean():.3g} |",
            flush=True,
        )
    categories, weights = surface_numba.categories(50), np.array([0.0, 1, 1])
    theirs, _ = fastest(lambda: (surface_numba.run(0, 50, categories, weights, 20)[0].sum() * 2500, None))
    ours, _ = product("smart-surface", set={"size": 50}, runs=1, trials=20)
    print(f"| smart-surface size=50 | {theirs / 1e6:.1f} | {ours / theirs:.1f} | |")


def learners():
    print("| learner | climbing, M/s | smart surface, M/s |\n|---|---|---|")
    for plugin in registry.plugins("learner"):
        row = []
        for name, options, action in (
            ("climbing", {"conditions": ["independent"], "runs": 50}, "0"),
            ("smart-surface", {"runs": 2, "trials": 200}, "down"),
        ):
            changes = {"learner.use": plugin.name} | ({"learner.action": action} if plugin.name == "fixed" else {})
            changes |= {"reward.all": "step % 2"} if plugin.name == "roth-erev" else {}  # it refuses negative rewards
            try:
                row.append(f"{product(name, set=changes, **options)[0] / 1e6:.0f}")
            except coordtui.InputError:
                row.append("does not suit")
        print(f"| {plugin.name} | {' | '.join(row)} |", flush=True)


def scenarios():
    print("| scenario, first cell | M/s |\n|---|---|")
    for name in files.built_in():
        cell = coordtui.load(name).cells[0]
        chosen = {"conditions": [cell.condition] if cell.condition else [], "set": cell.settings}
        print(
            f"| {name} | {product(name, runs=min(cell.scenario.experiment.runs, 4), **chosen)[0] / 1e6:.0f} |",
            flush=True,
        )


def metrics():
    def rate(changes):
        return product("block-pushing", conditions=["sound"], runs=10, set={"metrics.distance": False} | changes)[0]

    bare = rate({})
    print("| metric, on block pushing | time, against no metric |\n|---|---|")
    for name, metric in METRICS.items():
        print(f"| {name} | {bare / rate({'metrics.m': metric}):.2f} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["shapes", "learners", "scenarios", "metrics"]:
        globals()[part]()
        print()

"""The product beside hand-written Numba and JAX, on one core and on all, with the scenarios' metrics on.

Usage: python benchmarks/speed.py [REPEATS=3]. With `uv run --with jax`, the JAX column is filled in too.
Each figure is the best of the repeats, and a ratio to plain Numba on one core. On all cores, each baseline runs as
one process for each core at once.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from coordtui.engine.running.threads import cores

BASELINES = Path(__file__).parent / "baselines"
WORKLOADS = {
    "smart surface 9x9": ("smart-surface --trials 2000", 32, "surface_{}.py 9 32 2000", "surface_jax.py 9 16 10000"),
    "smart surface 15x15": (
        "smart-surface --trials 200 --set size=15",
        8,
        "surface_{}.py 15 8 200",
        "surface_jax.py 15",
    ),
    "block pushing, sound": ("block-pushing --condition sound", 20, "pushing_{}.py sound 20", "pushing_jax.py"),
}


def start(arguments, core=None):
    pin = None if core is None or not hasattr(os, "sched_setaffinity") else lambda: os.sched_setaffinity(0, {core})
    environment = os.environ | {"COORDTUI_COMPILE": "always"}
    return subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, cwd=BASELINES, env=environment, preexec_fn=pin
    )


def rate(process):
    printed = json.loads(process.communicate()[0])
    return printed.get("agent_steps_per_s") or printed["agent_steps"] / printed["seconds"]


def baseline(command, count):
    if not (BASELINES / command.split()[0]).exists() or ("jax" in command and not find_spec("jax")):
        return 0
    available = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else range(count)
    return sum(map(rate, [start(command.split(), core) for core in available[:count]]))


def product(command, runs, count):
    return rate(
        start(["-m", "coordtui", "run", *command.split(), f"--runs={runs * count}", f"--workers={count}", "--json"])
    )


def main(repeats=3):
    print("| workload | cores | plain Numba | JAX | tuned by hand | coordtui |\n|---|---|---|---|---|---|")
    for name, (command, runs, numba, jax) in WORKLOADS.items():
        unit = None
        for count in sorted({1, cores()}):
            others = (numba.format("numba"), jax, numba.format("tuned"))
            rounds = [
                [*(baseline(other, count) for other in others), product(command, runs, count)] for _ in range(repeats)
            ]
            rates = [max(column) for column in zip(*rounds, strict=True)]
            unit = unit or rates[0]
            cells = [f"{found / unit:.2f}" if found else "" for found in rates]
            print(f"| {name} | {count} | {cells[0]} ({rates[0] / 1e6:.1f} M/s) | {' | '.join(cells[1:])} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

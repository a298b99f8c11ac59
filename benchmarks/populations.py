"""Times the population scenarios beside their hand-written loops, on one core, and measures a large lattice's memory.

    python benchmarks/populations.py [REPEATS]

Times are CPU seconds without compiling, and each figure is the best of the repeats, which alternate between the two.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path
from time import process_time

import coordtui

BASELINES = Path(__file__).with_name("baselines")


def baseline(script, *arguments):
    done = subprocess.run([sys.executable, BASELINES / script, *map(str, arguments)], capture_output=True, check=True)
    return next(iter(json.loads(done.stdout).values()))


def agent_steps_a_second(name, n, runs, **options):
    study = coordtui.load(name, set={"n": n}, runs=runs, **options)
    coordtui.run(study, workers=1, curves=False)  # compiles
    began = process_time()
    return coordtui.run(study, workers=1, curves=False).agent_steps / (process_time() - began)


def compare(label, ours, theirs, repeats):
    rates = [(ours(), theirs()) for _ in range(repeats)]
    best, by_hand = (max(column) for column in zip(*rates, strict=True))
    print(f"{label}: {best / 1e6:.1f} M/s, by hand {by_hand / 1e6:.1f} M/s, ratio {best / by_hand:.2f}")


def games_a_second(n, runs):
    return agent_steps_a_second("naming-game", n, runs, conditions="mixed") / 2


def main(repeats):
    for n, runs in ((200, 100), (10_000, 4)):
        compare(
            f"norms, {n:,} agents, agent-steps",
            lambda n=n, runs=runs: agent_steps_a_second("norms", n, runs),
            lambda n=n, runs=runs: baseline("norms_numba.py", n, runs, 1000),
            repeats,
        )
    for n, runs in ((1000, 200), (10_000, 4)):
        compare(
            f"naming-game, {n:,} agents, games",
            lambda n=n, runs=runs: games_a_second(n, runs),
            lambda n=n, runs=runs: baseline("naming_numba.py", n, runs),
            repeats,
        )
    command = ["-m", "coordtui", "run", "spatial-dilemma", "--set", "size=1000", "--runs", "1", "--trials", "20"]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    print(f"spatial-dilemma, a million agents: at most {peak:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)

"""Whole commands beside hand-written programs that do the same job, on one core, by the clock.

Usage: python benchmarks/clock.py [NAME ...]. The row for JAX needs `uv run --with jax`.

Our cache is warm, and our start-up counts. A hand-written program has no cache, so the table also compares its loop
alone with our runs alone, and with our whole command. Each figure is the best of three, which alternate.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

HERE = Path(__file__).parent
BY_HAND = HERE / "shapes" / "by_hand.py"
JOBS = {
    "pricing": ("pricing --phase train --runs 40", "pricing_numba.py plain 40"),
    "pricing, tuned": ("pricing --phase train --runs 40", "pricing_numba.py tuned 40"),
    "norms": ("norms --runs 1000", "norms_numba.py 200 1000 1000"),
    "norms, 10,000 agents": ("norms --set n=10000 --runs 20", "norms_numba.py 10000 20 1000"),
    "naming-game": ("naming-game --condition mixed --set n=1000 --runs 2000", "naming_numba.py 1000 2000"),
    "naming-game, 10,000 agents": ("naming-game --condition mixed --set n=10000 --runs 20", "naming_numba.py 10000 20"),
    "climbing": ("climbing --condition independent --runs 6000", f"{BY_HAND} climbing 3 7500 6000"),
    "guessing game": (f"{HERE / 'shapes' / 'guess.toml'} --runs 4000", f"{BY_HAND} guess 3 20000 4000"),
    "foraging, JAX": ("foraging --condition network --runs 1 --trials 220000", "foraging_jax.py"),
}


def timed(*arguments):
    """Returns the seconds that a Python command takes on one core, and the JSON that it prints."""
    core = min(os.sched_getaffinity(0))
    began = perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments],
        capture_output=True,
        check=True,
        cwd=HERE / "baselines",
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(HERE / "baselines"), os.environ.get("PYTHONPATH", "")])},
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    )
    return perf_counter() - began, json.loads(done.stdout)


def compare(ours, theirs):
    ours = ["-m", "coordtui", "run", *ours.split(), "--workers", "1", "--json"]
    timed(*ours)  # fills the cache
    rounds = [(timed(*ours), timed(*theirs.split())) for _ in range(3)]
    (our_clock, we), (their_clock, _) = (min(side, key=lambda found: found[0]) for side in zip(*rounds, strict=True))
    their_rate = max(they.get("agent_steps_per_s") or 2 * they["games_per_s"] for _, (_, they) in rounds)
    their_loop = we["agent_steps"] / their_rate
    ratios = their_clock / our_clock, their_loop / our_clock, their_loop / we["seconds"]
    return [f"{our_clock:.1f} s", f"{their_clock:.1f} s", *(f"{ratio:.2f}" for ratio in ratios)]


def main(names):
    print("| job | coordtui | by hand | both by the clock | their loop, our clock | both loops |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (ours, theirs) in JOBS.items():
        if (not names or name in names) and ("jax" not in theirs or find_spec("jax")):
            print(f"| {name} | {' | '.join(compare(ours, theirs))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

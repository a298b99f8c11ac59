"""The waits that people feel, in seconds from typing a command to its end.

Usage: python benchmarks/waits.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

BASELINES = Path(__file__).parent / "baselines"
ONE_FUNCTION = "import numba\n\n@numba.njit(cache=True)\ndef f(x):\n    return x + 1\n\nf(1)\n"
SMALL = "run smart-surface --runs 2 --trials 20 --json"
CELL = "run block-pushing --condition sound --runs 2 --trials 100 --json"
SWEEP = f"{CELL} --sweep K=" + ",".join(map(str, range(1, 1001)))
RATES = f"{CELL} --sweep learner.alpha=" + ",".join(str(n / 1000) for n in range(1, 1001))
STORE = "run block-pushing --runs 100 --json --out {folder}/{n}"


def seconds(*arguments, cache, repeats=3, compile_="always"):
    """The best of some repeats. `{n}` in the cache or an argument is new each time."""
    times = []
    for n in range(repeats):
        environment = os.environ | {"COORDTUI_CACHE": cache.format(n=n), "COORDTUI_COMPILE": compile_}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        command, began = [sys.executable, *(argument.replace("{n}", str(n)) for argument in arguments)], perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        times.append(perf_counter() - began)
    return min(times)


def main(folder):
    def ours(command, cache="cold0", **options):
        return seconds(
            "-m", "coordtui", *command.replace("{folder}", folder).split(), cache=f"{folder}/{cache}", **options
        )

    Path(folder, "one.py").write_text(ONE_FUNCTION)
    waits = {
        "compiling the tuned kernel": lambda: seconds(str(BASELINES / "surface_tuned.py"), "9", "1", "2", cache=folder),
        "the smart surface, nothing cached": lambda: ours(SMALL, "cold{n}"),
        "loading one cached Numba function": lambda: seconds(f"{folder}/one.py", cache=folder, repeats=4),
        "the smart surface, cached": lambda: ours(SMALL),
        "again, after changing a weight": lambda: ours(f"{SMALL} --set w_by=2.5"),
        "a small job, nothing cached": lambda: ours(
            "run dec-tiger --runs 2 --trials 200 --json", "none{n}", compile_=""
        ),
        "`--help`": lambda: ours("--help"),
        "`check block-pushing`": lambda: ours("check block-pushing"),
        "a sweep of 1,000 small cells, cached": lambda: ours(SWEEP, repeats=2),
        "the same, over a learner's rate": lambda: ours(RATES, repeats=1),
        "the first of these, stored": lambda: ours(SWEEP + " --out {folder}/sweep", repeats=1),
        "all of block pushing, nothing cached": lambda: ours("run block-pushing", "first", repeats=1, compile_=""),
        "`replicate block-pushing --quick`, nothing cached": lambda: ours(
            "replicate block-pushing --quick --out {folder}/quick", "second", repeats=1, compile_=""
        ),
        "all of block pushing, cached": lambda: ours("run block-pushing --runs 100 --json", repeats=2),
        "the same, stored": lambda: ours(STORE, repeats=2),
        "resuming it when it is complete": lambda: ours(STORE, repeats=2),
        "its report": lambda: ours("report {folder}/0", repeats=1),
    }
    print("| wait | seconds |\n|---|---|")
    for name, measure in waits.items():
        print(f"| {name} | {measure():.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)

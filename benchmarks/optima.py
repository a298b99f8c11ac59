"""Finds the horizon that the exact solver reaches in a minute on each benchmark, and checks the published optima.

    uv run python benchmarks/optima.py FOLDER

FOLDER holds optima.csv (file, discount, horizon, value, source) and the .dpomdp files that it names. A value beyond
the solver's reach must lie within the bounds of a short search. A value is "beaten" if a policy is
shown to earn more. The exit status is 1 if one disagrees in any other way.
"""

import argparse
import csv
import sys
from collections import Counter
from math import inf
from pathlib import Path
from time import perf_counter

import numpy as np

from coordtui.engine import Floats
from coordtui.engine.contracts.solver import Policy, Solution
from coordtui.engine.exact.tables import Tables
from coordtui.plugins.environments.dpomdp.reader import read
from coordtui.plugins.solvers.optimum import Optimum

HORIZONS = (*range(1, 11), 15, 20, 30, 50, 100, 200, 500, 1000)


def climb(tables: Tables, limit: float) -> dict[int, tuple[Solution, float]]:
    """Each horizon tried at discount 1, with its seconds. It does not wait for one that is far out of reach."""
    tried = {}
    before = 0.0
    for horizon in HORIZONS:
        began = perf_counter()
        solution = Optimum().solve(tables, horizon, 1, time_limit=limit)
        seconds = perf_counter() - began
        tried[horizon] = solution, seconds
        print(f"  horizon {horizon}: {solution.lower:.6f} to {solution.upper:.6f}, {seconds:.2f} s", file=sys.stderr)
        if not solution.exact or seconds * seconds / max(before, 0.1) > 2 * limit:
            break
        before = seconds
    return tried


def earned(tables: Tables, policies: tuple[Policy, ...], discount: float) -> float:
    """A joint policy's value, by following it forward with none of the solver's code."""
    masses = {tuple(policy.first[0] for policy in policies): tables.start}
    horizon, value = len(policies[0].actions), 0.0
    for step in range(horizon):
        after: dict[tuple[int, ...], Floats] = {}
        for nodes, mass in masses.items():
            own = [policy.actions[step][node] for policy, node in zip(policies, nodes, strict=True)]
            action = np.ravel_multi_index(own, tables.action_counts)
            value += discount**step * float(tables.reward[action] @ mass)
            if step + 1 < horizon:
                arrivals = tables.observation[action].T * (mass @ tables.transition[action])
                for seen, arrival in zip(np.ndindex(tables.observation_counts), arrivals, strict=True):
                    moved = tuple(p.successors[step][n][o] for p, n, o in zip(policies, nodes, seen, strict=True))
                    after[moved] = after.get(moved, 0) + arrival
        masses = after
    return value


def verdict(row: dict[str, str], tables: Tables, solution: Solution) -> str:
    published = float(row["value"])
    tolerance = 1e-3 if "masplan" in row["source"] else 1e-5  # masplan.org gives few digits
    if solution.lower - tolerance <= published <= solution.upper + tolerance:
        return "matched" if solution.exact else "within bounds"
    value = earned(tables, solution.policy, float(row["discount"])) if solution.policy else -inf
    print(f"  {row}: found {solution.lower:.6f} to {solution.upper:.6f}, earned {value:.6f}", file=sys.stderr)
    return "beaten" if value > published + tolerance else "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="the time allowed for one horizon")
    arguments = parser.parse_args()
    with (arguments.folder / "optima.csv").open() as listing:
        rows = list(csv.DictReader(listing))

    print("| benchmark | horizon | optimum | seconds | published values matched |\n|---|--:|--:|--:|--:|")
    total: Counter[str] = Counter()
    for file in dict.fromkeys(row["file"] for row in rows):
        print(file, file=sys.stderr)
        tables = read(arguments.folder / file).tables
        tried = climb(tables, arguments.seconds)
        reached = max((horizon for horizon, (solution, _) in tried.items() if solution.exact), default=1)
        verdicts: Counter[str] = Counter()
        for row in (row for row in rows if row["file"] == file):
            horizon, discount = int(row["horizon"]), float(row["discount"])
            if discount == 1 and horizon in tried:
                solution, _ = tried[horizon]
            else:
                limit = arguments.seconds if horizon <= reached else arguments.seconds / 30
                solution = Optimum().solve(tables, horizon, discount, time_limit=limit)
            verdicts[verdict(row, tables, solution)] += 1
        solution, seconds = tried[reached]
        matched = f"{verdicts['matched']} of {verdicts.total()}"
        print(f"| {Path(file).stem} | {reached} | {solution.value:.6f} | {seconds:.1f} | {matched} |", flush=True)
        total += verdicts
    print("\n" + ", ".join(f"{total[kind]} {kind}" for kind in ("matched", "within bounds", "beaten", "wrong")))
    return 1 if total["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())

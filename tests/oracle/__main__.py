"""Compares the engine with the interpreter on a range of seeds, and prints each disagreement as a small scenario."""

import argparse
import os
import sys
import time
from collections import Counter

from .abilities import abilities_of
from .comparison import Outcome, compare, toml_of
from .random_scenarios import random_scenario
from .shrinking import report


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.oracle", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("stop", type=int, help="the seed after the last")
    parser.add_argument("--compiled", action="store_true", help="take the metrics from compiled code (seconds each)")
    parser.add_argument("--brief", action="store_true", help="print one line for each disagreement and each refusal")
    parser.add_argument("--abilities", action="store_true", help="print the share of scenarios that use each ability")
    options = parser.parse_args()
    os.environ["COORDTUI_COMPILE"] = "always"
    counts, findings, began = Counter(), 0, time.process_time()
    using, finishing = Counter(), Counter()
    for seed in range(options.first, options.stop):
        document = random_scenario(seed)
        verdict = compare(toml_of(document), options.compiled)
        for ability, is_used in abilities_of(document).items() if options.abilities else ():
            using[ability] += is_used
            finishing[ability] += is_used and verdict.outcome is Outcome.SAME
        counts[verdict.outcome.value] += 1
        findings += verdict.is_finding
        if options.brief and (verdict.is_finding or verdict.outcome is Outcome.REFUSED):
            print(f"seed {seed}: {verdict.outcome.value}: {verdict.detail}", flush=True)
        elif verdict.is_finding:
            print(report(seed, options.compiled), flush=True)
    for ability, count in using.items():
        print(
            f"{count / counts.total():>7.1%}  use {ability} ({finishing[ability] / max(count, 1):.0%} run to the end)"
        )
    for outcome, count in counts.most_common():
        print(f"{count:>7,}  {outcome}")
    print(f"{1000 * (time.process_time() - began) / counts.total():.0f} ms of processor time a scenario")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())

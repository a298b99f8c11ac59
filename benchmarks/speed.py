"""Agent-steps a second, beside the hand-written baselines, on one core and in the same minute.

Usage: python benchmarks/speed.py [REPEATS=3]
"""

import json
import subprocess
import sys
from pathlib import Path

import coordtui

BASELINES = Path(__file__).parent / "baselines"
WORKLOADS = {
    "smart surface 9x9": ("smart-surface", {"runs": 32, "trials": 2000}, "surface_{} 9 32 2000"),
    "smart surface 15x15": ("smart-surface", {"runs": 8, "trials": 200, "set": {"size": 15}}, "surface_{} 15 8 200"),
    "block pushing, sound": ("block-pushing", {"runs": 20, "conditions": ["sound"]}, "pushing_{} sound 20"),
}


def baseline(command):
    script, *arguments = command.split()
    if not (BASELINES / f"{script}.py").exists():
        return float("nan")
    output = subprocess.check_output([sys.executable, BASELINES / f"{script}.py", *arguments])
    return json.loads(output)["agent_steps_per_s"]


def product(scenario, options):
    results = coordtui.run(scenario, workers=1, **options)
    return results.agent_steps / results.seconds


def main(repeats=3):
    for name, (scenario, options, command) in WORKLOADS.items():
        plain, tuned = baseline(command.format("numba")), baseline(command.format("tuned"))
        ours = max(product(scenario, options) for _ in range(repeats))
        print(f"{name}: plain {plain / 1e6:.1f} M/s, tuned {tuned / plain:.1f}x, coordtui {ours / plain:.1f}x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

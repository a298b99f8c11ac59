"""Mutual information, as counted and as corrected, on small samples whose true figure is known."""

from math import log2

import numpy as np

from coordtui.engine import Window
from coordtui.plugins.metrics.information import MutualInformation

WINDOWS = 500
random = np.random.default_rng(0)


def fresh():
    return [1] * 300, random.integers(20, size=300), random.integers(11, size=300)


def walks(*sizes):
    steps = (random.integers(-1, 2, (50, 20)).cumsum(axis=1) for _ in sizes)
    return [20] * 50, *(((random.integers(n, size=(50, 1)) + s) % n).ravel() for n, s in zip(sizes, steps, strict=True))


def constant():
    lengths = random.integers(5, 30, size=100)
    return lengths, *(random.integers(n, size=100).repeat(lengths) for n in (20, 11))


def noisy_copy():
    x = random.integers(11, size=300)
    return [1] * 300, x, np.where(random.random(300) < 0.5, x, random.integers(11, size=300))


def measure(corrected, seed, lengths, x, y, *given):
    streams = {"between": np.column_stack([x, y]) * 1.0} | ({"given": np.column_stack(given) * 1.0} if given else {})
    window = Window(streams, np.repeat(np.arange(len(lengths)), lengths), seed)
    return MutualInformation(["x", "y"], corrected=corrected).measure(window)


CASES = {
    "independent, 20 x 11 values, 300 steps": (fresh, 0),
    "independent random walks, 50 trials of 20 steps": (lambda: walks(20, 11), 0),
    "the same, given a third walk of 5 values": (lambda: walks(20, 11, 5), 0),
    "independent, constant in each of 100 trials": (constant, 0),
    "11 values, copied half of the time, 300 steps": (noisy_copy, log2(11) + 6 / 11 * log2(6 / 11) - 5 / 11 * log2(22)),
}

if __name__ == "__main__":
    print("| streams | true | counted | corrected | its spread in one window |\n|---|---|---|---|---|")
    for name, (make, true) in CASES.items():
        samples = [make() for _ in range(WINDOWS)]
        counted, corrected = ([measure(c, seed, *each) for seed, each in enumerate(samples)] for c in (False, True))
        print(f"| {name} | {true:.2f} | {np.mean(counted):.2f} | {np.mean(corrected):.3f} | {np.std(corrected):.2f} |")

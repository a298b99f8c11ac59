"""Information measures on samples whose true figure is known: in a small window, and in the one that is advised."""

from math import log2

import numpy as np

from coordtui.engine import Window
from coordtui.engine.contracts.metric import Withheld
from coordtui.engine.results.cell_result import MOST_WITHHELD
from coordtui.plugins.metrics.information import Entropy, Integration, MutualInformation, TransferEntropy

WINDOWS = 40
random = np.random.default_rng(0)


def h(chances):
    return -sum(p * log2(p) for p in chances if p)


def entropy(chances):
    """One draw in each trial."""
    chances = np.array(chances) / np.sum(chances)
    return Entropy, h(chances), lambda n: (1, {"of": [random.choice(len(chances), n, p=chances)]})


def walks(trials, size):
    return (random.integers(size, size=(trials, 1)) + random.integers(-1, 2, (trials, 20)).cumsum(axis=1)) % size


def noisy(x, size):
    """A copy half of the time, and otherwise a fresh draw."""
    return np.where(random.random(x.shape) < 0.5, x, random.integers(size, size=x.shape))


def copied(size):
    return log2(size) - h([0.5 + 0.5 / size] + [0.5 / size] * (size - 1))


def independent_walks(trials):
    return 20, {"between": [walks(trials, 20), walks(trials, 11)]}


def given_a_third(trials):
    return 20, {"between": [walks(trials, 20), walks(trials, 11)], "given": [walks(trials, 5)]}


def constant(trials):
    return 10, {"between": [random.integers(size, size=trials).repeat(10) for size in (20, 11)]}


def noisy_copy(trials):
    x = random.integers(11, size=trials)
    return 1, {"between": [x, noisy(x, 11)]}


def echo(trials):
    x = random.integers(8, size=(trials, 5))
    return 5, {"source": [x], "target": [noisy(np.roll(x, 1, axis=1), 8)]}


def parity(trials):
    bits = random.integers(2, size=(8, trials))
    return 1, {"of": [*bits, bits.sum(axis=0) % 2]}


CASES = {
    "entropy: 32 equal values": entropy([1] * 32),
    "entropy: 1,000 equal values": entropy([1] * 1000),
    "entropy: geometric, p = 0.2": entropy(0.8 ** np.arange(200)),
    "entropy: Zipf's law over 500 values": entropy(1 / np.arange(1, 501)),
    "entropy: 10 bits, each 1 with chance 0.2": entropy([0.25 ** x.bit_count() for x in range(1024)]),
    "entropy: a power law of 1.5 over 300 values": entropy(np.arange(1, 301) ** -1.5),
    "entropy: 8 bits, each 1 with chance 0.1": entropy([(1 / 9) ** x.bit_count() for x in range(256)]),
    "entropy: one value 90% of the time, else one of 256": entropy([9 * 256] + [1] * 256),
    "entropy: one value 99% of the time, else one of 256": entropy([99 * 256] + [1] * 256),
    "information: 11 values, copied half of the time": (MutualInformation, copied(11), noisy_copy),
    "information: independent walks on 20 and 11 values, 20 steps": (MutualInformation, 0, independent_walks),
    "information: the same, given a third walk on 5": (MutualInformation, 0, given_a_third),
    "information: independent, constant in each trial": (MutualInformation, 0, constant),
    "transfer: 8 values, echoed half of the time, 5 steps": (TransferEntropy, copied(8), echo),
    "integration: 8 bits and their parity": (Integration, 1, parity),
}
SETTINGS = {Entropy: ["x"], Integration: ["x"], MutualInformation: [["x", "y"]], TransferEntropy: ["x", "y"]}


def figures(kind, draw, trials, corrected=True):
    found = []
    for seed in range(WINDOWS):
        steps, streams = draw(trials)
        columns = {name: np.column_stack([x.ravel() for x in its]) * 1.0 for name, its in streams.items()}
        window = Window(columns, np.arange(trials).repeat(steps), seed)
        found.append(kind(*SETTINGS[kind], corrected=corrected).measure(window))
    return found


def advice(found):
    """The window that a cell of these runs is advised to use, or 0 if it gives a figure."""
    needed = [int(x.window) for x in found if isinstance(x, Withheld)]
    return max(needed) if len(needed) > MOST_WITHHELD * len(found) else 0


def shown(found):
    return "withheld" if advice(found) else f"{np.nanmean(found):.3f} ± {np.nanstd(found):.3f}"


if __name__ == "__main__":
    print("| streams | true | counted | corrected | window advised | corrected, in that |\n|---|---|---|---|---|---|")
    for name, (kind, true, draw) in CASES.items():
        counted, small = np.mean(figures(kind, draw, 100, corrected=False)), figures(kind, draw, 100)
        advised = f"{advice(small):,} | {shown(figures(kind, draw, advice(small)))}" if advice(small) else " | "
        print(f"| {name} | {true:.3f} | {counted:.3f} | {shown(small)} | {advised} |", flush=True)

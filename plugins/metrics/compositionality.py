"""How far the messages of a window are made of parts that stand for the parts of their meanings."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import Literal

import numpy as np
from attrs import field, frozen

from coordtui.engine import Floats, Stream, Unsuitable, Window, WindowMetric

from .codes import Codes, coded, columns_of, joined, narrowed
from .counting import Sample

SHUFFLES = 16
PAIRS_AT_ONCE = 1 << 15
"""Few enough that their distances stay in the processor's cache."""


@frozen
class Compositionality(WindowMetric):
    meaning: Stream | list[Stream]
    """The attributes of what is talked about."""
    message: Stream | list[Stream]
    """The symbols that are said about it."""
    when: Stream | None = field(default=None, kw_only=True)
    """Only the steps at which this holds are samples."""
    above_chance: bool = field(default=False, kw_only=True)
    """Takes off what the same messages score when they are dealt out to the meanings at random."""

    def score(self, meanings: Codes, messages: Codes) -> float:
        """Returns the measure, or NaN if it has none. Both arguments have a row for each sample."""
        raise NotImplementedError

    def measure(self, window: Window) -> float:
        meanings, messages = columns_of(window, "meaning"), columns_of(window, "message")
        if self.when is not None:
            if window.streams["when"].shape[1] != 1:
                raise Unsuitable("when must give one value, not a list.")
            chosen = window.streams["when"][:, 0] != 0
            meanings, messages = meanings[chosen], messages[chosen]
        if not len(meanings):
            return math.nan
        attributes, symbols = _numbered(meanings), _numbered(messages)
        found = self.score(attributes, symbols)
        if not self.above_chance or math.isnan(found):
            return found
        by_chance = [self.score(shuffled, symbols) for shuffled in _shuffled(attributes, window.seed)]
        return found - fmean(by_chance)


def _numbered(columns: Floats) -> Codes:
    """Returns a whole number for each entry. Equal values get the same, in whichever column they are."""
    return coded(columns.reshape(-1, 1)).reshape(columns.shape)


def _shuffled(meanings: Codes, seed: int) -> Iterator[Codes]:
    """Yields copies in which the distinct meanings have changed places. A one-to-one code stays one-to-one."""
    random = np.random.default_rng(seed)
    _, first, which = np.unique(joined(*meanings.T), return_index=True, return_inverse=True)
    for _ in range(SHUFFLES):
        yield meanings[random.permutation(first)[which]]


@frozen
class TopographicSimilarity(Compositionality):
    """Whether like meanings have like messages: the rank correlation of their distances (Brighton and Kirby, 2006)."""

    distance: Literal["hamming", "edit"] = "hamming"
    """Between two messages: the positions that differ, or the fewest symbols to insert, delete or replace."""

    def score(self, meanings: Codes, messages: Codes) -> float:
        codes = narrowed(joined(*meanings.T, *messages.T))
        _, first, counts = np.unique(codes, return_index=True, return_counts=True)
        meanings, messages = (np.asfortranarray(narrowed(each[first])) for each in (meanings, messages))  # by column
        between_messages = hamming_distances if self.distance == "hamming" else edit_distances
        pairs = np.zeros((meanings.shape[1] + 1, messages.shape[1] + 1))  # how many lie at each two distances
        height = max(PAIRS_AT_ONCE // len(counts), 1)
        for top in range(0, len(counts), height):
            rows, onward = slice(top, top + height), slice(top, None)
            cells = hamming_distances(meanings[rows], meanings[onward]).astype(np.min_scalar_type(pairs.size))
            cells = cells * pairs.shape[1] + between_messages(messages[rows], messages[onward])
            weights = np.outer(counts[rows].astype(float), counts[onward].astype(float))
            weights[:, height:] *= 2  # the later rows will not look back at these
            pairs += np.bincount(cells.ravel(), weights.ravel(), pairs.size).reshape(pairs.shape)
        pairs[0, 0] -= counts.sum()  # a sample is not paired with itself
        return rank_correlation(pairs)


def hamming_distances(first: Codes, second: Codes) -> Codes:
    """Returns, for each row of the first and each of the second, in how many columns they differ."""
    distances = np.zeros((len(first), len(second)), np.min_scalar_type(first.shape[1]))
    for ours, theirs in zip(first.T, second.T, strict=True):
        distances += ours[:, None] != theirs
    return distances


def edit_distances(first: Codes, second: Codes) -> Codes:
    """Returns Levenshtein's distance between each row of the first and each of the second."""
    shape = (len(first), len(second))
    above = [np.full(shape, j) for j in range(second.shape[1] + 1)]
    for i, ours in enumerate(first.T):
        row = [np.full(shape, i + 1)]
        for j, theirs in enumerate(second.T):
            replaced = above[j] + (ours[:, None] != theirs)
            row.append(np.minimum(replaced, np.minimum(above[j + 1], row[j]) + 1))
        above = row
    return above[-1]


def rank_correlation(counts: Floats) -> float:
    """Returns Spearman's correlation between row and column in a table of counts. Ties share their mean rank."""
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    if min(np.count_nonzero(rows), np.count_nonzero(columns)) < 2:
        return math.nan
    x, y = (np.cumsum(totals) - totals / 2 - totals.sum() / 2 for totals in (rows, columns))  # ranks less their mean
    return float(np.clip(x @ counts @ y / math.sqrt((rows @ x**2) * (columns @ y**2)), -1, 1))


@frozen
class PositionalDisentanglement(Compositionality):
    """Whether each position of a message tells of one attribute only (Chaabouni and others, 2020)."""

    def score(self, meanings: Codes, messages: Codes) -> float:
        if meanings.shape[1] < 2:
            raise Unsuitable("meaning needs two or more attributes: a list of expressions, or one that gives a list.")
        sample = Sample(np.arange(len(meanings)), np.zeros(len(meanings), np.int64), corrected=False)
        gaps = []
        for symbols in messages.T:
            if entropy := sample.entropy(symbols):
                *_, second, most = sorted(sample.dependence([symbols, attribute]) for attribute in meanings.T)
                gaps.append((most - second) / entropy)
        return fmean(gaps) if gaps else math.nan

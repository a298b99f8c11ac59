"""The share of each action, by category of agent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from coordtui.engine import Floats, Stream, Unsuitable, Window, WindowMetric

from .codes import Codes, columns_of, trial_numbers


@frozen
class Shares(WindowMetric):
    """How often each value of `of` occurs, within each category of `by`. Every trial counts equally."""

    of: Stream | list[Stream]
    by: Stream | list[Stream] | None = None
    """A category for each item of `of`, or one for all of them."""
    values: list[float] | None = None
    """The values of `of` to report, if they are numbers. Words need no listing."""
    categories: list[str] | None = None
    """Names for 0, 1, 2 and so on, if `by` gives numbers."""

    def measure(self, window: Window) -> dict[str, float]:
        names, value = self._values(window)
        groups, group = self._categories(window)
        if group.shape[1] not in (1, value.shape[1]):
            raise Unsuitable(f"of gives {value.shape[1]} items, so by must give as many or one, not {group.shape[1]}.")
        trial = trial_numbers(window.trial)[:, None]
        shape = (int(trial[-1, 0]) + 1, len(groups), len(names) + 1)  # the last value stands for all unlisted ones
        cells = (trial * shape[1] + group) * shape[2] + value
        counts = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
        totals = counts.sum(axis=2, keepdims=True)
        with np.errstate(invalid="ignore"):  # a category that nobody was in has no shares
            shares = (counts / np.maximum(totals, 1)).sum(axis=0) / (totals > 0).sum(axis=0)
        return {
            f"{category}.{name}" if self.by else name: float(shares[i, j])
            for i, category in enumerate(groups)
            for j, name in enumerate(names)
        }

    def _values(self, window: Window) -> tuple[list[str], Codes]:
        numbers = columns_of(window, "of")
        if words := _words(numbers, window.domains.get("of", [None])):
            return words
        if not self.values:
            raise Unsuitable("of gives numbers, so list those to report, as in values = [0, 1].")
        listed = list(dict.fromkeys(self.values))
        positions = np.full(numbers.shape, len(listed))
        for position, number in enumerate(listed):
            positions[numbers == number] = position
        return [f"{number:.15g}" for number in listed], positions

    def _categories(self, window: Window) -> tuple[list[str], Codes]:
        if not self.by:
            return [""], np.zeros((1, 1), np.int64)
        numbers = window.streams["by"]
        if words := _words(numbers, window.domains.get("by", [None])):
            return words
        if not self.categories or len(set(self.categories)) < len(self.categories):
            raise Unsuitable('by gives numbers, so give each its own name, as in categories = ["near", "far"].')
        if (unnamed := numbers[~np.isin(numbers, range(len(self.categories)))]).size:
            raise Unsuitable(f"by gave {unnamed[0]:g}, but categories names only 0 to {len(self.categories) - 1}.")
        return self.categories, numbers.astype(np.int64)


def _words(numbers: Floats, domains: Sequence[tuple[Any, ...] | None]) -> tuple[list[str], Codes] | None:
    """The words of all the columns, and each entry's place among them. None if the columns hold numbers."""
    if not any(domains):
        return None
    if not all(domains):
        raise Unsuitable("a list of streams must give all words or all numbers.")
    words = list(dict.fromkeys(word for domain in dict.fromkeys(domains) for word in domain or ()))
    positions = numbers.astype(np.int64)
    if len(set(domains)) > 1:
        for column, domain in zip(positions.T, domains, strict=True):
            column[:] = np.array([words.index(word) for word in domain or ()])[column]
    return [str(word) for word in words], positions

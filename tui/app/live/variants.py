"""The experiments of one sitting, which differ by the user's changes, and the words that tell their curves apart."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

from attrs import evolve

from coordtui.engine import Cell, KeyPath, Study

from .charts import name_of, named_after
from .curves import MOST_CURVES, Band, Series
from .experiment import LiveExperiment
from .overrides import differences, value_at
from .phases import Phases
from .request import typed

BATCHES_AT_ONCE = 30
"""A curve reads at most this many new batches for one frame."""
MOST_EARLIER = 5
LONGEST_VALUE = 16
"""A longer value is not used to name a curve."""
NO_EFFECT = ("title", "description", "conditions", "sweep", "view", "claims", "figures", "replication")
"""The tables of a cell's document that have no effect on its curves."""


class Variant:
    """One experiment, with the curves that have been read from it."""

    def __init__(self, study: Study, experiment: LiveExperiment) -> None:
        self.study, self.experiment, self.phases = study, experiment, Phases(study.cells)
        self.number = 0
        """From 1, once a change has made it an earlier one. It decides the shape and colour of its curves."""
        self._bands: dict[tuple[Cell, str], Band] = {}

    def curve(self, cell: Cell, metric: str, style: int, trials: int | None = None) -> Series:
        """Returns a cell's curve over so many `trials`. Any number will do if none is given."""
        progress, band = self.experiment.cells[cell], self._bands.get((cell, metric))
        trials = trials or (band.trials if band else progress.trials)
        if not band or band.trials != trials:
            self._bands[cell, metric] = Band(progress.blank, metric, trials)
        band = self._bands[cell, metric].catch_up(progress.batches, BATCHES_AT_ONCE)
        return named_after(cell, band.series("", style, progress.glimpse.get(metric)), self.study.name)

    def counterpart(self, cell: Cell, of: "Variant") -> list[Cell]:
        """Returns the phases of its cell that matches a cell `of` another variant, if there is one.

        That is the cell of the same name. If the two have no name in common, it is the one that was on screen.
        """
        own = {name_of(each): each for each in self.study.cells}
        if name_of(cell) in own:
            return self.phases.beside(own[name_of(cell)])
        if any(name_of(each) in own for each in of.study.cells):
            return []
        return self.phases.beside(self.experiment.on_screen[0])


def kept(earlier: list[Variant], replaced: Variant, new: Variant) -> list[Variant]:
    """Returns the variants whose curves stay after a change: the first, and then the latest.

    One that finished no run is dropped, and so is one that the change has gone back to.
    """
    watched = new.experiment.on_screen[0]
    staying = [
        each
        for each in earlier
        if [_document(cell) for cell in each.counterpart(watched, new)[:1]] != [_document(watched)]
    ]
    if not replaced.experiment.done:
        return staying
    if len(staying) >= MOST_EARLIER:
        del staying[1]
    replaced.number = next(number for number in count(1) if all(each.number != number for each in staying))
    return [*staying, replaced]


class Naming(NamedTuple):
    """What sets one variant apart from the others, as in `alpha=0.1`, and in short `0.1`."""

    words: str
    short: str


class Comparand(NamedTuple):
    """A variant's cell, among those that are drawn together."""

    variant: Variant
    phases: list[Cell]
    naming: Naming


def comparands(current: Variant, earlier: Sequence[Variant], cell: Cell) -> list[Comparand]:
    """Returns a cell of the current variant, and then the same cell of each earlier one that has it."""
    found = [(variant, variant.counterpart(cell, current)) for variant in (current, *earlier)]
    found = [(variant, phases) for variant, phases in found if phases]
    namings = _namings([phases[0] for _, phases in found])
    return [Comparand(variant, phases, naming) for (variant, phases), naming in zip(found, namings, strict=True)]


def renamed(series: Series, comparand: Comparand, curves: int) -> Series:
    """Returns a curve of the cell on screen, named by its values. The current variant has so many `curves`.

    An earlier curve has a colour of its own if enough are free, and otherwise keeps that of its cell.
    """
    number, naming, cell = comparand.variant.number, comparand.naming, comparand.phases[0]
    is_stream = series.label != name_of(cell)  # of a trace
    name = series.short_title if is_stream or curves > 1 else ""
    if naming.words:
        short = f"{name} {naming.short}" if is_stream else naming.short
        if name and not number:
            short = name
        series = evolve(series, title=", ".join(filter(None, [name, naming.words])), short_title=short)
    if not number:
        return series
    own_colour = curves + MOST_EARLIER <= MOST_CURVES and not is_stream
    return evolve(series, earlier=number, style=curves + number - 1 if own_colour else series.style)


def _document(cell: Cell) -> dict[str, Any]:
    """Returns what is stated of a cell's first phase and of those that follow."""
    return {key: table for key, table in cell.line[0].layers.merged().items() if key not in NO_EFFECT}


def _namings(cells: list[Cell]) -> list[Naming]:
    """Names each cell by the values in which they differ. An earlier one that these do not single out is "before"."""
    said: list[dict[str, str]] = [{} for _ in cells]
    for path in _differing([_document(cell) for cell in cells]):
        column = [_said(cell, path) for cell in cells]
        if all(column):
            for own, naming in zip(said, filter(None, column), strict=True):
                own[naming.words] = naming.short
    namings = [Naming(" ".join(own), ", ".join(own.values())) for own in said]
    for i in range(1, len(cells)):
        if said.count(said[i]) > 1:
            ago = said[i:].count(said[i])
            before = "before" if ago == 1 else f"{ago} before"
            namings[i] = Naming(*(f"{words} ({before})" if words else before for words in namings[i]))
    return namings


def _differing(documents: list[dict[str, Any]]) -> list[KeyPath]:
    """Returns the keys at which some documents differ. A goal, sound or belief that any lacks is one key."""
    found = []
    for path in (path for other in documents[1:] for path in differences(documents[0], other)):
        addition = path[: path.index("observations") + 3] if "observations" in path else path
        found.append(path if all(value_at(each, addition) for each in documents) else addition)
    return list(dict.fromkeys(found))


def _said(cell: Cell, path: KeyPath) -> Naming | None:
    """Returns a key and its value in a few words, or None if the value is too long for that."""
    value = value_at(_document(cell), path)
    name, table = str(path[-1]), path[-2] if len(path) > 1 else ""
    if path[-3:-2] == ("observations",) and name in ("goal", "sound", "belief"):
        return Naming(f"{'with' if value else 'no'} {name}", name if value else f"no {name}")
    if value is None and table == "learner":
        learners = (each.learner for agent in cell.scenario.agents.values() for each in agent.learners)
        value = next((getattr(learner, name) for learner in learners if hasattr(learner, name)), None)
    elif value is None and table == "experiment":
        value = getattr(cell.scenario.experiment, name, None)
    if table == "parameters":
        name = cell.metadata.parameter(name).label
    elif table not in ("learner", "experiment"):
        name = ".".join(map(str, path[-2:]))
    text = "unset" if value is None else typed(value)
    return Naming(f"{name}={text}", text) if len(text) <= LONGEST_VALUE else None

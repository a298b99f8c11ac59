"""Two stored experiments as one set of results, so that they can be compared like two conditions."""

from pathlib import Path

from attrs import evolve

from coordtui.engine import CellResult, InputError, Results

from .experiment import LiveExperiment
from .findings import Findings
from .library import LibraryEntry, recent_section

LONGEST_NAME = 22
CELL = "of"
"""The axis that takes the place of each experiment's own conditions."""


def paired(first: LibraryEntry, second: LibraryEntry) -> Findings:
    """Returns findings whose conditions are the two experiments, A and B. Like cells are compared run by run."""
    entries = {"A": first, "B": second}
    stored = {letter: Findings.stored(entry.name) for letter, entry in entries.items()}
    conditions = {cell.condition for findings in stored.values() for cell in findings.results.cells}
    has_one_each = all(len({cell.condition for cell in each.results.cells}) == 1 for each in stored.values())
    changes = {letter: entry.note.each_change() if entry.note else {} for letter, entry in entries.items()}
    cells, key = [], []
    for letter, entry in entries.items():
        own = ", ".join(
            brief for full, brief in changes[letter].items() if not all(full in each for each in changes.values())
        )
        if entry.note and not changes[letter] and any(changes.values()):
            own = "unchanged"
        name = f"{letter} ({own})" if 0 < len(own) <= LONGEST_NAME else letter
        for cell in stored[letter].results.cells:
            cells.append(_as_condition(cell, name, names_own=len(conditions) > 1 and not has_one_each))
        key.append(f"{letter}: {' · '.join([entry.label, *entry.details])}")
    order = list(dict.fromkeys(cell.settings.get(CELL) for cell in cells))
    cells.sort(key=lambda cell: order.index(cell.settings.get(CELL)))  # so that like cells share a page of curves
    both = list(stored.values())
    title = " and ".join(dict.fromkeys(each.results.title for each in both))
    return Findings(
        "comparison",
        Results(cells, title=title, versions=both[0].results.versions | both[1].results.versions),
        {f"The report on {letter}": each.commands["The report"] for letter, each in stored.items()},
        stated=list(dict.fromkeys(name for each in both for name in each.stated)),
        notices=[notice for each in both for notice in each.notices],
        key=key,
    )


def before_and_after(before: LiveExperiment, after: LiveExperiment) -> Findings:
    """Returns two experiments as A and B, from their stored runs. One that has ended is first stored in full."""
    for experiment in (before, after):
        if not experiment.running:
            experiment.store.wait()
    entries = {Path(entry.name): entry for entry in recent_section().experiments}
    folders = before.store.folder, after.store.folder
    found = [entries.get(folder.absolute()) if folder else None for folder in folders]
    if not (found[0] and found[1]):
        raise InputError("The two are not both stored yet. Try again when some runs are done.")
    return paired(found[0], found[1])


def _as_condition(cell: CellResult, name: str, names_own: bool) -> CellResult:
    """Returns a cell of the condition `name`. It has no claims, since those name its own conditions."""
    own = {CELL: cell.condition or "all"} if names_own else {}
    document = {key: table for key, table in cell.document.items() if key != "claims"}
    return evolve(cell, condition=name, settings=own | cell.settings, document=document)

"""The experiment that a folder holds, ready to run again: for more runs, a replay or an intervention."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from coordtui.engine import Cell, InputError, Results, Study, Threads
from coordtui.engine.results import cell_from_document, chosen, place
from coordtui.engine.running import Executor
from coordtui.engine.scenario import Document, Source, built_in, runs_with, sources

from .fingerprints import Fingerprints
from .layout import folder_argument
from .manifest import Manifest, ManifestEntry, read_manifest
from .shards import Shard, intact_runs, shards_by_cell
from .verification import NotReproduced, StoredCell, Verifier, has_same_files


@frozen(eq=False)
class StoredStudy(Study):
    """Some or all of the cells of a folder, rebuilt from its manifest."""

    folder: Path = field(kw_only=True)
    manifest: Manifest = field(repr=False)
    """The folder's manifest, with just these cells."""
    shards: dict[str, list[Shard]] = field(repr=False)
    """Those that the folder held when it was loaded, by the name of their cell."""

    def only_phases(self, phases: Iterable[str]) -> "StoredStudy":
        cells, entries = super().only_phases(phases).cells, dict(zip(self.cells, self.manifest.cells, strict=True))
        return evolve(self, cells=cells, manifest=evolve(self.manifest, cells=[entries[cell] for cell in cells]))


def load_study(
    folder: Path, conditions: Iterable[str] = (), settings: Mapping[str, Any] | None = None, runs: int | None = None
) -> StoredStudy:
    """Returns the chosen cells of a folder, with `runs` runs of their first phase if that is given.

    `verify_study` tells whether they still give the stored runs.
    """
    held, hashes = read_manifest(folder), Fingerprints()
    stored = shards_by_cell(folder, held)
    shards = {entry.name: its for entry, its in stored}
    cells, entries, phases = [], [], dict[tuple[str, int], Cell]()
    for entry in chosen([entry for entry, _ in stored], conditions, settings or {}):
        count = _runs_held(entry, shards[entry.name]) if runs is None else runs
        cell = cell_of(evolve(entry, scenario=_with_runs(entry.scenario, count)), folder, hashes)
        cells.append(_sharing_phases(cell, phases) if cell.phase else cell)
        entries.append(evolve(entry, scenario=_with_runs(entry.scenario, cell.line[0].scenario.experiment.runs)))
    return StoredStudy(str(folder), tuple(cells), cells[0].layers, evolve(held, cells=entries), shards, folder=folder)


def _runs_held(entry: ManifestEntry, shards: list[Shard]) -> int:
    """Returns how many runs a cell's first phase has. A later command may have asked for fewer than are stored."""
    stop = max((shard.runs.stop for shard in shards), default=0)
    if stop <= entry.result().experiment.runs:
        return entry.line[0].result().experiment.runs
    return max(sources("others", stop - 1)) + 1 if "others" in entry.result().partners else stop


def _with_runs(document: Document, runs: int) -> Document:
    """Returns a document whose first phase has this many runs, and each later phase as many as follow from that."""
    phase = document.get("phase", {})
    if "after" in phase:
        earlier = _with_runs(phase["after"], runs)
        document = document | {"phase": phase | {"after": earlier}}
        if type(runs) is int:  # anything else is refused when the first phase is read
            runs = runs_with(phase.get("partners"), earlier["experiment"]["runs"])
    return document | {"experiment": document["experiment"] | {"runs": runs}}


def _sharing_phases(cell: Cell, known: dict[tuple[str, int], Cell]) -> Cell:
    """Returns the cell with the phases in `known`, and adds its own, so that branches compute what they share once."""
    parent = cell.parent and _sharing_phases(cell.parent, known)
    key = place(cell.condition, cell.settings), cell.line[0].scenario.experiment.runs
    return known.setdefault(key, evolve(cell, parent=parent))


def stored_cells_of(study: StoredStudy) -> list[StoredCell]:
    """Returns each cell of the study with the runs that its folder holds."""
    pairs = zip(study.manifest.cells, study.cells, strict=True)
    return [StoredCell(entry, intact_runs(study.shards[entry.name]), cell) for entry, cell in pairs]


def finished_results(study: StoredStudy) -> Results | None:
    """Returns the study's results just as they are stored, or None if its folder lacks some of the runs."""
    cells = []
    for entry in study.manifest.cells:
        wanted = entry.result().experiment.runs
        cells.append(entry.result(intact_runs(study.shards[entry.name], wanted)))
        if cells[-1].runs < wanted:
            return None
    return Results(cells, 0.0, study.title, study.manifest.versions, sum(cell.runs for cell in cells))


def verify_study(study: StoredStudy, executor: Executor, notify: Callable[[str], None]) -> None:
    """Raises `InputError` unless the study still gives the runs that its folder holds."""
    try:
        Verifier(study.manifest.versions, executor, Fingerprints()).verify(stored_cells_of(study), notify)
    except NotReproduced as reason:
        raise not_reproduced(study.folder, reason, "name the scenario in place of the folder") from None


def cells_with_environments(folder: Path, most: int = 24) -> list[Cell]:
    """Returns the first cells of a folder that have an environment, if they still give their runs, and else none."""
    if any(entry.scenario.get("environment") for entry in read_manifest(folder).cells):
        with suppress(InputError, NotReproduced), Threads() as executor:  # such as a plugin that is not installed here
            study = load_study(folder)
            stored = [each for each in stored_cells_of(study) if each.entry.scenario.get("environment")][:most]
            return Verifier(study.manifest.versions, executor, Fingerprints()).unchanged(stored)
    return []


def not_reproduced(folder: Path, reason: NotReproduced, remedy: str) -> InputError:
    """Returns the error for a folder whose runs come out differently, with all that can still be done."""
    name = folder_argument(folder)
    return InputError(
        f"the runs in {folder} cannot be computed again: {reason}. The folder is left as it was, and "
        f"`coordtui report {name}` and `coordtui export {name}` still read it. Put back what has changed, or, to use "
        f"things as they are now, {remedy}."
    )


def cell_of(entry: ManifestEntry, folder: Path, hashes: Fingerprints, nearby: Iterable[Path] = ()) -> Cell:
    """Returns a stored cell, rebuilt. Its files may be `nearby`, here, beside the folder or a shipped scenario.

    The first place where they are as they were is taken, or else the first where the scenario can be read.
    """
    cells, errors = [], []
    for where in dict.fromkeys(
        [*nearby, Path.cwd(), folder.resolve().parent, *(path.parent for path in built_in().values())]
    ):
        try:
            cell = cell_from_document(entry.scenario, Source(str(folder), folder=where))
        except InputError as error:
            errors.append(error)
            continue
        cells.append(_placed(cell, entry.line))
        if has_same_files(entry, cell, hashes):
            return cells[-1]
    if not cells:
        raise errors[0]
    return cells[0]


def _placed(cell: Cell, line: list[ManifestEntry]) -> Cell:
    """Returns a rebuilt cell, in which each phase has the condition and the settings of its entry."""
    parent = cell.parent and _placed(cell.parent, line[:-1])
    return evolve(cell, condition=line[-1].condition, settings=line[-1].settings, parent=parent)

"""The experiment that a folder holds, ready to run again: for more runs, a replay or an intervention."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from coordtui.engine.errors import InputError
from coordtui.engine.files import shell_quote
from coordtui.engine.results.documents import document_of
from coordtui.engine.results.places import chosen
from coordtui.engine.running.scheduler import Executor
from coordtui.engine.running.threads import Threads
from coordtui.engine.scenario import files
from coordtui.engine.scenario.comparisons import compared_words
from coordtui.engine.scenario.layers import Document, Layer, Layers, Source
from coordtui.engine.scenario.study import Cell, Study, resolve

from . import manifest
from .fingerprints import Fingerprints
from .folder import intact, no_results, stored_shards
from .layout import is_results
from .verification import NotReproduced, StoredCell, Verifier, has_same_files


@frozen(eq=False)
class StoredStudy(Study):
    """Some or all of the cells of a folder, rebuilt from its manifest."""

    folder: Path = field(kw_only=True)
    stated: manifest.Manifest = field(repr=False)
    """The folder's manifest, with just these cells."""


def folder_argument(folder: Path) -> str:
    """Returns a folder's name as a command must be given it."""
    return f"./{folder}" if str(folder) in files.built_in() else shell_quote(folder)


def load_study(
    folder: Path, conditions: Iterable[str] = (), settings: Mapping[str, Any] | None = None, runs: int | None = None
) -> StoredStudy:
    """Returns the chosen cells of a folder. `verify_study` tells whether they still give the stored runs."""
    if not is_results(folder):
        raise no_results(folder)
    held, hashes = manifest.read(folder), Fingerprints()
    stored = stored_shards(folder, held)
    shards = {entry.name: its for entry, its in stored}
    cells, entries = [], []
    for entry in chosen([entry for entry, _ in stored], conditions, settings or {}):
        # A later command may have asked for fewer runs than are stored.
        most = max([entry.result().experiment.runs, *(shard.runs.stop for shard in shards[entry.name])])
        cells.append(cell_of(_with_runs(entry, most if runs is None else runs), folder, hashes))
        entries.append(_with_runs(entry, document_of(cells[-1])["experiment"]["runs"]))
    return StoredStudy(str(folder), tuple(cells), cells[0].layers, evolve(held, cells=entries), folder=folder)


def _with_runs(entry: manifest.Entry, runs: int) -> manifest.Entry:
    return evolve(entry, scenario=entry.scenario | {"experiment": entry.scenario["experiment"] | {"runs": runs}})


def stored_cells_of(study: StoredStudy) -> list[StoredCell]:
    """Returns each cell of the study with the runs that its folder holds."""
    shards = {entry.name: its for entry, its in stored_shards(study.folder, manifest.read(study.folder))}
    pairs = zip(study.stated.cells, study.cells, strict=True)
    return [StoredCell(entry, list(intact(shards.get(entry.name, []))), cell) for entry, cell in pairs]


def verify_study(study: StoredStudy, executor: Executor, notify: Callable[[str], None]) -> None:
    """Raises `InputError` unless the study still gives the runs that its folder holds."""
    try:
        Verifier(study.stated.versions, executor, Fingerprints()).verify(stored_cells_of(study), notify)
    except NotReproduced as reason:
        raise not_reproduced(study.folder, reason, "name the scenario in place of the folder") from None


def cells_with_environments(folder: Path, most: int = 24) -> list[Cell]:
    """Returns the first cells of a folder that have an environment, if they still give their runs, and else none."""
    if any(entry.scenario.get("environment") for entry in manifest.read(folder).cells):
        with suppress(InputError, NotReproduced), Threads() as executor:  # such as a plugin that is not installed here
            study = load_study(folder)
            stored = [each for each in stored_cells_of(study) if each.entry.scenario.get("environment")][:most]
            verifier = Verifier(study.stated.versions, executor, Fingerprints())
            verifier.verify_sample(stored)
            return [each.cell for each in stored if not verifier.is_edited(each)]
    return []


def not_reproduced(folder: Path, reason: NotReproduced, remedy: str) -> InputError:
    """Returns the error for a folder whose runs come out differently, with all that can still be done."""
    name = folder_argument(folder)
    return InputError(
        f"the runs in {folder} cannot be computed again: {reason}. The folder is left as it was, and "
        f"`coordtui report {name}` and `coordtui export {name}` still read it. Put back what has changed, or, to use "
        f"things as they are now, {remedy}."
    )


def cell_of(entry: manifest.Entry, folder: Path, hashes: Fingerprints, nearby: Iterable[Path] = ()) -> Cell:
    """Returns a stored cell, rebuilt. Its files are looked for `nearby`, then here, and then beside the folder.

    The first place where they are as they were is taken, or else the first where the scenario can be read.
    """
    cells, errors = [], []
    for place in dict.fromkeys([*nearby, Path.cwd(), folder.resolve().parent]):
        try:
            cell = rebuilt(entry.scenario, Source(str(folder), folder=place))
        except InputError as error:
            errors.append(error)
            continue
        cells.append(Cell(entry.condition, entry.settings, cell.scenario, cell.layers))
        if has_same_files(entry, cell, hashes):
            return cells[-1]
    if not cells:
        raise errors[0]
    return cells[0]


def rebuilt(document: Document, source: Source) -> Cell:
    """Returns the cell that a stored document states, without its claims, which may name other conditions."""
    document = {key: table for key, table in document.items() if key not in ("claims", "replication")}
    if isinstance(parameters := document.get("parameters"), dict):  # arrays are not stored: the environment has them
        parameters = {name: value for name, value in parameters.items() if "an array of" not in str(value)}
        document = document | {"parameters": _with_choices(parameters, document)}
    # Settings of a learner that an overlay replaced are still there, and are dropped only under a later `use`.
    return resolve("", Layers((Layer(document, source), Layer(_learners_used(document), source)))).cells[0]


def _with_choices(parameters: Document, document: Document) -> Document:
    """Declares each word to be a choice. A document keeps no declarations, so one might be refused as a misspelling."""
    declared, names = dict(parameters), {*parameters, *(document.get("definitions") or ())}
    for name, compared in compared_words(document).items():
        word = parameters.get(name)
        if isinstance(word, str) and word.isidentifier() and word not in {*compared, *names}:
            declared[name] = {"value": word, "choices": [word, *compared]}
    return declared


def _learners_used(table: Document, name: str = "") -> Document:
    if name == "learner" and "use" in table:
        return {"use": table["use"]}
    inner = {key: _learners_used(value, key) for key, value in table.items() if isinstance(value, dict)}
    return {key: value for key, value in inner.items() if value}

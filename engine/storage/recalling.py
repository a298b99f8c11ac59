"""The experiment that a folder holds, ready to run again: for more runs, a replay or an intervention."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from ..errors import InputError
from ..running.results import chosen
from ..scenario import files
from ..scenario.layers import Document, Layer, Layers, Source
from ..scenario.study import Cell, Study, resolve
from . import manifest
from .documents import document_of
from .fingerprints import Fingerprints
from .folder import is_results, no_results, shards_in
from .identity import identity, versions


@frozen(eq=False)
class Recalled(Study):
    folder: Path
    stated: manifest.Manifest = field(repr=False)
    """Of these cells. It keeps the hashes of the files that first stated them, so those can still add to the folder."""


def names_folder(scenario: str | Path) -> bool:
    """A built-in scenario hides a folder of its name, which is then written `./NAME`."""
    return scenario not in files.built_in() and os.path.isdir(scenario)


def recall(
    folder: Path, conditions: Iterable[str] = (), settings: Mapping[str, Any] | None = None, runs: int | None = None
) -> Recalled:
    """The chosen cells. Each is refused unless it would give the very runs that are stored."""
    if not is_results(folder):
        raise no_results(folder)
    held, shards, hashes = manifest.read(folder), shards_in(folder), Fingerprints()
    cells, entries = [], []
    for entry in chosen(held.cells, conditions, settings or {}):
        # A later command may have asked for fewer runs than are stored.
        most = max([entry.result([]).experiment.runs, *(shard.runs.stop for shard in shards.get(entry.name, []))])
        experiment = entry.scenario["experiment"] | {"runs": most if runs is None else runs}
        cells.append(cell_of(evolve(entry, scenario=entry.scenario | {"experiment": experiment}), folder, hashes))
        entries.append(evolve(entry, scenario=entry.scenario | {"experiment": document_of(cells[-1])["experiment"]}))
    study = Study(str(folder), tuple(cells), cells[0].layers)
    return Recalled(study.name, study.cells, study.files, folder, evolve(held, cells=entries, versions=versions(study)))


def cell_of(entry: manifest.Entry, folder: Path, hashes: Fingerprints) -> Cell:
    """Files that the scenario names are looked for here, and then beside the folder."""
    problems = []
    for beside in dict.fromkeys([Path.cwd(), folder.resolve().parent]):
        try:
            cell = rebuilt(entry.scenario, Source(str(folder), folder=beside))
        except InputError as error:
            problems.append(str(error))
            continue
        if not (change := _change(entry.identity, identity(cell, hashes))):
            return Cell(entry.condition, entry.settings, cell.scenario, cell.layers)
        advice = "To use things as they are now, name the scenario in place of the folder."
        problems.insert(0, f"the runs in {folder} cannot be computed again: {change}. {advice}")
    raise InputError(problems[0])


def rebuilt(document: Document, source: Source) -> Cell:
    """Claims and a protocol are left out, since they may name conditions, and a cell's document has none."""
    document = {key: table for key, table in document.items() if key not in ("claims", "replication")}
    if isinstance(parameters := document.get("parameters"), dict):  # arrays are not stored: the environment has them
        document = document | {"parameters": {k: v for k, v in parameters.items() if "an array of" not in str(v)}}
    # Settings of a learner that an overlay replaced are still there, and are dropped only under a later `use`.
    return resolve("", Layers((Layer(document, source), Layer(_learners_used(document), source)))).cells[0]


def _learners_used(table: Document, name: str = "") -> Document:
    if name == "learner" and "use" in table:
        return {"use": table["use"]}
    inner = {key: _learners_used(value, key) for key, value in table.items() if isinstance(value, dict)}
    return {key: value for key, value in inner.items() if value}


def _change(stored: dict[str, str], now: dict[str, str]) -> str | None:
    changed = [part for part in stored if stored[part] != now.get(part)]
    if "coordtui" in changed:
        return f"coordtui is {now['coordtui']} here, and was {stored['coordtui']}"
    if code := [part for part in changed if part != "scenario"]:
        return f"the code of {code[0]} has changed, or the version of Python"
    return "its scenario, or a file that it reads, has changed" if changed else None

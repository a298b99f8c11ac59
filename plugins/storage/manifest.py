"""`manifest.json` says which experiment a folder holds. It is plain data, and is checked like any other input."""

import json
import os
import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NoReturn

import attrs
from attrs import Factory, frozen

from coordtui.engine import CellResult, InputError, Runs, ScenarioError, shell_quote
from coordtui.engine.results import Column, place
from coordtui.engine.scenario import PHASE, Experiment, Reader

from .layout import MANIFEST, is_results

FORMATS = (1, 2)
"""Format 2 is format 1 with phases. A reader of format 1 would take runs that share a partner to be independent."""
_KIND = "coordtui results"


@frozen
class ManifestEntry:
    """What a manifest says of one cell."""

    name: str
    """How its shards' names begin: see `name_of`."""
    identity: dict[str, str]
    """A hash of each kind of thing that its numbers depended on when it was first stored."""
    code_stamp: str
    """Stands for the code that last gave its numbers. Format 1 keeps it under the key `family`."""
    scenario: dict[str, Any]
    condition: str | None = None
    settings: dict[str, Any] = Factory(dict)
    windows: dict[str, int] = Factory(dict)

    @property
    def place(self) -> str:
        """Which cell of the experiment it is, however its numbers are spelt and its keys are ordered."""
        return place(self.condition, with_numbers(self.settings))

    @property
    def line(self) -> list["ManifestEntry"]:
        """Entries for the phases that lead up to it, which need not be stored, and then itself."""
        earlier = [
            attrs.evolve(self, scenario=document, settings=self.settings | {PHASE: document["phase"]["name"]})
            for document in self.result().line[:-1]
        ]
        return [*earlier, self]

    def result(self, parts: Sequence[Runs] = ()) -> CellResult:
        """Returns the cell's results, with these runs."""
        return CellResult(self.condition, self.settings, Runs.joined(parts), self.scenario, self.windows)


def with_numbers(settings: dict[str, Any]) -> dict[str, Any]:
    """Returns swept values in which `.5` and `5.` are numbers. TOML lacks those spellings, so a manifest has text."""
    bare_point = re.compile(r"[+-]?(\.[0-9]+|[0-9]+\.)")
    return {key: float(x) if isinstance(x, str) and bare_point.fullmatch(x) else x for key, x in settings.items()}


def name_of(cell: CellResult, identity: dict[str, str]) -> str:
    """Returns a hash of all that gives a shard its meaning, so that a manifest cannot be changed to say otherwise."""
    counts = [cell.document["experiment"].get(key) for key in ("seed", "trials", "evaluate_every", "record")]
    if cell.phase:
        counts += [[document["phase"]["name"], document["phase"].get("partners")] for document in cell.line]
    text = json.dumps([place(cell.condition, cell.settings), identity, counts, cell.windows], sort_keys=True)
    return sha256(text.encode()).hexdigest()[:16]


@frozen
class Manifest:
    title: str
    versions: dict[str, str]
    family: str
    """A hash of the scenario without the swept keys and the conditions."""
    columns: dict[str, Column]
    cells: list[ManifestEntry]

    @property
    def has_phases(self) -> bool:
        return any("phase" in entry.scenario for entry in self.cells)

    def text(self) -> str:
        """Returns the manifest as JSON. The tables that every cell has alike are stated once."""
        first, *rest = (entry.scenario for entry in self.cells)
        shared = {key: table for key, table in first.items() if all(other.get(key) == table for other in rest)}
        own = [attrs.evolve(e, scenario={k: v for k, v in e.scenario.items() if k not in shared}) for e in self.cells]
        data = attrs.asdict(attrs.evolve(self, cells=own), filter=lambda _, value: value is not None)
        data["cells"] = [_renamed(cell, "code_stamp", "family") for cell in data["cells"]]
        number = 2 if self.has_phases else 1
        head = {"kind": _KIND, "format": number, "title": self.title, "versions": self.versions, "scenario": shared}
        return json.dumps(head | data, indent=1, allow_nan=False) + "\n"


def read_manifest(folder: Path) -> Manifest:
    """Returns a folder's manifest. Raises `InputError` if it has none, or one that is damaged."""
    if not is_results(folder):
        raise _no_results(folder)
    path = folder / MANIFEST
    try:
        data = json.loads(path.read_bytes())
        if not isinstance(data, dict) or data.pop("kind", None) != _KIND:
            raise InputError(f"{folder} holds no results: its {MANIFEST} is some other program's.")
        if (found := data.pop("format", None)) not in FORMATS:
            raise InputError(f"{path} is of format {found}, and this coordtui reads formats 1 and 2. Upgrade it.")
        reader = Reader(_not_a_number, lambda _: Path())
        shared = reader.value(dict[str, Any], data.pop("scenario", {}), ("scenario",))
        if isinstance(data.get("cells"), list):
            data["cells"] = [_renamed(cell, "family", "code_stamp") for cell in data["cells"]]
        manifest = reader.table(Manifest, data, ())
        cells = [
            # The reader sorts keys, and a cell's label follows their order.
            attrs.evolve(entry, settings=raw.get("settings") or {}, scenario=shared | entry.scenario)
            for entry, raw in zip(manifest.cells, data["cells"], strict=True)
        ]
        if not cells:
            raise ValueError("it has no cells")
        for entry in cells:
            _check_entry(entry, reader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError, ScenarioError) as error:
        advice = "The shards can still be read as Parquet."
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}. {advice}") from None
    return attrs.evolve(manifest, cells=cells)


def _check_entry(entry: ManifestEntry, reader: Reader) -> None:
    """Raises `ValueError` or `ScenarioError` unless an entry is as it was written."""
    changed = ValueError(f"what it says of the cell {entry.name} has been changed")
    try:
        for each in entry.line:
            runs = reader.value(Experiment, each.scenario.get("experiment"), ("scenario", "experiment")).runs
            if runs != each.result().experiment.runs:
                raise changed
        if entry.name != name_of(entry.result(), entry.identity):
            raise changed
    except (AttributeError, KeyError, TypeError):  # its table `phase` has another shape
        raise changed from None


def _no_results(folder: Path) -> InputError:
    if parts := sorted(shell_quote(path.parent) for path in folder.glob(f"results/*/{MANIFEST}")):  # a replication
        return InputError(f"{folder} has results for each of its parts. Name one: {', '.join(parts)}")
    reason = f"it has no {MANIFEST}" if os.path.isdir(folder) else "there is no such folder"
    return InputError(f"{folder} holds no results: {reason}. `coordtui run SCENARIO --out DIR` stores some.")


def _renamed(table: Any, old: str, new: str) -> Any:
    return {new if key == old else key: value for key, value in table.items()} if isinstance(table, dict) else table


def _not_a_number(text: str, path: tuple[str | int, ...], sizes: bool) -> NoReturn:
    raise ScenarioError(path, f'"{text}" is out of place.')

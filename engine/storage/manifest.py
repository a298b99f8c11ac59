"""`manifest.json` says which experiment a folder holds. It is plain data, and is checked like any other input."""

import json
from pathlib import Path
from typing import Any, NoReturn

import attrs
from attrs import Factory, frozen

from ..errors import InputError, ScenarioError
from ..running.results import CellResult, place
from ..scenario.model import Experiment
from ..scenario.reading import Reader
from .blocks import Block, Records
from .columns import Column

FORMAT = 1
NAME = "manifest.json"
_KIND = "coordtui results"


@frozen
class Entry:
    """One cell."""

    name: str
    """How its shards' names begin."""
    identity: dict[str, str]
    """A hash of each kind of thing that its numbers depend on."""
    family: str
    """A hash of its scenario without the swept keys, to tell whether a new cell belongs beside it."""
    scenario: dict[str, Any]
    condition: str | None = None
    settings: dict[str, Any] = Factory(dict)
    windows: dict[str, int] = Factory(dict)

    @property
    def place(self) -> str:
        return place(self.condition, self.settings)

    def result(self, blocks: list[Block]) -> CellResult:
        return CellResult(self.condition, self.settings, Records(blocks), self.scenario, self.windows)


@frozen
class Manifest:
    title: str
    versions: dict[str, str]
    family: str
    """A hash of the scenario without the swept keys and the conditions."""
    columns: dict[str, Column]
    cells: list[Entry]

    def text(self) -> str:
        data = attrs.asdict(self, filter=lambda _, value: value is not None)
        return json.dumps({"kind": _KIND, "format": FORMAT} | data, indent=1, allow_nan=False) + "\n"


def read(folder: Path) -> Manifest:
    path = folder / NAME
    try:
        data = json.loads(path.read_bytes())
        if not isinstance(data, dict) or data.pop("kind", None) != _KIND:
            raise InputError(f"{folder} holds no results: its {NAME} is some other program's.")
        if (found := data.pop("format", None)) != FORMAT:
            raise InputError(f"{path} is of format {found}, and this coordtui reads format {FORMAT}. Upgrade it.")
        reader = Reader(_not_a_number, lambda _: Path())
        manifest = reader.table(Manifest, data, ())
        for entry in manifest.cells:
            experiment = reader.value(Experiment, entry.scenario.get("experiment"), ("scenario", "experiment"))
            if not experiment.reported or min(entry.windows.values(), default=1) < 1:
                raise ValueError("a cell reports no trials")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError, ScenarioError) as error:
        advice = "The shards can still be read as Parquet."
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}. {advice}") from None
    # The reader sorts keys, and a cell's label follows their order.
    cells = zip(manifest.cells, data["cells"], strict=True)
    kept = [attrs.evolve(entry, settings=raw.get("settings") or {}, scenario=raw["scenario"]) for entry, raw in cells]
    return attrs.evolve(manifest, cells=kept)


def _not_a_number(text: str, path: tuple[str | int, ...], sizes: bool) -> NoReturn:
    raise ScenarioError(path, f'"{text}" is out of place.')

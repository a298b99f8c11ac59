"""The experiments that the app has stored. Each is a folder of results, and a note of how it was asked for."""

import json
import os
import time
from contextlib import suppress
from datetime import date, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from attrs import Factory, evolve, frozen

from coordtui.engine import InputError, Study
from coordtui.engine.scenario import built_in, parse_settings, parse_sweep
from coordtui.plugins.storage.folder import is_results
from coordtui.plugins.storage.identity import COSMETIC, experiment_hash

from .overrides import differences
from .preferences import data_folder, read_record, write_record
from .request import LONGEST_VALUE, Request, listed, typed

RESULTS, NOTES = "results", "recent"
"""The folders inside the data folder."""
MOST_EDITS = 4


@frozen
class Note:
    """How a stored experiment was last asked for."""

    folder: str
    title: str
    time: float
    scenario: str = ""
    """A built-in name, or a file's whole path."""
    conditions: list[str] = Factory(list)
    phases: list[str] = Factory(list)
    settings: list[str] = Factory(list)
    sweep: list[str] = Factory(list)
    """As `--set` and `--sweep` take them."""
    stated: str = ""
    """What the scenario's files stated, as JSON."""
    edits: list[str] = Factory(list)
    """How that differs from the version of the files that was run before."""
    experiment_hash: str = ""
    finished: bool = False
    computed: float = 0.0
    """When its last runs were computed, if it has only been looked at since."""

    @classmethod
    def of(cls, request: Request, study: Study, folder: Path, data: Path) -> "Note":
        """Returns the note for a study that is stored in a folder. The notes in `data` tell what has been edited."""
        scenario = request.scenario if request.scenario in built_in() else str(request.path.absolute())
        stated = json.dumps({key: x for key, x in study.files.merged().items() if key not in COSMETIC}, default=str)
        earlier = [note for note in _notes(data) if note.scenario == scenario]
        same = [note.edits for note in earlier if note.stated == stated]
        edits = same[0] if same else _edits(earlier[0].stated, stated) if earlier else []
        return cls(
            str(folder.absolute()),
            study.title,
            time.time(),
            scenario,
            list(request.conditions),
            list(request.phases),
            [f"{key}={typed(value)}" for key, value in request.settings.items()],
            [f"{key}={listed(values)}" for key, values in request.sweep.items()],
            stated,
            edits,
            experiment_hash(study),
        )

    def only_looked_at(self, data: Path) -> "Note":
        """Returns it with the date of the folder's last note, for when no run is added to the folder."""
        last = next((note for note in _notes(data) if note.folder == self.folder), self)
        return evolve(self, computed=last.computed or last.time)

    def write(self, data: Path) -> None:
        write_record(self, _note_path(self.folder, data))

    def request(self, like: Request) -> Request:
        """Returns the request that it notes, on the workers and plugins of another."""
        scenario = self.scenario
        with suppress(ValueError):
            scenario = str(Path(scenario).relative_to(Path.cwd()))
        return evolve(
            like.of(scenario),
            conditions=tuple(self.conditions),
            phases=tuple(self.phases),
            settings=parse_settings(self.settings, "--set"),
            sweep=parse_sweep(self.sweep, "--sweep"),
            out=Path(self.folder),
        )

    def resumed(self, like: Request) -> tuple[Request, Study] | None:
        """Returns its request and study, or None if its files or plugins no longer state the stored experiment."""
        with suppress(InputError):
            request = self.request(like)
            if self.scenario and experiment_hash(study := request.load()) == self.experiment_hash:
                return evolve(request, out=None) if self.is_in_data_folder else request, study
        return None

    def each_change(self) -> dict[str, str]:
        """Returns each change in brief, by its words in full."""
        request, edited = self.request(Request()), [f"edited {', '.join(self.edits)}"] if self.edits else []
        return dict(zip([*request.overrides, *edited], [*request.brief_overrides, *edited], strict=True))

    @property
    def changes(self) -> str:
        """What was changed, in a few words. It is empty if nothing was."""
        return " · ".join(self.each_change().values())

    @property
    def when(self) -> str:
        moment = datetime.fromtimestamp(self.computed or self.time)
        if moment.date() == date.today():
            return f"today {moment:%H:%M}"
        return f"{moment.day} {moment:%b %H:%M}" if moment.year == date.today().year else f"{moment.day} {moment:%b %Y}"

    @property
    def is_in_data_folder(self) -> bool:
        """Whether the app chose its folder, and so may delete it."""
        return Path(self.folder).parent == data_folder() / RESULTS and not os.path.islink(self.folder)


def recent() -> list[Note]:
    """Returns the stored experiments, the latest first. One that has lost its note goes by its folder's name."""
    data = data_folder()
    notes = {note.folder: note for note in _notes(data) if os.path.isdir(note.folder)}
    with suppress(OSError):
        for folder in (data / RESULTS).iterdir():
            if str(folder) not in notes and is_results(folder):
                notes[str(folder)] = Note(str(folder), folder.name, folder.stat().st_mtime, finished=True)
    return sorted(notes.values(), key=lambda note: -note.time)


def delete(note: Note) -> None:
    """Takes an experiment off the list. Its results are deleted only if they are in the data folder."""
    from coordtui.plugins.storage.removal import remove_results  # filelock is slow to import

    if note.is_in_data_folder and os.path.isdir(note.folder):
        remove_results(Path(note.folder))
    _note_path(note.folder, data_folder()).unlink(missing_ok=True)


def _note_path(folder: str, data: Path) -> Path:
    return data / NOTES / f"{sha256(os.fsencode(folder)).hexdigest()[:16]}.json"


def _notes(data: Path) -> list[Note]:
    """Returns the notes that can be read, the latest first."""
    notes = []
    with suppress(OSError):
        for path in (data / NOTES).glob("*.json"):
            with suppress(InputError, ValueError, OverflowError):
                if (note := read_record(Note, path)) and note.when and note.request(Request()):
                    notes.append(note)
    return sorted(notes, key=lambda note: -note.time)


def _edits(before: str, after: str) -> list[str]:
    """Returns the keys in which two JSON documents differ, each with its new value if that is short."""
    try:
        old, new = json.loads(before), json.loads(after)
    except ValueError:
        return []
    words = []
    for path in differences(old, new):
        value: Any = new
        for key in path:
            value = (value or {}).get(key)
        name, text = ".".join(path).removeprefix("parameters.").removeprefix("experiment."), typed(value)
        words.append(name if value is None or len(text) > LONGEST_VALUE else f"{name}={text}")
    return words if len(words) <= MOST_EDITS else [*words[: MOST_EDITS - 1], f"{len(words) - MOST_EDITS + 1} more"]

"""What runs have learned: as a file, as something to read, and as a start for other runs.

The file is NumPy's `.npz`, without pickles. `header` is JSON that says what every observation and action means.
`RUN/MIND/TABLE` is an array `[member, observation, column]`.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import asdict, frozen
from numpy.typing import NDArray

from ..errors import InputError, ScenarioError, suggest
from ..expressions.layout import MAX_BYTES, Memory
from ..program.minds import Mind
from ..program.program import Program
from .learned import Learned, Meaning, by_member, meaning_of

if TYPE_CHECKING:
    from .run import Run

FORMAT = "coordtui tables 1"


@frozen
class Header:
    title: str
    cell: str
    trials: int
    """How many trials were over when the tables were taken."""
    runs: list[int]
    minds: dict[str, Meaning]
    digests: dict[str, str]
    """By run. Some tables follow from others and some hold indices, so a file edited by hand would mislead."""


def minds_of(program: Program, agents: Collection[str] = ()) -> list[Mind]:
    """Those that learn for these agents, or for any."""
    learning = [mind for mind in program.minds if mind.layout.fields]
    known = {agent.name for mind in learning for agent in mind.agents}
    if not known:
        raise InputError("no agent of this scenario has tables.")
    for name in agents:
        if name not in known:
            raise InputError(f'no agent "{name}" has tables.{suggest(name, known)}')
    return [mind for mind in learning if not agents or any(agent.name in agents for agent in mind.agents)]


def learned(run: "Run", agents: Collection[str] = ()) -> list[Learned]:
    """A copy of the tables as they are now."""
    memory = dict(zip(run.program.minds, run.tables, strict=True))
    return [
        Learned(
            mind.name,
            meaning_of(mind, run.program.cell.scenario),
            {name: by_member(mind, table).copy() for name, table in memory[mind].arrays.items()},
        )
        for mind in minds_of(run.program, agents)
    ]


def save(runs: Iterable["Run"], path: str | Path, agents: Collection[str] = ()) -> None:
    """Saves runs of one cell, one at a time. It replaces only a file of tables, and only when all is written."""
    path = Path(path)
    if path.exists() and not is_tables(path):
        raise InputError(f"{path} exists and is not a file of tables, so it is left as it is. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
    draft, digests = path.with_name(f".{path.name}.{os.getpid()}.part"), {}
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            for run in runs:
                minds = learned(run, agents)
                digests[str(run.number)] = _digest(minds)
                for mind in minds:
                    for name, table in mind.tables.items():
                        _write(archive, f"{run.number}/{mind.name}/{name}", table)
            if not digests:
                raise InputError("there is no run to save.")
            cell, meanings = run.program.cell, {mind.name: mind.meaning for mind in minds}
            trials, numbers = run.w.trial + run.w.over, [*map(int, digests)]
            header = Header(cell.scenario.title, cell.label, trials, numbers, meanings, digests)
            _write(archive, "header", np.bytes_(json.dumps({"format": FORMAT, **asdict(header)}).encode()))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _digest(minds: list[Learned]) -> str:
    digest = sha256()
    for table in (table for mind in minds for table in mind.tables.values()):
        digest.update(table.tobytes())
    return digest.hexdigest()[:32]


def _write(archive: zipfile.ZipFile, name: str, array: Any) -> None:
    """The entry has no date, so equal tables make equal files."""
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getbuffer(), zipfile.ZIP_DEFLATED)


def is_tables(path: str | Path) -> bool:
    try:
        with opened(path):
            return True
    except InputError:
        return False


class TablesFile:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        stated = json.loads(self._array("header").item())
        if stated["format"] != FORMAT:
            raise ValueError(f"its format is {stated['format']!r}, and this version reads {FORMAT!r}")
        minds = {name: Meaning(**meaning) for name, meaning in stated["minds"].items()}
        runs = [int(number) for number in stated["runs"]]
        if not (runs and minds):
            raise ValueError("it is empty")
        self.header = Header(stated["title"], stated["cell"], int(stated["trials"]), runs, minds, stated["digests"])

    def learned(self, run: int) -> list[Learned]:
        if run not in self.header.runs:
            saved = ", ".join(map(str, self.header.runs[:8])) + ", …" * (len(self.header.runs) > 8)
            raise InputError(f"run {run} is not in {self._archive.filename}, which holds: {saved}.")
        minds = [
            Learned(name, meaning, {table: self._array(f"{run}/{name}/{table}") for table in meaning.columns})
            for name, meaning in self.header.minds.items()
        ]
        if _digest(minds) != self.header.digests[str(run)]:
            raise ValueError(f"the tables of run {run} have changed since they were saved")
        return minds

    def _array(self, name: str) -> NDArray[Any]:
        if self._archive.getinfo(f"{name}.npy").file_size > MAX_BYTES:
            raise ValueError(f"{name} is larger than any table")
        return np.lib.format.read_array(io.BytesIO(self._archive.read(f"{name}.npy")), allow_pickle=False)


@contextmanager
def opened(path: str | Path) -> Iterator[TablesFile]:
    if not os.path.isfile(path):
        raise InputError(f"{path}: there is no such file.")
    damage = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, OSError)
    try:
        with zipfile.ZipFile(path) as archive:
            yield TablesFile(archive)
    except (*damage, LookupError, ValueError, TypeError, AttributeError) as error:
        reason = str(error).strip('"').rstrip(".")
        raise InputError(f"{path} is not a file that `coordtui tables` saved, or is damaged ({reason}).") from error


def start_from(run: "Run", path: str | Path) -> None:
    """Fills a new run's tables. Run k takes the file's k-th run, round and round; an agent not in it starts afresh."""
    try:
        with opened(path) as file:
            saved = file.learned(file.header.runs[run.number % len(file.header.runs)])
        here = {mind.name: (mind, memory) for mind, memory in zip(run.program.minds, run.tables, strict=True)}
        for each in saved:
            if each.name not in here:
                raise InputError(f'{path} has tables for "{each.name}", but no such agent learns here. {_ADVICE}')
            mind, memory = here[each.name]
            if reason := _misfit(each.meaning, meaning_of(mind, run.program.cell.scenario), mind):
                raise InputError(f"{path} does not fit {each.name}: {reason} {_ADVICE}")
            _fill(mind, memory, each)
    except InputError as error:
        raise run.program.cell.layers.locate(ScenarioError(("experiment", "start_from"), str(error))) from error


_ADVICE = "To leave an agent out, save only the others, with --agent."


def _misfit(saved: Meaning, here: Meaning, mind: Mind) -> str | None:
    if len(saved.members) != len(here.members):
        return f"it was saved for {len(saved.members)} members, and there are {len(here.members)} here."
    for what, theirs, ours in (("observes", saved.sees, here.sees), ("chooses", saved.does, here.does)):
        if list(theirs) != list(ours):
            return f"there it {what} {', '.join(theirs) or 'nothing'}, and here {', '.join(ours) or 'nothing'}."
        for name in ours:
            if theirs[name] != ours[name]:
                return f'"{name}" has other values there.'
    counted = {"visits", "observation_visits"} - {*mind.assignment.learner.tables(mind.task)}  # kept where needed
    theirs_, ours_ = ({k: n for k, n in each.columns.items() if k not in counted} for each in (saved, here))
    if theirs_ != ours_:
        return f'the tables of "{saved.learner}" there are not those of "{here.learner}" here.'
    return None


def _fill(mind: Mind, memory: Memory, saved: Learned) -> None:
    for name in saved.tables.keys() & memory.arrays.keys():
        by_member(mind, memory.arrays[name])[...] = saved.tables[name]

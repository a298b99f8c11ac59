"""The file of what runs have learned: how it is written and read.

The file is NumPy's `.npz`, without pickles. `header` is JSON that says what every observation and action means.
`RUN/LEARNER/TABLE` is an array `[member, observation, column]`. `RUN/LEARNER/ARRAY` has the shape that the learner
gave it, and `RUN/LEARNER/ARRAY/INDEX/NAME` is one of the arrays of a Python object.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from attrs import Factory, asdict, field, frozen
from attrs.validators import ge, instance_of, lt
from numpy.typing import NDArray

from ..codegen.learner_layout import LearnerGroup
from ..codegen.program import program_of
from ..errors import InputError, suggest
from ..expressions.layout import MAX_BYTES
from ..files import atomically, user_path
from ..runtime.draws import mix, stream
from ..scenario.study import Cell
from .descent import first_run_of, first_runs
from .first_tables import initialise_tables
from .learned_tables import Learned, Meaning, meaning_of
from .saved_objects import arrays_of_objects
from .state import RunState

FORMATS = ("coordtui tables 1", "coordtui tables 2")
"""The second is for a file with arrays or shared tables, which a reader of the first would get wrong."""


@frozen
class Ancestor:
    """The run that began a line of descent, with fresh tables. A run that did not start from a file is its own."""

    run: int = field(validator=[instance_of(int), ge(0), lt(2**63)])
    seed: int = field(validator=instance_of(int))

    @property
    def key(self) -> int:
        """The random key that it had."""
        return int(mix(stream("seed", self.seed), self.run))


@frozen
class Header:
    title: str
    cell: str
    trials: int
    """How many trials were over when the tables were taken."""
    runs: list[int]
    minds: dict[str, Meaning]
    """By learner group. The name is the format's."""
    digests: dict[str, str]
    """By run. Some tables follow from others and some hold indices, so a file edited by hand would mislead."""
    ancestors: dict[str, Ancestor] = Factory(dict)
    """By run. A file may lack this and what follows."""
    groups: dict[str, dict[str, list[int]]] = Factory(dict)
    """By run, and by each learner of an agent that has groups: the members that it was trained for."""
    parent: str = ""
    """The fingerprint of the file that these runs started from, so that no two files of a chain have the same."""
    trials_by_run: dict[str, int] = Factory(dict)
    """For the runs whose number of trials is not `trials`, as when `until` has ended them."""
    partners: dict[str, dict[str, Ancestor]] = Factory(dict)
    """By run, and by each agent that came from another run: that agent's ancestor."""
    relatives: dict[str, list[int]] = Factory(dict)
    """For a run that has had partners from other runs: every ancestor that had a part in it."""

    def as_json(self) -> dict[str, Any]:
        """The last three are written only if they hold something, since a file's fingerprint decides later draws."""
        optional = ("trials_by_run", "partners", "relatives")
        stated = {key: value for key, value in asdict(self).items() if value or key not in optional}
        for meaning in stated["minds"].values():
            for key in [key for key in ("arrays", "shared", "objects") if not meaning[key]]:
                del meaning[key]
        only_tables = not any(meaning.arrays or meaning.shared for meaning in self.minds.values())
        return {"format": FORMATS[0] if only_tables else FORMATS[1]} | stated

    def trials_of(self, saved_run: int) -> int:
        return self.trials_by_run.get(str(saved_run), self.trials)

    def saved_run(self, number: int) -> int:
        """The saved run from which the run with this number starts: they are taken in turn."""
        return self.runs[number % len(self.runs)]

    def ancestor(self, saved_run: int, seed: int = 0, agent: str | None = None) -> Ancestor:
        """Returns a saved run's, or one agent's. If the file does not say, it is the run itself, with this seed."""
        own = self.ancestors.get(str(saved_run), Ancestor(saved_run, seed))
        return self.partners.get(str(saved_run), {}).get(agent or "", own)

    def relatives_of(self, saved_run: int) -> list[int]:
        return self.relatives.get(str(saved_run)) or [self.ancestor(saved_run).run]


def groups_with_tables(cell: Cell, agents: Collection[str] = ()) -> list[LearnerGroup]:
    """Returns the learner groups that keep tables or arrays for these agents, or for any."""
    learning = [group for group in program_of(cell).groups if group.keeps_something]
    known = {name for group in learning for name in group.agents}
    if not known:
        raise InputError("no agent of this scenario has tables.")
    for name in agents:
        if name not in known:
            raise InputError(f'no agent "{name}" has tables.{suggest(name, known)}')
    return [group for group in learning if not agents or any(name in agents for name in group.agents)]


def learned(run: RunState, agents: Collection[str] = ()) -> list[Learned]:
    """Returns a copy of a run's tables as they are now."""
    wanted = {group.name for group in groups_with_tables(run.cell, agents)}
    learners = [learner for learner in run.learners if learner.group.name in wanted]
    if run.trial < 0 and any(learner.initialises for learner in learners):
        initialise_tables(run)
    return [
        Learned(
            learner.group.name,
            meaning_of(learner.group, run.scenario),
            {name: table.copy() for name, table in learner.tables.items()},
            {
                name: arrays_of_objects(run, learner, name) if array.dtype == object else array.copy()
                for name, array in learner.arrays.items()
            },
        )
        for learner in learners
    ]


def save(runs: Iterable[RunState], path: str | Path, agents: Collection[str] = ()) -> None:
    """Saves runs of one cell, one at a time. It replaces only a file of tables, and only when all is written."""
    path = user_path(path)
    if path.exists() and not is_tables(path):
        raise InputError(f"{path} exists and is not a file of tables, so it is left as it is. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
    digests, groups, trials, descents = {}, {}, {}, {}
    with atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for run in runs:
            learners, key = learned(run, agents), str(run.number)
            digests[key] = _digest(learners)
            trials[key], descents[key] = run.trials_over, _descent(run)
            groups[key] = members_by_learner(run) if run.w.kept_started else {}
            for learner in learners:
                for name, table in (learner.tables | learner.numbers).items():
                    _write(archive, f"{key}/{learner.name}/{name}", table)
        if not digests:
            raise InputError("there is no run to save.")
        meanings = {learner.name: learner.meaning for learner in learners}
        described = run.scenario.title, run.cell.label, run.trials_over, [*map(int, digests)]
        header = Header(
            *described,
            meanings,
            digests,
            {key: its.ancestor for key, its in descents.items()},
            groups,
            descents[key].parent,
            {key: count for key, count in trials.items() if count != run.trials_over},
            {key: its.partners for key, its in descents.items() if its.partners},
            {key: its.relatives for key, its in descents.items() if len(its.relatives) > 1},
        )
        _write(archive, "header", np.bytes_(json.dumps(header.as_json()).encode()))


@frozen
class _Descent:
    """What a header says of where one run comes from."""

    ancestor: Ancestor
    partners: dict[str, Ancestor]
    relatives: list[int]
    parent: str


def _descent(run: RunState) -> _Descent:
    """Follows a run back through its phases, and then through the file that the first of them started from."""
    cell, seed = run.cell, run.experiment.seed
    own, related = cell.first_run(run.number), first_runs(cell, run.number)
    began_in = {agent: first_run_of(cell, run.number, agent) for agent in run.scenario.agents}
    if start_from := cell.line[0].scenario.experiment.start_from:
        with opened(start_from) as file:
            header, parent = file.header, file.fingerprint
        ancestor = header.ancestor(header.saved_run(own), seed)
        agents = {agent: header.ancestor(header.saved_run(k), seed, agent) for agent, k in began_in.items()}
        related = {relative for k in related for relative in header.relatives_of(header.saved_run(k))}
    else:
        ancestor, parent = Ancestor(own, seed), ""
        agents = {agent: Ancestor(k, seed) for agent, k in began_in.items()}
    return _Descent(ancestor, {agent: its for agent, its in agents.items() if its != ancestor}, sorted(related), parent)


def members_by_learner(run: RunState) -> dict[str, list[int]]:
    """Returns the members that each learner decides for, for agents that have groups."""
    grouped = [learner for learner in run.learners if learner.assignment.where]
    return {learner.group.name: np.flatnonzero(run.decides_for(learner)).tolist() for learner in grouped}


def _digest(learners: list[Learned]) -> str:
    digest = sha256()
    for table in (table for learner in learners for table in learner.tables.values()):
        digest.update(table.tobytes())
    for name, array in (each for learner in learners for each in learner.numbers.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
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
        text = self._array("header").item()
        self.fingerprint = sha256(text).hexdigest()[:32]
        """A hash of all that the file holds, since the header has a digest of every table."""
        stated = json.loads(text)
        if stated["format"] not in FORMATS:
            raise ValueError(f"its format is {stated['format']!r}, and this version reads up to {FORMATS[-1]!r}")
        learners = {name: Meaning(**meaning) for name, meaning in stated["minds"].items()}
        runs = [int(number) for number in stated["runs"]]
        if not (runs and learners):
            raise ValueError("it is empty")
        ancestors = {run: Ancestor(**ancestor) for run, ancestor in stated.get("ancestors", {}).items()}
        groups = {
            run: {learner: [int(member) for member in members] for learner, members in its.items()}
            for run, its in stated.get("groups", {}).items()
        }
        described = stated["title"], stated["cell"], int(stated["trials"])
        trials = {run: int(count) for run, count in stated.get("trials_by_run", {}).items()}
        partners = {
            run: {agent: Ancestor(**ancestor) for agent, ancestor in its.items()}
            for run, its in stated.get("partners", {}).items()
        }
        relatives = {run: [Ancestor(k, 0).run for k in its] for run, its in stated.get("relatives", {}).items()}
        digests, parent = stated["digests"], stated.get("parent", "")
        self.header = Header(
            *described, runs, learners, digests, ancestors, groups, parent, trials, partners, relatives
        )

    def learned(self, run: int) -> list[Learned]:
        if run not in self.header.runs:
            saved = ", ".join(map(str, self.header.runs[:8])) + (", …" if len(self.header.runs) > 8 else "")
            raise InputError(f"run {run} is not in {self._archive.filename}, which holds: {saved}.")
        learners = [self._learned(run, name, meaning) for name, meaning in self.header.minds.items()]
        if _digest(learners) != self.header.digests[str(run)]:
            raise ValueError(f"the tables of run {run} have changed since they were saved")
        return learners

    def _learned(self, run: int, learner: str, meaning: Meaning) -> Learned:
        folder = f"{run}/{learner}"
        tables = {name: self._array(f"{folder}/{name}") for name in meaning.columns}
        arrays = {
            name: self._objects(f"{folder}/{name}/", shape)
            if name in meaning.objects
            else self._array(f"{folder}/{name}")
            for name, shape in meaning.arrays.items()
        }
        return Learned(learner, meaning, tables, arrays)

    def _objects(self, folder: str, shape: list[int]) -> NDArray[Any]:
        """Returns an array with a dict in the place of each object."""
        if prod(shape) > MAX_BYTES // 1000:
            raise ValueError(f"{folder} has more objects than any learner")
        objects: list[dict[str, NDArray[Any]]] = [{} for _ in range(prod(shape))]
        for entry in (name.removesuffix(".npy") for name in self._archive.namelist() if name.startswith(folder)):
            index, _, name = entry.removeprefix(folder).partition("/")
            objects[int(index)][name] = self._array(entry)
        return np.array(objects, object).reshape(shape)

    def _array(self, name: str) -> NDArray[Any]:
        if self._archive.getinfo(f"{name}.npy").file_size > MAX_BYTES:
            raise ValueError(f"{name} is larger than any table")
        return np.lib.format.read_array(io.BytesIO(self._archive.read(f"{name}.npy")), allow_pickle=False)


@contextmanager
def opened(path: str | Path) -> Iterator[TablesFile]:
    path = user_path(path)
    if not os.path.isfile(path):
        raise InputError(f"{path}: there is no such file.")
    damage = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, OSError)
    try:
        with zipfile.ZipFile(path) as archive:
            yield TablesFile(archive)
    except (*damage, LookupError, ValueError, TypeError, AttributeError) as error:
        reason = str(error).strip('"').rstrip(".")
        raise InputError(f"{path} is not a file that `coordtui tables` saved, or is damaged ({reason}).") from error


def ancestors_in(path: str | Path) -> list[int] | list[list[int]]:
    """Returns the ancestor of each run of a file, in turn, or equally many for each if they had partners from others.

    It is empty if the file cannot be read, which starting a run will report.
    """
    try:
        with opened(path) as file:
            relatives = [file.header.relatives_of(run) for run in file.header.runs]
    except InputError:
        return []
    if (most := max(map(len, relatives))) == 1:
        return [its[0] for its in relatives]
    return [its + its[-1:] * (most - len(its)) for its in relatives]

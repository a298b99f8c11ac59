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
from attrs import Factory, asdict, field, frozen
from attrs.validators import ge, instance_of, lt
from numpy.typing import NDArray

from ..errors import InputError, ScenarioError, suggest
from ..expressions.layout import MAX_BYTES, Memory
from ..codegen.learner_layout import LearnerGroup
from ..codegen.program import Program
from ..runtime.draws import mix, stream
from .learned_tables import Learned, Meaning, by_member, meaning_of

if TYPE_CHECKING:
    from .run import Run

FORMAT = "coordtui tables 1"


@frozen
class Ancestor:
    """The run that began a line of descent, with fresh tables. A run that did not start from a file is its own."""

    run: int = field(validator=[instance_of(int), ge(0), lt(2**63)])
    seed: int = field(validator=instance_of(int))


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
    ancestors: dict[str, Ancestor] = Factory(dict)
    """By run. A file may lack this and what follows."""
    groups: dict[str, dict[str, list[int]]] = Factory(dict)
    """By run, and by each mind of an agent that has groups: the members that it was trained for."""
    parent: str = ""
    """The fingerprint of the file that these runs started from, so that no two files of a chain have the same."""

    def saved_run(self, number: int) -> int:
        """The saved run from which the run with this number starts: they are taken in turn."""
        return self.runs[number % len(self.runs)]

    def ancestor(self, saved_run: int, seed: int = 0) -> Ancestor:
        """If the file does not say, the saved run is taken to be its own ancestor, with this seed."""
        return self.ancestors.get(str(saved_run), Ancestor(saved_run, seed))


def minds_of(program: Program, agents: Collection[str] = ()) -> list[LearnerGroup]:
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
    path = Path(os.path.expanduser(path))
    if path.exists() and not is_tables(path):
        raise InputError(f"{path} exists and is not a file of tables, so it is left as it is. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
    draft, digests = path.with_name(f".{path.name}.{os.getpid()}.part"), {}
    ancestors, groups, parent = {}, {}, ""
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            for run in runs:
                minds = learned(run, agents)
                digests[str(run.number)] = _digest(minds)
                ancestors[str(run.number)], parent = _descent(run)
                groups[str(run.number)] = _groups(run) if run.w.trial >= 0 or run.w.inherited else {}
                for mind in minds:
                    for name, table in mind.tables.items():
                        _write(archive, f"{run.number}/{mind.name}/{name}", table)
            if not digests:
                raise InputError("there is no run to save.")
            cell, meanings = run.program.cell, {mind.name: mind.meaning for mind in minds}
            trials, numbers = run.w.trial + run.w.over, [*map(int, digests)]
            header = Header(
                cell.scenario.title, cell.label, trials, numbers, meanings, digests, ancestors, groups, parent
            )
            _write(archive, "header", np.bytes_(json.dumps({"format": FORMAT, **asdict(header)}).encode()))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _descent(run: "Run") -> tuple[Ancestor, str]:
    """A run's ancestor, and the fingerprint of the file that it started from."""
    if not run.experiment.start_from:
        return Ancestor(run.number, run.experiment.seed), ""
    with opened(run.experiment.start_from) as file:
        return file.header.ancestor(file.header.saved_run(run.number), run.experiment.seed), file.fingerprint


def _groups(run: "Run") -> dict[str, list[int]]:
    """The members that each mind decides for, for agents that have groups. They are drawn as the first trial starts."""
    found = {}
    for mind in (mind for mind in run.program.minds if mind.assignment.where):
        agent = mind.agents[0]
        groups = [each.group for each in agent.learners if each.group]
        joined = {name: run.field(run.program.world.after[agent.variables[name]]) == 1 for name in groups}
        own = joined[mind.assignment.group] if mind.assignment.group else ~np.any([*joined.values()], axis=0)
        found[mind.name] = np.flatnonzero(own).tolist()
    return found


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
        text = self._array("header").item()
        self.fingerprint = sha256(text).hexdigest()[:32]
        """A hash of all that the file holds, since the header has a digest of every table."""
        stated = json.loads(text)
        if stated["format"] != FORMAT:
            raise ValueError(f"its format is {stated['format']!r}, and this version reads {FORMAT!r}")
        minds = {name: Meaning(**meaning) for name, meaning in stated["minds"].items()}
        runs = [int(number) for number in stated["runs"]]
        if not (runs and minds):
            raise ValueError("it is empty")
        ancestors = {run: Ancestor(**ancestor) for run, ancestor in stated.get("ancestors", {}).items()}
        groups = {
            run: {mind: [int(member) for member in members] for mind, members in its.items()}
            for run, its in stated.get("groups", {}).items()
        }
        described = stated["title"], stated["cell"], int(stated["trials"])
        self.header = Header(*described, runs, minds, stated["digests"], ancestors, groups, stated.get("parent", ""))

    def learned(self, run: int) -> list[Learned]:
        if run not in self.header.runs:
            saved = ", ".join(map(str, self.header.runs[:8])) + (", …" if len(self.header.runs) > 8 else "")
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
    path = os.path.expanduser(path)
    if not os.path.isfile(path):
        raise InputError(f"{path}: there is no such file.")
    damage = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, OSError)
    try:
        with zipfile.ZipFile(path) as archive:
            yield TablesFile(archive)
    except (*damage, LookupError, ValueError, TypeError, AttributeError) as error:
        reason = str(error).strip('"').rstrip(".")
        raise InputError(f"{path} is not a file that `coordtui tables` saved, or is damaged ({reason}).") from error


def ancestors_in(path: str | Path) -> list[int]:
    """The ancestor of each run of a file, in turn. Empty if it cannot be read, which starting a run will report."""
    try:
        with opened(path) as file:
            return [file.header.ancestor(run).run for run in file.header.runs]
    except InputError:
        return []


def start_from(run: "Run", path: str | Path) -> None:
    """Fills a new run's tables. Run k takes the file's k-th run, round and round; an agent not in it starts afresh.

    The file becomes part of the run's key. So the run meets none of the trials that trained its tables, and it is
    still paired with run k of every cell that starts from the same file.
    """
    try:
        with opened(path) as file:
            number = file.header.saved_run(run.number)
            saved = file.learned(number)
        run.w.run_key = stream("start_from", int(run.w.run_key), file.fingerprint)
        here = {mind.name: (mind, memory) for mind, memory in zip(run.program.minds, run.tables, strict=True)}
        for each in saved:
            if each.name not in here:
                raise InputError(f'{path} has tables for "{each.name}", but no such agent learns here. {_ADVICE}')
            mind, memory = here[each.name]
            if reason := _misfit(each.meaning, meaning_of(mind, run.program.cell.scenario), mind):
                raise InputError(f"{path} does not fit {each.name}: {reason} {_ADVICE}")
            _fill(mind, memory, each)
        if any(variable.keep for variable in run.program.cell.scenario.variables):
            _draw_kept_states(run, file.header.ancestor(number, run.experiment.seed))
            _check_groups(_groups(run), file.header.groups.get(str(number)), saved, path)
    except InputError as error:
        raise run.program.cell.layers.locate(ScenarioError(("experiment", "start_from"), str(error))) from error


_ADVICE = "To leave an agent out, save only the others, with --agent."


def _draw_kept_states(run: "Run", ancestor: Ancestor) -> None:
    """Starts a new run's groups and `keep` states with its ancestor's draws, which its tables were trained with."""
    untouched = run.world.bytes.copy()
    run.w.run_key = mix(stream("seed", ancestor.seed), ancestor.run)
    run.advance(1)
    kept = kept_states(run)
    run.world.bytes[:] = untouched
    inherit(run, kept)


def kept_states(run: "Run") -> dict[str, NDArray[Any]]:
    """A copy of the fields that are started once a run: its groups and its `keep` states."""
    fields = (field for variable, field in run.program.world.after.items() if variable.keep)
    return {name: run.field(name).copy() for name in fields}


def inherit(run: "Run", kept: dict[str, NDArray[Any]]) -> None:
    """Gives a new run these `kept_states`, in place of those that it would draw."""
    for name, values in kept.items():
        run.field(name)[...] = values
    run.w.inherited = True


def _check_groups(
    groups: dict[str, list[int]], recorded: dict[str, list[int]] | None, saved: list[Learned], path: str | Path
) -> None:
    """Each group has tables for every member, so one that changed groups would silently start untrained."""
    for each in (each for each in saved if each.name in groups):
        trained = each.trained_members() if recorded is None else recorded.get(each.name)
        if trained and (strangers := sorted(set(groups[each.name]) - set(trained))):
            member = each.meaning.members[strangers[0]]
            raise InputError(
                f'{path} does not fit {each.name}: {member} uses the tables of "{each.name}" here, but was trained in '
                "another group. Choose the groups as they were chosen there, and try the seed that was used there."
            )


def _misfit(saved: Meaning, here: Meaning, mind: LearnerGroup) -> str | None:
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


def _fill(mind: LearnerGroup, memory: Memory, saved: Learned) -> None:
    for name in saved.tables.keys() & memory.arrays.keys():
        by_member(mind, memory.arrays[name])[...] = saved.tables[name]

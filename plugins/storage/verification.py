"""Computes stored runs again, to see that the code and data at hand still give their numbers."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing

import numpy as np
from attrs import frozen

from coordtui.engine import Cell, Runs
from coordtui.engine.codegen import program_of
from coordtui.engine.running import Executor, schedule

from .fingerprints import Fingerprints
from .identity import code_hashes, code_stamp, files_hash, plugin_versions, product_version
from .inputs import files_of, plugins_of, text_settings
from .manifest import ManifestEntry


class NotReproduced(Exception):
    """Says which stored run comes out differently, or which file has changed."""


@frozen(eq=False)
class StoredCell:
    """A cell's stored runs, beside the cell as it would be run now."""

    entry: ManifestEntry
    parts: list[Runs]
    cell: Cell


class Verifier:
    """Checks the runs of one folder. `versions` are those that its manifest records."""

    def __init__(self, versions: Mapping[str, str], executor: Executor, hashes: Fingerprints) -> None:
        self._versions, self._executor, self._hashes = versions, executor, hashes

    def verify(self, cells: Iterable[StoredCell], notify: Callable[[str], None]) -> None:
        """Raises `NotReproduced` unless one run of each program comes out as stored, and every run of edited code.

        An edit may show in only a few runs. If it shows in none, the folder holds just what the new code would give.
        """
        cells = [stored for stored in cells if stored.parts]
        self._verify_sample(cells)
        if edited := [stored for stored in cells if self._is_edited(stored)]:
            wanted = [(stored, part.span) for stored in edited for part in stored.parts]
            count = sum(len(runs) for _, runs in wanted)
            notify(f"A plugin or its data has been edited, so {count:,} stored runs are computed again and compared.")
            self._compare(wanted)

    def unchanged(self, cells: list[StoredCell]) -> list[Cell]:
        """Returns the cells whose plugins have not been edited. Raises `NotReproduced` if a sample of runs differs."""
        self._verify_sample(cells)
        return [stored.cell for stored in cells if not self._is_edited(stored)]

    def _verify_sample(self, cells: list[StoredCell]) -> None:
        """Raises `NotReproduced` unless the files are as they were, and one run of each program comes out as stored."""
        for stored in cells:
            if not has_same_files(stored.entry, stored.cell, self._hashes):
                names = " or ".join(dict.fromkeys(str(path) for path in files_of(stored.cell)))
                raise NotReproduced(f"a file that the scenario reads has changed or is missing ({names})")
        groups: dict[tuple[object, ...], list[StoredCell]] = {}
        for stored in (stored for stored in cells if stored.parts):
            groups.setdefault(self._program_key(stored.cell), []).append(stored)
        self._compare([_most_telling_run(group) for group in groups.values()])

    def _program_key(self, cell: Cell) -> tuple[object, ...]:
        """Returns a key that is equal for cells with the same source, sizes and plugins, and the same files to open."""
        program, plugins = program_of(cell), plugins_of(cell)
        # A learner's numbers are like parameters: they change no code.
        settings = self._hashes.data([plugin for name, plugin in plugins if not name.startswith("the learner")])
        classes = tuple(type(plugin) for _, plugin in plugins)
        earlier = cell.parent and (self._program_key(cell.parent), cell.partners)
        return program.source, program.bytes(cell.scenario), classes, settings, tuple(text_settings(cell)), earlier

    def _is_edited(self, stored: StoredCell) -> bool:
        """Returns whether a plugin or its data is known to have been edited since the runs were last verified."""
        then, now = stored.entry.code_stamp, code_stamp(stored.cell, self._hashes)
        if then.partition(":")[0] == now.partition(":")[0]:
            return then != now
        # Another version hashed the code. A plugin's own file can still tell, since its version is a hash of its text.
        from_files = {name: version for name, version in plugin_versions([stored.cell]).items() if ".py " in version}
        return any(self._versions.get(name, version) != version for name, version in from_files.items())

    def _compare(self, wanted: list[tuple[StoredCell, range]]) -> None:
        by_cell = {stored.cell: stored for stored, _ in wanted}
        with closing(schedule(self._executor, [(stored.cell, runs) for stored, runs in wanted])) as computed:
            for cell, new in computed:
                for run in new.span:
                    old = next(old for old in by_cell[cell].parts if run in old.span)
                    if new.digest_of(run) != old.digest_of(run) or not new.final.keys() <= old.final.keys():
                        which = f"run {run} of {cell.label}" if cell.label else f"run {run}"
                        raise NotReproduced(f"{which} now gives other numbers. {self._cause(by_cell[cell])}")

    def _cause(self, stored: StoredCell) -> str:
        """Returns a sentence that says what has changed, as far as that is known."""
        if self._is_edited(stored):
            code = code_hashes(stored.cell, self._hashes)
            changed = [name for name in code if stored.entry.identity.get(name) != code[name]]
            if changed and "files" in stored.entry.identity:  # without that key, the hashes are of another kind
                return f"It may be because the code of {' or '.join(changed)} has changed"
            return "A plugin has changed, or a file that it opens"
        if stored.entry.result().ancestors == []:
            return "It starts from saved tables, and was stored by a version that gave such runs other random numbers"
        cause = "Something that it depends on has changed: a file that a plugin opens, a library, or coordtui itself"
        if (version := self._versions.get("coordtui")) != product_version():
            cause += f", which is {version} there and {product_version()} here"
        return cause


def has_same_files(entry: ManifestEntry, cell: Cell, hashes: Fingerprints) -> bool:
    """Returns whether the cell's files are those of the stored cell, or just exist if the entry has no hash of them."""
    if "files" in entry.identity:
        return entry.identity["files"] == files_hash(cell, hashes)
    return all(path.exists() for path in files_of(cell))


def _most_telling_run(cells: list[StoredCell]) -> tuple[StoredCell, range]:
    """Returns the run in which a change is likeliest to show.

    A zero or a NaN can hide a changed factor, so it is the run with the fewest of them. Among those it is the longest,
    which meets the most cases, and then the last. In cross-play it is one of the first stored, since a later pair needs
    every run before it to be trained.
    """
    candidates = []
    for stored in cells:
        count = 2 if "others" in stored.entry.result().partners else None
        for part in stored.parts[:1] if count else stored.parts:
            finals = np.array(list(part.final.values()))
            telling = (np.isfinite(finals) & (finals != 0)).sum(axis=0)
            best = max(list(zip(telling.tolist(), part.agent_steps.tolist(), part.span, strict=True))[:count])
            candidates.append((best, stored))
    (_, _, run), stored = max(reversed(candidates), key=lambda candidate: candidate[0])
    return stored, range(run, run + 1)

"""Admits a study to a folder that holds results: it must be stated alike, and give the same numbers."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from coordtui.engine import Cell, InputError, Study, shell_quote
from coordtui.engine.running import Executor
from coordtui.engine.scenario import setting_path

from .compatibility import DifferentExperiment, extended
from .fingerprints import Fingerprints
from .identity import code_stamp, plugin_files
from .inputs import files_by_key, files_of, key_within_phase, with_texts
from .layout import folder_argument
from .manifest import Manifest, ManifestEntry
from .resume import cell_of, load_study, not_reproduced, stored_cells_of
from .shards import intact_runs, shards_by_cell
from .verification import NotReproduced, StoredCell, Verifier, has_same_files


def verified_extension(
    folder: Path,
    held: Manifest,
    asked: Manifest,
    study: Study,
    executor: Executor,
    hashes: Fingerprints,
    notify: Callable[[str], None],
) -> Manifest:
    """Returns the folder's manifest with the study's cells. Raises `InputError` unless they are one experiment."""
    # A cell with no runs binds nobody: its scenario may have failed, and been mended since.
    begun = [(entry, shards) for entry, shards in shards_by_cell(folder, held) if shards]
    if not begun:
        return asked
    places, verifier = {entry.place for entry, _ in begun}, Verifier(held.versions, executor, hashes)
    try:
        both = extended(evolve(held, cells=[e for e in held.cells if e.place in places]), asked, study, hashes)
    except DifferentExperiment as how:
        rename = f', or give the phase "{how.later_phase}" a new name' if how.later_phase else ""
        advice = f"It is left as it was: choose another folder{rename}{_other_way_to_extend(folder, verifier)}."
        raise InputError(f"{folder} holds a different experiment: {how}. {advice}") from None
    cells = {entry.place: cell for entry, cell in zip(asked.cells, study.cells, strict=True)}
    by_condition = {(phase.condition, phase.phase): phase for cell in study.cells for phase in cell.line}
    stored = []
    for entry, shards in begun:
        sibling = by_condition.get((entry.condition, entry.result().phase))
        if cell := cells.get(entry.place) or _cell_left_out(entry, sibling, folder, study, hashes):
            stored.append(StoredCell(entry, intact_runs(shards), cell))
    if not stored:
        notify(f"No run in {folder} can be computed here, so they are taken on trust: their plugins or files are gone.")
    try:
        verifier.verify(stored, notify)
    except NotReproduced as reason:
        raise not_reproduced(folder, reason, "give --out a new folder") from None
    stamps = {each.entry.place: code_stamp(each.cell, hashes) for each in stored}
    return evolve(both, cells=[evolve(e, code_stamp=stamps.get(e.place, e.code_stamp)) for e in both.cells])


def _cell_left_out(
    entry: ManifestEntry, sibling: Cell | None, folder: Path, study: Study, hashes: Fingerprints
) -> Cell | None:
    """Returns a stored cell that the study does not ask for, or None if a plugin or file that only it needs is gone.

    It reads the files of `sibling`, of its condition and phase, unless they are swept. They may have been renamed.
    """
    if sibling:
        swept = [setting_path(key, set(sibling.scenario.parameters)) for key in sibling.swept]
        files = {
            key: str(path.absolute())
            for key, path in files_by_key(sibling).items()
            if not any(key_within_phase(key)[: len(each)] == each for each in swept)
        }
        entry = evolve(entry, scenario=with_texts(entry.scenario, files))
    try:
        cell = cell_of(entry, folder, hashes, [layer.source.folder for layer in reversed(study.files.layers)])
    except InputError:
        return None
    if has_same_files(entry, cell, hashes):
        return cell
    its = {path.resolve() for path in files_of(cell)}
    shares_a_file = any(path.resolve() in its for other in study.cells for path in files_of(other))
    return cell if shares_a_file and all(path.exists() for path in its) else None


def _other_way_to_extend(folder: Path, verifier: Verifier) -> str:
    """Returns a clause with the command that adds runs to the folder's own experiment, if that would be accepted."""
    with suppress(InputError, NotReproduced):
        study = load_study(folder)
        if len(verifier.unchanged(stored_cells_of(study))) == len(study.cells):
            plugins = sorted({path for cell in study.cells for path in plugin_files(cell)})
            options = "".join(f" --plugin {shell_quote(path)}" for path in plugins)
            return f", or add to it with `coordtui run {folder_argument(folder)} --runs N{options}`"
    return ""

"""Decides whether a study states the experiment that a folder holds, perhaps with more runs or more cells."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from attrs import evolve

from coordtui.engine import Cell, CellResult, InputError, Study
from coordtui.engine.results import SharedTables, cell_from_document, columns_of
from coordtui.engine.scenario import (
    Document,
    Layer,
    Layers,
    Source,
    nest,
    overlay_layers,
    overlay_names,
    resolve_study,
    setting_path,
)

from .fingerprints import Fingerprints
from .identity import code_stamp, family, identity, resolved_hash, stated_layers, versions, without_sweep
from .inputs import files_by_key, with_texts
from .manifest import Manifest, ManifestEntry, name_of
from .resume import StoredStudy

_MOST_REASONS = 3


class DifferentExperiment(Exception):
    """Says how a study and a folder are stated differently. `later_phase` names the phase, if the first is alike."""

    def __init__(self, how: str, later_phase: str | None = None) -> None:
        super().__init__(how)
        self.later_phase = later_phase


def manifest_of(study: Study, hashes: Fingerprints) -> Manifest:
    """Returns the manifest of a new folder for the study, with an entry for each cell in order."""
    entries, shared = [], SharedTables()
    for cell in study.cells:
        result = CellResult.of(cell, shared=shared)
        its, stamp = identity(cell, hashes, result.document), code_stamp(cell, hashes)
        name = name_of(result, its)
        entries.append(
            ManifestEntry(name, its, stamp, result.document, cell.condition, result.settings, result.windows)
        )
    columns = columns_of(entry.settings for entry in entries)
    if not isinstance(study, StoredStudy):
        return Manifest(study.title, versions(study), family(study, hashes), columns, entries)
    pairs = zip(study.manifest.cells, entries, strict=True)
    entries = [evolve(new, scenario=_with_ancestors(old.scenario, new.scenario)) for old, new in pairs]
    return evolve(study.manifest, versions=versions(study), cells=entries)


def _with_ancestors(stored: Document, fresh: Document) -> Document:
    """Returns the stored document, which has claims that a fresh one lacks, with the fresh one's ancestors."""
    if "replication" not in fresh:
        return stored
    return stored | {"replication": (stored.get("replication") or {}) | fresh["replication"]}


def extended(held: Manifest, asked: Manifest, study: Study, hashes: Fingerprints) -> Manifest:
    """Returns a manifest with the cells of both. Raises `DifferentExperiment` unless they are stated alike.

    A stored cell keeps its name and its spelling, and takes on the study's title, claims and number of runs.
    """
    if mismatch := _first_mismatch(held, asked, study, hashes):
        stored_entry, entry, cell = mismatch
        if held.title != asked.title and stored_entry.place != entry.place:
            raise DifferentExperiment(f'it is "{held.title}", and this is "{asked.title}"')
        raise DifferentExperiment(_contrast(stored_entry, entry, cell), _later_phase(entry))
    _check_columns(held, asked)
    new = {entry.place: entry for entry in asked.cells}
    cells = [evolve(old, scenario=new[old.place].scenario) if old.place in new else old for old in held.cells]
    stored = {old.place for old in held.cells}
    cells += [entry for place, entry in new.items() if place not in stored]
    # A phase that is stored but not asked for may have been edited, so the study's family cannot stand for it.
    shared = held.family if held.has_phases else asked.family
    return Manifest(asked.title, held.versions | asked.versions, shared, held.columns, cells)


def _first_mismatch(
    held: Manifest, asked: Manifest, study: Study, hashes: Fingerprints
) -> tuple[ManifestEntry, ManifestEntry, Cell] | None:
    """Returns a stored entry, and the entry and cell of the study that do not go with it, if there are any.

    Each cell is compared with itself as stored, or else with a stored cell of its condition, or else with any. So is
    each phase that leads up to a cell, whether or not it has runs of its own, and the earliest that differs is named.
    """
    known = [phase for entry in held.cells for phase in entry.line]
    by_place = {entry.place: entry for entry in known}
    by_condition = {(entry.condition, _later_phase(entry)): entry for entry in known}
    by_phase = {_later_phase(entry): entry for entry in reversed(known)}
    lines = (zip(entry.line, cell.line, strict=True) for entry, cell in zip(asked.cells, study.cells, strict=True))
    pairs = {cell: entry for line in lines for entry, cell in line}
    confirmed = set()
    for cell, entry in pairs.items():
        if stored := by_place.get(entry.place):
            if not (_same_document(stored, entry, cell, hashes) or _same_meaning(stored, cell, hashes)):
                return stored, entry, cell
            confirmed.add((entry.condition, _later_phase(entry)))
    for cell, entry in pairs.items():
        key = entry.condition, _later_phase(entry)
        if key not in confirmed and (stored := by_condition.get(key)):
            if not (_same_document(stored, entry, cell, hashes) or _would_state(study, cell, stored, hashes)):
                return stored, entry, cell
            confirmed.add(key)
    confirmed_phases = {phase for _, phase in confirmed}
    for cell, entry in pairs.items():
        if (phase := _later_phase(entry)) not in confirmed_phases and (stored := by_phase.get(phase)):
            same_family = held.family == asked.family and set(stored.settings) == set(entry.settings)
            if not (same_family or _would_state(study, cell, stored, hashes)):
                return stored, entry, cell
            confirmed_phases.add(phase)
    return None


def _later_phase(entry: ManifestEntry) -> str | None:
    """Returns the name of a cell's phase, or None if it follows no other."""
    return entry.result().phase if len(entry.line) > 1 else None


def _check_columns(held: Manifest, asked: Manifest) -> None:
    """Raises `DifferentExperiment` unless new shards fit the stored columns. All must be readable as one table."""
    if new := [key for entry in asked.cells for key in entry.settings if key not in held.columns]:
        raise DifferentExperiment(f"{new[0]} is swept here, and not there")
    for entry in asked.cells:
        for key, value in entry.settings.items():
            if held.columns[key].number and not held.columns[key].fits(value):
                raise DifferentExperiment(f"{key} is swept over numbers there, and here is {json.dumps(value)}")


def _comparable(document: Document, cell: Cell, swept: Collection[str]) -> Document:
    """Returns a document without the `swept` keys, the names of the cell's files, and what changes no number.

    Of the phase before it, only the name is left.
    """
    renamed = with_texts(document, dict.fromkeys(files_by_key(cell), "a file"))
    found = without_sweep(renamed, swept, cell.scenario.parameters)
    if earlier := found.get("phase", {}).get("after"):
        return found | {"phase": found["phase"] | {"after": earlier["phase"]["name"]}}
    return found


def _same_document(stored: ManifestEntry, entry: ManifestEntry, cell: Cell, hashes: Fingerprints) -> bool:
    """Returns whether two cells are stated in the same words, but for swept values that differ."""
    if set(stored.settings) != set(entry.settings):
        return False
    # A swept table is merged with what the file states, so leaving it out would hide that too. Likewise, a
    # later phase may set a swept key itself.
    swept = [key for key, value in cell.swept.items() if not isinstance(value, dict) and not cell.parent]
    there, here = (hashes.data(_comparable(each.scenario, cell, swept)) for each in (stored, entry))
    return there == here


def _same_meaning(stored: ManifestEntry, cell: Cell, hashes: Fingerprints) -> bool:
    """Returns whether the stored document, read by this version and with the cell's files, is the cell's scenario."""
    files = {key: str(path.absolute()) for key, path in files_by_key(cell).items()}
    source = Source("the results", folder=cell.layers.setter(("environment",)).source.folder)
    with suppress(InputError):
        rebuilt = cell_from_document(with_texts(stored.scenario, files), source)
        return resolved_hash(rebuilt, hashes) == resolved_hash(cell, hashes)
    return False


def _would_state(study: Study, cell: Cell, stored: ManifestEntry, hashes: Fingerprints) -> bool:
    """Returns whether the study would give the stored cell, if asked for its condition, swept values and phase."""
    if set(stored.settings) != set(cell.settings) or isinstance(study, StoredStudy):
        return False
    parameters, files = set(cell.scenario.parameters), study.files.layers

    def setting(key: str, value: Any) -> Layer:
        return Layer(nest(setting_path(key, parameters), value), Source("the sweep"))

    def at_stored_value(layer: Layer) -> Layer:
        keys = [key for key, value in cell.swept.items() if layer.document == setting(key, value).document]
        return setting(keys[0], stored.settings[keys[0]]) if keys else layer

    with suppress(InputError):
        if stored.condition and stored.condition not in overlay_names(study.files, "conditions"):
            return False
        condition = overlay_layers(study.files, "conditions", stored.condition) if stored.condition else []
        later = stated_layers(study, cell)[len(files) :]
        # What has no text is the sweep and `--set`. The rest is the cell's own condition.
        settings = [at_stored_value(layer) for layer in later if layer.source.text is None]
        one_cell = Layer({"conditions": False, "sweep": False}, Source("the results"))
        line = resolve_study("", Layers((*files, *condition, *settings, one_cell))).cells
        return any(_same_meaning(stored, each, hashes) for each in line if each.phase == stored.result().phase)
    return False


def _contrast(there: ManifestEntry, here: ManifestEntry, cell: Cell) -> str:
    """Returns a phrase that says how a stored cell and one of the study's differ."""
    its, ours = there.result(), here.result()
    if bool(its.phase) != bool(ours.phase):
        return "it has phases, and this has none" if its.phase else "it has no phases, and this has"
    if set(its.swept) != set(ours.swept):
        return f"it sweeps {', '.join(its.swept) or 'nothing'}, and this {', '.join(ours.swept) or 'nothing'}"

    def differences(without: Collection[str]) -> list[str]:
        return list(_differences(_comparable(there.scenario, cell, without), _comparable(here.scenario, cell, without)))

    reasons = differences(() if there.place == here.place else ours.swept)
    if cell.parent and not reasons:  # the phase sets a swept key itself
        reasons = differences(())
    more = [f"and {len(reasons) - _MOST_REASONS:,} more"] if len(reasons) > _MOST_REASONS else []
    text = "; ".join(reasons[:_MOST_REASONS] + more) or "what its conditions share is stated differently"
    return f"in {ours.label}, {text}" if ours.label else text


def _differences(there: Any, here: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(there, dict | None) and isinstance(here, dict | None):
        there, here = there or {}, here or {}
        for key in sorted({*there, *here}):
            yield from _differences(there.get(key), here.get(key), (*path, key))
    elif there != here:
        yield f"{'.'.join(path)} is {_brief(there)} there and {_brief(here)} here"


def _brief(value: Any) -> str:
    text = "unset" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:59]}…"

"""Decides whether a study states the experiment that a folder holds, perhaps with more runs or more cells."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from attrs import evolve

from coordtui.engine import Cell, CellResult, InputError, Study
from coordtui.engine.results import cell_from_document, columns_of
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
    """Says how a study and a folder are stated differently."""


def manifest_of(study: Study, hashes: Fingerprints) -> Manifest:
    """Returns the manifest of a new folder for the study, with an entry for each cell in order."""
    entries = []
    for cell in study.cells:
        result, its, stamp = CellResult.of(cell), identity(cell, hashes), code_stamp(cell, hashes)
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
        raise DifferentExperiment(_contrast(stored_entry, entry, cell))
    _check_columns(held, asked)
    new = {entry.place: entry for entry in asked.cells}
    cells = [evolve(old, scenario=new[old.place].scenario) if old.place in new else old for old in held.cells]
    stored = {old.place for old in held.cells}
    cells += [entry for place, entry in new.items() if place not in stored]
    return evolve(asked, versions=held.versions | asked.versions, columns=held.columns, cells=cells)


def _first_mismatch(
    held: Manifest, asked: Manifest, study: Study, hashes: Fingerprints
) -> tuple[ManifestEntry, ManifestEntry, Cell] | None:
    """Returns a stored entry, and the entry and cell of the study that do not go with it, if there are any.

    Each cell is compared with itself as stored, or else with a stored cell of its condition, or else with any.
    """
    by_place = {entry.place: entry for entry in held.cells}
    by_condition = {entry.condition: entry for entry in held.cells}
    pairs = list(zip(asked.cells, study.cells, strict=True))
    confirmed = set()
    for entry, cell in pairs:
        if stored := by_place.get(entry.place):
            if not (_same_document(stored, entry, cell, hashes) or _same_meaning(stored, cell, hashes)):
                return stored, entry, cell
            confirmed.add(entry.condition)
    for entry, cell in pairs:
        if entry.condition not in confirmed and (stored := by_condition.get(entry.condition)):
            if not (_same_document(stored, entry, cell, hashes) or _would_state(study, cell, stored, hashes)):
                return stored, entry, cell
            confirmed.add(entry.condition)
    stored, (entry, cell) = held.cells[0], pairs[0]
    same_family = held.family == asked.family and set(stored.settings) == set(entry.settings)
    if confirmed or same_family or _would_state(study, cell, stored, hashes):
        return None
    return stored, entry, cell


def _check_columns(held: Manifest, asked: Manifest) -> None:
    """Raises `DifferentExperiment` unless new shards fit the stored columns. All must be readable as one table."""
    if new := [key for key in asked.columns if key not in held.columns]:
        raise DifferentExperiment(f"{new[0]} is swept here, and not there")
    for entry in asked.cells:
        for key, value in entry.settings.items():
            if held.columns[key].number and not held.columns[key].fits(value):
                raise DifferentExperiment(f"{key} is swept over numbers there, and here is {json.dumps(value)}")


def _comparable(document: Document, cell: Cell, swept: Iterable[str]) -> Document:
    """Returns a document without the `swept` keys, the names of the cell's files, and what changes no number."""
    renamed = with_texts(document, dict.fromkeys(files_by_key(cell), "a file"))
    return without_sweep(renamed, swept, cell.scenario.parameters)


def _same_document(stored: ManifestEntry, entry: ManifestEntry, cell: Cell, hashes: Fingerprints) -> bool:
    """Returns whether two cells are stated in the same words, but for swept values that differ."""
    if set(stored.settings) != set(entry.settings):
        return False
    # A swept table is merged with what the file states, so leaving it out would hide that too.
    swept = [key for key, value in entry.settings.items() if not isinstance(value, dict)]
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
    """Returns whether the study would give the stored cell, if asked for its condition and its swept values."""
    if set(stored.settings) != set(cell.settings):
        return False
    parameters, files = set(cell.scenario.parameters), study.files.layers

    def setting(key: str, value: Any) -> Layer:
        return Layer(nest(setting_path(key, parameters), value), Source("the sweep"))

    def at_stored_value(layer: Layer) -> Layer:
        keys = [key for key, value in cell.settings.items() if layer.document == setting(key, value).document]
        return setting(keys[0], stored.settings[keys[0]]) if keys else layer

    with suppress(InputError):
        if stored.condition and stored.condition not in overlay_names(study.files, "conditions"):
            return False
        condition = overlay_layers(study.files, "conditions", stored.condition) if stored.condition else []
        later = stated_layers(study, cell)[len(files) :]
        # What has no text is the sweep and `--set`. The rest is the cell's own condition.
        settings = [at_stored_value(layer) for layer in later if layer.source.text is None]
        one_cell = Layer({"conditions": False, "sweep": False}, Source("the results"))
        return _same_meaning(
            stored, resolve_study("", Layers((*files, *condition, *settings, one_cell))).cells[0], hashes
        )
    return False


def _contrast(there: ManifestEntry, here: ManifestEntry, cell: Cell) -> str:
    """Returns a phrase that says how a stored cell and one of the study's differ."""
    if set(there.settings) != set(here.settings):
        return f"it sweeps {', '.join(there.settings) or 'nothing'}, and this {', '.join(here.settings) or 'nothing'}"
    swept = () if there.place == here.place else here.settings
    reasons = list(_differences(_comparable(there.scenario, cell, swept), _comparable(here.scenario, cell, swept)))
    more = [f"and {len(reasons) - _MOST_REASONS:,} more"] if len(reasons) > _MOST_REASONS else []
    text = "; ".join(reasons[:_MOST_REASONS] + more) or "what its conditions share is stated differently"
    name = here.result().label
    return f"in {name}, {text}" if name else text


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

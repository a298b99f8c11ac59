"""Decides whether a study is the experiment that a folder holds, perhaps with more runs or more cells."""

import json
from collections.abc import Iterator
from typing import Any

from attrs import evolve

from ..running.results import CellResult
from ..scenario.study import Study, label
from .columns import columns_of
from .fingerprints import Fingerprints
from .identity import family, identity, versions, without_sweep
from .manifest import Entry, Manifest, name_of
from .recalling import Recalled

_MOST_TOLD = 3


class Different(Exception):
    """Says how two experiments differ."""


def manifest_of(study: Study) -> Manifest:
    if isinstance(study, Recalled):
        return study.stated
    hashes, entries = Fingerprints(), []
    for cell in study.cells:
        result, its = CellResult.of(cell), identity(cell, hashes)
        name, kin = name_of(result, its), family(study, cell, hashes)
        entries.append(Entry(name, its, kin, result.document, cell.condition, result.settings, result.windows))
    shared = family(study, study.cells[0], hashes, condition=False)
    return Manifest(study.title, versions(study), shared, columns_of(entry.settings for entry in entries), entries)


def extended(held: Manifest, asked: Manifest) -> Manifest:
    """The cells of both, described as they now are. Raises `Different` unless they are of one experiment."""
    by_place = {entry.place: entry for entry in held.cells}
    by_condition = {entry.condition: entry for entry in held.cells}
    families = {(entry.condition, entry.family) for entry in held.cells}
    confirmed = set()
    for entry in asked.cells:
        if twin := by_place.get(entry.place):
            if twin.identity != entry.identity:
                raise Different(_contrast(twin, entry, held, asked))
            confirmed.add(entry.condition)
    for entry in asked.cells:
        sibling = by_condition.get(entry.condition)
        if sibling and entry.condition not in confirmed:
            if (entry.condition, entry.family) not in families or not _akin(sibling, entry):
                raise Different(_contrast(sibling, entry, held, asked))
            confirmed.add(entry.condition)
    if not confirmed and (held.family != asked.family or not _akin(held.cells[0], asked.cells[0])):
        raise Different(_contrast(held.cells[0], asked.cells[0], held, asked))
    if new := [key for key in asked.columns if key not in held.columns]:
        raise Different(f"{new[0]} is swept here, and not there")
    for entry in asked.cells:  # every shard has the same columns, so that they can be read as one table
        for key, value in entry.settings.items():
            if held.columns[key].number and not held.columns[key].fits(value):
                raise Different(f"{key} is swept over numbers there, and here is {json.dumps(value)}")
    cells = by_place | {entry.place: entry for entry in asked.cells}
    return evolve(asked, versions=held.versions | asked.versions, columns=held.columns, cells=list(cells.values()))


def _akin(there: Entry, here: Entry) -> bool:
    return set(there.settings) == set(here.settings) and not _other_code(there, here)


def _other_code(there: Entry, here: Entry) -> list[str]:
    shared = sorted(set(there.identity) & set(here.identity) - {"scenario"})
    return [part for part in shared if there.identity[part] != here.identity[part]]


def _contrast(there: Entry, here: Entry, held: Manifest, asked: Manifest) -> str:
    if held.title != asked.title and there.place != here.place:
        return f'it is "{held.title}", and this is "{asked.title}"'
    if set(there.settings) != set(here.settings):
        return f"it sweeps {', '.join(there.settings) or 'nothing'}, and this {', '.join(here.settings) or 'nothing'}"
    parameters = here.scenario.get("parameters", ())
    stored, wanted = (without_sweep(each.scenario, here.settings, parameters) for each in (there, here))
    reasons = list(_differences(stored, wanted))
    if code := _other_code(there, here):
        upgraded = [name for name in ("coordtui", "python") if held.versions.get(name) != asked.versions[name]]
        told = [f"{name} is {held.versions.get(name)} there and {asked.versions[name]} here" for name in upgraded]
        reasons = (told or [f"the code of {part} has changed" for part in code]) + reasons
    more = [f"and {len(reasons) - _MOST_TOLD:,} more"] if len(reasons) > _MOST_TOLD else []
    text = "; ".join(reasons[:_MOST_TOLD] + more) or "a file that the scenario reads has changed"
    name = label(here.condition, here.settings)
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

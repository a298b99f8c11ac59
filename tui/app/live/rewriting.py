"""Writes the form's settings into a scenario's text, keeping its comments and layout."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomli
import tomlkit
from attrs import evolve
from tomlkit.exceptions import TOMLKitError

from coordtui.engine import Cell, InputError, KeyPath, Study
from coordtui.engine.scenario import (
    KEYS_OF_ANY_LEARNER,
    Document,
    Fixed,
    Layer,
    Layers,
    Resolver,
    axis_keys,
    canonical,
    holds_domain,
    key_path,
    keys_of,
    merge,
    nest,
    overlay_layers,
    overlay_names,
    setting_layers,
    setting_path,
    sweep_lists,
)
from coordtui.plugins.storage.fingerprints import Fingerprints
from coordtui.plugins.storage.identity import resolved_hash

from .editing import Draft
from .request import Request, toml, toml_key

_ABSENT = object()
_SHORT_IN_PHASES = (("experiment", "trials"), ("experiment", "until"))


def with_settings(draft: Draft, request: Request) -> str:
    """Returns the draft's text with the request's settings in it. If some conditions are left out, they go in the rest.

    Every condition is read back. The text is refused unless the selected ones are as asked, and the others as before.
    """
    request = evolve(request, phases=())  # every phase is read back, even if only some are run
    asked = request.load()
    place = draft.free_name() if draft.needs_name else draft.path
    text = draft.text.replace("\r\n", "\n")
    left_out = [name for name in overlay_names(asked.files, "conditions") if name not in _conditions(asked)]
    for path, value in _edits(asked, request, place.parent, everywhere=not left_out):
        text = _edited(text, path, value)
    if "\r\n" in draft.text:
        text = text.replace("\n", "\r\n")
    advice = "Nothing was changed. Edit the file yourself, or keep the settings on the command line."
    try:
        whole = request.of(str(place)).load(text)
        written = evolve(request, scenario=str(place), settings={}).load(text)
    except InputError as error:
        raise InputError(f"with these settings in it, the file would be wrong: {error} {advice}") from None
    if _meaning(written.cells) != _meaning(asked.cells):
        raise InputError(f"with these settings in it, the file would not state the same experiment. {advice}")
    for name in left_out:
        if not _is_like_any(asked, name, _conditions(asked)):
            before = evolve(request.of(request.scenario), conditions=(name,)).load()
            if _meaning(cell for cell in whole.cells if cell.condition == name) != _meaning(before.cells):
                raise InputError(f'with these settings in the file, the condition "{name}" would change. {advice}')
    return text


def _conditions(study: Study) -> list[str]:
    return list(dict.fromkeys(cell.condition for cell in study.cells if cell.condition))


def _is_like_any(study: Study, condition: str, others: list[str]) -> bool:
    """Whether a condition is `like` one of some others, directly or not, and so follows a change to it."""
    like = study.files.table("conditions")[condition].get("like") or []
    parents = like if isinstance(like, list) else [like]
    return any(parent in others or _is_like_any(study, parent, others) for parent in parents)


def _meaning(cells: Iterable[Cell]) -> list[Any]:
    """Returns something that is equal for cells that give the same numbers under the same labels."""
    hashes = Fingerprints()
    return [(cell.label, cell.scenario.experiment.runs, resolved_hash(cell, hashes)) for cell in cells]


def _edits(study: Study, request: Request, folder: Path, everywhere: bool) -> Iterator[tuple[KeyPath, Any]]:
    """Yields each key to write, with its value. A condition or a sweep in the file must not override a setting.

    Unless the settings apply `everywhere`, only the tables of the study's conditions are touched.
    """
    parameters = {name: its for cell in study.cells for name, its in Resolver(cell.layers).declared.items()}
    layers = setting_layers(request.settings, parameters)
    conditions = {
        name: Layers(tuple(overlay_layers(study.files, "conditions", name))).merged() for name in _conditions(study)
    }
    fixed = Fixed.by(request.settings, layers, parameters)
    firsts = {cell.phase for cell in study.cells if cell.phase and not cell.parent}
    tables: list[KeyPath] = [()] if everywhere else [("conditions", name) for name in conditions]
    for path, value in _dropped_learner_settings(study, fixed):
        if everywhere or path[:2] in tables:
            yield path, value
    for layer in layers:
        for path, value in _keys_to_write(layer.document):
            if path == ("experiment", "start_from") and isinstance(value, str) and not value.startswith("~"):
                value = value if os.path.isabs(value) else os.path.relpath(value, folder)
            path = _in_phase(path[1], path[2:]) if path[0] == "phases" and len(path) > 2 else path
            if everywhere:
                yield from ((at, value) for at in _places(study.files.merged(), path, firsts))
            for name, stated in conditions.items():
                places = _places(stated, path, firsts)
                if not everywhere or any(_overrides(stated, at) for at in (*places, *_outside_phases(path, firsts))):
                    yield from ((("conditions", name, *at), value) for at in places)
    for table in tables:
        yield from _sweep_edits(study.files.table("sweep"), (*table, "sweep"), fixed, parameters)
    for name, stated in conditions.items():
        yield from _sweep_edits(stated.get("sweep"), ("conditions", name, "sweep"), fixed, parameters)


def _in_phase(phase: str | int, path: KeyPath) -> KeyPath:
    """Returns where a phase states a key. Its short forms have the last word, so those are written."""
    return ("phases", phase, *(path[1:] if path in _SHORT_IN_PHASES else path))


def _outside_phases(path: KeyPath, firsts: set[str]) -> list[KeyPath]:
    """Returns the key by which a condition would override this one, if it is a first phase's."""
    if path[0] != "phases" or len(path) < 3 or path[1] not in firsts:
        return []
    return [("experiment", *path[2:]) if ("experiment", *path[2:]) in _SHORT_IN_PHASES else path[2:]]


def _places(table: Document, path: KeyPath, firsts: set[str]) -> list[KeyPath]:
    """Returns where a key goes in a table: also in the first phase if that has it, since a setting overrides that."""
    spellings = ((("phases", first, *path), _in_phase(first, path)) for first in sorted(firsts))
    return [path, *(both[1] for both in spellings if any(_overrides(table, at) for at in both))]


def _keys_to_write(table: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yields the values of a document by path. The keys of a domain depend on each other, so it counts as one value."""
    if isinstance(table, dict) and table and not holds_domain(path):
        for key, inner in table.items():
            yield from _keys_to_write(inner, (*path, key))
    else:
        yield path, table


def _overrides(table: Any, path: KeyPath) -> bool:
    if not path or not isinstance(table, dict):
        return True
    return path[0] in table and _overrides(table[path[0]], path[1:])


def _dropped_learner_settings(study: Study, fixed: Fixed) -> Iterator[tuple[KeyPath, Any]]:
    """An overlay drops the settings that its new learner lacks, but beside that learner's name they are errors."""
    own = study.files.layers[-1].source
    used: dict[KeyPath, bool] = {}
    for cell in study.cells:
        for path, is_used in _learner_settings(cell):
            for layer in cell.layers.layers:
                use, phase = (*path[:-1], "use"), layer.prefix[-2:] if "phases" in layer.prefix[::2] else ()
                if layer.source is own and _states(layer, path) and (fixed.covers(use) or fixed.covers((*phase, *use))):
                    used[*layer.prefix, *path] = is_used or used.get((*layer.prefix, *path), False)
    return ((path, _ABSENT) for path, is_used in used.items() if not is_used)


def _learner_settings(cell: Cell) -> Iterator[tuple[KeyPath, bool]]:
    """Yields where each setting of each learner is stated, and whether that learner has such a setting."""
    for agent in cell.scenario.agents.values():
        for assignment in agent.learners:
            known = {*keys_of(type(assignment.learner)), *KEYS_OF_ANY_LEARNER}
            yield from ((path, key in known) for key, path in assignment.paths.items())


def _states(layer: Layer, path: KeyPath) -> bool:
    return layer.depth(path) == len(path)


def _sweep_edits(table: Any, at: KeyPath, fixed: Fixed, parameters: Mapping[str, Any]) -> Iterator[tuple[KeyPath, Any]]:
    """Takes the keys that are set out of a sweep. Keys that moved together with them go on being swept."""
    for path, rows in sweep_lists(table or {}):
        keys = axis_keys(".".join(map(str, path)))
        kept = [i for i, key in enumerate(keys) if not fixed.covers(setting_path(key, parameters))]
        if rows is not False and len(kept) < len(keys):
            yield (*at, *path), False
            if kept:
                rest = [[row[i] for i in kept] if len(kept) > 1 else row[kept[0]] for row in rows]
                yield (*at, ",".join(keys[i] for i in kept)), rest


def _edited(text: str, path: KeyPath, value: Any) -> str:
    """Returns the text with one key written or removed. tomlkit can misplace a key, so each try is read back."""
    document = tomli.loads(text)
    path, value = _place(document, path, value)
    wanted = deepcopy(document)
    _put(wanted, path, value)
    for attempt in _attempts(text, path, value):
        with suppress(tomli.TOMLDecodeError):
            if _is_same(tomli.loads(attempt), wanted):
                return attempt
    raise InputError(f"{toml_key(*path)} cannot be written into this file as it is laid out. Add it yourself.")


def _is_same(found: Any, wanted: Any) -> bool:
    """Whether two documents are equal. A table that only dotted keys stated goes with the last of them."""
    if not (isinstance(found, dict) and isinstance(wanted, dict)):
        return canonical(found) == canonical(wanted)
    return set(found) <= set(wanted) and all(_is_same(found.get(key, {}), wanted[key]) for key in wanted)


def _place(document: Document, path: KeyPath, value: Any) -> tuple[KeyPath, Any]:
    """Returns the key to replace and its value. A parameter keeps its declaration, and a domain is replaced whole."""
    start = 2 if path[0] == "conditions" else 0
    if path[start] == "phases":
        start += 2
    stated: Any = document
    for depth, key in enumerate(path):
        if value is _ABSENT or not isinstance(stated, dict) or key not in stated:
            break
        stated, at = stated[key], path[: depth + 1]
        if holds_domain(at[start:]):
            return at, merge(merge(None, stated, at[start:]), nest(path[depth + 1 :], value), at[start:])
        if at == path and path[start:-1] == ("parameters",) and isinstance(stated, dict):
            return (*path, "value"), value
    return path, value


def _put(table: Any, path: KeyPath, value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(table.get(key), Mapping):
            table[key] = {}
        table = table[key]
    if value is _ABSENT:
        del table[path[-1]]
    else:
        table[path[-1]] = value


def _attempts(text: str, path: KeyPath, value: Any) -> Iterator[str]:
    """Yields texts that may be the one wanted: as tomlkit writes it, and then with one line added or removed."""
    with suppress(TOMLKitError, ValueError, KeyError):
        document = tomlkit.parse(text)
        _put(document, path, value if value is _ABSENT else tomlkit.value(toml(value)))
        yield tomlkit.dumps(document)
    if value is _ABSENT:
        for line in re.finditer(rf"(?m)^.*\b{re.escape(str(path[-1]))}\b.*\n?", text):
            yield text[: line.start()] + text[line.end() :]
        return
    text = text if text.endswith("\n") else text + "\n"
    headers = {key_path(found[1]): found.end() for found in re.finditer(r"(?m)^\s*\[([^][\n]+)\].*\n", text)}
    starts: dict[KeyPath, int] = {(): _first_key(text), **dict(headers.items())}
    for depth in reversed(range(len(path))):
        if (at := starts.get(path[:depth])) is not None:
            yield f"{text[:at]}{toml_key(*path[depth:])} = {toml(value)}\n{text[at:]}"


def _first_key(text: str) -> int:
    """Returns where the text goes on after its opening comments."""
    opening = re.match(r"(?:[ \t]*#.*\n)*", text)
    return opening.end() if opening else 0

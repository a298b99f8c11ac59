"""Metadata: what a scenario says of its parameters, metrics, conditions and phases. No number depends on it."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NoReturn

from attrs import Factory, asdict, evolve, frozen

from ..errors import KeyPath, ScenarioError, suggest
from .layers import Document, Layer, Layers, merge
from .metadata_keys import metadata_keys, table_without_metadata
from .model import About
from .reading import Reader

KINDS = ("parameters", "metrics", "conditions", "phases")
_STANDARD = {
    "steps": About(description="How many steps a trial took."),
    "return": About(description="The sum of a trial's rewards, averaged over the agents.", better="higher"),
    "truncated": About(description="The share of trials that were cut off before they were done.", range=[0, 1]),
    "ended": About(description="The share of runs that ended because `until` held.", range=[0, 1]),
    "trials_played": About(description="How many trials a run played before it ended."),
}


@frozen(eq=False)
class Metadata:
    """The `About` of each name. A label is the name itself, unless the scenario gives another."""

    stated: dict[str, dict[str, About]] = Factory(dict)
    """By kind, such as "metrics", and then by name."""

    def parameter(self, name: str) -> About:
        return self._about("parameters", name)

    def condition(self, name: str | None) -> About:
        return self._about("conditions", name or "")

    def phase(self, name: str | None) -> About:
        return self._about("phases", name or "")

    def metric(self, name: str) -> About:
        """A figure `m.x` that is not described itself is described as the metric `m` is."""
        whole, _, figure = name.partition(".")
        if figure and name not in self.stated.get("metrics", {}):
            about = self.metric(whole)
            return evolve(about, label=name if about.label == whole else f"{about.label}: {figure}")
        about = self.stated.get("metrics", {}).get(name) or _STANDARD.get(name, About())
        return evolve(about, label=about.label or name)

    def _about(self, kind: str, name: str) -> About:
        about = self.stated.get(kind, {}).get(name, About())
        return evolve(about, label=about.label or name)

    @cached_property
    def document(self) -> Document:
        """It as plain data, which `from_document` reads."""
        return {
            kind: {name: _as_table(about) for name, about in described.items()}
            for kind, described in self.stated.items()
        }

    @classmethod
    def from_document(cls, document: Any) -> "Metadata":
        """Returns the metadata that results keep. If that is missing or damaged, nothing is described."""
        return _from_json(json.dumps(document or {}))

    @classmethod
    def joined(cls, each: Iterable["Metadata"]) -> "Metadata":
        """Returns the metadata of several cells together. The first to describe a name wins."""
        stated: dict[str, dict[str, About]] = {}
        for metadata in dict.fromkeys(each):
            for kind, described in metadata.stated.items():
                stated[kind] = described | stated.get(kind, {})
        return cls(stated)


def _not_a_number(text: str, path: KeyPath, sizes: bool) -> NoReturn:
    raise ScenarioError(path, "a range is two plain numbers, such as [0, 1].")


_READER = Reader(_not_a_number, lambda _: Path())


@lru_cache(maxsize=64)
def _from_json(text: str) -> Metadata:
    with suppress(ScenarioError):
        return _read(_READER.value(dict[str, dict[str, Document]], json.loads(text), ()))
    return Metadata()


def metadata_of(layers: Layers) -> Metadata:
    """Returns what some layers describe. Raises `ScenarioError` if they describe a name that none of them states."""
    metadata = _metadata(
        tuple(each for each in layers.layers if each.has_metadata or {"metrics", "phases"} & {*each.document})
    )
    if sum("environment" in layer.document for layer in layers.layers) > 1:
        return metadata  # what is described may be of an environment that has been replaced
    for kind, standard in (("parameters", ()), ("metrics", _STANDARD)):
        if described := metadata.stated.get(kind):
            known = set(standard).union(*(_names(layer, kind) for layer in layers.layers))
            for name in described:
                if name not in known and name.partition(".")[0] not in known:
                    missing = '"value"' if kind == "parameters" else 'what it measures, such as mean = "…",'
                    raise ScenarioError((kind, name), f"{missing} is missing.{suggest(name, known)}")
    return metadata


@lru_cache(maxsize=256)
def _names(layer: Layer, kind: str) -> frozenset[str]:
    """Returns the parameters or the metrics that a layer states, in its conditions and phases too."""

    def names_in(document: Any) -> Iterator[str]:
        for key, tables in document.items() if isinstance(document, dict) else ():
            if key == kind and isinstance(tables, dict):
                yield from tables
            elif key in ("conditions", "phases") and isinstance(tables, dict):
                for overlay in tables.values():
                    yield from names_in(overlay)

    return frozenset(names_in(layer.without_metadata))


@lru_cache(maxsize=64)
def _metadata(layers: tuple[Layer, ...]) -> Metadata:
    """Cells that differ only in values share the result."""
    tables = {kind: _merged(kind, layers) for kind in KINDS}
    for name, table in tables["metrics"].items():
        if table and name in _STANDARD:
            tables["metrics"][name] = _as_table(_STANDARD[name]) | table
    return _read(tables)


def _merged(kind: str, layers: tuple[Layer, ...]) -> dict[str, Document]:
    """Returns the metadata keys of each name, with later layers laid over earlier ones."""
    found: dict[str, Document] = {}
    under: Document = {}
    for layer in layers:
        if not isinstance(tables := layer.document.get(kind, {}), dict):
            found, under = {}, {}
            continue
        for name, table in tables.items():
            if isinstance(table, dict):
                own = {key: table[key] for key in metadata_keys(kind, table, under.get(name))}
                if kind == "phases" and isinstance(table.get("title"), str):
                    own.setdefault("label", table["title"])
                found[name] = found.get(name, {}) | own
            elif kind != "parameters":  # it is removed, whereas a parameter is given a value
                found.pop(name, None)
        if kind == "metrics":
            under = merge(under, table_without_metadata(kind, tables, under), (kind,))
    return found


def _read(tables: dict[str, dict[str, Document]]) -> Metadata:
    stated: dict[str, dict[str, About]] = {}
    for kind, described in tables.items():
        for name in filter(described.get, described):
            stated.setdefault(kind, {})[name] = _checked(described[name], (kind, name))
    return Metadata(stated)


def _checked(table: Document, path: KeyPath) -> About:
    about = _READER.table(About, table, path)
    if about.range is not None and not (
        len(about.range) == 2 and -math.inf < about.range[0] < about.range[1] < math.inf
    ):
        raise ScenarioError((*path, "range"), "a range is a low number and then a higher one, such as [0, 1].")
    return evolve(about, label=_one_line(about.label), description=_one_line(about.description))


def _one_line(text: str) -> str:
    """Returns text without line breaks, or control characters that could steer a terminal."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _as_table(about: About) -> Document:
    """An empty label is kept, so that the table of an `About` that says nothing is not taken for no table."""
    return asdict(about, filter=lambda field, value: bool(value) or field.name == "label")

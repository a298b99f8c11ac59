"""Tells the keys that only describe something from those that decide numbers, so that merging can leave them out."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from .. import registry
from ..errors import InputError
from .model import About
from .reading import keys_of

METADATA_KEYS = tuple(keys_of(About))
OVERLAY_METADATA_KEYS = ("label", "description")
"""Those that a condition or a phase can have."""


def metadata_keys(kind: str, table: dict[str, Any], under: Any = None) -> list[str]:
    """Returns the keys that describe a parameter, a metric, a condition or a phase, out of its table.

    `kind` is the top-level key that holds the table, and `under` is what earlier layers state of the same name.
    """
    found = [
        key for key in (OVERLAY_METADATA_KEYS if kind in ("conditions", "phases") else METADATA_KEYS) if key in table
    ]
    if found and kind == "metrics":
        own = _plugins_own_keys(table, under if isinstance(under, dict) else {})
        return [key for key in found if key not in own]
    return found


def _plugins_own_keys(table: dict[str, Any], under: dict[str, Any]) -> Collection[str]:
    """Returns the settings of a metric's plugin, or its name if the table is of the form `{ PLUGIN = "x" }`."""
    if isinstance(use := table.get("use", under.get("use")), str):
        with suppress(InputError):  # reported when the metric is made
            return keys_of(registry.find("metric", use).load())
    elif set(table) <= {*METADATA_KEYS, "every"}:
        return [plugin.name for plugin in registry.plugins("metric") if not _are_numbers(table.get(plugin.name))]
    return ()


def _are_numbers(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, int | float) for item in value)


def table_without_metadata(kind: str, tables: Any, under: Any = None) -> Any:
    """Returns what one layer states under a top-level key, as it would be written without metadata."""
    if kind not in ("parameters", "metrics", "conditions", "phases") or not isinstance(tables, dict):
        return tables
    kept = {}
    for name, table in tables.items():
        if not isinstance(table, dict):
            kept[name] = table
            continue
        described = metadata_keys(kind, table, under.get(name) if isinstance(under, dict) else None)
        rest = {key: value for key, value in table.items() if key not in described}
        if kind in ("conditions", "phases"):
            kept[name] = without_metadata(rest)
        elif described and kind == "parameters" and set(rest) == {"value"} and not isinstance(rest["value"], dict):
            kept[name] = rest["value"]
        elif rest or not described:
            kept[name] = rest
    return kept


def without_metadata(document: dict[str, Any]) -> dict[str, Any]:
    """Returns a document without its metadata, and without the tables that held nothing else."""
    kept = {key: table_without_metadata(key, table) for key, table in document.items()}
    return {key: table for key, table in kept.items() if table != {} or document[key] == {}}

"""A cell's scenario as plain data, which outlives its files and its plugins."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ..contracts.metric import WindowMetric
from ..errors import KeyPath
from ..scenario.layers import Document
from ..scenario.study import Cell

APPLIED = ("extends", "conditions", "sweep")


def document_of(cell: Cell) -> Document:
    """Returns a cell's scenario as plain data, with every overlay applied and `[experiment]` worked out."""
    document = {key: value for key, value in cell.layers.merged().items() if key not in APPLIED}
    experiment = attrs.asdict(cell.scenario.experiment, filter=lambda _, value: value is not None)
    found: Document = plain(document | {"experiment": experiment})
    return found


def windows_of(cell: Cell) -> dict[str, int]:
    return {name: metric.window for name, metric in cell.scenario.metrics.items() if isinstance(metric, WindowMetric)}


def texts_by_key(value: Any, key: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yields every text in a document, after its key."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_by_key(item, (*key, name))


def with_texts(value: Any, texts: Mapping[KeyPath, str], key: KeyPath = ()) -> Any:
    """Returns a document in which the texts at some keys are replaced. A key that holds no text is left alone."""
    if texts and isinstance(value, dict):
        return {name: with_texts(item, texts, (*key, name)) for name, item in value.items()}
    if texts and isinstance(value, list):
        return [with_texts(item, texts, (*key, index)) for index, item in enumerate(value)]
    return texts.get(key, value) if isinstance(value, str) else value


def with_numbers(settings: dict[str, Any]) -> dict[str, Any]:
    """Returns swept values in which `.5` and `5.` are numbers. TOML lacks those spellings, so a manifest has text."""
    bare_point = re.compile(r"[+-]?(\.[0-9]+|[0-9]+\.)")
    return {key: float(x) if isinstance(x, str) and bare_point.fullmatch(x) else x for key, x in settings.items()}


def plain(value: Any) -> Any:
    """Returns a value as strict JSON can hold it."""
    match value:
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case np.generic():
            return plain(value.item())
        case str() | int() | None:
            return value
        case float() if math.isfinite(value):
            return value
        case np.ndarray():
            return f"an array of shape {value.shape}"
        case Path():
            return value.as_posix()
    return str(value)

"""Turns a cell's document, as results keep it, back into a cell."""

from attrs import evolve

from ..scenario.comparisons import compared_words
from ..scenario.layers import Document, Layer, Layers, Source
from ..scenario.metadata import Metadata
from ..scenario.study import Cell, resolve_cell


def cell_from_document(document: Document, source: Source) -> Cell:
    """Returns the cell that a stored document states, without its claims, which may name other conditions."""
    phase = document.get("phase", {})
    parent = cell_from_document(phase["after"], source) if "after" in phase else None
    cell = resolve_cell(None, {}, _layers(document, source), phase.get("name"), parent)
    return evolve(cell, metadata=Metadata.from_document(document.get("metadata")))


def _layers(document: Document, source: Source) -> Layers:
    document = {
        key: table for key, table in document.items() if key not in ("claims", "replication", "phase", "metadata")
    }
    if isinstance(parameters := document.get("parameters"), dict):  # arrays are not stored: the environment has them
        parameters = {name: value for name, value in parameters.items() if "an array of" not in str(value)}
        document = document | {"parameters": _with_choices(parameters, document)}
    # Settings of a learner that an overlay replaced are still there, and are dropped only under a later `use`.
    return Layers((Layer(document, source), Layer(_learners_used(document), source)))


def _with_choices(parameters: Document, document: Document) -> Document:
    """Declares each word to be a choice. A document keeps no declarations, so one might be refused as a misspelling."""
    declared, names = dict(parameters), {*parameters, *(document.get("definitions") or ())}
    for name, compared in compared_words(document).items():
        word = parameters.get(name)
        if isinstance(word, str) and word.isidentifier() and word not in {*compared, *names}:
            declared[name] = {"value": word, "choices": [word, *compared]}
    return declared


def _learners_used(table: Document, name: str = "") -> Document:
    """Returns a document with only the `use` of each learner in the table."""
    if name == "learner" and "use" in table:
        return {"use": table["use"]}
    inner = {key: _learners_used(value, key) for key, value in table.items() if isinstance(value, dict)}
    return {key: value for key, value in inner.items() if value}

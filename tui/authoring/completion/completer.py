"""Finds the words that could stand at the cursor."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from attrs import Factory, frozen

from coordtui.engine import InputError, Study
from coordtui.engine.scenario import Document, Layer, Source, merge, with_ancestors

from ..schema import Schema, schema
from .keys import Meanings, SchemaReader
from .names import Vocabulary
from .outline import Keys, Place, outline, place_after, split_overlay, table_at

_PROSE = ("title", "description", "label", "says", "topic", "symbol", "row_title", "col_title", "others", "note")
_LISTS_OF_WORDS = ("choices", "roles", "row_labels", "col_labels", "file", "start_from")
_ENDINGS = {"done": "Ends the task when it holds.", "truncated": "Cuts the trial short, as max_steps does."}


@frozen
class Offer:
    """What the editor can say at the cursor."""

    typed: str = ""
    """The start of the word at the cursor."""
    words: Meanings = Factory(dict)
    """The words that begin with it, and what each means. If it is a word itself, that comes first."""
    about: str = ""
    """What the key or the table at the cursor means."""


class Completer:
    """Completes the text of one scenario file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.study: Study | None = None
        """The latest version of the text that had no errors. It tells what an environment supplies."""

    @cached_property
    def _schema(self) -> Schema:
        return schema()

    def offer(self, before: str, after: str) -> Offer:
        """Returns the offer at a cursor, given the text on each side of it."""
        place, stated = place_after(before), outline(before + after)
        overlay, path = split_overlay(place.path)
        document = self._with_inherited(stated)
        for depth in range(2, len(overlay) + 1, 2):
            document = merge(document, table_at(document, *overlay[depth - 2 : depth]))
        reader = SchemaReader(self._schema, document)
        about = _about(reader, place.path)
        if re.match(r"\w", after) or place.kind == "nowhere":
            return Offer(about=about)
        typed = place.typed
        if place.kind == "string":
            expression = place.typed + after.partition("\n")[0]
            typed, words = _in_string(place, reader, Vocabulary(document, path, expression), document)
        elif place.kind == "value":
            words = dict.fromkeys(("true", "false"), about) if typed else {}
        else:
            words = reader.keys(place.path, place.kind == "header") | _named_keys(path, document)
            if path[:1] == ("sweep",) and len(path) > 1:  # a swept key is any key of the scenario
                words = reader.keys(path[1:]) | _named_keys(path[1:], document) | words
            taken = table_at(stated, *place.path)
            is_retyped = re.match(r" *[=.\]]", after)  # then the outline has the unfinished word as a key
            if is_retyped and typed not in reader.keys(place.path):
                words.pop(typed, None)
            words = {key: meaning for key, meaning in words.items() if key == typed or _is_free(key, taken)}
        matches = [word for word in words if word.startswith(typed) and not word.startswith("_")]  # the engine's own
        matches.sort(key=lambda word: word != typed)
        return Offer(typed, {word: " ".join(words[word].split()) for word in matches}, about)

    def _with_inherited(self, stated: Document) -> Document:
        """Returns a file's tables, laid over those of its environment and of the files that it extends."""
        layers = (
            [layer for layer in self.study.cells[0].layers.layers[:1] if not layer.source.text] if self.study else []
        )
        with suppress(InputError):
            child = Layer({"extends": stated.get("extends", False)}, Source(str(self.path), folder=self.path.parent))
            layers += with_ancestors(child).layers[:-1]
        document: Document = {}
        for inherited in (*(layer.document for layer in layers), stated):
            document = merge(document, inherited)
        return document


def _about(reader: SchemaReader, path: Keys) -> str:
    """Returns the name and the meaning of the innermost key that has one."""
    for depth in range(len(path), 0, -1):
        if meaning := reader.meaning(path[:depth]):
            return f"{path[depth - 1]}: {meaning}"
    return ""


def _is_free(key: str, table: Document) -> bool:
    """Whether a key can be written once more in a table, as it can with dotted keys."""
    return key not in table or isinstance(table[key], dict)


def _named_keys(path: Keys, document: Document) -> Meanings:
    """Returns the keys of a table that are the scenario's own names."""
    vocabulary = Vocabulary(document, path, "")
    match path:
        case ("transition",):
            return vocabulary.states() | _ENDINGS
        case ("reward",):
            return {"all": "The reward that all agents share."} | vocabulary.agents()
        case ("observations",) | ("agents",):
            return vocabulary.agents()
        case ("parameters",) | ("sweep",):
            return vocabulary.parameters()
        case ("agents", agent, "forced"):
            return vocabulary.actions(agent)
        case ("states" | "metrics" | "definitions" | "conditions" | "phases",) | (_, _, "actions" | "sensors"):
            return {key: "Stated elsewhere in the scenario." for key in table_at(document, *path) if "(" not in key}
    return {}


def _in_string(place: Place, reader: SchemaReader, vocabulary: Vocabulary, document: Document) -> tuple[str, Meanings]:
    """Returns the start of the word at the cursor in a string, and the words that the string can hold there."""
    if words := reader.words(place.path):  # a plugin's full name is offered once its colon is typed
        return place.typed, {word: meaning for word, meaning in words.items() if (":" in word) == (":" in place.typed)}
    overlay, path = split_overlay(place.path)
    match path:
        case ("like" | "after",) if overlay:
            return place.typed, {name: "" for name in table_at(document, overlay[-2]) if name != overlay[-1]}
        case ("states", _, "per") | ("view", "members", "of"):
            return place.typed, vocabulary.agents()
        case ("observations", _, "states" | "goal"):
            return place.typed, vocabulary.states()
        case ("parameters" | "definitions" | "transition" | "reward", _):
            pass  # the user names these keys, so none of them is prose
        case (*_, key) if key in _PROSE or key in _LISTS_OF_WORDS:
            return "", {}
    start = re.split(r"\w*\Z", place.typed, maxsplit=1)[0]
    typed = place.typed[len(start) :]
    if start.count("'") % 2 or start.count('"') % 2:  # a word in quotes is one of a domain's
        return typed, dict.fromkeys(_words_in(document), "A value.")
    return typed, vocabulary.after(start)


def _words_in(document: Document) -> list[str]:
    """Returns the words that the states, actions, sensors and parameters can be."""
    found = []
    for key, value in document.items():
        if isinstance(value, dict):
            found += _words_in(value)
        elif isinstance(value, list) and key not in ("states", "like", "evidence", "grid", "shape", "speaker"):
            found += [word for word in value if isinstance(word, str) and word.isidentifier()]
    return found

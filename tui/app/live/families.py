"""Sorts scenarios into families by what they extend, and into a course by their `library` key."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from attrs import Factory, frozen

from coordtui.engine import InputError
from coordtui.engine.scenario import Reader, built_in, read_layer, with_ancestors
from coordtui.engine.scenario.model import Listing

OTHER_TOPIC = "More scenarios"


@frozen
class ScenarioFile:
    """What can be said of a scenario without resolving it."""

    name: str
    """As it would be typed on the command line."""
    line: tuple[Path, ...]
    """The files that it extends, from the first, and then its own."""
    title: str
    description: str = ""
    listing: Listing = Factory(Listing)
    """Its own, and not one that it inherits."""
    error: str = ""
    conditions: str = ""
    """The labels and descriptions of its conditions, for a search."""

    @classmethod
    def read(cls, name: str, path: Path) -> "ScenarioFile":
        """A file's fault becomes its `error`, so that it hides no other scenario."""
        try:
            layers = with_ancestors(read_layer(path))
            own, description = layers.layers[-1].document, str(layers.table("description") or "")
            conditions = " ".join(_in_words(layer.document.get("conditions")) for layer in layers.layers)
        except InputError as error:
            return cls(name, (path.absolute(),), name, error=str(error))
        line = tuple((layer.source.folder / Path(layer.source.name).name).resolve() for layer in layers.layers)
        listing = Listing()
        with suppress(InputError, ValueError):  # the preview says what is wrong
            listing = Reader(lambda text, *_: int(text), lambda _: path).value(Listing, own.get("library", {}), ())
        return cls(name, line, str(own.get("title") or name), description, listing, conditions=conditions)


def _in_words(conditions: object) -> str:
    """Returns what a table of conditions says of them. It has not been checked yet, so it may be anything."""
    tables = conditions.values() if isinstance(conditions, dict) else ()
    return " ".join(
        str(each.get(key, "")) for each in tables if isinstance(each, dict) for key in ("label", "description")
    )


Families = dict[ScenarioFile, list[ScenarioFile]]
"""Each family's first scenario, with its variants."""


def shipped() -> list[ScenarioFile]:
    """Returns the scenarios of coordtui and of the installed packages."""
    return [ScenarioFile.read(name, path) for name, path in sorted(built_in().items())]


def families(files: Sequence[ScenarioFile]) -> Families:
    """A file is a variant of the earliest of these that it extends, unless it or a nearer one states a topic."""
    by_path = {file.line[-1]: file for file in files}
    found: Families = {}
    for file in files:
        line = [*(by_path[path] for path in file.line[:-1] if path in by_path), file]
        head = next((each for each in reversed(line) if each.listing.topic), line[0])
        found.setdefault(head, [])
        if head is not file:
            found[head].append(file)
    return found


def topics(files: Sequence[ScenarioFile]) -> dict[str, Families]:
    """Returns the families of each topic. Those that a newcomer should try first come first, as do their topics."""
    found: dict[str, Families] = {}
    every = families(files)
    for head in sorted(every, key=lambda head: (not head.listing.topic, _position(head))):
        found.setdefault(head.listing.topic or OTHER_TOPIC, {})[head] = every[head]
    return found


def first_steps(files: Sequence[ScenarioFile]) -> list[ScenarioFile]:
    """Returns the scenarios to try first, in order."""
    return sorted((file for file in files if file.listing.start_here is not None), key=_position)


def _position(file: ScenarioFile) -> float:
    return math.inf if file.listing.start_here is None else file.listing.start_here

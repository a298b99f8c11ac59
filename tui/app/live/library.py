"""What there is to open, as the library lists it: Start here, Recent, the user's folder, and then each topic."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from attrs import evolve, frozen
from rich.filesize import decimal

from coordtui.engine.running import counted
from coordtui.engine.scenario import built_in

from .families import Families, ScenarioFile, families, first_steps, shipped, topics
from .recent import Note, recent
from .searching import Found, search

LATEST, NEAREST, MOST_MATCHES = 3, 8, 60
"""How many entries are shown of Recent, of the user's folder, and of a search. The others are folded away."""


@frozen
class LibraryEntry:
    """One row. A "fold" only holds other entries, and a "heading" those of a whole section."""

    kind: Literal["heading", "fold", "scenario", "results", "recent"]
    key: str
    """Tells it from every other row, from one start of the app to the next."""
    label: str
    name: str = ""
    """What it opens, as that would be typed on the command line."""
    details: tuple[str, ...] = ()
    """The lines beneath its label."""
    keywords: str = ""
    """What else a search finds it by."""
    inside: tuple["LibraryEntry", ...] = ()
    note: Note | None = None
    size: int = 0
    """The bytes of its stored results."""

    def and_inside(self) -> Iterator["LibraryEntry"]:
        """Yields it, and every entry that it holds."""
        yield self
        for entry in self.inside:
            yield from entry.and_inside()

    @property
    def experiments(self) -> list["LibraryEntry"]:
        """Those of Recent that it is or holds."""
        return [entry for entry in self.and_inside() if entry.note]


@frozen
class LibraryRow:
    entry: LibraryEntry
    depth: int = 0
    is_unfolded: bool = False


def sections(folder: Path) -> list[LibraryEntry]:
    """Returns the headings that have anything under them."""
    found, packaged = search(folder), shipped()
    own = [ScenarioFile.read(str(path), path) for path in found.scenarios]
    originals = {(file.title, file.listing) for file in packaged}
    listed = [file for file in own if (file.title, file.listing) not in originals]  # a copy is not listed twice
    steps = enumerate([*first_steps(listed), *first_steps(packaged)], 1)
    start = (evolve(_scenario(file, f"{number}. {file.title}"), key=f"start {file.name}") for number, file in steps)
    headings = [_heading("Start here", start), recent_section(), _in_folder(folder, own, found)]
    for topic, its in topics([*packaged, *(file for file in listed if file.listing.topic)]).items():
        headings.append(_heading(topic, _families(its, topic)))
    return [heading for heading in headings if heading.inside]


def rows(headings: Sequence[LibraryEntry], unfolded: Collection[str], wanted: str = "") -> list[LibraryRow]:
    """Returns the rows to show: all that is not folded away, or else whatever has each of the `wanted` words."""
    if wanted.strip():
        headings = _matches(headings, wanted.casefold().split())

    def visible(entry: LibraryEntry, depth: int) -> Iterator[LibraryRow]:
        yield LibraryRow(entry, depth, entry.key in unfolded)
        for inner in entry.inside if entry.key in unfolded else ():
            yield from visible(inner, depth + 1)

    found = []
    for heading in headings:
        found += [LibraryRow(heading), *(row for entry in heading.inside for row in visible(entry, 0))]
    return found


def folds_around(key: str, headings: Sequence[LibraryEntry]) -> list[str]:
    """Returns the keys of the entries that must be unfolded for one to be seen."""
    entries = (entry for heading in headings for top in heading.inside for entry in top.and_inside())
    return [entry.key for entry in entries if entry.key != key and any(key == each.key for each in entry.and_inside())]


def _matches(headings: Sequence[LibraryEntry], words: list[str]) -> list[LibraryEntry]:
    """Returns the headings with just the entries that match, each once. Stored experiments come last."""
    found, seen = [], set()
    for heading in sorted(headings, key=lambda heading: (heading.key == "Start here", heading.key == "Recent")):
        matching = []
        for entry in heading.and_inside():
            text = " ".join([entry.label, entry.keywords, *entry.details]).casefold()
            if entry.name and entry.name not in seen and all(word in text for word in words):
                seen.add(entry.name)
                matching.append(evolve(entry, inside=()))
        if matching:
            found.append(evolve(heading, inside=_folded(matching, MOST_MATCHES, f"matches in {heading.key}", "more")))
    return found


def _heading(label: str, inside: Iterable[LibraryEntry]) -> LibraryEntry:
    return LibraryEntry("heading", label, label, inside=tuple(inside))


def _folded(entries: Sequence[LibraryEntry], shown: int, key: str, word: str) -> tuple[LibraryEntry, ...]:
    """Returns the first few entries, and a fold that holds the rest."""
    rest = tuple(entries[shown:])
    if len(rest) < 2:
        return tuple(entries)
    size = sum(entry.size for entry in rest)
    label = f"{len(rest):,} {word} · {decimal(size)}" if size else f"{len(rest):,} {word}"
    return (*entries[:shown], LibraryEntry("fold", key, label, inside=rest))


def _scenario(file: ScenarioFile, label: str, section: str = "") -> LibraryEntry:
    keywords = f"{file.name} {file.title} {file.description} {file.conditions} {section}"
    return LibraryEntry("scenario", f"{section} {file.name}", label, file.name, keywords=keywords)


def _families(found: Families, topic: str) -> Iterator[LibraryEntry]:
    for head, variants in found.items():
        inside = tuple(_scenario(file, file.title, topic) for file in variants)
        yield evolve(_scenario(head, head.title, topic), inside=inside)


def recent_section() -> LibraryEntry:
    """Returns the heading Recent, which holds the stored experiments."""
    notes = recent()
    if not notes:
        return _heading("Recent", ())
    from coordtui.plugins.storage.removal import stored_bytes  # filelock is slow to import

    entries = []
    for note in notes:
        size = stored_bytes(Path(note.folder))
        details = (f"{note.when} · {decimal(size)}", "" if note.finished else "unfinished", note.changes)
        entry = LibraryEntry("recent", note.folder, note.title, note.folder, tuple(filter(None, details)))
        entries.append(evolve(entry, keywords=f"recent {Path(note.scenario).name}", note=note, size=size))
    label = f"Recent · {decimal(sum(entry.size for entry in entries))}"
    return evolve(_heading("Recent", _folded(entries, LATEST, "older", "older")), label=label)


def _in_folder(top: Path, files: Sequence[ScenarioFile], found: Found) -> LibraryEntry:
    """Returns the section of the user's own files. All that lies in one subfolder is folded together."""

    def subfolder(path: Path) -> Path:
        parts = path.relative_to(top).parts
        return top / parts[0] if len(parts) > 1 else top

    def own(file: ScenarioFile, folder: Path) -> LibraryEntry:
        return _scenario(file, str(Path(file.name).relative_to(folder)))

    grouped: dict[Path, list[ScenarioFile]] = {}
    for file in files:
        grouped.setdefault(subfolder(Path(file.name)), []).append(file)
    entries: dict[Path, list[LibraryEntry]] = {top: []}
    for folder, its in grouped.items():
        entries[folder] = [
            evolve(own(head, folder), inside=tuple(own(file, folder) for file in variants))
            for head, variants in families(its).items()
        ]
    hidden = built_in()
    for path in found.results:
        name, label = f"./{path}" if str(path) in hidden else str(path), str(path.relative_to(subfolder(path)))
        entry = LibraryEntry("results", f"results {name}", label, name, ("stored results",), name)
        entries.setdefault(subfolder(path), []).append(entry)
    here = entries.pop(top)
    for folder, inside in sorted(entries.items()):
        here.append(LibraryEntry("fold", f"folder {folder.absolute()}", f"{folder.name}/", inside=tuple(inside)))
    heading = _heading("In this folder", _folded(here, NEAREST, "more in this folder", "more"))
    return heading if found.is_complete else evolve(heading, details=("only the nearest folders were searched",))


def summary_of(entry: LibraryEntry) -> str:
    """Returns a few words for what an entry has folded away."""
    return counted(len(entry.inside), "variant" if entry.kind == "scenario" else "item")


def question_before_deleting(entries: Sequence[LibraryEntry]) -> str:
    """Returns what the user must agree to before these entries of Recent are deleted."""
    own = [entry for entry in entries if entry.note and entry.note.is_in_data_folder]
    what = " · ".join([entries[0].label, *entries[0].details])
    lines = [what if len(entries) == 1 else f"{len(entries):,} experiments", ""]
    if own:
        lines.append(f"Delete {decimal(sum(entry.size for entry in own))} of results? That cannot be undone.")
    if len(own) < len(entries):
        lines.append("Results outside the data folder are only taken off this list, and are left as they are.")
    return "\n".join(lines)

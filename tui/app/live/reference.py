"""The manual's pages in sections, and the section that explains a place in a scenario."""

import re
from itertools import groupby
from pathlib import Path

from attrs import frozen

from coordtui.tui.authoring.completion.outline import Place, split_overlay

DOCS = Path(__file__).resolve().parents[3] / "docs"
"""In a checkout this is its docs folder, which a wheel holds as coordtui/docs."""
LANGUAGE = "language.md"
_RULES = ("definitions", "transition", "reward", "metrics")


@frozen
class Section:
    level: int
    title: str
    markdown: str

    @property
    def anchor(self) -> str:
        """What follows the # in a link to it."""
        return re.sub(r"[^\w -]", "", self.title.lower()).replace(" ", "-")


def sections_of(page: str) -> list[Section]:
    """Returns a page of the manual, cut at each heading. The list is empty if there is no such page."""
    if page not in (path.name for path in DOCS.glob("*.md")):
        return []
    parts: list[list[str]] = []
    in_code = False
    for line in (DOCS / page).read_text(encoding="utf-8").splitlines():
        in_code ^= line.startswith("```")
        if not parts or (re.match(r"#+ ", line) and not in_code):
            parts.append([])
        parts[-1].append(line)
    return [Section(lines[0].index(" "), lines[0].lstrip("# "), _without_tables(lines)) for lines in parts]


def _without_tables(lines: list[str]) -> str:
    """Returns Markdown in which each table is a list. In a terminal, its columns would be too narrow to read."""
    result = []
    for in_table, block in groupby(lines, key=lambda line: line.startswith("|")):
        if not in_table:
            result += list(block)
            continue
        headings, _, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in block)
        for first, *others in rows:
            if len(others) > 1:
                cells = zip(headings[1:], others, strict=False)
                others = [cell if heading == "meaning" else f"*{heading}:* {cell}" for heading, cell in cells if cell]
            result.append(f"- **{first}** — {' · '.join(others)}".replace("\\|", "|"))
    return "\n".join(result)


def link_for(place: Place) -> str:
    """Returns a link, such as `language.md#states`, to the section that explains a place."""
    overlay, path = split_overlay(place.path)
    if place.kind in ("header", "key") and place.typed:
        path = (*path, place.typed)
    match path:
        case ("learner", *_) | ("agents", _, "learner", *_):
            return "learners.md#the-rules"
        case ("agents", _, "match", *_):
            return "populations.md#pairs-and-roles"
        case ("agents", _, "network", *_):
            return "populations.md#networks"
        case ("claims", *_):
            return "statistics.md#claims"
        case ("replication", *_):
            return "statistics.md#a-protocol"
        case ("phases", *_) | () | ("after" | "like",) if "phases" in (*overlay[-2:-1], *path[:1]):
            return "phases.md#phases"
    return f"{LANGUAGE}#{_anchor_in_language(path, bool(overlay), place.kind == 'string')}"


def _anchor_in_language(path: tuple[str, ...], in_overlay: bool, in_string: bool) -> str:
    match path:
        case ("parameters" | "metrics", _, "label" | "description" | "range" | "better"):
            return "labels-and-descriptions"
        case ("label" | "description",) if in_overlay:
            return "labels-and-descriptions"
        case ("observations", _, "sound", *_):
            return "sounds"
        case ("observations", _, "belief", *_):
            return "beliefs"
        case ("parameters" | "agents" | "states" | "observations" | "experiment" | "view" as table, *_):
            return table
        case ("sweep", *_):
            return "ranges"
        case (table, *_) if table in _RULES and in_string:
            return "expressions"
        case () | ("like",) if in_overlay:
            return "overlays"
    return "tables"

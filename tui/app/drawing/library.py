"""The rows of the library, and what its preview says of one. Long text wraps, and is never cut off."""

import os

from rich.console import Group, RenderableType
from rich.filesize import decimal
from rich.table import Column, Table
from rich.text import Text

from ..live.library import LibraryEntry, LibraryRow, summary_of
from .palette import Palette

MOST_NAMED = 20


def draw_row(row: LibraryRow, palette: Palette, is_first: bool, is_marked: bool) -> RenderableType:
    """The text takes its colour from the list, so that it can be read under the cursor too."""
    entry = row.entry
    text = Text(entry.label, overflow="fold")
    if entry.kind == "heading":
        name, dot, size = entry.label.partition(" · ")
        text = Text.assemble("" if is_first else "\n", (name.upper(), f"bold {palette.accent}"), dot + size)
    elif entry.inside and not row.is_unfolded and entry.kind == "scenario":
        text.append(f" +{len(entry.inside)}", "italic")
    for line in entry.details:
        text.append(f"\n{line}", "italic")
    sign = "A" if is_marked else "·" if not entry.inside else "▾" if row.is_unfolded else "▸"
    margin = " " if entry.kind == "heading" else f" {'  ' * row.depth}{sign} "
    grid = Table.grid(Column(width=len(margin), no_wrap=True), Column(ratio=1, overflow="fold"), expand=True)
    grid.add_row(Text(margin, "bold" if is_marked else ""), text)
    return grid


def preview_fold(entry: LibraryEntry, palette: Palette) -> RenderableType:
    names = [Text(inner.label) for inner in entry.inside[:MOST_NAMED]]
    more = [Text(f"and {len(entry.inside) - MOST_NAMED:,} more")] if len(entry.inside) > MOST_NAMED else []
    hint = Text(f"{summary_of(entry)}: → shows and ← hides\n", palette.dim)
    return Group(Text(entry.label, f"bold {palette.accent}"), hint, *names, *more)


def with_particulars(preview: RenderableType, entry: LibraryEntry, palette: Palette) -> RenderableType:
    """Returns a preview, with the entry's name on the command line or else how it was stored."""
    facts = {"name": entry.name}
    if note := entry.note:
        facts = {"last run": note.when, "changed": note.changes or "nothing", "size": decimal(entry.size)}
        parent, name = os.path.split(note.folder)  # on two lines, or a narrow preview would break the name
        facts |= {"scenario": note.scenario or "not recorded", "folder": f"{os.path.join(parent, '')}\n{name}"}
    elif entry.inside:
        facts["folded"] = f"{summary_of(entry)}: → shows and ← hides"
    grid = Table.grid(Column(style=palette.dim, no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for name, fact in facts.items():
        grid.add_row(name, Text(fact))
    return Group(grid, Text(), preview) if entry.note else Group(preview, Text(), grid)

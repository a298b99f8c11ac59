"""Pictures of results: a sweep as a heat map, and paired differences as intervals around zero."""

import math
from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from coordtui.engine.evidence import Difference, Verdict

from ..live.findings import Sheet
from .canvas import Canvas, clipped, number
from .palette import Palette

OUTCOMES = {"holds": ("✓", "green"), "fails": ("✖", "red"), "undecided": ("?", "yellow")}


def draw_sheet(canvas: Canvas, sheet: Sheet, top: int, left: int) -> None:
    """Draws a heat map: from the row `top` and the column `left`, if there are more than fit."""
    palette, finite = canvas.palette, [mean for mean in sheet.means.values() if math.isfinite(mean)]
    if not finite:
        canvas.say("no runs yet")
        return
    low, high, margin = min(finite), max(finite), min(max(map(cell_len, sheet.rows)), canvas.width // 3) + 1
    wide = max(7, min((canvas.width - margin) // len(sheet.columns), 18))
    headings = 1 if max(map(cell_len, sheet.columns)) < wide else 2  # long ones take turns on two rows
    room = canvas.height - 1 - max(headings, 2)
    tall = max((n for n in (3, 5) if n * len(sheet.rows) <= room), default=1)
    across, down = max((canvas.width - margin) // wide, 1), max(room // tall, 1)
    columns = sheet.columns[max(0, min(left, len(sheet.columns) - across)) :][:across]
    rows = sheet.rows[max(0, min(top, len(sheet.rows) - down)) :][:down]
    draw_scale(canvas, low, high)
    if len(rows) * len(columns) < len(sheet.rows) * len(sheet.columns):
        canvas.put(0, canvas.height - 1, "arrows scroll", palette.dim)
    canvas = canvas.part(
        (canvas.width - margin - wide * len(columns)) // 2, (canvas.height - 1 - headings - tall * len(rows)) // 2
    )
    for j, column in enumerate(columns):
        heading = clipped(column, headings * (wide - 1))
        x = margin + j * wide + (wide - cell_len(heading)) // 2
        canvas.put(max(min(x, canvas.width - cell_len(heading)), 0), j % headings, heading, bold=True)
    for i, row in enumerate(rows):
        canvas.put(0, headings + i * tall + tall // 2, clipped(row, margin - 1).rjust(margin - 1), bold=True)
        for j, column in enumerate(columns):
            mean, square = (
                sheet.means.get((row, column), math.nan),
                canvas.part(margin + j * wide, headings + i * tall, wide, tall),
            )
            ink, paper = palette.heat((mean - low) / (high - low) if low < high and math.isfinite(mean) else 0.0)
            square.fill(0, 0, wide, tall, paper)
            square.centre(tall // 2, number(mean), ink)


def draw_scale(canvas: Canvas, low: float, high: float) -> None:
    """Draws the colours of a heat map on the last row, between the values at their ends."""
    palette, y = canvas.palette, canvas.height - 1
    x = canvas.put(max(canvas.width - 40, 0) // 2, y, number(low).rjust(9), palette.dim) + 1
    for i in range(20):
        canvas.fill(x + i, y, 1, 1, palette.heat(i / 19)[1])
    canvas.put(x + 21, y, number(high), palette.dim)


def interval_bar(difference: Difference, among: Sequence[Difference], width: int, palette: Palette) -> Text:
    """Returns a picture of an interval, on a scale that all share. It is hollow if it holds zero."""
    ends = [x for each in among for x in (each.low, each.mean, each.high, 0.0) if math.isfinite(x)]
    least, most = min(ends), max(ends)

    per_column = (most - least) / (width - 3) or 1
    zero = round(-least / per_column) + 1

    def column(x: float) -> int:
        """Zero is exactly at its line, and any other value keeps to its own side of that."""
        away = max(round(abs(x) / per_column), 1) if x else 0
        return max(0, min(zero + (away if x > 0 else -away), width - 1))

    if not all(map(math.isfinite, (difference.low, difference.mean, difference.high))):
        return Text()
    clear, line = difference.low > 0 or difference.high < 0, [" "] * width
    for x in range(column(difference.low), column(difference.high) + 1):
        line[x] = "━" if clear else "─"
    line[column(0)] = "│" if line[column(0)] == " " else "┼"
    line[column(difference.mean)] = "●" if clear else "○"
    text = Text("".join(line), palette.hues["green"] if clear else palette.dim)
    text.highlight_words(["│"], palette.line)
    return text


def claims(verdicts: Sequence[Verdict], note: str, palette: Palette) -> RenderableType:
    """Returns the verdicts, under the scenario's note on how to read them."""
    if not verdicts:
        advice = "Claims go in [claims.NAME]. Those that need a protocol are judged by coordtui replicate."
        return Text(f"The scenario states no claim that these cells can decide.\n{advice}", palette.dim)
    table = Table.grid(Column(no_wrap=True), Column(), padding=(0, 2))
    for verdict in verdicts:
        sign, hue = OUTCOMES[verdict.outcome]
        outcome = Text(f"{sign} {verdict.outcome}", f"bold {palette.hues[hue]}")
        table.add_row(outcome, Text.assemble(verdict.says, "\n", (verdict.detail, palette.dim), "\n"))
    return Group(Text(f"{note}\n", palette.hues["orange"]), table) if note else table

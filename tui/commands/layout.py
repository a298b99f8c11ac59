"""Tables as lines of text that fit a terminal. They are laid out here because Rich takes seconds over a long sweep."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..explaining.glossary import Term

Row = tuple[list[str], list[str]]
"""Some names, and then some figures."""


def table(names: list[str], figures: list[str], rows: list[Row], width: int) -> Iterator[str]:
    """Yields lines with names to the left and figures to the right. Names that leave no room go above the figures."""
    texts = [[printable(text) for text in (*left, *right)] for left, right in [(names, figures), *rows]]
    widths, split = [max(map(len, column)) for column in zip(*texts, strict=True)], len(names)
    fits = sum(widths) + 2 * len(widths) <= width
    for i, row in enumerate(texts if rows else ()):
        padded = [
            text.ljust(n) if j < split else text.rjust(n) for j, (text, n) in enumerate(zip(row, widths, strict=True))
        ]
        if fits:
            yield "  ".join(["", *padded]).rstrip()
            continue
        if i:
            parts = zip(texts[0], row[:split], strict=False)
            told = (text if name in ("condition", "metric") else f"{name}={text}" for name, text in parts if text)
            yield from textwrap.wrap(" ".join(told), width, initial_indent="  ", subsequent_indent="  ")
        yield "  ".join(["  ", *padded[split:]]).rstrip()


def matrix(corner: str, columns: list[str], rows: list[tuple[str, list[str]]], width: int) -> Iterator[str]:
    """Yields a table with one name for each row. Columns that do not fit go on in another table below it."""
    left = max(len(printable(name)) for name in [corner, *(name for name, _ in rows)])
    by_column = zip(columns, *(figures for _, figures in rows), strict=True)
    widths = [2 + max(len(printable(text)) for text in column) for column in by_column]
    firsts = [0]
    for column in range(1, len(columns)):
        if 2 + left + sum(widths[firsts[-1] : column + 1]) > width:
            firsts.append(column)
    for first, end in pairwise([*firsts, len(columns)]):
        if first:
            yield ""
        shown = slice(first, end)
        yield from table([corner], columns[shown], [([name], figures[shown]) for name, figures in rows], width)


def key(terms: Sequence[Term], width: int) -> Iterator[str]:
    """Yields an empty line, and then what each described term means. It yields nothing if none is described."""
    described = [term for term in terms if term.is_described]
    margin = 4 + min(max((len(term.name) for term in described), default=0), width // 3)
    if described:
        yield ""
    for term in described:
        name = f"  {printable(term.name)}  ".ljust(margin)
        yield from textwrap.wrap(
            printable(term.explanation), width, initial_indent=name, subsequent_indent=" " * margin
        )


def wrapped(text: str, width: int, indent: str = "") -> list[str]:
    """Returns a sentence or a heading as printable lines."""
    return textwrap.wrap(
        printable(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def printable(text: str) -> str:
    """Returns text with its control characters escaped, so that a stranger's title cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)

"""Text as statements: a keyword, the fields after it on its line, and the rows below."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coordtui.engine import Floats, suggest

HEADER = (
    "agents",
    "discount",
    "values",
    "states",
    "start",
    "start include",
    "start exclude",
    "actions",
    "observations",
)
BODY = ("T", "O", "R")

Words = tuple[str, ...]

_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_LARGEST = 1e100  # sums of numbers this large cannot overflow
_ROUNDING = 5.0001e-7  # tables are written to six decimals
_LEAST_TOLERANCE = 2.5e-6


class FormatError(Exception):
    """A line and what is wrong with it. The reader adds the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause


class TextLine(NamedTuple):
    line: int
    words: Words


class Statement(NamedTuple):
    """`fields` lie between the colons, so the last is empty when the line ends with one."""

    line: int
    keyword: str
    fields: list[Words]
    rows: list[TextLine]


def split(text: str) -> list[Statement]:
    statements: list[Statement] = []
    for line, (first, *fields) in _lines(text):
        if fields:
            keyword = " ".join(first)
            if keyword not in BODY and keyword not in HEADER:
                raise FormatError(line, f"unknown keyword {quoted(keyword)}.{suggest(keyword[:40], HEADER + BODY)}")
            statements.append(Statement(line, keyword, fields, []))
        elif statements:
            statements[-1].rows.append(TextLine(line, first))
        else:
            raise FormatError(line, f'expected a statement such as "agents: 2", found {quoted(" ".join(first))}')
    return statements


def _lines(text: str) -> Iterator[tuple[int, list[Words]]]:
    # Not splitlines, which also breaks at characters that an editor does not count as the end of a line.
    for line, whole in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        content = whole.partition("#")[0]
        if "\0" in content:
            raise FormatError(line, "this is not UTF-8 text. Save the file as UTF-8")
        if '"' in content:
            yield line, [tuple(map(_unquoted, field.split())) for field in content.split(":")]
        elif content.strip():
            yield line, [tuple(field.split()) for field in content.split(":")]


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 2 and word[0] == word[-1] == '"' else word


def quoted(text: str) -> str:
    """Returns the file's own text for a message: short, and with nothing that a terminal would act on."""
    shown = "".join(character if character.isprintable() else "?" for character in text[:60])
    return f'"{shown}..."' if len(text) > 60 else f'"{shown}"'


def number(line: int, word: str) -> float:
    if not _NUMBER.fullmatch(word):
        raise FormatError(line, f"expected a number, found {quoted(word)}")
    if abs(value := float(word)) > _LARGEST:
        raise FormatError(line, f"{quoted(word)} is too large. The limit is {_LARGEST:g}")
    return value


def probability(line: int, word: str) -> float:
    if not 0 <= (value := number(line, word)) <= 1 + _LEAST_TOLERANCE:
        raise FormatError(line, f"the probability {value:g} is outside 0 to 1")
    return value


def tolerance(rows: Floats) -> Floats:
    """Returns how far from 1 the sum of each row may be. Every probability that is not 0 may have been rounded."""
    return np.asarray(np.maximum(_LEAST_TOLERANCE, _ROUNDING * np.count_nonzero(rows, axis=-1, keepdims=True)))


def check_width(row: TextLine, width: int, each: str) -> None:
    if len(row.words) != width:
        raise FormatError(
            row.line, f"expected one number for each {each} ({width}) on one line, found {len(row.words)}"
        )


def check_no_more(rows: list[TextLine]) -> None:
    if rows:
        line, words = rows[0]
        raise FormatError(line, f"{quoted(' '.join(words))} belongs to no statement. Is a colon missing?")

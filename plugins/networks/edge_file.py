"""Reads the text of an edge list into nodes and edges. Which node is which member is not decided here."""

import codecs
import csv
import gzip
import io
import re
import unicodedata
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple, cast

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import MAX_EDGES, Unsuitable

MAX_BYTES = 1_000_000_000
MAX_LINE = 10_000
MAX_NODES = 2_000_000
"""More than any population has, so that a count that is merely wrong can be corrected in the message."""
SAMPLE = 1000
"""How many lines show the separator and the header."""

_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]{3,5}[!?])|%|//|sep=)")  # #N/A and #REF! are a spreadsheet's errors
_LAST_COMMENT = re.compile(r'\s#[^"]*$|\s\{.*\}$')  # NetworkX writes an edge's data in braces
_COLUMN_PAIRS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
    ("fromnodeid", "tonodeid"),
    ("id1", "id2"),
    ("v1", "v2"),
    ("ego", "alter"),
    ("sender", "receiver"),
)


class EdgeFileError(Unsuitable):
    def __init__(self, file: Path, line: int | None, cause: str) -> None:
        super().__init__(f"{file}:{line}: {cause}" if line else f"{file}: {cause}")


@frozen(eq=False)
class EdgeFile:
    nodes: dict[str, int]
    """Each node as it is written, with the first line that has it, in that order."""
    edges: NDArray[np.int32]
    """Pairs of positions in `nodes`."""
    may_have_header: bool
    """Whether the first edge could as well be a header, because no other line has either of its names."""


class _Row(NamedTuple):
    line: int
    fields: list[str]


class _Columns(NamedTuple):
    source: int = 0
    target: int = 1
    weight: int | None = 2


def number(text: str) -> float | None:
    """Returns the number that a field spells, or None. Names such as Nan and Inf spell none."""
    if text.isdecimal() and len(text) < 100:
        return int(text)
    return float(text.replace(",", ".")) if re.fullmatch(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", text) else None


def read_edge_file(file: Path) -> EdgeFile:
    """Returns what a file holds. Raises `EdgeFileError` with the line and the cause."""
    try:
        status = file.stat()
        if not file.is_file():
            raise EdgeFileError(file, None, "this is not a file.")
        return _read(file, (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise EdgeFileError(file, None, f"this gzip file is damaged: {error}.") from None
    except (OSError, ValueError) as error:
        raise EdgeFileError(file, None, f"{getattr(error, 'strerror', None) or error}.") from None


@lru_cache(maxsize=4)
def _read(file: Path, version: tuple[int, ...]) -> EdgeFile:
    """Every cell asks for the file, but each version of it is read once."""
    _check_size(file)
    with _open(file) as data:
        encoding = "utf-16" if data.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        data.seek(0)
        lines = _lines(file, io.TextIOWrapper(data, encoding, errors="backslashreplace"))
        sample = list(islice(lines, SAMPLE))
        separator = _separator(text for _, text in sample)
        rows = (_Row(line, fields) for line, text in chain(sample, lines) if (fields := _fields(text, separator)))
        first_rows = list(islice(rows, SAMPLE))
        if _is_padded(first_rows):
            rows = (_Row(line, [field for field in fields if field]) for line, fields in chain(first_rows, rows))
            first_rows = list(islice(rows, SAMPLE))
        header = _header(first_rows)
        if header is None and separator == " ":
            _check_names_are_single_words(file, first_rows)
        body = chain((row for row in first_rows if header is None or row.line > header.line), rows)
        return _collect(file, body, header)


def _open(file: Path) -> IO[bytes]:
    with file.open("rb") as data:
        is_gzip = data.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(file)) if is_gzip else file.open("rb")


def _check_size(file: Path) -> None:
    """Refuses a file that is too large before it is parsed, which takes far longer."""
    lines = 0
    with _open(file) as data:
        while chunk := data.read(1 << 20):
            lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
            if lines > MAX_EDGES + SAMPLE or data.tell() > MAX_BYTES:
                raise EdgeFileError(file, None, f"an edge list has at most {MAX_EDGES:,} lines and 1 GB of text.")


def _lines(file: Path, stream: IO[str]) -> Iterator[tuple[int, str]]:
    """Yields the number and the text of each line that is more than a comment."""
    for line, text in enumerate(iter(lambda: stream.readline(MAX_LINE), ""), 1):
        if "\0" in text:
            raise EdgeFileError(file, line, "this is not plain text. Save it as CSV, in UTF-8.")
        if len(text) == MAX_LINE:
            raise EdgeFileError(file, line, "this line is too long. Write one edge on each line.")
        text = unicodedata.normalize("NFKC", text).rstrip()  # so that names which look the same are the same
        if text and not _COMMENT.match(text):
            yield line, _LAST_COMMENT.sub("", text) if "#" in text or "{" in text else text


def _separator(lines: Iterable[str]) -> str:
    """Returns what separates the fields of most lines. A name may hold the separators that come later in the list."""
    votes: Counter[str] = Counter()
    for text in lines:
        unquoted = re.sub(r'"[^"]*"', "", text).strip(" ")
        votes.update([separator for separator in "\t;,| " if separator in unquoted][:1])
    return max("\t;,| ", key=lambda separator: votes[separator]) if votes else " "


def _fields(text: str, separator: str) -> list[str]:
    """Returns a line's fields, without the empty ones at its end."""
    if '"' in text:
        text = " ".join(text.split()) if separator == " " else text
        fields = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    elif separator == " " or (separator not in text and text.replace(" ", "").isdecimal()):
        return text.split()
    else:
        fields = text.split(separator)
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _is_padded(rows: list[_Row]) -> bool:
    """Returns whether empty fields only line the columns up, as they do if every row has as many others."""
    filled = {len(fields) - fields.count("") for _, fields in rows if len(fields) > 1}
    return len(filled) == 1 and any("" in fields for _, fields in rows)


def _named_columns(fields: list[str]) -> tuple[int, int] | None:
    """Returns the columns of an edge's ends, if the fields have the usual names for them."""
    names = [re.sub(r"[\W_]", "", field).lower() for field in fields]
    for source, target in _COLUMN_PAIRS:
        if source in names and target in names:
            return names.index(source), names.index(target)
    return None


def _header(rows: list[_Row]) -> _Row | None:
    """Returns the row that names the columns, if one surely does. Any rows above it are titles."""
    for at, row in enumerate(rows[:10]):
        above = {field for each in rows[: at + 1] for field in each.fields if field}
        below = [each.fields for each in rows[at + 1 :] if len(each.fields) > 1]
        if any(number(field) is not None for field in above) or any(above & set(fields[:2]) for fields in below):
            break
        over_numbers = any(all(number(field) is not None for field in column) for column in zip(*below, strict=False))
        if len(row.fields) > 1 and (_named_columns(row.fields) or over_numbers):
            following = rows[at + 1 : 10]
            return next((each for each in following if _named_columns(each.fields)), row)
    return None


def _columns(header: _Row | None) -> _Columns:
    if header is None:
        return _Columns()
    named = [at for at, field in enumerate(header.fields) if field]  # pandas and R leave the row numbers unnamed
    source, target = _named_columns(header.fields) or (named[:2] if len(named) > 1 else (0, 1))
    names = [field.lower() for field in header.fields]
    return _Columns(source, target, names.index("weight") if "weight" in names else None)


def _check_names_are_single_words(file: Path, rows: list[_Row]) -> None:
    for line, fields in rows:
        if len(fields) > 2 and number(fields[1]) is None and number(fields[2]) is None:
            advice = "If names have spaces in them, separate the nodes with a comma or a tab. Otherwise, add a header."
            raise EdgeFileError(file, line, f"it is unclear which two of these words are the nodes. {advice}")


def _collect(file: Path, rows: Iterable[_Row], header: _Row | None) -> EdgeFile:
    """Returns the nodes and edges of the rows under the header."""
    source, target, weight = _columns(header)
    positions: dict[str, int] = {}
    first_lines: list[int] = []
    ends = array("i")
    model = header  # the row whose number of columns the others must have
    alone: set[str] = set()

    def position(name: str, line: int) -> int:
        if name not in positions:
            if not name:
                raise EdgeFileError(file, line, "a node is missing. An edge needs both its ends.")
            if len(positions) == MAX_NODES:
                raise EdgeFileError(file, line, f"there are over {MAX_NODES:,} nodes, which no population has.")
            positions[name] = len(positions)
            first_lines.append(line)
        return positions[name]

    for row in rows:
        line, fields = row
        if len(fields) == 1 or len(fields) == source + 1 == target:
            position(fields[-1], line)
            alone.add(fields[-1])
            continue
        model = model or row
        may_be_shorter = header is not None and max(source, target) < len(fields) < len(model.fields)
        if len(fields) != len(model.fields) and not may_be_shorter:
            cause = f"this line has {len(fields)} columns, but line {model.line} has {len(model.fields)}."
            raise EdgeFileError(file, line, f"{cause} Write one edge on each line, and start any other line with #.")
        if header and fields == header.fields:  # files that were joined
            continue
        if weight is not None and weight < len(fields) and fields[weight][:1] in "0.-" and number(fields[weight]) == 0:
            cause = "a weight of 0 may mean an edge or none. Write only the pairs that are neighbours, and no matrix."
            raise EdgeFileError(file, line, f"{cause} If this column is not a weight, name it in a header.")
        ends.extend((position(fields[source], line), position(fields[target], line)))
    if not ends:
        raise EdgeFileError(file, None, "it has no edges. Write two nodes on each line, such as 0 1 or Ann,Bob.")
    edges, names = np.frombuffer(ends, np.int32).reshape(-1, 2), list(positions)
    stands_apart = edges[0].tolist() == [0, 1] and not (edges[1:] < 2).any() and not alone & set(names[:2])
    may_have_header = header is None and stands_apart and all(number(name) is None for name in names[:2])
    return EdgeFile(dict(zip(names, first_lines, strict=True)), edges, may_have_header)

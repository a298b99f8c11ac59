"""Spells a table as CSV for readers, such as DuckDB and polars, that guess each column's type from its first rows."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
from pyarrow import compute

from coordtui.engine import CellResult, Results
from coordtui.engine.results import columns_of, pieces

_FORMULA = r"^([=@\t\r]|[+-].*[^0-9.e+-])"
_BOOLEANS = {"true": "true", "t": "true", "yes": "true", "false": "false", "f": "false", "no": "false"}
_NOT_FINITE = {"nan": "NaN", "-nan": "NaN", "inf": "1e999", "-inf": "-1e999"}
"""polars takes `nan` for a word, and DuckDB takes `inf` for a date."""


def write_table(results: Results, file: BinaryIO, table: str) -> None:
    """Writes the header and the rows. Text that a reader would run, or merge with other text, gets an apostrophe."""
    tables = pieces(results.cells, table)
    names = next(tables).schema.names
    summary = results.to_arrow("summary")  # it has every text that the longer tables have
    of_cells = ["cell", "condition", *(column.name for column in columns_of(c.settings for c in results).values())]
    marked = {name for name in (*of_cells, "metric") if _would_merge(summary[name])}
    file.write(",".join(_quoted(pa.array(names)).to_pylist()).encode() + b"\n")
    labels = _leading_cells(summary.select(of_cells))
    leading = [cell for cell in results if cell.label in labels]
    for piece in _with_leading_rows(tables, leading, table):
        fields = [_spelt(piece[name].combine_chunks(), name in marked) for name in names]
        lines = compute.binary_join_element_wise(*fields, ",", null_handling="replace")
        whole = compute.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0]
        file.write(whole.as_buffer())
        file.write(b"\n")


def _with_leading_rows(tables: Iterator[pa.Table], leading: list[CellResult], table: str) -> Iterator[pa.Table]:
    """Yields the first row of each of the leading cells, and then all the other rows in order."""
    moved = set()
    for piece in pieces(leading, table) if len(leading) > 1 else ():
        if len(piece) and (label := piece["cell"][0].as_py()) not in moved:
            moved.add(label)
            yield piece.slice(0, 1)
    for piece in tables:
        label = piece["cell"][0].as_py()
        rest = piece.slice(1) if label in moved else piece
        moved.discard(label)
        if len(rest):
            yield rest


def _leading_cells(cells: pa.Table) -> set[str]:
    """Returns the labels of the first cells that, between them, show every kind of value that each column holds."""
    labels = cells["cell"].to_pylist()
    leading = set(labels[:1])
    for name in cells.column_names:
        kinds = [_kind(value) for value in cells[name].to_pylist()]
        needed = {"word"} if "word" in kinds else set(kinds) - {"empty"}  # one word makes a column text
        if cells[name].type == pa.string() and kinds[:1] == ["empty"] and needed == {"word"}:
            continue  # so does emptiness
        leading.update(labels[kinds.index(kind)] for kind in needed)
    return leading


def _kind(value: str | float | None) -> str:
    """Returns the type that a reader may guess from one value."""
    if value is None or value == "":
        return "empty"
    text = str(value).strip().lower()
    if text in _BOOLEANS:
        return "boolean" if text in ("true", "false") else "boolean for DuckDB only"
    if re.fullmatch(r"[+-]?[0-9]+", text):
        return "integer" if abs(float(text)) < 2**63 else "long integer"
    if re.fullmatch(r"[0-9]+([-/:.t ][0-9]+){2,}|[0-9]+:[0-9]+", text):
        return "time" if ":" in text else "date"
    try:
        float(text)
    except ValueError:
        return "word"
    return "float"


def _would_merge(column: pa.ChunkedArray) -> bool:
    """Returns whether a reader would take two texts of a column for one value, such as `1.1` and `1.10`."""
    texts = [text for text in column.unique().to_pylist() if text] if column.type == pa.string() else []
    kinds = set(map(_kind, texts))
    if all(kind.startswith("boolean") for kind in kinds):
        return len({_BOOLEANS[text.strip().lower()] for text in texts}) < len(texts)
    if kinds <= {"integer", "long integer"}:
        return len(set(map(int, texts))) < len(texts)
    return kinds <= {"integer", "long integer", "float"} and len(set(map(float, texts))) < len(texts)


def _spelt(column: pa.Array, marked: bool) -> pa.Array:
    """Returns a column as CSV fields. A float always has a point or an exponent, and keeps every digit."""
    if column.type == pa.string():
        distinct = column.dictionary_encode()
        return _quoted(distinct.dictionary, marked).take(distinct.indices)
    texts = column.cast(pa.string())
    if column.type != pa.float64():
        return texts
    is_whole = compute.ascii_is_decimal(compute.ascii_ltrim(texts, "-"))
    texts = compute.if_else(is_whole, compute.binary_join_element_wise(texts, ".0", ""), texts)
    not_finite = pa.array(_NOT_FINITE.values()).take(compute.index_in(texts, pa.array(list(_NOT_FINITE))))
    return compute.coalesce(not_finite, texts)


def _quoted(texts: pa.Array, marked: bool = False) -> pa.Array:
    texts = compute.replace_substring_regex(texts, "^(.)" if marked else _FORMULA, r"'\1", max_replacements=1)
    return compute.binary_join_element_wise('"', compute.replace_substring(texts, '"', '""'), '"', "")

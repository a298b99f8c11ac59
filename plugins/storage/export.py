"""Results as tidy CSV, written a piece at a time."""

import os
from pathlib import Path
from typing import BinaryIO

from coordtui.engine import Results, user_path

from .inputs import texts_by_key
from .outputs import open_output

TABLES = ("curves", "final", "summary")


def write_csv(results: Results, path: str | Path, table: str = "curves") -> None:
    """Writes one of the tables of `Results.to_arrow`. It replaces only a CSV file that the scenario does not read."""
    path = user_path(path)
    # Results do not say in which folder a file lay, so any file of the same name is taken for it.
    names = {Path(text).name for cell in results.cells for _, text in texts_by_key(cell.document)}
    inputs = [each for each in (path, Path(os.path.realpath(path))) if each.name in names]
    with open_output(path, ".csv", inputs) as file:
        stream_csv(results, file, table)


def stream_csv(results: Results, file: BinaryIO, table: str = "curves") -> None:
    """Writes one of the tables of `Results.to_arrow` to an open file."""
    from .csv_format import write_table

    write_table(results, file, table)

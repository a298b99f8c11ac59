"""Tables and progress in the terminal. Nothing that a user wrote is read as markup."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.table import Table


def table(*headers: str, title: str | None = None) -> "Table":
    from rich import box
    from rich.table import Column, Table

    columns = (Column(header, overflow="fold") for header in headers)
    return Table(*columns, title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False)


def show(*things: object) -> None:
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    for thing in things:
        console.print(thing)


def note(text: str) -> None:
    print(text, file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Yields a function that moves a progress bar: that of the runs, or with `compiling`, that of the programs.

    The bars are on standard error, and only if that is a terminal.
    """
    if not sys.stderr.isatty():
        yield lambda done, total, compiling=False: None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    counts = progress.MofNCompleteColumn(), progress.TextColumn("{task.fields[unit]}"), progress.TimeRemainingColumn()
    with progress.Progress(*columns, *counts, console=Console(stderr=True), transient=True) as bar:
        runs = bar.add_task(f"{label}: starting", total=None, unit="runs")
        programs = bar.add_task("compiling", visible=False, unit="programs")

        def move(done: int, total: int, compiling: bool = False) -> None:
            if compiling:
                bar.update(programs, completed=done, total=total, visible=done < total)
            else:
                bar.update(runs, description=label, completed=done, total=total)

        yield move

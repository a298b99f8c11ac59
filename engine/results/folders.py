"""What the engine asks of the plugin that keeps results in folders. It is imported only once a folder is named."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from .. import registry
from ..running.runs import Runs
from ..running.scheduler import Executor
from ..scenario.study import Cell, Study
from .results import Results

Notify = Callable[[str], None]


class Store(Protocol):
    """Where an experiment's runs go as they finish: a `Spool`, or a folder."""

    kept: dict[Cell, list[Runs]]
    """Each cell's runs so far, with those that were there already."""
    versions: dict[str, str]

    def keep(self, cell: Cell, runs: Runs) -> None:
        """Takes some consecutive runs of a cell."""


class Folders(Protocol):
    def open_results(self, path: Path, *, notify: Notify) -> Results:
        """Returns the runs that a folder holds."""

    def load_study(
        self, folder: Path, conditions: Iterable[str], settings: Mapping[str, Any], runs: int | None
    ) -> Study:
        """Returns the chosen cells of the experiment that a folder holds, ready to run again."""

    def finished_results(self, study: Study) -> Results | None:
        """Returns the stored results of a study from `load_study`, or None if its folder lacks some of the runs."""

    def verify_study(self, study: Study, executor: Executor, notify: Notify) -> None:
        """Raises `InputError` unless a study from `load_study` still gives the runs that its folder holds."""

    def writing(self, folder: Path, study: Study, executor: Executor, notify: Notify) -> AbstractContextManager[Store]:
        """Opens a folder for the study's runs. Raises `InputError` if it holds another experiment."""


def folders() -> Folders:
    """Returns the plugin."""
    service: Folders = registry.service("folders")
    return service

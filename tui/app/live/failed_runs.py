"""Errors that came to light only when a scenario ran, and which checking its text would not find."""

import re
from pathlib import Path

from attrs import frozen

from coordtui.engine import Study
from coordtui.engine.scenario import Source

from .editing import path_of
from .request import Request


@frozen
class Mistake:
    """An error as the editor shows it. Its line is 0 unless it is in the file that is being edited."""

    message: str
    line: int = 0
    column: int = 0

    @classmethod
    def of(cls, error: str, file: str) -> "Mistake":
        """Reads the text of an error, in which `file` is the name of the file that is being edited."""
        if place := re.match(rf"{re.escape(file)}:((\d+):(\d+): .*)", error, re.DOTALL):
            return cls(f"line {place[1]}", int(place[2]), int(place[3]))
        return cls(error.removeprefix(f"{file}:").strip())


@frozen
class _FailedRun:
    error: str
    overrides: list[str]
    sources: list[Source]
    """The scenario's file, after those that it extends, with the texts that ran."""


class FailedRuns:
    """The error of each scenario whose latest experiment failed."""

    def __init__(self) -> None:
        self._by_file: dict[Path, _FailedRun] = {}

    def note(self, request: Request, study: Study, error: str) -> None:
        """Records how an experiment stands. `error` is empty if nothing has gone wrong."""
        sources = [layer.source for layer in study.files.layers]
        self._by_file.pop(path := path_of(sources[-1]).resolve(), None)
        if error:
            self._by_file[path] = _FailedRun(error, request.overrides, sources)

    def mistake_in(self, path: Path, text: str) -> Mistake | None:
        """Returns the error of the latest run that failed on this text of a file, if there is one."""
        for run in reversed(self._by_file.values()):
            own = next((source for source in run.sources if path_of(source).resolve() == path.resolve()), None)
            if own is None or (own.text is not None and own.text.splitlines() != text.splitlines()):
                continue
            mistake = Mistake.of(run.error, own.name)
            concerns_file = mistake.line or own is run.sources[-1]
            if concerns_file and all(_is_unchanged(source) for source in run.sources if source is not own):
                changes = f" with {', '.join(run.overrides)}" if run.overrides else ""
                return Mistake(f"The run{changes} failed: {mistake.message}", mistake.line, mistake.column)
        return None


def _is_unchanged(source: Source) -> bool:
    try:
        return source.text is None or source.text == path_of(source).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        return False

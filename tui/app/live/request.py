"""What the user has asked to run: enough to load it, and to say it again on the command line."""

import json
import shlex
from pathlib import Path
from typing import Any

from attrs import Factory, evolve, frozen

from coordtui.engine.errors import InputError
from coordtui.engine.running.experiment import load
from coordtui.engine.scenario import files
from coordtui.engine.scenario.overlays import parse_value
from coordtui.engine.scenario.study import Study

FLAGS = {"experiment.runs": "--runs", "experiment.trials": "--trials", "experiment.seed": "--seed"}


@frozen
class Request:
    scenario: str = ""
    conditions: tuple[str, ...] = ()
    settings: dict[str, Any] = Factory(dict)
    sweep: dict[str, list[Any]] = Factory(dict)
    workers: int | None = None
    plugins: tuple[str, ...] = ()
    plain: bool = False

    def load(self, text: str | None = None) -> Study:
        """With `text`, that is read in place of the file."""
        return load(self.scenario, text=text, conditions=self.conditions, set=self.settings, sweep=self.sweep)

    def of(self, scenario: str) -> "Request":
        """Another scenario, on the same workers and plugins."""
        return evolve(self, scenario=scenario, conditions=(), settings={}, sweep={})

    @property
    def path(self) -> Path:
        return files.find(self.scenario)

    @property
    def command(self) -> str:
        words = ["coordtui", "run", f"./{self.scenario}" if self.scenario.startswith("-") else self.scenario]
        for name in self.conditions:
            words += ["--condition", name]
        for key, value in self.settings.items():
            words += [FLAGS[key], typed(value)] if key in FLAGS else ["--set", f"{key}={typed(value)}"]
        for key, values in self.sweep.items():
            words += ["--sweep", f"{key}={','.join(map(_toml, values))}"]
        for file in self.plugins:
            words += ["--plugin", file]
        return shlex.join(words)


def typed(value: Any) -> str:
    """The text that `parse_value` reads as this value."""
    return value if isinstance(value, str) and value and parse_value(value) == value else _toml(value)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)


def explain(error: BaseException) -> str:
    """Bad input explains itself. Anything else came from a plugin or from us, so it needs its place."""
    if isinstance(error, InputError | OSError):
        return str(error)
    place, frame = "", error.__traceback__
    while frame:
        place, frame = f" ({Path(frame.tb_frame.f_code.co_filename).name}, line {frame.tb_lineno})", frame.tb_next
    return f"{type(error).__name__}: {error}{place}"

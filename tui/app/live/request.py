"""What the user has asked to run: enough to load it, and to say it again on the command line."""

import json
from itertools import starmap
from pathlib import Path
from typing import Any

from attrs import Factory, evolve, frozen

from coordtui.engine import Cell, InputError, Study, load, shell_quote
from coordtui.engine.scenario import Spelt, built_in, find_scenario, key_path, parse_value
from coordtui.plugins.storage.folder import is_results

FLAGS = {"experiment.runs": "--runs", "experiment.trials": "--trials", "experiment.seed": "--seed"}
LONGEST_VALUE = 24
"""A longer value is left out where a change is said in brief."""


@frozen
class Request:
    """A scenario or a folder of results, with the options of the command line."""

    scenario: str = ""
    conditions: tuple[str, ...] = ()
    settings: dict[str, Any] = Factory(dict)
    sweep: dict[str, list[Any]] = Factory(dict)
    workers: int | None = None
    plugins: tuple[str, ...] = ()
    plain: bool = False
    phases: tuple[str, ...] = ()
    out: Path | None = None
    """The folder for its results, if the user chose one."""

    def load(self, text: str | None = None) -> Study:
        """Reads the scenario from its file, or from `text` in place of that."""
        return load(
            self.scenario,
            text=text,
            conditions=self.conditions,
            phases=self.phases,
            set=self.settings,
            sweep=self.sweep,
        )

    def of(self, scenario: str) -> "Request":
        """Returns the request for another scenario, on the same workers and plugins."""
        return evolve(self, scenario=scenario, conditions=(), phases=(), settings={}, sweep={}, out=None)

    @property
    def stored(self) -> bool:
        """Whether it names a folder of results. As everywhere, a bare built-in name means the built-in."""
        return bool(self.scenario) and self.scenario not in built_in() and is_results(self.scenario)

    @property
    def path(self) -> Path:
        return find_scenario(self.scenario)

    @property
    def overrides(self) -> list[str]:
        """A few words for each way in which it departs from the scenario's file."""
        return [*starmap(_setting, self.settings.items()), *self._choices]

    @property
    def brief_overrides(self) -> list[str]:
        """The same, without long values."""
        return [*starmap(_brief_setting, self.settings.items()), *self._choices]

    @property
    def summary(self) -> str:
        """The overrides in brief, for a line of the screen. It is empty if there are none."""
        return " · ".join(self.brief_overrides)

    @property
    def _choices(self) -> list[str]:
        words = [f"sweep {key}={listed(values)}" for key, values in self.sweep.items()]
        return words + [f"only {', '.join(names)}" for names in (self.conditions, self.phases) if names]

    @property
    def command(self) -> str:
        return self._command("run")

    def replay(self, cell: Cell, run: int, trial: int) -> str:
        """Returns the command that prints one trial."""
        conditions = (cell.condition,) if cell.condition else ()
        phases = (cell.phase,) if cell.phase else ()
        alone = evolve(self, conditions=conditions, phases=phases, settings=self.settings | cell.swept, sweep={})
        return f"{alone._command('replay')} --run {run} --trial {trial}"

    def _command(self, verb: str) -> str:
        words: list[str | Path] = ["coordtui", verb, _file_name(self.scenario)]
        for name in self.conditions:
            words += ["--condition", name]
        for name in self.phases:
            words += ["--phase", name]
        for key, value in self.settings.items():
            flag = FLAGS.get(key) if type(value) is int else None
            words += [flag, str(value)] if flag else ["--set", f"{key}={typed(value)}"]
        for key, values in self.sweep.items():
            words += ["--sweep", f"{key}={listed(values)}"]
        for file in self.plugins:
            words += ["--plugin", _file_name(file)]
        return " ".join(map(shell_quote, words))


def _setting(key: str, value: Any) -> str:
    return f"{key.removeprefix('experiment.')}={typed(value)}"


def _brief_setting(key: str, value: Any) -> str:
    """Returns a setting without a long value. An agent's goal, sound or belief is just on or off."""
    match key_path(key):
        case ("observations", agent, "goal" | "sound" | "belief" as addition):
            return f"{agent} {addition} {'off' if value is False else 'on'}"
    return _setting(key, value) if len(typed(value)) <= LONGEST_VALUE else f"{key} changed"


def _file_name(name: str) -> str | Path:
    """Returns a name as it was typed, or as a path if it would be taken for an option."""
    return Path(name) if name.startswith("-") else name


def typed(value: Any) -> str:
    """Returns the text that `parse_value` reads as this value."""
    if isinstance(value, Spelt):
        return value.text
    return value if isinstance(value, str) and value and parse_value(value) == value else toml(value)


def listed(values: list[Any]) -> str:
    """Returns the text that `parse_values` reads as these values."""
    return ",".join(value.text if isinstance(value, Spelt) else toml(value) for value in values)


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml_key(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)


def toml_key(*path: str | int) -> str:
    """Returns a dotted key, with quotes where TOML needs them."""
    return ".".join(key if key.isascii() and key.isidentifier() else toml(key) for key in map(str, path))


def explain(error: BaseException) -> str:
    """Returns an error as one message. Any but bad input gets the file and line at which it was raised."""
    if isinstance(error, InputError | OSError):
        return str(error)
    place, frame = "", error.__traceback__
    while frame:
        place, frame = f" ({Path(frame.tb_frame.f_code.co_filename).name}, line {frame.tb_lineno})", frame.tb_next
    return f"{type(error).__name__}: {error}{place}"


def first_sentence(error: BaseException) -> str:
    """Returns what went wrong, without the advice that follows for the command line, and without a full stop."""
    return explain(error).partition(". ")[0].rstrip(".")

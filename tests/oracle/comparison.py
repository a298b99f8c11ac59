"""Plays one scenario on both the engine and the interpreter, and says whether they agree."""

import json
import math
import tomllib
from enum import Enum
from typing import NamedTuple

from . import engine_runs
from .curves import summary
from .interpreter import Run
from .values import Stop, Unspecified


class Outcome(Enum):
    SAME = "both give the same numbers"
    BOTH_STOP = "both stop"
    REFUSED = "the engine refuses it at load"
    UNSPECIFIED = "the manual does not say"
    DIFFERENT = "the numbers differ"
    GOES_ON = "the engine goes on where it should stop"
    STOPS = "the engine stops where it should go on"
    CRASH = "the engine has a fault of its own"


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""

    @property
    def is_finding(self):
        return self.outcome not in (Outcome.SAME, Outcome.BOTH_STOP, Outcome.REFUSED, Outcome.UNSPECIFIED)


def compare(text, compiled=False):
    """Returns the verdict on a scenario's TOML. With `compiled`, the metrics come from compiled code."""
    document = tomllib.loads(text)
    run, expected, stop = Run(document), [], None
    try:
        for trial in range(document["experiment"]["trials"]):
            if not run.ended:
                expected.append(run.play(trial))
    except Stop as error:
        stop = f"trial {trial}: {error}"
    except Unspecified as error:
        return Verdict(Outcome.UNSPECIFIED, str(error))
    try:
        return judge(text, expected, stop, document["experiment"], compiled)
    except EngineStopped as stopped:
        trial, message = stopped.args
        if trial == len(expected) or may_stop(document, trial):
            return Verdict(Outcome.BOTH_STOP, message)
        return Verdict(Outcome.STOPS, f"expected trial {trial} to finish; seen {message}")
    except Exception as error:
        return Verdict(Outcome.CRASH, f"{type(error).__name__}: {error}")


class EngineStopped(Exception):
    """Its arguments are the trial and the engine's message."""


def judge(text, expected, stop, experiment, compiled):
    """`expected` holds the records of the trials that finish, and `stop` says why the next one does not."""
    try:
        study = engine_runs.load(text)
    except engine_runs.InputError as error:
        return Verdict(Outcome.BOTH_STOP if stop else Outcome.REFUSED, str(error))
    for trial in range(len(expected) + bool(stop)):
        try:
            seen = engine_runs.replayed(study, trial)
        except engine_runs.InputError as error:
            raise EngineStopped(trial, str(error)) from None
        if trial == len(expected):
            return Verdict(Outcome.GOES_ON, f"expected a stop in {stop}")
        events = {label: value for label, value in expected[trial].items() if not label.startswith("metric")}
        if found := difference(events, seen):
            return Verdict(Outcome.DIFFERENT, f"trial {trial}, {found}")
    if found := difference(summary(expected, experiment), engine_runs.measured(study, compiled)):
        return Verdict(Outcome.DIFFERENT, found)
    return Verdict(Outcome.SAME)


def may_stop(document, trial):
    run = Run(document)
    for number in range(trial + 1):
        run.play(number)
    return run.may_have_stopped()


def difference(expected, seen):
    """Describes the first entry in which two records differ, or returns None."""
    for label in expected | seen:
        a, b = expected.get(label, "no such entry"), seen.get(label, "no such entry")
        if not agree(a, b):
            return f"{label}: expected {a}, seen {b}"
    return None


def agree(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(agree, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12)
    return a == b


def toml_of(document):
    lines = []
    for name, table in document.items():
        lines += [f"[{name}]", *(entry(key, value) for key, value in table.items())] if table else []
    return "\n".join(lines) + "\n"


def entry(key, value):
    key = key if key.isidentifier() else json.dumps(key)
    if isinstance(value, dict):
        return f"{key} = {{ {', '.join(entry(*item) for item in value.items())} }}"
    return f"{key} = {json.dumps(value)}"

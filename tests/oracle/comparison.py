"""Plays one scenario on both the engine and the interpreter, and says whether they agree."""

import json
import math
import tomllib
from enum import Enum
from typing import NamedTuple

from . import engine_runs
from .curves import summary
from .first_values import first_values
from .interpreter import Run
from .phases import document_in, phase_names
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
    try:
        expected, stop = interpreted(document)
    except Unspecified as error:
        return Verdict(Outcome.UNSPECIFIED, str(error))
    try:
        return judge(text, document, expected, stop, compiled)
    except EngineStopped as stopped:
        phase, trial, message = stopped.args
        if trial == len(expected[phase]) or may_stop(document, phase, trial):
            return Verdict(Outcome.BOTH_STOP, message)
        return Verdict(Outcome.STOPS, f"{in_phase(phase)}expected trial {trial} to finish; seen {message}")
    except Exception as error:
        return Verdict(Outcome.CRASH, f"{type(error).__name__}: {error}")


def interpreted(document):
    """Returns {phase: the records of the trials of run 0 that finish}, and why the next trial stops, or None."""
    expected = {}
    for phase in phase_names(document):
        records = expected[phase] = []
        try:
            for record in Run(document, phase).records():
                records.append(record)
        except Stop as error:
            return expected, f"{in_phase(phase)}trial {len(records)}: {error}"
    return expected, None


def in_phase(phase):
    return f"phase {phase}, " if phase else ""


class EngineStopped(Exception):
    """Its arguments are the phase, the trial and the engine's message."""


def judge(text, document, expected, stop, compiled):
    """`expected` and `stop` are as `interpreted` gives them."""
    try:
        study = engine_runs.load(text)
    except engine_runs.InputError as error:
        return Verdict(Outcome.BOTH_STOP if stop else Outcome.REFUSED, str(error))
    for phase, records in expected.items():
        for trial, record in enumerate(records):
            events = {label: value for label, value in record.items() if not label.startswith("metric")}
            if found := difference(events, replayed(study, phase, trial)):
                return Verdict(Outcome.DIFFERENT, f"{in_phase(phase)}trial {trial}, {found}")
    if stop:
        replayed(study, phase, len(records))
        return Verdict(Outcome.GOES_ON, f"expected a stop in {stop}")
    for phase, seen in engine_runs.measured(study, compiled).items():
        if found := difference(summary(expected[phase], document_in(document, phase)["experiment"]), seen):
            return Verdict(Outcome.DIFFERENT, in_phase(phase) + found)
    return Verdict(Outcome.SAME)


def replayed(study, phase, trial):
    try:
        return engine_runs.replayed(study, phase, trial)
    except engine_runs.InputError as error:
        raise EngineStopped(phase, trial, str(error)) from None


def may_stop(document, phase, trial):
    run = Run(document, phase)
    for number in range(trial + 1):
        run.play(number)
    return run.may_have_stopped()


def compare_first_values(text):
    """Returns the verdict on the table with which the only learner of a scenario starts."""
    try:
        expected = first_values(tomllib.loads(text))
    except Stop:
        expected = None
    except Unspecified as error:
        return Verdict(Outcome.UNSPECIFIED, str(error))
    try:
        seen = engine_runs.first_values(engine_runs.load(text))
    except engine_runs.InputError as error:
        return Verdict(Outcome.STOPS if expected else Outcome.BOTH_STOP, str(error))
    if not expected:
        return Verdict(Outcome.GOES_ON)
    found = difference({"values": expected}, {"values": seen})
    return Verdict(Outcome.DIFFERENT, found) if found else Verdict(Outcome.SAME)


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

"""The checks, and which of them apply to which plugin."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal
from unittest import SkipTest

import attrs

from ...codegen.program import Program, program_of
from ...contracts.environment import Environment
from ...contracts.learner import Learner
from ...contracts.metric import Metric, WindowMetric
from ...jit.compiler import Compilation, Kernel
from ...jit.specialise import Uncompilable
from .. import catalogue
from .guards import Breach
from .subject import Subject, blamed, difference, numbers


@attrs.frozen
class Outcome:
    verdict: Literal["passed", "failed", "skipped"]
    detail: str = ""


@attrs.frozen
class Check:
    """Calling it raises `AssertionError` if it fails, or `SkipTest`, which pytest honours, if it cannot be made yet."""

    plugin: catalogue.Entry = attrs.field(repr=False)
    name: str
    claim: str
    _test: Callable[[], str | None] = attrs.field(repr=False)

    def __str__(self) -> str:
        return f"{self.plugin.use}:{self.name}"

    def __call__(self) -> None:
        try:
            self._test()
        except Breach as breach:
            raise AssertionError(f"{self}: {breach}") from breach.__cause__

    def outcome(self) -> Outcome:
        try:
            return Outcome("passed", self._test() or "")
        except Breach as breach:
            return Outcome("failed", str(breach))
        except SkipTest as reason:
            return Outcome("skipped", str(reason))


def checks(
    name: str,
    *,
    kind: str | None = None,
    set: Mapping[str, Any] | None = None,
    scenario: str | Path | None = None,
) -> list[Check]:
    """The checks for an installed or registered plugin. None of them runs until it is called.

    `set` gives the plugin's settings. With `scenario`, the plugin is tried there in place of the kit's own
    scenarios, and `set` changes that scenario as it does in `coordtui.load`.
    """
    found = []
    for entry in catalogue.named(name, kind):
        subject = Subject(entry, set or {}, scenario)
        found += [Check(entry, its, _CHECKS[its][0], partial(_CHECKS[its][1], subject, its)) for its in _names(entry)]
    return found


def _names(entry: catalogue.Entry) -> list[str]:
    cls: type = object if entry.fault else entry.plugin.load()
    compiled = ["compiles", "plain-equals-compiled"] if getattr(cls, "compiled", True) else []
    own = {
        Learner: ["in-range", "own-entries", "legal-actions", "numbers", "still-when-evaluated"],
        Metric: ["in-range", "numbers"],
        WindowMetric: ["in-range", "numbers"],
        Environment: ["in-range", "annotations", *["pure-functions"] * bool(compiled)],
    }
    for contract, names in own.items():
        if issubclass(cls, contract):
            return ["loads", "runs", *names, "repeatable", *compiled * (contract is not WindowMetric)]
    return ["loads"]


def _loads(subject: Subject, check: str) -> None:
    if subject.entry.fault:
        raise Breach(check, subject.entry.fault)


def _guarded(subject: Subject, check: str) -> None:
    """The guarded runs stop at the first breach, so then nothing else is known."""
    if subject.breach and subject.breach.check == check:
        raise subject.breach
    if subject.breach:
        raise SkipTest(f"not checked until {subject.breach.check} passes.")


def _runs(subject: Subject, check: str) -> str:
    _guarded(subject, check)
    refused = ", ".join(subject.refusals)
    return f"In {', '.join(subject.programs)}." + (f" It does not suit {refused}." if refused else "")


def _repeatable(subject: Subject, check: str) -> None:
    _guarded(subject, check)
    for ground, program in subject.programs.items():
        with blamed(check, ground):
            first = numbers(program)
            for again in (program, program_of(subject.grounds[ground]())):
                if what := difference(first, numbers(again)):
                    raise Breach(check, f"{what} changed when the run was repeated. Draw from key, and keep no state.")


def _compiled(subject: Subject, check: str) -> tuple[str, Program, Kernel]:
    """Only once the guarded runs are clean, since they say more about a fault than compiled code can."""
    _guarded(subject, check)
    ground, program = next(iter(subject.programs.items()))
    try:
        return ground, program, Compilation(program).kernel()
    except Uncompilable as error:
        if check == "compiles":
            raise Breach(check, f"it works, but only as plain Python: {error}") from None
        raise SkipTest("not checked until compiles passes.") from None


def _compiles(subject: Subject, check: str) -> None:
    _compiled(subject, check)


def _agrees(subject: Subject, check: str) -> str:
    ground, program, kernel = _compiled(subject, check)
    with blamed(check, ground):
        if what := difference(numbers(program), numbers(program, kernel)):
            raise Breach(check, f"{what} is not the same plain and compiled.")
    return f"In {ground}."


_CHECKS: dict[str, tuple[str, Callable[[Subject, str], str | None]]] = {
    "loads": ("it imports, and its settings can be read", _loads),
    "runs": ("a short plain run raises no error", _runs),
    "in-range": ("every index is in range", _guarded),
    "own-entries": ("each member keeps to its own rows and lane", _guarded),
    "legal-actions": ("every action exists", _guarded),
    "numbers": ("what it computes are numbers", _guarded),
    "still-when-evaluated": ("it learns nothing while it is evaluated", _guarded),
    "annotations": ("its functions give what their annotations say", _guarded),
    "pure-functions": ("its functions depend on their arguments alone", _guarded),
    "repeatable": ("the same seed gives the same numbers", _repeatable),
    "compiles": ("Numba can compile it", _compiles),
    "plain-equals-compiled": ("plain and compiled runs give the same numbers", _agrees),
}

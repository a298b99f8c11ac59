"""Works out a learner's `rates`: its settings that are expressions, such as `epsilon = "0.99 ** trial"`."""

from collections import namedtuple
from functools import cache, partial
from typing import Any

from attrs import evolve

from ..contracts.settings import Between, Kind
from ..errors import ScenarioError
from ..expressions.lists import Member, branch
from ..expressions.operators import radix, truth
from ..expressions.positions import position_of
from ..expressions.scope import Scope
from ..expressions.syntax import RESERVED, parse
from ..expressions.values import Scalar, cast, number, numeric, scalar
from ..expressions.writer import Writer
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import LearnerAssignment
from .learner_layout import LearnerGroup
from .remembering import remembered
from .scenario_translator import ScenarioTranslator


@cache
def tuple_with(names: tuple[str, ...]) -> Any:
    """Returns a named tuple's class. There is one for each set of names, which pickle can find again here."""
    name = "_".join(("Rates", *(f"{len(name)}{name}" for name in names)))
    return globals().setdefault(name, namedtuple(name, names or ("nothing",), defaults=[] if names else [0.0]))


class DeferredChecks:
    """Checks that are noted inside a loop over members and acted on after it, so that the loop has no jumps."""

    def __init__(self, out: Writer, assignment: LearnerAssignment) -> None:
        self._out, self._assignment = out, assignment
        self._noted: list[tuple[str, str | None, str]] = []

    def add(self, test: str, setting: str | None, reason: str) -> None:
        """The run will stop unless the test holds. The error is at a setting, or at the learner itself."""
        with self._out.hoisted():
            flag = self._out.let("check_failed", "0")
        self._out.line(f"{flag} |= int(not ({test}))")
        self._noted.append((flag, setting, reason))

    def write(self) -> None:
        assignment = self._assignment
        for flag, setting, reason in self._noted:
            with self._out.blaming(assignment.path_of(setting or "")):
                self._out.require(f"{flag} == 0", reason if setting else f'"{assignment.use}" {reason}')
        self._noted.clear()


class Schedules:
    def __init__(self, translator: ScenarioTranslator, group: LearnerGroup, checks: DeferredChecks) -> None:
        self._translator, self._out, self._group, self._checks = translator, translator.out, group, checks
        self._assignment = group.assignment(translator.scenario)

    def rates(self, me: Member, kinds: tuple[Kind, ...], visits: dict[Kind, Scalar | None]) -> str:
        """Returns code for the settings of those kinds. One that needs an action's visits waits for an action."""
        values = {
            name: self._action(me, name) if kind is Kind.ACTION else self.rate(me, name, visits.get(kind))
            for name, (kind, _) in self._group.schedules.items()
            if kind in kinds
        }
        known = {name: code for name, code in values.items() if code}
        return f"{self._out.module.use('Rates', tuple_with(tuple(known)))}({', '.join(known.values())})"

    def rate(self, me: Member, name: str, visits: Scalar | None) -> str | None:
        """Returns code for one schedule's value, or None if it reads `visits` and none are given."""
        translator, assignment = self._translator, self._assignment
        if name in self._group.rates:
            return translator.load(self._group.rates[name])
        rule = parse(getattr(assignment.learner, name), assignment.path_of(name))
        reads = dependencies_of(rule.tree, translator.scenario)
        if "visits" in reads.free and visits is None:
            return None

        # Ahead of the loop it would be evaluated even in steps in which no member has a turn, where it may fail.
        if reads.member or reads.random or "visits" in reads.free or not self._out.certain:
            scope = evolve(Scope.of(rule, me), bound={"visits": visits} if visits else {})
            if "visits" in reads.free and not (reads.member or reads.random):
                x = remembered(translator, evolve(scope, me=None), name, partial(self._value, name))
            else:
                x = self._value(name, scope)
            if test := self._test_of_limits(name, x):
                self._checks.add(test, name, f"must be {self._limits(name)}.")
            return x.code
        return translator.once((rule.tree, self._limits(name)), name, partial(self._for_all, name, Scope.of(rule)))

    def _limits(self, name: str) -> Between:
        return self._group.schedules[name][1]

    def _value(self, name: str, scope: Scope) -> Scalar:
        x, limits = self._out.hold(cast(self._translator.rule(scope, numeric), "float"), name), self._limits(name)
        if x.known and not limits.low <= x.constant <= limits.high:
            raise scope.expression.error(f"must be {limits}, not {x.constant:g}.")
        return x

    def _test_of_limits(self, name: str, x: Scalar) -> str | None:
        """Returns code that tests whether a schedule's value is within its limits, unless it must be."""
        limits = self._limits(name)
        if x.bounded and limits.low <= x.low and x.high <= limits.high:
            return None
        return f"({limits.low!r} <= {x.code}) & ({x.code} <= {limits.high!r})"

    def _for_all(self, name: str, scope: Scope) -> str:
        """Returns code for a schedule that is the same for every member. `learn` takes what `act` has worked out."""
        out, worked_out, ahead = self._out, self._group.worked_out, self._translator.ahead
        if name in worked_out and not ahead:
            return out.let(name, str(worked_out[name]))

        def checked_value(scope: Scope) -> Scalar:
            x = self._value(name, scope)
            with out.blaming(self._assignment.path_of(name)):
                out.require(self._test_of_limits(name, x) or True, f"must be {self._limits(name)}.")
            return x

        x = remembered(self._translator, scope, name, checked_value)
        if not (x.known or ahead):
            worked_out[name] = out.module.data.add(f"{self._group.name}_{name}", "float64")
            out.assign(worked_out[name], x.code)
        return x.code

    def _action(self, me: Member, name: str) -> str:
        """Returns code for the action that a setting gives: an expression for each part, by name or in name order."""
        translator, assignment = self._translator, self._assignment
        agent = translator.scenario.agents[self._group.agents[0]]
        stated, path = getattr(assignment.learner, name), assignment.path_of(name)
        if not isinstance(stated, dict):
            given = stated if isinstance(stated, list) else [stated]
            stated = dict(zip(agent.parts, given, strict=True)) if len(given) == len(agent.parts) else {}
        if set(stated) != set(agent.parts):
            example = ", ".join(f'{part} = "…"' for part in agent.parts)
            raise ScenarioError(path, f"give an expression for each part of {agent.name}'s action: {{ {example} }}.")
        digits, taken = [], {*translator.vocabulary()} - RESERVED
        for part, domain in agent.parts.items():
            is_word = domain.words and stated[part] in domain.values and stated[part] not in taken
            rule = parse(repr(stated[part]) if is_word else stated[part], (*path, part))
            scope = Scope.of(rule, me, "action", agent.name, part)
            position = partial(translator.rule, scope, partial(position_of, self._out, domain))
            test = agent.may_choose.get(part)
            chooses = translator.rule(Scope.of(test, me), partial(truth, self._out)) if test else number(True)
            digits.append((scalar(branch(self._out, chooses, position, partial(number, 0))).code, domain.size))
        return radix(digits)

"""Reads states and sensors, and writes their starts and transitions, in one generated function.

A rule is written out when it is first read. That puts the rules in dependency order and finds cycles.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from enum import Enum
from functools import partial
from typing import Any, TypeVar, cast

from attrs import evolve, frozen

from ..errors import CycleError
from ..expressions.layout import Field
from ..expressions.lists import Member, branch
from ..expressions.loops import for_each
from ..expressions.operators import compare
from ..expressions.positions import value_at
from ..expressions.scope import Scope
from ..expressions.syntax import Expression, parse
from ..expressions.translator import Translator
from ..expressions.values import ExpressionError, Scalar, Value, index, number
from ..expressions.writer import Block, Module, Writer
from ..scenario.dependencies import dependencies_of, started_together
from ..scenario.resolved import Agent, ResolvedScenario, Variable, VariableKind
from . import arrays
from .world import World

T = TypeVar("T")


class Time(Enum):
    START = "when a trial starts"
    BEFORE = "before the agents choose"
    CHOSEN = "before the step is taken"
    TRANSITION = "while the step is taken"
    AFTER = "after the step"
    PAUSED = "while the run is paused"


@frozen
class Context:
    """What every function of one program is written from, and into."""

    scenario: ResolvedScenario
    world: World
    module: Module
    measured: frozenset[str] = frozenset()
    """The names that the metrics and `until` read."""


class VariableTranslator(Translator):
    """Writes one generated function. With `ahead` it looks at the coming step, from the end of the last one."""

    def __init__(self, context: Context, time: Time, ahead: bool = False, out: Writer | None = None) -> None:
        super().__init__(out or Writer(context.module))
        self.scenario, self.world, self.time, self.ahead = context.scenario, context.world, time, ahead
        self.measured = context.measured
        self._written: dict[Any, Any] = {}
        self._open: list[str] = []
        self._started_so_far: dict[Variable, str] = {}
        """For each variable whose start is being written and reads itself: code for how many entries have theirs."""
        self._next_is_now = False

    def source(self, signature: str) -> str:
        """Returns all that has been written, as a function."""
        lines = Block(f"def {signature}:", [self.out.top]).render()
        self.out.module.rules[signature.partition("(")[0]] = [rule for _, rule in lines]
        return "\n".join(line for line, _ in lines)

    def once(self, key: Any, label: str, write: Callable[[], T]) -> T:
        """Writes something at the top level of the function, the first time that it is asked for."""
        if key not in self._written:
            if label in self._open:
                cycle = " -> ".join((*self._open[self._open.index(label) :], label))
                raise ExpressionError(f"these depend on each other in a cycle: {cycle}.", CycleError)
            self._open.append(label)
            with self.out.hoisted():
                self._written[key] = write()
            self._open.pop()
        return cast(T, self._written[key])

    def load(self, field: Field | str) -> str:
        """Returns a local copy of a number in the world, which can stay in a register while arrays are written."""
        code = str(field)
        return self.once(code, code, lambda: self.out.let(code.partition(".")[2], code))

    @contextmanager
    def each(self, agent: Agent, *, just_one: bool = False, unmatched_too: bool | str = False) -> Iterator[Member]:
        """Writes a loop over the members of an agent that take part in this trial.

        With `just_one`, the first stands for all. `unmatched_too` takes in everyone, and may be code for a condition.
        """
        out, matched = self.out, agent.match is not None and not (agent.leaves_some_out and unmatched_too)
        if agent.members == 1 or just_one:
            yield Member(agent.name, number(0))
            return
        name, count, first_line = out.names.fresh("me"), number(agent.members), ""
        turn = name
        if agent.leaves_some_out and unmatched_too is not True:
            turn, paired = out.names.fresh("k"), self.world.matching[agent.name].paired
            count, first_line = self.matched_count(agent), f"{name} = {paired.at(turn)} + 0"
            if unmatched_too:
                count = Scalar(f"{agent.members} if {unmatched_too} else {count.code}", "int", 0, agent.members)
                first_line = f"{name} = {turn} if {unmatched_too} else {paired.at(turn)} + 0"
        with out.repeating(count), out.inside(f"for {turn} in range({count.code}):", loop=True, certain=True):
            if first_line:
                out.line(first_line)
            yield Member(agent.name, index(name, agent.members, out.depth), matched=matched)

    def matched_count(self, agent: Agent) -> Scalar:
        """Returns how many of an agent's members take part in this trial."""
        if agent.match and agent.network:
            return Scalar(str(self.world.matching[agent.name].count), "int", 0, 2 * agent.match.pairs)
        return number(2 * agent.match.pairs if agent.match else agent.members)

    def require_choice(self, what: str) -> None:
        """Refuses something that is known only once the agents have chosen."""
        if self.time is not Time.CHOSEN:
            self.require_step(what)

    def require_step(self, what: str) -> None:
        """Refuses something that is known only once the step is being taken."""
        if self.time in (Time.START, Time.BEFORE, Time.CHOSEN):
            raise ExpressionError(f"{what} is not known {self.time.value}, which is when this is evaluated.")

    def entry(self, field: Field, at: Scalar, size: int | None, digits: str = "{}") -> Scalar:
        """Returns a stored position below `size`, or a real number. `digits` is code that takes a part out of it.

        Remembered results can be looked up by it if its code is good wherever they are used.
        """
        depth: int | None = 0
        if at.known:
            code = self.load(field.at(at.code))
        else:  # a key that is larger than the field may be out of range past its guard
            own = [key for key in at.keys or () if key.code == at.code and key.size <= field.shape[0]]
            code, depth = field.at(at.code), own[0].depth if own else None
        return index(digits.format(code), size, depth) if size else Scalar(code, "float")

    def position(self, variable: Variable, at: Scalar, after: bool = False) -> Scalar:
        """Returns one entry of a variable as it is stored: its position in its domain, or a real number."""
        field = (self.world.after if after or self.ahead or self.time is Time.START else self.world.before)(variable)
        size = variable.domain.size if variable.domain else None
        if variable not in self._started_so_far:
            return self.entry(field, at, size)
        reason = f"a start can read only those members and entries of {variable.name} that come before its own."
        self.out.require(f"{at.code} < {self._started_so_far[variable]}", reason)
        code = self.out.let(variable.name, field.at(at.code))
        return index(code, size, None) if size else Scalar(code, "float")

    def read(self, variable: Variable, member: Member | None, after: bool, scope: Scope) -> Value:
        """Returns a variable's value. Under a hypothesis about it, that is the supposed one."""
        hypothesis, real = scope.hypothesis, partial(self._real_value, variable, member, after)
        if after or not hypothesis or (variable.owner, variable.name) not in hypothesis.values:
            return real()
        supposed, whose = hypothesis.values[variable.owner, variable.name], hypothesis.member
        if member is None or whose is None or member.agent != whose.agent or member.index == whose.index:
            return supposed
        return branch(self.out, compare(self.out, "==", member.index, whose.index), lambda: supposed, real)

    def _real_value(self, variable: Variable, member: Member | None, after: bool) -> Value:
        if after and not self._next_is_now:
            self.require_step(f"next.{variable.name}")
        if self.time is Time.START or (after and self.time is Time.TRANSITION):
            self.write_variable(variable)
        takes_part = member is None or member.matched or not self.scenario.agents[member.agent].leaves_some_out
        has_been_read = after and takes_part and self.time in (Time.TRANSITION, Time.AFTER)

        def value(at: Scalar) -> Value:
            stored, domain = self.position(variable, at, after), variable.domain
            if domain and domain.optional and has_been_read:
                stored = evolve(stored, high=stored.high - 1)
            return value_at(self.out, domain, stored, f"{variable.name}_values") if domain else stored

        return arrays.nested(self.out, variable.shape, member.index if member else number(0), value)

    def write_variable(self, variable: Variable) -> None:
        """Writes the variable's start, or its transition, unless that has been written already."""
        if variable.kind is VariableKind.MATCH or variable in self._started_so_far:
            return
        if self.time is Time.START:
            together = started_together(variable, self.scenario)
            first = together[0] if together else variable
            self.once(first, first.label, partial(self._write_starts, together or [variable], bool(together)))
        elif variable.next:
            self.once(variable, f"next.{variable.label}", partial(self._write_transition, variable, variable.next))

    def _write_starts(self, variables: list[Variable], read_each_other: bool) -> None:
        """Variables that read each other's starts are started one member after another."""
        out, keep, owner = self.out, variables[0].keep, variables[0].owner
        for variable in variables if read_each_other else ():
            self._started_so_far[variable] = out.let(f"{variable.name}_started", "0")
        everyone = keep or read_each_other or (not self._start_needs_partner(variables[0]) and "not w.begun")
        members = self.each(self.scenario.agents[owner], unmatched_too=everyone) if owner else nullcontext()
        inherited = " and ".join(str(self.world.inherited[variable.label]) for variable in variables if keep)
        with out.only_if(f"not (w.kept_started or {inherited})" if keep else "", certain=True), members as me:
            tests = [self._is_due(variable, me) if read_each_other else "" for variable in variables]
            for variable, is_due in zip(variables, tests, strict=True):
                with out.only_if(is_due, certain=True):
                    self._write_start(variable, me, rare=keep or read_each_other)
        for variable in variables:
            self._started_so_far.pop(variable, None)

    def _start_needs_partner(self, variable: Variable) -> bool:
        """Whether a start reads the partner without asking whether there is one. Then it waits for the first match."""
        names = dependencies_of(variable.start.tree, self.scenario).names if variable.start else frozenset()
        roles = (role for agent in self.scenario.agents.values() if agent.match for role in agent.match.roles)
        return "partner" in names and names.isdisjoint(["matched", "role", *roles])

    def _is_due(self, variable: Variable, me: Member | None) -> str:
        """Returns the test that a variable which is started in turn with others needs its start, for this member.

        One that was inherited, or whose member sits the trial out, keeps what it has, and later members may read that.
        """
        first = f"{me.index.code} * {variable.entries}" if me else "0"
        self.out.assign(self._started_so_far[variable], first)
        if variable.keep:
            inherited = self.world.inherited[variable.label]
            self.out.line(f"{self._started_so_far[variable]} += {variable.entries} if {inherited} else 0")
            return f"not {inherited}"
        if me and (agent := self.scenario.agents[me.agent]).leaves_some_out:
            return f"not w.begun or {self.world.after(agent.variables['partner']).at(me.index.code)} < {agent.members}"
        return ""

    def _write_start(self, variable: Variable, me: Member | None, rare: bool) -> None:
        domain, rule = variable.domain, variable.start
        if rule is None and domain and domain.optional:
            rule = parse(f"_at({len(domain.values)})", (*variable.path, "start"), internal=True)
        elif rule is None:
            values = f"me.{variable.name}.values" if me else f"{variable.name}.values"
            rule = parse(f"choice({values})", (*variable.path, "start"), internal=True)
        fields = [self.world.after(variable)]
        if self.world.copies_only_changes(variable):
            fields.append(self.world.before(variable))
        before, self._next_is_now = self._next_is_now, rule is variable.next  # a sensor with at_start
        self._assign(variable, fields, evolve(Scope.of(rule, me), rare=rare))
        self._next_is_now = before

    def _write_transition(self, variable: Variable, rule: Expression) -> None:
        for_each_member = variable.owner is not None
        if for_each_member and variable.writes:  # a write names its own member, unless it reads `me`
            for_each_member = dependencies_of(rule.tree, self.scenario).surely_member
        with self.each(self.scenario.agents[variable.owner or ""]) if for_each_member else nullcontext() as me:
            if variable.writes:
                arrays.write_entries(self, self.world, variable, Scope.of(rule, me))
            else:
                self._assign(variable, [self.world.after(variable)], Scope.of(rule, me))

    def _assign(self, variable: Variable, fields: list[Field], scope: Scope) -> None:
        """Gives a variable, or one member's, the value of a rule. A single value is evaluated for every entry."""
        out, first = self.out, scope.me.index if scope.me else number(0)

        def store(at: Scalar, value: Value) -> None:
            position = arrays.stored_form(out, variable, value)
            position = out.hold(position) if len(fields) > 1 else position
            for field in fields:
                out.assign(field.at(at.code), position.code)
            if variable in self._started_so_far:
                out.line(f"{self._started_so_far[variable]} += 1")

        def store_entry(_: Value, entry: Scalar) -> None:
            at = arrays.flat_index(out, first, variable.entries, entry)
            self.rule(scope.binding({}, entry), partial(store, at))

        if variable.shape and self._gives_single_value(scope):
            with out.blaming(scope.expression.path):
                for_each(out, arrays.positions(variable.entries), store_entry)
        else:
            self.rule(scope, lambda value: arrays.for_each_entry(out, value, variable.shape, first, store))

    def _gives_single_value(self, scope: Scope) -> bool:
        with self.out.into(Block()):
            return self.rule(scope, arrays.is_single)

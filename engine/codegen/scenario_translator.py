"""What a scenario's names mean at one time in a step.

A rule or a definition is written out when it is first read. That puts them in dependency order and finds cycles.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import partial
from math import prod
from typing import Any, TypeVar, cast

from attrs import evolve, frozen

from ..errors import CycleError, UnknownNameError, suggest
from ..expressions.calls import Named
from ..expressions.layout import Field
from ..expressions.lists import Array, Member, Values, branch, constant
from ..expressions.loops import Chain
from ..expressions.operators import arithmetic, compare, finite
from ..expressions.positions import position_of, value_at
from ..expressions.scope import Scope
from ..expressions.syntax import RESERVED, Definition, Expression, parse
from ..expressions.translator import Translator
from ..expressions.values import EXACT, ExpressionError, Keys, Scalar, Value, index, number
from ..expressions.writer import Block, Module, Writer
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import Agent, ResolvedScenario, Variable
from .population import Population
from .world import World

T = TypeVar("T")


class Time(Enum):
    START = "when a trial starts"
    BEFORE = "before the agents choose"
    TRANSITION = "while the step is taken"
    AFTER = "after the step"
    PAUSED = "while the run is paused"


@frozen
class Context:
    """What every function of one program is written from, and into."""

    scenario: ResolvedScenario
    world: World
    module: Module


class ScenarioTranslator(Translator):
    """Writes one generated function. With `ahead` it looks at the coming step, from the end of the last one."""

    def __init__(self, context: Context, time: Time, ahead: bool = False, out: Writer | None = None) -> None:
        super().__init__(out or Writer(context.module))
        self.scenario, self.world, self.time, self.ahead = context.scenario, context.world, time, ahead
        self._written: dict[Any, Any] = {}
        self._open: list[str] = []

    def source(self, signature: str) -> str:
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
    def each(self, agent: Agent, just_one: bool = False) -> Iterator[Member]:
        """Writes a loop over an agent's members. With `just_one`, the first stands for all."""
        if agent.members == 1 or just_one:
            yield Member(agent.name, number(0))
            return
        name = self.out.names.fresh("me")
        header = f"for {name} in range({agent.members}):"
        with self.out.repeating(number(agent.members)), self.out.inside(header, loop=True, certain=True):
            yield Member(agent.name, index(name, agent.members, self.out.depth))

    def is_invariant(self, node: ast.expr, scope: Scope) -> bool:
        on = dependencies_of(node, self.scenario)
        return not (on.free & scope.bound.keys() or on.member or on.random or scope.hypothesis or scope.rare)

    def step_key(self) -> str:
        return self.load("w.next_step_key" if self.ahead else "w.step_key")

    def counter(self, name: str) -> Scalar:
        lowest = -1 if name == "step" and self.ahead else 0  # at the start of a trial
        value = Scalar(self.load(f"w.{name}"), "int", lowest, {"step": 10**9, "trial": 10**12}.get(name, EXACT // 2))
        if name == "step" and self.time is Time.START:
            return number(0)
        if name == "total_steps" and self.ahead:
            return arithmetic(self.out, "+", value, Scalar("(w.learning & (w.step >= 0))", "bool", 0, 1))
        return arithmetic(self.out, "+", value, number(1)) if name == "step" and self.ahead else value

    def vocabulary(self) -> Iterable[str]:
        s = self.scenario
        owned = [v.name for v in s.variables if v.is_state]
        owned += [d.name for a in s.agents.values() for d in a.definitions.values() if d.arguments is not None]
        return [
            *s.parameters,
            *s.definitions,
            *s.functions,
            *s.agents,
            *owned,
            *RESERVED,
            "total_steps",
            "visits",
            "expected",
        ]

    def function(self, name: str, owner: Member | None) -> Definition | Callable[..., Any] | None:
        own = self.scenario.agents[owner.agent].definitions if owner else {}
        found = next(
            (d for d in (own.get(name), self.scenario.definitions.get(name)) if d and d.arguments is not None), None
        )
        return found or self.scenario.functions.get(name)

    def lookup(self, name: str, scope: Scope, after: bool = False) -> Value | None:
        s = self.scenario
        if name in s.states:
            return self._read(s.states[name], None, after, scope)
        if name in s.agents:
            return Population(s.agents[name], after) if s.agents[name].shape else Member(name, number(0), after)
        if name == "agents":
            everyone = tuple(Population(agent, after) for agent in s.agents.values())
            return Chain(everyone) if len(everyone) > 1 else everyone[0]
        if name == "me":
            if scope.me is None:
                raise ExpressionError(
                    '"me" means nothing here, since this is not evaluated for each member of an agent.'
                )
            return evolve(scope.me, after=after)
        if name in self.world.parameters and not (after or scope.fixed):
            return Scalar(self.load(self.world.parameters[name]), "float", keys=frozenset(), may_be_int=True)
        if name in s.parameters and not after:
            fixed = scope.fixed or name in s.sizing
            return self.once((name, fixed), name, partial(self._parameter, name, fixed))
        if name in s.definitions and s.definitions[name].arguments is None and not after:
            return self._definition(s.definitions[name], None, scope)
        if name in ("step", "trial", "total_steps") and not after:
            return self.counter(name)
        for variable in s.variables:
            if variable.name == name and variable.owner and variable.is_state:
                mine = scope.me if scope.me and scope.me.agent == variable.owner else None
                if mine is None and s.agents[variable.owner].members > 1:
                    raise ExpressionError(
                        f'each {variable.owner} has its own "{name}": write c.{name} for c in {variable.owner}.'
                    )
                return self._read(variable, mine or Member(variable.owner, number(0)), after, scope)
        if name in ("next", "visits"):
            raise ExpressionError(
                'write "next.x" for a state x.' if name == "next" else '"visits" is for learner settings.'
            )
        return None

    def _parameter(self, name: str, fixed: bool) -> Value:
        """Returns a parameter that is not read from the world: a list, a word, or a number that sizes something."""
        value = constant(self.out, name, self.scenario.parameters[name], fixed)
        if not isinstance(value, Array) or value.fixed:
            self.out.module.constants.add(name)
        return value

    def attribute(self, node: ast.Attribute, scope: Scope) -> Value:
        name, s = node.attr, self.scenario
        if name == "values" and (found := self._domain(node.value, scope)):
            return found
        if isinstance(node.value, ast.Name) and node.value.id == "next":
            bound = scope.bound.get(name)
            value = evolve(bound, after=True) if isinstance(bound, Member) else self.lookup(name, scope, after=True)
            if value is None:
                known = [f"next.{state}" for state in s.states]
                raise ExpressionError(
                    f'unknown name "next.{name}": only a state has a next value.{suggest(f"next.{name}", known)}',
                    UnknownNameError,
                )
            return value
        base = self.value(node.value, scope)
        if isinstance(base, Named) and name in base.names:
            return base.items[base.names.index(name)]
        if isinstance(base, Population):
            raise ExpressionError(
                f"{base.agent.name} is a population: write {base.agent.name}[0].{name}, or use a generator."
            )
        if not isinstance(base, Member):
            return super().attribute(node, scope)
        if (value := self.of_member(base, name, scope)) is None:
            agent, prefix = s.agents[base.agent], ast.unparse(node.value)
            known = [
                f"{prefix}.{key}"
                for key in (*agent.parts, *agent.variables, *agent.definitions, "index")
                if key[0] != "_"
            ]
            raise ExpressionError(
                f'unknown name "{prefix}.{name}".{suggest(f"{prefix}.{name}", known)}', UnknownNameError
            )
        return value

    def _domain(self, node: ast.expr, scope: Scope) -> Values | None:
        """For `VARIABLE.values`, without reading the variable."""
        domain = None
        if isinstance(node, ast.Name) and node.id not in scope.bound:
            named = [v for v in self.scenario.variables if v.name == node.id and v.is_state]
            domain = named[0].domain if named else None
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "next":
            base = self.value(node.value, scope)
            if isinstance(base, Member | Population):
                agent = self.scenario.agents[base.agent] if isinstance(base, Member) else base.agent
                domain = (
                    agent.variables[node.attr].domain if node.attr in agent.variables else agent.parts.get(node.attr)
                )
        return Values(evolve(domain, optional=False)) if domain else None

    def of_member(self, member: Member, name: str, scope: Scope) -> Value | None:
        agent, out = self.scenario.agents[member.agent], self.out
        if name in agent.variables:
            return self._read(agent.variables[name], member, member.after, scope)
        if name in agent.parts:
            return value_at(out, agent.parts[name], self._part(agent, name, member), f"{name}_values")
        if name in agent.definitions and agent.definitions[name].arguments is None:
            if member.after:
                raise ExpressionError(f'"{name}" is a definition, and only a state or a sensor has a next value.')
            return self._definition(agent.definitions[name], member, scope)
        if name in ("row", "col") and len(agent.shape) == 2:
            return arithmetic(out, "//" if name == "row" else "%", member.index, number(agent.shape[1]))
        if name == "reward" and self.time in (Time.AFTER, Time.PAUSED):
            return Scalar(self.world.reward_of(agent.name).at(member.index.code), "float")
        return member.index if name == "index" else None

    def _definition(self, definition: Definition, member: Member | None, scope: Scope) -> Value:
        """Returns a definition, which is evaluated once a step. Writing it out again gives the same draws."""
        out, label = self.out, f"{member.agent}.{definition.name}" if member else definition.name
        if member and self.scenario.agents[member.agent].members == 1:
            member = Member(member.agent, number(0))  # whatever code its index has where it is read
        own = Scope.of(definition.body, member and evolve(member, after=False), "definition", label)
        supposed = scope.hypothesis
        if supposed and supposed.name not in dependencies_of(definition.body.tree, self.scenario).names:
            supposed = None
        out.module.read.add(definition)
        if not (supposed or scope.fixed or scope.rare):
            if member is None or self.scenario.agents[member.agent].members == 1:
                return self.once(definition, label, lambda: self.rule(own, partial(out.keep, name_hint=label)))
            if stored := self.once(definition, label, partial(self._store_for_all, definition, member.agent, label)):
                field, like, outer = stored
                keys = None if outer is None or member.index.keys is None else outer | member.index.keys
                return evolve(like, code=f"{field}[{member.index.code}]", keys=keys, place=None)
        if label in scope.calling:
            raise ExpressionError(
                f"these depend on each other in a cycle: {' -> '.join((*scope.calling, label))}.", CycleError
            )
        out.spend()
        again = evolve(own, hypothesis=supposed, fixed=scope.fixed, rare=scope.rare, calling=(*scope.calling, label))
        return out.keep(self.value(definition.body.tree, again), label)

    def _store_for_all(self, definition: Definition, agent: str, label: str) -> tuple[Field, Scalar, Keys] | None:
        """Stores a single value for each member. Anything else is written out where it is read."""
        out, population = self.out, self.scenario.agents[agent]
        with out.into(Block(), certain=True) as block, self.each(population) as me:
            like = self.rule(Scope.of(definition.body, me, "definition", label), lambda value: value)
            if not isinstance(like, Scalar) or like.known or (like.place and like.kind == "word"):
                return None
            dtype = {"float": "float64", "bool": "bool"}.get(like.kind, "int64")
            field = out.module.data.add(label, dtype, (population.members,))
            out.assign(f"{field}[{me.index.code}]", like.code)
        out.line(block)
        outer = None if like.keys is None else frozenset(k for k in like.keys or () if k.code != me.index.code)
        return field, like, None if any(key.depth for key in outer or ()) else outer

    def _require_step(self, what: str) -> None:
        if self.time in (Time.START, Time.BEFORE):
            raise ExpressionError(f"{what} is not known {self.time.value}, which is when this is evaluated.")

    def _entry(self, field: Field, member: Member | None, size: int | None, digits: str = "{}") -> Scalar:
        """A stored number. Others can be looked up by it if the code for it is good wherever they are used."""
        if member is None or member.index.known:
            code, depth = self.load(field.at(member.index.code) if member else field), 0
        else:
            code = field.at(member.index.code)
            members = self.scenario.agents[member.agent].members  # a larger key may be out of range past its guard
            own = [key for key in member.index.keys or () if key.code == member.index.code and key.size <= members]
            depth = own[0].depth if own else -1
        return index(digits.format(code), size, None if depth < 0 else depth) if size else Scalar(code, "float")

    def _part(self, agent: Agent, name: str, member: Member) -> Scalar:
        self._require_step("an action")
        sizes = [domain.size for domain in agent.parts.values()]
        at = list(agent.parts).index(name)
        stride, digits = prod(sizes[at + 1 :]), "{}"
        digits = f"({digits} // {stride})" if stride > 1 else digits
        digits = f"({digits} % {sizes[at]})" if at else digits
        return self._entry(self.world.action[agent.name], member, sizes[at], digits)

    def position(self, variable: Variable, member: Member | None, after: bool = False) -> Scalar:
        """A variable as it is stored: its position in its domain, or a real number."""
        if after:
            self._require_step(f"next.{variable.name}")
        if self.time is Time.START or (after and self.time is Time.TRANSITION):
            self.write_variable(variable)
        field = (self.world.after if after or self.ahead or self.time is Time.START else self.world.before)(variable)
        stored = self._entry(
            field, member if variable.owner else None, variable.domain.size if variable.domain else None
        )
        has_been_read = after and self.time is not Time.PAUSED  # a run may be paused before a trial's first step
        if has_been_read and variable.domain and variable.domain.optional:
            return evolve(stored, high=stored.high - 1)
        return stored

    def _read(self, variable: Variable, member: Member | None, after: bool, scope: Scope) -> Value:
        def real() -> Scalar:
            stored = self.position(variable, member, after)
            return value_at(self.out, variable.domain, stored, f"{variable.name}_values") if variable.domain else stored

        supposed = scope.hypothesis
        if (
            after
            or not supposed
            or (supposed.name, supposed.member and supposed.member.agent) != (variable.name, variable.owner)
        ):
            return real()
        if member is None or supposed.member is None or member.index == supposed.member.index:
            return supposed.value
        return branch(
            self.out, compare(self.out, "==", member.index, supposed.member.index), lambda: supposed.value, real
        )

    def write_variable(self, variable: Variable) -> None:
        """Writes the variable's start, or its transition."""
        if self.time is Time.START:
            self.once(variable, variable.label, partial(self._start, variable))
        elif variable.next:
            self.once(variable, f"next.{variable.label}", partial(self._store, variable, variable.next))

    def _start(self, variable: Variable) -> None:
        domain, rule = variable.domain, variable.start
        with self.out.inside("if not w.kept_started:" if variable.keep else "", certain=True):
            if domain and domain.optional:
                with self.each(self.scenario.agents[variable.owner or ""]) as me:
                    self.out.assign(f"{self.world.after(variable)}[{me.index.code}]", str(len(domain.values)))
            else:
                values = f"{'me.' * bool(variable.owner)}{variable.name}.values"
                self._store(variable, rule or parse(f"choice({values})", (*variable.path, "start"), internal=True))

    def _store(self, variable: Variable, rule: Expression) -> None:
        out, field, domain = self.out, self.world.after(variable), variable.domain
        rare = variable.keep and self.time is Time.START
        fit = partial(position_of, out, domain) if domain else partial(finite, out)
        if variable.owner is None:
            out.assign(field, self.rule(evolve(Scope.of(rule), rare=rare), fit).code)
            return
        with self.each(self.scenario.agents[variable.owner]) as me:
            out.assign(f"{field}[{me.index.code}]", self.rule(evolve(Scope.of(rule, me), rare=rare), fit).code)

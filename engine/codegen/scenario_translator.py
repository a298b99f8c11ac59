"""What a scenario's names mean at one time in a step: its parameters, agents, members and definitions."""

import ast
from collections.abc import Callable, Iterable
from functools import partial
from math import prod
from typing import Any

from attrs import evolve

from ..errors import CycleError, UnknownNameError, suggest
from ..expressions import postponing
from ..expressions.calls import Named
from ..expressions.lists import Array, Items, Member, Values, branch, constant
from ..expressions.loops import Chain
from ..expressions.operators import arithmetic, truth
from ..expressions.positions import value_at
from ..expressions.postponing import Failure
from ..expressions.scope import Scope
from ..expressions.syntax import RESERVED, Definition, parse
from ..expressions.values import EXACT, ExpressionError, Scalar, Value, number
from ..expressions.writer import Block
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import READOUTS, Agent, VariableKind
from .meetings import attribute_of_member, matched_members
from .population import Population
from .readouts import digit_of, probability, readout
from .totals import SharedTotals
from .variables import Time, VariableTranslator

_NEEDS = {"neighbours": "a network", "partner": "a match", "matched": "a match", "role": "a match with roles"}


class ScenarioTranslator(VariableTranslator):
    """Writes one generated function from a scenario's rules."""

    def shared_call(self, node: ast.Call, scope: Scope) -> Value | None:
        return SharedTotals(self, self.scenario).value(node, scope)

    def method(self, member: Member, name: str, node: ast.Call, scope: Scope) -> Value | None:
        if name != "probability":
            return None
        by_name = {keyword.arg or "": self.value(keyword.value, scope) for keyword in node.keywords}
        return probability(self, member, [self.value(argument, scope) for argument in node.args], by_name)

    def step_key(self) -> str:
        return self.load("w.next_step_key" if self.ahead else "w.step_key")

    def counter(self, name: str) -> Scalar:
        may_not_have_begun = self.time is Time.PAUSED or (name == "step" and self.ahead)
        lowest = -1 if may_not_have_begun else 0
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
            return self.read(s.states[name], None, after, scope)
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
            fixed = scope.fixed or name in s.size_parameters
            return self.once((name, fixed), name, partial(self._parameter, name, fixed))
        if name in s.definitions and s.definitions[name].arguments is None and not after:
            return self._definition(s.definitions[name], None, scope)
        if name in ("step", "trial", "total_steps") and not after:
            return self.counter(name)
        if name == "_learning":  # for the engine's own rules, which must not learn in a trial that evaluates
            return self._is_learning(scope.me)
        for variable in s.variables:
            if variable.name == name and variable.owner and variable.is_state:
                mine = scope.me if scope.me and scope.me.agent == variable.owner else None
                if mine is None and s.agents[variable.owner].members > 1:
                    raise ExpressionError(
                        f'each {variable.owner} has its own "{name}": write c.{name} for c in {variable.owner}.'
                    )
                return self.read(variable, mine or Member(variable.owner, number(0)), after, scope)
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
        if isinstance(node.value, ast.Attribute) and node.value.attr == "greedy":  # an action of one part has no fields
            member = self.value(node.value.value, scope)
            if isinstance(member, Member) and [*s.agents[member.agent].parts] == [name]:
                return self.value(node.value, scope)
        base = self.value(node.value, scope)
        if isinstance(base, Named) and name in base.names:
            return base.items[base.names.index(name)]
        if isinstance(base, Population):
            if members := matched_members(self, base.agent, name, base.after):
                return members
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
            needs = _NEEDS.get(name)
            hint = f" Give {agent.name} {needs}." if needs else suggest(f"{prefix}.{name}", known)
            raise ExpressionError(f'unknown name "{prefix}.{name}".{hint}', UnknownNameError)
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
        if name in agent.variables and agent.variables[name].kind is not VariableKind.MATCH:
            return self.read(agent.variables[name], member, member.after, scope)
        if name in agent.parts:
            return value_at(out, agent.parts[name], self._action_part(agent, name, member, scope), f"{name}_values")
        if name in agent.definitions and agent.definitions[name].arguments is None:
            if member.after:
                raise ExpressionError(f'"{name}" is a definition, and only a state or a sensor has a next value.')
            return self._definition(agent.definitions[name], member, scope)
        if name in ("row", "col") and len(agent.shape) == 2:
            return arithmetic(out, "//" if name == "row" else "%", member.index, number(agent.shape[1]))
        if name == "reward" and self.time in (Time.AFTER, Time.PAUSED):
            reward = Scalar(self.world.reward_of(agent.name).at(member.index.code), "float")
            matched = attribute_of_member(self, member, "matched")  # one who sits out has no part in a shared reward
            return branch(out, matched, lambda: reward, lambda: number(0.0)) if matched else reward
        if name in READOUTS:
            return readout(self, member, name)
        return member.index if name == "index" else attribute_of_member(self, member, name)

    def _definition(self, definition: Definition, member: Member | None, scope: Scope) -> Value:
        """Returns a definition, which is evaluated once a step. Writing it out again gives the same draws."""
        out, label = self.out, f"{member.agent}.{definition.name}" if member else definition.name
        if member and self.scenario.agents[member.agent].members == 1:
            member = Member(member.agent, number(0))  # whatever code its index has where it is read
        own = Scope.of(definition.body, member and evolve(member, after=False), "definition", label)
        supposed = scope.hypothesis
        if supposed and not supposed.names & dependencies_of(definition.body.tree, self.scenario).names:
            supposed = None
        out.module.read.add(definition)
        sits_out = member and self.scenario.agents[member.agent].leaves_some_out and not member.matched
        if not (supposed or scope.fixed or scope.rare or sits_out):
            may_be_unread = out.may_be_unread or not out.certain
            if member is None or self.scenario.agents[member.agent].members == 1:
                compute = partial(self._compute_once, definition, own, label, may_be_unread)
                value, failure = self.once(definition, label, compute)
                if failure:
                    failure.write_check(out)
                return value
            may_be_unread |= scope.me is None or scope.me.index != member.index or not out.depth
            write = partial(self._store_for_all, definition, member.agent, label, may_be_unread)
            if stored := self.once(definition, label, write):
                read, failure = stored
                if failure:
                    failure.write_check(out, member.index.code)
                return read(member.index)
        if label in scope.calling:
            raise ExpressionError(
                f"these depend on each other in a cycle: {' -> '.join((*scope.calling, label))}.", CycleError
            )
        out.spend()
        again = evolve(own, hypothesis=supposed, fixed=scope.fixed, rare=scope.rare, calling=(*scope.calling, label))
        return out.keep(self.value(definition.body.tree, again), label)

    def _compute_once(
        self, definition: Definition, scope: Scope, label: str, may_be_unread: bool
    ) -> tuple[Value, Failure | None]:
        out, self.out.may_be_unread = self.out, may_be_unread
        if self.time is Time.AFTER and definition in out.module.for_metrics:
            return out.hold(out.module.for_metrics[definition], label), None
        with out.into(Block(), certain=True) as block:
            value = self.rule(scope, partial(out.keep, name_hint=label))
        failure = postponing.place(out, block, label, may_be_unread)
        if self.time is Time.TRANSITION and definition.name in self.measured and not failure:
            self._store_for_metrics(definition, value, label)
        return value, failure

    def _store_for_metrics(self, definition: Definition, x: Value, label: str) -> None:
        """Stores a single value, unless its keys or its place in a domain would be lost."""
        if isinstance(x, Scalar) and x.keys is None and not (x.known or x.place):
            field = self.out.module.data.add(label, x.dtype)
            self.out.assign(field, x.code)
            self.out.module.for_metrics[definition] = evolve(x, code=str(field))

    def _store_for_all(
        self, definition: Definition, agent: str, label: str, may_be_unread: bool
    ) -> tuple[Callable[[Scalar], Value], Failure | None] | None:
        """Stores a single value, or a tuple of integers, for each member that takes part, and returns how to read it.

        Anything else is written out where it is read.
        """
        out, population, self.out.may_be_unread = self.out, self.scenario.agents[agent], may_be_unread
        with out.into(Block(), certain=True) as block, self.each(population) as me:
            with out.into(Block(), certain=True) as body:
                like = self.rule(Scope.of(definition.body, me, "definition", label), lambda value: value)
                if not (parts := _storable_parts(like)):
                    return None
                readers = [self._store_for_member(part, me, label) for part in parts]
            failure = postponing.place_for_member(out, body, label, may_be_unread, me.index.code, population.members)
        out.line(block)
        if isinstance(like, Items):
            return lambda at: evolve(like, items=tuple(read(at) for read in readers)), failure
        return readers[0], failure

    def _store_for_member(self, x: Scalar, me: Member, label: str) -> Callable[[Scalar], Scalar]:
        """Writes the line that stores one member's value. Returns a function that reads any member's by its index."""
        field = self.out.module.data.add(label, x.dtype, (self.scenario.agents[me.agent].members,))
        self.out.assign(f"{field}[{me.index.code}]", x.code)
        outer = frozenset(key for key in x.keys or () if key.code != me.index.code)
        has_keys = x.keys is not None and not any(key.depth for key in outer)

        def read(at: Scalar) -> Scalar:
            keys = outer | at.keys if has_keys and at.keys is not None else None
            return evolve(x, code=f"{field}[{at.code}]", keys=keys, place=None)

        return read

    def _action_part(self, agent: Agent, name: str, member: Member, scope: Scope) -> Scalar:
        """Returns the position of one part of a member's action. In `legal`, that is the candidate's."""
        hypothesis, size = scope.hypothesis, agent.parts[name].size
        is_mine = hypothesis and hypothesis.member and hypothesis.member.index == member.index
        if hypothesis and is_mine and (action := hypothesis.values.get((agent.name, name))):
            sizes, at = [domain.size for domain in agent.parts.values()], list(agent.parts).index(name)
            digit = arithmetic(self.out, "//", action, number(prod(sizes[at + 1 :])))
            return arithmetic(self.out, "%", digit, number(size)) if at else digit
        self.require_choice("an action")
        return self.entry(self.world.action[agent.name], member.index, size, digit_of(agent, name, "{}"))

    def _is_learning(self, member: Member | None) -> Scalar:
        """Returns whether this is a trial that learns, and the member's learner is not frozen."""
        code = self.load("w.learning")
        for assignment in self.scenario.agents[member.agent].learners if member else ():
            if not assignment.learns:
                is_frozen = self.rule(Scope.of(assignment.where or parse(True, ()), member), partial(truth, self.out))
                code = f"({code} & (not {is_frozen.code}))"
        return Scalar(code, "bool", 0, 1)


def _storable_parts(value: Value) -> list[Scalar]:
    """Returns the single values that make up a definition, or nothing if storing them would lose what is known."""
    if isinstance(value, Scalar):
        return [] if value.known or (value.place and value.kind == "word") else [value]
    items = value.items if isinstance(value, Items) else ()
    parts = [x for x in items if isinstance(x, Scalar) and x.kind in ("bool", "int") and not (x.known or x.place)]
    return parts if len(parts) == len(items) else []

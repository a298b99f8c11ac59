"""Writes the calls to one learner's hooks, and works out their arguments."""

from collections import namedtuple
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from math import prod
from typing import Any

from attrs import evolve

from ..contracts.learner import Experience, Turn
from ..contracts.settings import Kind
from ..errors import ScenarioError
from ..expressions.functions import FUNCTIONS
from ..expressions.layout import Names
from ..expressions.lists import Member
from ..expressions.operators import radix, truth
from ..expressions.positions import position_of
from ..expressions.scope import Scope
from ..expressions.syntax import RESERVED, parse
from ..expressions.values import EXACT, Scalar, cast, number, numeric
from ..runtime.draws import stream
from ..runtime.machine import within
from .learner_layout import LearnerGroup
from .scenario_translator import ScenarioTranslator


@cache
def rates_type(names: tuple[str, ...]) -> Any:
    """One type for each set of names, which pickle can find again."""
    name = "_".join(("Rates", *(f"{len(name)}{name}" for name in names)))
    return globals().setdefault(name, namedtuple(name, names or ("nothing",), defaults=[] if names else [0.0]))


@contextmanager
def nobody(mind: LearnerGroup) -> Iterator[Member]:
    """In place of a loop over members, for what is done once for all of them."""
    yield Member(mind.agents[0].name, number(0))


def field_of(mind: LearnerGroup, key: str, me: Member) -> str:
    return mind.fields[key] if mind.shared and "observation" in key else f"{mind.fields[key]}[{me.index.code}]"


class MindWriter:
    def __init__(self, translator: ScenarioTranslator, mind: LearnerGroup, number_: int) -> None:
        self.translator, self.out, self.mind = translator, translator.out, mind
        self.tables = self.out.let(f"{mind.name}_tables", f"tables[{number_}]")
        self.checks: list[tuple[str, str | None, str]] = []

    def hook(self, method: str) -> str:
        """The name by which the source calls a method. Each mind has its own, so that an error can say whose it is."""
        mind, imports = self.mind, self.out.module.imports
        if method not in mind.hooks:
            mind.hooks[method] = Names(*(name[:-1] for name in imports)).fresh(f"{mind.name}_{method}") + "_"
            imports[mind.hooks[method]] = getattr(mind.assignment.learner, method)
        return mind.hooks[method]

    def within(self, code: str, length: int) -> str:
        """Code for an index, with its range made known, so that the learner's use of it needs no check."""
        return f"{self.out.module.use('within', within)}({code}, {length})"

    @contextmanager
    def members(self) -> Iterator[Member]:
        """Loops over the members that this mind decides for. Checks are made after the loop, to keep it straight."""
        mind, out, where = self.mind, self.out, self.mind.assignment.where
        with nobody(mind) if mind.team else self.translator.each(mind.agents[0]) as me:
            test = self.translator.rule(Scope.of(where, me), partial(truth, out)).code if where else ""
            with out.inside(f"if {test}:" if test else "", certain=True):
                yield me
        for flag, setting, reason in self.checks:
            path = mind.assignment.paths.get(setting or "", mind.assignment.path)
            out.at, out.rule = (parse("0", path), None), path
            out.require(f"{flag} == 0", reason if setting else f'"{mind.assignment.use}" {reason}')
        self.checks.clear()

    def check(self, test: str, setting: str | None, reason: str) -> None:
        with self.out.hoisted():
            flag = self.out.let("wrong", "0")
        self.out.line(f"{flag} |= int(not ({test}))")
        self.checks.append((flag, setting, reason))

    def place(self, me: Member, key: str) -> tuple[str, str]:
        mind, field = self.mind, field_of(self.mind, key, me)
        observation = self.translator.load(field) if mind.shared and "observation" in key else field
        observation = self.within(observation, mind.task.observations)
        if mind.lanes > 1 or mind.task.members == 1:
            return observation, me.index.code
        return self.out.let("row", f"{me.index.code} * {mind.task.observations} + {observation}"), "0"

    def key(self, me: Member, purpose: str) -> str:
        key = f"mix({self.translator.step_key()}, {stream(purpose, self.mind.name):#x})"
        return f"split({key}, {me.index.code})" if self.mind.task.members > 1 else f"({key} >> 8)"

    def visits(self, key: str, row: str, column: str, lane: str, count: bool) -> Scalar | None:
        """Counts this visit too."""
        if key not in self.mind.fields:
            return None
        table = f"{self.tables}.{self.mind.fields[key]}"
        name = self.out.let("visits", f"read({table}, {row}, {column}, {lane}) + 1.0")
        if count:
            self.out.line(f"write({table}, {row}, {column}, {lane}, {name})")
        return Scalar(name, "float", 1, EXACT)

    def turn(self, me: Member, observation: str, kinds: tuple[Kind, ...]) -> tuple[str, str]:
        row, lane = self.place(me, observation)
        visits = {Kind.EXPLORATION: self.visits("observation_visits", row, "0", lane, count=False)}
        parts = row, lane, self.translator.load("w.learning"), self.key(me, "act")
        return f"{self.out.module.use('Turn', Turn)}({', '.join(parts)})", self.rates(me, kinds, visits)

    def rates(self, me: Member, kinds: tuple[Kind, ...], visits: dict[Kind, Scalar | None]) -> str:
        """A schedule that needs the visits of an action is left out until there is an action."""
        values = {
            name: self.action(me, name) if kind is Kind.ACTION else self.rate(me, name, visits.get(kind))
            for name, (kind, _) in self.mind.schedules.items()
            if kind in kinds
        }
        known = {name: code for name, code in values.items() if code}
        return f"{self.out.module.use('Rates', rates_type(tuple(known)))}({', '.join(known.values())})"

    def rate(self, me: Member, name: str, visits: Scalar | None) -> str | None:
        mind, translator = self.mind, self.translator
        if f"setting {name}" in mind.fields:
            return translator.load(mind.fields[f"setting {name}"])
        rule = parse(getattr(mind.assignment.learner, name), mind.assignment.paths.get(name, mind.assignment.path))
        if "visits" in rule.names and visits is None:
            return None

        def write(me: Member | None) -> Scalar:
            scope = evolve(Scope.of(rule, me), bound={"visits": visits} if visits else {})
            return self.out.hold(cast(translator.rule(scope, numeric), "float"), name)

        if rule.names <= {"", "trial", "step", "total_steps", *translator.scenario.parameters, *FUNCTIONS}:
            x = translator.once(rule.tree, name, partial(write, None))  # the same for every member of every agent
        else:
            x = write(me)
        limits = mind.schedules[name][1]
        if x.known and not limits.low <= x.constant <= limits.high:
            raise rule.error(f"must be {limits}, not {x.constant:g}.")
        if not (x.bounded and limits.low <= x.low and x.high <= limits.high):
            self.check(f"({limits.low!r} <= {x.code}) & ({x.code} <= {limits.high!r})", name, f"must be {limits}.")
        return x.code

    def action(self, me: Member, name: str) -> str:
        """One expression for each part of the action: by name, or as a list in name order."""
        agent, assignment = self.mind.agents[0], self.mind.assignment
        stated, path = getattr(assignment.learner, name), assignment.paths.get(name, assignment.path)
        if not isinstance(stated, dict):
            given = stated if isinstance(stated, list) else [stated]
            stated = dict(zip(agent.parts, given, strict=True)) if len(given) == len(agent.parts) else {}
        if set(stated) != set(agent.parts):
            example = ", ".join(f'{part} = "…"' for part in agent.parts)
            raise ScenarioError(path, f"give an expression for each part of {agent.name}'s action: {{ {example} }}.")
        digits, taken = [], {*self.translator.vocabulary()} - RESERVED
        for part, domain in agent.parts.items():
            word = domain.words and stated[part] in domain.values and stated[part] not in taken
            scope = Scope.of(
                parse(repr(stated[part]) if word else stated[part], (*path, part)), me, "action", agent.name, part
            )
            digits.append((self.translator.rule(scope, partial(position_of, self.out, domain)).code, domain.size))
        return radix(digits)

    def play(self, me: Member, action: str) -> None:
        mind, out, world = self.mind, self.out, self.translator.world
        if mind.team:
            sizes = [agent.actions for agent, _ in mind.seats]
            for at, (agent, member) in enumerate(mind.seats):
                out.assign(
                    f"{world.action[agent.name]}[{member}]", f"{action} // {prod(sizes[at + 1 :])} % {sizes[at]}"
                )
            return
        out.assign(f"{world.action[me.agent]}[{me.index.code}]", action)
        if mind.agents[0].acts:
            starts = {
                "waiting": "w.learning",
                "chose_at": field_of(mind, "observation", me),
                "owed": "0.0",
                "discount": "1.0",
            }
            for key, code in starts.items():
                out.assign(field_of(mind, key, me), code)

    def if_due(self, me: Member) -> str:
        """One who takes turns learns from a choice when its next turn comes, or the trial ends."""
        if not self.mind.agents[0].acts:
            return ""
        acting = f"{self.translator.world.acting[me.agent]}[{me.index.code}]"
        return f"if {field_of(self.mind, 'waiting', me)} and (w.over or {acting}):"

    def joint(self, seats: list[Any]) -> str:
        return radix([(f"{self.translator.world.action[agent.name]}[{member}]", agent.actions) for agent, member in seats])

    def others(self, me: Member) -> str:
        """The joint action of everyone, with this member's own digit taken out."""
        mind, agents = self.mind, [agent for agent in self.translator.scenario.agents.values() if agent.actions > 1]
        seats = [(agent, member) for agent in agents for member in range(agent.members)]
        if mind.team or mind.task.actions == 1:
            return self.joint([seat for seat in seats if seat[0] not in mind.agents])
        strides = [prod(a.actions for a, _ in seats[at + 1 :]) for at, (a, _) in enumerate(seats) if a.name == me.agent]
        joint, stride = (
            self.out.let("joint", self.joint(seats)),
            f"{self.out.module.table('strides', strides)}[{me.index.code}]",
        )
        return f"{joint} // ({stride} * {mind.task.actions}) * {stride} + {joint} % {stride}"

    def update(self, me: Member) -> None:
        mind, out, translator, world = self.mind, self.out, self.translator, self.translator.world
        turns, done = bool(mind.agents[0].acts), translator.load("w.done")
        reward = world.reward_of(me.agent, me.index.code) if me.agent in world.reward else translator.load("w.reward")
        if mind.team and any(agent.reward for agent in mind.agents):
            reward = (
                f"({' + '.join(world.reward_of(agent.name, str(m)) for agent, m in mind.seats)}) / {len(mind.seats)}"
            )
        discount = self.rate(me, "gamma", None)
        if discount is None:
            raise ScenarioError(mind.assignment.paths["gamma"], "gamma cannot depend on visits.")
        if turns:
            out.line(f"{field_of(mind, 'owed', me)} += {field_of(mind, 'discount', me)} * {reward}")
            out.line(f"{field_of(mind, 'discount', me)} *= {discount}")
            reward, discount = field_of(mind, "owed", me), field_of(mind, "discount", me)
        with out.inside(self.if_due(me)):
            row, lane = self.place(me, "chose_at" if turns else "observation")
            played = self.joint(mind.seats) if mind.team else f"{world.action[me.agent]}[{me.index.code}]"
            action = out.let("action", self.within(played, mind.task.actions))
            visits = {
                Kind.SCHEDULE: self.visits("visits", row, action, lane, count=True),
                Kind.EXPLORATION: self.visits("observation_visits", row, "0", lane, count=True),
            }
            discount = out.let("discount", f"0.0 if {done} else {discount}")
            target = out.let("target", f"{reward} + {discount} * {field_of(mind, 'worth', me)}")
            others = self.within(self.others(me), mind.task.others) if mind.assignment.learner.sees_others else "0"
            next_row, key = self.place(me, "next_observation")[0], self.key(me, "learn")
            parts = row, lane, action, reward, target, done, next_row, others, key, discount
            experience = out.let("experience", f"{out.module.use('Experience', Experience)}({', '.join(parts)})")
            rates = self.rates(me, (Kind.SCHEDULE, Kind.EXPLORATION), visits)
            out.line(f"{self.hook('learn')}({self.tables}, {experience}, {rates})")
            if turns:
                out.assign(field_of(mind, "waiting", me), "False")

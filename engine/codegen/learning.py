"""Writes the functions in which agents observe, choose and learn."""

import dis
from functools import partial
from typing import Any

from ..contracts.settings import Kind
from ..expressions.lists import Member
from ..expressions.operators import radix, truth
from ..expressions.scope import Scope
from ..expressions.values import number
from ..expressions.writer import Module
from . import dynamics
from .learner_calls import MindWriter, field_of, nobody
from .learner_layout import LearnerGroup
from .scenario_translator import ScenarioTranslator, Time
from .world import World


def look(world: World, minds: list[LearnerGroup], module: Module) -> str:
    """What each mind will observe in the coming step, and who will take a turn."""
    translator = ScenarioTranslator(world, module, Time.BEFORE, ahead=True)
    out = translator.out
    for mind in minds:
        with translator.each(mind.agents[0]) if not mind.shared else nobody(mind) as me:
            whose = [me if at is None else Member(variable.owner or "", number(at)) for variable, at in mind.sees]
            digits = [
                (translator.position(v, m).code, v.domain.size)
                for (v, _), m in zip(mind.sees, whose, strict=True)
                if v.domain
            ]
            out.assign(field_of(mind, "next_observation", me), radix(digits))
    for agent in world.scenario.agents.values():
        if agent.acts:  # not hoisted past the test: a trial that is over has no coming step
            if "if w.over:" not in out.top.lines:
                out.top.lines += ["if w.over:", "    return"]
            with translator.each(agent) as me:
                test = translator.rule(Scope.of(agent.acts, me), partial(truth, out))
                out.assign(f"{world.acting[agent.name]}[{me.index.code}]", test.code)
    return translator.source("look(w, data)")


def choose(world: World, minds: list[LearnerGroup], module: Module) -> str:
    translator = ScenarioTranslator(world, module, Time.BEFORE)
    out = translator.out
    dynamics.shift(translator)
    for number_, mind in enumerate(minds):
        with translator.each(mind.agents[0]) if not mind.shared else nobody(mind) as me:
            out.assign(field_of(mind, "observation", me), field_of(mind, "next_observation", me))
        writer = MindWriter(translator, mind, number_)
        with (
            writer.members() as me,
            out.inside(f"if {world.acting[me.agent]}[{me.index.code}]:" if mind.agents[0].acts else ""),
        ):
            turn, rates = writer.turn(me, "observation", (Kind.SCHEDULE, Kind.EXPLORATION, Kind.ACTION))
            action = out.let("action", f"{writer.hook('act')}({writer.tables}, {turn}, {rates})")
            exists = out.let("exists", f"(0 <= {action}) & ({action} < {mind.task.actions}) & ({action} % 1 == 0)")
            writer.check(exists, None, "chose an action that does not exist.")
            writer.play(me, out.let("action", f"int({action}) if {exists} else 0"))
    return translator.source("choose(w, data, tables)")


def learn(world: World, minds: list[LearnerGroup], module: Module) -> str:
    """Every member's `worth` is read before any table is written, so both loops can do many members at once."""
    translator, coming = ScenarioTranslator(world, module, Time.BEFORE), ScenarioTranslator(world, module, Time.BEFORE, ahead=True)
    coming.out = translator.out
    for number_, mind in enumerate(minds):
        writer = MindWriter(coming, mind, number_)
        kinds = (Kind.SCHEDULE, Kind.EXPLORATION) if _reads_rates(mind.assignment.learner.worth) else ()
        with writer.members() as me, translator.out.inside(writer.if_due(me)):
            turn, rates = writer.turn(me, "next_observation", kinds)
            translator.out.assign(field_of(mind, "worth", me), f"{writer.hook('worth')}({writer.tables}, {turn}, {rates})")
        writer.translator = translator
        with writer.members() as me:
            writer.update(me)
    return translator.source("learn(w, data, tables)")


def _reads_rates(hook: Any) -> bool:
    """Most learners' `worth` does not, and then the coming step's schedules need not be worked out twice."""
    code = hook.__code__
    return any(code.co_varnames[code.co_argcount - 1] in str(op.argval) for op in dis.get_instructions(code))

"""Writes `observe`, `act` and `learn`: the functions in which the agents take part."""

from functools import partial

from ..expressions.lists import Member
from ..expressions.operators import radix, truth
from ..expressions.scope import Scope
from ..expressions.values import number
from .dynamics import write_shift
from .learner_calls import LearnerCalls
from .learner_layout import LearnerGroup
from .scenario_translator import Context, ScenarioTranslator, Time


def write_observe(context: Context, groups: list[LearnerGroup]) -> str:
    """Returns the source of `observe`: what each member will observe in the coming step, and who will take a turn."""
    translator, agents = ScenarioTranslator(context, Time.BEFORE, ahead=True), context.scenario.agents
    out = translator.out
    for group in groups:
        with translator.each(agents[group.agents[0]], just_one=not group.observation.shape) as me:
            digits = []
            for variable, member in group.sees:
                assert variable.domain
                whose = me if member is None else Member(variable.owner or "", number(member))
                digits.append((translator.position(variable, whose).code, variable.domain.size))
            out.assign(group.next_observation.at(me.index.code), radix(digits))
    if context.world.acting:
        with out.inside("if w.over:"):  # there is no coming step
            out.line("return")
    for agent in agents.values():
        if agent.acts:
            with translator.each(agent) as me:
                acts = translator.rule(Scope.of(agent.acts, me), partial(truth, out))
                out.assign(context.world.acting[agent.name].at(me.index.code), acts.code)
    return translator.source("observe(w, data)")


def write_act(context: Context, groups: list[LearnerGroup]) -> str:
    """Returns the source of `act`, which begins a step and has every learner choose."""
    translator, agents = ScenarioTranslator(context, Time.BEFORE), context.scenario.agents
    out, world = translator.out, context.world
    write_shift(translator)
    for position, group in enumerate(groups):
        with translator.each(agents[group.agents[0]], just_one=not group.observation.shape) as me:
            out.assign(group.observation.at(me.index.code), group.next_observation.at(me.index.code))
        LearnerCalls(translator, group, position).write_act()
    with out.inside("if w.actions_given:"):
        for name, given in world.given.items():
            with translator.each(agents[name]) as me, out.inside(f"if {given.at(me.index.code)} >= 0:"):
                out.assign(world.action[name].at(me.index.code), given.at(me.index.code))
    return translator.source("act(w, data, tables)")


def write_learn(context: Context, groups: list[LearnerGroup]) -> str:
    """Returns the source of `learn`.

    Every member's `worth` is read before any table is written, so that both loops can do many members at once.
    """
    this_step = ScenarioTranslator(context, Time.BEFORE)
    coming_step = ScenarioTranslator(context, Time.BEFORE, ahead=True, out=this_step.out)
    for position, group in enumerate(groups):
        LearnerCalls(coming_step, group, position).write_worth()
        LearnerCalls(this_step, group, position).write_learn()
    return this_step.source("learn(w, data, tables)")

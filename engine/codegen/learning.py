"""Writes `observe`, `act` and `learn`: the functions in which the agents take part."""

from functools import partial

from attrs import evolve

from ..contracts.optional_methods import has_own
from ..expressions.lists import Member
from ..expressions.loops import for_each
from ..expressions.operators import radix, truth
from ..expressions.positions import position_of
from ..expressions.scope import Hypothesis, Scope
from ..expressions.syntax import Expression
from ..expressions.values import Scalar, Value, number
from ..scenario.resolved import Agent
from .arrays import flat_index, positions
from .dynamics import write_shift
from .features import write_coming
from .learner_calls import LearnerCalls
from .learner_layout import LearnerGroup
from .readouts import digit_of
from .scenario_translator import ScenarioTranslator
from .team_totals import TeamTotals
from .variables import Context, Time


def write_observe(context: Context, groups: list[LearnerGroup]) -> str:
    """Returns the source of `observe`: what each member observes in the coming step, and what it may do then."""
    translator, agents = ScenarioTranslator(context, Time.BEFORE, ahead=True), context.scenario.agents
    out = translator.out
    for group in groups:
        with translator.each(agents[group.agents[0]], just_one=not group.observation.shape) as me:
            out.assign(group.next_observation.at(me.index.code), _observation_number(translator, group, me))
        for inputs in filter(None, (group.features, group.state)):
            with translator.each(agents[group.agents[0]], just_one=group.team) as me:
                write_coming(translator, inputs, me)
    for agent in agents.values():
        if agent.acts:
            with out.section("not w.over"):  # otherwise there is no coming step
                _write_turns(ScenarioTranslator(context, Time.BEFORE, ahead=True, out=out), agent, agent.acts)
    for name in context.world.legal:
        with out.section("not w.done"):  # a trial that is only cut short still looks ahead
            _write_mask(ScenarioTranslator(context, Time.BEFORE, ahead=True, out=out), agents[name])
    return translator.source("observe(w, data)")


def _observation_number(translator: ScenarioTranslator, group: LearnerGroup, me: Member) -> str:
    """Returns code for a member's observation as one number, whose digits are the entries that it sees."""
    digits = []
    for variable, member in group.sees if group.numbered else ():
        assert variable.domain
        whose = number(member) if member is not None else me.index if variable.owner else number(0)
        for entry in range(variable.entries):
            at = flat_index(translator.out, whose, variable.entries, number(entry))
            digits.append((translator.position(variable, at).code, variable.domain.size))
    return radix(digits)


def _write_turns(translator: ScenarioTranslator, agent: Agent, acts: Expression) -> None:
    with translator.each(agent) as me:
        has_turn = translator.rule(Scope.of(acts, me), partial(truth, translator.out))
        translator.out.assign(translator.world.acting[agent.name].at(me.index.code), has_turn.code)


def _write_mask(translator: ScenarioTranslator, agent: Agent) -> None:
    """Tries each action against the agent's `legal` rules. Once a trial is over, having no legal action is no fault."""
    out, mask, acting = translator.out, translator.world.legal[agent.name], translator.world.acting.get(agent.name)

    def try_action(_: Value, action: Scalar) -> None:
        entry = mask.at(me.index.code, action.code)
        candidate = Hypothesis({(agent.name, part): action for part in agent.parts}, me, in_draws_too=True)
        for number_, rule in enumerate(reversed(agent.legal)):  # the roles' own rules first, since they cannot fail
            with out.only_if(entry if number_ else ""):
                scope = evolve(Scope.of(rule, me), hypothesis=candidate).binding({}, action)
                out.assign(entry, f"int({translator.rule(scope, partial(truth, out)).code})")
        out.line(f"{some} |= {entry}")

    with translator.each(agent) as me, out.only_if(f"w.over or {acting.at(me.index.code)}" if acting else ""):
        some = out.let("some_legal", "0")
        with out.blaming(agent.legal[0].path):
            for_each(out, positions(agent.actions), try_action)
            who = f"{agent.name}[{{}}]" if agent.shape else agent.name
            out.require(f"({some} or w.over)", f"{who} has no legal action.", me.index)
        action = out.names.fresh("action")
        with out.only_if(f"not {some}"), out.inside(f"for {action} in range({agent.actions}):"):
            out.assign(mask.at(me.index.code, action), "1")


def write_act(context: Context, groups: list[LearnerGroup]) -> str:
    """Returns the source of `act`, which begins a step and has every learner choose."""
    translator, agents = ScenarioTranslator(context, Time.BEFORE), context.scenario.agents
    out, world = translator.out, context.world
    write_shift(translator)
    for position, group in enumerate(groups):
        with translator.each(agents[group.agents[0]], just_one=not group.observation.shape) as me:
            out.assign(group.observation.at(me.index.code), group.next_observation.at(me.index.code))
        calls = LearnerCalls(translator, group, position)
        calls.write_readouts()
        calls.write_act()
    if any(agent.forced for agent in agents.values()):
        with out.section(""):
            _write_forced(ScenarioTranslator(context, Time.CHOSEN, out=out))
    with out.inside("if w.actions_given:"):
        for name, given in world.given.items():
            with translator.each(agents[name]) as me, out.inside(f"if {given.at(me.index.code)} >= 0:"):
                out.assign(world.action[name].at(me.index.code), given.at(me.index.code))
    return translator.source("act(w, data, tables)")


def _write_forced(translator: ScenarioTranslator) -> None:
    """Overrules the learners. Every forced action is worked out before any is stored, so all read the same choices."""
    out, world = translator.out, translator.world
    agents = [agent for agent in translator.scenario.agents.values() if agent.forced]
    taken = {agent.name: out.module.data.add(f"{agent.name}_taken", "int64", (agent.members,)) for agent in agents}
    for agent in agents:
        assert agent.forced
        when, acting = agent.forced.when, world.acting.get(agent.name)
        with translator.each(agent) as me:
            entry = taken[agent.name].at(me.index.code)
            out.assign(entry, world.action[agent.name].at(me.index.code))
            with (
                out.only_if(acting.at(me.index.code) if acting else ""),
                out.only_if(translator.rule(Scope.of(when, me), partial(truth, out)).code if when else ""),
            ):
                out.assign(entry, _forced_action(translator, agent, me, out.let("chosen", entry)))
    for agent in agents:
        with translator.each(agent) as me:
            out.assign(world.action[agent.name].at(me.index.code), taken[agent.name].at(me.index.code))


def _forced_action(translator: ScenarioTranslator, agent: Agent, me: Member, chosen: str) -> str:
    """Returns the name of an action with the forced parts, and with the others as they were chosen."""
    assert agent.forced
    out, digits = translator.out, []
    for part, domain in agent.parts.items():
        if rule := agent.forced.parts.get(part):
            scope = evolve(Scope.of(rule, me), rare=agent.forced.when is not None)
            digits.append((out.hold(translator.rule(scope, partial(position_of, out, domain))).code, domain.size))
        else:
            digits.append((digit_of(agent, part, chosen), domain.size))
    action = out.let("forced", radix(digits))
    if mask := translator.world.legal.get(agent.name):
        with out.blaming(("agents", agent.name, "forced")):
            who = f"{agent.name}[{{}}]" if agent.shape else agent.name
            out.require(f"({mask.at(me.index.code, action)} != 0)", f"this action is not legal for {who}.", me.index)
    return action


def write_learn(context: Context, groups: list[LearnerGroup]) -> str:
    """Returns the source of `learn`.

    Every member's `worth` is read before any table is written, so that both loops can do many members at once.
    """
    this_step = ScenarioTranslator(context, Time.BEFORE)
    coming_step = ScenarioTranslator(context, Time.BEFORE, ahead=True, out=this_step.out)
    learners = [LearnerCalls(this_step, group, position) for position, group in enumerate(groups)]
    teams: dict[tuple[type, Agent | None], TeamTotals] = {}
    team_of: dict[LearnerCalls, TeamTotals] = {}
    for position, calls in enumerate(learners):
        learner = calls.assignment.learner
        calls.write_steps_unchanged()
        if calls.assignment.learns or has_own(learner, "contribute"):
            LearnerCalls(coming_step, calls.group, position).write_worth()
        if has_own(learner, "contribute"):
            key = type(learner), calls.agent if calls.agent.match and not learner.team else None
            team_of[calls] = teams[key] = teams.get(key) or TeamTotals(this_step, key[1])
            calls.write_contributions(teams[key])
    for calls in learners:
        if calls.assignment.learns:
            calls.write_learn(team_of.get(calls))
    for position, calls in enumerate(learners):
        if calls.assignment.learns and has_own(calls.assignment.learner, "end_trial"):
            with this_step.out.section("w.over"):
                ending = ScenarioTranslator(context, Time.BEFORE, out=this_step.out)
                LearnerCalls(ending, calls.group, position).write_end_trial()
    return this_step.source("learn(w, data, tables)")

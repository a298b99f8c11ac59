"""Writes `reset` and `transition`: the functions that start a trial and take a step."""

from collections.abc import Iterable
from functools import partial, reduce
from math import prod

from ..expressions.loops import for_each
from ..expressions.operators import arithmetic, finite, truth
from ..expressions.scope import Scope
from ..expressions.syntax import parse
from ..expressions.values import Scalar, Value, number
from ..scenario.resolved import Agent, Variable
from .arrays import flat_index, positions, write_copy_of_changes
from .meetings import write_matching
from .remembering import remembered
from .scenario_translator import ScenarioTranslator
from .variables import Context, Time


def write_reset(context: Context) -> str:
    """Returns the source of `reset`, which matches the members and gives every variable its start."""
    translator = ScenarioTranslator(context, Time.START)
    for agent in context.scenario.agents.values():
        if agent.leaves_some_out:  # the last trial's pairs may not be among the next step's members
            with translator.out.only_if("w.begun"):
                _write_members_shift(translator, agent)
        if agent.match:
            write_matching(translator, agent)
    for variable in context.scenario.variables:
        translator.write_variable(variable)
    for agent in context.scenario.agents.values():
        if agent.acts:  # until its first turn, its first action stands
            with translator.each(agent) as me:
                translator.out.assign(context.world.action[agent.name].at(me.index.code), "0")
    return translator.source("reset(w, data)")


def write_shift(translator: ScenarioTranslator) -> None:
    """Writes the lines with which a step begins: what came after the last step comes before this one."""
    world, out = translator.world, translator.out
    for variable in translator.scenario.variables:
        if variable.label in world.changes:
            write_copy_of_changes(out, world, variable)
        elif variable.next and (variable.writes or not variable.owner):
            _write_copy(translator, variable, number(0), prod(world.shape_of(variable)))
    for agent in translator.scenario.agents.values():
        _write_members_shift(translator, agent)


def _write_members_shift(translator: ScenarioTranslator, agent: Agent) -> None:
    for variable in agent.variables.values():
        if variable.next and not variable.writes:
            with translator.each(agent) as me:
                _write_copy(translator, variable, me.index, variable.entries)


def _write_copy(translator: ScenarioTranslator, variable: Variable, member: Scalar, entries: int) -> None:
    out, world = translator.out, translator.world

    def copy(_: Value, entry: Scalar) -> None:
        at = flat_index(out, member, entries, entry).code
        out.assign(world.before(variable).at(at), world.after(variable).at(at))

    with out.blaming(variable.path):
        for_each(out, positions(entries), copy)


def write_transition(context: Context) -> str:
    """Returns the source of `transition`, which works out the next state, whether the trial ends, and the rewards."""
    translator, scenario = ScenarioTranslator(context, Time.TRANSITION), context.scenario
    out = translator.out
    for variable in scenario.variables:
        translator.write_variable(variable)
    for flag, rule in (("w.done", scenario.done), ("w.truncated", scenario.truncated)):
        if rule:
            if "done" in scenario.definitions and scenario.definitions["done"].body is rule:
                rule = parse("done", rule.path)  # other rules can read it, and all must see the same draws
            out.assign(flag, translator.rule(Scope.of(rule), partial(truth, out)).code)
    _write_rewards(translator)
    return translator.source("transition(w, data)")


def _write_rewards(translator: ScenarioTranslator) -> None:
    """Writes each reward, and adds their mean over the members that take part to the trial's return."""
    scenario, world, out = translator.scenario, translator.world, translator.out

    def count(agents: Iterable[Agent]) -> Scalar:
        return reduce(partial(arithmetic, out, "+"), map(translator.matched_count, agents), number(0))

    def write_reward(scope: Scope) -> Scalar:
        return translator.rule(scope, partial(finite, out))

    members, sharing = count(scenario.participants), count(agent for agent in scenario.participants if not agent.reward)
    out.line(f"w.agent_steps += {members.code}")
    divisor = members.code if members.known else out.let("members", f"max({members.code}, 1)")
    mean = out.let("mean_reward", "0.0")
    if scenario.reward and not all(agent.reward for agent in scenario.agents.values()):
        reward = remembered(translator, Scope.of(scenario.reward), "reward", write_reward).code
        out.assign(world.shared_reward, reward)
        out.line(f"{mean} += {reward}" if sharing == members else f"{mean} += {reward} * ({sharing.code} / {divisor})")
    for agent in scenario.agents.values():
        if agent.reward:
            with translator.each(agent) as me:
                reward = remembered(translator, Scope.of(agent.reward, me), "reward", write_reward).code
                out.assign(world.reward[agent.name].at(me.index.code), reward)
                out.line(f"{mean} += {reward} / {divisor}")
    out.line(f"w.trial_return += {mean}")

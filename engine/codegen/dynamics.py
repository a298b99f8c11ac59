"""Writes `reset` and `transition`: the functions that start a trial and take a step."""

from functools import partial

from ..expressions.operators import finite, truth
from ..expressions.scope import Scope
from ..expressions.syntax import parse
from .scenario_translator import Context, ScenarioTranslator, Time


def write_reset(context: Context) -> str:
    """Returns the source of `reset`, which gives every variable its start."""
    translator = ScenarioTranslator(context, Time.START)
    for variable in context.scenario.variables:
        translator.write_variable(variable)
    for agent in context.scenario.agents.values():
        if agent.acts:  # until its first turn, its first action stands
            with translator.each(agent) as me:
                translator.out.assign(context.world.action[agent.name].at(me.index.code), "0")
    return translator.source("reset(w, data)")


def write_shift(translator: ScenarioTranslator) -> None:
    """Writes the lines with which a step begins: what came after the last step comes before this one."""
    world, scenario = translator.world, translator.scenario
    for variable in scenario.variables:
        if variable.next and variable.owner:
            with translator.each(scenario.agents[variable.owner]) as me:
                translator.out.assign(world.before(variable).at(me.index.code), world.after(variable).at(me.index.code))
        elif variable.next:
            translator.out.assign(world.before(variable), world.after(variable))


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
    """Writes each reward, and adds their mean over the members to the trial's return."""
    scenario, world, out = translator.scenario, translator.world, translator.out
    members = scenario.members
    sharing = sum(agent.members for agent in scenario.participants if not agent.reward)
    mean = out.let("mean_reward", "0.0")
    if scenario.reward and not all(agent.reward for agent in scenario.agents.values()):
        reward = translator.rule(Scope.of(scenario.reward), partial(finite, out)).code
        out.assign(world.shared_reward, reward)
        out.line(f"{mean} += {reward}" if sharing == members else f"{mean} += {reward} * {sharing / members!r}")
    for agent in scenario.agents.values():
        if agent.reward:
            with translator.each(agent) as me:
                reward = translator.rule(Scope.of(agent.reward, me), partial(finite, out)).code
                out.assign(world.reward[agent.name].at(me.index.code), reward)
                out.line(f"{mean} += {reward} / {members}")
    out.line(f"w.trial_return += {mean}")

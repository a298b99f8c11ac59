"""Writes the functions that start a trial and take a step."""

from functools import partial

from ..errors import CycleError, ScenarioError, UnknownNameError
from ..expressions.lists import Member
from ..expressions.operators import finite, truth
from ..expressions.scope import Scope
from ..expressions.syntax import Definition, parse
from ..expressions.values import number
from ..expressions.writer import Module
from ..scenario.dependencies import called
from .scenario_translator import ScenarioTranslator, Time
from .world import World


def begin(world: World, module: Module) -> str:
    translator = ScenarioTranslator(world, module, Time.START)
    for variable in world.scenario.variables:
        translator.write_variable(variable)
    for agent in world.scenario.agents.values():
        if agent.acts:  # until its first turn, its first action stands
            with translator.each(agent) as me:
                translator.out.assign(f"{world.action[agent.name]}[{me.index.code}]", "0")
    return translator.source("begin(w, data)")


def shift(translator: ScenarioTranslator) -> None:
    """What came after the last step comes before this one."""
    world = translator.world
    for variable in world.scenario.variables:
        if variable.next and variable.owner:
            with translator.each(world.scenario.agents[variable.owner]) as me:
                translator.out.assign(*(f"{fields[variable]}[{me.index.code}]" for fields in (world.before, world.after)))
        elif variable.next:
            translator.out.assign(world.before[variable], world.after[variable])


def move(world: World, module: Module) -> str:
    translator, scenario = ScenarioTranslator(world, module, Time.TRANSITION), world.scenario
    out = translator.out
    for variable in scenario.variables:
        translator.write_variable(variable)
    for field, rule in (("w.done", scenario.done), ("w.cut", scenario.truncated)):
        if rule:
            read = getattr(scenario.definitions.get("done"), "body", None) is rule
            out.assign(
                field, translator.rule(Scope.of(parse("done", rule.path) if read else rule), partial(truth, out)).code
            )
    members = scenario.members
    sharing = sum(agent.members for agent in scenario.participants if not agent.reward)
    earned = out.let("earned", "0.0")
    if scenario.reward and not all(agent.reward for agent in scenario.agents.values()):
        reward = translator.rule(Scope.of(scenario.reward), partial(finite, out)).code
        out.assign("w.reward", reward)
        out.line(f"{earned} += {reward}" if sharing == members else f"{earned} += {reward} * {sharing / members!r}")
    for agent in scenario.agents.values():
        if agent.reward:
            with translator.each(agent) as me:
                reward = translator.rule(Scope.of(agent.reward, me), partial(finite, out)).code
                out.assign(world.reward_of(agent.name, me.index.code), reward)
                out.line(f"{earned} += {reward} / {members}")
    out.line(f"w.earned += {earned}")
    return translator.source("move(w, data)")


def check_unread(world: World, read: set[Definition], in_condition: bool) -> None:
    """Refuses a cycle or an unknown name in definitions that nothing reads.

    In a condition, a definition may be meant for another condition, which has the names that this one lacks.
    """
    scenario = world.scenario
    for agent in (None, *scenario.agents.values()):
        for definition in (agent or scenario).definitions.values():
            translator = ScenarioTranslator(world, Module(), Time.AFTER)
            scope = Scope.of(definition.body, Member(agent.name, number(0)) if agent else None)
            if not in_condition:
                translator.check_names(definition.body.tree, scope, definition.arguments or ())
            if definition in read:
                continue
            if definition.arguments is not None:
                _check_not_recursive(definition, scenario.definitions | (agent or scenario).definitions)
                continue
            try:
                translator.rule(scope, str)
            except CycleError:
                raise
            except UnknownNameError:
                if not in_condition:
                    raise
            except ScenarioError:
                continue  # it may mean something to a reader in another place


def _check_not_recursive(function: Definition, known: dict[str, Definition]) -> None:
    paths, reached = [[function]], set[str]()
    for path in paths:  # grows as it is read
        for name in sorted(called(path[-1].body.tree) & known.keys() - reached):
            reached.add(name)
            if known[name] is function:
                cycle = " -> ".join(each.name for each in (*path, function))
                raise function.body.error(f"these call each other in a cycle: {cycle}.")
            if known[name].arguments is not None:
                paths.append([*path, known[name]])

"""Writes the functions that start a trial and take a step."""

from functools import partial

from ..errors import ScenarioError
from ..expressions.lists import Member
from ..expressions.operators import finite, truth
from ..expressions.scope import Scope
from ..expressions.syntax import parse
from ..expressions.values import number
from ..expressions.writer import Module
from .stage import Stage, Time
from .world import World


def begin(world: World, module: Module) -> str:
    stage = Stage(world, module, Time.START)
    for variable in world.scenario.variables:
        stage.settle(variable)
    for agent in world.scenario.agents.values():
        if agent.acts:  # until its first turn, its first action stands
            with stage.each(agent) as me:
                stage.out.assign(f"{world.action[agent.name]}[{me.index.code}]", "0")
    return stage.source("begin(w, data)")


def shift(stage: Stage) -> None:
    """What came after the last step comes before this one."""
    world = stage.world
    for variable in world.scenario.variables:
        if variable.next and variable.owner:
            with stage.each(world.scenario.agents[variable.owner]) as me:
                stage.out.assign(*(f"{fields[variable]}[{me.index.code}]" for fields in (world.before, world.after)))
        elif variable.next:
            stage.out.assign(world.before[variable], world.after[variable])


def move(world: World, module: Module) -> str:
    stage, scenario = Stage(world, module, Time.MOVE), world.scenario
    out = stage.out
    for variable in scenario.variables:
        stage.settle(variable)
    for field, rule in (("w.done", scenario.done), ("w.cut", scenario.truncated)):
        if rule:
            read = getattr(scenario.definitions.get("done"), "body", None) is rule
            out.assign(
                field, stage.rule(Scope.of(parse("done", rule.path) if read else rule), partial(truth, out)).code
            )
    members = scenario.members
    sharing = sum(agent.members for agent in scenario.participants if not agent.reward)
    earned = out.let("earned", "0.0")
    if scenario.reward and not all(agent.reward for agent in scenario.agents.values()):
        reward = stage.rule(Scope.of(scenario.reward), partial(finite, out)).code
        out.assign("w.reward", reward)
        out.line(f"{earned} += {reward}" if sharing == members else f"{earned} += {reward} * {sharing / members!r}")
    for agent in scenario.agents.values():
        if agent.reward:
            with stage.each(agent) as me:
                reward = stage.rule(Scope.of(agent.reward, me), partial(finite, out)).code
                out.assign(world.reward_of(agent.name, me.index.code), reward)
                out.line(f"{earned} += {reward} / {members}")
    out.line(f"w.earned += {earned}")
    return stage.source("move(w, data)")


def check_unused(world: World) -> None:
    """An unknown name in a definition is an error even while nothing reads the definition."""
    scenario = world.scenario
    for agent in (None, *scenario.agents.values()):
        for definition in (agent or scenario).definitions.values():
            stage = Stage(world, Module(), Time.AFTER)
            scope = Scope.of(definition.body, Member(agent.name, number(0)) if agent else None)
            stage.check_names(definition.body.tree, scope, definition.arguments or ())
            try:
                if definition.arguments is None:
                    stage.rule(scope, str)
            except ScenarioError as error:
                if error.reason.startswith("unknown name"):
                    raise

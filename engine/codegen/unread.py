"""Checks the definitions that no rule reads, which would otherwise never be translated."""

from attrs import evolve

from ..errors import CycleError, ScenarioError, UnknownNameError
from ..expressions.lists import Member
from ..expressions.scope import Scope
from ..expressions.syntax import Definition
from ..expressions.values import number
from ..expressions.writer import Module
from ..scenario.dependencies import called
from .scenario_translator import ScenarioTranslator
from .variables import Context, Time


def check_unread(context: Context, in_overlay: bool) -> None:
    """Refuses a cycle or an unknown name in definitions that nothing reads.

    In a condition or a phase, a definition may be meant for another, which has the names that this one lacks.
    """
    scenario = context.scenario
    for agent in (None, *scenario.agents.values()):
        for definition in (agent or scenario).definitions.values():
            translator = ScenarioTranslator(evolve(context, module=Module()), Time.AFTER)
            scope = Scope.of(definition.body, Member(agent.name, number(0)) if agent else None)
            if not in_overlay:
                translator.check_names(definition.body.tree, scope, definition.arguments or ())
            if definition in context.module.read:
                continue
            if definition.arguments is not None:
                _check_not_recursive(definition, scenario.definitions | (agent or scenario).definitions)
                continue
            try:
                translator.rule(scope, str)
            except CycleError:
                raise
            except UnknownNameError:
                if not in_overlay:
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

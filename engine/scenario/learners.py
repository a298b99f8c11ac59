"""Gives each agent its learners, and resolves what any learner can be told: to stop, start afresh, or be overruled."""

import re

from attrs import evolve

from ..errors import KeyPath, ScenarioError, suggest
from ..expressions.domain import Domain
from ..expressions.syntax import Definition, Expression, check_name, parse
from . import additions, model, settings
from .layers import RULE_TABLES, Document, Layers, texts
from .reading import Reader
from .resolved import READOUTS, Agent, Forcing, ResolvedScenario, Variable, VariableKind


def add(
    resolved: ResolvedScenario, agent: Agent, stated: model.Agent, shared: Document, layers: Layers, reader: Reader
) -> None:
    """Gives an agent a learner for each of its groups, and then one for the rest of its members."""
    path = ("agents", agent.name)
    tables: list[tuple[KeyPath, Document]] = [(("learner",), shared), ((*path, "learner"), stated.learner)]
    earlier: list[str] = []
    for name, group in stated.groups.items():
        at = (*path, "groups", name)
        check_name(name, at)
        agent.definitions[f"_{name}"] = Definition(f"_{name}", parse(group.where, (*at, "where")))
        where = parse(f"bool({' and '.join([*earlier, f'me._{name}'])})", (*at, "where"), internal=True)
        is_member = Variable(name, VariableKind.GROUP, Domain(range(2)), at, where, keep=True)
        additions.add_variable(agent, is_member, seen=False)
        own = settings.learner([*tables, ((*at, "learner"), group.learner)], layers, reader)
        from_run = group.from_run or stated.from_run
        agent.learners.append(evolve(own, group=name, where=parse(f"me.{name}", at), from_run=from_run))
        earlier.append(f"not me.{name}")
    rest = parse(" and ".join(earlier), path) if earlier else None
    agent.learners.append(evolve(settings.learner(tables, layers, reader), where=rest, from_run=stated.from_run))
    agent.from_run, agent.forced = stated.from_run, _forcing(resolved, agent, stated.forced, reader)
    resolved.plugins |= {("learner", assignment.use) for assignment in agent.learners}


def stated_from_run(name: str, stated: model.Agent) -> dict[KeyPath, str]:
    """Returns each `from_run` of an agent and its groups, by its key."""
    tables: dict[KeyPath, model.Agent | model.Group] = {("agents", name): stated}
    tables |= {("agents", name, "groups", key): group for key, group in stated.groups.items()}
    return {(*path, "from_run"): table.from_run for path, table in tables.items() if table.from_run}


def _forcing(resolved: ResolvedScenario, agent: Agent, stated: Document, reader: Reader) -> Forcing | None:
    path, rules = ("agents", agent.name, "forced"), dict[str, Expression]()
    for key, value in sorted(stated.items()):
        if key != "when" and key not in agent.parts:
            reason = f'{agent.name}\'s action has no part "{key}".{suggest(key, [*agent.parts, "when"])}'
            raise ScenarioError((*path, key), reason)
        if value is False and key != "when":
            continue
        rule, domain = reader.value(model.Rule, value, (*path, key)), agent.parts.get(key)
        is_name = rule in resolved.parameters or rule in resolved.definitions or rule in resolved.states
        is_word = domain is not None and domain.words and rule in domain.values and not is_name
        rules[key] = parse(repr(rule) if is_word else rule, (*path, key))
    when = rules.pop("when", None)
    if when and not set(stated) - {"when"}:
        raise ScenarioError(path, f'say what is forced, such as {next(iter(agent.parts), "move")} = "…".')
    return Forcing(rules, when) if rules else None


def check_sharing(resolved: ResolvedScenario) -> None:
    """Refuses `shared = true` for several single agents, where it would silently share nothing."""
    sharing = [(agent, each) for agent in resolved.agents.values() for each in agent.learners if each.shared]
    sharing = [(agent, each) for agent, each in sharing if agent.parts and not each.learner.team]
    if len(sharing) > 1 and not any(agent.shape for agent, _ in sharing):
        (first, assignment), (second, _) = sharing[0], sharing[-1]
        reason = f"the members of one agent can share tables, but {first.name} and {second.name} are separate agents."
        raise ScenarioError(assignment.paths.get("shared", assignment.path), f"{reason} Make them one, with count.")


def add_readouts(resolved: ResolvedScenario, document: Document) -> None:
    """Notes which read-outs the rules may ask for, so that the others cost nothing. An agent's own names hide them."""
    rules = "\n".join(texts([document.get(key) for key in (*RULE_TABLES, "experiment")]))
    mentioned = {name for name in READOUTS if re.search(rf"\.\s*{name}\b", rules)}
    for agent in resolved.agents.values():
        if agent.parts:
            agent.readouts = mentioned - {*agent.parts, *agent.variables, *agent.definitions}


def freeze_if_nobody_learns(resolved: ResolvedScenario) -> None:
    """Makes every trial one that evaluates, and by default counts all of them. The program then stays as it was."""
    deciding = [agent for agent in resolved.agents.values() if agent.parts]
    if deciding and not any(assignment.learns for agent in deciding for assignment in agent.learners):
        experiment = resolved.experiment
        resolved.experiment = evolve(experiment, evaluate_every=1, final=experiment.final or experiment.trials)
        for agent in resolved.agents.values():
            agent.learners = [evolve(assignment, learns=True) for assignment in agent.learners]

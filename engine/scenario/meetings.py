"""Reads how the members of a population meet: their network, their pairs and their roles."""

from ..errors import KeyPath, ScenarioError, suggest
from ..expressions.domain import Domain
from ..expressions.syntax import check_name, parse
from . import additions, model, networks, settings
from .reading import Reader
from .resolved import Agent, Matching, ResolvedScenario, Variable, VariableKind, Wiring


def add(resolved: ResolvedScenario, agent: Agent, stated: model.Agent, reader: Reader) -> None:
    """Gives an agent its network and its matching, if it has them."""
    path = ("agents", agent.name)
    for key in ("network", "match"):
        if getattr(stated, key) and agent.members < 2:
            raise ScenarioError((*path, key), f"this needs a population of at least 2. Give {agent.name} a count.")
    if stated.network:
        table = stated.network
        if table.get("use", False) is False and "file" in table:
            table = table | {"use": "edge-list"}
        plugin = settings.make_plugin("network", table, (*path, "network"), reader)
        agent.network = Wiring(table["use"], plugin, networks.size_of(plugin, agent.shape, (*path, "network")))
        resolved.plugins.add(("network", table["use"]))
    if stated.match:
        _add_matching(agent, stated.match, reader, (*path, "match"))
    for name, part in stated.actions.items():
        if part.role is not None:
            give_to_role(agent, name, part.role, (*path, "actions", name, "role"))


def _add_matching(agent: Agent, stated: model.Match, reader: Reader, path: KeyPath) -> None:
    most = agent.members // 2
    pairs = most if stated.pairs == "all" else reader.value(model.Size, stated.pairs, (*path, "pairs"))
    if pairs > most:
        raise ScenarioError((*path, "pairs"), f"{agent.members:,} members make at most {most:,} pairs, not {pairs:,}.")
    roles = tuple(stated.roles or ())
    if roles and not len(set(roles)) == len(roles) == 2:
        raise ScenarioError((*path, "roles"), "give two different names, one for each member of a pair.")
    agent.match = Matching(pairs, roles)
    partner = Variable("partner", VariableKind.MATCH, Domain(range(agent.members), optional=True), path)
    additions.add_variable(agent, partner, seen=False)
    for role in roles:
        check_name(role, (*path, "roles"), reserved={"matched", "values"})
    if roles:
        additions.add_variable(agent, Variable("role", VariableKind.MATCH, Domain(roles), path), seen=True)


def give_to_role(agent: Agent, part: str, role: str, path: KeyPath) -> None:
    """Lets only one role choose a part of the action, by making all but its first value illegal for the other."""
    roles = agent.match.roles if agent.match else ()
    if role not in roles:
        hint = suggest(role, roles) or f" Give {agent.name} a match with roles."
        raise ScenarioError(path, f'unknown role "{role}".{hint}')
    agent.may_choose[part] = parse(f"me.role == {role!r}", path, internal=True)
    agent.legal.append(parse(f"me.role == {role!r} or _position(me.{part}) == 0", path, internal=True))

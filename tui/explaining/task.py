"""The task in a scenario: who sees what, who does what, and how each is rewarded."""

from collections.abc import Sequence
from textwrap import shorten

from attrs import frozen

from coordtui.engine import Agent, Cell, CellResult, ResolvedScenario, Variable, VariableKind
from coordtui.engine.expressions import Domain
from coordtui.engine.running import counted, shown
from coordtui.engine.scenario import leaves

MOST_VALUES = 6
MOST_DEFINITIONS = 8
MOST_CHANGES = 8
ASPECTS = ("sees", "does", "reward", "learner")
_SETTINGS = ("parameters", "definitions", "states", "transition", "learner")
_TOLD = (("learner", "use"), ("transition", "done"), ("transition", "truncated"))
Aspects = dict[str, str]
"""A phrase for each of `ASPECTS`."""


@frozen
class Task:
    agents: dict[str, Aspects]
    ending: str
    """When a trial ends."""
    definitions: list[str]
    """Those that the rewards and the ending mention, as `name = rule`."""
    settings: dict[str, str]
    """The rest of what it states of its world and its learner, by dotted key."""

    @classmethod
    def of(cls, cell: Cell) -> "Task":
        scenario = cell.scenario
        agents = {_title(agent): _aspects(agent, scenario) for agent in scenario.agents.values()}
        return cls(agents, _ending(scenario), _definitions(scenario), _settings(cell))

    def changes_from(self, other: "Task") -> list[str]:
        """Returns a phrase for each way in which this task is not the other."""
        changes = [
            f"{agent} {aspect}: {phrase}"
            for agent, aspects in self.agents.items()
            for aspect, phrase in aspects.items()
            if other.agents.get(agent, {}).get(aspect) != phrase
        ]
        changes += [f"no {agent}" for agent in other.agents if agent not in self.agents]
        changes += [self.ending] if self.ending != other.ending else []
        changes += [f"{key} = {value}" for key, value in self.settings.items() if other.settings.get(key) != value]
        left_out = len(changes) - MOST_CHANGES
        return [*changes[:MOST_CHANGES], f"and {left_out:,} more"] if left_out > 1 else changes


def first_of_each_condition(cells: Sequence[CellResult]) -> list[CellResult]:
    first: dict[str | None, CellResult] = {}
    for cell in cells:
        first.setdefault(cell.condition, cell)
    return list(first.values())


def _title(agent: Agent) -> str:
    return f"{agent.name} ({'×'.join(f'{size:,}' for size in agent.shape)})" if agent.shape else agent.name


def _aspects(agent: Agent, scenario: ResolvedScenario) -> Aspects:
    does = [f"{name} ({_values(domain)})" for name, domain in agent.parts.items()]
    turns = f", when {_one_line(agent.acts.text)}" if agent.acts and not agent.acts.internal else ""
    if agent.match:
        turns += f"; {counted(agent.match.pairs, 'pair')} a trial"
    if agent.network:
        turns += f"; on a {agent.network.use} network"
    if agent.reward:
        reward = _one_line(agent.reward.text)
    elif scenario.reward and agent.parts:
        reward = f"{_one_line(scenario.reward.text)} (shared)"
    else:
        reward = "none"
    learners = [f"{each.use} ({each.group})" if each.group else each.use for each in agent.learners if agent.parts]
    sees = ", ".join(dict.fromkeys(_seen(variable, agent, scenario) for variable in agent.sees))
    phrases = (
        sees or "nothing",
        (" and ".join(does) or "only what the rules say") + turns,
        reward,
        ", ".join(learners) or "none",
    )
    return dict(zip(ASPECTS, phrases, strict=True))


def _seen(variable: Variable, agent: Agent, scenario: ResolvedScenario) -> str:
    """Returns what a variable shows to an agent. The several variables of a belief or a memory have one phrase."""
    if variable.kind is VariableKind.SOUND:
        heard = (each for each in scenario.channels if (each.listener, each.sensor) == (agent.name, variable.name))
        return next((f"the sound of {channel.speaker}" for channel in heard), variable.name)
    phrases = {VariableKind.BELIEF: "its belief", VariableKind.MEMORY: "what it saw and did before"}
    return phrases.get(variable.kind, variable.name)


def _values(domain: Domain) -> str:
    values = domain.values
    if len(values) <= (MOST_VALUES if domain.words else 3):
        return ", ".join(map(shown, values))
    return f"{len(values):,} values, {shown(values[0])} to {shown(values[-1])}"


def _ending(scenario: ResolvedScenario) -> str:
    most = counted(scenario.experiment.max_steps, "step")
    rules = [_one_line(rule.text) for rule in (scenario.done, scenario.truncated) if rule and rule.text != "False"]
    if "True" in rules or scenario.experiment.max_steps == 1:
        return "A trial is one step."
    return f"A trial ends when {' or '.join(rules)}, or after {most}." if rules else f"A trial lasts {most}."


def _definitions(scenario: ResolvedScenario) -> list[str]:
    """Returns the first few definitions that the rewards and the ending use, directly or through each other."""
    rules = [scenario.reward, *(agent.reward for agent in scenario.agents.values()), scenario.done]
    known = {name: each for agent in scenario.agents.values() for name, each in agent.definitions.items()}
    known = {name: each for name, each in (known | scenario.definitions).items() if not each.body.internal}
    known.pop("done", None)
    found = []
    for rule in filter(None, rules):  # the list grows as definitions are found
        for definition in (known.pop(name) for name in sorted(rule.names) if name in known):
            arguments = "" if definition.arguments is None else f"({', '.join(definition.arguments)})"
            found.append(f"{definition.name}{arguments} = {_one_line(definition.body.text)}")
            rules.append(definition.body)
    return found[:MOST_DEFINITIONS]


def _settings(cell: Cell) -> dict[str, str]:
    stated = {key: cell.layers.merged().get(key) or {} for key in _SETTINGS}
    return {".".join(map(str, path)): shorten(str(value), 120) for path, value in leaves(stated) if path not in _TOLD}


def _one_line(rule: str) -> str:
    return " ".join(rule.split())

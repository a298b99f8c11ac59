"""From merged overlays to a resolved scenario, checking that every name refers to something."""

from math import prod
from typing import Any, Literal

from attrs import evolve, frozen

from ..contracts.settings import Unsuitable
from ..errors import KeyPath, ScenarioError, suggest
from ..expressions.constants import Constants
from ..expressions.domain import Domain
from ..expressions.syntax import RESERVED, Definition, Expression, check_name, define, parse
from . import additions, beliefs, learners, meetings, model, parameters, settings, sounds
from .layers import Document, Layer, Layers, Source
from .reading import Reader, keys_of
from .resolved import (
    MAX_ACTIONS,
    MAX_OBSERVED_ENTRIES,
    STANDARD_METRICS,
    Agent,
    ResolvedScenario,
    Variable,
    VariableKind,
)

MAX_AGENTS = 256
MAX_LISTED_VALUES = 2_000_000
MAX_MEMBERS = 1_000_000
MAX_AXES = 6
MAX_ENTRIES = 100_000_000  # no more than one step may loop over


@frozen
class _Reading:
    """One top-level table as it was read, with the parameters that reading it needed."""

    table: Any
    value: Any
    parameters: set[str]
    size_parameters: set[str]


class Resolver:
    """Resolves one cell."""

    def __init__(self, layers: Layers) -> None:
        self._readings: dict[str, _Reading] = {}
        self.reader = Reader(
            lambda *given: self.constants.evaluate(*given), lambda path: self.layers.setter(path).source.folder
        )
        self._listed = 0
        self.from_run: dict[KeyPath, str] = {}
        """Each `from_run` that the scenario states."""
        self._read_head(layers)
        for _ in self.declared:  # the kind of one parameter may follow from the corrected value of another
            if not (corrections := parameters.corrections(self.declared, self.constants)):
                break
            self._read_head(self.layers.over(*corrections))
        parameters.check_kinds(self.declared, self.constants)
        self.resolved = ResolvedScenario(parameters=self.constants.parameters(), definitions=self.definitions)

    def _read_head(self, layers: Layers) -> None:
        """Reads the tables that all the others may refer to."""
        self.layers, self.document = layers, layers.merged()
        head = self.part("environment", "parameters", "definitions")
        self.environment = head.environment
        for name in head.parameters:
            check_name(name, ("parameters", name))
        self.definitions = _definitions(head.definitions, ("definitions",))
        self._quoted = layers.quoted()
        self.constants: Constants = Constants(head.parameters, self.definitions, self._quoted)
        self.declared = parameters.declarations(layers, self.constants, self.reader)

    def part(self, *keys: str) -> model.Scenario:
        return self.reader.table(model.Scenario, {key: self.document[key] for key in keys if key in self.document}, ())

    def with_environment(self) -> "Resolver":
        """The environment's part of the scenario is the lowest layer."""
        if not self.environment:
            return self
        environment = settings.make_plugin("environment", self.environment, ("environment",), self.reader)
        try:
            supplied = Layer(environment.scenario(), Source(f'the environment "{self.environment["use"]}"'))
        except Unsuitable as error:
            raise ScenarioError(("environment", "use"), str(error)) from None
        resolver = Resolver(Layers((supplied, *self.layers.layers)))
        resolver.resolved.functions = environment.callables()
        resolver.resolved.plugins.add(("environment", self.environment["use"]))
        return resolver

    def resolve(self, earlier: "Resolver | None" = None) -> ResolvedScenario:
        """Returns the scenario. What it has in common with an `earlier` cell of a sweep is taken from that one."""
        resolved = self.resolved
        parameters.check_words(self.declared, resolved.parameters, self.document)
        if earlier and not self._has_the_names_of(earlier):
            earlier = None
        if earlier and self._differs_only_in_values_from(earlier):
            return self._taken_from(earlier)
        keys = (key for key in self.document if key not in ("conditions", "phases"))  # those are applied already
        stated = model.Scenario(**{key: self._read(key, earlier) for key in keys})
        resolved.title, resolved.description, resolved.view = stated.title, stated.description, stated.view
        resolved.experiment = stated.experiment
        if stated.experiment.until is not None:
            resolved.until = parse(stated.experiment.until, ("experiment", "until"))
        if not stated.agents:
            raise ScenarioError(("agents",), "a scenario needs at least one agent, such as [agents.first].")
        if len(stated.agents) > MAX_AGENTS:
            raise ScenarioError(("agents",), f"at most {MAX_AGENTS} agents can have names. Use count for a population.")
        resolved.agents = {name: self._agent(name, agent) for name, agent in stated.agents.items()}
        for name, agent in stated.agents.items():
            meetings.add(resolved, resolved.agents[name], agent, self.reader)
        self._states(stated)
        self._check_distinct(stated)
        self._rewards(stated.reward)
        self._observations(stated.observations)
        for name, agent in stated.agents.items():
            learners.add(resolved, resolved.agents[name], agent, stated.learner, self.layers, self.reader)
            self.from_run |= learners.stated_from_run(name, agent)
        learners.check_sharing(resolved)
        learners.add_readouts(resolved, self.document)
        learners.freeze_if_nobody_learns(resolved)
        if not resolved.experiment.reported:
            raise ScenarioError(("experiment", "evaluate_every"), "this is more than trials, so nothing is reported.")
        for name, table in stated.metrics.items():
            if name in STANDARD_METRICS:
                raise ScenarioError(("metrics", name), f'"{name}" is always measured. Choose another name.')
            table = self._without_period(name, table)
            use, resolved.metrics[name] = settings.metric(table, ("metrics", name), self.reader)
            resolved.metric_plugins[name] = use
            resolved.plugins.add(("metric", use))
        resolved.size_parameters = self.constants.size_parameters
        return resolved

    def _has_the_names_of(self, other: "Resolver") -> bool:
        """Whether any text means the same to both, apart from the values of parameters."""
        same_definitions = self.document.get("definitions") is other.document.get("definitions")
        return same_definitions and self.declared.keys() == other.declared.keys() and self._quoted == other._quoted

    def _has_the_values_of(self, other: "Resolver", names: set[str]) -> bool:
        return all(_is_same(self.resolved.parameters[name], other.resolved.parameters[name]) for name in names)

    def _differs_only_in_values_from(self, other: "Resolver") -> bool:
        """Whether the two differ only in parameters that nothing reads before a run starts, and can share plugins."""
        keys = {*self.document, *other.document} - {"parameters"}
        if any(self.document.get(key) is not other.document.get(key) for key in keys):
            return False
        scenario = other.resolved
        plugins: list[object] = [each.learner for agent in scenario.agents.values() for each in agent.learners]
        keeps_state = not all(getattr(plugin, "compiled", True) for plugin in (*plugins, *scenario.metrics.values()))
        return not keeps_state and self._has_the_values_of(other, other.constants.parameters_read)

    def _taken_from(self, other: "Resolver") -> ResolvedScenario:
        """Returns the other's scenario with this one's parameters. Those that additions made stay as they were."""
        self.resolved = evolve(other.resolved, parameters=other.resolved.parameters | self.resolved.parameters)
        self.from_run, self._readings = other.from_run, other._readings
        self.constants.parameters_read |= other.constants.parameters_read
        return self.resolved

    def _read(self, key: str, earlier: "Resolver | None") -> Any:
        """Returns one top-level table as the model's classes. It is read again only if it could come out otherwise."""
        constants, table = self.constants, self.document[key]
        read_before, sizes_before = constants.parameters_read, constants.size_parameters
        reading = earlier._readings.get(key) if earlier else None
        if not (
            earlier and reading and reading.table is table and self._has_the_values_of(earlier, reading.parameters)
        ):
            constants.parameters_read, constants.size_parameters = set(), set()
            value = getattr(self.part(key), key)
            reading = _Reading(table, value, constants.parameters_read, constants.size_parameters)
        constants.parameters_read = read_before | reading.parameters
        constants.size_parameters = sizes_before | reading.size_parameters
        self._readings[key] = reading
        return reading.value

    def _without_period(self, name: str, table: Document) -> Document:
        """Takes out `every`, which any metric can have. A plugin's own setting of that name hides it."""
        path = ("metrics", name)
        if "use" in table and "every" in keys_of(settings.plugin_class("metric", table["use"], (*path, "use"))):
            return table
        if table.get("every", False) is not False:
            self.resolved.metric_periods[name] = self.reader.value(model.Period, table["every"], (*path, "every"))
        return {key: value for key, value in table.items() if key != "every"}

    def _domain(self, stated: model.Domain, path: KeyPath) -> Domain:
        domain = self._stated_domain(stated, path)
        self._listed += 0 if isinstance(domain.values, range) else len(domain.values)
        if self._listed > MAX_LISTED_VALUES:
            raise ScenarioError(path, f"together, domains can list at most {MAX_LISTED_VALUES:,} words and fractions.")
        return domain

    def _stated_domain(self, stated: model.Domain, path: KeyPath) -> Domain:
        try:
            if stated.values is None and stated.from_ is not None and stated.to is not None:
                return Domain.span(stated.from_, stated.to, 1 if stated.step is None else stated.step)
            if stated.values is None or (stated.from_, stated.to, stated.step) != (None, None, None):
                raise ValueError("give either values = […], or both from and to.")
            return Domain.of(self._values(stated.values, path))
        except ValueError as error:
            raise ScenarioError(path, str(error)) from None

    def _values(self, stated: list[Any] | str, path: KeyPath) -> list[Any]:
        if isinstance(stated, str):
            values = self.constants.evaluate(stated, (*path, "values"), True)
        elif all(isinstance(value, str) for value in stated) and not all(map(self.constants.is_expression, stated)):
            values = stated
        else:
            values = [self.constants.evaluate(v, path, True) if isinstance(v, str) else v for v in stated]
        if not isinstance(values, list) or any(isinstance(value, list) for value in values):
            raise ValueError("values must be a list of numbers or of words.")
        return values

    def _start(self, start: model.Rule | list[Any] | None, domain: Domain | None, path: KeyPath) -> Expression | None:
        """Text that is one of the domain's words is that word, in a list too."""

        def text(item: Any) -> str:
            if isinstance(item, list):
                return f"[{', '.join(map(text, item))}]"
            if not isinstance(item, str | int | float):
                raise ScenarioError((*path, "start"), "a start holds numbers, words and expressions.")
            is_word = domain is not None and domain.words and item in domain.values
            return item if isinstance(item, str) and not is_word else repr(item)

        return None if start is None else parse(text(start), (*path, "start"))

    def _shape(self, stated: list[int] | None, owner: str | None, path: KeyPath) -> tuple[int, ...]:
        agent, shape = self.resolved.agents.get(owner or ""), tuple(stated or ())
        if len(shape) > MAX_AXES or prod(shape) * (agent.members if agent else 1) > MAX_ENTRIES:
            reason = f"a shape has at most {MAX_AXES} axes, and {MAX_ENTRIES:,} entries for all members together."
            raise ScenarioError((*path, "shape"), reason)
        return shape

    def _agent(self, name: str, stated: model.Agent) -> Agent:
        path = ("agents", name)
        if stated.grid is not None and (stated.count or len(stated.grid) != 2):
            raise ScenarioError((*path, "grid"), "give either count = n, or grid = [rows, cols].")
        agent = Agent(name, tuple(stated.grid or filter(None, [stated.count])), {}, {})
        for part, domain in stated.actions.items():
            check_name(part, (*path, "actions", part), reserved=set())
            additions.claim(agent, part, (*path, "actions", part))
            agent.parts[part] = self._domain(domain, (*path, "actions", part))
        for key, definition in _definitions(stated.definitions, (*path, "definitions")).items():
            additions.claim(agent, key, definition.body.path)
            agent.definitions[key] = definition
        if agent.members > MAX_MEMBERS or agent.actions > MAX_ACTIONS:
            raise ScenarioError(path, f"an agent has at most {MAX_MEMBERS:,} members and {MAX_ACTIONS:,} actions.")
        agent.acts = None if stated.acts is None else parse(stated.acts, (*path, "acts"))
        agent.legal = [] if stated.legal is None else [parse(stated.legal, (*path, "legal"))]
        return agent

    def _states(self, stated: model.Scenario) -> None:
        resolved = self.resolved
        transitions = {name: _transition(name, rule, stated) for name, rule in stated.transition.items()}
        rules = {name: rule for name, (rule, _) in transitions.items()}
        resolved.done, resolved.truncated = rules.pop("done", None), rules.pop("truncated", None)
        if "done" not in stated.parameters:  # other rules can read it, as they do a definition
            self.definitions.setdefault("done", Definition("done", resolved.done or parse(False, ("transition",))))
        _check_known(rules, [*stated.states, "done", "truncated"], ("transition",), "state")
        for name, state in stated.states.items():
            path = ("states", name)
            check_name(name, path, RESERVED | {"done", "truncated"})
            if state.real and (state.start is None or (state.values, state.from_, state.to) != (None, None, None)):
                raise ScenarioError(path, "a real state needs a start, and has no domain.")
            domain = None if state.real else self._domain(state, path)
            rule, writes = transitions.get(name, (None, None))
            variable = Variable(name, VariableKind.STATE, domain, path, self._start(state.start, domain, path), rule)
            variable = evolve(variable, keep=state.keep, shape=self._shape(state.shape, state.per, path), writes=writes)
            if state.per is None:
                resolved.states[name] = variable
            elif state.per in resolved.agents:
                additions.add_variable(resolved.agents[state.per], variable, seen=False)
            else:
                raise ScenarioError(
                    (*path, "per"), f'unknown agent "{state.per}".{suggest(state.per, resolved.agents)}'
                )

    def _check_distinct(self, stated: model.Scenario) -> None:
        taken = dict.fromkeys(self.resolved.functions, "environment") | dict.fromkeys(self.definitions, "definitions")
        for table, names in (
            ("parameters", stated.parameters),
            ("states", self.resolved.states),
            ("agents", stated.agents),
        ):
            for name in names:
                check_name(name, (table, name), RESERVED | {"all"} if table == "agents" else RESERVED)
                if taken.setdefault(name, table) != table:
                    raise ScenarioError((table, name), f'"{name}" is also in [{taken[name]}]. Rename one of them.')

    def _rewards(self, stated: dict[str, model.Rule]) -> None:
        _check_known(stated, [*self.resolved.agents, "all"], ("reward",), "agent")
        for name, rule in stated.items():
            (self.resolved if name == "all" else self.resolved.agents[name]).reward = parse(rule, ("reward", name))

    def _observations(self, stated: dict[str, model.Observation]) -> None:
        resolved = self.resolved
        _check_known(stated, list(resolved.agents), ("observations",), "agent")
        for name, observation in stated.items():
            agent, path = resolved.agents[name], ("observations", name)
            agent.sees += [additions.state(resolved, agent, key, (*path, "states")) for key in set(observation.states)]
            for key, sensor in observation.sensors.items():
                additions.add_variable(agent, self._sensor(name, key, sensor), seen=True)
            if observation.goal:
                additions.goal(resolved, agent, observation.goal, (*path, "goal"))
            if observation.sound:
                sounds.add(resolved, agent, observation.sound, (*path, "sound"))
        for name, observation in stated.items():  # after all sounds, since a speaker's sound may be evidence
            agent, path = resolved.agents[name], ("observations", name)
            if observation.belief:
                beliefs.add(resolved, agent, observation.belief, (*path, "belief"))
            agent.sees.sort(key=lambda variable: variable.label)
            if sum(variable.entries for variable in agent.sees) > MAX_OBSERVED_ENTRIES:
                raise ScenarioError(path, f"an agent observes at most {MAX_OBSERVED_ENTRIES:,} entries.")
            if observation.memory:
                additions.memory(agent, observation.memory, (*path, "memory"))

    def _sensor(self, agent: str, name: str, stated: model.Sensor) -> Variable:
        path = ("observations", agent, "sensors", name)
        check_name(name, path, reserved=set())
        if stated.at_start and stated.start is not None:
            raise ScenarioError(path, "give either start or at_start, not both.")
        if not stated.real:
            domain = evolve(self._domain(stated, path), optional=stated.start is None and not stated.at_start)
            start = self._start(stated.start, domain, path)
        elif (stated.values, stated.from_, stated.to, stated.step) == (None, None, None, None):
            domain, start = None, self._start(0 if stated.start is None else stated.start, None, path)
        else:
            raise ScenarioError(path, "a real sensor has no domain. Remove either real = true, or the domain.")
        value = parse(stated.value, (*path, "value"))
        if stated.at_start:
            start = value
        return Variable(
            name, VariableKind.SENSOR, domain, path, start, value, shape=self._shape(stated.shape, agent, path)
        )


def _is_same(first: Any, second: Any) -> bool:
    """Whether two values of a parameter are equal and of the same type, as 1 and 1.0 are not."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_is_same, first, second))
    return first is second or (isinstance(first, str | int | float) and repr(first) == repr(second))


def _transition(
    name: str, stated: model.Rule | model.Writes, scenario: model.Scenario
) -> tuple[Expression, Literal["set", "add"] | None]:
    """Returns a state's rule, and what it does to the entries that it names, if it names any."""
    path, state = ("transition", name), scenario.states.get(name)
    if not isinstance(stated, model.Writes):
        return parse(stated, path), None
    if (stated.set is None) == (stated.add is None):
        raise ScenarioError(path, "give either set or add.")
    if name in ("done", "truncated") or (state and not (state.shape or state.per)):
        raise ScenarioError(path, f'set and add need a state with a shape or with per. Write {name} = "…".')
    kind: Literal["set", "add"] = "add" if stated.set is None else "set"
    return parse(getattr(stated, kind), (*path, kind)), kind


def _definitions(stated: dict[str, model.Rule], path: KeyPath) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    for key, rule in stated.items():
        definition = define(key, rule, (*path, key))
        if (other := found.setdefault(definition.name, definition)) is not definition:
            raise ScenarioError((*path, key), f'"{other.body.path[-1]}" has the same name. Set one of them to false.')
    return found


def _check_known(table: dict[str, Any], known: list[str], path: KeyPath, what: str) -> None:
    for name in table:
        if name not in known:
            raise ScenarioError((*path, name), f'unknown {what} "{name}".{suggest(name, known)}')

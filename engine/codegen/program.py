"""A program is the structure of a cell: its source and the layout of its memory. Values are bound when a run starts."""

import inspect
import linecache
from collections.abc import Hashable, Iterator
from functools import cache, lru_cache
from hashlib import sha256
from types import CodeType
from typing import Any

from attrs import frozen

from ..errors import ScenarioError
from ..expressions.layout import MAX_BYTES, Field
from ..expressions.lists import as_array
from ..expressions.writer import Module
from ..runtime.draws import stream
from ..runtime.namespace import PLAIN
from ..scenario.networks import adjacency, fixed_adjacency
from ..scenario.resolved import ResolvedScenario
from ..scenario.study import Cell, located
from . import loop
from .dynamics import write_reset, write_transition
from .learner_layout import LearnerGroup, learner_groups
from .learning import write_act, write_learn, write_observe
from .measuring import LogColumns, names_measured, write_measure
from .meetings import write_draw_pairs
from .plugin_calls import plugin_calls
from .renewal import write_renew
from .structure import as_key, structure_of
from .unread import check_unread
from .variables import Context
from .world import World


@frozen(eq=False)
class Program:
    source: str
    world: World
    groups: list[LearnerGroup]
    module: Module
    log: LogColumns
    constants: dict[str, Hashable]
    """The parameters whose values are written into the source, because they size something."""

    def fits(self, scenario: ResolvedScenario) -> bool:
        """Whether this is the program of another scenario with the same structure, given that one's values."""
        same_constants = all(as_key(scenario.parameters[name]) == value for name, value in self.constants.items())
        return same_constants and all(group.fits(scenario) for group in self.groups)

    def values(self, scenario: ResolvedScenario) -> Iterator[tuple[Field, Any]]:
        """Yields each field that a scenario's parameters and learners fill, with its contents."""
        yield from ((field, scenario.parameters[name]) for name, field in self.world.parameters.items())
        yield from list_values(self.module, scenario)
        for group in self.groups:
            yield from group.values(scenario)

    def network_values(self, scenario: ResolvedScenario, run_key: int) -> Iterator[tuple[Field, Any]]:
        """Yields the fields of each network, with the first part of their contents in the run with this key."""
        for name, fields in self.world.networks.items():
            agent, path = scenario.agents[name], ("agents", name, "network")
            assert agent.network
            if agent.network.plugin.random:
                links = adjacency(agent.network.plugin, agent.shape, stream("network", name, run_key), path)
            else:
                links = fixed_adjacency(agent.network.plugin, agent.shape, path)
            if len(links.neighbours) > fields.neighbours.shape[0]:
                raise ScenarioError(path, "this network has more edges than its most_edges() said.")
            yield from ((fields.first, links.first), (fields.neighbours, links.neighbours))

    def bytes(self, scenario: ResolvedScenario) -> int:
        """Returns the memory that one run needs."""
        curve = 8 * len(self.world.columns) * scenario.experiment.points
        data = self.module.data.bytes - self.module.reserved_bytes
        return self.world.layout.bytes + data + sum(group.layout.bytes for group in self.groups) + curve

    @property
    def slow_when_plain(self) -> bool:
        """Whether one plain step might take more than a moment."""
        return max([self.module.longest_loop, *(20 * group.task.members for group in self.groups)]) > 200_000


@lru_cache(maxsize=2048)
def program_of(cell: Cell) -> Program:
    """Returns a cell's program. Cells that differ only in values share one, which is generated once."""
    with located(cell.layers):
        in_overlay = cell.condition is not None or cell.line[0].phase is not None
        known = _programs_with(structure_of(cell.scenario), in_overlay)
        program = next((program for program in known if program.fits(cell.scenario)), None)
        if program is None:
            program = generate(cell.scenario, in_overlay)
            known[:] = [program, *known[:63]]
        if program.bytes(cell.scenario) > MAX_BYTES:
            reason = f"one run would take more than {MAX_BYTES / 1e9:g} GB."
            if program.world.layout.bytes + program.module.data.bytes > MAX_BYTES / 2:
                raise ScenarioError(("states",), f"{reason} Use smaller shapes, populations or lists.")
            advice = "Use fewer trials, or a larger experiment.record, if the curve is the cause."
            raise ScenarioError(("experiment", "trials"), f"{reason} {advice}")
        return program


@lru_cache(maxsize=256)
def _programs_with(structure: Hashable, in_overlay: bool) -> list[Program]:
    """Returns the list, empty at first, that remembers the latest programs of one structure."""
    return []


def generate(scenario: ResolvedScenario, in_overlay: bool = False) -> Program:
    """Writes the functions that `loop.advance` calls, and then that loop."""
    world, module = World(scenario), Module()
    context = Context(scenario, world, module, names_measured(scenario))
    for domain in scenario.domains:  # first, so that a domain's words have consecutive numbers
        for word in domain.values if domain.words else ():
            module.word(str(word))
    groups, log = learner_groups(scenario, world), LogColumns()
    functions = [
        write_draw_pairs(context),
        write_reset(context),
        write_observe(context, groups),
        write_act(context, groups),
        write_transition(context),
        write_learn(context, groups),
        write_measure(context, log),
        write_renew(context, groups),
        _loop_source(),
    ]
    check_unread(context, in_overlay)
    words = "".join(f"# The word {word!a} is {code}.\n" for word, code in module.words.items())
    source = "from __future__ import annotations\n\n" + words + "\n\n\n".join(functions)
    constants = {name: as_key(scenario.parameters[name]) for name in module.constants}
    return Program(source, world, groups, module, log, constants)


def list_values(module: Module, scenario: ResolvedScenario) -> Iterator[tuple[Field, Any]]:
    """Yields the field and the entries of each parameter that is a list of numbers."""
    for name, field in module.lists.items():
        array = as_array(name, scenario.parameters[name], fixed=False)
        assert array
        yield field, array.entries


def plain_functions(source: str, module: Module, scenario: ResolvedScenario) -> dict[str, Any]:
    """Runs generated source as ordinary Python, and returns the fresh namespace that holds its functions."""
    namespace = PLAIN | imports(module, scenario)
    exec(bytecode(source), namespace)
    return namespace


def imports(module: Module, scenario: ResolvedScenario) -> dict[str, Any]:
    """Returns what the source calls beside the runtime: a few types, and the methods of this scenario's plugins."""
    return module.imports | {name: call.function for name, call in plugin_calls(module, scenario).items()}


@cache
def _loop_source() -> str:
    functions: list[Any] = [loop.advance, loop.start_trial, loop.take_step, loop.record_trial]
    return "\n\n".join(map(inspect.getsource, functions))


@lru_cache(maxsize=64)
def bytecode(source: str) -> CodeType:
    """Returns generated source as Python's own code, whose lines a traceback can show."""
    name = f"<scenario {sha256(source.encode()).hexdigest()[:12]}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)  # for tracebacks
    return compile(source, name, "exec")

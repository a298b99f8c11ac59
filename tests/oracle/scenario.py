"""Reads the parts of a scenario's document that do not change in a run: parameters, members, domains, definitions."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

from .expressions import evaluate_rule
from .functions import CONSTANTS
from .meetings import neighbours_of
from .values import Member


class Definition(NamedTuple):
    body: str
    arguments: list | None
    """None unless it is a function."""


class Reference(NamedTuple):
    """A variable or a part of an action, as a belief names it."""

    member: str
    """An expression for whose it is."""
    agent: str | None
    name: str


def as_table(domain):
    """A bare list stands for `values`."""
    return {"values": domain} if isinstance(domain, list) else domain


def sound_parts(sound):
    """Returns the parts that a sound adds to its speaker's action."""
    length = sound.get("length", 1)
    return ["sound"] if length == 1 else [f"sound_{k}" for k in range(length)]


class Scenario:
    """Tables here are keyed by (agent, name), where the agent is None for what belongs to the whole scenario."""

    def __init__(self, document):
        self.document, self.scenario = document, self  # it serves as the moment for expressions of parameters
        self.lists = []
        self.definitions = {(None, "done"): Definition(self.table("transition").get("done", False), None)}
        self._define(None, self.table("definitions"))
        self.agents = dict(sorted(document["agents"].items()))
        self.shapes = {agent: self._shape(table) for agent, table in self.agents.items()}
        self._members = {
            (agent, after): [Member(agent, index, after) for index in range(math.prod(shape))]
            for agent, shape in self.shapes.items()
            for after in (False, True)
        }
        states = {name: as_table(stated) for name, stated in self.table("states").items()}
        self.states = {(table.get("per"), name): table for name, table in states.items()}
        self.sensors = {
            (agent, name): table
            for agent in self.agents
            for name, table in self.table("observations", agent, "sensors").items()
        }
        self.domains = {key: self._domain(table) for key, table in (self.states | self.sensors).items()}
        self.array_shapes = {
            key: tuple(int(self.constant(length)) for length in table["shape"])
            for key, table in (self.states | self.sensors).items()
            if "shape" in table
        }
        self.parts = {agent: sorted(table.get("actions", {})) for agent, table in self.agents.items()}
        self.part_roles = {
            (agent, part): stated["role"]
            for agent in self.agents
            for part, stated in self.table("agents", agent, "actions").items()
            if "role" in stated
        }
        self.heard = {}
        """For each sensor that hears a sound: the voice's number, and an expression for its speaker."""
        for agent, table in self.agents.items():
            self._define(agent, table.get("definitions", {}))
            self.domains |= {(agent, part): self._domain(stated) for part, stated in table.get("actions", {}).items()}
            if sound := self.table("observations", agent, "sound"):
                self._add_sound(agent, sound)
        names = [*self.states, *self.sensors, *self.heard]
        names += [(agent, group) for agent in self.agents for group in self.table("agents", agent, "groups")]
        for agent in filter(self.belief, self.agents):
            names += [(agent, "belief"), *((agent, f"likelihood_{k}") for k in range(len(self.stream_sizes(agent))))]
        self.variables = [(member, name) for agent, name in names for member in self.owners(agent)]
        """A variable is a state, a sensor, a group, a belief or a likelihood. Its key is (member or None, name)."""

    def table(self, *path):
        """Returns the table at a path in the document, or an empty one."""
        found = self.document
        for key in path:
            found = found.get(key, {})
        return found

    def named(self, name, hypothesis=None):
        """Returns the value of a parameter, or else of a constant such as `pi`."""
        parameters = self.table("parameters")
        if name not in parameters:
            return CONSTANTS[name]
        stated = parameters[name]
        if isinstance(stated, str) and "\n" in stated:  # a map
            return stated.split()
        is_word = isinstance(stated, str) and stated.isidentifier() and stated not in parameters
        return stated if is_word else self.constant(stated)

    def constant(self, stated):
        return evaluate_rule(stated, self, ()) if isinstance(stated, str) else stated

    def members(self, agent, after=False):
        return self._members[agent, after]

    def everyone(self):
        return [member for agent in self.agents for member in self.members(agent)]

    def owners(self, agent):
        """Returns those who each have a variable of `agent`: its members, or just None for the scenario's own."""
        return self.members(agent) if agent else [None]

    def member_name(self, member):
        match self.shapes[member.agent]:
            case (_, cols):
                return f"{member.agent}[{member.index // cols}, {member.index % cols}]"
            case (_,):
                return f"{member.agent}[{member.index}]"
        return member.agent

    def domain(self, agent, name):
        return self.domains[agent, name]

    def shape(self, agent, name):
        return self.array_shapes.get((agent, name), ())

    def roles(self, agent):
        return self.table("agents", agent, "match").get("roles", [])

    def belief(self, agent):
        return self.table("observations", agent, "belief")

    def subject(self, agent):
        """Returns the state that an agent's belief is about."""
        return self._reference(agent, self.belief(agent).get("about", "goal"))

    def evidence(self, agent):
        return [self._reference(agent, text) for text in self.belief(agent).get("evidence", [])]

    def stream_sizes(self, agent):
        """Returns how many values each stream of evidence has. An array is one stream for each entry."""
        keys = [(source.agent, source.name) for source in self.evidence(agent)]
        return [len(self.domain(*key)) for key in keys for _ in range(math.prod(self.shape(*key)))]

    def is_kept(self, member, name):
        agent = member and member.agent
        return self.states.get((agent, name), {}).get("keep") or name in self.table("agents", agent, "groups")

    def function(self, agent, name):
        for key in ((agent, name), (None, name)):
            if key in self.definitions and self.definitions[key].arguments is not None:
                return self.definitions[key]
        return None

    def _shape(self, table):
        sizes = table.get("grid") or ([table["count"]] if "count" in table else [])
        return tuple(int(self.constant(size)) for size in sizes)

    def _domain(self, stated):
        """Returns a list of values, or None for a real number."""
        table = as_table(stated)
        if table.get("real"):
            return None
        if "values" in table:
            values = list(self.constant(table["values"]))
        else:
            first, last, step = (Decimal(str(self.constant(table.get(key, 1)))) for key in ("from", "to", "step"))
            values = [float(first + i * step) for i in range(int((last - first) / step) + 1)]
        if isinstance(values[0], str):
            return values
        return [int(x) for x in values] if all(x % 1 == 0 for x in values) else [float(x) for x in values]

    def _define(self, agent, table):
        for key, body in table.items():
            name, bracket, rest = key.partition("(")
            arguments = rest.rstrip(")").replace(",", " ").split()
            self.definitions[agent, name] = Definition(str(body), arguments if bracket else None)

    def _reference(self, agent, text):
        member, _, name = text.rpartition(".")
        if not member:
            return Reference("me", agent if (agent, name) in self.domains else None, name)
        return Reference(member, self._agent_in(member, agent), name)

    def _agent_in(self, text, own):
        """Returns the agent of an expression such as `crew[0]` or `me.partner`."""
        first = re.match(r"\w+", text)[0]
        return own if first == "me" else first

    def _add_sound(self, listener, sound):
        names = sound["speaker"] if isinstance(sound["speaker"], list) else [sound["speaker"]]
        symbols, parts = list(range(sound.get("symbols", 2))), sound_parts(sound)
        voices = [voice for name in names for voice in self._voices(listener, name)]
        for number, voice in enumerate(voices):
            name, speaker = "heard" if len(voices) == 1 else f"heard_{number}", self._agent_in(voice, listener)
            self.heard[listener, name], self.domains[listener, name] = (number, voice), symbols
            self.array_shapes[listener, name] = (len(parts),) if len(parts) > 1 else ()
            self.parts[speaker] = sorted({*self.parts[speaker], *parts})
            self.domains |= {(speaker, part): symbols for part in parts}
            self.part_roles |= {(speaker, part): sound["role"] for part in parts if "role" in sound}

    def _voices(self, listener, name):
        """Returns an expression for each member that a speaker's name stands for."""
        if name == "me.neighbours":
            return [f"{name}[{k}]" for k in range(len(neighbours_of(self.members(listener)[0], self)))]
        if not self.shapes.get(name):
            return [name]
        size = len(self.members(name))
        if name == listener and size > 1:  # the others, going round from the listener
            return [f"{name}[(me.index + {k}) % {size}]" for k in range(1, size)]
        return [f"{name}[{k}]" for k in range(size)]

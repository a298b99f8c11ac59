"""Reads the parts of a scenario's document that do not change in a run: parameters, members, domains, definitions."""

import math
from decimal import Decimal
from typing import NamedTuple

from .expressions import evaluate_rule
from .functions import CONSTANTS
from .values import Member


class Definition(NamedTuple):
    body: str
    arguments: list | None
    """None unless it is a function."""


def as_table(domain):
    """A bare list stands for `values`."""
    return {"values": domain} if isinstance(domain, list) else domain


class Scenario:
    """Tables here are keyed by (agent, name), where the agent is None for what belongs to the whole scenario."""

    def __init__(self, document):
        self.document, self.scenario = document, self  # it serves as the moment for expressions of parameters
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
        self.parts = {agent: sorted(table.get("actions", {})) for agent, table in self.agents.items()}
        self.heard = {}
        """For each sensor that hears a sound, which of the listener's voices it is."""
        for agent, table in self.agents.items():
            self._define(agent, table.get("definitions", {}))
            self.domains |= {(agent, part): self._domain(stated) for part, stated in table.get("actions", {}).items()}
            if sound := self.table("observations", agent, "sound"):
                self._add_sound(agent, sound)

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

    def function(self, agent, name):
        for key in ((agent, name), (None, name)):
            if key in self.definitions and self.definitions[key].arguments is not None:
                return self.definitions[key]
        return None

    def _shape(self, table):
        sizes = table.get("grid") or ([table["count"]] if "count" in table else [])
        return tuple(int(self.constant(size)) for size in sizes)

    def _domain(self, stated):
        """Returns a list of values, or None for a real state."""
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

    def _add_sound(self, listener, sound):
        speaker = sound["speaker"].partition("[")[0]
        symbols = list(range(sound.get("symbols", 2)))
        self.parts[speaker] = sorted({*self.parts[speaker], "sound"})
        self.domains[speaker, "sound"] = symbols
        voices = len(self.members(speaker)) if speaker == sound["speaker"] else 1
        if speaker == listener and voices > 1:
            voices -= 1
        for voice in range(voices):
            name = "heard" if voices == 1 else f"heard_{voice}"
            self.heard[listener, name] = voice
            self.domains[listener, name] = symbols

"""The names that an expression can use: the scenario's own, and those of the language."""

import builtins
import math
import re

from coordtui.engine.expressions import DRAWS, FUNCTIONS
from coordtui.engine.scenario import Document

from .keys import Meanings
from .outline import Keys, table_at

_LANGUAGE = {
    "next": "next.x is the state x after the step.",
    "me": "The member concerned.",
    "agents": "The members of all agents.",
    "step": "The step of the trial, from 0.",
    "trial": "The trial of the run, from 0.",
    "done": "Whether this step ends the task.",
    "pi": "3.14159…",
}
_IN_A_RATE = {
    "total_steps": "The run's learning steps so far.",
    "visits": "How often this observation, or this action in it, has been updated.",
}
_NOT_PYTHONS = {
    "argmax": "argmax(values) is the position of the first largest item.",
    "argmin": "argmin(values) is the position of the first smallest item.",
    "chance": "chance(p) is true with probability p.",
    "choice": "choice(values), or choice(values, weights), draws one item.",
    "clip": "clip(x, low, high) keeps x between the two.",
    "expected": "expected(x) averages x over the agent's belief.",
    "mean": "mean(values) is their mean.",
    "normal": "normal(mean, sd) draws from a normal distribution.",
    "normal_pdf": "normal_pdf(x, mean, sd) is the normal density at x.",
    "sample": "sample(values, k) draws k different items.",
    "shuffle": "shuffle(values) gives them in a random order.",
    "vote": "vote((option, weight) for …) gives the option with the most weight.",
}
_OF_ANY_MEMBER = {
    "index": "The member's number, from 0.",
    "reward": "Its reward for this step, in a metric or a view.",
    "greedy": "What it would have chosen, had it been frozen.",
    "probability": "probability(PART=value) is the chance that it had of choosing such an action.",
    "unchanged": "For how many learning steps its greedy action has stayed the same.",
}
_GIVEN_BY = {
    "grid": {"row": "Its row on the grid.", "col": "Its column on the grid."},
    "match": {"partner": "The other member of its pair.", "matched": "Whether it has a partner in this trial."},
    "network": {"neighbours": "The list of its neighbours."},
}
"""What a member has if its agent has one of these keys."""
_KEYWORDS = ("and", "else", "for", "if", "in", "not", "or")
_INDEX = re.compile(r"\[[^\[\]]*\]")


class Vocabulary:
    """The names of one scenario, as the expression at `path` sees them."""

    def __init__(self, document: Document, path: Keys, expression: str) -> None:
        self._document, self._path = document, path
        pairs = re.findall(r"\bfor\s+(\w+)\s+in\s+([\w.]+)", expression)
        self._loops: dict[str, str] = dict(pairs)
        """What each variable of a generator goes through."""
        signature = next((key for key in path if "(" in key), "")
        self._arguments: list[str] = re.findall(r"\w+", signature.partition("(")[2])

    def after(self, before: str) -> Meanings:
        """Returns the names that can follow the start of an expression. After a dot, those are attributes."""
        if not before.endswith("."):
            return self._names()
        while _INDEX.search(before):
            before = _INDEX.sub("", before)
        chain = re.split(r"[^\w.]", before)[-1].split(".")[:-1]
        if chain == ["next"]:
            return self.states() | self.agents() | {"me": _LANGUAGE["me"]} | self._local_names()
        owner = chain[1:] if chain[:1] == ["next"] else chain
        if not (agents := self._agents_meant(owner)):
            return {"values": "The values of its domain."} if owner and owner[-1] in self.states() else {}
        return {name: meaning for agent in agents for name, meaning in self._attributes(agent).items()}

    def parameters(self) -> Meanings:
        found = {}
        for name, stated in self._table("parameters").items():
            declared = stated if isinstance(stated, dict) else {}
            found[name] = f"A parameter. {declared.get('description') or declared.get('label') or ''}".strip()
        return found

    def states(self) -> Meanings:
        owners = {name: self._table("states", name).get("per") for name in self._table("states")}
        return {name: f"A state of each {owner}." if owner else "A state." for name, owner in owners.items()}

    def agents(self) -> Meanings:
        return {name: "A population." if self._is_population(name) else "An agent." for name in self._table("agents")}

    def actions(self, agent: str) -> Meanings:
        """Returns the parts of an agent's action, with the sound that a listener gives it."""
        found = dict.fromkeys(self._table("agents", agent, "actions"), "A part of its action.")
        for listener in self._table("observations"):
            sound = self._table("observations", listener, "sound")
            speakers = re.findall(r"\w+", str(sound.get("speaker", "")))
            if agent in speakers or ("me" in speakers[:1] and listener == agent):
                found["sound"] = "The sound that it makes."
        return found

    def _table(self, *path: str) -> Document:
        return table_at(self._document, *path)

    def _is_population(self, agent: str) -> bool:
        return any(self._table("agents", agent).get(key) for key in ("count", "grid"))

    def _local_names(self) -> Meanings:
        loops = {name: f"Each of {source}." for name, source in self._loops.items()}
        return loops | dict.fromkeys(self._arguments, "An argument of this function.")

    def _names(self) -> Meanings:
        """Returns every bare name, the scenario's own first."""
        own = self._local_names() | self.parameters() | self.states() | self.agents()
        own |= _definitions(self._table("definitions"))
        language = _LANGUAGE | (_IN_A_RATE if "learner" in self._path else {})
        functions = {name: _function_meaning(name) for name in sorted({*FUNCTIONS, *DRAWS, "expected"})}
        others = language | dict.fromkeys(_KEYWORDS, "As in Python.") | functions
        return own | {name: meaning for name, meaning in others.items() if name not in own}

    def _agents_meant(self, chain: list[str]) -> list[str]:
        """Returns the agents that a chain of names such as `me.partner` could be a member of."""
        agents = list(self._table("agents"))
        if not chain or any(name not in ("partner", "neighbours", "matched", *self._roles()) for name in chain[1:]):
            return []
        first, loops = chain[0], dict(self._loops)
        while first in loops:
            first = loops.pop(first).split(".")[0]
        if first == "me":
            key = self._path[1] if len(self._path) > 1 else ""
            is_state = self._path[0] in ("states", "transition")
            first = str(self._table("states", key).get("per")) if is_state else key
            return [first] if first in agents else agents
        if first in agents:
            return [first]
        return agents if first == "agents" or first in self._arguments else []

    def _roles(self) -> list[str]:
        stated = (self._table("agents", agent, "match").get("roles") for agent in self._table("agents"))
        return [str(role) for roles in stated if isinstance(roles, list) for role in roles]

    def _attributes(self, agent: str) -> Meanings:
        stated, observed = self._table("agents", agent), self._table("observations", agent)
        found = self.actions(agent)
        found |= {name: "Its own state." for name in self.states() if self._table("states", name).get("per") == agent}
        found |= dict.fromkeys(table_at(observed, "sensors"), "Its sensor.")
        found |= _definitions(table_at(stated, "definitions"))
        found |= dict.fromkeys(table_at(stated, "groups"), "Whether it is in this group.")
        if observed.get("sound"):
            found["heard"] = "The sound that it has heard."
        if observed.get("belief"):
            found["belief"] = "belief[k] is its probability of the k-th value."
        if table_at(stated, "match").get("roles"):
            found["role"] = "Its role in this trial."
        for key, given in _GIVEN_BY.items():
            if stated.get(key, False) is not False:
                found |= given
        return found | {name: meaning for name, meaning in _OF_ANY_MEMBER.items() if name not in found}


def _definitions(table: Document) -> Meanings:
    return {key.partition("(")[0].strip(): f"{key} = {body}" for key, body in table.items()}


def _function_meaning(name: str) -> str:
    """Returns a line on one of the language's functions. Of one that Python has too, it says just that."""
    if name in _NOT_PYTHONS:
        return _NOT_PYTHONS[name]
    if hasattr(builtins, name):
        return f"{name}(…), as in Python."
    return f"{name}(…), as in Python's math." if hasattr(math, name) else "A function."

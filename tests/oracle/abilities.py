"""Says which of the language's abilities a scenario uses, so that one which is seldom generated is noticed."""

import math
import re

from .comparison import toml_of
from .scenario import Scenario

PATTERNS = {
    "set": r"\{ set = ",
    "add": r"\{ add = ",
    "a start that reads earlier entries": r"for k0 in range",
    "a start that reads earlier members": r"if me.index > 0 else|for j in range\(me.index\)",
    "at_start": r"at_start = ",
    "map": r"\b(chart|digits)[\[\]]",
    **{name: rf"\b{name}\(" for name in ("sample", "shuffle", "argmin", "argmax", "sorted")},
    "set comprehension": r"\(\{[^{}]* for [^{}]*\}\)",
    **{key: rf"\b{key} = " for key in ("legal", "match", "roles", "role", "until", "every", "evaluate_every")},
    **{key: rf"\b{key} = " for key in ("sound", "belief", "memory", "groups", "acts")},
    **{plugin: f'use = "{plugin}"' for plugin in ("random", "ring", "lattice")},
    **{name: rf"\.{name}\b" for name in ("neighbours", "partner", "matched")},
    **{key: rf"\b{key} = " for key in ("forced", "when", "after", "from_run")},
    **{name: rf"\.{name}\b" for name in ("greedy", "probability")},
    "a partner's sound": r'speaker = [^=]*"me.partner"',
    "the neighbours' sounds": r'speaker = [^=]*"me.neighbours"',
    "a list of speakers": r"speaker = \[",
    "a sound of several symbols": r"length = ",
    "a belief that counts its evidence": r"evidence = ",
    "a belief about another member": r'about = "[^"]*\.',
}


def abilities_of(document):
    """Returns {ability: whether the scenario uses it}."""
    s, text = Scenario(document), toml_of(document)
    matched = {agent: table for agent, table in s.agents.items() if "match" in table}
    written = [key for key in s.states if isinstance(s.table("transition").get(key[1], ""), dict)]
    return {name: bool(re.search(pattern, text)) for name, pattern in PATTERNS.items()} | {
        "array state": any(s.shape(*key) for key in s.states),
        "array sensor": any(s.shape(*key) for key in s.sensors),
        "real sensor": any(sensor.get("real") for sensor in s.sensors.values()),
        "array with keep": any(s.shape(*key) and state.get("keep") for key, state in s.states.items()),
        "writes to over 64 entries": any(len(s.owners(key[0])) * math.prod(s.shape(*key)) > 64 for key in written),
        "matching on a network": any("network" in table for table in matched.values()),
        "members who sit out": any(
            table["match"]["pairs"] != "all" or len(s.members(agent)) % 2 for agent, table in matched.items()
        ),
    }

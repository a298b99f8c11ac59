"""The small scenarios in which a plugin is tried."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import Any, get_args, get_origin

import attrs

from ...contracts.optional_methods import why_no_probability, why_no_set_initial
from ...contracts.settings import Kind, marks
from ...errors import InputError, suggest
from ...registry import Plugin
from ...scenario.layers import Layer, Layers, Source
from ...scenario.reading import keys_of
from ...scenario.settings import DEFAULT_LEARNER
from ...scenario.study import Cell, read_study, resolve_study

Document = dict[str, Any]

# Sizes differ everywhere, so that one taken for another falls out of range.
_WALK: Document = {
    "agents": {"pilot": {"actions": {"move": [0, 1, 2, 3]}}, "crew": {"count": 2, "actions": {"move": [0, 1, 2]}}},
    "states": {"x": {"from": 0, "to": 4, "start": 1}, "wind": {"values": [0, 1]}},
    "observations": {"pilot": {"states": ["x", "wind"]}, "crew": {"states": ["x"]}},
    "transition": {
        "x": "clip(x + (pilot.move + sum(c.move for c in crew) + wind + choice([0, 1])) % 3 - 1, 0, 4)",
        "done": "next.x == 4",
    },
    "reward": {"all": "3 if next.x == 4 else normal(-0.2, 1)"},
}
_TURNS: Document = {
    "agents": {
        "crowd": {"count": 3, "actions": {"move": [0, 1]}, "acts": "(step + me.index) % 2 == 0"},
        "piper": {"actions": {"move": {"from": 0, "to": 17}}},
        "statue": {"actions": {"move": [0]}},
    },
    "states": {"mood": {"values": [0, 1, 2], "per": "crowd"}},
    "observations": {"crowd": {"states": ["mood"]}},
    "transition": {"mood": "(me.mood + me.move) % 3", "done": "chance(0.2)"},
    "reward": {"all": "piper.move % 7", "crowd": "me.mood"},
}
_POLL: Document = {
    "agents": {"voter": {"count": 4, "actions": {"move": [0, 1, 2]}}},
    "transition": {"done": True},
    "reward": {"all": "sum(v.move == 1 for v in voter)"},
}
_GAME: Document = {
    "agents": {"first": {"actions": {"move": [0, 1, 2]}}, "second": {"actions": {"move": [0, 1]}}},
    "transition": {"done": True},
    "reward": {"all": "[[4, 0], [0, 2], [1, 1]][first.move][second.move] * choice([1, 2])"},
}
_POPULATIONS: dict[str, Document] = {"36 members": {"count": 36}, "a grid of 4 by 5": {"grid": [4, 5]}}
# One observation, which every learner suits. The action that pays most is often illegal, and the first is always legal.
_RATIONS: Document = {
    "agents": {
        "diner": {"count": 2, "actions": {"move": [0, 1, 2, 3, 4]}, "legal": "me.move == 0 or chance(0.5)"},
        "cook": {"actions": {"move": [0, 1, 2]}, "legal": "me.move <= step % 3"},
    },
    "transition": {"done": "chance(0.2)"},
    "reward": {"all": "cook.move + sum(d.move for d in diner)"},
}
_HEAT: Document = _WALK | {
    "observations": {
        "pilot": {"sensors": {"heat": {"real": True, "at_start": True, "value": "normal(next.x / 4 - 0.5, 0.1)"}}},
        "crew": {"states": ["x"], "sensors": {"draught": {"real": True, "at_start": True, "value": "normal(0, 0.5)"}}},
    }
}
_STREAMS = ("x", "pilot.move", "next.x", "wind")


def scenarios_for(plugin: Plugin, settings: Mapping[str, Any]) -> dict[str, Document]:
    """Returns the kit's scenarios for a plugin with these settings, by what an error would call each."""
    kind, table = plugin.kind, _table(plugin, settings)
    wander = {"use": DEFAULT_LEARNER, "epsilon": 1.0}
    if kind == "environment":
        return {"its own scenario": {kind: table, "learner": wander, "experiment": {"max_steps": 40}}}
    short = {"experiment": {"max_steps": 10}}
    if kind == "metric":
        return {"a noisy walk": _WALK | short | {"learner": wander, "metrics": {"checked": table}}}
    if kind == "network":
        return {name: _neighbourhood(size, table) for name, size in _POPULATIONS.items()}
    named = {"a noisy walk": _WALK, "a game of turns": _TURNS, "a poll": _POLL, "a matrix game": _GAME}
    named |= {"a game with illegal actions": _RATIONS}
    if plugin.load().sees_features:  # as a property does
        named |= {"a walk with real observations": _HEAT}
    return {name: document | short | _calling_all(plugin.load(), table, document) for name, document in named.items()}


def varied(scenario: Document, settings: Document, members: int) -> Document:
    """Returns one of the kit's scenarios with more settings for its learner, and populations of this size."""
    agents = {
        name: agent | {"count": members} if "count" in agent else agent for name, agent in scenario["agents"].items()
    }
    return scenario | {"agents": agents, "learner": scenario["learner"] | settings}


def takes_initial_rule(cls: type) -> bool:
    """Whether a learner's `initial` may be an expression."""
    return "initial" in keys_of(cls) and not getattr(cls, "team", False) and not why_no_set_initial(cls)


def _calling_all(cls: type, learner: Document, scenario: Document) -> Document:
    """Returns the tables that give a scenario a learner, and have it call the optional methods that the learner has."""
    added: Document = {"learner": learner}
    if not why_no_probability(cls):
        name, agent = next(iter(scenario["agents"].items()))
        member = f"{name}[0]" if "count" in agent else name
        added["metrics"] = {"probability": {"mean": f"{member}.probability(move=0)"}}
    if takes_initial_rule(cls):
        initial = learner.get("initial", keys_of(cls)["initial"][0].default)
        added["learner"] = learner | {"initial": f"({initial}) + 0 * trial"}
    return added


def _neighbourhood(size: Document, network: Document) -> Document:
    """Returns a scenario whose metric changes with the network's edges."""
    return {
        "agents": {"person": size | {"actions": {"move": [0, 1]}, "network": network}},
        "transition": {"done": True},
        "reward": {"person": "sum(other.move == me.move for other in me.neighbours)"},
        "metrics": {"edges": {"last": "sum(sqrt(1 + p.index * q.index) for p in person for q in p.neighbours)"}},
    }


def _table(plugin: Plugin, settings: Mapping[str, Any]) -> Document:
    """Returns the table that names the plugin. Required streams and actions that are not set get stand-ins."""
    known, who = keys_of(plugin.load()), f'the {plugin.kind} "{plugin.use}"'
    for key in settings:
        if key not in known:
            raise InputError(f'{who} has no setting "{key}".{suggest(key, known)}')
    table, streams = {"use": plugin.use, **settings}, cycle(_STREAMS)
    for key, (field, hint) in known.items():
        if key in table or field.default is not attrs.NOTHING:
            continue
        if Kind.ACTION in marks(hint):
            table[key] = 0
        elif Kind.STREAM in marks(hint):
            is_list = any(get_origin(each) is list for each in (hint, *get_args(hint)))
            table[key] = [next(streams), next(streams)] if is_list else next(streams)
        else:
            raise InputError(f'{who} needs the setting "{key}". Set it, or give a scenario that does.')
    return table


def cell_of(name: str, document: Document) -> Cell:
    return resolve_study(name, Layers((Layer(document, Source(name)),))).cells[0]


def authors_cell(plugin: Plugin, scenario: str | Path, settings: Mapping[str, Any]) -> Cell:
    """Returns the first cell of the author's scenario that uses the plugin."""
    for cell in read_study(scenario, settings=settings).cells:
        if any(kind == plugin.kind and plugin.is_named(name) for kind, name in cell.scenario.plugins):
            return cell
    raise InputError(f'{scenario} does not use the {plugin.kind} "{plugin.use}".')

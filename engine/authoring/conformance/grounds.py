"""The small scenarios in which a plugin is tried."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from ...contracts.settings import Kind
from ...errors import InputError, suggest
from ...scenario.layers import Layer, Layers, Source
from ...scenario.resolve import Resolver
from ...scenario.settings import DEFAULT_LEARNER
from ...scenario.study import Cell, located, read
from ..catalogue import Entry, Setting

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
        "piper": {"actions": {"move": {"from": 0, "to": 39}}},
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
_STREAMS = ("x", "pilot.move", "next.x", "wind")


def trial_grounds(entry: Entry, settings: Mapping[str, Any]) -> dict[str, Document]:
    """By what an error calls each."""
    kind, table = entry.plugin.kind, {"use": entry.use, **_stand_ins(entry), **settings}
    known, who = {setting.name: setting for setting in entry.settings}, f'the {kind} "{entry.use}"'
    for key in (*settings, *known):
        if key not in known:
            raise InputError(f'{who} has no setting "{key}".{suggest(key, known)}')
        if known[key].required and key not in table:
            raise InputError(f'{who} needs the setting "{key}". Set it, or give a scenario that does.')
    wander = {"use": DEFAULT_LEARNER, "epsilon": 1.0}
    if kind == "environment":
        return {"its own scenario": {kind: table, "learner": wander, "experiment": {"max_steps": 40}}}
    short = {"experiment": {"max_steps": 10}}
    if kind == "metric":
        return {"a noisy walk": _WALK | short | {"learner": wander, "metrics": {"checked": table}}}
    named = {"a noisy walk": _WALK, "a game of turns": _TURNS, "a poll": _POLL, "a matrix game": _GAME}
    return {name: ground | short | {kind: table} for name, ground in named.items()}


def _stand_ins(entry: Entry) -> Document:
    """Expressions for the settings that need one, which only the scenario's author could otherwise give."""
    needed = [setting for setting in entry.settings if setting.required]
    streams = [setting for setting in needed if setting.kind is Kind.STREAM]
    actions = {setting.name: 0 for setting in needed if setting.kind is Kind.ACTION}
    return actions | {setting.name: _stream(setting, at) for at, setting in enumerate(streams)}


def _stream(setting: Setting, at: int) -> str | list[str]:
    two = [_STREAMS[(at + i) % len(_STREAMS)] for i in range(2)]
    return two if any(get_origin(hint) is list for hint in (setting.hint, *get_args(setting.hint))) else two[0]


def cell_of(name: str, ground: Document) -> Cell:
    layers = Layers((Layer(ground, Source(name)),))
    with located(layers):
        resolver = Resolver(layers).with_environment()
    with located(resolver.layers):
        return Cell(None, {}, resolver.resolve(), resolver.layers)


def own_cell(entry: Entry, scenario: str | Path, settings: Mapping[str, Any]) -> Cell:
    """The first cell of the author's scenario that uses the plugin."""
    plugin = entry.plugin
    names = {(plugin.kind, plugin.name), (plugin.kind, f"{plugin.distribution}:{plugin.name}")}
    for cell in read(scenario, settings=settings).cells:
        if names & cell.scenario.plugins:
            return cell
    raise InputError(f'{scenario} does not use the {plugin.kind} "{entry.use}".')

"""Phases: overlays that follow one another. A run of a phase goes on from what a run of the phase before it learned."""

from collections.abc import Collection
from math import isqrt
from typing import Any, Literal

from attrs import evolve, frozen

from ..errors import InputError, KeyPath, ScenarioError, suggest
from . import overlays
from .comparisons import near_miss
from .layers import Document, Layer, Layers, Source
from .model import Scenario
from .reading import keys_of

PHASE = "phase"
"""The key under which a cell's settings name its phase, as if that were swept."""
MAX_PHASES = 100
Partners = Literal["next", "others"] | None
"""Which other run a phase takes some learners from, if it takes any."""

_SHORTHANDS = ("trials", "until")
"""The keys of `[experiment]` that a phase can state directly."""
_FIXED: list[KeyPath] = [(key,) for key in ("extends", "conditions", "phases", "sweep", "claims", "replication")]
_FIXED += [("experiment", "runs"), ("experiment", "seed")]
_FOLLOWING = Layer({"experiment": {"start_from": False}}, Source("a phase that follows another"))


@frozen
class Phase:
    name: str
    after: str | None
    layers: Layers
    """The whole scenario, with this phase's overlays."""


def phases_of(stack: Layers) -> list[Phase]:
    """Returns the phases that some layers state. Each comes after the one that it follows, and else in file order."""
    names = overlays.overlay_names(stack, "phases")
    if len(names) > MAX_PHASES:
        raise ScenarioError(("phases",), f"a scenario has at most {MAX_PHASES} phases.")
    follows = {name: _follows(stack.table("phases")[name].get("after", False), name, names) for name in names}
    ordered = [name for name in names if follows[name] is None]
    if len(ordered) > 1:
        advice = f'Say which phase this one follows, such as after = "{ordered[0]}".'
        if near := near_miss(ordered[1], set(names) - {ordered[1]}):
            advice = f'Did you mean "{near}"? If not: {advice}'
        raise ScenarioError(("phases", ordered[1]), f"only the first phase can be without `after`. {advice}")
    while following := next((name for name in names if name not in ordered and follows[name] in ordered), None):
        ordered.append(following)
    for name in (name for name in names if name not in ordered):
        raise ScenarioError(("phases", name, "after"), "the phases before this one follow each other in a cycle.")
    return [Phase(name, follows[name], _with_overlays(stack, name, is_first=follows[name] is None)) for name in ordered]


def _follows(after: Any, name: str, names: list[str]) -> str | None:
    if not name.strip():
        raise ScenarioError(("phases", name), "a phase needs a name.")
    if after is not False and after not in names:
        reason = f'unknown phase "{after}".{suggest(after, names)}' if isinstance(after, str) else "name one phase."
        raise ScenarioError(("phases", name, "after"), reason)
    return after or None


def _with_overlays(stack: Layers, name: str, is_first: bool) -> Layers:
    """A later phase has the last word, since it is the manipulation. The first is as if written outside `[phases]`."""
    stated = overlays.overlay_layers(stack, "phases", name)
    own = [part for layer in stated for part in _as_overlays(layer, name, is_first)]
    if not is_first:
        return stack.over(_FOLLOWING, *own)
    placed: list[Layer] = []
    for layer in stack.layers:
        placed += [layer, *(each for each in own if (each.source, each.prefix[:-2]) == (layer.source, layer.prefix))]
    return Layers(tuple(placed))


def _as_overlays(layer: Layer, name: str, is_first: bool) -> list[Layer]:
    """Returns a phase's table as plain overlays. Partners are not changed again by a phase that is only `like` it."""
    known = [*keys_of(Scenario), "after", "like", "label", *_SHORTHANDS]
    for key in (key for key in layer.document if key not in known):
        hint = f'{suggest(key, known)} For a parameter, write "parameters.{key}".'
        raise ScenarioError((*layer.prefix[-2:], key), f'unknown key "{key}".{hint}')
    for path in _FIXED if is_first else [*_FIXED, ("experiment", "start_from")]:
        if layer.depth(path) == len(path):
            raise ScenarioError((*layer.prefix[-2:], *path), "a phase cannot set this, since all phases share it.")
    if not isinstance(title := layer.document.get("title", ""), str) and title is not False:
        raise ScenarioError((*layer.prefix[-2:], "title"), 'a title is text, such as title = "Training".')
    document = {key: value for key, value in layer.document.items() if key not in ("after", "title", *_SHORTHANDS)}
    experiment = {key: layer.document[key] for key in _SHORTHANDS if key in layer.document}
    shorthands = [evolve(layer, document={"experiment": experiment}, implied=("experiment",))] if experiment else []
    overlay = evolve(layer, document=document)
    return [overlay if layer.prefix[-1] == name else _with_same_partners(overlay), *shorthands]


def _with_same_partners(layer: Layer) -> Layer:
    if "agents" not in layer.document:
        return layer
    return evolve(layer, document=layer.document | {"agents": _without_from_run(layer.document["agents"])})


def _without_from_run(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    return {key: _without_from_run(value) for key, value in table.items() if key != "from_run"}


def check_not_only_in_a_phase(name: str, stacks: Collection[Layers]) -> None:
    """Raises `InputError`, with the key to use, if a phase has this parameter, which the rest of the scenario lacks."""
    for phases in (stack.table("phases") for stack in stacks):
        for path, _ in overlays.leaves(phases):
            if path[1:3] == ("parameters", name):
                raise InputError(
                    f'"{name}" is a parameter only in a phase. Write "phases.{path[0]}.parameters.{name}".'
                )


def following(layers: Layers, overlay: Document, source: str) -> Layers:
    """Returns the layers of a phase that no file states: another phase's, with an overlay, and with its partners."""
    kept = [_with_same_partners(layer) for layer in layers.layers]
    return Layers((*kept, _FOLLOWING, Layer(overlay, Source(source))))


def partners_of(from_run: dict[KeyPath, str], follows_another: bool, mixed_before: set[Partners]) -> Partners:
    """Returns which other run a phase takes learners from, given each `from_run` that it states."""
    partners: Partners = None
    for path, source in from_run.items():
        if not follows_another:
            raise ScenarioError(path, "this belongs in a phase that follows another, such as [phases.swap].")
        if source == "fresh":
            continue
        if partners not in (None, source):
            raise ScenarioError(path, f'this phase has "{partners}" elsewhere, and can have only one of the two.')
        if "others" in mixed_before or (source == "others" and "next" in mixed_before):
            raise ScenarioError(
                path, '"others" pairs every two runs, so no other phase in its line can change partners.'
            )
        partners = "next" if source == "next" else "others"
    return partners


def runs_with(partners: Partners, earlier_runs: int) -> int:
    """Returns how many runs a phase has, given those of the phase before it."""
    return max(earlier_runs * (earlier_runs - 1), 2) if partners == "others" else earlier_runs


def sources(partners: Partners, number: int) -> tuple[int, ...]:
    """Returns the run of the phase before that a run goes on from, and then the run that gives it its partner.

    The answer does not depend on how many runs there are, so an experiment can be extended. With "next", the last run's
    partner is trained but not reported. With "others" the order is (0, 1), (1, 0), (0, 2), (2, 0), (1, 2) and so on.
    """
    if partners != "others":
        return (number, number + 1) if partners else (number,)
    later = (1 + isqrt(1 + 4 * number)) // 2
    earlier, reversed_ = divmod(number - later * (later - 1), 2)
    return (later, earlier) if reversed_ else (earlier, later)


def sources_of_all(partners: Partners, runs: range) -> range:
    """Returns a range of runs of the phase before that holds the `sources` of all of these."""
    last = max(sources(partners, runs[-1]))
    return range(0 if partners == "others" else runs.start, last + 1)

"""A loaded scenario: every cell of it, checked and ready to run."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from ..errors import InputError, InternalError, ScenarioError, suggest
from ..files import user_path
from . import files, overlays
from .layers import Layer, Layers, Source, nest
from .parameters import Declaration
from .resolve import Resolver
from .resolved import ResolvedScenario

_SWEEP_OPTION = Layers((Layer({"sweep": {}}, Source("--sweep")),))
"""Where errors are placed if they are in a sweep that no file states."""


@frozen(eq=False)
class Cell:
    """One condition, at one combination of the sweep."""

    condition: str | None
    settings: dict[str, Any]
    scenario: ResolvedScenario = field(repr=False)
    layers: Layers = field(repr=False)

    @property
    def label(self) -> str:
        return label(self.condition, self.settings)


def label(condition: str | None, settings: Mapping[str, Any]) -> str:
    """Returns what a cell is called: `sound size=20`. That is empty if it is the only one."""
    return " ".join(filter(None, [condition, *(f"{key}={value}" for key, value in settings.items())]))


@frozen(eq=False)
class Study:
    name: str
    cells: tuple[Cell, ...]
    files: Layers = field(repr=False)
    """The file, last, and those that it extends."""
    folder: Path | None = field(default=None, kw_only=True)
    """The folder of results that it was loaded from, if it was."""

    @property
    def title(self) -> str:
        return self.cells[0].scenario.title or self.name

    @property
    def description(self) -> str:
        return self.cells[0].scenario.description


@contextmanager
def located(layers: Layers) -> Iterator[None]:
    """Gives file and line to any error raised inside."""
    try:
        yield
    except ScenarioError as error:
        raise layers.locate(error) from None
    except InternalError as error:
        layers.locate(error.where)
        raise


def read_study(
    scenario: str | Path,
    *,
    text: str | None = None,
    conditions: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
) -> Study:
    """Resolves every cell. With `text`, that is read in place of the file, which need not exist."""
    if text is None:
        path = files.find_scenario(scenario)
        layers = files.with_ancestors(files.read_layer(path))
    else:
        path = user_path(scenario)
        layers = files.with_ancestors(files.parse(Source(str(scenario), text.removeprefix("\ufeff"), path.parent)))
    return resolve_study(files.stem(path), layers, conditions=conditions, settings=settings, sweep=sweep)


def resolve_study(
    title: str,
    layers: Layers,
    *,
    conditions: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
) -> Study:
    """Returns the study that some files state, with a cell for each condition and each point of the sweep."""
    with located(layers):
        known = dict.fromkeys(overlays.condition_names(layers))
        wanted = list(dict.fromkeys([conditions] if isinstance(conditions, str) else conditions))
        for name in wanted:
            if name not in known:
                hint = " For several, repeat --condition." if "," in name else suggest(name, known)
                raise InputError(f'unknown condition "{name}".{hint if known else " This scenario has none."}')
        stacks: dict[str | None, Layers] = {} if known else {None: layers}
        for name in wanted or known:
            stacks[name] = layers.over(*overlays.condition_layers(layers, name))
    declared = {condition: _declarations(stack) for condition, stack in stacks.items()}
    anywhere = {key: declaration for its in declared.values() for key, declaration in its.items()}
    settings = {key: _rereadable(value) for key, value in (settings or {}).items()}
    with located(_SWEEP_OPTION):
        axes = overlays.asked_axes(sweep or {}, anywhere)
    cells = [
        cell
        for condition, stack in stacks.items()
        for cell in _cells(condition, stack, layers, ChainMap(declared[condition], anywhere), settings, axes)
    ]
    return Study(title, tuple(cells), layers)


def _rereadable(value: Any) -> Any:
    """Returns an iterator as a list, since every condition reads the value."""
    return list(value) if isinstance(value, Iterator) else value


def _declarations(stack: Layers) -> dict[str, Declaration]:
    with located(stack):
        return Resolver(stack).with_environment().declared


def _cells(
    name: str | None,
    stack: Layers,
    files: Layers,
    parameters: Mapping[str, Declaration],
    settings: Mapping[str, Any],
    sweep: dict[str, list[Any]],
) -> Iterator[Cell]:
    """Yields the cells of one condition, whose layers are `stack`."""
    last = overlays.setting_layers(settings, parameters)
    fixed = overlays.Fixed.by(settings, last, parameters)
    with located(stack.over(*last)):
        stated = overlays.sweep_axes(stack.over(*last).table("sweep") or {})
        replaced = {overlays.setting_path(key, parameters) for axis in sweep for key in overlays.axis_keys(axis)}
        inner = overlays.combinations(stated, evolve(fixed, keys=fixed.keys | replaced), parameters)
    with located(_SWEEP_OPTION):
        outer = overlays.combinations(sweep, fixed, parameters)
        overlays.check_size(len(inner) * len(outer))
    for combination in ({**a, **b} for a in inner for b in outer):
        swept = [
            Layer(nest(overlays.setting_path(key, parameters), value), Source(f"the sweep at {key} = {value}"))
            for key, value in combination.items()
        ]
        layers = stack.over(*swept, *last)
        with located(layers):
            resolver = Resolver(layers).with_environment()
        with located(resolver.layers):
            overlays.check_parameters_used(resolver.layers, files)
            yield Cell(name, combination, resolver.resolve(), resolver.layers)

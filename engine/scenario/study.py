"""A loaded scenario: every cell of it, checked and ready to run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrs import field, frozen

from ..errors import InputError, ScenarioError, suggest
from . import files, overlays
from .layers import Layer, Layers, Source
from .plain import PlainScenario
from .resolve import Resolver


@frozen(eq=False)
class Cell:
    """One condition, at one combination of the sweep."""

    condition: str | None
    settings: dict[str, Any]
    scenario: PlainScenario = field(repr=False)
    layers: Layers = field(repr=False)

    @property
    def label(self) -> str:
        return label(self.condition, self.settings)


def label(condition: str | None, settings: Mapping[str, Any]) -> str:
    """What a cell is called: `sound size=20`. Empty if it is the only one."""
    return " ".join(filter(None, [condition, *(f"{key}={value}" for key, value in settings.items())]))


@frozen(eq=False)
class Study:
    name: str
    cells: tuple[Cell, ...]
    files: Layers = field(repr=False)
    """The file, last, and those that it extends."""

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


def read(
    scenario: str | Path,
    *,
    text: str | None = None,
    conditions: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
) -> Study:
    """Resolves every cell. With `text`, that is read in place of the file, which need not exist."""
    if text is None:
        layers = files.with_ancestors(files.read(files.find(scenario)))
    else:
        source = Source(str(scenario), text.removeprefix("\ufeff"), Path(scenario).parent)
        layers = files.with_ancestors(files.parse(source))
    return resolve(Path(scenario).stem, layers, conditions=conditions, settings=settings, sweep=sweep)


def resolve(
    title: str,
    layers: Layers,
    *,
    conditions: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
) -> Study:
    with located(layers):
        known = overlays.condition_names(layers)
        wanted = list(dict.fromkeys([conditions] if isinstance(conditions, str) else conditions))
        for name in wanted:
            if name not in known:
                hint = " For several, repeat --condition." if "," in name else suggest(name, known)
                raise InputError(f'unknown condition "{name}".{hint if known else " This scenario has none."}')
        stacks: dict[str | None, Layers] = {
            name: layers.over(*overlays.condition_layers(layers, name)) for name in wanted or known
        } or {None: layers}
    parameters = {name for stack in stacks.values() for name in _parameters(stack)}
    cells = [
        cell
        for name, stack in stacks.items()
        for cell in _cells(name, stack, layers, parameters, dict(settings or {}), dict(sweep or {}))
    ]
    return Study(title, tuple(cells), layers)


def _parameters(stack: Layers) -> set[str]:
    with located(stack):
        return set(Resolver(stack).with_environment().plain.parameters)


def _cells(
    name: str | None,
    stack: Layers,
    files: Layers,
    parameters: set[str],
    settings: dict[str, Any],
    sweep: dict[str, Any],
) -> Iterator[Cell]:
    last = [overlays.setting_layer(key, value, parameters, f"--set {key}") for key, value in settings.items()]
    overridden = {overlays.setting_path(key, parameters) for key in settings}
    asked = Layer({"sweep": {key: list(values) for key, values in sweep.items()}}, Source("--sweep"))
    with located(stack.over(*last)):
        stated = overlays.sweep_axes(stack.over(*last).merged().get("sweep", {}))
        replaced = {part.strip() for key in sweep for part in key.split(",")}
        taken = overridden | {overlays.setting_path(key, parameters) for key in replaced}
        inner = overlays.combinations(stated, taken, parameters)
    with located(Layers((asked,))):
        outer = overlays.combinations(asked.document["sweep"], overridden, parameters)
    for combination in ({**a, **b} for a in inner for b in outer):
        swept = [overlays.setting_layer(k, v, parameters, f"the sweep at {k} = {v}") for k, v in combination.items()]
        layers = stack.over(*swept, *last)
        with located(layers):
            resolver = Resolver(layers).with_environment()
        with located(resolver.layers):
            overlays.check_parameters_used(resolver.layers, files)
            yield Cell(name, combination, resolver.resolve(), resolver.layers)

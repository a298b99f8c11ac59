"""A loaded scenario: every cell of it, checked and ready to run."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from attrs import evolve, field, frozen

from ..errors import InputError, InternalError, ScenarioError, suggest
from ..files import user_path
from . import files, overlays
from .layers import Document, Layer, Layers, Source, nest
from .metadata import Metadata, metadata_of
from .parameters import Declaration
from .phases import PHASE, Partners, check_not_only_in_a_phase, following, partners_of, phases_of, runs_with, sources
from .resolve import Resolver
from .resolved import ResolvedScenario

_SWEEP_OPTION = Layers((Layer({"sweep": {}}, Source("--sweep")),))
"""Where errors are placed if they are in a sweep that no file states."""


@frozen(eq=False)
class Cell:
    """One condition, at one combination of the sweep, in one phase."""

    condition: str | None
    settings: dict[str, Any]
    """The value of each swept key. If it has a phase, that comes last, under the key "phase"."""
    scenario: ResolvedScenario = field(repr=False)
    layers: Layers = field(repr=False)
    phase: str | None = None
    parent: "Cell | None" = field(default=None, repr=False)
    """The phase that it follows."""
    partners: Partners = None
    metadata: Metadata = field(factory=Metadata, repr=False)

    @property
    def label(self) -> str:
        return label(self.condition, self.settings)

    @property
    def swept(self) -> dict[str, Any]:
        """Its settings without its phase."""
        return {key: value for key, value in self.settings.items() if key != PHASE or self.phase is None}

    @property
    def line(self) -> list["Cell"]:
        """The phases that lead up to it, from the first, and then itself."""
        return [*self.parent.line, self] if self.parent else [self]

    def first_run(self, number: int) -> int:
        """Returns the run of the first phase that one of its runs goes on from."""
        return self.parent.first_run(sources(self.partners, number)[0]) if self.parent else number

    def alone(self) -> "Cell":
        """Returns it without the phases before it, so that its runs start with nothing learned."""
        return evolve(self, parent=None, partners=None) if self.parent else self

    def followed_by(self, phase: str, overlay: Document) -> "Cell":
        """Returns a phase that follows this one and is like it, but for an overlay."""
        layers = following(self.layers, overlay, f'the phase "{phase}"')
        return evolve(resolve_cell(self.condition, self.swept, layers, phase, self), metadata=self.metadata)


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

    @property
    def metadata(self) -> Metadata:
        """The labels and descriptions of all its cells together."""
        return Metadata.joined(cell.metadata for cell in self.cells)

    def only_phases(self, phases: Iterable[str]) -> "Study":
        """Returns the study with the cells of these phases, or with all if none is named."""
        return evolve(self, cells=of_phases(self.cells, phases))


class _Phased(Protocol):
    @property
    def phase(self) -> str | None: ...


_C = TypeVar("_C", bound=_Phased)


def of_phases(cells: Sequence[_C], phases: Iterable[str]) -> tuple[_C, ...]:
    """Returns the cells, or the results of cells, that are of these phases. If none is named, it returns all."""
    wanted, known = [phases] if isinstance(phases, str) else list(phases), {c.phase for c in cells if c.phase}
    for name in (name for name in wanted if name not in known):
        hint = " For several, repeat --phase." if "," in name else suggest(name, known)
        raise InputError(f'unknown phase "{name}".{hint if known else " This scenario has none."}')
    return tuple(cell for cell in cells if not wanted or cell.phase in wanted)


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
        known = dict.fromkeys(overlays.overlay_names(layers, "conditions"))
        wanted = list(dict.fromkeys([conditions] if isinstance(conditions, str) else conditions))
        for name in wanted:
            if name not in known:
                hint = " For several, repeat --condition." if "," in name else suggest(name, known)
                raise InputError(f'unknown condition "{name}".{hint if known else " This scenario has none."}')
        stacks: dict[str | None, Layers] = {} if known else {None: layers}
        for name in wanted or known:
            stacks[name] = layers.over(*overlays.overlay_layers(layers, "conditions", name))
    declared = {condition: _declarations(stack) for condition, stack in stacks.items()}
    anywhere = {key: declaration for its in declared.values() for key, declaration in its.items()}
    settings = {key: _rereadable(value) for key, value in (settings or {}).items()}
    for key in [*settings, *(key for axis in sweep or () for key in overlays.axis_keys(axis))]:
        if (name := key.removeprefix("parameters.")) not in anywhere:
            check_not_only_in_a_phase(name, stacks.values())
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
    latest: dict[str | None, Resolver] = {}
    for combination in ({**a, **b} for a in inner for b in outer):
        swept = [
            Layer(nest(overlays.setting_path(key, parameters), value), Source(f"the sweep at {key} = {value}"))
            for key, value in combination.items()
        ]
        yield from _phases(name, combination, stack.over(*swept, *last), files, latest)


def _phases(
    condition: str | None, settings: dict[str, Any], stack: Layers, files: Layers, latest: dict[str | None, Resolver]
) -> Iterator[Cell]:
    """Yields a cell for each phase of one condition at one point of the sweep, or the one cell if it has no phases."""
    with located(stack):
        phases = phases_of(stack)
    if phases and PHASE in settings:
        raise InputError(f'a scenario with phases cannot sweep "{PHASE}" by that name. Write "parameters.{PHASE}".')
    cells: dict[str | None, Cell] = {}
    for phase in phases:
        parent = cells.get(phase.after)
        cells[phase.name] = resolve_cell(condition, settings, phase.layers, phase.name, parent, files, latest)
    yield from cells.values() or [resolve_cell(condition, settings, stack, files=files, latest=latest)]


def resolve_cell(
    condition: str | None,
    swept: dict[str, Any],
    layers: Layers,
    phase: str | None = None,
    parent: Cell | None = None,
    files: Layers | None = None,
    latest: dict[str | None, Resolver] | None = None,
) -> Cell:
    """Returns the cell that some layers state. Given the study's `files`, it refuses a parameter that nothing uses.

    `latest` has, by phase, the resolver of the cell before it in a sweep. This cell's takes its place.
    """
    latest = {} if latest is None else latest
    with located(layers):
        resolver = Resolver(layers).with_environment()
    with located(resolver.layers):
        if files:
            overlays.check_parameters_used(resolver.layers, files)
        scenario = resolver.resolve(latest.get(phase))
        latest[phase] = resolver
        metadata = metadata_of(resolver.layers)
        mixed_before = {each.partners for each in parent.line} if parent else set()
        partners = partners_of(resolver.from_run, parent is not None, mixed_before)
    if parent:
        scenario.experiment = evolve(scenario.experiment, runs=runs_with(partners, parent.scenario.experiment.runs))
    settings = swept if phase is None else {**swept, PHASE: phase}
    return Cell(condition, settings, scenario, resolver.layers, phase, parent, partners, metadata)

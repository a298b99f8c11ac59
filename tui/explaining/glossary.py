"""What the names in a scenario mean: its conditions, phases, metrics and parameters."""

from collections.abc import Callable, Iterable, Sequence

from attrs import frozen

from coordtui.engine import About, Cell, CellResult, Metadata
from coordtui.engine.running import number
from coordtui.engine.scenario import STANDARD_METRICS, Document, label


@frozen
class Term:
    """A name, and what the scenario says of it."""

    name: str
    about: About

    @property
    def label(self) -> str:
        """Its label, or nothing if that is just its name, perhaps in capitals."""
        return "" if self.about.label.casefold() == self.name.casefold() else self.about.label

    @property
    def heading(self) -> str:
        """Its label as a sentence, with a space for its meaning to follow, or nothing."""
        return f"{_sentence(self.label)} " if self.label else ""

    @property
    def title(self) -> str:
        """Its label and its name together: `No communication (base)`."""
        return f"{self.label} ({self.name})" if self.label else self.name

    @property
    def meaning(self) -> str:
        """Its description, and which way is better."""
        better = f"{self.about.better.capitalize()} is better." if self.about.better else ""
        return " ".join(filter(None, [_sentence(self.about.description), better]))

    @property
    def usual_values(self) -> str:
        """Its range as a sentence, or nothing."""
        return "Usually from {} to {}.".format(*map(number, self.about.range)) if self.about.range else ""

    @property
    def is_described(self) -> bool:
        return bool(self.label or self.meaning)

    @property
    def explanation(self) -> str:
        """All that is said of it, to stand beside its name."""
        return f"{self.heading}{self.meaning}".strip()


def _sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."


@frozen
class Glossary:
    """The terms that some cells use, whether they are described or not."""

    conditions: list[Term]
    phases: list[Term]
    metrics: list[Term]
    parameters: list[Term]

    @classmethod
    def of(cls, cells: Sequence[Cell] | Sequence[CellResult]) -> "Glossary":
        def terms(names: Iterable[str | None], about: Callable[[str], About]) -> list[Term]:
            return [Term(name, about(name)) for name in dict.fromkeys(names) if name]

        kinds = {(cell.condition, cell.phase): cell for cell in cells}.values()  # a sweep adds no names
        metadata = Metadata.joined(cell.metadata for cell in kinds)
        metrics = sorted((name for cell in kinds for name in _metrics(cell)), key=lambda name: name in STANDARD_METRICS)
        return cls(
            terms((cell.condition for cell in kinds), metadata.condition),
            terms((cell.phase for cell in kinds), metadata.phase),
            terms(metrics, metadata.metric),
            terms((name for cell in kinds for name in stated_by(cell).get("parameters") or ()), metadata.parameter),
        )

    @property
    def described(self) -> dict[str, list[Term]]:
        """The terms of each kind, by a heading, if any of that kind is described."""
        kinds = {"Conditions": self.conditions, "Phases": self.phases, "Metrics": self.metrics}
        kinds["Parameters"] = self.parameters
        return {heading: terms for heading, terms in kinds.items() if any(term.is_described for term in terms)}


def stated_by(cell: Cell | CellResult) -> Document:
    """Returns a cell's scenario as its files state it, with every overlay applied."""
    return cell.layers.merged() if isinstance(cell, Cell) else cell.document


def _metrics(cell: Cell | CellResult) -> list[str]:
    """Returns the metrics of a cell in the order of its file. One that gives several figures is named once."""
    own = [name for name, table in (stated_by(cell).get("metrics") or {}).items() if table]
    measured = cell.scenario.metric_names if isinstance(cell, Cell) else cell.metrics
    return [*own, *(name.partition(".")[0] for name in measured)]


def cell_title(cell: Cell | CellResult) -> str:
    """Returns what a cell is called, in labels and without its phase: `Leader signals Field size=20`."""
    swept = {cell.metadata.parameter(key).label: value for key, value in cell.swept.items()}
    return label(cell.metadata.condition(cell.condition).label, swept)

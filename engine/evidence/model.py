"""`[claims]` and `[replication]` as a file states them."""

import re
from typing import Annotated, Any, Literal

from attrs import Factory, field, frozen

from ..contracts.settings import Between
from ..errors import KeyPath, ScenarioError, suggest
from ..results.results import Results
from ..scenario.layers import Layer, Layers, Source
from ..scenario.model import Settings
from ..scenario.reading import Reader
from ..scenario.study import located

Moment = Literal["final", "first", "overall", "rise", "lowest", "highest"]
Statistic = Literal["mean", "median", "iqm"]
Trial = Annotated[int, Between(1)]
Cuts = tuple[float | None, float | None]
"""What a run's number must be above, and below, for the run to count in a share."""


@frozen(kw_only=True)
class Reading:
    """How one number is read off each run. With none of these, it is the mean of the final trials."""

    at: Moment | None = None
    trials: list[Trial] | None = None
    falls_to: float | None = None
    rises_to: float | None = None
    share_above: float | None = None
    share_below: float | None = None
    """With either cut or both, the figure is the share of runs whose number lies beyond it, or between them."""

    def __attrs_post_init__(self) -> None:
        if sum(way is not None for way in (self.at, self.trials, self.falls_to, self.rises_to)) > 1:
            raise ValueError("give only one of at, trials, falls_to and rises_to.")
        if self.trials is not None and (len(self.trials) != 2 or self.trials[0] > self.trials[1]):
            raise ValueError("write trials as [first, last].")
        if self.share_above is not None and self.share_below is not None and self.share_above >= self.share_below:
            raise ValueError("share_above and share_below count the runs between them, so the first must be less.")

    @property
    def cuts(self) -> Cuts | None:
        return None if self.share_above is None and self.share_below is None else (self.share_above, self.share_below)

    @property
    def stated(self) -> bool:
        return (self.at, self.trials, self.falls_to, self.rises_to) != (None, None, None, None)


@frozen(kw_only=True)
class Other(Reading):
    """What a claim compares with. Whatever it leaves out is as in the claim."""

    metric: str | None = None
    condition: str | None = None
    phase: str | None = None
    where: Settings = Factory(dict)


Bound = float | str | Other
"""A number, the name of a condition or a phase, or any other reading."""


@frozen(kw_only=True)
class Claim(Reading):
    """Says that each metric, in each cell that fits, is below, above or near each bound."""

    metric: str | list[str]
    says: str = ""
    part: str | None = None
    condition: str | list[str] | None = None
    phase: str | list[str] | None = None
    where: Settings | list[Settings] = Factory(dict)
    below: Bound | list[Bound] | None = None
    above: Bound | list[Bound] | None = None
    near: Bound | list[Bound] | None = None
    within: Annotated[float, Between(0)] | None = None
    statistic: Statistic = "mean"

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if not (listed(self.metric) and self.bounds):
            raise ValueError('a claim needs a metric, and what it is "below", "above" or "near".')
        if (self.near is None) != (self.within is None):
            raise ValueError('"near" and "within" go together: say how near.')
        if self.cuts and self.statistic != "mean":
            raise ValueError("a share of runs takes no statistic.")
        if not self.cuts and any(isinstance(bound, Other) and bound.cuts for _, bound in self.bounds):
            raise ValueError(
                "a share can be compared only with a share. Give the claim share_above or share_below too."
            )

    @property
    def bounds(self) -> list[tuple[str, Bound]]:
        return [(relation, b) for relation in ("above", "below", "near") for b in listed(getattr(self, relation))]


@frozen(kw_only=True)
class Figure:
    """`rows`, `columns` and `along` name swept keys, "condition", "metric" or "label". The rest tell lines apart."""

    metric: str | list[str]
    caption: str = ""
    kind: Literal["curves", "final", "grid", "trace", "heat-map", "cross-play"] = "curves"
    part: str | None = None
    condition: str | list[str] | None = None
    phase: str | list[str] | None = None
    where: Settings | list[Settings] = Factory(dict)
    rows: list[str] | None = None
    columns: list[str] | None = None
    """If either is stated as an empty list, branches of phases share a panel even when the legend has other things."""
    along: str | list[str] | None = None
    """Curves may go along "steps", and a heat map goes along two keys: across, and then up."""
    label: str | None = None
    statistic: Statistic = "mean"
    log: bool = False
    log_trials: bool = False
    smooth: int = 1
    """How many trials, or steps, the moving mean of a curve takes in."""

    @property
    def panel_keys(self) -> list[str]:
        """What tells its panels apart."""
        return [*listed(self.rows), *listed(self.columns)]

    def __attrs_post_init__(self) -> None:
        if not listed(self.metric):
            raise ValueError("a figure needs a metric.")
        if self.smooth < 1 or (self.smooth > 1 and self.kind != "curves"):
            raise ValueError('"smooth" is for curves, and is a number of trials or steps, such as smooth = 50.')
        keys = listed(self.along)
        if self.kind == "heat-map":
            if keys and not len(keys) == len(set(keys)) == 2:
                raise ValueError('a heat map goes along two swept keys, as in along = ["alpha", "beta"].')
        elif self.kind == "final":
            if isinstance(self.along, list):
                raise ValueError('final values go along one key. For two, say kind = "heat-map".')
        elif keys and not (self.kind == "curves" and self.along in ("trials", "steps")):
            raise ValueError(
                '"along" is for a figure with kind = "final" or "heat-map". Curves go along "trials" or "steps".'
            )


@frozen(kw_only=True)
class Survival:
    """Claims to judge afresh at each combination of a part's sweep."""

    claims: list[str]
    among: Claim | None = None
    """Only the combinations whose means agree with this are counted."""


@frozen(kw_only=True)
class Part:
    """One experiment of the protocol."""

    title: str = ""
    note: str = ""
    conditions: list[str] = Factory(list)
    set: Settings = Factory(dict)
    quick: Settings = Factory(dict)
    optional: bool = False
    survival: Survival | None = None


@frozen(kw_only=True)
class Replication:
    source: str = ""
    note: str = ""
    quick: Settings = Factory(dict)
    parts: dict[str, Part] = Factory(dict)
    figures: dict[str, Figure] = Factory(dict)


@frozen(eq=False)
class Stated:
    """Everything in the order of the file. There is always a part."""

    claims: dict[str, Claim]
    replication: Replication
    parts: dict[str, Part]
    figures: dict[str, Figure]
    files: Layers = field(repr=False)

    def part_of(self, item: Claim | Figure) -> str:
        return item.part or next(iter(self.parts))


def listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def stated_by(files: Layers) -> Stated:
    document, reader = files.merged(), Reader(_refuse_text, lambda path: files.setter(path).source.folder)
    with located(files):
        claims = reader.value(dict[str, Claim], document.get("claims") or {}, ("claims",))
        table = document.get("replication") or {}
        replication = reader.value(Replication, table, ("replication",))
        stated = Stated(
            _in_order(claims, document.get("claims")),
            replication,
            _in_order(replication.parts, table.get("parts")) or {"main": Part()},
            _in_order(replication.figures, table.get("figures")),
            files,
        )
        _check_names(stated)
    return stated


def stated_with(results: Results) -> Stated:
    """Returns the claims and the protocol that were stored with some results."""
    document = results.cells[0].document
    if isinstance(table := document.get("replication"), dict):  # the results add their ancestors to it
        document = document | {"replication": {key: value for key, value in table.items() if key != "ancestors"}}
    return stated_by(Layers((Layer(document, Source("the results")),)))


def _in_order(read: dict[str, Any], table: Settings | None) -> dict[str, Any]:
    return {name: read[name] for name in table or {} if name in read}


def _refuse_text(text: str, path: KeyPath, sizes: bool) -> Any:
    raise ScenarioError(path, f'expected a number or a list of numbers, found "{text}".')


def _check_names(stated: Stated) -> None:
    items: list[tuple[KeyPath, Claim | Figure]] = [(("claims", name), claim) for name, claim in stated.claims.items()]
    items += [(("replication", "figures", name), figure) for name, figure in stated.figures.items()]
    for path, item in items:
        if item.part is not None and item.part not in stated.parts:
            raise ScenarioError((*path, "part"), f'unknown part "{item.part}".{suggest(item.part, stated.parts)}')
    for name, part in stated.parts.items():
        if not re.fullmatch(r"[\w-]{1,60}", name):
            reason = "a part's name becomes a folder's, so use only letters, digits, - and _."
            raise ScenarioError(("replication", "parts", name), reason)
        for claim in part.survival.claims if part.survival else ():
            if claim not in stated.claims:
                path = ("replication", "parts", name, "survival", "claims")
                raise ScenarioError(path, f'unknown claim "{claim}".{suggest(claim, stated.claims)}', claim)

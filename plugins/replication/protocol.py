"""A study's whole protocol: the experiments that `[replication]` asks for, and what they say of its claims."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any

from attrs import frozen

from coordtui.engine import Cell, CellResult, InputError, KeyPath, Results, ScenarioError, Study, WindowMetric, suggest
from coordtui.engine.codegen import program_of
from coordtui.engine.evidence import (
    C,
    Claim,
    Figure,
    Quantity,
    Stated,
    Survival,
    Verdict,
    judge,
    listed,
    measures,
    questions,
    select,
    stated_by,
    unknown_metric,
)
from coordtui.engine.scenario import Layer, Layers, Source, located, overlay_names, resolve_study
from coordtui.plugins.storage.identity import COSMETIC

QUICK_RUNS = 10
QUICK = "This is a quick look, with fewer runs or trials than the protocol asks for. Do not quote its verdicts."


@frozen(eq=False)
class Plan:
    study: Study
    stated: Stated
    parts: dict[str, Study]
    """Those to run."""
    quick: bool
    changes: dict[str, Any]
    """What the user set, on top of the protocol."""

    @property
    def cautions(self) -> list[str]:
        """Each way in which this is not the experiment that the claims were made about."""
        found = [QUICK] if self.quick else []
        files = list(dropwhile(lambda file: "claims" not in file.document, self.study.files.layers))
        if any(set(heir.without_metadata) - {"extends", *COSMETIC} for heir in files[1:]):
            found.append(f"The claims are those of {files[0].source.name}, and this scenario changes that experiment.")
        if self.changes:
            found.append(f"Changed from the protocol: {', '.join(f'{k} = {v}' for k, v in self.changes.items())}.")
        return found


@frozen
class Combination:
    """One combination of a sweep, and how some claims fare there."""

    settings: dict[str, Any]
    counted: bool
    verdicts: tuple[Verdict, ...]


@frozen
class Tally:
    name: str
    says: str
    holds: int
    undecided: int
    fails: int
    means_agree: int


@frozen(eq=False)
class Findings:
    plan: Plan
    results: dict[str, Results]
    verdicts: list[Verdict]
    survival: dict[str, list[Combination]]
    """For each part that asks for it."""


def plan(
    study: Study, *, quick: bool = False, optional: bool = False, changes: Mapping[str, Any] | None = None
) -> Plan:
    """Resolves each part and checks every claim and figure against it, so that nothing runs in vain."""
    stated = stated_by(study.files)
    parts = {
        name: _resolve(study, stated, name, quick, changes)
        for name, part in stated.parts.items()
        if optional or not part.optional
    }
    with located(stated.files):
        for name, claim in stated.claims.items():
            if part := parts.get(stated.part_of(claim)):
                _check_claim(claim, part.cells, ("claims", name))
        for name, figure in stated.figures.items():
            if part := parts.get(stated.part_of(figure)):
                _check_figure(figure, part.cells, ("replication", "figures", name))
        for name, part in parts.items():
            if survival := stated.parts[name].survival:
                cells = _combinations(part.cells)[0]
                for named in survival.claims:
                    _check_claim(stated.claims[named], cells, ("claims", named))
                if survival.among:
                    _check_claim(survival.among, cells, ("replication", "parts", name, "survival", "among"))
    return Plan(study, stated, parts, quick, dict(changes or {}))


def check_protocol(study: Study) -> None:
    """Raises `InputError` if the claims or the protocol that the file itself states are wrong."""
    if {"claims", "replication"} & set(study.files.layers[-1].document):
        plan(study)


def conclude(plan: Plan, results: dict[str, Results]) -> Findings:
    """Returns the verdicts on a plan's claims, given the results of each of its parts."""
    stated, verdicts = plan.stated, []
    for name, claim in stated.claims.items():
        if (part := stated.part_of(claim)) in results:
            verdicts.append(_judge(stated, name, results[part].cells))
        else:
            verdicts.append(Verdict(name, claim.says or name, (), reason=f'The optional part "{part}" was not run.'))
    survival = {
        name: [_survive(stated, asked, cells) for cells in _combinations(found.cells)]
        for name, found in results.items()
        if (asked := stated.parts[name].survival)
    }
    return Findings(plan, results, verdicts, survival)


def tally(combinations: Sequence[Combination]) -> list[Tally]:
    """Returns for each claim how often it holds, over the combinations that count."""
    found = []
    for i, claim in enumerate(combinations[0].verdicts):
        verdicts = [combination.verdicts[i] for combination in combinations if combination.counted]
        seen, agree = Counter(verdict.outcome for verdict in verdicts), sum(verdict.leans for verdict in verdicts)
        found.append(Tally(claim.name, claim.says, seen["holds"], seen["undecided"], seen["fails"], agree))
    return found


def _resolve(study: Study, stated: Stated, name: str, quick: bool, changes: Mapping[str, Any] | None) -> Study:
    part, path = stated.parts[name], ("replication", "parts", name)

    def overlay(document: dict[str, Any], *at: str) -> Layer:
        if refused := {"extends", "claims", "replication"} & set(document):
            raise stated.files.locate(ScenarioError((*at, min(refused)), "a part cannot set this."))
        return Layer(document, stated.files.setter(at).source, at)

    layers = study.files.over(overlay(part.set, *path, "set"))
    if quick:
        runs = min(QUICK_RUNS, study.cells[0].line[0].scenario.experiment.runs)
        fewer = Layer({"experiment": {"runs": runs}} | _fewer_in_conditions(layers), Source("--quick"))
        shared, own = overlay(stated.replication.quick, "replication", "quick"), overlay(part.quick, *path, "quick")
        layers = layers.over(fewer, shared, own)
    known = layers.merged().get("conditions") or {}
    for condition in part.conditions if isinstance(known, dict) else ():
        if known.get(condition, False) is False:
            reason = f'unknown condition "{condition}".{suggest(condition, known)}'
            raise stated.files.locate(ScenarioError((*path, "conditions"), reason, condition))
    resolved = resolve_study(study.name, layers, conditions=part.conditions, settings=changes)
    for cell in resolved.cells:
        program_of(cell)  # finds the errors in its expressions
    return resolved


def _fewer_in_conditions(layers: Layers) -> dict[str, Any]:
    """Returns the overlay that cuts the runs of each condition that states more of its own than `--quick` allows."""
    fewer = {}
    for name in overlay_names(layers, "conditions"):
        match layers.table("conditions")[name]:
            case {"experiment": {"runs": int(runs)}} if runs > QUICK_RUNS:
                fewer[name] = {"experiment": {"runs": QUICK_RUNS}}
    return {"conditions": fewer} if fewer else {}


def _check_claim(claim: Claim, cells: Sequence[Cell], path: KeyPath) -> None:
    for subject, _, other in questions(claim, cells, path):
        for quantity in (subject, other):
            if isinstance(quantity, Quantity):
                _check_metric(quantity.metric, quantity.cell, quantity.path)


def _check_figure(figure: Figure, cells: Sequence[Cell], path: KeyPath) -> None:
    chosen = select(cells, figure.condition, figure.where, path, figure.phase)
    for metric in listed(figure.metric):
        in_some_phases = [cell for cell in chosen if cell.phase is None or measures(cell, metric)]
        for cell in chosen if figure.phase else in_some_phases or chosen:
            _check_metric(metric, cell, path)
    known = {"condition", "metric", "label", *(key for cell in chosen for key in cell.settings)}
    for key in ("rows", "columns") if figure.kind == "curves" else ("rows", "columns", "along"):
        for factor in listed(getattr(figure, key)):
            if factor not in known:
                raise ScenarioError((*path, key), f'"{factor}" is not swept.{suggest(factor, known)}', factor)


def _check_metric(name: str, cell: Cell, path: KeyPath) -> None:
    """Raises an error if the cell lacks the metric. A window metric's labels are not known until it has run."""
    metrics = cell.scenario.metrics
    labelled = tuple(f"{key}." for key, metric in metrics.items() if isinstance(metric, WindowMetric))
    if name not in cell.scenario.metric_names and not name.startswith(labelled):
        raise unknown_metric(name, cell.scenario.metric_names, path)


def _judge(stated: Stated, name: str, cells: Sequence[CellResult]) -> Verdict:
    """Returns the verdict on a claim. One that cannot be judged is undecided, so that the others are not lost."""
    claim = stated.claims[name]
    try:
        return judge(name, claim, cells)
    except ScenarioError as error:
        return Verdict(name, claim.says or name, (), reason=str(stated.files.locate(error)))


def _survive(stated: Stated, asked: Survival, cells: list[CellResult]) -> Combination:
    counted = asked.among is None
    with suppress(InputError):
        counted = asked.among is None or judge("among", asked.among, cells).leans
    return Combination(cells[0].swept, counted, tuple(_judge(stated, name, cells) for name in asked.claims))


def _combinations(cells: Iterable[C]) -> list[list[C]]:
    groups: dict[str, list[C]] = {}
    for cell in cells:
        groups.setdefault(repr(cell.swept), []).append(cell)
    return list(groups.values())

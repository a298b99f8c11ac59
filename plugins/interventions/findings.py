"""What the interventions found about one listener in one cell."""

from math import isfinite
from typing import Any, Literal

from attrs import asdict, frozen

from coordtui.engine import Floats, Summary
from coordtui.engine.results import Units, linked
from coordtui.engine.scenario import label

INTACT, MUTE, SCRAMBLE, STRANGER = "intact", "mute", "scramble", "stranger"
SoundUse = Literal["used", "unfamiliar", "ignored", "undecided"]


@frozen(eq=False)
class Finding:
    """Arrays are `[run, point]`, with a point for each of `trials`."""

    condition: str | None
    settings: dict[str, Any]
    speaker: str
    """Several are joined by "and"."""
    listener: str
    trials: list[int]
    """How many trials of training were over at each point, in a run that `until` had not ended before."""
    scores: dict[str, dict[str, Floats]]
    """By intervention and metric: the mean over the greedy trials. `stranger` covers the runs that have a partner,
    and is NaN for partners that share an ancestor, since they are no strangers."""
    influence: Floats
    """In bits. NaN if the listener sees a real number."""
    changed: Floats
    """The chance that another symbol changes the listener's action."""
    unfamiliar: Floats
    """The part of `changed` in which the symbol makes an observation that the listener has learned nothing about.

    NaN if its learner has no table of observations.
    """
    units: Units
    """The unit of analysis of each run: the run itself, or its ancestor if it started from saved tables."""
    phase: str | None = None
    """The phase that was tested, which is in `settings` too, or None if the scenario has no phases."""

    @property
    def label(self) -> str:
        return label(self.condition, self.settings)

    @property
    def runs(self) -> int:
        return len(self.influence)

    def summary(self, values: Floats, intervention: str = INTACT) -> Summary:
        """Returns the summary of a value for each run. Two runs that swapped listeners count as one."""
        units = self.units[: len(values)]
        if intervention == STRANGER:
            units = linked(units[::2], units[1::2]).repeat(2, axis=0)
        return Summary.of(values, units)

    def score(self, intervention: str, metric: str = "return", point: int = -1) -> Summary:
        return self.summary(self.scores[intervention][metric][:, point], intervention)

    def change(self, intervention: str, metric: str = "return", point: int = -1) -> Summary:
        """Returns the summary of each run's score minus its intact score on the same draws."""
        scores = self.scores[intervention][metric][:, point]
        return self.summary(scores - self.scores[INTACT][metric][: len(scores), point], intervention)

    def onset(self, metric: str = "return") -> int | None:
        """Returns the trials of training after which scrambling always moves the metric, and the same way, at 95%.

        None if it does not at the end, or if there are too few independent runs for an interval.
        """
        changes = [self.change(SCRAMBLE, metric, point) for point in range(len(self.trials))]
        sides = [(change.low > 0) - (change.high < 0) for change in changes]
        if not sides[-1]:
            return None
        return next(trials for point, trials in enumerate(self.trials) if len(set(sides[point:])) == 1)

    def verdict(self, metric: str = "return") -> SoundUse:
        """Returns the verdict on the sound at the end of training.

        It is `unfamiliar` when most changes of action come from observations that training never offered. A table
        has no way to carry what it knows over to those, so the listener may be lost there without having listened.
        """
        changed, matters = self.changed[:, -1].sum(), self.onset(metric) is not None
        if self.unfamiliar[:, -1].sum() > changed / 2:
            return "unfamiliar"
        if matters:
            return "used"
        return "undecided" if changed or self.change(SCRAMBLE, metric).mean else "ignored"

    def as_json(self) -> dict[str, Any]:
        who = {key: getattr(self, key) for key in ("condition", "settings", "phase", "speaker", "listener", "runs")}
        if self.phase:
            who["settings"] = {key: value for key, value in self.settings.items() if key != "phase"}
        onset = {metric: self.onset(metric) for metric in self.scores[INTACT]}
        verdict = {metric: self.verdict(metric) for metric in self.scores[INTACT]}
        points = [self._point(point) for point in range(len(self.trials))]
        return who | {"verdict": verdict, "onset": onset, "points": points}

    def _point(self, point: int) -> dict[str, Any]:
        metrics = self.scores[INTACT]
        return {
            "trials": self.trials[point],
            "influence": _json(self.summary(self.influence[:, point])),
            "changed": _json(self.summary(self.changed[:, point])),
            "unfamiliar": _json(self.summary(self.unfamiliar[:, point])),
            "scores": {name: {m: _json(self.score(name, m, point)) for m in metrics} for name in self.scores},
            "changes": {
                name: {m: _json(self.change(name, m, point)) for m in metrics} for name in self.scores if name != INTACT
            },
        }


def _json(summary: Summary) -> dict[str, float | None]:
    return {key: x if isfinite(x) else None for key, x in asdict(summary).items()}

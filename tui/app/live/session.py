"""One scenario at work: its experiment, the runs on screen, and the curves kept from before a change."""

import numpy as np
from attrs import evolve

from coordtui.engine import Cell, InputError, Metric, Study
from coordtui.engine.scenario import STANDARD_METRICS

from .curves import MOST_CURVES, Band, Series, in_order
from .editing import FileWatcher
from .experiment import LiveExperiment
from .player import SPEEDS, Player, Speed
from .request import Request

BATCHES_AT_ONCE = 30
"""A curve reads at most this many new batches for one frame."""


class Session:
    """Everything that the Watch screen shows. A session takes its cells and old curves from the one `before`."""

    def __init__(self, request: Request, study: Study, before: "Session | None" = None) -> None:
        self.request, self.study, self.experiment = request, study, LiveExperiment(study, request)
        self.players: list[Player] = []
        self._stated = [name for name, table in (study.cells[0].layers.merged().get("metrics") or {}).items() if table]
        self.paused, self.speed_index = False, next(i for i, speed in enumerate(SPEEDS) if speed.lapse)
        self.metric = next(iter(self._stated), "return")
        self.before: Session | None = None
        self.files = FileWatcher(study)
        self._bands: dict[tuple[Cell, str], Band] = {}
        watched = [study.cells[0]]
        if before:
            self.before = before if before.experiment.done else before.before
            before.before, self.speed_index, self.metric = None, before.speed_index, before.metric
            same = {cell.label: cell for cell in study.cells}
            watched = [same.get(player.cell.label, study.cells[0]) for player in before.players]
        self.show(watched)

    @property
    def speed(self) -> Speed:
        return SPEEDS[self.speed_index]

    @property
    def player(self) -> Player:
        return self.players[0]

    @property
    def error(self) -> str:
        return next(filter(None, [self.experiment.error, *(player.error for player in self.players)]), "")

    def shift(self, by: int) -> None:
        """Goes that many speeds faster."""
        self.speed_index, self.paused = max(0, min(self.speed_index + by, len(SPEEDS) - 1)), False

    def show(self, cells: list[Cell]) -> None:
        """Puts these cells on screen, at the run and trial that is there now."""
        run, old = self.player.run if self.players else None, list(self.players)
        number, trial = (run.number, self.player.target or max(run.trial, 0)) if run else (0, 0)
        heat = old[0].history.heat if old else ""
        self.players = [Player(self.experiment.cells[cell], leading=not side) for side, cell in enumerate(cells)]
        self.experiment.on_screen = cells
        for player in self.players:
            player.history.count(heat)
        self.seek(number, trial)

    def swap(self) -> None:
        self.players.reverse()
        for player in self.players:
            player.leading = player is self.player

    def following(self, cell: Cell, by: int = 1) -> Cell:
        return self.study.cells[(self.study.cells.index(cell) + by) % len(self.study.cells)]

    def seek(self, number: int, trial: int) -> None:
        for player in self.players:
            player.seek(min(number, player.progress.runs - 1), trial)

    def replay(self, number: int, trial: int) -> None:
        """Plays from the start of that trial, slowly enough to follow."""
        experiment = self.player.cell.scenario.experiment
        if not (0 <= number < experiment.runs and 0 <= trial < experiment.trials):
            raise InputError("there is no such run and trial.")
        self.seek(number, trial)
        self.speed_index, self.paused = min(self.speed_index, 1), False

    def extreme(self, highest: bool) -> tuple[int, int]:
        """Returns the run and trial, among the final ones, at which the metric on screen is furthest out."""
        progress, metric = self.player.progress, self.chosen
        experiment, ends = progress.cell.scenario.experiment, progress.blank.trials(metric)
        final = ends > (experiment.reported - experiment.final_trials) * (experiment.evaluate_every or 1)
        best: tuple[float, int, int] | None = None
        for batch in (batch for batch in progress.batches[:] if metric in batch.final):
            values = np.nan_to_num(batch.read_curves(metric)[:, final] * (1 if highest else -1), nan=-np.inf)
            run, point = np.unravel_index(values.argmax(), values.shape)
            if best is None or values[run, point] > best[0]:
                played = batch.final["trials_played"][run] if experiment.until is not None else experiment.trials
                best = (values[run, point], int(batch.numbers[run]), int(min(ends[final][point], played)) - 1)
        if best is None:
            raise InputError("no run has finished yet.")
        return best[1:]

    def tick(self, seconds: float) -> None:
        """Moves the runs on screen by one frame. They get little of the processor while the experiment runs."""
        budget = (0.002 if self.experiment.running else 0.02) / len(self.players)
        winding = [player for player in self.players if player.target is not None]
        brief = any(player.progress.kernel for player in winding)  # then the other waits, to start level with it
        for player in winding if self.paused or brief else self.players:
            player.play(self.speed, seconds, max(budget, 0.015) if player in winding else budget)
        self._keep_level(budget)

    def _keep_level(self, budget: float) -> None:
        """Side by side, both show the same world of learning: the second skips when the first does."""
        trial, self.player.skipped_to = self.player.skipped_to, None
        for other in self.players[1:]:
            if trial is not None and self.speed.lapse and other.progress.kernel:
                other.seek(min(self.player.run.number, other.progress.runs - 1), trial, forget=False)
                if other.history.population:  # it skips in every frame, so it cannot wait for the next
                    other.play(self.speed, 0, budget)

    def step(self) -> None:
        self.paused = True
        for player in self.players:
            player.step()

    @property
    def metrics(self) -> list[str]:
        """The metrics to chart, the scenario's own first. Some are known only once a run has measured them."""
        names: list[str] = []
        for cell in self.charted:
            progress = self.experiment.cells[cell]
            per_trial = [name for name, metric in cell.scenario.metrics.items() if isinstance(metric, Metric)]
            names += [*STANDARD_METRICS, *per_trial, *progress.glimpse]
            names += progress.batches[-1].final if progress.batches else ()
        return in_order(names, self._stated)

    @property
    def chosen(self) -> str:
        """The metric on screen."""
        metrics = self.metrics
        return next((name for name in metrics if self.metric in (name, name.partition(".")[0])), metrics[0])

    @property
    def companion(self) -> str:
        """A metric for a second chart: the length of a trial if that is what is learned, or else the return.

        If nothing is rewarded, it is another of the scenario's own metrics.
        """
        steps = self.curve(self.player.cell, "steps", 0).mean
        shortening = ["steps"] if len(steps) and steps.max() > 2 * steps.min() else []
        scenario = self.player.cell.scenario
        rewarded = scenario.reward or any(agent.reward for agent in scenario.agents.values())
        others = ["return"] if rewarded else [name for name in self.metrics if name in self._stated]
        return next((name for name in (*shortening, *others) if name != self.chosen), "")

    @property
    def charted(self) -> list[Cell]:
        """The cells that have a curve: of many, the page that holds the one on screen."""
        first = self.study.cells.index(self.player.cell) // MOST_CURVES * MOST_CURVES
        return list(self.study.cells[first : first + MOST_CURVES])

    @property
    def trials(self) -> int:
        """The length of the longest curve."""
        own = max(self.experiment.cells[cell].trials for cell in self.charted)
        return max(own, self.before.trials) if self.before else own

    def curve(self, cell: Cell, metric: str, style: int, trials: int | None = None) -> Series:
        """Returns a cell's curve over so many `trials`, or else over those of this session's chart."""
        progress, trials = self.experiment.cells[cell], trials or self.trials
        if (cell, metric) not in self._bands or self._bands[cell, metric].trials != trials:
            self._bands[cell, metric] = Band(progress.blank, metric, trials)
        band = self._bands[cell, metric].catch_up(progress.batches, BATCHES_AT_ONCE)
        return band.series(cell.label or self.study.name, style, progress.glimpse.get(metric))

    def series(self, metric: str) -> list[Series]:
        """Returns the curves of the charted cells, and then those from before the last change."""
        found = [self.curve(cell, metric, style) for style, cell in enumerate(self.charted)]
        if self.before:
            labels = [cell.label for cell in self.charted]
            kept = [cell for cell in self.before.study.cells if cell.label in labels] or self.before.charted
            for i, cell in enumerate(kept):
                style = labels.index(cell.label) if cell.label in labels else i
                old = self.before.curve(cell, metric, style, self.trials)
                if old.runs:
                    found.append(evolve(old, label=f"{old.label} before", old=True))
        return found

"""One scenario at work: its experiment, the runs on screen, and the curves kept from before a change."""

from collections.abc import Callable

import numpy as np
from attrs import evolve

from coordtui.engine import Cell, InputError, Metric, Study
from coordtui.engine.scenario import STANDARD_METRICS
from coordtui.tui.explaining.glossary import cell_title
from coordtui.tui.plots.timelines import Span, end_to_end
from coordtui.tui.plots.traces import trace_names

from .charts import chart_of, described, name_of
from .curves import MOST_CURVES, Chart, CurveKey, Series, around, in_order
from .editing import FileWatcher
from .experiment import LiveExperiment
from .phases import same_run
from .player import SPEEDS, Player, Speed
from .request import Request
from .variants import Comparand, Variant, comparands, kept, renamed


class Session:
    """Everything that the Watch screen shows. A session takes its cells and old curves from the one `before`."""

    def __init__(self, request: Request, study: Study, before: "Session | None" = None) -> None:
        self.request, self.study, self.experiment = request, study, LiveExperiment(study, request)
        self.players: list[Player] = []
        self.variant = Variant(study, self.experiment)
        self.phases = self.variant.phases
        self._stated = [name for cell in self.phases.beside(study.cells[0]) for name in _stated_metrics(cell)]
        self.first_phase: str | None = before.first_phase if before else None
        """The phase in which each run on screen begins, if the user chose one."""
        self.paused, self.speed_index = False, next(i for i, speed in enumerate(SPEEDS) if speed.lapse)
        self.metric = next(iter(_stated_metrics(study.cells[0])), "return")
        self.along_steps: bool = before.along_steps if before else False
        self.earlier: list[Variant] = []
        """The experiments from before each change, whose curves are kept."""
        self.picked: CurveKey | None = None
        """The curve in front, if the user picked one that is not simply that of the cell on screen."""
        self._comparands: tuple[object, list[Comparand]] = None, []
        self.files = FileWatcher(study)
        watched = [study.cells[0]]
        if before:
            self.speed_index, self.metric = before.speed_index, before.metric
            same = {cell.label: cell for cell in study.cells}
            watched = [same.get(player.cell.label, study.cells[0]) for player in before.players]
        self.show(watched)
        if before:
            self.earlier = kept(before.earlier, before.variant, self.variant)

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
        number, trial, self.picked = 0, 0, None
        if self.players:
            run = self.player.run
            number = same_run(run.number, run.cell, cells[0])
            if run.cell.phase == cells[0].phase:
                trial = self.player.target or max(run.trial, 0)
        self._replace_players(cells)
        self.seek(number, trial)

    def _replace_players(self, cells: list[Cell]) -> None:
        old, self.experiment.on_screen = self.players, cells
        self.players = [Player(self.experiment.cells[cell], leading=not side) for side, cell in enumerate(cells)]
        for player in self.players:
            player.history.count(old[0].history.heat if old else "")
        for before, player in zip(old, self.players, strict=False):
            player.go_on_from(before.run)
        for before in old:
            before.leave()

    def choose(self, cell: Cell, alone: bool = False) -> None:
        """Puts a cell on screen, in which later runs begin too. Unless it is to be `alone`, a pair stays one."""
        shown = cell.parent.scenario.metrics if cell.parent and not alone else cell.scenario.metrics
        self.first_phase = cell.phase
        self.metric = next((name for name in _stated_metrics(cell) if name not in shown), self.metric)
        self.show([cell] if alone else self._paired_with(cell))

    def _paired_with(self, cell: Cell) -> list[Cell]:
        """Returns a cell, with the second of a pair in the same phase. Two phases of one condition stay apart."""
        others = [(player.cell, self.phases.position(player.cell)) for player in self.players[1:]]
        own = self.phases.position(cell)
        return [cell, *(other if at == own else self.phases.cell(at, cell.phase) for other, at in others)]

    def _go_on(self, asked: bool = False) -> None:
        """At the end of a phase, goes into the next. After the last, the next run begins, unless this one stays."""
        if not self.player.phase_over:
            return
        cell, number = self.player.cell, self.player.run.number
        if following := self.phases.after(cell):
            self.show(self._paired_with(following))
            return
        if self.player.stays and not asked:
            return
        first = self.phases.cell(self.phases.position(cell), self.first_phase)
        number = (same_run(number, cell, first) + 1) % first.scenario.experiment.runs
        if first is not cell:
            self._replace_players(self._paired_with(first))
        self.seek(number, 0)

    def swap(self) -> None:
        self.players.reverse()
        for player in self.players:
            player.leading = player is self.player

    def pick(self, curve: Series) -> None:
        """Brings a curve to the front. If it is of another cell or phase, that comes on screen."""
        cells = (cell for cell in self._in_any_phase if (name_of(cell), cell.phase) == (curve.label, curve.phase))
        if (cell := next(cells, self.player.cell)) is not self.player.cell:
            self.show(self._paired_with(cell))
        self.picked = curve.key

    def following(self, cell: Cell, by: int = 1) -> Cell:
        """Returns another condition or point of the sweep, in the same phase. If there is none, another phase."""
        if len(self.phases) == 1:
            return self.other_phase(cell, by)
        return self.phases.cell(self.phases.position(cell) + by, cell.phase)

    def other_phase(self, cell: Cell, by: int) -> Cell:
        phases = self.phases.beside(cell)
        return phases[(phases.index(cell) + by) % len(phases)]

    def seek(self, number: int, trial: int) -> None:
        for player in self.players:
            player.seek(self._number_for(player, number), trial)

    def _number_for(self, player: Player, number: int) -> int:
        """Returns a player's run that matches the leader's run with this number."""
        return min(same_run(number, self.player.cell, player.cell), player.progress.runs - 1)

    def go_to(self, span: Span, share: float) -> None:
        """Goes to the trial at a share of the way along a span of the chart, in that span's phase."""
        cell = self.phases.cell(self.phases.position(self.player.cell), span.phase)
        if cell is not self.player.cell:
            self.show(self._paired_with(cell))
        self.seek(self.player.run.number, int(share * span.length))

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
            raise InputError(
                f"no run here has one figure for {metric}." if progress.batches else "no run has finished yet."
            )
        return best[1:]

    def tick(self, seconds: float) -> None:
        """Moves the runs on screen by one frame. They get little of the processor while the experiment runs."""
        budget = (0.002 if self.experiment.running else 0.02) / len(self.players)
        winding = [player for player in self.players if player.target is not None]
        brief = any(player.progress.kernel or player.awaited for player in winding)  # the other waits, to start level
        for player in winding if self.paused or brief else self.players:
            player.play(self.speed, seconds, max(budget, 0.015) if player in winding else budget)
        self._keep_level(budget)
        self._go_on()

    def _keep_level(self, budget: float) -> None:
        """Side by side, both show the same world of learning: the second skips when the first does."""
        trial, self.player.skipped_to = self.player.skipped_to, None
        for other in self.players[1:]:
            if trial is not None and self.speed.lapse and other.progress.kernel:
                other.seek(self._number_for(other, self.player.run.number), trial, forget=False)
                if other.history.population:  # it skips in every frame, so it cannot wait for the next
                    other.play(self.speed, 0, budget)

    def step(self) -> None:
        self.paused = True
        for player in self.players:
            player.step()
        self._go_on(asked=True)

    @property
    def metrics(self) -> list[str]:
        """The metrics to chart, the scenario's own first. Some are known only once a run has measured them."""
        names: list[str] = []
        for cell in self._in_any_phase:
            progress = self.experiment.cells[cell]
            per_trial = [name for name, metric in cell.scenario.metrics.items() if isinstance(metric, Metric)]
            names += [*STANDARD_METRICS, *per_trial, *progress.glimpse]
            names += progress.batches[-1].final if progress.batches else ()
        return in_order([*names, *self.traces], self._stated, self.traces)

    @property
    def traces(self) -> list[str]:
        """The metrics that go along the steps of a trial."""
        return [name for cell in self._in_any_phase for name in trace_names(self.experiment.cells[cell].blank)]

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
        steps = self.variant.curve(self.player.cell, "steps", 0).mean
        shortening = ["steps"] if len(steps) and steps.max() > 2 * steps.min() else []
        scenario = self.player.cell.scenario
        rewarded = scenario.reward or any(agent.reward for agent in scenario.agents.values())
        others = (
            ["return"]
            if rewarded
            else [name for name in self.metrics if name in self._stated and name not in self.traces]
        )
        return next((name for name in (*shortening, *others) if name != self.chosen), "")

    @property
    def charted(self) -> list[Cell]:
        """The cells that have a curve: of many, the page that holds the one on screen."""
        first = self.phases.position(self.player.cell) // MOST_CURVES * MOST_CURVES
        positions = range(first, min(first + MOST_CURVES, len(self.phases)))
        return [self.phases.cell(position, self.player.cell.phase) for position in positions]

    @property
    def _in_any_phase(self) -> list[Cell]:
        """The `charted` cells, with their other phases."""
        return [phase for cell in self.charted for phase in self.phases.beside(cell)]

    def title_of(self, cell: Cell) -> str:
        """Returns a cell's phase and label."""
        phase = cell.metadata.phase(cell.phase).label
        return " · ".join(filter(None, [phase, cell_title(cell)])) or self.study.name

    def place_of(self, cell: Cell) -> str:
        """Returns a cell's place among several conditions or points of the sweep, such as "2/6"."""
        return f"{self.phases.position(cell) + 1}/{len(self.phases)}" if len(self.phases) > 1 else ""

    def _charted_phases(self, metric: str) -> list[str | None]:
        """Returns the phases that have a metric, in the line through the one on screen or else through another."""
        family = metric.partition(".")[0]
        having = {cell.phase for cell in self._in_any_phase if family in cell.scenario.metric_names}
        for cell in (self.player.cell, *self._in_any_phase):
            if line := [each.phase for each in self.phases.line_through(cell) if each.phase in having]:
                return around(line, self.player.cell.phase)
        return [self.player.cell.phase]

    def chart(self, metric: str) -> Chart:
        """Returns the curves of the charted cells in each phase, and the earlier curves of the cell on screen."""
        phases, series, lengths = self._charted_phases(metric), list[Series](), dict[str | None, int]()
        compared, cell = self._compared(), self.player.cell
        for phase in phases:
            cells = [each for each in self._in_any_phase if each.phase == phase]
            old = [(each, its) for each in compared[1:] for its in each.phases if its.phase == phase]
            progresses = [self.experiment.cells[each] for each in cells]
            progresses += [each.variant.experiment.cells[its] for each, its in old]
            trials = lengths[phase] = max(progress.trials for progress in progresses)
            own = [self.variant.curve(each, metric, self.phases.position(each) % MOST_CURVES, trials) for each in cells]
            earlier = [(each, each.variant.curve(its, metric, 0, trials)) for each, its in old]
            series += _with_earlier(own, compared[0], [(each, curve) for each, curve in earlier if curve.runs])
        phase = cell.phase if cell.phase in phases else phases[-1]
        chart = Chart(series, end_to_end(lengths.items()), name_of(cell), phase)
        return described(chart, [self.experiment.cells[each].blank for each in self._in_any_phase], metric)

    def _compared(self) -> list[Comparand]:
        """Returns the cell on screen, and the same from before each change. It is worked out once for each cell."""
        subject = (self.player.cell, *self.earlier)
        if subject != self._comparands[0]:
            self._comparands = subject, comparands(self.variant, self.earlier, self.player.cell)
        return self._comparands[1]

    def chart_job(self, metric: str) -> Callable[[], Chart]:
        """Returns what makes a trace, or a chart along steps. It reads every finished run, so it may be slow."""
        front, phase, steps = name_of(self.player.cell), self.player.cell.phase, self.along_steps
        cells, (current, *before) = self._in_any_phase, self._compared()

        def chart_from(variant: Variant, cells: list[Cell]) -> Chart:
            progresses = (variant.experiment.cells[cell] for cell in cells)
            return chart_of([each.so_far for each in progresses if each.batches], metric, front, phase, steps)

        def job() -> Chart:
            chart, old = chart_from(self.variant, cells), [chart_from(each.variant, each.phases) for each in before]
            if chart.is_trace:  # it has a curve for each stream, so there is room for only the last change
                del before[:-1], old[:-1]
            phases = [span.phase for span in chart.spans]
            spans = (span for each in (chart, *old) for span in each.spans if span.phase in phases)
            earlier = [(each, curve) for each, its in zip(before, old, strict=True) for curve in its.series]
            series = _with_earlier(chart.series, current, [pair for pair in earlier if pair[1].phase in phases])
            return evolve(chart, series=series, spans=end_to_end((span.phase, span.length) for span in spans))

        return job


def _with_earlier(curves: list[Series], current: Comparand, earlier: list[tuple[Comparand, Series]]) -> list[Series]:
    """Returns the current curves and then the earlier ones. Those of the cell on screen are named by their values."""
    if not earlier:
        return curves
    name, count = name_of(current.phases[0]), len({each.label for each in curves})
    styles = {each.label: each.style for each in curves}
    return [
        *(renamed(each, current, count) if each.label == name else each for each in curves),
        *(renamed(evolve(old, style=styles.get(old.label, styles.get(name, 0))), each, count) for each, old in earlier),
    ]


def _stated_metrics(cell: Cell) -> list[str]:
    """Returns a cell's own metrics, in the order of the file."""
    return [name for name, table in (cell.layers.merged().get("metrics") or {}).items() if table]

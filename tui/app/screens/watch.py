"""The main screen: the grid beside the learning curves."""

from functools import partial
from typing import ClassVar

from attrs import evolve
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from coordtui.engine import Cell

from ..drawing.canvas import Canvas
from ..drawing.chart import Plot, draw_chart
from ..drawing.legend import marker
from ..drawing.moment import room_for_policies
from ..drawing.policies import brief_code_height, draw_brief_code, policies_height, policies_title
from ..drawing.population import Locator
from ..drawing.signals import draw_rows, signal_rows
from ..drawing.world import draw_status, draw_world, moment, world_title
from ..footer import SteadyFooter
from ..live.actions import MemberId, first_members
from ..live.curves import Chart, Series
from ..live.findings import Findings, best_return
from ..live.pairing import before_and_after
from ..live.request import explain
from ..live.scene import Spot
from ..live.session import Session
from ..picture import Picture
from .about import Caption
from .contrast import BeforeAndAfter
from .dialogs import Command
from .inspect import Inspect, inspectable
from .playing import Playing
from .slider_panel import SliderPanel

LEAST_CHART_ROWS = 13
"""The panel called "now" shows less, before the chart gets fewer rows than this."""
LEAST_ROWS_FOR_TWO_CHARTS = 21
LEAST_CODE_ROWS = 3


class Watch(Playing):
    HELP = "The grid shows one run, and the curves all of them. Click on a curve's name, or on a trial."
    AUTO_FOCUS = ""
    ROOMY_KEYS = ("u", "p", "n", "g", "s", "h", "e")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("u", "contrast", "untrained", show=False, tooltip="Show this run untrained beside trained"),
        Binding("p", "play", "play", show=False, tooltip="Play the first agent yourself. For another, inspect it"),
        Binding("c", "cell(0, 1)", "cell", tooltip="Show the next condition, or cell of the sweep"),
        Binding("C", "cell(0, -1)", "previous cell", show=False, tooltip="Show the one before"),
        Binding("s", "pair", "pair", show=False, tooltip="Show two cells side by side, or one"),
        Binding("v", "cell(1, 1)", "second cell", show=False, tooltip="Change the cell on the right"),
        Binding("m", "metric(1)", "metric", tooltip="Chart the next metric"),
        Binding("M", "metric(-1)", "previous metric", show=False, tooltip="Chart the one before"),
        Binding("l", "legend(1)", "legend", show=False, tooltip="Bring the legend's next curve to the front"),
        Binding("L", "legend(-1)", "previous curve", show=False, tooltip="Bring the one before to the front"),
        Binding("y", "scale", "log scale", show=False, tooltip="Switch the chart between a linear and a log scale"),
        Binding("x", "axis", "steps", show=False, tooltip="Switch the chart between trials and steps"),
        Binding("h", "heat", "heat", show=False, tooltip="Show the next heat map: visits, taking part, none"),
        Binding("z", "zoom", "zoom", show=False, tooltip="Show a large grid at full size. The arrows scroll it"),
        Binding("up", "scroll_grid(-1, 0)", show=False),
        Binding("down", "scroll_grid(1, 0)", show=False),
        Binding("left", "scroll_grid(0, -1)", show=False),
        Binding("right", "scroll_grid(0, 1)", show=False),
        Binding("i", "inspect", "inspect", tooltip="Look inside an agent. A click on one does the same"),
        Binding("tab", "sliders", show=False, tooltip="Use the sliders: ↑↓ choose, ←→ move, enter types a value"),
        Binding("ctrl+z", "reset", show=False, tooltip="Drop every change, and run what the file says"),
        Binding("f", "change", "change", tooltip="Change parameters, the learner, goal, sound or belief in a form"),
        Binding("e", "edit", "edit", show=False, tooltip="Edit the scenario's TOML"),
        Binding("r", "compare", "results", tooltip="Compare the cells, and export the report or the data"),
        Binding("b", "before", "before", show=False, tooltip="Compare the results before and after the last change"),
        Binding("k", "forget", "clear", show=False, tooltip="Clear the curves kept from before each change"),
        Binding("G", "gif", "GIF", show=False, tooltip="Export the trial on screen as an animated GIF"),
        Binding("dollar_sign", "command", "command", show=False, tooltip="Show the commands that repeat this"),
        Binding(
            "escape",
            "app.library",
            "library",
            show=False,
            tooltip="Go to the library. This goes on until something else is run",
        ),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.around: Spot | None = None
        self.log_scale: bool | None = None
        self.panel = SliderPanel()
        self._locators: dict[str, Locator] = {}
        self._plot, self._second = Plot(), ""
        self._slow_charts: dict[str, tuple[object, int, Chart]] = {}
        """By panel: what a chart is of, how many runs were done when it was begun, and the chart."""
        self._references: dict[Cell, tuple[str, float] | None] = {}

    def compose(self) -> ComposeResult:
        yield Picture(lambda canvas: draw_status(canvas, self.session), "top", "slow")
        yield Static(id="overrides", markup=False)
        yield Static(id="error", markup=False)
        with Horizontal():
            for side in range(2):
                yield Picture(partial(self._draw_world, side), f"world{side}", "framed world")
            with Vertical(id="side"):
                yield Picture(self._draw_curves, "curves", "framed slow")
                yield Picture(self._draw_second, "second", "framed slow")
                yield Picture(self._draw_signals, "signals", "framed brisk")
                yield self.panel
        yield Caption(self, self.session)
        yield SteadyFooter()

    def on_screen_resume(self) -> None:
        self.set_class(len(self.session.players) > 1, "pair")
        self._show_overrides()

    def follow(self, session: Session) -> None:
        """Shows the session that a change has put in place of the last."""
        self.session, self.fault, self._references = session, "", {}
        self.redraw()

    def _draw_world(self, side: int, canvas: Canvas) -> None:
        if side < len(self.session.players):
            player, picture = self.session.players[side], self.query_one(f"#world{side}", Picture)
            self._locators[f"world{side}"] = draw_world(canvas, player, around=self.around)
            title, history = world_title(self.session, player.cell, canvas.width), player.history
            if history.heat:
                title += f" · {history.heat}, in the steps shown"
            picture.entitle(title, moment(player, canvas.width))

    def _draw_curves(self, canvas: Canvas) -> None:
        self._plot = self._chart(canvas, "curves", self.session.chosen, self.log_scale, legend=True)

    def _draw_second(self, canvas: Canvas) -> None:
        if self._second:
            self._chart(canvas, "second", self._second, None, legend=len(self.session.charted) == 1)

    def redraw(self, everything: bool = True) -> None:
        if everything and self.has_class("-tall"):
            taken = self.panel.size.height + self.query_one("#signals").size.height
            fits = self.query_one("#side").size.height - taken >= LEAST_ROWS_FOR_TWO_CHARTS
            self._second = self.session.companion if fits else ""
            self.query_one("#second").set_class(bool(self._second), "wanted")
        if everything:
            self._show_overrides()
            self.query_one(Caption).follow(self.session)
            self.panel.follow(self.session)
        super().redraw(everything)

    def _show_overrides(self) -> None:
        overrides, line = self.session.request.summary, self.query_one("#overrides", Static)
        hint = "  (b: before and after)" if self.session.earlier else ""
        if (words := f"overrides: {overrides}{hint}") != line.content:
            line.update(words)
            line.display = bool(overrides)

    def _chart(self, canvas: Canvas, panel: str, metric: str, log: bool | None, legend: bool) -> Plot:
        session, player = self.session, self.session.player
        chart = (
            self._slow_chart(panel, metric)
            if session.along_steps or metric in session.traces
            else session.chart(metric)
        )
        same_phase = chart.phase == player.cell.phase
        now = max(player.run.step_number if chart.is_trace else player.run.trial, 0)
        plot = draw_chart(
            canvas,
            evolve(chart, picked=session.picked),
            legend=legend,
            now=now if same_phase and (chart.is_trace or not session.along_steps) else None,
            level=self._level() if metric == "return" and same_phase else None,
            log=log,
            waiting="compiling…" if session.experiment.compiling else "…" if panel in self.jobs else "no runs yet",
        )
        caption = "mean and 95% interval over runs" if canvas.width >= 40 else "mean, 95% interval"
        if earlier := {f"{marker(each)} {each.title}" for each in chart.series if each.earlier}:
            choices = [f"{caption} · k clears earlier curves", "hollow: earlier · k clears"]
            if len(earlier) == 1:  # a narrow legend has only its value
                choices.insert(1, f"{earlier.pop()} · k clears")
            caption = next((words for words in choices if len(words) <= canvas.width - 2), "k clears earlier curves")
        self.entitle(
            panel,
            plot.title(player.cell.metadata.metric(metric), canvas.width - 2),
            caption if panel == "curves" else "",
        )
        return plot

    def _slow_chart(self, panel: str, metric: str) -> Chart:
        """Returns the latest of a chart that is made in the background, and has it made again if it is out of date."""
        session = self.session
        subject = (metric, session.player.cell, session.along_steps, len(session.earlier))
        made_for, runs, chart = self._slow_charts.get(panel, (None, 0, Chart([], [])))
        if (made_for, runs) != (subject, done := session.experiment.done) and panel not in self.jobs:

            def keep(chart: Chart) -> None:
                self._slow_charts[panel] = (subject, done, chart)
                if made_for != subject:
                    self.redraw()

            def failed(error: Exception) -> None:
                self._slow_charts[panel], self.fault = (subject, done, Chart([], [])), explain(error)

            self.in_background(panel, session.chart_job(metric), keep, failed)
        return chart if made_for == subject else Chart([], [])

    def _level(self) -> tuple[str, float] | None:
        """The optimum or a bound on it, looked for once the processor is free of the compiler."""
        cell = self.session.player.cell
        if cell not in self._references and not self.session.experiment.compiling:
            self._references[cell] = None
            found = partial(self._references.__setitem__, cell)
            self.in_background(f"optimum of {cell.label}", partial(best_return, cell), found, lambda _: None)
        return self._references.get(cell)

    def _draw_signals(self, canvas: Canvas) -> None:
        players, picture = self.session.players, self.query_one("#signals", Picture)
        choosing = any(agent.parts for agent in self.session.player.cell.scenario.agents.values())
        spare = self.query_one("#side").size.height - self.panel.size.height - LEAST_CHART_ROWS - 2
        most, y = max(min(self.size.height // 3 - 2, spare), 2 * len(players)), 0
        code, policies = self._code_height(most), self.session.player.history.policies
        if code:
            picture.entitle(policies_title(policies).removeprefix("greedy "), "when greedy")
            draw_brief_code(canvas.part(0, 0, height=code), policies)
            most, y = most - code, code
        else:
            picture.entitle("now", "shares of the steps shown" if choosing else "")
        for player in players if most else ():
            room = most // len(players)
            rows = signal_rows(player, roomy=True) if self.size.height >= 36 else []
            rows = (rows if 0 < len(rows) <= room else signal_rows(player, roomy=False))[:room]
            if len(players) > 1:
                canvas.put(0, y, player.cell.label, bold=True)
                y, rows = y + 1, rows[: room - 1]
            draw_rows(canvas.part(0, y, height=max(len(rows), 1)), rows)
            y += max(len(rows), 1)
        if y != canvas.height and (canvas.height > code + most or all(player.history.steps for player in players)):
            picture.styles.height = y + 2

    def _code_height(self, room: int) -> int:
        """Returns how many lines of the panel "now" go to a code for which the world's picture has no room."""
        player, world = self.session.player, self.query_one("#world0").size.height - 2
        policies = player.history.policies
        if len(self.session.players) > 1 or policies_height(
            policies, room_for_policies(player.history, player.run, world)
        ):
            return 0
        return min(brief_code_height(policies), room) if room >= LEAST_CODE_ROWS else 0

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "cell":
            return len(self.session.study.cells) > 1
        return super().check_action(action, parameters)

    def action_cell(self, side: int, by: int) -> None:
        cells = [player.cell for player in self.session.players]
        if side < len(cells):
            cells[side] = self.session.following(cells[side], by)
            self.session.show(cells)
            self.fault = ""
            self.redraw()

    def action_pair(self) -> None:
        first = self.session.player.cell
        if len(self.session.study.cells) == 1:
            self.notify("This scenario has only one condition.")
            return
        self.session.show([first] if len(self.session.players) > 1 else [first, self.session.following(first)])
        self.set_class(len(self.session.players) > 1, "pair")
        self.redraw()

    def action_metric(self, by: int) -> None:
        metrics = self.session.metrics
        self.session.metric, self.log_scale = metrics[(metrics.index(self.session.chosen) + by) % len(metrics)], None
        self.redraw()

    def action_legend(self, by: int) -> None:
        self._pick(self._plot.chart.following(by))

    def _pick(self, curve: Series | None) -> None:
        if curve:
            self.session.pick(curve)
            self.fault = ""
            self.redraw()

    def action_scale(self) -> None:
        self.log_scale = not self._plot.log
        self.redraw()

    def action_axis(self) -> None:
        self.session.along_steps = not self.session.along_steps
        self.redraw()

    def action_heat(self) -> None:
        history = self.session.player.history
        if not history.heat_maps:
            self.notify("A heat map needs a grid on which something moves.")
        choices = ["", *history.heat_maps]
        following = choices[(choices.index(history.heat) + 1) % len(choices)]
        for player in self.session.players:
            player.history.count(following)
        self.redraw()

    def action_contrast(self) -> None:
        self.app.push_screen(BeforeAndAfter(self.session))

    def action_zoom(self) -> None:
        if scene := self.session.player.history.scene:
            self.around = None if self.around else Spot(scene.view.rows // 2, scene.view.cols // 2)
            self.redraw()

    def action_scroll_grid(self, down: int, right: int) -> None:
        if self.around and (scene := self.session.player.history.scene):
            view, stride = scene.view, 4
            row = self.around.row + stride * (-down if view.origin == "bottom" else down)
            col = self.around.col + stride * right
            self.around = Spot(max(0, min(row, view.rows - 1)), max(0, min(col, view.cols - 1)))
            self.redraw()

    def action_inspect(self, member: MemberId | None = None) -> None:
        agents = inspectable(self.session.player)
        if agents:
            self.app.push_screen(Inspect(self.session, member or MemberId(agents[0].name, agents[0].members // 2)))

    def action_play(self) -> None:
        if members := first_members(self.session.player.cell.scenario, 1):
            self.play_as(members[0])
        else:
            self.notify("No agent here has a choice to make.")

    def action_sliders(self) -> None:
        if not self.panel.display:
            self.notify("This scenario has nothing for a slider. The form, f, has all its settings.")
        self.set_focus(self.panel if self.panel.display and not self.panel.has_focus else None)

    def action_reset(self) -> None:
        if (request := self.session.request).overrides:
            self.workbench.rerun(request.of(request.scenario), self.complain)

    def action_change(self) -> None:
        from .change import Change  # here, so that the app starts sooner

        self.app.push_screen(Change(self.session))

    def action_edit(self) -> None:
        self.workbench.edit(self.session.request)

    def action_compare(self) -> None:
        from .compare import Compare  # here, so that the app starts sooner

        self.app.push_screen(Compare(Findings.of(self.session), self.session))

    def action_before(self) -> None:
        from .compare import Compare  # here, so that the app starts sooner

        if not self.session.earlier:
            self.notify("Nothing has been changed yet. Move a slider (tab), or use the form (f).")
            return
        job = partial(before_and_after, self.session.earlier[-1].experiment, self.session.experiment)
        self.in_background("before", job, lambda found: self.app.push_screen(Compare(found)), self.complain)

    def action_gif(self) -> None:
        from .gif import ask_for_gif  # here, so that the app starts sooner

        ask_for_gif(self)

    def action_forget(self) -> None:
        self.session.earlier = []
        self.redraw()

    def action_command(self) -> None:
        request, player = self.session.request, self.session.player
        trial = request.replay(player.cell, player.run.number, max(player.run.trial, 0))
        self.app.push_screen(Command({"The experiment": request.command, "The trial on screen": trial}))

    def on_picture_clicked(self, click: Picture.Clicked) -> None:
        if click.picture is not self.panel:
            self.set_focus(None)
        if (name := click.picture.id or "") in self._locators:
            if name == "world1":
                self.session.swap()
            self.action_inspect(self._locators[name](click.x, click.y))
        if name == "curves":
            self._click_on_curves(click.x, click.y)

    def _click_on_curves(self, x: int, y: int) -> None:
        plot = self._plot
        self._pick(plot.curve_at(x, y))
        if y in plot.rows and plot.chart.unit == "trial":
            for span, columns in zip(plot.chart.spans, plot.columns, strict=True):
                if x in columns:
                    self.session.go_to(span, columns.index(x) / len(columns))

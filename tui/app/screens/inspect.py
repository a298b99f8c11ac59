"""One agent, from the inside."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Footer, Static

from ..drawing.canvas import Canvas
from ..drawing.grid import Frame
from ..drawing.mind import draw_facts, draw_policy, draw_update, draw_values, policy_axes
from ..drawing.stage import draw_stage, draw_status, moment
from ..live.inspection import Subject, observed
from ..live.scene import Seat
from ..live.session import Session
from ..picture import Picture
from .play import Play
from .playing import Playing


class Inspect(Playing):
    HELP = "The policy map shows the best action at each observation: a stronger colour is worth more, and ? is a tie."
    ROOMY_KEYS = ("g", "right", "v", "x", "b")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "step", "step"),
        Binding("a,tab", "agent", "agent", key_display="a", tooltip="Select the next agent. A click selects too"),
        Binding("right", "member(0, 1)", "member", show=False, key_display="←↑↓→", tooltip="Select another member"),
        Binding("left", "member(0, -1)", show=False),
        Binding("up", "member(-1, 0)", show=False),
        Binding("down", "member(1, 0)", show=False),
        Binding("v", "turn('table')", "table", show=False, tooltip="Show the learner's next table"),
        Binding("x", "turn('axes')", "axes", show=False, tooltip="Map the policy over other parts of the observation"),
        Binding("b", "turn('part')", "part", show=False, tooltip="Map the next part of the action"),
        Binding("p", "play", "play", tooltip="Take over this agent, with the learners as partners"),
        Binding("escape,i", "app.pop_screen", "back", key_display="esc", tooltip="Back to the curves"),
    ]

    def __init__(self, session: Session, seat: Seat) -> None:
        super().__init__(session)
        self.player = session.player
        self.subject = Subject(self.player.run, seat)
        self.turned = dict.fromkeys(("table", "axes", "part"), 0)
        self._frame: Frame | None = None

    def compose(self) -> ComposeResult:
        yield Picture(lambda canvas: draw_status(canvas, self.session), "top", "slow")
        yield Static(id="error", markup=False)
        with Horizontal():
            with Vertical():
                yield Picture(self._draw_stage, "stage", "framed stage")
                yield Picture(self._draw_observed, "observed")
            with Vertical():
                yield Picture(self._draw_policy, "policy")
                yield Picture(self._draw_values, "values")
        yield Picture(self._draw_update, "update")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.player.plainly = True
        self.subject.listen()

    def on_unmount(self) -> None:
        self.player.plainly = False
        self.subject.leave()

    def select(self, seat: Seat) -> None:
        if seat == self.subject.seat:  # its last update would be lost
            return
        self.subject.leave()
        self.subject = Subject(self.player.run, seat)
        self.subject.listen()
        self.redraw()

    @property
    def table(self) -> str | None:
        names = list(self.subject.tables)
        return names[self.turned["table"] % len(names)] if names else None

    def _draw_stage(self, canvas: Canvas) -> None:
        scene = self.player.history.scene
        spot = scene.seats(self.player.run.world).get(self.subject.seat) if scene else None
        large = scene and (scene.view.rows > 2 * canvas.height or scene.view.cols > canvas.width)
        self._frame = draw_stage(canvas, self.player, spot, spot if large else None)
        self.entitle("stage", self.player.cell.label or self.session.study.name, moment(self.player, canvas.width))

    def _draw_observed(self, canvas: Canvas) -> None:
        subject = self.subject
        facts = observed(subject.run, subject.seat)
        if belief := self.player.history.beliefs.get(subject.agent.name):
            chances = belief.of(subject.run.world, subject.seat[1])
            facts |= {f"p({belief.about}={value})": f"{p:.2f}" for value, p in zip(belief.values, chances, strict=True)}
        self.entitle("observed", f"{subject.name} observes", f"learner: {subject.mind.assignment.use}")
        draw_facts(canvas, facts, "nothing")

    def _draw_policy(self, canvas: Canvas) -> None:
        subject, scene = self.subject, self.player.history.scene
        choices, parts = policy_axes(subject.sees), list(subject.does)
        axes, part = choices[self.turned["axes"] % len(choices)], parts[self.turned["part"] % len(parts)]
        hints = [f"{axes[0]} →" * bool(axes[0]), f"{axes[1]} ↓" * bool(axes[1]), "x turns" * (len(choices) > 1)]
        self.entitle("policy", f"greedy {part}" + " · b for more" * (len(parts) > 1), "  ".join(filter(None, hints)))
        draw_policy(canvas, subject, self.table, axes, part, scene.glyphs if scene else {})

    def _draw_values(self, canvas: Canvas) -> None:
        actions, more = self.subject.mind.task.actions, " · v for more" * (len(self.subject.tables) > 1)
        self.query_one("#values").styles.height = actions + 2
        best = f" · best {canvas.height} of {actions:,}" * (actions > canvas.height)
        self.entitle("values", f"{self.table or 'values'} here{more}", " ".join(self.subject.does) + best)
        draw_values(canvas, self.subject, self.table)

    def _draw_update(self, canvas: Canvas) -> None:
        update = self.subject.update
        self.entitle("update", "last update", f"trial {update.trial:,} · step {update.step}" if update else "")
        draw_update(canvas, self.subject, self.table)

    def action_agent(self) -> None:
        """The members of a small population count as agents here."""
        agents = [agent for agent in self.subject.scenario.agents.values() if agent.parts]
        seats = [(a.name, member) for a in agents for member in range(a.members if a.members <= 4 else 1)]
        seat = self.subject.seat if self.subject.seat in seats else (self.subject.seat[0], 0)
        self.select(seats[(seats.index(seat) + 1) % len(seats)])

    def action_member(self, down: int, right: int) -> None:
        agent, scene = self.subject.agent, self.player.history.scene
        if agent.members == 1:
            self.action_agent()
            return
        down = -down if scene and scene.view.origin == "bottom" else down
        self.select((agent.name, (self.subject.seat[1] + right + down * [*agent.shape, 1][1]) % agent.members))

    def action_turn(self, what: str) -> None:
        self.turned[what] += 1
        self.redraw()

    def action_play(self) -> None:
        self.app.push_screen(Play(self.player, self.subject.seat))

    def on_picture_clicked(self, click: Picture.Clicked) -> None:
        if click.picture.id == "stage" and (seat := self.seat_at(self.player, self._frame, click)):
            self.select(seat)
        elif click.picture.id == "observed":
            self.action_agent()

"""One agent, from the inside."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from coordtui.engine import Agent
from coordtui.engine.scenario import lattice_shape

from ..drawing.canvas import Canvas, number
from ..drawing.learner import draw_facts, draw_kept, draw_update, draw_values, lines_needed
from ..drawing.policy_map import draw_policy, policy_axes
from ..drawing.population import Locator
from ..drawing.world import draw_status, draw_world, moment, world_title
from ..footer import SteadyFooter
from ..live.actions import MemberId
from ..live.answers import Answers
from ..live.inspection import Inspection, held, observed, standing
from ..live.player import Player
from ..live.session import Session
from ..picture import Picture
from .playing import Playing

KEPT = "what it keeps"


def inspectable(player: Player) -> list[Agent]:
    """Returns the agents that have actions, and the population in the picture."""
    population = player.history.population
    return [a for a in player.cell.scenario.agents.values() if a.parts or (population and a is population.agent)]


class Inspect(Playing):
    HELP = "The map shows the greedy action at each observation, and a stronger colour is worth more. ▸ marks it here."
    ROOMY_KEYS = ("g", "right", "v", "x", "b")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "step", "step"),
        Binding("tab", "agent", "agent", tooltip="Select the next agent. A click selects too"),
        Binding("right", "member(0, 1)", "member", show=False, key_display="←↑↓→", tooltip="Select another member"),
        Binding("left", "member(0, -1)", show=False),
        Binding("up", "member(-1, 0)", show=False),
        Binding("down", "member(1, 0)", show=False),
        Binding("v", "turn('table')", "table", show=False, tooltip="Show the learner's next table, or all it keeps"),
        Binding("x", "turn('axes')", "axes", show=False, tooltip="Map the policy over other parts of the observation"),
        Binding("b", "turn('part')", "part", show=False, tooltip="Map the next part of the action"),
        Binding("p", "play", "play", tooltip="Take over this agent, with the learners as partners"),
        Binding("escape,i", "app.pop_screen", "back", key_display="esc", tooltip="Back to the curves"),
    ]

    def __init__(self, session: Session, member: MemberId) -> None:
        super().__init__(session)
        self.player = session.player
        self.inspection = Inspection(self.player.run, member)
        self.answers = Answers(self.inspection)
        self.turned = dict.fromkeys(("table", "axes", "part"), 0)
        self._locator: Locator | None = None
        self._observed_lines = 2

    def compose(self) -> ComposeResult:
        yield Picture(lambda canvas: draw_status(canvas, self.session), "top", "slow")
        yield Static(id="error", markup=False)
        with Horizontal():
            with Vertical():
                yield Picture(self._draw_world, "world", "framed world")
                yield Picture(self._draw_observed, "observed")
            with Vertical():
                yield Picture(self._draw_policy, "policy")
                yield Picture(self._draw_values, "values")
                yield Picture(self._draw_held, "held")
        yield Picture(self._draw_update, "update")
        yield SteadyFooter()

    def on_mount(self) -> None:
        self.set_class(not self.inspection.agent.parts, "passive")
        self.player.plainly = True
        self.inspection.listen()

    def on_unmount(self) -> None:
        self.player.plainly = False
        self.inspection.leave()

    def frame(self) -> None:
        super().frame()
        if self.is_active and self.session.paused and self.answers.behind:
            self.redraw(everything=False)

    def redraw(self, everything: bool = True) -> None:
        if self.player is not self.session.player:
            self._follow_into_phase()
        if self.inspection.agent.parts and not self.player.awaited:
            self.answers.catch_up(self.player.progress.kernel, may_sample=not self.player.heavy)
        super().redraw(everything)

    def _follow_into_phase(self) -> None:
        """Inspects the same member in the phase that is now on screen, or else another."""
        self.player, member = self.session.player, self.inspection.member
        self.player.plainly, agents = True, inspectable(self.player) or [*self.player.cell.scenario.agents.values()]
        agent = next((agent for agent in agents if agent.name == member.agent), agents[0])
        self.select(MemberId(agent.name, min(member.number, agent.members - 1)))

    def select(self, member: MemberId) -> None:
        if (self.player.run, member) == (self.inspection.run, self.inspection.member):  # its last update would be lost
            return
        self.inspection.leave()
        self.inspection = Inspection(self.player.run, member)
        self.answers = Answers(self.inspection)
        self.inspection.listen()
        self.set_class(not self.inspection.agent.parts, "passive")
        self.redraw()

    @property
    def _pages(self) -> list[str | None]:
        """What `v` goes through: each table of actions, or None for the policy alone, and then `KEPT`."""
        tables: list[str | None] = [*self.inspection.tables] or [None]
        return [*tables, KEPT] if self.inspection.kept else tables

    @property
    def page(self) -> str | None:
        return self._pages[self.turned["table"] % len(self._pages)]

    def _draw_world(self, canvas: Canvas) -> None:
        scene = self.player.history.scene
        spot = scene.place_of(self.inspection.member, self.player.run) if scene else None
        large = scene and (scene.view.rows > 2 * canvas.height or scene.view.cols > canvas.width)
        self._locator = draw_world(canvas, self.player, self.inspection.member, spot if large else None)
        title = world_title(self.session, self.player.cell, canvas.width)
        self.entitle("world", title, moment(self.player, canvas.width))

    def _draw_observed(self, canvas: Canvas) -> None:
        inspection = self.inspection
        facts = observed(inspection.run, inspection.member)
        if belief := self.player.history.beliefs.get(inspection.agent.name):
            chances = belief.of(inspection.run, inspection.member.number)
            facts |= {f"p({belief.about}={value})": f"{p:.2f}" for value, p in zip(belief.values, chances, strict=True)}
        notes = [f"learner: {inspection.learner.assignment.use}", standing(inspection.run, inspection.member)]
        title = f"{inspection.name} observes next"
        if inspection.run.over:
            title = f"{inspection.name} observes · trial over"
        elif not inspection.run.acting(inspection.agent)[inspection.member.number]:
            title = f"{inspection.name} observes · no turn"
        self.entitle("observed", title, " · ".join(filter(None, notes)))
        self._observed_lines = max(self._observed_lines, lines_needed(facts, canvas.width))  # or the screen would jump
        self.query_one("#observed").styles.height = self._observed_lines + 2
        draw_facts(canvas, facts, "nothing")

    def _draw_held(self, canvas: Canvas) -> None:
        run, member = self.inspection.run, self.inspection.member
        self.entitle("held", f"{self.inspection.name} holds", standing(run, member))
        draw_facts(canvas, held(run, member), "nothing")

    def _draw_policy(self, canvas: Canvas) -> None:
        inspection, scene = self.inspection, self.player.history.scene
        choices, parts = policy_axes(inspection.sees), list(inspection.does)
        axes, part = choices[self.turned["axes"] % len(choices)], parts[self.turned["part"] % len(parts)]
        hints = {
            "x turns": len(choices) > 1,
            "b for more": len(parts) > 1,
            "masked only here": bool(inspection.agent.legal),
        }
        title = " · ".join(filter(None, [f"greedy {part}", inspection.sharing]))
        self.entitle("policy", title, " · ".join(hint for hint, applies in hints.items() if applies))
        if self.player.awaited:
            canvas.say("its tables are on their way")
        else:
            draw_policy(canvas, self.answers, axes, part, scene.glyphs if scene else {})

    def _draw_values(self, canvas: Canvas) -> None:
        inspection, page, here = self.inspection, self.page, self.answers.here
        rows = len(inspection.kept) if page == KEPT else inspection.learner.group.task.actions
        heading = int(page != KEPT and len(inspection.does) > 1)  # or an action would be a row of bare numbers
        self.query_one("#values").styles.height = heading + rows + 2
        if heading:
            canvas.put(2, 0, " ".join(inspection.does), canvas.palette.dim)
            canvas = canvas.part(0, 1)
        figures = [page] if page else []
        if here and here.chances is not None:
            figures.append("chances")
        title = KEPT if page == KEPT else f"{' and '.join(figures) or 'greedy'} here"
        notes = [
            f"worth {number(here.worth)}" if page != KEPT and here and here.worth is not None else "",
            f"{canvas.height} of {rows:,}" if rows > canvas.height else "",
            "v turns" if len(self._pages) > 1 else "",
        ]
        self.entitle("values", title, " · ".join(filter(None, notes)))
        if self.player.awaited:
            return
        if page == KEPT:
            draw_kept(canvas, inspection.kept)
        else:
            draw_values(canvas, self.answers, page)

    def _draw_update(self, canvas: Canvas) -> None:
        update, shared = self.inspection.update, self.inspection.learner.group.task.shared
        title = f"last update by {self.inspection.name}" if shared else "last update"
        self.entitle("update", title, f"trial {update.trial:,} · step {update.step}" if update else "")
        if self.player.heavy and self.player.progress.kernel:
            canvas.say("not followed: the scenario is too large to step as plain Python")
        else:
            draw_update(canvas, self.inspection, self.page)

    def action_agent(self) -> None:
        """The members of a small population count as agents here."""
        agents = inspectable(self.player)
        members = [MemberId(a.name, number) for a in agents for number in range(a.members if a.members <= 4 else 1)]
        member = (
            self.inspection.member if self.inspection.member in members else MemberId(self.inspection.member.agent, 0)
        )
        self.select(members[(members.index(member) + 1) % len(members)])

    def action_member(self, down: int, right: int) -> None:
        agent, scene = self.inspection.agent, self.player.history.scene
        if agent.members == 1:
            self.action_agent()
            return
        down = -down if scene and scene.view.origin == "bottom" else down
        _, cols = lattice_shape(agent) or (agent.members, 1)
        self.select(MemberId(agent.name, (self.inspection.member.number + right + down * cols) % agent.members))

    def action_turn(self, what: str) -> None:
        self.turned[what] += 1
        self.redraw()

    def action_play(self) -> None:
        self.play_as(self.inspection.member)

    def on_picture_clicked(self, click: Picture.Clicked) -> None:
        if click.picture.id == "world" and self._locator and (member := self._locator(click.x, click.y)):
            self.select(member)
        elif click.picture.id == "observed":
            self.action_agent()

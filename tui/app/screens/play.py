"""Playing one agent from the keyboard, seeing only what it sees."""

from statistics import fmean
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.events import Key
from textual.widgets import Static

from coordtui.engine.running import member_name, shown

from ..drawing.canvas import Canvas, clipped, number
from ..drawing.game import draw_game
from ..drawing.grid import draw_grid
from ..drawing.learner import draw_facts
from ..drawing.population import draw_population
from ..drawing.world import draw_heading
from ..footer import SteadyFooter
from ..live.actions import MemberId, action_name, numbered
from ..live.inspection import observed, rows_of
from ..live.player import Player
from ..live.takeover import Takeover
from ..picture import Picture
from .page import Page

ARROWS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


class Play(Page):
    HELP = "Your partners play greedily and learn nothing. The whole world is shown when a trial is over."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "arrow('right')", "choose", key_display="←↑↓→", tooltip="Choose an action; so do digits"),
        *(Binding(key, f"arrow('{key}')", show=False) for key in ("left", "up", "down")),
        Binding("enter,space", "go", "play", key_display="enter", tooltip="Play the action, or start the next trial"),
        Binding("escape", "app.pop_screen", "back", tooltip="Hand the agent back"),
    ]

    def __init__(self, player: Player, member: MemberId) -> None:
        super().__init__()
        self.game = Takeover(player.run, member)
        self.game.run.kernel = player.progress.kernel
        self.words = {part: [shown(v) for v in domain.values] for part, domain in self.game.agent.parts.items()}
        self.choice, self.part = [len(words) // 2 * (len(words) > 5) for words in self.words.values()], 0
        self._buttons: list[tuple[int, range, int]] = []
        scene, first = self.game.history.scene, next(iter(self.words.values()))
        glyphs = [(scene.glyphs if scene else {}).get(word, word) for word in first]
        steering = {key: i for key, arrow in ARROWS.items() for i, glyph in enumerate(glyphs) if glyph in (key, arrow)}
        self.steering = steering if len(steering) == 4 and len(self.words) == 1 else {}
        """Where the actions are the four directions, an arrow plays one."""

    def compose(self) -> ComposeResult:
        name = member_name(self.game.agent, self.game.member.number)
        note = f"partners trained for {self.game.trials_trained:,} trials"
        if phase := self.game.run.cell.phase:
            note = f"partners as at trial {self.game.trials_trained:,} of {phase}"
        yield Picture(lambda canvas: draw_heading(canvas, f"You are {name}", note), "top", "")
        if task := self.game.run.scenario.description:
            yield Static(task, id="task", markup=False)
        with Horizontal():
            yield Picture(self._draw_sight, "sight")
            with Vertical():
                yield Picture(self._draw_score, "score")
                yield Picture(self._draw_moves, "moves")
        yield Picture(self._draw_choice, "choice")
        yield SteadyFooter()

    def on_mount(self) -> None:
        self.query_one("#choice").styles.height = len(self.words) + 2
        self.action_go()

    def _draw_sight(self, canvas: Canvas) -> None:
        game, scene = self.game, self.game.history.scene
        self.entitle("sight", "what happened" if game.over else "what you see")
        if game.sitting_out:
            canvas.say("You have had no partner yet. Enter waits on.")
            return
        if game.over and game.history.population:
            draw_population(canvas, game.history, game.run, game.member)
            return
        if game.over and not scene:
            steps = [step for step in game.history.steps if step.trial == game.run.trial]
            draw_game(canvas, game.run.scenario, steps, matrix=False)
            return
        visible = scene.visible_to(game.agent.name) if scene else []
        if scene and (game.over or set(visible) & set(scene.moving)):
            spot = scene.place_of(game.member, game.run) if len(game.agent.shape) == 2 else None
            only = None if game.over else visible
            draw_grid(canvas.part(0, 2), game.history, game.run, only=only, selected=spot, after=not game.over)
            nothing = "" if game.over else "You observe nothing."
            draw_facts(canvas.part(0, 0, height=2), observed(game.run, game.member), nothing)
        else:
            self._draw_gauges(canvas)

    def _draw_gauges(self, canvas: Canvas) -> None:
        """Each thing observed, and where it lies among the values that it might have had."""
        seen, palette, agent = observed(self.game.run, self.game.member), canvas.palette, self.game.agent
        if not seen:
            canvas.say("You observe nothing.")
        arrays = {each: rows_of(self.game.run, each, self.game.member) for each in agent.sees if each.shape}
        for_arrays = sum(len(rows) + 1 for rows in arrays.values())
        if for_arrays + len(seen) - len(arrays) > canvas.height:
            draw_facts(canvas, seen, "")
            return
        tall = 3 if for_arrays + 3 * (len(seen) - len(arrays)) <= canvas.height else 1
        y = (canvas.height - for_arrays - tall * (len(seen) - len(arrays))) // 2
        for variable in agent.sees:
            x = canvas.put(1, y, variable.name, palette.dim) + 1
            if rows := arrays.get(variable):
                wide = max(cell_len(word) for row in rows for word in row)
                for i, row in enumerate(rows):
                    canvas.put(x, y + i, " ".join(word.rjust(wide) for word in row), bold=True)
                y += len(rows) + 1
                continue
            canvas.put(x, y, seen[variable.name], bold=True)
            if tall > 1 and variable.domain and variable.domain.size > 1:
                canvas.put(1, y + 1, "─" * (canvas.width - 2), palette.line)
                position = self.game.run.position(variable).item(self.game.member.number if variable.owner else 0)
                x = position * (canvas.width - 3) // (variable.domain.size - 1)
                canvas.put(1 + x, y + 1, "●", palette.hues["orange"])
            y += tall

    def _draw_score(self, canvas: Canvas) -> None:
        game = self.game
        self.entitle("score", "your return")
        facts = {"this trial": number(game.earned, 4), "trials": str(len(game.returns))}
        draw_facts(canvas, facts | ({"mean": number(fmean(game.returns), 4)} if game.returns else {}), "")

    def _draw_moves(self, canvas: Canvas) -> None:
        self.entitle("moves", "step: saw → played", "reward")
        moves = list(self.game.moves)[::-1][: canvas.height]
        room = canvas.width - max((len(number(move.reward)) for move in moves), default=0) - 1
        for y, move in enumerate(moves):
            colour = "" if move.trial == self.game.run.trial else canvas.palette.dim
            seen = clipped(" ".join(move.seen.values()) or "nothing", max(room - 7 - cell_len(move.action), 8))
            text = f"{move.step:>2}: {seen} → {move.action}"
            canvas.put(0, y, clipped(text, room), colour)
            canvas.put(room, y, number(move.reward).rjust(canvas.width - room), colour, bold=not y)

    def _draw_choice(self, canvas: Canvas) -> None:
        palette, margin, self._buttons = canvas.palette, max(map(cell_len, self.words)) + 3, []
        digits = f"{self.digits[0]}-{self.digits[-1]}"
        if len(self.words) > 1:
            hint = f"arrows or {digits} choose, enter plays"
        else:
            hint = f"arrows or {digits} play" if self.steering else f"arrows choose, enter or {digits} plays"
        self.entitle("choice", "your action", "" if self.game.over and self.game.agent.sees else hint)
        if self.game.over and self.game.agent.sees:
            canvas.centre(0, "The trial is over. Enter starts the next.", palette.hues["green"], bold=True)
            return
        legal = self.game.legal.reshape([len(words) for words in self.words.values()])
        for y, (part, words) in enumerate(self.words.items()):
            canvas.put(0, y, f"{'▸' if y == self.part else ' '} {part}", "" if y == self.part else palette.dim)
            x, room = margin, max((canvas.width - margin) // (max(map(cell_len, words)) + 2), 1)
            possible = [legal.take(position, y).any() for position in range(len(words))]
            first = max(0, min(self.choice[y] - room // 2, len(words) - room))
            for i, word in enumerate(words[first : first + room], first):
                if i == self.choice[y]:
                    text, paper = (f"[{word}]", palette.accent) if possible[i] else (f"✕{word}✕", palette.dim)
                    end = canvas.put(x, y, text, palette.background, paper, bold=True)
                elif possible[i]:
                    end = canvas.put(x, y, f" {word} ")
                else:
                    end = canvas.put(x, y, f"✕{word} ", palette.dim)
                self._buttons.append((y, range(x, end), i))
                x = end

    def pick(self, part: int, position: int) -> None:
        """An action of one part is played at once."""
        if self.game.over and not self.game.agent.sees:  # there is nothing to look at first
            self.action_go()
        if position < len(list(self.words.values())[part]) and not self.game.over:
            self.part, self.choice[part] = part, position
            if len(self.words) == 1:
                self.action_go()
            self.redraw()

    @property
    def digits(self) -> list[str]:
        """The key for each value of the selected part: its own name if those are digits, or else its place."""
        words = list(self.words.values())[self.part][:10]
        return words if set(words) <= set("0123456789") else list("123456789")[: len(words)]

    def on_key(self, event: Key) -> None:
        if event.key in self.digits:
            self.pick(self.part, self.digits.index(event.key))

    def on_picture_clicked(self, click: Picture.Clicked) -> None:
        for part, columns, position in self._buttons if click.picture.id == "choice" else ():
            if click.y == part and click.x in columns:
                self.pick(part, position)

    def action_arrow(self, key: str) -> None:
        if self.steering:
            self.pick(0, self.steering[key])
        elif key in ("up", "down"):
            self.part = (self.part + (1 if key == "down" else -1)) % len(self.words)
        else:
            size = len(list(self.words.values())[self.part])
            self.choice[self.part] = (self.choice[self.part] + (1 if key == "right" else -1)) % size
        self.redraw()

    def action_go(self) -> None:
        action = numbered(self.choice, [len(words) for words in self.words.values()])
        try:
            if self.game.over:
                self.game.begin()
            elif self.game.legal[action]:
                self.game.play(action)
            else:
                self.notify(f"{action_name(self.game.agent, action)} is not legal now.", markup=False, timeout=2)
        except Exception as error:  # a plugin may raise anything
            self.complain(error)
        self.redraw()

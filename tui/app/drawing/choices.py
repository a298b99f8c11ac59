"""The lines under a grid that say what was chosen in the step on screen, and after an arrow what came of it."""

from rich.cells import cell_len

from coordtui.engine import ResolvedScenario, Run
from coordtui.engine.running import action_parts, member_name

from ..live.actions import MemberId, first_members, sound_of, speakers_first
from ..live.history import History
from .canvas import Canvas, number

MOST_LINES = 4
"""With more members than this, one line sums them up."""

Phrase = tuple[str, str]
"""Some text, and its colour."""


def choices_height(scenario: ResolvedScenario) -> int:
    """Returns how many lines the choices take."""
    members = len(first_members(scenario, MOST_LINES + 1))
    return members if members <= MOST_LINES else 1


def draw_choices(canvas: Canvas, history: History, run: Run) -> None:
    """Draws each member's action and reward, or for many members their vote and their mean reward."""
    members = first_members(run.scenario, MOST_LINES + 1)
    if len(members) > MOST_LINES:
        _draw_lines(canvas, [_summary(canvas, history, run)], [_short(history.steps[-1].reward)])
        return
    members = speakers_first(run.scenario, members)
    names = [member_name(run.scenario.agents[member.agent], member.number) for member in members]
    rewards = [_short(float(run.rewards(run.scenario.agents[member.agent])[member.number])) for member in members]
    for brief in (False, True):
        lines = [
            [
                (name.ljust(max(map(len, names))), _colour(canvas, history, member)),
                *_action(canvas, history, run, member, brief),
            ]
            for name, member in zip(names, members, strict=True)
        ]
        if max(map(_width, lines)) + len(" → -0.123") <= canvas.width:
            break
    _draw_lines(canvas, lines, rewards)


def _short(reward: float) -> str:
    """Returns a reward with fewer figures if that keeps it to six characters."""
    return next((text for figures in (3, 2, 1) if len(text := number(reward, figures)) <= 6), number(reward))


def _colour(canvas: Canvas, history: History, member: MemberId) -> str:
    """Returns the colour of the mark that has an agent's name."""
    mark = history.scene.marks.get(member.agent) if history.scene else None
    return canvas.palette.hues[mark.colour] if mark and mark.colour else canvas.palette.text


def _action(canvas: Canvas, history: History, run: Run, member: MemberId, brief: bool) -> list[Phrase]:
    """Returns the parts of a member's action, with their names unless it has to be `brief`."""
    palette, step, scenario = canvas.palette, history.steps[-1], run.scenario
    if not member.acted_in(step):
        return [("waits", palette.dim)]
    sounds = {part for channel in scenario.channels if channel.speaker == member.agent for part in channel.parts}
    phrases: list[Phrase] = []
    for part, value in action_parts(scenario.agents[member.agent], member.action_in(step)).items():
        if part not in sounds:
            phrases += (
                [(number(value), palette.text)] if brief else [(part, palette.dim), (number(value), palette.text)]
            )
    if sound := sound_of(scenario, step, member):
        phrases.append((f"♪{sound}", palette.hues["purple"]))
    return phrases


def _summary(canvas: Canvas, history: History, run: Run) -> list[Phrase]:
    """Returns how many members voted and what won, or else how many chose."""
    palette = canvas.palette
    if not history.ballots:
        return [(f"{sum(int(acted.sum()) for acted in history.steps[-1].acted.values()):,} choose", palette.dim)]
    ballot = history.ballots[0]
    cast, outcome = ballot.cast(run), ballot.outcome(run)
    voters = sum(vote.weight > 0 for vote in cast)
    phrases = [(f"{voters:,} of {ballot.voters.members if ballot.voters else len(cast):,} vote", palette.dim)]
    if outcome is not None:
        phrases += [("→", palette.dim), (number(outcome), palette.hues["orange"])]
    return phrases


def _width(line: list[Phrase]) -> int:
    return sum(cell_len(text) + 1 for text, _ in line)


def _draw_lines(canvas: Canvas, lines: list[list[Phrase]], rewards: list[str]) -> None:
    """Draws lines in a block of a fixed width, so that they stand still, with each reward at the right."""
    block = canvas.part(max(canvas.width - 54, 0) // 2, 0, 54)
    spare = block.width - max(map(_width, lines)) - len(" -0.123")
    arrow = next((words for words in ("→ reward", "→ r") if len(words) <= spare), "→")
    for y, (line, reward) in enumerate(zip(lines, rewards, strict=True)):
        x = 0
        for text, colour in line:
            x = block.put(x, y, text, colour, bold=colour != canvas.palette.dim) + 1
        x = max(x, block.width - len(arrow) - 1 - max(6, *map(len, rewards)))
        if x + len(f"{arrow} {reward}") <= block.width:  # a cut number would read as another
            block.put(block.put(x, y, arrow, canvas.palette.dim) + 1, y, reward, bold=True)

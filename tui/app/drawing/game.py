"""The picture of a scenario that has no grid: the joint actions played, and the latest steps one by one."""

from collections.abc import Sequence
from statistics import fmean

from rich.cells import cell_len

from coordtui.engine import ResolvedScenario, Variable, VariableKind
from coordtui.engine.expressions import NOTHING
from coordtui.engine.running import member_name

from ..live.actions import MemberId, action_name, first_members, joint_play, speakers_first
from ..live.default_view import MOST_LISTED
from ..live.steps import ShownStep
from .canvas import Canvas, clipped, number

MOST_STATES = 6


def draw_game(canvas: Canvas, scenario: ResolvedScenario, steps: Sequence[ShownStep], matrix: bool = True) -> None:
    if not steps:
        canvas.say("no step has been taken yet")
        return
    members = first_members(scenario, MOST_LISTED)
    rows = _timeline_rows(scenario, members, list(steps)[-(canvas.width // 3 + 1) :])
    if matrix and len(members) == 2:
        down, across = (scenario.agents[name].actions for name, _ in members)
        room = canvas.height - 3 - min(len(rows) + 1, canvas.height // 3)
        if down <= room and 4 * across <= canvas.width - 9:
            tall = min(room // down, 7)
            top = max(0, (canvas.height - down * tall - 4 - len(rows)) // 3)
            _matrix(canvas.part(0, top), scenario, members, steps, tall)
            _timeline(canvas.part(0, 2 * top + down * tall + 3 + (canvas.height > down * tall + 3 + len(rows))), rows)
            return
    _timeline(canvas.part(0, max(0, canvas.height - len(rows)) // 2), rows)


def _matrix(
    canvas: Canvas, scenario: ResolvedScenario, members: list[MemberId], steps: Sequence[ShownStep], tall: int
) -> None:
    palette, (first, second) = canvas.palette, (scenario.agents[name] for name, _ in members)
    names = [[action_name(agent, action) for action in range(agent.actions)] for agent in (first, second)]
    margin = min(max(map(cell_len, names[0])), 8) + 1
    wide = min((canvas.width - margin) // second.actions, max(3 * tall, 9))
    left = margin + (canvas.width - margin - wide * second.actions) // 2
    played = joint_play(steps, members[0], members[1])
    most, total = max(map(len, played.values()), default=1), sum(map(len, played.values()))
    this_trial = [step for step in steps if step.trial == steps[-1].trial]
    latest = tuple(member.action_in(steps[-1]) for member in members) if joint_play(this_trial, *members) else None
    canvas.centre(
        0, f"{member_name(first, members[0].number)} ↓   {member_name(second, members[1].number)} →", bold=True
    )
    caption = f"share of the last {total}"
    if tall > 1:
        caption += " · reward of each" if _are_paid_apart(scenario) else " · reward"
    canvas.centre(2 + tall * first.actions, caption, palette.dim)
    for col, name in enumerate(names[1]):
        canvas.part(left + col * wide, 1, wide - 1, 1).centre(0, name, palette.dim)
    for row, name in enumerate(names[0]):
        y, inner = 2 + row * tall, tall - (tall > 2)
        canvas.put(left - margin, y + (inner - 1) // 2, clipped(name, margin - 1).rjust(margin - 1), palette.dim)
        for col in range(second.actions):
            its, square = played.get((row, col), []), canvas.part(left + col * wide, y, wide - 1, inner)
            ink, paper = palette.heat(len(its) / most)
            square.fill(0, 0, wide, inner, paper)
            share, middle = f"{len(its) / total:.0%}" if its else "·", max(inner - 2, 0) // 2
            square.centre(middle, f"▸{share}◂" if (row, col) == latest and wide > 6 else share, ink, bold=True)
            square.centre(middle + 1, _payoffs(scenario, members, its) if its else "", ink)


def _are_paid_apart(scenario: ResolvedScenario) -> bool:
    """Returns whether the members' rewards may differ."""
    return any(agent.reward for agent in scenario.agents.values())


def _payoffs(scenario: ResolvedScenario, members: list[MemberId], steps: list[ShownStep]) -> str:
    """Returns the mean reward in some steps: that of each of two members, unless they share one."""
    if not _are_paid_apart(scenario):
        return number(fmean(step.reward for step in steps))
    return ", ".join(number(fmean(map(member.reward_in, steps))) for member in members)


def _timeline_rows(
    scenario: ResolvedScenario, members: list[MemberId], steps: list[ShownStep]
) -> list[tuple[str, list[tuple[str, int | None]]]]:
    """Returns a name for each row, and for each step a word and its position in its domain."""
    rows: list[tuple[str, list[tuple[str, int | None]]]] = [("step", [(str(step.number), None) for step in steps])]
    if len(steps) > 1 and not any(step.number for step in steps):
        rows = [("trial", [(f"{step.trial:,}", None) for step in steps])]
    entries = [
        (state, i) for state in scenario.states.values() if state.entries <= MOST_STATES for i in range(state.entries)
    ]
    rows += [(state.entry_names[i], _values(state, i, steps)) for state, i in entries[:MOST_STATES]]
    members = speakers_first(scenario, members)
    for member in members:
        agent, actions = scenario.agents[member.agent], [member.action_in(step) for step in steps]
        name, sensors = member_name(agent, member.number), [v for v in agent.sees if v.kind is VariableKind.SENSOR]
        if len(members) <= 2 and len(sensors) == 1 and not sensors[0].shape:
            rows.append((f"{name} {sensors[0].name}", _values(sensors[0], member.number, steps)))
        words: list[tuple[str, int | None]] = [
            (action_name(agent, action), action) if member.acted_in(step) else ("·", None)
            for step, action in zip(steps, actions, strict=True)
        ]
        rows.append((name, words))
    if len(members) == 2 and _are_paid_apart(scenario):
        for member in members:
            name = member_name(scenario.agents[member.agent], member.number)
            rows.append((f"→ {name} earns", [(number(member.reward_in(step)), None) for step in steps]))
        return rows
    name = "→ mean reward" if len(members) > 2 and _are_paid_apart(scenario) else "→ reward"
    return [*rows, (name, [(number(step.reward), None) for step in steps])]


def _values(variable: Variable, entry: int, steps: list[ShownStep]) -> list[tuple[str, int | None]]:
    """Returns the word for one entry of a variable in each step, with its position in the domain if it has one."""
    positions, domain = [step.seen[variable.label].item(entry) for step in steps], variable.domain
    if not domain:
        return [(number(x), None) for x in positions]
    return [("·", None) if domain[x] == NOTHING else (number(domain[x]), x) for x in positions]


def timeline_height(scenario: ResolvedScenario) -> int:
    """Returns how many lines the timeline of a scenario takes."""
    return len(_timeline_rows(scenario, first_members(scenario, MOST_LISTED), []))


def _timeline(canvas: Canvas, rows: list[tuple[str, list[tuple[str, int | None]]]]) -> None:
    palette = canvas.palette
    margin = min(max(cell_len(name) for name, _ in rows), 2 * canvas.width // 5) + 2
    wide = min(max(3, *(cell_len(word) for _, words in rows for word, _ in words)), 9) + 1
    count = max((canvas.width - margin) // wide, 1)
    numbers = [word for word, _ in rows[0][1][-count:]]
    starts = [i for i, word in enumerate(numbers) if i and word == "0" and rows[0][0] == "step"]
    for y, (name, words) in enumerate(rows if len(rows) <= canvas.height else rows[1:]):
        canvas.put(1, y, clipped(name, margin - 2), palette.dim)
        for i in starts:
            canvas.put(margin + i * wide - 1, y, "│", palette.dim)
        for i, (word, position) in enumerate(words[-count:]):
            square = canvas.part(margin + i * wide, y, wide - 1, 1)
            if position is not None:
                colour = palette.hues.get(word, palette.series(position))  # so that "red" is not drawn in blue
                square.fill(0, 0, wide, 1, palette.tint(colour, 0.3))
            square.centre(0, word, palette.dim if words is rows[0][1] else "")

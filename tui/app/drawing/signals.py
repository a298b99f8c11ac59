"""What passes between the agents just now: sounds, beliefs, votes, and the share of each action."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from attrs import frozen
from rich.cells import cell_len

from coordtui.engine import Agent
from coordtui.engine.running import action_parts, member_name
from coordtui.engine.scenario import Channel

from ..live.actions import numbered, shares
from ..live.moments import shows_choice
from ..live.player import Player
from ..live.scene import Ballot
from .canvas import Canvas, clipped, number

LEVELS = "▁▂▃▄▅▆"
MOST_BARS = 6


@frozen
class SignalRow:
    label: str
    draw: Callable[[Canvas], None]


def signal_rows(player: Player, roomy: bool) -> list[SignalRow]:
    """Returns the rows of the panel. The most telling come first, since a small screen shows only a few."""
    if not player.history.steps:
        return _figures(player) if player.run.ended else []
    scenario, rows = player.cell.scenario, list[SignalRow]()
    listeners = [channel.listener for channel in scenario.channels]
    for channel in sorted(scenario.channels, key=lambda it: -listeners.index(it.listener)):
        rows += _sound(player, channel)
    for agent in scenario.agents.values():
        rows += _belief(player, agent, roomy)
    for ballot in player.history.ballots:
        rows += _votes(player, ballot, roomy)
    for agent in scenario.agents.values():
        for part, its in shares(agent, player.history.steps).items():
            words = [str(value) for value in agent.parts[part].values] if len(its) <= 200 else []
            rows += _distribution(player, f"{agent.name} {part}", words, its.tolist(), "blue", roomy)
    return rows or _figures(player)


def _figures(player: Player) -> list[SignalRow]:
    """Returns the rows for when there are no choices to show: the metrics, as the last trial left them."""
    measured, own = player.run.measured, player.cell.scenario.metrics

    def write(name: str, canvas: Canvas) -> None:
        canvas.put(0, 0, number(measured[name]), bold=True)

    return [SignalRow(name, partial(write, name)) for name in [name for name in measured if name in own] or ["steps"]]


def draw_rows(canvas: Canvas, rows: Sequence[SignalRow]) -> None:
    if not rows:
        canvas.say("no step has been taken yet")
    margin = min(max((cell_len(row.label) for row in rows), default=0), canvas.width // 2 - 1) + 1
    for y, row in enumerate(rows[: canvas.height]):
        canvas.put(0, y, clipped(row.label, margin - 1), canvas.palette.dim)
        row.draw(canvas.part(margin, y, height=1))


def _sound(player: Player, channel: Channel) -> Iterator[SignalRow]:
    """Yields a tape of what the speaker said, if it is one agent, and one of what the first listener chose on."""
    steps, agents = player.history.steps, player.cell.scenario.agents
    speaker, listener = agents[channel.speaker], agents[channel.listener]

    def tape(message: Callable[[int], list[int]], canvas: Canvas) -> None:
        x, palette = canvas.width, canvas.palette
        for i in reversed(range(len(steps))):
            symbols = message(i)
            text = "-".join(str(symbol) if symbol < channel.symbols else "·" for symbol in symbols)
            x -= len(text) + 1
            if x < 0:
                break
            colour = palette.series(numbered(symbols, [channel.symbols] * len(symbols)))
            paper = palette.tint(colour, 0.4) if max(symbols) < channel.symbols else palette.raised
            canvas.put(x, 0, f"{text} ", paper=paper, bold=i == len(steps) - 1)
            x -= steps[i].number == 0

    def said(i: int) -> list[int]:
        if not steps[i].acted[speaker.name][0]:
            return [channel.symbols] * len(channel.parts)
        action = action_parts(speaker, int(steps[i].action_numbers[speaker.name][0]))
        return [int(action[part]) for part in channel.parts]

    def heard(i: int) -> list[int]:
        if not steps[i].acted[listener.name][0]:
            return [channel.symbols] * len(channel.parts)
        return list(map(int, steps[i].seen[f"{listener.name}.{channel.sensor}"][: len(channel.parts)]))

    if speaker.members == 1:
        yield SignalRow(f"{speaker.name} says", partial(tape, said))
    voice = channel.sensor.removeprefix("heard").replace("_", " ")
    yield SignalRow(f"{member_name(listener, 0)} hears{voice}", partial(tape, heard))


def _belief(player: Player, agent: Agent, roomy: bool) -> list[SignalRow]:
    if not (belief := player.history.beliefs.get(agent.name)):
        return []
    words = [f"{belief.about} {value}" if roomy else str(value) for value in belief.values]
    chances = belief.of(player.run, 0, before=shows_choice(player.run))
    return _distribution(player, f"{agent.name} belief", words, chances, "purple", roomy)


def _votes(player: Player, ballot: Ballot, roomy: bool) -> list[SignalRow]:
    weights: dict[str, float] = defaultdict(float)
    domains = ballot.voters.parts.values() if ballot.voters else ()
    cast = ballot.cast(player.run) if player.run.step_number >= 0 else []
    for domain in domains:
        if all(vote.option in domain.values for vote in cast[:4]) and domain.size <= MOST_BARS:
            weights |= dict.fromkeys(map(number, domain.values), 0.0)
            break
    for option, weight, _ in cast:
        weights[number(option)] += weight
    total, outcome = sum(weights.values()) or 1.0, number(ballot.outcome(player.run)) if cast else ""
    notes = [number(float(weight)) + (" ✓" if word == outcome else "") for word, weight in weights.items()]
    portions = [weight / total for weight in weights.values()]
    return _distribution(player, f"vote: {ballot.name}", list(weights), portions, "orange", roomy, notes)


def _distribution(
    player: Player,
    label: str,
    words: list[str],
    portions: list[float],
    hue: str,
    roomy: bool,
    notes: Sequence[str] = (),
) -> list[SignalRow]:
    glyphs = player.history.scene.glyphs if player.history.scene else {}
    notes = notes or [f"{portion:.0%}" for portion in portions]

    def bar(i: int, canvas: Canvas) -> None:
        names = [f"{glyphs[word]} {word}" if word in glyphs else word for word in words]
        margin = min(max(map(cell_len, names)), canvas.width // 2) + 1
        canvas.put(0, 0, clipped(names[i], margin - 1))
        canvas.bar(margin, 0, max(canvas.width - margin - 6, 0), portions[i], canvas.palette.hues[hue])
        canvas.put(canvas.width - 5, 0, notes[i], bold="✓" in notes[i])

    def line(canvas: Canvas) -> None:
        palette, most = canvas.palette, max(portions) or 1.0
        pairs = [(glyphs.get(word, word), note.replace(" ", "")) for word, note in zip(words, notes, strict=True)]
        widths = [cell_len(word + note) + 2 - (word in glyphs.values()) for word, note in pairs]
        if (fits := sum(widths) <= canvas.width + 1) or not words[0].lstrip("-")[:1].isdigit():
            x = 0  # words have no order, so if there is no room for all, the likeliest are shown
            for i in range(len(words)) if fits else sorted(range(len(words)), key=lambda i: -portions[i]):
                if x + widths[i] > canvas.width + 1:
                    break
                x = canvas.put(x, 0, pairs[i][0] if pairs[i][0] in glyphs.values() else f"{pairs[i][0]}:")
                x = canvas.put(x, 0, pairs[i][1], palette.hues[hue], bold="✓" in pairs[i][1]) + 1
            return
        x = canvas.put(0, 0, clipped(words[0], 4).rjust(3), palette.dim) + 1 if canvas.width > len(words) + 7 else 0
        wide = max(1, min((canvas.width - x - 4) // len(words), 3))
        for portion in portions:
            x = canvas.put(
                x, 0, LEVELS[round(5 * portion / most)] * wide, palette.hues[hue] if portion else palette.line
            )
        if canvas.width > len(words) + 7:
            canvas.put(x + 1, 0, words[-1], palette.dim)

    if roomy and len(words) <= MOST_BARS:
        return [SignalRow(label if i == 0 else "", partial(bar, i)) for i in range(len(words))]
    return [SignalRow(label, line)] if words else []

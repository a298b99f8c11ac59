"""What has been learned: a sound's code as state → signal → act, and a small policy as a tree."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from rich.cells import cell_len

from coordtui.engine.running import counted, digits

from ..live.policies import Branch, Code, Meaning, Policies, Tree
from .canvas import Canvas, clipped, number

SETTLED = 0.9
"""A choice that is made this often is drawn as a rule."""
RARE = 0.1
"""A signal that is given less often than this in a state is left out."""
LEAST_LINES = 6
"""A code that does not fit is cut short, if it has this many lines."""

Line = tuple[str, str, str]
"""A line of a tree: what leads to an action, the action, and how often it is taken."""


def policies_height(policies: Policies, room: int) -> int:
    """Returns how many lines the codes or trees take, if they have `room` lines at most, or 0 if that is too few."""
    if policies.codes:
        states = sum(len({meaning.state for meaning in code.meanings}) + 1 for code in policies.codes) + 1
        most = sum(len({m.state for m in code.meanings}) * min(code.channel.messages, 3) + 1 for code in policies.codes)
        if most + 1 <= room // 2:
            return most + 1
        least = min(states, LEAST_LINES) if len(policies.codes) == 1 else states
        return min(states, room) if room >= least else 0
    for depth in (4, 3, 2) if policies.trees else ():
        if (height := max(len(list(_lines(tree.root, depth))) for tree in policies.trees) + 3) <= room:
            return height
    return 0


def policies_title(policies: Policies) -> str:
    return f"greedy {'code' if policies.codes else 'policy'} after {counted(policies.trial or 0, 'trial')}"


def draw_brief_code(canvas: Canvas, policies: Policies) -> None:
    """Draws the first code, with a line for each state."""
    _draw_code(canvas, policies.codes[0], 1)


def brief_code_height(policies: Policies) -> int:
    return len({meaning.state for meaning in policies.codes[0].meanings}) + 1 if policies.codes else 0


def draw_policies(canvas: Canvas, policies: Policies) -> None:
    """Draws the codes one below the other, or the trees side by side, under a line that says when they were found."""
    canvas.put(0, 0, "─" * canvas.width, canvas.palette.line)
    canvas.centre(0, f" {policies_title(policies)} ", canvas.palette.dim)
    y, states = 1, [len({meaning.state for meaning in code.meanings}) for code in policies.codes]
    for code, count in zip(policies.codes, states, strict=True):
        each = max((canvas.height - 1 - len(states)) // sum(states), 1)
        _draw_code(canvas.part(0, y), code, each)
        y += count * each + 1
    wide = min(canvas.width // max(len(policies.trees), 1), 34)
    left = (canvas.width - wide * len(policies.trees)) // 2
    for i, tree in enumerate(policies.trees):
        _draw_tree(canvas.part(left + i * wide + 1, 1, wide - 1), tree)


def _draw_code(canvas: Canvas, code: Code, lines_each: int) -> None:
    """Draws for each state its commonest signals, each with the act that it brings and the return."""
    palette, channel = canvas.palette, code.channel
    sizes = [channel.symbols] * len(channel.parts)
    signals = {m.signal: "♪" + "-".join(map(str, digits(m.signal, sizes))) for m in code.meanings}
    state_wide = min(max(map(cell_len, [code.state_name, *(m.state for m in code.meanings)])), canvas.width // 4)
    signal_wide = max(map(len, signals.values())) + 2
    act_wide = min(max(map(cell_len, [code.act_name, *(act for act, _ in code.acts.values())])), canvas.width // 4)
    words = state_wide + signal_wide + act_wide + len("  return") + 4
    link = max(min((canvas.width - words) // 2, 14), 2)
    first = max(canvas.width - words - 2 * link, 0) // 2 + state_wide + 1
    middle = first + link + 1
    last = middle + signal_wide + link + 2
    end = last + act_wide + len("  return")

    def right(x: int, y: int, text: str, colour: str = "", bold: bool = False) -> None:
        canvas.put(x - cell_len(text), y, text, colour, bold=bold)

    def draw_meaning(y: int, meaning: Meaning) -> None:
        colour = palette.series(meaning.signal)
        _draw_link(canvas.part(first, y, link, 1), meaning.said, colour)
        canvas.put(middle, y, f" {signals[meaning.signal]} ", paper=palette.tint(colour, 0.4), bold=True)
        if meaning.signal in code.acts:
            act, share = code.acts[meaning.signal]
            _draw_link(canvas.part(last - link - 1, y, link, 1), share, colour)
            canvas.put(last, y, clipped(act, act_wide), bold=share is None or share >= SETTLED)
        right(end, y, number(meaning.earned), palette.dim)

    right(first - 1, 0, clipped(code.state_name, state_wide), palette.dim)
    heading, says = canvas.part(first, 0, last - first - 1, 1), f"{channel.speaker} says"
    heading.centre(0, says if cell_len(says) + 2 <= heading.width else "says", palette.dim)
    canvas.put(last, 0, clipped(code.act_name, act_wide), palette.dim)
    right(end, 0, "return", palette.dim)
    for i, (state, meanings) in enumerate(groupby(code.meanings, lambda meaning: meaning.state)):
        if i + 2 == canvas.height and (left_out := len({each.state for each in code.meanings}) - i) > 1:
            canvas.put(first, i + 1, f"and {left_out} more", palette.dim)
            break
        right(first - 1, 1 + i * lines_each, clipped(state, state_wide), bold=True)
        for j, meaning in enumerate(list(meanings)[:lines_each]):
            if j == 0 or meaning.said >= RARE:
                draw_meaning(1 + i * lines_each + j, meaning)


def _draw_link(canvas: Canvas, share: float | None, colour: str) -> None:
    """Draws an arrow across a canvas. Unless that way is nearly always taken, it is dashed and has its share."""
    if share is None or share >= SETTLED:
        canvas.put(0, 0, ("─" if share is None else "━") * (canvas.width - 1) + "▶", colour)
        return
    canvas.put(0, 0, "╌" * (canvas.width - 1) + "▷", canvas.palette.tint(colour, 0.7))
    if canvas.width >= 4:
        canvas.put((canvas.width - 4) // 2, 0, f"{share:.0%}", canvas.palette.dim)


def _draw_tree(canvas: Canvas, tree: Tree) -> None:
    palette = canvas.palette
    canvas.put(0, 0, clipped(tree.member, canvas.width), bold=True)
    canvas.put(0, 1, clipped(tree.heading, canvas.width), palette.dim)
    depth = next((depth for depth in (4, 3) if len(list(_lines(tree.root, depth))) <= canvas.height - 2), 2)
    for y, (way, action, share) in enumerate(_lines(tree.root, depth), 2):
        x = canvas.put(0, y, way, palette.dim)
        x = canvas.put(x, y, clipped(action, canvas.width - x), "" if share else palette.accent, bold=not share)
        if x + len(share) < canvas.width:
            canvas.put(x + 1, y, share, palette.dim)
        elif share:
            canvas.put(x, y, "?", palette.dim)


def _lines(branch: Branch, depth: int, indent: str = "") -> Iterator[Line]:
    """Yields a line for each branch below one, down to a depth. A first choice that follows no observation is bare."""
    children = [child for _, child in sorted(branch.children.items())] if depth else []
    for child in children:
        is_last = child is children[-1]
        if child.seen or len(children) > 1:
            way, below = (
                f"{indent}{'└' if is_last else '├'} {child.seen or '·'} → ",
                indent + ("  " if is_last else "│ "),
            )
        else:
            way, below = indent, indent
        yield way, *_usual(child.actions)
        yield from _lines(child, depth - 1, below)


def _usual(actions: Counter[str]) -> tuple[str, str]:
    """Returns the commonest action, and its share unless it is nearly always taken."""
    action, count = actions.most_common(1)[0]
    return action, "" if count >= SETTLED * actions.total() else f"{count / actions.total():.0%}"

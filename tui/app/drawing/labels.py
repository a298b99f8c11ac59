"""Short labels for a list of words. No two words ever get the same one."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from rich.cells import cell_len, set_cell_size

from .canvas import clipped


def _ways_to_shorten(words: Sequence[str], width: int) -> Iterator[list[str]]:
    yield [clipped(word, width) for word in words]
    yield [clipped(word[::-1], width)[::-1] for word in words]


def shortened(words: Sequence[str], width: int) -> list[str]:
    """Returns the words cut to a width: at the end, or else at the start. If neither tells them apart, in full."""
    return next((short for short in _ways_to_shorten(words, width) if len(set(short)) == len(words)), list(words))


def marks_for(words: Sequence[str], glyphs: Mapping[str, str], width: int, taken: Collection[str]) -> list[str]:
    """Returns a mark for each word that is none of those `taken`: its glyph, its start or end, or else a number."""
    ways = [
        [set_cell_size(glyphs.get(word, word), width).strip() for word in words],
        [set_cell_size(word, width).strip() for word in words],
        *_ways_to_shorten(words, width),
    ]
    if any(word[-1:].isdigit() and cell_len(word) > width for word in words):  # a cut number would read as another
        ways = []
    for marks in ways:
        if len({*marks, *taken, ""}) == len(words) + len(taken) + 1:
            return marks
    return [f"#{place}" for place in range(1, len(words) + 1)]

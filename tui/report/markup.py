"""Builds HTML. Whatever is not already `Html` is escaped, so that a user's text stays text."""

import html
from collections.abc import Iterable, Sequence

from coordtui.engine.running import naming

NO_INTERVAL = "too few runs"


class Html(str):
    """Text that is already markup."""


def tag(name: str, /, *children: object, **attributes: str) -> Html:
    """Returns an element. An attribute named `class_` is written `class`."""
    stated = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{stated}>" if name in ("img", "meta") else f"<{name}{stated}>{joined(children)}</{name}>")


def joined(children: Iterable[object]) -> Html:
    return Html("".join(child if isinstance(child, Html) else html.escape(str(child)) for child in children))


def paragraphs(text: str) -> Html:
    return joined(tag("p", paragraph) for paragraph in text.split("\n\n") if paragraph.strip())


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> Html:
    """Returns a table. The first `words` columns are text, and the rest numbers."""

    def row(name: str, cells: Sequence[object]) -> Html:
        return tag("tr", *(tag(name, cell, **({"class_": "n"} if i >= words else {})) for i, cell in enumerate(cells)))

    body = tag("tbody", *(row("td", cells) for cells in rows))
    return tag("div", tag("table", tag("thead", row("th", headers)), body), class_="scroll")


def folded(summary: object, *children: object, shown: bool = False) -> Html:
    return tag("details", tag("summary", summary), *children, **({"open": ""} if shown else {}))


def number(value: float) -> str:
    """Returns a number to three figures, with a true minus sign."""
    return _typeset(naming.number(value, 3, missing="–"))


def interval(low: float, high: float) -> str:
    return _typeset(naming.interval(low, high, 3, missing=NO_INTERVAL))


def _typeset(text: str) -> str:
    return text.replace("-", "−").replace("inf", "∞")

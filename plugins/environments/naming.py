"""Names from outside, as names that a scenario can use."""

import re
from collections.abc import Collection, Iterable
from keyword import iskeyword

from coordtui.engine.expressions import RESERVED


def agent_names(outside: Iterable[object], taken: Collection[str]) -> list[str]:
    """Returns distinct names that are not `taken`: `red-1` becomes `red_1`, and `0` becomes `agent_0`."""
    names: list[str] = []
    for given in outside:
        name = re.sub(r"[^A-Za-z0-9]+", "_", str(given)).strip("_")
        while not name[:1].isalpha() or iskeyword(name) or name in (*RESERVED, "all", *taken, *names):
            name = f"agent_{name}"
        names.append(name)
    return names

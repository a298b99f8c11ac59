"""Says what a plugin's own code raised and where, without the engine's part of the traceback."""

import linecache
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

from ..errors import suggest
from ..registry import KINDS


def explain(error: Exception) -> str | None:
    """None unless the error passed through a plugin that is not built in: any other is a fault of ours."""
    theirs = {cls.__module__ for group in KINDS.values() for contract in group for cls in _descendants(contract)}
    frames = [(frame.f_globals.get("__name__") or "", frame.f_code, at) for frame, at in _walk(error)]
    blamed = [module in theirs and not module.startswith("coordtui.") for module, _, _ in frames]
    if not any(blamed):
        return None
    lines = [
        f"  {code.co_filename}:{at}, in {code.co_name}: {linecache.getline(code.co_filename, at).strip()}"
        for module, code, at in frames[blamed.index(True) :][-8:]
        if module and not module.startswith("coordtui.engine")
    ]
    return "\n".join([f"A plugin raised {reason(error)}", *lines, "coordtui plugins check NAME looks for more faults."])


def reason(error: Exception) -> str:
    """The classes of `rates` and `tables` are generated, so a missing name is told in the author's own words."""
    frames = _walk(error)
    if isinstance(error, AttributeError) and error.name and frames:
        frame, at = frames[-1]
        owners = re.findall(rf"(\w+)\.{re.escape(error.name)}\b", linecache.getline(frame.f_code.co_filename, at))
        for owner in owners:
            if owner in frame.f_locals and frame.f_locals[owner] is error.obj:
                known = getattr(error.obj, "_fields", [name for name in dir(error.obj) if not name.startswith("_")])
                return f"AttributeError: {owner} has no attribute '{error.name}'.{suggest(error.name, known)}"
    return f"{type(error).__name__}: {error}"


def place(error: Exception) -> str:
    """The last two lines on the way to the error that are neither the engine's nor a library's."""
    frames = [(frame.f_globals.get("__name__") or "", frame, at) for frame, at in _walk(error)]
    lines = [
        f"{Path(frame.f_code.co_filename).name} line {at}, "
        for module, frame, at in frames
        if module and not module.startswith(("coordtui.engine", "contextlib", "numpy", "builtins"))
    ]
    return "from ".join(lines[:-3:-1])


def _walk(error: Exception) -> list[tuple[FrameType, int]]:
    return list(traceback.walk_tb(error.__traceback__))


def _descendants(cls: type) -> Iterator[type]:
    child: type
    for child in cls.__subclasses__():
        yield child
        yield from _descendants(child)

"""Says what a plugin's own code raised and where, without the engine's part of the traceback."""

from collections.abc import Iterator
from pathlib import Path

from ..registry import KINDS
from ..tracebacks import frames_of, module_name, quoted_lines, reason


def explain(error: Exception) -> str | None:
    """None unless the error passed through a plugin that is not built in: any other is a fault of ours."""
    theirs = {cls.__module__ for group in KINDS.values() for contract in group for cls in _descendants(contract)}
    frames = frames_of(error)
    blamed = [module_name(frame) in theirs and not module_name(frame).startswith("coordtui.") for frame, _ in frames]
    if not any(blamed):
        return None
    lines = quoted_lines(frames[blamed.index(True) :])
    return "\n".join([f"A plugin raised {reason(error)}", *lines, "coordtui plugins check NAME looks for more faults."])


def place(error: BaseException) -> str:
    """The last two lines on the way to the error that are neither the engine's nor a library's."""
    lines = [
        f"{Path(frame.f_code.co_filename).name} line {at}, "
        for frame, at in frames_of(error)
        if module_name(frame) and not module_name(frame).startswith(("coordtui.engine", "contextlib", "numpy"))
    ]
    return "from ".join(lines[:-3:-1])


def _descendants(cls: type) -> Iterator[type]:
    child: type
    for child in cls.__subclasses__():
        yield child
        yield from _descendants(child)

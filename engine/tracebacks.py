"""Reads a traceback for the author of a plugin: what was raised, and at which of the author's lines."""

import linecache
import re
import traceback
from types import FrameType

from .errors import suggest

Frames = list[tuple[FrameType, int]]


def frames_of(error: BaseException) -> Frames:
    """Returns each frame on the way to an error, outermost first, with the line that it had reached."""
    return list(traceback.walk_tb(error.__traceback__))


def module_name(frame: FrameType) -> str:
    """Returns the module that a frame belongs to. It is empty for generated code."""
    name = frame.f_globals.get("__name__") or ""
    return "" if name == "builtins" else str(name)


def quoted_lines(frames: Frames) -> list[str]:
    """Returns the file, function and text of the last few frames, leaving out coordtui's own."""
    lines = []
    for frame, at in frames[-8:]:
        if module_name(frame) and not module_name(frame).startswith("coordtui."):
            file, function = frame.f_code.co_filename, frame.f_code.co_name
            lines.append(f"  {file}:{at}, in {function}: {linecache.getline(file, at).strip()}")
    return lines


def reason(error: BaseException) -> str:
    """Returns an error's type and message. A missing name of `rates` or `tables` comes with a suggestion."""
    frames = frames_of(error)
    if isinstance(error, AttributeError) and error.name and frames:
        frame, at = frames[-1]
        owners = re.findall(rf"(\w+)\.{re.escape(error.name)}\b", linecache.getline(frame.f_code.co_filename, at))
        for owner in owners:
            if owner in frame.f_locals and frame.f_locals[owner] is error.obj:
                known = getattr(error.obj, "_fields", [name for name in dir(error.obj) if not name.startswith("_")])
                return f"AttributeError: {owner} has no attribute '{error.name}'.{suggest(error.name, known)}"
    return f"{type(error).__name__}: {error}"

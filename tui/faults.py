"""What the command line says when a command fails: whose fault it is, and what to do."""

import os
import traceback
from pathlib import Path

from coordtui.engine import InputError, InternalError

from .authoring.plugin_errors import explain_plugin_error

DEBUG = "COORDTUI_DEBUG"
HOW_TO_TRACE = f"For the traceback, set {DEBUG}=1 and run the command again."


def describe(error: Exception) -> str:
    """Returns the message for an error. It begins with the traceback only if COORDTUI_DEBUG is set."""
    if os.environ.get(DEBUG, "0") in ("", "0"):
        return _message(error)
    return "".join(traceback.format_exception(error)) + _message(error)


def _message(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, InternalError):
        return f"{error}\n{HOW_TO_TRACE}"
    if plugins_fault := explain_plugin_error(error):
        return plugins_fault
    if isinstance(error, MemoryError):
        return f"There is not enough memory. Try fewer --workers. {error}".strip()
    if isinstance(error, OSError):
        return str(error)
    return (
        f"This is a fault in coordtui, not in your input: {_summary(error)}\n"
        f"It happened at {_place(error)}. Please report it. {HOW_TO_TRACE}"
    )


def _summary(error: Exception) -> str:
    """Returns the error's class and its first line. A compiler's error can go on for pages."""
    first_line = str(error).strip().partition("\n")[0][:300]
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__


def _place(error: Exception) -> str:
    """Returns the last line of coordtui's own code on the way to the error."""
    place = "an unknown place"
    for frame, line in traceback.walk_tb(error.__traceback__):
        if (frame.f_globals.get("__name__") or "").startswith("coordtui."):
            place = f"{Path(frame.f_code.co_filename).name}, line {line}, in {frame.f_code.co_name}"
    return place

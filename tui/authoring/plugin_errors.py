"""Says what a plugin's own code raised and where, without the engine's part of the traceback."""

from collections.abc import Iterator

from coordtui.engine import frames_of, module_name, quoted_lines, reason, registry


def explain_plugin_error(error: Exception) -> str | None:
    """Returns the message for an error that passed through a plugin that is not built in, and None for any other."""
    contracts = (contract for group in registry.KINDS.values() for contract in group)
    modules = {cls.__module__ for contract in contracts for cls in _subclasses(contract)}
    frames = frames_of(error)
    for at, (frame, _) in enumerate(frames):
        if module_name(frame) in modules and not module_name(frame).startswith("coordtui."):
            advice = "coordtui plugins check NAME looks for more faults."
            return "\n".join([f"A plugin raised {reason(error)}", *quoted_lines(frames[at:]), advice])
    return None


def _subclasses(cls: type) -> Iterator[type]:
    child: type
    for child in cls.__subclasses__():
        yield child
        yield from _subclasses(child)

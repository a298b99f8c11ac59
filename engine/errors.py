"""Errors that are the user's to mend. Each says where, what, and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches

KeyPath = tuple[str | int, ...]


class InputError(Exception):
    """Bad input. The command line prints it without a traceback and exits with status 2."""


class ScenarioError(InputError):
    """A fault at one key of a scenario. `Layers.locate` adds the file and line that set the key."""

    def __init__(self, path: KeyPath, reason: str, near: str = "") -> None:
        super().__init__(path, reason, near)
        self.path = path
        self.reason = reason
        self.near = near
        self.file = ""
        self.line = 0
        self.column = 0

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return ": ".join(part for part in (place, title(self.path), self.reason) if part)


class UnknownNameError(ScenarioError):
    """An expression uses a name that nothing defines."""


class CycleError(ScenarioError):
    """Rules or definitions depend on each other."""


class InternalError(Exception):
    """A fault in coordtui itself, and not in the user's input. Its cause is the exception that revealed it."""

    def __init__(self, where: ScenarioError) -> None:
        super().__init__(where)
        self.where = where
        """The rule that was being translated or evaluated, with what went wrong as its reason."""

    @classmethod
    def at(cls, path: KeyPath, cause: Exception) -> "InternalError":
        reason = f"this is a fault in coordtui, and not in your scenario ({type(cause).__name__}: {cause})."
        return cls(ScenarioError(path, f"{reason} Please report it, with the file. Rewording the rule may avoid it."))


def title(path: KeyPath) -> str:
    """Returns a key as people refer to it: `[transition] x`."""
    keys = [str(key) for key in path if isinstance(key, str)]
    return f"[{'.'.join(keys[:-1])}] {keys[-1]}" if len(keys) > 1 else "".join(keys)


def suggest(name: str, known: Iterable[str]) -> str:
    """Returns a sentence to follow "unknown name": the nearest match, or else the choices when they are few."""
    choices = sorted(set(known))
    by_lower = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(name.lower(), by_lower, n=1):
        return f' Did you mean "{by_lower[near[0]]}"?'
    return f" The choices are: {', '.join(choices)}." if 0 < len(choices) <= 16 else ""

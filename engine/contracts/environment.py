"""An environment supplies part of a scenario from Python. The TOML file adds to it and overrides it."""

from collections.abc import Callable
from typing import Any, ClassVar

from attrs import frozen


@frozen
class Environment:
    functions: ClassVar[tuple[str, ...]] = ()
    """The methods that expressions may call, both plainly and compiled.

    Arguments are annotated `int` or `float`; a word arrives as its position in its domain. A first argument named
    `key` is supplied by the engine, for random draws. The result is an `int`, a `float`, a `bool`, or a
    `NamedTuple` of those, and depends on the arguments alone.
    """

    compiled: ClassVar[bool] = True
    """False if the functions wrap Python objects with state. Runs then go plainly, one at a time and in order."""

    def scenario(self) -> dict[str, Any]:
        """The tables of a scenario, as a TOML file would state them. A parameter may be a NumPy array."""
        raise NotImplementedError

    def callables(self) -> dict[str, Callable[..., Any]]:
        return {name: getattr(self, name) for name in self.functions}

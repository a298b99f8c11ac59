"""The forms in which an outside trainer can be given a member's observation, and the lines that write each."""

from math import prod

from attrs import frozen

from ..errors import InputError, suggest
from ..scenario.resolved import Agent, Variable
from .world import World

ENCODINGS = ("multi-discrete", "one-hot", "discrete")
MAX_ONE_HOT = 10_000_000
MAX_DISCRETE = 2**63 - 1


@frozen
class Encoding:
    """How one agent's observations become arrays. Making it raises `InputError` if they do not suit the form."""

    form: str
    agent: Agent

    def __attrs_post_init__(self) -> None:
        if self.form not in ENCODINGS:
            raise InputError(f"observations cannot be {self.form!r}.{suggest(str(self.form), ENCODINGS)}")
        who = f"{self.agent.name}_0" if self.agent.shape else self.agent.name
        advice = 'Use observations="multi-discrete".'
        if self.form == "discrete" and None in self.sizes:
            raise InputError(f'{who} observes a real number, which observations="discrete" cannot count. {advice}')
        if self.form == "multi-discrete":
            return
        size, most = (self.shape[0], MAX_ONE_HOT) if self.form == "one-hot" else (self.count, MAX_DISCRETE)
        if size > most:
            reason = f"its space would have a size above {most:,}"
            raise InputError(f'{who} observes too much for observations="{self.form}": {reason}. {advice}')

    @property
    def sizes(self) -> list[int | None]:
        """The size of the domain of each entry that is observed, or None if it is real. Nothing is one constant."""
        return [v.domain.size if v.domain else None for v in self.agent.sees for _ in range(v.entries)] or [1]

    @property
    def count(self) -> int:
        """How many different observations there are, if no entry is real."""
        return prod(size or 1 for size in self.sizes)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one member's observation."""
        if self.form == "discrete":
            return ()
        return (sum(size or 1 for size in self.sizes) if self.form == "one-hot" else len(self.sizes),)

    @property
    def dtype(self) -> str:
        return "float32" if self.form == "one-hot" or None in self.sizes else "int64"

    @property
    def writes_every_entry(self) -> bool:
        """If not, `lines` need an array of zeros."""
        return self.form != "one-hot"

    def lines(self, world: World, array: str) -> list[str]:
        """Returns the lines that write the observation of `member` into `array[copy, member]`."""
        if self.form == "discrete":
            lines = ["number = 0"]
            for variable in self.agent.sees:
                assert variable.domain
                lines.append(f"for i in range({variable.entries}):")
                lines.append(f"    number = number * {variable.domain.size} + {_entry(world, variable)}")
            return [*lines, f"{array}[copy, member] = number"]
        if not self.agent.sees:
            return [f"{array}[copy, member, 0] = {1 if self.form == 'one-hot' else 0}"]
        lines, first = [], 0
        for variable in self.agent.sees:
            lines.append(f"for i in range({variable.entries}):")
            if self.form == "one-hot" and variable.domain:
                column = f"{first} + i * {variable.domain.size} + {_entry(world, variable)}"
                lines.append(f"    {array}[copy, member, {column}] = 1")
                first += variable.entries * variable.domain.size
            else:
                lines.append(f"    {array}[copy, member, {first} + i] = {_entry(world, variable)}")
                first += variable.entries
        return lines


def _entry(world: World, variable: Variable) -> str:
    """Returns code for entry `i` of a variable, as `member` observes it."""
    return world.after(variable).at(f"member * {variable.entries} + i" if variable.owner else "i")

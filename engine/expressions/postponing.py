"""Postpones the checks of a value that is computed ahead of the branch that reads it.

A definition is computed once, ahead of all its readers. If it fails, as `choice(movers)` does when nobody moves, that
is only noted. The run stops where the value is read, so `… if movers else …` guards it as it would in Python.
"""

from attrs import frozen

from .writer import Block, Writer

POSTPONED = -1
"""The number of the `Fault` that a reader raises. The failed check's own number is then in `w.failed_check`."""


@frozen
class Failure:
    """Code for where a failure is noted. `{}` stands for a member's index, if each member has its own."""

    happened: str
    check: str
    bad_value: str

    def write_check(self, out: Writer, member: str = "") -> None:
        """Writes the lines that stop the run if the value could not be computed."""
        check = self.check.format(member)
        with out.inside(f"if {self.happened} and {check} >= 0:" if member else f"if {self.happened}:") as block:
            block.check = check
            out.assign("w.bad_value", self.bad_value.format(member))
            out.assign("w.failed_check", check)
            out.line(f"raise Fault({POSTPONED})")


def place(out: Writer, block: Block, label: str, postpone: bool) -> Failure | None:
    """Puts in the lines that compute one value. With `postpone`, returns where a failure of theirs is noted."""
    if not (postpone and block.can_fail):
        out.line(block)
        return None
    failure = Failure(out.let(f"{label}_failed", "False"), out.let("check", "-1"), out.let("bad_value", "0.0"))
    out.line(_noting(out, block, failure, ""))
    return failure


def place_for_member(
    out: Writer, block: Block, label: str, postpone: bool, member: str, members: int
) -> Failure | None:
    """As `place`, inside a loop over members."""
    if not (postpone and block.can_fail):
        out.line(block)
        return None
    with out.hoisted():
        happened = out.let(f"{label}_failed", "False")
    checks = out.module.data.add(f"{label}_check", "int32", (members,))
    bad_values = out.module.data.add(f"{label}_bad_value", "float64", (members,))
    failure = Failure(happened, checks.at("{}"), bad_values.at("{}"))
    out.assign(checks.at(member), "-1")
    out.line(_noting(out, block, failure, member))
    return failure


def _noting(out: Writer, block: Block, failure: Failure, member: str) -> Block:
    """Returns the block as a loop of one turn, which a failed check leaves in place of stopping the run."""
    check = failure.check.format(member)

    def rewrite(block: Block) -> None:
        if block.check:
            noted = [f"{failure.happened} = True", f"{check} = {block.check}"]
            block.lines[-1:] = [*noted, f"{failure.bad_value.format(member)} = w.bad_value", "break"]
            block.check = ""
        for at, inner in enumerate(block.lines):
            if isinstance(inner, Block) and inner.can_fail:
                rewrite(inner)
                if inner.header.startswith(("for ", "while ")):
                    block.lines[at] = Block(lines=[inner, Block(f"if {check} >= 0:", ["break"])])

    once = Block(f"for {out.names.fresh('once')} in range(1):", [block])
    rewrite(once)
    return once

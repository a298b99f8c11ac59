"""A .dpomdp file as Tables."""

import gzip
import io
import zlib
from pathlib import Path

from attrs import define

from coordtui.engine import Floats, InputError
from coordtui.engine.exact import Tables

from .header import read_header
from .probabilities import Probabilities
from .rewards import Rewards
from .statements import BODY, FormatError, split

MAX_UNPACKED_BYTES = 100_000_000
_GZIP = b"\x1f\x8b"


@define(frozen=True)
class ParsedFile:
    """The model, and what its user should be told about how it was read, each as "file:line: note"."""

    tables: Tables
    notes: tuple[str, ...]
    by_outcome: Floats | None = None
    """R(ja, s, s2, jo), if it is not always its mean, which `tables` has. An axis that does not matter has length 1."""


def read(path: Path | str) -> ParsedFile:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if data.startswith(_GZIP):
        data = _unpacked(data, path)
    # Bytes that are not UTF-8 do no harm in a comment, and anywhere else are refused with their line.
    return parse(data.decode("utf-8-sig", errors="replace"), str(path))


def _unpacked(data: bytes, path: Path | str) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            unpacked = file.read(MAX_UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: this gzip file is damaged: {error}.") from None
    if len(unpacked) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: this unpacks to more than {MAX_UNPACKED_BYTES:,} bytes. Unpack it first.")
    return unpacked


def parse(text: str, file: str = "<text>") -> ParsedFile:
    """Returns the whole model, or an InputError that reads "file:line: cause"."""
    try:
        tables, notes, by_outcome = _build(text.removeprefix("\ufeff"))
    except FormatError as fault:
        raise InputError(f"{file}:{fault.line}: {fault.cause}") from None
    return ParsedFile(tables, tuple(f"{file}:{line}: {note}" for line, note in notes), by_outcome)


def _build(text: str) -> tuple[Tables, list[tuple[int, str]], Floats | None]:
    statements = split(text)
    declarations = [statement for statement in statements if statement.keyword not in BODY]
    body = [statement for statement in statements if statement.keyword in BODY]
    end = statements[-1].line if statements else 1
    header = read_header(declarations, missing_at=body[0].line if body else end)

    transitions = Probabilities("T", header.actions, header.states, header.states)
    observations = Probabilities("O", header.actions, header.states, header.observations)
    rewards = Rewards(header, transitions.cells, observations.cells)
    add = {"T": transitions.add, "O": observations.add, "R": rewards.add}
    for statement in body:
        add[statement.keyword](statement)
    transition, observation = transitions.table(end), observations.table(end)
    reward = rewards.table(transition, observation)

    notes = []
    if header.costs:
        line = next(statement.line for statement in declarations if statement.keyword == "values")
        notes.append((line, "the values are costs, so each is negated to give a reward"))
    if difference := rewards.difference_from_madp(reward):
        notes.append(difference)
    try:
        by_outcome = rewards.by_outcome(transition, observation, reward)
    except FormatError as fault:
        by_outcome = None
        notes.append((fault.line, fault.cause))
    if by_outcome is not None and header.costs:
        by_outcome = 0 - by_outcome
    tables = Tables(
        agents=header.agents,
        states=header.states.names[0],
        actions=header.actions.names,
        observations=header.observations.names,
        start=header.start,
        transition=transition,
        observation=observation,
        reward=0 - reward if header.costs else reward,
        discount=header.discount,
    )
    return tables, notes, by_outcome

"""Notices that learners never explore and end far from the optimum, and says what to set."""

from collections.abc import Iterable
from contextlib import suppress

from coordtui.engine import Cell, CellResult, InputError, Kind, settings_of_kind
from coordtui.engine.running import number
from coordtui.engine.scenario import LearnerAssignment, Resolver
from coordtui.plugins.enumeration.reference import Reference

from ..optima import Optima
from .glossary import cell_title

FAR = 0.1
"""A gap is far if it is more than this share of the optimum, or of the result if that is the larger."""
MOST_CELLS = 24
SUGGESTED = 0.1


def exploration_advice(results: Iterable[CellResult], optima: Optima, option: str = "--set ") -> str:
    """Returns two sentences about the first cell that needs to explore, or nothing. `option` stands before each key."""
    for result, _ in zip(results, range(MOST_CELLS), strict=False):
        cell = optima.cell_of(result) if result.runs else None
        if cell and (keys := _keys_to_set(cell)) and (best := optima(result)) and _is_far(result, best):
            where = f' in "{title}"' if (title := cell_title(result)) else ""
            gap = f"return ends at {number(result.summary('return').mean, 3)}, far from the optimum of"
            options = " ".join(f"{option}{key}={SUGGESTED}" for key in keys)
            return f"Nothing explores{where}, and {gap} {number(best.value, 3)}. Try {options}."
    return ""


def _is_far(result: CellResult, best: Reference) -> bool:
    """Returns whether the return is well below an optimum that some team earns, and not just by bad luck."""
    summary = result.summary("return")
    could_be_luck = best.value <= summary.high < float("inf")
    is_wide = best.value - summary.mean > FAR * max(abs(best.value), abs(summary.mean))
    return best.exact and is_wide and not could_be_luck


def _keys_to_set(cell: Cell) -> list[str]:
    """Returns the keys that would make a cell's learners explore. It is empty if any of them may explore already.

    The phases before it count too, and a cell that starts from saved tables may have explored then.
    """
    keys: dict[str, None] = {}
    for phase in cell.line:
        if phase.scenario.experiment.start_from:
            return []
        for assignment in _learning(phase):
            settings = list(settings_of_kind(assignment.learner, Kind.EXPLORATION))
            if not settings or not all(_is_zero(getattr(assignment.learner, name), phase) for name in settings):
                return []  # a learner without such settings chooses in a way of its own
            name = "epsilon" if "epsilon" in settings else settings[0]
            path = assignment.paths.get(name, (*assignment.path[:-1], name))
            if "phases" in phase.layers.setter(path).prefix[::2] and phase.parent:
                path = ("phases", str(phase.phase), *path)
            keys[".".join(map(str, path))] = None
    return list(keys)


def _learning(cell: Cell) -> list[LearnerAssignment]:
    """Returns the learners of a cell that are neither frozen nor told what to do."""
    if cell.scenario.experiment.evaluate_every == 1:
        return []
    assignments = (each for agent in cell.scenario.agents.values() if agent.parts for each in agent.learners)
    return [each for each in assignments if each.learns and not settings_of_kind(each.learner, Kind.ACTION)]


def _is_zero(setting: float | str, cell: Cell) -> bool:
    if isinstance(setting, str):
        with suppress(InputError):  # it is a schedule
            return bool(Resolver(cell.layers).constants.evaluate(setting, ()) == 0)
    return setting == 0

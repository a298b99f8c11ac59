"""Tells which cells of a sweep have the same rules, without translating them."""

from ..scenario.study import Cell


def shape_of(cell: Cell) -> str:
    """Returns a key that is equal for cells that differ only in numbers that size nothing."""
    scenario = cell.scenario
    free = {key for name in set(scenario.parameters) - scenario.sizing for key in (name, f"parameters.{name}")}
    shaping = {
        key: value
        for key, value in cell.settings.items()
        if not (type(value) in (int, float) and (key in free or key == "experiment.seed" or "learner." in key))
    }
    return repr((cell.condition, shaping, scenario.experiment.points))

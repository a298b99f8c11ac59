"""A recorded trial of every built-in scenario, so that a change of behaviour shows as a diff.

To record them again: python tests/scenarios/test_library_playthroughs.py
"""

from pathlib import Path
from types import SimpleNamespace

import pytest
from attrs import evolve

from coordtui.engine.replaying import after, play_trial
from coordtui.engine.scenario.files import built_in
from coordtui.engine.scenario.study import read_study

FOLDER = Path(__file__).with_name("playthroughs")
LEARNING = {
    "smart-surface": (2, 12),
    **dict.fromkeys(["block-pushing", "pursuit", "foraging"], (10, 30)),
    "": (800, 30),
}
"""By the start of a scenario's name: how many trials come before the one recorded, and the most steps in each."""
SMALLER = {"spatial-dilemma": {"size": 6}, "norms": {"n": 4}, "naming-game": {"n": 9}, "committed-minority": {"n": 20}}
"""Populations are recorded at this size, after 12 trials."""
SHORTER = {
    "pricing": {"experiment.trials": 20},
    "lewis-turnover": {"lifetime": 100},
    "referential": {"lifetime": 20, "attributes": 2, "length": 2},
    "lever": {"experiment.trials": 500},
}
"""Studies with phases are trained only this much. Of a short phase, the last trial is recorded."""
MEMBERS = 2
"""How many are shown of a population."""


def playthrough(name):
    """The last cell of each condition and phase. Of a long trial, only the first two steps and the last are shown."""
    before, steps = next(lengths for start, lengths in LEARNING.items() if name.startswith(start))
    steps = min(steps, read_study(name).cells[0].scenario.experiment.max_steps)
    settings = {"experiment.max_steps": steps, "experiment.evaluate_every": False, "experiment.record": 1}
    settings |= SHORTER.get(name, {})
    if name in SMALLER:
        before, settings = 12, settings | SMALLER[name]
    lines = []
    for cell in {(cell.condition, cell.phase): cell for cell in read_study(name, settings=settings).cells}.values():
        run = after(cell, 0, min(before, cell.scenario.experiment.trials - 1) if cell.phase else before, plain=True)
        lines += [f"== {cell.label or name}", f"Earlier trials returned {run.curves()['return'].sum():.6g} in all."]
        trial = play_trial(run)
        shown = [brief(step) for step in trial.steps if step.number in (0, 1, len(trial.steps) - 1)]
        text = list(evolve(trial, start=shared(trial.start), steps=shown).lines())
        lines += [*text[:-1], list(trial.lines())[-1], ""]
    return "\n".join(lines)


def brief(step):
    return SimpleNamespace(
        number=step.number,
        observations=step.observations,
        actions=dict(list(step.actions.items())[:MEMBERS]),
        rewards=step.rewards,
        state=shared(step.state),
    )


def shared(state):
    return {name: value for name, value in state.items() if "." not in name}


@pytest.mark.parametrize("name", built_in())
def test_it_plays_as_recorded(name):
    assert playthrough(name) == (FOLDER / f"{name}.txt").read_text(encoding="utf-8"), __doc__


def test_nothing_else_is_recorded():
    assert {path.stem for path in FOLDER.iterdir()} == set(built_in())


if __name__ == "__main__":
    for name in built_in():
        (FOLDER / f"{name}.txt").write_text(playthrough(name), encoding="utf-8")

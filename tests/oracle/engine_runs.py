"""Plays a scenario on the engine, through its public names alone, and writes the records that the interpreter does."""

import coordtui
from coordtui.engine import Run

from .values import NOTHING

InputError = coordtui.InputError


def load(text):
    return coordtui.load("generated.toml", text=text)


def replayed(study, phase, trial):
    """Returns the record of one trial of run 0, without its metrics."""
    (cell,) = (cell for cell in study.cells if cell.phase == phase)
    played = coordtui.replay(cell, 0, trial, plain=True)
    record = {f"start: {name}": value for name, value in played.start.items()}
    for step in played.steps:
        label = f"step {step.number}:"
        for who, action in step.actions.items():
            for name, value in step.observations[who].items():
                record[f"{label} {who} sees {name}"] = as_interpreted(value)
            record |= {f"{label} {who} does {part}": value for part, value in action.items()}
        record |= {f"{label} next {name}": value for name, value in step.state.items()}
        record |= {f"{label} reward of {who}": value for who, value in step.rewards.items()}
    return record


def as_interpreted(value):
    if isinstance(value, list):
        return [as_interpreted(item) for item in value]
    return NOTHING if value == "nothing yet" else value


def measured(study, compiled):
    """Returns {phase: the curves and the summary of run 0}."""
    results = coordtui.run(study, plain=not compiled, workers=1, notify=refuse_notice)
    return {cell.phase: figures_of(cell) for cell in results.cells}


def figures_of(cell):
    curves = {f"curve {name}": cell.curves(name)[0].tolist() for name in cell.metrics}
    return curves | {f"final {name}": float(cell.final(name)[0]) for name in cell.metrics}


def first_values(study):
    """Returns the first learner's values by member, observation and action, as run 0 starts."""
    run = Run(study.cells[0])
    run.start_trial()
    return run.learners[0].tables["values"].tolist()


def refuse_notice(notice):
    """The engine gives notice when it runs plainly what it could not compile."""
    raise AssertionError(notice)

"""Has learners fill their new tables ahead of a run's first trial, so that they can be saved or partly replaced."""

import numpy as np

from ..codegen.program import plain_functions
from .failures import explained
from .state import RunState


def initialise_tables(run: RunState) -> None:
    """Starts a trial without `begin_trial`, and keeps only what that did to the tables. No later draw changes."""
    module, source = run.program.module, run.program.source
    functions = plain_functions(source, module, run.scenario)
    functions |= {name: lambda *_: None for name, called in module.plugins.items() if called.method == "begin_trial"}
    tables = tuple(learner.memory.plain for learner in run.learners)
    flags = [learner.group.filled for learner in run.learners if learner.group.filled]
    unused = np.zeros((0, 0))  # nothing is measured as a trial starts
    with run.undone_afterwards(), explained(run, module, source):
        functions["advance"](run.w, run.data.plain, tables, unused, unused, 1, run.trials_over + 1)
        filled = [run.world[flag].copy() for flag in flags]
    for flag, owners in zip(flags, filled, strict=True):
        run.world[flag][...] = owners

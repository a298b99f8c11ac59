"""Has learners fill their new tables ahead of a run's first trial, so that they can be saved or partly replaced."""

import numpy as np

from ..codegen.program import plain_functions
from ..jit.fingerprints import nested_code
from .failures import explained
from .purity import own_functions
from .state import RunningLearner, RunState


def initialises_working_memory(learner: RunningLearner) -> bool:
    """Whether `initialise` may fill an array that is not kept, and that no earlier run can therefore hand on."""
    working = {name: array for name, (_, array) in learner.group.arrays.items() if not array.kept}
    if not (working and learner.initialises):
        return False
    plugin = learner.assignment.learner
    methods = [vars(cls).get("initialise") for cls in type(plugin).__mro__]
    functions = [function for method in methods for function in own_functions(method, plugin)]
    named = {name for function in functions for code in nested_code(function.__code__) for name in code.co_names}
    return any(name in named or array.dtype == "object" for name, array in working.items())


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

"""Checks that a learner bears what an experiment may do to it: sharing its tables, resetting, copying and saving."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

from ...codegen.program import program_of
from ...errors import ScenarioError
from ...running.checkpoints import Checkpoint
from ...running.first_tables import initialise_tables
from ...running.run import Run
from ...running.saved_objects import arrays_of_objects, can_be_saved, restore_objects
from ...scenario.study import Cell
from .guards import Breach, guarded
from .short_runs import PluginUnderTest, errors_as_breaches, first_difference, is_refusal, learned_by, short_run
from .test_scenarios import Document, cell_of, varied

FEW_STEPS = 200
RESET_AT = 3
"""The trial at whose start every member is reset."""


def check_shared(subject: PluginUnderTest) -> str:
    def play(load: Callable[[], Cell]) -> None:
        run = short_run(load(), agent_steps=FEW_STEPS)
        with guarded(run, subject.plugin):
            run.run_until()
        run.finals()

    return _in_first_that_suits(subject, "shared", play, {"shared": True})


def check_reset(subject: PluginUnderTest) -> str:
    if not any(group.arrays for cell in subject.suitable.values() for group in program_of(cell).groups):
        return "It has only tables, which the engine empties."
    return _in_first_that_suits(subject, "reset", _compare_with_novices, {"reset": f"trial == {RESET_AT}"}, members=7)


def _in_first_that_suits(
    subject: PluginUnderTest,
    check: str,
    test: Callable[[Callable[[], Cell]], None],
    settings: Document,
    members: int = 2,
) -> str:
    """Makes a test in the first scenario that suits the learner with these settings, and returns where that was."""
    for name in subject.suitable:
        try:
            with errors_as_breaches(check, name):
                try:
                    test(partial(cell_of, name, varied(subject.documents[name], settings, members)))
                except ScenarioError as error:
                    if is_refusal(error):
                        continue
                    raise
        except Breach as breach:
            raise Breach(check, str(breach)) from breach.__cause__
        return f"In {name}."
    return "It refuses that, and says why."


def _compare_with_novices(load: Callable[[], Cell]) -> None:
    """Members that are reset must go on as members do that have learned nothing, in the same world.

    A population's array outlives its members, unless it has an entry for each and so is really theirs. No other size
    in the kit's scenarios is seven.
    """
    veterans, novices = (short_run(load(), agent_steps=FEW_STEPS) for _ in range(2))
    veterans.run_until(RESET_AT)
    novices.world.bytes[:] = veterans.world.bytes
    for old, new in zip(veterans.learners, novices.learners, strict=True):
        for name, (field, array) in old.group.arrays.items():
            if array.per == "population" and field.shape[0] != old.group.task.members:
                new.memory[new.group.arrays[name][0]][...] = deepcopy(old.memory[field])
    for run in (veterans, novices):
        run.run_until()
    found = [learned_by(run) | {"the last trial's return": run.trial_return} for run in (veterans, novices)]
    if what := first_difference(*found):
        advice = 'Keep what is a member\'s in a Table, or in an Array with per="owner" or "member".'
        raise Breach("reset", f"{what} still depends on what was learned before a reset. {advice}")


def check_objects(subject: PluginUnderTest) -> str:
    """Copies a trained run's objects, as a phase does, and restores new ones from their arrays, as a file does."""
    name, cell = next(iter(subject.suitable.items()))
    with errors_as_breaches("objects", name):
        trained, new = short_run(cell, agent_steps=FEW_STEPS), short_run(cell)
        trained.run_until()
        Checkpoint.of(trained)
        if unsaved := _restore(trained, new):
            return f"A {unsaved} has no arrays() and restore(), so it cannot be saved."
        saved, restored = ({k: v for k, v in learned_by(run).items() if ".arrays()" in k} for run in (trained, new))
        if what := first_difference(saved, restored):
            raise Breach("objects", f"{what} is not the same after restore().")
    return f"In {name}."


def _restore(trained: Run, new: Run) -> str | None:
    """Gives a new run's objects the numbers of another's. Returns the name of a class that does not allow it."""
    initialise_tables(new)
    for old_learner, new_learner in zip(trained.learners, new.learners, strict=True):
        for name, objects in old_learner.arrays.items():
            if objects.dtype != object:
                continue
            for each in objects.flat:
                if each is not None and not can_be_saved(each):
                    return type(each).__name__
            restore_objects(new, new_learner, name, arrays_of_objects(trained, old_learner, name))
    return None

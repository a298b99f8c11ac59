"""Starts a new run from a file of saved tables, as `experiment.start_from` asks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from ..codegen.learner_layout import LearnerGroup
from ..contracts.optional_methods import has_own
from ..errors import InputError, ScenarioError
from ..runtime.draws import stream
from ..scenario.resolved import Variable
from .first_tables import initialise_tables, initialises_working_memory
from .learned_tables import Learned, Meaning, meaning_of, misfit
from .saved_objects import restore_objects
from .saved_tables import Ancestor, members_by_learner, opened
from .state import RunningLearner, RunState

_ADVICE = "To leave an agent out, save only the others, with --agent."


def start_from(run: RunState, path: str | Path, start_trial: Callable[[], None]) -> None:
    """Fills a new run's tables. Run k takes the file's k-th run, round and round; an agent not in it starts afresh.

    The file becomes part of the run's key. So the run meets none of the trials that trained its tables, and it is
    still paired with run k of every cell that starts from the same file.
    """
    try:
        with opened(path) as file:
            number = file.header.saved_run(run.number)
            saved = file.learned(number)
        run.w.run_key = stream("start_from", int(run.w.run_key), file.fingerprint)
        run.draw_networks(file.header.ancestor(number, run.experiment.seed).key)
        kept = {v: file.header.ancestor(number, run.experiment.seed, v.owner) for v in run.scenario.variables if v.keep}
        if kept:
            _inherit_kept_states(run, kept, start_trial)
        here = {learner.group.name: learner for learner in run.learners}
        if any(initialises_working_memory(learner) or _has_objects(learner) for learner in run.learners):
            initialise_tables(run)
        recorded = file.header.groups.get(str(number))
        for each in saved:
            if each.name not in here:
                raise InputError(f'{path} has tables for "{each.name}", but no such agent learns here. {_ADVICE}')
            learner = here[each.name]
            if not learner.group.keeps_something and each.meaning.learner == learner.assignment.use:
                continue  # what an earlier version of it kept
            if reason := misfit(
                _without_working_memory(each.meaning, learner.group), meaning_of(learner.group, run.scenario)
            ):
                raise InputError(f"{path} does not fit {each.name}: {reason} {_ADVICE}")
            _hand_on(run, learner, each, (recorded or {}).get(each.name))
        if kept:
            _check_groups(members_by_learner(run), recorded, saved, path)
    except InputError as error:
        raise run.cell.layers.locate(ScenarioError(("experiment", "start_from"), str(error))) from error


def _without_working_memory(saved: Meaning, group: LearnerGroup) -> Meaning:
    """Returns what a file holds, less any table of a name that the learner does not keep."""
    unkept = {name for name, (_, array) in group.arrays.items() if not array.kept}
    return evolve(saved, columns={name: n for name, n in saved.columns.items() if name not in unkept})


def _has_objects(learner: RunningLearner) -> bool:
    return any(array.dtype == object for array in learner.arrays.values())


def _hand_on(run: RunState, learner: RunningLearner, saved: Learned, trained: list[int] | None) -> None:
    """`trained` lists the members of a group. Only their tables were ever given to `initialise`."""
    members = np.ones(learner.group.task.members, bool)
    if trained is not None and learner.initialises:
        if not trained:
            return
        if not saved.meaning.shared:
            members = np.isin(np.arange(len(members)), trained)
    numbers = {name: array for name, array in saved.arrays.items() if name not in saved.meaning.objects}
    for name in saved.meaning.objects:
        restore_objects(run, learner, name, saved.arrays[name])
    run.inherit_tables(learner, saved.tables | numbers, members)


def _inherit_kept_states(run: RunState, ancestors: dict[Variable, Ancestor], start_trial: Callable[[], None]) -> None:
    """Starts a new run's groups and `keep` states with the ancestors' draws, which its tables were trained with."""
    kept: dict[Variable, NDArray[Any]] = {}
    for ancestor in dict.fromkeys(ancestors.values()):
        with run.undone_afterwards():
            run.w.run_key = ancestor.key
            start_trial()
            kept |= {variable: run.position(variable).copy() for variable, its in ancestors.items() if its == ancestor}
    for learner in run.learners:
        if learner.initialises or has_own(learner.assignment.learner, "begin_trial"):
            learner.memory.reset()
    for variable, values in kept.items():
        run.inherit_state(variable, values)
    run.w.kept_started = True


def _check_groups(
    groups: dict[str, list[int]], recorded: dict[str, list[int]] | None, saved: list[Learned], path: str | Path
) -> None:
    """Each group has tables for every member, so one that changed groups would silently start untrained."""
    for each in (each for each in saved if each.name in groups and not each.meaning.shared):
        trained = each.trained_members() if recorded is None else recorded.get(each.name)
        if trained and (strangers := sorted(set(groups[each.name]) - set(trained))):
            member = each.meaning.members[strangers[0]]
            raise InputError(
                f'{path} does not fit {each.name}: {member} uses the tables of "{each.name}" here, but was trained in '
                "another group. Choose the groups as they were chosen there, and try the seed that was used there."
            )

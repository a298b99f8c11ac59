"""What a member's learner says it would do, here and at other observations. A copy is asked, a little in each frame."""

from collections.abc import Sequence
from time import perf_counter, thread_time

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Floats, Run, Turn
from coordtui.engine.jit import Kernel
from coordtui.engine.running import LearnerProbe, RunningLearner

from .inspection import Inspection, Part
from .request import explain

Observation = tuple[float, ...]
"""The position of each part, or its value if it is real."""

SECONDS = 0.006
"""For one frame's questions about the map, and as much for its steps of the sample."""
SLOWEST_CHANCES = 0.03
"""The chances of all actions are given up if they take more seconds than this."""
REST = 6
"""After a slow copy of the tables, the next waits so many times as long."""
TRIES = 12
"""How often a learner is asked to act, to find which actions tie."""
SAMPLE_TICKS = 300
FEW_OBSERVATIONS = 300
"""With more, a sample meets too few of them. Then only the two parts on the map need to have been met together."""
MOST_REMEMBERED = 5000


@frozen
class Answer:
    greedy: frozenset[int]
    """Several actions if they tie."""
    worth: float | None


@frozen(eq=False)
class AnswerHere:
    """The fuller answer at the present observation."""

    greedy: frozenset[int]
    worth: float | None
    legal: NDArray[np.bool_]
    chances: Floats | None
    """Of each action in the coming choice, exploration included. None if the learner cannot say, or not quickly."""


class Answers:
    """The answers of one member's learner. They follow the run whenever `catch_up` is called."""

    def __init__(self, inspection: Inspection) -> None:
        self.inspection, self._run = inspection, inspection.run
        self.here: AnswerHere | None = None
        self.trouble = ""
        """Why there is no answer."""
        self.present: Observation = ()
        self.follows_a_rule = False
        self._learner: RunningLearner | None = None
        self._moment = self._copied_at = (-1, -1, -1)

    def _start(self) -> None:
        """Forgets all answers. The member may have another learner in another run."""
        learner = self.inspection.learner
        self._probe, self._learner = LearnerProbe(self._run, learner, self.inspection.index), learner
        self.follows_a_rule, self._too_slow = self._probe.follows_a_rule, 0
        self._answers: dict[Observation, tuple[int, Answer]] = {}
        """With the number of the copy that gave each."""
        self._copies, self._next_copy, self._unasked = 0, 0.0, False
        self._met: set[Observation] = set()
        self._pairs: dict[tuple[int, ...], set[Observation]] = {}
        self._sample: tuple[Run, LearnerProbe] | None = None
        self._starts = learner.starts
        self._rows_tell = bool(self.inspection.tables) and not learner.group.filled
        """Whether a row that was never met still holds known first values."""
        self._ticks_left = 0 if self._rows_tell or self.follows_a_rule else SAMPLE_TICKS

    @property
    def behind(self) -> bool:
        """Whether there is more to ask, even if the run stands still."""
        return self.here is not None and (self._unasked or self._ticks_left > 0 or self._copied_at != self._moment)

    def catch_up(self, kernel: Kernel | None = None, may_sample: bool = True) -> None:
        """Asks about the present observation, if the run has moved."""
        run, last = self._run, self._moment
        self._moment = (run.number, run.trial, run.steps_taken)
        if run.trial < 0:
            self.here, self.trouble = None, "the run has not begun"
            return
        try:
            if self._learner is not self.inspection.learner or self._moment[0] != last[0] or self._moment < last:
                self._start()
            copied = self._copy_if_due()
            if copied or self._moment != last:
                self.present = self._probe.present
                self._probe.read_rates()
                self.here, self.trouble = self._answer_here(), ""
                self._note(self._probe, run)
            if not may_sample:
                self._ticks_left = 0
            self._go_on_sampling(kernel)
        except Exception as error:  # a plugin may raise anything, and the run itself is none the worse
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        self.here, self.trouble = None, f"cannot be asked: {explain(error).splitlines()[0]}"

    def _copy_if_due(self) -> bool:
        if self._copies and (self._copied_at == self._moment or perf_counter() < self._next_copy):
            return False
        began = thread_time()
        self._probe.copy_tables()
        self._copies, self._copied_at, taken = self._copies + 1, self._moment, thread_time() - began
        self._next_copy = perf_counter() + REST * taken if taken > SECONDS else 0.0
        return True

    def _answer_here(self) -> AnswerHere:
        probe, legal = self._probe, self.inspection.legal
        turn = probe.turn(self.present)
        answer, learning = self._answer(turn, legal), self._run.learning and self.inspection.learner.assignment.learns
        greedy = answer.greedy
        if len(greedy) > 1 and (as_greedy := self._chances(turn, legal)) is not None:
            greedy = frozenset(np.flatnonzero(as_greedy).tolist())
        elif len(greedy) > 1 and self.inspection.tables:  # a few tries find only some of many tied actions
            row = next(iter(self.inspection.tables.values()))[self.inspection.observation]
            greedy |= frozenset(np.flatnonzero(legal & np.isin(row, row[list(greedy)])).tolist())
        return AnswerHere(greedy, answer.worth, legal, self._chances(turn._replace(learning=learning), legal))

    def _chances(self, turn: Turn, legal: NDArray[np.bool_]) -> Floats | None:
        if not self._probe.has_probability or self._too_slow >= 3:
            return None
        chances, actions, began = np.zeros(len(legal)), np.flatnonzero(legal).tolist(), thread_time()
        for asked, action in enumerate(actions, 1):
            chances[action] = self._probe.probability(turn, action, legal)
            if thread_time() - began > SLOWEST_CHANCES * max(asked / len(actions), 0.2):  # it would not end in time
                self._too_slow += 1
                return None
        self._too_slow = 0
        return chances

    def _answer(self, turn: Turn, legal: NDArray[np.bool_] | bool = True) -> Answer:
        probe = self._probe
        worth = probe.worth(turn, legal) if probe.has_worth else None
        action = probe.act(turn, legal)
        if probe.follows_a_rule or (probe.has_probability and probe.probability(turn, action, legal) >= 1):
            return Answer(frozenset([action]), worth)
        greedy = {action, *(probe.act(turn._replace(key=key << 20), legal) for key in range(1, TRIES))}
        if len(greedy) == 1 and probe.has_probability:  # the other choice is rare, but it is known to exist
            actions = range(self.inspection.learner.group.task.actions)
            greedy = {each for each in actions if probe.probability(turn, each, legal)}
        return Answer(frozenset(greedy), worth)

    def at(self, observations: Sequence[Observation]) -> dict[Observation, Answer]:
        """Returns the answers that are known, after asking again for those that are oldest, for a moment."""
        known, deadline = self._answers, thread_time() + SECONDS
        if len(known) > MOST_REMEMBERED:
            known = self._answers = {each: known[each] for each in observations if each in known}
        ages = {each: known[each][0] if each in known else 0 for each in observations if each != self.present}
        waiting = sorted((each for each in ages if ages[each] < self._copies), key=ages.__getitem__, reverse=True)
        try:
            while waiting and thread_time() < deadline:
                observation = waiting.pop()
                known[observation] = self._copies, self._answer(self._probe.turn(observation))
        except Exception as error:  # a plugin may not expect an observation that cannot occur
            self._give_up(error)
        self._unasked = bool(waiting)
        found = {each: known[each][1] for each in observations if each in known}
        if self.here:
            found[self.present] = Answer(self.here.greedy, self.here.worth)
        return found

    def position_on(self, axis: Part | None) -> int:
        """Returns the present position of one part of the observation."""
        return int(self.present[self.inspection.sees.index(axis)]) if axis else 0

    def was_met(self, observation: Observation, axes: Sequence[Part | None]) -> bool:
        """Returns whether an observation is known to occur: it has changed its row, or been seen on some turn."""
        if observation == self.present or observation in self._met:
            return True
        assert self._learner
        group, turn = self._learner.group, self._probe.turn(observation)
        if self._rows_tell:
            rows = {name: self._learner.memory[field][turn.row, :, turn.lane] for name, field in group.tables.items()}
            return any((row != self._starts[name]).any() for name, row in rows.items())
        if 0 < group.task.observations <= FEW_OBSERVATIONS:
            return False
        places = tuple(self.inspection.sees.index(axis) for axis in axes if axis)
        if places not in self._pairs:
            self._pairs[places] = {tuple(each[at] for at in places) for each in self._met}
        return tuple(observation[at] for at in places) in self._pairs[places]

    def _note(self, probe: LearnerProbe, run: Run) -> None:
        """Remembers the observation on which the member is about to choose in a run, if it is."""
        inspection = self.inspection
        if run.over or not run.acting(inspection.agent)[inspection.member.number]:
            return
        observation = probe.present
        if len(self._met) < MOST_REMEMBERED:
            self._met.add(observation)
        for places, pairs in self._pairs.items():
            pairs.add(tuple(observation[at] for at in places))

    def _go_on_sampling(self, kernel: Kernel | None) -> None:
        """Plays a few more greedy steps in a fork, to find observations that occur."""
        if not self._ticks_left:
            self._sample = None
            return
        if self._sample is None:
            fork = self._run.fork(SAMPLE_TICKS)
            self._sample = fork, LearnerProbe(fork, fork.learner_of(*self.inspection.member), self.inspection.index)
        (fork, probe), deadline = self._sample, thread_time() + SECONDS
        fork.kernel = kernel
        while self._ticks_left and thread_time() < deadline:
            self._ticks_left -= 1
            fork.tick()
            self._note(probe, fork)

"""Plays the trials of a scenario whose learners are all `fixed` or `random`, and writes down what happens.

A trial's record is a flat dict, in the order of events, such as {"step 0: crew[1] sees at": 2, "metric return": 0.5}.
"""

from collections import Counter

from . import beliefs, draws, phases
from .curves import reported_trials
from .functions import total
from .meetings import Pairs
from .moment import Start, Step
from .observations import observation
from .policies import Choice, action_taken, choose, first_action, legal_actions
from .scenario import Scenario
from .values import Stop, Unspecified, storable


class Run:
    """One run of a phase. `start` and `steps` are those of the latest trial.

    Making it plays the runs of the earlier phases that it comes from, and so can raise `Stop`.
    """

    def __init__(self, document, phase=None, number=0):
        s = self.scenario = Scenario(phases.document_in(document, phase))
        self.experiment = s.table("experiment")
        self.key = draws.first_run_key(self.experiment.get("seed", 0), number)
        self.values, self.metrics, self.ended = {}, {}, False
        self.last_actions = {member: first_action(s, member.agent) for member in s.everyone()}
        self.last_choices = {member: Choice(action, []) for member, action in self.last_actions.items()}
        self.start, self.steps, self.counts, self.total_steps = None, [], Counter(), 0
        self.history = []
        """For each trial so far, those of the runs that it comes from included: its moments, and the step to come."""
        if after := s.table("phases", phase).get("after"):
            own = self._played_before(document, after, number)
            following = self._played_before(document, after, number + 1) if phases.newcomers(s) else own
            self.key, self.total_steps = draws.later_run_key(phase, own.key), own.total_steps
            self.values, self.counts = phases.inherited(s, own, following)

    def _played_before(self, document, phase, number):
        run = Run(document, phase, number)
        list(run.records())
        self.history += run.history
        return run

    def records(self):
        """Plays every trial, and yields the record of each."""
        for trial in range(self.experiment["trials"]):
            if not self.ended:
                yield self.play(trial)

    def play(self, trial):
        """Returns the record of the next trial. Raises `Stop` if the run stops in it."""
        s, clock = self.scenario, draws.start_clock(self.key, trial)
        reported, left_over = divmod(trial + 1, self.experiment.get("evaluate_every", 1))
        is_learning = left_over or "evaluate_every" not in self.experiment
        pairs = Pairs(s, clock)
        kept = {key: value for key, value in self.values.items() if s.is_kept(*key) or not pairs.takes_part(key[0])}
        self.start, self.steps = Start(s, pairs, clock, trial, self.total_steps, kept, self.counts), []
        self.values = {key: self.start.now(*key) for key in s.variables}
        record = self._states("start:")
        for number in range(self.experiment["max_steps"]):
            step, choosing = self._coming_step(), self._coming_step()
            self.steps.append(step)
            record |= self._choose(step, choosing)
            self.values = {key: step.next(*key) for key in s.variables}
            done = step.definition(None, "done")
            cut = step.rule(s.table("transition").get("truncated", False), ("transition", "truncated"))
            record |= self._states(f"step {number}: next") | self._reward(step)
            if is_learning:
                self.total_steps += 1
            if done or cut:
                break
        self.history.append(([self.start, *self.steps], self._coming_step()))
        for step in self.steps if is_learning else ():
            beliefs.count(self.counts, step)
        if left_over:
            return record
        self._measure(reported - 1)
        return record | {f"metric {name}": value for name, value in self.metrics.items()}

    def _coming_step(self):
        start, number = self.start, len(self.steps)
        clock = draws.step_clock(self.key, start.trial, number)
        return Step(self.scenario, start.pairs, clock, start.trial, number, self.total_steps, self.values)

    def _states(self, label):
        s, pairs = self.scenario, self.start.pairs
        record = {f"{label} {name}": self.values[None, name] for agent, name in s.states if not agent}
        for member in self.start.taking_part():
            own = {name: self.values[member, name] for agent, name in s.states if agent == member.agent}
            if member.agent in pairs.matched:
                own["partner"] = pairs.partner(member).index
            if s.roles(member.agent):
                own["role"] = pairs.role(member)
            record |= {f"{label} {s.member_name(member)}.{name}": value for name, value in own.items()}
        return record

    def _choose(self, step, choosing):
        """Fills in a step's actions. `choosing` is the same step before any is forced, with definitions of its own."""
        s, record, acting = self.scenario, {}, []
        choosing.lists = step.lists
        for member in step.taking_part():
            agent = member.agent
            acts = choosing.rule(s.agents[agent].get("acts", True), ("agents", agent, "acts"), member)
            if acts and s.parts[agent]:
                acting.append(member)
                self.last_choices[member] = choose(choosing, member)
                self.last_actions[member] = self.last_choices[member].action
            elif step.step == 0:
                self.last_actions[member] = first_action(s, agent)
        step.choices = choosing.choices = dict(self.last_choices)
        choosing.actions = dict(self.last_actions)
        for member in acting:
            label = f"step {step.step}: {s.member_name(member)}"
            action = self.last_actions[member] = action_taken(choosing, member)
            record |= {f"{label} sees {name}": value for name, value in observation(self.steps, member).items()}
            record |= {f"{label} does {part}": value for part, value in action.items()}
        step.actions = dict(self.last_actions)
        return record

    def _reward(self, step):
        s, rules, record = self.scenario, self.scenario.table("reward"), {}
        shared = 0.0
        if "all" in rules and any(agent not in rules for agent in s.agents):
            shared = record[f"step {step.step}: reward of all"] = storable(step.rule(rules["all"], ("reward", "all")))
        step.rewards = dict.fromkeys(s.everyone(), 0.0)
        for member in step.taking_part():
            if member.agent in rules:
                step.rewards[member] = storable(step.rule(rules[member.agent], ("reward", member.agent), member))
                record[f"step {step.step}: reward of {s.member_name(member)}"] = step.rewards[member]
            else:
                step.rewards[member] = shared
        return record

    def _mean_reward(self, step):
        s, members = self.scenario, step.taking_part()
        counted = [m for m in members if s.parts[m.agent] or m.agent in s.table("reward")] or members
        return total(step.rewards[member] for member in counted) / len(counted)

    def _measure(self, reported):
        """Updates `metrics` after the reported trial of that number. One that is not taken keeps its value."""
        last = self.steps[-1]
        self.metrics["steps"], self.metrics["truncated"] = len(self.steps), int(not last.definition(None, "done"))
        self.metrics["return"] = total(map(self._mean_reward, self.steps))
        if "until" in self.experiment:
            self.ended = bool(last.rule(self.experiment["until"], ("experiment", "until")))
            self.metrics |= {"ended": int(self.ended), "trials_played": last.trial + 1}
        for name, metric in self.scenario.table("metrics").items():
            (fold,) = metric.keys() - {"every"}
            is_runs_last = reported == reported_trials(self.experiment) - 1 or (self.ended and fold == "last")
            if reported % metric.get("every", 1) == 0 or is_runs_last:
                steps = [last] if fold == "last" else self.steps
                stream = [storable(step.rule(metric[fold], ("metrics", name, "of", "0"))) for step in steps]
                self.metrics[name] = total(stream) / len(stream) if fold == "mean" else total(stream)

    def may_have_stopped(self):
        """Whether the engine may stop in the latest trial. The first trial answers for the earlier phases too."""
        trials = self.history if self.start.trial == 0 else self.history[-1:]
        return any(something_needless_fails(*trial) for trial in trials)


def something_needless_fails(moments, coming):
    """Whether something fails that a trial did not need, and that the engine is free to evaluate.

    A trial that is cut short bootstraps, so it asks which actions would be legal in the step that never comes.
    """
    has_legal = any("legal" in table for table in coming.scenario.agents.values())
    if has_legal and not moments[-1].definition(None, "done"):
        try:
            for member in coming.taking_part():
                legal_actions(coming, member)
        except (Stop, Unspecified):
            return True
    return any(moment.something_unread_fails() for moment in [*moments, coming])

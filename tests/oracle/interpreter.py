"""Plays the trials of a scenario whose learners are all `fixed` or `random`, and writes down what happens.

A trial's record is a flat dict, in the order of events, such as {"step 0: crew[1] sees at": 2, "metric return": 0.5}.
"""

from collections import Counter

from . import beliefs, draws
from .curves import reported_trials
from .functions import total
from .meetings import Pairs
from .moment import Start, Step
from .observations import observation
from .policies import chosen_action, first_action, legal_actions
from .scenario import Scenario
from .values import Stop, Unspecified, storable


class Run:
    """Run 0 of a scenario. `start` and `steps` are those of the latest trial."""

    def __init__(self, document):
        s = self.scenario = Scenario(document)
        self.experiment, self.seed = document["experiment"], document["experiment"].get("seed", 0)
        self.values, self.metrics, self.ended = {}, {}, False
        self.last_actions = {member: first_action(s, member.agent) for member in s.everyone()}
        self.start, self.steps, self.counts = None, [], Counter()

    def play(self, trial):
        """Returns the record of the next trial. Raises `Stop` if the run stops in it."""
        s, clock = self.scenario, draws.start_clock(self.seed, 0, trial)
        pairs = Pairs(s, clock)
        kept = {key: value for key, value in self.values.items() if s.is_kept(*key) or not pairs.takes_part(key[0])}
        self.start, self.steps = Start(s, pairs, clock, trial, kept, self.counts), []
        self.values = {key: self.start.now(*key) for key in s.variables}
        record = self._states("start:")
        for number in range(self.experiment["max_steps"]):
            step = self._coming_step()
            self.steps.append(step)
            record |= self._choose(step)
            self.values = {key: step.next(*key) for key in s.variables}
            done = step.definition(None, "done")
            cut = step.rule(s.table("transition").get("truncated", False), ("transition", "truncated"))
            record |= self._states(f"step {number}: next") | self._reward(step)
            if done or cut:
                break
        reported, left_over = divmod(trial + 1, self.experiment.get("evaluate_every", 1))
        for step in self.steps if left_over or "evaluate_every" not in self.experiment else ():
            beliefs.count(self.counts, step)
        if left_over:
            return record
        self._measure(reported - 1)
        return record | {f"metric {name}": value for name, value in self.metrics.items()}

    def _coming_step(self):
        start, number = self.start, len(self.steps)
        clock = draws.step_clock(self.seed, 0, start.trial, number)
        return Step(self.scenario, start.pairs, clock, start.trial, number, self.values)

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

    def _choose(self, step):
        s, record = self.scenario, {}
        for member in step.taking_part():
            agent, label = member.agent, f"step {step.step}: {s.member_name(member)}"
            acts = step.rule(s.agents[agent].get("acts", True), ("agents", agent, "acts"), member)
            if acts and s.parts[agent]:
                action = self.last_actions[member] = chosen_action(step, member)
                record |= {f"{label} sees {name}": value for name, value in observation(self.steps, member).items()}
                record |= {f"{label} does {part}": value for part, value in action.items()}
            elif step.step == 0:
                self.last_actions[member] = first_action(s, agent)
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
        """Whether something fails that the latest trial did not need, and that the engine is free to evaluate.

        A trial that is cut short bootstraps, so it asks which actions would be legal in the step that never comes.
        """
        moments = [self.start, *self.steps]
        has_legal = any("legal" in table for table in self.scenario.agents.values())
        if has_legal and not self.steps[-1].definition(None, "done"):
            moments.append(self._coming_step())
            try:
                for member in self.start.taking_part():
                    legal_actions(moments[-1], member)
            except (Stop, Unspecified):
                return True
        return any(moment.something_unread_fails() for moment in moments)

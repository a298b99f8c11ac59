"""Plays the trials of a scenario whose agents all use the `fixed` learner, and writes down what happens.

A trial's record is a flat dict, in the order of events, such as {"step 0: crew[1] sees at": 2, "metric return": 0.5}.
"""

import math

from . import draws
from .functions import total
from .moment import Start, Step
from .scenario import Scenario
from .values import NOTHING, storable


class Run:
    """Run 0 of a scenario. `moments` holds the start and the steps of the latest trial."""

    def __init__(self, document):
        self.scenario, self.experiment = Scenario(document), document["experiment"]
        self.kept, self.moments = {}, []

    def play(self, trial):
        """Returns the record of the next trial. Raises `Stop` if the run stops in it."""
        s, seed = self.scenario, self.experiment.get("seed", 0)
        start = Start(s, draws.start_clock(seed, 0, trial), trial, 0, dict(self.kept))
        self.moments = [start]
        values = {key: start.now(*key) for key in start.variables()}
        record = self._states("start:", values)
        streams = {name: [] for name in ("return", *s.table("metrics"))}
        for number in range(self.experiment["max_steps"]):
            step = Step(s, draws.step_clock(seed, 0, trial, number), trial, number, values)
            self.moments.append(step)
            record |= self._choose(step)
            values = {key: step.next(*key) for key in step.variables()}
            done = bool(step.definition(None, "done"))
            cut = step.rule(s.table("transition").get("truncated", False), ("transition", "truncated"))
            record |= self._states(f"step {number}: next", values) | self._reward(step)
            streams["return"].append(self._mean_reward(step))
            for name, metric in s.table("metrics").items():
                (text,) = metric.values()
                streams[name].append(storable(step.rule(text, ("metrics", name, "of", "0"))))
            if done or cut:
                break
        self.kept = {key: value for key, value in values.items() if self._is_kept(*key)}
        record |= {"metric steps": number + 1, "metric truncated": int(not done)}
        for name, stream in streams.items():
            (fold,) = s.table("metrics", name) or ["sum"]
            folds = {"sum": total(stream), "mean": total(stream) / len(stream), "last": stream[-1]}
            record[f"metric {name}"] = folds[fold]
        return record

    def _is_kept(self, member, name):
        s, agent = self.scenario, member and member.agent
        return s.states.get((agent, name), {}).get("keep") or name in s.table("agents", agent, "groups")

    def _states(self, label, values):
        s = self.scenario
        return {
            f"{label} {s.member_name(member)}.{name}" if member else f"{label} {name}": values[member, name]
            for agent, name in s.states
            for member in s.owners(agent)
        }

    def _choose(self, step):
        s, record = self.scenario, {}
        for member in s.everyone():
            agent, label = member.agent, f"step {step.step}: {s.member_name(member)}"
            acts = step.rule(s.agents[agent].get("acts", True), ("agents", agent, "acts"), member)
            if not s.parts[agent]:
                continue
            if acts:
                policy = self._policy(step, member)
                action = {p: step.stored(policy[p], ("action", agent, p), member, p) for p in s.parts[agent]}
                seen = self._observation(step, member) | self._memory(step, member)
                record |= {f"{label} sees {name}": value for name, value in seen.items()}
                record |= {f"{label} does {part}": value for part, value in action.items()}
            elif step.step == 0:
                action = {part: s.domain(agent, part)[0] for part in s.parts[agent]}
            else:
                action = self.moments[-2].actions[member]
            step.actions[member] = action
        return record

    def _policy(self, step, member):
        """Returns the expression for each part of a member's action."""
        table = self.scenario.agents[member.agent]
        for name, group in table.get("groups", {}).items():
            if step.now(member, name):
                return group["learner"]["action"]
        return table["learner"]["action"]

    def _seen(self, step, member):
        """Returns {label: (value, every value that it could have)} for what a member observes, memory apart."""
        s, agent = self.scenario, member.agent
        table, seen = s.table("observations", agent), {}
        goal = table.get("goal")
        for name in table.get("states", []) + ([] if not goal else ["goal" if goal is True else goal]):
            if (agent, name) in s.states:
                seen[f"{agent}.{name}"] = step.now(member, name), s.domain(agent, name)
            else:
                seen[name] = step.now(None, name), s.domain(None, name)
        for owner, name in [*s.sensors, *s.heard]:
            if owner == agent:
                unread = [] if "start" in (s.sensors.get((agent, name)) or table["sound"]) else [NOTHING]
                seen[f"{agent}.{name}"] = step.now(member, name), s.domain(agent, name) + unread
        if "belief" in table:
            bins = table["belief"].get("bins", 10)
            for k, p in list(enumerate(step.now(member, "belief")))[1:]:
                seen[f"{agent}.belief_bin_{k}"] = min(math.floor(p * bins), bins - 1), list(range(bins))
        return dict(sorted(seen.items()))

    def _observation(self, step, member):
        return {label.rpartition(".")[2]: value for label, (value, _) in self._seen(step, member).items()}

    def _memory(self, step, member):
        """Returns past observations and actions as a replay shows them: each as its number among all there can be."""
        s, agent, remembered = self.scenario, member.agent, {}
        length = s.table("observations", agent).get("memory", 0)

        def observation(at):
            return self._seen(at, member).values()

        def action(at):
            return [(at.actions.get(member, {}).get(part), s.domain(agent, part)) for part in s.parts[agent]]

        for name, parts_at, count in (("observation", observation, length - 1), ("action", action, length)):
            for ago in range(1, count + 1):
                size = math.prod(len(domain) for _, domain in parts_at(step))
                if size > 1:  # the number after the last stands for "nothing yet"
                    past = size if ago > step.step else number_of(parts_at(self.moments[-1 - ago]))
                    remembered[f"{name}_{ago}_ago"] = past
        return remembered

    def _reward(self, step):
        s, rules = self.scenario, self.scenario.table("reward")
        is_shared = any(agent not in rules for agent in s.agents)
        shared = storable(step.rule(rules.get("all", 0), ("reward", "all"))) if is_shared else None
        for member in s.everyone():
            if member.agent in rules:
                step.rewards[member] = storable(step.rule(rules[member.agent], ("reward", member.agent), member))
            else:
                step.rewards[member] = shared
        record = {f"step {step.step}: reward of all": shared} if is_shared and "all" in rules else {}
        own = [member for member in s.everyone() if member.agent in rules]
        return record | {f"step {step.step}: reward of {s.member_name(member)}": step.rewards[member] for member in own}

    def _mean_reward(self, step):
        s = self.scenario
        counted = [m for m in s.everyone() if s.parts[m.agent] or m.agent in s.table("reward")] or s.everyone()
        return total(step.rewards[member] for member in counted) / len(counted)

    def may_have_stopped(self):
        """Whether a definition, or an item of a list, that was not needed in the latest trial fails.

        A definition is evaluated once a step "if anything reads it", even from a branch that is not taken.
        """
        return any(moment.some_definition_fails() or moment.an_item_failed for moment in self.moments)


def number_of(parts):
    """Returns the position of some (value, domain) pairs among all combinations. The last varies fastest."""
    number = 0
    for value, domain in parts:
        number = number * len(domain) + domain.index(value)
    return number

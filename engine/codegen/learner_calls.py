"""Writes the calls to one learner's methods, and works out their arguments."""

import dis
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import prod

from ..contracts.learner import Experience, Turn
from ..contracts.optional_methods import has_own, why_no_probability
from ..contracts.settings import Kind
from ..errors import ScenarioError
from ..expressions.layout import Field
from ..expressions.lists import Member
from ..expressions.operators import radix, truth
from ..expressions.scope import Scope
from ..expressions.values import EXACT, Scalar
from ..runtime.draws import stream
from ..runtime.machine import within
from ..scenario.resolved import Agent
from .features import write_chosen_on
from .learner_layout import LEGAL_ACTIONS, Inputs, LearnerGroup
from .scenario_translator import ScenarioTranslator
from .schedules import DeferredChecks, Schedules
from .team_totals import TeamTotals

_RATES = (Kind.SCHEDULE, Kind.EXPLORATION)
_ALL_KINDS = (*_RATES, Kind.ACTION)
_SAME_TIES = "1"
"""A key that never changes, so that a greedy choice between equal values changes only when they do."""


class LearnerCalls:
    """Writes the loops over the members of one learner group. `position` is its place among the run's tables."""

    def __init__(self, translator: ScenarioTranslator, group: LearnerGroup, position: int) -> None:
        self.translator, self.out, self.world, self.group = translator, translator.out, translator.world, group
        self.agent, self.assignment = translator.scenario.agents[group.agents[0]], group.assignment(translator.scenario)
        self.tables = self.out.let(f"{group.name}_tables", f"tables[{position}]")
        self.checks = DeferredChecks(self.out, self.assignment)
        self.schedules = Schedules(translator, group, self.checks)

    def write_readouts(self) -> None:
        """Each member whose turn it is says what it would do greedily, and how likely each action is, if asked."""
        group, out, readouts = self.group, self.out, self.world.readouts
        greedy = {agent: readouts[agent, "greedy"] for agent in group.agents if (agent, "greedy") in readouts}
        chances = {a: readouts[a, "probability"] for a in group.agents if (a, "probability") in readouts}
        if why_no_probability(type(self.assignment.learner)):  # a rule that asks this learner is refused
            chances = {}
        if not (greedy or chances):
            return
        with self._members() as me, out.only_if(self._acting(me) if group.pending else ""):
            self._hand_over_mask(me, keep=True)
            if greedy:
                for agent, member, own in self._own_actions(me, self._choose(me, group.observation, greedy=True)):
                    if agent in greedy:
                        out.assign(greedy[agent].at(member), own)
            if chances:
                self._write_probabilities(me, chances)

    def _write_probabilities(self, me: Member, chances: dict[str, Field]) -> None:
        """A member of a team takes an action with the total chance of the joint actions that have it."""
        out, action = self.out, self.out.names.fresh("action")
        turn, rates = self._turn(me, self.group.observation, _ALL_KINDS)
        shares = [
            (chances[agent], member, own) for agent, member, own in self._own_actions(me, action) if agent in chances
        ]
        for field, member, _ in shares:
            with out.inside(f"for {action} in range({field.shape[1]}):"):
                out.assign(field.at(member, action), "0.0")
        with out.inside(f"for {action} in range({self.group.task.actions}):"):
            chance = out.let("probability", f"{self._method('probability')}({self.tables}, {turn}, {rates}, {action})")
            self.checks.add(f"(0 <= {chance}) & ({chance} <= 1 + 1e-9)", None, "gave a probability outside 0 to 1.")
            for field, member, own in shares:
                out.line(f"{field.at(member, own)} += {chance}")

    def write_act(self) -> None:
        """Each member whose turn it is chooses an action."""
        with self._members() as me, self.out.only_if(self._acting(me) if self.group.pending else ""):
            self._hand_over_mask(me, keep=True)
            self._store_action(me, self._choose(me, self.group.observation))
            for inputs in filter(None, (self.group.features, self.group.state)):
                write_chosen_on(self.translator, inputs, me)

    def write_begin_trial(self) -> None:
        with self._members() as me:
            self._hand_over_mask(me)
            kinds = _RATES if self._reads_rates("begin_trial") else ()
            turn, rates = self._turn(me, self.group.next_observation, kinds, key=self._key(me, "begin_trial"))
            self.out.line(f"{self._method('begin_trial')}({self.tables}, {turn}, {rates})")

    def write_end_trial(self) -> None:
        with self._members() as me:
            turn, rates = self._turn(me, self.group.next_observation, _RATES, key=self._key(me, "end_trial"))
            self.out.line(f"{self._method('end_trial')}({self.tables}, {turn}, {rates}, not w.done)")

    def write_initialise(self, me: Member) -> None:
        """Has the learner fill the new tables of a member, if it has a way of its own."""
        if has_own(self.assignment.learner, "initialise"):
            turn = self._turn_at(me, *self.place(me, "0"), "True", self._key(me, "initialise", self.owner(me)))
            self.out.line(f"{self._method('initialise')}({self.tables}, {turn})")

    def _choose(self, me: Member, observation: Field, greedy: bool = False, key: str = "") -> str:
        """Calls the learner's `act`, and returns the name of the action. The run stops if it is not a legal one."""
        group, out = self.group, self.out
        turn, rates = self._turn(me, observation, _ALL_KINDS, greedy, key)
        action = out.let("action", f"{self._method('act')}({self.tables}, {turn}, {rates})")
        exists = out.let("is_action", f"(0 <= {action}) & ({action} < {group.task.actions}) & ({action} % 1 == 0)")
        self.checks.add(exists, None, "chose an action that does not exist.")
        action = out.let("action", f"int({action}) if {exists} else 0")
        if group.chosen_among:
            legal = f"{group.chosen_among.at(me.index.code, action)} or not {exists}"
            self.checks.add(legal, None, "chose an action that is not legal.")
        return action

    def write_steps_unchanged(self) -> None:
        """Counts one more step for which each member's greedy policy has stood, until `learn` finds otherwise."""
        if any((agent, "unchanged") in self.world.readouts for agent in self.group.agents):
            with self._members() as me:
                for counter in self._counters(me):
                    self.out.line(f"{counter} += 1")

    def _counters(self, me: Member) -> list[str]:
        """Returns code for `unchanged` of a member, or of all of a team, if any rule reads it."""
        members = self.group.deciding_with(me.index.code, self.translator.scenario)
        fields = ((self.world.readouts.get((agent, "unchanged")), member) for agent, member in members)
        return [field.at(member) for field, member in fields if field]

    def write_worth(self) -> None:
        """Each member that is about to learn says what it expects from its next observation on."""
        with self._members() as me, self.out.only_if(self._is_due(me)):
            self._hand_over_mask(me)
            turn, rates = self._turn(me, self.group.next_observation, _RATES if self._reads_rates("worth") else ())
            worth = f"{self._method('worth')}({self.tables}, {turn}, {rates})"
            self.out.assign(self.group.worth.at(me.index.code), worth)

    def write_contributions(self, team: TeamTotals) -> None:
        """Each member adds its part to the team's total. So does a frozen one, which is still part of the team."""
        with self._members() as me, self.out.only_if(self._is_due(me)):
            reward, discount = self._owed(me)
            experience, rates = self._experience(me, reward, discount, count_visits=False)
            team.add(
                me, reward, self.out.let("part", f"{self._method('contribute')}({self.tables}, {experience}, {rates})")
            )

    def write_learn(self, team: TeamTotals | None) -> None:
        """Each member learns from its last choice: at once, or if it takes turns, when its next turn comes."""
        out, pending = self.out, self.group.pending
        watched = bool(self.group.tables) and any((a, "unchanged") in self.world.readouts for a in self.group.agents)
        with self._members() as me:
            reward, discount = self._owed(me)
            if pending:
                out.assign(pending.reward.at(me.index.code), reward)
                out.assign(pending.discount.at(me.index.code), discount)
            with out.only_if(self._is_due(me)):
                experience, rates = self._experience(me, reward, discount, count_visits=True, team=team)
                greedy_before = self._greedy_as_chosen(me) if watched else ""
                out.line(f"{self._method('learn')}({self.tables}, {experience}, {rates})")
                if watched:
                    with out.inside(f"if {self._greedy_as_chosen(me)} != {greedy_before}:"):
                        self.write_policy_changed(me)
                if pending:
                    out.assign(pending.waiting.at(me.index.code), "False")
        self.write_shared_policy_changed()

    def _greedy_as_chosen(self, me: Member) -> str:
        """Returns the name of the greedy action at the observation on which a member last chose."""
        return self._choose(me, self._chosen_at, greedy=True, key=_SAME_TIES)

    def write_policy_changed(self, me: Member) -> None:
        """Sets a member's `unchanged` to 0. If all share one policy, `write_shared_policy_changed` must follow."""
        if self.group.task.shared and self._counters(me):
            self.out.assign(self.translator.once((self.group, "changed"), "changed", self._new_flag), "True")
        else:
            for counter in self._counters(me):
                self.out.assign(counter, "0")

    def write_shared_policy_changed(self) -> None:
        if self.group.task.shared and (self.agent.name, "unchanged") in self.world.readouts:
            changed = self.translator.once((self.group, "changed"), "changed", self._new_flag)
            with self.out.inside(f"if {changed}:"), self._members(unmatched_too=True) as me:
                self.out.assign(self._counters(me)[0], "0")

    def _new_flag(self) -> str:
        return self.out.let("policy_changed", "False")

    @property
    def _chosen_at(self) -> Field:
        return self.group.pending.observation if self.group.pending else self.group.observation

    def _owed(self, me: Member) -> tuple[str, str]:
        """Returns code for a member's discounted rewards since its last choice, and for the discount since then."""
        reward, discount, pending = self._reward(me), self.schedules.rate(me, "gamma", None), self.group.pending
        if discount is None:
            raise ScenarioError(self.assignment.paths["gamma"], "gamma cannot depend on visits.")
        if not pending:
            return reward, discount
        owed, so_far = pending.reward.at(me.index.code), pending.discount.at(me.index.code)
        return self.out.let("owed", f"{owed} + {so_far} * {reward}"), self.out.let("so_far", f"{so_far} * {discount}")

    def _experience(
        self, me: Member, reward: str, discount: str, count_visits: bool, team: TeamTotals | None = None
    ) -> tuple[str, str]:
        """Returns code for the `Experience` of a member's last choice, and for the rates that go with it."""
        group, out, done = self.group, self.out, self.translator.load("w.done")
        row, lane = self._place(me, self._chosen_at)
        played = self._joint(group.members(self.translator.scenario)) if group.team else self._action(me)
        action = out.let("action", self._within(played, group.task.actions))
        visits = {
            Kind.SCHEDULE: self._visits(Kind.SCHEDULE, row, action, lane, count_visits),
            Kind.EXPLORATION: self._visits(Kind.EXPLORATION, row, "0", lane, count_visits),
        }
        discount = out.let("discount", f"0.0 if {done} else {discount}")
        target = out.let("target", f"{reward} + {discount} * {group.worth.at(me.index.code)}")
        others = self._within(self._others(me), group.task.others) if self.assignment.learner.sees_others else "0"
        next_row, key = self._place(me, group.next_observation)[0], self._key(me, "learn")
        parts = [row, lane, action, reward, target, done, next_row, others, key, discount]
        parts += [me.index.code, self.owner(me), f"{self.translator.load('w.over')} > {done}"]
        for inputs in (group.features, group.state):
            parts += [self._parts(me, inputs, as_chosen=True), self._parts(me, inputs)]
        parts += team.of(me) if team else ("1", "0.0", "0.0")
        self._hand_over_mask(me, of_last_choice=True)
        experience = out.let("experience", f"{out.module.use('Experience', Experience)}({', '.join(parts)})")
        return experience, self.schedules.rates(me, _RATES, visits)

    def _parts(self, me: Member, inputs: Inputs | None, as_chosen: bool = False) -> str:
        """Returns code for a member's features. A learner in ordinary Python gets a copy, which it may keep."""
        if inputs is None:
            return "None"
        parts = (inputs.chosen_on if as_chosen else inputs.coming).at(me.index.code)
        return parts if self.assignment.learner.compiled else f"{parts}.copy()"

    def _hand_over_mask(self, me: Member, keep: bool = False, of_last_choice: bool = False) -> None:
        """Copies a member's legal actions to where the learner looks. With `keep` they are kept for its `learn`."""
        group, out = self.group, self.out
        if not group.chosen_among:
            return
        action = out.names.fresh("action")
        kept = group.chosen_among.at(me.index.code, action)
        with out.inside(f"for {action} in range({group.task.actions}):"):
            legal = kept if of_last_choice else out.let("legal", self._is_legal(me, action))
            out.assign(f"{self.tables}.{LEGAL_ACTIONS}[{action}, 0]", legal)
            if keep:
                out.assign(kept, legal)

    def _is_legal(self, me: Member, action: str) -> str:
        """Returns code that is 1 if an action is legal. A team's is if each member's part of it is."""
        masks = self.world.legal
        if not self.group.team:
            return masks[me.agent].at(me.index.code, action)
        return " & ".join(masks[agent].at(member, own) for agent, member, own in self._shares(action) if agent in masks)

    def _shares(self, joint_action: str) -> list[tuple[str, int, str]]:
        """Returns each member of a team, as its agent and index, with code for its share of a joint action."""
        members = self.group.members(self.translator.scenario)
        sizes = [agent.actions for agent, _ in members]
        shares = [f"{joint_action} // {prod(sizes[i + 1 :])} % {size}" for i, size in enumerate(sizes)]
        return [(agent.name, member, share) for (agent, member), share in zip(members, shares, strict=True)]

    def _own_actions(self, me: Member, action: str) -> Sequence[tuple[str, int | str, str]]:
        """Returns `_shares` for a team, and otherwise the member with the whole action."""
        return self._shares(action) if self.group.team else [(me.agent, me.index.code, action)]

    @contextmanager
    def _members(self, unmatched_too: bool = False) -> Iterator[Member]:
        """Loops over the members that this learner decides for. A team is one member."""
        out, where = self.out, self.assignment.where
        with self.translator.each(self.agent, just_one=self.group.team, unmatched_too=unmatched_too) as me:
            test = self.translator.rule(Scope.of(where, me), partial(truth, out)).code if where else ""
            with out.inside(f"if {test}:" if test else "", certain=True):
                yield me
        self.checks.write()

    def _method(self, name: str) -> str:
        """Returns the name by which the source calls one of the learner's methods."""
        return self.out.module.use_plugin(f"{self.group.name}_{name}", self.group.method(name))

    def _within(self, code: str, length: int) -> str:
        """Returns code for an index that makes its range known, so that the learner's use of it needs no check."""
        return f"{self.out.module.use('within', within)}({code}, {length})"

    def owner(self, me: Member) -> str:
        """Returns code for which set of tables a member uses."""
        return me.index.code if self.group.task.owners > 1 else "0"

    def place(self, me: Member, observation: str) -> tuple[str, str]:
        """Returns code for the row and the lane at which a member keeps an observation. See `LearnerGroup.place`."""
        if self.group.lanes > 1 or self.group.task.owners == 1:
            return observation, self.owner(me)
        return self.out.let("row", f"{me.index.code} * {self.group.rows_each} + {observation}"), "0"

    def _place(self, me: Member, observation: Field) -> tuple[str, str]:
        """Returns the `place` of the observation that is in a field."""
        code = observation.at(me.index.code) if observation.shape else self.translator.load(observation)
        return self.place(me, self._within(code, self.group.rows_each))

    def _key(self, me: Member, purpose: str, whose: str = "") -> str:
        """Returns code for a member's random key. `purpose` names its stream, so changing it changes every result."""
        key = f"mix({self.translator.step_key()}, {stream(purpose, self.group.name):#x})"
        return f"split({key}, {whose or me.index.code})" if self.group.task.members > 1 else f"({key} >> 8)"

    def _visits(self, kind: Kind, row: str, column: str, lane: str, count: bool) -> Scalar | None:
        """Returns the number of visits, this one included, if a schedule reads it. With `count` it is stored too."""
        if kind not in self.group.visits:
            return None
        table = f"{self.tables}.{self.group.visits[kind].name}"
        name = self.out.let("visits", f"read({table}, {row}, {column}, {lane}) + 1.0")
        if count:
            self.out.line(f"write({table}, {row}, {column}, {lane}, {name})")
        return Scalar(name, "float", 1, EXACT)

    def _turn(
        self, me: Member, observation: Field, kinds: tuple[Kind, ...], greedy: bool = False, key: str = ""
    ) -> tuple[str, str]:
        """Returns code for the `Turn` and the rates that `act` and `worth` are given."""
        row, lane = self._place(me, observation)
        visits = {Kind.EXPLORATION: self._visits(Kind.EXPLORATION, row, "0", lane, count=False)}
        learning = "False" if greedy or not self.assignment.learns else self.translator.load("w.learning")
        turn = self._turn_at(me, row, lane, learning, key or self._key(me, "act"))
        return turn, self.schedules.rates(me, kinds, visits)

    def _turn_at(self, me: Member, row: str, lane: str, learning: str, key: str) -> str:
        parts = [row, lane, learning, key, me.index.code, self.owner(me)]
        parts += [self._parts(me, self.group.features), self._parts(me, self.group.state)]
        return f"{self.out.module.use('Turn', Turn)}({', '.join(parts)})"

    def _reads_rates(self, method: str) -> bool:
        """Most learners' `worth` does not, and then the coming step's schedules need not be worked out twice."""
        code = getattr(self.assignment.learner, method).__code__
        return any(code.co_varnames[code.co_argcount - 1] in str(op.argval) for op in dis.get_instructions(code))

    def _action(self, me: Member) -> str:
        return self.world.action[me.agent].at(me.index.code)

    def _acting(self, me: Member) -> str:
        return self.world.acting[me.agent].at(me.index.code)

    def _store_action(self, me: Member, action: str) -> None:
        group, out, at = self.group, self.out, me.index.code
        for agent, member, own in self._own_actions(me, action):
            out.assign(self.world.action[agent].at(member), own)
        if group.pending:
            out.assign(group.pending.waiting.at(at), "w.learning")
            out.assign(group.pending.observation.at(at), group.observation.at(at))
            out.assign(group.pending.reward.at(at), "0.0")
            out.assign(group.pending.discount.at(at), "1.0")

    def _is_due(self, me: Member) -> str:
        """Returns the test that a member which takes turns can learn now: its turn has come, or the trial is over."""
        if not self.group.pending:
            return ""
        return f"{self.group.pending.waiting.at(me.index.code)} and (w.over or {self._acting(me)})"

    def _reward(self, me: Member) -> str:
        """Returns code for a member's reward. A team's is the mean over its members."""
        world = self.world
        if not any(name in world.reward for name in self.group.agents):
            return self.translator.load(world.shared_reward)
        if not self.group.team:
            return world.reward[me.agent].at(me.index.code)
        members = self.group.members(self.translator.scenario)
        return f"({' + '.join(world.reward_of(agent.name).at(m) for agent, m in members)}) / {len(members)}"

    def _joint(self, members: list[tuple[Agent, int]]) -> str:
        """Returns code for the number of some members' joint action."""
        return radix([(self.world.action[agent.name].at(member), agent.actions) for agent, member in members])

    def _others(self, me: Member) -> str:
        """Returns code for a partner's action, or else for everyone's joint action with this member's taken out."""
        if self.agent.match and not self.group.team:
            return self.world.action[me.agent].at(self.world.after(self.agent.variables["partner"]).at(me.index.code))
        group, agents = self.group, [agent for agent in self.translator.scenario.agents.values() if agent.actions > 1]
        members = [(agent, member) for agent in agents for member in range(agent.members)]
        if group.team or group.task.actions == 1:
            return self._joint([(agent, member) for agent, member in members if agent.name not in group.agents])
        sizes = [agent.actions for agent, _ in members]
        strides = [prod(sizes[i + 1 :]) for i, (agent, _) in enumerate(members) if agent.name == me.agent]
        joint = self.out.let("joint", self._joint(members))
        stride = self.out.module.table("strides", strides).at(me.index.code)
        return f"{joint} // ({stride} * {group.task.actions}) * {stride} + {joint} % {stride}"

"""Writes the calls to one learner's methods."""

import dis
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ..contracts.optional_methods import has_own, why_no_probability
from ..expressions.layout import Field
from ..expressions.lists import Member
from ..expressions.operators import truth
from ..expressions.scope import Scope
from .features import write_chosen_on
from .learner_arguments import ALL_KINDS, RATES, LearnerArguments
from .team_totals import TeamTotals

_SAME_TIES = "1"
"""A key that never changes, so that a greedy choice between equal values changes only when they do."""


class LearnerCalls(LearnerArguments):
    """Writes the loops over the members of one learner group."""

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
        turn, rates = self._turn(me, self.group.observation, ALL_KINDS)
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
            kinds = RATES if self._reads_rates("begin_trial") else ()
            turn, rates = self._turn(me, self.group.next_observation, kinds, key=self._key(me, "begin_trial"))
            self.out.line(f"{self._method('begin_trial')}({self.tables}, {turn}, {rates})")

    def write_end_trial(self) -> None:
        with self._members() as me:
            turn, rates = self._turn(me, self.group.next_observation, RATES, key=self._key(me, "end_trial"))
            self.out.line(f"{self._method('end_trial')}({self.tables}, {turn}, {rates}, not w.done)")

    def write_initialise(self, me: Member) -> None:
        """Has the learner fill the new tables of a member, if it has a way of its own."""
        if has_own(self.assignment.learner, "initialise"):
            turn = self._turn_at(me, *self.place(me, "0"), "True", self._key(me, "initialise", self.owner(me)))
            self.out.line(f"{self._method('initialise')}({self.tables}, {turn})")

    def _ask(self, me: Member, observation: Field, greedy: bool, key: str = "") -> str:
        """Calls the learner's `act`, and returns the name of its answer."""
        turn, rates = self._turn(me, observation, ALL_KINDS, greedy, key)
        return self.out.let("action", f"{self._method('act')}({self.tables}, {turn}, {rates})")

    def _choose(self, me: Member, observation: Field, greedy: bool = False) -> str:
        """Returns the name of the action that the learner chooses. The run stops if it is not a legal one."""
        group, out, action = self.group, self.out, self._ask(me, observation, greedy)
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
            turn, rates = self._turn(me, self.group.next_observation, RATES if self._reads_rates("worth") else ())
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
        """Returns the name of the greedy action where a member last chose. It is only compared, and not checked."""
        return self._ask(me, self._chosen_at, greedy=True, key=_SAME_TIES)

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

    def _reads_rates(self, method: str) -> bool:
        """Most learners' `worth` does not, and then the coming step's schedules need not be worked out twice."""
        code = getattr(self.assignment.learner, method).__code__
        return any(code.co_varnames[code.co_argcount - 1] in str(op.argval) for op in dis.get_instructions(code))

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

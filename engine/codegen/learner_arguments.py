"""Works out what a learner's methods are given: the turn or the experience, the rates, and the mask."""

from math import prod

from ..contracts.learner import Experience, Turn
from ..contracts.settings import Kind
from ..errors import ScenarioError
from ..expressions.layout import Field
from ..expressions.lists import Member
from ..expressions.operators import radix
from ..expressions.values import EXACT, Scalar
from ..runtime.draws import stream
from ..runtime.machine import within
from ..scenario.resolved import Agent
from .learner_layout import LEGAL_ACTIONS, Inputs, LearnerGroup
from .scenario_translator import ScenarioTranslator
from .schedules import DeferredChecks, Schedules
from .team_totals import TeamTotals

RATES = (Kind.SCHEDULE, Kind.EXPLORATION)
ALL_KINDS = (*RATES, Kind.ACTION)


class LearnerArguments:
    """Writes them for the members of one learner group. `position` is its place among the run's tables."""

    def __init__(self, translator: ScenarioTranslator, group: LearnerGroup, position: int) -> None:
        self.translator, self.out, self.world, self.group = translator, translator.out, translator.world, group
        self.agent, self.assignment = translator.scenario.agents[group.agents[0]], group.assignment(translator.scenario)
        self.tables = self.out.let(f"{group.name}_tables", f"tables[{position}]")
        self.checks = DeferredChecks(self.out, self.assignment)
        self.schedules = Schedules(translator, group, self.checks)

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
        return experience, self.schedules.rates(me, RATES, visits)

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

    def _action(self, me: Member) -> str:
        return self.world.action[me.agent].at(me.index.code)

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

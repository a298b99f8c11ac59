"""A base class with which a plugin offers a PettingZoo environment to coordtui's learners and metrics."""

from functools import cached_property
from math import prod
from typing import Any, ClassVar

from attrs import frozen

from coordtui.engine import Environment, Unsuitable, below

from .naming import agent_names
from .zoo_episodes import Episodes
from .zoo_spaces import SpacePart

MAX_JOINT_ACTIONS = 2**52  # a joint action travels as one number


@frozen
class Zoo(Environment):
    """A subclass declares its settings and writes `make`. Actions must be discrete."""

    compiled: ClassVar[bool] = False
    functions: ClassVar[tuple[str, ...]] = (
        *("zoo_reset", "zoo_step", "zoo_observation", "zoo_present", "zoo_turn", "zoo_legal"),
        *("zoo_reward", "zoo_terminated", "zoo_over"),
    )

    def make(self) -> Any:
        """Returns a new `ParallelEnv` or `AECEnv`. The seed given to `reset`, and the actions, decide an episode."""
        raise NotImplementedError

    @cached_property
    def _episodes(self) -> Episodes:
        try:
            return Episodes(self.make())
        except ImportError as error:
            raise Unsuitable(f"this needs a package that is not installed: {error}.") from None

    def scenario(self) -> dict[str, Any]:
        """The state is `moment`, a number that stands for an episode so far. All else is looked up by it."""
        episodes = self._episodes
        names = agent_names(episodes.agents, ["moment", *self.functions])
        digits = [(name, part) for name, parts in zip(names, episodes.actions, strict=True) for part in parts]
        sizes = [part.size for _, part in digits]
        if prod(sizes) > MAX_JOINT_ACTIONS:
            raise Unsuitable("the agents have more than 2 ** 52 joint actions.")
        terms = [f"({name}.{p.name} - {p.low}) * {prod(sizes[i + 1 :])}" for i, (name, p) in enumerate(digits)]
        has_arrays = any(part.real or part.shape for parts in episodes.observations for part in parts)
        return {
            "title": str(episodes.env),
            "agents": {name: _agent(i, episodes) for i, name in enumerate(names)},
            "states": {"moment": {"real": True, "start": "zoo_reset()"}},
            "observations": {name: {"sensors": _sensors(i, episodes.observations[i])} for i, name in enumerate(names)},
            "transition": {
                "moment": f"zoo_step(moment, sum([{', '.join(terms or ['0'])}]))",
                "done": "zoo_terminated(next.moment)",
                "truncated": "zoo_over(next.moment)",
            },
            "reward": {name: f"zoo_reward(next.moment, {i})" for i, name in enumerate(names)},
            "learner": {"use": "actor-critic", "hidden": [64, 64]} if has_arrays else {"epsilon": 0.1},
        }

    def zoo_reset(self, key: int) -> float:
        return self._episodes.reset(below(key, 2**31))

    def zoo_step(self, moment: int, joint_action: int) -> float:
        return self._episodes.step(moment, joint_action)

    def zoo_observation(self, moment: int, agent: int, entry: int, if_absent: float) -> float:
        seen = self._episodes[moment].seen[agent]
        return if_absent if seen is None else seen[entry]

    def zoo_present(self, moment: int, agent: int) -> bool:
        return self._episodes[moment].seen[agent] is not None

    def zoo_turn(self, moment: int, agent: int) -> bool:
        return self._episodes[moment].turn == agent

    def zoo_legal(self, moment: int, agent: int, part: int, position: int) -> bool:
        mask = self._episodes[moment].masks[agent]
        return mask is None or mask[part][position]

    def zoo_reward(self, moment: int, agent: int) -> float:
        return self._episodes[moment].rewards[agent]

    def zoo_terminated(self, moment: int) -> bool:
        return self._episodes[moment].terminated

    def zoo_over(self, moment: int) -> bool:
        return self._episodes[moment].over


def _domain(part: SpacePart) -> dict[str, Any]:
    return {"real": True} if part.real else {"from": part.low, "to": part.low + part.size - 1}


def _agent(agent: int, episodes: Episodes) -> dict[str, Any]:
    parts = episodes.actions[agent]
    table: dict[str, Any] = {"actions": {part.name: _domain(part) for part in parts}}
    if episodes.masked and parts:
        tests = [f"zoo_legal(moment, {agent}, {i}, me.{part.name} - {part.low})" for i, part in enumerate(parts)]
        table["legal"] = " and ".join(tests)
    if episodes.takes_turns:
        table["acts"] = f"zoo_turn(moment, {agent})"
    return table


def _sensors(agent: int, parts: list[SpacePart]) -> dict[str, Any]:
    def sensor(part: SpacePart, rule: str) -> dict[str, Any]:
        table = {**_domain(part), "start": rule.format("moment"), "value": rule.format("next.moment")}
        return table | {"shape": list(part.shape)} if part.shape else table

    found, first = {}, 0
    for part in parts:
        found[part.name] = sensor(part, _reading(agent, part, first))
        first += part.entries
    return found | {"present": sensor(SpacePart("present", 0, 2), f"zoo_present({{}}, {agent})")}


def _reading(agent: int, part: SpacePart, first: int) -> str:
    """Returns the rule that reads a part whose numbers begin at `first`. It has `{}` in place of the moment."""
    offsets = [f"i{axis} * {prod(part.shape[axis + 1 :])}" for axis in range(len(part.shape))]
    rule = f"zoo_observation({{}}, {agent}, {' + '.join([str(first), *offsets])}, {part.low})"
    for axis, length in reversed(list(enumerate(part.shape))):
        rule = f"[{rule} for i{axis} in range({length})]"
    return rule

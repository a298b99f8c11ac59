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
    """A subclass declares its settings and writes `make`. Every space must be discrete."""

    compiled: ClassVar[bool] = False
    functions: ClassVar[tuple[str, ...]] = (
        *("zoo_reset", "zoo_step", "zoo_observation", "zoo_present", "zoo_legal"),
        *("zoo_reward", "zoo_terminated", "zoo_over"),
    )

    def make(self) -> Any:
        """Returns a new `ParallelEnv`, whose episodes are decided by the seed given to `reset` and the actions."""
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
        return {
            "title": str(episodes.env),
            "agents": {name: _agent(i, episodes.actions[i], episodes.masked) for i, name in enumerate(names)},
            "states": {"moment": {"real": True, "start": "zoo_reset()"}},
            "observations": {name: {"sensors": _sensors(i, episodes.observations[i])} for i, name in enumerate(names)},
            "transition": {
                "moment": f"zoo_step(moment, sum([{', '.join(terms or ['0'])}]))",
                "done": "zoo_terminated(next.moment)",
                "truncated": "zoo_over(next.moment)",
            },
            "reward": {name: f"zoo_reward(next.moment, {i})" for i, name in enumerate(names)},
            "learner": {"epsilon": 0.1},
        }

    def zoo_reset(self, key: int) -> float:
        return self._episodes.reset(below(key, 2**31))

    def zoo_step(self, moment: int, joint_action: int) -> float:
        return self._episodes.step(moment, joint_action)

    def zoo_observation(self, moment: int, agent: int, part: int) -> int:
        seen = self._episodes[moment].seen[agent]
        return self._episodes.observations[agent][part].low if seen is None else seen[part]

    def zoo_present(self, moment: int, agent: int) -> bool:
        return self._episodes[moment].seen[agent] is not None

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
    return {"from": part.low, "to": part.low + part.size - 1}


def _agent(agent: int, parts: list[SpacePart], masked: bool) -> dict[str, Any]:
    table: dict[str, Any] = {"actions": {part.name: _domain(part) for part in parts}}
    if masked and parts:
        tests = [f"zoo_legal(moment, {agent}, {i}, me.{part.name} - {part.low})" for i, part in enumerate(parts)]
        table["legal"] = " and ".join(tests)
    return table


def _sensors(agent: int, parts: list[SpacePart]) -> dict[str, Any]:
    def sensor(part: SpacePart, rule: str) -> dict[str, Any]:
        return {**_domain(part), "start": rule.format("moment"), "value": rule.format("next.moment")}

    found = {part.name: sensor(part, f"zoo_observation({{}}, {agent}, {i})") for i, part in enumerate(parts)}
    return found | {"present": sensor(SpacePart("present", 0, 2), f"zoo_present({{}}, {agent})")}

from typing import ClassVar

import numpy as np
import pytest
from attrs import frozen
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

import coordtui
from coordtui.engine import InputError, registry
from coordtui.engine.bridges.parallel import parallel_env
from coordtui.engine.running.run import Run
from coordtui.plugins.enumeration.enumeration import tables_of
from coordtui.plugins.environments.zoo import Zoo
from coordtui.plugins.environments.zoo_spaces import numbers_of, parts_of, value_of


class Lamps(ParallelEnv):
    """Each agent is paid for naming its lamp, which is 5 or 6. The second may leave after one step."""

    metadata: ClassVar = {"name": "lamps"}
    possible_agents = ("red-1", 2)
    render_mode = None

    def __init__(self, ending, early, seeded):
        self.ending, self.early, self.seeded = ending, early, seeded

    def observation_space(self, agent):
        odd = {"text": spaces.Text(5), "long": spaces.MultiBinary(2)}
        return odd.get(self.ending, spaces.Discrete(2, start=5))

    def action_space(self, agent):
        return spaces.Box(0, 1) if self.ending == "real" else spaces.Discrete(2, start=5)

    def light(self):
        self.lamps = {agent: int(self.rng.integers(5, 7)) for agent in self.agents}
        return self.lamps

    def reset(self, seed=None, options=None):
        self.rng = np.random.default_rng(seed) if self.seeded else getattr(self, "rng", np.random.default_rng(0))
        self.agents, self.steps = list(self.possible_agents), 0
        return self.light(), {}

    def step(self, actions):
        assert list(actions) == self.agents
        self.steps += 1
        rewards = {agent: float(actions[agent] == self.lamps[agent]) for agent in self.agents}
        last, seen = self.steps == 3, self.light()
        terminations = {a: (last and self.ending == "terminated") or (self.early and a == 2) for a in self.agents}
        truncations = dict.fromkeys(self.agents, last and self.ending == "truncated")
        self.agents = [agent for agent in self.agents if not (terminations[agent] or truncations[agent])]
        return seen, rewards, terminations, truncations, {}


@frozen
class Offered(Zoo):
    ending: str = "terminated"
    early: bool = False
    seeded: bool = True

    def make(self):
        if self.ending == "missing":
            import no_such_package  # noqa: F401
        return None if self.ending == "nothing" else Lamps(self.ending, self.early, self.seeded)


@pytest.fixture
def lamps(scenario, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    coordtui.register(Offered, "lamps")
    return lambda text="", **options: scenario(f'environment.use = "lamps"\n{text}', **{"runs": 1, **options})


def means(study):
    (cell,) = coordtui.run(study, plain=True).cells
    return {metric: cell.summary(metric).mean for metric in cell.metrics}


def test_our_learners_learn_it_and_our_metrics_read_it(lamps):
    text = 'experiment.evaluate_every = 2\nlearner.gamma = 0\nmetrics.right.mean = "red_1.action == red_1.observation"'
    assert means(lamps(text, trials=300)) == {"return": 3, "right": 1, "steps": 3, "truncated": 0}


@pytest.mark.parametrize(("ending", "truncated", "ceiling"), [("terminated", 0, 3), ("truncated", 1, 10)])
def test_only_truncation_bootstraps(lamps, ending, truncated, ceiling):
    study = lamps(f'environment.ending = "{ending}"', trials=800)
    run = Run(study.cells[0])
    run.run_until()
    assert run.finals()["truncated"] == truncated
    assert ceiling * 0.7 < run.learners[0].tables["values"].max() <= ceiling  # 3 steps of 1, or 1 / (1 - gamma)


def test_an_agent_that_leaves_is_absent_and_earns_nothing_more(lamps):
    text = """
        environment.early = true
        learner = { use = "fixed", action = "me.observation" }
        metrics = { there.sum = "agent_2.present", earned.sum = "agent_2.reward" }
    """
    assert means(lamps(text, trials=20)) == {"there": 1, "earned": 1, "return": 2, "steps": 3, "truncated": 0}


def test_runs_repeat_whatever_the_workers_and_differ_by_seed(lamps):
    one, many, other = (
        coordtui.run(lamps(runs=6, trials=40, seed=seed), workers=workers, notify=pytest.fail).digest
        for seed, workers in ((0, 1), (0, 4), (1, 1))
    )
    assert one == many != other


def interleaved(study):
    runs = [Run(study.cells[0], number) for number in (0, 1)]
    while not runs[0].finished:
        for run in runs:
            run.run_until(ticks=1)
    return [run.curves()["return"].tolist() for run in runs]


def test_runs_that_are_stepped_in_turn_do_not_disturb_each_other(lamps):
    study = lamps(runs=2, trials=30)
    assert interleaved(study) == coordtui.run(study, plain=True).cells[0].curves("return").tolist()


def test_an_environment_that_ignores_its_seed_is_found_out_when_it_must_repeat(lamps):
    with pytest.raises(InputError, match="same seed and actions gave another episode"):
        interleaved(lamps("environment.seeded = false", trials=30))


def test_a_sound_and_memory_can_be_added(lamps):
    study = lamps('observations.agent_2 = { sound.speaker = "red_1", memory = 1 }', trials=10)
    assert study.cells[0].scenario.agents["red_1"].actions == 4
    assert means(study)["steps"] == 3


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("real", "action space Box.* is not discrete"),
        ("text", "Text.* is not a fixed count"),
        ("nothing", "ParallelEnv"),
        ("missing", "no_such_package"),
    ],
)
def test_what_does_not_suit_is_refused_at_its_line(lamps, ending, reason):
    with pytest.raises(InputError, match=rf"test.toml:1:.*{reason}"):
        lamps(f'environment.ending = "{ending}"')


def test_an_observation_that_does_not_fit_its_space_is_refused(lamps):
    with pytest.raises(InputError, match="red-1 has 1 numbers, and its space has 2"):
        lamps('environment.ending = "long"')


def test_it_has_no_exact_tables(lamps):
    with pytest.raises(InputError, match="keeps its state in Python objects"):
        tables_of(lamps().cells[0])


def test_a_scenario_file_cannot_name_python(scenario):
    with pytest.raises(InputError, match="no environment named"):
        scenario('environment.use = "pettingzoo.classic.rps_v2"')


def test_there_and_back_a_scenario_keeps_its_value(scenario, monkeypatch):
    @frozen
    class Back(Zoo):
        def make(self):
            return parallel_env("dec-tiger")

    monkeypatch.setattr(registry, "_added", {})
    coordtui.register(Back)
    study = scenario('environment.use = "back"\nlearner = { use = "fixed", action = 0 }', runs=1, trials=5)
    assert means(study) == {"return": -6, "steps": 3, "truncated": 0}


def test_every_discrete_space_becomes_numbers_and_comes_back():
    inner = spaces.Tuple([spaces.MultiBinary(2), spaces.Box(-1, 1, (2, 2), np.int8), spaces.Discrete(3, start=-1)])
    space = spaces.Dict({"my cards": spaces.MultiDiscrete([2, 3], start=[1, 4]), "rest": inner}, seed=0)
    parts = parts_of(space, "action")
    assert parts[1][:3] == ("action_my_cards_1", 4, 3)
    for _ in range(20):
        numbers = list(numbers_of(space, space.sample()))
        assert all(0 <= number - part.low < part.size for number, part in zip(numbers, parts, strict=True))
        back = value_of(space, iter(numbers))
        assert back in space
        assert list(numbers_of(space, back)) == numbers


class Doors(ParallelEnv):
    """Door k pays k, and the door whose number is the step's is locked. Trying it is an error."""

    metadata: ClassVar = {"name": "doors"}
    possible_agents = ("a",)

    def __init__(self, where):
        self.where = where

    def observation_space(self, agent):
        seen = {"observation": spaces.Discrete(4), "action_mask": spaces.MultiBinary(3)}
        return spaces.Dict(seen) if self.where == "observation" else seen["observation"]

    def action_space(self, agent):
        return spaces.MultiDiscrete([3, 2]) if self.where == "parts" else spaces.Discrete(3)

    def told(self):
        mask = (np.arange(3) != self.steps).astype(np.int8)
        if self.where == "observation":
            return {"a": {"observation": self.steps, "action_mask": mask}}, {"a": {}}
        mask = {"parts": (mask, np.array([0, 1], np.int8)), "short": mask[:2], "empty": 0 * mask}.get(self.where, mask)
        return {"a": self.steps}, {"a": {"action_mask": mask}}

    def reset(self, seed=None, options=None):
        self.agents, self.steps = ["a"], 0
        return self.told()

    def step(self, actions):
        door, *key = np.ravel(actions["a"])
        assert self.where == "empty" or (door != self.steps and key != [0])
        self.steps += 1
        self.agents = ["a"] if self.steps < 3 else []
        seen, infos = self.told()
        return seen, {"a": door}, {"a": not self.agents}, {"a": False}, infos


@pytest.fixture
def doors(scenario, monkeypatch):
    @frozen
    class Locked(Zoo):
        where: str = "info"

        def make(self):
            return Doors(self.where)

    monkeypatch.setattr(registry, "_added", {})
    coordtui.register(Locked)
    text = "experiment.evaluate_every = 100\nlearner = { epsilon = 1, gamma = 0, alpha = 1 }"
    return lambda where: scenario(f'environment = {{ use = "locked", where = "{where}" }}\n{text}', runs=1, trials=100)


@pytest.mark.parametrize(("where", "best"), [("info", 5), ("observation", 5), ("parts", 5), ("empty", 6)])
def test_an_action_mask_says_what_is_legal(doors, where, best):
    assert means(doors(where))["return"] == best


def test_a_mask_of_the_wrong_length_is_refused(doors):
    with pytest.raises(InputError, match=r"action_mask of a has 2 entries\. It needs 3"):
        doors("short")


@pytest.fixture
def offer(scenario, monkeypatch):
    """Loads a scenario of one run on a class of environment."""

    def load(env, text="", **options):
        @frozen
        class Given(Zoo):
            def make(self):
                return env()

        monkeypatch.setattr(registry, "_added", {})
        coordtui.register(Given)
        return scenario(f'environment.use = "given"\n{text}', runs=1, **options)

    return load


class Nim(AECEnv):
    """In turn, each takes 1 or 2 of 5 stones, and who takes the last wins. The first wins by leaving 3."""

    metadata: ClassVar = {"name": "nim"}
    possible_agents = ("first", "second")
    render_mode = None

    def observation_space(self, agent):
        return spaces.Dict({"observation": spaces.Discrete(6), "action_mask": spaces.MultiBinary(2)})

    def action_space(self, agent):
        return spaces.Discrete(2)

    def observe(self, agent):
        mask = [agent == self.agent_selection and take <= self.stones for take in (1, 2)]
        return {"observation": self.stones, "action_mask": np.array(mask, np.int8)}

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.stones = list(self.possible_agents), "first", 5
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover]:
            return self._was_dead_step(action)
        assert action < self.stones
        self.stones -= action + 1
        if not self.stones:
            self.rewards = {agent: 1 if agent == mover else -1 for agent in self.agents}
            self.terminations = dict.fromkeys(self.agents, True)
        self.agent_selection = "second" if mover == "first" else "first"
        return None


def test_agents_of_an_aec_environment_act_in_turn_and_learn_the_winning_move(offer):
    study = offer(Nim, "experiment.evaluate_every = 100\nlearner.epsilon = 0.5", trials=300)
    steps = coordtui.replay(study, plain=True).steps
    assert [list(step.actions) for step in steps] == [["first"], ["second"], ["first"]]
    assert (steps[0].actions["first"], steps[-1].rewards) == ({"action": 1}, {"first": 1, "second": -1})


class Gauges(ParallelEnv):
    """Shows arrays whose entries count up from the step's number, and pays for the sign of a level."""

    metadata: ClassVar = {"name": "gauges"}
    possible_agents = ("a",)

    def observation_space(self, agent):
        return spaces.Dict(
            board=spaces.Box(0, 99, (7, 10), np.int8),
            cards=spaces.MultiDiscrete([99] * 65),
            dial=spaces.Discrete(3, start=4),
            grid=spaces.Box(-np.inf, np.inf, (2, 3)),
            level=spaces.Box(-1, 1, ()),
        )

    def action_space(self, agent):
        return spaces.Discrete(2)

    def told(self):
        counted, self.level = np.arange(70) + self.steps, self.rng.uniform(-1, 1)
        seen = {"board": counted.reshape(7, 10), "cards": counted[:65], "grid": counted[:6].reshape(2, 3) / 4}
        return {"a": seen | {"dial": 4 + self.steps, "level": self.level}}

    def reset(self, seed=None, options=None):
        self.agents, self.steps, self.rng = ["a"], 0, np.random.default_rng(seed)
        return self.told(), {}

    def step(self, actions):
        paid, self.steps = float(actions["a"] == (self.level > 0)), self.steps + 1
        self.agents = ["a"] if self.steps < 2 else []
        return self.told(), {"a": paid}, {"a": not self.agents}, {"a": False}, {}


def test_real_and_large_observations_keep_their_shapes_and_values(offer):
    text = 'learner = { use = "fixed", action = "me.observation_level > 0" }'
    trial = coordtui.replay(offer(Gauges, text, trials=3), plain=True)
    seen = trial.steps[1].observations["a"]
    assert seen["observation_grid"] == [[0.25, 0.5, 0.75], [1, 1.25, 1.5]]
    assert (seen["observation_board"][6][8], seen["observation_cards"][64], seen["observation_dial"]) == (69, 65, 5)
    assert trial.earned == 2


def test_real_observations_get_a_learner_that_can_read_them(offer):
    assert means(offer(Gauges, trials=2))["steps"] == 2

"""Plays `foraging` beside the package lbforaging, from the same starts and with the same random actions.

    uv run --with lbforaging==2.0.0 python benchmarks/foraging.py [STEPS [EPISODES]]

It stops at the first difference in positions, food, rewards, observations or the end of an episode. Then it
measures what random play eats from lbforaging's own starts.
"""

import sys

import numpy as np
from lbforaging.foraging import ForagingEnv

import coordtui
from coordtui.engine import Run

TASKS = [
    {"size": 8, "players": 2, "foods": 2, "sight": 8, "cooperative": True},
    {"size": 8, "players": 2, "foods": 2, "sight": 8, "cooperative": False},
    {"size": 8, "players": 2, "foods": 2, "sight": 2, "cooperative": True},
    {"size": 10, "players": 3, "foods": 3, "sight": 2, "cooperative": False},
    {"size": 7, "players": 5, "foods": 2, "sight": 1, "cooperative": False},
]


def their_environment(size, players, foods, sight, cooperative):
    return ForagingEnv(
        players=players,
        min_player_level=1,
        max_player_level=2,
        min_food_level=1,
        max_food_level=None,
        field_size=(size, size),
        max_num_food=foods,
        sight=sight,
        max_episode_steps=50,
        force_coop=cooperative,
    )


def start_alike(env, state):
    """Puts their environment in our state, and returns its observations."""
    env.reset()
    env.field[:] = field_of(state, env.field.shape)
    env._food_spawned = env.field.sum()
    for i, player in enumerate(env.players):
        player.position, player.level = tuple(state[f"player[{i}].at"]), state[f"player[{i}].level"]
    env.test_gen_valid_moves()
    return env.test_make_gym_obs()


def field_of(state, shape):
    """Returns the level of the food on each cell."""
    field = np.zeros(shape, int)
    for (row, col), weight, left in zip(state["spots"], state["weight"], state["left"], strict=True):
        field[row, col] = weight * left
    return field


def our_observations(run):
    """Returns each player's observation as one vector. Both sensors' domains start at -1."""
    player = run.scenario.agents["player"]
    return np.hstack([run.position(sensor).reshape(player.members, -1) - 1 for sensor in player.sees])


def compare(task, steps):
    """Returns how many episodes were played, how many foods were eaten, and how many episodes ended with none left."""
    (cell,) = coordtui.load("foraging", conditions=["random"], set=task, trials=steps).cells
    run, env, rng = Run(cell), their_environment(**task), np.random.default_rng(0)
    eaten = cleared = 0
    for _ in range(steps):
        if run.over:
            seen = start_alike(env, run.start_trial().state)
            np.testing.assert_array_equal(our_observations(run), seen)
        actions = rng.integers(6, size=task["players"])
        step = run.step({"player": actions})
        seen, rewards, over, _, _ = env.step(actions.tolist())
        ours = [tuple(step.state[f"player[{i}].at"]) for i in range(task["players"])]
        np.testing.assert_array_equal(ours, [player.position for player in env.players])
        np.testing.assert_array_equal(field_of(step.state, env.field.shape), env.field)
        np.testing.assert_array_equal(step.member_rewards["player"], rewards)
        np.testing.assert_array_equal(our_observations(run), seen)
        np.testing.assert_equal((run.over, step.done), (over, not env.field.any()))
        eaten += int((step.before["left"] - step.after["left"]).sum())
        cleared += step.done
    return run.trial + 1, eaten, cleared


def random_play(episodes):
    """Returns what random players eat in each episode of lbforaging's default task, without forced cooperation."""
    env, rng, eaten = their_environment(**TASKS[1]), np.random.default_rng(7), np.zeros(episodes)
    env._make_gym_obs = lambda: None  # observing takes most of the time
    for episode in range(episodes):
        env.reset(seed=episode)
        for actions in rng.integers(6, size=(50, 2)).tolist():
            _, rewards, over, _, _ = env.step(actions)
            eaten[episode] += sum(rewards)
            if over:
                break
    return eaten


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    for task in TASKS:
        episodes, eaten, cleared = compare(task, steps)
        print(f"{task}: {steps:,} steps agree, in {episodes} episodes with {eaten} foods eaten and {cleared} cleared")
    eaten = random_play(int(sys.argv[2]) if len(sys.argv) > 2 else 30_000)
    print(f"In lbforaging random play eats {eaten.mean():.4f} ± {1.96 * eaten.std() / len(eaten) ** 0.5:.4f} at 95%.")

"""Measures the steps a second of `vector_env` on foraging, beside the packages lbforaging and Jumanji.

    uv run python benchmarks/vector.py [PYTHON [COPIES]]

PYTHON is an interpreter that has `lbforaging==2.0.0`, `jumanji` and `dm-tree`. All play the cooperative task on 8 x 8
cells, with two players, two foods and 50 steps, by random actions that were drawn beforehand. Each has a process of its
own, held to one core. A figure is the best of five rounds by CPU time, and leaves out compiling.
"""

import os
import subprocess
import sys
import time

import numpy as np

STEPS, ROUNDS = 200, 5


def random_actions(*shape):
    return np.random.default_rng(0).integers(6, size=(*shape, 2))


def ours(copies):
    import coordtui

    env, actions = coordtui.vector_env("foraging", copies), random_actions(STEPS, copies)
    env.reset(seed=0)

    def play():
        for each in actions:
            env.step({"player": each})

    return play, STEPS * copies


def lbforaging(_):
    from lbforaging.foraging import ForagingEnv

    levels = {"min_player_level": 1, "max_player_level": 2, "min_food_level": 1, "max_food_level": None}
    env = ForagingEnv(
        players=2, field_size=(8, 8), max_num_food=2, sight=8, max_episode_steps=50, force_coop=True, **levels
    )
    env.reset(seed=0)
    actions = random_actions(10 * STEPS).tolist()

    def play():
        for each in actions:
            if env.step(each)[2]:
                env.reset()

    return play, len(actions)


def jumanji(copies, resets):
    """All the steps of a round are one call into XLA, which hands back every observation and reward."""
    import jax
    from jumanji.environments import LevelBasedForaging
    from jumanji.wrappers import AutoResetWrapper

    env = LevelBasedForaging(time_limit=50)
    env = AutoResetWrapper(env) if resets else env
    starts, _ = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.PRNGKey(0), copies))
    actions = jax.numpy.asarray(random_actions(50, copies))

    def step(states, each):
        states, timestep = jax.vmap(env.step)(states, each)
        return states, (timestep.observation.agents_view, timestep.reward, timestep.step_type)

    episode = jax.jit(lambda states, actions: jax.lax.scan(step, states, actions))
    return lambda: jax.block_until_ready(episode(starts, actions)), len(actions) * copies


CONTESTANTS = {
    "coordtui": ours,
    "lbforaging": lbforaging,
    "Jumanji, with resets": lambda copies: jumanji(copies, resets=True),
    "Jumanji, without resets": lambda copies: jumanji(copies, resets=False),
}


def steps_a_second(name, copies):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    play, steps = CONTESTANTS[name](copies)
    play()
    seconds = []
    for _ in range(ROUNDS):
        began = time.process_time()
        play()
        seconds.append(time.process_time() - began)
    return steps / min(seconds)


def in_a_process(python, name, copies):
    command = [python, __file__, "--only", name, str(copies)]
    return float(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()[-1])


def main(python=None, copies="1024"):
    print(f"| {int(copies):,} copies | steps a second | ns a step | coordtui is faster by |\n|---|---|---|---|")
    rates = {}
    for name in CONTESTANTS if python else ["coordtui"]:
        rate = rates[name] = in_a_process(sys.executable if name == "coordtui" else python, name, copies)
        print(f"| {name} | {rate:,.0f} | {1e9 / rate:,.0f} | {rates['coordtui'] / rate:,.1f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--only"]:
        print(steps_a_second(sys.argv[2], int(sys.argv[3])))
    else:
        main(*sys.argv[1:])

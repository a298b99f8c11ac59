"""The scenarios beside this file, and the climbing game, as plain hand-written Numba in the manner of the baselines.

Each takes a seed, a size and a number of trials, and returns its agent-steps and the return of each trial.
"""

import json
import sys
import time

import numpy as np
from numba import njit
from surface_numba import best

ALPHA, GAMMA = 0.1, 0.9
CLIMBING = np.array([[11.0, -30, 0], [-30, 7, 6], [0, 0, 5]])


@njit
def act(values, epsilon):
    return np.random.randint(values.size) if np.random.random() < epsilon else best(values)


@njit
def bar(seed, n, trials):
    np.random.seed(seed)
    q, go, returns, crowded = np.zeros((n, 2, 2)), np.zeros(n, np.int64), np.zeros(trials), np.zeros(trials)
    for trial in range(trials):
        was_full = 0
        for _ in range(100):
            for i in range(n):
                go[i] = act(q[i, was_full], 0.05)
            full = int(go.sum() > 0.6 * n)
            for i in range(n):
                reward = go[i] * (1 - 2 * full)
                q[i, was_full, go[i]] += ALPHA * (reward + GAMMA * q[i, full].max() - q[i, was_full, go[i]])
                returns[trial] += reward / n
            crowded[trial] += full / 100
            was_full = full
    return 100 * n * trials, returns


@njit
def ring(seed, n, trials):
    np.random.seed(seed)
    q, paint, seen, returns = np.zeros((n, 9, 3)), np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(trials)
    for trial in range(trials):
        seen[:] = 0
        for _ in range(50):
            for i in range(n):
                paint[i] = act(q[i, seen[i]], 0.1)
            for i in range(n):
                left, right = paint[i - 1], paint[(i + 1) % n]
                reward, now = (paint[i] != left) + (paint[i] != right), 3 * left + right
                q[i, seen[i], paint[i]] += ALPHA * (reward + GAMMA * q[i, now].max() - q[i, seen[i], paint[i]])
                seen[i] = now
                returns[trial] += reward / n
    return 50 * n * trials, returns


@njit
def balance(seed, n, trials):
    np.random.seed(seed)
    q, push, felt, returns = np.zeros((n, 9, 5)), np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(trials)
    steps = 0
    for trial in range(trials):
        x = np.random.normal(0, 1)
        felt[:] = 4
        for _ in range(50):
            for i in range(n):
                push[i] = act(q[i, felt[i]], 0.1)
                x += 0.25 * (push[i] - 2)
            x += np.random.normal(0, 0.2)
            reward, done = np.exp(-x * x), abs(x) > 4
            for i in range(n):
                now = min(max(int(np.floor(np.random.normal(x, 0.5) + 0.5)), -4), 4) + 4
                target = reward if done else reward + GAMMA * q[i, now].max()
                q[i, felt[i], push[i]] += ALPHA * (target - q[i, felt[i], push[i]])
                felt[i] = now
            returns[trial] += reward
            steps += n
            if done:
                break
    return steps, returns


@njit
def guess(seed, n, trials):
    np.random.seed(seed)
    q, returns = np.zeros((2, n)), np.zeros(trials)
    for trial in range(trials):
        a, b = act(q[0], 0.1), act(q[1], 0.1)
        returns[trial] = reward = (min(a, b) - abs(a - b)) / n
        q[0, a] += ALPHA * (reward - q[0, a])
        q[1, b] += ALPHA * (reward - q[1, b])
    return 2 * trials, returns


@njit
def auction(seed, n, trials):
    np.random.seed(seed)
    q, value, bid = np.zeros((n, 10, 10)), np.zeros(n, np.int64), np.zeros(n, np.int64)
    returns, revenue, efficient = np.zeros(trials), np.zeros(trials), np.zeros(trials)
    for trial in range(trials):
        for i in range(n):
            value[i] = np.random.randint(10)
            bid[i] = act(q[i, value[i]], 0.1)
        winner = best(bid)
        for i in range(n):
            reward = value[i] - bid[i] if i == winner else 0
            q[i, value[i], bid[i]] += ALPHA * (reward - q[i, value[i], bid[i]])
            returns[trial] += reward / n
        revenue[trial], efficient[trial] = bid[winner], value[winner] == value.max()
    return n * trials, returns


@njit
def random_network(n, mean_degree):
    """Returns each member's neighbours, and how many it has."""
    neighbours, degree = np.zeros((n, 8 * mean_degree), np.int64), np.zeros(n, np.int64)
    for _ in range(n * mean_degree // 2):
        a, b = np.random.randint(n), np.random.randint(n)
        if a != b and b not in neighbours[a, : degree[a]]:
            neighbours[a, degree[a]], neighbours[b, degree[b]] = b, a
            degree[a] += 1
            degree[b] += 1
    return neighbours, degree


@njit
def epidemic(seed, n, trials):
    np.random.seed(seed)
    well, ill, immune = 0, 1, 2
    (neighbours, degree), q = random_network(n, 6), np.zeros((n, 12, 2))
    health, after, out, seen = np.zeros((4, n), np.int64)
    returns, prevalence = np.zeros(trials), np.zeros(trials)
    for trial in range(trials):
        for i in range(n):
            health[i] = ill if np.random.random() < 0.1 else well
            seen[i] = 4 * health[i]
        for _ in range(50):
            for i in range(n):
                out[i] = act(q[i, seen[i]], 0.1)
            for i in range(n):
                if health[i] == well:
                    contacts = 0
                    for k in range(degree[i] if out[i] else 0):
                        contacts += health[neighbours[i, k]] == ill and out[neighbours[i, k]] == 1
                    after[i] = ill if np.random.random() < 1 - 0.8**contacts else well
                elif health[i] == ill:
                    after[i] = immune if np.random.random() < 0.1 else ill
                else:
                    after[i] = well if np.random.random() < 0.05 else immune
            for i in range(n):
                cases = 0
                for k in range(degree[i]):
                    cases += after[neighbours[i, k]] == ill
                reward, now = out[i] - 3 * (after[i] == ill), 4 * after[i] + min(cases, 3)
                q[i, seen[i], out[i]] += ALPHA * (reward + GAMMA * q[i, now].max() - q[i, seen[i], out[i]])
                returns[trial] += reward / n
                prevalence[trial] += (health[i] == ill) / (50 * n)
                seen[i], health[i] = now, after[i]
    return 50 * n * trials, returns


@njit
def look(at, seen, speeds):
    """Fills in what each car observes, and how many speeds are legal for it."""
    n, length = at.size, 2 * at.size
    for i in range(n):
        gap, rival = length, False
        for j in range(n):
            if j % 2 != i % 2:
                rival |= length - at[j] <= 2
            elif j != i:
                gap = min(gap, (at[j] - at[i]) % length)
        seen[i], speeds[i] = 2 * (min(length - at[i], 4) - 1) + rival, min(gap, 3)


@njit
def crossing(seed, n, trials):
    np.random.seed(seed)
    q, crosses, returns, flow = np.zeros((n, 8, 3)), np.zeros(n, np.bool_), np.zeros(trials), np.zeros(trials)
    speed, before, seen, speeds = np.zeros((4, n), np.int64)
    for trial in range(trials):
        at = 2 * np.arange(n)
        look(at, seen, speeds)
        for _ in range(50):
            for i in range(n):
                speed[i], before[i] = act(q[i, seen[i], : speeds[i]], 0.1), seen[i]
                crosses[i] = at[i] + speed[i] >= 2 * n
                at[i] = (at[i] + speed[i]) % (2 * n)
            look(at, seen, speeds)
            for i in range(n):
                reward = -10 if crosses[i] and crosses[1 - i % 2 :: 2].any() else speed[i]
                target = reward + GAMMA * q[i, seen[i], : speeds[i]].max()
                q[i, before[i], speed[i]] += ALPHA * (target - q[i, before[i], speed[i]])
                returns[trial] += reward / n
                flow[trial] += speed[i] / (50 * n)
    return 50 * n * trials, returns


@njit
def roads(seed, n, trials):
    np.random.seed(seed)
    q, road, on, returns = np.zeros((n, 3)), np.zeros(n, np.int64), np.zeros(3, np.int64), np.zeros(trials)
    for trial in range(trials):
        for _ in range(50):
            on[:] = 0
            for i in range(n):
                road[i] = act(q[i], 0.1)
                on[road[i]] += 1
            for i in range(n):
                reward = -(1 + road[i] / 2) - (3 - road[i]) * (on[road[i]] - 1) / n
                q[i, road[i]] += ALPHA * (reward + GAMMA * q[i].max() - q[i, road[i]])
                returns[trial] += reward / n
    return 50 * n * trials, returns


@njit
def boltzmann(values, temperature, weights):
    top, total = values.max(), 0.0
    for a in range(values.size):
        total += np.exp((values[a] - top) / temperature)
        weights[a] = total
    left, a = np.random.random() * total, 0
    while weights[a] <= left:
        a += 1
    return a


@njit
def climbing(seed, n, trials):
    np.random.seed(seed)
    q, weights, returns, optimal = np.zeros((2, n)), np.zeros(n), np.zeros(trials), np.zeros(trials)
    for trial in range(trials):
        temperature = max(5000 * 0.99 ** float(trial), 1.0)
        a, b = boltzmann(q[0], temperature, weights), boltzmann(q[1], temperature, weights)
        returns[trial], optimal[trial] = CLIMBING[a, b], a == 0 and b == 0
        q[0, a] += ALPHA * (CLIMBING[a, b] - q[0, a])
        q[1, b] += ALPHA * (CLIMBING[a, b] - q[1, b])
    return 2 * trials, returns


if __name__ == "__main__":  # python by_hand.py NAME SIZE TRIALS RUNS
    loop, (size, trials, runs) = globals()[sys.argv[1]], map(int, sys.argv[2:])
    loop(0, size, 1)
    began = time.process_time()
    steps = sum(loop(seed, size, trials)[0] for seed in range(runs))
    print(json.dumps({"agent_steps_per_s": round(steps / (time.process_time() - began))}))

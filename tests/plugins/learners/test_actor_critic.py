"""The actor-critic's gradient against finite differences, and its learning against closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coordtui
from coordtui.engine import InputError, Run, Threads, add_outer, add_product
from coordtui.plugins.learners import network
from coordtui.plugins.learners.actor_critic import VALUE_WEIGHT

WALK = """
[agents.crew]
count = 2
actions.go = [0, 1, 2]
legal = "me.go != x"
[states]
x = { from = 0, to = 3 }
secret = [0, 1]
[observations.crew]
states = ["x"]
sensors.who = { values = [0, 1], at_start = true, value = "me.index" }
[transition]
x = "(x + crew[0].go + 1) % 4"
done = "chance(0.2)"
[reward]
crew = "size * (me.go - x * secret + 0.25)"
[parameters]
size = 1
[learner]
use = "actor-critic"
shared = true
batch = 20
[experiment]
runs = 1
trials = 40
max_steps = 4
"""
HEAT = {"observations.crew.sensors.heat": {"real": True, "at_start": True, "value": "1000 + 50 * next.x * next.x"}}
FORMS = {
    "table": {},
    "linear": {"learner.hidden": [], **HEAT},
    "network": {"learner.hidden": [20, 5], **HEAT},
    "central table": {"learner.central_critic": True},
    "central network": {"learner.hidden": [70], "learner.central_critic": True, **HEAT},
}


def outputs(weights, parts, sizes, hidden, count):
    """A network as a textbook has it: a one-hot vector through dense layers, in double precision."""
    if hidden is None:
        return weights[np.ravel_multi_index(parts.astype(int), sizes[: len(parts)]), :count]
    padded = [*parts, *[None] * (len(sizes) - len(parts))]
    pieces = [
        np.zeros(max(size, 1)) if part is None else np.eye(size)[int(part)] if size else [part]
        for part, size in zip(padded, sizes, strict=True)
    ]
    x, first = np.concatenate([[1.0], *pieces]), 0
    for width in hidden:
        x, first = np.maximum(x @ weights[first : first + len(x), :width], 0), first + len(x)
    return x @ weights[first : first + len(x), :count]


@pytest.mark.parametrize("form", FORMS)
def test_the_gradient_matches_finite_differences(scenario, monkeypatch, form):
    run = Run(
        scenario(WALK, set=FORMS[form] | {"learner": {"entropy": 0.3, "barrier": 0.7, "batch_trials": 8}}).cells[0]
    )
    learner, tables = run.learners[0], run.learners[0].memory.plain
    hidden, task, found = learner.assignment.learner.hidden, learner.group.task, []
    run.tick()
    tables.weights[...] += np.random.default_rng(0).normal(0, 0.3, tables.weights.shape) * (tables.weights == 0)
    for layer, width in enumerate(hidden or ()):  # the units that only pad a layer have no weights
        rows = learner.assignment.learner.with_task(task).shape.first_rows
        tables.weights[0, :, rows[layer] : rows[layer + 1], width:] = 0
    monkeypatch.setattr(network, "ascend", lambda net, *_: found.append((net.gradient.copy(), tables.batch_size[0])))
    while not found:
        run.tick()
    sizes, size, weights = task.features + task.state, found[0][1], tables.weights[0].astype(float)

    def heads(weights, place):
        parts = tables.inputs[0, place].astype(float)
        own = outputs(weights[0], parts[: len(task.features)], sizes, hidden, 4)
        return own[:3], outputs(weights[1], parts, sizes, hidden, 4)[3] if task.state else own[3]

    targets = [heads(weights, place)[1] + tables.advantage[0, place] for place in range(size)]

    def objective(weights):
        total = 0.0
        for place in range(size):
            preferences, value = heads(weights, place)
            legal = tables.policy[0, place, :, 0] > 0
            logs = preferences - np.log(np.exp(preferences[legal]).sum())
            total += tables.advantage[0, place] / tables.spread[0] * logs[tables.action[0, place]]
            total += 0.7 * logs[legal].mean()
            total -= 0.3 * (np.exp(logs) * logs)[legal].sum() + VALUE_WEIGHT / 2 * (targets[place] - value) ** 2
        return total

    gradient = np.array([each for each, _ in found])
    assert np.abs(gradient).max() > 1
    for seed in range(4):
        direction = np.random.default_rng(seed).normal(size=weights.shape)
        slope = (objective(weights + 1e-7 * direction) - objective(weights - 1e-7 * direction)) / 2e-7
        assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-4, abs=1e-3)


def test_advantages_discount_each_members_own_errors_and_stop_at_a_trials_end(scenario):
    changes = {"transition.done": False, "reward.crew": "1 + me.index", "experiment": {"max_steps": 3, "trials": 2}}
    run = Run(scenario(WALK, set=changes | {"learner": {"gamma": 1, "trace": 0.5, "batch": 6}}).cells[0])
    run.run_until()
    tables = run.learners[0].memory.plain
    assert tables.scale[0] == 6
    assert (tables.advantage[0] * 6).tolist() == pytest.approx([1.75, 3.5, 1.5, 3, 1, 2] * 2)


def test_adams_first_step_is_the_rate_and_rows_that_were_not_met_stay(scenario):
    changes = {"states.x.start": 3, "experiment": {"max_steps": 1, "trials": 1}, "learner": {"batch": 1, "rate": 0.25}}
    run = Run(scenario(WALK, set=changes).cells[0])
    run.run_until()
    weights = np.abs(run.learners[0].arrays["weights"][0, 0]).reshape(2, 4, 4)  # who, x, output
    assert weights[:, 3] == pytest.approx(np.full((2, 4), 0.25), rel=1e-3) and not weights[:, :3].any()


def test_the_size_of_the_rewards_does_not_matter(scenario):
    small, large = (Run(scenario(WALK, set=FORMS["network"] | {"parameters.size": s}).cells[0]) for s in (2**-9, 2**20))
    for run in (small, large):
        run.run_until(12)
    assert small.learners[0].arrays["updates"] > 0
    assert np.array_equal(small.learners[0].arrays["weights"], large.learners[0].arrays["weights"])


def test_plain_and_compiled_give_the_same_bits_and_may_alternate(scenario):
    cell = scenario(WALK, set=FORMS["central network"] | {"learner.hidden": [81, 3], "experiment.trials": 20}).cells[0]
    kernel = Threads(1).kernel(cell)
    compiled, mixed = Run(cell, kernel=kernel), Run(cell)
    compiled.run_until()
    while not mixed.run_until(ticks=7):
        mixed.kernel = None if mixed.kernel else kernel
    assert kernel and compiled.learners[0].arrays["updates"] > 1
    assert compiled.learners[0].memory.bytes.tobytes() == mixed.learners[0].memory.bytes.tobytes()


XOR = """
[agents.one]
actions.guess = [0, 1]
[states]
a = [0, 1]
b = [0, 1]
[observations.one]
states = ["a", "b"]
[transition]
done = true
[reward]
all = "one.guess == (a != b)"
[learner]
use = "actor-critic"
[experiment]
runs = 1
trials = 1000
final = 200
"""


@pytest.mark.parametrize(("hidden", "solves"), [(False, True), ([], False), ([64, 64], True)])
def test_with_its_defaults_it_learns_exclusive_or_unless_it_is_linear(scenario, hidden, solves):
    earned = coordtui.run(scenario(XOR, set={"learner.hidden": hidden}), plain=True).cells[0].final("return")[0]
    assert earned > 0.9 if solves else earned < 0.85  # a line gets at most three of the four right


def test_a_batch_counts_trials_however_few_of_the_sharers_play(scenario):
    crowd = {"agents.one": {"count": 50, "match": {"pairs": 1}}, "reward.all": 1, "learner.shared": True}
    run = Run(scenario(XOR, set=crowd | {"experiment": {"trials": 48, "final": 1}}).cells[0])
    run.run_until()
    assert run.learners[0].arrays["updates"].tolist() == [3]


def test_a_learner_that_diverges_stops_and_says_so(scenario):
    with pytest.raises(InputError, match=r"has diverged.*Lower its rate"):
        coordtui.run(scenario(WALK, set={"learner": {"hidden": [8, 8], "rate": 1e4, "batch": 2}}), plain=True)


def test_a_table_that_cannot_be_says_what_to_use():
    with pytest.raises(InputError, match=r"no table can hold so many observations.*hidden = \[64, 64\]"):
        coordtui.run("foraging", conditions=["random"], set={"learner.use": "actor-critic"}, plain=True)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 5), st.integers(1, 90), st.integers(0, 99), st.booleans())
def test_the_products_are_numpys(height, columns, seed, with_rows):
    random = np.random.default_rng(seed)
    out, vector, matrix = (random.normal(size=size) for size in (columns, height, (height, columns)))
    vector[::2], rows = 0, random.permutation(height) if with_rows else None
    order = rows if with_rows else slice(None)
    product, outer = out + vector @ matrix[order], matrix[order] + np.outer(vector, out)
    add_product(found := out.copy(), vector, matrix, rows)
    add_outer(matrix, vector, out, rows)
    assert (found, matrix[order]) == (pytest.approx(product), pytest.approx(outer))


@pytest.mark.parametrize("row", [-1, 2])
def test_a_product_refuses_a_row_that_its_matrix_lacks(row):
    with pytest.raises(IndexError, match="does not have"):
        add_outer(np.zeros((2, 3)), np.ones(1), np.ones(3), np.array([row]))

"""States and sensors with a shape, sparse writes, maps, and the functions that go with them."""

import pytest

import coordtui
from coordtui.engine import Run

WORLD = """
[parameters]
map = ["..#", "#.1"]
size = 3
[agents.crew]
count = 2
[states]
food = { shape = [2, "size"], from = 0, to = 9, start = 0 }
bag = { per = "crew", shape = [2], from = 0, to = 9, start = "[me.index, 5]" }
j = { values = [0, 1], start = 1 }
[transition]
done = "step == 2"
[experiment]
runs = 1
trials = 2
"""


def states(scenario, name, **changes):
    trial = coordtui.replay(scenario(WORLD, set=changes), plain=True)
    return [trial.start[name], *(step.state[name] for step in trial.steps)]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (7, [[7, 7, 7], [7, 7, 7]]),
        ([[1, 2, 3], [4, "size", 6]], [[1, 2, 3], [4, 3, 6]]),
        ("[[r * 3 + c for c in range(size)] for r in range(2)]", [[0, 1, 2], [3, 4, 5]]),
        ("[[ch == '#' for ch in row] for row in map]", [[0, 0, 1], [1, 0, 0]]),
        ("[[food[r][c - 1] + 2 if c else r for c in range(3)] for r in range(2)]", [[0, 2, 4], [1, 3, 5]]),
    ],
)
def test_a_start_is_one_value_or_nested_lists_that_may_read_earlier_entries(scenario, start, expected):
    assert states(scenario, "food", **{"states.food.start": start})[0] == expected


@pytest.mark.parametrize("start", [False, "choice(range(10))"])
def test_each_entry_has_a_draw_of_its_own(finals, start):
    mean = {
        "metrics.mean.last": "mean(x for row in food for x in row)",
        "metrics.kinds.last": "len({x for x in food[0]})",
    }
    found = finals(WORLD, size=500, **mean, **{"states.food.start": start})
    assert (found["mean"], found["kinds"]) == (pytest.approx(4.5, abs=0.4), 10)


@pytest.mark.parametrize("size", [3, 300])
def test_set_changes_only_its_entries_and_the_later_write_wins(scenario, finals, size):
    changes = {
        "size": size,
        "transition.food": {"set": "[(j, step, 9), (j, step, food[j, step - 1] + 1 if step else 1)]"},
    }
    assert [food[1][:3] for food in states(scenario, "food", **changes)] == [[0, 0, 0], [1, 0, 0], [1, 2, 0], [1, 2, 3]]
    totals = {"metrics.before.sum": "sum(food[1])", "metrics.after.sum": "sum(next.food[1])"}
    found = finals(WORLD, **changes, **totals)
    assert (found["before"], found["after"]) == (0 + 1 + 3, 1 + 3 + 6)


def test_a_step_that_writes_everything_is_copied_whole(finals):
    changes = {"transition.food": {"add": "(r, c, 1) for r in range(2) for c in range(size)"}, "size": 100}
    assert finals(WORLD, **changes, **{"metrics.m.sum": "sum(sum(row) for row in food)"})["m"] == 200 * (0 + 1 + 2)


def test_writes_to_a_members_array_name_the_member_first(scenario):
    give = {"transition.bag": {"add": "(crew[1 - me.index], 1, me.index + 1) if step < 2 else []"}}
    assert states(scenario, "crew[0].bag", **give) == [[0, 5], [0, 7], [0, 9], [0, 9]]


def test_a_whole_array_can_be_given_at_once(scenario):
    assert states(scenario, "crew[1].bag", **{"transition.bag": "[me.bag[1], me.bag[0]]"})[:3] == [
        [1, 5],
        [5, 1],
        [1, 5],
    ]


def test_members_start_one_after_another_if_they_read_earlier_ones(finals):
    free = "choice([k for k in range(6) if all(crew[i].at != k for i in range(me.index))])"
    changes = {"agents.crew.count": 6, "states.at": {"per": "crew", "from": 0, "to": 5, "start": free}}
    found = finals(WORLD, **changes, **{"metrics.m.last": "len({c.at for c in crew})", "experiment.trials": 200})
    assert found["m"] == 6


def test_starts_that_read_each_other_go_member_by_member(scenario):
    a = {"per": "crew", "from": 0, "to": 9, "start": "me.b + 1"}
    b = {"per": "crew", "from": 0, "to": 9, "start": "crew[me.index - 1].a * 2 if me.index else 1"}
    assert states(scenario, "crew[1].a", **{"states.a": a, "states.b": b})[0] == 5


def test_a_view_is_read_at_the_start_and_observed_entry_by_entry(scenario):
    view = {"shape": [2], "from": 0, "to": 9, "value": "[next.me.bag[k] + next.j for k in range(2)]", "at_start": True}
    changes = {"observations.crew.sensors.view": view, "agents.crew.actions.a": [0, 1], "transition.j": 0}
    study = scenario(WORLD, set=changes)
    assert [step.observations["crew[1]"] for step in coordtui.replay(study, plain=True).steps[:2]] == [
        {"view": [2, 6]},
        {"view": [1, 5]},
    ]
    assert study.cells[0].scenario.agents["crew"].observations == 100


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("map[j][0] == '#'", 1),
        ("map[0, j] in '#'", 0),
        ("map[j][0] == 'X'", 0),
        ("len(map[j]) + int(map[j][2])", 4),
        ("argmax([3, 9, 9 * j, 1])", 1),
        ("argmin(abs(k - 3 * j) for k in range(9))", 3),
        ("sorted(k * 7 % 5 * j for k in range(5))[3]", 3),
        ("sorted([2.5, j, 7], reverse=True)[1]", 2.5),
        ("len({k * k % 8 * j for k in range(8)})", 3),
        ("len({ch for row in map for ch in row})", 3),
        ("sum(shuffle(range(100)))", 4950),
        ("len({x for x in sample(range(50), 50 * j)})", 50),
    ],
)
def test_the_functions_on_lists_and_maps(finals, expression, expected):
    assert finals(WORLD, **{"metrics.m.last": expression})["m"] == expected


def test_every_sample_is_as_likely_as_any_other(finals):
    metrics = {f"metrics.m{a}{b}.last": f"drawn == [{a}, {b}]" for a in range(3) for b in range(3) if a != b}
    found = finals(
        WORLD, **metrics, **{"definitions.drawn": "sample(range(3), 2)", "experiment": {"trials": 3000, "final": 3000}}
    )
    assert [found[key.split(".")[1]] for key in metrics] == pytest.approx([1 / 6] * 6, abs=0.025)


def test_a_map_can_be_one_text_of_several_lines(scenario):
    text = WORLD.replace('["..#", "#.1"]', '"""\n  101\n  011\n"""')
    study = scenario(text, set={"states.food.start": "[[int(ch) for ch in row] for row in map]"})
    assert coordtui.replay(study, plain=True).start["food"] == [[1, 0, 1], [0, 1, 1]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transition.food": {"set": "(j, 2 + step, 1)"}}, r"the index 3 is outside food.* at step 1 of trial 0"),
        ({"transition.food": {"set": "(j, 1)"}}, r"each write to food is \(index, index, value\)"),
        ({"transition.food": {"add": "(0, 0, 4)"}}, "the value 12 is outside the domain"),
        ({"transition.j": {"set": "(0, 1)"}}, "need a state with a shape"),
        ({"states.food.start": [[1, 2, 3], [4, 5]]}, "needs a list of 3 here, not of 2"),
        ({"states.food.start": [1, 2]}, "needs a list of 3 here, not a single value"),
        ({"states.bag.start": "[crew[1].bag[0], 0]"}, "only those members and entries of bag that come before"),
        ({"states.food.shape": [14000, 14000]}, "100,000,000 entries"),
        ({"metrics.m.last": "sum(sample(range(3), 4 * j))"}, "cannot take 4 items"),
        ({"metrics.m.last": "int(map[0][j])"}, 'needs digits, not "."'),
        ({"observations.crew.belief": {"about": "food", "likelihood": 1}}, "has a shape"),
    ],
)
def test_what_does_not_fit_is_refused(finals, changes, message):
    with pytest.raises(coordtui.InputError, match=message):
        finals(WORLD, **changes)


def test_a_ragged_map_is_refused_at_its_row(scenario):
    text = WORLD.replace('["..#", "#.1"]', '[\n"..#",\n"#.",\n"..."]')
    with pytest.raises(coordtui.InputError, match=r"test.toml:5:\d+: .*row 1 has 2 characters, not 3"):
        scenario(text, set={"metrics.m.last": "map[j][0] == '#'"})


def test_compiled_it_all_gives_the_same(same_compiled):
    changes = {
        "size": 100,
        "states.food.start": "choice(range(3))",
        "transition.food": {"add": "(j, c, 1) for c in sample(range(size), 5)"},
        "transition.bag": "shuffle(me.bag)",
        "metrics.a.sum": "argmax(next.food[1]) + sorted(food[1])[50] + len({x for x in food[j]}) + crew[0].bag[0]",
        "metrics.b.last": "sum(map[r][c] == '#' for r in range(j + 1) for c in range(3))",
    }
    same_compiled(WORLD, **changes)


def test_a_small_arrays_rows_can_be_read_whole_and_used_as_writes(scenario):
    text = """
    [agents.a]
    [states]
    moves = { shape = [2, 2], from = 0, to = 9, start = [[0, 7], [2, 5]] }
    cells = { shape = [3], from = 0, to = 9, start = 0 }
    [transition]
    cells = { set = "moves" }
    """
    run = Run(scenario(text).cells[0])
    run.start_trial()
    run.step()
    assert run.evaluate("[moves, next.cells]") == [[[0, 7], [2, 5]], [7, 0, 5]]


@pytest.mark.parametrize("rows", ["range(2)", "[0, step + 1]"])
def test_a_condition_can_choose_between_nested_comprehensions(scenario, rows):
    text = f"""
    [agents.p]
    count = 2
    [states.x]
    per = "p"
    shape = [2, 2]
    from = 0
    to = 9
    start = "[[r + c for c in range(2)] for r in {rows}] if me.index else [[7 for c in range(2)] for r in {rows}]"
    [experiment]
    max_steps = 1
    """
    start = coordtui.replay(scenario(text), 0, 0, plain=True).start
    assert start == {"p[0].x": [[7, 7], [7, 7]], "p[1].x": [[0, 1], [1, 2]]}


@pytest.mark.parametrize("amount", ["crew[2].worth(5)", "4 + sum(next.purse.index for purse in crew)"])
def test_a_write_that_only_seems_to_read_me_is_made_once(finals, amount):
    text = """
        [agents.crew]
        count = 3
        definitions."worth(k)" = "k + me.index"
        [states]
        purse = { per = "crew", from = 0, to = 99, start = 0 }
        [transition]
        purse = { add = "(0, AMOUNT)" }
        done = true
        [experiment]
        trials = 1
        [metrics]
        purse = { last = "next.crew[0].purse" }
    """
    assert finals(text.replace("AMOUNT", amount))["purse"] == 7

"""Totals over a population that its members share, against Python's own evaluation for each member."""

from types import SimpleNamespace

import pytest

import coordtui
from coordtui.engine.codegen.program import program_of
from coordtui.engine.running.run import Run

CROWD = """
parameters = { n = 60, pay = [[1, 0, 2], [0, 1, 3], [2, 2, 0.5]] }
states.mood = { per = "p", values = ["calm", "cross"] }
states.at = { per = "p", from = 0, to = 80 }
states.wealth = { per = "p", real = true, start = "normal(0, 1)" }
states.rare = { per = "p", from = 0, to = 3, start = "3 if me.index == 7 else 2 if me.index == 9 else 0" }
definitions."load(route)" = "sum(c.go == route for c in p)"
agents.p = { count = "n", actions.go = [0, 1, 2], definitions.team = "me.index % 3" }
learner.use = "random"
experiment = { runs = 1, trials = 3, max_steps = 2 }
"""
SHARED = [
    "sum(c.go == me.go for c in p)",
    "load(me.go) - load(2 - me.go)",
    "mean(0.1 * abs(c.go - me.go) * c.wealth for c in p if c.mood == me.mood)",
    "sum(c.go for c in p if c.team == me.team)",
    "sum(c.go for c in p if c != me)",
    "sum(c.go == me.go for c in p if me is not c and c.mood == 'calm')",
    "len([c for c in p if c.mood == me.mood if c.index != me.index])",
    "max(c.rare for c in p if c != me)",
    "max((c.rare for c in p if c != me and c.rare > 2), default=-1)",
    "any(c.rare == 3 for c in p if c != me) + 2 * all(c.rare != 2 for c in p if c != me)",
    "mean(pay[me.go][c.go] for c in p if c != me)",
    "mean((c.go - mean(d.go for d in p if d.rare < 2)) ** 2 for c in p if c.rare < 3)",
    "sum(sum(d.go == c.go for d in p if d != c) for c in p)",
    "sum(c.go == me.go for c in p) if me.mood == 'calm' else sum(c.rare for c in p if c != me)",
]
BY_BUCKET = [
    "any(c.at == me.at for c in p if c != me)",
    "sum((c.at // 9, c.at % 9) == (me.at // 9 - 1, me.at % 9 + 1) for c in p)",
    "sum(c.wealth for c in p if c != me and me.index // 5 == c.index // 5)",
    "sum(c.at == me.index and c.mood == me.mood and c.wealth for c in p)",
    "min((c.index for c in p if c.at == 40 * me.at - 80 if c.go > 0), default=-1)",
    "sum(any(c.at == k + me.at for c in p) for k in range(9))",
]
NOT_SHARED = [
    "sum(0.1 * c.go for c in p if c != me)",  # its rounding depends on where the member stands
    "sum(c.wealth < me.wealth for c in p)",
    "sum(c.index * c.go for c in p if c != me)",
    "sum(c.go for c in p[:20] if c != me)",
    "sum(c.go for c in p if c != me or c.go == 2)",
    "[c.go for c in p if c != me][8]",
    "mean(c.at == me.at for c in p)",  # the members elsewhere count too
    "sum(c.at == me.at or c.go == 2 for c in p)",
    "sum(c.at == me.at + c.go for c in p)",
]


def mean(items):
    items = list(items)
    return sum(items) / len(items)


def members_of(run):
    agent = run.scenario.agents["p"]
    columns = {name: run.position(agent.variables[name]).tolist() for name in ("mood", "at", "wealth", "rare")}
    columns |= {"index": range(60), "team": [0, 1, 2] * 20, "go": run.actions(agent).tolist()}
    columns["mood"] = [["calm", "cross"][mood] for mood in columns["mood"]]
    return [SimpleNamespace(**{name: column[i] for name, column in columns.items()}) for i in range(60)]


@pytest.mark.parametrize("rule", SHARED + BY_BUCKET + NOT_SHARED)
def test_each_member_gets_the_total_that_python_gives(scenario, rule):
    run = Run(scenario(CROWD, set={"reward.p": rule}).cells[0])
    assert rule not in SHARED or "total_state" in run.program.source
    assert rule not in BY_BUCKET or "sort_into_buckets" in run.program.source
    for _ in range(3):
        run.start_trial()
        for _ in range(2):
            run.step()
            p = members_of(run)
            names = {"p": p, "pay": [[1, 0, 2], [0, 1, 3], [2, 2, 0.5]], "mean": mean}
            names["load"] = lambda route, p=p: sum(c.go == route for c in p)
            assert run.rewards(run.scenario.agents["p"]).tolist() == [eval(rule, names | {"me": me}) for me in p]


def test_a_move_to_a_square_that_is_taken_is_found_illegal_by_buckets(scenario):
    rule = "me.go == 0 or not any(c.at == me.at + me.go for c in p)"
    run = Run(scenario(CROWD, set={"agents.p.legal": rule}).cells[0])
    assert "sort_into_buckets" in run.program.source
    run.start_trial()
    places = [member.at for member in members_of(run)]
    free = [[True, at + 1 not in places, at + 2 not in places] for at in places]
    assert run.legal(run.scenario.agents["p"]).tolist() == free


def test_a_test_that_fails_ahead_of_the_place_still_fails_for_a_member_elsewhere(scenario):
    rule = "sum(1 for c in p if 1 / (c.rare - 2) < 9 and c.at == me.at + 100)"
    with pytest.raises(coordtui.InputError, match="division by zero"):
        coordtui.run(scenario(CROWD, set={"reward.p": rule}), plain=True)


def test_any_still_fails_for_a_member_that_is_left_out_ahead_of_the_failure(scenario):
    rule = "any(6 // (c.rare - 2) == 6 for c in p if c != me)"  # member 7 makes it true, and member 9 divides by zero
    with pytest.raises(coordtui.InputError, match="division by zero"):
        coordtui.run(scenario(CROWD, set={"reward.p": rule}), plain=True)


def test_a_start_that_counts_earlier_members_sees_each_of_them(scenario):
    start = "sum(c.rank >= 0 for c in p if c.index // 20 < me.index // 20) + sum(c.rank >= 0 for c in p if c.rare > 9)"
    changes = {"states.rank": {"per": "p", "from": 0, "to": 60, "start": start}, "reward.p": "me.rank"}
    assert coordtui.run(scenario(CROWD, set=changes), plain=True).cells[0].final("return") == pytest.approx([40])


@pytest.mark.parametrize("rule", ["sum(c.go == me.go for c in p)", "mean(c.go for c in p if c != me)"])
def test_the_turns_of_a_step_grow_with_the_members_and_not_with_their_square(scenario, rule):
    (cell,) = scenario(CROWD, set={"reward.p": rule, "n": 100_000}).cells
    assert program_of(cell).module.longest_loop == 300_000


def test_a_draw_from_the_others_is_the_same_as_from_a_list_of_them(scenario):
    def drawn(others):
        rule = f"sum(c.index * 60 ** k for k, c in enumerate(sample([c for c in p if {others}], 3)))"
        run = Run(scenario(CROWD, set={"reward.p": f"{rule} + choice(c for c in p if {others}).index / 64"}).cells[0])
        run.run_until()
        return run.rewards(run.scenario.agents["p"]).tolist(), run.program.module.longest_loop

    quick, listed = drawn("c != me"), drawn("not c == me")
    assert quick[0] == listed[0]
    assert (quick[1], listed[1]) == (60, 60 * 60)
    assert all(reward % 1 * 64 != member for member, reward in enumerate(quick[0]))

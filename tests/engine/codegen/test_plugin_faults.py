"""A plugin's slip stops the run with an error that names it, plain and compiled alike."""

import textwrap

import pytest

import coordtui
from coordtui.engine import InputError, registry
from coordtui.tui.cli import main

HEAD = """
import math, random
import numba
import numpy as np
from attrs import field, frozen
from coordtui.engine import *
ROAD = np.array([10.0, 20.0, 30.0])
@numba.njit
def peek(array, at):
    return array[at]
@numba.extending.register_jitable
def glance(array, at):
    return array[at]
"""
METRIC = """
@frozen
class Stray(Metric):
    of: list[Stream]
    size = 2
    @property
    def road(self):
        return ROAD
    def fold(self, memory, values):
        n, case = int(values.of[0]), int(values.of[1])
{}
    def result(self, memory, steps):
        return memory[0]
"""
LEARNER = """
@frozen
class Stray(Learner):
    case: int = 0
    def tables(self, task):
        return {{"t": Table(3), "case": Table(1, self.case)}}
    def act(self, tables, turn, rates):
        t, row, lane = tables.t, turn.row, turn.lane
        t[row, 0, lane] += 1
        n, case = int(t[row, 0, lane]) - 1, int(tables.case[row, 0, lane])
{}
        return 0
"""
# In both, n is the trial.
WITH_METRIC = """
agents.a = {}
transition.done = true
experiment = { runs = 1, trials = 4, final = 1 }
metrics.before = { sum = "1" }
metrics.mine = { use = "stray", of = ["trial", "case"] }
metrics.after = { sum = "1" }
parameters.case = 0
"""
WITH_LEARNER = """
transition.done = true
experiment = { runs = 1, trials = 4, final = 1 }
reward.all = "sum(c.move for c in crew)"
agents.boss.actions.move = [0, 1]
agents.crew = { count = 4, actions.move = [0, 1, 2], learner.use = "stray" }  # enough to lie in lanes
"""
both_ways = pytest.mark.parametrize("plain", [True, False], ids=["plain", "compiled"])


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})

    def run(template, body, text, *, plain, notify=pytest.fail, settings=None):
        (tmp_path / "p.py").write_text(HEAD + template.format(textwrap.indent(body, " " * 8)))
        coordtui.register_file(tmp_path / "p.py")
        return coordtui.run(coordtui.load("s.toml", text=text, set=settings), plain=plain, notify=notify).cells[0]

    return run


def one_of(bodies):
    """Returns code that runs the body whose number is `case`, so that all are compiled at once."""
    return "\n".join(f"if case == {case}:\n    {body}" for case, body in enumerate(bodies))


OUTSIDE_AN_ARRAY = {  # each with the trial in which it strays
    "memory[n] += 1": 2,
    "memory[0] = memory[-1 - n]": 2,
    "memory[1:][n] = 1": 1,
    "memory[0] = values.of[n]": 2,
    "memory[0] = self.road[n]": 3,
}
OUTSIDE_A_NEW_ARRAY = {"np.zeros(3)[n] = 1": 3, "memory[np.array([0, n])] = 1": 2}
OUTSIDE_IN_A_CALL = {"memory[0] = peek(memory, n)": 2, "memory[0] = glance(ROAD, n)": 3}
"""These three kinds are compiled in different ways, so each has a program of its own."""


@both_ways
@pytest.mark.parametrize(
    ("kind", "body"),
    [
        pytest.param(kind, body, id=body)
        for kind in (OUTSIDE_AN_ARRAY, OUTSIDE_A_NEW_ARRAY, OUTSIDE_IN_A_CALL)
        for body in kind
    ],
)
def test_an_index_outside_an_array_names_the_metric(run, plain, kind, body):
    said = r's.toml:6:.*\[metrics\] mine: fold\(\) of the metric "stray" raised IndexError'
    with pytest.raises(InputError, match=rf"{said}.*step 0 of trial {kind[body]},"):
        run(METRIC, one_of(kind), WITH_METRIC, plain=plain, settings={"case": list(kind).index(body)})


OUTSIDE_A_TABLE = {
    "t[row + n, 1, lane] = 1": 1,
    "t[row, 1, lane + n] = 1": 1,
    "t[row - n, :, lane][1] = 1": 2,
    "t[row + n, 1:, lane] = 1": 1,
    "read(t, row, n, lane)": 3,
    "write(t, row, 1 + n, lane, 1.0)": 2,
}


@both_ways
@pytest.mark.parametrize(("case", "trial"), list(enumerate(OUTSIDE_A_TABLE.values())), ids=list(OUTSIDE_A_TABLE))
def test_an_index_outside_a_table_names_the_learner(run, plain, case, trial):
    said = rf'\[agents.crew.learner\] use: act\(\) of the learner "stray" raised IndexError.*step 0 of trial {trial},'
    with pytest.raises(InputError, match=said):
        run(LEARNER, one_of(OUTSIDE_A_TABLE), WITH_LEARNER, plain=plain, settings={"agents.crew.learner.case": case})


@both_ways
def test_a_negative_index_counts_from_the_end_of_any_axis(run, plain):
    body = "t[-1, -2, lane - 4] = 1\nwrite(t, -1, -1, lane, 1.0)\nreturn int(t[0, 1, lane] + read(t, 0, -1, lane))"
    assert run(LEARNER, body, WITH_LEARNER, plain=plain).curves("return").tolist() == [[8, 8, 8, 8]]


@both_ways
def test_an_environment_is_named_even_when_a_metric_calls_it(run, plain):
    environment = """
@frozen
class Road(Environment):
    functions = ("height",)
    def height(self, at: int) -> float:
{}
    def scenario(self):
        return dict(agents=dict(a=dict()), transition=dict(done=True))
"""
    text = 'environment.use = "road"\nmetrics.m.sum = "height(trial)"\nexperiment.runs = 1'
    with pytest.raises(InputError, match=r'height\(\) of the environment "road" raised IndexError.*of trial 3,'):
        run(environment, "return ROAD[at]", text, plain=plain)


REFUSED_BY_PYTHON = {
    "6 // (n - 2)": "ZeroDivisionError",
    "6 % np.int64(n - 2)": "ZeroDivisionError",
    "1 / (values.of[0] - 2)": "ZeroDivisionError",
    "math.log(2 - n)": "ValueError",
    "int((n - 2) / np.float64(n - 2))": "ValueError",
}
TOO_LARGE = {"n * 2**62": "fit in 64 bits", "10 ** (10 * n)": "fit in 64 bits", "2 ** (1 - n)": "negative power"}
SUMS = [*REFUSED_BY_PYTHON, *TOO_LARGE]


def work_out(run, value, *, plain):
    body = one_of(f"memory[0] = {each}" for each in SUMS)
    return run(METRIC, body, WITH_METRIC, plain=plain, settings={"case": SUMS.index(value)})


@both_ways
@pytest.mark.parametrize(("value", "error"), REFUSED_BY_PYTHON.items())
def test_arithmetic_that_python_refuses_is_an_error(run, plain, value, error):
    with pytest.raises(InputError, match=rf'"stray" raised {error}.*of trial 2,'):
        work_out(run, value, plain=plain)


@pytest.mark.parametrize(("value", "said"), TOO_LARGE.items())
def test_an_integer_that_compiled_code_cannot_hold_is_an_error(run, value, said):
    with pytest.raises(InputError, match=rf"{said}.*of trial 2,"):
        work_out(run, value, plain=False)


def test_a_product_of_which_only_the_low_bits_are_kept_may_wrap(run):
    cell = run(METRIC, "memory[0] = n * (2**62 + 1) & 255", WITH_METRIC, plain=False)
    assert cell.curves("mine").tolist() == [[0, 1, 2, 3]]


@both_ways
def test_dividing_an_entry_by_zero_gives_infinity(run, plain):
    cell = run(METRIC, "memory[1] = n\nmemory[0] = min(6 / memory[1], 99)", WITH_METRIC, plain=plain)
    assert cell.curves("mine").tolist() == [[99, 6, 3, 2]]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("memory[0] = np.random.rand()", "draws from random or numpy.random .*p.py:24"),
        ("memory[0] = random.gauss(0, 1)", "draws from random or numpy.random"),
        ("self.road[0] += 1", "changed an array in self or in a global"),
        ("global SEEN\nSEEN = n", 'assigns to the global "SEEN"'),
    ],
)
def test_state_outside_the_run_is_refused(run, body, said):
    with pytest.raises(InputError, match=f'the metric "stray" {said}'):
        run(METRIC, body, WITH_METRIC, plain=True)


def test_a_generator_with_a_seed_of_its_own_is_allowed(run):
    cell = run(METRIC, "memory[0] = np.random.default_rng(n).random() < 1", WITH_METRIC, plain=True)
    assert cell.curves("mine").tolist() == [[1, 1, 1, 1]]


@pytest.mark.parametrize(
    ("body", "said"), [("memory.flat[n] = 1", "IndexError"), ("memory[0] = self.tpyo is None", "AttributeError")]
)
def test_what_numba_would_let_through_runs_plainly(run, body, said):
    with pytest.raises(InputError, match=said):
        run(METRIC, body, WITH_METRIC, plain=False, notify=lambda text: None)


def test_a_decorator_on_a_method_is_not_lost(run):
    template = """
import functools
def doubled(method):
    @functools.wraps(method)
    def wrapper(self, memory, steps):
        return 2 * method(self, memory, steps)
    return wrapper
""" + METRIC.replace("    def result", "    @doubled\n    def result")
    cell = run(template, "memory[0] = n", WITH_METRIC, plain=False, notify=lambda text: None)
    assert cell.curves("mine").tolist() == [[0, 2, 4, 6]]


def test_settings_that_equality_ignores_are_not_shared(run):
    template = METRIC.replace("size = 2", "scale: float = field(default=1.0, eq=False)")
    text = WITH_METRIC + 'metrics.tenfold = { use = "stray", of = ["trial", "case"], scale = 10 }'
    cell = run(template, "memory[0] = self.scale", text, plain=False)
    assert (cell.curves("mine")[0, 0], cell.curves("tenfold")[0, 0]) == (1, 10)


def test_the_command_line_shows_the_error_and_the_plugins_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(registry, "_added", {})
    (tmp_path / "p.py").write_text(HEAD + METRIC.format("        memory[n] += 1"))
    (tmp_path / "s.toml").write_text(WITH_METRIC)
    assert main(["run", str(tmp_path / "s.toml"), "--plugin", str(tmp_path / "p.py"), "--plain"]) == 2
    error = capsys.readouterr().err
    assert 'the metric "stray" raised IndexError' in error
    assert error.endswith("p.py:24, in fold: memory[n] += 1\n")

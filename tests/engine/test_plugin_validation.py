"""Slips in a plugin's class are refused before it runs, and what it raises is told in its author's words."""

import pytest
from attrs import frozen

import coordtui
from coordtui.engine import Environment, InputError, Metric, registry
from coordtui.tui.authoring.plugin_errors import explain_plugin_error

HEAD = """
from attrs import frozen
from coordtui.engine import Schedule
from coordtui.plugins.learners.q import QLearning
"""
UPDATE = "@staticmethod\ndef update(value, target, rates):\n    "


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})

    def run(body, decorator="@frozen"):
        file = tmp_path / "mine.py"
        file.write_text(f"{HEAD}{decorator}\nclass Mine(QLearning):\n    " + body.replace("\n", "\n    "))
        coordtui.register_file(file)
        return coordtui.run("climbing", set={"learner.use": "mine"}, runs=1, trials=20, plain=True)

    return run


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("alpha = 0.5", '"alpha" a new default without an annotation'),
        ("beta: 'Shedule' = 0.5", "settings that cannot be read: NameError"),
        ("def updat(self, value, target, rates):\n    return 0.0", 'Mine.updat(). Did you mean "update"?'),
        ("def update(value, target, rates):\n    return 0.0", "(value, target, rates), under @staticmethod"),
        ("def learn(self, tables, experience):\n    pass", "must take (self, tables, experience, rates)"),
        (UPDATE + "value += 1", "has no return statement"),
    ],
)
def test_a_slip_is_refused(run, body, said):
    with pytest.raises(InputError) as caught:
        run(body)
    assert said in str(caught.value)


def test_a_forgotten_decorator_is_refused_only_where_it_loses_a_setting(run):
    with pytest.raises(InputError, match=r"Mine lacks @attrs\.frozen"):
        run("alpha: Schedule = 0.5", decorator="")
    assert run(UPDATE + "return target", decorator="").cells


@pytest.mark.parametrize(
    "body",
    [
        "alpha: Schedule = 0.5",
        "def update(self, value, target, rates):\n    return target",
        "def learnt(self):\n    return 1.0\ndef worth(self, tables, turn, rates):\n    return self.learnt()",
    ],
)
def test_what_only_resembles_a_slip_runs(run, body):
    assert run(body).cells


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("return rates.alpah", "AttributeError: rates has no attribute 'alpah'. Did you mean \"alpha\"?"),
        ("raise ValueError('boom')", "ValueError: boom"),
    ],
)
def test_an_error_in_a_hook_is_told_with_the_authors_line_alone(run, tmp_path, line, said):
    with pytest.raises(InputError) as caught:
        run(UPDATE + line)
    first, *lines = str(caught.value).splitlines()
    assert f'learn() of the learner "mine" raised {said}' in first
    assert lines == [f"  {tmp_path / 'mine.py'}:9, in update: {line}"]


def test_an_error_before_the_runs_is_told_with_the_authors_line_alone(run, tmp_path):
    with pytest.raises(ValueError, match="boom") as caught:
        run("def tables(self, task):\n    raise ValueError('boom')\n    return {}")
    assert explain_plugin_error(caught.value).splitlines()[:-1] == [
        "A plugin raised ValueError: boom",
        f"  {tmp_path / 'mine.py'}:8, in tables: raise ValueError('boom')",
    ]


def test_values_that_are_changed_without_set_value_are_refused(run):
    body = "def learn(self, tables, experience, rates):\n    tables.values[experience.row, 0, experience.lane] = 5.0"
    with pytest.raises(InputError, match="only with set_value"):
        run(body)


def test_an_error_elsewhere_is_not_blamed_on_a_plugin():
    try:
        exec("1 / 0", {"__name__": "coordtui.plugins.learners.q"})
    except ZeroDivisionError as error:
        assert explain_plugin_error(error.with_traceback(error.__traceback__.tb_next)) is None


@pytest.mark.parametrize(
    ("contract", "members", "said"),
    [
        (Metric, {"fold": print}, "needs the method result()"),
        (Environment, {"scenario": dict, "functions": "slide"}, 'needs a comma: ("slide",)'),
        (Environment, {"scenario": dict, "functions": ("slid",)}, '"slid", which is not a method'),
    ],
)
def test_a_missing_method_is_named(run, contract, members, said):
    with pytest.raises(InputError) as caught:
        coordtui.register(type("Mine", (contract,), members)).load()
    assert said in str(caught.value)


def test_functions_may_be_a_setting(run):
    @frozen
    class Mine(Environment):
        functions: tuple = ()

        def scenario(self):
            return {}

    assert coordtui.register(Mine).load() is Mine

"""Each check fails on a plugin that is broken on purpose, and no other check is blamed."""

import random
import sys
from typing import Any, ClassVar, NamedTuple
from unittest import SkipTest

import numpy as np
import pytest
from attrs import frozen

import coordtui
from coordtui.engine import (
    Environment,
    Learner,
    Metric,
    Stream,
    Table,
    Unsuitable,
    WindowMetric,
    below,
    random_action,
    registry,
    write,
)
from coordtui.engine.authoring.conformance import checks, short_runs
from coordtui.engine.jit.compiler import Compilation
from coordtui.plugins.learners.q import QLearning
from coordtui.tui.authoring import catalogue


@pytest.fixture(autouse=True)
def registry_of_its_own(monkeypatch):
    monkeypatch.setattr(registry, "_added", {})


@pytest.fixture
def brief(monkeypatch):
    """Shortens the kit's runs. A fault that is found in their first trials is also found in the whole of them."""
    monkeypatch.setattr(short_runs, "AGENT_STEPS", 400)


def verdicts(plugin, *, compiling=True, **options):
    name = plugin if isinstance(plugin, str) else coordtui.register(plugin, "tried").name
    return {c.name: c.verdict() for c in checks(name, **options) if compiling or "compile" not in c.name}


def failures(plugin, **options):
    return {name: o.detail for name, o in verdicts(plugin, **options).items() if o.status == "failed"}


@frozen
class Tally(Learner):
    """Sound, and quick to compile."""

    def tables(self, task):
        return {"earned": Table(task.actions)}

    def act(self, tables, turn, rates):
        return below(turn.key, tables.earned.shape[1])

    def learn(self, tables, experience, rates):
        tables.earned[experience.row, experience.action, experience.lane] += experience.reward


class ForgotFrozen(Tally):
    beta: float = 0.5


@frozen
class UnknownType(Tally):
    beta: "Shedule" = 0.5  # noqa: F821


@frozen
class UnknownRate(Tally):
    def worth(self, tables, turn, rates):
        return rates.beta


@frozen
class PastTheEnd(Tally):
    def learn(self, tables, experience, rates):
        tables.earned[experience.row, experience.action + 1, experience.lane] += 1.0


@frozen
class BeforeTheStart(Tally):
    def worth(self, tables, turn, rates):
        return tables.earned[turn.row, -1, turn.lane]


@frozen
class TooFewColumns(Tally):
    def learn(self, tables, experience, rates):
        write(tables.earned, experience.row, experience.next_row, experience.lane, 1.0)


@frozen
class PastTheEndOfARow(Tally):
    def worth(self, tables, turn, rates):
        return tables.earned[turn.row, :, turn.lane][3]


@frozen
class ForgotItsLane(Tally):
    def learn(self, tables, experience, rates):
        tables.earned[experience.row, experience.action, 0] += 1.0


@frozen
class FadesEveryRow(Tally):
    def learn(self, tables, experience, rates):
        tables.earned[:, :, experience.lane] *= 0.9


@frozen
class CountsFromOne(Tally):
    def act(self, tables, turn, rates):
        return below(turn.key, tables.earned.shape[1]) + 1


@frozen
class FractionalAction(Tally):
    def act(self, tables, turn, rates):
        return 0.0


@frozen
class MeanOfNothing(Tally):
    def learn(self, tables, experience, rates):
        tables.earned[experience.row, 0, experience.lane] /= tables.earned[experience.row, 0, experience.lane]


@frozen
class ForgotToReturn(Tally):
    def worth(self, tables, turn, rates):
        if turn.row:
            return 1.0


@frozen
class NoLaneAtAll(Tally):
    def worth(self, tables, turn, rates):
        return tables.earned[turn.row].max()


@frozen
class BypassesSetValue(QLearning):
    def learn(self, tables, experience, rates):
        tables.values[experience.row, experience.action, experience.lane] = experience.target


@frozen
class AlwaysCounting(Tally):
    def act(self, tables, turn, rates):
        tables.earned[turn.row, 0, turn.lane] += 1.0
        return 0


SHARED_DICE = random.Random(0)


@frozen
class OwnDice(Tally):
    def act(self, tables, turn, rates):
        return random.randrange(tables.earned.shape[1])


@frozen
class RandomStart(Tally):
    def tables(self, task):
        return {"earned": Table(task.actions, random.random())}


@frozen
class NeedsPython(Tally):
    def worth(self, tables, turn, rates):
        return float(sys.getsizeof(0))


@frozen
class Overflows(Tally):
    def worth(self, tables, turn, rates):
        return 1.0 * (1 << (62 + int(turn.learning)) > 0)  # Python's integers grow, and compiled ones wrap

    def learn(self, tables, experience, rates):
        tables.earned[experience.row, experience.action, experience.lane] = experience.target


@frozen
class SuitsNothing(Tally):
    def tables(self, task):
        raise Unsuitable("it needs a billion actions.")


@frozen
class Total(Metric):
    of: Stream

    def fold(self, memory, values):
        memory[0] += values.of

    def result(self, memory, steps):
        return memory[0]


@frozen
class UnknownStream(Total):
    def fold(self, memory, values):
        memory[0] += values.off


@frozen
class ForgotItsSize(Total):
    def fold(self, memory, values):
        memory[1] += values.of


@frozen
class GivesItsMemory(Total):
    def result(self, memory, steps):
        return memory


@frozen
class Jittery(Total):
    def result(self, memory, steps):
        return memory[0] + SHARED_DICE.random()


@frozen
class MetricNeedsPython(Total):
    def result(self, memory, steps):
        return float(sys.getsizeof(0))


@frozen
class MetricOverflows(Total):
    def result(self, memory, steps):
        return 1.0 * (steps << 63 > 0)


@frozen
class Median(WindowMetric):
    of: Stream

    def measure(self, window):
        return {"median": np.median(window.streams["of"])}


@frozen
class GivesAnArray(Median):
    def measure(self, window):
        return window.streams["of"].mean(axis=0)


@frozen
class SecondColumn(Median):
    def measure(self, window):
        return window.streams["of"][:, 1].mean()


@frozen
class Unseeded(Median):
    def measure(self, window):
        return np.random.default_rng().random()


@frozen
class Ring(Environment):
    size: int = 5
    functions: ClassVar = ("onward",)

    def onward(self, key: int, at: int, by: int) -> int:
        return (at + by + below(key, 2)) % self.size

    def scenario(self) -> dict[str, Any]:
        return {
            "agents": {"walker": {"actions": {"by": [0, 1]}}},
            "states": {"at": {"from": 0, "to": self.size - 1, "start": 0}},
            "transition": {"at": "onward(at, walker.by)", "done": "next.at == 3"},
            "reward": {"all": "at"},
        }


@frozen
class LeavesTheDomain(Ring):
    def onward(self, key: int, at: int, by: int) -> int:
        return at + 7


@frozen
class ShortMap(Ring):
    def onward(self, key: int, at: int, by: int) -> int:
        return (1, 2)[at]


@frozen
class Unannotated(Ring):
    def onward(self, key: int, at, by: int) -> int:
        return 3


class Place(NamedTuple):
    at: int


@frozen
class BareTuple(Ring):
    def onward(self, key: int, at: int, by: int) -> Place:
        return (3,)

    def scenario(self):
        return super().scenario() | {"transition": {"at": "onward(at, walker.by).at"}}


@frozen
class Impure(Ring):
    def onward(self, key: int, at: int, by: int) -> int:
        return SHARED_DICE.randrange(3)


@frozen
class RingWithDice(Ring):
    def onward(self, key: int, at: int, by: int) -> int:
        return random.randrange(3)


@frozen
class RandomMap(Ring):
    def scenario(self):
        return super().scenario() | {"reward": {"all": random.random()}}


@frozen
class RingNeedsPython(Ring):
    def onward(self, key: int, at: int, by: int) -> int:
        return sys.getsizeof(0) % 3


@frozen
class RingOverflows(Ring):
    def onward(self, key: int, at: int, by: int) -> int:
        return 3 * int((by + 1) << 63 > 0)


BROKEN = [
    (ForgotFrozen, "loads", "ForgotFrozen lacks @attrs.frozen"),
    (UnknownRate, "runs", "rates has no attribute 'beta'. The choices are: gamma."),
    (SuitsNothing, "runs", "it needs a billion actions"),
    (PastTheEnd, "in-range", "tables.earned has no column 3: they run from 0 to 2"),
    (BeforeTheStart, "in-range", "no column -1"),
    (TooFewColumns, "in-range", "tables.earned has no column"),
    (PastTheEndOfARow, "in-range", "index 3 is out of bounds"),
    (ForgotItsLane, "own-entries", "lane 0 of tables.earned belongs to another member"),
    (FadesEveryRow, "own-entries", "row 9 of tables.earned belongs to another member"),
    (NoLaneAtAll, "own-entries", "The index has no lane: write [row, column, lane]"),
    (BypassesSetValue, "numbers", "only with set_value"),
    (CountsFromOne, "legal-actions", "not a whole number from 0 to"),
    (FractionalAction, "legal-actions", "act() gave 0.0"),
    (MeanOfNothing, "numbers", 'NaN in its table "earned"'),
    (ForgotToReturn, "numbers", "worth() gave None"),
    (AlwaysCounting, "still-when-evaluated", "act() changed tables.earned"),
    (OwnDice, "repeatable", "draws from random"),
    (RandomStart, "repeatable", "tables.earned of crew changed"),
    (NeedsPython, "compiles", "getsizeof"),
    (Overflows, "plain-equals-compiled", "tables.earned of crew is not the same"),
    (UnknownStream, "runs", "no attribute 'off'"),
    (ForgotItsSize, "in-range", "memory has no entry 1"),
    (GivesItsMemory, "numbers", "result() gave"),
    (Jittery, "repeatable", 'the metric "checked" changed'),
    (MetricNeedsPython, "compiles", "getsizeof"),
    (MetricOverflows, "plain-equals-compiled", 'the metric "checked" is not the same'),
    (GivesAnArray, "numbers", "measure() gave array"),
    (SecondColumn, "in-range", "index 1 is out of bounds"),
    (Unseeded, "repeatable", 'the metric "checked" changed'),
    (LeavesTheDomain, "runs", "[transition] at"),
    (ShortMap, "in-range", "tuple index out of range"),
    (Unannotated, "annotations", "onward() has no annotation for at"),
    (BareTuple, "annotations", "gave (3,), not"),
    (Impure, "pure-functions", "and then"),
    (RingWithDice, "pure-functions", "draws from random"),
    (RandomMap, "repeatable", "changed when the run was repeated"),
    (RingNeedsPython, "compiles", "getsizeof"),
    (RingOverflows, "plain-equals-compiled", "is not the same plain and compiled"),
]


@pytest.mark.parametrize(("plugin", "check", "reason"), BROKEN, ids=[plugin.__name__ for plugin, _, _ in BROKEN])
def test_a_broken_plugin_fails_one_check_and_is_told_why(brief, plugin, check, reason):
    failed = failures(plugin, compiling="compile" in check)
    assert list(failed) == [check]
    assert reason in failed[check]


@pytest.mark.parametrize("sound", [Tally, Total, Median, Ring])
def test_every_check_passes_on_a_sound_plugin_and_has_a_broken_one_above(sound):
    found = verdicts(sound)
    assert {verdict.status for verdict in found.values()} == {"passed"}
    shared = {"loads", "runs"} if sound is Median else {"loads", "shared", "reset"}  # see test_wider_learners.py
    assert set(found) - shared <= {check for plugin, check, _ in BROKEN if issubclass(plugin, sound)}


@pytest.mark.parametrize("sound", [Total, Ring])
def test_settings_that_cannot_be_read_fail_for_any_kind(sound):
    forgetful = type("Forgetful", (sound,), {"__annotations__": {"extra": int}, "extra": 1})
    assert list(failures(forgetful, compiling=False)) == ["loads"]
    assert "Shedule" in failures(UnknownType, kind="learner")["loads"]


def test_a_learner_that_strays_out_of_range_is_never_compiled(monkeypatch):
    monkeypatch.setattr(Compilation, "kernel", lambda self: pytest.fail("it was compiled"))
    found = verdicts(PastTheEnd)
    assert found["plain-equals-compiled"].status == "skipped"
    assert f"test_conformance.py line {PastTheEnd.learn.__code__.co_firstlineno + 1}" in found["in-range"].detail


def test_in_pytest_a_check_fails_or_skips():
    by_name = {check.name: check for check in checks(coordtui.register(CountsFromOne).name)}
    by_name["loads"]()
    with pytest.raises(AssertionError, match=r"counts-from-one:legal-actions: act\(\) gave"):
        by_name["legal-actions"]()
    with pytest.raises(SkipTest, match="until legal-actions passes"):
        by_name["compiles"]()


def test_a_learner_is_tried_only_where_it_says_that_it_suits(brief):
    @frozen
    class OneState(Tally):
        def tables(self, task):
            if task.observations > 1:
                raise Unsuitable("it is for one state.")
            return {"earned": Table(task.actions)}

    runs = verdicts(OneState, compiling=False)["runs"]
    assert runs.status == "passed"
    assert runs.detail.startswith("In a poll, a matrix game. It does not suit a noisy walk, a game of turns")


def test_settings_reach_the_plugin():
    assert not failures(Ring, set={"size": 9}, compiling=False)
    assert "expected a whole number" in failures(Ring, set={"size": 2.5})["runs"]


def test_a_fault_that_shows_only_in_the_authors_scenario_is_found_there():
    @frozen
    class UpToAHundred(Tally):
        def tables(self, task):
            return {"earned": Table(task.actions), "tried": Table(100)}

        def learn(self, tables, experience, rates):
            tables.tried[experience.row, experience.action, experience.lane] = 1.0

    assert not failures(UpToAHundred, compiling=False)
    assert list(failures(UpToAHundred, scenario="block-pushing", set={"learner.use": "tried"})) == ["in-range"]
    with pytest.raises(coordtui.InputError, match='does not use the learner "tried"'):
        checks("tried", scenario="block-pushing")


def test_an_environment_that_keeps_state_says_so_and_is_not_asked_to_compile():
    @frozen
    class Wrapper(Ring):
        compiled: ClassVar = False

    assert list(verdicts(Wrapper)) == ["loads", "runs", "in-range", "annotations", "repeatable"]


REPEATED_ELSEWHERE = (
    *("centralised", "distributed", "fmq", "hysteretic", "joint-action", "lenient", "q", "q-lambda"),
    *("recursive-fmq", "roth-erev", "sarsa", "vdn", "wolf-phc", "actor-critic"),
)
"""The learners for which tests/plugins/learners compares a plain run with a compiled one, bit for bit."""


def _needs_no_help(entry):
    needed = [setting for setting in entry.settings if setting.required and setting.kind is None]
    return entry.plugin.distribution == "coordtui" and not needed


@pytest.mark.parametrize(
    "entry", list(filter(_needs_no_help, catalogue.all_plugins())), ids=lambda entry: entry.plugin.use
)
def test_the_built_in_plugins_conform_plainly_and_every_learner_suits_a_mask(entry):
    settings = {"shares": {"values": [0, 1]}, "erdos_renyi": {"k": 4}}.get(entry.plugin.use)
    left_out = ["compiles", "plain-equals-compiled"]
    if entry.plugin.use in REPEATED_ELSEWHERE:
        left_out.append("repeatable")
    offered = checks(entry.plugin.use, kind=entry.plugin.kind, set=settings)
    found = {check.name: check.verdict() for check in offered if check.name not in left_out}
    assert not {name: verdict.detail for name, verdict in found.items() if verdict.status == "failed"}
    if entry.plugin.kind == "learner":
        assert "a game with illegal actions" in found["runs"].detail.partition("does not suit")[0]


def test_no_built_in_learner_is_left_out_of_that():
    assert all(_needs_no_help(entry) for entry in catalogue.all_plugins() if entry.plugin.kind == "learner")


@frozen
class BreaksItsWord(Tally):
    knows_masks: ClassVar[bool] = True


@frozen
class KeepsItsWord(Tally):
    knows_masks: ClassVar[bool] = True

    def act(self, tables, turn, rates):
        return random_action(tables, turn.key)


@frozen
class FirstOfTheBest(QLearning):
    def act(self, tables, turn, rates):
        return np.argmax(tables.values[turn.row, :, turn.lane] - (np.arange(tables.values.shape[1]) == 0))


def test_an_illegal_action_fails_only_a_learner_that_says_it_knows_masks(brief):
    assert "which was not legal" in failures(BreaksItsWord, compiling=False)["legal-actions"]
    assert "does not suit" not in verdicts(KeepsItsWord, compiling=False)["runs"].detail
    for unaware in (Tally, FirstOfTheBest):
        assert verdicts(unaware, compiling=False)["runs"].detail.endswith("does not suit a game with illegal actions.")


@frozen
class ForgotEpsilon(QLearning):
    def probability(self, tables, turn, rates, action):
        return super().probability(tables, turn._replace(learning=False), rates, action)


@frozen
class CountsWhenAsked(Tally):
    def probability(self, tables, turn, rates, action):
        tables.earned[turn.row, action, turn.lane] += 1.0
        return 1 / tables.earned.shape[1]


@frozen
class LeavesATableOut(QLearning):
    def tables(self, task):
        return super().tables(task) | {"slow": Table(task.actions, self.initial)}

    def set_initial(self, tables, row, lane, action, value):
        super().set_initial(tables, row, lane, action, value)


@frozen
class StartsTheFirstMember(QLearning):
    def set_initial(self, tables, row, lane, action, value):
        super().set_initial(tables, 0, 0, action, value)


@pytest.mark.parametrize(
    ("plugin", "settings", "check", "reason"),
    [
        (ForgotEpsilon, {"epsilon": 0.3}, "probability", "while it learns, but act() gave it"),
        (CountsWhenAsked, {}, "probability", "probability() changed tables.earned"),
        (LeavesATableOut, {}, "set-initial", "tables.slow is not as initial = 0.5 starts it"),
        (StartsTheFirstMember, {}, "own-entries", "belongs to another member"),
    ],
)
def test_the_optional_methods_are_checked(brief, plugin, settings, check, reason):
    found = failures(plugin, set=settings, compiling=False)
    assert list(found) == [check]
    assert reason in found[check]

"""Writes `measure`, the function that feeds the metrics."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from attrs import Factory, define, evolve

from ..contracts.metric import Metric, WindowMetric
from ..contracts.settings import Kind, settings_of_kind
from ..errors import ScenarioError
from ..expressions.domain import NOTHING, Domain
from ..expressions.lists import Items, Listing
from ..expressions.loops import Generator, listed, spread
from ..expressions.operators import finite, truth
from ..expressions.positions import position_of
from ..expressions.scope import Scope
from ..expressions.syntax import Expression, parse
from ..expressions.values import ExpressionError, Value, cast, numeric, scalar
from ..expressions.writer import PluginMethod, Writer, tidy
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import ENDING_METRICS, ResolvedScenario
from .scenario_translator import ScenarioTranslator
from .schedules import tuple_with
from .variables import Context, Time


@define
class LogColumns:
    """What the columns of the log hold. It has a row for each reported step, and column 0 is the trial."""

    of_stream: dict[str, dict[str, slice]] = Factory(dict)
    """For each window metric and each of its streams, its columns."""
    words: list[tuple[Any, ...] | None] = Factory(lambda: [None])
    """For each column, the words that its numbers stand for."""

    @property
    def width(self) -> int:
        return len(self.words)


def names_measured(scenario: ResolvedScenario) -> frozenset[str]:
    """Returns every name that `measure` may read."""
    rules = [scenario.until] if scenario.until else []
    for name, metric in scenario.metrics.items():
        rules += [scope.expression for scopes in _streams(name, metric).values() for scope in scopes]
    return frozenset(name for rule in rules for name in dependencies_of(rule.tree, scenario).names)


def write_measure(context: Context, log: LogColumns) -> str:
    """Returns the source of `measure`, and fills in `log`.

    A `Metric` takes in each step at once. The streams of a `WindowMetric` are logged, for Python to measure later.
    """
    out, scenario = Writer(context.module), context.scenario
    at_the_end = [
        name for name, metric in scenario.metrics.items() if isinstance(metric, Metric) and metric.last_step_only
    ]

    def sections(names: Iterable[str], *also_due: str) -> Iterator[tuple[ScenarioTranslator, str]]:
        """Yields each metric with a translator, in a block that runs only in the trials in which it is taken."""
        names = list(names)
        for period in sorted({scenario.metric_periods.get(name, 1) for name in names}):
            due = " or ".join([f"w.reported % {period} == 0", "w.reported == w.last_reported", *also_due])
            with out.section(due if period > 1 else ""):
                translator = ScenarioTranslator(context, Time.AFTER, out=out)
                yield from ((translator, name) for name in names if scenario.metric_periods.get(name, 1) == period)

    stepwise = [name for name in scenario.metrics if name not in at_the_end]
    for translator, name in sections(stepwise):
        metric = scenario.metrics[name]
        if isinstance(metric, Metric):
            _write_fold(translator, name, metric)
            with out.inside("if w.over:"):
                _write_result(translator, name)
        else:
            _write_log(translator, log, name, metric)
    if log.of_stream:
        out.line("logbook[w.logged, 0] = w.trial")
        out.line("w.logged += 1")
    with out.section("w.over"):
        if scenario.until:
            _write_ending(ScenarioTranslator(context, Time.AFTER, out=out), scenario.until)
        for translator, name in sections(at_the_end, "w.ended"):
            _write_fold(translator, name, scenario.metrics[name])
            _write_result(translator, name)
    return ScenarioTranslator(context, Time.AFTER, out=out).source("measure(w, data, logbook)")


def _write_ending(translator: ScenarioTranslator, until: Expression) -> None:
    out, world = translator.out, translator.world
    holds = out.hold(translator.rule(Scope.of(until), partial(truth, out)), "until").code
    out.assign("w.ended", f"w.may_end and {holds}")
    for name, code in zip(ENDING_METRICS, (f"1.0 if {holds} else 0.0", "w.trial + 1.0"), strict=True):
        if name in translator.scenario.ending_metrics:
            out.assign(world.measured.at(world.columns.index(name)), code)


def _write_log(translator: ScenarioTranslator, log: LogColumns, name: str, metric: WindowMetric) -> None:
    if metric.window < translator.scenario.metric_periods.get(name, 1):
        raise ScenarioError(("metrics", name, "every"), f"this is more than the window, which is {metric.window:,}.")
    log.of_stream[name] = {}
    for key, scopes in _streams(name, metric).items():
        first = log.width
        for scope in scopes:
            translator.rule(scope, partial(_log, translator, log))
        log.of_stream[name][key] = slice(first, log.width)


def _streams(name: str, metric: Metric | WindowMetric) -> dict[str, list[Scope]]:
    """Returns a metric's expressions, by the setting that states them."""
    found = {}
    for key in settings_of_kind(metric, Kind.STREAM):
        stated = getattr(metric, key)
        texts = [stated] if isinstance(stated, str) else stated
        rules = [parse(text, ("metrics", name)) for text in texts]
        found[key] = [Scope.of(rule, None, "metrics", name, key, str(i)) for i, rule in enumerate(rules)]
    return found


def _write_fold(translator: ScenarioTranslator, name: str, metric: Metric | WindowMetric) -> None:
    module, values = translator.out.module, {}
    for key, scopes in _streams(name, metric).items():
        codes = [translator.rule(scope, partial(_folded, translator, metric)) for scope in scopes]
        values[key] = codes[0] if isinstance(getattr(metric, key), str) else f"({', '.join(codes)},)"
    fold = module.use_plugin(f"{name}_fold", PluginMethod("metric", name, "fold"))
    arguments = f"{module.use('Values', tuple_with(tuple(values)))}({', '.join(values.values())})"
    translator.out.line(tidy(f"{fold}({translator.world.metric_memory[name]}, {arguments})"))


def _write_result(translator: ScenarioTranslator, name: str) -> None:
    """Writes the lines that take a metric's number for the trial, and clear its memory for the next."""
    out, world = translator.out, translator.world
    memory, i = world.metric_memory[name], out.names.fresh("i")
    result = out.module.use_plugin(f"{name}_result", PluginMethod("metric", name, "result"))
    out.assign(world.measured.at(world.columns.index(name)), f"{result}({memory}, w.step + 1)")
    with out.inside(f"for {i} in range({memory.shape[0]}):"):
        out.assign(memory.at(i), "0.0")


def _as_number(out: Writer, value: Value) -> tuple[str, tuple[Any, ...] | None]:
    """Returns code for a float. A word becomes its position among the words that it could be, which come with it."""
    x = scalar(value)
    if x.kind != "word":
        return cast(numeric(x), "float").code, None
    words = tuple(x.options or ())
    position = x.place[1] if x.place else position_of(out, Domain(words), evolve(x, optional=False))
    return cast(position, "float").code, words


def _folded(translator: ScenarioTranslator, metric: object, value: Value) -> str:
    """Code for the float that `fold` is given. A word is its position in its domain, so it needs to have one."""
    x = scalar(value)
    if x.kind != "word":
        return finite(translator.out, x).code
    if not getattr(metric, "takes_words", True):
        example = next(option for option in x.options or () if option != NOTHING)
        raise ExpressionError(
            f"this gives a word, which cannot be added up or averaged. Compare it, as in … == {example!r}."
        )
    if x.place:
        return cast(x.place[1], "float").code
    words = set(x.options or ()) - {NOTHING}
    fitting = {domain.values for domain in translator.scenario.domains if domain.words and words <= set(domain.values)}
    if len(fitting) != 1:
        raise ExpressionError(
            "a word reaches a metric as its position in its domain, and no one domain holds these words."
        )
    return cast(position_of(translator.out, Domain(fitting.pop()), x), "float").code


def _log(translator: ScenarioTranslator, log: LogColumns, value: Value) -> None:
    out, row = translator.out, translator.load("w.logged")
    items = listed(out, value) if isinstance(value, Listing | Generator) else Items((value,))
    length = items.length(out)
    if not length.known:
        raise ExpressionError("a list of streams must have the same length at every step.")
    column, words = out.let("column", str(log.width)), []
    for visit in spread(out, items):
        with out.into(visit.block):
            code, its = _as_number(out, visit.item)
            out.assign(f"logbook[{row}, {column}]", code)
            out.line(f"{column} += 1")
        words += [its] * int(visit.times)
    log.words += words

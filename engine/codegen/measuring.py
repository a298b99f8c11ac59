"""Writes the functions that feed the metrics."""

from functools import partial
from typing import Any

from attrs import Factory, define, evolve

from ..contracts.metric import Metric, WindowMetric
from ..contracts.settings import Kind, settings_of_kind
from ..expressions.lists import Items, Listing
from ..expressions.loops import Generator, listed, spread
from ..expressions.operators import finite
from ..expressions.positions import position_of
from ..expressions.scope import Scope
from ..expressions.syntax import parse
from ..expressions.values import ExpressionError, Value, cast, numeric, scalar
from ..expressions.writer import Module, Writer, tidy
from ..expressions.domain import NOTHING, Domain
from .learner_calls import rates_type
from .scenario_translator import ScenarioTranslator, Time
from .world import World


@define
class Measures:
    """Where each metric's numbers are."""

    names: list[str]
    """The columns of a curve."""
    logged: dict[str, dict[str, slice]] = Factory(dict)
    """For each window metric and each of its streams, its columns in the log. Column 0 is the trial."""
    words: list[tuple[Any, ...] | None] = Factory(lambda: [None])
    """For each column of the log, the words that its numbers stand for."""

    @property
    def width(self) -> int:
        return len(self.words)


def measure(world: World, module: Module) -> tuple[str, Measures]:
    metrics, translator = world.scenario.metrics, ScenarioTranslator(world, module, Time.AFTER)
    out, folded = translator.out, {name: metric for name, metric in metrics.items() if isinstance(metric, Metric)}
    measures = Measures(["steps", "return", "truncated", *folded])
    memories: dict[str, str] = {}
    for name, metric in metrics.items():
        streams = {key: getattr(metric, key) for key in settings_of_kind(metric, Kind.STREAM)}
        scopes = {
            key: [
                Scope.of(parse(text, ("metrics", name)), None, "metrics", name, key, str(i))
                for i, text in enumerate([stated] if isinstance(stated, str) else stated)
            ]
            for key, stated in streams.items()
        }
        if isinstance(metric, WindowMetric):
            measures.logged[name] = {}
            for key, its in scopes.items():
                first = measures.width
                for scope in its:
                    translator.rule(scope, partial(_log, translator, measures))
                measures.logged[name][key] = slice(first, measures.width)
            continue
        codes = {
            key: [translator.rule(scope, partial(_folded, translator, metric)) for scope in its] for key, its in scopes.items()
        }
        values = [its[0] if isinstance(streams[key], str) else f"({', '.join(its)},)" for key, its in codes.items()]
        memories[name] = world.layout.add(f"{name}_memory", "float64", (metric.size,), numpy=True)
        fold, kind = module.use(f"{name}_fold", metric.fold), module.use("Values", rates_type(tuple(codes)))
        out.line(tidy(f"{fold}({memories[name]}, {kind}({', '.join(values)}))"))
    if measures.logged:
        out.line(f"logbook[{translator.load('w.logged')}, 0] = w.trial")
        out.line("w.logged += 1")
    with out.inside("if w.over:"):
        for name, metric in folded.items():
            memory, i = memories[name], out.names.fresh("i")
            result = module.use(f"{name}_result", metric.result)
            out.assign(f"w.measured[{measures.names.index(name)}]", f"{result}({memory}, w.step + 1)")
            with out.inside(f"for {i} in range({metric.size}):"):
                out.line(f"{memory}[{i}] = 0.0")
    return translator.source("measure(w, data, logbook)"), measures


def _as_number(out: Writer, value: Value) -> tuple[str, tuple[Any, ...] | None]:
    """Code for a float. A word becomes its position among the words that it could be, which are returned too."""
    x = scalar(value)
    if x.kind != "word":
        return cast(numeric(x), "float").code, None
    words = tuple(x.options or ())
    return cast(
        x.place[1] if x.place else position_of(out, Domain(words), evolve(x, optional=False)), "float"
    ).code, words


def _folded(translator: ScenarioTranslator, metric: Metric, value: Value) -> str:
    """Code for the float that `fold` is given. A word is its position in its domain, so it needs to have one."""
    x = scalar(value)
    if x.kind != "word":
        return finite(translator.out, x).code
    if not getattr(metric, "takes_words", True):
        example = next(option for option in x.options or () if option != NOTHING)
        raise ExpressionError(f"this gives a word, which cannot be added up or averaged. Compare it, as in … == {example!r}.")
    if x.place:
        return cast(x.place[1], "float").code
    words = set(x.options or ()) - {NOTHING}
    fitting = {domain.values for domain in translator.scenario.domains if domain.words and words <= set(domain.values)}
    if len(fitting) != 1:
        raise ExpressionError("a word reaches a metric as its position in its domain, and no one domain holds these words.")
    return cast(position_of(translator.out, Domain(fitting.pop()), x), "float").code


def _log(translator: ScenarioTranslator, measures: Measures, value: Value) -> None:
    out, row = translator.out, translator.load("w.logged")
    items = listed(out, value) if isinstance(value, Listing | Generator) else Items((value,))
    length = items.length(out)
    if not length.known:
        raise ExpressionError("a list of streams must have the same length at every step.")
    column, words = out.let("column", str(measures.width)), []
    for visit in spread(out, items):
        with out.into(visit.block):
            code, its = _as_number(out, visit.item)
            out.assign(f"logbook[{row}, {column}]", code)
            out.line(f"{column} += 1")
        words += [its] * int(visit.times)
    measures.words += words

"""Writes the functions that feed the metrics."""

from functools import partial

from attrs import Factory, define

from ..contracts.metric import Metric, WindowMetric
from ..contracts.settings import Kind, settings_of_kind
from ..expressions.lists import Listing
from ..expressions.loops import Generator, listed, spread
from ..expressions.scope import Scope
from ..expressions.syntax import parse
from ..expressions.values import Refusal, Value, cast, numeric, scalar
from ..expressions.writer import Module, Writer, tidy
from .learning import rates_type
from .stage import Stage, Time
from .world import World


@define
class Measures:
    """Where each metric's numbers are."""

    names: list[str]
    """The columns of a curve."""
    logged: dict[str, dict[str, slice]] = Factory(dict)
    """For each window metric and each of its streams, its columns in the log. Column 0 is the trial."""
    width: int = 1
    memory: dict[str, str] = Factory(dict)


def measure(world: World, module: Module) -> tuple[str, Measures]:
    metrics, stage = world.scenario.metrics, Stage(world, module, Time.AFTER)
    out, folded = stage.out, {name: metric for name, metric in metrics.items() if isinstance(metric, Metric)}
    measures = Measures(["steps", "return", "truncated", *folded])
    for name, metric in metrics.items():
        streams = {key: getattr(metric, key) for key in settings_of_kind(metric, Kind.STREAM)}
        scopes = {
            key: [
                Scope.of(parse(text, ("metrics", name, key, i)))
                for i, text in enumerate([stated] if isinstance(stated, str) else stated)
            ]
            for key, stated in streams.items()
        }
        if isinstance(metric, WindowMetric):
            measures.logged[name] = {}
            for key, its in scopes.items():
                first = measures.width
                for scope in its:
                    stage.rule(scope, partial(_log, stage, measures))
                measures.logged[name][key] = slice(first, measures.width)
            continue
        codes = {key: [stage.rule(scope, _as_float) for scope in its] for key, its in scopes.items()}
        values = [its[0] if isinstance(streams[key], str) else f"({', '.join(its)},)" for key, its in codes.items()]
        measures.memory[name] = world.layout.add(f"{name}_memory", "float64", (metric.size,), numpy=True)
        fold, kind = module.use(f"{name}_fold", metric.fold), module.use("Values", rates_type(tuple(codes)))
        out.line(tidy(f"{fold}({measures.memory[name]}, {kind}({', '.join(values)}))"))
    if measures.logged:
        out.line(f"logbook[{stage.load('w.logged')}, 0] = w.trial")
        out.line("w.logged += 1")
    with out.inside("if w.over:"):
        for name, metric in folded.items():
            memory, i = measures.memory[name], out.names.fresh("i")
            result = module.use(f"{name}_result", metric.result)
            out.assign(f"w.measured[{measures.names.index(name)}]", f"{result}({memory}, w.step + 1)")
            with out.inside(f"for {i} in range({metric.size}):"):
                out.line(f"{memory}[{i}] = 0.0")
    return stage.source("measure(w, data, logbook)"), measures


def _as_float(value: Value) -> str:
    x = scalar(value)
    if x.kind == "word" and not x.place:
        raise Refusal(
            "a word can be measured only straight from a variable or an action. Compare it, as in x == 'left'."
        )
    return cast(x.place[1] if x.kind == "word" and x.place else numeric(x), "float").code


def _log(stage: Stage, measures: Measures, value: Value) -> None:
    out: Writer = stage.out
    row = stage.load("w.logged")
    if not isinstance(value, Listing | Generator):
        out.assign(f"logbook[{row}, {measures.width}]", _as_float(value))
        measures.width += 1
        return
    items = listed(out, value)
    if not items.length(out).known:
        raise Refusal("a list of streams must have the same length at every step.")
    column = out.let("column", str(measures.width))
    for visit in spread(out, items):
        visit.block.lines += [f"logbook[{row}, {column}] = {tidy(_as_float(visit.item))}", f"{column} += 1"]
    measures.width += items.length(out).constant

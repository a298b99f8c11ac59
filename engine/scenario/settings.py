"""Makes plugins from the tables that name them."""

from typing import Any

from .. import registry
from ..errors import InputError, KeyPath, ScenarioError, suggest
from ..expressions.syntax import parse
from .layers import Document, Layers
from .model import Rule
from .reading import Reader, keys_of
from .resolved import LearnerAssignment

DEFAULT_LEARNER = "q"
KEYS_OF_ANY_LEARNER = ("learns", "reset", "shared")


def plugin_class(kind: str, name: object, path: KeyPath) -> type[Any]:
    if not isinstance(name, str):
        raise ScenarioError(path, f'name the {kind} with use = "…".')
    try:
        return registry.find(kind, name).load()
    except registry.PluginError as error:
        raise ScenarioError(path, str(error)) from error


def make_plugin(kind: str, table: Document, path: KeyPath, reader: Reader) -> Any:
    cls = plugin_class(kind, table.get("use"), (*path, "use"))
    return reader.table(cls, {key: value for key, value in table.items() if key != "use"}, path)


def metric(table: Document, path: KeyPath, reader: Reader) -> tuple[str, Any]:
    """Returns a metric plugin's name, and the metric. `{ mean = "x" }` is short for `{ use = "mean", of = "x" }`."""
    table = {key: value for key, value in table.items() if value is not False or "use" in table}
    if "use" in table:
        return table["use"], make_plugin("metric", table, path, reader)
    if len(table) != 1:
        raise ScenarioError(path, 'write a metric as { mean = "expression" }, or as { use = "plugin", … }.')
    ((name, stream),) = table.items()
    cls = plugin_class("metric", name, (*path, name))
    try:
        return name, reader.table(cls, {"of": stream if isinstance(stream, str | list) else repr(stream)}, path)
    except ScenarioError as error:
        raise ScenarioError((*path, name), error.reason) from None


def learner(tables: list[tuple[KeyPath, Document]], layers: Layers, reader: Reader) -> LearnerAssignment:
    """Returns the learner that some tables state, each of which overrides the one before.

    A setting that was meant for a learner since replaced is dropped.
    """
    stated = {key: ((*path, key), value) for path, table in tables for key, value in table.items()}
    use_path, use = stated.pop("use", (("learner", "use"), False))
    use = DEFAULT_LEARNER if use is False else use
    cls = plugin_class("learner", use, use_path)
    order = {path: rank for rank, (path, _) in enumerate(tables)}

    def stated_at(path: KeyPath) -> tuple[int, int]:
        return order[path[:-1]], layers.layers.index(layers.setter(path))

    paths = {key: path for key, (path, _) in stated.items()}
    for_any = _settings_for_any_learner(cls, stated, reader)
    kept = {
        key: value
        for key, (path, value) in stated.items()
        if key in keys_of(cls) or not (stated_at(path) < stated_at(use_path) and _is_a_learner_setting(key))
    }
    try:
        made = reader.table(cls, kept, use_path[:-1])
    except ScenarioError as error:
        key, *rest = error.path[len(use_path) - 1 :] or ("",)
        if key not in stated:
            raise
        reason = error.reason
        if key not in keys_of(cls):
            reason = f'unknown key "{key}".{suggest(str(key), [*keys_of(cls), *KEYS_OF_ANY_LEARNER])}'
        raise ScenarioError((*stated[key][0], *rest), reason, error.near) from None
    return LearnerAssignment(use, made, use_path, paths, **for_any)


def _settings_for_any_learner(cls: type[Any], stated: dict[str, tuple[KeyPath, Any]], reader: Reader) -> dict[str, Any]:
    """Takes out of `stated` what the engine does for a learner. A plugin's own setting of the same name hides it."""
    taken: dict[str, Any] = {}
    for switch in ("learns", "shared"):
        if switch in stated and switch not in keys_of(cls):
            path, value = stated.pop(switch)
            constant = reader.constant(value, path, False) if isinstance(value, str) else value
            taken[switch] = bool(constant) if constant in (0, 1) else reader.value(bool, constant, path)
    if "reset" in stated and "reset" not in keys_of(cls):
        path, reset = stated.pop("reset")
        taken["reset"] = None if reset is False else parse(reader.value(Rule, reset, path), path)
    if "initial" in stated and "initial" in keys_of(cls) and isinstance(stated["initial"][1], str):
        path, initial = stated["initial"]
        try:
            reader.value(keys_of(cls)["initial"][1], initial, path)
        except ScenarioError:  # it reads more than parameters, or has a fault that translating it will find
            if not hasattr(cls, "set_initial"):
                raise
            taken["initial"] = parse(stated.pop("initial")[1], path)
    return taken


def _is_a_learner_setting(key: str) -> bool:
    """Whether any installed learner has a setting of this name."""
    for offered in registry.plugins("learner"):
        try:
            if key in keys_of(offered.load()):
                return True
        except InputError:
            continue  # a broken plugin stops nothing else
    return False

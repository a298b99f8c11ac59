"""The JSON Schema of scenario files, made from the model and the installed plugins.

Any file may be an overlay, so the schema requires no key and allows `false` in place of any value.
An editor can only mark the whole of a value that fails an `anyOf`, so no table is ever inside one.
"""

import math
from collections.abc import Iterable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import attrs

from coordtui.engine import Between, Kind
from coordtui.engine.scenario import built_in, model

from .catalogue import PluginInfo, Setting, all_plugins, settings_of, summary_of

Schema = dict[str, Any]
_REMOVED: Schema = {"const": False}
_NOT_TRUE: Schema = {"not": {"const": True}}
_NOT_A_TABLE = ["string", "number", "boolean", "array"]
_TEXT: Schema = {"type": "string"}
_WHEN = Setting("when", model.Rule, None, "When the action is forced. Without it, always.")
_FOR_ANY_LEARNER = [
    Setting("learns", model.Rule, True, "If false, it is frozen: greedy, and it changes no table."),
    Setting("shared", model.Rule, False, "If true, the members of an agent use one set of tables."),
    Setting("reset", model.Rule, None, "A member gets new tables at the start of each trial in which this holds."),
]


def schema() -> Schema:
    """In draft 7, which TOML editors read best."""
    writer = _Writer()
    top = writer.table(model.Scenario)
    overlay = {key: value for key, value in top["properties"].items() if key not in ("extends", "conditions")}
    like = _removable({"type": ["string", "array"], "items": _TEXT})
    described = {key: writer.table(model.About)["properties"][key] for key in ("label", "description")}
    writer.definitions |= {
        "phase": _phase(writer, overlay | described, like),
        "forced": _each({"type": ["string", "number", "boolean"]}) | {"properties": {"when": writer.setting(_WHEN)}},
        "condition": _closed(overlay | {"like": like | {"description": "Conditions to apply first."}} | described),
        "sweep": {
            "type": ["object", "array"],
            "minItems": 1,
            "additionalProperties": _reference("sweep"),
            "properties": {
                key: {
                    "type": ["number", "boolean", "array", "object"],
                    "description": "In a range, such as { from = 0, to = 1, count = 5 }.",
                }
                for key in ("from", "to", "count", "step", "random", "seed", "log")
            },
        },
        "parameter": writer.table(model.Parameter) | {"type": ["object", *_NOT_A_TABLE]},
        **{kind: writer.plugin(kind) for kind in ("environment", "learner", "metric", "network")},
    }
    definitions = {name: _removable(shape) for name, shape in writer.definitions.items()}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "coordtui scenario"}
    return head | top | {"definitions": definitions}


def _phase(writer: "_Writer", overlay: dict[str, Schema], like: Schema) -> Schema:
    """A phase is an overlay with a few keys of its own, and without what all phases share."""
    keys = {key: value for key, value in overlay.items() if key not in ("phases", "sweep", "claims", "replication")}
    experiment = writer.table(model.Experiment)["properties"]
    own = {key: shape for key, shape in experiment.items() if key not in ("runs", "seed")}
    keys |= {"experiment": _removable(_closed(own)), "trials": own["trials"], "until": own["until"]}
    after = _removable(_TEXT) | {"description": "The phase that it follows. Only the first is without it."}
    return _closed(keys | {"after": after, "like": like | {"description": "Phases whose overlays it has too."}})


class _Writer:
    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def table(self, cls: type) -> Schema:
        keys = {setting.name: self.setting(setting, _special(cls, setting.name)) for setting in settings_of(cls)}
        table = _closed(keys)
        if issubclass(cls, model.Domain):
            table = _either([table, self.value(list[float | str])])
        return table | {"description": summary_of(cls)}

    def setting(self, setting: Setting, shape: Schema | None = None) -> Schema:
        found = _removable(shape or self.value(setting.hint))
        kind = setting.kind.value if setting.kind not in (None, Kind.SIZE) and setting.kind else ""
        if description := setting.description or kind:
            found["description"] = description
        default = setting.default
        if isinstance(default, int | str) or (isinstance(default, float) and math.isfinite(default)):
            found["default"] = default
        return found

    def value(self, hint: Any) -> Schema:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            ends = [end for mark in arguments if isinstance(mark, Between) for end in _ends(mark)]
            return self.value(arguments[0]) | dict(ends)
        if origin in (Union, UnionType):
            options = [self.value(option) for option in arguments if option is not NoneType]
            return _either(options)
        if origin is Literal:
            return {"enum": list(arguments)}
        if origin is list:  # an expression may give the list, unless the list could itself hold text
            whole = ["array"] if str in (arguments[0], *get_args(arguments[0])) else ["array", "string"]
            return {"type": whole, "items": self.value(arguments[0])}
        if origin is dict:
            return _each(self.value(arguments[1]))
        if attrs.has(hint):
            name = f"{hint.__module__}.{hint.__name__}".removeprefix(f"{model.__name__}.")
            if name not in self.definitions:
                self.definitions[name] = {}  # a class may hold itself
                self.definitions[name] = self.table(hint)
            return _reference(name)
        types = {
            bool: "boolean",
            int: ["integer", "string"],
            float: ["number", "string"],
            str: "string",
            Path: "string",
        }
        return {"type": types[hint]} if hint in types else {}

    def plugin(self, kind: str) -> Schema:
        """With `use`, that plugin's settings. Without, another layer names the plugin, so any plugin's."""
        usable = [info for info in all_plugins(kind) if not info.fault]
        keys = {info.plugin.use: {setting.name: self.setting(setting) for setting in info.settings} for info in usable}
        if kind == "metric":
            every = Setting("every", model.Period, None, "Takes the metric only once in this many reported trials.")
            for_any = {"every": self.setting(every)} | self.table(model.About)["properties"]
            keys = {use: for_any | its for use, its in keys.items()}
        if kind == "learner":
            told = {setting.name: self.setting(setting) for setting in _FOR_ANY_LEARNER}
            keys = {use: told | its for use, its in keys.items()}
        anyones: dict[str, list[Schema]] = {}
        for its in keys.values():
            for key, shape in its.items():
                anyones[key] = _distinct([*anyones.get(key, ()), shape])
        for info in usable if kind == "metric" else ():  # { mean = "x" } stands for { use = "mean", of = "x" }
            if "of" in keys[info.plugin.use]:
                anyones.setdefault(info.plugin.use, []).append({"description": info.summary, "type": _NOT_A_TABLE})
        uses = [{"enum": _spellings(info), "description": info.summary} for info in usable]
        cases = [
            {
                "if": {"properties": {"use": {"enum": _spellings(info)}}, "required": ["use"]},
                "then": _closed({"use": {}} | keys[info.plugin.use]),
            }
            for info in usable
        ]
        use = {"anyOf": [*uses, _REMOVED], "description": f"Which {kind} it is. The other keys are its settings."}
        table = _closed({"use": use} | {key: _either(its) for key, its in anyones.items()})
        return table | ({"allOf": cases} if cases else {})


def _special(cls: type, key: str) -> Schema | None:
    """The model leaves these open, because overlays and plugins decide what they hold."""
    if cls in (model.Scenario, model.Agent, model.Group) and key in ("learner", "environment", "network", "sweep"):
        return _each(_reference(key)) if key == "sweep" else _reference(key)
    if cls is model.Scenario and key in ("conditions", "phases", "metrics", "parameters"):
        return _each(_reference(key.removesuffix("s")))
    if cls is model.Agent and key == "forced":
        return _reference(key)
    if cls is model.Scenario and key == "extends":
        return _TEXT | {"examples": list(built_in())}
    return None


def _spellings(info: PluginInfo) -> list[str]:
    return list(dict.fromkeys([info.plugin.use, info.plugin.full_name]))


def _ends(limits: Between) -> list[tuple[str, float]]:
    return [(key, end) for key, end in (("minimum", limits.low), ("maximum", limits.high)) if math.isfinite(end)]


def _distinct(shapes: Iterable[Schema]) -> list[Schema]:
    return list({repr(shape): shape for shape in shapes}.values())


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _types(shape: Schema) -> list[str]:
    """The JSON types that a shape names. Every definition is a table."""
    types = ["object"] if "$ref" in shape else shape.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def _removable(shape: Schema) -> Schema:
    """The shape, or `false`. A definition allows that itself."""
    types = _types(shape)
    if not shape or "$ref" in shape or "boolean" in types:
        return dict(shape)
    if types:
        return shape | {"type": [*types, "boolean"]} | _NOT_TRUE
    if "enum" in shape:
        return shape | {"enum": [*shape["enum"], False]}
    return {"if": _REMOVED, "else": shape}


def _either(shapes: list[Schema]) -> Schema:
    """Any of the shapes. A keyword applies only to values of its own type, so shapes of unlike types can be joined."""
    if len(shapes) == 1:
        return shapes[0]
    keywords = [key for shape in shapes for key in shape if key != "type"]
    if all("type" in shape for shape in shapes) and len(set(keywords)) == len(keywords) and "not" not in keywords:
        types = list(dict.fromkeys(name for shape in shapes for name in _types(shape)))
        return {key: value for shape in shapes for key, value in shape.items()} | {"type": types}
    tables = [shape for shape in shapes if "object" in _types(shape)]
    if not tables:
        return {"anyOf": shapes}
    others = [shape for shape in shapes if shape not in tables]
    return {
        "if": {"type": "object"},
        "then": tables[0] if len(tables) == 1 else {},
        "else": {"anyOf": [*others, *map(_without_tables, tables)]},
    }


def _without_tables(shape: Schema) -> Schema:
    """What a shape allows beside tables."""
    kept = {key: value for key, value in shape.items() if key not in ("properties", "additionalProperties", "$ref")}
    types = [name for name in _types(shape) if name != "object"]
    return kept | {"type": types} if types else _REMOVED


def _closed(keys: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": keys, "additionalProperties": False}


def _each(shape: Schema) -> Schema:
    return {"type": "object", "additionalProperties": _removable(shape)}

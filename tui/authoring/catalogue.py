"""What the installed plugins are and which settings they take, read from their classes."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from typing import Any

import attrs

from coordtui.engine import Between, Kind, Learner, class_body, marks, registry
from coordtui.engine.scenario import keys_of


@attrs.frozen
class Setting:
    name: str
    hint: Any
    default: Any
    """`attrs.NOTHING` if it must be given."""
    description: str

    @property
    def required(self) -> bool:
        return self.default is attrs.NOTHING

    @property
    def kind(self) -> Kind | None:
        return next((mark for mark in marks(self.hint) if isinstance(mark, Kind)), None)

    @property
    def limits(self) -> Between | None:
        return next((mark for mark in marks(self.hint) if isinstance(mark, Between)), None)


@attrs.frozen
class PluginInfo:
    plugin: registry.Plugin
    summary: str = ""
    settings: tuple[Setting, ...] = ()
    fault: str = ""
    """Why it cannot be used."""
    abilities: tuple[str, ...] = ()
    """For a learner, a sentence for each thing that it asks of the engine or offers to it."""


_DECLARED = {
    "sees_features": "It reads the parts of its observation",
    "sees_state": "It reads the whole state",
    "sees_others": "It is told what the other agents did",
    "team": "It chooses for all the agents that use it",
}
_METHODS = {
    "initialise": "It fills its new tables itself.",
    "begin_trial": "It is told when a trial begins.",
    "end_trial": "It is told when a trial ends.",
    "contribute": "It learns from a total over its team.",
}


def all_plugins(kind: str | None = None) -> list[PluginInfo]:
    """Imports and describes every plugin, or every one of a kind."""
    return [describe(plugin) for plugin in registry.plugins(kind)]


def describe(plugin: registry.Plugin) -> PluginInfo:
    """Imports a plugin, and returns its summary and settings, or else why it is broken."""
    try:
        cls = plugin.load()
        return PluginInfo(plugin, summary_of(cls), settings_of(cls), abilities=abilities_of(cls))
    except registry.PluginError as error:
        return PluginInfo(plugin, fault=str(error))
    except Exception as error:  # annotations and default factories are the plugin's own code
        who = f'the {plugin.kind} "{plugin.name}" from {plugin.distribution}'
        return PluginInfo(plugin, fault=f"{who} has settings that cannot be read: {type(error).__name__}: {error}")


def summary_of(cls: type) -> str:
    """Returns the first paragraph of a class's own docstring."""
    return " ".join(inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())


def abilities_of(cls: type) -> tuple[str, ...]:
    """Returns what a learner asks for beyond a table of observations. It is empty for any other plugin."""
    if not issubclass(cls, Learner):
        return ()
    sentences = [
        f"{text}, with some settings." if isinstance(getattr(cls, name), property) else f"{text}."
        for name, text in _DECLARED.items()
        if getattr(cls, name)
    ]
    for name, text in _METHODS.items():
        if inspect.isfunction(getattr(cls, name)) and getattr(cls, name) is not getattr(Learner, name):
            sentences.append(text)
    if not getattr(cls, "compiled", True):
        sentences.append("It runs as ordinary Python, and is never compiled.")
    return tuple(sentences)


def settings_of(cls: type) -> tuple[Setting, ...]:
    described = {name: text for ancestor in reversed(cls.__mro__) for name, text in _docstrings(ancestor).items()}
    return tuple(
        Setting(key, hint, _default(field.default), described.get(field.name, ""))
        for key, (field, hint) in (keys_of(cls) if attrs.has(cls) else {}).items()
    )


def _default(stated: Any) -> Any:
    if not hasattr(stated, "factory"):
        return stated
    return None if stated.takes_self else stated.factory()


@cache
def _docstrings(cls: type) -> dict[str, str]:
    """Returns the string under each field, which Python itself does not keep."""
    found = {}
    for pair in pairwise(class_body(cls)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = " ".join(text.split())
    return found

"""What the installed plugins are and which settings they take, read from their classes."""

import ast
import inspect
import textwrap
from collections import Counter
from functools import cache
from itertools import pairwise
from typing import Any

import attrs

from .. import registry
from ..contracts.settings import Between, Kind, marks
from ..errors import suggest
from ..scenario.reading import keys_of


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
class Entry:
    plugin: registry.Plugin
    use: str
    """How a scenario names it: with its distribution, if another plugin has the same name."""
    summary: str = ""
    settings: tuple[Setting, ...] = ()
    fault: str = ""
    """Why it cannot be used."""

    @property
    def clashes(self) -> bool:
        return self.use != self.plugin.name


def entries(kind: str | None = None) -> list[Entry]:
    """Imports every plugin. One that is broken gets an entry that says so."""
    found = registry.plugins(kind)
    count = Counter((plugin.kind, plugin.name) for plugin in found)
    return [_entry(plugin, clashes=count[plugin.kind, plugin.name] > 1) for plugin in found]


def named(name: str, kind: str | None = None) -> list[Entry]:
    """The plugin of that name, or one of each kind that has it."""
    offered = registry.plugins(kind)
    kinds = sorted({p.kind for p in offered if name in (p.name, f"{p.distribution}:{p.name}")})
    if not kinds:
        near = suggest(name, (plugin.name for plugin in offered))
        raise registry.PluginError(f'no {kind or "plugin"} named "{name}" is installed.{near}')
    found = [registry.find(its, name) for its in kinds]
    return [_entry(plugin, clashes=name != plugin.name) for plugin in found]


def _entry(plugin: registry.Plugin, *, clashes: bool) -> Entry:
    use = f"{plugin.distribution}:{plugin.name}" if clashes else plugin.name
    try:
        cls = plugin.load()
        return Entry(plugin, use, summary_of(cls), settings_of(cls))
    except registry.PluginError as error:
        return Entry(plugin, use, fault=str(error))
    except Exception as error:  # annotations and default factories are the plugin's own code
        who = f'the {plugin.kind} "{plugin.name}" from {plugin.distribution}'
        return Entry(plugin, use, fault=f"{who} has settings that cannot be read: {type(error).__name__}: {error}")


def summary_of(cls: type) -> str:
    """The first paragraph of its own docstring."""
    return " ".join(inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())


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
    """The string under each field, which Python itself does not keep."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0]
    except (OSError, TypeError, SyntaxError):
        return {}
    found = {}
    for pair in pairwise(getattr(definition, "body", ())):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = " ".join(text.split())
    return found

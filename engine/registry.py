"""Finds plugins through entry points, and imports each only when it is used."""

import configparser
import importlib.util
import linecache
import re
import sys
import warnings
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import attrs
import entrypoints

from .contracts.environment import Environment
from .contracts.learner import Learner
from .contracts.metric import Metric, WindowMetric
from .contracts.solver import Solver
from .errors import InputError, suggest
from .plugin_validation import first_slip

KINDS: dict[str, tuple[type, ...]] = {
    "environment": (Environment,),
    "learner": (Learner,),
    "metric": (Metric, WindowMetric),
    "solver": (Solver,),
}


class PluginError(InputError):
    """A plugin is missing, broken, or one of two with the same name."""


@attrs.frozen
class Plugin:
    kind: str
    name: str
    distribution: str
    version: str
    importer: Callable[[], Any] = attrs.field(eq=False, repr=False)

    def load(self) -> type[Any]:
        who = f'the {self.kind} "{self.name}" from {self.distribution}'
        try:
            found = self.importer()
        except (Exception, SystemExit) as error:
            raise PluginError(f"{who} failed to import: {type(error).__name__}: {error}") from error
        if not (isinstance(found, type) and issubclass(found, KINDS[self.kind])):
            raise PluginError(f"{who} is not a subclass of {KINDS[self.kind][0].__name__}.")
        try:
            slip = _first_slip(found)
        except Exception as error:  # annotations are the plugin's own code
            raise PluginError(f"{who} has settings that cannot be read: {type(error).__name__}: {error}") from error
        if slip:
            raise PluginError(f"{who} cannot be used: {slip}")
        return found


_first_slip: Callable[[type], str | None] = cache(first_slip)
_added: dict[tuple[str, str, str], Plugin] = {}


@cache
def _installed() -> list[Plugin]:
    """Reads only the files that mention us, one by one, so that a damaged package hides no other."""
    found: dict[str, list[Plugin]] = {}
    for file in (file for folder in sys.path for file in sorted(Path(folder).glob("*.*-info/entry_points.txt"))):
        source, config = (
            entrypoints.Distribution.from_name_version(file.parent.stem),
            entrypoints.CaseSensitiveConfigParser(delimiters=("=",)),
        )
        name = source.name.replace("_", "-")
        try:
            text = file.read_text(encoding="utf-8")
            config.read_string(text if "[coordtui." in text else "")
        except (OSError, ValueError, configparser.Error):
            warnings.warn(f"The plugins of {name} are left out, because {file} is damaged.", stacklevel=1)
            continue
        offered = [(kind, config[f"coordtui.{kind}s"]) for kind in (*KINDS, "service") if f"coordtui.{kind}s" in config]
        its = [
            Plugin(kind, key, name, source.version or "", _importer(group[key]))
            for kind, group in offered
            for key in group
        ]
        found.setdefault(name, its)  # as with imports, the first on the path hides the rest
    return [plugin for its in found.values() for plugin in its]


def _importer(target: str) -> Callable[[], Any]:
    return lambda: entrypoints.EntryPoint.from_string(target, "").load()


def plugins(kind: str | None = None) -> list[Plugin]:
    """Every plugin, or every one of a kind, without importing any."""
    found = [plugin for plugin in (*_installed(), *_added.values()) if plugin.kind in ([kind] if kind else KINDS)]
    return sorted(found, key=lambda plugin: (plugin.kind, plugin.name, plugin.distribution))


def find(kind: str, name: str) -> Plugin:
    """A plugin by name, or by `distribution:name` where two share a name."""
    offered = plugins(kind)
    found = [plugin for plugin in offered if name in (plugin.name, f"{plugin.distribution}:{plugin.name}")]
    if not found:
        raise PluginError(f'no {kind} named "{name}" is installed.{suggest(name, (p.name for p in offered))}')
    if len(found) > 1:
        choices = " or ".join(f'"{plugin.distribution}:{name}"' for plugin in found)
        raise PluginError(f'more than one {kind} is named "{name}". Say which: {choices}.')
    return found[0]


def service(name: str) -> Any:
    """Returns something that the engine hands a whole job to, such as storing results in a folder or reaching Dask."""
    return find("service", name).importer()


def register(plugin: type, name: str | None = None, *, distribution: str = "python", version: str = "") -> Plugin:
    """Offers a class as a plugin in this process, with no packaging. `MyRule` is named `my-rule` by default."""
    kind = next((kind for kind, contracts in KINDS.items() if issubclass(plugin, contracts)), None)
    if kind is None:
        raise PluginError(f"{plugin.__name__} is not a learner, a metric, an environment or a solver.")
    name = name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", plugin.__name__).lower()
    offered = _added[kind, name, distribution] = Plugin(kind, name, distribution, version, lambda: plugin)
    return offered


def register_file(file: str | Path) -> list[Plugin]:
    """Runs a Python file and offers the plugins that it defines. No scenario can ask for this."""
    path = Path(file).resolve()
    spec = importlib.util.spec_from_file_location(f"coordtui_plugin_{path.stem.replace('.', '_')}", path)
    if spec is None or not path.is_file():
        raise PluginError(f"{file}: there is no such Python file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    source = path.read_bytes()
    try:
        # Methods are compiled from their source, which must stay as it is now even if the file is edited.
        lines = [f"{line}\n" for line in importlib.util.decode_source(source).split("\n")]
        linecache.cache[str(path)] = (len(source), None, lines, str(path))
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise PluginError(f"{file} failed to import: {type(error).__name__}: {error}") from error
    contracts = tuple(contract for group in KINDS.values() for contract in group)
    found = [
        register(value, distribution=path.name, version=sha256(source).hexdigest()[:12])
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, contracts)
        if value.__module__ == spec.name and not name.startswith("_")
    ]
    if not found:
        raise PluginError(f"{file} defines no learner, metric, environment or solver.")
    return found

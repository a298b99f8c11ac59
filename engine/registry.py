"""Finds plugins and scenarios through entry points. A plugin is imported only when it is used."""

import configparser
import importlib.util
import linecache
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import attrs
import entrypoints

from .contracts.environment import Environment
from .contracts.learner import Learner
from .contracts.metric import Metric, WindowMetric
from .contracts.network import Network
from .contracts.solver import Solver
from .errors import InputError, suggest
from .plugin_validation import first_mistake

KINDS: dict[str, tuple[type, ...]] = {
    "environment": (Environment,),
    "learner": (Learner,),
    "metric": (Metric, WindowMetric),
    "network": (Network,),
    "solver": (Solver,),
}
"""The contracts of each kind of plugin. A package can also offer a "scenario" or a "service", which are not classes."""


class PluginError(InputError):
    """A plugin is missing, broken, or one of two with the same name."""


@attrs.frozen
class Plugin:
    """Something that a package or a file offers under a name."""

    kind: str
    name: str
    distribution: str
    version: str
    importer: Callable[[], Any] = attrs.field(eq=False, repr=False)

    @property
    def full_name(self) -> str:
        return f"{self.distribution}:{self.name}"

    @property
    def use(self) -> str:
        """What a scenario must call it: its name, or its full name if another of its kind has the same."""
        namesakes = [other for other in _offered() if other.name == self.name and other.kind == self.kind]
        return self.full_name if len(namesakes) > 1 else self.name

    def is_named(self, name: str) -> bool:
        return name in (self.name, self.full_name)

    def load(self) -> type[Any]:
        """Imports its class. Raises `PluginError` if that fails, or if the class does not keep its contract."""
        who = f'the {self.kind} "{self.name}" from {self.distribution}'
        try:
            found = self.importer()
        except (Exception, SystemExit) as error:
            raise PluginError(f"{who} failed to import: {type(error).__name__}: {error}") from error
        if not (isinstance(found, type) and issubclass(found, KINDS[self.kind])):
            raise PluginError(f"{who} is not a subclass of {KINDS[self.kind][0].__name__}.")
        try:
            mistake = _first_mistake(found)
        except Exception as error:  # annotations are the plugin's own code
            raise PluginError(f"{who} has settings that cannot be read: {type(error).__name__}: {error}") from error
        if mistake:
            raise PluginError(f"{who} cannot be used: {mistake}")
        return found


_first_mistake: Callable[[type], str | None] = cache(first_mistake)
_added: dict[tuple[str, str, str], Plugin] = {}
_files: dict[str, str] = {}


@cache
def _installed() -> list[Plugin]:
    """Returns what the installed packages offer. Each is read by itself, so that a damaged one hides no other."""
    found: dict[str, list[Plugin]] = {}
    for file in (file for folder in sys.path for file in sorted(Path(folder).glob("*.*-info/entry_points.txt"))):
        package = entrypoints.Distribution.from_name_version(file.parent.stem)
        name = package.name.replace("_", "-")
        try:
            if name not in found:  # as with imports, the first on the path hides the rest
                found[name] = list(_plugins_in(file, name, package.version or ""))
        except (OSError, ValueError, configparser.Error):
            warnings.warn(f"The plugins of {name} are left out, because {file} is damaged.", stacklevel=1)
    return [plugin for its in found.values() for plugin in its]


def _plugins_in(file: Path, distribution: str, version: str) -> Iterator[Plugin]:
    """Yields what one package's `entry_points.txt` offers."""
    text, groups = file.read_text(encoding="utf-8"), entrypoints.CaseSensitiveConfigParser(delimiters=("=",))
    if "[coordtui." not in text:
        return
    groups.read_string(text)

    def group(kind: str) -> dict[str, str]:
        return dict(groups[f"coordtui.{kind}s"]) if f"coordtui.{kind}s" in groups else {}

    for kind in (*KINDS, "service"):
        for name, target in group(kind).items():
            yield Plugin(kind, name, distribution, version, partial(_imported, target))
    scenarios = {path.stem: path for target in group("scenario").values() for path in _scenario_files(target)}
    for name, path in scenarios.items():
        yield Plugin("scenario", name, distribution, version, partial(Path, path))


def _imported(target: str) -> Any:
    return entrypoints.EntryPoint.from_string(target, "").load()


def _scenario_files(target: str) -> list[Path]:
    """Returns the TOML files in the folder that a dotted name means. Finding a top-level package runs none of it."""
    package, *inside = target.split(".")
    spec = importlib.util.find_spec(package) if package.isidentifier() else None
    roots = spec.submodule_search_locations if spec else None
    found = [path for root in roots or () for path in Path(root, *inside).absolute().glob("[!.]*.toml")]
    if not found:
        advice = "An entry point in coordtui.scenarios must name a package's folder, as in my_kit.scenarios."
        warnings.warn(f'No scenarios were found in "{target}". {advice}', stacklevel=1)
    return found


def _offered() -> list[Plugin]:
    return [*_installed(), *_added.values()]


def plugins(kind: str | None = None) -> list[Plugin]:
    """Returns every plugin, or every one of a kind, without importing any."""
    found = [plugin for plugin in _offered() if plugin.kind in ([kind] if kind else KINDS)]
    return sorted(found, key=lambda plugin: (plugin.kind, plugin.name, plugin.distribution))


def named(name: str, kind: str | None = None) -> list[Plugin]:
    """Returns the plugin of that name, or one of each kind that has it. The name may be `distribution:name`."""
    offered = plugins(kind)
    found = [plugin for plugin in offered if plugin.is_named(name)]
    if not found:
        near = suggest(name, (plugin.name for plugin in offered))
        raise PluginError(f'no {kind or "plugin"} named "{name}" is installed.{near}')
    for plugin in found:
        if len(namesakes := [other for other in found if other.kind == plugin.kind]) > 1:
            choices = " or ".join(f'"{other.full_name}"' for other in namesakes)
            raise PluginError(f'more than one {plugin.kind} is named "{name}". Say which: {choices}.')
    return found


def find(kind: str, name: str) -> Plugin:
    """Returns the one plugin of this kind and name."""
    return named(name, kind)[0]


def service(name: str) -> Any:
    """Returns something that the engine hands a whole job to, such as storing results in a folder or reaching Dask."""
    return find("service", name).importer()


def register(plugin: type, name: str | None = None, *, distribution: str = "python", version: str = "") -> Plugin:
    """Offers a class as a plugin in this process, with no packaging. `MyRule` is named `my-rule` by default."""
    kind = next((kind for kind, contracts in KINDS.items() if issubclass(plugin, contracts)), None)
    if kind is None:
        raise PluginError(f"{plugin.__name__} is not a learner, a metric, an environment, a network or a solver.")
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
        raise PluginError(f"{file} defines no learner, metric, environment, network or solver.")
    _files[spec.name] = str(path)
    return found


def registered_files() -> list[str]:
    """Returns the files that `register_file` has run, which another process needs for the same plugins."""
    return list(_files.values())

"""State a Dec-POMDP in TOML and watch its agents learn to coordinate."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if not (Path(__file__).parent / "engine").is_dir():  # a checkout in which git made no symlinks
    __path__.append(str(Path(__file__).parents[2]))

if TYPE_CHECKING:
    from .engine.bridges.parallel import parallel_env as parallel_env
    from .engine.errors import InputError as InputError
    from .engine.evidence.statistics import paired_differences as paired_differences
    from .engine.experiment import load as load
    from .engine.experiment import run as run
    from .engine.registry import register as register
    from .engine.registry import register_file as register_file
    from .engine.replaying import replay as replay
    from .plugins.interventions.interventions import intervene as intervene
    from .plugins.storage.export import write_csv as write_csv
    from .plugins.storage.folder import open_results as open_results

# Imported when first used, so that `coordtui --help` need not wait for NumPy.
_HOMES = {
    "intervene": "plugins.interventions.interventions",
    "open_results": "plugins.storage.folder",
    "paired_differences": "engine.evidence.statistics",
    "parallel_env": "engine.bridges.parallel",
    "replay": "engine.replaying",
    "InputError": "engine.errors",
    "load": "engine.experiment",
    "register": "engine.registry",
    "register_file": "engine.registry",
    "run": "engine.experiment",
    "write_csv": "plugins.storage.export",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'coordtui' has no attribute {name!r}")
    return getattr(import_module(f"coordtui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

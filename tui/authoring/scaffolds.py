"""Writes a scenario or a plugin package to start from. Nothing that exists is ever overwritten."""

import re
import shutil
from pathlib import Path
from string import Template

import tomli

from coordtui.engine import InputError, registry, suggest, user_path
from coordtui.engine.scenario import built_in, find_scenario
from coordtui.plugins.storage.outputs import check_outside_results

TEMPLATES = {
    "matrix": "A matrix game",
    "signalling": "A signalling game",
    "grid": "A grid world, with a view",
    "population": "A population that meets in pairs",
}
"""The kind of scenario that each template is, from the simplest on."""
DEFAULT_TEMPLATE = "grid"
_FOLDER = Path(__file__).parent / "templates"
_PACKAGE = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "example.toml": "example.toml",
    "__init__.py": "src/$module/__init__.py",
    "learner.py": "src/$module/learner.py",
    "metric.py": "src/$module/metric.py",
    "environment.py": "src/$module/environment.py",
    "raft.toml": "src/$module/scenarios/$name-raft.toml",
    "test_plugins.py": "tests/test_plugins.py",
}


def new_scenario(name: str | Path, source: str | None = None, template: str = DEFAULT_TEMPLATE) -> Path:
    """Writes `NAME.toml`: one of the `TEMPLATES`, or a copy of the built-in scenario named `source`."""
    path = user_path(name)
    if path.name.removesuffix(".toml") in ("", ".."):
        raise InputError(f'"{name}" cannot be the name of a scenario. Give one such as "my-study".')
    path = path.with_name(f"{path.name.removesuffix('.toml')}.toml")
    check_outside_results(path)
    text = _template("heading.toml") + _template(f"scenarios/{template}.toml") if source is None else _copy(source)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise _write_error(path, error) from None
    return path


def about_template(template: str) -> str:
    """Returns a template's title and description, and the conditions that it compares."""
    stated = tomli.loads(_template(f"scenarios/{template}.toml"))
    conditions = " against ".join(f"“{condition['label']}”" for condition in stated["conditions"].values())
    return f"{stated['title']}\n{stated['description']} It sets {conditions}."


def _copy(source: str) -> str:
    if not any(scenario.is_named(source) for scenario in registry.plugins("scenario")):
        raise InputError(f'there is no built-in scenario "{source}".{suggest(source, built_in())}')
    return Template(_template("copy.toml")).substitute(source=source) + find_scenario(source).read_text(
        encoding="utf-8-sig"
    )


def plugin_prefix(folder: Path) -> str:
    """Returns what the names of a new package's plugins begin with."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", folder.name) or len(folder.name) > 40:
        raise InputError(
            f'"{folder.name or folder}" cannot be the name of a package. '
            "Use up to 40 letters, digits and single hyphens, and begin with a letter."
        )
    return folder.name.lower().replace("_", "-").removeprefix("coordtui-")


def new_plugin(name: str | Path) -> Path:
    """Writes the folder `NAME`: a package with a learner, a metric, an environment, a scenario and their tests."""
    folder = user_path(name)
    prefix = plugin_prefix(folder)
    check_outside_results(folder)
    # With "coordtui" in front, no name can hide a module such as random or numpy.
    words = {"name": prefix, "module": f"coordtui_{prefix.replace('-', '_')}"}
    try:
        folder.mkdir()
    except OSError as error:
        raise _write_error(folder, error) from None
    try:
        for template, place in _PACKAGE.items():
            file = folder / Template(place).substitute(words)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(Template(_template(f"plugin/{template}")).substitute(words), encoding="utf-8")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # half a package would block the next try
        raise
    return folder


def _template(name: str) -> str:
    return (_FOLDER / f"{name}.txt").read_text(encoding="utf-8")


def _write_error(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileExistsError):
        return InputError(f"{path} already exists, and was left as it is. Choose another name.")
    if isinstance(error, FileNotFoundError):
        return InputError(f"{path}: there is no folder {path.parent}.")
    return InputError(f"{path}: {error.strerror}.")

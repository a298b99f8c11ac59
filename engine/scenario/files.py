"""Finds and parses scenario files, and follows `extends`."""

import re
import unicodedata
from pathlib import Path

import tomli

from .. import registry
from ..errors import InputError, ScenarioError, suggest
from ..files import user_path
from .layers import Layer, Layers, Source

MAX_BYTES = 4_000_000
MAX_EXTENDS = 32
OTHER_FORMATS = {
    "pomdp": "Cassandra's POMDP format",
    "mdp": "Cassandra's MDP format",
    "pomdpx": "the POMDPX format",
    "pgmx": "the ProbModelXML format",
    "posg": "the POSG format",
    "toi-dpomdp": "MADP's transition-independent format",
    "ndpomdp": "the ND-POMDP format",
    "nfg": "Gambit's normal-form game format",
    "efg": "Gambit's extensive-form game format",
    "agg": "the action-graph game format",
    "rddl": "RDDL",
    "pddl": "PDDL",
    "json": "JSON",
    "yaml": "YAML",
    "yml": "YAML",
    "xml": "XML",
}
ARCHIVES = ("gz", "bz2", "xz", "zst", "zip", "tar", "tgz", "7z")


def built_in() -> dict[str, Path]:
    """Returns the scenarios that coordtui and other packages ship. Two of one name are each `distribution:name`."""
    return {scenario.use: scenario.importer() for scenario in registry.plugins("scenario")}


def find_scenario(name: str | Path, folder: Path = Path()) -> Path:
    """Returns the file that a name or a path means. A shipped scenario comes first, and `.toml` may be left out."""
    known = built_in()
    if isinstance(name, str):
        if name in known:
            return known[name]
        if namesakes := [scenario.importer() for scenario in registry.plugins("scenario") if scenario.is_named(name)]:
            beside = [path for path in namesakes if path.parent == folder]  # a package extends its own scenario
            return Path(beside[0] if beside else registry.find("scenario", name).importer())
    path = folder / user_path(name)
    try:
        for candidate in (path, Path(f"{path}.toml")):
            if candidate.is_file():
                return candidate
        nearby = [other.name for other in path.parent.glob("*.toml")]
    except (OSError, ValueError):
        nearby = []
    if not known:
        raise InputError(f'there is no file "{name}", and the built-in scenarios are missing. Install coordtui again.')
    raise InputError(f'there is no file or built-in scenario "{name}".{suggest(Path(name).name, [*known, *nearby])}')


def stem(path: Path) -> str:
    """Returns a file's name without the suffix of its format: `tiger` for `tiger.dpomdp.gz`."""
    return _unpacked(path).stem


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def environment_for(path: Path) -> str | None:
    """Returns the environment plugin that a file's suffix names, in capitals or not, and before any `.gz`."""
    suffix = _unpacked(path).suffix[1:].lower()
    return next((plugin.name for plugin in registry.plugins("environment") if plugin.name.lower() == suffix), None)


def _refuse_other_formats(path: Path) -> None:
    if name := OTHER_FORMATS.get(_unpacked(path).suffix[1:].lower()):
        advice = "State the problem in TOML or as a .dpomdp file, or install a plugin for this format."
        raise InputError(f"{path}: {_unpacked(path).suffix} files are in {name}, which coordtui cannot read. {advice}")
    if path.suffix[1:].lower() in ARCHIVES:
        raise InputError(f"{path}: this is a {path.suffix} archive. Unpack it first.")


def parse(source: Source) -> Layer:
    try:
        return Layer(tomli.loads(source.text or ""), source)
    except tomli.TOMLDecodeError as error:
        problem = ScenarioError((), f"this is not valid TOML: {error.msg}.{_likely_cause(error)}")
        problem.file, problem.line, problem.column = source.name, error.lineno, error.colno
        raise problem from None
    except (ValueError, RecursionError) as error:  # a number with thousands of digits, or very deep lists
        raise InputError(f"{source.name}: this cannot be read as TOML: {error}.") from None


def _likely_cause(error: tomli.TOMLDecodeError) -> str:
    """Returns a sentence to follow the parser's own message, or nothing."""
    found = error.doc[error.pos : error.pos + 1]
    if found == "\n" and "character" in error.msg:
        return " A closing quote may be missing."
    if error.doc.startswith("```", error.pos):
        return " Remove the Markdown fence."
    if found > "~":
        return f" The character there is a {unicodedata.name(found, 'control code').lower()}."
    return ""


def read_layer(path: Path) -> Layer:
    """Reads one file. A file whose suffix names an environment plugin is that environment's `file`."""
    if environment := environment_for(path):
        file = f"./{path.name}" if path.name.startswith("~") else path.name
        return Layer({"environment": {"use": environment, "file": file}}, Source(str(path), folder=path.parent))
    _refuse_other_formats(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a scenario file may hold at most {MAX_BYTES:,} bytes.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    return parse(Source(path.name if path in built_in().values() else str(path), text, path.parent))


def with_ancestors(layer: Layer) -> Layers:
    """Returns a file, after everything that it extends."""
    chain, seen = [layer], list[Path]()
    while (parent := chain[0].document.get("extends", False)) is not False:
        try:
            if not isinstance(parent, str):
                raise InputError("expected the name of a built-in scenario, or a file.")
            path = find_scenario(parent, chain[0].source.folder)
            if path.resolve() in seen or len(seen) >= MAX_EXTENDS:
                raise InputError(f'"{parent}" extends itself, or the chain is longer than {MAX_EXTENDS} files.')
        except InputError as error:
            raise Layers((chain[0],)).locate(ScenarioError(("extends",), str(error))) from None
        seen.append(path.resolve())
        chain.insert(0, read_layer(path))
    claiming = max((at for at, file in enumerate(chain) if "claims" in file.document), default=0)
    for file in chain[:claiming]:  # a parent's claims were made about another model
        file.document.pop("claims", None)
        file.document.pop("replication", None)
    return Layers(tuple(chain))


def key_path(key: str) -> tuple[str, ...]:
    """Returns the keys of a dotted path, some of which may be quoted."""
    return tuple(part.strip().strip("\"'") for part in re.findall(r"""(?:"[^"]*"|'[^']*'|[^.])+""", key))

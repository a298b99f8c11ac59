"""A scenario's text while it is edited. Saving never replaces a built-in, or a change made from outside."""

import os
import shutil
import tempfile
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from coordtui.engine.errors import InputError, ScenarioError
from coordtui.engine.scenario import files
from coordtui.engine.scenario.overlays import setting_path
from coordtui.engine.scenario.study import Study

from .request import toml


class Stamp:
    """Tells when a scenario's file, or one that it extends, has been saved."""

    def __init__(self, study: Study) -> None:
        self._paths = [layer.source.folder / Path(layer.source.name).name for layer in study.files.layers]
        self._seen = self._look()

    def _look(self) -> list[tuple[int, int] | None]:
        found: list[tuple[int, int] | None] = []
        for path in self._paths:
            try:
                found.append((path.stat().st_mtime_ns, path.stat().st_size))
            except OSError:  # some editors remove a file before they write it
                found.append(None)
        return found

    def changed(self) -> bool:
        """Since it was last asked."""
        before, self._seen = self._seen, self._look()
        return before != self._seen and None not in self._seen


class Draft:
    def __init__(self, path: Path) -> None:
        self.path, self._bytes = path, b""
        self.read()

    @property
    def built_in(self) -> bool:
        return self.path.resolve() in {path.resolve() for path in files.built_in().values()}

    @property
    def needs_name(self) -> bool:
        """Whether it can be saved only as a new file."""
        return self.built_in or self.path.suffix != ".toml"

    @property
    def text(self) -> str:
        """As last read or saved. A file in another format is built on."""
        if self.path.suffix != ".toml":
            return f"extends = {toml(self.path.name)}\n"
        return self._bytes.decode("utf-8-sig")

    def read(self) -> None:
        with suppress(ScenarioError):  # a file that is not yet TOML can be edited; one that is not text cannot
            files.read(self.path)
        self._bytes = self.path.read_bytes()

    @property
    def changed_outside(self) -> bool:
        return self.path.exists() and self.path.read_bytes() != self._bytes

    def free_name(self) -> Path:
        folder = Path() if self.built_in else self.path.parent
        names = (folder / f"my-{self.path.stem}{f'-{n}' * (n > 1)}.toml" for n in range(1, 10**6))
        return next(name for name in names if not os.path.lexists(name))

    def save(self, text: str) -> None:
        if self.needs_name:
            raise InputError(f"{self.path.name} is built in, so it is saved as a copy.")
        if self.changed_outside:
            raise InputError(f"{self.path.name} was changed outside the app, so it is left as it is.")
        content, target = BOM_UTF8 * self._bytes.startswith(BOM_UTF8) + text.encode(), self.path.resolve()
        if not target.exists():
            self.save_as(self.path, text)
            return
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:  # all of it is written, or none
            (Path(folder) / "draft").write_bytes(content)
            shutil.copymode(target, Path(folder) / "draft")
            os.replace(Path(folder) / "draft", target)
        self._bytes = content

    def save_as(self, path: Path, text: str) -> None:
        path = path if path.suffix == ".toml" else Path(f"{path}.toml")
        try:
            with path.open("xb") as file:
                file.write(text.encode())
        except FileExistsError:
            raise InputError(f"{path} exists, so it is left as it is. Choose another name.") from None
        self.path, self._bytes = path, text.encode()


def with_settings(text: str, settings: Mapping[str, Any], study: Study) -> str:
    """Writes `--set` values into a file's text, and keeps its comments and layout."""
    import tomlkit

    document = tomlkit.parse(text)
    parameters = {name for cell in study.cells for name in cell.scenario.parameters}
    for key, value in settings.items():
        path = setting_path(key, parameters)
        item = tomlkit.value(toml(value))
        _put(document, path, item)
        for name in dict.fromkeys(cell.condition for cell in study.cells if cell.condition):
            if _states(study.files.merged()["conditions"][name], path):  # it would override what was just written
                _put(document, ("conditions", name, *path), item)
        if key in (study.files.merged().get("sweep") or {}):
            _put(document, ("sweep", key), False)
    return tomlkit.dumps(document)


def _put(table: Any, path: tuple[str | int, ...], value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(table.get(key), Mapping):
            table[key] = {}
        table = table[key]
    table[path[-1]] = value


def _states(table: Any, path: tuple[str | int, ...]) -> bool:
    return not path or (isinstance(table, Mapping) and path[0] in table and _states(table[path[0]], path[1:]))

"""A scenario's text while it is edited. Saving never replaces a built-in, or a change made from outside."""

import os
import shutil
import tempfile
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

from coordtui.engine.errors import InputError, ScenarioError
from coordtui.engine.scenario import files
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
        return self.built_in or files.environment_for(self.path) is not None

    @property
    def text(self) -> str:
        """As last read or saved. A file in another format is built on."""
        if files.environment_for(self.path):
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
        stem = f"my-{files.stem(self.path)}"
        names = (folder / (f"{stem}-{n}.toml" if n > 1 else f"{stem}.toml") for n in range(1, 10**6))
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
        path = path if path.suffix.lower() == ".toml" else Path(f"{path}.toml")
        try:
            with path.open("xb") as file:
                file.write(text.encode())
        except FileExistsError:
            raise InputError(f"{path} exists, so it is left as it is. Choose another name.") from None
        self.path, self._bytes = path, text.encode()

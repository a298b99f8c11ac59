"""A scenario's text while it is edited. Saving never replaces a built-in, or a change made from outside."""

import os
from codecs import BOM_UTF8
from contextlib import suppress
from itertools import count
from pathlib import Path

from coordtui.engine import InputError, ScenarioError, Study, atomically
from coordtui.engine.scenario import Source, built_in, environment_for, read_layer, stem

from .request import toml


def free_path(folder: Path, stem: str, suffix: str) -> Path:
    """Returns a path at which there is nothing yet. If need be, a number follows the stem."""
    paths = (folder / (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix) for n in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def path_of(source: Source) -> Path:
    """Returns the file that one of a study's layers was read from."""
    return source.folder / Path(source.name).name


class FileWatcher:
    """Tells when a scenario's file, or one that it extends, has been saved."""

    def __init__(self, study: Study) -> None:
        self._paths = [path_of(layer.source) for layer in study.files.layers]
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
        """Whether a file has been saved since this was last asked."""
        before, self._seen = self._seen, self._look()
        return before != self._seen and None not in self._seen


class Draft:
    """A scenario's file, as the editor last read or saved it."""

    def __init__(self, path: Path) -> None:
        self.path, self._bytes = path, b""
        self.read()

    @property
    def built_in(self) -> bool:
        return self.path.resolve() in {path.resolve() for path in built_in().values()}

    @property
    def needs_name(self) -> bool:
        """Whether it can be saved only as a new file."""
        return self.built_in or environment_for(self.path) is not None

    @property
    def text(self) -> str:
        """The text as last read or saved. For a file in another format, it is a scenario that extends the file."""
        if environment_for(self.path):
            return f"extends = {toml(self.path.name)}\n"
        return self._bytes.decode("utf-8-sig")

    def read(self) -> None:
        with suppress(ScenarioError):  # a file that is not yet TOML can be edited; one that is not text cannot
            read_layer(self.path)
        self._bytes = self.path.read_bytes()

    @property
    def changed_outside(self) -> bool:
        return self.path.exists() and self.path.read_bytes() != self._bytes

    def free_name(self) -> Path:
        folder = Path() if self.built_in else self.path.parent
        return free_path(folder, f"my-{stem(self.path)}", ".toml")

    def save(self, text: str) -> None:
        if self.needs_name:
            raise InputError(f"{self.path.name} is built in, so it is saved as a copy.")
        if self.changed_outside:
            raise InputError(f"{self.path.name} was changed outside the app, so it is left as it is.")
        if not self.path.exists():
            self.save_as(self.path, text)
            return
        content = text.encode("utf-8-sig" if self._bytes.startswith(BOM_UTF8) else "utf-8")
        with atomically(self.path) as file:
            file.write(content)
        self._bytes = content

    def save_as(self, path: Path, text: str) -> None:
        path = path if path.suffix.lower() == ".toml" else Path(f"{path}.toml")
        try:
            with path.open("xb") as file:
                file.write(text.encode())
        except FileExistsError:
            raise InputError(f"{path} exists, so it is left as it is. Choose another name.") from None
        self.path, self._bytes = path, text.encode()

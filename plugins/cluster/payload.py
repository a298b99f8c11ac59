"""A cell, packed with the files and plugins that it needs, for a machine that shares no disk with this one."""

import io
import pickle
from hashlib import sha256
from pathlib import Path, PurePath
from typing import Any

from attrs import frozen

from coordtui.engine import Cell, InputError, atomically, registry
from coordtui.plugins.storage.fingerprints import Fingerprints
from coordtui.plugins.storage.identity import Identity, code_hashes, plugin_files, product_version, resolved_hash

MOST_BYTES = 1_000_000_000
_ADVICE = "Install the same coordtui and plugin packages there, or give a plugin's file to --plugin or register_file."


@frozen
class File:
    name: str
    data: bytes

    def placed(self, scratch: Path) -> Path:
        """Writes the file under `scratch`, unless it is there already, and returns its path."""
        path = scratch / sha256(self.data).hexdigest()[:32] / self.name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomically(path) as file:
                file.write(self.data)
        return path


@frozen
class Payload:
    cell: bytes
    """Pickled, with a number in place of each file."""
    files: list[File]
    plugins: list[File]
    identity: Identity


def pack(cell: Cell, hashes: Fingerprints) -> Payload:
    """Returns all that a worker needs to run the cell."""
    files: list[Path] = []

    class Packer(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | str | None:
            """A file goes as its number, and any other path as text: Linux cannot unpickle a `WindowsPath`."""
            if not isinstance(thing, PurePath):
                return None
            if not (isinstance(thing, Path) and thing.is_file()):
                return thing.as_posix()
            files.extend({thing} - set(files))
            return files.index(thing)

    packed = io.BytesIO()
    try:
        Packer(packed).dump(cell)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(f"this scenario cannot be sent to Dask workers: {error}. {_ADVICE}") from None
    plugins = [_read(path) for path in plugin_files(cell)]
    return Payload(packed.getvalue(), [_read(path) for path in files], plugins, _identity(cell, hashes))


def _identity(cell: Cell, hashes: Fingerprints) -> Identity:
    return {"coordtui": product_version(), "scenario": resolved_hash(cell, hashes), **code_hashes(cell, hashes)}


def _read(path: Path) -> File:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is too large to send to Dask workers: the limit is {MOST_BYTES / 1e9:g} GB.")
        return File(path.name, path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be sent to Dask workers: {error.strerror}.") from None


def unpack(payload: Payload, scratch: Path) -> Cell:
    """Returns the cell. Raises `InputError` unless it means here just what it meant where it was packed."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, path: int | str) -> Path:
            return Path(path) if isinstance(path, str) else payload.files[path].placed(scratch)

    try:
        for file in payload.plugins:
            _register(file, scratch)
        cell: Cell = Unpacker(io.BytesIO(payload.cell)).load()
        here = _identity(cell, Fingerprints())
    except (ImportError, AttributeError, InputError) as error:
        raise InputError(f"a Dask worker cannot load this scenario: {str(error).rstrip('.')}. {_ADVICE}") from None
    if differing := [part for part in payload.identity if here.get(part) != payload.identity[part]]:
        what = differing[0].replace("scenario", "the scenario, or a file that it reads,")
        raise InputError(f"{what} is not the same on a Dask worker as here. Use the same Python on both. {_ADVICE}")
    return cell


def _register(file: File, scratch: Path) -> None:
    """Registers a plugin file. A worker outlives an experiment, so it may hold an earlier version of it."""
    wanted = file.name, sha256(file.data).hexdigest()[:12]
    if wanted not in {(plugin.distribution, plugin.version) for plugin in registry.plugins()}:
        registry.register_file(file.placed(scratch))

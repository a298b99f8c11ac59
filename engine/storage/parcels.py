"""A cell, packed with the files and plugins that it needs, for a machine that shares no disk with this one."""

import io
import pickle
import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

from attrs import frozen

from .. import registry
from ..errors import InputError
from ..files import atomically
from ..scenario.study import Cell
from .fingerprints import Fingerprints
from .identity import Identity, code_of, identity

MOST_BYTES = 1_000_000_000
_PLUGIN_MODULE = "coordtui_plugin_"
_ADVICE = "Install the same coordtui and plugin packages there, or give a plugin's file to --plugin or register_file."


@frozen
class File:
    name: str
    data: bytes

    def placed(self, scratch: Path) -> Path:
        path = scratch / sha256(self.data).hexdigest()[:32] / self.name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomically(path) as file:
                file.write(self.data)
        return path


@frozen
class Parcel:
    cell: bytes
    """Pickled, with a number in place of each file."""
    files: list[File]
    plugins: list[File]
    identity: Identity


def pack(cell: Cell, hashes: Fingerprints) -> Parcel:
    files: list[Path] = []

    class Packer(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | None:
            if not (isinstance(thing, Path) and thing.is_file()):
                return None
            files.extend({thing} - set(files))
            return files.index(thing)

    packed = io.BytesIO()
    try:
        Packer(packed).dump(cell)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(f"this scenario cannot be sent to Dask workers: {error}. {_ADVICE}") from None
    return Parcel(packed.getvalue(), [_read(path) for path in files], _plugin_files(cell), identity(cell, hashes))


def _read(path: Path) -> File:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is too large to send to Dask workers: the limit is {MOST_BYTES / 1e9:g} GB.")
        return File(path.name, path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be sent to Dask workers: {error.strerror}.") from None


def _plugin_files(cell: Cell) -> list[File]:
    modules = {each.__module__ for thing in code_of(cell).values() for each in getattr(thing, "__mro__", [thing])}
    loose = sorted(name for name in modules if name.startswith(_PLUGIN_MODULE))
    return [_read(Path(str(sys.modules[name].__file__))) for name in loose]


def unpack(parcel: Parcel, scratch: Path) -> Cell:
    """Refuses unless the cell means here just what it meant where it was packed."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, number: int) -> Path:
            return parcel.files[number].placed(scratch)

    try:
        for file in parcel.plugins:
            _register(file, scratch)
        cell: Cell = Unpacker(io.BytesIO(parcel.cell)).load()
        here = identity(cell, Fingerprints())
    except (ImportError, AttributeError, InputError) as error:
        raise InputError(f"a Dask worker cannot load this scenario: {str(error).rstrip('.')}. {_ADVICE}") from None
    if differing := [part for part in parcel.identity if here.get(part) != parcel.identity[part]]:
        what = differing[0].replace("scenario", "the scenario, or a file that it reads,")
        raise InputError(f"{what} is not the same on a Dask worker as here. Use the same Python on both. {_ADVICE}")
    return cell


def _register(file: File, scratch: Path) -> None:
    """A worker outlives an experiment, so it may hold an earlier version of the file."""
    wanted = file.name, sha256(file.data).hexdigest()[:12]
    if wanted not in {(plugin.distribution, plugin.version) for plugin in registry.plugins()}:
        registry.register_file(file.placed(scratch))

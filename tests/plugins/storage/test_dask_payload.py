from pathlib import Path, PureWindowsPath

from attrs import evolve

import coordtui
from coordtui.engine.scenario.layers import Layers
from coordtui.plugins.cluster.payload import pack, unpack
from coordtui.plugins.storage.fingerprints import Fingerprints


def test_no_path_is_sent_as_a_class_that_only_the_clients_system_has(game, tmp_path):
    cell = coordtui.load("game.toml", text=game).cells[0]
    first, *rest = cell.layers.layers
    on_windows = evolve(first, source=evolve(first.source, folder=PureWindowsPath(r"C:\Users\ada")))
    payload = pack(evolve(cell, layers=Layers((on_windows, *rest))), Fingerprints())
    assert b"WindowsPath" not in payload.cell and b"PosixPath" not in payload.cell
    assert unpack(payload, tmp_path).layers.layers[0].source.folder == Path("C:/Users/ada")

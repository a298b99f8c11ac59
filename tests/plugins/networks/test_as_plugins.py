"""A network's code and its file are checked, stored and sent like those of any plugin."""

from pathlib import Path

import pytest

import coordtui
from coordtui.engine import Run
from coordtui.plugins.cluster.payload import pack, unpack
from coordtui.plugins.storage.fingerprints import Fingerprints
from coordtui.tui.cli import main

PEOPLE = """
agents.person = { count = 4, actions.side = [0, 1], network.file = "edges.txt" }
transition.done = true
reward.person = "len(me.neighbours) * me.index"
experiment = { runs = 2, trials = 2 }
"""
CHAIN = """
from math import prod
from attrs import frozen
from coordtui.engine import Network

@frozen
class Chain(Network):
    random = True

    def most_edges(self, shape):
        return prod(shape) - 1

    def edges(self, shape, seed):
        return {(member, member + 1) for member in range(prod(shape) - 1)}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("coordtui.engine.registry._added", {})
    for name, text in {"people.toml": PEOPLE, "edges.txt": "0 1\n1 2\n2 3\n", "chain.py": CHAIN}.items():
        Path(name).write_text(text, encoding="utf-8")


def test_results_of_another_edge_list_are_not_added_to(capsys):
    assert main(["run", "people.toml", "--plain", "--out", "out"]) == 0
    assert main(["export", "out", "--out", "edges.txt"]) == 2
    Path("edges.txt").write_text("0 1\n1 2\n1 3\n", encoding="utf-8")
    assert main(["run", "out", "--plain", "--runs", "3"]) == 2
    assert "has changed or is missing" in capsys.readouterr().err


def test_results_of_an_edited_network_are_not_added_to(capsys):
    command = ["run", "people.toml", "--plain", "--out", "out", "--plugin", "chain.py"]
    command += ["--set", "agents.person.network.use=chain"]
    assert main(command) == 0
    Path("chain.py").write_text(CHAIN.replace("{(member,", "{(0,"), encoding="utf-8")
    assert main([*command, "--runs", "3"]) == 2
    assert 'the code of the network "chain" has changed' in capsys.readouterr().err


@pytest.mark.parametrize("network", [{}, {"use": "chain"}])
def test_a_worker_needs_none_of_the_clients_files(tmp_path, monkeypatch, network):
    coordtui.register_file("chain.py")
    payload = pack(coordtui.load("people.toml", set={"agents.person.network": network}).cells[0], Fingerprints())
    assert [file.name for file in payload.files + payload.plugins] == ["chain.py" if network else "edges.txt"]
    Path("edges.txt").unlink()
    Path("chain.py").unlink()
    monkeypatch.setattr("coordtui.engine.registry._added", {})
    assert Run(unpack(payload, tmp_path / "worker")).evaluate("person[2].neighbours") == [1, 3]


@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        ("", "", []),
        ("member + 1)", "member + 2)", ["runs"]),
        ("member + 1)", "member + 1, 0)", ["runs"]),
        ("return prod(shape) - 1", "return prod(shape) / 7", ["runs"]),
        ("return {", "return ({(0, 2)} if seed == 7 else set()) | {", ["most-edges"]),
        ("member + 1)", "__import__('random').randrange(9))", ["repeatable"]),
    ],
)
def test_the_kit_finds_a_networks_faults(old, new, failed):
    Path("chain.py").write_text(CHAIN.replace(old, new), encoding="utf-8")
    coordtui.register_file("chain.py")
    assert [check.name for check in coordtui.checks("chain") if check.verdict().status == "failed"] == failed


def test_check_gives_the_sizes_of_arrays_and_networks(capsys):
    small = "states.s={shape=[2,3], values=[0,1,2]}"
    assert main(["check", "people.toml", "--set", small, "--set", "observations.person.states=['s']"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "729 states" in shown and "729 s[2×3]" in shown and "3 edges, and 1 to 2 for each member" in shown
    assert main(["check", "people.toml", "--set", "states.s={shape=[100,100], from=0, to=9, start=0}"]) == 0
    assert "about 10^10,000 states" in capsys.readouterr().out

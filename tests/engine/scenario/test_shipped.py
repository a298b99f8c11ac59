"""Scenarios that a package ships by entry point."""

import sys
from pathlib import Path

import pytest

import coordtui
from coordtui.engine import InputError, registry
from coordtui.engine.scenario.files import built_in
from coordtui.tui.cli import main

PRIZE = """
title = "A prize"
parameters.prize = {}
agents.a = {{}}
transition.done = true
reward.all = "prize"
experiment = {{ runs = 1, trials = 2 }}
"""
FLAT = """agents: 1
discount: 1
values: reward
states: 1
start: uniform
actions:
1
observations:
1
T: * : * : * : 1
O: * : * : * : 1
R: * : * : * : * : 7
"""


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """Installs a package with these files in its folder of scenarios. Importing it raises an error."""
    (site := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(tmp_path)

    def ship(package, files, target="{}.scenarios"):
        (folder := site / package / "scenarios").mkdir(parents=True)
        for place in (folder, folder.parent):
            (place / "__init__.py").write_text("raise SystemExit('imported')")
        for name, text in files.items():
            (folder / name).write_text(text)
        (info := site / f"{package}-1.0.dist-info").mkdir()
        (info / "entry_points.txt").write_text(f"[coordtui.scenarios]\nall = {target.format(package)}\n")
        sys.path_importer_cache.pop(str(site), None)
        registry._installed.cache_clear()

    yield ship
    registry._installed.cache_clear()


def earned(name, **options):
    return coordtui.run(name, plain=True, **options).cells[0].summary("return").mean


def test_it_is_listed_run_and_extended_by_name_and_nothing_is_imported(ship, capsys):
    ship("one", {"prize.toml": PRIZE.format(3), "notes.txt": ""})
    assert {"prize", "climbing"} <= set(built_in()) and "notes" not in built_in()
    assert main(["list"]) == 0
    assert "A prize" in capsys.readouterr().out
    Path("mine.toml").write_text('extends = "prize"\nreward.all = "2 * prize"')
    assert (earned("prize"), earned("one:prize"), earned("mine.toml")) == (3, 3, 6)
    assert "one" not in sys.modules


def test_it_reads_the_files_beside_it_wherever_it_is_extended_or_stored(ship):
    text = 'environment = { use = "dpomdp", file = "flat.dpomdp" }\nexperiment = { runs = 1, trials = 2 }'
    ship("one", {"flat.toml": f"{text}\nparameters.horizon = 2", "flat.dpomdp": FLAT})
    Path("mine.toml").write_text('extends = "flat"\nparameters.horizon = 3')
    assert (earned("flat", out="stored"), earned("flat", out="stored", runs=2), earned("mine.toml")) == (14, 14, 21)
    assert earned("stored", runs=3) == 14


def test_a_shared_name_is_refused_until_its_distribution_is_given(ship):
    ship("one", {"prize.toml": PRIZE.format(1)})
    ship("two", {"prize.toml": PRIZE.format(2), "double.toml": 'extends = "prize"\nreward.all = "2 * prize"'})
    assert [name for name in built_in() if "prize" in name] == ["one:prize", "two:prize"]
    with pytest.raises(InputError, match='Say which: "one:prize" or "two:prize"'):
        coordtui.load("prize")
    assert (earned("one:prize"), earned("two:prize"), earned("double")) == (1, 2, 4)


def test_a_package_does_not_replace_a_built_in_or_what_that_extends(ship):
    ship("one", {"smart-surface.toml": PRIZE.format(1)})
    with pytest.raises(InputError, match='Say which: "coordtui:smart-surface" or "one:smart-surface"'):
        coordtui.load("smart-surface")
    for name in ("coordtui:smart-surface", "smart-surface-oblong"):
        assert "cell" in coordtui.load(name).cells[0].scenario.agents


def test_a_broken_scenario_hides_no_other(ship, capsys):
    ship("one", {"torn.toml": "title = ", "orphan.toml": 'extends = "gone"', "odd.toml": "title = 3"})
    assert main(["list"]) == 0
    listed = capsys.readouterr().out
    assert listed.count("BROKEN") == 2 and "dec-tiger" in listed


@pytest.mark.parametrize("target", ["{}.elsewhere", "{}.scenarios:prize", "{}:prize", "missing.scenarios", ".x"])
def test_an_entry_point_that_names_no_folder_is_reported(ship, target):
    ship("one", {"prize.toml": PRIZE.format(1)}, target)
    with pytest.warns(UserWarning, match="No scenarios were found in"):
        assert "prize" not in built_in() and "climbing" in built_in()

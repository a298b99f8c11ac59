"""The wheel and a generated plugin package, in a fresh environment and away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


@pytest.mark.skipif(not shutil.which("uv"), reason="uv builds the wheel and the environment, and is not on PATH")
def test_the_wheel_runs_both_studies_and_a_generated_plugin_package(tmp_path):
    outside = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "PYTEST", "VIRTUAL"))}
    outside |= {"COORDTUI_CACHE": str(tmp_path / "cache"), "COORDTUI_COMPILE": "always"}
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")

    def call(*command):
        done = subprocess.run(command, cwd=tmp_path, env=outside, capture_output=True, text=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def run(*arguments):
        done = call(scripts / "coordtui", "run", *arguments, "--json")
        assert "plain Python" not in done.stderr
        return {cell["condition"]: cell["metrics"] for cell in json.loads(done.stdout)["cells"]}

    # The versions that the other tests ran on, which uv already has.
    pins = {f"{found.name}=={found.version}" for found in distributions() if found.name != "coordtui"}
    (tmp_path / "pins.txt").write_text("\n".join(pins))
    install = ("uv", "pip", "install", "--python", "venv", "--constraints", "pins.txt")
    call("uv", "build", CHECKOUT, "--out-dir", "dist", "--python", sys.executable)  # the wheel is made from the sdist
    call("uv", "venv", "venv", "--python", sys.executable)
    call(*install, *tmp_path.glob("dist/*.whl"), "pytest")
    home = call(scripts / "python", "-c", "import coordtui.engine as e; print(e.__file__)").stdout.strip()
    assert Path(home).resolve().is_relative_to(tmp_path.resolve())

    first_section = "from coordtui.tui.app.live.reference import *; print(sections_of(LANGUAGE)[0].title)"
    assert call(scripts / "python", "-c", first_section).stdout.strip() == "The scenario language"

    assert "distance" in run("block-pushing", "--condition=sound", "--runs=2", "--trials=5", "--plain")["sound"]
    surface = run("smart-surface", "--runs=1", "--trials=2", "--set=experiment.max_steps=5", "--plain")
    assert all("down_under" in cell for cell in surface.values())

    call(scripts / "coordtui", "new", "plugin", "fresh")
    call(*install, "./fresh")
    listing = call(scripts / "coordtui", "plugins").stdout
    assert listing.count("coordtui-fresh") == 3 and "Broken" not in listing
    example = run("fresh/example.toml")
    assert example[None]["ground"]["mean"] > 3  # the far bank is 4 or 5 places from the first
    assert len(list(tmp_path.glob("cache/**/*.nbi"))) == 1
    assert {"fresh-raft", "climbing"} <= set(call(scripts / "coordtui", "list").stdout.split())
    assert run("fresh-raft", "--set=environment.width=6") == example

    summary = call(scripts / "pytest", "fresh", "-q").stdout.splitlines()[-1]
    assert "passed" in summary and "skipped" not in summary

"""Files as people have them: named in capitals, compressed, and rounded to six decimals."""

import gzip
from pathlib import Path

import pytest

import coordtui
from coordtui.engine.exact.solving import problem_of, solve
from coordtui.plugins.environments.dpomdp import reader

FIFTEENTHS = (Path(__file__).parent / "fifteenths.dpomdp").read_bytes()


@pytest.mark.parametrize("name", ["x.dpomdp", "X.DPOMDP", "x.dpomdp.gz", "X.Dpomdp.GZ"])
def test_one_state_in_fifteen_pays_fifteen(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(FIFTEENTHS) if name.lower().endswith("gz") else FIFTEENTHS)
    study = coordtui.load(tmp_path / name, set={"horizon": "01"})
    assert study.name == study.title == name[0]
    assert solve(problem_of(study.cells[0])).optimum.value == pytest.approx(1, abs=1e-12)


def test_the_tolerance_grows_with_the_numbers_that_may_have_been_rounded():
    text = FIFTEENTHS.decode()
    assert reader.parse(text + "\nT: * : * : * : 0.066667").tables.transition[0, 0, 0] == pytest.approx(
        1 / 15, abs=1e-15
    )
    for wrong in ("T: * : * : * : 0.066668", "T: * : 0 : 0 : 0.999995"):
        with pytest.raises(coordtui.InputError, match="sums to"):
            reader.parse(f"{text}\n{wrong}")


def test_a_gzip_file_that_is_cut_short_or_too_large_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "x.dpomdp.gz"
    path.write_bytes(gzip.compress(FIFTEENTHS)[:-20])
    with pytest.raises(coordtui.InputError, match="damaged"):
        reader.read(path)
    path.write_bytes(gzip.compress(FIFTEENTHS))
    monkeypatch.setattr(reader, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(coordtui.InputError, match="more than 100 bytes"):
        reader.read(path)


LOTTERY = """agents: 1
discount: 1
values: reward
states: lose win
start: lose
actions:
play
observations:
dull bright
T: * :
uniform
O: * :
uniform
"""


@pytest.mark.parametrize(
    ("rewards", "paid"),
    [
        ("R: * : * : win : * : 14", "14 * (next.state == 'win')"),
        ("R: * : * : * : bright : 14", "14 * (next.agent_0.observation == 'bright')"),
        ("R: * : * : * : * : 7", "7"),
    ],
)
def test_a_step_pays_for_the_outcome_that_happened(tmp_path, rewards, paid):
    """An optimistic learner does quite differently if it is paid 7 in place of 0 or 14."""
    (tmp_path / "lottery.dpomdp").write_text(LOTTERY + rewards)
    study = coordtui.load(tmp_path / "lottery.dpomdp")
    assert solve(problem_of(study.cells[0])).optimum.value == pytest.approx(4 * 7)
    text = f'extends = "lottery.dpomdp"\nmetrics.off.sum = "abs(agent_0.reward - {paid})"\nexperiment.final = 10'
    (cell,) = coordtui.run(tmp_path / "a.toml", text=text, runs=2, trials=20, plain=True)
    assert cell.summary("off").mean == 0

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

import json

import pytest

from coordtui.tui.cli import main

QUICK = ["--plain", "--runs", "6", "--trials", "200", "--points", "2", "--tests", "30"]
LEWIS = ["intervene", "lewis", "--set", "n=2", *QUICK]


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ([], "Used: from"),
        (["--set", "agents.receiver.learner={use='fixed', action='goal'}"], "Ignored"),
        (
            ["--set", "agents.sender.learner={use='fixed', action='goal'}", "--set", "observations.receiver.goal=true"],
            "Unfamiliar",
        ),
        (["--runs", "1"], "Undecided: one run"),
    ],
)
def test_the_table_ends_in_a_verdict(capsys, settings, verdict):
    assert main([*LEWIS, *settings]) == 0
    out = capsys.readouterr().out
    assert verdict in out
    assert (" ±0" in out) == ("--runs" not in settings)


def test_json_has_every_point_and_metric(capsys):
    assert main([*LEWIS, "--json"]) == 0
    (finding,) = json.loads(capsys.readouterr().out)["findings"]
    assert [point["trials"] for point in finding["points"]] == [100, 200]
    assert (finding["verdict"]["return"], finding["onset"]["steps"]) == ("used", None)
    last = finding["points"][-1]
    intact, scrambled = (last["scores"][name]["return"]["mean"] for name in ("intact", "scramble"))
    assert last["changes"]["scramble"]["return"]["mean"] == pytest.approx(scrambled - intact)


def test_cells_without_a_sound_are_passed_over(capsys):
    conditions = ["--condition", "base", "--condition", "sound"]
    assert main(["intervene", "block-pushing", *conditions, *QUICK, "--trials", "2", "--tests", "2", "--json"]) == 0
    assert [finding["condition"] for finding in json.loads(capsys.readouterr().out)["findings"]] == ["sound"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["climbing"], "hears a sound"),
        (["lewis", "--metric", "retrun"], 'Did you mean "return"'),
        (["lewis", "--points", "0"], "points must be"),
        (["lewis", "--tests", "-1"], "tests must be"),
    ],
)
def test_bad_input_is_explained(capsys, arguments, reason):
    assert main(["intervene", *arguments]) == 2
    assert reason in capsys.readouterr().err

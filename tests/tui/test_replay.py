import json

from coordtui.tui.cli import main


def test_text_and_json_tell_of_the_same_trial(capsys):
    command = ["replay", "lewis", "--run", "2", "--trial", "5", "--plain"]
    assert main([*command, "--json"]) == 0
    trial = json.loads(capsys.readouterr().out)
    sound = trial["steps"][0]["actions"]["sender"]["sound"]
    assert trial["steps"][1]["observations"] == {"receiver": {"heard": sound}}
    assert main(command) == 0
    out = capsys.readouterr().out
    assert out.startswith("Run 2, trial 5 (learning)")
    assert f"sender: goal={trial['start']['goal']} -> sound={sound}" in out


def test_a_study_of_several_cells_asks_which(capsys):
    assert main(["replay", "lewis", "--sweep", "n=2,3"]) == 2
    assert "2 cells (n=2, n=3)" in capsys.readouterr().err

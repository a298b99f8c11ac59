"""Maps as people draw them."""

import pytest

import coordtui
from coordtui.engine.scenario import parse_value

RULES = """
[agents.walker]
actions.col = [0, 1]
[transition]
done = true
[reward]
all = "map[0][walker.col] in '#1'"
[experiment]
runs = 2
trials = 2
"""


def drawn(text):
    return f'[parameters]\nmap = """\n{text}\n"""{RULES}'


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("101\n010", ["101", "010"]),
        ("101\n#..", ["101", "#.."]),
        ("###\n#1#\n1.#", ["###", "#1#", "1.#"]),
        ("111\n-11", ["111", "-11"]),
        ("  #\n   \n#  ", ["  #", "   ", "#  "]),
        ("    #. \n    .#\n  ", ["#.", ".#"]),
        ("a,\n,b", ["a,", ",b"]),
    ],
)
def test_a_map_has_the_same_rows_declared_set_and_stored(scenario, small_jobs_plainly, tmp_path, text, rows):
    overlaid = scenario(f'parameters.map = ["..", ".#"]{RULES}', set={"map": parse_value(text)})
    for at, study in enumerate([scenario(drawn(text)), overlaid]):
        assert study.cells[0].scenario.parameters["map"] == rows
        coordtui.run(study, out=tmp_path / str(at), plain=True)
        assert coordtui.load(tmp_path / str(at)).cells[0].scenario.parameters["map"] == rows


def test_a_map_may_have_one_row(scenario):
    assert scenario(drawn(".#.")).cells[0].scenario.parameters["map"] == [".#."]


def test_an_expression_of_several_lines_is_no_map(scenario):
    study = scenario(drawn("1 +\n2 + # two\n3"), set={"reward.all": "map"})
    assert study.cells[0].scenario.parameters["map"] == 6


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (drawn("..#\n.#\n..."), 4),
        (drawn("\n...\n...\n.."), 6),
        (drawn("..#\n\n..."), 4),
        (drawn("1.#\n##\n###"), 4),
        (f'[parameters]\nmap = [\n"...",\n"...",\n"..",\n]{RULES}', 5),
    ],
)
def test_a_ragged_map_is_refused_at_its_row(scenario, text, line):
    with pytest.raises(coordtui.InputError, match=rf"test\.toml:{line}:.*equally long"):
        coordtui.run(scenario(text), plain=True)


@pytest.mark.parametrize(
    "rule",
    [
        "map[0][walker.col] in '#1'",
        "map[0, walker.col] in walls",
        "any(ch in '#1' for row in map for ch in row)",
        "row(0)[walker.col] in '#1'",
    ],
)
def test_a_maps_rows_are_not_misspelt_words(scenario, rule):
    text = f'parameters = {{ map = ["..."], walls = "#1" }}\ndefinitions."row(r)" = "map[r]"{RULES}'
    study = scenario(text, set={"map": ["#1.", "a,b"], "reward.all": rule})
    assert study.cells[0].scenario.parameters["map"] == ["#1.", "a,b"]


@pytest.mark.parametrize(
    ("words", "rule"), [('["lefy"]', "words[0] == 'left'"), ('[["lefy"]]', "words[0][0] == 'left'")]
)
def test_a_list_of_words_is_still_checked_for_spelling(scenario, words, rule):
    with pytest.raises(coordtui.InputError, match='Did you mean "left"'):
        scenario(f"parameters.words = {words}{RULES}", set={"reward.all": rule})

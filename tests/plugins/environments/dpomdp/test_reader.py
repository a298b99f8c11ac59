import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coordtui.engine.errors import InputError
from coordtui.plugins.environments.dpomdp import rewards
from coordtui.plugins.environments.dpomdp.reader import parse, read

# Agents differ in size, so a swapped order of joint indices shows. Statements added to it begin on line 16.
MODEL = """\
agents: ann bob
discount: 0.9
values: reward
states: a b
start: a
actions:
stay go
x y z
observations:
dark light
2
T: * :
uniform
O: * :
uniform
"""
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def tables(body):
    return parse(MODEL + body).tables


def changed(old, new):
    assert old in MODEL
    return MODEL.replace(old, new, 1)


def test_the_header_is_read():
    model = tables("")
    assert (model.agents, model.states, model.discount) == (("ann", "bob"), ("a", "b"), 0.9)
    assert model.actions == (("stay", "go"), ("x", "y", "z"))
    assert model.first_observation is None
    assert not model.reward.any()


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("start:\nuniform", [1 / 3] * 3),
        ("start: uniform", [1 / 3] * 3),
        ("start:\n.2 +0.3 5e-1", [0.2, 0.3, 0.5]),
        ("start: 0 1. 0", [0, 1, 0]),
        ("start:\n0.333333 0.333333 0.333333", [1 / 3] * 3),
        ("start: b", [0, 1, 0]),
        ("start: 2", [0, 0, 1]),
        ("start include: a 2", [0.5, 0, 0.5]),
        ("start exclude: a", [0, 0.5, 0.5]),
    ],
)
def test_forms_of_start(start, expected):
    assert parse(changed("a b\nstart: a", f"a b c\n{start}")).tables.start == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize("start", ["start: 0", "start: 1", "start:\n1", "start:\n1.0"])
def test_a_lone_state_starts_by_index_or_by_vector(start):
    assert parse(changed("a b\nstart: a", f"1\n{start}")).tables.start.tolist() == [1]


def test_a_state_may_be_called_uniform():
    assert parse(changed("a b\nstart: a", "a uniform\nstart: uniform")).tables.start.tolist() == [0, 1]
    assert parse(changed("a b\nstart: a", "a uniform\nstart:\nuniform")).tables.start.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("T: go y :\n0.1 0.9\n# between rows\n0.3 0.7", [[0.1, 0.9], [0.3, 0.7]]),
        ("T: 4 :\nidentity", [[1, 0], [0, 1]]),
        ("T : 1 1 : b :\n0.3 0.7", [[0.5, 0.5], [0.3, 0.7]]),
        ("T: go 1 : * :\n0.3 0.7", [[0.3, 0.7], [0.3, 0.7]]),
        ("T: 4 :\nidentity\nT: 4 : a :\nuniform", [[0.5, 0.5], [0, 1]]),
        ("T:1 1:a:a:0\nT:1 1:0:1:1", [[0, 1], [0.5, 0.5]]),
        ("T: 4 :\nidentity\nT: 4 : * : * : 0.5\nT: 4 : b :\n1 0", [[0.5, 0.5], [1, 0]]),
    ],
)
def test_forms_of_transition_set_one_joint_action_with_the_last_agent_fastest(body, expected):
    transition = tables(body).transition
    assert transition[4].tolist() == expected
    assert (np.delete(transition, 4, axis=0) == 0.5).all()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("O: 1 :\n.1 .2 .3 .4\n0 0 1 0", [[0.1, 0.2, 0.3, 0.4], [0, 0, 1, 0]]),
        ("O: stay y : b :\n.1 .2 .3 .4", [[0.25] * 4, [0.1, 0.2, 0.3, 0.4]]),
        ("O: 1 : * : * : 0\nO: 1 : a : 2 : 1\nO: 1 : b : dark 1 : 1", [[0, 0, 1, 0], [0, 1, 0, 0]]),
        ("O: 1 : a : * 0 : 0\nO: 1 : a : * 1 : 0.5", [[0, 0.5, 0, 0.5], [0.25] * 4]),
    ],
)
def test_forms_of_observation(body, expected):
    assert tables(body).observation[1].tolist() == expected


@pytest.mark.parametrize(
    ("body", "expected", "differs_in_madp"),
    [
        ("R: 0 : a : * : * : +20", 20, False),
        ("R: 0 : a : 20", 20, False),
        ("R: 0 : a : b :\n4 8 12 16", 5, False),
        ("R: 0 : a :\n8 0 0 0\n0 0 0 16", 3, False),
        ("R: 0 : a : b : * : 1\nR: 0 : a : * : * : 7", 7, False),
        ("R: 0 : a : * : * : 7\nR: 0 : a : b : * : 1", 4, True),
        ("R: 0 : a : b : * : 1\nR: 0 : a : b : * : 1", 0.5, True),
        ("R: 0 : a : b : * : 1\nT: 0 : a :\n0 1", 1, True),
    ],
)
def test_rewards_override_and_are_averaged_at_the_end(body, expected, differs_in_madp):
    reading = parse(MODEL + body)
    assert reading.tables.reward[0, 0] == expected
    assert np.count_nonzero(reading.tables.reward) == 1
    assert len(reading.notes) == differs_in_madp


def test_the_note_on_madp_gives_both_readings():
    (note,) = parse(MODEL + "R: 0 : a : * : * : 7\nR: 0 : a : b : * : 1", "f").notes
    assert note.startswith('f:17: "R: stay x : a" is 4 here and 7.5 in the MADP Toolbox')


@pytest.mark.parametrize("block", [1, rewards.BLOCK])
def test_any_run_of_rewards_equals_filling_the_whole_table(block, monkeypatch):
    monkeypatch.setattr(rewards, "BLOCK", block)
    rng = np.random.default_rng(0)
    dynamics = "T: go * :\n.1 .9\n.6 .4\nO: * y :\n.1 .2 .3 .4\n.5 0 .4 .1\n"
    for _ in range(40):
        whole, body = np.zeros((2, 3, 2, 2, 2, 2)), dynamics
        for value in range(1, 7):
            picks = [slice(None) if rng.random() < 0.6 else int(rng.integers(size)) for size in whole.shape]
            whole[tuple(picks)] = value
            words = ["*" if isinstance(pick, slice) else pick for pick in picks]
            body += "R: {} {} : {} : {} : {} {} : {}\n".format(*words, value)
        model = tables(body)
        expected = np.einsum("ast,ato,asto->as", model.transition, model.observation, whole.reshape(6, 2, 2, 4))
        assert model.reward == pytest.approx(expected)


def test_costs_are_negated_with_a_note():
    reading = parse(changed("reward", "cost") + "R: * : b : * : * : 3", "f")
    assert reading.tables.reward[0].tolist() == [0, -3]
    assert reading.notes == ("f:3: the values are costs, so each is negated to give a reward",)


def test_a_lone_agent_acts_by_name_or_by_index():
    text = MODEL.replace("ann bob", "1").replace("x y z\n", "").replace("\n2\n", "\n")
    assert parse(text + "R: go : a : * : dark : 2\nR: 0 : b : 5").tables.reward.tolist() == [[0, 5], [1, 0]]


def test_quoted_words_are_the_same_words():
    quoted = re.sub(r"\b[a-z]+\b(?!:)|\*", lambda word: f'"{word[0]}"', MODEL + "R: go * : b : 3")
    assert '"uniform"' in quoted
    assert parse(quoted).tables.reward[:, 1].tolist() == [0, 0, 0, 3, 3, 3]


def test_digits_as_names_with_no_values_and_start_last():
    header = "agents: 1\ndiscount: 1\nstates: 1 0\nactions:\n0 1\nobservations:\n1\nstart: 0 1\n"
    model = parse(header + "T: * :\nidentity\nO: * :\nuniform\nR: 1 : 0 : * : * : 2").tables
    assert (model.states, model.start.tolist(), model.reward.tolist()) == (("1", "0"), [0, 1], [[0, 0], [0, 2]])


def test_untidy_text_is_harmless(tmp_path):
    lines = (MODEL + "R: * : a : * : * : 3").split("\n")
    text = "\r\n\r\n".join(f"\t {line} # é: \u2028 x" for line in lines)
    (tmp_path / "f").write_bytes(text.encode("utf-8-sig") + b" \xe9")
    assert read(tmp_path / "f").tables.reward[0].tolist() == [3, 0]


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        read(tmp_path / "absent")
    (tmp_path / "wide").write_text(MODEL, encoding="utf-16")
    with pytest.raises(InputError, match="wide:1: this is not UTF-8"):
        read(tmp_path / "wide")


class TestWhereOtherReadersWentWrong:
    def test_a_wildcard_for_one_agent_fills_every_match(self):
        transition = tables("T: go * : a : a : 1\nT: go * : a : b : 0").transition
        assert transition[:, 0, 0].tolist() == [0.5, 0.5, 0.5, 1, 1, 1]

    def test_rewards_that_differ_only_by_end_state_or_observation_are_kept(self):
        assert tables("R: 0 : a : a : * : 2\nR: 0 : a : b : * : 6").reward[0, 0] == 4
        assert tables("R: 0 : a : * : dark 0 : 4\nR: 0 : a : * : light * : 10").reward[0, 0] == 6

    def test_a_count_stands_for_names(self):
        model = parse(changed("a b\nstart: a\nactions:\nstay go", "3\nstart: 1\nactions:\n2")).tables
        assert (model.states, model.actions[0]) == (("0", "1", "2"), ("0", "1"))

    def test_names_keep_their_order_and_their_values(self):
        model = parse(changed("a b", "b a") + "R: stay x : a : 1").tables
        assert (model.states, model.start.tolist(), model.reward[0].tolist()) == (("b", "a"), [0, 1], [0, 1])

    def test_an_all_zero_start_is_explained(self):
        with pytest.raises(InputError, match=r"^f:6: the start probabilities sum to 0, not 1$"):
            parse(changed("start: a", "start:\n0 0"), "f")

    def test_an_empty_line_does_not_drop_the_rewards(self):
        assert (tables("\nR: * : * : * : * : 1").reward == 1).all()


FAULTS = [
    ("", 1, 'no "agents:"'),
    ("hello\n" + MODEL, 1, "expected a statement"),
    (changed("ann bob", "0"), 1, "at least 1"),
    (changed("ann bob", "3"), 6, "one line for each agent (3), found 2"),
    (changed("ann bob", "1000000000"), 1, "too large"),
    (changed("0.9", "1.5"), 2, "outside 0 to 1"),
    (changed("discount", "discuont"), 2, 'Did you mean "discount"?'),
    (changed("reward", "profit"), 3, 'expected "reward" or "cost"'),
    (changed("a b", "a a"), 4, "given twice"),
    (changed("a b", "a b.c"), 4, "is not a name"),
    (changed("a b", "99999999999"), 4, "too large"),
    (changed("a b", "9" * 5000), 4, "too large"),
    (changed("start: a\n", ""), 11, 'no "start:"'),
    (changed("start: a", "start: c"), 5, 'unknown state "c"'),
    (changed("start: a", "start include: a 0"), 5, "listed twice"),
    (changed("start: a", "start include: *"), 5, 'unknown state "*"'),
    (changed("start: a", "start exclude: a b"), 5, "every state is excluded"),
    (changed("start: a", "start:\n.5 .25 .25"), 6, "each state (2) on one line, found 3"),
    (changed("O: * :", "O: * : a :"), 14, 'the row "O: stay x : b :" is never set'),
    (MODEL + "states: 2", 16, "given twice, first on line 4"),
    (MODEL + "T: 0 3 : a : a : 0.5", 16, "no action 3 for agent bob"),
    (MODEL + "T: 6 : a : a : 0.5", 16, "no joint action 6"),
    (MODEL + "T: go : a : a : 0.5", 16, "one item for each of 2 agents"),
    (MODEL + "T: stya x : a : a : 0.5", 16, 'Did you mean "stay"?'),
    (MODEL + "T: * : 2 : a : 0.5", 16, "no state 2"),
    (MODEL + "T: * : a : a : 1/2", 16, 'expected a number, found "1/2"'),
    (MODEL + "T: * : a : a : -0.5", 16, "outside 0 to 1"),
    (MODEL + "T: * : a : a :\n0.5", 16, "expected"),
    (MODEL + "T: * : a\n0.5 0.5", 16, "ends with a colon"),
    (MODEL + "T: go y : b : a : 0.49999\nR: * : a : 1", 16, '"T: go y : b :", last set here, sums to 0.99999'),
    (MODEL + "T: * :\n1 0\n0.5 0.6", 18, "sums to 1.1"),
    (MODEL + "T: * :\n1 0", 16, "2 rows of numbers"),
    (MODEL + "T: * :\n1 0\n1\n0", 18, "found 1"),
    (MODEL + "T: * :\n1 0\n1 0\n1 0", 19, "belongs to no statement"),
    (MODEL + "T: * :\nreset", 17, 'found "reset"'),
    (MODEL + "O: * :\nidentity", 17, "only for a whole T matrix"),
    (MODEL + "R: * : a :\nuniform", 17, "only for T and O"),
    (MODEL + "R: * : a : * : * : nan", 16, "expected a number"),
    (MODEL + "R: * : a : * : * : 1e999", 16, "too large"),
    (MODEL + "R: * : a : * : * : 1 2", 16, "expected a number"),
]


@pytest.mark.parametrize(("text", "line", "cause"), FAULTS, ids=[cause for _, _, cause in FAULTS])
def test_a_bad_file_gets_its_line_and_cause(text, line, cause):
    with pytest.raises(InputError, match=f"^f:{line}: .*{re.escape(cause)}"):
        parse(text, "f")


PIECES = re.findall(r"\S+|\s", MODEL + "T: go * : a :\n1 0\nO: 1 : b : 0 * : .25\nR: 0 : a :\n1 2 3 4\n5 6 7 8\n")
odd = st.sampled_from([*PIECES, "", ":", '"', "#", "identity", "-1", "1e400", "²", "9" * 30]) | st.text(max_size=3)
edits = st.dictionaries(st.integers(0, len(PIECES) - 1), odd, max_size=3)
edited = edits.map(lambda edit: "".join(edit.get(index, piece) for index, piece in enumerate(PIECES)))


def reads_or_refuses(text):
    try:
        model = parse(text, "f").tables
    except InputError as error:
        place = re.fullmatch(r"f:(\d+): .+", str(error))
        assert place and 1 <= int(place[1]) <= 1 + text.count("\n") + text.count("\r")
    else:
        assert model.transition.sum(axis=-1) == pytest.approx(1)


@seeded
@given(edited | st.text())
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_text_gives_tables_or_an_input_error(text):
    reads_or_refuses(text)


def test_every_shape_of_statement_gives_tables_or_an_input_error():
    endings = ["", " 0.5", "\nuniform", "\nidentity", "\n.5 .5", "\n1 0 0 0", "\n1 0\n0 1", "\n1 0 0 0\n0 0 0 1"]
    for keyword, count, ending in product("TOR", range(6), endings):
        for fields in product([" * :", " 1 :"], repeat=count):
            reads_or_refuses(f"{MODEL}{keyword}:{''.join(fields)}{ending}")

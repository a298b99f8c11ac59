import sys
from hashlib import sha256

import pytest
from attrs import frozen

import coordtui
from coordtui.engine.results.documents import document_of
from coordtui.engine.results.rebuilding import cell_from_document
from coordtui.engine.scenario.files import built_in
from coordtui.engine.scenario.layers import Source
from coordtui.plugins.storage.fingerprints import Fingerprints
from coordtui.plugins.storage.identity import code_hashes, identity, resolved_hash


def identity_of(text, **options):
    cell = coordtui.load("game.toml", text=text, conditions=["calm"], **options).cells[0]
    return resolved_hash(cell, Fingerprints()), code_hashes(cell, Fingerprints())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[learner]", "# A comment.\n[learner]"),
        ("prize = 2\nnoise = 0.5", "noise = 0.5\nprize = 2"),
        ("prize = 2", "prize = 2.0"),
        ("prize = 2", 'prize = "4 * noise"'),
        ('"Noisy match"', '"Another"\ndescription = "Words."'),
        ("[metrics]", '[view]\nrows = 1\ncols = 2\n[claims.some]\nsays = "Words."\n[metrics]'),
        ("runs = 6", "runs = 60"),
        ("runs = 6", "seed = 0\nfinal = 1"),
        ("alpha = 0.1", 'use = "q"\ngamma = 0.9'),
        ("learner.alpha = 0.5", "learner.alpha = 0.7"),
        ("normal(0, noise)", "(normal( 0,noise ))"),
        ("actions.pick = [0, 1]", "actions.pick = { from = 0, to = 1 }"),
    ],
)
def test_what_changes_no_number_can_add_to_a_folder(play, game, tmp_path, old, new):
    assert old in game
    options = {"out": tmp_path, "conditions": ["calm"], "runs": 1}
    play(sweep={"learner.epsilon": [0.1]}, **options)
    play(game.replace(old, new), sweep={"learner.epsilon": [0.2]}, **options)
    assert play(game.replace(old, new), sweep={"learner.epsilon": [0.1, 0.2]}, **options).reused == 2


@pytest.mark.parametrize(
    "change",
    [
        {"prize": 3},
        {"noise": 0.5000001},
        {"learner.alpha": 0.2},
        {"learner.use": "hysteretic"},
        {"agents.first.learner.epsilon": 0.3},
        {"agents.first.actions.pick": [1, 0]},
        {"reward.all": "prize * (first.pick != second.pick) + normal(0, noise)"},
        {"reward.first": "1"},
        {"transition.done": "step > 0"},
        {"observations.first.memory": 1},
        {"metrics.agree": {"sum": "first.pick == second.pick"}},
        {"metrics.more": {"mean": "1"}},
        *({f"experiment.{key}": 2} for key in ("seed", "trials", "max_steps", "evaluate_every", "final", "record")),
        {"experiment.seed": 2**60 + 1},
    ],
    ids=str,
)
def test_what_can_change_a_number_changes_it(game, change):
    assert identity_of(game, set=change) not in (identity_of(game), identity_of(game, seed=2**60))


@pytest.mark.parametrize("name", sorted(built_in()))
def test_where_something_was_stated_does_not_count(name):
    """A document states at its top what a condition stated. This fails if the engine notes that in a new way."""
    for cell in {cell.condition: cell for cell in coordtui.load(name).cells}.values():
        rebuilt = cell_from_document(document_of(cell), Source("elsewhere"))
        assert resolved_hash(rebuilt, Fingerprints()) == resolved_hash(cell, Fingerprints())


def test_a_plugins_setting_counts_whatever_its_name_and_type():
    @frozen
    class Walker:
        path: tuple[str | int, ...]

    assert Fingerprints().data(Walker((1, 2))) != Fingerprints().data(Walker((2, 1)))


def test_the_hashes_that_a_manifest_keeps_never_change(tmp_path):
    """If they did, every stored folder that reads a file would be refused."""
    (tmp_path / "start").write_bytes(b"tables")
    text = 'agents.a = {}\nexperiment.start_from = "start"'
    found = identity(coordtui.load(tmp_path / "s.toml", text=text).cells[0], Fingerprints())
    assert found["files"] == sha256(ascii([("file", sha256(b"tables").hexdigest())]).encode()).hexdigest()[:16]


def test_a_file_counts_by_its_contents_and_not_by_its_name(game, tmp_path):
    for name, data in {"a": b"one", "b": b"one", "c": b"two"}.items():
        (tmp_path / name).write_bytes(data)
    a, b, c = (identity_of(game, set={"experiment.start_from": str(tmp_path / name)}) for name in "abc")
    assert a == b != c


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("def draw(key):", '# A comment.\ndef draw(key):\n    """Words."""\n', True),
        ("Picks at random.", "Tosses a coin.", True),
        ("CHOICES = 2", "CHOICES = 2\nRUNS = 100", True),
        ("CHOICES = 2", "CHOICES = 1", False),
        ("below(key, CHOICES)", "below(key + 1, CHOICES)", False),
        ("draw(turn.key)", "1 - draw(turn.key)", False),
        ("    def act", "    def worth(self, tables, turn, rates):\n        return 1.0\n\n    def act", False),
    ],
)
def test_a_plugin_counts_by_the_code_that_it_reaches(game, rule, tmp_path, old, new, same):
    def identity_with(source):
        (tmp_path / "rule.py").write_text(source)
        coordtui.register_file(tmp_path / "rule.py")
        return identity_of(game, set={"learner.use": "coin"})

    assert old in rule
    assert (identity_with(rule) == identity_with(rule.replace(old, new))) is same


@pytest.mark.parametrize(
    ("library", "call"),
    [
        ("def pick():\n    return {}", "shelf.pick()"),
        ("import functools\n@functools.cache\ndef pick():\n    return {}", "shelf.pick()"),
        ("def pick(x={}):\n    return x", "shelf.pick()"),
        ("import numpy\nTABLE = dict(a=numpy.array([{}]))", "shelf.TABLE['a'][0]"),
        ("class Box:\n    def __init__(self):\n        self.x = {}\nBOX = Box()", "shelf.BOX.x"),
        ("class Box:\n    @property\n    def x(self):\n        return {}", "shelf.Box().x"),
        ("def make(x):\n    return lambda: x\npick = make({})", "shelf.pick()"),
    ],
)
def test_code_is_followed_into_other_modules(game, rule, tmp_path, monkeypatch, library, call):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "rule.py").write_text("import shelf\n" + rule.replace("draw(turn.key)", call))
    found = []
    for action in (0, 0, 1):
        (tmp_path / "shelf.py").write_text(library.format(action))
        coordtui.register_file(tmp_path / "rule.py")
        found.append(identity_of(game, set={"learner.use": "coin"}))
        del sys.modules["shelf"]
    assert found[0] == found[1] != found[2]


def test_a_loaded_study_keeps_the_code_that_it_was_loaded_with(game, rule, tmp_path):
    (tmp_path / "rule.py").write_text(rule)
    coordtui.register_file(tmp_path / "rule.py")
    cell = coordtui.load("game.toml", text=game, set={"learner.use": "coin"}).cells[0]
    before = identity(cell, Fingerprints())
    (tmp_path / "rule.py").write_text(rule.replace("CHOICES = 2", "CHOICES = 1"))
    coordtui.register_file(tmp_path / "rule.py")
    assert identity(cell, Fingerprints()) == before

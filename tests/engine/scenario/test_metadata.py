"""Labels, descriptions, ranges and which way is better: they are read, merged and stored, and change no number."""

import pytest
from attrs import frozen

from coordtui import engine
from coordtui.engine import About, InputError, Metric, Stream, registry
from coordtui.engine.codegen import program_of
from coordtui.engine.scenario import built_in, read_study

BARE = """
parameters = { prize = 2, side = "prize + 1" }
agents.one.actions.move = [0, 1]
reward.all = "prize * one.move + side"
transition.done = true
experiment = { runs = 2, trials = 10 }
metrics.moves = { mean = "one.move" }
conditions.base = {}
conditions.rich = { parameters.prize = 5 }
conditions.heir = { like = "rich" }
phases.first = {}
phases.second = { after = "first", parameters.prize = 1 }
"""
DESCRIBED = """
parameters.prize = { value = 2, label = "Prize", description = "It's 'prize + 1', or so.", range = [0, 10] }
parameters.side = "prize + 1"
agents.one.actions.move = [0, 1]
reward.all = "prize * one.move + side"
transition.done = true
experiment = { runs = 2, trials = 10 }
metrics.moves = { mean = "one.move", label = "Moves", better = "lower" }
metrics.return = { label = "Pay" }
conditions.base = { description = "As it is." }
conditions.rich = { label = "A large prize", parameters.prize = 5 }
conditions.heir = { like = "rich" }
phases.first = { title = "Training" }
phases.second = { after = "first", label = "Test", parameters.prize = { value = 1, label = "Small prize" } }
"""


def test_each_kind_of_thing_is_described_and_the_rest_go_by_their_names():
    metadata = read_study("s.toml", text=DESCRIBED).metadata
    assert metadata.parameter("prize") == About("Prize", "It's 'prize + 1', or so.", [0, 10])
    assert metadata.parameter("side") == About("side")
    assert metadata.metric("moves") == About("Moves", better="lower")
    assert metadata.metric("moves.x") == About("Moves: x", better="lower")
    assert (metadata.metric("return").label, metadata.metric("return").better) == ("Pay", "higher")
    assert [metadata.condition(name).label for name in ("base", "rich", "heir")] == ["base", "A large prize", "heir"]
    assert [metadata.phase(name).label for name in ("first", "second")] == ["Training", "Test"]


def test_an_overlay_changes_a_description_or_a_rule_and_leaves_the_other():
    settings = {"metrics.moves.label": "Effort", "prize": 3, "metrics.return.better": False}
    cell = read_study("s.toml", text=DESCRIBED, settings=settings).cells[0]
    assert (cell.metadata.metric("moves").label, cell.scenario.metric_plugins) == ("Effort", {"moves": "mean"})
    assert (cell.metadata.parameter("prize").label, cell.metadata.metric("return").better) == ("Prize", None)
    cell = read_study("s.toml", text=DESCRIBED, settings={"metrics.moves.sum": "1"}).cells[0]
    assert (cell.metadata.metric("moves").label, cell.scenario.metric_plugins) == ("Moves", {"moves": "sum"})


def test_describing_a_scenario_leaves_its_programs_and_its_stored_runs(tmp_path, small_jobs_plainly):
    path, out = tmp_path / "s.toml", tmp_path / "out"
    path.write_text(BARE)
    sources = [program_of(cell).source for cell in engine.load(path).cells]
    before = engine.run(path, out=out, plain=True)
    shards = sorted((out / "shards").iterdir())
    path.write_text(DESCRIBED)
    after = engine.run(path, out=out, plain=True)
    assert (after.digest, after.reused, sorted((out / "shards").iterdir())) == (before.digest, 12, shards)
    assert [program_of(cell).source for cell in engine.load(path).cells] == sources
    assert (
        engine.load(out).metadata.condition("rich").label == after.metadata.condition("rich").label == "A large prize"
    )
    engine.run(path, out=tmp_path / "fresh", plain=True)
    assert {shard.name[:16] for shard in (tmp_path / "fresh/shards").iterdir()} == {shard.name[:16] for shard in shards}


def test_a_description_outlives_the_environment_that_had_the_name():
    text = f'extends = "pursuit"\nenvironment = false\n{BARE}'
    assert "capture" not in read_study("s.toml", text=text).cells[0].scenario.parameters


@frozen
class Spread(Metric):
    of: Stream
    range: int = 1

    def fold(self, memory, values):
        memory[0] += values.of

    def result(self, memory, steps):
        return memory[0] / self.range


def test_a_plugin_keeps_a_setting_or_a_name_that_is_also_a_key_of_metadata(monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    registry.register(Spread, name="spread")
    registry.register(Spread, name="range")
    text = BARE + 'metrics.a = { use = "spread", of = "1", range = 3, label = "A" }\nmetrics.b = { range = "1" }'
    cell = read_study("s.toml", text=text, settings={"metrics.a.range": 4}).cells[0]
    assert (cell.scenario.metrics["a"], cell.metadata.metric("a")) == (Spread("1", 4), About("A"))
    assert (cell.scenario.metrics["b"], cell.metadata.metric("b")) == (Spread("1"), About("b"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('metrics.mooves.label = "M"', r's.toml:13:.*is missing. Did you mean "moves"'),
        ('parameters.prise.label = "P"', r's.toml:13:.*"value" is missing. Did you mean "prize"'),
        ("metrics.steps.range = [3, 1]", "s.toml:13:.*a low number and then a higher one"),
        ("metrics.steps.range = [0, inf]", "s.toml:13:.*a low number and then a higher one"),
        ('metrics.steps.range = [0, "prize"]', "s.toml:13:.*two plain numbers"),
        ('metrics.steps.better = "low"', 's.toml:13:.*Did you mean "lower"'),
        ("conditions.other.label = 3", "s.toml:13:.*expected text"),
        ('metrics.steps.mean = "1"', "s.toml:13:.*always measured"),
    ],
)
def test_faulty_metadata_is_refused_where_it_stands(line, message):
    text = DESCRIBED.replace('phases.first = { title = "Training" }', line).rpartition("phases.second")[0]
    with pytest.raises(InputError, match=message):
        read_study("s.toml", text=text)


@pytest.mark.parametrize("name", built_in())
def test_a_built_in_scenario_describes_all_that_it_names(name, built_in_study):
    study = built_in_study(name)
    metadata, cells = study.metadata, study.cells
    described = [metadata.parameter(key) for cell in cells for key in cell.layers.merged().get("parameters", ())]
    described += [metadata.metric(key) for cell in cells for key in cell.scenario.metric_names]
    described += [metadata.condition(cell.condition) for cell in cells if cell.condition]
    described += [metadata.phase(cell.phase) for cell in cells if cell.phase]
    assert [about.label for about in described if not about.description] == []

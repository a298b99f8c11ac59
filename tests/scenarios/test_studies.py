"""Both studies against the hand-written baselines in benchmarks/baselines, within sampling error."""

import pytest

import coordtui


@pytest.mark.parametrize(
    ("condition", "distance", "spread"),
    [
        ("full", 2.10, 0.4),
        ("base", 1.99, 0.8),
        ("belief", 1.70, 0.7),
        ("sound", 1.46, 1.0),
        ("both", 1.22, 0.9),
        ("noise", 2.77, 0.4),
    ],
)
def test_block_pushing_ends_at_the_baselines_distance(condition, distance, spread):
    found = coordtui.run("block-pushing", conditions=[condition], runs=150).cells[0].summary("distance").mean
    assert found == pytest.approx(distance, abs=3.5 * spread * (1 / 150 + 1 / 400) ** 0.5)


@pytest.mark.parametrize(
    ("w_under", "w_by", "under", "by"),
    [(1, 1, 0.44, 0.43), (1, 5, 0.28, 0.49), (3, 5, 0.37, 0.46), (5, 1, 0.56, 0.28), (5, 3, 0.52, 0.36)],
)
def test_the_surface_takes_7_steps_with_the_baselines_shares_of_down(w_under, w_by, under, by):
    changes = {"w_under": w_under, "w_by": w_by, "experiment.final": 1}
    cell = coordtui.run("smart-surface", runs=60, set=changes).cells[0]
    assert cell.summary("steps").median == 7
    for metric, share in (("down_under", under), ("down_by", by), ("down_other", 0.2)):
        error = cell.final(metric).std() * (1 / 60 + 1 / 20) ** 0.5
        assert cell.summary(metric).mean == pytest.approx(share, abs=3.5 * error + 0.005)


def test_a_follower_that_is_not_told_finds_that_the_column_tells_and_the_static_does_not():
    cell = coordtui.run("block-pushing-streams", conditions=["untold"], runs=1, trials=300, plain=True).cells[0]
    assert cell.summary("static_tells").mean < 0.1 < cell.summary("column_tells").mean

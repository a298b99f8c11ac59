"""The built-in networks, against closed forms."""

import numpy as np
import pytest

import coordtui
from coordtui.engine import registry

PEOPLE = """
parameters.n = 30
agents.person = { count = "n", actions.side = [0, 1], network.use = "ring" }
transition.done = true
reward.all = 0
experiment = { runs = 3, trials = 1 }
metrics.links.last = "sum(p.index * q.index for p in person for q in p.neighbours)"
"""


def network(use, **settings):
    return registry.find("network", use).load()(**settings)


def matrix(made, members, seed=0):
    links = np.zeros((members, members), int)
    for one, other in made.edges((members,), seed):
        links[one, other] = links[other, one] = 1
    return links


def clustering(links):
    degrees = links.sum(axis=0)
    return np.mean(np.diag(links @ links @ links) / (degrees * (degrees - 1)))


@pytest.mark.parametrize(
    ("use", "settings", "edges", "degrees"),
    [
        ("complete", {}, 435, {29}),
        ("star", {}, 29, {1, 29}),
        ("watts_strogatz", {"k": 6, "p": 0}, 90, {6}),
        ("watts_strogatz", {"k": 6, "p": 0.5}, 90, None),
        ("newman_watts_strogatz", {"k": 2, "p": 1}, 60, None),
        ("barabasi_albert", {"m": 3}, 81, None),
        ("erdos_renyi", {"p": 1}, 435, {29}),
        ("erdos_renyi", {"k": 29}, 435, {29}),
        ("random_regular", {"k": 3}, 45, {3}),
        ("random_regular", {"k": 27}, 405, {27}),
    ],
)
def test_edges_and_degrees(use, settings, edges, degrees):
    made = network(use, **settings)
    links = matrix(made, 30)
    assert links.sum() == 2 * edges == 2 * made.most_edges((30,))
    assert degrees is None or set(links.sum(axis=0)) == degrees


@pytest.mark.parametrize("p", [0, 0.2])
def test_a_small_worlds_clustering_is_the_rings_times_the_chance_that_a_triangle_survives(p):
    links = matrix(network("watts_strogatz", k=10, p=p), 400)
    assert clustering(links) == pytest.approx(3 * 8 / (4 * 9) * (1 - p) ** 3, abs=0.03 if p else 1e-12)


def test_when_every_second_edge_closes_a_triangle_each_newcomer_adds_one():
    links = matrix(network("powerlaw_cluster", m=2, p=1), 100)
    assert np.trace(links @ links @ links) // 6 == 97  # the first newcomer finds no edge to close


def test_preferential_attachment_leaves_two_in_m_plus_two_with_the_least_degree():
    degrees = np.bincount(network("barabasi_albert", m=2).edges((5000,), 0).ravel())
    assert np.mean(degrees == 2) == pytest.approx(1 / 2, abs=0.02)


def test_erdos_renyi_has_binomial_edges_and_a_close_bound():
    made = network("erdos_renyi", k=10)
    assert len(made.edges((4000,), 0)) == pytest.approx(20_000, abs=4 * 20_000**0.5)
    assert 20_000 + 7 * 20_000**0.5 < made.most_edges((4000,)) < 21_200
    assert len(network("erdos_renyi", p=1e-30).edges((10,), 0)) == 0


def test_each_run_draws_its_own_graph_from_its_seed(scenario):
    study = scenario(PEOPLE, set={"agents.person.network.use": "watts_strogatz"})
    compiled, plain = coordtui.run(study, notify=pytest.fail), coordtui.run(study, plain=True)
    assert compiled.digest == plain.digest
    assert len(set(plain.cells[0].final("links"))) == 3


@pytest.mark.parametrize(
    ("table", "members", "message"),
    [
        ({"use": "watts_strogatz", "k": 3}, 30, "k must be even"),
        ({"use": "watts_strogatz", "p": 2}, 30, "from 0 to 1"),
        ({"use": "barabasi_albert", "m": 30}, 30, "m can be at most 29"),
        ({"use": "erdos_renyi"}, 30, "give either p"),
        ({"use": "erdos_renyi", "p": 0.1, "k": 2}, 30, "give either p"),
        ({"use": "random_regular", "k": 3}, 31, "k must be even with 31 members"),
        ({"use": "erdos_renyi", "p": 0.5}, 10**6, "at most 2,000,000 edges"),
        ({"use": "complete"}, 10**6, "would have 499,999,500,000"),
    ],
)
def test_a_graph_that_cannot_be_made_is_refused(scenario, table, members, message):
    with pytest.raises(coordtui.InputError, match=message):
        scenario(PEOPLE, set={"agents.person.network": table, "n": members})

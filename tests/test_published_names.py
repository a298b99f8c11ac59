"""Every name that a released manual has shown can still be imported from where it was shown."""

from importlib import import_module

import pytest

PUBLISHED = {
    "coordtui": """InputError intervene load open_results paired_differences register register_file replay run
        write_csv""",
    "coordtui.engine": """Action Between Environment Experience Exploration Floats Learner Metric Rates Schedule Stream
        Table Tables Task Turn Unsuitable Window WindowMetric below chance normal pick read uniform write""",
    "coordtui.engine.authoring.conformance": "checks",
    "coordtui.engine.bridges.parallel": "parallel_env",
    "coordtui.engine.contracts.solver": "Solution Solver",
    "coordtui.engine.evidence.claims": "verdicts",
    "coordtui.engine.exact.solving": "problem_of solve",
    "coordtui.engine.exact.tables": "Tables",
    "coordtui.plugins.environments.zoo": "Zoo",
    "coordtui.plugins.learners.q": "QLearning ValueLearner",
    "coordtui.plugins.learners.values": "boltzmann get_value greedy set_value",
}


@pytest.mark.parametrize("module", PUBLISHED)
def test_its_names_are_still_there(module):
    assert [name for name in PUBLISHED[module].split() if not hasattr(import_module(module), name)] == []

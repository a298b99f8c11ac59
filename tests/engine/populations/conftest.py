import pytest

import coordtui


@pytest.fixture
def finals(scenario):
    """Runs a scenario plainly, and gives each metric's mean over the runs."""

    def run(text, **changes):
        cell = coordtui.run(scenario(text, set=changes), plain=True).cells[0]
        return {metric: cell.summary(metric).mean for metric in cell.metrics}

    return run


@pytest.fixture
def same_compiled(scenario):
    """Checks that a scenario compiles, and then gives the numbers that it gives plainly."""

    def check(text, **changes):
        study = scenario(text, set=changes)
        assert coordtui.run(study, notify=pytest.fail).digest == coordtui.run(study, plain=True).digest

    return check

import gc
import os
from functools import cache

import pytest
from hypothesis import settings

import coordtui
from coordtui.engine.jit import processes
from coordtui.engine.jit.processes import MOST_PROCESSES
from coordtui.engine.scenario.study import read_study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(1_000_000)  # by default, a tenth of the time goes on looking through Numba's and pytest's objects
gc.unfreeze = lambda: None  # the first compiles would undo the freezing below


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def survivors_frozen():
    """Garbage is collected between tests. What outlives one, such as a compiled program, is not looked at again."""
    yield
    if gc.get_count()[0] > 100_000:
        gc.collect()
        gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def cache_of_its_own(request, tmp_path_factory):
    """Compiled programs go beside pytest's cache, not into the user's. Nor is the user's data folder touched."""
    os.environ["COORDTUI_DATA"] = str(tmp_path_factory.mktemp("data"))
    kept = getattr(request.config, "cache", None)
    os.environ["COORDTUI_CACHE"] = str(kept.mkdir("coordtui") if kept else tmp_path_factory.mktemp("cache"))
    os.environ["COORDTUI_COMPILE"] = "always"  # or small jobs would run plainly, and compare plain with plain


@pytest.fixture
def small_jobs_plainly(monkeypatch):
    """For tests that are not about compiled code. As for a user, only a long job is compiled."""
    monkeypatch.delenv("COORDTUI_COMPILE")


@pytest.fixture(autouse=True)
def no_compiler_processes(monkeypatch):
    """Each would spend seconds on starting Numba, on a core that other tests need."""
    monkeypatch.setattr(processes, "MOST_PROCESSES", 0)


@pytest.fixture
def compiler_processes(no_compiler_processes, monkeypatch):
    """Lets other processes compile, as they do for a user."""
    monkeypatch.setattr(processes, "MOST_PROCESSES", MOST_PROCESSES)


@pytest.fixture
def scenario():
    """Loads a scenario from its text."""
    return lambda text, **options: coordtui.load("test.toml", text=text, **options)


@pytest.fixture(scope="session")
def built_in_study():
    """Reads a built-in scenario once for all the tests. Unlike `load`, it writes no program."""
    return cache(read_study)

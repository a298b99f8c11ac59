import gc
import os

import pytest
from hypothesis import settings

import coordtui
from coordtui.engine.jit import processes
from coordtui.engine.jit.processes import MOST_PROCESSES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000, 10, 10)  # by default, a tenth of the time goes on looking through Numba's and pytest's objects


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def survivors_frozen():
    """What a module leaves behind, such as compiled programs, is not looked through again."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def cache_of_its_own(request, tmp_path_factory):
    """Compiled programs go beside pytest's cache, not into the user's. Nor is the user's data folder touched."""
    os.environ["COORDTUI_DATA"] = str(tmp_path_factory.mktemp("data"))
    cache = getattr(request.config, "cache", None)
    os.environ["COORDTUI_CACHE"] = str(cache.mkdir("coordtui") if cache else tmp_path_factory.mktemp("cache"))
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

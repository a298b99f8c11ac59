import os

import pytest
from hypothesis import settings

import coordtui

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache_of_its_own(request, tmp_path_factory):
    """Compiled programs go beside pytest's cache, not into the user's. Nor is the user's data folder touched."""
    os.environ["COORDTUI_DATA"] = str(tmp_path_factory.mktemp("data"))
    cache = getattr(request.config, "cache", None)
    os.environ["COORDTUI_CACHE"] = str(cache.mkdir("coordtui") if cache else tmp_path_factory.mktemp("cache"))
    os.environ["COORDTUI_COMPILE"] = "always"  # or small jobs would run plainly, and compare plain with plain


@pytest.fixture
def scenario():
    """Loads a scenario from its text."""
    return lambda text, **options: coordtui.load("test.toml", text=text, **options)

"""Reads scenarios, turns them into functions and runs them.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that a command waits only for what
it needs.
"""

import lazy_loader

# Compiled plugins may call these as `engine.below(…)`, and the compiler sees only what a module already holds.
from .runtime.draws import below, chance, normal, uniform  # noqa: F401
from .runtime.entries import read, write  # noqa: F401
from .runtime.machine import larger, pick, popcount  # noqa: F401
from .runtime.masks import has_mask, is_legal, random_action  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

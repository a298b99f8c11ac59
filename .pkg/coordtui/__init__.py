"""State a Dec-POMDP in TOML and watch its agents learn to coordinate.

`__init__.pyi` lists the names. Each is imported when it is first used, so `coordtui --help` need not wait for NumPy.
"""

from pathlib import Path

import lazy_loader

if not (Path(__file__).parent / "engine").is_dir():  # a checkout in which git made no symlinks
    __path__.append(str(Path(__file__).parents[2]))

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

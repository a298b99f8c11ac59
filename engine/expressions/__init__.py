"""From a scenario's expressions to lines of Python that run the same plainly and compiled."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""From a resolved scenario to a program: one module of Python source, and the memory that it works on."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""What an experiment found: its cells, their runs, and summaries over those."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""The report's import of the atomic writer, which is in `engine/files.py`."""

from ..files import atomically

__all__ = ["atomically"]

"""The service `folders`: all that the engine calls here. Its `Folders` protocol says what each function does."""

from .folder import open_results
from .resume import finished_results, load_study, verify_study
from .writing import writing

__all__ = ["finished_results", "load_study", "open_results", "verify_study", "writing"]

"""Reads scenarios, turns them into functions and runs them. These are the names that plugins build on."""

from .contracts.environment import Environment
from .contracts.learner import Experience, Learner, Rates, Table, Tables, Task, Turn
from .contracts.metric import Floats, Metric, Window, WindowMetric, Withheld
from .contracts.settings import Action, Between, Exploration, Schedule, Stream, Unsuitable
from .errors import InputError
from .runtime.draws import below, chance, normal, uniform
from .runtime.entries import read, write
from .runtime.machine import larger, pick, popcount

__all__ = [
    "Action",
    "Between",
    "Environment",
    "Experience",
    "Exploration",
    "Floats",
    "InputError",
    "Learner",
    "Metric",
    "Rates",
    "Schedule",
    "Stream",
    "Table",
    "Tables",
    "Task",
    "Turn",
    "Unsuitable",
    "Window",
    "WindowMetric",
    "Withheld",
    "below",
    "chance",
    "larger",
    "normal",
    "pick",
    "popcount",
    "read",
    "uniform",
    "write",
]

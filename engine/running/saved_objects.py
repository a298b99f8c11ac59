"""Saves a learner's Python objects without pickle: `arrays()` gives an object's numbers, and `restore` takes them."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, ScenarioError
from .state import RunningLearner, RunState

_NAME = re.compile(r"[\w.-]+")


def can_be_saved(thing: Any) -> bool:
    return all(callable(getattr(thing, method, None)) for method in ("arrays", "restore"))


def arrays_of_objects(run: RunState, learner: RunningLearner, name: str) -> NDArray[Any]:
    """Returns an array that has, in the place of each object, a dict with a copy of its numbers."""
    objects = learner.arrays[name]
    saved = [{} if each is None else _arrays_of(run, learner, name, each) for each in objects.flat]
    return np.array(saved, object).reshape(objects.shape)


def restore_objects(run: RunState, learner: RunningLearner, name: str, saved: NDArray[Any]) -> None:
    """Hands the saved numbers to the objects that `initialise` has made. Each gets a copy of its own."""
    objects, group = learner.arrays[name], learner.group
    for place, arrays in np.ndenumerate(np.broadcast_to(saved, objects.shape)):
        if not arrays:
            continue
        thing: Any = objects[place]
        if thing is not None:
            _check_methods(run, learner, name, thing)
            with run.handling_objects(learner, "restored from the file"):
                thing.restore({key: array.copy() for key, array in arrays.items()})
        elif not group.filled or run.world[group.filled][group.owner_of(place[0])]:  # else it is in another group
            raise InputError(
                f'"{learner.assignment.use}" has no object in "{name}" to restore. Make it in initialise().'
            )


def _arrays_of(run: RunState, learner: RunningLearner, name: str, thing: Any) -> dict[str, NDArray[Any]]:
    _check_methods(run, learner, name, thing)
    with run.handling_objects(learner, "saved"):
        given = thing.arrays()
        if not isinstance(given, dict):
            raise TypeError(f"arrays() must give a dict, not {type(given).__name__}")
        arrays = {key: np.asarray(value).copy() for key, value in given.items()}
        for key, array in arrays.items():
            if not (isinstance(key, str) and _NAME.fullmatch(key)):
                raise ValueError(
                    f'arrays() gave the name {key!r}, and a name has only letters, digits, "_", "." and "-"'
                )
            if array.dtype.kind not in "biuf":
                raise TypeError(f'arrays() gave "{key}", which is not an array of numbers')
    return arrays


def _check_methods(run: RunState, learner: RunningLearner, name: str, thing: Any) -> None:
    if not can_be_saved(thing):
        reason = (
            f'"{learner.assignment.use}" keeps a {type(thing).__name__} in "{name}", which cannot be saved or shown. '
            "Give its class arrays(self), which returns a dict of NumPy arrays, and restore(self, arrays)."
        )
        raise run.cell.layers.locate(ScenarioError(learner.assignment.path, reason))

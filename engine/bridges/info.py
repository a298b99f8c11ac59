"""Dictionaries that an outside trainer is given beside its observations and rewards."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Info(dict[str, Any]):
    """A flat dictionary of numbers and a mask, whose keys never change, so that a trainer can make tensors of it.

    On an episode's last step `info["metrics"]` also gives the metrics as one dictionary. That is looked up but not
    listed, so whoever goes through the items finds nothing nested.
    """

    def __init__(
        self, numbers: Mapping[str, Any] | Iterable[tuple[str, Any]] = (), metrics: Mapping[str, float] | None = None
    ) -> None:
        super().__init__(numbers)
        self._unlisted = {} if metrics is None else {"metrics": dict(metrics)}

    def __missing__(self, key: str) -> Any:
        return self._unlisted[key]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or key in self._unlisted

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(key, self._unlisted.get(key, default))


class FinalObservations(dict[Any, Any]):
    """The last observations of the copies that have just ended: by agent, an array `[copy, member, …]`.

    As in Gymnasium, it can also be indexed by a copy. That gives the copy's own dictionary, or None if it goes on.
    """

    def __init__(self, by_agent: Mapping[str, NDArray[Any]], ended: NDArray[np.bool_]) -> None:
        super().__init__(by_agent)
        self._ended = ended

    def __missing__(self, key: Any) -> dict[str, NDArray[Any]] | None:
        if not isinstance(key, Integral):
            raise KeyError(key)
        return {name: array[int(key)] for name, array in self.items()} if self._ended[int(key)] else None

"""What a PettingZoo agent is told beside its observation and its reward."""

from collections.abc import Iterable, Mapping
from typing import Any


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

"""The limits on a search."""

from coordtui.engine import Limit, Watch


class Spent(Exception):
    def __init__(self, limit: Limit) -> None:
        super().__init__(limit)
        self.limit = limit


class Budget:
    """Time and memory. The search frees almost nothing, so a running estimate of what it has built is its size."""

    def __init__(self, watch: Watch, memory: float, lower: float, upper: float) -> None:
        self.watch = watch
        self.memory = memory
        self.lower = lower
        self.upper = upper

    def spend(self, size: int = 0) -> None:
        """Accounts for `size` bytes that are kept. Every long loop calls it, so it also reports and keeps the time."""
        self.memory -= size
        self.check_room(0)
        self.watch.report(self.lower, self.upper)
        if self.watch.expired:
            raise Spent("time")

    def check_room(self, size: int) -> None:
        """Checks that there is room for `size` bytes that are needed only for a moment."""
        if size > self.memory:
            raise Spent("memory")

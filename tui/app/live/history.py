"""What is remembered of the steps that were watched: the latest few, the trail, and the heat maps."""

from collections import Counter, deque

from coordtui.engine import Cell, Run

from .default_view import view_of
from .moments import anyone_chooses, shows_choice
from .policies import Policies
from .population import Population
from .scene import Scene, Spot, ballots, beliefs
from .steps import ShownStep

MOST_STEPS, MOST_BYTES = 200, 2_000_000
LONGEST_TRAIL, MOST_TRAIL_SPOTS = 200, 20_000
"""The limits on the steps and on each trail. The latest step is kept, however large it is."""


class History:
    """The steps of one cell that were shown, with what is needed to draw them."""

    def __init__(self, cell: Cell) -> None:
        view = view_of(cell.scenario)
        self.scene = Scene(cell, view) if view and view.rows else None
        self.population = Population(cell, view.members) if view and view.members else None
        self.ballots, self.beliefs = ballots(cell), beliefs(cell)
        self.steps: deque[ShownStep] = deque()
        self.trails: dict[str, deque[list[Spot]]] = {}
        """By mark: where it stood in each of the latest steps of this trial."""
        self.policies = Policies(cell.scenario)
        self.yet_to_act: set[str] = set()
        """The agents that are known to have had no turn in this trial, so that their actions are an earlier one's."""
        self.heat = ""
        """Which of `heat_maps` is being counted."""
        self.counts: Counter[tuple[int, int]] = Counter()
        self.counted = 0
        self._last = (-1, -1)

    @property
    def heat_maps(self) -> list[str]:
        """The names of the heat maps that this scenario can have."""
        if not self.scene:
            return []
        names = [f"visits of {name}" for name in self.scene.moving]
        voters = self.ballots[0].voters if self.ballots else None
        if voters and voters.shape == (self.scene.view.rows, self.scene.view.cols):
            names += ["taking part", "with the outcome"]
        return names

    def count(self, heat: str) -> None:
        """Starts counting a heat map from nothing. Any other name stops the counting."""
        self.heat, self.counts, self.counted = heat if heat in self.heat_maps else "", Counter(), 0

    def forget(self) -> None:
        self.steps.clear()
        self.trails, self.yet_to_act, self._last = {}, set(), (-1, -1)
        self.policies.forget()
        self.count(self.heat)

    def add(self, step: ShownStep, run: Run) -> None:
        """Notes the step, or the start of a trial, that the run has just taken."""
        if self._last != (step.trial, step.number - 1):
            self.trails, self.yet_to_act = {}, set()
        if step.number <= 0:
            self.yet_to_act = set(step.acted)
        self.yet_to_act = {name for name in self.yet_to_act if not step.acted[name].any()}
        self._last = (step.trial, step.number)
        if self.scene and (shows_choice(run) or not anyone_chooses(run.scenario)):
            self._extend_trails(self.scene, run)
        if step.number < 0:
            return
        if not self.steps:  # all the steps of a cell have one size
            self.steps = deque(maxlen=_room(MOST_STEPS, MOST_BYTES, step.bytes))
        self.steps.append(step)
        if self.scene and self.heat:
            self.counts.update(self._squares_to_count(self.scene, run))
            self.counted += 1

    def _extend_trails(self, scene: Scene, run: Run) -> None:
        for name in scene.trailing:
            spots, trail = scene.placements[name].spots(run), self.trails.setdefault(name, deque())
            trail.append(spots)
            while len(trail) > _room(LONGEST_TRAIL, MOST_TRAIL_SPOTS, len(spots)):
                trail.popleft()

    def _squares_to_count(self, scene: Scene, run: Run) -> set[tuple[int, int]]:
        if (mark := self.heat.removeprefix("visits of ")) != self.heat:
            return {spot.square for spot in scene.placements[mark].outcome(run)}
        ballot, any_option = self.ballots[0], self.heat == "taking part"
        outcome = ballot.outcome(run)
        votes = [vote for vote in ballot.cast(run) if vote.weight > 0 and (any_option or vote.option == outcome)]
        return {divmod(vote.member, scene.view.cols) for vote in votes if vote.member is not None}


def _room(most: int, total_size: int, size: int) -> int:
    """Returns how many things of one size to keep: those that fit in the total, but from 1 to `most`."""
    return max(1, min(most, total_size // max(size, 1)))

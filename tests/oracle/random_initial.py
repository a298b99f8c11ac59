"""Writes a small random scenario in which the `initial` of a `q` learner is an expression that draws nothing."""

import re
from random import Random

from .draws import DRAWS
from .random_expressions import Term
from .random_scenarios import ScenarioWriter

DRAW = re.compile(rf"\b({'|'.join(DRAWS)})\(")


def scenario_with_initial(seed):
    """Returns a scenario as the dict that its TOML would be read into."""
    return InitialWriter(Random(seed)).scenario()


class InitialWriter(ScenarioWriter):
    def scenario(self):
        self.add_parameters()
        self.shapes["crew"] = (2,)
        self.terms.append(Term("index", "int", "crew"))
        crew, own = self.table("agents", "crew"), []
        crew["count"] = 2
        for _ in range(self.random.randint(1, 2)):
            stated, part = self.variable("act", "crew")
            self.table("agents", "crew", "actions")[part.name] = stated
            own.append(part)
        for _ in range(2):
            stated, state = self.variable("x", self.random.choice(["crew", None]))
            if len(state.domain) <= 3 and self.maybe(0.4):
                stated["shape"], state = [2], state._replace(shape=(2,))
            self.document["states"][state.name] = stated | ({"per": "crew"} if state.agent else {})
            (own if state.agent else self.terms).append(state)
        self.document["observations"]["crew"] = {"states": list(self.document["states"])}
        self.add_definitions(0.5)
        bound = tuple(term._replace(name=f"me.{term.name}", agent=None) for term in own)
        place = self.place("crew", depth=1)._replace(bound=bound, turns=40)
        crew.setdefault("definitions", {})["worth"] = self.write("real", place)
        learner = {"use": "q", "initial": self.fill("me.worth + $real + 10 * $int", place)}
        return self.document | {"learner": learner, "experiment": {"runs": 1, "trials": 1, "max_steps": 1}}

    def write(self, kind, place):
        text = super().write(kind, place)
        return self.write(kind, place) if DRAW.search(text) else text

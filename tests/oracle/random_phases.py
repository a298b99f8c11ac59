"""Adds forced actions, read-outs of the learners and phases to a finished random scenario."""

import re

from .draws import DRAWS
from .random_expressions import WORDS, Term
from .random_rules import RuleWriter
from .scenario import Scenario

MAY_DRAW = re.compile(rf"\b({'|'.join(DRAWS)}|(d|f|own|chosen)\d+)\b")
"""Finds a draw, or the name of a definition, which could hold one."""
OTHER_VALUES = {"gain": [-3, 5], "rate": [0.75, -1.0], "tau": [1.5], "flag": [True, False], "side": WORDS}


class PhaseWriter(RuleWriter):
    """It goes on where a `ScenarioWriter` ended, with draws of its own, so the rest of a scenario stays as it is."""

    def __init__(self, random, writer, document):
        super().__init__(random)
        self.shapes, self.roles, self.parts = writer.shapes, writer.roles, writer.parts
        self.networked, self.some_sit_out = writer.networked, writer.some_sit_out
        self.document, self.part_roles = document, Scenario(document).part_roles
        self.choosers = [agent for agent in self.shapes if self.parts[agent]]
        self.terms = [*writer.known_after_choosing, Term("total_steps", "int")]

    def scenario(self):
        for agent in self.choosers:
            if self.maybe(0.25):
                self.add_readouts(agent)
        for agent in self.choosers:
            if self.maybe(0.25):
                self.document["agents"][agent]["forced"] = self.forced(agent)
        if self.maybe(0.25):
            self.add_phases()
        return self.document

    def add_readouts(self, agent):
        """Adds a metric for each of a few read-outs, and lets `forced` read them."""
        readouts, parts = [], self.parts[agent]
        for part in parts:
            name = "greedy" if len(parts) == 1 and self.maybe(0.7) else f"greedy.{part.name}"
            readouts.append(Term(name, part.kind, agent))
        for _ in range(2 if self.knows_its_odds(agent) else 0):
            asked = ", ".join(f"{part.name}={self.random.choice(part.domain)!r}" for part in self.some_of(parts))
            readouts.append(Term(f"probability({asked})", "real", agent))
        members = agent if self.shapes[agent] else f"[{agent}]"
        for number, term in enumerate(readouts):
            value = f"(c.{term.name} == {self.random.choice(WORDS)!r})" if term.kind == "word" else f"c.{term.name}"
            total = f"sum((c.index + 1) * {value} for c in {members})"
            self.document["metrics"][f"{agent}_readout{number}"] = {"sum": total}
        self.terms += readouts * 2

    def knows_its_odds(self, agent):
        """A `fixed` learner whose action is drawn at random cannot say how likely an action is."""
        table = self.document["agents"][agent]
        learners = [table["learner"], *(group["learner"] for group in table.get("groups", {}).values())]
        return not any(MAY_DRAW.search(rule) for learner in learners for rule in learner.get("action", {}).values())

    def some_of(self, items):
        return self.random.sample(items, self.random.randint(1, len(items)))

    def forced(self, agent):
        """Returns a table that nearly always forces a legal action."""
        place, parts = self.place(agent, depth=1, takes_part=True), self.parts[agent]
        tests = [self.fill(self.random.choice(["$test", "chance(0.5)"]), place)] if self.maybe(0.7) else []
        if "legal" in self.document["agents"][agent] and self.maybe(0.7):
            table = {part.name: repr(part.domain[0]) for part in parts}
        else:
            table = {part.name: self.single_value(part, place) for part in self.some_of(parts)}
            roles = [self.part_roles[agent, name] for name in table if (agent, name) in self.part_roles]
            tests += [f"me.role == {roles[0]!r}"] if roles and self.maybe(0.9) else []
        return table | ({"when": " and ".join(tests)} if tests else {})

    def add_phases(self):
        self.document["metrics"]["clocks"] = {"sum": "100 * total_steps + trial"}
        phases = self.document["phases"] = {"train": self.overlay()}
        for name in ["test", "retest"][: self.pick({1: 4, 2: 1})]:
            phases[name] = {"after": self.random.choice(list(phases))} | self.overlay()
            if self.maybe(0.35):
                agent = self.random.choice(self.choosers or list(self.shapes))
                phases[name].setdefault("agents", {}).setdefault(agent, {})["from_run"] = "next"

    def overlay(self):
        overlay = {"trials": 2} if "final" not in self.document["experiment"] and self.maybe(0.7) else {}
        for name, values in OTHER_VALUES.items():
            if name in self.document["parameters"] and self.maybe(0.4):
                overlay.setdefault("parameters", {})[name] = self.random.choice(values)
        for agent in self.choosers:
            if self.maybe(0.15):
                overlay.setdefault("agents", {})[agent] = {"forced": self.forced(agent)}
        return overlay

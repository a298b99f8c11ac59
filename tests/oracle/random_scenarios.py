"""Writes a whole random scenario for a seed, in the order in which a step evaluates its rules."""

from collections import Counter
from functools import partial
from random import Random

from .random_expressions import WORDS, Place, Term, Writer

KINDS = {"int": 5, "real": 3, "bool": 2, "word": 1, "ints": 1}
SHAPES = {(): 2, (1,): 2, (2,): 3, (5,): 5, (20,): 0.8, (1, 1): 0.3, (1, 2): 0.5, (2, 3): 1, (4, 5): 0.2}


def random_scenario(seed):
    """Returns a scenario as the dict that its TOML would be read into."""
    return ScenarioWriter(Random(seed)).scenario()


class ScenarioWriter(Writer):
    def __init__(self, random):
        super().__init__(random)
        tables = ("parameters", "agents", "states", "observations", "definitions", "transition", "reward", "metrics")
        self.document = {table: {} for table in tables}
        self.names = Counter()
        self.parts = {}
        """For each agent, the terms for the parts of its action."""
        self.changes = []
        """Calls that each write the rule for a variable's next value, and let later rules read that value."""
        self.unchanging = []
        """The states that a belief could be about."""

    def scenario(self):
        self.add_parameters()
        for agent in self.random.sample(["crew", "lead", "zone"], self.pick({1: 5, 2: 4, 3: 1})):
            self.add_agent(agent)
        for _ in range(self.random.randint(1, 3)):
            self.add_state()
            self.add_definitions(0.2)
        for agent in self.shapes:
            self.add_observations(agent)
        self.add_definitions(0.4)
        for agent in self.shapes:
            self.add_policy(agent)
        self.terms += [part for parts in self.parts.values() for part in parts]
        self.random.shuffle(self.changes)
        for change in self.changes:
            self.add_definitions(0.15)
            change()
        self.add_ending()
        self.add_definitions(0.4)
        self.add_rewards()
        self.add_metrics()
        steps, seed = self.random.randint(1, 3), self.random.randrange(100)
        return self.document | {"experiment": {"runs": 1, "trials": 2, "max_steps": steps, "seed": seed}}

    def fresh(self, stem, agent=None):
        """Returns a name that is new for an agent, or for the scenario. Others may have it too."""
        self.names[stem, agent] += 1
        return f"{stem}{self.names[stem, agent]}"

    def table(self, *path):
        """Returns the table at a path in the document, made if need be."""
        found = self.document
        for key in path:
            found = found.setdefault(key, {})
        return found

    def place(self, me=None, depth=None):
        depth = self.pick({1: 5, 2: 4, 3: 0.3}) if depth is None else depth
        return Place(depth, me, turns=self.size(me) if me else 1)

    def add_parameters(self):
        """`top` sizes domains and ranges, and the rest size nothing. Only `top` and `zero` are always there."""
        number = partial(self.random.randint, -2, 4)
        self.document["parameters"] = {"top": self.random.randint(1, 4), "zero": 0}
        self.terms += [Term("top", "int"), Term("step", "int"), Term("trial", "int")]
        for name, kind, value in (
            ("gain", "int", number()),
            ("above", "int", "top + 1"),
            ("rate", "real", self.random.choice([0.25, 0.9, -0.5, 2.0])),
            ("tau", "real", 0.5),  # which hides the constant
            ("flag", "bool", self.maybe(0.5)),
            ("side", "word", self.random.choice(WORDS)),
            ("costs", "ints", [number() for _ in range(self.random.randint(1, 5))]),
        ):
            if self.maybe(0.4):
                self.document["parameters"][name] = value
                self.terms.append(Term(name, kind))
        if self.maybe(0.2):
            self.document["parameters"]["rows"] = [[number(), number()], [number()], [number(), number(), number()]]
            self.terms += [Term("rows[step % 3]", "ints"), Term("rows[2][trial]", "int")]

    def add_agent(self, agent):
        shape = self.shapes[agent] = self.pick(SHAPES)
        table = self.table("agents", agent)
        self.terms.append(Term("index", "int", agent))
        if len(shape) == 2:
            table["grid"] = list(shape)
            self.terms += [Term("row", "int", agent), Term("col", "int", agent)]
        elif shape and self.maybe(0.5):
            table["count"] = shape[0]
        elif shape:
            table["count"], self.document["parameters"][f"n_{agent}"] = f"n_{agent}", shape[0]
            self.terms.append(Term(f"n_{agent}", "int"))
        self.parts[agent] = []
        for _ in range(self.pick({0: 1, 1: 5, 2: 1})):
            stated, term = self.variable("act", agent)
            self.table("agents", agent, "actions")[term.name] = stated
            self.parts[agent].append(term)

    def variable(self, stem, agent):
        """Returns a random domain as it is stated, and the term for a new variable that has it."""
        top, words = self.document["parameters"]["top"], self.random.sample(WORDS, len(WORDS))
        stated, kind, values = self.random.choice(
            [
                ({"values": [0, 1]}, "int", [0, 1]),
                ({"from": 0, "to": "top"}, "int", list(range(top + 1))),
                ({"values": "range(top + 1)"}, "int", list(range(top + 1))),
                ({"from": -2, "to": 2}, "int", [-2, -1, 0, 1, 2]),
                ({"from": 1, "to": 7, "step": 3}, "int", [1, 4, 7]),
                ({"values": [3, -1, 0]}, "int", [3, -1, 0]),
                ({"from": 0, "to": 0.3, "step": 0.1}, "real", [0.0, 0.1, 0.2, 0.3]),
                ({"values": [-1.5, 0.45, 2]}, "real", [-1.5, 0.45, 2.0]),
                ({"values": words}, "word", words),
                ({"values": words}, "word", words),
            ]
        )
        return stated, Term(self.fresh(stem, None if stem == "x" else agent), kind, agent, domain=values)

    def value_for(self, term, depth=None):
        """Returns a rule that nearly always gives a value in a variable's domain."""
        values, place = term.domain, self.place(term.agent, depth)
        if values is None or term.kind == "word" or self.maybe(0.02):
            return self.write(term.kind, place)
        forms = {f"{values}[$int % {len(values)}]": 2, f"choice({values})": 0.5}
        if values == list(range(int(values[0]), int(values[0]) + len(values))):
            forms |= {f"clip($int, {values[0]}, {values[-1]})": 3, f"$int % {len(values)} + {values[0]}": 5}
        if values == [0, 1]:
            forms["$bool"] = 8
        if values == [0.0, 0.1, 0.2, 0.3]:
            forms["$int % 4 * 0.1"] = 4  # 3 * 0.1 only counts as 0.3
        return self.fill(self.pick(forms), place)

    def add_state(self):
        agent = self.random.choice(list(self.shapes)) if self.maybe(0.6) else None
        stated, term = self.variable("x", agent)
        if self.maybe(0.15):
            stated, term = {"real": True}, term._replace(kind="real", domain=None)
        elif not agent and "goal" not in self.document["states"] and self.maybe(0.3):
            term = term._replace(name="goal")
        if term.domain and self.maybe(0.15):
            stated["start"] = self.random.choice(term.domain)
        elif not term.domain or self.maybe(0.3):
            stated["start"] = self.value_for(term, depth=1)
        if agent:
            stated["per"] = agent
        if self.maybe(0.15):
            stated["keep"] = True
        self.document["states"][term.name] = stated
        self.terms.append(term)
        if term.domain and self.maybe(0.3):
            self.unchanging.append(term)
            self.changes.append(partial(self.terms.append, term._replace(after=True)))
        else:
            self.changes.append(partial(self.add_change, term, self.document["transition"], term.name))

    def add_change(self, term, table, key):
        table[key] = self.value_for(term)
        self.terms.append(term._replace(after=True, unread=False))

    def add_definitions(self, probability):
        while self.maybe(probability):
            agent = self.random.choice(list(self.shapes)) if self.maybe(0.5) else None
            table = self.table("agents", agent, "definitions") if agent else self.document["definitions"]
            kind, unread = self.pick(KINDS), self.maybe(0.3) and any(term.unread for term in self.terms)
            place = self.place(agent)._replace(unread=unread)
            if not agent and self.maybe(0.1):
                term = Term(self.fresh("chosen"), "member", self.random.choice(list(self.shapes)))
                table[term.name] = self.member(place, term.agent)
            elif self.maybe(0.6):
                term = Term(self.fresh("d", agent), kind, agent, unread=unread)
                table[term.name] = self.write(kind, place)
            else:
                names = [self.random.choice(["a", "c0", *self.names_to_hide()]), "b"]
                arguments = [self.argument(name, unread) for name in names[: self.pick({0: 1, 1: 4, 2: 2})]]
                term = Term(self.fresh("own" if agent else "f", agent), kind, agent, unread=unread, arguments=arguments)
                key = f"{term.name}({', '.join(argument.name for argument in arguments)})"
                table[key] = self.write(kind, place._replace(bound=tuple(arguments), turns=20))
            self.terms += [term, term]  # twice, so that it is likely to be read

    def argument(self, name, unread):
        if self.maybe(0.35):
            return Term(name, "member", self.random.choice(list(self.shapes)))
        return Term(name, self.pick(KINDS), unread=unread)

    def add_observations(self, agent):
        visible = [
            name
            for name, state in self.document["states"].items()
            if state.get("per") in (None, agent) and not state.get("real")
        ]
        table = {}
        if visible and self.maybe(0.5):
            table["states"] = self.random.sample(visible, self.random.randint(1, min(len(visible), 2)))
        if visible and self.maybe(0.15):
            table["goal"] = True if "goal" in visible else self.random.choice(visible)
        for _ in range(self.pick({0: 5, 1: 4, 2: 1})):
            self.add_sensor(agent, table.setdefault("sensors", {}))
        if self.maybe(0.25):
            self.add_sound(agent, table)
        if self.maybe(0.5):
            self.add_belief(agent, table)
        if self.maybe(0.25):
            self.add_memory(agent, table)
        if table:
            self.document["observations"][agent] = table

    def add_sensor(self, agent, sensors):
        stated, term = self.variable("feel", agent)
        if self.maybe(0.35):
            stated["start"] = self.value_for(term, depth=0)
        sensors[term.name] = stated
        self.terms.append(term._replace(unread="start" not in stated))
        self.changes.append(partial(self.add_change, term, stated, "value"))

    def add_sound(self, listener, table):
        speaker = self.random.choice(list(self.shapes))
        size, voice = self.size(speaker), [part for part in self.parts[speaker] if part.name == "sound"]
        if not voice:
            voice = [Term("sound", "int", speaker, domain=list(range(self.random.randint(2, 3))))]
            self.parts[speaker] += voice
        sound = table["sound"] = {"speaker": speaker, "symbols": len(voice[0].domain)}
        voices = size - 1 if speaker == listener and size > 1 else size
        if self.shapes[speaker] and (size > 5 or self.maybe(0.5)):
            index = self.random.choice([self.random.randrange(size), f"(me.index + 1) % {size}"])
            sound["speaker"], voices = f"{speaker}[{index}]", 1
        if self.maybe(0.5):
            sound["noise"] = self.random.choice([0.3, 1, "1 / (top + 1)"])
        if self.maybe(0.3):
            sound["start"] = self.random.choice([0, 1, "choice([0, 1])"])
        for name in ["heard"] if voices == 1 else ["heard_0", f"heard_{voices - 1}"]:
            term = Term(name, "int", listener, domain=voice[0].domain)
            self.terms.append(term._replace(unread="start" not in sound))
            self.changes.append(partial(self.terms.append, term._replace(after=True)))

    def add_belief(self, agent, table):
        possible = [term for term in self.unchanging if term.agent in (None, agent)]
        if not possible:
            return
        about = self.random.choice(possible)
        belief = table["belief"] = {} if about.name == "goal" else {"about": about.name}
        if len(about.domain) > 3 or self.maybe(0.7):
            belief["bins"] = self.random.randint(2, 4)
        if self.maybe(0.4):
            belief["prior"] = [1, *(self.random.randint(0, 3) for _ in about.domain[1:])]
        self.terms += [about, about, Term(f"belief[{self.random.randrange(len(about.domain))}]", "real", agent)]

        def add_likelihood():
            state = f"me.{about.name}" if about.agent else about.name
            form = self.random.choice(
                [
                    "$weight",
                    "$probability",
                    f"$positive if {state} == ${about.kind} else $weight",
                    "0.8 if $test else 0.2",
                ]
            )
            belief["likelihood"] = self.fill(form, self.place(agent)._replace(turns=self.size(agent) * 5))

        self.changes.append(add_likelihood)

    def add_memory(self, agent, table):
        """The more an agent observes, the less it remembers, so that its learner's tables stay small."""
        things = (
            len(table.get("states", [])) + len(table.get("sensors", {})) + ("goal" in table) + len(self.parts[agent])
        )
        things += 3 * ("belief" in table) + 4 * ("sound" in table)
        table["memory"] = self.random.randint(1, max(1, min(3, 7 // max(things, 1))))

    def add_policy(self, agent):
        """Every learner is `fixed`, so that the interpreter can work out the actions too."""
        if not self.parts[agent]:
            return
        table = self.table("agents", agent)
        table["learner"] = self.learner(agent)
        if self.maybe(0.25):
            table["acts"] = self.write("test", self.place(agent, depth=1))
        for _ in range(self.pick({0: 8, 1: 1, 2: 1})):
            name = self.fresh("group")
            where = self.fill(self.random.choice(["$test", "chance(0.5)"]), self.place(agent, depth=1))
            self.table("agents", agent, "groups")[name] = {"where": where, "learner": self.learner(agent)}
        self.terms += [Term(name, "bool", agent) for name in table.get("groups", {})]

    def learner(self, agent):
        action = {
            part.name: self.value_for(part, depth=1) if self.maybe(0.25) else f"choice(me.{part.name}.values)"
            for part in self.parts[agent]
        }
        return {"use": "fixed", "action": action}

    def add_ending(self):
        if self.maybe(0.4):
            self.document["transition"]["done"] = self.fill("$test and $test", self.place(depth=1))
            self.terms.append(Term("bool(done)", "bool"))
        if self.maybe(0.1):
            self.document["transition"]["truncated"] = self.write("test", self.place(depth=1))

    def add_rewards(self):
        rewards = self.document["reward"]
        for agent in self.shapes:
            has_belief = "belief" in self.document["observations"].get(agent, {})
            if has_belief or self.maybe(0.6):
                form = "$expected + $real" if has_belief else self.random.choice(["$real", "$int"])
                rewards[agent] = self.fill(form, self.place(agent)._replace(has_belief=has_belief))
        if len(rewards) < len(self.shapes) and self.maybe(0.7):
            rewards["all"] = self.write("real", self.place())
        self.terms += [Term("reward", "real", agent) for agent in self.shapes]

    def add_metrics(self):
        for _ in range(self.random.randint(1, 3)):
            fold, kind = self.random.choice(["mean", "sum", "last"]), self.random.choice(["int", "real", "bool"])
            self.document["metrics"][self.fresh("m")] = {fold: self.write(kind, self.place())}

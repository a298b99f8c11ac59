"""Writes a whole random scenario for a seed, in the order in which a step evaluates its rules."""

import math
from collections import Counter
from functools import partial
from random import Random

from .arrays import nested
from .random_expressions import WORDS, Term, weighted_sum
from .random_phases import PhaseWriter
from .random_rules import RuleWriter
from .scenario import sound_parts

KINDS = {"int": 5, "real": 3, "bool": 2, "word": 1, "ints": 1}
SHAPES = {(): 2, (1,): 1, (2,): 2, (3,): 1, (4,): 1.5, (5,): 4, (9,): 0.5, (20,): 0.5}
SHAPES |= {(1, 1): 0.2, (1, 2): 0.4, (2, 3): 1, (3, 3): 0.4, (4, 5): 0.15}
ARRAY_SHAPES = {(1,): 1, (2,): 3, (3,): 4, (2, 2): 1, (2, 3): 3, (2, 1, 2): 0.5, (17,): 1, (70,): 1.5, (9, 8): 1.5}
MAX_ENTRIES = 150
"""Of one variable, for all its members together."""
ROLES = ["teller", "asker"]


def random_scenario(seed):
    """Returns a scenario as the dict that its TOML would be read into."""
    writer = ScenarioWriter(Random(seed))
    document = writer.scenario()
    return PhaseWriter(Random(f"phases {seed}"), writer, document).scenario()


def weight_in_memory(stated):
    """Returns about how many small variables a variable is worth."""
    entries = math.prod(length if isinstance(length, int) else 9 for length in stated.get("shape", ()))
    return entries * (4 if stated.get("to") == 400 else 1)


class ScenarioWriter(RuleWriter):
    def __init__(self, random):
        super().__init__(random)
        tables = ("parameters", "agents", "states", "observations", "definitions", "transition", "reward", "metrics")
        self.document = {table: {} for table in tables}
        self.names = Counter()
        self.parts = {}
        """For each agent, the terms for the parts of its action."""
        self.changes = []
        """Calls that each write the rule for a variable's next value, and let later rules read that value."""
        self.voices = {}
        """For each agent that is heard, the settings on which its listeners must agree."""
        self.wishes = []
        """The definitions that `legal` reads. Other rules can read them once the actions are known."""
        self.unchanging = []
        """The states that a belief could be about."""
        self.known_after_choosing = []
        """The terms that can be read once the learners have chosen, and before anything changes."""

    def scenario(self):
        self.add_parameters()
        self.add_maps()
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
        self.terms += [part for parts in self.parts.values() for part in parts] + self.wishes
        self.terms += [Term("sound", "int", agent, shape=(2,)) for agent, it in self.voices.items() if "length" in it]
        self.known_after_choosing = list(self.terms)
        self.random.shuffle(self.changes)
        for change in self.changes:
            self.add_definitions(0.15)
            change()
        self.add_ending()
        self.add_definitions(0.4)
        self.add_rewards()
        self.add_metrics()
        return self.document | {"experiment": self.experiment()}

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
            self.terms += [Term("rows[step % 3]", "ints"), Term("rows[2][trial % 3]", "int")]

    def add_maps(self):
        for name, kind, characters, probability in (
            ("chart", "character", ".#~a", 0.25),
            ("digits", "digit", "0127", 0.1),
        ):
            if self.maybe(probability):
                shape = self.pick({(2, 3): 3, (2, 2): 1, (9, 8): 1})
                cells = self.random.choices(characters, k=math.prod(shape))
                cells[: len(characters)] = self.random.sample(characters, len(characters))
                rows = ["".join(row) for row in nested(cells, shape)]
                self.document["parameters"][name] = "\n".join(rows) if kind == "digit" or self.maybe(0.4) else rows
                self.terms += [Term(name, kind, shape=shape), Term(f"len({name}[0])", "int")]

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
        if self.size(agent) > 1:
            self.add_network(agent, table)
            self.add_matching(agent, table)
        self.parts[agent] = []
        for _ in range(self.pick({0: 1, 1: 5, 2: 1})):
            stated, term = self.variable("act", agent)
            self.table("agents", agent, "actions")[term.name] = stated
            self.parts[agent].append(term)
            if self.roles.get(agent) and self.maybe(0.5):
                stated["role"] = self.random.choice(ROLES)

    def add_network(self, agent, table):
        size, networks = self.size(agent), []
        if size > 2:
            networks += [{"use": "ring"}, {"use": "ring", "k": 4 if size > 4 else 2}]
        if "grid" in table or size in (4, 9):
            for neighbourhood in ("von-neumann", "moore"):
                networks += [{"use": "lattice", "neighbourhood": neighbourhood, "wrap": wrap} for wrap in (True, False)]
        if networks and self.maybe(0.4):
            table["network"] = self.random.choice(networks)
            self.networked.append(agent)

    def add_matching(self, agent, table):
        if self.maybe(0.5):
            return
        size = self.size(agent)
        pairs = self.random.choice(["all", "all", 1, self.random.randint(1, size // 2)])
        table["match"], self.roles[agent] = {"pairs": pairs}, []
        if self.maybe(0.5):
            table["match"]["roles"] = self.roles[agent] = ROLES
        if "network" in table or 2 * (size // 2 if pairs == "all" else pairs) < size:
            self.some_sit_out.add(agent)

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

    def with_shape(self, stated, term, probability):
        """Now and then makes a variable an array. It returns the variable's term."""
        shape = self.pick(ARRAY_SHAPES)
        others = [it for it in self.terms if it.shape]
        like = self.random.choice(others) if others and self.maybe(0.4) else None
        shape = like.shape if like else shape
        if not self.maybe(probability) or math.prod(shape) * (self.size(term.agent) if term.agent else 1) > MAX_ENTRIES:
            return term
        is_map = like and like.name in self.document["parameters"]
        stated["shape"] = [f"len({like.name})", f"len({like.name}[0])"] if is_map else list(shape)
        return term._replace(shape=shape)

    def add_state(self):
        agent = self.random.choice(list(self.shapes)) if self.maybe(0.6) else None
        stated, term = self.variable("x", agent)
        is_counter = self.maybe(0.1)
        if is_counter:  # there is room to add to it, and its term has the values that are written
            stated, term = {"from": -400, "to": 400}, term._replace(kind="int", domain=[-1, 0, 1, 2])
        elif self.maybe(0.15):
            stated, term = {"real": True}, term._replace(kind="real", domain=None)
        elif not agent and "goal" not in self.document["states"] and self.maybe(0.3):
            term = term._replace(name="goal")
        term = self.with_shape(stated, term, 0.8 if is_counter else 0.35)
        stated |= ({"per": agent} if agent else {}) | ({"keep": True} if self.maybe(0.2) else {})
        self.document["states"][term.name] = stated
        if agent and self.size(agent) > 1 and self.maybe(0.08):
            self.add_entangled_state(term, stated)
        elif (start := self.start(term, is_needed=is_counter or not term.domain)) is not None:
            stated["start"] = start
        self.add_transition(term, is_counter)

    def start(self, term, is_needed):
        """Returns a state's start, or None for a uniform draw."""
        if term.shape and self.maybe(0.2):
            return self.start_after_entries(term)
        if term.agent and self.size(term.agent) > 1 and self.maybe(0.2):
            return self.start_after_members(term, term)
        if term.domain and self.maybe(0.15):
            shape = term.shape if self.maybe(0.5) else ()
            return nested(self.random.choices(term.domain, k=math.prod(shape)), shape)
        return self.value_for(term, self.place(term.agent, depth=1)) if is_needed or self.maybe(0.4) else None

    def add_entangled_state(self, first, stated_first):
        """Adds a state whose start reads a member's `first`, whose start reads this state of the earlier members."""
        stated, term = self.variable("x", first.agent)
        stated |= {key: stated_first[key] for key in ("per", "keep") if key in stated_first}
        stated_first["start"] = self.start_after_members(first, term)
        own = Term(f"me.{first.name}", first.kind, shape=first.shape)
        stated["start"] = self.single_value(term, self.place(term.agent, depth=1)._replace(bound=(own,) * 4))
        self.document["states"][term.name] = stated
        self.add_transition(term, is_counter=False)

    def add_transition(self, term, is_counter):
        readable = term._replace(domain=None) if is_counter else term
        self.terms.append(readable)

        def add_rule():
            can_write = term.shape or term.agent
            if can_write and (is_counter or not term.domain) and self.maybe(0.7):
                rule = self.writes_to(term, "add")
            elif can_write and self.maybe(0.5 if term.shape else 0.15):
                is_step = term.kind != "word" and not is_counter and self.maybe(0.2)
                rule = self.step_to(term) if is_step else self.writes_to(term, "set")
            else:
                rule = self.value_for(term, self.place(term.agent, takes_part=True))
            self.document["transition"][term.name] = rule
            self.add_next(readable)

        if readable.domain and self.maybe(0.1 if term.shape else 0.35):
            self.unchanging += [] if term.shape else [term]
            self.changes.append(partial(self.add_next, term))
        else:
            self.changes.append(add_rule)

    def add_next(self, term):
        """Lets later rules read a variable's next value. A sensor of a member who sits out may still be unread."""
        self.terms.append(term._replace(after=True, unread=term.unread and term.agent in self.some_sit_out))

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
        visible = [name for name, state in self.document["states"].items() if state.get("per") in (None, agent)]
        table = {}
        if visible and self.maybe(0.5):
            table["states"] = self.random.sample(visible, self.random.randint(1, min(len(visible), 2)))
        if visible and self.maybe(0.15):
            table["goal"] = True if "goal" in visible else self.random.choice(visible)
        for _ in range(self.pick({0: 5, 1: 4, 2: 1})):
            self.add_sensor(agent, table.setdefault("sensors", {}))
        if self.maybe(0.3):
            self.add_sound(agent, table)
        if self.maybe(0.5):
            self.add_belief(agent, table)
        if self.maybe(0.25):
            self.add_memory(agent, table)
        if table:
            self.document["observations"][agent] = table

    def add_sensor(self, agent, sensors):
        stated, term = self.variable("feel", agent)
        if term.kind == "real" and self.maybe(0.6):
            stated, term = {"real": True}, term._replace(domain=None)
        term, known_at_start = self.with_shape(stated, term, 0.3), list(self.terms)
        if self.maybe(0.3):
            stated["at_start"] = True
        elif self.maybe(0.35):
            stated["start"] = self.value_for(term, self.place(agent, depth=0))
        sensors[term.name] = stated
        term = term._replace(unread=stated.keys().isdisjoint(["start", "at_start", "real"]))
        self.terms.append(term)

        def add_value():
            if "at_start" in stated:
                stated["value"] = self.value_at_start(term, known_at_start)
            else:
                stated["value"] = self.value_for(term, self.place(agent, takes_part=True))
            self.add_next(term)

        self.changes.append(add_value)

    def value_at_start(self, term, known):
        """Returns a sensor's value that reads only the terms in `known`, their next values, and new definitions."""
        all_terms, unread = self.terms, {(it.agent, it.name): it.unread for it in known}
        after = [it for it in all_terms if it.after and (it.agent, it.name) in unread]
        self.terms = known + [it._replace(unread=unread[it.agent, it.name]) for it in after] * 2
        count = len(self.terms)
        self.add_definitions(0.3)
        value = self.value_for(term, self.place(term.agent))
        self.terms = all_terms + self.terms[count:]
        return value

    def speakers(self, listener):
        """Returns {a name for `speaker`: (its agent, how many voices it is)}, with some that a listener could hear."""
        found, network = {}, self.table("agents", listener).get("network", {})
        if listener in self.roles and self.maybe(0.7):
            found["me.partner"] = listener, 1
        if network.get("use") == "ring" and self.maybe(0.5):
            found["me.neighbours"] = listener, network.get("k", 2)
        for agent in self.random.choices(list(self.shapes), k=2):
            size = self.size(agent)
            if self.shapes[agent] and (size > 5 or self.maybe(0.5)):
                index = self.random.choice([self.random.randrange(size), f"(me.index + 1) % {size}"])
                found[f"{agent}[{index}]"] = agent, 1
            else:
                found[agent] = agent, size - 1 if agent == listener and size > 1 else size
        return found

    def give_voice(self, agent, like=None):
        """Returns the settings of an agent's sound. An agent that has none yet takes those of `like`, or new ones."""
        if agent not in self.voices:
            voice = {"symbols": 2, "length": 2} if self.maybe(0.35) else {"symbols": self.random.randint(2, 3)}
            if self.roles.get(agent) and self.maybe(0.4):
                voice["role"] = self.random.choice(ROLES)
            voice = self.voices[agent] = like or voice
            self.parts[agent] += [
                Term(name, "int", agent, domain=list(range(voice["symbols"]))) for name in sound_parts(voice)
            ]
        return self.voices[agent]

    def add_sound(self, listener, table):
        (first, (agent, voices)), *others = self.speakers(listener).items()
        voice, names = self.give_voice(agent), [first]
        for name, (other, count) in others if self.maybe(0.4) else ():
            if ("role" not in voice or self.roles.get(other)) and self.give_voice(other, like=voice) == voice:
                names, voices = [*names, name], voices + count
        sound = table["sound"] = {"speaker": names if len(names) > 1 else first} | voice
        if self.maybe(0.5):
            sound["noise"] = self.random.choice([0.3, 1, "1 / (top + 1)"])
        if self.maybe(0.3):
            sound["start"] = self.random.choice([0, 1, "choice([0, 1])"])
        symbols, shape = list(range(voice["symbols"])), (2,) if "length" in voice else ()
        for name in ["heard"] if voices == 1 else ["heard_0", f"heard_{voices - 1}"]:
            term = Term(name, "int", listener, domain=symbols, unread="start" not in sound, shape=shape)
            self.terms.append(term)
            self.changes.append(partial(self.add_next, term))

    def named_by(self, agent, term):
        """Returns a name by which an agent's belief can refer to a variable or to a part of an action."""
        if not term.agent:
            return term.name
        owners = [f"{term.agent}[{self.size(term.agent) - 1}]" if self.shapes[term.agent] else term.agent]
        if term.agent == agent:
            owners += ["", "", ""] + (["me.partner"] * 3 if agent in self.roles else [])
        return f"{self.random.choice(owners)}.{term.name}".lstrip(".")

    def add_belief(self, agent, table):
        if not self.unchanging:
            return
        about = self.random.choice(self.unchanging)
        name = self.named_by(agent, about)
        belief = table["belief"] = {} if name == "goal" else {"about": name}
        if len(about.domain) > 3 or self.maybe(0.7):
            belief["bins"] = self.random.randint(2, 4)
        if self.maybe(0.4):
            belief["prior"] = [1, *(self.random.randint(0, 3) for _ in about.domain[1:])]
        hypothesis = self.random.randrange(len(about.domain))
        self.terms += [about, about, Term(f"belief[{hypothesis}]", "real", agent)]

        def add_likelihood():
            state = f"me.{name}" if about.agent and "." not in name else name
            forms = [
                "$weight",
                "$probability",
                f"$positive if {state} == ${about.kind} else $weight",
                "0.8 if $test else 0.2",
            ]
            streams = self.streams(agent, about)
            if streams and self.maybe(0.5):
                belief["evidence"] = streams
                if self.maybe(0.3):
                    belief["pseudocount"] = 0.5
                self.terms += [Term(f"likelihood_0[{hypothesis}][{v}]", "real", agent) for v in (0, 1)]
            else:
                place = self.place(agent, takes_part=True)._replace(turns=self.size(agent) * 5)
                belief["likelihood"] = self.fill(self.random.choice(forms), place)

        self.changes.append(add_likelihood)

    def streams(self, agent, about):
        """Returns up to three names for a belief's `evidence`."""
        known = [term for term in self.terms if term.after and term.domain and math.prod(term.shape) <= 6]
        readable = [term for term in known if term.name in self.document["states"] and term.name != about.name]
        readable += [part for parts in self.parts.values() for part in parts]
        names = [self.named_by(agent, term) for term in readable]
        names += [term.name for term in known if term.agent == agent and term.name not in self.document["states"]] * 2
        return list(dict.fromkeys(self.random.sample(names, min(len(names), self.random.randint(1, 3)))))

    def add_memory(self, agent, table):
        """The more an agent observes, the less it remembers, so that its learner's tables stay small."""
        goal = {True: "goal"}.get(table.get("goal"), table.get("goal"))
        states = [self.document["states"][name] for name in [*table.get("states", []), goal] if name]
        seen = [*states, *table.get("sensors", {}).values()]
        things = len(self.parts[agent]) + sum(map(weight_in_memory, seen))
        things += (
            3 * ("belief" in table)
            + 7 * ("sound" in table and table["sound"]["speaker"] != "me.partner")
            + 2 * ("sound" in table)
        )
        table["memory"] = self.random.randint(1, max(1, min(3, 7 // max(things, 1))))

    def add_policy(self, agent):
        """Every learner is `fixed` or `random`, so that the interpreter can work out the actions too."""
        if not self.parts[agent]:
            return
        table = self.table("agents", agent)
        actions = math.prod(len(part.domain) for part in self.parts[agent])
        if actions * self.size(agent) <= 130 and self.maybe(0.3):
            table["legal"] = self.legal(agent, actions)
        table["learner"] = self.learner(agent)
        if self.maybe(0.25):
            table["acts"] = self.write("test", self.place(agent, depth=1, takes_part=True))
        for _ in range(self.pick({0: 8, 1: 1, 2: 1})):
            name = self.fresh("group")
            where = self.fill(self.random.choice(["$test", "chance(0.5)"]), self.place(agent, depth=1))
            self.table("agents", agent, "groups")[name] = {"where": where, "learner": self.learner(agent)}
        self.terms += [Term(name, "bool", agent) for name in table.get("groups", {})]

    def legal(self, agent, actions):
        """Returns a rule that nearly always allows the first action, whatever else it does."""
        parts = [part._replace(name=f"me.{part.name}", agent=None) for part in self.parts[agent]]
        place = self.place(agent, depth=1)._replace(turns=actions * self.size(agent), bound=(*parts, *parts))
        if self.maybe(0.5):
            wish = Term(self.fresh("wish", agent), self.random.choice(["int", "bool"]), agent)
            self.table("agents", agent, "definitions")[wish.name] = self.write(wish.kind, place)
            self.wishes.append(wish)
            place = place._replace(bound=(*parts, *[Term(f"me.{wish.name}", wish.kind)] * 3))
        test = self.write("test", place._replace(takes_part=True, depth=self.random.randint(1, 2)))
        is_first = " and ".join(f"{part.name} == {part.domain[0]!r}" for part in parts)
        return self.pick({f"{test} or {is_first}": 6, f"{is_first} or {test}": 3, test: 0.5})

    def learner(self, agent):
        has_legal = "legal" in self.table("agents", agent)
        if self.maybe(0.85 if has_legal else 0.3):
            return {"use": "random"}
        action, place = {}, self.place(agent, depth=1, takes_part=True)
        for part in self.parts[agent]:
            if has_legal and self.maybe(0.9):
                action[part.name] = repr(part.domain[0])
            elif self.maybe(0.3):
                action[part.name] = self.single_value(part, place)
            else:
                action[part.name] = f"choice(me.{part.name}.values)"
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
                rewards[agent] = self.fill(form, self.place(agent, takes_part=True)._replace(has_belief=has_belief))
        if len(rewards) < len(self.shapes) and self.maybe(0.7):
            rewards["all"] = self.write("real", self.place())
        self.terms += [Term("reward", "real", agent) for agent in self.shapes]

    def add_metrics(self):
        for _ in range(self.random.randint(1, 3)):
            fold, kind = self.random.choice(["mean", "sum", "last"]), self.random.choice(["int", "real", "bool"])
            every = {"every": self.random.randint(2, 3)} if self.maybe(0.2) else {}
            self.document["metrics"][self.fresh("m")] = {fold: self.write(kind, self.place())} | every
        if self.maybe(0.6):
            self.add_checksum()

    def add_checksum(self):
        """A replay leaves out those who sit out, and compiled code gives only metrics. This metric reads everyone."""
        variables = [term for term in self.terms if term.kind in ("int", "real") and (term.after or term.domain)]
        sums = []
        for term in self.random.sample(variables, min(len(variables), 3)):
            owner = "next." if term.after else ""
            if term.agent:
                owner += "c." if self.shapes[term.agent] else f"{term.agent}."
            text = f"({weighted_sum(owner + term.name, term.shape)} or 0)"
            sums.append(f"sum((c.index + 1) * {text} for c in {term.agent})" if owner.endswith("c.") else text)
        self.document["metrics"]["checksum"] = {"sum": " + ".join(sums) or "0"}

    def experiment(self):
        trials = self.pick({2: 2, 3: 4, 5: 1} if self.some_sit_out else {2: 6, 3: 2, 5: 1})
        steps = self.random.randint(1, 2 if trials > 3 else 3)
        experiment = {"runs": 1, "trials": trials, "max_steps": steps, "seed": self.random.randrange(100)}
        if self.maybe(0.2):
            form = self.random.choice(["$test", "$test and trial > 0", "chance(0.4)"])
            experiment["until"] = self.fill(form, self.place(depth=1))
        if self.maybe(0.15):
            experiment["evaluate_every"] = self.random.randint(1, 2)
        if self.maybe(0.15):
            experiment["record"] = 2
        if self.maybe(0.3):
            experiment["final"] = self.random.randint(1, trials // experiment.get("evaluate_every", 1))
        return experiment

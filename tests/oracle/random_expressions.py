"""Writes random, well-typed expressions from the grammar and the names that a scenario has so far."""

import math
import re
from itertools import count
from typing import NamedTuple

from .grammar import GRAMMAR, SIMPLEST

WORDS = ["east", "north", "west"]
MAX_TURNS = 420
"""How often one expression may be evaluated in a step, so that a scenario is quick to interpret."""
HOLE = re.compile(r"\$([?!]?)([a-z_]+)(\d?)")


class Term(NamedTuple):
    """Something that can be read or called."""

    name: str
    kind: str
    """A kind of the grammar, "member" for a variable that holds one, or "character" or "digit" for a map."""
    agent: str | None = None
    """Whose members have it; for a member, whose member it is."""
    after: bool = False
    """Whether it is read through `next`."""
    unread: bool = False
    """Whether it may be "nothing yet"."""
    domain: list | None = None
    arguments: list | None = None
    """The terms that a function binds."""
    shape: tuple = ()
    """That of an array. The kind is that of its entries."""


class Place(NamedTuple):
    """Where an expression stands."""

    depth: int
    me: str | None = None
    bound: tuple = ()
    unread: bool = False
    """Whether its value may be "nothing yet"."""
    turns: int = 1
    has_belief: bool = False
    takes_part: bool = False
    """Whether `me` is sure not to be sitting the trial out."""

    def binding(self, terms, turns):
        """Returns the place inside a loop that binds some terms. They hide earlier ones of the same name."""
        names = {root(term) for term in terms}
        outer = [term for term in self.bound if root(term) not in names]
        if self.turns * turns > MAX_TURNS:
            raise Unavailable
        return self._replace(bound=(*outer, *terms), turns=self.turns * turns)


def root(term):
    """Returns the name with which a term begins: `c` for `c.index`."""
    return re.match(r"\w+", term.name)[0]


def weighted_sum(array, shape):
    """Returns a sum over an array in which each entry counts differently."""
    if not shape:
        return array
    i, item = f"at{len(shape)}", f"item{len(shape)}"
    return f"sum(({i} + {len(shape)}) * {weighted_sum(item, shape[1:])} for {i}, {item} in enumerate({array}))"


class Writer:
    """`terms` grows as the scenario is written, and a rule reads only what is there already, so there is no cycle."""

    def __init__(self, random):
        self.random, self.terms, self.shapes = random, [], {}
        self.roles, self.networked, self.some_sit_out = {}, [], set()
        """`roles` has a list, which may be empty, for each agent whose members are matched."""
        # Each scenario favours some forms and lacks others, so that rare forms meet each other.
        self.grammar = {
            kind: {form: weight * random.choice([0.02, 1, 1, 1, 4]) for form, weight in forms.items()}
            for kind, forms in GRAMMAR.items()
        }

    def pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def maybe(self, probability):
        return self.random.random() < probability

    def size(self, agent):
        return math.prod(self.shapes[agent])

    def write(self, kind, place):
        """Returns an expression of a kind. A form that cannot be written here gives way to another."""
        forms = SIMPLEST[kind] if place.depth <= 0 and kind in SIMPLEST else self.grammar[kind]
        while True:
            form = self.pick(forms)
            is_other_kind = form.lstrip("$?!") in GRAMMAR  # which makes the expression no deeper
            try:
                return self.fill(form, place if is_other_kind else place._replace(depth=place.depth - 1))
            except Unavailable:
                continue

    def fill(self, form, place):
        """Returns a form with its holes filled."""
        repeated = {}

        def filled(hole):
            mark, name, digit = hole.groups()
            if not (digit and hole[0] in repeated):
                unread = {"?": True, "!": False, "": place.unread}[mark] or self.maybe(0.002)
                repeated[hole[0]] = self.hole(name, place._replace(unread=unread))
            return repeated[hole[0]]

        return HOLE.sub(filled, form)

    def hole(self, name, place):
        if name == "terrain" and not any(term.kind == "character" for term in self.terms):
            raise Unavailable
        if name in GRAMMAR:
            return self.write(name, place)
        method, _, kind = name.partition("_")
        return getattr(self, method)(kind, place) if kind else getattr(self, method)(place)

    def literal(self, kind, place):
        options = {
            "int": ["0", "0", "1", "1", "2", "3", "7", "(-1)", "(-2)"],
            "real": ["0.5", "0.1", "0.45", "2.5", "1.0", "0.0", "(-1.5)", "pi", "e", "tau"],
            "bool": ["True", "False"],
            "word": [repr(word) for word in WORDS],
            "ints": ["[0, 1, 2]", "[3, -1, 0, 0, 2]", "[1]"],
        }
        return self.random.choice(options[kind])

    def read(self, kind, place):
        """Returns a name, or an attribute of a member. Those of loop variables and of `me` are the likeliest."""
        near = {term.agent for term in place.bound if term.kind == "member"} | {place.me}
        terms, odds = [], []
        for term in self.visible(place):
            if term.kind == kind and term.arguments is None and (place.unread or not term.unread):
                weight = 6 if term in place.bound else 3 if term.agent and term.agent in near else 1
                terms.append(term)
                odds.append(weight * (1 + term.after) * (1 + 2 * term.unread))
        if not terms:
            return self.literal(kind, place)
        return self.entry(self.random.choices(terms, odds)[0], place)

    def entry(self, term, place, axes=None):
        """Returns a term, and if it is an array, indexes for its axes or for the first few of them."""
        inner = place._replace(depth=place.depth - 1, unread=False)
        indexes = [self.index(length, inner) for length in term.shape[:axes]]
        if len(indexes) > 1 and self.maybe(0.3):
            indexes = [", ".join(indexes)]
        return self.reference(term, place) + "".join(f"[{index}]" for index in indexes)

    def an_array(self, kind, place):
        arrays = [term for term in self.visible(place) if term.kind == kind and term.shape]
        return self.one_of([term for term in arrays if place.unread or not term.unread])

    def row(self, place):
        """Returns a row of an array of whole numbers."""
        term = self.an_array("int", place)
        if term.shape[-1] > 5:
            raise Unavailable
        return self.entry(term, place, axes=-1)

    def entries(self, place):
        """Returns a sum over all the entries of an array of whole numbers."""
        term = self.an_array("int", place)
        place.binding([], math.prod(term.shape))
        return weighted_sum(self.reference(term, place), term.shape)

    def character(self, place):
        alone = [term.name for term in place.bound if term.kind == "character" and not term.shape]
        return self.random.choice(alone) if alone else self.entry(self.an_array("character", place), place)

    def digit(self, place):
        alone = [term.name for term in place.bound if term.kind == "digit" and not term.shape]
        return self.random.choice(alone) if alone else self.entry(self.an_array("digit", place), place)

    def unread(self, kind, place):
        """Returns a reading of a sensor that has no start."""
        sensors = [term for term in self.terms if term.kind == kind and term.unread and term.domain]
        return self.entry(self.one_of(sensors), place)

    def visible(self, place):
        hidden = {root(term) for term in place.bound}
        return [term for term in self.terms if term.agent or root(term) not in hidden] + list(place.bound)

    def one_of(self, options):
        if not options:
            raise Unavailable
        return self.random.choice(options)

    def reference(self, term, place):
        if term.agent:
            return f"{self.member(place, term.agent, term.after)}.{term.name}"
        return f"next.{term.name}" if term.after else term.name

    def member(self, place, agent=None, after=False):
        agent = agent or self.random.choice(list(self.shapes))
        names = [term.name for term in place.bound if term.kind == "member" and term.agent == agent]
        names += ["me"] if place.me == agent else []
        prefix, inner = "next." if after else "", place._replace(depth=place.depth - 1, unread=False)
        if place.depth > 0 and self.maybe(0.06):
            a, b = self.member(inner, agent, after), self.member(inner, agent, after)
            return self.fill(self.random.choice([f"({a} if $test else {b})", f"[{a}, {b}][$!bool]"]), inner)
        if not after and self.maybe(0.5):
            names += [term.name for term in self.terms if term.kind == "member" and term.agent == agent]
        if self.maybe(0.3):
            names += self.acquaintances(agent, place)
        if names and self.maybe(0.85):
            return prefix + self.random.choice(names)
        shape = self.shapes[agent]
        if not shape:
            return prefix + agent
        sizes = shape if len(shape) == 2 and self.maybe(0.7) else [self.size(agent)]
        return f"{prefix}{agent}[{', '.join(self.index(size, inner) for size in sizes)}]"

    def acquaintances(self, agent, place):
        """Returns the ways to reach a member of an agent through its pairs and its network that cannot fail."""
        found = [f"{agent}.{role}[0]" for role in self.roles.get(agent, ())]
        if agent in self.roles:
            found.append(f"{agent}.matched[{self.random.randrange(2)}]")
            if place.me == agent and (place.takes_part or agent not in self.some_sit_out or self.maybe(0.01)):
                found += ["me.partner"] * 4 + ["me.partner.partner"]
        if agent in self.networked:
            found.append(f"{'me' if place.me == agent else f'{agent}[1]'}.neighbours[0]")
        return found

    def partnered(self, kind, place):
        """Returns an expression that reads a member's partner only if it has one."""
        agent = self.one_of(list(self.roles))
        loops = [term.name for term in place.bound if term.kind == "member" and term.agent == agent]
        near = [name for name in loops if name.isidentifier()] + (["me"] if place.me == agent else [])
        who = self.random.choice(near or [f"{agent}[{self.random.randrange(self.size(agent))}]"])
        inside = place._replace(bound=(*place.bound, *[Term(f"{who}.partner", "member", agent)] * 3))
        return f"({self.write(kind, inside)} if {who}.matched else {self.write(kind, place._replace(depth=0))})"

    def meeting(self, place):
        """Returns a question about who meets whom."""
        agent = self.one_of([*self.roles, *self.networked])
        a, b = self.member(place, agent), self.member(place, agent)
        forms = [f"({a} in {b}.neighbours)", f"(len({a}.neighbours) > 3)"] if agent in self.networked else []
        if agent in self.roles:
            forms += [f"{a}.matched", f"({a} in {agent}.matched)", f"(len({agent}.matched) > 2)"]
        for role in self.roles.get(agent, ()):
            forms += [f"({a}.role == {role!r})", f"({a}.role != {b}.role)", f"({a} in {agent}.{role})"]
        return self.random.choice(forms)

    def index(self, size, place):
        forms = {str(self.random.randrange(size)): 3, "zero": 1}
        if place.depth >= -1:
            forms |= {f"$!int % {size}": 3, f"clip($!int, 0, {size - 1})": 1, "$!int": 0.03}
        return self.fill(self.pick(forms), place)

    def neighbour(self, kind, place):
        """Returns an expression that reads a member only if its index is inside the population."""
        agent = self.a_population()
        index = self.fill("$!read_int" + self.random.choice(["", " - 1", " + 1"]), place._replace(depth=-9))
        inside = place._replace(bound=(*place.bound, Term(f"{agent}[{index}]", "member", agent)))
        there, otherwise = self.write(kind, inside), self.write(kind, place._replace(depth=0))
        return f"({there} if 0 <= {index} < {self.size(agent)} else {otherwise})"

    def population(self, place):
        return self.random.choice(["agents", *(agent for agent, shape in self.shapes.items() if shape)])

    def call(self, kind, place):
        functions = [
            term
            for term in self.terms
            if term.kind == kind and term.arguments is not None and (place.unread or not term.unread)
        ]
        if not functions or place.turns > 25:
            raise Unavailable
        function = self.random.choice(functions)
        arguments = [
            self.member(place, argument.agent)
            if argument.kind == "member"
            else self.write(argument.kind, place._replace(unread=argument.unread))
            for argument in function.arguments
        ]
        if arguments and self.maybe(0.15):
            arguments[-1] = f"{function.arguments[-1].name}={arguments[-1]}"
        is_bare = function.agent == place.me and self.maybe(0.4)
        return f"{function.name if is_bare else self.reference(function, place)}({', '.join(arguments)})"

    def expected(self, place):
        if not place.has_belief:
            raise Unavailable
        return f"expected({self.write('real', place._replace(has_belief=False, depth=place.depth + 1))})"

    def each(self, kind, place, filters=True):
        """Returns the inside of a generator, which may give no items."""
        clauses = []
        for _ in range(self.pick({1: 6, 2: 1})):
            clause, place = self.clause(place, filters, may_hide=not clauses)
            clauses.append(clause)
        return f"{self.write(kind, place._replace(depth=max(place.depth, self.maybe(0.7))))} {' '.join(clauses)}"

    def pairs(self, place):
        clause, place = self.clause(place, filters=True, may_hide=True)
        return f"{self.fill('($int, $int)', place)} {clause}"

    def every(self, kind, place):
        """Returns the inside of a generator that gives at least one item."""
        return self.each(kind, place, filters=False)

    def sifted(self, kind, place):
        """Returns the inside of a generator over a population, with a filter of the sort that the engine remembers."""
        agent, c = max(self.a_population(), self.a_population(), key=self.size), self.loop_name("c", place)
        place = place.binding([Term(c, "member", agent)], self.size(agent))
        return f"{self.write(kind, place)} for {c} in {agent} if {self.write('sieve', place._replace(depth=-1))}"

    def clause(self, place, filters, may_hide):
        """Returns a `for` clause, and the place inside it."""
        if place.depth < -1:
            raise Unavailable
        c, i = self.loop_name("c", place, may_hide), self.loop_name("i", place, may_hide=False)
        source = self.pick({self.over_members: 6, self.over_numbers: 3, self.over_values: 1, self.over_pairs: 1.5})
        clause, terms, turns = source(c, i, place, filters)
        place = place.binding(terms, turns)
        return clause + self.filters(place) if filters else clause, place

    def loop_name(self, stem, place, may_hide=True):
        """Returns a name for a loop's variable. Now and then it hides another, a state, a definition or a parameter."""
        taken = {root(term) for term in place.bound}
        is_compound = any(term.name.endswith("]") for term in place.bound)  # and so may mention other names
        if may_hide and not taken & {*self.shapes, "me"} and not is_compound and self.maybe(0.15):
            return self.random.choice([stem, *sorted(taken), *self.names_to_hide()])
        return next(f"{stem}{number}" for number in count() if f"{stem}{number}" not in taken)

    def names_to_hide(self):
        return [term.name for term in self.terms if re.fullmatch(r"[xd]\d+|goal|gain|rate", term.name)]

    def filters(self, place):
        tests = [
            self.write("test", place._replace(depth=self.pick({0: 2, 1: 3, 2: 1}) if place.depth >= 0 else 0))
            for _ in range(self.pick({0: 5, 1: 5, 2: 0.5}))
        ]
        return "".join(f" if {test}" for test in tests)

    def a_population(self):
        return self.one_of([agent for agent, shape in self.shapes.items() if shape])

    def over_members(self, c, i, place, may_be_empty):
        if self.maybe(0.06):
            turns = sum(map(self.size, self.shapes))
            return f"for {c} in agents", [Term(f"{c}.index", "int")], turns
        agent = self.a_population()
        member, source = Term(c, "member", agent), agent
        if agent in self.networked and self.maybe(0.5):
            source = f"{self.member(place._replace(depth=place.depth - 1), agent)}.neighbours"
            return f"for {c} in {source}", [member], min(self.size(agent), 8)
        if agent in self.roles and self.maybe(0.4):
            source = f"{agent}.{self.random.choice(['matched', *self.roles[agent]])}"
            return f"for {c} in {source}", [member, Term(f"{c}.partner", "member", agent)], self.size(agent)
        if self.maybe(0.06):
            source = self.random.choice([f"shuffle({agent})", f"sample({agent}, {min(self.size(agent), 2)})"])
        elif self.maybe(0.08):
            source = f"[{self.member(place, agent)}, {self.member(place, agent)}]"
        elif may_be_empty and self.maybe(0.1):
            inner = place.binding([member], self.size(agent))._replace(depth=place.depth - 1)
            source = f"[{c} for {c} in {agent}{self.filters(inner)}]"
        return f"for {c} in {source}", [member], self.size(agent)

    def over_numbers(self, c, i, place, may_be_empty):
        forms = {"range(2)": 1, "range(3)": 1, "range(5)": 2, "range(top + 1)": 2, "range(4, -3, -2)": 0.5, "$ints": 4}
        forms |= {"range($!int % 5)": 2, "range($!int % 3, 4)": 1, "[$each_int]": 1} if may_be_empty else {}
        form = self.pick(forms)
        source = self.fill(form, place._replace(depth=place.depth - 1))
        is_range = form.startswith("range")
        turns = 5 if is_range or " for " not in source else 20
        return f"for {i} in {source}", [Term(i, "int", unread=place.unread and not is_range)], turns

    def over_values(self, c, i, place, may_be_empty):
        term = self.one_of([term for term in self.visible(place) if term.domain and not term.after])
        source = self.reference(term, place._replace(depth=-9))
        return f"for {i} in {source}.values", [Term(i, term.kind)], len(term.domain)

    def over_pairs(self, c, i, place, may_be_empty):
        inner, number = place._replace(depth=place.depth - 1, unread=False), Term(i, "int")
        if self.maybe(0.5):
            source = self.fill(self.random.choice(["enumerate($ints)", "zip($ints, $ints)"]), inner)
            return f"for {i}, {c} in {source}", [number, Term(c, "int")], 20 if " for " in source else 5
        agent = self.a_population()
        source = self.fill(self.random.choice([f"enumerate({agent})", f"zip($ints, {agent})"]), inner)
        return f"for {i}, {c} in {source}", [number, Term(c, "member", agent)], self.size(agent)

    def vote(self, place):
        """Returns a vote among the members of a population for the values of one of their variables."""
        options = [
            term
            for term in self.terms
            if term.agent and self.shapes[term.agent] and term.kind == "int" and not term.unread
            if term.domain and not term.shape and term.domain == sorted(term.domain)
        ]
        term, c = self.one_of(options), self.loop_name("c", place)
        inner = place.binding([Term(c, "member", term.agent)], self.size(term.agent))._replace(unread=False)
        option = f"next.{c}.{term.name}" if term.after else f"{c}.{term.name}"
        weight = self.fill(self.random.choice(["1", "$weight", "$real", "$int"]), inner)
        test = self.fill(
            self.random.choice(["", f" if {c}.index == 0 or $test", f" if {c}.index == 0 or $sieve"]), inner
        )
        return f"vote(({option}, {weight}) for {c} in {term.agent}{test})"


class Unavailable(Exception):
    """A form needs something that the scenario, or the place, does not have."""

"""Writes the rules that give a variable its value: a single value, a whole array, or writes to a few entries."""

import math

from .random_expressions import Place, Term, Unavailable, Writer


class RuleWriter(Writer):
    def place(self, me=None, depth=None, takes_part=False):
        depth = self.pick({1: 5, 2: 4, 3: 0.3}) if depth is None else depth
        return Place(depth, me, turns=self.size(me) if me else 1, takes_part=takes_part)

    def single_value(self, term, place):
        """Returns an expression that nearly always gives a value in a variable's domain."""
        values = term.domain
        if values is None or term.kind == "word" or self.maybe(0.01):
            return self.write(term.kind, place)
        forms = {f"{values}[$int % {len(values)}]": 2, f"choice({values})": 0.5}
        if values == list(range(int(values[0]), int(values[0]) + len(values))):
            forms |= {f"clip($int, {values[0]}, {values[-1]})": 3, f"$int % {len(values)} + {values[0]}": 5}
        if values == [0, 1]:
            forms["$bool"] = 8
        if values == [0.0, 0.1, 0.2, 0.3]:
            forms["$int % 4 * 0.1"] = 4  # 3 * 0.1 only counts as 0.3
        return self.fill(self.pick(forms), place)

    def value_for(self, term, place):
        """Returns a rule for a whole variable."""
        if not term.shape:
            return self.single_value(term, place)
        inner = place._replace(depth=min(place.depth, 1), turns=place.turns * math.prod(term.shape))
        if self.maybe(0.25):
            return self.single_value(term, inner)
        return self.lists(term, term.shape, inner)

    def lists(self, term, shape, place):
        """Returns nested lists of a shape. `place.turns` counts all their entries already."""
        if not shape:
            return self.single_value(term, place)
        forms = {self.comprehension: 6, self.written_out: 2, self.derived: 6, self.drawn: 2, self.either: 0.7}
        while True:
            try:
                return self.pick(forms)(term, shape, place)
            except Unavailable:
                continue

    def comprehension(self, term, shape, place):
        i, length = self.loop_name("i", place, may_hide=False), shape[0] + self.maybe(0.003)
        inside = place._replace(bound=(*place.bound, Term(i, "int")))
        return f"[{self.lists(term, shape[1:], inside)} for {i} in range({length})]"

    def written_out(self, term, shape, place):
        if math.prod(shape) > 4:
            raise Unavailable
        return f"[{', '.join(self.lists(term, shape[1:], place._replace(depth=0)) for _ in range(shape[0]))}]"

    def derived(self, term, shape, place):
        """Returns another array of that shape, or a map, as it is or with each entry worked on."""
        source = self.one_of([it for it in self.visible(place) if it.shape == shape and not it.unread])
        text = self.reference(source, place._replace(depth=-9))
        if source.domain and source.domain == term.domain and self.maybe(0.4):
            return text
        item = Term(self.loop_name("v", place, may_hide=False), source.kind, shape=shape[1:])
        inside = place._replace(bound=(*place.bound, item))
        inner = self.derived(term, shape[1:], inside) if shape[1:] else self.single_value(term, inside)
        return f"[{inner} for {item.name} in {text}]"

    def drawn(self, term, shape, place):
        if term.domain and len(shape) == 1 and shape[0] <= len(term.domain) and self.maybe(0.5):
            return f"sample({term.domain}, {shape[0]})"
        if len(shape) > 1:
            raise Unavailable
        function = "shuffle" if term.kind == "word" else self.random.choice(["shuffle", "sorted"])
        return f"{function}({self.comprehension(term, shape, place)})"

    def either(self, term, shape, place):
        a, b = (self.lists(term, shape, place._replace(depth=0)) for _ in range(2))
        return f"({a} if {self.write('test', place)} else {b})"

    def start_after_entries(self, term):
        """Returns a start in which each entry of an array reads an earlier one."""
        own, loops = f"me.{term.name}" if term.agent else term.name, [f"k{axis}" for axis in range(len(term.shape))]
        place = self.place(term.agent, depth=1)
        place = place._replace(turns=place.turns * math.prod(term.shape), bound=tuple(Term(k, "int") for k in loops))
        back = self.random.choice(loops)
        earlier = own + "".join(f"[{k} - 1]" if k == back else f"[{k}]" for k in loops)
        if len(loops) == 1 and term.domain and len(term.domain) >= term.shape[0] and self.maybe(0.5):
            text = f"choice([v for v in {term.domain} if all({own}[j] != v for j in range(k0))])"
        else:
            reading = self.single_value(term, place._replace(bound=(*place.bound, *[Term(earlier, term.kind)] * 4)))
            text = f"({reading} if {back} > 0 else {self.single_value(term, place._replace(depth=0))})"
        for k, length in reversed(list(zip(loops, term.shape, strict=True))):
            text = f"[{text} for {k} in range({length})]"
        return text

    def start_after_members(self, term, read):
        """Returns a start in which each member reads the state `read` of those with a lower index."""
        agent, place = term.agent, self.place(term.agent, depth=1)
        if term.domain and term.domain == read.domain and not term.shape and not read.shape and self.maybe(0.5):
            taken = f"any({agent}[j].{read.name} == v for j in range(me.index))"
            return f"choice([v for v in {term.domain} if not {taken} or me.index >= {len(term.domain)}])"
        index = self.pick({"me.index - 1": 10, "me.index // 2": 5, "0": 3, f"(me.index + 1) % {self.size(agent)}": 0.3})
        earlier = Term(f"{agent}[{index}].{read.name}", read.kind, shape=read.shape)
        inside = place._replace(bound=(earlier,) * 4)
        first = place._replace(depth=0)
        if term.shape:
            inside, first = (it._replace(turns=it.turns * math.prod(term.shape)) for it in (inside, first))
        return f"{self.lists(term, term.shape, inside)} if me.index > 0 else {self.lists(term, term.shape, first)}"

    def writes_to(self, term, kind):
        """Returns the rule of a `set` or an `add`. The term's domain holds the values to write."""
        me = term.agent if self.maybe(0.6) else None
        place = self.place(me, depth=1, takes_part=True)
        while True:
            try:
                text = self.some_writes(term, place)
                break
            except Unavailable:
                continue
        if self.maybe(0.3):
            test = self.write("test", place)
            text = f"({text}) if {test} else []" if self.maybe(0.7) else f"[] if {test} else ({text})"
        return {kind: text}

    def some_writes(self, term, place):
        match self.pick({"one": 3, "list": 2, "generator": 5, "many": 1}):
            case "one":
                return self.one_write(term, place)
            case "list":
                return f"[{self.one_write(term, place)}, {self.one_write(term, place._replace(depth=0))}]"
            case "generator":
                clause, inside = self.clause(place, filters=True, may_hide=False)
            case _:  # more writes than the engine keeps a list of
                inside = place.binding([Term("k", "int")] * 3, 80)._replace(depth=0)
                clause = "for k in range(80)"
        text = f"{self.one_write(term, inside)} {clause}"
        return f"[{text}]" if self.maybe(0.3) else text

    def one_write(self, term, place):
        """A rule that is evaluated for each member always names `me`, since that is what makes it so."""
        inner = place._replace(depth=place.depth - 1)
        parts = [self.index(length, inner) for length in term.shape]
        if place.me:
            other = f"(me.index + 1) % {self.size(place.me)}"
            partner = "me.partner" if place.me in self.roles else "me"
            parts.insert(0, self.random.choice(["me", "me", "me.index", other, partner]))
        elif term.agent:
            index = self.index(self.size(term.agent), inner)
            parts.insert(0, self.member(place, term.agent) if self.maybe(0.6) else index)
        return f"({', '.join(parts)}, {self.single_value(term, place)})"

    def step_to(self, term):
        """Returns an `add` that takes one entry to another value of its domain, however that is spaced."""
        place = self.place(term.agent, depth=1, takes_part=True)
        indexes = [f"(step + {self.random.randrange(length)}) % {length}" for length in term.shape]
        entry = (f"me.{term.name}" if term.agent else term.name) + "".join(f"[{index}]" for index in indexes)
        parts = [*(["me"] if term.agent else []), *indexes, f"({self.single_value(term, place)}) - {entry}"]
        return {"add": f"({', '.join(parts)})"}

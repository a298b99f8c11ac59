"""What a scenario's names mean at the start of a trial, and in one step. Each value is worked out when first read."""

import math
import re

from . import arrays, beliefs, draws
from .expressions import evaluate_rule, mentions_me
from .functions import add, multiply, total
from .meetings import neighbours_of
from .scenario import sound_parts
from .values import NOTHING, Candidate, Hypothesis, Member, Population, Stop, Unspecified, in_domain, is_list, storable


class TooEarly(Exception):
    """A definition reads something that is not known yet."""


class Moment:
    """`before` holds each variable's value, and `lists` every list that an expression has made."""

    def __init__(self, scenario, pairs, clock, trial, step, total_steps, before):
        self.scenario, self.pairs, self.clock = scenario, pairs, clock
        self.trial, self.step, self.total_steps, self.before = trial, step, total_steps, before
        self.defined, self.lists, self.choices, self.actions, self.rewards = {}, [], {}, {}, {}

    def taking_part(self):
        return [member for member in self.scenario.everyone() if self.pairs.takes_part(member)]

    def rule(self, text, stream, me=None, hypothesis=None, turn=None):
        return evaluate_rule(text, self, stream, me, hypothesis, turn)

    def stored(self, text, stream, member, name, entries=None):
        """Evaluates a rule whose result goes into a variable or an action. `entries` receives each entry in turn."""
        agent, entries = member and member.agent, [] if entries is None else entries
        domain, shape = self.scenario.domain(agent, name), self.scenario.shape(agent, name)
        if isinstance(text, str) and text in (domain or ()):
            text = repr(text)
        for value in self._entries(text, stream, member, shape):
            entries.append(in_domain(value, domain) if domain else storable(value))
        return arrays.nested(entries, shape)

    def _entries(self, text, stream, member, shape):
        """Yields the entries that a rule gives. A single value is evaluated for each entry, with draws of its own."""
        if shape and self._gives_single_value(text, stream, member):
            yield from (self.rule(text, stream, member, turn=entry) for entry in range(math.prod(shape)))
        else:
            yield from arrays.flattened(self.rule(text, stream, member), shape)

    def _gives_single_value(self, text, stream, member):
        try:
            return not is_list(self.rule(text, stream, member))
        except Stop:  # which may be the fault of draws that no entry makes
            return not is_list(self.rule(text, stream, member, turn=0))

    def action(self, member, part, hypothesis=None):
        if isinstance(hypothesis, Candidate) and hypothesis.member == member:
            return hypothesis.values[self.scenario.parts[member.agent].index(part)]
        if not self.actions:
            raise TooEarly
        return self.actions[member][part]

    def choice_of(self, member):
        if not self.choices:
            raise TooEarly
        return self.choices[member]

    def reward(self, member):
        if not self.rewards:
            raise TooEarly
        return self.rewards[member]

    def named(self, name, hypothesis):
        s = self.scenario
        if (None, name) in s.states:
            return self.supposed(None, name, hypothesis)
        if (None, name) in s.definitions:
            return self.definition(None, name, hypothesis)
        if name in s.agents:
            return self.agent(name, after=False)
        if name == "agents":
            return s.everyone()
        if name in ("step", "trial", "total_steps"):
            return getattr(self, name)
        return s.named(name)

    def named_next(self, name):
        return self.agent(name, after=True) if name in self.scenario.agents else self.next(None, name)

    def agent(self, name, after):
        members, shape = self.scenario.members(name, after), self.scenario.shapes[name]
        return Population(members, shape) if shape else members[0]

    def of_member(self, reached, name, hypothesis):
        s, member = self.scenario, Member(reached.agent, reached.index)
        if name == "index":
            return member.index
        if name in ("row", "col"):
            row, col = divmod(member.index, s.shapes[member.agent][1])
            return row if name == "row" else col
        if name in s.parts[member.agent]:
            return self.action(member, name, hypothesis)
        if name == "sound":  # of several symbols
            return [
                self.action(member, part, hypothesis) for part in s.parts[member.agent] if part.startswith("sound_")
            ]
        if name == "neighbours":
            return neighbours_of(reached, s)
        if name == "matched":
            return self.pairs.takes_part(member)
        if name == "partner":
            return self.pairs.partner(reached)
        if name == "role":
            return self.pairs.role(member)
        if name == "greedy":  # of an action with one part
            (value,) = self.choice_of(member).greedy.values()
            return value
        if name == "reward":
            return self.reward(member)
        if (member.agent, name) in s.definitions:
            return self.definition(member, name, hypothesis)
        return self.next(member, name) if reached.after else self.supposed(member, name, hypothesis)

    def supposed(self, member, name, hypothesis):
        """Returns a variable's value before the step, or the value that a hypothesis gives it."""
        if isinstance(hypothesis, Hypothesis) and (hypothesis.member, hypothesis.name) == (member, name):
            return hypothesis.value
        return self.now(member, name)

    def definition(self, member, name, hypothesis=None):
        if (member, name, hypothesis) not in self.defined:
            body = self.scenario.definitions[member and member.agent, name].body
            stream = ("definition", f"{member.agent}.{name}" if member else name)
            self.defined[member, name, hypothesis] = self.rule(body, stream, member, hypothesis)
        return self.defined[member, name, hypothesis]

    def something_unread_fails(self):
        """Whether an item of a list would stop the run if it were read now. The engine may evaluate it, or not."""
        return any(fails(list, items) for items in self.lists)


def fails(function, *arguments):
    try:
        function(*arguments)
    except (Stop, Unspecified):
        return True
    except TooEarly:
        pass
    return False


class Start(Moment):
    """The start of a trial. `before` begins with what is kept from the last trial."""

    def __init__(self, scenario, pairs, clock, trial, total_steps, kept, counts):
        super().__init__(scenario, pairs, clock, trial, 0, total_steps, kept)
        self.counts = counts
        self.under_way = {}
        """For each variable whose start is being worked out, the entries that it has so far."""

    def now(self, member, name):
        for other, its_name in self.under_way if member else ():
            if other and (other.agent, its_name) == (member.agent, name) and other.index < member.index:
                raise Stop(f"the start of {name} reads that of a later member")
        if (member, name) in self.under_way:
            shape = self.scenario.shape(member and member.agent, name)
            return arrays.partly_started(self.under_way[member, name], shape)
        if (member, name) not in self.before:
            entries = self.under_way[member, name] = []
            try:
                self.before[member, name] = self._start(member, name, entries)
            finally:
                del self.under_way[member, name]
        return self.before[member, name]

    def next(self, member, name):
        """In a sensor with `at_start`, `next.x` is the start of x."""
        if not any(sensor.get("at_start") for sensor in self.scenario.sensors.values()):
            raise TooEarly
        return self.now(member, name)

    def _unread(self, agent, name):
        shape = self.scenario.shape(agent, name)
        return arrays.nested([NOTHING] * math.prod(shape), shape)

    def _waits_for_a_partner(self, member, name):
        """Whether the member sits out, and its start names `partner` without asking whether there is one."""
        s, key = self.scenario, (member.agent, name)
        table = s.states.get(key) or s.sensors.get(key) or {}
        words = set(re.findall(r"\w+", str(table.get("value" if table.get("at_start") else "start"))))
        asking = {"matched", "role", *s.agents[member.agent].get("match", {}).get("roles", ())}
        return not (self.pairs.takes_part(member) or table.get("keep")) and "partner" in words and not words & asking

    def _start(self, member, name, entries):
        s, agent = self.scenario, member and member.agent
        if member and self._waits_for_a_partner(member, name):
            raise Unspecified("the domain's first value stands, unless a definition that the start reads asks")
        if (agent, name) in s.states:
            state, stream = s.states[agent, name], ("states", name, "start")
            uniform = f"choice(me.{name}.values)" if member else f"choice({name}.values)"
            return self.stored(state.get("start", uniform), stream, member, name, entries)
        if (agent, name) in s.sensors:
            sensor = s.sensors[agent, name]
            key = "value" if sensor.get("at_start") else "start"
            if key not in sensor and not sensor.get("real"):
                return self._unread(agent, name)
            return self.stored(sensor.get(key, 0), ("observations", agent, "sensors", name, key), member, name, entries)
        if (agent, name) in s.heard:
            sound = s.table("observations", agent, "sound")
            if "start" not in sound:
                return self._unread(agent, name)
            stream = ("observations", agent, "sound", "start", s.heard[agent, name][0])
            return self.stored(sound["start"], stream, member, name)
        if name == "belief":
            return beliefs.prior(s, agent)
        if name.startswith("likelihood_"):
            return beliefs.learned_likelihood(self.counts, s, member, int(name.removeprefix("likelihood_")))
        groups = s.table("agents", agent, "groups")
        if any(self.now(member, earlier) for earlier in sorted(groups) if earlier < name):
            return False
        return bool(self.rule(groups[name]["where"], ("definition", f"{agent}._{name}"), member))


class Step(Moment):
    """One step. `choices`, `actions` and `rewards` are filled in as it goes."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.after = {}

    def now(self, member, name):
        return self.before[member, name]

    def next(self, member, name):
        if not self.actions:
            raise TooEarly
        if (member, name) not in self.after:
            self.after[member, name] = self._next(member, name)
        return self.after[member, name]

    def expected(self, member, value_given):
        """Averages `value_given(hypothesis)` over a member's belief as just updated."""
        weighted = zip(self.next(member, "belief"), beliefs.hypotheses(self, member), strict=True)
        return total(multiply(p, value_given(hypothesis)) for p, hypothesis in weighted if p > 0)

    def _next(self, member, name):
        s, agent = self.scenario, member and member.agent
        rule = s.table("transition").get(name) if (agent, name) in s.states else None
        if isinstance(rule, dict):
            self.after |= self._written(agent, name, rule)
            return self.after[member, name]
        if not self.pairs.takes_part(member):
            return self.now(member, name)
        if rule is not None:
            return self.stored(rule, ("transition", name), member, name)
        if (agent, name) in s.sensors:
            stream = ("observations", agent, "sensors", name, "value")
            return self.stored(s.sensors[agent, name]["value"], stream, member, name)
        if (agent, name) in s.heard:
            return self._hear(member, *s.heard[agent, name])
        if name == "belief":
            return beliefs.updated(self, member)
        return self.now(member, name)

    def _written(self, agent, name, rule):
        """Returns a state's next value for each of its owners, after a transition that names what it changes."""
        ((kind, text),) = rule.items()
        writers = [member for member in self.taking_part() if member.agent == agent] if mentions_me(text) else [None]
        writes = {me: arrays.writes_in(self.rule(text, ("transition", name, kind), me)) for me in writers}
        written = self._apply(agent, name, kind, [write for me in writers for write in writes[me]])
        if agent in self.pairs.matched and mentions_me(text):
            by_pairs = [write for me in self.pairs.listed(agent, "matched", after=False) for write in writes[me]]
            if kind == "set" and self._apply(agent, name, kind, by_pairs) != written:
                raise Unspecified("it matters whether matched members write in order of index, or pair by pair")
        return written

    def _apply(self, agent, name, kind, writes):
        s = self.scenario
        owners, shape, domain = s.owners(agent), s.shape(agent, name), s.domain(agent, name)
        entries = [x for owner in owners for x in arrays.flattened(self.now(owner, name), shape)]
        for *indexes, given in writes:
            at = arrays.flat_index(indexes, (len(owners), *shape) if agent else shape)
            value = add(entries[at], given) if kind == "add" else given
            entries[at] = in_domain(value, domain) if domain else storable(value)
        values = arrays.nested(entries, (len(owners), *shape))
        return {(owner, name): value for owner, value in zip(owners, values, strict=True)}

    def _hear(self, listener, number, voice):
        s, stream = self.scenario, ("observations", listener.agent, "sound", "speaker", number)
        sound, speaker = s.table("observations", listener.agent, "sound"), self.rule(voice, stream, listener)
        parts, heard = sound_parts(sound), []
        for part, sites in zip(parts, draws.noise_sites(voice, len(parts), "role" in sound), strict=True):
            noise_key, symbol_key = (draws.key_of(self.clock, (*stream, site), [listener.index]) for site in sites)
            if "role" in sound and self.pairs.role(speaker) != sound["role"]:
                heard.append(0)
            elif draws.chance(noise_key, s.constant(sound.get("noise", 0))):
                heard.append(draws.choice(symbol_key, s.domain(speaker.agent, part)))
            else:
                heard.append(self.action(speaker, part))
        return heard if len(parts) > 1 else heard[0]

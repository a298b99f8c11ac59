"""What a scenario's names mean at the start of a trial, and in one step. Each value is worked out when first read."""

import math

from . import draws
from .expressions import evaluate_rule
from .functions import multiply, total
from .values import NOTHING, Member, Population, Stop, Unspecified, in_domain, storable


class TooEarly(Exception):
    """A definition reads something that does not exist before the first step."""


class Moment:
    """A variable is a state, a sensor, a group or a belief. Its key is (member or None, name)."""

    def __init__(self, scenario, clock, trial, step, before):
        self.scenario, self.clock, self.trial, self.step, self.before = scenario, clock, trial, step, before
        self.defined, self.an_item_failed = {}, False

    def variables(self):
        s = self.scenario
        names = [*s.states, *s.sensors, *s.heard]
        names += [(agent, group) for agent in s.agents for group in s.table("agents", agent, "groups")]
        names += [(agent, "belief") for agent in s.agents if s.table("observations", agent, "belief")]
        return [(member, name) for agent, name in names for member in s.owners(agent)]

    def rule(self, text, stream, me=None, hypothesis=None):
        return evaluate_rule(text, self, stream, me, hypothesis)

    def stored(self, text, stream, member, name):
        """Evaluates a rule whose result goes into a variable or an action."""
        domain = self.scenario.domain(member and member.agent, name)
        value = text if isinstance(text, str) and text in (domain or ()) else self.rule(text, stream, member)
        return in_domain(value, domain) if domain else storable(value)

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
        if name in ("step", "trial"):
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
            return self.action(member, name)
        if name == "reward":
            return self.reward(member)
        if (member.agent, name) in s.definitions:
            return self.definition(member, name, hypothesis)
        return self.next(member, name) if reached.after else self.supposed(member, name, hypothesis)

    def supposed(self, member, name, hypothesis):
        """Returns a variable's value before the step, or the value that a hypothesis gives it."""
        return hypothesis[2] if hypothesis and hypothesis[:2] == (member, name) else self.now(member, name)

    def definition(self, member, name, hypothesis=None):
        if (member, name, hypothesis) not in self.defined:
            body = self.scenario.definitions[member and member.agent, name].body
            stream = ("definition", f"{member.agent}.{name}" if member else name)
            self.defined[member, name, hypothesis] = self.rule(body, stream, member, hypothesis)
        return self.defined[member, name, hypothesis]

    def some_definition_fails(self):
        """Whether a definition would stop the run if it were read now."""
        for (agent, name), definition in self.scenario.definitions.items():
            for member in self.scenario.owners(agent) if definition.arguments is None else ():
                try:
                    self.definition(member, name)
                except (Stop, Unspecified):
                    return True
                except TooEarly:
                    continue
        return False

    def hypotheses(self, member):
        """Returns one hypothesis for each value of the state that a member's belief is about."""
        about = self.scenario.table("observations", member.agent, "belief").get("about", "goal")
        owner = member if (member.agent, about) in self.scenario.states else None
        return [(owner, about, value) for value in self.scenario.domain(owner and owner.agent, about)]


class Start(Moment):
    """The start of a trial. `before` begins with what is kept from the last trial."""

    def now(self, member, name):
        if (member, name) not in self.before:
            self.before[member, name] = self._start(member, name)
        return self.before[member, name]

    def next(self, *_):
        raise TooEarly

    action = reward = next

    def _start(self, member, name):
        s, agent = self.scenario, member and member.agent
        if (agent, name) in s.states:
            state, stream = s.states[agent, name], ("states", name, "start")
            uniform = f"choice({s.domain(agent, name)})"
            return self.stored(state.get("start", uniform), stream, member, name)
        if (agent, name) in s.sensors:
            sensor, stream = s.sensors[agent, name], ("observations", agent, "sensors", name, "start")
            return self.stored(sensor["start"], stream, member, name) if "start" in sensor else NOTHING
        if (agent, name) in s.heard:
            sound = s.table("observations", agent, "sound")
            stream = ("observations", agent, "sound", "start", s.heard[agent, name])
            return self.stored(sound["start"], stream, member, name) if "start" in sound else NOTHING
        if name == "belief":
            prior = s.table("observations", agent, "belief").get("prior", [1] * len(self.hypotheses(member)))
            return [weight / math.fsum(prior) for weight in prior]
        groups = s.table("agents", agent, "groups")
        if any(self.now(member, earlier) for earlier in sorted(groups) if earlier < name):
            return False
        return bool(self.rule(groups[name]["where"], ("definition", f"{agent}._{name}"), member))


class Step(Moment):
    """One step. `actions` and `rewards` are filled in as it goes."""

    def __init__(self, scenario, clock, trial, step, before):
        super().__init__(scenario, clock, trial, step, before)
        self.after, self.actions, self.rewards = {}, {}, {}

    def now(self, member, name):
        return self.before[member, name]

    def action(self, member, part):
        return self.actions[member][part]

    def reward(self, member):
        return self.rewards[member]

    def next(self, member, name):
        if (member, name) not in self.after:
            self.after[member, name] = self._next(member, name)
        return self.after[member, name]

    def expected(self, member, value_given):
        """Averages `value_given(hypothesis)` over a member's belief as just updated."""
        weighted = zip(self.next(member, "belief"), self.hypotheses(member), strict=True)
        return total(multiply(p, value_given(hypothesis)) for p, hypothesis in weighted if p > 0)

    def _next(self, member, name):
        s, agent = self.scenario, member and member.agent
        if (agent, name) in s.states and name in s.table("transition"):
            return self.stored(s.table("transition")[name], ("transition", name), member, name)
        if (agent, name) in s.sensors:
            stream = ("observations", agent, "sensors", name, "value")
            return self.stored(s.sensors[agent, name]["value"], stream, member, name)
        if (agent, name) in s.heard:
            return self._hear(member, s.heard[agent, name])
        if name == "belief":
            return self._update_belief(member)
        return self.now(member, name)

    def _hear(self, listener, voice):
        sound = self.scenario.table("observations", listener.agent, "sound")
        stream = ("observations", listener.agent, "sound", "speaker", voice)
        noise_key, symbol_key = (
            draws.key_of(self.clock, (*stream, site), [listener.index])
            for site in (draws.NOISE_SITE, draws.NOISY_SYMBOL_SITE)
        )
        speaker = self.rule(sound["speaker"], stream, listener)
        if isinstance(speaker, Population):
            members = speaker.members
            if listener in members and len(members) > 1:  # the others, going round from the listener
                members = members[listener.index + 1 :] + members[: listener.index]
            speaker = members[voice]
        if draws.chance(noise_key, self.scenario.constant(sound.get("noise", 0))):
            return draws.choice(symbol_key, self.scenario.domain(speaker.agent, "sound"))
        return self.action(speaker, "sound")

    def _update_belief(self, member):
        text = self.scenario.table("observations", member.agent, "belief")["likelihood"]
        stream, belief = ("definition", f"{member.agent}._likelihood"), self.now(member, "belief")
        likelihoods = [self.rule(text, stream, member, hypothesis) for hypothesis in self.hypotheses(member)]
        if any(x is NOTHING or not 0 <= x < math.inf for x in likelihoods):
            raise Stop(f"{likelihoods} are not likelihoods")
        weights = [p * likelihood for p, likelihood in zip(belief, likelihoods, strict=True)]
        evidence = total(weights)
        return [weight / evidence for weight in weights] if evidence > 0 else belief

"""What the members have learned to do, found by letting a copy of the run play greedily. So any learner will do."""

from collections import Counter, defaultdict
from math import log, log2, prod
from statistics import fmean
from time import thread_time
from typing import Any, NamedTuple

import numpy as np
from attrs import Factory, define, frozen
from numpy.typing import NDArray

from coordtui.engine import Agent, ResolvedScenario, Run, ScenarioError, Variable, VariableKind
from coordtui.engine.expressions import NOTHING
from coordtui.engine.running import action_parts, digits, member_name, number, shown
from coordtui.engine.scenario import Channel

from .actions import MemberId, action_name, first_members, numbered

STEPS = 240
"""A sample has about this many steps."""
MOST_SECONDS, LEAST_STEPS = 0.15, 8
"""A sample ends early once it has taken this much of the processor, and has this many steps."""
MOST_MEMBERS = 8
"""Only so many members of a population are followed."""
MOST_CASES = 12
"""A code or a policy with more cases than this cannot be read at a glance."""
MOST_STATES = 32
"""A code is listed for a state with at most this many values."""
MOST_ENTRIES = 4
"""An array with more entries than this is no part of a code or a tree."""
MOST_TREES = 3
DEEPEST = 4
"""A tree has at most this many turns."""


class Turn(NamedTuple):
    """One member's choice in a greedy trial."""

    member: MemberId
    step: int
    seen: tuple[int, ...]
    """The position of each variable that it observes, other than large arrays and memories."""
    action: int


@frozen
class Trial:
    """One greedy trial."""

    turns: list[Turn]
    earned: float


@define
class Branch:
    """A node of a policy tree: what a member does after some observations."""

    actions: Counter[str] = Factory(Counter)
    children: dict[tuple[int, ...], "Branch"] = Factory(dict)
    seen: str = ""
    """The observation that leads here."""


@frozen
class Tree:
    """A member's policy. Without memory it is one level deep, and its root has no action."""

    member: str
    heading: str
    root: Branch


@frozen
class Meaning:
    """One way through a code: in a state the speaker gives a signal, and on that signal the listener acts."""

    state: str
    signal: int
    said: float
    """The share of that state's turns in which it gives this signal."""
    earned: float
    """The mean return of the trials in which it did."""


@frozen
class Code:
    """What a sound means to its speaker and its listener."""

    channel: Channel
    state_name: str
    act_name: str
    meanings: list[Meaning]
    acts: dict[int, tuple[str, float | None]]
    """By signal: the commonest act and its share, or the mean of a number that has many values and None."""


class Policies:
    """The latest sample of a run's greedy play: as the code of each sound, or else as a tree for each member."""

    def __init__(self, scenario: ResolvedScenario) -> None:
        self._scenario = scenario
        self._channels = list({each.speaker: each for each in reversed(scenario.channels)}.values())[::-1][:2]
        members = [] if self._channels else first_members(scenario, MOST_TREES + 1)
        small = len(members) <= MOST_TREES and all(_is_small(scenario.agents[each.agent]) for each in members)
        self._members = [each for each in members if small and _observed(scenario.agents[each.agent])]
        self.codes: list[Code] = []
        self.trees: list[Tree] = []
        self.trial: int | None = None
        """How many trials the run had played when it was sampled."""

    def forget(self) -> None:
        self.codes, self.trees, self.trial = [], [], None

    def out_of_date(self, run: Run) -> bool:
        """Returns whether there is anything to show, and the run has gone on far enough to sample it again."""
        if not (self._channels or self._members):
            return False
        if self.trial is None or (run.finished and self.trial != run.trials_over):
            return True
        return abs(run.trials_over - self.trial) > self.trial // 50

    def sample(self, run: Run) -> None:
        """Finds the codes or the trees of a run as it is now. The run is left as it is."""
        scenario, self.trial = self._scenario, run.trials_over
        names = {name for channel in self._channels for name in (channel.speaker, channel.listener)}
        try:
            trials = _greedy_trials(run, sorted(names | {member.agent for member in self._members}))
        except ScenarioError:  # the copy meets trials that the run itself may never meet
            self.codes, self.trees = [], []
            return
        self.codes = [code for channel in self._channels if (code := _code(scenario, channel, trials))]
        self.trees = [_tree(scenario.agents[member.agent], member, trials) for member in self._members]


def _observed(agent: Agent) -> list[Variable]:
    """Returns what a `Turn` notes of an agent's observation."""
    return [
        each
        for each in agent.sees
        if each.domain
        and each.kind is not VariableKind.MEMORY
        and (each.entries <= MOST_ENTRIES or each.kind is VariableKind.SOUND)
    ]


def _remembers(agent: Agent) -> bool:
    return any(each.kind is VariableKind.MEMORY for each in agent.sees)


def _is_small(agent: Agent) -> bool:
    """Returns whether a tree can show all that an agent observes, in few cases."""
    seen = [each for each in agent.sees if each.kind is not VariableKind.MEMORY]
    cases = prod(each.domain.size**each.entries if each.domain else MOST_CASES + 1 for each in seen)
    return seen == _observed(agent) and cases <= (4 if _remembers(agent) else MOST_CASES)


def _greedy_trials(source: Run, agents: list[str]) -> list[Trial]:
    """Plays a copy of a run for some steps, and returns the turns of those agents. The last trial may be cut short."""
    run, trials = source.fork(STEPS), list[Trial]()
    followed = [(run.scenario.agents[name], _observed(run.scenario.agents[name])) for name in agents]
    views = {each: run.position(each) for _, variables in followed for each in variables}
    deadline = thread_time() + MOST_SECONDS

    def may_go_on(most_steps: int) -> bool:
        """A pause of the garbage collector can use up the time, and must not leave the sample empty."""
        return run.steps_taken < (most_steps if thread_time() < deadline else LEAST_STEPS)

    while not run.finished and may_go_on(STEPS):
        run.tick()
        turns: list[Turn] = []
        while not run.over and may_go_on(2 * STEPS):
            choosing = [
                (agent, member, tuple(_position(each, views[each], member) for each in variables))
                for agent, variables in followed
                for member in np.flatnonzero(run.acting(agent))[:MOST_MEMBERS].tolist()
            ]
            run.tick()
            turns += [
                Turn(MemberId(agent.name, member), run.step_number, seen, run.actions(agent).item(member))
                for agent, member, seen in choosing
            ]
        trials.append(Trial(turns, run.trial_return))
    return trials


def _position(variable: Variable, positions: NDArray[Any], member: int) -> int:
    """Returns a member's value of a variable. An array is numbered, and is -1 if it has no value yet."""
    if not variable.shape:
        return int(positions.item(member if variable.owner else 0))
    assert variable.domain
    assert variable.domain
    entries, count = np.ravel(positions[member] if variable.owner else positions).tolist(), len(variable.domain.values)
    return numbered(entries, [count] * len(entries)) if max(entries) < count else -1


def _word(variable: Variable, position: int) -> str:
    assert variable.domain
    if position < 0:
        return NOTHING
    entries = digits(position, [len(variable.domain.values)] * variable.entries) if variable.shape else [position]
    return " ".join(shown(variable.domain[at]) for at in entries)


def _tree(agent: Agent, member: MemberId, trials: list[Trial]) -> Tree:
    """Returns what a member does on each observation, or with memory on each series of them."""
    variables, root = _observed(agent), Branch()
    for trial in trials:
        branch, turns = root, [turn for turn in trial.turns if turn.member == member]
        for turn in turns[:DEEPEST] if _remembers(agent) else turns:
            if turn.seen not in branch.children:
                words = [_word(each, at) for each, at in zip(variables, turn.seen, strict=True)]
                branch.children[turn.seen] = Branch(seen=" ".join(word for word in words if word != NOTHING))
            branch.children[turn.seen].actions[action_name(agent, turn.action)] += 1
            if _remembers(agent):
                branch = branch.children[turn.seen]
    heading = f"{' '.join(each.name for each in variables)} → {' '.join(agent.parts)}"
    return Tree(member_name(agent, member.number), heading, root)


def _code(scenario: ResolvedScenario, channel: Channel, trials: list[Trial]) -> Code | None:
    """Returns the code of a sound, or None if it was never made."""
    speaker, listener = scenario.agents[channel.speaker], scenario.agents[channel.listener]
    spoken = [
        (turn, trial.earned) for trial in trials for turn in trial.turns if _has_part(scenario, channel, turn, True)
    ]
    if not spoken:
        return None
    messages = {action: _message(speaker, channel, action) for action in {turn.action for turn, _ in spoken}}
    signals = [messages[turn.action] for turn, _ in spoken]
    variables = _observed(speaker)
    meant = _meant(speaker, listener, [turn for turn, _ in spoken], signals)
    earned: dict[tuple[int, ...], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (turn, trial_return), signal in zip(spoken, signals, strict=True):
        earned[tuple(turn.seen[i] for i in meant)][signal].append(trial_return)
    meanings = [
        Meaning(
            " ".join(_word(variables[i], at) for i, at in zip(meant, state, strict=True)) or "any",
            signal,
            len(returns) / sum(map(len, by_signal.values())),
            fmean(returns),
        )
        for state, by_signal in sorted(earned.items())
        for signal, returns in sorted(by_signal.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    state_name = " ".join(variables[i].name for i in meant) or "state"
    act_name, acts = _acts(scenario, channel, trials)
    return Code(channel, state_name, act_name, meanings, acts)


def _has_part(scenario: ResolvedScenario, channel: Channel, turn: Turn, speaking: bool) -> bool:
    """Returns whether a turn is the speaker's, or else the listener's. Where one role speaks, the other listens."""
    if turn.member.agent != (channel.speaker if speaking else channel.listener):
        return False
    if channel.role is None or (not speaking and channel.speaker != channel.listener):
        return True
    variables = _observed(scenario.agents[turn.member.agent])
    roles = [_word(each, at) for each, at in zip(variables, turn.seen, strict=True) if each.name == "role"]
    return not roles or (roles[0] == channel.role) == speaking


def _message(speaker: Agent, channel: Channel, action: int) -> int:
    parts = action_parts(speaker, action)
    return numbered([int(parts[part]) for part in channel.parts], [channel.symbols] * len(channel.parts))


def _meant(speaker: Agent, listener: Agent, turns: list[Turn], signals: list[int]) -> list[int]:
    """Returns which parts of its observation a speaker may be telling: those that the listener cannot see itself.

    If together they have too many cases, it is the one that says most about the signal.
    """
    sizes = {
        i: each.domain.size**each.entries
        for i, each in enumerate(_observed(speaker))
        if each.domain and each.kind not in (VariableKind.SOUND, VariableKind.MATCH)
        if (each.owner or each not in listener.sees) and each.domain.size**each.entries <= MOST_STATES
    }
    if len(sizes) <= 1 or prod(sizes.values()) <= MOST_CASES:
        return list(sizes)
    return [max(sizes, key=lambda i: _information([turn.seen[i] for turn in turns], signals))]


def _information(first: list[int], second: list[Any]) -> float:
    """Returns the mutual information of two streams in bits, less what chance would give (Miller and Madow)."""
    count, pairs, firsts, seconds = (
        len(first),
        Counter(zip(first, second, strict=True)),
        Counter(first),
        Counter(second),
    )
    bits = sum(n / count * log2(n * count / (firsts[a] * seconds[b])) for (a, b), n in pairs.items())
    return bits - (len(firsts) - 1) * (len(seconds) - 1) / (2 * count * log(2))


def _acts(
    scenario: ResolvedScenario, channel: Channel, trials: list[Trial]
) -> tuple[str, dict[int, tuple[str, float | None]]]:
    """Returns the part of the listener's action that depends most on what it hears, and that part for each signal."""
    listener = scenario.agents[channel.listener]
    ear = [each.name for each in _observed(listener)].index(channel.sensor)
    turns = [
        turn for trial in trials for turn in trial.turns if turn.step and _has_part(scenario, channel, turn, False)
    ]
    sounds = {part for each in scenario.channels if each.speaker == listener.name for part in each.parts}
    parts = [part for part in listener.parts if part not in sounds] or list(listener.parts)
    if not (turns and parts):
        return "act", {}
    heard = [turn.seen[ear] for turn in turns]
    actions = {action: action_parts(listener, action) for action in {turn.action for turn in turns}}
    chosen = {part: [actions[turn.action][part] for turn in turns] for part in parts}
    part = max(parts, key=lambda part: _information(heard, chosen[part]))
    domain = listener.parts[part]
    is_amount = domain.size > max(channel.messages, 6) and not domain.words
    each_apart = listener.members <= MOST_ENTRIES and not listener.match
    taken: dict[int, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for turn, value in zip(turns, chosen[part], strict=True):
        taken[turn.seen[ear]][turn.member.number if each_apart else 0].append(value)
    acts = {}
    for signal, by_member in taken.items():
        words, shares = zip(*(_usual(by_member[member], is_amount) for member in sorted(by_member)), strict=True)
        acts[signal] = (" ".join(words), None if None in shares else min(shares))
    return part, acts


def _usual(values: list[Any], is_amount: bool) -> tuple[str, float | None]:
    """Returns the commonest value and its share, or the mean of an amount that varies and None."""
    commonest, count = Counter(values).most_common(1)[0]
    if is_amount and count < len(values):
        return f"≈{number(fmean(values), 3)}", None
    return shown(commonest), count / len(values)

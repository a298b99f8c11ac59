"""Rewrites a sound into parts of its speakers' actions, and sensors of its listener."""

from ..errors import KeyPath, ScenarioError
from ..expressions.domain import Domain
from ..expressions.syntax import parse
from . import model
from .additions import add_definition, add_variable, agent_named, claim, internal_rule
from .meetings import give_to_role
from .resolved import MAX_ACTIONS, Agent, Channel, ResolvedScenario, Variable, VariableKind

MAX_VOICES = 32


def add(resolved: ResolvedScenario, listener: Agent, stated: model.Sound, path: KeyPath) -> None:
    """Gives the listener a sensor for each voice that it hears, and each speaker its sound."""
    voices = _voices(resolved, listener, stated, (*path, "speaker"))
    noise, forced = f"_{listener.name}_noise", f"_{listener.name}_forced"
    resolved.parameters |= {noise: stated.noise, forced: _always_heard(stated, (*path, "always"))}
    parts = ("sound",) if stated.length == 1 else tuple(f"sound_{k}" for k in range(stated.length))
    domain = Domain(range(stated.symbols), optional=stated.start is None)
    shape = () if stated.length == 1 else (stated.length,)
    for k, (speaker, voice) in enumerate(voices):
        heard = "heard" if len(voices) == 1 else f"heard_{k}"
        channel = Channel(speaker.name, listener.name, heard, noise, forced, stated.symbols, parts, stated.role)
        _give_voice(resolved, speaker, channel, path)
        resolved.channels.append(channel)
        start = None if stated.start is None else parse(stated.start, (*path, "start", k))
        value = internal_rule(_hearing(channel, voice), (*path, "speaker", k))
        add_variable(listener, Variable(heard, VariableKind.SOUND, domain, path, start, value, shape=shape), seen=True)


def _always_heard(stated: model.Sound, path: KeyPath) -> int:
    """Returns the number of the message that is heard whatever is said, or -1 if there is none."""
    if stated.always is None:
        return -1
    symbols = stated.always if isinstance(stated.always, list) else [stated.always]
    if len(symbols) != stated.length or not all(0 <= symbol < stated.symbols for symbol in symbols):
        wanted = "one symbol" if stated.length == 1 else f"a list of {stated.length} symbols, each"
        raise ScenarioError(path, f"give {wanted} from 0 to {stated.symbols - 1}.")
    return int(sum(symbol * stated.symbols**place for place, symbol in enumerate(reversed(symbols))))


def _voices(resolved: ResolvedScenario, listener: Agent, stated: model.Sound, path: KeyPath) -> list[tuple[Agent, str]]:
    """Returns each member that is heard, as its agent and an expression."""
    names = [name.strip() for name in ([stated.speaker] if isinstance(stated.speaker, str) else stated.speaker)]
    if not names or len(set(names)) < len(names):
        raise ScenarioError(path, "name at least one speaker, and each only once.")
    voices = []
    for name in names:
        speaker = agent_named(resolved, listener, name, path)
        voices += [(speaker, member) for member in _members(speaker, listener, name, path)]
    if len(voices) > MAX_VOICES:
        raise ScenarioError(path, f"a listener hears at most {MAX_VOICES} voices, not {len(voices)}.")
    return voices


def _members(speaker: Agent, listener: Agent, name: str, path: KeyPath) -> list[str]:
    """Returns an expression for each member that a speaker's name stands for. Nobody hears itself in a population."""
    if name == "me.neighbours":
        if not speaker.network:
            raise ScenarioError(path, f"{speaker.name} has no neighbours. Give it a network.")
        size = speaker.network.size
        if not 0 < size.least_neighbours == size.most_neighbours <= MAX_VOICES:
            reason = f"every member must have the same number of neighbours to hear them all, from 1 to {MAX_VOICES}."
            raise ScenarioError(path, f'{reason} Give {speaker.name} a match, and write "me.partner".')
        return [f"me.neighbours[{k}]" for k in range(size.most_neighbours)]
    if name != speaker.name or not speaker.shape:
        return [f"({name})"]
    if speaker.members > MAX_VOICES:
        raise ScenarioError(path, f'{name} has too many members to hear. Name one, as in "{name}[0]".')
    if speaker is listener and speaker.members > 1:
        return [f"{name}[(me.index + {k}) % {speaker.members}]" for k in range(1, speaker.members)]
    return [f"{name}[{k}]" for k in range(speaker.members)]


def _give_voice(resolved: ResolvedScenario, speaker: Agent, channel: Channel, path: KeyPath) -> None:
    """Adds the sound to the speaker's action, unless another channel has done so."""
    if earlier := next((each for each in resolved.channels if each.speaker == speaker.name), None):
        for key, field in (("symbols", "symbols"), ("length", "parts"), ("role", "role")):
            if getattr(earlier, field) != getattr(channel, field):
                reason = f"{speaker.name} has one voice, so its listeners must agree on {key}."
                raise ScenarioError((*path, key), reason)
        return
    for part in channel.parts:
        claim(speaker, part, path)
        speaker.parts[part] = Domain(range(channel.symbols))
        if channel.role is not None:
            give_to_role(speaker, part, channel.role, (*path, "role"))
    speaker.parts = dict(sorted(speaker.parts.items()))
    if len(channel.parts) > 1:
        add_definition(speaker, "sound", internal_rule(f"[{', '.join(f'me.{part}' for part in channel.parts)}]", path))
        if speaker.actions > MAX_ACTIONS:
            reason = f"with this sound {speaker.name} would have more than {MAX_ACTIONS:,} actions."
            raise ScenarioError((*path, "length"), f"{reason} Use fewer symbols, or a shorter length.")


def _hearing(channel: Channel, voice: str) -> str:
    """Returns the rule for what is heard of one voice. Its form names the random draws, so it decides the numbers."""
    forced, length = channel.forced, len(channel.parts)

    def symbol(part: str, forced_symbol: str) -> str:
        said = f"choice({voice}.{part}.values) if chance({channel.noise}) else {voice}.{part}"
        heard = f"{forced_symbol} if {forced} >= 0 else {said}"
        return heard if channel.role is None else f"({heard}) if {voice}.role == {channel.role!r} else 0"

    if length == 1:
        return f"_at({symbol('sound', forced)})"
    digits = [f"{forced} // {channel.symbols ** (length - 1 - k)} % {channel.symbols}" for k in range(length)]
    return f"[{', '.join(map(symbol, channel.parts, digits))}]"

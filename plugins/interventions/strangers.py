"""Pairs a speaker with a stranger: the listener of another run."""

from coordtui.engine import Run
from coordtui.engine.scenario import Channel


def can_swap_listener(run: Run, channel: Channel) -> bool:
    """Returns False if the listener cannot be parted from the speaker or from its team."""
    groups = [learner.group for learner in run.learners if channel.listener in learner.group.agents]
    if any(group.team and len(group.members(run.scenario)) > 1 for group in groups):
        return False
    return channel.speaker != channel.listener or run.scenario.agents[channel.listener].members > 1


def swap_listener(run: Run, stranger: Run, channel: Channel) -> None:
    """Gives a run the stranger's listener. If members of one agent hear each other, every second one is replaced."""
    members = slice(1, None, 2) if channel.speaker == channel.listener else slice(None)
    for ours, theirs in zip(run.learners, stranger.learners, strict=True):
        if channel.listener in ours.group.agents:
            for name, table in ours.tables.items():
                table[members] = theirs.tables[name][members]
    for variable in run.scenario.agents[channel.listener].variables.values():
        if variable.keep:  # such as the group that a member belongs to
            for before in (True, False):
                run.position(variable, before=before)[members] = stranger.position(variable, before=before)[members]

"""Pairs a speaker with a stranger: the listener of another run."""

from coordtui.engine import Run
from coordtui.engine.scenario import Channel


def can_swap_listener(run: Run, channels: list[Channel]) -> bool:
    """Returns False if the listener of these channels cannot be parted from its speakers or from its team."""
    listener = run.scenario.agents[channels[0].listener]
    groups = [learner.group for learner in run.learners if listener.name in learner.group.agents]
    if any(group.team and len(group.members(run.scenario)) > 1 for group in groups):
        return False
    return listener.members > 1 or any(channel.speaker != listener.name for channel in channels)


def swap_listener(run: Run, stranger: Run, channels: list[Channel]) -> None:
    """Gives a run the stranger's listener. If members of one agent hear each other, every second one is replaced."""
    listener = run.scenario.agents[channels[0].listener]
    hear_each_other = listener.members > 1 and any(channel.speaker == listener.name for channel in channels)
    members = slice(1, None, 2) if hear_each_other else slice(None)
    for ours, theirs in zip(run.learners, stranger.learners, strict=True):
        if listener.name in ours.group.agents:
            for name, table in ours.tables.items():
                table[members] = theirs.tables[name][members]
    for variable in listener.variables.values():
        if variable.keep:  # such as the group that a member belongs to, or the counts of its belief
            for before in (True, False):
                run.position(variable, before=before)[members] = stranger.position(variable, before=before)[members]
